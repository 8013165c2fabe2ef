"""The command line and the example against a server, and what they say when it goes wrong."""

import json
import runpy
import socket
from pathlib import Path

import psutil
import pytest

from graphcf.cli import main
from tests.datasets import ROOT

RATINGS, FILMS = (str(ROOT / "examples" / name) for name in ("ratings.csv", "films.csv"))


@pytest.fixture
def graphcf(capfd):
    def run(*arguments, status=0):
        assert main(arguments) == status, capfd.readouterr().err
        printed = capfd.readouterr()
        if status:
            assert (printed.out, printed.err.count("\n")) == ("", 1), printed.err
            return printed.err
        return json.loads(printed.out) if "json" in arguments else printed.out

    return run


def test_from_a_file_to_a_published_model_and_back(graphcf, neo4j_environment, tmp_path):
    uri, saved = neo4j_environment["NEO4J_URI"], str(tmp_path / "saved")

    def best(*source):
        asked = ["--user", "ada", "--where", "year>=1990", "--format", "json"]
        return [(one["item"], one["sentence"]) for one in graphcf("recommend", *source, *asked)]

    graphcf("neo4j", "import", RATINGS, "--items", FILMS)
    assert graphcf("info", uri) == graphcf("info", RATINGS)
    expected = best(RATINGS, "--items", FILMS)
    assert best(uri) == expected  # fitted now
    graphcf("neo4j", "publish", "home")
    assert best(uri) == expected

    graphcf("fit", uri, "--method", "user-knn", "-o", saved)
    assert Path(saved).stat().st_mode & 0o077 == 0
    graphcf("neo4j", "publish", "peers", "--from", saved)
    assert best(uri, "--model", "peers") == best(saved) != expected
    assert "--model: home, peers" in graphcf("recommend", uri, "--user", "ada", status=2)
    assert "did you mean 'home'" in graphcf("neo4j", "drop", "hom", status=2)

    graphcf("neo4j", "drop", "home")
    (model,) = graphcf("neo4j", "status", "--format", "json")["models"]
    assert (model["name"], model["method"]) == ("peers", "user-knn")


def test_a_query_is_printed_for_a_schema_without_a_server(graphcf):
    query = graphcf("neo4j", "cypher", "rate", "--item-label", "Movie", "--time-property", "none")
    assert "(item:Movie {itemId: $item})" in query
    assert "r.timestamp" not in query


def test_a_wrong_password_is_one_line_without_it(graphcf, neo4j_environment, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", "not-the-password")
    said = graphcf("neo4j", "status", status=2)
    assert "refused the login" in said
    assert "not-the-password" not in said


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
@pytest.mark.parametrize("silent", [False, True], ids=["closed", "silent"])
def test_a_dead_server_is_one_line(graphcf, scheme, silent):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if silent:
            ours.listen()
        uri = f"{scheme}://127.0.0.1:{ours.getsockname()[1]}"
        assert f"cannot reach Neo4j at {uri}" in graphcf("info", uri, status=2)


def test_a_bad_or_missing_address_is_one_line(graphcf):
    assert "set NEO4J_URI" in graphcf("neo4j", "status", status=2)
    assert "not a Neo4j URI" in graphcf("info", "nonsense://", status=2)
    assert "secret" not in graphcf("info", "nonsense://neo4j:secret@", status=2)


def test_the_login_is_never_sent_to_a_web_address(graphcf):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        ours.setblocking(False)
        address = f"http://127.0.0.1:{ours.getsockname()[1]}/ratings.csv"
        assert "not a Neo4j URI" in graphcf("info", address, status=2)
        with pytest.raises(BlockingIOError):
            ours.accept()


def test_the_example_runs(neo4j_environment, capfd):
    runpy.run_path(str(ROOT / "examples" / "csv_to_neo4j.py"), run_name="__main__")
    printed = capfd.readouterr()
    assert "Solaris" in printed.out
    assert printed.err == ""


def test_the_server_listens_for_bolt_on_loopback_and_nothing_else(neo4j_server):
    sockets = psutil.Process(neo4j_server.process.pid).net_connections("inet")
    addresses = {f"bolt://{s.laddr.ip.removeprefix('::ffff:')}:{s.laddr.port}" for s in sockets}
    assert addresses == {neo4j_server.uri}
