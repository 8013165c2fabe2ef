"""The commands that describe a source, or turn it into a model file."""

from enum import StrEnum
from typing import Annotated

from typer import Option

from graphcf.cli.output import Format, FormatOption, note, show
from graphcf.cli.source import Fitting, Source


class TaskName(StrEnum):
    ranking = "ranking"
    rating = "rating"


TaskOption = Annotated[TaskName, Option(help="Ranking items, or predicting ratings.")]


def info(source: Source, format: FormatOption = Format.table) -> None:
    """Show how many users, items and ratings there are, and of what kind."""
    facts = source.graph().info()
    ends = [f"{end:g}" if not isinstance(end, str) else end for end in facts["scale"] or ()]
    show(facts, [{**facts, "scale": (" to " if len(ends) == 2 else " < ").join(ends)}], format)


def fit(
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="The model file.")],
    source: Source,
    fitting: Fitting,
    task: TaskOption = TaskName.ranking,
) -> None:
    """Fit a model and save it, with its ratings and titles, in one file."""
    source.protect(output)
    model = fitting.chosen(task.value).fit(source.graph(), task.value)
    model.save(output)
    note(f"Saved {model.about.method} to {output}.")
