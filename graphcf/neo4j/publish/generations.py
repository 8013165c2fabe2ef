"""The life of a published model: a generation is written, then served, then swept away.

Neo4j lets a reader see a rebuild that is half done. So a new generation is written beside the one
in use, a single property switches to it, and the old one goes when its last reader has finished.

An update's generation shares its parts' ids, and so most links, with the one before. While both
exist they are `updating`, and a link that belongs to one alone has that generation's id as `only`.
"""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from graphcf import progress
from graphcf.errors import InputError, suggest
from graphcf.neo4j.batches import BATCH
from graphcf.neo4j.connection import StoreError, UnreachableError
from graphcf.neo4j.database import Database, Row, Transaction
from graphcf.neo4j.indexes import remove_indexes
from graphcf.types import Id

VERSION = 3  # of the stored schema, which docs/formats.md describes
PATIENCE = 120  # seconds without a write, after which an update takes a publisher for dead
WAIT_FOR_READERS = 30  # seconds; after that, the old generation is left to the next sweep
WAIT_FOR_UNSEEN_READERS = 10  # of other users and of a cluster's other members

_LOCK = "MERGE (lock:Graphcf {version: $version}) SET lock.version = lock.version WITH lock\n"
_ABANDON = """
CALL () {
  MATCH (rival:GraphcfGeneration {model: $name}) SET rival.batches = rival.batches
  WITH rival WHERE rival.state = 'writing' SET rival.state = 'abandoned'
}
"""
_CLAIM = """
MERGE (generation:GraphcfGeneration {id: $id})
SET generation += $properties, generation.model = $name, generation.version = $version,
    generation.state = 'writing', generation.batches = 0, generation.base = $base,
    generation.touched = timestamp()
"""
_IS_FREE = """
MATCH (:GraphcfModel {name: $name, generation: $base})
WHERE NOT EXISTS {
  MATCH (rival:GraphcfGeneration {model: $name, state: 'writing'})
  WHERE rival.base IS NULL AND rival.touched > timestamp() - 1000 * $patience
}
RETURN 1
"""
_HOLD = """
MATCH (generation:GraphcfGeneration {id: $id}) SET generation.batches = generation.batches
RETURN generation.state AS state, generation.batches AS batches
"""
_COUNT_BATCH = """
MATCH (draft:GraphcfGeneration {id: $id})
SET draft.batches = draft.batches + 1, draft.touched = timestamp()
"""
_GIVE_UP = """
MATCH (draft:GraphcfGeneration {id: $id}) SET draft.batches = draft.batches
WITH draft WHERE draft.state = 'writing' SET draft.state = 'abandoned'
"""
_UNUSED = """
MATCH (old:GraphcfGeneration {model: $name}) WHERE old.state <> 'writing'
  AND NOT EXISTS { (:GraphcfModel {name: $name, generation: old.id}) }
OPTIONAL MATCH (served:GraphcfModel {name: $name})
WITH old, served.generation AS served, [(old)-[:HAS_PART]->(part) | part.id] AS parts
WITH old, served, parts, COLLECT {
  MATCH (:GraphcfGeneration {id: served})-[:HAS_PART]->(part) WHERE part.id IN parts RETURN part.id
} AS shared
RETURN old.id AS id, old.state AS state, [id IN parts WHERE NOT id IN shared] AS parts,
       CASE WHEN size(shared) > 0 OR old.updating AND old.base = served THEN served END AS heir
"""
# The label is split so that this query does not find itself.
_READERS = """
SHOW TRANSACTIONS YIELD transactionId, currentQueryId, currentQuery
WHERE currentQuery CONTAINS 'Graphcf' + 'Model' RETURN transactionId, currentQueryId
"""
_OLD = "(:GraphcfGeneration {id: $id})"
_SOME = "WITH found LIMIT $batch"
_CLEARING = [
    f"""UNWIND $parts AS id MATCH ()-[found:SIMILAR {{graphcfPart: id}}]->()
        WHERE found.source IS NOT NULL AND found.weight IS NOT NULL {_SOME} DELETE found""",
    f"MATCH {_OLD}-[:HAS_PART]->()-[found:FITTED]->() {_SOME} DELETE found",
    f"MATCH {_OLD}-[found:RANKS]->() {_SOME} DELETE found",
]
_SEPARATING = [
    f"MATCH ()-[found:SIMILAR {{only: $id}}]->() {_SOME} DELETE found",
    f"MATCH ()-[found:SIMILAR {{only: $heir}}]->() {_SOME} REMOVE found.only",
]
_LAST = """
MATCH (old:GraphcfGeneration {id: $id})
CALL () { MATCH (heir:GraphcfGeneration {id: $heir}) REMOVE heir.updating }
OPTIONAL MATCH (old)-[:HAS_PART|GRAPHCF_CHECKPOINT]->(part)
DETACH DELETE part, old
"""
_SERVED = """
MATCH (served:GraphcfModel) WHERE $name IS NULL OR served.name = $name
MATCH (model:GraphcfGeneration {id: served.generation})
RETURN model {.*, hidden: coalesce(served.hidden, []),
              ignored: coalesce(served.ignored, []),
              calendar: NOT EXISTS { (:GraphcfRatings {pattern: model.pattern, calendar: false}) }
} AS model
"""


def served_models(database: Database, name: str | None = None) -> dict[str, Row]:
    """By name, each served generation's properties, with the name's `hidden` and `ignored`."""
    return {row["model"]["model"]: row["model"] for row in database.read(_SERVED, name=name)}


def served_properties(database: Database, name: str) -> Row:
    if not (found := served_models(database, name)):
        raise missing_model(database, name)
    return found[name]


def missing_model(database: Database, name: str) -> InputError:
    hint = suggest(name, sorted(served_models(database))) or "; `graphcf neo4j publish` makes one"
    return InputError(f"Neo4j has no model {name!r}{hint}")


def new_id() -> int:
    """Random, so that none comes back after a drop; short, so that Neo4j stores it in line."""
    return secrets.randbits(34)


class Draft:
    """A generation that is being written. A later publish of the same name takes over from it.

    An update, which goes on from the generation `base`, gives way to a publish instead.
    """

    def __init__(self, database: Database, name: str, properties: Row, base: int | None) -> None:
        self.database, self.name, self.id, self._batches = database, name, new_id(), 0

        def claim(tx: Transaction) -> None:
            known = {"name": name, "base": base, "version": VERSION}
            if base is not None and not tx.run(_LOCK + _IS_FREE, patience=PATIENCE, **known):
                raise StoreError(f"{name!r} is being published again, so it is not updated now")
            tx.run(_LOCK + _ABANDON + _CLAIM, id=self.id, properties=properties, **known)

        database.transact(claim, writes=True)

    def write(self, query: str, /, **parameters: Any) -> None:
        """Run a query on `$id` exactly once, even if the outcome of a commit gets lost."""

        def work(tx: Transaction) -> None:
            held = tx.run(_HOLD, id=self.id)
            if not held or held[0]["state"] == "abandoned":
                raise StoreError(f"another publish or a drop of {self.name!r} took over")
            if held[0]["batches"] == self._batches:
                tx.run(query, id=self.id, **parameters)
                tx.run(_COUNT_BATCH, id=self.id)

        self.database.transact(work, writes=True)
        self._batches += 1

    def serve(
        self, hidden: Sequence[Id] = (), ignored: Sequence[Id] = (), *, replacing: bool = False
    ) -> None:
        """Switch to this generation, and add to the name's hidden and ignored items."""
        query = self.database.template("store/switch")
        self.write(query, hidden=hidden, ignored=ignored, replacing=replacing)


@contextmanager
def drafting(
    database: Database, name: str, properties: Row, base: int | None = None
) -> Iterator[Draft]:
    """A draft to write and serve. Whichever generation is not served in the end is swept away."""
    draft = Draft(database, name, properties, base)
    try:
        yield draft
    except UnreachableError:
        raise  # the next publish clears up
    except BaseException:
        with suppress(StoreError):  # the first error says more
            database.write(_GIVE_UP, id=draft.id)
            sweep(database, name)
        raise
    sweep(database, name)


def drop(database: Database, name: str) -> None:
    unname = "MATCH (named:GraphcfModel {name: $name}) DELETE named"
    database.write(_LOCK + _ABANDON + unname, name=name, version=VERSION)
    if not sweep(database, name):
        raise StoreError(f"{name!r} is no longer served, but still being read; drop it again later")
    unlock = "WHERE NOT EXISTS { (:GraphcfGeneration) } MATCH (any:Graphcf) DELETE any RETURN 1"
    if database.write(_LOCK + unlock, version=VERSION):
        remove_indexes(database)


def sweep(database: Database, name: str) -> bool:
    """Delete the generations of a model that are neither served nor being written, if we may."""
    unused = database.write(_LOCK + _UNUSED, name=name, version=VERSION)
    if any(old["state"] == "complete" for old in unused) and not readers_finish(database):
        return False
    for old in unused:
        with progress.step("Removing old links") as advance:
            for query in _CLEARING if old["heir"] is None else _CLEARING + _SEPARATING:
                changed = BATCH
                while changed == BATCH:
                    changed = _clear_some(database, query, old)
                    advance(changed)
        database.write(_LAST, id=old["id"], heir=old["heir"])
    return True


def _clear_some(database: Database, query: str, old: Row) -> int:
    def work(tx: Transaction) -> int:
        if not tx.run(_HOLD, id=old["id"]):  # two sweeps take turns, and the other has finished
            return 0
        return tx.run(f"{query} RETURN count(*) AS changed", batch=BATCH, **old)[0]["changed"]

    return database.transact(work, writes=True)


def readers_finish(database: Database) -> bool:
    """Wait for the queries that are running now; later ones see what was written before."""
    readers = database.write(_READERS)
    editions = database.read("CALL dbms.components() YIELD edition")
    if {"edition": "community"} not in editions:
        time.sleep(WAIT_FOR_UNSEEN_READERS)
    deadline = time.monotonic() + WAIT_FOR_READERS
    while readers and time.monotonic() < deadline:
        time.sleep(0.05)
        readers = [reader for reader in database.write(_READERS) if reader in readers]
    return not readers
