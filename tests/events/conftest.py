import time
from contextlib import closing

import neo4j
import pytest

import graphcf
from tests.events.customer import OTHERS, Customer
from tests.events.homes import (
    Clock,
    CypherFiles,
    InNeo4j,
    Scripts,
    ServedFile,
    ServedNeo4j,
    fit,
    graph_of,
)
from tools.neo4j_server import USERNAME


@pytest.fixture(scope="module")
def clock():
    """The time that Python and Cypher see. It stands still until a test moves it."""
    clock = Clock()

    def timed(run):
        def run_at_the_clocks_time(self, query, parameters=None, **more):
            text = getattr(query, "text", query)
            if "timestamp()" in text:
                text = text.replace("timestamp()", "$testClock")
                is_plain = isinstance(query, str)
                query = text if is_plain else neo4j.Query(text, query.metadata, query.timeout)
                more["testClock"] = round(1000 * clock.now)
            return run(self, query, parameters, **more)

        return run_at_the_clocks_time

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "time", lambda: clock.now)
        for runner in (neo4j.Session, neo4j.Transaction, neo4j.ManagedTransaction):
            patch.setattr(runner, "run", timed(runner.run))
        yield clock


@pytest.fixture(scope="module")
def published(neo4j_server, clock):
    """A store for a whole module, since a publish is slow. Each test has a customer of its own."""
    with graphcf.Neo4jStore.connect(neo4j_server.uri, USERNAME, neo4j_server.password) as store:
        store.driver.execute_query("MATCH (n) DETACH DELETE n")
        store.write(graph := graph_of(OTHERS))
        store.publish(fit(graph), "shop")
        yield store


@pytest.fixture(
    params=[
        Scripts,
        ServedFile,
        *(
            pytest.param(way, marks=pytest.mark.neo4j)
            for way in (InNeo4j, ServedNeo4j, CypherFiles)
        ),
    ]
)
def customer(request, clock, tmp_path):
    """A new customer at ten in the morning, by each way into each home."""
    clock.go_to(10)
    if request.param.has_file:
        home = request.param(graph_of(OTHERS), tmp_path / "shop.graphcf")
    else:
        home = request.param(None, request.getfixturevalue("published"))
    with closing(home):
        yield Customer(f"zelda-{clock.now:.0f}", home, clock)


@pytest.fixture
def path(clock, tmp_path):
    """A model file of the other customers, at ten in the morning."""
    clock.go_to(10)
    fit(graph_of(OTHERS)).save(tmp_path / "shop.graphcf")
    return tmp_path / "shop.graphcf"
