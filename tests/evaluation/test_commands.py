import csv
import json
import shlex

import pytest

from graphcf import ItemKNN, UserKNN, evaluate
from graphcf.cli import main
from graphcf.memory import budget


@pytest.fixture
def run(parts, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, part in zip(("train.csv", "test.csv"), parts, strict=True):
        part.to_frame().to_csv(name, index=False)

    def run(line, status=0):
        assert main(shlex.split(line)) == status
        return capsys.readouterr()

    return run


def test_json_has_an_object_for_each_method_with_its_own_settings(run, parts):
    methods = "--method item-knn --method user-knn --set links=7 --set user-knn.k=2"
    printed = run(f"evaluate train.csv --test test.csv {methods} --at 5 --format json")
    expected = evaluate([ItemKNN(links=7), UserKNN(links=7, k=2)], *parts, at=5)
    assert json.loads(printed.out) == json.loads(expected.to_json())
    assert f"{expected[0].users} users" in printed.err


def test_a_split_is_printed_as_tables_or_csv_and_drawn(run, tmp_path):
    table = run("evaluate train.csv --method item-knn --folds 2 --html page.html").out
    assert "each of 2 folds" in table and "NDCG" in table and "RMSE" in table
    assert "<svg" in (tmp_path / "page.html").read_text(encoding="utf-8")
    lines = run("evaluate train.csv --method item-knn --folds 2 --format csv").out.splitlines()
    assert f"{float(next(csv.DictReader(lines))['ndcg']):.4f}" in table


def test_a_saved_model_is_judged_by_its_own_settings(run, parts):
    run("fit train.csv --method user-knn --set links=3 -o model.graphcf")
    first = json.loads(run("evaluate model.graphcf --test test.csv --format json").out)[0]
    assert first["ndcg"] == evaluate(UserKNN(links=3), *parts)[0].ndcg


def test_tune_prints_options_that_evaluate_takes(run):
    line = "tune train.csv --method item-knn --set links=1 --vary links,smoothing --trials 5"
    found = json.loads(run(f"{line} --format json").out)
    assert run(line).out.strip() == found["options"]
    tuned, starved = (
        json.loads(run(f"evaluate train.csv {options} --format json").out)[0]["ndcg"]
        for options in (found["options"], "--method item-knn --set links=1")
    )
    assert tuned > starved and found["after"] > found["before"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--test absent.csv", "absent.csv"),
        ("--test test.csv --split random", "not both"),
        ("--test test.csv --html test.csv", "is an input"),
        ("--html train.csv", "is an input"),
        ("--html absent/page.html --test absent.csv", "no folder absent"),
        ("--method item-knn --set link=3", "did you mean 'links'"),
        ("--method item-knn --set user-knn.k=3", "not among the methods"),
        ("--method item-knn --set links=many", "cannot be 'many'"),
    ],
)
def test_a_mistake_is_one_line(run, options, message):
    printed = run(f"evaluate train.csv {options}", status=2)
    *notes, last = printed.err.splitlines()
    assert message in last and not printed.out
    assert all(note.startswith("Read ") for note in notes)


def test_a_budget_cuts_the_work_into_partitions_and_changes_no_figure(run, monkeypatch):
    line, budgets = "evaluate train.csv --method item-knn --format json", set()
    whole, fit = run(line).out, ItemKNN.build
    monkeypatch.setattr(ItemKNN, "build", lambda *given: budgets.add(budget()) or fit(*given))
    assert run(f"{line} --memory 100K").out == whole
    assert budgets == {100 << 10}
