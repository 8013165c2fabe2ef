"""The commands that judge methods, and that search for better settings."""

import shlex
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts.validators import Number

from graphcf.cli.database import is_uri
from graphcf.cli.fitting import Fitting, Memory, TaskName, within
from graphcf.cli.flags import group, switch, value
from graphcf.cli.output import Format, FormatOption, note, plain, show
from graphcf.cli.serve import named_source
from graphcf.cli.source import Source
from graphcf.errors import InputError, suggest
from graphcf.options import key_and_value

if TYPE_CHECKING:
    from graphcf.methods import Method
    from graphcf.types import Task

Length = Annotated[int, value("The length of the lists.", "N", validator=Number(gte=1))]
Repeats = Annotated[bool, switch("List what a user has too, and count it: the next basket.")]


@group("Splitting")
@dataclass(frozen=True, kw_only=True)
class Splitting:
    split: Annotated[
        str | None,
        value("time, last, latest, random or k-fold. Default: time, where it can be.", "NAME"),
    ] = None
    share: Annotated[float | None, value("How much to hold out. Default: 0.2.", "SHARE")] = None
    folds: Annotated[int | None, value("For k-fold. Default: 5.", "N")] = None
    cut: Annotated[str | None, value("For time: test what is later.", "DATE")] = None
    seed: Annotated[int, value("Of every random choice.", "N", validator=Number(gte=0))] = 0


@group("Methods")
@dataclass(frozen=True, kw_only=True)
class Comparing:
    method: Annotated[
        list[str] | None, value("Repeat it to compare. Default: the best.", "NAME")
    ] = None
    settings: Annotated[
        list[str] | None,
        value("For all methods with that key, or one.", "[NAME.]KEY=VALUE", name="--set"),
    ] = None

    fitted: Annotated[
        list[str] | None,
        value("Also judge a saved or published model as it stands.", "[NAME=]MODEL"),
    ] = None
    lists: Annotated[
        list[str] | None,
        value("Also judge another system's user, item and rank or score.", "[NAME=]FILE"),
    ] = None

    def finished(self, source: Source) -> list[tuple[str, Any]]:
        """Return the fitted models and the lists, each with its label."""
        from graphcf.read.ranked import read_lists
        from graphcf.store import load

        found: list[tuple[str, Any]] = []
        for name, path in map(named_source, self.fitted or ()):
            if not is_uri(path):
                found.append((name or Path(path).name, load(path)))
            elif name:
                found.append((name, source.connection.store(path).open(name)))
            else:
                raise InputError("--fitted takes a published model as NAME=URI")
        for name, path in map(named_source, self.lists or ()):
            found.append((name or Path(path).name, read_lists(path)))
        return found

    def chosen(self, source: Source, task: "Task") -> list["Method"]:
        """The named methods; else a saved model's own; else none, which means the defaults."""
        from graphcf.methods import default_method, named

        usual = None if self.method else source.own_method(task)
        if not self.method and not self.settings:
            return [usual] if usual else []
        names = [name for entry in self.method or () for name in entry.split(",")]
        methods = [named(name) for name in names] or [usual or default_method(task)]
        changes: list[dict[str, Any]] = [{} for _ in methods]
        for key, text in map(key_and_value, self.settings or ()):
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
                changes[at][key] = text
        return [replace(method, **own) for method, own in zip(methods, changes, strict=True)]


def evaluate(
    source: Source,
    *,
    comparing: Comparing = Comparing(),
    splitting: Splitting = Splitting(),
    test: Annotated[str | None, value("Held-out ratings. Default: split SOURCE.", "FILE")] = None,
    task: Annotated[TaskName | None, value("Default: both, where they apply.", "TASK")] = None,
    at: Length = 20,
    repeats: Repeats = False,
    criteria: Annotated[
        list[str] | None,
        value("Such as accuracy, robustness or all. Default: quick.", "NAME,..."),
    ] = None,
    html: Annotated[str | None, value("Also write a page with plots.", "FILE")] = None,
    memory: Memory = None,
    format: FormatOption = Format.table,
) -> None:
    """Judge methods, beside baselines, on events that they have not seen."""
    from graphcf import evaluation
    from graphcf.evaluation.compared_methods import given_methods
    from graphcf.evaluation.holdout import read_test
    from graphcf.methods import default_method

    if html is not None:
        source.protect(html, test, kind="html")
    methods: Any = comparing.chosen(source, task or "ranking")
    if finished := comparing.finished(source):
        labelled = [*given_methods(methods or default_method(task or "ranking")).items(), *finished]
        if len(methods := dict(labelled)) < len(labelled):
            raise InputError("two rows would have one label; name each as NAME=FILE")
    options = {"task": task, "at": at, "criteria": criteria, **asdict(splitting)}
    with within(memory):
        train = source.graph()
        read = partial(source.reading.read_like, train, test or "")
        held = None if test is None else read_test(read, train.feedback)
        report = evaluation.evaluate(methods, train, held, repeats=repeats, **options)
    if format is Format.table:
        print("\n".join(map(plain, str(report).splitlines())))
    else:
        for sentence in [report.verdict, *report.notes]:
            note(sentence)
        if format is Format.json:
            print(report.to_json())
        else:
            show(report, report.records(), format)
    if html is not None:
        report.to_html(html, f"Evaluation of {source.name}")
        note(f"Wrote {html}.")


def tune(
    source: Source,
    *,
    fitting: Fitting = Fitting(),
    splitting: Splitting = Splitting(),
    task: Annotated[TaskName | None, value("Default: ranking.", "TASK")] = None,
    metric: Annotated[
        str | None, value("Such as recall or mae. Default: ndcg, or rmse.", "NAME")
    ] = None,
    at: Length = 20,
    repeats: Repeats = False,
    seconds: Annotated[float, value("The time budget.", "N")] = 60,
    trials: Annotated[
        int | None, value("Stop sooner, after this many.", "N", validator=Number(gte=1))
    ] = None,
    vary: Annotated[
        list[str] | None, value("Default: all that --set leaves alone.", "KEY,...")
    ] = None,
    format: FormatOption = Format.table,
) -> None:
    """Search for better settings on a slice of SOURCE, and print them as options."""
    from graphcf.evaluation import tuning

    aim = task or tuning.TASKS.get(metric or "", "ranking")
    method = replace(fitting, method=fitting.method or tuning.TUNED_BY_DEFAULT[aim]).chosen(aim)
    budget = {"metric": metric, "at": at, "seconds": seconds, "trials": trials, "vary": vary}
    options: dict[str, Any] = budget | asdict(splitting)
    found = tuning.tune(method, source.graph(), task=task, repeats=repeats, **options)
    note(str(found))
    settings = fitting.parameters() | found.settings
    words = [word for key in settings for word in ("--set", f"{key}={settings[key]}")]
    line = shlex.join(["--method", method.name, *words])
    if format is Format.table:
        print(plain(line))
        return
    facts = {name: getattr(found, name) for name in ("metric", "before", "after", "trials")}
    row = {"method": method.name, **facts, "options": line}
    show({**row, "settings": found.settings, "gain": found.gain._asdict()}, [row], format)
