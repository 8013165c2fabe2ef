"""What the source imports: its layers, no cycle, and only what pyproject.toml declares."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import networkx as nx
import pytest

from tests.datasets import ROOT

LAYERS = [
    "errors types ids id_index packed layered_map arguments options parameters progress "
    "resources memory spill rounding words",
    "parallel",
    "sparse",
    "kernels",
    "events files",
    "read",
    "graph",
    "filters",
    "datasets model",
    "methods",
    "store",
    "evaluation neo4j",
    "refitting",
    "server",
    "cli",
    "__main__",
]
# `model.update()` fits and `model.save()` writes to a store, and both of those make models.
UPWARD = {
    ("graphcf.model.model", f"graphcf.{name}") for name in ("methods.updating", "store.local")
}
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names.split()}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "graphcf").rglob("*.py")
}


def imported(path):
    """Every module that a file imports, also inside functions and for annotations alone."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                yield name if name in MODULES else node.module


@pytest.fixture(scope="module")
def imports():
    return nx.DiGraph((module, other) for module in MODULES for other in imported(MODULES[module]))


@pytest.fixture(scope="module")
def own(imports):
    """Without the package itself, which only names what is public, and the two exceptions."""
    assert set(imports.edges) >= UPWARD
    return nx.restricted_view(imports.subgraph(MODULES.keys() - {"graphcf"}), [], UPWARD)


def test_no_module_imports_from_a_higher_layer(own):
    def depth(module):
        return DEPTH[module.split(".")[1]]

    assert [(module, other) for module, other in own.edges if depth(other) > depth(module)] == []


def test_imports_have_no_cycle(own):
    assert [
        sorted(group) for group in nx.strongly_connected_components(own) if len(group) > 1
    ] == []


def test_what_is_imported_is_declared(imports):
    def plain(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [
        one
        for name, one in project["optional-dependencies"].items()
        if name not in ("dev", "bench")
    ]
    declared = {plain(name) for names in [project["dependencies"], *extras] for name in names}
    packages = {name.partition(".")[0] for name in imports} - sys.stdlib_module_names - {"graphcf"}
    sources = packages_distributions()
    assert {name for name in packages if not declared & {*map(plain, sources[name])}} == set()
