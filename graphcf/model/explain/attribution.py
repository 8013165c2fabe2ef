"""The terms of a score: paths, grouped into reasons."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from graphcf.types import Floats, Id, Node

ATTRIBUTE = "attribute"  # the side of a node such as ("attribute", "director: Ridley Scott")
YOU: Node = ("user", "")  # someone who is known only by a history; no real id is empty


@dataclass(slots=True)
class Step:
    """One edge of a path. A rating has its `rating`; a link has its co-raters as `support`."""

    kind: str  # "rated", "rated by", "link", "trust", "has" or "taste"
    weight: float
    rating: float | None = None
    support: int | None = None
    title: str | None = None  # of the item that it leads to, if a longer path only passes it


@dataclass(slots=True)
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


@dataclass(slots=True)
class Path:
    """A way from the user to the item. Iterating gives its nodes."""

    nodes: list[Node]
    steps: list[Step]
    contribution: float
    part: str | None = None  # of a blend

    def __iter__(self) -> Iterator[Node]:
        return iter(self.nodes)


@dataclass(slots=True)
class Reason:
    """All that one item you rated, or one neighbour, adds to a score."""

    node: Node
    contribution: float
    paths: list[Path]
    rating: float | None  # yours of that item, or that neighbour's of the target
    title: str | None = None


@dataclass(slots=True)
class Attribution:
    """A score taken apart: `baseline`, the leading `reasons`, and the other reasons' sum."""

    baseline: float = 0.0
    reasons: list[Reason] = field(default_factory=list)
    remainder: float = 0.0


class ExplainedScore(NamedTuple):
    """A prediction before clipping, with its terms. A vote's `score` is the `level`'s share."""

    score: float
    attribution: Attribution
    level: float | None = None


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


def leading(
    contributions: Floats, limit: int | None, by_size: bool = False
) -> tuple[list[int], float]:
    """The places of the leading contributions, and the sum of the others.

    A ranking leads with what speaks for the item, a prediction (`by_size`) with what moves it
    most. Equals keep their given order, which callers make the order of the ids.
    """
    keys = np.floor((np.abs(contributions) if by_size else contributions) * 1e9 + 0.5)
    order = np.argsort(-keys, kind="stable")
    others = contributions[order[limit:]] if limit is not None else contributions[:0]
    return order[:limit].tolist(), float(others.sum())


def cut(attribution: Attribution, limit: int | None, by_size: bool = False) -> Attribution:
    """The account with its reasons in order, and those past `limit` in the remainder."""
    reasons = sorted(attribution.reasons, key=lambda reason: reason.node)
    shown, others = leading(np.array([reason.contribution for reason in reasons]), limit, by_size)
    return Attribution(
        attribution.baseline, [reasons[at] for at in shown], attribution.remainder + others
    )


def scaled(attribution: Attribution, factor: float) -> Attribution:
    return summed([(None, factor, attribution)])


def summed(parts: Iterable[tuple[str | None, float, Attribution]]) -> Attribution:
    """The weighted sum of named parts' accounts. Reasons that share a node become one."""
    total = Attribution()
    by_node: dict[Node, Reason] = {}
    for name, weight, attribution in parts:
        total.baseline += weight * attribution.baseline
        total.remainder += weight * attribution.remainder
        for reason in attribution.reasons:
            merged = by_node.setdefault(reason.node, replace(reason, contribution=0.0, paths=[]))
            merged.contribution += weight * reason.contribution
            merged.paths += [
                replace(path, contribution=weight * path.contribution, part=path.part or name)
                for path in reason.paths
            ]
    total.reasons = list(by_node.values())
    return total
