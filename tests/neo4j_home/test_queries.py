"""The files of cypher/ and the short queries, as a client in another language runs them."""

import random
import re

import neo4j.exceptions
import neo4j.graph
import pytest

import graphcf
from graphcf.neo4j.query import rendering
from graphcf.neo4j.query.profile import Profile
from graphcf.options import RecommendOptions, declared
from tests.contract.checks import answers, assert_same
from tests.contract.test_random_parity import TIMED, random_graph
from tests.datasets import ROOT
from tests.graphs import SAMPLE
from tests.neo4j_home.database import executed, listed, query_file, run
from tools.cypher_files import rendered

LINKS = [graphcf.ItemKNN(), graphcf.UserKNN()]
FILES = sorted((ROOT / "cypher").glob("*.cypher"))
# The three-hop walks need no model, so their graph may have no index.
SERVING = [
    query for query in rendering.OPTIONS if query not in (*rendering.WITHOUT_MODEL, "trending")
]


def published(store, method, name="home"):
    model = method.fit(SAMPLE)
    store.write(SAMPLE)
    store.publish(model, name)
    return model


def with_request(name, clause="WITH $request AS request"):
    """A file whose first clause has been edited."""
    pattern = re.compile(r"^WITH \{.*\} AS request$", re.MULTILINE)
    edited, count = pattern.subn(lambda _: clause, query_file(name))
    assert count == 1
    return edited


def test_a_deprecated_query_fails_these_tests(store):
    with pytest.raises(AssertionError, match="deprecated"):
        run(store, "MATCH (n) RETURN id(n)")


def test_the_files_are_the_output_of_the_templates():
    files = {file: file.read_text(encoding="utf-8") for file in (ROOT / "cypher").rglob("*.cypher")}
    assert files == rendered(), "run python -m tools.cypher_files"


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_a_file_has_a_header_and_is_the_default_schemas_query(file):
    text = file.read_text()
    assert "\n// Parameters " in text
    assert "\n// Columns " in text
    assert graphcf.Schema().cypher(file.stem) == text


@pytest.mark.parametrize("option", declared(RecommendOptions))
def test_every_option_of_a_list_reaches_cypher(option):
    assert f"${option}" in rendering.short(
        "recommend", graphcf.Schema(), Profile(contexts=True), [option]
    )


@pytest.mark.parametrize("method", LINKS, ids=lambda method: method.name)
def test_the_files_run_as_they_stand(store, method):
    model = published(store, method)
    best = model.recommend("u00")

    def ask(name, **more):
        return run(store, query_file(name), model="home", user="u00", item=best[0].item, **more)

    rows = ask("recommend")
    assert listed(rows) == listed(best)
    columns = "item title score fallback because baseline remainder distance gains"
    assert list(rows[0]) == columns.split()
    assert listed(ask("similar_items")) == listed(model.similar_items(best[0].item))
    assert ask("predict")[0]["value"] == pytest.approx(model.predict("u00", best[0].item).value)

    drawn, reasons = ask("explain"), model.explain("u00", best[0].item, limit=10).reasons
    assert [row["contribution"] for row in drawn] == pytest.approx(
        [r.contribution for r in reasons]
    )
    assert isinstance(drawn[0]["path"], neo4j.graph.Path)
    ids = [node.get("userId", node.get("itemId")) for node in drawn[0]["path"].nodes]
    assert ids == [label for _, label in reasons[0].paths[0]]

    assert ask("rate", rating=99) == []
    assert ask("rate", rating=5) != []
    assert best[0].item not in dict(listed(ask("recommend")))
    assert ask("unrate") == [{"removed": 1}]


def test_the_files_and_the_short_query_serve_events_in_time(store):
    model = TIMED.fit(random_graph(random.Random(0), "amounts"))
    store.write(model.graph)
    short = store.publish(model, "home").cypher("recommend")
    model.hide(103)
    run(store, query_file("hide"), model="home", item=103, hidden=True)
    for user in ["u1", "u5", "u9"]:
        best, asked = model.recommend(user), {"model": "home", "user": user, "item": 100}
        assert listed(run(store, query_file("recommend"), **asked)) == listed(best)
        rows = run(store, short, **asked)
        assert listed(rows) == listed(model.recommend(user))
        because = [(tuple(one["node"]), one["contribution"]) for one in rows[0]["because"]]
        assert because == [(r.node, pytest.approx(r.contribution)) for r in best[0].because]
        drawn = run(store, query_file("explain"), **asked)
        reasons = model.explain(user, 100, limit=10).reasons
        assert [r["contribution"] for r in drawn] == pytest.approx(
            [r.contribution for r in reasons]
        )
    assert listed(run(store, query_file("together"), **asked)) == listed(model.bought_together(100))
    assert listed(run(store, query_file("trending"), **asked)) == listed(model.trending())
    audience = [(row["user"], row["score"]) for row in run(store, query_file("audience"), **asked)]
    assert audience == [(one.user, pytest.approx(one.score)) for one in model.audience(100)]


def test_orders_that_are_numbered_per_user_are_different_baskets(store, export):
    rows = "user,item,quantity,order_id u1,100,1,1 u1,101,1,1 u1,102,1,2 u2,103,1,1 ,104,1,1"
    store.write(export(rows))
    store.publish(graphcf.Popular().fit(store.read()), "home")
    asked = {"model": "home", "user": "u1", "item": 100}
    assert listed(run(store, query_file("together"), **asked)) == [(101, 0.5)]


@pytest.mark.parametrize("column", ["rating", "quantity"])
def test_the_short_query_serves_one_type_of_event_in_time(store, column, tmp_path):
    rng = random.Random(column)
    rows = [
        (rng.randrange(15), rng.randrange(25), rng.randint(1, 5), rng.randrange(28))
        for _ in range(250)
    ]
    lines = [f"u{user},{item},{value},2024-02-{day + 1:02}" for user, item, value, day in rows]
    (tmp_path / "events.csv").write_text("\n".join([f"user,item,{column},time", *lines]))
    model = TIMED.fit(tmp_path / "events.csv")
    store.write(model.graph)
    served = store.publish(model, "home")
    for home in (model, served):
        home.rate("u1", 3, 4)
        home.ignore(5)
    for user in ["u1", "u2"]:
        rows = run(store, served.cypher("recommend"), model="home", user=user)
        assert listed(rows) == listed(model.recommend(user)) != []


def test_the_simple_files_serve_the_default_and_no_other_profile(store):
    model = published(store, graphcf.Ridge())
    best = model.recommend("u00")
    asked = {"model": "home", "user": "u00", "item": best[0].item}
    names = ["recommend", "explain", "similar_items"]
    lists, drawn, alike = (run(store, query_file(f"simple/{name}"), **asked) for name in names)
    assert listed(lists) == listed(best)
    assert listed(alike) == listed(model.similar_items(best[0].item))
    assert drawn[0]["contribution"] == pytest.approx(best[0].because[0].contribution)

    published(store, graphcf.Blend(["ridge", "user-knn"]))
    for name in names:
        with pytest.raises(neo4j.exceptions.ClientError, match="print this query again"):
            run(store, query_file(f"simple/{name}"), **asked)


def test_options_are_plain_parameters_and_know_related_nodes(store):
    model = published(store, graphcf.ItemKNN())
    run(
        store,
        "MATCH (i:Item WHERE i.itemId % 2 = 0) CREATE (i)-[:IN_GENRE]->(:Genre {name: 'even'})",
    )
    served, where = store.open("home"), [{"property": "genre", "anyOf": ["even"]}]
    first, *others = model.recommend("u00", 4, among=range(100, 124, 2))
    query = served.cypher("recommend", options=["n", "exclude", "where"])
    rows = run(store, query, model="home", user="u00", n=3, exclude=[first.item], where=where)
    assert listed(rows) == listed(others)
    assert listed(served.recommend("u00", 3, where={"genre": "even"}, offset=1)) == listed(others)
    with pytest.raises(graphcf.InputError, match="did you mean 'exclude'"):
        served.cypher("recommend", options=["exlude"])

    for request, cause in [
        ({"exlude": [101]}, "unknown option exlude"),
        ({"where": where}, "no item has the property genre"),
        ({"where": [{"property": "itemId", "anyof": [1]}]}, "unknown test anyof"),
    ]:
        with pytest.raises(neo4j.exceptions.ClientError, match=cause):
            run(store, with_request("trending"), model="home", request=request)


def test_another_clients_rating_changes_the_next_answer(store):
    model = published(store, graphcf.ItemKNN())
    rate = "MATCH (i:Item {itemId: 104}) CREATE (:User {userId: 'new'})-[:RATED {rating: 5}]->(i)"
    run(store, rate)
    model.rate("new", 104, 5)
    assert_same(store.open("home").recommend("new"), model.recommend("new"))


def test_models_side_by_side_keep_to_their_own_links(store):
    methods = {"few": graphcf.ItemKNN(links=3), "many": graphcf.ItemKNN(), "users": LINKS[1]}
    models = {name: published(store, method, name) for name, method in methods.items()}
    store.drop("many")
    for name in ("few", "users"):
        assert_same(answers(store.open(name)), answers(models[name]))


def test_a_short_query_fails_on_a_model_of_another_profile_and_not_beside_one(store):
    model = published(store, graphcf.ItemKNN())
    query = store.open("home").cypher("recommend")
    store.publish(graphcf.Popular().fit(model.graph), "other")
    assert listed(run(store, query, model="home", user="u00")) == listed(model.recommend("u00"))
    with pytest.raises(neo4j.exceptions.ClientError, match="print this query again"):
        run(store, query, model="other", user="u00")


def steps(plan):
    yield plan
    for child in plan.get("children", ()):
        yield from steps(child)


@pytest.mark.parametrize("name", ["recommend", "predict", "explain", "similar_items", "rate"])
def test_no_request_scans_a_label_or_a_type(store, name):
    published(store, graphcf.ItemKNN())
    asked = {"model": "home", "user": "u00", "item": 105, "rating": 5}
    profile = executed(store, "PROFILE " + query_file(name), asked).summary.profile
    scans = [step for step in steps(profile) if "Scan" in step["operatorType"] and step["dbHits"]]
    # The planner may read the index of generations whole, as it has one entry for each model.
    details = [step["args"]["Details"] for step in scans]
    assert [one for one in details if not one.startswith("RANGE INDEX model:GraphcfGen")] == []


def test_a_list_takes_the_weights_of_links_from_their_index(store):
    """Reading them from the store instead makes a list a third slower."""
    published(store, graphcf.ItemKNN())
    asked = {"model": "home", "user": "u00", "item": 105, "rating": 5}
    profile = executed(store, "PROFILE " + query_file("recommend"), asked).summary.profile
    details = [step["args"].get("Details", "") for step in steps(profile)]
    seeks = [text for text in details if "[link:SIMILAR(" in text]
    assert {"cache[link.weight]" in seek for seek in seeks} == {True}


@pytest.mark.parametrize("name", [*SERVING, "simple/recommend", "simple/explain"])
def test_every_look_up_insists_on_a_seek(name):
    """A plan that is made while Neo4j samples an index may scan it, even under USING INDEX."""
    query = query_file(name)
    look_up = r"MATCH [^{\n]*[(\[](\w*):\w+ \{[^}]*(?:userId|itemId|source|basket):"
    assert re.findall(r"USING INDEX SEEK (\w+):", query) == re.findall(look_up, query) != []


def test_the_answer_comes_from_links_and_not_from_three_hop_paths(store):
    rows = [(u, f"shared {i}") for u in range(200) for i in range(20)]
    rows += [(u, f"own {u} {i}") for u in range(200) for i in range(5)]
    store.write(rows)
    query = "PROFILE " + store.publish(graphcf.ItemKNN(links=5).fit(rows), "home").cypher()
    profile = store.driver.execute_query(query, model="home", user=0).summary.profile
    three_hop_paths = 20 * 199 * 24
    assert sum(step["dbHits"] for step in steps(profile)) < three_hop_paths / 3
