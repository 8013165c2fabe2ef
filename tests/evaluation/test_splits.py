import numpy as np
import pytest

import graphcf
from graphcf import InputError, RatingGraph, evaluate, split
from tests.graphs import SAMPLE

DAY = 86_400
TIMED = [(*edge, float(DAY * (at * 37 % len(SAMPLE)))) for at, edge in enumerate(SAMPLE)]
NAMES = ["last", "latest", "random", "k-fold", "time"]


def rows(graph):
    return set(graph.to_frame().itertuples(index=False, name=None))


@pytest.mark.parametrize("name", NAMES)
def test_each_rating_is_in_one_part_whatever_the_row_order(name):
    for ours, reordered in zip(split(TIMED, name), split(TIMED[::-1], name), strict=True):
        train, test = map(rows, ours)
        assert train | test == set(TIMED) and not train & test
        assert rows(reordered[1]) == test


@pytest.mark.parametrize("name", ["latest", "random"])
def test_each_user_gives_a_share_and_keeps_a_rating(name):
    sizes = {"a": 1, "b": 2, "c": 10, "d": 24}
    edges = [(user, item, 5, item) for user, size in sizes.items() for item in range(size)]
    for share, expected in [(0.2, [0, 1, 2, 5]), (0.99, [0, 1, 9, 23])]:
        [(_, test)] = split(edges, name, share=share)
        assert [len(test.ratings_of(user)) for user in sizes] == expected


def test_the_default_holds_out_each_users_latest_where_a_cut_leaves_few_users():
    [(train, test)] = split(TIMED)
    last, first = train.to_frame().groupby("user").time.max(), test.to_frame().groupby("user").time
    assert (last < first.min()).all()
    dated = [(*edge[:3], 1.7e9 + edge[3]) for edge in TIMED]
    held_out, why = evaluate("popular", dated).notes[:2]
    assert "latest 20% of each user's" in held_out and "under 50 users" in why
    assert "random" in evaluate("popular", SAMPLE).notes[0]


def test_equal_times_are_not_ordered_by_id():
    [(_, test)] = split([(user, item, 5, 1.0) for user in range(50) for item in range(5)])
    assert set(test.to_frame().item) == set(range(5))


def test_folds_test_each_rating_once_and_share_out_each_user():
    tests = [test for _, test in split(SAMPLE, folds=4)]
    assert sorted(row for test in tests for row in rows(test)) == sorted(SAMPLE)
    assert np.ptp([test.rows.lengths for test in tests], axis=0).max() == 1


@pytest.mark.parametrize("cut", ["1970-04-11", "1970-04-11T02:00+02:00", 100 * DAY])
def test_a_cut_in_time_is_the_same_for_everyone(cut):
    [(train, test)] = split(TIMED, cut=cut)
    assert (train.times.max(), test.times.min()) == (100 * DAY, 101 * DAY)


def test_the_seed_picks_the_split():
    first, again, other = (rows(split(SAMPLE, seed=seed)[0][1]) for seed in (1, 1, 2))
    assert first == again != other


def test_the_training_part_is_what_a_file_of_it_would_give():
    late = [("u00", 999, 0.5, 1e9), ("newcomer", 100, 5.0, 1e9)]
    [(train, _)] = split([*TIMED, *late], cut=1e8)
    alone = RatingGraph.from_edges(TIMED)
    assert (train.users, train.items, rows(train)) == (alone.users, alone.items, rows(alone))


def test_no_fit_sees_anything_of_the_test_part(monkeypatch):
    seen, fit = [], graphcf.Method.fit
    monkeypatch.setattr(
        graphcf.Method,
        "fit",
        lambda self, graph, task: seen.append(graph) or fit(self, graph, task),
    )
    test = [("u00", 999, 5), ("newcomer", 100, 5), *SAMPLE[::5]]
    evaluate("item-knn", [edge for edge in SAMPLE if edge not in test], test, criteria="all")
    assert len(seen) > 4
    for graph in seen:
        assert not rows(graph) & set(test)
        assert 999 not in graph.items and "newcomer" not in graph.users


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "randon"}, "did you mean 'random'"),
        ({"name": "latest"}, "needs the ratings' times"),
        ({"share": 20}, "between 0 and 1"),
        ({"folds": 1}, "from 2"),
        ({"name": "random", "folds": 3}, "not by folds"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        split(SAMPLE, **options)


@pytest.mark.parametrize(
    ("cut", "message"),
    [("soon", "such as 2024"), ("2999-01-01", "nothing to test"), (-1, "nothing to train")],
)
def test_a_useless_cut_is_named(cut, message):
    with pytest.raises(InputError, match=message):
        split(TIMED, cut=cut)
