"""From a CSV file to Neo4j to an answer in plain Cypher.

Start a server with `make neo4j`, or set NEO4J_URI, NEO4J_USERNAME and NEO4J_PASSWORD for your own.
"""

import os
from pathlib import Path

import graphcf

HERE = Path(__file__).parent

graph = graphcf.RatingGraph.read(HERE / "ratings.csv").with_items(HERE / "films.csv")

with graphcf.Neo4jStore.connect() as store:
    store.write(graph)
    store.publish(graphcf.fit(graph), "example")

    # From here on graphcf is not needed: any Neo4j driver can send this file.
    query = (HERE.parent / "cypher" / "recommend.cypher").read_text()
    answer = store.driver.execute_query(
        query, model="example", user="ada", database_=os.environ.get("NEO4J_DATABASE")
    )

for row in answer.records:
    reasons = ", ".join(reason["node"][1] for reason in row["because"][:3])
    print(f"{row['score']:.3f}  {row['item']}  ({reasons or 'popular'})")
