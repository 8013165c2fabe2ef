import networkx as nx
import numpy as np
import pytest
from pytest import approx

from graphcf import InputError, RatingGraph
from tests.graphs import SAMPLE, edges


def with_values(values, **options):
    return RatingGraph.from_edges([(n, n, value) for n, value in enumerate(values)], **options)


@pytest.mark.parametrize(
    ("values", "kind", "scale"),
    [
        ([4, 5], "interval", (1, 5)),
        ([5], "interval", (1, 5)),
        ([0.5, 4], "interval", (0.5, 5)),
        ([0, 4], "interval", (0, 5)),
        ([2, 7], "interval", (1, 7)),
        ([0, 9], "interval", (0, 10)),
        ([0, 1], "binary", (0, 1)),
        ([-1, 1], "binary", (-1, 1)),
        ([0.13, 0.9], "continuous", (0, 1)),
        ([-9.7, 3.25, 8.1], "continuous", (-9.7, 8.1)),
        ([20, 65, 70, 95], "interval", (20, 95)),
        ([1, 1], "unary", None),
        ([1, 1, 2, 3, 250], "counts", None),
    ],
)
def test_kind_and_scale_are_inferred(values, kind, scale):
    graph = with_values(values)
    assert (graph.kind, graph.scale) == (kind, scale)


def test_words_are_an_ordinal_scale():
    graph = with_values(["good", "Poor"], scale=["poor", "fair", "good"])
    assert (graph.kind, graph.info()["scale"]) == ("ordinal", ["poor", "fair", "good"])
    assert graph.with_rating(0, 1, "fair").ratings_of(0) == {0: 3, 1: 2}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scale": (1, 5)}, r"rating 7 is outside the scale 1 to 5 \(user 1, item 1\)"),
        ({"scale": (9, 1)}, "lowest and highest"),
        ({"kind": "count"}, "did you mean 'counts'"),
        ({"kind": "binary"}, "rating 4 is neither 2 nor 7"),
    ],
)
def test_feedback_that_does_not_fit_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        with_values([2, 7, 4], **options)


def test_ranking_weights():
    assert with_values([1, 2, 3, 4, 5]).weights.data == approx([0, 0, 1 / 3, 2 / 3, 1])
    assert with_values([0, 1, 7], kind="counts").weights.data == approx([1, 3])  # 0 is no event


def test_users_and_items_are_separate_namespaces():
    view = RatingGraph.from_edges([(1, 1), (1, 2), (2, 1)]).nx
    assert (view.number_of_nodes(), view.number_of_edges()) == (4, 3)


def test_the_latest_rating_wins():
    by_row = RatingGraph.from_edges(edges("b{y=1,x=2,y=5}"))
    by_time = RatingGraph.from_edges([("b", "y", 5, 20), ("b", "x", 2, 5), ("b", "y", 1, 10)])
    assert by_row.ratings_of("b") == by_time.ratings_of("b") == {"x": 2, "y": 5}
    assert by_row.notes == ("Merged 1 repeated row: the latest rating of each pair counts.",)


def test_counts_and_events_add_up_and_returns_cancel():
    assert RatingGraph.from_edges(edges("a{x,y,x}")).ratings_of("a") == {"x": 2, "y": 1}
    bought = RatingGraph.from_edges(edges("a{x=3,y=2,x=-1,y=-2,z=-4,w=0}"), kind="counts")
    assert bought.ratings_of("a") == {"x": 2}
    assert "Left out 3 pairs that returns cancel or that weigh nothing." in bought.notes


def test_edits_give_the_graph_that_a_fresh_read_would():
    rows = [("b", 2, 0, 1), ("d", 4, 3, 2), ("d", 2, 5, 3)]
    graph = RatingGraph.from_edges(rows).with_rating("a", 3, 0).with_rating("d", "4", 1)
    edited = graph.without_rating("d", 2).in_id_order().to_frame()
    assert edited.to_numpy()[:, :3].tolist() == [["a", 3, 0], ["b", 2, 0], ["d", 4, 1]]
    assert edited["time"][1] == 1 < edited["time"][2]


@pytest.mark.parametrize(("user", "item"), [("a", "te\0xt"), ("", 1), (None, 1)])
def test_an_id_that_cannot_join_its_side_is_refused(user, item):
    with pytest.raises(InputError):
        RatingGraph.from_edges([("a", 1)]).with_rating(user, item)


def test_networkx_algorithms_run_on_the_view():
    graph = RatingGraph.from_edges([*SAMPLE, ("loner", 1, 0.5)])
    view, plain = graph.nx, nx.Graph()
    for user, item, rating in graph.to_frame().itertuples(index=False):
        weight = max(0, ((rating - 0.5) / 4.5 - 0.25) / 0.75)
        plain.add_edge(("user", user), ("item", item), rating=rating, weight=weight)

    assert nx.is_bipartite(view) and nx.number_connected_components(view) == 2
    assert nx.pagerank(view) == approx(nx.pagerank(plain))
    assert dict(view.degree(weight="rating")) == dict(plain.degree(weight="rating"))
    start = ("user", "u00")
    assert nx.shortest_path_length(view, start) == nx.shortest_path_length(plain, start)
    assert nx.ego_graph(view, start).number_of_edges() == plain.degree(start)
    assert ("item", "100") not in view and "u00" not in view
    with pytest.raises(nx.NetworkXError):
        view.add_edge(start, ("item", 1))


def test_a_view_reads_back_as_the_same_graph():
    graph = RatingGraph.from_edges(edges("a{x,x,y} b{y}")).with_items({"x": {"title": "Ex"}})
    back = RatingGraph.from_networkx(graph.nx)
    assert back.to_frame().equals(graph.to_frame())
    assert (back.feedback, back.title("x")) == (graph.feedback, "Ex")


def test_a_stored_zero_survives_the_transpose():
    graph = RatingGraph.from_sparse(np.array([[0, np.nan], [4, 0]]))
    assert (graph.by_item.nnz, graph.weights.nnz, graph.evidence.nnz) == (3, 3, 1)
