"""Every test here runs for every entry of the roster; those that take `serve`, in both homes."""

import pytest

from tests.graphs import SAMPLE
from tests.roster import ROSTER


def pytest_generate_tests(metafunc):
    if "entry" in metafunc.fixturenames:
        applies = [e for e in ROSTER if metafunc.function.__name__ not in e.exempt]
        metafunc.parametrize("entry", applies, ids=lambda entry: entry.label)


@pytest.fixture(params=["memory", pytest.param("neo4j", marks=pytest.mark.neo4j)])
def serve(request):
    """Gives a fitted model a home. A later call may replace what an earlier one served."""
    if request.param == "memory":
        return lambda model: model
    store = request.getfixturevalue("store")

    def publish(model):
        store.driver.execute_query("MATCH (n) DETACH DELETE n")
        store.write(model.graph)
        return store.publish(model, "contract")

    return publish


@pytest.fixture
def reference(entry):
    """The entry fitted on the sample, in memory."""
    return entry.fit(SAMPLE)


@pytest.fixture
def model(entry, serve):
    """The same, in the home under test."""
    return serve(entry.fit(SAMPLE))
