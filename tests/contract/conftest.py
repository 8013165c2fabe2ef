"""Every test here runs for every entry of the roster; those that take `serve`, in both homes."""

from copy import copy
from functools import cache

import pytest

import graphcf
from tests.graphs import SAMPLE, with_side_data
from tests.roster import ROSTER
from tools.neo4j_server import USERNAME

ENTRIES = {entry.label: entry for entry in ROSTER}


class Publisher:
    """Publishes models side by side, and keeps them for later tests until anything else writes."""

    def __init__(self, store):
        self.store, self.graph, self.served, self.last_write = store, None, {}, None

    def __call__(self, model, graph=None):
        graph = model.graph if graph is None else graph
        if graph is not self.graph or self._last_write() != self.last_write:
            self.store.driver.execute_query("MATCH (n) DETACH DELETE n")
            self.store.write(graph)
            self.graph, self.served = graph, {}
        key = id(model.shape)  # the entry holds on to the shape, so no other gets its id
        if key not in self.served:
            self.served[key] = (model.shape, self.store.publish(model, f"model {len(self.served)}"))
        self.last_write = self._last_write()
        return self.served[key][1]

    def _last_write(self):
        """A bookmark names the last transaction that any client has committed."""
        with self.store.driver.session() as session:
            session.run("RETURN 1").consume()
            return session.last_bookmarks().raw_values


def pytest_generate_tests(metafunc):
    if "entry" in metafunc.fixturenames:
        applies = [e for e in ROSTER if metafunc.function.__name__ not in e.exempt]
        metafunc.parametrize("entry", applies, ids=lambda entry: entry.label)


@pytest.fixture(scope="session")
def publish(neo4j_server):
    with graphcf.Neo4jStore.connect(neo4j_server.uri, USERNAME, neo4j_server.password) as store:
        yield Publisher(store)


@pytest.fixture(params=["memory", pytest.param("neo4j", marks=pytest.mark.neo4j)])
def serve(request):
    """Gives a fitted model a home. A later call may replace what an earlier one served."""
    if request.param == "memory":
        return lambda model, graph=None: copy(model)
    return request.getfixturevalue("publish")


@cache
def fitted(label):
    return ENTRIES[label].fit(SAMPLE)


@pytest.fixture(scope="session")
def sample():
    """With all that any entry is fitted on, so that they can share a database."""
    return with_side_data(graphcf.RatingGraph.from_edges(SAMPLE))


@pytest.fixture
def reference(entry):
    """The entry fitted on the sample, in memory. A copy takes writes without passing them on."""
    return copy(fitted(entry.label))


@pytest.fixture
def model(reference, serve, sample):
    """The same, in the home under test."""
    return serve(reference, sample)


@pytest.fixture
def published(reference, publish, sample):
    """The same, in Neo4j."""
    return publish(reference, sample)
