"""Search finds titles as people type them, with the same results in both homes."""

import time

import pytest

import graphcf
from graphcf.cli.titles import item_ids
from graphcf.model.results import FoundItem

TITLES = [  # the most popular first
    "Godfather, The (1972)",
    "Rocky Balboa (2006)",
    "Amazing Spider-Man, The (2012)",
    "Batman Begins (2005)",
    "Mr. Smith Goes to Washington (1939)",
    "Back to the Future Part II (1989)",
    "300: Rise of an Empire (2014)",
    "Spider-Man (2002)",
    "Godfather: Part II, The (1974)",
    "Mr. & Mrs. Smith (2005)",
    "300 (2007)",
    "Gone with the Wind (1939)",
    "Lord of the Rings, The (1978)",
    "Back to the Future (1985)",
    "SET OF 3 CAKE TINS",
    "東京物語",
    "Брат 2",
    "Batman (1989)",
    "Rocky II (1979)",
    "E.T. the Extra-Terrestrial (1982)",
    "Ocean's Eleven (2001)",
    "Smørrebrød and Beer",
    "To Be or Not to Be (1942)",
    "दिल से",
]
IDS = dict(zip(TITLES, range(300, 400), strict=False))
TYPED = {
    "spiderman": "Spider-Man (2002)",
    "spiderman 2012": "Amazing Spider-Man, The (2012)",
    "spiderm": "Spider-Man (2002)",
    "bat man": "Batman (1989)",
    "godfather 2": "Godfather: Part II, The (1974)",
    "thegodfather": "Godfather, The (1972)",
    "rocky 2": "Rocky II (1979)",
    "брат ii": "Брат 2",
    "oceans 11": "Ocean's Eleven (2001)",
    "mr and mrs smith": "Mr. & Mrs. Smith (2005)",
    "mrandmrssmith": "Mr. & Mrs. Smith (2005)",
    "smorrebrod & beer": "Smørrebrød and Beer",
    "300": "300 (2007)",
    "Gone with the Wind": "Gone with the Wind (1939)",
    "The Lord of the Rings": "Lord of the Rings, The (1978)",
    "to be or not to be": "To Be or Not to Be (1942)",
    "set of three cake tins": "SET OF 3 CAKE TINS",
    "et": "E.T. the Extra-Terrestrial (1982)",
    "東京物語": "東京物語",
    "物語": "東京物語",
    "दिल": "दिल से",
}


@pytest.fixture(scope="module")
def fitted():
    edges = [(user, item) for item in IDS.values() for user in range(330 - item)]
    titles = {item: {"title": title} for title, item in IDS.items()}
    return graphcf.Popular().fit(graphcf.RatingGraph.from_edges(edges).with_items(titles))


def test_a_title_is_found_as_people_type_it(serve, fitted):
    model = serve(fitted)
    assert {text: model.search_items(text)[0].title for text in TYPED} == TYPED
    for text in (*TYPED, "the", "r", "", "(" * 5, "ab" * 5000):
        assert model.search_items(text, 30) == fitted.search_items(text, 30)
    assert item_ids(model, ["Back to the Future"], partly=False) == [IDS[TITLES[13]]]


def test_an_exact_title_beats_an_id_and_that_beats_the_rest(serve, fitted):
    found = serve(fitted).search_items("300")
    assert [item.title for item in found] == [TITLES[10], TITLES[0], TITLES[6]]


def test_a_new_title_is_found_at_once(serve, fitted, monkeypatch):
    monkeypatch.setattr("graphcf.neo4j.query.search.KEPT_SECONDS_PER_TITLE", 60)
    model = serve(fitted)
    assert model.search_items("solaris") == []
    model.set_items({300: {"title": "Solaris"}, 9: {"title": "Solaris 2"}})
    assert model.search_items("solaris") == [FoundItem(300, "Solaris"), FoundItem(9, "Solaris 2")]


def test_the_titles_that_an_owner_writes_in_neo4j_are_found(publish, fitted):
    model = publish(fitted)
    assert model.search_items("1917") == []
    publish.store.driver.execute_query(
        "MATCH (old:Item {itemId: 300}) SET old.title = 1917 CREATE (:Item {itemId: 19170})"
    )
    time.sleep(0.01)  # for which a hundred titles are kept
    assert model.search_items("1917") == [FoundItem(300, "1917"), FoundItem(19170, None)]
