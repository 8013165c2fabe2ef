"""The journal: shared, durable, private, short, and never a reason not to start."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

import graphcf
from graphcf import RatingGraph
from graphcf import store as journal
from graphcf.events.changes import Event, Forget, Hide, Rate, SetItems
from graphcf.store import LiveModel, files
from tests.events.homes import fit

NOON = 1_714_564_800
ROWS = [("ada", "mug", 20, NOON), ("bo", "mug", 1, NOON), ("bo", "tea", 3, NOON)]
MUG = Event(user="ada", item="mug")
SOLD, SALE = Event(user="ada", item="mug", time=NOON + 7200), ("ada", "mug", 1, NOON + 7200)


@pytest.fixture
def path(tmp_path):
    fit(export()).save(tmp_path / "shop.graphcf")
    return tmp_path / "shop.graphcf"


def export(*more):
    return RatingGraph.from_edges([*ROWS, *more], kind="counts")


def mugs(model):
    return model.graph.ratings_of("ada")["mug"]


def sql(path, script):
    with closing(sqlite3.connect(f"{path}.journal")) as database:
        database.executescript(script)


def row_count(path):
    with closing(sqlite3.connect(f"{path}.journal")) as database:
        return database.execute("SELECT count(*) FROM changes").fetchone()[0]


def test_workers_that_write_at_once_lose_nothing_and_repeat_nothing(path):
    workers = [LiveModel(path) for _ in range(4)]

    def work(worker):
        for number in range(10):
            worker.apply([MUG, Event(user="ada", item="mug", id=number)])

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, workers))
    assert [mugs(worker.current()) for worker in workers] == [20 + 40 + 10] * 4


@pytest.mark.parametrize("is_served", [False, True])
def test_commands_at_once_all_hold(path, is_served):
    if is_served:
        LiveModel(path).apply([MUG])
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda item: journal.apply_to_file(path, [Hide((item,))]), "abcdefgh"))
    assert graphcf.load(path).hidden == list("abcdefgh")
    assert not list(path.parent.glob(".*"))


def test_a_refused_change_makes_no_journal(path):
    for apply in (LiveModel(path).apply, partial(journal.apply_to_file, path)):
        with pytest.raises(graphcf.InputError, match="NUL"):
            apply([Rate("ada", "\0", 1)])
    assert list(path.parent.iterdir()) == [path]


def test_a_change_that_cannot_be_stored_is_not_made(path):
    server = LiveModel(path, path.parent / "missing" / "journal")
    with pytest.raises(journal.NotStoredError):
        server.apply([MUG])
    assert mugs(server.current()) == 20


def test_the_journal_is_no_more_readable_than_the_model(path):
    path.chmod(0o600)
    server = LiveModel(path)
    server.apply([MUG])
    assert {file.stat().st_mode & 0o777 for file in path.parent.iterdir()} == {0o600}


@pytest.mark.parametrize("is_replaced", [False, True])
def test_the_journal_stays_short_night_after_night(path, is_replaced):
    server, idle, sold = LiveModel(path), LiveModel(path), []
    for night in range(1, 4):
        times = [NOON + night * 86_400 + 60 * minute for minute in range(50)]
        server.apply([Event(user="ada", item="mug", time=time) for time in times])
        sold += [("ada", "mug", 1, time + 2) for time in times]
        if is_replaced:
            fit(export(*sold)).save(path)
        else:
            journal.refit(export(*sold), fit, path)
        assert server.reload()
        assert (row_count(path), len(server.current().graph.live)) == (0, 0)
        assert mugs(server.current()) == mugs(idle.current()) == 20 + 50 * night


@pytest.mark.parametrize("is_replaced", [False, True])
def test_of_a_feed_of_rules_only_the_latest_word_stays(path, is_replaced):
    server = LiveModel(path)
    for stock in range(30):
        server.apply([SetItems({"mug": {"stock": stock}}), Hide(("tea",), stock % 2 == 1)])
    if is_replaced:
        fit(export()).save(path)
    else:
        journal.refit(export(), fit, path)
    assert server.reload()
    model = graphcf.load(path)
    assert (row_count(path), model.attributes_of("mug"), model.hidden) == (
        2,
        {"stock": 29},
        ["tea"],
    )


def test_an_event_that_arrives_during_the_fit_is_kept(path):
    server = LiveModel(path)
    server.apply([SOLD])
    journal.refit(export(SALE), lambda graph: server.apply([MUG]) and fit(graph), path)
    assert (row_count(path), mugs(graphcf.load(path))) == (1, 22)


def test_a_refit_that_dies_before_it_shortens_the_journal_counts_nothing_twice(path, monkeypatch):
    LiveModel(path).apply([SOLD])
    with monkeypatch.context() as patch:
        patch.setattr(files, "retire", lambda *_: None)
        journal.refit(export(SALE), fit, path)
    assert (row_count(path), mugs(LiveModel(path).current()), row_count(path)) == (1, 21, 0)


def test_a_journal_from_an_older_backup_hides_no_later_event(path):
    LiveModel(path).apply([SOLD, SOLD])
    journal.refit(export(SALE, SALE), fit, path)
    sql(path, "UPDATE journal SET last = 1, retired = 0")
    LiveModel(path).apply([MUG])
    assert mugs(graphcf.load(path)) == 23


def test_a_damaged_model_file_is_reported_once_and_the_old_model_goes_on(path):
    server = LiveModel(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(graphcf.InputError, match="damaged"):
        server.reload()
    server.apply([MUG])
    assert (server.reload(), mugs(server.current())) == (False, 21)


@pytest.mark.parametrize("damage", ["'{'", "'[1]'", """'{"user": null, "item": []}'"""])
def test_one_bad_row_never_stops_the_rest(path, damage):
    LiveModel(path).apply([MUG, MUG, MUG])
    sql(path, f"UPDATE changes SET change = {damage} WHERE number = 2")
    with pytest.warns(graphcf.GraphcfWarning, match="Left out 1"):
        assert mugs(LiveModel(path).current()) == 22


@pytest.mark.parametrize(
    "damage",
    [
        """change = '{"items": [null]}', kind = 'hide'""",
        """change = '{"attributes": [["mug", 1]]}'""",
        """source = '[["mug", 1]]'""",
    ],
)
def test_nor_does_one_bad_rule(path, damage):
    LiveModel(path).apply([SetItems({"mug": {"stock": 1}}), MUG])
    sql(path, f"UPDATE changes SET {damage} WHERE number = 1")
    with pytest.warns(graphcf.GraphcfWarning, match="Left out 1"):
        assert mugs(LiveModel(path).current()) == 21


@pytest.mark.parametrize("way", ["server", "command", "python"])
def test_nothing_of_a_forgotten_user_stays_in_any_file(tmp_path, way):
    path, zelda = tmp_path / "shop.graphcf", "zelda@example.org"
    graph = export((zelda, "mug", 2, NOON)).with_friends([("ada", zelda), (zelda, "bo")])
    graphcf.UserKNN().fit(graph.with_users({zelda: {"town": "Hyrule"}})).save(path)
    server, other = LiveModel(path), LiveModel(path)
    for number in range(40):
        server.apply([Event(user=zelda, item="tea", id=f"her-order-{number}"), MUG])
    assert zelda in other.current().graph.users
    if way == "command":
        journal.apply_to_file(path, [Forget(zelda)])
    elif way == "python":
        (model := graphcf.load(path)).forget(zelda)
        model.save(path)
    else:
        server.apply([Forget(zelda)])
    for model in (other.current(), graphcf.load(path)):
        assert (list(model.graph.users), mugs(model)) == (["ada", "bo"], 60)
    stored = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert [word for word in (b"zelda", b"Hyrule", b"her-order") if word in stored] == []


def test_a_user_of_a_ratings_file_stays_forgotten_after_a_restart(tmp_path):
    (source := tmp_path / "sales.csv").write_text("user,item\nada,mug\nbo,mug\n")
    LiveModel(source, open=lambda: fit(source)).apply([Forget("bo")])
    for _ in range(2):
        assert list(LiveModel(source, open=lambda: fit(source)).current().graph.users) == ["ada"]
    assert source.read_text() == "user,item\nada,mug\nbo,mug\n"


@pytest.mark.parametrize(
    ("script", "message"),
    [("CREATE TABLE changes (x)", "another program"), ("PRAGMA user_version = 3", "upgrade")],
)
def test_a_file_that_is_no_journal_of_ours_is_named_and_left_alone(path, script, message):
    sql(path, script)
    before = Path(f"{path}.journal").read_bytes()
    with pytest.raises(graphcf.InputError, match=message):
        LiveModel(path)
    assert Path(f"{path}.journal").read_bytes() == before


@pytest.fixture
def moods(tmp_path):
    table = "user,item,rating,mood,time\n7,x,1,sad,1700000000\n7,y,5,sad,1700000000\n"
    (tmp_path / "moods.csv").write_text(table)
    fit(RatingGraph.read(tmp_path / "moods.csv", context="mood")).save(tmp_path / "moods.graphcf")
    return tmp_path / "moods.graphcf"


def test_a_journal_of_format_1_opens_whole_and_is_migrated(moods):
    sql(moods, Path(__file__).with_name("journal-1.sql").read_text())
    assert graphcf.load(moods).graph.ratings_of(7) == {"x": 4, "y": 4}
    LiveModel(moods).apply([Rate(8, "x", 2)])
    graph = graphcf.load(moods).graph
    assert (graph.ratings_of(7), graph.ratings_of(8)) == ({"x": 4, "y": 4}, {"x": 2})


def test_a_journal_of_format_2_opens_whole(moods):
    sql(moods, Path(__file__).with_name("journal-2.sql").read_text())
    graph = graphcf.load(moods).graph
    assert list(graph.users) == [8]
    assert (graph.ratings_of(8), graph.events["id"].dropna().tolist()) == ({"x": 3, "z": 5}, ["e1"])
    assert (graph.hidden, graph.ignored, graph.title("z")) == (("y",), ("POST",), "Zed")


@pytest.mark.parametrize(("title", "expected"), [("Zee", "Zed"), ("Zeta", "Zeta")])
def test_format_2_holds_what_the_catalogue_said_of_a_set_attribute(moods, title, expected):
    graphcf.load(moods).with_items({"z": {"title": title}}).save(moods)
    sql(moods, Path(__file__).with_name("journal-2.sql").read_text())
    sql(moods, """UPDATE changes SET source = '[["z", {"title": "Zee"}]]' WHERE number = 7""")
    assert graphcf.load(moods).graph.title("z") == expected


def test_format_2_holds_an_undo(moods):
    sql(moods, Path(__file__).with_name("journal-2.sql").read_text())
    undo = """'8', 'undo', '{"user": 8, "item": "y", "time": 1714564801.0}', '[]'"""
    sql(moods, f"INSERT INTO changes VALUES (9, {undo}); UPDATE journal SET last = 9")
    assert graphcf.load(moods).graph.ratings_of(8)["y"] == 2
