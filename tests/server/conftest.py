import pytest

import graphcf
from tests.server.hosts import FILMS, RATINGS, client_of, in_memory


@pytest.fixture(scope="session")
def films():
    return graphcf.RatingGraph.read(RATINGS).with_items(FILMS)


@pytest.fixture
def model(films):
    return graphcf.ItemKNN(task="rating").fit(films)


@pytest.fixture
def service(model, tmp_path):
    return in_memory(model, tmp_path)


@pytest.fixture
def client(service):
    with client_of(service) as client:
        yield client
