"""An update gives new and changed items their links, and leaves the others alone."""

import numpy as np
import pandas as pd
import pytest

import graphcf
from graphcf import RatingGraph, Ridge

START, TASTES, ITEMS = 1_700_000_000, 4, 120
FANS = range(0, 120, TASTES)  # users of the first taste, who like the items 0, 4, 8, …


def ratings(dated):
    rng = np.random.default_rng(0)
    rows = [
        (user, int(item), int(rng.integers(3, 6)), START + int(rng.integers(10**7)))
        for user in range(300)
        for item in rng.choice(np.arange(user % TASTES, ITEMS, TASTES), 9, replace=False)
    ]
    frame = pd.DataFrame(rows, columns=["user", "item", "rating", "time"])
    return RatingGraph.from_frame(frame if dated else frame.drop(columns="time"), scale=(1, 5))


def links_of(model):
    links, items = model.shape.links.matrix.tocoo(), model.graph.items
    pairs = zip(items.at(links.row), items.at(links.col), strict=True)
    return dict(zip(pairs, links.data, strict=True))


@pytest.fixture(params=[True, False], ids=["dated", "undated"])
def model(request):
    return graphcf.fit(ratings(request.param))


def test_a_new_item_is_listed_for_its_kind_of_user_and_no_other_link_changes(model):
    before = links_of(model)
    for user in FANS:
        model.rate(user, -1, 5)
    assert not model.recommend(200, among=[-1], fill=False)
    model.update()
    assert model.recommend(200, among=[-1], fill=False)[0].because
    assert not any(one.because for one in model.recommend(201, among=[-1]))
    assert {one.item % TASTES for one in model.similar_items(-1)} == {0}
    assert {pair: weight for pair, weight in links_of(model).items() if -1 not in pair} == before


def test_new_links_are_about_as_strong_as_a_fit_makes_them(model):
    for user in FANS:
        model.rate(user, -1, 5)
    refitted = Ridge(**model.about.parameters).fit(model.graph)
    model.update()
    ours, theirs = (
        np.mean([one.score for one in either.similar_items(-1, n=5)])
        for either in (model, refitted)
    )
    assert 0.5 < ours / theirs < 2


def test_small_changes_add_up_until_an_item_is_linked_anew(model):
    before, raters = links_of(model), int(model.shape.raters[0])
    others = iter(range(1, 300, TASTES))
    for more, is_enough in [(raters // 3, False), (raters // 3, True), (raters, True)]:
        for _ in range(more):
            model.rate(next(others), 0, 5)
        model.update()
        assert (links_of(model) != before) == is_enough
    assert any(source % TASTES == 1 and target == 0 for source, target in links_of(model))


def test_with_nothing_new_the_answers_stay(model, tmp_path):
    before = model.recommend_all()
    model.save(tmp_path / "model.graphcf")
    loaded = graphcf.load(tmp_path / "model.graphcf")
    loaded.update()
    assert loaded.recommend_all().equals(before)


def test_an_ignored_item_loses_its_links(model):
    model.ignore([0])
    model.update()
    assert not any(0 in pair for pair in links_of(model))


def test_a_new_product_gets_links_from_its_title_and_those_of_others_stay():
    titles = {item: {"title": f"{('mug', 'bag', 'pen')[item % 3]} no{item}"} for item in range(130)}
    model = graphcf.fit(ratings(dated=True).with_items(titles))
    before = links_of(model)
    model.set_items({500: {"title": "bag no7"}})
    model.update()
    assert model.similar_items(500)[0].item == 7
    after = links_of(model)
    assert all(after[pair] == before[pair] for pair in before.keys() & after.keys())


@pytest.mark.parametrize("method", [graphcf.ItemKNN(links=3), Ridge(links=3)], ids=repr)
def test_another_method_or_much_new_data_is_fitted_again(method):
    model = method.fit([("ada", "Up"), ("bo", "Up"), ("bo", "Dune")])
    for user, item in [("bo", "Jaws"), ("cy", "Jaws"), ("cy", "Dune")]:
        model.record(user, item)
    model.update()
    assert model.about.settings == {"links": 3}
    assert links_of(model) == links_of(method.fit(model.graph))
