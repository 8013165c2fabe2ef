"""What an owner can do to a list, on a small grocery with a planted rhythm, in both homes."""

import json
import random
import time
from copy import copy
from functools import cache

import pandas as pd
import pytest
from pytest import approx

import graphcf
from graphcf.events.changes import Event
from graphcf.model.explain.picture import picture
from graphcf.model.explain.table import term_rows
from graphcf.model.serialisation import as_json
from tests.contract.checks import assert_same, items_of

DAY, START, LAST_DAY = 86_400, 1_700_006_400, 181
KINDS = {
    "dairy": ["milk", "butter", "cheese"],
    "cleaning": ["detergent", "sponge"],
    "pasta": ["spaghetti", "penne", "sauce"],
    "hoodie": ["hoodie-s", "hoodie-m", "hoodie-l"],
    "pharmacy": ["test-kit", "vitamins"],
    "fruit": ["bananas", "apples"],
}
KIND_OF = {item: kind for kind, items in KINDS.items() for item in items}
ADAS_DAYS = {
    "milk": range(0, 172, 9),  # so last on day 171
    "detergent": [60, 120, 180],
    "test-kit": [175],
    "hoodie-m": [30],
}
LONG_LIST = 99


def noon(day):
    return START + day * DAY + DAY // 2


def orders():
    rng = random.Random(0)
    rows = [("ada", item, noon(day)) for item, days in ADAS_DAYS.items() for day in days]
    for user in range(30):
        usual = rng.sample(sorted(KIND_OF), 6) + ["test-kit", "vitamins"] * (user % 3 == 0)
        days = rng.sample(range(LAST_DAY), 4)
        rows += [(f"u{user}", item, noon(day)) for day in days for item in rng.sample(usual, 3)]
    rows.append(("u0", "bananas", noon(LAST_DAY)))
    return pd.DataFrame(rows, columns=["user", "item", "time"]).assign(event="purchase")


@cache
def grocery():
    catalogue = {
        item: {"title": f"The {item}", "kind": kind, "store": "AB"[len(item) % 2]}
        for item, kind in KIND_OF.items()
    }
    return graphcf.RatingGraph.from_frame(orders()).with_items(catalogue)


@cache
def fitted(method=graphcf.Ridge):
    return method().fit(grocery())


@pytest.fixture
def shop(serve):
    return serve(fitted(), grocery())


def scores_of(results):
    return {result.item: result.score for result in results}


def assert_terms_add_up(results):
    for result in results:
        reasons = sum(reason.contribution for reason in result.because)
        assert result.baseline + reasons + result.remainder == approx(result.score)


def test_rerank_returns_every_item_and_keeps_the_order_where_there_is_no_evidence(shop):
    scores = scores_of(shop.recommend("ada", LONG_LIST, repeats=True, fill=False))
    shop.hide("vitamins")
    del scores["vitamins"]
    given = ["zebra", "vitamins", *sorted(KIND_OF.keys() - {"vitamins"}), "aardvark"]
    results = shop.rerank("ada", [*given, "zebra"], reasons=2)
    assert items_of(results) == [*scores, *(item for item in given if item not in scores)]
    assert scores_of(results) == approx(dict.fromkeys(given, 0) | scores)
    assert_terms_add_up(results)
    unscored = {result.item: result for result in results if result.fallback}
    assert (unscored["vitamins"].title, unscored["zebra"].sentence) == ("The vitamins", "")
    for asker in ({"user": "a stranger"}, {"session": []}, {}):
        assert items_of(shop.rerank(items=given, **asker)) == given
    assert shop.rerank("ada", []) == []
    visitor = shop.rerank(items=given, session=["test-kit"])
    assert visitor[0].score > 0
    assert_same(shop.rerank("a stranger", given, session=["test-kit"]), visitor)


def test_a_weight_mixes_in_the_given_order(shop):
    a, b, c, d = items_of(shop.recommend("ada", 4, fill=False))
    orders = {
        weight: items_of(shop.rerank("ada", [d, a, c, b], weight=weight)) for weight in (0, 0.5, 1)
    }
    assert orders == {0: [a, b, c, d], 0.5: [a, d, c, b], 1: [d, a, c, b]}
    assert items_of(shop.rerank("ada", [d, "zebra", a], pin={d: 1})) == [d, a, "zebra"]


def test_scores_in_a_batch_are_those_of_explanations(shop):
    pairs = [("ada", "milk"), ("u1", "sauce"), ("ada", "sponge"), ("u1", "sauce")]
    expected = [shop.explain(*pair).score for pair in pairs]
    assert shop.score(pd.DataFrame(pairs, columns=["user", "item"])).tolist() == approx(expected)
    assert shop.score(pairs[:1], boost={"milk": 3}).tolist() == approx([3 * expected[0]])
    unknown = [("nobody", "milk"), ("ada", "zebra"), pairs[0]]
    assert shop.score(unknown, strict=False).tolist() == approx([0, 0, expected[0]])
    for pair in unknown[:2]:
        with pytest.raises(graphcf.UnknownIdError):
            shop.score([pair])


def test_a_boost_multiplies_a_score_and_its_reasons(shop):
    plain = scores_of(shop.recommend("ada", LONG_LIST))
    boost = {"penne": 4, ("kind", "pasta"): 1.5, "vitamins": 0.1}
    factors = {"penne": 6, "spaghetti": 1.5, "sauce": 1.5, "vitamins": 0.1}
    results = shop.recommend("ada", LONG_LIST, boost=boost)
    assert scores_of(results) == approx(
        {i: score * factors.get(i, 1) for i, score in plain.items()}
    )
    assert list(scores_of(results).values()) == sorted(scores_of(results).values(), reverse=True)
    assert_terms_add_up(results)
    assert {r.item: r.weighing.gains["boost"] for r in results if r.weighing} == approx(factors)
    why = shop.explain("ada", "vitamins", boost=boost)
    assert why.score == approx(plain["vitamins"] / 10) and "boosted × 0.1" in why.sentence
    assert why.rank == items_of(results).index("vitamins") + 1
    assert shop.trending(1, boost={"kind": {"hoodie": 1000}})[0].item in KINDS["hoodie"]


def test_a_pin_takes_its_rank_on_any_page_and_brings_nothing_back(shop):
    shop.set_items({"new-cheese": {"kind": "dairy"}})
    shop.hide("apples")
    plain = items_of(shop.recommend("ada", LONG_LIST))
    pin = {"new-cheese": 2, plain[0]: 5, "apples": 1, "milk": 3}  # ada has milk
    expected = [plain[1], "new-cheese", *plain[2:4], plain[0], *plain[4:]]
    results = shop.recommend("ada", LONG_LIST, pin=pin, boost={"apples": 100})
    assert items_of(results) == expected
    assert [rank for rank, result in enumerate(results, 1) if result.pinned] == [2, 5]
    assert (results[1].sentence, results[1].fallback) == ("featured", False)
    pages = [shop.recommend("ada", 2, pin=pin, offset=offset) for offset in (0, 2, 4)]
    assert [result.item for page in pages for result in page] == expected[:6]
    assert (
        shop.explain("ada", "new-cheese", pin=pin).sentence == "new-cheese is pinned at number 2."
    )
    assert "new-cheese" not in items_of(shop.recommend("ada", pin=pin, where={"kind": "pasta"}))


def test_impressions_fade_an_item_for_one_user_until_they_answer_or_four_weeks_pass(shop):
    def show(item, times, days_ago=0):
        when = time.time() - days_ago * DAY
        shop.apply([Event(user="ada", item=item, event="impression", time=when)] * times)

    def others():
        return shop.recommend("u1"), shop.trending(), shop.ratings_of("ada")

    before, untouched = scores_of(shop.recommend("ada", LONG_LIST)), others()
    first, second, third = list(before)[:3]
    show(first, 8, days_ago=1)
    show(second, 1)
    show(third, 8, days_ago=29)
    shop.record("ada", third, event="view_cart")
    results = shop.recommend("ada", LONG_LIST)
    faded = before | {first: before[first] * 0.7**8, second: before[second] * 0.7}
    assert scores_of(results) == approx(faded) and faded[first] <= before[first] / 10
    assert_terms_add_up(results)
    assert_same(others(), untouched)
    assert shop.score([("ada", first)]).tolist() == approx([faded[first]])
    assert "× 0.0576 for 8 impressions unanswered" in shop.explain("ada", first).sentence
    everyone = shop.recommend_all(LONG_LIST, users=["u1", "ada"]).query("user == 'ada'")
    assert everyone.item.tolist() == items_of(results)
    assert scores_of(shop.recommend("ada", LONG_LIST, now=time.time() + 29 * DAY)) == approx(before)

    shop.record("ada", first, event="click", time=time.time() - 60)
    assert shop.explain("ada", first).weighing is None
    show(first, 1)
    assert shop.explain("ada", first).weighing.impressions == 1


def test_impressions_change_no_fit_and_no_update():
    plain, shown = copy(fitted()), copy(fitted())
    users = ["u1", "u2", "a stranger"]
    shown.apply([Event(user=user, item="sauce", event="impression") for user in users] * 50)
    expected = [fitted().recommend("ada", repeats="only"), fitted().trending()]
    refitted = graphcf.Ridge().fit(shown.graph)
    assert_same([refitted.recommend("ada", repeats="only"), refitted.trending()], expected)
    for model in (plain, shown):
        model.update()
    assert_same(shown.recommend("ada", repeats=True), plain.recommend("ada", repeats=True))


def test_a_refit_deletes_the_impressions_that_have_worn_off(tmp_path):
    export, path = tmp_path / "orders.csv", tmp_path / "shop.graphcf"
    orders().to_csv(export, index=False)
    model = graphcf.Popular().fit(graphcf.RatingGraph.read(export))
    for event, days in [("impression", 27), ("impression", 29), ("view", 29)]:
        model.record("ada", "sauce", event=event, time=time.time() - days * DAY)
    model.save(path)
    graphcf.refit(export, path)
    kept = graphcf.load(path).graph.events.query("event != 'purchase'")
    assert sorted(kept.event) == ["impression", "view"]


def test_new_in_leaves_out_the_kinds_that_a_user_has(shop):
    whole, had = items_of(shop.recommend("ada", LONG_LIST)), {KIND_OF[item] for item in ADAS_DAYS}
    assert {"hoodie-s", "hoodie-l"} <= set(whole)
    results = shop.recommend("ada", LONG_LIST, new_in="kind")
    assert items_of(results) == [item for item in whole if KIND_OF[item] not in had]
    with_cart = shop.recommend("ada", LONG_LIST, new_in="kind", history=["penne"])
    assert set(items_of(with_cart)) == set(KINDS["fruit"])
    with pytest.raises(graphcf.InputError, match="kind"):
        shop.recommend("ada", new_in="kinds")


@pytest.mark.parametrize("method", [graphcf.Ridge, graphcf.PageRank])
def test_a_private_item_is_evidence_and_is_never_named(serve, method):
    shop = serve(fitted(method), grocery())

    def answers():
        lists = [shop.recommend(user, LONG_LIST, reasons=2) for user in ("ada", "u1")]
        results = [result for results in lists for result in results if result.item != "test-kit"]
        return results, shop.explain("ada", "vitamins"), shop.recommend(session=["test-kit"], n=1)

    def text(results, why, visitor):
        return json.dumps(as_json([results, why, visitor, term_rows(why)])) + picture(why)

    before = answers()
    assert "test-kit" in before[1].sentence
    shop.set_items({"test-kit": {"private": True}})
    results, why, visitor = after = answers()
    assert "test-kit" not in text(*after).replace('"item": "test-kit"', "")
    assert [result.score for result in results] == approx([result.score for result in before[0]])
    assert_terms_add_up([*results, *visitor])
    named = [reason.node for reason in before[1].reasons if reason.node != ("item", "test-kit")]
    assert [reason.node for reason in why.reasons] == named
    assert [reason.node for reason in shop.explain("ada", "vitamins", 1).reasons] == named[:1]
    assert visitor[0].sentence == "because your earlier choices lead to it"


@pytest.mark.parametrize("method", [graphcf.Ridge, graphcf.ItemKNN])
def test_buy_it_again_knows_what_is_due(serve, method):
    shop = serve(fitted(method), grocery())
    plain = scores_of(shop.recommend("ada", LONG_LIST, repeats=True))
    due = {result.item: result for result in shop.recommend("ada", repeats="only")}
    assert list(due).index("milk") < list(due).index("detergent") == len(due) - 1
    assert due["milk"].sentence == "you buy it about every 9 days, last 10 days ago"
    assert due["milk"].score == approx(plain["milk"])
    assert due["detergent"].score == approx(plain["detergent"] * 3 / 60)
    assert due["detergent"].sentence == (
        "you buy it about every 60 days, last yesterday; × 0.05 since it is not due yet"
    )
    assert_terms_add_up(due.values())
    why = shop.explain("ada", "detergent", repeats="only")
    assert (why.score, why.rank) == (
        approx(due["detergent"].score),
        list(due).index("detergent") + 1,
    )
    later = shop.recommend("ada", repeats="only", now=pd.Timestamp(noon(240), unit="s").date())
    assert scores_of(later) == approx({item: plain[item] for item in due})
    shop.record("ada", "milk", event="purchase", time=noon(190))
    weighing = shop.explain("ada", "detergent", repeats="only").weighing
    assert (weighing.interval, weighing.days_since) == (60, 10)


def test_why_not_gives_the_rank_or_the_rule(shop):
    shop.hide("apples")
    shop.ignore("sponge")
    whole = items_of(shop.recommend("ada", LONG_LIST))
    assert [shop.explain("ada", item).rank for item in whole[::3]] == list(
        range(1, len(whole) + 1, 3)
    )
    last_pasta = [item for item in whole if KIND_OF[item] == "pasta"][-1]
    cases = [
        ("apples", {}, "hidden", "is hidden"),
        ("sponge", {}, "ignored", "is hidden"),
        ("milk", {}, "owned", "already bought"),
        ("penne", {"repeats": "only"}, "not owned", "only repeats"),
        ("penne", {"exclude": ["penne"], "where": {"kind": "pasta"}}, "exclude", "is excluded"),
        ("penne", {"among": ["sauce"]}, "among", "not among"),
        ("penne", {"exclude": ["sauce"], "where": {"kind": "dairy"}}, "where", "the filter"),
        ("hoodie-s", {"new_in": "kind"}, "new_in", "one of its kind"),
        (last_pasta, {"at_most": {"kind": 2}}, "at_most", "enough of its kind"),
    ]
    for item, options, rule, words in cases:
        why = shop.explain("ada", item, **options)
        assert (why.rank, why.rule) == (None, rule)
        assert words in why.sentence and "is recommended" not in why.sentence
    assert shop.explain(history=[], item="penne", fill=False).rule == "no evidence"


def test_without_is_as_if_the_user_had_never_had_it(shop):
    never = copy(fitted())
    never.unrate("ada", "test-kit")
    assert_same(shop.recommend("ada", without=["test-kit"]), never.recommend("ada"))
    assert_same(
        shop.explain("ada", "vitamins", without="test-kit"), never.explain("ada", "vitamins")
    )
    with_cart = shop.recommend("ada", history=["penne"], without=["penne", "test-kit"])
    assert_same(with_cart, never.recommend("ada"))


def test_without_suits_every_method_that_takes_a_history(reference):
    item = reference.ratings_of("u00")[0].item
    if not reference.about.takes_history:
        with pytest.raises(graphcf.UnsupportedError):
            reference.recommend("u00", without=[item])
        return
    results = reference.recommend("u00", LONG_LIST, without=[item], reasons=None)
    assert item in items_of(results)
    assert ("item", item) not in {reason.node for result in results for reason in result.because}
    assert_terms_add_up(results)


def test_each_user_of_a_frame_has_their_own_options(shop):
    ada, u1 = (items_of(shop.recommend(user, LONG_LIST)) for user in ("ada", "u1"))
    users = pd.DataFrame(
        [
            {"user": "u1", "exclude": u1[0]},
            {"user": "ada", "store": "A", "pin": {"cheese": 1}},
            {"user": "u1", "exclude": [u1[1]]},
            {"user": "u2", "where": "kind=pasta|dairy;store!=B", "repeats": "true"},
        ]
    )
    found = shop.recommend_all(3, users=users, exclude=[u1[2]], sentences=True)
    own = {
        "u1": {"exclude": u1[:3]},
        "ada": {"where": {"store": "A"}, "pin": {"cheese": 1}},
        "u2": {"where": {"kind": ["pasta", "dairy"], "store": "A"}, "repeats": True},
    }
    expected = [
        (user, rank, result.item, result.pinned, result.sentence)
        for user, options in own.items()
        for rank, result in enumerate(shop.recommend(user, 3, **{"exclude": u1[2]} | options), 1)
    ]
    columns = found[["user", "rank", "item", "pinned", "sentence"]]
    assert list(columns.itertuples(index=False, name=None)) == expected
    assert shop.recommend_all(2, users=["ada"], pin={ada[3]: 2}).item.tolist() == [ada[0], ada[3]]
    with pytest.raises(graphcf.InputError, match="exclud"):
        shop.recommend_all(users=pd.DataFrame({"user": ["ada"], "exclud": ["milk"]}))


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"boost": {"milk": 0}}, "above 0"),
        ({"boost": {"milk": float("nan")}}, "above 0"),
        ({"boost": ["milk"]}, "such as"),
        ({"boost": {"zebra": 2}}, "unknown item"),
        ({"boost": {("kinds", "pasta"): 2}}, "no item has the attribute"),
        ({"pin": {"penne": 0}}, "from 1"),
        ({"pin": {"penne": 1, "sauce": 1}}, "one rank"),
        ({"pin": {"zebra": 1}}, "unknown item"),
        ({"without": ["zebra"]}, "unknown item"),
        ({"now": "soon"}, "is a date"),
    ],
)
def test_a_wrong_option_is_refused(shop, options, complaint):
    with pytest.raises(graphcf.GraphcfError, match=complaint):
        shop.recommend("ada", **options)
