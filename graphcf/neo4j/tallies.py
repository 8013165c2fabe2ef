"""An experiment's tallies in Neo4j. They have no relationships, so no other query meets them."""

import math
import secrets
from collections.abc import Sequence

from graphcf.events.tallies import Tallies, Tally
from graphcf.ids import typed_id
from graphcf.neo4j.database import Database, Transaction
from graphcf.neo4j.events.tombstones import Tombstones
from graphcf.neo4j.events.users import aliases

_INDEX = "CREATE INDEX graphcf_tallies IF NOT EXISTS FOR (n:GraphcfTally) ON (n.user)"
# forget.cypher takes the same lock, so either it sees the tallies or they see its tombstone.
_LOCK = """
CALL () { MATCH (lock:Graphcf) WHERE lock.version > 0 SET lock.version = lock.version }
RETURN COUNT { (:GraphcfTombstone) } AS tombstones
"""
_ADD = """
UNWIND $rows AS row
OPTIONAL MATCH (tally:GraphcfTally {
  user: row[0], experiment: row[1], model: row[2], listId: row[3], event: row[4], label: $label
}) USING INDEX SEEK tally:GraphcfTally(user)
FOREACH (new IN CASE WHEN tally IS NULL THEN [row] END | CREATE (:GraphcfTally {
  user: row[0], experiment: row[1], model: row[2], listId: row[3], event: row[4], label: $label,
  lists: row[5], time: row[6], batch: $batch
}))
WITH * WHERE tally.batch <> $batch  // the reply to this batch's commit may have been lost
SET tally.lists = tally.lists + row[5], tally.batch = $batch
"""
_ALL = """
MATCH (t:GraphcfTally {label: $label})
RETURN [t.user, t.experiment, t.model, t.listId, t.event, t.lists, t.time] AS tally
"""


class TallyWriter:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._tombstones: tuple[int, Tombstones] | None = None  # with their number; none ever goes

    def add(self, database: Database, tallies: Sequence[Tally], integer_users: bool) -> None:
        """Add to the stored tallies, but for those of users who were ever forgotten."""
        if self._tombstones is None:
            database.write(_INDEX)
            database.write("CALL db.awaitIndex('graphcf_tallies')")
        rows = [row._replace(user=str(typed_id(row.user, integer_users))) for row in tallies]
        batch = secrets.randbits(62)

        def work(tx: Transaction) -> None:
            count = tx.run(_LOCK)[0]["tombstones"]
            if self._tombstones is None or self._tombstones[0] != count:
                self._tombstones = count, Tombstones.read_in(tx)
            kept = [[*row] for row in rows if self._tombstones[1].time_of(row.user) == -math.inf]
            tx.run(_ADD, rows=kept, label=database.schema.user_label, batch=batch)

        database.transact(work, writes=True)


def read_tallies(database: Database) -> Tallies:
    rows = database.read(_ALL, label=database.schema.user_label)
    accounts = {visitor: str(account) for visitor, account in aliases(database).items()}
    return Tallies([Tally(*row["tally"]) for row in rows], accounts)
