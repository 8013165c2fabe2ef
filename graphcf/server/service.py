"""The models behind one port, and what their operator allows."""

import secrets
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations

from graphcf.errors import InputError, UnknownIdError, suggest
from graphcf.events.changes import Change, Forget, Hide, Ignore
from graphcf.model import Recommender
from graphcf.server.metrics import Metrics
from graphcf.server.served import Served
from graphcf.types import Task


@dataclass(frozen=True)
class Service:
    """A request that names no model is answered by the first, and changes all of them.

    Such a change is refused unless the models share their data, which is found out at the start.
    """

    models: Mapping[str, Served]
    show_users: bool = False
    read_only: bool = False
    metrics: Metrics = field(default_factory=Metrics)
    chosen: str | None = None
    shares_data: bool | None = None

    def __post_init__(self) -> None:
        if self.shares_data is None:
            object.__setattr__(self, "shares_data", _share_data(self.models))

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
        return not self.read_only and all(served.keeps_changes for served in self._written())

    def write(self, changes_for: Callable[[Recommender], Sequence[Change]]) -> Sequence[Change]:
        """Make changes that survive a kill, and return those that were new to a model.

        An id that only some of the models lack is no error.
        """
        if not self.chosen and not self.shares_data:
            raise InputError(
                f"these models hold different data, so name one with ?model=: "
                f"{', '.join(self.models)}"
            )
        stores, erases = set(), False
        steps: list[Callable[[], Sequence[Change]]] = []
        for served in self._written():
            changes = changes_for(served.model())
            if served.store in stores:
                changes = [change for change in changes if isinstance(change, Hide | Ignore)]
            stores.add(served.store)
            erases |= any(isinstance(change, Forget) for change in changes)
            if changes:
                steps.append(partial(served.apply, changes))
        if erases and len(steps) > 1:  # else the user stays in one model while another is rewritten
            with ThreadPoolExecutor(len(steps)) as pool:
                steps = [pool.submit(step).result for step in steps]
        made, unknown = [], []
        for step in steps:
            try:
                made.append(step())
            except UnknownIdError as error:
                unknown.append(error)
        if unknown and not made:
            raise unknown[0]
        return next(filter(None, made), [])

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


def _share_data(models: Mapping[str, Served]) -> bool:
    """Return whether every two stores have the same feedback, and most of the smaller's items."""
    stores = {served.store: served for served in models.values()}
    if len(stores) == 1:
        return True
    rankers = [served.model() for served in stores.values()]
    if len({(model.feedback.kind, model.feedback.scale) for model in rankers}) > 1:
        return False
    items = [
        {str(found.item) for found in model.search_items("", sys.maxsize)} for model in rankers
    ]
    return all(
        2 * len(first & second) > min(len(first), len(second))
        for first, second in combinations(items, 2)
    )
