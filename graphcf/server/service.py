"""The models behind one port, and what their operator allows."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from graphcf.errors import UnknownIdError, suggest
from graphcf.events.changes import Change, Hide, Ignore
from graphcf.model import Recommender
from graphcf.server.metrics import Metrics
from graphcf.server.served import Served
from graphcf.types import Task


@dataclass(frozen=True)
class Service:
    """A request that names no model is answered by the first, and changes all of them."""

    models: Mapping[str, Served]
    show_users: bool = False
    read_only: bool = False
    metrics: Metrics = field(default_factory=Metrics)
    chosen: str | None = None

    def choosing(self, name: str | None) -> "Service":
        if name is None:
            return self
        if name not in self.models:
            raise UnknownIdError(f"unknown model {name!r:.60}{suggest(name, self.models)}")
        return replace(self, chosen=name)

    @property
    def name(self) -> str:
        return self.chosen or next(iter(self.models))

    @property
    def served(self) -> Served:
        return self.models[self.name]

    def model(self, task: Task = "ranking") -> Recommender:
        return self.served.model(task)

    @property
    def takes_changes(self) -> bool:
        return not self.read_only and all(one.keeps_changes for one in self._written())

    def write(self, changes_for: Callable[[Recommender], Sequence[Change]]) -> Sequence[Change]:
        """Make changes that survive a kill, and give those that were new to the first model.

        An id that only some of the models lack is no error.
        """
        planned = [(served, changes_for(served.model())) for served in self._written()]
        stores, made, unknown = set(), [], []
        for served, changes in planned:
            if served.store in stores:
                changes = [change for change in changes if isinstance(change, Hide | Ignore)]
            stores.add(served.store)
            try:
                if changes:
                    made.append(served.apply(changes))
            except UnknownIdError as error:
                unknown.append(error)
        if unknown and not made:
            raise unknown[0]
        return made[0] if made else []

    def new_list(self, slot: str, is_fallback: bool = False) -> str:
        """Count a list and name it. The name says all that any worker needs to count its click."""
        self.metrics.count("lists", self.name, slot)
        if is_fallback:
            self.metrics.count("fallbacks", self.name)
        return f"{self.name}.{slot}.{secrets.token_hex(8)}"

    def count_click(self, list_id: str) -> None:
        """An id that no list of this service can have is left out; its event still counts."""
        name, _, slot = list_id.rpartition(".")[0].rpartition(".")
        if name in self.models and slot in self.metrics.SLOTS:
            self.metrics.count("clicks", name, slot)

    def _written(self) -> list[Served]:
        return [self.served] if self.chosen else list(self.models.values())
