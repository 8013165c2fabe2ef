"""From an address and a login to a driver that copes with a bad network."""

import os
import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import neo4j

from graphcf.errors import InputError
from graphcf.neo4j.database import Database
from graphcf.neo4j.schema import Schema

CONNECT_SECONDS = 3
RETRY_SECONDS = 30  # a cluster takes over 20 s to replace a lost leader
# A balancer drops an idle connection without a word, and a query sent on it would hang.
CHECK_AFTER_IDLE_SECONDS = 1
LIFETIME_SECONDS = 240


def settings(credentials: str | PathLike[str] | None) -> Mapping[str, str]:
    """The NEO4J_ variables of a file such as Aura's, or else of the environment."""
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


def connected(
    uri: str | None,
    login: tuple[str, str] | None,
    name: str | None,
    schema: Schema,
    retry_seconds: float,
) -> Database:
    """A database that has answered once."""
    if not uri:
        raise InputError("give Neo4j's URI, such as neo4j://localhost:7687, or set NEO4J_URI")
    if "@" in uri:  # such a URI is never repeated in a message
        raise InputError("put the login in NEO4J_USERNAME and NEO4J_PASSWORD, not in the URI")
    mistake = InputError(f"{uri!r} is not a Neo4j URI such as neo4j://localhost:7687")
    if not re.match(r"(bolt|neo4j)(\+s|\+ssc)?://", uri):  # the login must not go to a web server
        raise mistake
    try:
        driver = neo4j.GraphDatabase.driver(
            uri,
            auth=login,
            connection_timeout=CONNECT_SECONDS,
            connection_acquisition_timeout=CONNECT_SECONDS,
            liveness_check_timeout=CHECK_AFTER_IDLE_SECONDS,
            max_connection_lifetime=LIFETIME_SECONDS,
            max_transaction_retry_time=retry_seconds,
            telemetry_disabled=True,
        )
    except (neo4j.exceptions.ConfigurationError, ValueError) as error:
        raise mistake from error
    database = Database(driver, name, schema, uri)
    try:
        database.check()
    except BaseException:
        driver.close()
        raise
    return database
