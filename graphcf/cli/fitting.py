"""The options that choose a method and its settings."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from graphcf.cli.flags import group, value
from graphcf.options import key_and_value

if TYPE_CHECKING:
    from graphcf.methods import Method

TaskName = Literal["ranking", "rating"]
TaskOption = Annotated[TaskName, value("Ranking items, or predicting ratings.", "TASK")]


@group("Fitting", 3)
@dataclass(frozen=True, kw_only=True)
class Fitting:
    method: Annotated[str | None, value("Such as item-knn. Default: the best.", "NAME")] = None
    settings: Annotated[
        list[str] | None, value("A parameter of the method. Repeatable.", "KEY=VALUE", name="--set")
    ] = None
    scheduler: Annotated[str | None, value("A Dask cluster to fit on.", "ADDRESS")] = None

    def parameters(self) -> dict[str, Any]:
        given = map(key_and_value, self.settings or ())
        return {key.replace("-", "_"): text for key, text in given}

    def chosen(self, task: TaskName, usual: "Method | None" = None) -> "Method":
        """The method that is named, else the usual one, else the default; with the settings."""
        from graphcf.methods import default_method, named

        if self.method is None:
            return replace(usual or default_method(task), **self.parameters())
        return named(self.method, **self.parameters())

    def cluster(self) -> AbstractContextManager[Any]:
        if self.scheduler is None:
            return nullcontext()
        from graphcf.parallel.cluster import cluster

        return cluster(self.scheduler)
