"""The fold's hard cases as a user meets them: a file, a model, and its sentences."""

from pathlib import Path

import pytest

import graphcf

INPUTS = Path(__file__).parent / "inputs"


@pytest.fixture(params=["memory", pytest.param("neo4j", marks=pytest.mark.neo4j)])
def fitted(request):
    def fit_to(name, **options):
        model = graphcf.ItemKNN().fit(graphcf.RatingGraph.read(INPUTS / name, **options))
        if request.param == "memory":
            return model
        (store := request.getfixturevalue("store")).write(model.graph)
        return store.publish(model, "shop")

    return fit_to


def reasons(model, user):
    return {listed.item: bool(listed.because) for listed in model.recommend(user)}


def test_a_refund_before_a_purchase_does_not_cancel_it(fitted):
    model = fitted("refund-before-purchase.csv")
    assert [(rated.item, rated.rating) for rated in model.ratings_of("ann")] == [("mug", 1)]
    assert "because you bought mug" in model.recommend("ann")[0].sentence


def test_what_was_disliked_after_watching_is_no_reason_and_is_not_listed(fitted):
    listed = reasons(fitted("dislike-after-watch.csv"), "ann")
    assert listed == {"Fog 2": False, "Sun": False}


def test_an_unknown_type_is_no_reason_and_bars_nothing(fitted):
    model = fitted("unknown-types.csv")
    for user in ("eli", "fay"):
        assert reasons(model, user) == {"mug": False, "jug": False, "pot": False}
    assert not any(reasons(model, "ann").values())


def test_an_unknown_type_counts_once_it_has_a_worth(fitted):
    model = fitted("unknown-types.csv", worth={"not_interested": 0.5})
    assert reasons(model, "ann") == {"jug": True, "pot": False}
    assert "picked mug" in model.recommend("ann")[0].sentence


def test_the_note_names_an_unknown_type():
    assert "not_interested" in " ".join(
        graphcf.RatingGraph.read(INPUTS / "unknown-types.csv").notes
    )
