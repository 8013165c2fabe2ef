import pandas as pd
import pytest

import graphcf
from graphcf import InputError, ItemKNN, RatingGraph, UserKNN
from graphcf.graph import Feedback
from graphcf.model.explain.attribution import Attribution, Step, Trend, item_reason
from graphcf.model.explain.picture import picture
from graphcf.model.explain.table import term_rows
from graphcf.model.explain.wording import WORDING
from graphcf.model.results import Recommendation
from tests.datasets import data_file
from tests.graphs import TEXTBOOK_EDGES, edges


def shop(*rows):
    return RatingGraph.from_frame(pd.DataFrame(rows, columns=["user", "item", "event", "quantity"]))


def listed(*terms, **attribution):
    """An entry for "cup" from (item, the user's edge, kind of link, contribution)."""
    reasons = [
        item_reason(("user", "a"), item, "cup", own, Step(kind, 1.0), contribution, None)
        for item, own, kind, contribution in terms
    ]
    found = Attribution(reasons=reasons, **attribution)
    feedback = Feedback("counts", event="purchase")
    return Recommendation.of("cup", 1.0, found, title=None, feedback=feedback, fallback=False)


def own(**fields):
    return Step("rated", 1.0, 1.0, **fields)


@pytest.fixture(scope="module")
def films():
    graph = RatingGraph.read(data_file("ml-latest-small/ratings.csv"))
    return graph.with_items(data_file("ml-latest-small/movies.csv"))


def test_the_verb_is_that_of_the_event_and_a_quantity_is_no_liking():
    rows = [("a", "mug", "purchase", 4104), ("a", "pot", "view", 1), ("a", "jug", "cart", 1)]
    rows += [("b", item, "purchase", 1) for item in ("mug", "pot", "jug", "cup")]
    model = ItemKNN().fit(shop(*rows))
    assert model.explain("a", "cup").sentence == (
        "cup is recommended because you bought mug, you added jug to the cart, and you viewed pot."
    )


def test_a_neighbour_who_only_viewed_is_not_said_to_have_bought():
    graph = shop(("a", "mug", "purchase", 1), ("b", "mug", "purchase", 1), ("b", "cup", "view", 1))
    assert UserKNN().fit(graph).recommend("a")[0].sentence == "because someone like you viewed it"


def test_counts_are_never_called_ratings():
    graph = RatingGraph.from_edges(edges("a{x=40,y=2} b{x=30,y=4,z=9} c{w=1}"), kind="counts")
    model = ItemKNN(task="rating", similarity="cosine").fit(graph)
    assert model.explain("a", "w").sentence.startswith("Nothing in your history leads to w")
    predicted = model.explain("a", "z", task="rating").sentence
    assert "is predicted at a count of" in predicted and "×" not in predicted


@pytest.mark.parametrize(
    ("entry", "sentence"),
    [
        (listed(("mug", own(verb="viewed", recency="just"), "link", 1)), "you just viewed mug"),
        (listed(("mug", own(recency="last"), "link", 1)), "you bought mug last time"),
        (listed(("mug", own(), "follows", 1)), "it often comes after mug, which you bought"),
        (
            listed(("mug", own(recency="last"), "link", 2), ("pot", own(), "follows", 1)),
            "you bought mug and pot",
        ),
        (listed(("mug", own(), "link", 99), ("pot", own(), "link", 1)), "you bought mug"),
        (listed(("cup", own(times=6), "repeat", 1)), "you have bought it 6 times"),
        (listed(("cup", own(), "repeat", 1)), "you have bought it before"),
        (listed(baseline=1, trend=Trend(3, 7)), "it is rising this week"),
        (listed(baseline=1, trend=Trend(3, 400)), "it is rising lately"),
        (
            listed(("mug", own(), "link", 0.3), baseline=0.7, trend=Trend(0.9, 7)),
            "it is popular, and you bought mug",
        ),
        (
            listed(("mug", own(), "link", 2), ("pot", own(), "link", -1)),
            "you bought mug, although you bought pot, which counts against it",
        ),
    ],
)
def test_each_kind_of_term_has_its_words(entry, sentence):
    assert entry.sentence == f"because {sentence}"


def test_a_fallback_says_so():
    model = ItemKNN().fit(edges("a{x} b{y}"))
    assert model.recommend("a")[0].sentence == "a popular choice"
    assert "fallback" in model.explain("a", "y").sentence


def test_a_reason_names_one_attribute_and_no_codes_dates_or_flags():
    rare = {"maker_id": "x7", "supplier": "Acme", "expires": "2030-01-01", "tags": ["t173"]}
    rare |= {"organic": "yes", "director": "Ridley Scott", "country": "UK"}
    items = {"x": rare, "y": rare, "z": {"country": "UK"}, "w": {"country": "FR"}}
    model = graphcf.Content().fit(RatingGraph.from_edges(edges("a{x} b{z}")).with_items(items))
    assert model.recommend("a")[0].sentence == "because you picked x, also directed by Ridley Scott"


def test_several_values_of_that_attribute_are_named():
    genres = {"genre": ["Action", "Comedy", "Drama"]}
    graph = RatingGraph.from_edges(edges("a{x} b{z}")).with_items({"x": genres, "y": genres})
    why = graphcf.Content().fit(graph).explain("a", "y")
    assert "also Action, Comedy and Drama" in why.sentence
    assert "also Action, Comedy and Drama" in picture(why)


def test_shared_words_are_named_and_prices_and_counters_are_not():
    titles = ["Red jumbo bag", "Blue jumbo bag", "Teapot", "Candle"]
    items = {
        name: {"title": title, "price": 1.95, "books_count": 102}
        for name, title in zip("xyzw", titles, strict=True)
    }
    model = graphcf.Content().fit(RatingGraph.from_edges(edges("a{x} b{z}")).with_items(items))
    assert [one.sentence for one in model.recommend("a", fill=False)] == [
        "because you picked Red jumbo bag, with the words “jumbo” and “bag” in common"
    ]


def test_the_textbooks_prediction_is_worked_term_by_term():
    model = UserKNN.textbook(k=2).fit(RatingGraph.from_edges(TEXTBOOK_EDGES))
    assert model.explain(3, 1, limit=1, task="rating").formula == (
        "2 + (0.9385 × (6 − 4.8) + 0.8944 × (7 − 5.5)) / (0.9385 + 0.8944) = 3.346"
    )


def test_an_application_can_reword_one_answer_or_all(monkeypatch):
    best = ItemKNN().fit(edges("a{x=5,y=5} b{x=5,y=4,z=5}")).recommend("a")[0]
    german = {"because": "weil {reasons}", "you": "dir {did}", "list": "{first} und {last}"}
    german["liked"] = "{items} gefallen haben"
    assert best.worded(german) == "weil dir x (5★) und y (5★) gefallen haben"
    assert best.sentence.startswith("because")
    monkeypatch.setitem(WORDING, "because", "since {reasons}")
    assert best.sentence.startswith("since you liked")


@pytest.mark.parametrize(
    ("phrases", "message"),
    [
        ({"becuase": "as {reasons}"}, "did you mean 'because'"),
        ({"because": "as {why}"}, "no field 'why'; it has reasons"),
        ({"because": "as {reasons"}, "malformed"),
    ],
)
def test_a_wrong_phrase_is_named(phrases, message):
    with pytest.raises(InputError, match=message):
        listed().worded(phrases)


def test_a_film_that_is_not_recommended_names_what_counts_against_it(films):
    model = graphcf.Factors().fit(films, "ranking")
    whole, short = (model.explain(15, 3, limit) for limit in (None, 10))
    worst = min(whole.reasons, key=lambda reason: reason.contribution)
    assert whole.score < 0
    assert f"not recommended, because you liked {worst.title}" in short.sentence


def test_a_prediction_names_its_start_and_puts_what_lowers_it_after_although(films):
    because, although = str(graphcf.fit(films, "rating").explain(15, 593, task="rating")).split(
        "although"
    )
    assert "3.99★, up from a starting point of 3.9★" in because
    assert "Memento" in although and "Memento" not in because


def test_a_film_that_the_user_gave_few_stars_is_not_called_recommended(films):
    sentence = ItemKNN().fit(films).explain(15, 4226).sentence
    assert sentence.startswith("You have already rated Memento (2000) (1.5★)")
    assert "recommended" not in sentence


def test_a_chain_runs_from_the_user_and_each_link_has_its_own_count(films):
    why = graphcf.Horting().fit(films).explain(15, 7153, limit=2)
    for reason, row in zip(why.reasons, term_rows(why), strict=False):
        _, between, neighbour, _ = (label for _, label in reason.paths[0].nodes)
        rated = [films.ratings_of(user).keys() for user in (15, between, neighbour)]
        first, second = len(rated[0] & rated[1]), len(rated[1] & rated[2])
        assert row["reason"].endswith("reached through 1 other person")
        assert row["path"].index(f" {first:,} items") < row["path"].index(f" {second:,} items")
