"""The slots of a shop and the rules of its lists, in both homes, on examples/shop."""

import csv
from collections import Counter, defaultdict

import pandas as pd
import pytest

import graphcf
from tests.datasets import ROOT

SHOP = ROOT / "examples" / "shop"
ORDERS = list(csv.DictReader((SHOP / "orders.csv").read_text().splitlines()))
PRODUCTS = {
    row["sku"]: row for row in csv.DictReader((SHOP / "products.csv").read_text().splitlines())
}
OWNED = {row["sku"] for row in ORDERS if row["customer_id"] == "c01"}
SLOTS = {
    "for you": lambda model, n, **options: model.recommend("c01", n, **options),
    "cart": lambda model, n, **options: model.recommend("c01", n, history=["TIN1"], **options),
    "session": lambda model, n, **options: model.recommend(n=n, session=["BAG1"], **options),
    "again": lambda model, n, **options: model.recommend("c01", n, repeats="only", **options),
    "similar": lambda model, n, **options: model.similar_items("BAG1", n, **options),
    "together": lambda model, n, **options: model.bought_together("TEA1", n, **options),
    "trending": lambda model, n, **options: model.trending(n, **options),
}


@pytest.fixture(params=["memory", pytest.param("neo4j", marks=pytest.mark.neo4j)])
def serve(request):
    def publish(model):
        store = request.getfixturevalue("store")
        store.write(model.graph)
        return store.publish(model, "shop")

    return publish if request.param == "neo4j" else lambda model: model


@pytest.fixture
def shop(serve):
    graph = graphcf.RatingGraph.read(SHOP / "orders.csv").with_items(SHOP / "products.csv")
    return serve(graphcf.fit(graph))


def items(results):
    return [one.item for one in results]


def capped(ranked, group, cap):
    taken = Counter()
    for item in ranked:
        taken[group(item)] += 1
        if taken[group(item)] <= cap:
            yield item


def category(item):
    return PRODUCTS[item]["category"]


def test_a_range_takes_dates_and_an_absent_value_gets_a_hint(shop):
    first, second, third = items(shop.trending(3))
    dates = {first: "2026-01-31", second: "2026-01-31 18:00:00", third: "never"}
    shop.set_items({item: {"expires": day} for item, day in dates.items()})
    assert items(shop.trending(where={"expires": {"max": "2026-01-31"}})) == [first, second]
    assert items(shop.trending(where={"expires": {"min": "2026-01-31T12:00"}})) == [second]
    with pytest.warns(graphcf.GraphcfWarning, match="did you mean 'never'"):
        assert shop.trending(where={"expires": "nevr"}) == []


def test_every_slot_takes_the_same_filters(shop):
    for name, slot in SLOTS.items():
        whole = items(slot(shop, 99))
        assert len(whole) > 4, name
        assert items(slot(shop, 3, offset=2)) == whole[2:5], name
        assert items(slot(shop, 99, exclude=whole[:2])) == whole[2:], name
        assert items(slot(shop, 99, among=whole[1::2])) == whole[1::2], name
        without = [item for item in whole if category(item) not in ("tea", "fees")]
        assert items(slot(shop, 99, where={"category": {"not": ["tea", "fees"]}})) == without, name
        spread = list(capped(whole, category, 2))
        assert items(slot(shop, 3, at_most={"category": 2}, offset=1)) == spread[1:4], name


def test_variety_skips_near_duplicates_and_keeps_the_order(shop):
    whole = items(shop.recommend(n=99, session=["BOX1", "BAG1"]))
    varied = items(shop.recommend(n=99, session=["BOX1", "BAG1"], variety=2))
    assert varied == [item for item in whole if item in varied]
    assert [item for item in varied if "BAG" in item] == [i for i in whole if "BAG" in i][:2]
    assert {"FLA1", "POT1", "SCA1"} < set(varied)
    assert items(shop.recommend(n=4, session=["BOX1", "BAG1"], variety=2)) == varied[:4]


def test_a_family_needs_no_titles(serve):
    likes = [(f"fan{k}", part) for k in range(30) for part in ("I", "II", "III")]
    likes += [(f"other{k}", f"film{(k + step) % 9}") for k in range(90) for step in (0, k // 9)]
    model = serve(graphcf.ItemKNN().fit(likes))
    assert items(model.trending(4))[:3] == ["I", "II", "III"]
    assert items(model.trending(99, variety=1)) == [
        i for i in items(model.trending(99)) if "II" not in i
    ]


def test_a_cap_counts_each_value_of_a_list(serve):
    genres = {1: ["War", "Drama"], 2: ["Drama"], 3: ["Comedy"], 4: ["Comedy", "Noir"], 6: ["Noir"]}
    graph = graphcf.RatingGraph.from_edges([(u, i) for i in range(1, 7) for u in range(7 - i)])
    model = serve(graphcf.fit(graph.with_items({i: {"genre": g} for i, g in genres.items()})))
    assert items(model.trending(at_most={"genre": 1})) == [1, 3, 5, 6]
    assert items(model.trending(where={"genre": {"in": "Comedy", "not": "Noir"}})) == [3]
    assert items(model.trending(where={"genre": {"not": "Drama"}})) == [3, 4, 5, 6]
    with pytest.raises(graphcf.InputError, match="did you mean 'genre'"):
        model.trending(at_most={"genres": 1})


def test_bought_together_counts_baskets_with_the_guests(shop):
    baskets = defaultdict(set)
    for row in ORDERS:
        baskets[row["order_id"]].add(row["sku"])
    assert any(not row["customer_id"] and row["sku"] == "TIN1" for row in ORDERS)
    for given in ({"POT1"}, {"TIN1", "TIN2"}):
        meetings, counts = Counter(), Counter()
        for basket in filter(given.intersection, baskets.values()):
            meetings.update(dict.fromkeys(basket - given, len(basket & given)))
            counts.update(basket - given)
        own = {item: sum(item in basket for basket in baskets.values()) for item in counts}
        scores = {item: meetings[item] / (own[item] + max(own.values()) ** 0.5) for item in own}
        found = shop.bought_together(given, 99)
        assert {one.item: one.score for one in found} == pytest.approx(scores)
        assert {one.item: one.baskets for one in found} == counts
    assert shop.bought_together("POT1")[0].title == "Steel tea strainer"
    for item in ("POT1", "CAN1"):
        shop.record("c02", item, basket="today")
    assert "CAN1" in items(shop.bought_together("POT1", 99))


def test_bought_together_gives_complements_and_neither_staples_nor_chance(serve):
    baskets = [["bananas", "milk"]] * 60 + [["spaghetti", "bananas", "milk", "sauce"]] * 6
    baskets += [["spaghetti", "bananas", "milk"]] * 3 + [["spaghetti", "thermos"], ["sauce"]]
    rows = [(f"u{at % 7}", item, at) for at, basket in enumerate(baskets) for item in basket]
    graph = graphcf.RatingGraph.from_frame(pd.DataFrame(rows, columns=["user", "item", "basket"]))
    found = serve(graphcf.Popular().fit(graph)).bought_together("spaghetti")
    assert items(found) == ["sauce", "bananas", "milk", "thermos"]


def test_bought_together_needs_baskets(serve):
    with pytest.raises(graphcf.UnsupportedError, match="basket="):
        serve(graphcf.fit(ROOT / "examples" / "ratings.csv")).bought_together("Dune")


def test_a_list_can_leave_out_what_a_user_has_or_hold_only_that(shop):
    assert set(items(shop.recommend("c01", 99, repeats="only"))) == OWNED
    whole = items(shop.trending(99))
    assert items(shop.trending(99, user="c01")) == [item for item in whole if item not in OWNED]
    assert items(shop.trending(99, user="c01", repeats="only")) == [i for i in whole if i in OWNED]
    assert not OWNED & set(items(shop.similar_items("TEA1", 99, user="c01")))


def test_what_is_ignored_is_neither_listed_nor_a_reason(shop):
    def reasons():
        return {
            why.node[1] for one in shop.recommend("c01", 99, reasons=None) for why in one.because
        }

    shop.hide(["POST", "NOT-YET"])
    assert "POST" in reasons()
    assert shop.hidden == ["NOT-YET", "POST"]
    shop.unhide("POST")
    shop.ignore("POST")
    assert shop.ignored == ["POST"]
    assert "POST" not in reasons()
    assert all("POST" not in items(slot(shop, 99)) for slot in SLOTS.values())
    shop.unignore("POST")
    assert "POST" in reasons()


def test_the_catalogue_is_live_and_a_new_product_joins_its_twins(shop):
    in_stock = {"where": {"in_stock": True}}
    best = shop.recommend("c01", **in_stock)[0].item
    new = {"title": "Jumbo bag foxes", "price": 4.5, "in_stock": True}
    shop.set_items({best: {"in_stock": False, "price": None}, "BAG6": new})
    assert best not in items(shop.recommend("c01", 99, **in_stock))
    assert shop.attributes_of(best).keys() == {"title", "category", "in_stock"}
    assert items(shop.search_items("foxes")) == ["BAG6"]

    shop.record("c02", "TEA1")
    assert shop.freshness().events == 1
    shop.update()
    assert shop.freshness().events == 0
    assert set(items(shop.similar_items("BAG6", 5))) == {f"BAG{k}" for k in range(1, 6)}
    assert "BAG6" in items(shop.similar_items("BAG1", 10))
    sentence = shop.explain(history=["BAG1"], item="BAG6").sentence
    assert "jumbo" in sentence and "price" not in sentence and "stock" not in sentence


def test_every_users_list_can_come_with_titles_and_sentences(shop):
    rows = shop.recommend_all(2, users=["c01", "c02"], sentences=True, offset=1)
    expected = [one for user in ("c01", "c02") for one in shop.recommend(user, 3)[1:]]
    assert rows["rank"].tolist() == [2, 3, 2, 3]
    assert rows.title.tolist() == [one.title for one in expected]
    assert rows.sentence.tolist() == [one.sentence for one in expected]
    for options in ({"offset": 1, "variety": 1}, {"repeats": "only"}):
        plain = shop.recommend_all(4, users=["c01", "c02"], **options)
        listed = [item for u in ("c01", "c02") for item in items(shop.recommend(u, 4, **options))]
        assert plain["item"].tolist() == listed


def test_tiny_scores_keep_their_order(serve):
    places = {"far": 0.9, "middle": 0.5, "near": 0.2}  # 100, 56 and 22 km from the origin
    likes = [("ada", "home"), *((user, item) for user in "xy" for item in ("home", *places))]
    graph = graphcf.RatingGraph.from_edges(likes)
    graph = graph.with_items({item: {"lat": north, "lon": 0} for item, north in places.items()})
    found = serve(graphcf.ItemKNN().fit(graph)).recommend("ada", near=(0, 0), decay=0.5)
    assert [(one.item, one.fallback) for one in found] == [(i, False) for i in reversed(places)]


def test_search_takes_titles_as_people_type_them(serve):
    titles = [
        "Matrix Reloaded, The (2003)",
        "Matrix, The (1999)",
        "Schindler's List (1993)",
        "WALL·E (2008)",
        "Wall Street (1987)",
        "WHITE HANGING HEART T-LIGHT HOLDER",
        "Amélie (2001)",
    ]
    graph = graphcf.RatingGraph.from_edges([(u, i) for i in range(7) for u in range(7 - i)])
    model = serve(graphcf.fit(graph.with_items({i: {"title": t} for i, t in enumerate(titles)})))
    typed = {"the matrix": 1, "matrix 1999": 1, "matirx reloaded": 0, "schindlers list": 2}
    typed |= {"wall-e": 3, "heart holder": 5, "holder hea": 5, "amelie": 6, "4": 4}
    assert {text: model.search_items(text)[0].item for text in typed} == typed
    assert items(model.search_items("matrix")) == [1, 0]
    assert model.search_items('title:"x" OR (') == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"varietty": 2}, "did you mean 'variety'"),
        ({"variety": 0}, "variety must be a whole number from 1"),
        ({"offset": -1}, "offset must be a whole number from 0"),
        ({"repeats": "yes"}, "true, false or 'only'"),
        ({"at_most": 3}, "such as"),
        ({"where": {"genre": {"nor": "War"}}}, "'in', 'not'"),
        ({"history": ["Dune"], "session": ["Up"]}, "not both"),
    ],
)
def test_a_mistaken_option_is_named(options, cause):
    with pytest.raises(graphcf.InputError, match=cause):
        graphcf.Popular().fit(ROOT / "examples" / "ratings.csv").recommend("ada", **options)
