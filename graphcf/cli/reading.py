"""The options that say how to read events, and which files describe their users and items."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from graphcf.cli.flags import group, switch, value
from graphcf.cli.output import note
from graphcf.errors import InputError

if TYPE_CHECKING:
    from graphcf.graph import RatingGraph
    from graphcf.neo4j import Neo4jStore
    from graphcf.refitting import Decisions

Text = str | None

SIDE_DATA = "Catalogue, users and friends"
FOR_NEO4J_TOO = ("kind", "scale", "context", "worth")


def _column(help: str) -> Parameter:
    return value(help, "COLUMN")


@group("Reading (a column is a name, a number from 1, or none)", 5)
@dataclass(frozen=True, kw_only=True)
class Reading:
    """Each option is needed only where the file is ambiguous."""

    sql: Annotated[
        Text, value("A query against the database, or over files, with SOURCE as source.", "QUERY")
    ] = None
    user_column: Annotated[Text, _column("Who acted.")] = None
    item_column: Annotated[Text, _column("What they rated, viewed or bought.")] = None
    rating_column: Annotated[Text, _column("The rating.")] = None
    time_column: Annotated[Text, _column("When it happened.")] = None
    title_column: Annotated[Text, _column("The item's title.")] = None
    event_column: Annotated[Text, _column("The event's type, such as view or purchase.")] = None
    amount_column: Annotated[Text, _column("A quantity or a count.")] = None
    basket_column: Annotated[Text, _column("The order or the invoice.")] = None
    id_column: Annotated[Text, _column("The event's own id.")] = None
    status_column: Annotated[Text, _column("Failed and cancelled orders are left out.")] = None
    context_column: Annotated[list[str] | None, _column("Such as the day. Repeatable.")] = None
    kind: Annotated[
        Text, value("continuous, interval, ordinal, binary, unary or counts.", "KIND")
    ] = None
    scale: Annotated[Text, value("Such as 1,5 or poor,fair,good.", "LOW,HIGH")] = None
    unrated: Annotated[Text, value("The value that means not rated, or none.", "NUMBER")] = None
    worth: Annotated[
        list[str] | None, value("What a type of event counts as. Repeatable.", "TYPE=WORTH")
    ] = None
    header: Annotated[bool | None, Parameter(help="Whether row 1 names the columns.")] = None
    wide: Annotated[bool | None, Parameter(help="Whether each item has a column.")] = None
    lines: Annotated[Text, value("If each line is a list: baskets or adjacency.", "SHAPE")] = None
    separator: Annotated[Text, value("One character, tab, space or ::.", "MARK")] = None
    encoding: Annotated[Text, value("Of the text, such as cp1251 or gbk.", "NAME")] = None
    decimal: Annotated[Text, value("A point or a comma.", "MARK")] = None
    dates: Annotated[Text, value("day-first or month-first.", "ORDER")] = None
    sheet: Annotated[Text, value("A workbook's sheet, by name or number.", "SHEET")] = None
    guess: Annotated[bool | None, switch("Accept other columns than the earlier model's.")] = None

    def options(self) -> dict[str, Any]:
        """Those that were given, as the keywords of `RatingGraph.read`."""
        options = {}
        for name, given in asdict(self).items():
            if given is not None:
                is_place = isinstance(given, str) and name.endswith(("_column", "sheet"))
                options[name.removesuffix("_column")] = _place(given) if is_place else given
        if self.scale:
            options["scale"] = [number_or_text(end.strip()) for end in self.scale.split(",")]
        if self.worth:
            options["worth"] = worths([pair for word in self.worth for pair in word.split(",")])
        return options

    def read_like(self, training: "RatingGraph", path: str, **overrides: Any) -> "RatingGraph":
        """Read a test file as its training file was read, as far as its columns allow."""
        from graphcf.graph import RatingGraph
        from graphcf.read.spec import ChangedColumnsError
        from graphcf.refitting.reading import kept_options

        options = kept_options(training.reading, path, {}) | overrides
        with suppress(ChangedColumnsError):
            return noted(RatingGraph.read(path, **options))
        options["spec"] = None
        return noted(RatingGraph.read(path, **options))

    def read_store(self, store: "Neo4jStore", **more: Any) -> "RatingGraph":
        if wrong := [name for name in self.options() if name not in FOR_NEO4J_TOO]:
            raise InputError(
                f"{wrong[0]!r} is an option for files; Neo4j has --rating-property and the like"
            )
        return noted(store.read(**self.options(), **more))

    def refuse_for_model(self) -> None:
        if wrong := [name for name in self.options() if name != "context"]:
            raise InputError(f"{wrong[0]!r} says how to read ratings, and this is a fitted model")


@group(SIDE_DATA, 4)
@dataclass(frozen=True, kw_only=True)
class Catalogue:
    items: Annotated[Text, value("The items' titles and attributes.", "FILE")] = None
    items_sql: Annotated[Text, value("A query that gives them.", "QUERY")] = None
    items_id: Annotated[Text, _column("Its column with the ids.")] = None
    items_title: Annotated[Text, _column("Its column with the titles.")] = None
    items_header: Annotated[Text, value("Names for its columns.", "ID,NAME,...")] = None
    items_encoding: Annotated[Text, value("Of its text.", "NAME")] = None

    def options(self) -> dict[str, Any]:
        layout = {"sql": self.items_sql, "encoding": self.items_encoding}
        return _table_options(self.items_header, layout, id=self.items_id, title=self.items_title)


@group(SIDE_DATA, 4)
@dataclass(frozen=True, kw_only=True)
class SideData:
    catalogue: Catalogue = Catalogue()
    users: Annotated[Text, value("The users' attributes.", "FILE")] = None
    users_sql: Annotated[Text, value("A query that gives them.", "QUERY")] = None
    users_id: Annotated[Text, _column("Its column with the ids.")] = None
    users_header: Annotated[Text, value("Names for its columns.", "ID,NAME,...")] = None
    users_encoding: Annotated[Text, value("Of its text.", "NAME")] = None
    friends: Annotated[Text, value("Rows of a user and one whom they trust.", "FILE")] = None

    @property
    def files(self) -> list[str]:
        return [name for name in (self.catalogue.items, self.users, self.friends) if name]

    @property
    def is_given(self) -> bool:
        return bool(self.files or self.catalogue.items_sql or self.users_sql)

    def added_to(self, graph: "RatingGraph", decisions: "Decisions") -> "RatingGraph":
        known, layout = len(graph.notes), {"sql": self.users_sql, "encoding": self.users_encoding}
        for_users = _table_options(self.users_header, layout, id=self.users_id)
        graph = decisions.with_items(graph, self.catalogue.items, **self.catalogue.options())
        graph = decisions.with_users(graph, self.users, **for_users)
        return noted(decisions.with_friends(graph, self.friends), known)


def noted(graph: "RatingGraph", known: int = 0) -> "RatingGraph":
    """Say what was guessed or left out on reading, past the first `known` notes."""
    for sentence in graph.notes[known:]:
        note(sentence)
    return graph


def worths(words: list[str]) -> dict[str, float | None]:
    """From TYPE=WORTH, or a TYPE alone.

    >>> worths(["BOUGHT=5", "VIEWED"])
    {'BOUGHT': 5.0, 'VIEWED': None}
    """
    pairs = [word.partition("=") for word in words]
    try:
        return {name.strip(): float(worth) if equals else None for name, equals, worth in pairs}
    except ValueError:
        raise InputError(f"a worth is a number, as in view=0.2, not {' '.join(words)!r}") from None


def _table_options(header: Text, layout: dict[str, Text], **columns: Text) -> dict[str, Any]:
    options = {role: _place(text) for role, text in columns.items() if text is not None}
    options |= {name: text for name, text in layout.items() if text}
    return {**options, "columns": header.split(",")} if header else options


def _place(text: str) -> str | int | bool:
    return False if text.lower() == "none" else int(text) if text.isdecimal() else text


def number_or_text(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
