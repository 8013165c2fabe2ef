"""What the users of each arm did with their lists, and which arm wins."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from os import PathLike
from typing import Protocol, runtime_checkable

from graphcf.errors import InputError
from graphcf.evaluation import sequential
from graphcf.evaluation.arms import Split, was_given_to
from graphcf.evaluation.sequential import Outcome
from graphcf.events.tallies import Tallies, Tally
from graphcf.events.types import usual_type
from graphcf.store.local import LocalStore

SMALLEST_GAP = 0.1  # of the leading rate, that is worth waiting for


@runtime_checkable
class HasTallies(Protocol):
    def tallies(self) -> Tallies: ...


@dataclass(frozen=True)
class Answers:
    """How many users answered a list with one type of event, and how many lists they answered."""

    users: int
    lists: int


@dataclass(frozen=True)
class Arm:
    """One model's part of an experiment.

    Args:
        model: Its name.
        share: The part of all users that it should get.
        users: Those who got a list.
        lists: How many they got.
        answered_lists: Those that any event answered.
        converted_users: The users who answered a list with the goal.
        rate: Their part of the users.
        events: The answers, by their type.
        difference: The rate minus that of the first arm, which is the control.
        interval: Bounds on the difference. With 95% confidence they hold at every look.
    """

    model: str
    share: float
    users: int
    lists: int
    answered_lists: int
    converted_users: int
    rate: float
    events: dict[str, Answers]
    difference: float | None = None
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Experiment:
    """The state of an experiment.

    Args:
        arms: The control comes first.
        goal: The type of event that is a conversion, or None for any answer.
        verdict: What follows from the counts, in a sentence.
        winner: The arm that beats every other.
        uneven: Whether the arms' sizes are too far from their shares to be trusted.
        more_users: About how many more users a decision needs.
    """

    arms: list[Arm]
    goal: str | None
    verdict: str
    winner: str | None = None
    uneven: bool = False
    more_users: int | None = None

    def __str__(self) -> str:
        return self.verdict


def experiment(
    models: Mapping[str, str | PathLike[str] | HasTallies],
    *,
    goal: str | None = None,
    split: Split | None = None,
) -> Experiment:
    """Compare the arms of an experiment that `graphcf serve --split` runs, or has run.

    Args:
        models: By the name that it is served under, each arm's model file or published model.
            The first is the control.
        goal: The type of event that is a conversion, such as "purchase". By default, any answer.
        split: Which experiment, if not the latest that has one of these models.
    """
    stores = {name: _tallies_of(model) for name, model in models.items()}
    rows = [row for name, store in stores.items() for row in store.rows if row.model == name]
    goal = usual_type(goal).name if goal else None
    if split is None and not rows:
        found = ", ".join(sorted({row.model for store in stores.values() for row in store.rows}))
        advice = f"the arms are called {found}" if found else "start one with `serve --split`"
        return Experiment([], goal, f"No experiment has counted a list of these models; {advice}.")
    split = split or Split(json.loads(max(rows, key=lambda row: row.time).experiment))
    if missing := [name for name in split.shares if name not in models]:
        raise InputError(f"this experiment also has the arm {missing[0]!r}; give its model too")

    accounts = {id: account for store in stores.values() for id, account in store.accounts.items()}
    shown: dict[str, list[Tally]] = defaultdict(list)
    answers: dict[str, list[Tally]] = defaultdict(list)
    for row in rows:
        if row.experiment == split.key:
            (answers if row.list_id else shown)[accounts.get(row.user, row.user)].append(row)
    # Only a user's first arm is sure to be independent of what they did, such as signing in.
    users: dict[str, list[tuple[list[Tally], list[Tally]]]] = defaultdict(list)
    for user, theirs in shown.items():
        users[min(theirs, key=lambda row: row.time).model].append((theirs, answers.get(user, [])))
    arms = [_arm(name, split, users[name], goal) for name in models if name in split.shares]
    return _judged(arms, goal)


def _tallies_of(model: str | PathLike[str] | HasTallies) -> Tallies:
    if isinstance(model, HasTallies):
        return model.tallies()
    # A model that was loaded knows its files.
    files = (model,) if isinstance(model, str | PathLike) else getattr(model, "loaded_from", None)
    if not files:
        raise InputError(
            "an arm is the file that is served or a published model; this has no store"
        )
    with closing(LocalStore(*files)) as store:
        return store.tallies()


def _arm(
    name: str, split: Split, users: Sequence[tuple[list[Tally], list[Tally]]], goal: str | None
) -> Arm:
    """Each user comes as the tallies of their lists and those of their answers."""
    by_type: dict[str, set[tuple[int, str]]] = defaultdict(set)
    for user, (shown, answers) in enumerate(users):
        for answer in answers:
            if any(was_given_to(answer.list_id, split, row.user) for row in shown):
                by_type[answer.event].add((user, answer.list_id))
    events = {event: _counted(by_type[event]) for event in sorted(by_type)}
    answered = _counted(set().union(*by_type.values()))
    converted = events.get(goal, Answers(0, 0)).users if goal else answered.users
    return Arm(
        model=name,
        share=split.fraction(name),
        users=len(users),
        lists=sum(row.lists for shown, _ in users for row in shown),
        answered_lists=answered.lists,
        converted_users=converted,
        rate=Outcome(converted, len(users)).rate,
        events=events,
    )


def _counted(answers: set[tuple[int, str]]) -> Answers:
    return Answers(len({user for user, _ in answers}), len(answers))


def _outcome(arm: Arm) -> Outcome:
    return Outcome(arm.converted_users, arm.users)


def _judged(arms: list[Arm], goal: str | None) -> Experiment:
    control, alpha = arms[0], sequential.alpha_of_pair(len(arms))
    for index, arm in enumerate(arms[1:], 1):
        bounds = sequential.interval(_outcome(arm), _outcome(control), alpha)
        arms[index] = replace(arm, difference=arm.rate - control.rate, interval=bounds)
    leader, *others = sorted(arms, key=lambda arm: -arm.rate)
    answered = f"answered a list with the event {goal!r}" if goal else "answered a list"
    rates = f"{leader.rate:.1%} of {leader.model}'s users {answered}"
    if not others:
        return Experiment(arms, goal, f"{rates}; there is no other arm.")
    if sequential.is_uneven([arm.users for arm in arms], [arm.share for arm in arms]):
        return Experiment(arms, goal, _on_uneven(arms), uneven=True)
    if empty := [arm.model for arm in arms if not arm.users]:
        return Experiment(arms, goal, f"No winner yet: {empty[0]} has no users.")
    if not leader.converted_users:
        return Experiment(arms, goal, f"No winner yet: no user has {answered}, by its list_id.")
    rates += ", against " + " and ".join(f"{arm.rate:.1%} of {arm.model}'s" for arm in others)
    if sequential.winner([_outcome(arm) for arm in arms]) is not None:
        return Experiment(arms, goal, f"{leader.model} wins: {rates}.", winner=leader.model)
    gaps = [max(leader.rate - arm.rate, SMALLEST_GAP * leader.rate) for arm in others]
    growth = max(
        sequential.growth_needed(_outcome(leader), _outcome(arm), gap, alpha)
        for arm, gap in zip(others, gaps, strict=True)
    )
    if growth == 1:
        verdict = f"No winner: {rates}, and these users are enough to show a gap of a tenth."
        return Experiment(arms, goal, verdict, more_users=0)
    needed = math.ceil((growth - 1) * sum(arm.users for arm in arms))
    needed = round(needed, 2 - len(str(needed)))
    shows = "a gap of a tenth" if gaps[0] > leader.rate - others[0].rate else "this gap"
    verdict = f"No winner yet: {rates}; about {needed:,} more users are needed to show {shows}."
    return Experiment(arms, goal, verdict, more_users=needed)


def _on_uneven(arms: Iterable[Arm]) -> str:
    sizes = " and ".join(
        f"{arm.model} has {arm.users:,} users for a share of {arm.share:.0%}" for arm in arms
    )
    return f"The split is uneven, so no arm can win: {sizes}; look for requests that fail in one."
