"""Recorded impressions are deleted once they are too old to fade anything."""

import time
from collections.abc import Sequence
from functools import partial

from graphcf.events.impressions import KEEP_IMPRESSIONS, is_impression
from graphcf.events.types import USUAL
from graphcf.graph import Feedback
from graphcf.neo4j.batches import BATCH
from graphcf.neo4j.database import Database, Transaction
from graphcf.neo4j.schema import OTHER_EVENTS
from graphcf.types import Id

_EXPIRED = """
% import "store/macros.cypher.j2" as store with context
% if some
UNWIND $users AS id <<store.match("user", "user", "id")>>
% endif
MATCH (user:<<User>>)-[r:<<types | map("quoted") | join("|")>>|GRAPHCF_REPLACED]->(:<<Item>>)
% if schema.path
WITH *, properties(r) AS fields
% endif
WHERE r.graphcf = 'recorded' AND <<store.is_of_schema()>>
  AND toLower(<<store.event_type()>>) IN $spellings
  AND coalesce(r.graphcfTime, <<store.seconds(store.stored_time())>>) <= $before
WITH r LIMIT $batch DELETE r RETURN count(*) AS deleted
"""


def prune_impressions(database: Database, feedback: Feedback) -> None:
    """Delete everyone's expired impressions."""
    while database.transact(partial(prune_some, database, feedback, None), writes=True) == BATCH:
        pass


def prune_some(
    database: Database, feedback: Feedback, users: Sequence[Id] | None, tx: Transaction
) -> int:
    """Delete a batch of the expired impressions of these users, or of all, and count them."""
    named = {kind: name for kind, name in database.schema.event_names.items() if name}
    spellings = [name for name in (*USUAL, *named.values()) if is_impression(name, feedback)]
    types = [kind for kind in database.schema.direct if named.get(kind) in spellings]
    query = database.cypher(_EXPIRED, types=(*types, OTHER_EVENTS), some=users is not None)
    given = {"users": users, "spellings": spellings, "before": time.time() - KEEP_IMPRESSIONS}
    return tx.run(query, batch=BATCH, **given)[0]["deleted"]
