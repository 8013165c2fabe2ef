"""Experiments, on two files and on two models in Neo4j."""

import json
import re
import shutil
import sqlite3
from contextlib import closing, contextmanager
from copy import copy

import pytest

import graphcf
from graphcf.cli import main
from graphcf.evaluation import Split, experiment
from graphcf.evaluation.arms import signed_list_id
from graphcf.events.tallies import Tallies, Tally
from graphcf.server import upkeep
from graphcf.server.counters import Block, Counters
from graphcf.server.metrics import Metrics
from graphcf.server.served import Journaled, Published
from graphcf.server.service import Service
from graphcf.store import NotStoredError
from tests.datasets import ROOT
from tests.server.hosts import RATINGS, client_of, on_file
from tools.neo4j_server import USERNAME

HALVES = Split({"a": 50, "b": 50})
ORDERS = ROOT / "examples" / "shop" / "orders.csv"
IN_A, IN_B = (
    [user for number in range(40) if HALVES.arm(user := f"guest-{number:03}") == arm]
    for arm in "ab"
)


@pytest.fixture(scope="module")
def popular():
    return graphcf.Popular().fit(graphcf.RatingGraph.read(ORDERS))


@pytest.fixture
def files(popular, tmp_path):
    for arm in "ab":
        popular.save(tmp_path / f"{arm}.graphcf")
    return {arm: tmp_path / f"{arm}.graphcf" for arm in "ab"}


@pytest.fixture(scope="module")
def published(popular, neo4j_server):
    with graphcf.Neo4jStore.connect(neo4j_server.uri, USERNAME, neo4j_server.password) as store:
        store.driver.execute_query("MATCH (n) DETACH DELETE n")
        store.write(popular.graph)
        for arm in "ab":
            store.publish(popular, arm)
        yield store


@pytest.fixture(params=["file", pytest.param("neo4j", marks=pytest.mark.neo4j)])
def arms(request):
    if request.param == "file":
        return request.getfixturevalue("files")
    store = request.getfixturevalue("published")
    store.driver.execute_query(
        "MATCH (n) WHERE n:GraphcfTally|GraphcfTombstone|GraphcfAlias "
        "OR n.userId STARTS WITH 'guest' DETACH DELETE n"
    )
    return {arm: store.open(arm) for arm in "ab"}


@contextmanager
def serving(arms, split=HALVES, **options):
    """Run one worker from its start to its orderly end."""
    models = {
        name: Published(model) if hasattr(model, "tallies") else Journaled(model)
        for name, model in arms.items()
    }
    service = Service(models, split=split, **options)
    with closing(models["a"]), closing(models["b"]), upkeep.kept_up(service, None, True):
        yield client_of(service)


def show(http, user, **options):
    return http.get("/trending", params={"user": user}, **options).json()["list_id"]


def answer(http, user, list_id, *types, **options):
    events = [{"user": user, "item": "TEA1", "event": type, "list_id": list_id} for type in types]
    http.post("/events", json=events, **options).raise_for_status()


def counts(result):
    """Return each arm's users, lists and converted users."""
    return [(arm.users, arm.lists, arm.converted_users) for arm in result.arms]


def test_a_question_goes_to_its_users_arm_unless_it_names_a_model(files):
    with serving(files) as http:
        for user, arm in [(IN_A[0], "a"), (IN_B[0], "b")]:
            reply = http.post("/recommend", json={"user": user, "history": ["TEA1"]})
            assert reply.json()["model"] == reply.headers["graphcf-model"] == arm
            assert http.get(f"/similar?item=TEA1&user={user}").headers["graphcf-model"] == arm
        assert http.get(f"/recommend?user={IN_A[1]}&model=b").json()["model"] == "b"
        assert http.get("/trending").json()["model"] == "a"
    assert counts(experiment(files)) == [(1, 2, 0), (1, 2, 0)]


def test_a_click_a_cart_and_a_purchase_count_once_for_their_list_and_outlast_a_restart(arms):
    with serving(arms) as http:
        first, second, _ = (show(http, IN_B[0]) for _ in range(3))
        show(http, IN_B[1])
        answer(http, IN_B[0], first, "click", "Clicked", "add_to_cart", "purchase")
    with serving(arms) as http:
        for list_id in (first, second):
            answer(http, IN_B[0], list_id, "click")
        answer(http, IN_A[0], show(http, IN_A[0]), "click")
        show(http, IN_B[0])
        report, by_purchase = (http.get(f"/experiment{q}").json() for q in ("", "?goal=bought"))
    assert report["arms"][1] | {"interval": None} == {
        "model": "b",
        "share": 0.5,
        "users": 2,
        "lists": 5,
        "answered_lists": 2,
        "converted_users": 1,
        "rate": 0.5,
        "events": {
            "cart": {"users": 1, "lists": 1},
            "click": {"users": 1, "lists": 2},
            "purchase": {"users": 1, "lists": 1},
        },
        "difference": -0.5,
        "interval": None,
    }
    assert [arm["rate"] for arm in by_purchase["arms"]] == [0, 0.5]
    assert (report["winner"], report["verdict"]) == (None, experiment(arms).verdict)


@pytest.mark.filterwarnings("ignore:Events of an unknown type")
def test_the_owners_browsing_and_what_answers_no_list_are_left_out(files):
    preview = {"headers": {"Graphcf-Preview": "1"}}
    with serving(files) as http:
        own = show(http, IN_A[0])
        show(http, IN_A[1])
        answer(http, IN_A[0], show(http, IN_A[0], **preview), "click")
        answer(http, IN_B[0], show(http, IN_B[0], **preview), "click", **preview)
        answer(http, IN_A[0], own, "purchase", **preview)
        answer(http, IN_A[0], own, "impression", "return", "dislike", "dismiss")
        answer(http, IN_A[1], own, "click")
        for list_id in ("a.trending.0123456789abcdef01234567", "of.no.list", "a", "."):
            answer(http, IN_A[0], list_id, "click")
    with serving(files, read_only=True) as http:
        assert http.get(f"/trending?user={IN_B[0]}").json()["model"] == "b"
    assert counts(experiment(files)) == [(2, 2, 0), (0, 0, 0)]


def test_a_low_rating_answers_no_list(model, tmp_path):
    service = Service({"home": on_file(model, tmp_path)}, split=Split({"home": 1}))
    with closing(service.served):
        http = client_of(service)
        for user, rating in [("ada", 1), ("bo", 5)]:
            event = {"user": user, "item": "Up", "rating": rating, "list_id": show(http, user)}
            http.post("/events", json=[event]).raise_for_status()
        report = http.get("/experiment").json()
    assert report["arms"][0]["events"] == {"rating": {"users": 1, "lists": 1}}
    assert report["verdict"] == "50.0% of home's users answered a list; there is no other arm."


def test_a_visitor_and_their_account_are_one_user_in_the_arm_that_came_first(arms):
    visitor, account = IN_B[0], IN_A[0]
    with serving(arms) as http:
        list_id = show(http, visitor)
        answer(http, visitor, None, "view")
        show(http, account)
        http.post("/merge", json={"user": visitor, "into": account}).raise_for_status()
        answer(http, account, list_id, "purchase")
        assert counts(experiment(arms)) == [(0, 0, 0), (1, 2, 1)]
        http.post("/forget", json={"user": account}).raise_for_status()
    assert counts(experiment(arms, split=HALVES)) == [(0, 0, 0), (0, 0, 0)]


def holds(arms, user):
    if hasattr(arms["a"], "tallies"):
        return user in str(arms["a"].tallies())
    return any(user.encode() in path.read_bytes() for path in arms["a"].parent.iterdir())


def test_a_forgotten_user_leaves_the_store_and_no_worker_brings_them_back(arms):
    gone, kept = IN_A[:2]
    with serving(arms) as http, serving(arms) as other_worker:
        for user in (gone, kept):
            answer(http, user, show(http, user), "click")
        assert holds(arms, gone)
        show(other_worker, gone)
        http.post("/forget", json={"user": gone}).raise_for_status()
        show(http, gone)
    assert counts(experiment(arms))[0] == (1, 1, 1)
    assert not holds(arms, gone)


def forget_in_python(path, user):
    (model := graphcf.load(path)).forget(user)
    model.save(path)


@pytest.mark.parametrize("is_restored", [False, True], ids=["served", "restored"])
@pytest.mark.parametrize(
    "forget", [forget_in_python, lambda path, user: main(["forget", str(path), "--user", user])]
)
def test_each_route_forgets_a_user_who_only_saw_lists(files, forget, is_restored):
    with serving(files) as http:
        for user in IN_A[:2]:
            show(http, user)
    if is_restored:
        files = restored(files)
    forget(files["a"], IN_A[0])
    assert counts(experiment(files))[0] == (1, 1, 0)
    assert not holds(files, IN_A[0])
    assert graphcf.store.model_file.read_extra(files["a"], "tallies") is None


@pytest.mark.parametrize("route", ["cypher", "import"])
def test_each_route_to_neo4j_forgets_a_user_who_only_saw_lists(published, popular, route):
    arms, user = {arm: published.open(arm) for arm in "ab"}, f"only looking, {route}"
    with serving(arms) as http:
        show(http, user)
    assert holds(arms, user)
    if route == "cypher":
        published.driver.execute_query((ROOT / "cypher" / "forget.cypher").read_text(), user=user)
    else:
        (elsewhere := copy(popular)).forget(user)
        published.write(elsewhere.graph)
    with serving(arms) as http:
        show(http, user)
    assert not holds(arms, user)


def restored(files):
    (folder := files["a"].parent / "restored").mkdir()
    for path in files.values():
        assert main(["backup", str(path), "-o", str(folder / path.name)]) == 0
    return {arm: folder / path.name for arm, path in files.items()}


def test_counts_outlast_a_refit_and_a_backup_and_are_restored_once(files):
    with serving(files) as http:
        answer(http, IN_A[0], show(http, IN_A[0]), "purchase")
        show(http, IN_B[0])
    copies = restored(files)
    assert counts(experiment(copies)) == [(1, 1, 1), (1, 1, 0)]
    with serving(files) as http:
        show(http, IN_A[0])
    shutil.copy(copies["a"], files["a"])
    for arms in (files, copies):
        for path in arms.values():
            graphcf.refit(ORDERS, path)
        with serving(arms) as http:
            show(http, IN_B[0])
    assert counts(experiment(files)) == [(1, 2, 1), (1, 2, 0)]
    assert counts(experiment(copies)) == [(1, 1, 1), (1, 2, 0)]


def test_a_restored_backup_brings_no_forgotten_user_back(files):
    with serving(files) as http:
        for user in IN_A[:2]:
            show(http, user)
    copies = restored(files)
    forget_in_python(files["a"], IN_A[0])
    shutil.copy(copies["a"], files["a"])
    assert counts(experiment(files))[0] == (1, 1, 0)
    with serving(files):
        assert counts(experiment(files))[0] == (1, 1, 0)
    assert graphcf.store.model_file.read_extra(files["a"], "tallies") is None


def test_counts_outlast_a_new_publish(published, popular):
    arms, split = {arm: published.open(arm) for arm in "ab"}, Split({"b": 1})
    with serving(arms, split) as http:
        answer(http, "c08", show(http, "c08"), "click")
    published.publish(popular, "b")
    assert counts(experiment(arms)) == [(1, 1, 1)]


def test_a_published_model_is_judged_as_its_file_is(published, popular):
    later = [(user, popular.recommend(user)[1].item) for user in ("c01", "c02", "c03")]
    report = graphcf.evaluate([published.open("a"), popular], popular.graph, later, at=3)
    assert report[0].ndcg == report[1].ndcg > 0


def test_lists_are_written_in_batches_and_add_no_rows(files, monkeypatch):
    monkeypatch.setattr(upkeep, "SECONDS_BETWEEN_WRITES", 3600)
    with serving(files) as http:
        for _ in range(20):
            show(http, IN_A[0])
        assert experiment(files).arms == []
    with closing(sqlite3.connect(f"{files['a']}.journal")) as journal:
        assert journal.execute("SELECT lists FROM tallies").fetchall() == [(20,)]


def test_a_report_waits_for_the_lists_of_other_workers(files):
    blocks = [Block(), Block()]
    first, second = (serving(files, metrics=Metrics(Counters(blocks, own))) for own in (0, 1))
    with first as http, second as other_worker:
        show(other_worker, IN_A[0])
        assert http.get("/experiment").json()["arms"][0]["lists"] == 1
    assert not Metrics(Counters(blocks, 0)).has_unwritten()


def test_counts_wait_while_a_store_fails(files, monkeypatch):
    def fail(*_):
        raise NotStoredError("the disk is full")

    with serving(files) as http, monkeypatch.context() as patched:
        patched.setattr(Journaled, "add_tallies", fail)
        answer(http, IN_A[0], show(http, IN_A[0]), "click")
        show(http, IN_A[0])
    assert counts(experiment(files))[0] == (1, 2, 1)


def test_other_shares_begin_another_count(files, capsys):
    for split, lists in [(HALVES, 1), (Split({"a": 90, "b": 10}), 2)]:
        with serving(files, split) as http:
            for _ in range(lists):
                show(http, IN_A[0])
    command = ["experiment", *map(str, files.values()), "--format", "json"]
    for options, lists in [([], 2), (["--split", "a=50", "--split", "b=50"], 1)]:
        assert main([*command, *options]) == 0
        assert json.loads(capsys.readouterr().out)["arms"][0]["lists"] == lists
    assert main(["experiment", str(files["a"])]) == 2
    assert "also has the arm 'b'" in capsys.readouterr().err
    assert main(["experiment", f"old={files['a']}"]) == 0
    assert "the arms are called a" in capsys.readouterr().out


class Counted:
    """A store whose arms have these numbers of converted users and of users."""

    def __init__(self, **outcomes):
        split, self.rows = Split(dict.fromkeys(outcomes, 1)), []
        for arm, (converted, users) in outcomes.items():
            shown = [Tally(f"{arm}{user}", split.key, arm, "", "", 1, 0) for user in range(users)]
            self.rows += shown
            for row in shown[:converted]:
                list_id = signed_list_id(arm, split, row.user)
                self.rows.append(row._replace(list_id=list_id, event="click"))

    def tallies(self):
        return Tallies(self.rows, {})


def judged(**outcomes):
    return experiment(dict.fromkeys(outcomes, Counted(**outcomes)))


@pytest.mark.parametrize(
    ("outcomes", "winner", "words"),
    [
        ({"a": (50, 500), "b": (100, 500)}, "b", "b wins: 20.0% of b's users"),
        ({"a": (50, 500), "b": (100, 500), "c": (95, 500)}, None, "more users are needed"),
        ({"a": (50, 500), "b": (50, 500)}, None, "to show a gap of a tenth"),
        ({"a": (900, 1000), "b": (901, 1000)}, None, "these users are enough"),
        ({"a": (0, 50), "b": (0, 50)}, None, "no user has answered a list"),
        ({"a": (1, 1), "b": (0, 0)}, None, "b has no users"),
        ({"a": (1, 1), "b": (0, 1)}, None, "more users are needed"),
        ({"a": (50, 500), "b": (150, 300)}, None, "uneven"),
    ],
)
def test_the_verdict(outcomes, winner, words):
    result = judged(**outcomes)
    assert (result.winner, result.uneven) == (winner, words == "uneven")
    assert words in result.verdict


def test_the_users_who_are_said_to_be_needed_decide_it():
    growth = 1 + judged(a=(50, 500), b=(70, 500)).more_users / 1000
    for factor, winner in [(0.85 * growth, None), (1.05 * growth, "b")]:
        sizes = {"a": (50, 500), "b": (70, 500)}
        grown = {arm: [round(factor * count) for count in sizes[arm]] for arm in sizes}
        assert judged(**grown).winner == winner


@pytest.mark.parametrize(
    ("shares", "cause"),
    [
        (["a=50", "c=50"], "names no model: 'c'"),
        (["a=50", "a=50"], "twice"),
        (["a=0.5"], "such as a=50"),
        (["a=100", "b=0"], "from 1"),
        (["a=50", "films=50"], "different data"),
    ],
)
def test_a_split_that_cannot_work_is_refused(files, model, shares, cause, capsys):
    model.save(films := files["a"].with_name("films.graphcf"))
    options = [word for share in shares for word in ("--split", share)]
    assert main(["serve", *map(str, [*files.values(), films]), "--port", "0", *options]) == 2
    assert cause in capsys.readouterr().err


def test_a_served_file_of_events_keeps_its_counts(model, tmp_path):
    path = shutil.copy(RATINGS, tmp_path)
    assert experiment({"home": path}).arms == []
    with closing(Journaled(path, ranker=lambda: model)) as served:
        http = client_of(Service({"home": served}, split=Split({"home": 1})))
        show(http, "ada")
        assert http.get("/experiment").json()["arms"][0]["lists"] == 1
    assert counts(experiment({"home": path})) == [(1, 1, 0)]


def test_the_manuals_cypher_gives_the_same_arms(published):
    page = (ROOT / "docs" / "experiments.md").read_text(encoding="utf-8")
    (query,) = re.findall(r"```cypher\n(.*?)```", page, re.S)
    shares = {"trial": 15, "home": 40, "Neu": 20, "b": 25}
    users = [*range(-3, 40), 2**62, "007", "it's", "a\\b", "o@example.com", "Zoë", "山田", "😀 x"]
    users += ["5f0c2e9a-77b1-4c1d-9d3e-0a1b2c3d4e5f", "line\nbreak", "\U0010fffd"]
    found = [published.driver.execute_query(query, user=user, split=shares) for user in users]
    assert [result.records[0]["model"] for result in found] == list(map(Split(shares).arm, users))
