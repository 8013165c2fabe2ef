"""Taking out of a database all that graphcf has put into it."""

from graphcf.errors import InputError
from graphcf.neo4j.batches import BATCH
from graphcf.neo4j.database import Database
from graphcf.neo4j.indexes import remove_indexes
from graphcf.neo4j.publish import generations
from graphcf.neo4j.status import status

_OURS = "[key IN keys(found) WHERE key STARTS WITH 'graphcf']"
_EVENTS = "MATCH ()-[found]->() WHERE found.graphcf IS NOT NULL"

# In this order. Each finds what is left to do, and says what to do to it.
_STEPS = (
    (_EVENTS, "DELETE found"),
    (
        "MATCH (found) WHERE any(label IN labels(found) WHERE label STARTS WITH 'Graphcf')",
        "DETACH DELETE found",
    ),
    ("MATCH (found) WHERE found.graphcf AND NOT EXISTS { (found)--() }", "DELETE found"),
    (
        f"MATCH ()-[found]->() WHERE size({_OURS}) > 0",
        f"FOREACH (key IN {_OURS} | REMOVE found[key])",
    ),
    (
        f"MATCH (found) WHERE size({_OURS}) > 0",
        f"FOREACH (key IN coalesce(found.graphcfAdded, []) + {_OURS} | REMOVE found[key])",
    ),
)


def uninstall(database: Database, force: bool) -> None:
    """A node of graphcf's stays if one of the owner's relationships leads to it."""
    (found,) = database.read(f"{_EVENTS} RETURN count(*) AS events")
    if found["events"] and not force:
        raise InputError(
            f"this deletes the {found['events']:,} events and friendships that were imported or "
            "recorded through graphcf; give force=True (--force) if you mean that"
        )
    for model in status(database).models:
        generations.drop(database, model.name)
    for finding, removing in _STEPS:
        query = f"{finding} WITH found LIMIT $size {removing} RETURN count(*) AS done"
        while database.write(query, size=BATCH)[0]["done"]:
            pass
    remove_indexes(database, "graphcf_")
    database.graphs.clear()
