"""Neo4j as a home for the ratings and for published models."""

from graphcf.neo4j.connection import StoreError
from graphcf.neo4j.published import PublishedModel
from graphcf.neo4j.schema import Schema
from graphcf.neo4j.store import Neo4jStore

__all__ = ["Neo4jStore", "PublishedModel", "Schema", "StoreError"]
