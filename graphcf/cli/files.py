"""The commands that describe a source, or turn it into a model file."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from graphcf.cli.fitting import Fitting, Fresh, NewTask
from graphcf.cli.flags import value
from graphcf.cli.output import Format, FormatOption, duration, note, show
from graphcf.cli.reading import noted
from graphcf.cli.source import Source
from graphcf.errors import InputError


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
    journal: Annotated[
        str | None, value("A server's journal, if it is not the model file's own.", "FILE")
    ] = None,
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
    model = refit(graph, partial(method.fit, task=task), output, journal, fresh)
    noted(model.graph, len(graph.notes))
    if summary := decisions.summary(model):
        note(summary)
    note(f"Saved {model.about.method} to {output}.")
