"""The manual's code runs, and prints what the manual says.

A page's `python` blocks run in order, in one namespace, beside a copy of `examples/`; a `text`
block straight after one is its output. A `console` block is `$ graphcf …` lines and their output.
"""

import re
import shlex
import shutil
import tomllib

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


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_extras_and_benchmarks_that_a_page_names_exist(page):
    text = page.read_text(encoding="utf-8")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = set(re.findall(r"(?:pip install[^\n\[]*\[|the extra `)(\w+)", text))
    assert extras <= project["optional-dependencies"].keys()
    assert "graphcf.datasets" not in text or "datasets" in extras
    for name in re.findall(r"-m benchmarks\.(\w+)", text):
        assert (ROOT / "benchmarks" / f"{name}.py").exists(), name
