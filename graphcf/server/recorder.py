"""A running experiment: each worker counts in memory, and writes to the stores once a second."""

import logging
import time
from collections import defaultdict
from collections.abc import Mapping
from threading import Lock

from graphcf.errors import GraphcfError
from graphcf.evaluation.arms import Split, signed_list_id
from graphcf.events.tallies import Tally
from graphcf.ids import id_text
from graphcf.server.metrics import Metrics
from graphcf.server.served import Served
from graphcf.types import Id

SECONDS_BETWEEN_WRITES = 1.0
MOST_PENDING = 100_000  # tallies, while a store fails

log = logging.getLogger(__name__)


class Recorder:
    """Any number of threads may share one."""

    def __init__(self, split: Split, models: Mapping[str, Served], metrics: Metrics) -> None:
        self._split, self._models, self._metrics = split, models, metrics
        self._pending: dict[tuple[object, ...], Tally] = {}
        self._counting, self._writing = Lock(), Lock()

    def add_list(self, model: str, slot: str, user: Id) -> str:
        """Count a list, and return its id."""
        self._add(Tally(id_text(user), self._split.key, model, "", "", 1, time.time()))
        return signed_list_id(f"{model}.{slot}", self._split, user)

    def add_answer(self, list_id: str, user: Id, event: str) -> None:
        """An id that no arm's list can have is left out; its event still counts."""
        if (model := list_id.rsplit(".", 2)[0]) in self._split.shares:
            self._add(Tally(id_text(user), self._split.key, model, list_id, event, 0, time.time()))

    def flush(self) -> None:
        """Write all that was counted so far. What a store does not take waits for the next time."""
        with self._writing:
            with self._counting:
                pending, self._pending = self._pending, {}
            by_model = defaultdict(list)
            for tally in pending.values():
                by_model[tally.model].append(tally)
            for model, tallies in by_model.items():
                try:
                    self._models[model].add_tallies(tallies)
                except GraphcfError as error:
                    log.warning("The experiment's counts for %s must wait: %s", model, error)
                    for tally in tallies:
                        self._add(tally)
            self._metrics.add_unwritten(-bool(pending))

    def flush_everywhere(self) -> None:
        """Write this worker's counts, and give the others the time to write theirs."""
        self.flush()
        deadline = time.monotonic() + 1.5 * SECONDS_BETWEEN_WRITES
        while self._metrics.has_unwritten() and time.monotonic() < deadline:
            time.sleep(0.05)

    def _add(self, tally: Tally) -> None:
        key = tally[:-2]
        with self._counting:
            if not self._pending:
                self._metrics.add_unwritten(1)
            if held := self._pending.get(key):
                tally = tally._replace(
                    lists=held.lists + tally.lists, time=min(held.time, tally.time)
                )
            if held or len(self._pending) < MOST_PENDING:
                self._pending[key] = tally
