"""From what a caller names to the methods that are run, each with its label and its tasks."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from graphcf.arguments import as_tuple
from graphcf.evaluation.finished import Finished
from graphcf.evaluation.holdout import Holdout
from graphcf.methods import Method, Popular, default_method
from graphcf.methods.base import as_method
from graphcf.types import Task

# A method or its name, a fitted model, or lists; several of those; or a dict of them by label.
Methods: TypeAlias = Any

RECENT_DAYS = 28


class ComparedMethod(NamedTuple):
    label: str
    method: Method | Finished
    tasks: tuple[Task, ...]


def given_methods(methods: Methods) -> dict[str, Method | Finished]:
    """Return what a caller named, by its label."""

    def read(given: Any) -> Method | Finished:
        return Finished.of(given) or as_method(given)

    if isinstance(methods, Mapping):
        return {str(label): read(given) for label, given in methods.items()}
    chosen = list(map(read, [methods] if hasattr(methods, "columns") else as_tuple(methods)))
    return dict(zip(_labels(chosen), chosen, strict=True))


def compared_methods(
    methods: Mapping[str, Method | Finished], tasks: tuple[Task, ...], holdout: Holdout
) -> list[ComparedMethod]:
    """The given methods, or each task's default, and then the baselines that are not among them."""
    given = [ComparedMethod(label, method, tasks) for label, method in methods.items()]
    if not given:
        defaults = {task: default_method(task) for task in tasks}
        labelled = zip(_labels(list(defaults.values())), defaults, strict=True)
        given = [ComparedMethod(label, defaults[task], (task,)) for label, task in labelled]
    missing = [
        baseline
        for baseline in _baselines(tasks, holdout)
        if not any(own.method == baseline.method or own.label == baseline.label for own in given)
    ]
    return given + missing


def _baselines(tasks: tuple[Task, ...], holdout: Holdout) -> Iterator[ComparedMethod]:
    yield ComparedMethod(Popular.name, Popular(), tasks)
    if "ranking" in tasks and holdout.train.calendar:
        yield ComparedMethod("recent-popular", Popular(days=RECENT_DAYS), ("ranking",))
        yield ComparedMethod("trending", Popular(recent=True), ("ranking",))
    if "ranking" in tasks and holdout.repeats:
        yield ComparedMethod("own-most-frequent", Popular(own=True), ("ranking",))
        if holdout.train.times is not None:
            yield ComparedMethod("own-recent", Popular(own=True, recent=True), ("ranking",))


def _labels(methods: Sequence[Method | Finished]) -> Iterator[str]:
    """A method's name, with its settings where the name is taken twice, and then with a number."""
    names = Counter(method.name for method in methods if isinstance(method, Method))
    taken: Counter[str] = Counter()
    for method in methods:
        if isinstance(method, Finished):
            label = method.label
        else:
            apart = method.settings() if names[method.name] > 1 else {}
            label = " ".join([method.name, *(f"{name}={value}" for name, value in apart.items())])
        taken[label] += 1
        yield label if taken[label] == 1 else f"{label} ({taken[label]})"
