"""A link of horting stands for a chain of users, and carries their composed map."""

from dataclasses import replace

import numpy as np

from graphcf.model.explain.attribution import MappedStep, Path
from graphcf.model.shapes.links import Links
from graphcf.sparse import with_data
from graphcf.types import Id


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


def without_broken_chains(links: Links) -> Links:
    """The links that can still be walked as chains of direct links, after a user has gone."""
    lengths, rows = links.columns["length"], links.rows
    kept = lengths == 1
    direct = shorter = with_data(links.matrix, kept.astype(np.float64))
    for length in range(2, lengths.max(initial=1) + 1):
        places = np.flatnonzero(lengths == length)
        if len(places):
            kept[places] = (shorter @ direct)[rows.owners()[places], rows.indices[places]] > 0
        shorter = with_data(links.matrix, (kept & (lengths == length)).astype(np.float64))
    return links.where(kept)


def mapped_step(links: Links, place: int) -> MappedStep:
    slope, offset = (links.columns[name].item(place) for name in ("slope", "offset"))
    weight, support = links.rows.data.item(place), links.support.item(place)
    return MappedStep("link", weight, support=support, slope=slope, offset=offset)
