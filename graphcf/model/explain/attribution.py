"""The terms of a score: paths, grouped into reasons."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from graphcf.rounding import significant
from graphcf.types import Floats, Id, Node

ATTRIBUTE = "attribute"  # the side of a node such as ("attribute", "director: Ridley Scott")
PEOPLE = "people"  # the side of a node that stands for several users, none of whom is named
YOU: Node = ("user", "")  # someone who is known only by a history; no real id is empty

DAY = 86_400

Recency = Literal["just", "last"]
Combination = Literal["mean", "sum", "root", "vote"]


@dataclass
class Step:
    """One edge of a path.

    Args:
        kind: "rated" or "rated by" between a user and an item, whatever the verb; "link",
            "follows", "repeat" or "trust" for a link; "has", "taste" or "pooled" for an edge of
            an attribute, of the factors or of a group of people.
        weight: What the edge multiplies the path by.
        rating: The rating or count on an edge between a user and an item.
        support: How many users (or items) the two ends of a link have in common.
        title: The title of the item that it leads to, if a longer path only passes that item.
        verb: What the user did, such as "viewed", where the events have types.
        times: On how many occasions the user did it, where that is known.
        recency: "just" or "last" if it belongs to the user's latest moment.
    """

    kind: str
    weight: float
    rating: float | None = None
    support: int | None = None
    title: str | None = None
    verb: str | None = None
    times: int | None = None
    recency: Recency | None = None


@dataclass
class MappedStep(Step):
    """A link whose far user's rating r stands for slope × r + offset to its near user."""

    slope: float = 1.0
    offset: float = 0.0

    @property
    def formula(self) -> str:
        """
        >>> MappedStep("link", -0.5, slope=-1, offset=5.5).formula
        '-r + 5.5'
        """
        factor = {1.0: "", -1.0: "-"}.get(self.slope, f"{self.slope:.2g}")
        offset = round(self.offset, 2)
        return f"{factor}r" + (f" {'+' if offset > 0 else '-'} {abs(offset):g}" if offset else "")


@dataclass
class Path:
    """A way from the user to the item. Iterating gives its nodes."""

    nodes: list[Node]
    steps: list[Step]
    contribution: float
    part: str | None = None  # of a blend

    def __iter__(self) -> Iterator[Node]:
        return iter(self.nodes)


class _LazyPaths:
    """Most callers read few of a list's paths, and making them takes most of its time."""

    __slots__ = ("_all_paths", "_place")
    _all_paths: Callable[[], list[list[Path]]]
    _place: int

    if not TYPE_CHECKING:  # a type checker would let any name pass

        def __getattr__(self, name: str) -> list[Path]:
            if name != "paths":
                raise AttributeError(f"a reason has no attribute {name!r}")
            self.paths, self._all_paths = self._all_paths()[self._place], None
            return self.paths


@dataclass(slots=True)
class Reason(_LazyPaths):
    """All that one item you rated, or one neighbour, adds to a score."""

    node: Node
    contribution: float
    paths: list[Path]
    rating: float | None  # yours of that item, or that neighbour's of the target
    title: str | None = None
    path_count: int | None = None  # a walk's shortest paths, of which `paths` are the strongest


@dataclass(frozen=True)
class Trend:
    """How an item is doing lately."""

    growth: float  # its share of the recent events over its share of all events
    days: float | None = None  # how long "recent" is, where times are dates


class Vote(NamedTuple):
    """One neighbour's part in a prediction."""

    weight: float
    rating: float
    deviation: float  # the rating, normalised


class Working(NamedTuple):
    """The inputs of a neighbourhood's prediction, from which its formula can be written out."""

    combine: Combination
    spread: float
    damping: float
    votes: list[Vote]


@dataclass(slots=True)
class Attribution:
    """A score taken apart: `baseline`, the leading `reasons`, and the other reasons' sum."""

    baseline: float = 0.0
    reasons: list[Reason] = field(default_factory=list)
    remainder: float = 0.0
    remainder_count: int = 0
    trend: Trend | None = None
    working: Working | None = None


class ExplainedScore(NamedTuple):
    """A prediction before clipping, with its terms. A vote's `score` is the `level`'s share."""

    score: float
    attribution: Attribution
    level: float | None = None


def recency_of(is_latest: bool, seconds: float | None) -> Recency | None:
    """A user's latest event is no longer "just" once its date is a day old."""
    if not is_latest:
        return None
    return "just" if seconds is None or time.time() - seconds < DAY else "last"


def lazy_reasons(
    fields: Iterable[tuple[Node, float, float, str | None]],
    all_paths: Callable[[], list[list[Path]]],
) -> list[Reason]:
    """Return reasons from their node, contribution, rating and title.

    `all_paths` gives the paths of each. It is called once, when any of them are first read.
    """
    reasons, once = [], cache(all_paths)
    for place, values in enumerate(fields):
        reasons.append(reason := Reason.__new__(Reason))
        reason.node, reason.contribution, reason.rating, reason.title = values
        reason.path_count = None
        reason._all_paths, reason._place = once, place  # type: ignore[misc]
    return reasons


def user_node(user: Id | None) -> Node:
    return YOU if user is None else ("user", user)


def item_reason(
    you: Node, item: Id, target: Id, rated: Step, link: Step, contribution: float, title: str | None
) -> Reason:
    """you → rated → item → link → target"""
    node: Node = ("item", item)
    path = Path([you, node, ("item", target)], [rated, link], contribution)
    return Reason(node, contribution, [path], rated.rating, title)


def neighbour_reason(
    you: Node, neighbour: Id, target: Id, link: Step, rated: Step, contribution: float
) -> Reason:
    """you → link → neighbour → rated → target"""
    node: Node = ("user", neighbour)
    path = Path([you, node, ("item", target)], [link, rated], contribution)
    return Reason(node, contribution, [path], rated.rating)


def pooled_reason(you: Node, part: str, target: Id, contribution: float) -> Reason:
    """you → people → target: what all neighbours add together, which gives none of them away."""
    node: Node = (PEOPLE, part)
    steps = [Step("pooled", 1.0), Step("pooled", contribution)]
    path = Path([you, node, ("item", target)], steps, contribution, part)
    return Reason(node, contribution, [path], None)


def leading(
    contributions: Floats, limit: int | None, by_size: bool = False
) -> tuple[list[int], float]:
    """The places of the leading contributions, and the sum of the others.

    A ranking leads with what speaks for the item, a prediction (`by_size`) with what moves it
    most. Equals keep their given order, which callers make the order of the ids.
    """
    keys = significant(np.abs(contributions) if by_size else contributions)
    order = np.argsort(-keys, kind="stable")
    others = contributions[order[limit:]] if limit is not None else contributions[:0]
    return order[:limit].tolist(), float(others.sum())


def cut(attribution: Attribution, limit: int | None, by_size: bool = False) -> Attribution:
    """The attribution with its reasons in order, and those past `limit` in the remainder."""
    reasons = sorted(attribution.reasons, key=lambda reason: reason.node)
    shown, others = leading(np.array([reason.contribution for reason in reasons]), limit, by_size)
    return replace(
        attribution,
        reasons=[reasons[at] for at in shown],
        remainder=attribution.remainder + others,
        remainder_count=attribution.remainder_count + len(reasons) - len(shown),
    )


def scaled(attribution: Attribution, factor: float) -> Attribution:
    return summed([(None, factor, attribution)])


def summed(parts: Iterable[tuple[str | None, float, Attribution]]) -> Attribution:
    """The weighted sum of named parts' attributions. Reasons that share a node become one."""
    total = Attribution()
    by_node: dict[Node, Reason] = {}
    for name, weight, attribution in parts:
        total.baseline += weight * attribution.baseline
        total.remainder += weight * attribution.remainder
        total.remainder_count += attribution.remainder_count
        total.trend = total.trend or attribution.trend
        for reason in attribution.reasons:
            merged = by_node.setdefault(reason.node, replace(reason, contribution=0.0, paths=[]))
            merged.contribution += weight * reason.contribution
            merged.path_count = merged.path_count or reason.path_count
            merged.paths += [
                replace(path, contribution=weight * path.contribution, part=path.part or name)
                for path in reason.paths
            ]
    total.reasons = list(by_node.values())
    return total
