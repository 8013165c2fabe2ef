"""The options that choose a method and its settings."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from graphcf.cli.flags import group, switch, value
from graphcf.options import key_and_value

if TYPE_CHECKING:
    from graphcf.methods import Method
    from graphcf.refitting import Decisions

TaskName = Literal["ranking", "rating"]
TaskOption = Annotated[TaskName, value("Ranking items, or predicting ratings.", "TASK")]
NewTask = Annotated[TaskName | None, value("Default: the earlier model's, or ranking.", "TASK")]
Fresh = Annotated[bool, switch("Keep nothing that was decided for the earlier model.")]
Memory = Annotated[
    str | None, value("Such as 4G; the rest goes to disk. Default: half of what is free.", "SIZE")
]


@group("Fitting", 3)
@dataclass(frozen=True, kw_only=True)
class Fitting:
    method: Annotated[str | None, value("Such as item-knn. Default: the best.", "NAME")] = None
    settings: Annotated[
        list[str] | None, value("A parameter of the method. Repeatable.", "KEY=VALUE", name="--set")
    ] = None
    scheduler: Annotated[str | None, value("A Dask cluster to fit on.", "ADDRESS")] = None
    memory: Memory = None

    def parameters(self) -> dict[str, Any]:
        given = map(key_and_value, self.settings or ())
        return {key.replace("-", "_"): text for key, text in given}

    @property
    def is_given(self) -> bool:
        return bool(self.method or self.settings)

    def chosen(self, task: TaskName) -> "Method":
        """The method that is named, else the default; with the settings."""
        from graphcf.refitting import Decisions

        return self.over(Decisions(), task)[0]

    def over(
        self, decisions: "Decisions", task: TaskName | None
    ) -> tuple["Method", TaskName | None]:
        """The method and its task, with what is not given here taken from an earlier model."""
        return decisions.method(self.method, self.parameters(), task)

    @contextmanager
    def resources(self, output: str | None = None) -> Iterator[None]:
        """Run a command on the cluster and in the memory that were given."""
        with within(self.memory, output), ExitStack() as stack:
            if self.scheduler:
                from graphcf.parallel.cluster import cluster

                stack.enter_context(cluster(self.scheduler))
            yield


@contextmanager
def within(memory: str | None, output: str | None = None) -> Iterator[None]:
    """Keep a command, its threads and its workers within `--memory`."""
    from graphcf.memory import VARIABLE, limited

    with limited(memory, beside=output), ExitStack() as stack:
        if memory:
            stack.callback(os.environ.update, {VARIABLE: os.environ.get(VARIABLE, "")})
            os.environ[VARIABLE] = memory
        yield
