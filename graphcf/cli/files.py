"""The commands that describe a source, turn it into a model file, or back that up."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from graphcf.cli.fitting import Fitting, Fresh, NewTask
from graphcf.cli.flags import switch, value
from graphcf.cli.output import Format, FormatOption, counted, duration, note, show
from graphcf.cli.reading import noted
from graphcf.cli.source import Source
from graphcf.errors import InputError

JournalOption = Annotated[
    str | None, value("A server's journal, if it is not the model file's own.", "FILE")
]


def info(source: Source, *, format: FormatOption = Format.table) -> None:
    """Show the size and the kind of the data; for a model, also how fresh it is."""
    model = source.own_model()
    facts: dict[str, Any] = source.graph().info()
    if model:
        freshness = model.freshness()
        facts |= {"method": model.about.method, "age": freshness.age}
        facts |= {"events_since": freshness.events}
        facts |= {"hidden": len(model.hidden), "ignored": len(model.ignored)}
    ends = [f"{end:g}" if not isinstance(end, str) else end for end in facts["scale"] or ()]
    row = facts | {"scale": (" to " if len(ends) == 2 else " < ").join(ends)}
    if model and format is Format.table:
        row["age"] = duration(facts["age"])
    show(facts, [row], format)


def fit(
    source: Source,
    *,
    output: Annotated[str, value("The model file.", "FILE", name=("--output", "-o"))],
    task: NewTask = None,
    fresh: Fresh = False,
    add: Annotated[bool, switch("Add to the model's history, as for one day's file.")] = False,
    force: Annotated[bool, switch("Replace the history even if a fifth of it is lost.")] = False,
    retain: Annotated[float | None, value("Drop events older than this.", "DAYS")] = None,
    journal: JournalOption = None,
    fitting: Fitting = Fitting(),
) -> None:
    """Fit a model and save it in one file. What was decided for a model there is kept."""
    from graphcf.refitting import Decisions
    from graphcf.store import refit

    if journal and not Path(journal).expanduser().is_file():
        raise InputError(f"there is no journal {journal}; the first change to a model makes it")
    source.protect(output, journal, kind="model")
    decisions, own = Decisions.in_file(output, fresh), source.own_model()
    if own:
        source.reading.refuse_for_model()
    method, task = fitting.over(Decisions(own) if own else decisions, task)
    graph = source.graph(decisions)
    fitted = partial(method.fit, task=task)
    model = refit(graph, fitted, output, journal, fresh, add=add, force=force, retain=retain)
    noted(model.graph, len(graph.notes))
    if summary := decisions.summary(model):
        note(summary)
    note(f"Saved {model.about.method} to {output}.")


def backup(
    model: Annotated[str, Parameter(help="A saved model.")],
    *,
    output: Annotated[str, value("The backup.", "FILE", name=("--output", "-o"))],
    journal: JournalOption = None,
) -> None:
    """Write a model with all its events and rules to one file. Servers may go on meanwhile."""
    from graphcf import store

    graph = store.backup(model, output, journal).graph
    note(f"Saved {counted(len(graph.history) + len(graph.live), 'event')} to {output}.")
