"""`graphcf neo4j`: the commands that manage a database."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from graphcf.cli.database import NEO4J, Connection
from graphcf.cli.fitting import Fitting, TaskOption
from graphcf.cli.flags import value
from graphcf.cli.output import Format, FormatOption, note, show
from graphcf.cli.reading import Reading, SideData
from graphcf.cli.source import Source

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
    file: Annotated[str, Parameter(help="A ratings file or a saved model.")],
    /,
    *,
    target: Target = Target(),
    reading: Reading = Reading(),
    side_data: SideData = SideData(),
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
    /,
    *,
    target: Target = Target(),
    fitting: Fitting = Fitting(),
    reading: Reading = Reading(),
    task: TaskOption = "ranking",
    file: Annotated[
        str | None,
        value("A saved model, or other ratings to fit to.", "FILE", name="--from"),
    ] = None,
) -> None:
    """Fit a model to the database's ratings, and serve it under a name."""
    store = target.store()
    if file is None:
        model = fitting.chosen(task).fit(reading.read_store(store), task)
    else:
        source = Source(
            source=file, side_data=SideData(), reading=reading, connection=target.connection
        )
        model = source.fitted(fitting, task)
    store.publish(model, name)
    note(f"Published {model.about.method} as {name}.")


def status(*, target: Target = Target(), format: FormatOption = Format.table) -> None:
    """Show the size of the graph and the published models."""
    found = target.store().status()
    if format is Format.table:
        print(f"{found.users:,} users, {found.items:,} items, {found.ratings:,} ratings")
        if not found.models:
            print("No model is published.")
            return
    show(found, [asdict(model) for model in found.models], format)


def drop(name: ModelName, /, *, target: Target = Target()) -> None:
    """Remove a published model. The ratings stay."""
    target.store().drop(name)
    note(f"Dropped {name}.")


def cypher(
    query: Annotated[str, Parameter(help="Such as predict.")] = "recommend",
    /,
    *,
    model: Annotated[str | None, value("Use the names of this model's graph.", "NAME")] = None,
    target: Target = Target(),
) -> None:
    """Print a query in the names of your graph, ready to paste."""
    schema = target.store().open(model).schema if model else target.connection.naming.schema()
    print(schema.cypher(query), end="")


app = App(
    name="neo4j",
    group_commands="Commands",
    help="Import ratings into Neo4j and publish models there. "
    "The login comes from NEO4J_URI, NEO4J_USERNAME and NEO4J_PASSWORD.",
)
for command in (import_, publish, status, drop, cypher):
    app.command(command)
