"""The database as another client sees it."""

from collections import Counter

from graphcf import Neo4jStore
from tests.datasets import ROOT
from tools.neo4j_server import USERNAME


def impatient(server, uri):
    """A store that gives up soon when the server is out of reach."""
    return Neo4jStore.connect(uri, USERNAME, server.password, retry_seconds=0)


def executed(store, query, parameters):
    """The result of a query, in which the server must find nothing deprecated."""
    # Neo4j plans a query for each set of parameters, also of those that it does not use.
    used = {name: value for name, value in parameters.items() if f"${name}" in query}
    result = store.driver.execute_query(query, used)
    statuses = result.summary.gql_status_objects
    deprecated = [s.status_description for s in statuses if s.raw_classification == "DEPRECATION"]
    assert not deprecated, deprecated
    return result


def run(store, query, **parameters):
    return [dict(record.items()) for record in executed(store, query, parameters).records]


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


def edges_of(graph):
    """Each edge's value and weight, in a form that compares."""
    frame = graph.to_frame().assign(weight=graph.weights.data.round(9))
    return {(row.user, row.item): (row.rating, row.weight) for row in frame.itertuples()}


def events_of(graph):
    """The events, in an order that does not depend on where they came from."""
    frame = graph.events
    return sorted(map(str, frame[sorted(frame)].itertuples(index=False, name=None)))


def values(store, user, **options):
    return store.read(**options).ratings_of(user)


def assert_kept(store, before):
    """All that was in a snapshot is still there, and has the properties that it had."""
    now = snapshot(store)
    for key, old in before.items():
        assert now[key]["kind"] == old["kind"]
        assert old["data"].items() <= now[key]["data"].items()
