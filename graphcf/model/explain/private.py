"""A private item is evidence like any other, but no reason names it."""

from collections.abc import Callable
from dataclasses import replace

from graphcf.model.explain.attribution import Attribution, Path, cut
from graphcf.types import Id, Node

PRIVATE = "private"  # the attribute, and the side of a node that stands for such an item


def concealed(
    attribution: Attribution,
    is_private: Callable[[Id], bool],
    limit: int | None,
    by_size: bool = False,
) -> Attribution:
    """Move private items' reasons to the remainder, and then keep the `limit` leading ones."""

    def is_concealed(node: Node) -> bool:
        return node[0] == "item" and is_private(node[1])

    def masked(path: Path) -> Path:
        """A walk passes other people's items too."""
        nodes, steps = list(path.nodes), list(path.steps)
        for at in range(1, len(nodes) - 1):
            if is_concealed(nodes[at]):
                nodes[at], steps[at - 1] = (PRIVATE, ""), replace(steps[at - 1], title=None)
        return replace(path, nodes=nodes, steps=steps)

    reasons = attribution.reasons
    private = [reason.contribution for reason in reasons if is_concealed(reason.node)]
    shown = (reason for reason in reasons if not is_concealed(reason.node))
    rest = replace(
        attribution,
        reasons=[replace(reason, paths=list(map(masked, reason.paths))) for reason in shown],
        remainder=attribution.remainder + sum(private),
        remainder_count=attribution.remainder_count + len(private),
    )
    return cut(rest, limit, by_size)
