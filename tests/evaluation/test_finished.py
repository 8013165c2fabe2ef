"""Fitted models and other systems' lists, beside methods; and who is counted."""

import json
import math

import pandas as pd
import pytest

import graphcf
from graphcf import InputError, ItemKNN, Popular, evaluate
from graphcf.cli import main

DAY = 86_400
FIGURES = ("ndcg", "recall", "rmse", "novelty", "gini", "user_coverage", "serendipity", "diversity")


def dated(*rows):
    frame = pd.DataFrame(rows, columns=["user", "item", "time", "quantity"][: len(rows[0])])
    return graphcf.RatingGraph.from_frame(frame.assign(time=1.7e9 + DAY * frame.time))


TRAIN = dated(("ada", "tea", 0), ("bo", "tea", 1), ("bo", "mug", 2), ("cy", "jam", 3))
TEST = dated(("ada", "mug", 10), ("bo", "new", 11), ("cy", "tea", 12), ("bo", "tea", 12))


def test_a_fitted_model_and_its_lists_get_the_figures_of_its_method(parts):
    model = (method := ItemKNN(task="rating")).fit(parts[0])
    given = [method, model, model.recommend_all(5).sample(frac=1, random_state=0)]
    refitted, fitted, lists = evaluate(given, *parts, at=5)[:3]
    assert (fitted.label, lists.label) == ("fitted item-knn", "lists")
    for figure in FIGURES:
        assert fitted[figure] == pytest.approx(refitted[figure])
    assert (lists.ndcg, lists.rmse) == (refitted.ndcg, None)
    assert evaluate(model, test=parts[1], at=5)[0].ndcg == refitted.ndcg


def test_lists_skip_what_a_user_has_and_may_hold_a_new_item():
    lists = {"ada": ["tea", "nothing", "nothing", "mug"], "bo": ["new"], "stranger": ["tea"]}
    report = evaluate({"theirs": lists}, TRAIN, TEST, at=2, criteria="all")
    assert report["theirs"].ndcg == pytest.approx((1 / math.log2(3) + 1 + 0) / 3)
    assert report["theirs"].stability is None
    assert "Users with no list from theirs, which counts as a miss: 1." in report.notes
    assert "Another system" in report.to_html()


@pytest.mark.parametrize("repeats", [False, True])
def test_a_model_that_has_seen_a_test_event_is_refused(repeats):
    model = Popular().fit(TRAIN)
    assert evaluate(model, TRAIN, TEST, repeats=repeats)[0].users == 3
    model.record("bo", "tea", time=1.7e9 + 12 * DAY - 7200)  # the export's clock is ahead
    if repeats:
        with pytest.raises(InputError, match="already seen 1 of"):
            evaluate(model, TRAIN, TEST, repeats=True)
    model.record("ada", "mug", time=1.7e9 + 10 * DAY)
    with pytest.raises(InputError, match=f"already seen {1 + repeats} of"):
        evaluate(model, TRAIN, TEST, repeats=repeats)


def test_a_model_may_know_more_of_the_past_than_the_training_part():
    model = Popular().fit(TRAIN)
    model.record("bo", "tea", time=1.7e9 - 30 * DAY)
    assert evaluate(model, TRAIN, TEST, repeats=True)[0].users == 3


def test_a_model_is_not_judged_on_a_split_of_its_own_data(graph):
    with pytest.raises(InputError, match="already seen"):
        evaluate(Popular().fit(graph), graph)


def test_a_model_is_refused_on_later_events_that_it_has_taken_in():
    model = Popular().fit(TRAIN)
    model.record("ada", "mug", time=1.7e9 + 10 * DAY)
    with pytest.raises(InputError, match="already seen 1 of"):
        evaluate(model, test=TEST, repeats=True)


@pytest.mark.parametrize(
    ("lists", "options", "cause"),
    [
        ({"ada": ["mug"]}, {}, "came after them"),
        ({"ada": ["mug"]}, {"test": TEST, "task": "rating"}, "rating"),
        ({"nobody": ["mug"]}, {"test": TEST}, "no list for any"),
        (pd.DataFrame({"a": ["ada"], "b": ["mug"]}), {"test": TEST}, "columns user and item"),
        (
            pd.DataFrame({"user": ["ada"], "item": "mug", "rank": "top"}),
            {"test": TEST},
            "no number",
        ),
        (pd.DataFrame({"user": ["ada", None], "item": "mug"}), {"test": TEST}, "needs a user"),
    ],
)
def test_lists_that_cannot_be_judged_are_refused(lists, options, cause):
    with pytest.raises(graphcf.GraphcfError, match=cause):
        evaluate({"theirs": lists}, TRAIN, **options)


def test_the_command_takes_both(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    files = {
        "train.csv": "user,item\n1,10\n2,10\n2,20\n3,30\n",
        "test.csv": "user,item\n1,20\n3,10\n",
        "lists.csv": "customer_id,sku,score\n1,30,9\n1,20,10\n3,20,0.5\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    Popular().fit("train.csv").save("old.graphcf")
    command = "evaluate train.csv --test test.csv --method popular --at 1 --format json"
    assert main([*command.split(), "--fitted", "old.graphcf", "--lists", "theirs=lists.csv"]) == 0
    rows = {row["label"]: row["ndcg"] for row in json.loads(capsys.readouterr().out)}
    assert rows == {"popular": 1, "old.graphcf": 1, "theirs": 0.5}


def test_the_users_of_a_report_add_up():
    train = dated(*((user, "tea", 0, 1) for user in ("new item", "again", "returns")))
    rows = [("new item", "mug", 9, 1), ("again", "tea", 9, 1), ("returns", "tea", 9, -1)]
    report = evaluate("popular", train, dated(*rows, ("stranger", "tea", 9, 1)))
    assert "of 4 users" in report.notes[1]
    assert [report[0][name] for name in ("users", "skipped_users", "new_users")] == [1, 2, 1]


def test_recent_popular_counts_each_user_of_the_last_28_days_once():
    old = [(f"u{number}", "old", 1) for number in range(5)]
    often = [("u0", "often", day) for day in range(25, 31)]
    graph = dated(*old, *often, ("u1", "wide", 3), ("u2", "wide", 3), ("ada", "tea", 0))
    listed = Popular(days=28).fit(graph).recommend("ada")
    assert [(best.item, round(best.score)) for best in listed] == [
        ("wide", 2),
        ("often", 1),
        ("old", 0),
    ]


def test_own_recent_lets_a_habit_of_long_ago_fade():
    habits = [("ada", "old", day) for day in range(3)] + [("ada", "new", day) for day in (8, 9)]
    graph = dated(*habits, *(("ada", f"once {number}", 5) for number in range(8)))
    for recent, first in [(False, "old"), (True, "new")]:
        model = Popular(own=True, recent=recent).fit(graph)
        assert model.recommend("ada", repeats=True)[0].item == first
