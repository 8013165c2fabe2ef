import pytest

import graphcf
from tests.graphs import as_edges, random_ratings


@pytest.fixture(scope="session")
def graph():
    return graphcf.RatingGraph.from_edges(as_edges(random_ratings(60, 40, density=0.3)))


@pytest.fixture(scope="session")
def parts(graph):
    return graphcf.split(graph)[0]
