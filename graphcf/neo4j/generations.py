"""The life of a published model: a generation is written, then served, then swept away.

Neo4j lets a reader see a rebuild that is half done. So a new generation is written beside the one
in use, a single property switches to it, and the old one goes when its last reader has finished.
"""

import secrets
import time
from typing import Any

from graphcf import progress
from graphcf.neo4j.batches import BATCH
from graphcf.neo4j.database import Database, Row, StoreError, Transaction
from graphcf.neo4j.indexes import remove_for_models

VERSION = 1  # of the stored schema, which docs/cypher.md describes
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
    generation.state = 'writing', generation.batches = 0
"""
_HOLD = """
MATCH (generation:GraphcfGeneration {id: $id}) SET generation.batches = generation.batches
RETURN generation.state AS state, generation.batches AS batches
"""
_SWITCH = """
MATCH (generation:GraphcfGeneration {id: $id})
SET generation.state = 'complete', generation.published = datetime()
MERGE (served:GraphcfModel {name: generation.model}) SET served.generation = $id
SET served.hidden = COLLECT {
  UNWIND coalesce(served.hidden, []) + $hidden AS id RETURN DISTINCT id ORDER BY id
}
"""
_UNUSED = """
MATCH (old:GraphcfGeneration {model: $name}) WHERE old.state <> 'writing'
  AND NOT EXISTS { (:GraphcfModel {name: $name, generation: old.id}) }
RETURN old.id AS id, old.state AS state, [(old)-[:HAS_PART]->(part) | part.id] AS parts
"""
_READERS = """
SHOW TRANSACTIONS YIELD transactionId, currentQueryId, currentQuery
WHERE currentQuery CONTAINS 'served:Graphcf' + 'Model' RETURN transactionId, currentQueryId
"""
_CONTENTS = [
    """UNWIND $parts AS id MATCH ()-[doomed:SIMILAR {graphcfPart: id}]->()
       WHERE doomed.source IS NOT NULL AND doomed.weight IS NOT NULL""",
    "MATCH (:GraphcfGeneration {id: $id})-[:HAS_PART]->()-[doomed:FITTED]->()",
    "MATCH (:GraphcfGeneration {id: $id})-[doomed:RANKS]->()",
]
_LAST = """
MATCH (old:GraphcfGeneration {id: $id}) OPTIONAL MATCH (old)-[:HAS_PART]->(part)
DETACH DELETE part, old
"""


def new_id() -> int:
    """Random, so that none comes back after a drop; short, so that Neo4j stores it in line."""
    return secrets.randbits(34)


class Draft:
    """A generation that is being written. A later publish of the same name takes over from it."""

    def __init__(self, database: Database, name: str, properties: Row) -> None:
        self.database, self.name, self.id, self._batches = database, name, new_id(), 0
        claim = {"id": self.id, "name": name, "properties": properties, "version": VERSION}
        database.write(_LOCK + _ABANDON + _CLAIM, **claim)

    def write(self, query: str, /, **parameters: Any) -> None:
        """Run a query on `$id` exactly once, even if the outcome of a commit gets lost."""

        def work(tx: Transaction) -> None:
            held = tx.run(_HOLD, id=self.id)
            if not held or held[0]["state"] == "abandoned":
                raise StoreError(f"another publish or a drop of {self.name!r} took over")
            if held[0]["batches"] == self._batches:
                tx.run(query, id=self.id, **parameters)
                count = "MATCH (draft:GraphcfGeneration {id: $id}) SET draft.batches = $batches"
                tx.run(count, id=self.id, batches=self._batches + 1)

        self.database.transact(work, writes=True)
        self._batches += 1

    def serve(self, hidden: list[Any]) -> None:
        self.write(_SWITCH, hidden=hidden)


def drop(database: Database, name: str) -> None:
    forget = "MATCH (named:GraphcfModel {name: $name}) DELETE named"
    database.write(_LOCK + _ABANDON + forget, name=name, version=VERSION)
    if not sweep(database, name):
        raise StoreError(f"{name!r} is no longer served, but still being read; drop it again later")
    if database.write(
        _LOCK + "WHERE NOT EXISTS { (:GraphcfGeneration) } DELETE lock RETURN 1", version=VERSION
    ):
        remove_for_models(database)


def sweep(database: Database, name: str) -> bool:
    """Delete the generations of a model that are neither served nor being written, if we may."""
    unused = database.write(_LOCK + _UNUSED, name=name, version=VERSION)
    if any(old["state"] == "complete" for old in unused) and not _readers_finish(database):
        return False
    for old in unused:
        with progress.step("Removing old links") as advance:
            for contents in _CONTENTS:
                while deleted := _delete_some(database, contents, old):
                    advance(deleted)
        database.write(_LAST, id=old["id"])
    return True


def _delete_some(database: Database, contents: str, old: Row) -> int:
    def work(tx: Transaction) -> int:
        tx.run(_HOLD, id=old["id"])  # two sweeps take turns
        query = f"{contents} WITH doomed LIMIT {BATCH} DELETE doomed RETURN count(*) AS deleted"
        return tx.run(query, id=old["id"], parts=old["parts"])[0]["deleted"]

    return database.transact(work, writes=True)


def _readers_finish(database: Database) -> bool:
    """Wait for the queries that are running now; later ones cannot meet an old generation."""
    readers = database.write(_READERS)
    editions = database.read("CALL dbms.components() YIELD edition")
    if {"edition": "community"} not in editions:
        time.sleep(WAIT_FOR_UNSEEN_READERS)
    deadline = time.monotonic() + WAIT_FOR_READERS
    while readers and time.monotonic() < deadline:
        time.sleep(0.05)
        readers = [reader for reader in database.write(_READERS) if reader in readers]
    return not readers
