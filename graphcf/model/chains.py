"""A link of horting stands for a chain of users, and carries their composed map."""

from dataclasses import dataclass, replace

import numpy as np

from graphcf.model.links import Links
from graphcf.model.reasons import Path, Step
from graphcf.types import Id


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


def unfolded(path: Path, users: list[Id], steps: list[MappedStep]) -> Path:
    """you → link → user → item, with the link replaced by a chain of `steps` to `users`."""
    nodes = [path.nodes[0], *(("user", user) for user in users), path.nodes[-1]]
    return replace(path, nodes=nodes, steps=[*steps, path.steps[-1]])


def chain(links: Links, user: int, place: int) -> list[int]:
    """Where the direct links are stored that make up one of a user's links.

    The user before the last is the one, a link nearer, through whom the chain is strongest.
    """
    from graphcf.kernels.product import find_entries

    rows, lengths, span = links.rows, links.columns["length"], links.rows.span(user)
    later: list[int] = []
    while lengths[place] > 1:
        firsts = span.start + np.flatnonzero(lengths[span] == lengths[place] - 1)
        (lasts,) = find_entries(rows, rows.indices[firsts], np.array([rows.indices.item(place)]))
        direct = (lasts >= 0) & (lengths[lasts] == 1)
        best = np.where(direct, abs(rows.data[firsts] * rows.data[lasts]), -1).argmax()
        place, later = firsts.item(best), [lasts.item(best), *later]
    return [place, *later]


def mapped_step(links: Links, place: int) -> MappedStep:
    slope, offset = (links.columns[name].item(place) for name in ("slope", "offset"))
    weight, support = links.rows.data.item(place), links.support.item(place)
    return MappedStep("link", weight, support=support, slope=slope, offset=offset)
