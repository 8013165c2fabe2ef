"""`graphcf neo4j`: the commands that manage a database."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from graphcf.cli.database import NEO4J, Connection, only_model
from graphcf.cli.fitting import Fitting, Fresh, NewTask
from graphcf.cli.flags import switch, value, values
from graphcf.cli.output import Format, FormatOption, counted, duration, note, show
from graphcf.cli.reading import Reading, SideData
from graphcf.cli.source import Source
from graphcf.errors import InputError

if TYPE_CHECKING:
    from graphcf.neo4j import Neo4jStore

ModelName = Annotated[str, Parameter(help="The model's name.")]


@Parameter(name="*", group=NEO4J)
@dataclass(frozen=True, kw_only=True)
class Target:
    uri: Annotated[str | None, value("Default: NEO4J_URI.", "URI")] = None
    connection: Connection = Connection()

    def store(self) -> "Neo4jStore":
        return self.connection.store(self.uri)


def import_(
    file: Annotated[str, Parameter(help="A file of events or a saved model.")],
    /,
    *,
    replace: Annotated[bool, switch("Drop the imported events that FILE lacks.")] = False,
    force: Annotated[bool, switch("Replace even if over a fifth of them would go.")] = False,
    retain: Annotated[
        float | None, value("Keep only so many days of events, from now on.", "DAYS")
    ] = None,
    target: Target = Target(),
    reading: Reading = Reading(),
    side_data: SideData = SideData(),
) -> None:
    """Add events to the database. Those that it already has count once."""
    store = target.store()
    graph = Source(file, side_data=side_data, reading=reading, connection=target.connection).graph()
    imported = store.write(graph, replace=replace, force=force, retain=retain)
    note(
        f"Imported {counted(imported.events, 'event')} by {counted(len(graph.users), 'user')} "
        f"of {counted(len(graph.items), 'item')}; {imported.added:,} were new."
    )
    if imported.dropped:
        note(f"Dropped {counted(imported.dropped, 'earlier event')}.")


def publish(
    name: ModelName,
    /,
    *,
    task: NewTask = None,
    fresh: Fresh = False,
    force: Annotated[bool, switch("Even if printed queries would stop working.")] = False,
    file: Annotated[
        str | None, value("A saved model, or other events to fit to.", "FILE", name="--from")
    ] = None,
    fitting: Fitting = Fitting(),
    reading: Reading = Reading(),
    target: Target = Target(),
) -> None:
    """Fit a model to the database's events, and serve it under a name.

    What was decided for an earlier model of that name is kept.
    """
    from graphcf.refitting import Decisions

    store = target.store()
    decisions = Decisions.published(store, name, fresh)
    source = Source(file, reading=reading, connection=target.connection) if file else None
    if source and source.own_model():
        model = source.fitted(fitting, task or "ranking")
    else:
        method, task = fitting.over(decisions, task)
        graph = source.graph() if source else reading.read_store(store, model=name, fresh=fresh)
        model = method.fit(graph, task)
    if summary := decisions.summary(model):
        note(summary)
    note(str(store.footprint(model)))
    store.publish(model, name, fresh=fresh, force=force)
    note(f"Published {model.about.method} as {name}.")


def status(*, target: Target = Target(), format: FormatOption = Format.table) -> None:
    """Show the size of the graph, and each published model with its age."""
    found = target.store().status()
    rows = [asdict(model) for model in found.models]
    if format is Format.table:
        print(f"{found.users:,} users, {found.items:,} items, {found.ratings:,} ratings")
        if found.unfinished_imports:
            print("An import has not finished; if it is not running, run it again.")
        if not rows:
            print("No model is published.")
            return
        rows = [row | {"age": duration(row["age"])} for row in rows]
    show(found, rows, format)


def drop(name: ModelName, /, *, target: Target = Target()) -> None:
    """Remove a published model. The events stay."""
    target.store().drop(name)
    note(f"Dropped {name}.")


def uninstall(
    *,
    force: Annotated[bool, switch("Even if that deletes imported or recorded events.")] = False,
    target: Target = Target(),
) -> None:
    """Remove all that graphcf has added to the database: models, events, marks and indexes."""
    target.store().uninstall(force=force)
    note("Removed all that graphcf had added.")


def cypher(
    query: Annotated[str, Parameter(help="Such as predict.")] = "recommend",
    /,
    *,
    model: Annotated[str | None, value("Use the names of this model's graph.", "NAME")] = None,
    short: Annotated[bool, switch("Only what this model needs, with plain parameters.")] = False,
    options: Annotated[
        list[str] | None, values("For --short: the options to take, such as exclude.", "NAME")
    ] = None,
    target: Target = Target(),
) -> None:
    """Print a query in the names of your graph, ready to paste."""
    if not (short or options):
        schema = target.store().open(model).schema if model else target.connection.naming.schema()
        print(schema.cypher(query), end="")
        return
    store = target.store()
    served = store.open(model) if model else only_model(store, "ranking")
    if served is None:
        raise InputError("a short query is written for a published model, and there is none")
    names = [name.replace("-", "_") for word in options or () for name in word.split(",")]
    print(served.cypher(query, options=names), end="")


app = App(
    name="neo4j",
    group_commands="Commands",
    help="Import events into Neo4j and publish models there.\n\n"
    "The login comes from NEO4J_URI, NEO4J_USERNAME and NEO4J_PASSWORD, or from --credentials.",
)
for command in (import_, publish, status, drop, uninstall, cypher):
    app.command(command)
