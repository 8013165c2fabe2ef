"""The commands that describe a source, turn it into a model file, or back that up."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from graphcf.cli.database import is_uri
from graphcf.cli.fitting import Fitting, Fresh, Memory, NewTask, within
from graphcf.cli.flags import switch, value
from graphcf.cli.output import Format, FormatOption, counted, duration, note, print_table, show
from graphcf.cli.reading import noted
from graphcf.cli.source import Source
from graphcf.errors import InputError

JournalOption = Annotated[
    str | None, value("A server's journal, if it is not the model file's own.", "FILE")
]


def info(source: Source, *, format: FormatOption = Format.table) -> None:
    """Show the size and the kind of the data; for a model, also its age and how it was read."""
    model = source.own_model()
    graph = source.graph_of(model)
    facts: dict[str, Any] = graph.info()
    reading, evidence = {}, {}
    if model:
        from graphcf.refitting.reading import summary

        reading, evidence = summary(graph.reading), model.about.evidence
        freshness = model.freshness()
        facts |= {"method": model.about.method, "age": freshness.age}
        facts |= {"events_since": freshness.events}
        facts |= {"hidden": len(model.hidden), "ignored": len(model.ignored)}
    ends = [f"{end:g}" if not isinstance(end, str) else end for end in facts["scale"] or ()]
    row = facts | {"scale": (" to " if len(ends) == 2 else " < ").join(ends)}
    if model and format is Format.table:
        row["age"] = duration(facts["age"])
    more = {"evidence": evidence, "reading": reading}
    show(facts | {name: given for name, given in more.items() if given}, [row], format)
    if evidence and format is Format.table:
        print("\nevidence:", ", ".join(f"{kind} {share:.0%}" for kind, share in evidence.items()))
    if reading and format is Format.table:
        print()
        print_table(
            [{"reading": name, "value": _as_cell(given)} for name, given in reading.items()]
        )


def _as_cell(given: Any) -> str:
    if isinstance(given, dict):
        return ", ".join(f"{name}={value}" for name, value in given.items())
    return ", ".join(map(str, given)) if isinstance(given, list) else str(given)


def fit(
    source: Source,
    *more: Annotated[str, Parameter(help="More files with the same columns.")],
    output: Annotated[str | None, value("The model file.", "FILE", name=("--output", "-o"))] = None,
    task: NewTask = None,
    fresh: Fresh = False,
    add: Annotated[bool, switch("Add to the model's history, as for one day's file.")] = False,
    force: Annotated[bool, switch("Replace the history even if a fifth of it is lost.")] = False,
    retain: Annotated[float | None, value("Drop events older than this.", "DAYS")] = None,
    journal: JournalOption = None,
    fitting: Fitting = Fitting(),
) -> None:
    """Fit a model and save it in one file. What was decided for a model there is kept.

    With only the model, its database or its query is read again.
    """
    from graphcf.refitting import Decisions
    from graphcf.store import refit

    if output is None and (more or not source.is_saved):
        raise InputError("name the model file with --output (-o)")
    if output is None:
        output, source = source.source, replace(source, source="")
    if more and (is_uri(source.source) or source.is_saved):
        raise InputError("only files of events can be read together")
    source = replace(source, more_files=more)
    if journal and not Path(journal).expanduser().is_file():
        raise InputError(f"there is no journal {journal}; the first change to a model makes it")
    source.protect(output, journal, kind="model")
    decisions, own = Decisions.in_file(output, fresh), source.own_model()
    if own:
        source.reading.refuse_for_model()
    method, task = fitting.over(Decisions(own) if own else decisions, task)
    graph = source.graph_of(own, decisions)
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
    memory: Memory = None,
) -> None:
    """Write a model with all its events and rules to one file. Servers may go on meanwhile."""
    from graphcf import store

    with within(memory, output):
        graph = store.backup(model, output, journal).graph
    note(f"Saved {counted(len(graph.history) + len(graph.live), 'event')} to {output}.")
