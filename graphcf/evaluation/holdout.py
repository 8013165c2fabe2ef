"""A training part, and the test part as far as the training part's ids can name it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from graphcf.errors import InputError
from graphcf.evaluation.metrics import pairs_among
from graphcf.evaluation.splits import occurring
from graphcf.events.table import GUEST
from graphcf.graph import Feedback, Ids, RatingGraph
from graphcf.graph.edits import reindexed
from graphcf.types import Bools, Floats, Id, Ints, Task

MOST_USERS = 500_000  # more would take memory and time, and hardly narrow an interval
UNKNOWN = -1  # the index of a user or an item that the training part lacks


@dataclass(frozen=True, eq=False)
class Holdout:
    """The arrays have one entry for each edge of `test`. Indices are those of `train`."""

    train: RatingGraph
    test: RatingGraph
    everyone: frozenset[Id]  # who has a test event, even if it is left out or makes no edge
    repeats: bool = False  # whether what a user already has is listed, and can be relevant
    left_out: int = 0  # pairs that were taken out of `test`

    @classmethod
    def of(cls, train: RatingGraph, test: RatingGraph, repeats: bool) -> Self:
        """Without `repeats`, what a user has in training is no test. Nor is an ignored item."""
        users = np.setdiff1d(test.log.users, [GUEST])
        whole = cls(train, test, frozenset(test.users.at(users)), repeats)
        repeated = whole.in_training(whole.users, whole.items) & (not repeats)
        kept = ~repeated & ~np.isin(whole.items, train.indices_of(train.ignored))
        if kept.all():
            return whole
        return replace(whole, test=test.subgraph(kept), left_out=int(repeated.sum()))

    def can_judge(self, task: Task) -> bool:
        return bool(len(self.scored if task == "ranking" else self.ratings))

    @cached_property
    def users(self) -> Ints:
        return indices_in(self.train.users, self.test.users)[self.test.rows.owners()]

    @cached_property
    def items(self) -> Ints:
        return indices_in(self.train.items, self.test.items)[self.test.rows.indices]

    @cached_property
    def rated(self) -> Bools:
        """Where there is a value to predict, which on a scale an event alone is not."""
        if self.test.types is None or self.test.scale is None:
            return np.ones(self.test.matrix.nnz, bool)
        return np.isnan(self.test.types.strengths)

    @cached_property
    def ratings(self) -> Floats:
        """One for each of `questions`."""
        return self.test.rows.data[self.rated]

    @cached_property
    def owned(self) -> Bools:
        """Where the user came to have the item. If nobody did, a view or a cart will do."""
        has = self.test.has_at(slice(None))
        return has if has.any() else ~has

    @cached_property
    def liked(self) -> Bools:
        """A test part of bare events lists what people liked, whatever the training scale is."""
        feedback = self.train.feedback if self.test.scale else self.test.feedback
        weightless = np.zeros(self.test.matrix.nnz, bool)
        if self.test.scale is None:  # such as the event "dislike"
            weightless = self.test.weights.data == 0
        return feedback.liked(self.test.rows.data) & self.owned & ~weightless

    @cached_property
    def warm(self) -> Bools:
        """Where the user has a rating in the training part."""
        return (self.users != UNKNOWN) & (self.train.rows.lengths[self.users] > 0)

    @cached_property
    def scored(self) -> Ints:
        """The users whose lists are judged: those with training ratings and a relevant item."""
        return np.unique(self.users[self.warm & self.liked])

    @cached_property
    def relevant(self) -> Ints:
        """Each scored user's number of relevant items, whether a model knows them or not."""
        return np.bincount(self.users[self.warm & self.liked])[self.scored]

    def hits(self, lists: Ints) -> Bools:
        """Where the lists of the scored users hold a relevant item."""
        findable = self.warm & self.liked & (self.items != UNKNOWN)
        wanted = self.users[findable], self.items[findable]
        return pairs_among((self.scored[:, np.newaxis], lists), wanted)

    def in_training(self, users: Ints, items: Ints) -> Bools:
        asked = np.unique(users[users != UNKNOWN])
        rows = self.train.owned.take(asked)
        return pairs_among((users, items), (asked[rows.owners()], rows.indices))

    def questions(self) -> Iterator[tuple[Id, Id]]:
        """The pairs to predict, as ids. One new id stands for all that a model has not seen."""
        users, items = ([*ids, new_ids(ids, 1)[0]] for ids in (self.train.users, self.train.items))
        pairs = zip(self.users[self.rated].tolist(), self.items[self.rated].tolist(), strict=True)
        return ((users[user], items[item]) for user, item in pairs)

    def known_users(self) -> set[Id]:
        """Return those of `everyone` who have a rating in the training part."""
        users, lengths = list(self.everyone), self.train.rows.lengths
        found = zip(users, self.train.users.find_all(users), strict=True)
        return {user for user, index in found if index is not None and lengths[index]}

    def test_users(self, where: Bools | slice = slice(None)) -> set[Id]:
        return set(self.test.users.at(np.unique(self.test.rows.owners()[where])))


def sample_of(tests: list[RatingGraph], seed: int) -> tuple[list[RatingGraph], list[str]]:
    """Return test parts, which have the same users, with at most `MOST_USERS` of them."""
    if (size := len(tests[0].users)) <= MOST_USERS:
        return tests, []
    tested = np.flatnonzero(np.any([occurring(test.log.users, size) for test in tests], axis=0))
    users = np.sort(np.random.default_rng(seed).permutation(tested)[:MOST_USERS])
    note = f"Judged a random {len(users):,} of the {len(tested):,} users who have a test event."
    tests = [reindexed(test, users, np.arange(len(test.items))) for test in tests]
    return tests, [note] if len(users) < len(tested) else []


def notes_on(holdouts: list[Holdout]) -> Iterator[str]:
    """Where the test parts disagree with the training parts."""
    if left_out := sum(holdout.left_out for holdout in holdouts):
        yield f"Test items left out, as the training part has their pair: {left_out:,}."
    train, ratings = holdouts[0].train, holdouts[0].ratings
    outside = np.count_nonzero(ratings != train.feedback.clip(ratings))
    if outside and train.scale and holdouts[0].test.scale:
        scale = "{:g} to {:g}".format(*train.scale)
        yield f"Test ratings outside the training part's scale, {scale}: {outside:,}."


def read_test(read: Callable[..., RatingGraph], training: Feedback) -> RatingGraph:
    """Read a test part as the training part's kind of feedback, which it is too small to tell."""
    if training.scale is None:
        return read(kind="counts", scale=None)
    with suppress(InputError):
        return read(kind="continuous", scale=training.words or training.scale)
    try:
        return read(kind="continuous", scale=training.words or None)
    except InputError as error:
        try:
            events = read(kind=None, scale=None)
        except InputError:
            raise error from None
        if events.kind != "unary":
            raise
        return events


def new_ids(ids: Ids, count: int) -> list[Id]:
    """Ids of a side's type that it does not have."""
    candidates: Iterator[Any] = iter(range(len(ids) + count))
    if not ids.integers:
        candidates = (f"new {number}" for number in candidates)
    return [next(label for label in candidates if label not in ids) for _ in range(count)]


def indices_in(known: Ids, ids: Ids) -> Ints:
    return known.places_of(ids).astype(np.intp, copy=False)
