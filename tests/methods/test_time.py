"""The default with time, against its formulas in plain Python and on data with planted answers."""

import math
from collections import defaultdict
from itertools import compress

import numba
import numpy as np
import pandas as pd
import pytest
from pytest import approx

import graphcf
from graphcf import Popular, RatingGraph, Ridge
from graphcf.methods.solvers.following import following
from graphcf.methods.solvers.sequences import Sequences

DAY, START = 86_400, 1_700_000_000
GIVEN = {"recency": 0.6, "following": 1, "trend": 0.8, "popular": 0.3, "repeat_recency": 0.3}


def graph_of(rows, **options):
    frame = pd.DataFrame(rows, columns=["user", "item", "time"])
    return RatingGraph.from_frame(frame.assign(event="purchase"), **options)


def random_orders(users=40, items=130, seed=0):
    """Baskets of uneven sizes with repeats. User 0 has more items than a model looks back over."""
    rng = np.random.default_rng(seed)
    chances = 1 / np.arange(8, items + 8)
    return [
        (user, int(item), START + DAY * int(day))
        for user in range(users)
        for day in rng.choice(90, rng.integers(1, 8) if user else 80, replace=False)
        for item in rng.choice(items, rng.integers(1, 7), False, chances / chances.sum())
    ]


def walks(step, users=400, items=60, length=8):
    """Each user goes from item to item, a day at a time, by `step(rng, item, day)`."""
    rng, rows = np.random.default_rng(1), []
    for user in range(users):
        item, first = int(rng.integers(items)), int(rng.integers(100))
        for day in range(first, first + length):
            rows.append((user, item, START + DAY * day))
            item = int(step(rng, item, day)) % items
    return rows


ORDERS = random_orders()


@pytest.fixture(scope="module")
def model():
    return Ridge(**GIVEN).fit(graph_of(ORDERS))


def expected_scores(model, user, session=(), cart=()):
    shape, times = model.shape, defaultdict(list)
    for who, item, time in ORDERS:
        if who == user:
            times[item].append(time)
    times |= {item: [1e12] for item in cart} | {i: [1e12 + at] for at, i in enumerate(session)}
    index, links = model.graph.items.index, shape.links.matrix.toarray()
    scores, squares = np.zeros(len(links)), 0
    for item, own in times.items():
        later = sum(max(other) > max(own) for other in times.values())
        place = later + (sum(max(other) == max(own) for other in times.values()) + 1) / 2
        weight = math.log2(1 + len(own)) ** 0.2
        if later < 100:
            scores += weight * place**-0.6 * links[index(item)] * shape.boost
            squares += (weight * place**-0.6) ** 2
        scores[index(item)] += shape.repeat[index(item)] * len(own) * weight * place**-0.3
    scores += shape.baseline * math.sqrt(squares)
    return {item: score for item, score in zip(model.graph.items, scores, strict=True) if score > 0}


@pytest.mark.parametrize(
    ("user", "session", "cart"),
    [(0, [], []), (3, [], []), (3, [], [0, 77]), (3, [9, 2], []), (None, [50, 4, 21], [])],
)
def test_scores_follow_the_formula_and_their_terms_add_up(model, user, session, cart):
    assert len(model.graph.ratings_of(0)) > 100
    asked = {"session": session or None, "history": cart or None}
    found = model.recommend(user, n=200, repeats=True, fill=False, reasons=2, **asked)
    assert {one.item: one.score for one in found} == approx(
        expected_scores(model, user, session, cart)
    )
    for one in found:
        terms = [one.baseline, one.remainder, *(reason.contribution for reason in one.because)]
        assert sum(terms) == approx(one.score)
        for (path,) in (reason.paths for reason in one.because):
            assert math.prod(step.weight for step in path.steps) == approx(path.contribution)


def test_all_lists_at_once_are_the_single_lists(model):
    for user, rows in model.recommend_all(5).groupby("user"):
        single = model.recommend(user, n=5)
        assert list(rows.item) == [one.item for one in single]
        assert list(rows.score) == approx([one.score for one in single])


def test_what_follows_what_equals_a_count_over_all_pairs():
    graph = graph_of(ORDERS)
    size, index = len(graph.items), graph.items.index
    sums, people = np.zeros((size, size)), defaultdict(set)
    for user, own in pd.DataFrame(ORDERS, columns=["user", "item", "time"]).groupby("user"):
        ties = own.groupby("time").item.transform("size")
        events = list(zip(map(index, own.item), own.time.rank(), ties, strict=True))
        for source, here, tied in events:
            for target, there, _ in events:
                if source != target and 0 <= there - here <= 12:
                    gap, share = (there - here, 1) if there > here else ((tied + 1) / 3, 0.5)
                    sums[source, target] += share * (1 + (gap - 1) / 3) ** -1.5
                    people[source, target] |= {user} if there > here else set()
    degrees = np.bincount([index(item) for _, item, _ in ORDERS]) + 5
    found = following(Sequences.of(graph), size, links=size)
    assert found.links.toarray() == approx(sums * np.outer(degrees**-0.7, degrees**-0.3))
    often = {(a, b) for a, b in np.argwhere(sums) if len(people[a, b]) >= 3 + 2 * len(people[b, a])}
    pairs = zip(*found.links.nonzero(), strict=True)
    assert often and set(compress(pairs, found.is_often(found.links))) == often


def test_growth_compares_an_items_recent_share_with_its_whole_share(model):
    frame = pd.DataFrame(ORDERS, columns=["user", "item", "time"])
    frame = frame.groupby(["user", "item"], as_index=False).time.max()
    masses = (20 / frame.groupby("user").item.transform("size")).clip(upper=1)
    ages = [masses[frame.time > t].sum() + masses[frame.time == t].sum() / 2 for t in frame.time]
    freshness = 0.5 ** (pd.Series(ages) / (0.05 * masses.sum()))
    freshness *= (20 / freshness.groupby(frame.user).transform("sum")).clip(upper=1)
    recent, counts = freshness.groupby(frame.item).sum(), frame.groupby("item").size()
    growth = (recent + 1) / (counts * freshness.mean() + 1)
    assert model.shape.boost == approx(growth.to_numpy() ** 0.8)
    assert model.popularity == approx(recent.to_numpy())
    assert np.count_nonzero(model.shape.baseline) == 100


def test_a_session_leads_to_what_follows_its_last_item():
    chain = graphcf.fit(graph_of(walks(lambda rng, item, day: item + 1)))
    assert chain.recommend(session=[40, 10])[0].item == 11
    best = chain.recommend(session=[10, 40])[0]
    assert best.item == 41 and best.baseline < 0.05 * best.score
    assert "often comes after 40, which you just viewed" in best.sentence
    assert 41 in [one.item for one in chain.recommend(3, history=[40], n=2)]


def test_the_fit_finds_that_people_take_what_is_new():
    fashion = graph_of(walks(lambda rng, item, day: day // 4 + rng.integers(12), length=10))
    shape = graphcf.fit(fashion).shape
    assert shape.learned and shape.boost[28:34].mean() > 2 * shape.boost[5:15].mean()


def test_a_staple_that_sells_steadily_is_not_called_rising():
    milk = [(user, 500, START + day * DAY) for user in range(12) for day in range(user % 6, 90, 6)]
    model = graphcf.fit(graph_of([*ORDERS, *milk]))
    assert model.shape.growth[model.graph.items.index(500)] < 1.5


def test_one_visitor_makes_no_trend():
    views = [(99, 500, START + 91 * DAY + 60 * minute) for minute in range(200)]
    crawl = [(98, item, START + 91 * DAY + item) for item in range(1000, 1500)]
    for rows in (views, crawl):
        model = graphcf.fit(graph_of([*ORDERS, *rows]))
        assert max(found.item for found in model.trending(5)) < 500
        assert (model.shape.growth[model.graph.items.index(rows[-1][1])]) == 1  # is not "rising"


def test_the_fit_finds_whether_people_buy_again():
    def repeat(step):
        return graphcf.fit(graph_of(walks(step))).shape.usual_repeat

    loyal = repeat(lambda rng, item, day: item if rng.random() < 0.7 else rng.integers(60))
    assert loyal > 10 * repeat(lambda rng, item, day: item + 1)


def test_a_rising_item_passes_its_twin_and_says_so():
    old = [(f"a{n}", item, START + n) for n in range(30) for item in ("tea", "old mug")]
    new = [(f"b{n}", item, START + 60 * DAY + n) for n in range(20) for item in ("tea", "new mug")]
    model = graphcf.fit(graph_of(old + new))
    best = model.recommend(history=["tea"])[0]
    assert best.item == "new mug" and "it is rising this week" in best.sentence
    assert [one.item for one in model.trending()] == ["tea", "new mug", "old mug"]
    for recent, first in [(True, "new mug"), (False, "old mug")]:
        baseline = Popular(recent=recent).fit(model.graph)
        assert baseline.recommend(history=["tea"])[0].item == first


@pytest.mark.parametrize("method", [Ridge(), Popular(own=True)], ids=repr)
def test_buy_it_again_goes_by_how_often(method):
    milk = [("ada", "milk", START + day * DAY) for day in range(6)]
    model = method.fit(graph_of([*milk, ("ada", "salt", START + 2 * DAY), ("bo", "jam", START)]))
    model.record("ada", "new", event="purchase", time=START + 3 * DAY)
    again = model.recommend("ada", repeats="only", now=START + 7 * DAY)
    assert again[0].item == "milk" and "about every day, last 2 days ago" in again[0].sentence
    assert "you have bought it 6 times" in model.recommend("ada", repeats=True)[0].sentence
    assert model.recommend("ada", repeats="only")[-1].item == "milk"  # it was bought today
    assert {one.item for one in again} == {"milk", "salt", "new"}


def test_positions_give_an_order_but_no_trend():
    rows = [(user, item, (time - START) // DAY) for user, item, time in ORDERS]
    model = graphcf.fit(graph_of(rows))
    assert model.shape.decay.recency > 0 and not model.shape.is_trending
    assert model.popularity == approx(model.graph.weights.sum(axis=0))


def test_a_wild_date_changes_nobody_elses_list():
    dates = (4e9, 9e10, math.nan)
    first, *others = (graphcf.fit(graph_of([*ORDERS, (99, 5, date)])) for date in dates)
    assert all(other.recommend(3) == first.recommend(3) for other in others)


def test_a_user_who_has_been_away_keeps_their_taste():
    rows = [("a", "x", START), ("a", "y", START + DAY), ("b", "w", START + DAY), ("c", "w", START)]
    best = graphcf.fit(graph_of([*rows, ("old", "x", START - 1000 * DAY)])).recommend("old")[0]
    assert (best.item, best.fallback, best.because[0].node) == ("y", False, ("item", "x"))


def test_row_order_and_threads_change_nothing(monkeypatch):
    rows = random_orders(users=200)
    expected = graphcf.fit(graph_of(rows))
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 5)
    found = graphcf.fit(graph_of(rows[::-1]))
    assert found.about.parameters == expected.about.parameters
    assert found.recommend_all().equals(expected.recommend_all())


@pytest.mark.parametrize(
    "rows",
    [
        [(user, user, START + user) for user in range(2500)],
        [(0, item, START + item) for item in range(2500)],
        [(user, 0, START + day * DAY) for user in range(50) for day in range(50)],
        [
            (user, item, START + (user == 0))
            for user in range(50)
            for item in range(user, user + 50)
        ],
        [(user, item, START + (user > 0)) for user in range(50) for item in range(user, user + 50)],
        [(user, user % 50, START + user) for user in range(2000)]
        + [(user, (user + 1) % 50, START + 100 * DAY) for user in range(200)],
    ],
    ids=[
        "one event each",
        "one user",
        "one item",
        "one late user",
        "one early user",
        "a late return",
    ],
)
def test_data_that_gives_little_to_choose_on_still_fits(rows):
    scores = graphcf.fit(graph_of(rows)).recommend_all(3, repeats=True).score
    assert len(scores) and np.isfinite(scores).all()
