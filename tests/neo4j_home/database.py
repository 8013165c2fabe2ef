"""The database as another client sees it."""

from collections import Counter

from tests.datasets import ROOT


def run(store, query, **parameters):
    records = store.driver.execute_query(query, parameters).records
    return [dict(record.items()) for record in records]


def query_file(name):
    return (ROOT / "cypher" / f"{name}.cypher").read_text()


def snapshot(store):
    """Every node and relationship, with its identity and its properties."""
    nodes = "MATCH (n) RETURN elementId(n) AS id, labels(n) AS kind, properties(n) AS data"
    edges = "MATCH ()-[r]->() RETURN elementId(r) AS id, type(r) AS kind, properties(r) AS data"
    return {row["id"]: row for query in (nodes, edges) for row in run(store, query)}


def census(store):
    """How many there are of each label and type."""
    kinds = (row["kind"] for row in snapshot(store).values())
    return Counter(kind if isinstance(kind, str) else kind[0] for kind in kinds)


def listed(results):
    """Python's results or a query's rows, in a form that compares."""
    rows = [
        one if isinstance(one, dict) else {"item": one.item, "score": one.score} for one in results
    ]
    return [(row["item"], round(row["score"], 6)) for row in rows]
