"""From an address and a login to a driver that copes with a bad network, a freeze and a fork."""

import os
import re
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from threading import Thread
from typing import Self, TypeVar

import neo4j

from graphcf.errors import GraphcfError, InputError

Result = TypeVar("Result")

CONNECT_SECONDS = 3
RETRY_SECONDS = 30  # a cluster takes over 20 s to replace a lost leader
PROBE_SECONDS = 1  # how often a server that keeps a call waiting is asked for a sign of life
# A balancer drops an idle connection without a word, and a query sent on it would hang.
CHECK_AFTER_IDLE_SECONDS = 1
LIFETIME_SECONDS = 240


class StoreError(GraphcfError):
    """Neo4j cannot be reached, or refuses."""


class UnreachableError(StoreError):
    """Neo4j did not answer for as long as the driver tried."""


class Connection:
    """A driver for each process, and a deadline for a server that has stopped answering.

    Args:
        driver: The driver of this process.
        address: What messages call the server.
        reopen: Opens a driver in a forked process. None if the driver is the caller's.
        retry_seconds: For how long the server may be silent.
    """

    def __init__(
        self,
        driver: neo4j.Driver,
        address: str = "the driver's address",
        reopen: Callable[[], neo4j.Driver] | None = None,
        retry_seconds: float = RETRY_SECONDS,
    ) -> None:
        self.address, self._reopen = address, reopen
        self._patience = retry_seconds + CONNECT_SECONDS
        # A parent's driver stays here unused, since closing it would end the parent's connections.
        self._drivers = {os.getpid(): driver}

    @classmethod
    def open(cls, uri: str | None, login: tuple[str, str] | None, retry_seconds: float) -> Self:
        """Make a connection with a driver of its own, without contacting the server."""
        if not uri:
            raise InputError("give Neo4j's URI, such as neo4j://localhost:7687, or set NEO4J_URI")
        if "@" in uri:  # such a URI is never repeated in a message
            raise InputError("put the login in NEO4J_USERNAME and NEO4J_PASSWORD, not in the URI")
        mistake = InputError(f"{uri!r} is not a Neo4j URI such as neo4j://localhost:7687")
        if not re.match(r"(bolt|neo4j)(\+s|\+ssc)?://", uri):  # no login may go to a web server
            raise mistake
        open_driver = partial(
            neo4j.GraphDatabase.driver,
            uri,
            auth=login,
            connection_timeout=CONNECT_SECONDS,
            connection_acquisition_timeout=CONNECT_SECONDS,
            liveness_check_timeout=CHECK_AFTER_IDLE_SECONDS,
            max_connection_lifetime=LIFETIME_SECONDS,
            max_transaction_retry_time=retry_seconds,
            telemetry_disabled=True,
        )
        try:
            return cls(open_driver(), uri, open_driver, retry_seconds)
        except (neo4j.exceptions.ConfigurationError, ValueError) as error:
            raise mistake from error

    @property
    def driver(self) -> neo4j.Driver:
        """The driver of this process. On a parent's sockets, a child would get others' replies."""
        if (process := os.getpid()) in self._drivers:
            return self._drivers[process]
        if self._reopen is None:
            raise StoreError(
                "this process was forked after its Neo4j driver was made; make the driver and the "
                "store after the fork, or use Neo4jStore.connect, which reconnects by itself"
            )
        return self._drivers.setdefault(process, self._reopen())

    def call(self, work: Callable[[], Result]) -> Result:
        """Return what `work` returns, or raise if the server stays silent for too long.

        The driver has no deadline for a reply, and a fixed one would end a slow import. So the
        work may take any time for as long as the server answers on another connection.
        """
        driver, heard = self.driver, time.monotonic()
        result = _in_thread(work)
        probe: Future[None] | None = None
        while not wait([result], PROBE_SECONDS).done:
            if probe and probe.done() and not probe.exception():
                heard = time.monotonic()
            if time.monotonic() - heard > self._patience:
                raise UnreachableError(
                    f"cannot reach Neo4j at {self.address}: no answer for {self._patience:g} s"
                )
            if probe is None or probe.done():
                probe = _in_thread(partial(_probe, driver))
        return result.result()

    def close(self) -> None:
        """Close this process's driver, unless it is the caller's."""
        if self._reopen and (driver := self._drivers.get(os.getpid())):
            driver.close()


def settings(credentials: str | PathLike[str] | None) -> Mapping[str, str]:
    """Return the NEO4J_ variables of a file such as Aura's, or else of the environment."""
    if credentials is None:
        return os.environ
    try:
        text = Path(credentials).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"cannot read the credentials in {credentials}: {error}") from error
    lines = re.findall(r"^(?:export )?(NEO4J_\w+)=(['\"]?)(.*?)\2\s*$", text, re.MULTILINE)
    found = {name: value for name, _, value in lines}
    if "NEO4J_URI" not in found:
        raise InputError(f"{credentials} has no line NEO4J_URI=…")
    return found


def _probe(driver: neo4j.Driver) -> None:
    """Return once the server has answered, even if with a refusal."""
    with suppress(neo4j.exceptions.Neo4jError):
        driver.verify_connectivity()


def _in_thread(work: Callable[[], Result]) -> Future[Result]:
    """Start `work` in a thread that, unlike an executor's, does not hold up the process's exit."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future
