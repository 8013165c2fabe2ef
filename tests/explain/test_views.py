import json
import pickle

import networkx as nx
import pytest

from graphcf import RatingGraph
from tests.graphs import SAMPLE, with_side_data
from tests.roster import ROSTER

GRAPH = with_side_data(
    RatingGraph.from_edges([(*edge, 1e9 + at) for at, edge in enumerate(SAMPLE)])
)
SHAPES = ["graph", "ridge", "horting", "pagerank", "factors", "blend", "content", "hybrid"]
USER, ITEM = ("user", "u00"), ("item", 100)


@pytest.fixture(scope="module", params=SHAPES)
def view(request):
    if request.param == "graph":
        return GRAPH.nx
    return next(entry for entry in ROSTER if entry.label == request.param).method.fit(GRAPH).nx


def weights(graph):
    return {(str(one), str(other)): weight for one, other, weight in graph.edges(data="weight")}


@pytest.mark.parametrize("form", ["graphml", "gexf"])
def test_gephis_formats_hold_every_edge_and_attribute(view, form, tmp_path):
    getattr(nx, f"write_{form}")(view, tmp_path / form)
    back = getattr(nx, f"read_{form}")(tmp_path / form)
    assert weights(back) == weights(view) and len(back) == len(view)
    assert back.nodes[str(ITEM)]["tag"].split("|") == GRAPH.item_attributes[100]["tag"]


def test_node_link_json_and_pickle_give_the_same_graph(view):
    text = json.dumps(nx.node_link_data(view, edges="edges"))
    assert weights(nx.node_link_graph(json.loads(text), edges="edges")) == weights(view)
    pickled = pickle.dumps(view)
    assert nx.utils.graphs_equal(pickle.loads(pickled), view)
    assert type(pickle.loads(pickled)) in (nx.Graph, nx.DiGraph)


@pytest.mark.parametrize(
    "write",
    [
        lambda view: view.nodes[USER].update(colour="red"),
        lambda view: view.nodes[USER].pop("shop"),
        lambda view: view.edges[USER, ITEM].__setitem__("weight", 2),
        lambda view: view.graph.__setitem__("name", "mine"),
        lambda view: nx.set_node_attributes(view, 1, "size"),
        lambda view: nx.set_edge_attributes(view, 1, "weight"),
        lambda view: view.remove_node(USER),
    ],
)
def test_a_write_is_an_error_and_a_copy_takes_it(write):
    with pytest.raises(nx.NetworkXError):
        write(GRAPH.nx)
    copy = GRAPH.nx.copy()
    write(copy)
    assert not nx.utils.graphs_equal(copy, GRAPH.nx)


def test_only_a_bipartite_view_is_marked_so(view):
    marks = set(nx.get_node_attributes(view, "bipartite").values())
    assert marks == (set() if view.is_directed() else {0, 1})


def test_lists_and_feedback_come_back_from_a_pickled_view():
    back = RatingGraph.from_networkx(pickle.loads(pickle.dumps(GRAPH.nx)))
    assert back.feedback == GRAPH.feedback
    assert back.item_attributes[100] == GRAPH.item_attributes[100]
