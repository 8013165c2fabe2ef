"""The worked example of Aggarwal (2016), section 2.3, recomputed to six digits."""

import pytest
from pytest import approx

from graphcf import ItemKNN, UserKNN
from tests.graphs import TEXTBOOK_EDGES


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"similarity": "cosine"}, [0.956183, 0.981399, 0.789352, 0.644658]),
        ({"similarity": "cosine", "norms": "all"}, [0.776622, 0.557773, 0.613795, 0.365148]),
        ({}, [0.894427, 0.938474, -1, -0.816497]),
        ({"discount": 5}, [0.715542, 0.563085, -0.8, -0.489898]),
        ({"inverse_frequency": True}, [0.894427, 1, -1, -1]),
    ],
)
def test_similarities_of_user_3(parameters, expected):
    peers = UserKNN.textbook(k=2, **parameters).fit(TEXTBOOK_EDGES).similar_users(3)
    by_user = dict(zip([1, 2, 4, 5], expected, strict=True))
    assert {peer.user: peer.score for peer in peers} == approx(by_user, abs=1e-6)


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        (1, {2: 0.735083, 3: 0.911685, 4: -0.848302, 5: -0.812488, 6: -0.989620}),
        (6, {1: -0.989620, 2: -0.622251, 3: -0.911685, 4: 0.828996, 5: 0.730336}),
    ],
)
def test_adjusted_cosines(item, expected):
    peers = ItemKNN.textbook(k=2).fit(TEXTBOOK_EDGES).similar_items(item)
    assert {peer.item: peer.score for peer in peers} == approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        (UserKNN.textbook(k=2, normalisation="none"), [6.487984, 4]),
        (UserKNN.textbook(k=2), [3.346395, 0.858411]),
        (UserKNN.textbook(k=2, clip=True), [3.346395, 1]),
        (UserKNN.textbook(k=2, normalisation="user-z"), [3.044952, 1.098971]),
        (ItemKNN.textbook(k=2), [3, 1]),
    ],
)
def test_predictions_for_user_3(method, expected):
    model = method.fit(TEXTBOOK_EDGES)
    assert [model.predict(3, item).value for item in (1, 6)] == approx(expected, abs=1e-6)
    assert model.complete().loc[3].tolist() == approx([expected[0], 3, 3, 1, 1, expected[1]])
