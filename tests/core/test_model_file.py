import json
import os
import shutil
from pathlib import Path

import pytest

import graphcf
from graphcf.cli import main
from graphcf.model.serialisation import as_json
from tests.contract.checks import assert_same
from tests.graphs import SAMPLE


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "model.graphcf"
    graphcf.ItemKNN().fit(SAMPLE).save(path)
    return path


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "not a graphcf model"),
        (lambda data: b"user,item\n" * 9, "not a graphcf model"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: flipped(data, len(data) - 200), "damaged"),
        (lambda data: flipped(data, 16), "damaged"),
        (lambda data: flipped(data, 9), "format 259"),
    ],
)
def test_a_damaged_file_is_named(saved, damage, message):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(graphcf.InputError, match=message):
        graphcf.load(saved)


def test_a_failed_save_leaves_the_old_file_whole(saved, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(graphcf.InputError, match="No space left"):
        graphcf.Popular().fit(SAMPLE).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_an_open_model_can_be_saved_over_its_own_file(saved):
    saved.chmod(0o600)
    model = graphcf.load(saved, mapped=True)
    assert not model.shape.links.matrix.data.flags.owndata
    model.rate("u00", 101, 5)
    model.save(saved)
    assert graphcf.load(saved).recommend("u00") == model.recommend("u00")
    assert saved.stat().st_mode & 0o777 == 0o600


def unworded(fields):
    return {name: value for name, value in fields.items() if name != "sentence"}


def fields_of(stored, answer):
    """The answer without the fields that results have gained since it was stored."""
    if isinstance(stored, dict):
        return {name: fields_of(stored[name], answer[name]) for name in stored}
    if isinstance(stored, list):
        return [fields_of(*both) for both in zip(stored, answer, strict=True)]
    return answer


def test_a_file_of_format_1_still_opens_whole():
    """A blend of every shape, over a graph with all side data. Never make this file again."""
    model = graphcf.load(Path(__file__).with_name("format-1.graphcf"))
    expected = json.loads(
        Path(__file__).with_name("format-1.json").read_text(), object_hook=unworded
    )
    asked = {"context": {"mood": "sad"}}
    listed = model.recommend("a", utility="profit", **asked)
    assert_same(fields_of(expected["list"], as_json(listed)), expected["list"])
    why = model.explain("a", "t", task="rating", **asked)
    assert_same(fields_of(expected["prediction"], as_json(why)), expected["prediction"])
    assert (model.hidden, model.graph.friends) == (["w"], {"a": {"c": 2}})


def test_a_file_of_format_2_still_opens_whole():
    """The default over typed events, with a live change of each kind. Never make it again."""
    model = graphcf.load(Path(__file__).with_name("format-2.graphcf"))
    expected = json.loads(Path(__file__).with_name("format-2.json").read_text())
    listed = model.recommend("a", repeats=True)
    assert_same([[one.item, one.score] for one in listed], expected["list"])
    assert json.loads(model.graph.events.to_json(orient="values")) == expected["events"]
    assert (model.hidden, model.ignored, model.graph.title("new")) == (["w"], ["POST"], "New")
    assert model.feedback.worth == {"view": 0.25}


def test_orders_that_format_2_numbered_for_each_user_are_not_added_twice(tmp_path):
    path = shutil.copy(Path(__file__).with_name("format-2-orders.graphcf"), tmp_path)
    (export := tmp_path / "orders.csv").write_text(
        "user,item,order_number,date\nada,mug,1,2024-01-01\nbo,mug,3,2024-01-03\n"
    )
    assert main(["fit", str(export), "--add", "-o", path]) == 0
    graph = graphcf.load(path).graph
    assert (graph.ratings_of("ada")["mug"], graph.ratings_of("bo")["mug"]) == (2, 3)


def test_a_file_of_format_3_still_opens_whole():
    """A backup, with a live change of each kind. Never make it again."""
    model = graphcf.load(Path(__file__).with_name("format-3.graphcf"))
    expected = json.loads(Path(__file__).with_name("format-3.json").read_text())
    listed = model.recommend("a", repeats=True)
    assert_same([[found.item, found.score] for found in listed], expected["list"])
    assert json.loads(model.graph.events.to_json(orient="values")) == expected["events"]
    assert (model.hidden, model.ignored, model.graph.title("new")) == (["y"], ["POST"], "New")
    assert model.attributes_of("x") == {"title": "Ex", "tags": ["p", "q"]}
    assert [found.item for found in model.bought_together("x")] == ["new"]
    assert list(model.graph.with_users({"gone": {"town": "Lund"}}).user_attributes) == ["a"]


def test_a_path_may_start_at_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    graphcf.Popular().fit(SAMPLE).save("~/home.graphcf")
    assert (tmp_path / "home.graphcf").exists()
    assert graphcf.load("~/home.graphcf").about.method == "popular"
