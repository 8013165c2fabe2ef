"""From what a caller names to the methods that are run, each with its label and its tasks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from graphcf.arguments import as_tuple
from graphcf.evaluation.holdout import Holdout
from graphcf.methods import Method, Popular, default_method
from graphcf.methods.base import as_method
from graphcf.types import Task

Methods: TypeAlias = Method | str | Iterable[Method | str] | Mapping[str, Method | str] | None


class ComparedMethod(NamedTuple):
    label: str
    method: Method
    tasks: tuple[Task, ...]


def compared_methods(
    methods: Methods, tasks: tuple[Task, ...], holdout: Holdout
) -> list[ComparedMethod]:
    """The given methods, or each task's default, and then the baselines that are not among them."""
    if isinstance(methods, Mapping):
        given = [ComparedMethod(str(name), as_method(one), tasks) for name, one in methods.items()]
    else:
        chosen = [(as_method(one), tasks) for one in as_tuple(methods)]
        chosen = chosen or [(default_method(task), (task,)) for task in tasks]
        labels = _labels([method for method, _ in chosen])
        given = [ComparedMethod(label, *one) for label, one in zip(labels, chosen, strict=True)]
    missing = [
        baseline
        for baseline in _baselines(tasks, holdout)
        if not any(one.method == baseline.method or one.label == baseline.label for one in given)
    ]
    return given + missing


def _baselines(tasks: tuple[Task, ...], holdout: Holdout) -> Iterator[ComparedMethod]:
    yield ComparedMethod(Popular.name, Popular(), tasks)
    if "ranking" in tasks and holdout.train.calendar:
        yield ComparedMethod("recent-popular", Popular(recent=True), ("ranking",))
    if "ranking" in tasks and holdout.repeats:
        yield ComparedMethod("own-most-frequent", Popular(own=True), ("ranking",))


def _labels(methods: list[Method]) -> list[str]:
    """A method's name, and its settings too where the name is taken twice."""
    names = Counter(method.name for method in methods)

    def label(method: Method) -> str:
        apart = method.settings() if names[method.name] > 1 else {}
        return " ".join([method.name, *(f"{name}={value}" for name, value in apart.items())])

    return list(map(label, methods))
