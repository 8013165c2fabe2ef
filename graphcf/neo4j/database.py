"""Transactions on one database, with the driver's errors put into plain words."""

import logging
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from threading import Event
from typing import Any, TypeAlias, TypeVar

import neo4j
from neo4j import exceptions

from graphcf.errors import InputError
from graphcf.graph import RatingGraph
from graphcf.neo4j import templating
from graphcf.neo4j.connection import Connection, StoreError, UnreachableError
from graphcf.neo4j.schema import Schema

Result = TypeVar("Result")
Row: TypeAlias = dict[str, Any]

MOST_REPEATS = 10  # of a transaction that fails in a way that the driver leaves to us

# Every failure is raised, so the driver need not print it too, unless the program sets up logging.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Transaction:
    native: neo4j.ManagedTransaction
    schema: Schema

    def run(self, query: str, /, **parameters: Any) -> list[Row]:
        return _rows(self.native.run(query, parameters))


@dataclass(frozen=True)
class Database:
    connection: Connection
    name: str | None
    schema: Schema
    follower_reads: bool = False
    # By a model's name, its generation and that one's graph, which spare an update most reading.
    graphs: dict[str, tuple[int, RatingGraph]] = field(default_factory=dict, compare=False)

    def using(self, schema: Schema) -> "Database":
        return replace(self, schema=schema)

    def cypher(self, text: str, /, **variables: Hashable) -> str:
        """A template of a few lines, in this graph's names."""
        return templating.render_text(text, self.schema, **variables)

    def template(self, name: str, /, **variables: Hashable) -> str:
        """A file of templates/, in this graph's names."""
        return templating.render(name, self.schema, **variables)

    def check(self) -> None:
        """Fail at once, with no second try, if the address, the login or the name is wrong."""
        self._call(lambda session: session.run("RETURN 1").consume())

    def read(self, query: str, /, **parameters: Any) -> list[Row]:
        return self.ask(query, parameters)

    def ask(
        self, query: str, parameters: Mapping[str, Any], seconds: float | None = None
    ) -> list[Row]:
        """Read in one round trip. Only a query that fails pays for a transaction with retries."""

        def read(session: neo4j.Session) -> list[Row]:
            try:
                return _rows(session.run(neo4j.Query(query, timeout=seconds), dict(parameters)))
            except (exceptions.Neo4jError, exceptions.DriverError) as error:
                if not (error.is_retryable() or _is_left_to_us(error)):
                    raise
            return self._retried(
                session, lambda tx: _rows(tx.run(query, dict(parameters))), False, seconds
            )

        return self._call(read)

    def write(self, query: str, /, **parameters: Any) -> list[Row]:
        return self.transact(lambda tx: tx.run(query, **parameters), writes=True)

    def transact(self, work: Callable[[Transaction], Result], *, writes: bool) -> Result:
        """Do `work` in a transaction. It may run again, even after it was committed."""
        caller_left = Event()

        def unit(native: neo4j.ManagedTransaction) -> Result:
            result = work(Transaction(native, self.schema))
            if caller_left.is_set():  # it got an error, so a server that wakes up must not commit
                raise UnreachableError("the call was given up")
            return result

        try:
            return self._call(lambda session: self._retried(session, unit, writes))
        finally:
            caller_left.set()

    def _retried(
        self,
        session: neo4j.Session,
        unit: Callable[[neo4j.ManagedTransaction], Result],
        writes: bool,
        seconds: float | None = None,
    ) -> Result:
        unit = neo4j.unit_of_work(timeout=seconds)(unit)
        on_leader = writes or not self.follower_reads
        execute = session.execute_write if on_leader else session.execute_read
        for _ in range(MOST_REPEATS):
            try:
                return execute(unit)
            except (exceptions.Neo4jError, exceptions.DriverError) as error:
                if not _is_left_to_us(error):
                    raise
        return execute(unit)

    def _call(self, work: Callable[[neo4j.Session], Result]) -> Result:
        def in_session() -> Result:
            with self._session() as session:
                return work(session)

        with self._plain_errors():
            return self.connection.call(in_session)

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        address = self.connection.address
        try:
            yield
        except exceptions.AuthError:
            hint = "check NEO4J_USERNAME and NEO4J_PASSWORD"
            raise StoreError(f"Neo4j at {address} refused the login; {hint}") from None
        except exceptions.Neo4jError as error:
            raise StoreError(f"Neo4j at {address}: {_first_line(error.message)}") from error
        except (exceptions.DriverError, OSError) as error:
            problem = f"cannot reach Neo4j at {address}: {_first_line(error)}"
            raise UnreachableError(problem) from error
        except (OverflowError, UnicodeEncodeError) as error:
            raise InputError(f"Neo4j cannot hold this value: {_first_line(error)}") from error

    def _session(self) -> neo4j.Session:
        # Bookmarks belong to one driver. Only a cluster's leader has what other processes wrote.
        driver = self.connection.driver
        return driver.session(
            database=self.name,
            default_access_mode=neo4j.READ_ACCESS if self.follower_reads else neo4j.WRITE_ACCESS,
            fetch_size=-1,
            bookmark_manager=driver.execute_query_bookmark_manager,
            notifications_min_severity="OFF",
        )


def _is_left_to_us(error: exceptions.Neo4jError | exceptions.DriverError) -> bool:
    """Whether the driver gives up on work that we know to be safe and worth repeating.

    The reply to a commit was lost, checking a dead connection took all the time for finding one,
    or another writer deleted what the query was looking at.
    """
    lost = exceptions.IncompleteCommit | exceptions.ConnectionAcquisitionTimeoutError
    code = getattr(error, "code", None) or ""
    return isinstance(error, lost) or code.endswith("EntityNotFound")


def _rows(result: neo4j.Result) -> list[Row]:
    columns = result.keys()
    return [dict(zip(columns, record, strict=True)) for record in result]


def _first_line(message: object) -> str:
    return str(message).partition("\n")[0].rstrip(":")
