"""The data in Neo4j at a glance."""

from graphcf.graph import Feedback
from graphcf.model.overview import SAMPLE, Overview, levels_among, summaries
from graphcf.neo4j.database import Database
from graphcf.neo4j.query.attributes import related_attributes

_OVERVIEW = """
% set types = schema.relationships | map("quoted") | join("|")
RETURN COUNT { (:<<User>>) } AS users,
       COUNT { (:<<Item>>) } AS items,
       COUNT { ()-[:<<types>>]->(:<<Item>>) } AS ratings,
       COLLECT { MATCH (n:<<Item>>) RETURN properties(n) LIMIT $sample } AS properties,
       COLLECT {
         MATCH ()-[r:<<types>>]->(:<<Item>>) WHERE $rating IS NOT NULL
         WITH toFloatOrNull(r[$rating]) AS rating LIMIT $sample
         WHERE rating IS NOT NULL RETURN DISTINCT rating
       } AS levels
"""


def overview_in(database: Database, feedback: Feedback) -> Overview:
    schema = database.schema
    given = {"sample": SAMPLE, "rating": schema.rating if feedback.scale else None}
    (row,) = database.ask(database.cypher(_OVERVIEW), given)
    own = (schema.item_id, schema.title)
    properties = [
        {name: value for name, value in item.items() if name not in own}
        for item in row["properties"]
    ]
    related = [{name: values} for _, name, values in related_attributes(database, "item")]
    return Overview(
        users=row["users"],
        items=row["items"],
        ratings=row["ratings"],
        levels=levels_among(row["levels"]),
        attributes=summaries(properties + related),
        notes=[],
    )
