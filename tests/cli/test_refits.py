"""A fit over an earlier model keeps what its owner decided."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from pytest import approx

import graphcf
from graphcf.methods import default_method
from graphcf.methods.settings import method_of
from graphcf.refitting import refit

FORMAT_1 = json.loads(Path(__file__).with_name("format-1-parameters.json").read_text())


def test_the_nightly_job_needs_no_options(do, write):
    write("day.csv", "when,who,what,stars / 2024-01-05,a,x,5 / 2024-01-06,a,y,4 / 2024-01-07,b,x,4")
    write("films.csv", "number,code,name / 1,x,Ex / 2,y,Why / 3,z,Zed")
    reading = "--user-column who --item-column what --time-column none --scale 1,10"
    catalogue = "--items films.csv --items-id code --items-title name"
    do(f"fit day.csv -o m.graphcf {reading} {catalogue} --method item-knn --set k=3 --task rating")
    do("hide m.graphcf --item y")
    do("ignore m.graphcf --item POST")
    before = graphcf.load("m.graphcf")

    said = do("fit day.csv -o m.graphcf")
    after = graphcf.load("m.graphcf")
    assert after.about == before.about
    assert (after.graph.scale, after.graph.times) == ((1, 10), None)
    assert (after.hidden, after.ignored, after.graph.title("z")) == (["y"], ["POST"], "Zed")
    for kept in ("item-knn (k=3)", "user=who", "the catalogue", "1 hidden item", "--fresh"):
        assert kept in said

    write("films.csv", "number,code,name / 1,x,Renamed")
    do("fit day.csv -o m.graphcf --items films.csv --set links=4")
    after = graphcf.load("m.graphcf")
    assert (after.about.settings, after.graph.title("x")) == ({"links": 4, "k": 3}, "Renamed")

    assert "Kept" not in do("fit ratings.csv -o m.graphcf --fresh")
    anew = graphcf.load("m.graphcf")
    assert (anew.about.method, anew.graph.scale, anew.hidden) == ("ridge", (1, 5), [])


def test_a_kept_option_that_no_longer_fits_names_the_way_out(do, run):
    do("fit ratings.csv -o m.graphcf --rating-column rating")
    status, _, said = run("fit shop/orders.csv -o m.graphcf")
    assert (status, "rating=rating" in said, "--fresh" in said) == (2, True, True)


def test_an_inferred_scale_holds_while_the_values_fit_it(do, write):
    def scale_after(ratings):
        rows = " / ".join(f"u{at},i{at % 2},{one}" for at, one in enumerate(ratings))
        write("day.csv", f"user,item,rating / {rows}")
        do("fit day.csv -o m.graphcf --method popular")
        return graphcf.load("m.graphcf").graph.scale

    assert scale_after([1, 3, 5, 4]) == (1, 5)
    assert scale_after([0.5, 3, 5, 4.5]) == (0.5, 5)
    assert scale_after([1, 3, 5, 4]) == (0.5, 5)


def test_a_named_method_replaces_the_earlier_one_with_its_settings(do):
    do("fit ratings.csv -o m.graphcf --method item-knn --set k=3")
    do("fit ratings.csv -o m.graphcf --method user-knn")
    about = graphcf.load("m.graphcf").about
    assert (about.method, about.settings) == ("user-knn", {})


def test_another_task_gets_its_own_default(do):
    for task, method in [("rating", "blend"), ("ranking", "ridge"), ("rating", "blend")]:
        do(f"fit ratings.csv -o m.graphcf --task {task}")
        assert graphcf.load("m.graphcf").about.method == method


@pytest.mark.parametrize(
    ("method", "question"),
    [
        ("item-knn", "predict {} --user ada --item Moon --set normalisation=none"),
        ("item-knn", "explain {} --user ada --item Moon --task rating --set k=3"),
        ("item-knn", "recommend {} --user ada --set similarity=svd"),
        ("katz", "recommend {} --user ada --set fraction=0.8"),
    ],
)
def test_a_setting_on_a_saved_model_gives_what_it_gives_on_the_file(do, ask, method, question):
    do(f"fit ratings.csv --method {method} -o m.graphcf")
    expected = ask(f"{question.format('ratings.csv')} --method {method}")
    assert ask(question.format("m.graphcf")) == expected


def test_a_saved_model_is_fitted_again_by_its_own_method(do, run, ask):
    do("fit ratings.csv --method item-knn --set links=7 -o m.graphcf")
    do("fit m.graphcf --set k=3 --task rating -o m.graphcf")
    question = "predict {} --user ada --item Moon"
    expected = ask(f"{question.format('ratings.csv')} --method item-knn --set links=7 --set k=3")
    assert ask(question.format("m.graphcf")) == approx(expected)
    status, _, said = run("recommend m.graphcf --user ada --kind unary")
    assert (status, "this is a fitted model" in said) == (2, True)


@pytest.mark.parametrize(
    ("name", "method", "task"),
    [
        ("ridge", graphcf.Ridge(), None),
        ("ridge-given", graphcf.Ridge(links=9), None),
        ("item-knn", graphcf.ItemKNN(), "ranking"),
        ("user-knn-given", graphcf.UserKNN(similarity="pagerank", k=7), "rating"),
        ("katz", graphcf.Katz(fraction=0.3), None),
        ("horting", graphcf.Horting(), None),
        ("default-predictor", default_method("rating"), "rating"),
        ("user-regression", graphcf.UserRegression(penalty=7), "rating"),
    ],
)
def test_format_1_has_only_parameters_from_which_the_settings_are_recovered(
    run, name, method, task
):
    model = graphcf.Popular().fit("ratings.csv")
    stored, parameters = FORMAT_1[name]
    model.about = replace(model.about, method=stored, parameters=parameters, settings=None)
    assert method_of(model) == (method, task)


@pytest.mark.parametrize(("exported", "total"), [(72, 72), (20, 22)], ids=["grown", "as it was"])
def test_recorded_events_count_once_after_a_refit(do, write, exported, total):
    write("totals.csv", "user,item,quantity / ada,mug,20 / bo,mug,1 / bo,tea,3")
    do("fit totals.csv -o m.graphcf")
    do("record m.graphcf --user ada --item mug --amount 2")
    write("totals.csv", f"user,item,quantity / ada,mug,{exported} / bo,mug,1 / bo,tea,3")
    assert "of 1 live events" in do("fit totals.csv -o m.graphcf")
    assert graphcf.load("m.graphcf").graph.ratings_of("ada") == {"mug": total}


@pytest.mark.parametrize(("exported", "rating"), [("2024-03-01", 1), ("2024-01-01", 5)])
def test_the_later_of_a_live_and_an_exported_rating_wins(do, write, exported, rating):
    write("r.csv", f"user,item,rating,date / ada,Up,1,{exported} / bo,Up,5,2023-01-01")
    do("fit r.csv -o m.graphcf")
    do("record m.graphcf --user ada --item Up --rating 5 --time 2024-02-01")
    do("fit r.csv -o m.graphcf")
    assert graphcf.load("m.graphcf").graph.ratings_of("ada") == {"Up": rating}


def test_one_text_id_leaves_the_others_as_they_were(do, write, items):
    rows = "user,item / 17850.0,11 / 2,11 / 2,12"
    write("day.csv", rows)
    do("fit day.csv -o m.graphcf")
    write("day.csv", f"{rows} / guest,POST")
    do("fit day.csv -o m.graphcf")
    assert items("recommend m.graphcf --user 17850 -n 1") == [12]


def test_side_data_is_kept_but_not_for_a_user_who_left_the_export(run, write):
    write("day.csv", "user,item / a,x / b,x / gone,y")
    jobs = {user: {"job": "pilot"} for user in ("a", "gone", "newcomer")}
    refit("day.csv", "m.graphcf", users=jobs, friends=[("a", "b"), ("a", "gone")])
    write("day.csv", "user,item / a,x / b,x")
    graph = refit("day.csv", "m.graphcf", force=True).graph
    assert (set(graph.user_attributes), graph.friends) == ({"a", "newcomer"}, {"a": {"b": 1}})
    assert graph.notes[-1].startswith("Kept the method ridge, the users' attributes, the friend")
    assert b"gone" not in Path("m.graphcf").read_bytes()


def test_stock_that_was_set_outlasts_refits(do, shop):
    do(f"set-items {shop} --item TEA1 --set in_stock=false")
    for catalogue in ("", "--items shop/products.csv", ""):
        do(f"fit shop/orders-next-day.csv -o {shop} {catalogue}")
        attributes = graphcf.load(shop).attributes_of("TEA1")
        assert (attributes["in_stock"], attributes["title"]) == (False, "Loose tea Assam")


def test_titles_in_the_export_follow_the_export(do, write):
    write("day.csv", "user,item,title / a,x,Old name / b,x,Old name / b,y,Why")
    do("fit day.csv -o m.graphcf")
    do("set-items m.graphcf --item z --set title=Zed")
    write("day.csv", "user,item,title / a,x,New name / b,x,New name / b,y,")
    do("fit day.csv -o m.graphcf")
    assert list(map(graphcf.load("m.graphcf").graph.title, "xyz")) == ["New name", "Why", "Zed"]
