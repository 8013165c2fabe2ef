"""Content, demographic, social and the hybrid, against their formulas written out densely."""

import networkx as nx
import numpy as np
import pytest
from pytest import approx

import graphcf
from graphcf import RatingGraph
from graphcf.methods.neighbours.attributes import vectors_of
from tests.graphs import SAMPLE, edges

FILMS = {
    "Alien": {"director": "Scott", "genre": ["Sci-Fi", "Horror"]},
    "Dune": {"director": "Villeneuve", "genre": ["Sci-Fi"]},
    "Legend": {"director": "Scott", "genre": ["Fantasy"]},
    "Prometheus": {"director": "Scott", "genre": ["Sci-Fi"]},
    "Solaris": {"genre": ["Sci-Fi"]},
    "Up": {"genre": ["Family"]},
}


def scores(model, user):
    return {one.item: one.score for one in model.recommend(user, 100, fill=False)}


def test_content_is_the_cosine_of_rarities_with_a_path_for_each_attribute():
    model = graphcf.Content().fit(RatingGraph.from_edges(edges("a{Alien} b{Up}")).with_items(FILMS))
    scott, sci_fi = np.log(7 / 3), np.log(7 / 4)
    norm = np.hypot(scott, sci_fi)
    expected = {"Prometheus": 1, "Legend": scott / norm, "Dune": sci_fi / norm}
    assert scores(model, "a") == approx({**expected, "Solaris": sci_fi / norm})
    (reason,) = model.explain("a", "Prometheus").reasons
    assert [(path.nodes[2], path.contribution) for path in reason.paths] == [
        (("attribute", "director: Scott"), approx(scott**2 / norm**2)),
        (("attribute", "genre: Sci-Fi"), approx(sci_fi**2 / norm**2)),
    ]
    assert model.recommend("a")[-2].sentence == "because you picked Alien, also Sci-Fi"


def test_a_matrix_of_attributes_is_the_same_as_lists(tmp_path):
    (tmp_path / "q.txt").write_text("1 0 1\n1 1 0\n0 1 0\n0 0 1\n")
    lists = {1: ["p", "r"], 2: ["p", "q"], 3: ["q"], 4: ["r"]}
    graph = RatingGraph.from_edges([("a", 1), ("b", 3)])
    from_matrix = graph.with_items(tmp_path / "q.txt", id=False, columns=["p", "q", "r"])
    from_lists = graph.with_items({item: {"skill": own} for item, own in lists.items()})
    found, expected = (scores(graphcf.Content().fit(one), "a") for one in (from_matrix, from_lists))
    assert found == approx(expected)
    assert found.keys() == {2, 4}


def test_numbers_are_banded_and_ids_are_no_attributes():
    items = {at: {"year": 1950 + at // 2, "imdb": 7000 + at} for at in range(80)}
    model = graphcf.Content().fit(RatingGraph.from_edges([("a", 0)]).with_items(items))
    assert scores(model, "a").keys() == set(range(1, 10))
    assert model.recommend("a")[0].sentence.endswith("with a similar year")


def test_demographic_needs_no_rating_of_yours():
    people = {"a": {"job": "pilot", "town": "Ely"}, "b": {"job": "pilot"}, "c": {"town": "Ely"}}
    graph = RatingGraph.from_edges(edges("b{x,y} c{y,z} d{w}")).with_users(people)
    half = 0.5**0.5
    assert scores(graphcf.Demographic().fit(graph), "a") == approx(
        {"y": 2 * half, "x": half, "z": half}
    )
    assert scores(graphcf.Demographic(attributes="town").fit(graph), "a") == approx(
        {"y": 1, "z": 1}
    )


def test_social_sums_the_walks_that_do_not_come_back():
    rng, graph = np.random.default_rng(0), RatingGraph.from_edges(SAMPLE)
    trust = rng.integers(1, 4, (24, 24)) * (rng.random((24, 24)) < 0.1) * (1 - np.eye(24))
    pairs = [(graph.users[a], graph.users[b], trust[a, b]) for a, b in np.argwhere(trust)]
    step = trust / np.maximum(trust.sum(axis=1, keepdims=True), 1)
    reached = expected = step
    for _ in range(2):
        reached = 0.5 * reached @ step * (1 - np.eye(24))
        expected = expected + reached
    model = graphcf.Social(hops=3, fade=0.5).fit(graph.with_friends(pairs))
    assert model.shape.links.matrix.toarray() == approx(expected)
    paths = dict(nx.shortest_path_length(nx.DiGraph([pair[:2] for pair in pairs])))
    for (_, user), (side, friend), hops in model.nx.edges(data="hops"):
        assert side == "item" or hops == paths[user][friend]


def test_friends_come_from_files_and_from_networkx(tmp_path):
    (tmp_path / "trust.csv").write_text("source,target\n1,2\n2,1\n2,3\n3,2\n")
    network = nx.Graph([(1, 2), (2, 3), (3, "x")])
    from_file = RatingGraph.from_edges([(3, "x")]).with_friends(tmp_path / "trust.csv")
    expected = {1: {2: 1}, 2: {1: 1, 3: 1}, 3: {2: 1}}
    assert (
        from_file.friends == RatingGraph.from_networkx(network, users=[1, 2, 3]).friends == expected
    )
    assert scores(graphcf.Social(hops=2, fade=1).fit(from_file), 1) == {"x": 0.5}


@pytest.mark.parametrize(
    "text", ["Weight;Friend ID;User ID\n2;b;a\n", "a b 2\n", "since,from,to,trust\n2020,a,b,2\n"]
)
def test_the_columns_of_friends_are_found(text, tmp_path):
    (tmp_path / "friends.csv").write_text(text)
    graph = RatingGraph.from_edges([("a", "x")]).with_friends(tmp_path / "friends.csv")
    assert graph.friends == {"a": {"b": 2}}


def test_a_hybrid_reaches_cold_items_and_users_and_leaves_the_warm_alone():
    graph = RatingGraph.from_edges(SAMPLE)
    plain = graphcf.fit(graph)
    liked = max(graph.ratings_of("u00"), key=graph.ratings_of("u00").get)
    graph = graph.with_items({liked: {"director": "Scott"}, 7: {"director": "Scott"}})
    crowd = ["u06", "u07", "u18"]  # fewer people would give one of them away
    graph = graph.with_users({user: {"job": "pilot"} for user in [*crowd, "twin"]})
    model = graphcf.Hybrid().fit(graph.with_friends([("fan", user) for user in crowd]))
    found = scores(model, "u00")
    assert found.pop(7) > 0
    assert found == approx(scores(plain, "u00"))
    assert "also directed by Scott" in str(model.explain("u00", 7))
    assert model.recommend(history=[7])[0].item == liked
    assert "popular with people like you" in model.recommend("twin")[0].sentence
    assert "in your circle" in model.recommend("fan")[0].sentence
    assert model.similar_items(105) == plain.similar_items(105)


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        (graphcf.Content(), "--items"),
        (graphcf.Content(attributes=["genre"]), "no item has the attribute 'genre'"),
        (graphcf.Demographic(), "--users"),
        (graphcf.Social(), "--friends"),
        (graphcf.Ridge(half_life=7), "needs the ratings' times"),
    ],
)
def test_missing_side_data_is_named(method, cause):
    with pytest.raises(graphcf.InputError, match=cause):
        method.fit(SAMPLE)


def test_a_saved_model_keeps_its_side_data(tmp_path):
    (tmp_path / "r.csv").write_text(
        "user,item,rating,date,mood\na,Alien,5,2024-01-01,sad\na,Alien,3,2024-01-09,glad\n"
        "b,Dune,4,2024-01-19,\n"
    )
    graph = RatingGraph.read(tmp_path / "r.csv", context="mood").with_items(FILMS)
    model = graphcf.Content(half_life=9).fit(graph.with_friends([("a", "b")]))
    model.hide("Legend")
    model.save(tmp_path / "m.graphcf")
    loaded = graphcf.load(tmp_path / "m.graphcf")
    best = loaded.recommend("a", context={"mood": "sad"})[0]
    assert (best.item, best.score) == ("Prometheus", approx(0.25))
    assert (loaded.hidden, loaded.graph.friends) == (["Legend"], {"a": {"b": 1}})
    assert graphcf.fit(loaded.graph).hidden == ["Legend"]


@pytest.mark.parametrize("people", [1, 2, 3])
def test_a_hybrid_needs_three_people_behind_a_cold_user(people):
    others = ["u06", "u07", "u18"][:people]
    graph = RatingGraph.from_edges(SAMPLE).with_friends([("fan", user) for user in others])
    pilots = {user: {"job": "pilot"} for user in [*others, "twin"]}
    model = graphcf.Hybrid().fit(graph.with_users(pilots))
    for user in ("fan", "twin"):
        assert all(one.fallback for one in model.recommend(user)) == (people < 3)


def test_words_years_and_codes_make_items_alike_and_prices_and_counters_do_not():
    catalogue = {
        item: {
            "title": f"The {['red', 'blue'][item % 2]} mug, 2 of them",
            "blurb": "a fine thing to have for tea"
            if item < 2
            else f"nothing to say on number {item}",
            "aisle_id": item % 20,
            "year": 1990 + item % 2,
            "unitPrice": item % 3,
            "in_stock": True,
            "books_count": item % 2,
            "length": item % 30 + 0.5,
        }
        for item in range(60)
    }
    graph = RatingGraph.from_edges([("ada", 0)]).with_items(catalogue)
    labels = vectors_of(graph, "item").labels
    assert {label.partition(":")[0] for label in labels} == {"aisle_id", "year", "word"}
    assert {"word: mug", "word: red", "word: tea", "aisle_id: 19"} < set(labels)
    assert not {"word: the", "word: 2", "word: for"} & set(labels)
    assert vectors_of(graph, "item", ["unitPrice"]).labels == [f"unitPrice: {n}" for n in range(3)]
