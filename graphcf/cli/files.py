"""The commands that describe a source, or turn it into a model file."""

from pathlib import Path
from typing import Annotated

from graphcf.cli.fitting import Fitting, TaskOption
from graphcf.cli.flags import value
from graphcf.cli.output import Format, FormatOption, note, show
from graphcf.cli.source import Source
from graphcf.errors import InputError


def info(source: Source, *, format: FormatOption = Format.table) -> None:
    """Show how many users, items and ratings there are, and of what kind."""
    facts = source.graph().info()
    ends = [f"{end:g}" if not isinstance(end, str) else end for end in facts["scale"] or ()]
    show(facts, [{**facts, "scale": (" to " if len(ends) == 2 else " < ").join(ends)}], format)


def fit(
    source: Source,
    *,
    output: Annotated[str, value("The model file.", "FILE", name=("--output", "-o"))],
    task: TaskOption = "ranking",
    journal: Annotated[str | None, value("Add the ratings that serve has taken.", "FILE")] = None,
    fitting: Fitting = Fitting(),
) -> None:
    """Fit a model and save it, with its ratings and titles, in one file."""
    from graphcf.server import Journal

    if journal and not Path(journal).is_file():
        raise InputError(f"there is no journal {journal}; `serve` makes it at the first rating")
    source.protect(output, journal, kind="model")
    method, graph = source.method(fitting, task), source.graph()
    model = method.fit(Journal(journal).applied_to(graph) if journal else graph, task)
    model.save(output)
    note(f"Saved {model.about.method} to {output}.")
