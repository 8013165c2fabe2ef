"""What every method shares: checked parameters, a name, and the way from a shape to a model."""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Annotated, Any, Self, TypeVar, dataclass_transform

import numpy as np
from pydantic import Field

from graphcf.errors import InputError, suggest
from graphcf.graph import RatingGraph
from graphcf.graph.time_decay import DAY, TimeDecay, in_seconds, latest
from graphcf.memory import limited
from graphcf.methods.solvers.trends import popularity
from graphcf.model import Model, ModelInfo
from graphcf.model.backend import Freshness
from graphcf.model.questions import checked_task
from graphcf.model.shapes import Shape, TimedLinks
from graphcf.parameters import Parameters, validated
from graphcf.types import Task

Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0)]
Number = Annotated[float, Field(allow_inf_nan=False)]
NonNegative = Annotated[Number, Field(ge=0)]
Positive = Annotated[Number, Field(gt=0)]
Fraction = Annotated[Number, Field(ge=0, le=1)]

METHODS: dict[str, type["Method"]] = {}

MethodClass = TypeVar("MethodClass", bound=type["Method"])


@dataclass(frozen=True, kw_only=True, repr=False)
class Method(Parameters):
    """Parameters that can be fitted. A method builds a shape, and does nothing else.

    Args:
        half_life: The days in which a rating loses half of its weight in a ranking.
        now: The time that `half_life` counts back from; by default that of the latest rating.
    """

    half_life: Positive | None = None
    now: float | datetime | date | str | None = None

    @abstractmethod
    def build(self, graph: RatingGraph) -> Shape:
        """Fit. Indices follow the order of the ids, and the defaults have been resolved."""

    def resolve_defaults(self, graph: RatingGraph, task: Task | None) -> Self:
        """This method with every default that depends on the data or the task filled in."""
        return self

    def fit(self, source: Any, task: Task | None = None, memory: int | str | None = None) -> Model:
        """Fit on a RatingGraph, or on anything that one can be made from.

        Args:
            source: A RatingGraph, a file, a data frame, a list of edges or a NetworkX graph.
            task: "ranking" or "rating": what the model is for. Some defaults depend on it.
            memory: The most to use, such as "4G"; by default half of what is free.
        """
        with limited(memory):
            return self._fit(RatingGraph.of(source).in_id_order(), task)

    def _fit(self, graph: RatingGraph, task: Task | None) -> Model:
        if not graph.matrix.nnz:
            raise InputError("the graph has no ratings to fit on")
        if (time_decay := self._time_decay(graph)) != graph.time_decay:
            graph = replace(graph, time_decay=time_decay)
        method = self.resolve_defaults(graph, task and checked_task(task))
        shape = method.build(graph.rated if task == "rating" else graph)
        learned = shape.learned if isinstance(shape, TimedLinks) else None
        about = ModelInfo(
            method=self.name,
            parameters=method.parameters(),
            takes_history=shape.takes_history,
            predicts=shape.predicts,
            clips=getattr(method, "clip", True),
            contexts=graph.contexts.choices() if graph.contexts else {},
            settings=self.settings(),
            task=task,
            evidence=learned.evidence if learned else {},
        )
        return Model(about, graph, shape, popularity(graph), Freshness(time.time()))

    def _time_decay(self, graph: RatingGraph) -> TimeDecay | None:
        if self.half_life is None:
            if self.now is not None:
                raise InputError("now is the time that a half_life counts from; give one too")
            return None
        if graph.times is None or np.isnan(graph.times).all():
            raise InputError("a half_life needs the ratings' times; name their column with time=")
        now = latest(graph.times) if self.now is None else in_seconds("now", self.now)
        return TimeDecay(self.half_life * DAY, now)


@dataclass_transform(frozen_default=True, kw_only_default=True)
def method(name: str) -> Callable[[MethodClass], MethodClass]:
    """Make a subclass of Method a frozen dataclass, known on the command line as `name`."""

    def register(cls: MethodClass) -> MethodClass:
        cls.name, METHODS[name] = name, cls
        return validated(cls)

    return register


def named(name: str, /, **parameters: Any) -> Method:
    """The method with this command-line name. Parameters may be given as text."""
    if name not in METHODS:
        raise InputError(f"unknown method {name!r}{suggest(name, METHODS)}")
    return METHODS[name](**parameters)


def as_method(given: Any) -> Method:
    """A method, its name, or a dict such as `parameters` makes of one."""
    if isinstance(given, str):
        return named(given)
    if isinstance(given, Mapping) and "method" in given:
        return named(given["method"], **{key: given[key] for key in given if key != "method"})
    if isinstance(given, type) and issubclass(given, Method):
        return given()
    if not isinstance(given, Method):
        raise InputError(
            f"expected a method such as ItemKNN() or 'item-knn', not a {type(given).__name__}: "
            "the methods come first, unfitted"
        )
    return given


def listed(given: Any) -> tuple[Any, ...]:
    """The command line gives a list as text with commas."""
    if isinstance(given, str):
        return tuple(word.strip() for word in given.split(","))
    return tuple(given) if np.iterable(given) else (given,)


def share_half_life(whole: Method, parts: Iterable[Method]) -> None:
    """Ratings fade in one way for a whole model, so it takes that from any part that says."""
    ways = {(one.half_life, one.now) for one in (whole, *parts) if one.half_life}
    if len(ways) > 1:
        raise InputError(f"the methods of a {whole.name} cannot have different half-lives")
    for half_life, now in ways:
        object.__setattr__(whole, "half_life", half_life)
        object.__setattr__(whole, "now", now)
