import json

import pytest

from tests.datasets import ROOT


@pytest.fixture
def run(run_beside):
    return run_beside(ROOT / "examples")


@pytest.fixture
def do(run):
    """Runs a line that must succeed, and returns what it said on stderr."""

    def do(line):
        status, _, said = run(line)
        assert status == 0, said
        return said

    return do


@pytest.fixture
def ask(run):
    def ask(line):
        status, out, said = run(f"{line} --format json")
        assert status == 0, said
        return json.loads(out)

    return ask


@pytest.fixture
def items(ask):
    return lambda line: [result["item"] for result in ask(line)]


@pytest.fixture
def write(run, tmp_path):
    """Writes a file whose lines are given with slashes between them."""
    return lambda name, rows: (tmp_path / name).write_text(
        rows.replace(" / ", "\n") + "\n", "utf-8"
    )


@pytest.fixture
def shop(do):
    do("fit shop/orders.csv --items shop/products.csv -o shop.graphcf")
    return "shop.graphcf"
