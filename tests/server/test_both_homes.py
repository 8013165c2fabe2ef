"""The shop's calls, from a file and from Neo4j."""

import time

import pytest

from graphcf.graph.time_decay import DAY
from graphcf.model.serialisation import as_json
from graphcf.options import declared
from graphcf.server.service import Service
from tests.server.hosts import client_of, metric

pytestmark = pytest.mark.filterwarnings("ignore:Skipped unknown")


@pytest.fixture
def served(shared):
    return shared.models["shop"]


@pytest.fixture
def http(served):
    with client_of(Service({"shop": served})) as client:
        yield client


def listed(reply):
    content = reply.raise_for_status().json()
    return [one["item"] for one in (content["items"] if isinstance(content, dict) else content)]


def counts(http, user):
    return {one["item"]: one["rating"] for one in http.get(f"/ratings?user={user}").json()}


@pytest.mark.parametrize(("user", "hours_ahead"), [(300, -9000), (301, 10)])
def test_undo_brings_back_the_events_with_their_dates_and_types(http, served, user, hours_ahead):
    last = time.time() + 3600 * hours_ahead  # an export in local time may lie ahead
    done = [("B1", "view", 3), ("B1", "purchase", 2), ("B1", "purchase", 0), ("B2", "purchase", 1)]
    events = [{"item": item, "event": what, "time": last - days * DAY} for item, what, days in done]
    http.post("/events", json=[one | {"user": user} for one in events]).raise_for_status()

    def state():
        listed = http.get(f"/recommend?user={user}&repeats=true").json()["items"]
        return http.get(f"/ratings?user={user}").json(), listed

    pair, made = {"user": user, "item": "B1"}, []
    clicks = [("/rate", {}), *(("/rate", {"rating": n}) for n in (7, 8, 9)), ("/unrate", {})]
    for path, body in [*clicks, ("/rate", {})]:
        before, reply = state(), http.post(path, json=pair | body)
        made.append((before, float(reply.headers["Graphcf-Change-Time"])))
    for before, when in reversed(made):
        assert state() != before
        assert http.post("/undo", json=pair | {"time": when}).json() == {"undone": True}
        assert state() == before
    assert http.post("/undo", json=pair | {"time": when}).json() == {"undone": False}
    assert state() == before


def test_every_list_takes_its_options_in_a_url_and_in_a_body(http, served):
    model = served.model()
    slots = [
        ("/recommend", {"user": 1}, lambda **options: model.recommend(1, **options)),
        ("/similar", {"item": "B2"}, lambda **options: model.similar_items("B2", **options)),
        ("/together", {"item": ["B2", "B3"]}, lambda **o: model.bought_together(["B2", "B3"], **o)),
        ("/trending", {}, model.trending),
    ]
    where = {"colour": {"not": "red"}, "price": {"min": 3}}
    for path, subject, ask in slots:
        options = {"n": 3, "offset": 1, "exclude": [ask(where=where)[0].item, "B4"]}
        expected = [one.item for one in ask(where=where, **options)]
        assert expected
        assert listed(http.post(path, json=subject | options | {"where": where})) == expected
        tests = {"where": ["colour!=red", "price>=3"]}
        assert listed(http.get(path, params=subject | options | tests)) == expected
        refusal = http.get(path, params=subject | {"exlcude": "B4"})
        assert (refusal.status_code, "did you mean 'exclude'" in refusal.text) == (422, True)
    paths = http.get("/openapi.json").json()["paths"]
    for path, *_ in slots:
        assert {one["name"] for one in paths[path]["get"]["parameters"]} >= declared().keys()


@pytest.mark.parametrize(
    "question",
    [
        {"session": ["B1", "B2"]},
        {"user": 1, "history": ["B2"]},
        {"user": 1, "repeats": True},
        {"user": 1, "repeats": "only"},
        {"user": 1, "variety": 2},
    ],
    ids=str,
)
def test_sessions_carts_and_repeats_are_the_models_own(http, served, question):
    expected = as_json(served.model().recommend(**question))
    assert expected
    assert http.post("/recommend", json=question).json()["items"] == expected
    assert http.get("/recommend", params=question).json()["items"] == expected


def test_an_unseen_user_gets_the_marked_fallback(http):
    reply = http.get("/recommend?user=777").json()
    assert reply["unknown_user"]
    assert [one["fallback"] for one in reply["items"]] == [True] * 10
    assert metric(http, "fallbacks_total", model="shop") == 1
    with_cart = http.get("/recommend?user=777&history=B2")
    assert listed(with_cart) == listed(http.get("/recommend?history=B2"))
    assert not with_cart.json()["items"][0]["fallback"]
    assert listed(http.get("/trending?user=777")) == listed(http.get("/trending"))
    for path in ("/recommend", "/trending"):
        assert listed(http.get(f"{path}?user=777&repeats=only")) == []
    assert http.get("/similar?user=777&item=nothing").status_code == 404


def test_a_rating_with_no_value_adds_one_and_a_null_is_refused(http):
    pair = {"user": 0, "item": "B0"}
    assert http.post("/rate", json=pair | {"rating": None}).status_code == 422
    assert http.post("/rate", json=pair).json() == pair | {"rating": 123, "new_item": False}
    assert counts(http, 0)["B0"] == 123


def test_a_reply_says_when_it_made_a_product(http):
    pair = {"user": 100, "item": "mistyped"}
    assert [http.post("/rate", json=pair).json()["new_item"] for _ in "12"] == [True, False]
    events = [pair, {"user": 100, "item": "another"}]
    assert http.post("/events", json=events).json()["new_items"] == ["another"]


def test_a_batch_counts_once(http):
    before = http.get("/about").json()["events_since"]
    reply = http.get("/recommend?user=2")
    list_id = reply.json()["list_id"]
    assert reply.headers["graphcf-list-id"] == list_id
    events = [
        {
            "user": 101,
            "item": "B5",
            "event": "purchase",
            "amount": 2,
            "id": "a",
            "list_id": list_id,
        },
        {"user": 101, "item": "B6", "basket": "b", "time": "2024-05-01T10:00:00Z"},
        {"user": 101, "item": "B7", "id": 3, "list_id": "of.no.list"},
    ]
    assert [http.post("/events", json=events).json()["recorded"] for _ in "12"] == [3, 0]
    assert counts(http, 101) == {"B5": 2, "B6": 1, "B7": 1}
    assert metric(http, "lists_total", model="shop", slot="recommend") == 1
    about = http.get("/about").json()
    assert (about["events_since"] - before, about["verb"]) == (3, "bought")
    assert 0 < about["age"] < metric(http, "model_age_seconds") < 3600


@pytest.mark.parametrize(
    "fault", [{"item": "\0"}, {"time": "soon"}, {"amount": "2"}, {"colour": "red"}], ids=ascii
)
def test_one_bad_event_refuses_its_whole_batch(http, fault):
    event = {"user": 102, "item": "B5"}
    assert http.post("/events", json=[event, event | fault]).status_code == 422
    assert http.get("/ratings?user=102").status_code == 404


def test_a_user_is_forgotten(http):
    http.post("/events", json=[{"user": 103, "item": "B5"}]).raise_for_status()
    replies = [http.post("/forget", json={"user": 103}).json() for _ in "12"]
    assert replies == [{"forgotten": True}, {"forgotten": False}]
    assert http.get("/ratings?user=103").status_code == 404


@pytest.mark.parametrize(("path", "state"), [("/hide", "hidden"), ("/ignore", "ignored")])
def test_an_item_is_kept_out_and_let_back(http, path, state):
    before = listed(http.get("/recommend?user=3"))
    items = [before[0], "yet to come"]
    assert http.post(path, json={"items": items}).json()["unknown"] == ["yet to come"]
    assert before[0] not in listed(http.get("/recommend?user=3"))
    assert http.get("/item", params={"item": before[0]}).json()[state]
    assert http.get("/overview").json()[state] == items
    http.post(path, json={"items": items, state: False}).raise_for_status()
    assert listed(http.get("/recommend?user=3")) == before


def test_the_catalogue_changes_at_once(http):
    first = listed(http.get("/recommend?user=4"))[0]
    attributes = {first: {"in_stock": True}, "NEW1": {"title": "Teapot", "in_stock": False}}
    assert http.post("/items", json=attributes).json() == {"new_items": ["NEW1"]}
    assert listed(http.get("/recommend?user=4&where=in_stock=true")) == [first]
    assert listed(http.get("/items?search=teapot")) == ["NEW1"]
    http.post("/items", json={"items": {first: {"in_stock": None}}}).raise_for_status()
    assert http.get("/item", params={"item": first}).json()["attributes"].keys() == {
        "colour",
        "price",
    }


def test_the_overview_describes_the_data(shared, films):
    overview = client_of(shared).get("/overview?model=films").json()
    assert (overview["users"], overview["ratings"]) == (len(films.users), len(films.to_frame()))
    assert overview["levels"] == sorted(set(films.to_frame()["rating"]))
    attributes = {one["name"]: one for one in overview["attributes"]}
    years = [one["year"] for one in films.item_attributes.values()]
    assert (attributes["year"]["min"], attributes["year"]["max"]) == (min(years), max(years))
    assert "Sci-Fi" in attributes["genre"]["values"]


@pytest.mark.parametrize("name", ["shop", "films"])
def test_every_example_of_the_documentation_works_and_harms_nothing(shared, name):
    model = shared.models[name].model()
    with client_of(Service({name: shared.models[name]})) as http:
        paths = http.get("/openapi.json").json()["paths"]
        user = paths["/recommend"]["post"]["requestBody"]["content"]["application/json"]["example"]
        assert user["where"]
        before = (model.ratings_of(user["user"]), model.hidden, model.ignored)
        for path, methods in paths.items():
            for method, operation in methods.items():
                given = [one for one in operation.get("parameters", ()) if "example" in one]
                body = operation.get("requestBody", {}).get("content", {}).get("application/json")
                parameters = {one["name"]: one["example"] for one in given}
                reply = http.request(method, path, params=parameters, json=body and body["example"])
                assert reply.status_code == 200, (method, path, reply.text)
    model = shared.models[name].model()
    assert (model.ratings_of(user["user"]), model.hidden, model.ignored) == before
