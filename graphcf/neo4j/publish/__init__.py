"""Writing a fitted model into Neo4j, and updating it there."""
