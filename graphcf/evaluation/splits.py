"""Ways to hold part of a graph's ratings out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Literal, get_args

import numpy as np

from graphcf.errors import InputError, suggest
from graphcf.graph import Ids, RatingGraph
from graphcf.graph.edits import reindexed
from graphcf.graph.time_decay import in_seconds
from graphcf.model.request import count
from graphcf.types import Bools, Floats, Id, Ints

SplitName = Literal["latest", "random", "k-fold", "time"]


@dataclass(frozen=True)
class Splitting:
    """`latest` and `random` hold out a `share` of each user's ratings, and leave them one at least.

    `k-fold` deals each user's ratings round the `folds`. `time` holds out all that is later than
    `cut`, by default the latest `share`.
    """

    name: SplitName | None = None  # by default latest, or random where there are no times
    share: float | None = None
    folds: int | None = None
    cut: str | float | date | None = None
    seed: int = 0

    def resolve_defaults(self, graph: RatingGraph) -> "Splitting":
        """With the defaults filled in. An option that the split would ignore is refused."""
        implied = "k-fold" if self.folds is not None else "time" if self.cut is not None else None
        name: Any = self.name or implied or ("random" if graph.times is None else "latest")
        if name not in get_args(SplitName):
            raise InputError(f"unknown split {name!r}{suggest(name, get_args(SplitName))}")
        if name in ("latest", "time") and graph.times is None:
            raise InputError(f"the split {name!r} needs the ratings' times; random does not")
        used = "folds" if name == "k-fold" else "share"
        used = "cut" if name == "time" and self.cut is not None else used
        for option in {"share", "folds", "cut"} - {used}:
            if getattr(self, option) is not None:
                raise InputError(f"the split {name!r} goes by its {used} here, not by {option}")
        share = 0.2 if self.share is None else self.share
        folds = 5 if self.folds is None else count("folds", self.folds)
        if not (isinstance(share, float) and 0 < share < 1):
            raise InputError(f"the share to hold out must lie between 0 and 1, not {share!r}")
        if name == "k-fold" and not 2 <= folds <= graph.matrix.nnz:
            raise InputError(f"folds must be from 2 to the number of ratings, not {folds}")
        return replace(self, name=name, share=share, folds=folds, seed=count("seed", self.seed))

    def parts(self, graph: RatingGraph) -> Iterator[tuple[RatingGraph, RatingGraph]]:
        graph = graph.in_id_order()
        for held in self._masks(graph):
            if held.all() or not held.any():
                part = "train" if held.all() else "test"
                raise InputError(f"holding out {self} leaves nothing to {part} on")
            yield _training_part(graph, held), graph.subgraph(held)

    def _masks(self, graph: RatingGraph) -> Iterator[Bools]:
        assert self.share and self.folds, "set by `resolve_defaults`"
        rows, random = graph.rows, np.random.default_rng(self.seed)
        owners = rows.owners()
        times: Any = np.zeros(len(owners)) if graph.times is None else graph.times
        if self.name == "time":
            yield times > self._moment(times, self.share)
            return
        # Chance breaks ties: in the order of ids, the test part would lean to the newer items.
        keys = [random.random(len(owners)), owners]
        if self.name == "latest":
            keys.insert(1, np.nan_to_num(times, nan=-np.inf))
        places = np.empty(len(owners), np.intp)
        places[np.lexsort(keys)] = np.arange(len(owners))
        if self.name == "k-fold":
            yield from (places % self.folds == fold for fold in range(self.folds))
        else:
            held = np.minimum(np.maximum(np.rint(rows.lengths * self.share), 1), rows.lengths - 1)
            yield places >= (rows.indptr[1:] - held)[owners]

    def _moment(self, times: Floats, share: float) -> float:
        if self.cut is None:
            return float(np.nanquantile(times, 1 - share, method="lower"))
        return in_seconds("the cut", self.cut)

    def __str__(self) -> str:
        if self.name == "k-fold":
            return f"each of {self.folds} folds"
        if self.cut is not None:
            return f"all ratings after {self.cut}"
        share = f"{100 * (self.share or 0):g}%"
        if self.name == "time":
            return f"the latest {share} of all ratings"
        which = "the latest" if self.name == "latest" else "a random"
        return f"{which} {share} of each user's ratings"


def split(source: Any, name: SplitName | None = None, **options: Any) -> list[Any]:
    """(training part, test part) pairs of graphs: one, or one for each fold. See `Splitting`.

    >>> [(train, test)] = split([("ada", "Up", 4, 1.0), ("ada", "Dune", 5, 2.0)])
    >>> train.ratings_of("ada"), test.ratings_of("ada")
    ({'Up': 4.0}, {'Dune': 5.0})
    """
    graph = RatingGraph.of(source)
    return list(Splitting(name, **options).resolve_defaults(graph).parts(graph))


def _training_part(graph: RatingGraph, held: Bools) -> RatingGraph:
    """Without the nodes that only held-out ratings tell of: even their number would be a leak."""
    users = _known(
        graph.users, [*graph.user_attributes, *graph.befriended], graph.rows.owners(), held
    )
    items = _known(graph.items, [*graph.item_attributes, *graph.hidden], graph.rows.indices, held)
    return reindexed(graph.subgraph(~held), users, items)


def _known(ids: Ids, described: Iterable[Id], ends: Ints, held: Bools) -> Ints:
    known = np.ones(len(ids), bool)
    known[ends[held]] = False
    known[ends[~held]] = True
    known[ids.indices(label for label in described if label in ids)] = True
    return np.flatnonzero(known)
