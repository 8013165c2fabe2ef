"""What is judged as it stands, with no fit: a fitted model, or another system's lists."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from graphcf.arguments import as_tuple
from graphcf.errors import InputError
from graphcf.evaluation.holdout import Holdout, indices_in
from graphcf.evaluation.metrics import NOTHING
from graphcf.evaluation.trial import Lists, Trial
from graphcf.events.counting import WINDOW
from graphcf.files.archive import is_archive
from graphcf.graph import RatingGraph
from graphcf.ids import plain_id
from graphcf.methods.base import METHODS
from graphcf.model import Recommender
from graphcf.read.ranked import read_lists
from graphcf.store import load
from graphcf.types import Bools, Id, Ints


@dataclass(frozen=True, eq=False)
class Finished:
    """A model, or each user's items with the best first."""

    label: str
    source: Recommender | Mapping[Id, Sequence[Id]]

    @classmethod
    def of(cls, given: Any) -> "Finished | None":
        """Return None for a method, or for what can only be meant as one."""
        if isinstance(given, Recommender):
            return cls(f"fitted {given.about.method}", given)
        if isinstance(given, Mapping) and "method" not in given:
            return cls("lists", {user: as_tuple(items) for user, items in given.items()})
        if hasattr(given, "columns"):
            return cls("lists", read_lists(given))
        is_file = isinstance(given, str) and given not in METHODS and Path(given).suffix
        if is_file or isinstance(given, PathLike):
            return cls(Path(given).stem, load(given) if is_archive(given) else read_lists(given))
        return None

    @property
    def model(self) -> Recommender | None:
        return self.source if isinstance(self.source, Recommender) else None

    @property
    def name(self) -> str:
        return self.model.about.method if self.model else "lists"

    def settings(self) -> dict[str, Any]:
        return dict(self.model.about.settings or {}) if self.model else {}


class FinishedTrial(Trial):
    """It has the lists, and perhaps the predictions, that accuracy and the quick criteria read."""

    def __init__(self, label: str, finished: Finished, baseline: Trial) -> None:
        model, holdout = finished.model, baseline.holdout
        predicts = bool(model and model.about.predicts)
        tasks = tuple(task for task in baseline.tasks if task == "ranking" or predicts)
        if not tasks:
            raise InputError(f"{label} predicts no ratings; judge its lists with the task ranking")
        super().__init__(baseline.method, holdout, tasks, baseline.at, baseline.seed, baseline)
        self._label, self._finished = label, finished
        self._graph = model.graph if model else None
        if self._graph and (seen := seen_pairs(self._graph, holdout)):
            raise InputError(
                f"{label} has already seen {seen:,} of the test part's pairs, so it would be "
                "judged on its own events; test it on later ones, or give its method to fit anew"
            )
        vars(self)["predictor"] = model

    @property
    def predicts(self) -> bool:
        return "rating" in self.tasks

    @cached_property
    def lists(self) -> Lists:
        shape = (len(self._listed), self.at)
        lists = Lists(np.full(shape, NOTHING), np.zeros(shape, bool))
        for row, listed in enumerate(self._listed):
            indices = self.train.items.find_all(list(listed))
            lists.items[row, : len(listed)] = [NOTHING if at is None else at for at in indices]
            lists.evidence[row, : len(listed)] = list(listed.values())
        return lists

    @cached_property
    def hits(self) -> Bools:
        """Unlike a method, it can list an item that the training part lacks."""
        holdout, hits = self.holdout, np.zeros((len(self._listed), self.at), bool)
        items = map(plain_id, holdout.test.items.at(holdout.test.rows.indices[holdout.liked]))
        relevant = set(zip(holdout.users[holdout.liked].tolist(), items, strict=True))
        for row, (user, listed) in enumerate(zip(holdout.scored, self._listed, strict=True)):
            hits[row, : len(listed)] = [(user, plain_id(item)) in relevant for item in listed]
        return hits

    def notes(self) -> Iterator[str]:
        if self.ranks and (missing := sum(not listed for listed in self._listed)):
            yield f"Users with no list from {self._label}, which counts as a miss: {missing:,}."

    @cached_property
    def _listed(self) -> list[dict[Id, bool]]:
        """Each scored user's items, and whether each is no fallback. What they have is skipped."""
        train, holdout = self.train, self.holdout
        given: dict[int | None, dict[Id, bool]] = defaultdict(dict)
        for user, item, is_fallback in self._rows():
            given[train.users.find(user)].setdefault(train.items.canonical(item), not is_fallback)
        if not any(user in given for user in holdout.scored.tolist()):
            raise InputError(f"{self._label} has no list for any of the test part's users")
        lists = []
        for user in holdout.scored.tolist():
            owned = train.owned.indices[train.owned.span(user)]
            skipped = set() if holdout.repeats else set(train.items.at(owned))
            kept = [entry for entry in given[user].items() if entry[0] not in skipped]
            lists.append(dict(kept[: self.at]))
        return lists

    def _rows(self) -> Iterator[tuple[Id, Id, bool]]:
        source = self._finished.source
        if not isinstance(source, Recommender):
            yield from ((user, item, False) for user in source for item in source[user])
            return
        assert self._graph is not None
        users = [id for id in self.train.users.at(self.holdout.scored) if id in self._graph.users]
        for block in source.recommend_blocks(self.at, users=users, repeats=self.holdout.repeats):
            columns = (np.asarray(block[name]).tolist() for name in ("user", "item", "fallback"))
            yield from zip(*columns, strict=True)


def seen_pairs(graph: RatingGraph, holdout: Holdout) -> int:
    """Count the test pairs that have more events in a graph than in the training part.

    Events from before a pair's first test event do not count, but for a day's difference in clocks.
    """
    test, width = holdout.test, len(holdout.test.items)
    pairs = np.sort(test.rows.owners().astype(np.int64) * width + test.rows.indices)

    def events(of: RatingGraph) -> tuple[Ints, Any]:
        """Return the place in `pairs` and the time of each event that has one of those pairs."""
        users = np.append(indices_in(test.users, of.users), -1)[of.log.users]  # the last is a guest
        items = indices_in(test.items, of.items)[of.log.items]
        keys = np.where((users < 0) | (items < 0), -1, users.astype(np.int64) * width + items)
        is_tested = np.isin(keys, pairs)
        return pairs.searchsorted(keys[is_tested]), of.log.times[is_tested]

    starts = np.full(len(pairs), np.nan)
    np.fmin.at(starts, *events(test))
    slack = WINDOW * test.calendar

    def counts(of: RatingGraph) -> Ints:
        places, times = events(of)
        return np.bincount(places[~(times < starts[places] - slack)], minlength=len(pairs))

    is_seen = counts(graph) > counts(holdout.train)
    if holdout.repeats and test.calendar:  # a pair that the training part has too is still tested
        places, times = events(graph)
        is_seen[places[times >= starts[places]]] = True
    return int(np.count_nonzero(is_seen))
