"""The split and the sequential test, against simulations and SciPy."""

import uuid

import numpy as np
import pytest
from scipy import stats

from graphcf import InputError
from graphcf.evaluation import Split, sequential
from graphcf.evaluation.sequential import Outcome

RUNS, DAYS = 1_000, 30
GENERATOR = np.random.default_rng(0)
IDS = {
    "integers": list(range(10_000)),
    "round integers": list(range(0, 10_000_000, 1_000)),
    "UUIDs": [str(uuid.UUID(bytes=GENERATOR.bytes(16), version=4)) for _ in range(10_000)],
    "addresses": [f"customer.{number}@example.com" for number in range(10_000)],
    "names": [chr(0x4E00 + first) + chr(0x5B00 + last) for first, last in np.ndindex(100, 100)],
}


@pytest.mark.parametrize("ids", IDS.values(), ids=IDS)
def test_arms_are_even_and_independent_of_neighbours_and_of_other_experiments(ids):
    split, other = Split(dict.fromkeys("abcdefghij", 10)), Split({"a": 10, "z": 90})
    arms, others = list(map(split.arm, ids)), list(map(other.arm, ids))
    assert stats.chisquare(np.unique(arms, return_counts=True)[1]).pvalue > 0.001
    assert stats.binomtest(others.count("a"), len(ids), 0.1).pvalue > 0.001
    for pairs in ((arms[:-1], arms[1:]), (arms, others)):
        assert stats.chi2_contingency(stats.contingency.crosstab(*pairs).count).pvalue > 0.001


def test_an_arm_depends_on_neither_the_order_of_shares_nor_the_type_of_an_id():
    split, swapped = Split({"a": 70, "b": 30}), Split({"b": 30, "a": 70})
    for user in range(50):
        assert split.arm(user) == swapped.arm(str(user)) == split.arm(f"{user}.0")


def test_a_growing_arm_keeps_its_users():
    small, large = Split({"a": 90, "b": 10}), Split({"a": 50, "b": 50})
    assert {large.arm(user) for user in range(500) if small.arm(user) == "b"} == {"b"}


@pytest.mark.parametrize("shares", [{}, {"a": 0}, {"a": -1}, {"a": 0.5}, {"a": "50"}])
def test_shares_are_whole_numbers(shares):
    with pytest.raises(InputError):
        Split(shares)


def daily_outcomes(rates, shares, users_a_day, returning, runs):
    """Yield each run's days. Users who have not converted come back with some probability."""
    generator = np.random.default_rng(1)
    users = converted = np.zeros((runs, len(rates)), int)
    days = []
    for _ in range(DAYS):
        new = generator.multinomial(users_a_day, shares, runs)
        tries = new + generator.binomial(users - converted, returning)
        users, converted = users + new, converted + generator.binomial(tries, rates)
        days.append(np.stack([converted, users], axis=-1))
    for run in np.stack(days, axis=1).tolist():
        yield ([Outcome(*arm) for arm in day] for day in run)


def first_winners(*setting, runs=RUNS):
    winners = (map(sequential.winner, days) for days in daily_outcomes(*setting, runs))
    return [next((arm for arm in run if arm is not None), None) for run in winners]


@pytest.mark.parametrize(
    "setting",
    [
        ([0.1, 0.1], [0.5, 0.5], 1_000, 0),
        ([0.01, 0.01], [0.9, 0.1], 200, 0),
        ([0.2, 0.2, 0.2], [0.5, 0.25, 0.25], 300, 0.3),
    ],
    ids=["halves", "rare and lopsided", "three arms with returning users"],
)
def test_equal_arms_seldom_get_a_winner_under_daily_looks(setting):
    assert first_winners(*setting).count(None) >= 0.95 * RUNS


def test_a_lift_of_a_fifth_is_found():
    winners = first_winners([0.1, 0.12], [0.5, 0.5], 1_000, 0)
    assert winners.count(1) >= 0.95 * RUNS
    assert 0 not in winners


def test_the_interval_holds_the_true_difference_on_every_day():
    runs = daily_outcomes([0.3, 0.1], [0.5, 0.5], 100, 0, runs=300)
    bounds = np.array([[sequential.interval(*day) for day in days] for days in runs])
    assert ((bounds[..., 0] < 0.2) & (bounds[..., 1] > 0.2)).all(axis=1).mean() >= 0.95


def test_the_interval_ends_where_the_mixtures_likelihood_ratio_is_twenty():
    low, high = sequential.interval(Outcome(100_000, 1_000_000), Outcome(100_000, 1_000_000))
    error = np.sqrt(2 * 0.1 * 0.9 / 1_000_000)
    mixed = np.hypot(error, 0.5 * 0.1 * 0.9)  # a log odds ratio of 0.5, as a difference
    ratio = stats.norm.pdf(high, scale=mixed) / stats.norm.pdf(high, scale=error)
    assert (ratio, low) == pytest.approx((20, -high), rel=0.03)


def test_a_lost_tenth_of_one_arm_is_uneven_and_chance_is_not():
    assert sequential.is_uneven([10_000, 9_000], [0.5, 0.5])
    runs = daily_outcomes([0, 0], [0.9, 0.1], 500, 0, runs=200)
    sizes = ([arm.users for arm in day] for days in runs for day in days)
    assert not any(sequential.is_uneven(users, [0.9, 0.1]) for users in sizes)
