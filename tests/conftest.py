"""A real Neo4j for the tests that ask for one. They wipe it, so it is always one of their own."""

import os
import shlex
import shutil

import pytest

import graphcf
from graphcf.cli import main
from graphcf.neo4j.indexes import prepare_for_events, prepare_for_models
from tests.datasets import unavailable
from tools.neo4j_server import USERNAME, MissingToolError, Neo4jServer

# No test may find its way to the developer's own database.
for variable in [name for name in os.environ if name.startswith("NEO4J_")]:
    del os.environ[variable]


def pytest_configure(config):
    config.addinivalue_line("markers", "changes_indexes: costs Neo4j its plans, so it runs late")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "neo4j_server" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.neo4j)
        # Each worker has a server of its own, so the tests that share queries go to one worker.
        if item.get_closest_marker("neo4j"):
            is_contract = item.path.parent.name == "contract"
            item.add_marker(pytest.mark.xdist_group("contract" if is_contract else "neo4j"))
    items.sort(key=turn)


def turn(item):
    """Neo4j plans every query again when an index comes or goes, and slowly after a restart."""
    return "killed_server" in item.name, bool(item.get_closest_marker("changes_indexes"))


@pytest.fixture
def run_beside(capsys, tmp_path, monkeypatch):
    """Copies a folder, and gives what runs a line there and returns status, stdout and stderr."""

    def beside(folder):
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
        monkeypatch.chdir(tmp_path)
        return lambda line: (main(shlex.split(line)), *capsys.readouterr())

    return beside


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    try:
        server = Neo4jServer(tmp_path_factory.mktemp("neo4j"), short_lived=True)
    except MissingToolError as error:
        unavailable(str(error))
    server.start()
    try:
        with graphcf.Neo4jStore.connect(server.uri, USERNAME, server.password) as store:
            # The indexes that many tests need are made now, while no plan is lost by that.
            for names in ({}, {"user_label": "Customer", "item_label": "Product"}):
                prepare_for_events(store._database.using(graphcf.Schema(**names)), guests=True)
            prepare_for_models(store._database)
        yield server
    finally:
        server.kill()  # a clean stop takes seconds, and the data is not kept


@pytest.fixture
def store(neo4j_server):
    """An empty database. Indexes stay from test to test, and so do the queries' plans."""
    with graphcf.Neo4jStore.connect(neo4j_server.uri, USERNAME, neo4j_server.password) as store:
        store.driver.execute_query("MATCH (n) DETACH DELETE n")
        yield store


@pytest.fixture
def neo4j_environment(store, neo4j_server, monkeypatch):
    """An empty database that NEO4J_URI and its companions lead to."""
    for name, value in neo4j_server.environment.items():
        monkeypatch.setenv(name, value)
    return neo4j_server.environment
