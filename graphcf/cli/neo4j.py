"""`graphcf neo4j`: the commands that manage a database."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from graphcf.cli.database import Connection
from graphcf.cli.files import TaskName, TaskOption
from graphcf.cli.groups import flattened
from graphcf.cli.output import Format, FormatOption, note, show
from graphcf.cli.source import Fitting, Reading, SideData, Source

if TYPE_CHECKING:
    from graphcf.neo4j import Neo4jStore

ModelName = Annotated[str, Argument(metavar="NAME", help="The model's name.")]


@dataclass(frozen=True, kw_only=True)
class Target:
    uri: Annotated[str | None, Option("--uri", metavar="URI", help="Default: NEO4J_URI.")] = None
    connection: Connection

    def store(self) -> "Neo4jStore":
        return self.connection.store(self.uri)


def import_(
    file: Annotated[str, Argument(metavar="FILE", help="A ratings file or a saved model.")],
    target: Target,
    reading: Reading,
    side_data: SideData,
) -> None:
    """Write ratings to the database. A pair that is there gets the new value."""
    store = target.store()
    source = Source(source=file, side_data=side_data, reading=reading, connection=target.connection)
    store.write(graph := source.graph())
    note(
        "Imported {ratings:,} ratings by {users:,} users of {items:,} items.".format(**graph.info())
    )


def publish(
    name: ModelName,
    target: Target,
    fitting: Fitting,
    reading: Reading,
    task: TaskOption = TaskName.ranking,
    file: Annotated[
        str | None,
        Option("--from", metavar="FILE", help="A saved model, or other ratings to fit to."),
    ] = None,
) -> None:
    """Fit a model to the database's ratings, and serve it under a name."""
    store = target.store()
    if file is None:
        model = fitting.chosen(task.value).fit(reading.read_store(store), task.value)
    else:
        source = Source(
            source=file, side_data=SideData(), reading=reading, connection=target.connection
        )
        model = source.fitted(fitting, task.value)
    store.publish(model, name)
    note(f"Published {model.about.method} as {name}.")


def status(target: Target, format: FormatOption = Format.table) -> None:
    """Show the size of the graph and the published models."""
    found = target.store().status()
    if format is Format.table:
        print(f"{found.users:,} users, {found.items:,} items, {found.ratings:,} ratings")
        if not found.models:
            print("No model is published.")
            return
    show(found, [asdict(model) for model in found.models], format)


def drop(name: ModelName, target: Target) -> None:
    """Remove a published model. The ratings stay."""
    target.store().drop(name)
    note(f"Dropped {name}.")


def cypher(
    target: Target,
    query: Annotated[str, Argument(metavar="[QUERY]", help="Such as predict.")] = "recommend",
    model: Annotated[
        str | None, Option(metavar="NAME", help="Use the names of this model's graph.")
    ] = None,
) -> None:
    """Print a query in the names of your graph, ready to paste."""
    schema = target.store().open(model).schema if model else target.connection.naming.schema()
    print(schema.cypher(query), end="")


app = typer.Typer(
    help="Import ratings into Neo4j and publish models there. "
    "The login comes from NEO4J_URI, NEO4J_USERNAME and NEO4J_PASSWORD.",
    rich_markup_mode=None,
)
for command in (import_, publish, status, drop, cypher):
    app.command(command.__name__.rstrip("_"))(flattened(command))
