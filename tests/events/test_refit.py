"""A new model file takes the place of the old one, and nothing that was acknowledged is lost."""

import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pandas as pd
import pytest

import graphcf
from graphcf import RatingGraph
from graphcf.cli import main
from graphcf.events.changes import Event, Forget, Hide, Ignore, Rate, SetItems
from graphcf.store import LiveModel, backup
from tests.datasets import ROOT
from tests.events.customer import LONG_AGO
from tests.events.homes import Scripts, ServedFile, Workers, fit
from tests.events.oracle import DAY

OLD = ("ada", "mug", 20, LONG_AGO)


def counts(*rows):
    return RatingGraph.from_edges(rows, kind="counts")


def has(path, user="ada"):
    return {rated.item: rated.rating for rated in graphcf.load(path).ratings_of(user)}


def buy(home, clock, item="mug"):
    home.record([{"user": "ada", "item": item, "time": clock.wait()}])
    clock.wait()


@pytest.fixture(params=[Scripts, Workers])
def home(request, clock, tmp_path):
    with closing(request.param(counts(OLD), tmp_path / "shop.graphcf")) as home:
        yield home


@pytest.fixture
def served(clock, tmp_path):
    with closing(ServedFile(counts(OLD), tmp_path / "shop.graphcf")) as home:
        yield home


@pytest.fixture(params=["over the file", "elsewhere"])
def after(request, home, clock):
    """The graph after some changes and each later export."""

    def run(changes, *exports):
        home.apply(changes)
        for export in exports:
            clock.wait()
            if request.param == "elsewhere":
                home.fit_elsewhere(export(), home.path.parent)
            else:
                home.take(export())
        return graphcf.load(home.path).graph

    return run


def test_the_owners_rules_last(after):
    changes = [Hide(("tea", "later")), Ignore(("POST",)), SetItems({"new": {"title": "Jug"}})]
    graph = after(changes, *[lambda: counts(OLD, ("ada", "POST", 1, LONG_AGO))] * 2)
    assert (graph.hidden, graph.ignored, graph.title("new")) == (("later", "tea"), ("POST",), "Jug")
    assert graph.weights.toarray()[0, graph.items.index("POST")] == 0


def test_a_rule_that_was_taken_back_stays_so(after):
    rules = [Hide(("tea", "mug")), Ignore(("jam",)), Hide(("tea",), False), Ignore(("jam",), False)]
    graph = after(rules, *[lambda: counts(OLD)] * 2)
    assert (graph.hidden, graph.ignored) == (("mug",), ())


@pytest.mark.parametrize(("stocks", "expected"), [([9, 9], 0), ([9, 4], 4), ([4, 9], 9)])
def test_a_set_attribute_holds_until_the_catalogue_changes(after, stocks, expected):
    def export(stock):
        return lambda: counts(OLD).with_items({"mug": {"stock": stock}})

    after([], export(9))
    graph = after([SetItems({"mug": {"stock": 0, "new": True}})], *map(export, stocks))
    assert graph.item_attributes["mug"] == {"stock": expected, "new": True}


def test_a_rating_that_does_not_fit_the_next_scale_is_kept_as_near_as_can_be(clock, tmp_path):
    home = Scripts(RatingGraph.from_edges([("ada", "7", 0.5)], scale=(0.5, 5)), tmp_path / "m")
    home.apply([Rate("bo", "7", 0.5, time=clock.wait()), Rate("bo", "POST", 4, time=clock.now)])
    home.fit_elsewhere(RatingGraph.from_edges([("ada", 7, 2)], scale=(1, 5)), tmp_path)
    assert {str(item): value for item, value in has(home.path, "bo").items()} == {"7": 1, "POST": 4}


def test_a_fresh_fit_keeps_events_and_no_rules(home, clock):
    buy(home, clock)
    home.apply([Hide(("mug",)), SetItems({"jug": {}})])
    for model in (
        graphcf.refit(counts(OLD), home.path, "popular", fresh=True),
        graphcf.load(home.path),
    ):
        assert (model.graph.ratings_of("ada"), model.hidden) == ({"mug": 21}, [])
        assert list(model.graph.items) == ["mug"]


def test_a_fit_says_what_a_journal_without_its_model_brought(home):
    home.apply([Hide(("mug",))])
    home.path.unlink()
    model = graphcf.refit(counts(OLD), home.path, "popular")
    assert model.hidden == ["mug"]
    assert "hidden, ignored or set in shop.graphcf.journal" in " ".join(model.graph.notes)


def test_a_refit_says_that_it_left_out_a_forgotten_user(home, clock):
    home.apply([Forget("zelda")])
    model = graphcf.refit(counts(OLD, ("zelda", "mug", 1, LONG_AGO)), home.path)
    assert "1 forgotten user" in " ".join(model.graph.notes)


def test_ids_keep_their_type_when_one_of_another_appears(tmp_path):
    fit(counts((17850, 12, 1), (2, "mug", 1))).save(tmp_path / "m")
    frame = pd.DataFrame({"user": ["17850.0", "guest"], "item": [12, 13]})
    graph = graphcf.refit(RatingGraph.from_frame(frame), tmp_path / "m").graph
    assert (set(graph.users), graph.ratings_of(17850)) == ({17850, "guest"}, {"12": 1})


def test_yesterdays_file_serves_todays_events_and_rules(home, clock):
    home.apply([Hide(("tea",))])
    yesterday = home.path.read_bytes()
    buy(home, clock)
    home.apply([Hide(("tea",), False), Hide(("jug",))])
    home.take(counts(OLD, ("ada", "mug", 1, clock.now - 60), ("ada", "jam", 3, LONG_AGO)))
    clock.wait(40 * DAY)
    home.take(
        counts(OLD, ("ada", "mug", 1, clock.now - 40 * DAY - 60), ("ada", "jam", 3, LONG_AGO))
    )
    home.put_in_place(yesterday)
    for model in (home.model(), graphcf.load(home.path)):
        assert (model.graph.ratings_of("ada"), model.hidden) == ({"jam": 3, "mug": 21}, ["jug"])


def test_a_fit_from_elsewhere_loses_no_event(home, clock):
    buy(home, clock)
    home.fit_elsewhere(counts(OLD, ("ada", "tea", 1, LONG_AGO)), home.path.parent)
    assert has(home.path) == {"mug": 21, "tea": 1}


def test_a_fit_to_another_file_changes_nothing_until_that_file_is_served(home, clock):
    draft = home.path.with_name("next.graphcf")
    buy(home, clock)
    export = counts(OLD, ("ada", "tea", 1, LONG_AGO))
    model = graphcf.refit(export, draft, "popular", journal=f"{home.path}.journal")
    assert model.graph.ratings_of("ada") == {"mug": 21, "tea": 1}
    assert has(home.path) == {"mug": 21}
    buy(home, clock)
    draft.replace(home.path)
    home.reload()
    assert home.model().graph.ratings_of("ada") == {"mug": 22, "tea": 1}


def test_a_model_that_is_fitted_on_itself_keeps_each_event_once(home, clock):
    buy(home, clock)
    graph = graphcf.load(home.path).graph
    buy(home, clock)
    home.take(graph)
    graphcf.load(home.path).save(home.path)
    assert has(home.path) == {"mug": 22}


def test_two_scripts_that_save_both_keep_their_events(home):
    scripts = {item: graphcf.load(home.path) for item in ("tea", "jam")}
    for item, model in scripts.items():
        model.record("ada", item)
    for model in [*scripts.values()] * 2:
        model.save(home.path)
    assert has(home.path) == {"mug": 20, "tea": 1, "jam": 1}


def test_a_few_rows_do_not_replace_a_history_unasked(tmp_path, capsys):
    orders, day, path = ROOT / "examples/shop/orders.csv", tmp_path / "day.csv", tmp_path / "m"
    day.write_text("".join(orders.read_text().splitlines(keepends=True)[:15]))

    def users_after(source, *options, status=0):
        assert (
            main(["fit", str(source), "--method", "popular", "-o", str(path), *options]) == status
        )
        return len(graphcf.load(path).graph.users)

    whole = users_after(orders)
    capsys.readouterr()
    assert users_after(day, status=2) == whole
    refusal = capsys.readouterr().err
    assert ("--add" in refusal, "--force" in refusal) == (True, True)
    assert users_after(day, "--add") == whole
    assert users_after(day, "--force") == len(RatingGraph.read(day).users) < whole


def test_an_idle_store_is_whole_in_the_model_and_its_journal(served, clock, tmp_path):
    for _ in range(20):
        buy(served, clock)
    (tmp_path / "copy").mkdir()
    for name in ("shop.graphcf", "shop.graphcf.journal"):
        shutil.copy(tmp_path / name, tmp_path / "copy")
    assert has(tmp_path / "copy/shop.graphcf") == {"mug": 40}


def test_a_backup_is_one_whole_file_while_events_arrive(served, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    both = [Event(user="ada", item=item) for item in ("tea", "jam")]
    served.apply(both)
    served.forget("zelda")
    with closing(LiveModel(served.path)) as live, ThreadPoolExecutor(1) as pool:
        writes = [pool.submit(live.apply, both) for _ in range(30)]
        assert main(["backup", str(served.path), "-o", str(folder / "during")]) == 0
    assert all(write.result() for write in writes)
    backup(served.path, folder / "after")
    assert sorted(file.name for file in folder.iterdir()) == ["after", "during"]
    assert has(folder / "during")["tea"] == has(folder / "during")["jam"]
    assert has(folder / "after") == {"mug": 20, "tea": 31, "jam": 31}
    restored = graphcf.refit(counts(OLD, ("zelda", "mug", 1, LONG_AGO)), folder / "after")
    assert list(restored.graph.users) == ["ada"]


def test_no_write_begins_during_a_checkpoint_which_an_older_sqlite_would_lose(path, monkeypatch):
    batch, writes, connect = [], [], sqlite3.connect
    is_checkpointing, has_begun = threading.Event(), threading.Event()

    def note(statement):
        if "BEGIN IMMEDIATE" in statement and is_checkpointing.is_set():
            has_begun.set()
        elif "wal_checkpoint" in statement and batch and not writes:
            is_checkpointing.set()
            writes.append(pool.submit(second.apply, batch))
            has_begun.wait(0.5)
            is_checkpointing.clear()

    def traced(*arguments, **options):
        (connection := connect(*arguments, **options)).set_trace_callback(note)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    with closing(LiveModel(path)) as first, closing(LiveModel(path)) as second:
        with ThreadPoolExecutor(1) as pool:
            first.apply([Event(user="ada", item="mug")])
            batch.append(Event(user="ada", item="tea"))
            first.apply(batch)
        assert (len(writes[0].result()), has_begun.is_set()) == (1, False)
