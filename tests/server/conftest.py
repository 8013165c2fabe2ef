from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import graphcf
from graphcf.server.served import Published
from graphcf.server.service import Service
from tests.server.hosts import FILMS, RATINGS, client_of, in_memory, on_file
from tools.neo4j_server import USERNAME

TITLES = {
    "Matrix": "Matrix, The (1999)",
    "Schindler": "Schindler's List (1993)",
    "Walle": "WALL·E (2008)",
    "Holder": "WHITE HANGING HEART T-LIGHT HOLDER",
}
SHOP_NAMES = {"user_label": "Customer", "item_label": "Product", "relationship": "BOUGHT"}


@pytest.fixture(scope="session")
def films():
    return graphcf.RatingGraph.read(RATINGS).with_items(FILMS)


@pytest.fixture(scope="session")
def model(films):
    return graphcf.ItemKNN(task="rating").fit(films)


@pytest.fixture(scope="session")
def shop():
    """Forty customers' orders of thirty bags and four other things. Customer 0 has 122 of B0."""
    rng = np.random.default_rng(0)
    titles = {f"B{at}": f"Jumbo bag no. {at}" for at in range(30)} | TITLES
    lines = [
        (order % 40, item, int(rng.integers(1, 9)), 1.7e9 + 86400 * order, f"order {order}")
        for order in range(1, 160)
        if order % 40
        for item in rng.choice(list(titles), 4, replace=False)
    ]
    lines += [(0, "B0", 122, 1.7e9, "first"), (0, "B1", 3, 1.71e9, "second")]
    frame = pd.DataFrame(lines, columns=["customer", "product", "quantity", "time", "invoice"])
    attributes = {
        item: {"title": title, "colour": ["red", "blue"][at % 2], "price": at + 1}
        for at, (item, title) in enumerate(titles.items())
    }
    return graphcf.fit(graphcf.RatingGraph.from_frame(frame).with_items(attributes))


@pytest.fixture
def service(model, tmp_path):
    """Of its own, on a file."""
    service = in_memory(model, tmp_path)
    with closing(service.served):
        yield service


@pytest.fixture
def client(service):
    with client_of(service) as client:
        yield client


@pytest.fixture(scope="module", params=["file", pytest.param("neo4j", marks=pytest.mark.neo4j)])
def shared(request, model, shop, tmp_path_factory):
    """The films and the shop, for a whole module. Each test writes for users of its own."""
    if request.param == "file":
        folder = tmp_path_factory.mktemp("served")
        models = {"films": on_file(model, folder, "films"), "shop": on_file(shop, folder, "shop")}
        with closing(models["films"]), closing(models["shop"]):
            yield Service(models)
        return
    server = request.getfixturevalue("neo4j_server")
    with graphcf.Neo4jStore.connect(server.uri, USERNAME, server.password) as store:
        store.driver.execute_query("MATCH (n) DETACH DELETE n")
        homes = {
            "films": (store, model),
            "shop": (graphcf.Neo4jStore(store.driver, **SHOP_NAMES), shop),
        }
        for name, (home, fitted) in homes.items():
            home.write(fitted.graph)
            home.publish(fitted, name)
        yield Service({name: Published(home.open(name)) for name, (home, _) in homes.items()})
