"""Several models behind one port, new model files, and updates."""

import shutil
import sqlite3
import time
from contextlib import closing

import pytest

import graphcf
from graphcf.cli import main
from graphcf.server import upkeep
from graphcf.server.served import Journaled
from graphcf.server.service import Service
from tests.server.hosts import FILMS, RATINGS, client_of, in_memory, metric, on_file, until


@pytest.fixture
def http(model, films, tmp_path):
    models = {"old": on_file(model, tmp_path, "old")}
    models["new.one"] = on_file(graphcf.Popular().fit(films), tmp_path, "new")
    with client_of(Service(models)) as client:
        yield client


def test_a_request_names_its_model_and_the_first_is_the_default(http):
    assert http.get("/about").json()["models"] == ["old", "new.one"]
    assert http.get("/about").json()["method"] == "item-knn"
    assert http.get("/about?model=new.one").json()["method"] == "popular"
    assert http.get("/about?model=nwe.one").status_code == 404
    http.post("/recommend", json={"user": "ada", "model": "new.one"})
    http.post("/recommend?model=new.one", json={"user": "ada"})
    assert [metric(http, "lists_total", model=name) for name in ("old", "new.one")] == [0, 2]


def test_a_change_goes_to_every_model_unless_it_names_one(http):
    def knowing(user):
        names = ("old", "new.one")
        return [one for one in names if http.get(f"/ratings?user={user}&model={one}").is_success]

    http.post("/rate", json={"user": "both", "item": "Up"})
    http.post("/rate?model=new.one", json={"user": "one", "item": "Up"})
    assert (knowing("both"), knowing("one")) == (["old", "new.one"], ["new.one"])
    for user in ("both", "one"):
        assert http.post("/forget", json={"user": user}).json()["forgotten"]
        assert knowing(user) == []


@pytest.mark.parametrize(
    ("scale", "own_items", "status"),
    [(None, 0, 422), ((1, 10), 0, 422), ((1, 5), 3, 422), ((1, 5), 2, 200)],
)
def test_a_change_that_names_no_model_is_refused_unless_they_share_their_data(
    model, tmp_path, scale, own_items, status
):
    items = ["Up", "Heat", "Moon", *(f"mug {number}" for number in range(own_items))]
    options = {"scale": scale} if scale else {"kind": "counts"}
    other = graphcf.RatingGraph.from_edges([("bo", item, 4) for item in items], **options)
    models = {"films": model, "other": graphcf.Popular().fit(other)}
    http = client_of(Service({name: on_file(models[name], tmp_path, name) for name in models}))
    event = [{"user": "eve", "item": "Up", "event": "purchase"}]
    reply = http.post("/events", json=event)
    assert (reply.status_code, "?model=" in reply.text) == (status, status == 422)
    assert http.post("/events?model=other", json=event).is_success
    assert http.get("/ratings?user=eve&model=films").is_success == (status == 200)


def test_a_file_that_fails_to_reload_shows_in_readiness_and_metrics(
    service, client, films, tmp_path
):
    (tmp_path / "home.graphcf").write_bytes(b"graphcf\0 and the start of a slow copy")
    for _ in range(2):
        upkeep.reload(service, "home")
    assert client.get("/ready").json() == {"status": "stale", "reload_failed": ["home"]}
    assert metric(client, "failed_reloads_total") == metric(client, "model_reload_failed") == 1
    assert client.get("/recommend?user=ada").is_success
    (tmp_path / "home.graphcf").unlink()
    graphcf.Popular().fit(films).save(tmp_path / "home.graphcf")
    upkeep.reload(service, "home")
    assert client.get("/ready").json() == {"status": "ok"}
    assert client.get("/about").json()["method"] == "popular"


def test_updates_give_a_new_product_its_links(shop, tmp_path):
    service = in_memory(shop, tmp_path)
    http = client_of(service)
    events = [{"user": user, "item": item} for user in range(50, 60) for item in ("B3", "NEW")]
    http.post("/events", json=events).raise_for_status()

    def is_listed():
        first = http.get("/recommend?history=B3&among=NEW").json()["items"][:1]
        return bool(first) and bool(first[0]["because"])

    assert not is_listed()
    with upkeep.kept_up(service, update_every=0.2, is_first=True):
        until(is_listed)
    assert http.get("/about").json()["events_since"] == 0


def test_a_live_attribute_outlasts_a_start_with_the_catalogue(model, tmp_path, monkeypatch):
    plans = []
    monkeypatch.setattr("graphcf.server.workers.run", lambda plan, *_: plans.append(plan))
    model.save(tmp_path / "home.graphcf")
    assert main(["serve", str(tmp_path / "home.graphcf"), "--items", str(FILMS)]) == 0
    with plans[0].opened() as service:
        client_of(service).post("/items", json={"Up": {"year": 1}}).raise_for_status()
    with plans[0].opened() as service:
        assert service.model().attributes_of("Up")["year"] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([RATINGS], "two models are called 'ratings'"),
        ([f"b={RATINGS}", "--journal", "one"], "--journal is for one source"),
        (["--model", "home"], "NAME=FILE"),
        (["--update-every", "soon"], "such as 90s"),
        (["--update-every", "1h", "--read-only"], "--read-only"),
    ],
)
def test_options_that_cannot_work_are_refused(arguments, cause, capsys):
    assert main(["serve", str(RATINGS), *map(str, arguments), "--method", "popular"]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("is_saved", [True, False], ids=["a saved model", "a file of events"])
def test_an_update_deletes_expired_impressions(films, tmp_path, is_saved):
    model = graphcf.Popular().fit(films)
    if is_saved:
        served = on_file(model, tmp_path)
    else:
        served = Journaled(shutil.copy(RATINGS, tmp_path), ranker=lambda: model)
    with closing(served):
        shown = {"user": "ada", "event": "impression"}
        events = [
            shown | {"item": "Up", "time": time.time() - 29 * 86_400},
            shown | {"item": "Moon"},
        ]
        client_of(Service({"home": served})).post("/events", json=events).raise_for_status()
        served.update()
        assert len(served.model().graph.live) == 1
        with closing(sqlite3.connect(served.store)) as journal:
            assert journal.execute("SELECT item FROM events").fetchall() == [("Moon",)]
