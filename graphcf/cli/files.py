"""The commands that describe a source, or turn it into a model file."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from graphcf.cli.output import Format, FormatOption, note, plain, show
from graphcf.cli.source import Fitting, Source
from graphcf.errors import InputError


class TaskName(StrEnum):
    ranking = "ranking"
    rating = "rating"


TaskOption = Annotated[TaskName, Option(help="Ranking items, or predicting ratings.")]


def info(source: Source, format: FormatOption = Format.table) -> None:
    """Show how many users, items and ratings there are, and of what kind."""
    facts = source.graph().info()
    ends = [f"{end:g}" if not isinstance(end, str) else end for end in facts["scale"] or ()]
    show(facts, [{**facts, "scale": (" to " if len(ends) == 2 else " < ").join(ends)}], format)


def hide(
    source: Source,
    item: Annotated[
        list[str] | None, Option("--item", metavar="ID ...", help="The items' ids.")
    ] = None,
    undo: Annotated[bool, Option("--undo", help="Let the items back in.")] = False,
) -> None:
    """Keep items out of a saved or a published model's lists, and print all that are hidden."""
    from graphcf.io.archive import is_archive
    from graphcf.model import Model

    in_file = is_archive(source.source)
    model = source.fitted(Fitting(), mapped=False) if in_file else source.served("ranking")
    if model is None:
        raise InputError("hide needs a saved or a published model; for one list, use --exclude")
    (model.unhide if undo else model.hide)(item or ())
    if item and isinstance(model, Model):
        model.save(source.source)
    for hidden in model.hidden:
        print(plain(str(hidden)))


def fit(
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="The model file.")],
    source: Source,
    fitting: Fitting,
    task: TaskOption = TaskName.ranking,
    journal: Annotated[
        str | None, Option(metavar="FILE", help="Add the ratings that `serve` has taken.")
    ] = None,
) -> None:
    """Fit a model and save it, with its ratings and titles, in one file."""
    from graphcf.server import Journal

    if journal and not Path(journal).is_file():
        raise InputError(f"there is no journal {journal}; `serve` makes it at the first rating")
    source.protect(output, journal)
    method, graph = source.method(fitting, task.value), source.graph()
    model = method.fit(Journal(journal).applied_to(graph) if journal else graph, task.value)
    model.save(output)
    note(f"Saved {model.about.method} to {output}.")
