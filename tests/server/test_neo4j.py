"""What differs when the models are in Neo4j."""

import graphcf
from graphcf.cli import main
from graphcf.server.served import Published
from graphcf.server.service import Service
from tests.server.hosts import Shoppers, as_a_command, client_of, http_to, meanwhile, metric
from tools.neo4j_server import USERNAME
from tools.proxy import Proxy


def test_published_models_share_their_events_and_are_followed(
    store, neo4j_environment, films, model
):
    store.write(films)
    store.publish(model, "home")
    store.publish(graphcf.Popular().fit(films), "plain")
    with (
        as_a_command(neo4j_environment["NEO4J_URI"], "--workers", 1) as command,
        http_to(command.address) as http,
    ):
        assert http.get("/about").json()["models"] == ["home", "plain"]
        listed = http.get("/recommend?user=ada").json()["items"]
        assert [one["sentence"] for one in listed] == [r.sentence for r in model.recommend("ada")]
        http.post("/events", json=[{"user": "eve", "item": "Up", "event": "view"}])
        assert http.get("/about?model=plain").json()["events_since"] == 1
        http.post("/hide", json={"items": ["Heat"]}).raise_for_status()
        assert store.open("home").hidden == store.open("plain").hidden == ["Heat"]

        shoppers = Shoppers(http)
        with meanwhile(shoppers.read, shoppers.write):
            store.publish(graphcf.UserKNN().fit(films), "home")
        assert http.get("/about").json()["method"] == "user-knn"
        explained = http.get("/explain?user=ada&item=Moon").text
        assert "someone" in explained
        assert "viewer" not in explained
        store.drop("home")
        assert [http.get(path).status_code for path in ("/ready", "/health")] == [503, 503]
    assert set(store.read().ratings_of("new")) == shoppers.acknowledged


def test_a_database_that_is_gone_is_a_503_without_its_address(store, neo4j_server, films, model):
    store.write(films)
    store.publish(model, "home")
    login = (USERNAME, neo4j_server.password)
    with Proxy(neo4j_server.uri) as proxy:
        own = graphcf.Neo4jStore.connect(proxy.uri, *login, retry_seconds=0)
        served = Published(own.open("home"))
    with own, client_of(Service({"home": served})) as http:
        pair = {"user": "ada", "item": "Up"}
        for reply in (
            http.get("/recommend?user=ada"),
            http.post("/rate", json=pair),
            http.get("/ready"),
        ):
            assert reply.status_code == 503
            assert "127.0.0.1" not in reply.text
        assert http.get("/live").status_code == 200
        assert metric(http, "model_ready") == 0


def test_a_model_that_is_not_published_takes_no_changes(
    store, neo4j_environment, films, monkeypatch
):
    plans = []
    monkeypatch.setattr("graphcf.server.workers.run", lambda plan, *_: plans.append(plan))
    store.write(films)
    serve = ["serve", neo4j_environment["NEO4J_URI"], "--method", "popular"]
    assert main([*serve, "--journal", "elsewhere"]) == 2
    assert main(serve) == 0
    with plans[0].opened() as service:
        assert not service.takes_changes
