"""Frames, edges, matrices and NetworkX graphs."""

from datetime import UTC, date, datetime

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.sparse import coo_array, csr_matrix

from graphcf import InputError, RatingGraph
from tests.read.edges import RATINGS, ROWS, edges

FRAME = pd.DataFrame(ROWS, columns=["user", "item", "rating"])
PIVOT = FRAME.pivot(index="user", columns="item", values="rating")
FRAMES = {
    "pandas": FRAME,
    "shuffled": FRAME.iloc[[2, 0, 1]],
    "unnamed": pd.DataFrame(ROWS),
    "indexed": FRAME.set_index(["user", "item"]),
    "categories": FRAME.astype("category"),
    "nullable": FRAME.convert_dtypes(),
    "objects": FRAME.assign(rating=["4.5", 0, 2.0]),
    "pivot": PIVOT,
    "unnamed pivot": PIVOT.rename_axis(index=None, columns=None),
    "arrow": pa.table(FRAME),
    "polars": pl.from_pandas(FRAME),
    "lazy polars": pl.from_pandas(FRAME).cast({"item": pl.Categorical}).lazy(),
}


@pytest.mark.parametrize("name", FRAMES)
def test_every_frame_gives_the_same_ratings(name):
    assert edges(RatingGraph.from_frame(FRAMES[name])) == RATINGS


def test_a_gap_does_not_turn_ids_into_floats():
    frame = pd.DataFrame({"user": [17850, None], "item": [1, 2], "rating": np.float32([0.1, 1])})
    graph = RatingGraph.from_frame(frame)
    assert edges(graph) == {(17850, 1): 0.1}
    assert graph.notes[1:] == ("Left out 1 row with no user.",)


def test_a_wide_frame_takes_its_ids_from_its_index():
    frame = pd.DataFrame([[5, None], [1, 2]], index=[70, 80], columns=["x", "y"])
    expected = {(70, "x"): 5, (80, "x"): 1, (80, "y"): 2}
    assert edges(RatingGraph.from_frame(frame, wide=True)) == expected


@pytest.mark.parametrize(
    "day",
    [86400, date(1970, 1, 2), datetime(1970, 1, 2, tzinfo=UTC), np.datetime64("1970-01-02", "ns")],
)
def test_times_of_any_type(day):
    graph = RatingGraph.from_edges([("ada", "Dune", None, day)])
    assert (graph.kind, graph.times.tolist()) == ("unary", [86400])


def test_edges_take_bools_numpy_scalars_and_gaps():
    given = [(np.int64(7), "x", True), ["7", "y", np.float32(0)], (8.0, "NA", float("nan"))]
    graph = RatingGraph.from_edges(iter([*given, (9, "x", None)]))
    assert edges(graph) == {(7, "x"): 1, (7, "y"): 0}
    assert (list(graph.users), list(graph.items)) == ([7, 8, 9], ["NA", "x", "y"])


def test_edges_in_words():
    graph = RatingGraph.from_edges([("a", "x", "good")], scale=["poor", "fair", "good"])
    assert edges(graph) == {("a", "x"): 3}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([], "no edges"),
        (["ax"], r"edge 1 is \('ax',\)"),
        ([("a", "x", 1), ("a", "y")], "edge 2 has 2 parts"),
        ([("a", "x", 1), ("a", "y", np.inf)], "edge 2: 'inf' .* is infinite"),
    ],
)
def test_bad_edges(given, message):
    with pytest.raises(InputError, match=message):
        RatingGraph.from_edges(given)


STORED = coo_array(([2, 0, 4.5], ([0, 1, 1], [1, 0, 1])))


@pytest.mark.parametrize("matrix", [STORED, csr_matrix(STORED), np.array([[np.nan, 2], [0, 4.5]])])
def test_a_stored_zero_is_a_rating(matrix):
    assert edges(RatingGraph.from_sparse(matrix)) == {(0, 1): 2, (1, 0): 0, (1, 1): 4.5}
    named = RatingGraph.from_sparse(matrix, ["bob", "ada"], ["Good, Bad", "Amélie"])
    assert edges(named) == RATINGS


@pytest.mark.parametrize(
    ("matrix", "users", "message"),
    [
        (STORED, ["ada"], "2 users, but 1"),
        (STORED, [7, "7"], "7 occurs twice"),
        (np.array([[1, np.inf]]), None, "row 0, column 1"),
        (np.ones(3), None, "two dimensions"),
    ],
)
def test_bad_matrices(matrix, users, message):
    with pytest.raises(InputError, match=message):
        RatingGraph.from_sparse(matrix, users)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_networkx_sides_come_from_tags_marks_or_users(kind):
    tagged, plain = kind(), kind()
    tagged.add_edges_from((("item", i), ("user", u), {"rating": r}) for u, i, r in ROWS)
    plain.add_weighted_edges_from(ROWS)
    assert edges(RatingGraph.from_networkx(tagged)) == RATINGS
    assert edges(RatingGraph.from_networkx(plain, users=["ada", "bob"])) == RATINGS
    with pytest.raises(InputError, match="cannot tell whether the node 'ada'"):
        RatingGraph.from_networkx(plain)
    nx.set_node_attributes(plain, {n: int(n not in ("ada", "bob")) for n in plain}, "bipartite")
    assert edges(RatingGraph.from_networkx(plain)) == RATINGS


def test_networkx_nodes_keep_their_attributes_and_friends_are_not_ratings():
    given = nx.Graph([(("user", 1), ("item", 1)), (("user", 1), ("user", 2))])
    given.add_node(("item", 0), title="Dune", genre=("Sci-Fi",), year=np.int64(2021))
    graph = RatingGraph.from_networkx(given)
    assert (edges(graph), list(graph.users)) == ({(1, 1): 1}, [1, 2])
    assert graph.item_attributes == {0: {"title": "Dune", "genre": ["Sci-Fi"], "year": 2021}}
    assert graph.friends == {1: {2: 1}, 2: {1: 1}}


def test_parallel_edges_add_up_but_mirrored_ones_do_not():
    given = nx.MultiGraph([("ada", "mug", {"plays": 2}), ("ada", "mug", {"plays": 3})])
    for form in (given, given.to_directed()):
        graph = RatingGraph.from_networkx(form, users=["ada"], rating="plays")
        assert edges(graph) == {("ada", "mug"): 5}
    with pytest.raises(InputError, match="did you mean 'plays'"):
        RatingGraph.from_networkx(given, users=["ada"], rating="play")


def test_an_array_or_a_dict_is_never_read_as_what_it_is_not():
    rows = [[1, 10, 5], [2, 10, 4]]
    assert edges(RatingGraph.of(np.array(rows, object))) == {(1, 10): 5, (2, 10): 4}
    assert edges(RatingGraph.of(np.array([[5, np.nan], [np.nan, 4]]))) == {(0, 0): 5, (1, 1): 4}
    with pytest.raises(InputError, match="a matrix or a row for each rating"):
        RatingGraph.of(np.array(rows))
    with pytest.raises(InputError, match="not dict"):
        RatingGraph.of({(1, 10): 5})


def test_a_period_stands_for_its_first_moment():
    frame = pd.DataFrame({"user": [1], "item": [2], "time": [pd.Period("1970-02")]})
    assert RatingGraph.from_frame(frame).times.tolist() == [31 * 86_400]
