"""Transactions on one database, with the driver's errors put into plain words."""

import logging
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import neo4j
from neo4j import exceptions

from graphcf.errors import GraphcfError, InputError
from graphcf.neo4j.schema import Schema

Result = TypeVar("Result")
Row: TypeAlias = dict[str, Any]

CONNECT_SECONDS = 3
# The driver would try for 30 s in both cases, a second apart at least, and log each attempt.
RETRY_SECONDS_IF_BUSY = 60
RETRY_SECONDS_IF_GONE = 1

# Every failure is raised, so the driver need not print it too, unless the program sets up logging.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class StoreError(GraphcfError):
    """Neo4j cannot be reached, or refuses."""


@dataclass(frozen=True)
class Transaction:
    """Runs queries that are written for the default schema on a graph with any `schema`."""

    native: neo4j.Transaction
    schema: Schema

    def run(self, query: str, /, **parameters: Any) -> list[Row]:
        result = self.native.run(self.schema.rewrite(query), parameters)
        columns = result.keys()
        return [dict(zip(columns, record, strict=True)) for record in result]


@dataclass(frozen=True)
class Database:
    driver: neo4j.Driver
    name: str | None
    schema: Schema
    address: str = "the driver's address"

    def read(self, query: str, /, **parameters: Any) -> list[Row]:
        return self.transact(lambda tx: tx.run(query, **parameters), writes=False)

    def write(self, query: str, /, **parameters: Any) -> list[Row]:
        return self.transact(lambda tx: tx.run(query, **parameters), writes=True)

    def transact(
        self, work: Callable[[Transaction], Result], *, writes: bool, seconds: float | None = None
    ) -> Result:
        """Do `work` in a transaction. It may run again, even after it was committed."""
        started = time.monotonic()
        with self.plain_errors():
            while True:
                try:
                    with (
                        self._session(writes) as session,
                        session.begin_transaction(timeout=seconds) as tx,
                    ):
                        return work(Transaction(tx, self.schema))
                except (exceptions.Neo4jError, exceptions.DriverError) as error:
                    if time.monotonic() - started >= _patience(error):
                        raise
                    time.sleep(random.uniform(0.01, 0.2))

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        try:
            yield
        except exceptions.AuthError:
            hint = "check NEO4J_USERNAME and NEO4J_PASSWORD"
            raise StoreError(f"Neo4j at {self.address} refused the login; {hint}") from None
        except exceptions.Neo4jError as error:
            raise StoreError(f"Neo4j at {self.address}: {_first_line(error.message)}") from error
        except (exceptions.DriverError, OSError) as error:
            problem = f"cannot reach Neo4j at {self.address}: {_first_line(error)}"
            raise StoreError(problem) from error
        except (OverflowError, UnicodeEncodeError) as error:
            raise InputError(f"Neo4j cannot hold this value: {_first_line(error)}") from error

    def _session(self, writes: bool) -> neo4j.Session:
        return self.driver.session(
            database=self.name,
            default_access_mode=neo4j.WRITE_ACCESS if writes else neo4j.READ_ACCESS,
            bookmark_manager=self.driver.execute_query_bookmark_manager,  # see our own writes
            notifications_min_severity="OFF",
        )


def _patience(error: exceptions.Neo4jError | exceptions.DriverError) -> float:
    """For how many seconds it is worth trying again."""
    code = getattr(error, "code", None) or ""
    if code.endswith("EntityNotFound"):  # another writer deleted it first
        return RETRY_SECONDS_IF_BUSY
    if not error.is_retryable() or "Memory" in code:
        return 0
    return RETRY_SECONDS_IF_BUSY if ".Transaction." in code else RETRY_SECONDS_IF_GONE


def _first_line(message: object) -> str:
    return str(message).partition("\n")[0].rstrip(":")
