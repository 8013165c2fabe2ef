"""From the options that commands share to a graph, a method or a model."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from graphcf.cli.output import note
from graphcf.errors import InputError

if TYPE_CHECKING:
    from graphcf.graph import RatingGraph
    from graphcf.methods import Method
    from graphcf.model import Recommender
    from graphcf.types import Task


def _text(help: str, metavar: str) -> Any:
    return Option(help=help, metavar=metavar)


@dataclass(frozen=True)
class Reading:
    """How to read a ratings file. Each option is needed only where the file is ambiguous."""

    user_column: Annotated[str | None, _text("Its name, or its number from 1.", "COLUMN")] = None
    item_column: Annotated[str | None, _text("Likewise.", "COLUMN")] = None
    rating_column: Annotated[str | None, _text("Likewise, or none.", "COLUMN")] = None
    time_column: Annotated[str | None, _text("Likewise, or none.", "COLUMN")] = None
    title_column: Annotated[str | None, _text("Likewise, or none.", "COLUMN")] = None
    kind: Annotated[
        str | None, _text("continuous, interval, ordinal, binary, unary or counts.", "KIND")
    ] = None
    scale: Annotated[str | None, _text("Such as 1,5 or poor,fair,good.", "LOW,HIGH")] = None
    header: Annotated[bool | None, Option(help="Whether the first row names the columns.")] = None
    wide: Annotated[bool | None, Option(help="Whether each item has a column.")] = None
    separator: Annotated[str | None, _text("One character, tab, space or ::.", "MARK")] = None
    decimal: Annotated[str | None, _text("A point or a comma.", "MARK")] = None
    dates: Annotated[str | None, _text("day-first or month-first.", "ORDER")] = None
    sheet: Annotated[str | None, _text("Of a workbook: its name or number.", "SHEET")] = None

    def read(self, path: str, **overrides: Any) -> "RatingGraph":
        from graphcf.graph import RatingGraph

        options = {}
        for name, value in asdict(self).items():
            if value is not None:
                is_place = name.endswith("_column") or name == "sheet"
                options[name.removesuffix("_column")] = _place(value) if is_place else value
        if self.scale:
            options["scale"] = [_number_or_text(end.strip()) for end in self.scale.split(",")]
        graph = RatingGraph.read(path, **{**options, **overrides})
        for sentence in graph.notes:
            note(sentence)
        return graph


@dataclass(frozen=True)
class Fitting:
    method: Annotated[str | None, _text("Such as item-knn. Default: the best.", "NAME")] = None
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="A parameter of the method.")
    ] = None

    def chosen(self, task: "Task") -> "Method":
        from graphcf.methods import default_method, named

        parameters = dict(map(key_and_value, self.settings or ()))
        parameters = {key.replace("-", "_"): value for key, value in parameters.items()}
        if self.method is None and not parameters:
            return default_method(task)
        return named(self.method or default_method(task).name, **parameters)


@dataclass(frozen=True, kw_only=True)
class Source:
    source: Annotated[
        str, Argument(metavar="SOURCE", help="A ratings file, a saved model or a Neo4j URI.")
    ]
    items: Annotated[str | None, _text("The items' titles and attributes.", "FILE")] = None
    reading: Reading

    def graph(self) -> "RatingGraph":
        from graphcf.io.archive import is_archive
        from graphcf.model import load

        saved = is_archive(self.source)
        graph = load(self.source).graph if saved else self.reading.read(self.source)
        return graph.with_items(self.items) if self.items else graph

    def model(self, fitting: Fitting, task: "Task" = "ranking") -> "Recommender":
        """The source's own model; or one fitted now, if it has none or a method is given."""
        from graphcf.io.archive import is_archive
        from graphcf.model import load

        if is_archive(self.source) and not (fitting.method or fitting.settings):
            model = load(self.source)
            return model.with_items(self.items) if self.items else model
        return fitting.chosen(task).fit(self.graph(), task)

    def protect(self, output: str) -> None:
        """Refuse to write over the ratings or the titles that are being read."""
        from graphcf.io.archive import is_archive

        inputs = [Path(name).resolve() for name in (self.source, self.items) if name]
        if Path(output).resolve() in inputs and not is_archive(output):
            raise InputError(f"{output} is an input of this command; write to another file")


def key_and_value(setting: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals:
        raise InputError(f"expected KEY=VALUE, not {setting!r}")
    return key.strip(), value.strip()


def _place(text: str) -> str | int | bool:
    return False if text.lower() == "none" else int(text) if text.isdecimal() else text


def _number_or_text(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
