"""The models behind one port, and what their operator allows."""

import secrets
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations

from graphcf.errors import InputError, UnknownIdError, suggest
from graphcf.evaluation.arms import Split
from graphcf.events.changes import Change, Forget, Hide, Ignore
from graphcf.graph.imports import share_most
from graphcf.model import Recommender
from graphcf.server.metrics import Metrics
from graphcf.server.recorder import Recorder
from graphcf.server.served import Served
from graphcf.types import Id, Task


@dataclass(frozen=True)
class Service:
    """A question that names no model goes to its user's arm, or else to the first model.

    A change that names none goes to all of them. It is refused unless the models share their data,
    which is found out at the start.
    """

    models: Mapping[str, Served]
    show_users: bool = False
    read_only: bool = False
    metrics: Metrics = field(default_factory=Metrics)
    split: Split | None = None
    # The rest is worked out, at the start or for one request.
    shares_data: bool | None = None
    recorder: Recorder | None = None  # unless nothing is to be counted
    chosen: str | None = None
    assigned: Id | None = None  # the user for whom the split chose the model

    def __post_init__(self) -> None:
        if self.shares_data is not None:
            return
        object.__setattr__(self, "shares_data", _share_data(self.models))
        if self.split:
            self._check_arms(self.split)
            if not self.read_only:
                object.__setattr__(
                    self, "recorder", Recorder(self.split, self.models, self.metrics)
                )

    def choosing(self, name: str | None, user: Id | None = None) -> "Service":
        """Return the service for a request that names this model, or none and asks for a user."""
        if name is None:
            if self.split is None or user is None:
                return self
            return replace(self, chosen=self.split.arm(user), assigned=user)
        if name not in self.models:
            raise UnknownIdError(f"unknown model {name!r:.60}{suggest(name, self.models)}")
        return replace(self, chosen=name)

    def previewing(self) -> "Service":
        """Return the service for the owner's own browsing, which no experiment counts."""
        return replace(self, recorder=None)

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
        """Count a list, and return its id."""
        self.metrics.count("lists", self.name, slot)
        if is_fallback:
            self.metrics.count("fallbacks", self.name)
        if self.recorder and self.assigned is not None:
            return self.recorder.add_list(self.name, slot, self.assigned)
        return f"{self.name}.{slot}.{secrets.token_hex(8)}"

    def _check_arms(self, split: Split) -> None:
        for name in split.shares:
            if name not in self.models:
                raise InputError(f"--split names no model: {name!r}{suggest(name, self.models)}")
            if not self.read_only and not self.models[name].keeps_changes:
                raise InputError(f"{name!r} has no store for an experiment's counts; publish it")
        if not self.shares_data and not _share_data(
            {arm: self.models[arm] for arm in split.shares}
        ):
            raise InputError("the arms of --split hold different data, so they cannot be compared")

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
    return all(share_most(*pair) for pair in combinations(items, 2))
