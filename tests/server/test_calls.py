from dataclasses import replace

import pytest

import graphcf
from graphcf.model.serialisation import as_json
from graphcf.server import questions
from graphcf.server.served import Journaled, Served
from graphcf.server.service import Service
from tests.server.hosts import client_of, in_memory


def test_a_list_is_the_models_own(client, model):
    filters = {"n": 4, "exclude": ["Solaris"], "where": {"genre": "Drama", "year": {"min": 2000}}}
    for asker in ({"user": "ada"}, {"history": ["Dune"]}, {"history": {"Dune": 5, "Heat": 4}}):
        listed = client.post("/recommend", json=asker | filters).json()["items"]
        assert listed
        assert listed == as_json(model.recommend(**asker, **filters))
    listed = client.get("/recommend?user=ada&n=3&reasons=1").json()["items"]
    assert listed == as_json(model.recommend("ada", 3, reasons=1))


def test_the_other_answers_are_the_models_own(client, model):
    pair = {"user": "ada", "item": "Solaris"}
    for path, question, expected in [
        ("/predict", pair, model.predict(**pair)),
        ("/explain", pair | {"limit": 2}, model.explain(**pair, limit=2)),
        ("/explain", pair | {"task": "rating"}, model.explain(**pair, task="rating")),
    ]:
        for reply in (client.post(path, json=question), client.get(path, params=question)):
            assert reply.json() == as_json(expected) | {"skipped": []}
    assert client.get("/similar?item=Dune&n=3").json() == as_json(model.similar_items("Dune", 3))
    assert client.get("/items?search=RUNN").json() == [{"item": "Blade Runner", "title": None}]
    assert client.get("/about").json()["scale"] == list(model.feedback.scale)
    assert client.get("/health").json() == {"status": "ok"}


@pytest.mark.filterwarnings("ignore:Skipped unknown")
@pytest.mark.parametrize("path", ["/recommend", "/predict", "/explain"])
def test_unknown_items_of_a_basket_are_reported(client, path):
    item = {} if path == "/recommend" else {"item": "Moon"}
    assert client.post(path, json={"history": ["Dune", "?"], **item}).json()["skipped"] == ["?"]


def test_a_rating_changes_the_list_and_can_be_taken_back(client):
    before = client.get("/recommend?user=ada").json()["items"]
    pair = {"user": "ada", "item": before[0]["item"]}
    reply = client.post("/rate", json=pair | {"rating": 1})
    assert reply.json() == pair | {"rating": 1, "new_item": False}
    assert client.get("/ratings?user=ada").json()[-1]["item"] == pair["item"]
    assert pair["item"] not in [
        e["item"] for e in client.get("/recommend?user=ada").json()["items"]
    ]
    client.post("/unrate", json=pair)
    assert client.get("/recommend?user=ada").json()["items"] == before


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/predict", {"user": "nobody", "item": "Up"}, 404, "unknown user 'nobody'"),
        ("/recommend?n=3", {"user": "ada"}, 422, "in its body"),
        ("/similar", {}, 422, "an item or a user"),
        ("/rate", {"user": "ada", "item": "Up", "rating": None}, 422, "rating"),
        ("/rate", {"user": "ada", "item": "\0"}, 422, "id"),
        ("/events", [{"user": "ada", "item": "Up", "rating": 6}], 422, "event 0"),
        ("/events", [{"user": "ada", "item": "Up"}, {"user": "ada"}], 422, "1.item"),
        ("/predict", {"user": "ada", "item": "Dun"}, 404, "did you mean 'Dune'"),
        ("/recommend", {}, 422, "a user or a history"),
        ("/recommend", {"user": "ada", "exlcude": []}, 422, "exlcude"),
        ("/recommend", {"user": "ada", "where": {"year": {"mni": 1}}}, 422, "mni"),
        ("/recommend", {"user": "ada", "where": {"gnere": "x"}}, 422, "did you mean 'genre'"),
        ("/rate", {"user": "ada", "item": "Up", "rating": 6}, 422, "outside the scale"),
        ("/rate", {"user": "ada", "item": "Up", "rating": "NaN"}, 422, "not a rating"),
        ("/rate", {"user": " ", "item": "Up"}, 422, "cannot be the id"),
        ("/rate", {"user": True, "item": "Up"}, 422, "user"),
        ("/unrate", {"user": "nobody", "item": "Up"}, 404, "unknown user"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(client, path, body, status, cause):
    reply = client.post(path, json=body)
    assert reply.status_code == status
    assert cause in reply.json()["detail"]
    assert client.get("/about").json()["events_since"] == 0


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"\xff",
        b"[" * 100_000,
        rb'{"user": "\ud800", "item": "Up"}',
        rb'{"user": "ada", "item": "Up", "\ud800": 1}',
        b'{"user": "ada", "item": "Up", "rating": NaN}',
    ],
    ids=lambda body: ascii(body[-20:]),
)
def test_broken_json_is_the_callers_mistake(client, body):
    reply = client.post("/rate", content=body, headers={"content-type": "application/json"})
    assert reply.status_code in (400, 422)


@pytest.mark.parametrize(
    ("field", "most", "make"),
    [
        ("n", questions.MOST_RESULTS, int),
        ("reasons", questions.MOST_REASONS, int),
        ("history", questions.MOST_HISTORY, lambda size: ["Dune"] * size),
        ("history", questions.MOST_HISTORY, lambda size: dict.fromkeys(map(str, range(size)), 5)),
        ("history", questions.MOST_CHARACTERS, lambda size: ["x" * size]),
        ("exclude", questions.MOST_FILTERED, lambda size: ["Up"] * size),
        ("where", questions.MOST_CHOICES, lambda size: {"genre": ["Drama"] * size}),
    ],
)
@pytest.mark.filterwarnings("ignore:Skipped unknown")
def test_a_limit_is_allowed_and_no_more(client, field, most, make):
    assert client.post("/recommend", json={"history": [], field: make(most)}).status_code == 200
    refusal = client.post("/recommend", json={"history": [], field: make(most + 1)})
    assert refusal.status_code == 422
    assert str(most) in refusal.json()["detail"]


def test_a_large_body_is_refused_whether_or_not_it_states_its_size(client):
    body = b'{"user": "ada"}'.ljust(questions.MOST_BYTES)
    headers = {"content-type": "application/json"}
    assert client.post("/recommend", content=body, headers=headers).status_code == 200
    for content in (body + b" ", iter([body, b" "])):
        refusal = client.post("/recommend", content=content, headers=headers)
        assert (refusal.status_code, list(refusal.json())) == (413, ["detail"])


@pytest.mark.parametrize("method", [graphcf.UserKNN(task="rating"), graphcf.PageRank()], ids=repr)
def test_other_users_are_named_only_if_the_operator_asks(method, films, tmp_path):
    service = in_memory(method.fit(films), tmp_path)
    hiding, showing = client_of(service), client_of(replace(service, show_users=True))
    for path in [
        "/recommend?user=ada",
        "/explain?user=ada&item=Solaris",
        "/similar?user=ada",
        "/users",
    ]:
        assert "viewer" in showing.get(path).text
        assert "viewer" not in hiding.get(path).text
    assert hiding.get("/ratings?user=viewr07").json() == {"detail": "unknown user 'viewr07'"}
    assert "viewer" not in hiding.post("/picture", json={"user": "ada", "item": "Solaris"}).text
    nodes = hiding.get("/explain?user=ada&item=Solaris").json()["reasons"][0]["paths"][0]["nodes"]
    assert nodes[0] == ["user", "ada"]
    assert ["someone", 1] in nodes


def test_a_model_that_cannot_predict_says_so(films, tmp_path):
    client = client_of(in_memory(graphcf.PageRank().fit(films), tmp_path))
    reply = client.get("/predict?user=ada&item=Moon")
    assert (reply.status_code, client.get("/about").json()["predicts"]) == (400, False)
    assert "cannot predict" in reply.json()["detail"]


def test_a_rating_that_would_not_last_is_refused(model, service, tmp_path):
    unwritable = Journaled(tmp_path / "home.graphcf", tmp_path / "no such folder" / "journal")
    for client, status in [
        (client_of(replace(service, read_only=True)), 403),
        (client_of(Service({"home": Served(model, model)})), 403),
        (client_of(Service({"home": unwritable})), 503),
    ]:
        assert client.post("/rate", json={"user": "ada", "item": "Moon"}).status_code == status
        assert "Moon" not in client.get("/ratings?user=ada").text


def test_a_rating_that_is_sent_twice_with_its_time_is_undone_once(client):
    change = {"user": "newcomer", "item": "Up", "time": 1.75e9}
    for _ in range(2):
        assert client.post("/rate", json=change | {"rating": 4}).json()["rating"] == 4
    assert client.post("/undo", json=change).json()["undone"]
    assert client.get("/ratings?user=newcomer").json() == []
