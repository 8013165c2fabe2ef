"""The data in Neo4j at a glance."""

from graphcf.graph import Feedback
from graphcf.model.overview import SAMPLE, Overview, levels_among, summaries
from graphcf.neo4j.database import Database
from graphcf.neo4j.query.attributes import related_attributes
from graphcf.neo4j.status import sizes

_OVERVIEW = """
% import "macros/events.cypher.j2" as events with context
RETURN COLLECT { MATCH (n:<<Item>>) RETURN properties(n) LIMIT $sample } AS properties,
       COLLECT {
         MATCH (user:<<User>>) WHERE $rated <<events.match("user", "item", "item")>>
         WITH toFloatOrNull(<<events.field(schema.rating)>>) AS rating LIMIT $sample
         WHERE rating IS NOT NULL RETURN DISTINCT rating
       } AS levels
"""


def overview_in(database: Database, feedback: Feedback) -> Overview:
    schema = database.schema
    given = {"sample": SAMPLE, "rated": feedback.scale is not None}
    (row,) = database.ask(database.cypher(_OVERVIEW), given)
    own = (schema.item_id, schema.title)
    properties = [
        {
            name: value
            for name, value in item.items()
            if name not in own and not name.startswith("graphcf")
        }
        for item in row["properties"]
    ]
    related = [{name: values} for _, name, values in related_attributes(database, "item")]
    counts = sizes(database)
    return Overview(
        users=counts["users"],
        items=counts["items"],
        ratings=counts["ratings"],
        levels=levels_among(row["levels"]),
        attributes=summaries(properties + related),
        notes=[],
    )
