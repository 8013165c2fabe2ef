"""Events in Neo4j: importing, live writes, erasing and reading."""
