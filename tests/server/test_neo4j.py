"""The same server over a model in Neo4j."""

import httpx
import pytest

import graphcf
from graphcf.cli import main
from tests.server.hosts import Shoppers, as_a_command, meanwhile


def test_ratings_go_to_the_database_and_new_models_are_followed(
    store, neo4j_environment, films, model
):
    store.write(films)
    store.publish(model, "home")
    with (
        as_a_command(neo4j_environment["NEO4J_URI"]) as address,
        httpx.Client(base_url=address, trust_env=False, timeout=60) as http,
    ):
        listed = http.get("/recommend?user=ada").json()["items"]
        assert [one["sentence"] for one in listed] == [r.sentence for r in model.recommend("ada")]
        predicted = http.get("/predict?user=ada&item=Moon").json()["value"]
        assert predicted == pytest.approx(model.predict("ada", "Moon").value)
        shoppers = Shoppers(http)
        with meanwhile(shoppers.read, shoppers.write):
            store.publish(graphcf.UserKNN().fit(films), "home")
        assert http.get("/about").json()["method"] == "user-knn"
        explained = http.get("/explain?user=ada&item=Moon").text
        assert "someone" in explained
        assert "viewer" not in explained
        store.drop("home")
        assert http.get("/health").status_code == 503
    assert set(store.read().ratings_of("new")) == shoppers.acknowledged


def test_a_model_that_is_not_published_takes_no_ratings(
    store, neo4j_environment, films, monkeypatch
):
    apps = []
    monkeypatch.setattr("graphcf.server.app.run", lambda app, *_: apps.append(app))
    store.write(films)
    serve = ["serve", neo4j_environment["NEO4J_URI"], "--method", "popular"]
    assert main([*serve, "--journal", "elsewhere"]) == 2
    assert main(serve) == 0
    assert [app.state.site.read_only for app in apps] == [True]
