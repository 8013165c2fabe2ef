"""The journal: shared, durable, private, short, and never a reason not to start."""

import shutil
import sqlite3
import time as clock
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

import graphcf
from graphcf import RatingGraph
from graphcf.events.changes import Event, Forget, Hide, Rate, SetItems, Undo, Unrate
from graphcf.store import LiveModel, NotStoredError, backup, refit
from graphcf.store.journal import Journal

fit = graphcf.Popular().fit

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


def row_count(path, table="events"):
    with closing(sqlite3.connect(f"{path}.journal")) as database:
        return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def command(path, change):
    with closing(LiveModel(path)) as live:
        live.apply([change])


def days_later(monkeypatch, days):
    now = clock.time
    monkeypatch.setattr(clock, "time", lambda: now() + days * 86_400)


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
        list(pool.map(lambda item: command(path, Hide((item,))), "abcdefgh"))
    assert graphcf.load(path).hidden == list("abcdefgh")
    assert not list(path.parent.glob(".*"))


def test_a_refused_change_makes_no_journal_beside_a_ratings_file(tmp_path):
    (source := tmp_path / "sales.csv").write_text("user,item\nada,mug\n")
    with pytest.raises(graphcf.InputError, match="NUL"):
        LiveModel(source, open=lambda: fit(source)).apply([Rate("ada", "\0", 1)])
    assert list(tmp_path.iterdir()) == [source]


def test_a_change_that_cannot_be_stored_is_not_made(path):
    server = LiveModel(path, path.parent / "missing" / "journal")
    with pytest.raises(NotStoredError):
        server.apply([MUG])
    assert mugs(server.current()) == 20


def test_the_journal_is_no_more_readable_than_the_model(path):
    path.chmod(0o600)
    server = LiveModel(path)
    server.apply([MUG])
    assert {file.stat().st_mode & 0o777 for file in path.parent.iterdir()} == {0o600}


def test_superseded_events_are_pruned_after_a_month_and_others_stay(path, monkeypatch):
    server, idle = LiveModel(path), LiveModel(path)
    late = replace(SOLD, time=NOON + 27 * 3600)  # only the next export comes near it
    server.apply([SOLD, late, Undo("ada", "mug", late.time)])
    server.apply([Event(user="bo", item="jug", event="view")])
    for days, rows in ((29, 4), (2, 1)):
        days_later(monkeypatch, days)
        refit(export(SALE), fit, path)
        assert server.reload()
        assert (row_count(path), len(server.current().graph.live)) == (rows, rows)
    assert mugs(server.current()) == mugs(idle.current()) == 21
    assert idle.current().graph.ratings_of("bo")["jug"] == 1


def test_a_retention_drops_old_events_of_both_kinds_and_is_remembered(path, monkeypatch):
    now = clock.time()
    command(path, SOLD)
    command(path, Event(user="bo", item="jug"))
    recent = [("ada", "mug", 2, now - 5 * 86_400), ("cy", "tea", 1, now)]
    assert mugs(refit(export(*recent), fit, path, retain=10)) == 2
    assert (row_count(path), graphcf.load(path).graph.ratings_of("bo")) == (1, {"jug": 1})
    days_later(monkeypatch, 6)
    assert list(refit(export(*recent), fit, path).graph.users) == ["bo", "cy"]
    assert mugs(refit(export(*recent), fit, path, retain=float("inf"))) == 22


def test_of_a_feed_of_rules_only_the_latest_word_stays(path):
    server = LiveModel(path)
    for stock in range(30):
        server.apply([SetItems({"mug": {"stock": stock}}), Hide(("tea",), stock % 2 == 1)])
    model = graphcf.load(path)
    assert row_count(path, "rules") == 2
    assert (model.attributes_of("mug"), model.hidden) == ({"stock": 29}, ["tea"])


def test_changes_that_arrive_during_the_fit_are_kept(path):
    server = LiveModel(path)
    server.apply([SOLD])
    refit(export(SALE), lambda graph: server.apply([MUG, Forget("bo")]) and fit(graph), path)
    assert (mugs(graphcf.load(path)), list(graphcf.load(path).graph.users)) == (22, ["ada"])


def test_so_are_those_of_a_server_that_starts_during_the_fit(path):
    refit(export(SALE), lambda graph: command(path, MUG) or fit(graph), path)
    assert mugs(graphcf.load(path)) == 22


@pytest.mark.parametrize("writes", range(1, 8))
def test_a_kill_at_any_step_of_adding_a_day_loses_nothing(path, monkeypatch, writes):
    LiveModel(path).apply([SOLD, MUG])
    day = RatingGraph.from_edges([SALE, ("ada", "mug", 4, NOON + 9 * 86_400)], kind="counts")
    steps = count(1)

    def dying(function):
        def step(*arguments, **options):
            if next(steps) >= writes:
                raise KeyboardInterrupt
            return function(*arguments, **options)

        return step

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", dying(Path.replace))
        for name in ("add_history", "set_files", "prune"):
            patch.setattr(Journal, name, dying(getattr(Journal, name)))
        refit(day, fit, path, add=True)
        raise KeyboardInterrupt
    assert mugs(graphcf.load(path)) in (21, 26)
    assert mugs(refit(day, fit, path, add=True)) == mugs(LiveModel(path).current()) == 26


def test_a_journal_from_an_older_backup_hides_no_later_event(path):
    command(path, MUG)
    shutil.copy(f"{path}.journal", path.parent / "older")
    command(path, MUG)
    refit(export(SALE), fit, path)
    (path.parent / "older").replace(f"{path}.journal")
    command(path, MUG)
    assert mugs(graphcf.load(path)) == 24


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_bytes(b"graphcf")])
def test_a_lost_snapshot_is_made_again(path, damage):
    command(path, MUG)
    damage(Path(f"{path}.journal-snapshot"))
    assert mugs(graphcf.load(path)) == mugs(LiveModel(path).current()) == 21


def test_a_snapshot_that_outlives_its_journal_is_not_served(path):
    command(path, MUG)
    for file in (path, Path(f"{path}.journal")):
        file.unlink()
    fit(RatingGraph.from_edges([("ada", "mug", 7, NOON)], kind="counts")).save(path)
    assert mugs(LiveModel(path).current()) == 7


@pytest.mark.parametrize("method", [graphcf.ItemKNN(), graphcf.UserKNN(similarity="cosine")])
def test_older_links_are_served_over_the_present_history(path, method):
    yesterday = method.fit(export(("cy", "tea", 1, NOON), ("cy", "urn", 1, NOON)))
    yesterday.save(path)
    kept = path.read_bytes()
    day = RatingGraph.from_edges([("abe", "cup", 1, NOON), ("abe", "tea", 2, NOON)], kind="counts")
    refit(day, method.fit, path, add=True)
    path.write_bytes(kept)
    for model in (graphcf.load(path), LiveModel(path).current()):
        assert model.graph.ratings_of("abe") == {"cup": 1, "tea": 2}
        assert model.similar_items("urn")[0].item == "tea"
        assert model.recommend("ada")[0] == yesterday.recommend("ada")[0]


def test_links_between_users_from_elsewhere_lose_a_forgotten_user_and_no_other(path):
    command(path, Forget("abe"))
    more = [("cy", "tea", 1, NOON), ("cy", "urn", 1, NOON), ("di", "urn", 1, NOON)]
    method = graphcf.UserKNN(similarity="cosine")
    elsewhere = method.fit(export(("abe", "mug", 1, NOON), *more))
    elsewhere.save(path.with_name("next.graphcf"))
    path.with_name("next.graphcf").replace(path)
    elsewhere.forget("abe")
    served = LiveModel(path).current()
    for user in elsewhere.graph.users:
        assert served.similar_users(user) == elsewhere.similar_users(user)


def test_a_script_that_saves_after_a_refit_keeps_the_refits_history(path):
    script = graphcf.load(path)
    refit(export(("cy", "tea", 1, NOON)), fit, path)
    script.record("ada", "mug")
    script.save(path)
    graph = graphcf.load(path).graph
    assert (graph.ratings_of("cy"), graph.ratings_of("ada")) == ({"tea": 1}, {"mug": 21})


def test_a_backup_restores_a_store_or_adds_nothing_twice_to_one(path, tmp_path):
    LiveModel(path).apply([MUG, Hide(("tea",)), Forget("bo")])
    backup(path, copy := tmp_path / "backup.graphcf")
    refit(export(), fit, copy, force=True)
    restored = graphcf.load(copy)
    assert (mugs(restored), restored.hidden, "bo" in restored.graph.users) == (21, ["tea"], False)
    command(path, MUG)
    shutil.copy(copy, path)
    assert mugs(LiveModel(path).current()) == 22


def test_an_order_is_the_same_where_another_makes_the_numbers_text(tmp_path):
    first = "user,item,quantity,invoice,date\nada,mug,2,7,2024-01-01\nbo,tea,3,8,2024-01-01\n"
    for day in (first, first + "bo,mug,1,C9,2024-01-02\n"):
        (source := tmp_path / "sales.csv").write_text(day)
        model = refit(RatingGraph.read(source), fit, tmp_path / "shop.graphcf", add=day != first)
    assert (mugs(model), len(model.graph.events)) == (2, 3)


def test_an_unrate_outlasts_restarts_on_a_file_with_no_dates(tmp_path):
    (source := tmp_path / "sales.csv").write_text("user,item\nada,mug\nada,jug\nbo,mug\n")
    server = LiveModel(source, open=lambda: fit(source))
    server.apply([Unrate("ada", "jug"), Event(user="ada", item="mug")])
    for _ in range(2):
        assert LiveModel(source, open=lambda: fit(source)).current().graph.ratings_of("ada") == {
            "mug": 2
        }


def test_a_damaged_model_file_is_reported_once_and_the_old_model_goes_on(path):
    server = LiveModel(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(graphcf.InputError, match="damaged"):
        server.reload()
    server.apply([MUG])
    assert (server.reload(), mugs(server.current())) == (False, 21)


@pytest.mark.parametrize("damage", ["'{'", "'[1]'", """'["hide", null, "", true, 1]'"""])
def test_one_bad_rule_never_stops_the_rest(path, damage):
    LiveModel(path).apply([SetItems({"mug": {"stock": 1}}), MUG])
    sql(path, f"UPDATE rules SET rule = {damage}")
    with pytest.warns(graphcf.GraphcfWarning, match="Left out 1"):
        assert mugs(LiveModel(path).current()) == 21


@pytest.mark.parametrize("damage", ["user = NULL", "time = 'noon'", "mark = 9", "context = '{'"])
def test_the_journal_itself_refuses_a_bad_event(path, damage):
    command(path, MUG)
    with pytest.raises(sqlite3.IntegrityError):
        sql(path, f"UPDATE events SET {damage}")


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
        command(path, Forget(zelda))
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
    [("CREATE TABLE changes (x)", "another program"), ("PRAGMA user_version = 4", "upgrade")],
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


@pytest.mark.parametrize("damage", ["'{'", "'[1]'", """'{"user": null, "item": []}'"""])
def test_a_bad_row_of_format_2_never_stops_the_rest(moods, damage):
    sql(moods, Path(__file__).with_name("journal-2.sql").read_text())
    sql(moods, f"UPDATE changes SET change = {damage} WHERE number = 1")
    with pytest.warns(graphcf.GraphcfWarning, match="Left out 1"):
        assert LiveModel(moods).current().graph.ratings_of(8) == {"z": 5}


def test_a_journal_of_format_3_opens_whole(path):
    pairs = [("b", "x"), ("c", "w"), ("gone", "x"), ("v", "y")]
    fit(RatingGraph.from_edges([(*pair, 1, NOON) for pair in pairs], kind="counts")).save(path)
    sql(path, Path(__file__).with_name("journal-3.sql").read_text())
    graph = LiveModel(path).current().graph
    assert {user: graph.ratings_of(user) for user in graph.users} == {
        "7": {"new": 2, "x": 1},
        "a": {"w": 1},
        "b": {"x": 4},
        "c": {"y": 1},
    }
    assert (graph.hidden, graph.ignored, graph.title("new")) == (("y",), ("POST",), "New")
