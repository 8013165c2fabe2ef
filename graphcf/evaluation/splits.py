"""Ways to hold some events out. Each part is folded from its own events, after the cut."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Literal, get_args

import numpy as np

from graphcf.arguments import count
from graphcf.errors import InputError, suggest
from graphcf.events.table import GUEST
from graphcf.graph import Ids, RatingGraph
from graphcf.graph.edits import reindexed
from graphcf.graph.time_decay import in_seconds
from graphcf.spill import blocks, computed
from graphcf.types import Bools, Id, Ints

SplitName = Literal["time", "last", "latest", "random", "k-fold"]

SHARE, FOLDS = 0.2, 5
ENOUGH_USERS = 50  # on both sides of a cut in time, for it to be the default


@dataclass(frozen=True)
class Splitting:
    """See `split` for the fields."""

    name: SplitName | None = None
    share: float | None = None
    folds: int | None = None
    cut: str | float | date | None = None
    seed: int = 0

    def resolve_defaults(self, graph: RatingGraph) -> "Splitting":
        """With the defaults filled in. An option that the split would ignore is refused."""
        share = SHARE if self.share is None else self.share
        if not (isinstance(share, float) and 0 < share < 1):
            raise InputError(f"the share to hold out must lie between 0 and 1, not {share!r}")
        name: Any = self.name or self._default_name(graph, share)
        if name not in get_args(SplitName):
            raise InputError(f"unknown split {name!r}{suggest(name, get_args(SplitName))}")
        if name in ("time", "last", "latest") and graph.times is None:
            raise InputError(f"the split {name!r} needs the ratings' times; random does not")
        by_time = "share" if self.cut is None else "cut"
        used = {"k-fold": "folds", "last": "times", "time": by_time}.get(name, "share")
        given = [
            option for option in ("share", "folds", "cut") if getattr(self, option) is not None
        ]
        if unused := [option for option in given if option != used]:
            raise InputError(f"the split {name!r} goes by its {used} here, not by {unused[0]}")
        folds = FOLDS if self.folds is None else count("folds", self.folds)
        if name == "k-fold" and not 2 <= folds <= len(graph.log):
            raise InputError(f"folds must be from 2 to the number of ratings, not {folds}")
        return replace(self, name=name, share=share, folds=folds, seed=count("seed", self.seed))

    def _default_name(self, graph: RatingGraph, share: float) -> SplitName:
        if self.folds is not None:
            return "k-fold"
        if self.cut is not None:
            return "time"
        if graph.times is None:
            return "random"
        if not graph.calendar:
            return "latest"
        users, held = graph.log.users, self._after_cut(graph, share)
        size = len(graph.users)
        on_both_sides = occurring(users, size, held) & occurring(users, size, ~held)
        return "time" if on_both_sides.sum() >= ENOUGH_USERS else "latest"

    def parts(self, graph: RatingGraph) -> Iterator[tuple[RatingGraph, RatingGraph]]:
        graph = graph.in_id_order()
        for held in self._masks(graph):
            train, test = _training_part(graph, ~held), graph.with_events(held)
            if not (train.matrix.nnz and test.matrix.nnz):
                part = "test" if train.matrix.nnz else "train"
                raise InputError(f"holding out {self.described(graph)} leaves nothing to {part} on")
            yield train, test

    def _masks(self, graph: RatingGraph) -> Iterator[Bools]:
        """Which rows of the log each test part takes. A guest's are taken only by their time."""
        assert self.share and self.folds, "set by `resolve_defaults`"
        log = graph.log
        if self.name == "time":
            yield self._after_cut(graph, self.share)
            return
        is_user = log.users != GUEST
        owners = np.where(is_user, log.users, len(graph.users))
        if self.name == "last":
            last = np.full(len(graph.users) + 1, np.nan)
            np.fmax.at(last, owners, log.times)
            yield is_user & (log.times == last[owners])
            return
        places = self._places(graph, owners)
        if self.name == "k-fold":
            yield from (is_user & (places % self.folds == fold) for fold in range(self.folds))
            return
        lengths = np.bincount(owners)
        held = np.minimum(np.maximum(np.rint(lengths * self.share), 1), lengths - 1)
        yield is_user & (places >= (lengths.cumsum() - held)[owners])

    def _places(self, graph: RatingGraph, owners: Ints) -> Ints:
        """Each event's place when they are sorted by user, for `latest` by time, then by chance.

        In the order of ids, a test part would lean to the newer items.
        """
        log = graph.log
        chances = np.empty(len(log))
        whatever_the_row_order = np.lexsort((log.ratings, log.amounts, log.times, log.pairs))
        chances[whatever_the_row_order] = np.random.default_rng(self.seed).random(len(log))
        moments = [np.nan_to_num(log.times, nan=-np.inf)] if self.name == "latest" else []
        return np.argsort(np.lexsort([chances, *moments, owners]))

    def _after_cut(self, graph: RatingGraph, share: float) -> Bools:
        log = graph.log
        if self.cut is not None:
            return log.times > in_seconds("the cut", self.cut)
        times = computed(lambda at, user: at[(user != GUEST) & ~np.isnan(at)], log.times, log.users)
        if not len(times):
            return np.zeros(len(log), bool)
        times.partition(place := int((len(times) - 1) * (1 - share)))
        return np.greater(log.times, times[place])

    def described(self, graph: RatingGraph) -> str:
        events, share = noun_of(graph), f"{100 * (self.share or 0):g}%"
        if self.cut is not None:
            return f"all {events} after {self.cut}"
        return {
            "time": f"the latest {share} of all {events}",
            "last": "each user's last moment",
            "latest": f"the latest {share} of each user's {events}",
            "random": f"a random {share} of each user's {events}",
            "k-fold": f"each of {self.folds} folds",
        }[self.name or "random"]


def split(
    source: Any,
    name: SplitName | None = None,
    *,
    share: float | None = None,
    folds: int | None = None,
    cut: str | float | date | None = None,
    seed: int = 0,
) -> list[tuple[RatingGraph, RatingGraph]]:
    """(training part, test part) pairs of graphs: one, or one for each fold.

    >>> [(train, test)] = split([("ada", "Up", 4, 1.0), ("ada", "Dune", 5, 2.0)])
    >>> train.ratings_of("ada"), test.ratings_of("ada")
    ({'Up': 4.0}, {'Dune': 5.0})

    Args:
        source: A graph, a file, a frame or edges.
        name: "time" holds out all that is later than one cut, and "last" each user's last moment.
            "latest" and "random" hold out a share of each user's events, and "k-fold" deals them
            round the folds. The default is "time" where there are dates and 50 users have events
            on both sides of the cut, else "latest" where there are times, else "random".
        share: How much of the events to hold out, 0.2 by default.
        folds: How many parts "k-fold" makes, 5 by default.
        cut: For "time", the date after which events are held out.
        seed: Of every random choice.
    """
    graph = RatingGraph.of(source)
    splitting = Splitting(name=name, share=share, folds=folds, cut=cut, seed=seed)
    return list(splitting.resolve_defaults(graph).parts(graph))


def noun_of(graph: RatingGraph) -> str:
    return "ratings" if graph.scale and graph.types is None else "events"


def occurring(nodes: Ints, size: int, rows: Bools | None = None) -> Bools:
    """Mark the users or the items that some rows have."""
    found = np.zeros(size + 1, bool)  # the last is the guests'
    for block in blocks(len(nodes)):
        found[nodes[block] if rows is None else nodes[block][rows[block]]] = True
    return found[:-1]


def _training_part(graph: RatingGraph, kept: Bools) -> RatingGraph:
    """Without the nodes that only held-out events tell of: even their number would be a leak."""
    catalogued = [
        item
        for item, attributes in graph.item_attributes.items()
        if graph.titles_given or attributes.keys() - {"title"}  # else the events brought the title
    ]
    users = _known(graph.users, [*graph.user_attributes, *graph.befriended], graph.log.users, kept)
    items = _known(graph.items, catalogued, graph.log.items, kept)
    train = reindexed(graph.with_events(kept), users, items)
    attributes = {item: own for item, own in graph.catalogue.items() if item in train.items}
    return replace(train, catalogue=attributes)


def _known(ids: Ids, described: Iterable[Id], ends: Ints, kept: Bools) -> Ints:
    known = occurring(ends, len(ids), kept) | ~occurring(ends, len(ids))
    known[ids.indices(label for label in described if label in ids)] = True
    return np.flatnonzero(known)
