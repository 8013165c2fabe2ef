"""A forgotten user stays forgotten on every route, and files are as private as their data."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from threading import Event

import pytest

import graphcf
from graphcf.cli import main
from graphcf.events import changes
from graphcf.store import LiveModel
from tests.events.customer import LONG_AGO, OTHERS
from tests.events.homes import ServedFile, fit, graph_of
from tests.events.oracle import DAY, HOUR
from tests.server.hosts import until

ZELDA = {"user": "zelda", "item": "mug", "event": "purchase", "amount": 1, "time": LONG_AGO}
WITH_ZELDA = [*OTHERS, ZELDA]


def files_with(word, folder):
    return [file.name for file in folder.iterdir() if word.encode() in file.read_bytes()]


def is_known(path, **options):
    return "zelda" in graphcf.load(path, **options).search_users("zelda")


@pytest.fixture
def served(clock, tmp_path):
    with closing(ServedFile(graph_of(WITH_ZELDA), tmp_path / "shop.graphcf")) as home:
        clock.wait()
        yield home


def test_no_later_export_brings_a_history_back(customer):
    history = [customer.line(20, LONG_AGO), customer.line(3, None, item="tea")]
    customer.export(*history)
    in_local_time = customer.line(1, customer.record() + 2 * HOUR)
    forgotten = customer.forget()
    customer.export(*history, in_local_time)
    assert not customer.home.knows(customer.id)
    customer.export(customer.line(1, LONG_AGO, user="other 1"))  # a short one, which lacks them
    customer.clock.wait(40 * DAY)
    customer.export(*history, in_local_time, customer.line(-1, forgotten + 9 * DAY))
    assert customer.has == {}


def test_what_is_later_is_a_new_beginning_and_a_late_event_is_not(customer):
    old = customer.line(20, customer.record(20, id="order-1"))
    forgotten = customer.forget()
    customer.record(20, id="order-1", time=old["time"])
    assert not customer.home.knows(customer.id)
    customer.record(2, item="tea")
    customer.clock.wait(2 * DAY)
    customer.export(old, customer.line(1, forgotten + 27 * HOUR))
    assert customer.has == {"mug": 1, "tea": 2}


def test_a_user_who_is_not_known_yet_is_forgotten_too(customer):
    customer.forget()
    customer.export(customer.line(1, LONG_AGO))
    assert not customer.home.knows(customer.id)


def test_an_account_takes_its_visitors_along(customer):
    visitor = f"visitor {customer.clock.now}"
    time = customer.record(user=visitor)
    customer.home.merge(visitor, customer.id)
    customer.forget()
    customer.export(customer.line(1, time, user=visitor))
    assert not customer.home.knows(visitor)
    assert not customer.home.knows(customer.id)


def test_their_attributes_and_friendships_do_not_come_back(customer):
    customer.record()
    customer.forget()
    graph = graph_of(OTHERS).with_users({customer.id: {"town": "Hyrule"}})
    customer.clock.wait()
    customer.home.take(
        graph.with_friends([("other 1", customer.id)]), add=not customer.home.has_file
    )
    assert not customer.home.knows(customer.id)
    if customer.home.has_file:
        folder = customer.home.path.parent
        assert files_with("Hyrule", folder) == files_with(customer.id, folder) == []


@pytest.mark.parametrize("journal", [None, "elsewhere"])
@pytest.mark.parametrize("has_journal", [False, True])
def test_a_script_forgets_for_good(path, clock, journal, has_journal):
    options = {"journal": journal and path.with_name(journal)}
    fit(graph_of(WITH_ZELDA)).save(path)
    if has_journal:
        with closing(LiveModel(path, **options)) as live:
            live.apply([changes.Event(user="zelda", item="tea", time=clock.wait())])
    clock.wait()
    (model := graphcf.load(path, **options)).forget("zelda")
    model.save(path)
    assert files_with("zelda", path.parent) == []
    graphcf.refit(graph_of(WITH_ZELDA), path, **options)
    assert not is_known(path, **options)
    assert files_with("zelda", path.parent) == []


def test_the_command_finds_a_journal_that_it_is_not_told_of(path, clock):
    journal = path.with_name("elsewhere")
    fit(graph_of(WITH_ZELDA)).save(path)
    with closing(LiveModel(path, journal)) as live:
        live.apply([changes.Event(user="zelda", item="tea", time=clock.wait())])
        clock.wait()
        assert main(["forget", str(path), "--user", "zelda"]) == 0
        live.reload()
        assert live.current().search_users("zelda") == []
    assert files_with("zelda", path.parent) == []


def test_yesterdays_file_does_not_bring_them_back(served):
    yesterday = served.path.read_bytes()
    served.take(graph_of(WITH_ZELDA))
    served.forget("zelda")
    served.put_in_place(yesterday)
    assert not served.knows("zelda")
    assert not is_known(served.path)


def test_a_retry_finishes_an_erasure_that_a_reader_of_the_journal_held_up(served, clock):
    served.record([ZELDA | {"item": "tea", "time": clock.wait()}])
    with (
        closing(sqlite3.connect(f"{served.path}.journal")) as reader,
        ThreadPoolExecutor(1) as pool,
    ):
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM sqlite_master").fetchall()
        first = pool.submit(served.http.post, "/forget", json={"user": "zelda"})
        wait([first], timeout=1)  # it may wait for the reader, or give up
        if first.done() and first.result().is_success:
            assert files_with("zelda", served.path.parent) == []
        reader.rollback()
    assert served.http.post("/forget", json={"user": "zelda"}).is_success
    assert files_with("zelda", served.path.parent) == []


def test_events_go_on_and_the_user_is_out_at_once_during_a_fit(served, clock, monkeypatch):
    is_fitting, may_end, build = Event(), Event(), graphcf.Popular.fit

    def slow(self, *arguments, **options):
        is_fitting.set()
        assert may_end.wait(120)
        return build(self, *arguments, **options)

    monkeypatch.setattr(graphcf.Popular, "fit", slow)
    with served.http, ThreadPoolExecutor(2) as pool:
        refit = pool.submit(graphcf.refit, graph_of(WITH_ZELDA), served.path)
        try:
            assert is_fitting.wait(120)
            erasure = pool.submit(served.forget, "zelda")
            until(lambda: served.http.get("/ratings?user=zelda").status_code == 404)
            for _ in range(3):
                assert served.record([ZELDA | {"user": "link", "time": clock.wait()}]) == 1
        finally:
            may_end.set()
        refit.result(), erasure.result()
        served.reload()
        assert served.ratings(["zelda", "link"]) == {("link", "mug"): 3}
    assert files_with("zelda", served.path.parent) == []


def modes(folder, pattern="shop.graphcf*"):
    return {file.stat().st_mode & 0o777 for file in folder.glob(pattern)}


def test_a_model_is_no_more_readable_than_its_source(tmp_path):
    (source := tmp_path / "orders.csv").write_text("user,item\nada,mug\nbo,mug\n")
    source.chmod(0o600)
    assert (
        main(["fit", str(source), "--method", "popular", "-o", str(tmp_path / "shop.graphcf")]) == 0
    )
    assert modes(tmp_path) == {0o600}


def test_the_journal_follows_a_served_models_mode(served, clock):
    served.record([ZELDA | {"time": clock.wait()}])
    served.path.chmod(0o600)
    served.reload()
    assert modes(served.path.parent) == {0o600}


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root gives files away")
@pytest.mark.parametrize("command", ["record --user ada --item mug", "forget --user zelda"])
def test_root_leaves_the_files_with_their_owner(path, command):
    for file in path.parent.iterdir():
        os.chown(file, 65534, 1)
        file.chmod(0o640)
    name, *options = command.split()
    assert main([name, str(path), *options]) == 0
    assert {(file.stat().st_uid, file.stat().st_gid) for file in path.parent.iterdir()} == {
        (65534, 1)
    }
    assert modes(path.parent) == {0o640}
