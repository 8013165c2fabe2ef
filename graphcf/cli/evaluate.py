"""The commands that judge methods, and that search for better settings."""

import shlex
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from graphcf.cli.files import TaskName
from graphcf.cli.output import Format, FormatOption, note, plain, show
from graphcf.cli.source import Fitting, Source, key_and_value
from graphcf.errors import InputError, suggest

if TYPE_CHECKING:
    from graphcf.methods import Method
    from graphcf.types import Task

Length = Annotated[int, Option(min=1, metavar="N", help="The length of the lists.")]


@dataclass(frozen=True)
class Splitting:
    split: Annotated[
        str | None,
        Option(metavar="NAME", help="latest (the default, given times), random, k-fold or time."),
    ] = None
    share: Annotated[float | None, Option(help="How much to hold out. Default: 0.2.")] = None
    folds: Annotated[int | None, Option(help="For k-fold. Default: 5.")] = None
    cut: Annotated[str | None, Option(metavar="DATE", help="For time: test what is later.")] = None
    seed: Annotated[int, Option(min=0, help="Of every random choice.")] = 0


@dataclass(frozen=True)
class Comparing:
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help="Repeat it to compare. Default: the best.")
    ] = None
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="[NAME.]KEY=VALUE", help="For all methods with that key, or one."),
    ] = None

    def chosen(self, source: Source, task: "Task") -> list["Method"]:
        """The named methods; else a saved model's own; else none, which means the defaults."""
        from graphcf.methods import default_method, named

        usual = None if self.method else source.own_method(task)
        if not self.method and not self.settings:
            return [usual] if usual else []
        names = [name for entry in self.method or () for name in entry.split(",")]
        methods = [named(name) for name in names] or [usual or default_method(task)]
        changes: list[dict[str, Any]] = [{} for _ in methods]
        for key, value in map(key_and_value, self.settings or ()):
            owner, _, key = key.rpartition(".")
            key = key.replace("-", "_")
            known = {
                at: [part.name for part in fields(method)]
                for at, method in enumerate(methods)
                if owner in ("", method.name)
            }
            takers = [at for at in known if key in known[at]]
            if not known:
                raise InputError(f"--set names {owner!r}, which is not among the methods")
            if not takers:
                who = " or ".join(methods[at].name for at in known)
                keys = [name for at in known for name in known[at]]
                raise InputError(f"{key!r} is not a parameter of {who}{suggest(key, keys)}")
            for at in takers:
                changes[at][key] = value
        return [replace(method, **own) for method, own in zip(methods, changes, strict=True)]


def evaluate(
    source: Source,
    comparing: Comparing,
    splitting: Splitting,
    test: Annotated[
        str | None, Option(metavar="FILE", help="Held-out ratings. Default: split SOURCE.")
    ] = None,
    task: Annotated[TaskName | None, Option(help="Default: both, where they apply.")] = None,
    at: Length = 20,
    criteria: Annotated[
        list[str] | None,
        Option(metavar="NAME,...", help="Such as accuracy, robustness or all. Default: quick."),
    ] = None,
    html: Annotated[
        str | None, Option(metavar="FILE", help="Also write a page with plots.")
    ] = None,
    format: FormatOption = Format.table,
) -> None:
    """Judge methods, beside popularity, on ratings that they have not seen."""
    from graphcf import evaluation
    from graphcf.evaluation.holdout import read_test

    if html is not None:
        source.protect(html, test)
    methods = comparing.chosen(source, task.value if task else "ranking")
    train = source.graph()
    held = None if test is None else read_test(partial(source.reading.read, test), train.feedback)
    options = {"task": task and task.value, "at": at, "criteria": criteria, **asdict(splitting)}
    report = evaluation.evaluate(methods, train, held, **options)
    if format is Format.table:
        print("\n".join(map(plain, str(report).splitlines())))
    else:
        for sentence in report.notes:
            note(sentence)
        if format is Format.json:
            print(report.to_json())
        else:
            show(report, report.records(), format)
    if html is not None:
        report.to_html(html, f"Evaluation of {Path(source.source).name}")
        note(f"Wrote {html}.")


def tune(
    source: Source,
    fitting: Fitting,
    splitting: Splitting,
    task: Annotated[TaskName | None, Option(help="Default: ranking.")] = None,
    metric: Annotated[
        str | None, Option(metavar="NAME", help="Such as recall or mae. Default: ndcg, or rmse.")
    ] = None,
    at: Length = 20,
    seconds: Annotated[float, Option(help="The time budget.")] = 60,
    trials: Annotated[int | None, Option(min=1, help="Stop sooner, after this many.")] = None,
    vary: Annotated[
        list[str] | None, Option(metavar="KEY,...", help="Default: all that --set leaves alone.")
    ] = None,
    format: FormatOption = Format.table,
) -> None:
    """Search for better settings on a slice of SOURCE, and print them as options."""
    from graphcf.evaluation import tuning

    asked: Task | None = task.value if task else None
    aim = asked or tuning.TASKS.get(metric or "", "ranking")
    method = replace(fitting, method=fitting.method or tuning.TUNED_BY_DEFAULT[aim]).chosen(aim)
    budget = {"metric": metric, "at": at, "seconds": seconds, "trials": trials, "vary": vary}
    options: dict[str, Any] = budget | asdict(splitting)
    found = tuning.tune(method, source.graph(), task=asked, **options)
    note(str(found))
    given = {key.replace("-", "_"): v for key, v in map(key_and_value, fitting.settings or ())}
    settings = given | found.settings
    words = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    line = shlex.join(["--method", method.name, *words])
    if format is Format.table:
        print(plain(line))
        return
    facts = {name: getattr(found, name) for name in ("metric", "before", "after", "trials")}
    row = {"method": method.name, **facts, "options": line}
    show({**row, "settings": found.settings, "gain": found.gain._asdict()}, [row], format)
