"""The manual's code runs, and prints what the manual says.

A page's `python` blocks run in order, in one namespace, beside a copy of `examples/`; a `text`
block straight after one is its output. A `console` block is `$ graphcf …` lines and their output.
"""

import re
import shlex
import shutil

import pytest

from graphcf.cli import main
from tests.datasets import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```\n(?:\n?```text\n(.*?)^```)?", re.M | re.S)


def needs_a_server(page):
    return "Neo4jStore.connect(" in page.read_text(encoding="utf-8")


def lines(text):
    return [line.rstrip() for line in text.strip().splitlines()]


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.neo4j] * needs_a_server(page))
        for page in PAGES
        if BLOCK.search(page.read_text(encoding="utf-8"))
    ],
)
def test_the_code_runs(page, request, tmp_path, monkeypatch, capsys):
    if needs_a_server(page):
        request.getfixturevalue("neo4j_environment")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, code, output in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            printed = capsys.readouterr().out
            assert not output or lines(printed) == lines(output), code
            continue
        for session in re.split(r"^\$ graphcf ", code, flags=re.M)[1:]:
            command, _, output = session.partition("\n")
            assert main(shlex.split(command, comments=True)) == 0, command
            printed = capsys.readouterr().out
            assert not output.strip() or lines(printed) == lines(output), command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
