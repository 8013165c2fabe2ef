"""The Cypher and the JavaScript in the manual's Cypher page run, and give what Python gives."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import graphcf
from tests.datasets import ROOT, unavailable
from tests.neo4j_home.database import listed, query_file, run
from tests.neo4j_home.test_queries import with_request

PAGE = (ROOT / "docs" / "cypher.md").read_text(encoding="utf-8")
NODE_MODULES = Path(os.environ.get("NODE_PATH", ROOT / ".venv" / "node_modules"))


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


@pytest.fixture
def served(store):
    examples = ROOT / "examples"
    store.write(
        graphcf.RatingGraph.read(examples / "ratings.csv").with_items(examples / "films.csv")
    )
    return store.publish(graphcf.fit(store.read()), "home")


def test_the_cypher_blocks_give_pythons_answers(store, served):
    *traversals, filtered, related, event = blocks("cypher")
    asked = {"model": "home", "user": "ada", "item": "Solaris"}
    assert len(traversals[0].splitlines()) <= 4
    for traversal in traversals:
        assert listed(run(store, traversal, **asked)) == listed(served.recommend("ada", 3))

    recent = served.recommend("ada", 5, exclude=["Dune"], where={"year": {"min": 1990}})
    (options,) = run(store, f"{filtered} RETURN request")  # as a parameter, it needs no new plan
    assert listed(run(store, with_request("recommend"), **asked, **options)) == listed(recent)

    comedies = served.recommend("ada", 5, where={"genre": "Comedy"})
    link = "MATCH (i:Item) WHERE 'Comedy' IN i.genre MERGE (g:Genre {name: 'Comedy'}) "
    run(store, link + "CREATE (i)-[:IN_GENRE]->(g)")
    assert listed(run(store, with_request("recommend", related), **asked)) == listed(comedies) != []

    short = query_file("simple/recommend")
    assert "Solaris" in dict(listed(run(store, short, **asked)))
    run(store, event, **asked)
    assert "Solaris" not in dict(listed(run(store, short, **asked)))


def test_javascript_gets_pythons_list(served, neo4j_server, tmp_path):
    if not (shutil.which("node") and (NODE_MODULES / "neo4j-driver").exists()):
        unavailable("the driver is missing: npm install --no-save --prefix .venv neo4j-driver")
    (script,) = blocks("javascript")
    (tmp_path / "node_modules").symlink_to(NODE_MODULES)
    (tmp_path / "ask.mjs").write_text(script)
    printed = subprocess.check_output(
        ["node", tmp_path / "ask.mjs"],
        cwd=ROOT,
        env=os.environ | neo4j_server.environment,
        text=True,
    )
    rows = [line.rsplit(" ", 1) for line in printed.splitlines()]
    expected = listed(served.recommend("ada"))
    assert [(item, round(float(score), 6)) for item, score in rows] == expected != []
