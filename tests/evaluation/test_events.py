"""A split cuts events, so that no part knows what the other's events add up to."""

import json
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graphcf import InputError, RatingGraph, evaluate, split
from graphcf.cli import main
from tests.datasets import data_file

DAY, START = 86_400, 1_700_000_000


@pytest.fixture(scope="module")
def orders():
    """Many repeats, some returns, and products that come out over time."""
    random, size = np.random.default_rng(3), 2500
    days, users = random.integers(100, size=size), random.integers(80, size=size)
    items = 2 * random.integers(6 + days // 8) + users % 2
    return pd.DataFrame(
        {
            "user": users,
            "item": items,
            "description": [f"{'Red' if item % 2 else 'Blue'} bag no{item}" for item in items],
            "quantity": random.choice([1, 2, 6, 12, -1], size),
            "time": START + DAY * days,
        }
    )


def shop(text):
    rows = [line.split() for line in text.split(",")]
    return RatingGraph.from_frame(pd.DataFrame(rows, columns=["user", "item", "event"]))


def edges_of(graph):
    return sorted(graph.to_frame().itertuples(index=False, name=None))


def test_an_item_that_is_bought_again_stays_in_the_training_part(capsys):
    path = Path(__file__).with_name("time_split_repeat.csv")
    options = ["--split", "time", "--cut", "2024-02-01", "--at", "1", "--format", "json"]
    assert main(["evaluate", str(path), *options]) == 0
    first = json.loads(capsys.readouterr().out)[0]
    assert (first["recall"], first["users"]) == (0, 1)
    assert main(["evaluate", str(path), *options, "--repeats"]) == 0
    rows = {row["label"]: row for row in json.loads(capsys.readouterr().out)}
    assert list(rows)[1:] == [
        "popular",
        "recent-popular",
        "trending",
        "own-most-frequent",
        "own-recent",
    ]
    assert (rows["popular"]["recall"], rows["popular"]["users"]) == (0.5, 2)


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("name", ["time", "last"])
def test_a_split_equals_the_same_rows_cut_beforehand(orders, name, repeats):
    if name == "time":
        held = orders.time > orders.time.quantile(0.8)
    else:
        held = orders.time == orders.groupby("user").time.transform("max")
    options = {"repeats": repeats, "at": 3, "criteria": "coverage"}
    ours = evaluate(None, orders, split=name, **options)
    assert ours.records() == evaluate(None, orders[~held], orders[held], **options).records()


@pytest.mark.parametrize("name", ["latest", "random", "k-fold"])
def test_each_part_is_the_fold_of_its_own_events(orders, name):
    parts, shuffled = (split(rows, name)[0] for rows in (orders, orders.sample(frac=1)))
    assert sum(len(part.events) for part in parts) == len(orders)
    train, test = (set(part.to_frame()[["user", "item"]].itertuples(index=False)) for part in parts)
    assert train & test
    for part, again in zip(parts, shuffled, strict=True):
        in_order = part.events.sort_values(["time", "amount"], ascending=[True, False])
        totals = in_order.groupby(["user", "item"]).amount.agg(
            lambda amounts: reduce(lambda held, amount: max(held + amount, 0), amounts, 0)
        )
        assert [edge[:3] for edge in edges_of(part)] == [
            (*pair, total) for pair, total in totals[totals > 0].items()
        ]
        assert edges_of(again) == edges_of(part)


def test_the_default_is_one_cut_where_times_are_dates(orders):
    [(train, test)] = split(orders)
    assert train.times.max() < test.times.min()
    positions = orders.assign(time=(orders.time - START) // DAY)
    assert "of each user's" in evaluate("popular", positions, criteria="accuracy").notes[0]


def test_the_last_moment_takes_no_share(orders):
    with pytest.raises(InputError, match="not by share"):
        split(orders, "last", share=0.1)


def test_buying_what_was_only_viewed_is_a_hit_and_a_view_is_none():
    train = shop("a x view, a z purchase, b x purchase, b z purchase, c y purchase")
    row = evaluate("popular", train, shop("a x purchase, a y view, b y view"), at=1)[0]
    assert (row.users, row.skipped_users, row.recall) == (1, 1, 1)


@pytest.mark.parametrize(
    ("name", "options", "users"),
    [
        ("ml-100k/u.data", {"split": "time", "share": 0.1}, 77),
        ("ml-latest-small/ratings.csv", {"split": "last"}, 391),
    ],
)
def test_the_protocols_of_the_accuracy_page_score_the_same_users(name, options, users):
    report = evaluate("popular", data_file(name), task="ranking", criteria="accuracy", **options)
    assert report[0].users == users
