"""Finding items and users, and listing a user's ratings, do not depend on the method."""

import pytest

import graphcf
from graphcf.model.results import FoundItem, RatedItem
from tests.graphs import edges

TITLES = {1: "Up", 2: "Superman", 3: "Upstream", 4: "ÉTÉ 100% 'up'"}


@pytest.fixture
def shop(serve):
    rated = edges("ada{1=4,2=5,3=4,5=1} Adam{2=5,3=5} bo{2=4,4=3}")
    graph = graphcf.RatingGraph.from_edges([(user, int(item), r) for user, item, r in rated])
    titled = graph.with_items({item: {"title": title} for item, title in TITLES.items()})
    return serve(graphcf.ItemKNN().fit(titled))


def test_a_whole_word_comes_before_its_beginning_and_that_before_a_part(shop):
    assert [found.item for found in shop.search_items(" UP")] == [1, 4, 3, 2]
    assert shop.search_items("up", n=1) == [FoundItem(1, "Up")]
    assert [found.item for found in shop.search_items("été 100% '")] == [4]
    assert [found.item for found in shop.search_items("1")] == [1, 4]
    assert shop.search_items(".*") == []


def test_a_link_and_the_derived_graphs_go_by_plain_ids(shop):
    items, link = shop.item_graph(), shop.explain_link(3, 2)
    assert items.nodes[2] == {"title": "Superman"} and "Adam" in shop.user_graph()["ada"]
    assert link.weight == pytest.approx(items[2][3]["weight"])
    assert (link.shared_users, link.follows, link.attributes) == (2, False, {})
    assert shop.explain_link(3, 4).weight == 0
    with pytest.raises(graphcf.UnknownIdError):
        shop.explain_link(99, 2)


def test_a_hidden_item_is_explained_as_hidden(shop):
    assert shop.explain("bo", 3).sentence.startswith("Upstream is recommended because")
    shop.hide([3])
    assert shop.explain("bo", 3).sentence.startswith("Upstream is hidden, so no list holds it.")


def test_what_is_new_is_found(shop):
    shop.rate("Nadia", 56, 5)
    assert shop.search_items("5") == [FoundItem(5, None), FoundItem(56, None)]
    assert shop.search_users("AD") == ["Adam", "Nadia", "ada"]
    assert shop.search_users("", n=1) == ["Adam"]


def test_a_users_ratings_are_listed_as_they_are_now(shop):
    shop.rate("ada", 5, 4.5)
    shop.unrate("ada", 2)
    rated = [(5, 4.5, None), (1, 4, "Up"), (3, 4, "Upstream")]
    assert shop.ratings_of("ada") == [RatedItem(*one, verb="rated") for one in rated]
    with pytest.raises(graphcf.UnknownIdError):
        shop.ratings_of("nobody")
