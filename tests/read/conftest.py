import pytest

import graphcf
from graphcf import RatingGraph
from tests.read.edges import EXPORTS


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, exactly as given."""

    def save(content, name="ratings.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(saved):
    return lambda content, **options: RatingGraph.read(saved(content), **options)


@pytest.fixture
def run(run_beside):
    return run_beside(EXPORTS)


@pytest.fixture
def fit(run):
    """Fit `m.graphcf` on the command line, and return its graph."""

    def fit(arguments=""):
        status, _, said = run(f"fit {arguments} -o m.graphcf --method popular")
        assert status == 0, said
        return graphcf.load("m.graphcf").graph

    return fit


@pytest.fixture
def refusal(run):
    def refusal(arguments=""):
        status, _, said = run(f"fit {arguments} -o m.graphcf --method popular")
        assert status == 2, said
        return said.splitlines()[-1]

    return refusal
