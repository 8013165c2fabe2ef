import json
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import version

import pytest
from pytest import approx

import graphcf
from graphcf.cli import main
from tests.datasets import ROOT


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(line):
        status = main(shlex.split(line))
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def ask(run):
    def ask(line):
        status, out, _ = run(f"{line} --format json")
        assert status == 0
        return json.loads(out)

    return ask


def test_json_has_the_python_field_names(ask):
    assert ask("info ratings.csv") == {
        "users": 40,
        "items": 24,
        "ratings": 282,
        "kind": "interval",
        "scale": [1, 5],
    }
    expected = graphcf.fit("ratings.csv").recommend("ada", 3)
    listed = ask("recommend ratings.csv --user ada -n 3")
    assert [(r["item"], r["score"]) for r in listed] == [(r.item, r.score) for r in expected]
    assert listed[0]["because"][0]["node"] == list(expected[0].because[0].node)

    why = ask("explain ratings.csv --user ada --item Moon --task rating --limit 1")
    terms = [why["baseline"], why["reasons"][0]["contribution"], why["remainder"]]
    assert sum(terms) + why["adjustment"] == approx(why["score"])
    assert ask("predict ratings.csv --user ada --item Moon")["value"] == approx(why["score"])


def test_a_history_takes_several_items_and_ratings(run):
    status, out, err = run("recommend ratings.csv --history Up Heat=1 Nope -n 1 --format csv")
    assert (status, err) == (0, "Skipped unknown items of the history: 'Nope'.\n")
    assert out.splitlines()[1].endswith("False,because you liked Up (5★)")


def test_filters(ask):
    line = "recommend ratings.csv --items films.csv --user ada --exclude Moon"
    listed = ask(f"{line} --where genre=Sci-Fi --where 'year>=2000' --where 'year<=2015'")
    assert [result["item"] for result in listed] == ["The Martian"]


def test_a_saved_model_answers_like_its_source(run, ask):
    method = "--method user-knn --set links=5"
    assert run(f"fit ratings.csv -o home.bin {method}")[0] == 0
    for question in [
        "recommend {} --all -n 2",
        "similar {} --user ada",
        "similar {} --item Up",
        "audience {} --item Up",
    ]:
        saved = ask(question.format("home.bin"))
        assert saved and saved == ask(f"{question.format('ratings.csv')} {method}")


def test_titles_are_shown_as_they_are(run, tmp_path):
    (tmp_path / "titles.csv").write_text("item,title\nAlien,[bold]:smile: \x1b[2J\n")
    _, out, _ = run("recommend ratings.csv --items titles.csv --history Alien")
    assert "because you liked [bold]:smile:  [2J (5★)" in out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("info nothing.csv", "nothing.csv"),
        ("info nothing.graphcf", "No such file"),
        ("info ratings.csv --rating-column ratng", "did you mean 'rating'"),
        ("info ratings.csv --scale 1,3", "outside the scale"),
        ("recommend ratings.csv --user adda", "did you mean 'ada'"),
        ("recommend ratings.csv", "--user, --history or --all"),
        ("recommend ratings.csv --usr ada", "--user"),
        ("recommend ratings.csv --user ada -n -1", "-n"),
        ("recommend ratings.csv --user ada --method itemknn", "did you mean 'item-knn'"),
        ("recommend ratings.csv --user ada --method item-knn --set k=many", "'many'"),
        ("recommend ratings.csv --user ada --set links", "KEY=VALUE"),
        ("recommend ratings.csv --user ada --where 'year>3'", "NAME>=NUMBER"),
        ("recommend ratings.csv --all -o ratings.csv", "is an input"),
        ("fit ratings.csv -o no/such/folder/home.graphcf", "cannot write"),
    ],
)
def test_a_mistake_is_one_line_that_names_the_cause(run, line, cause):
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_help_imports_nothing_heavy():
    program = "import sys, graphcf.cli as cli; cli.main(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()[-1]
    assert not {"scipy", "numba", "pandas", "neo4j", "networkx", "pydantic"} & set(loaded.split())


def test_side_data_and_requests(run, ask, tmp_path):
    (tmp_path / "spots.txt").write_text("Solaris 0 0.01 2\nUp 0 0.02 9\nHeat 5 5 1\n")
    (tmp_path / "trust.txt").write_text("newcomer ada\n")
    spots = "--items spots.txt --items-header film,Lat,Lon,profit"
    assert run(f"fit ratings.csv {spots} --friends trust.txt -o home.graphcf")[0] == 0
    assert "in your circle" in ask("recommend home.graphcf --user newcomer")[0]["sentence"]
    nearby = "recommend home.graphcf --near 0,0 --radius 5 --utility profit"
    assert [one["item"] for one in ask(nearby)] == ["Up", "Solaris"]
    assert ask(nearby)[0]["sentence"] == "a popular choice; 2.2 km away; × 9 for profit"
    assert run("hide home.graphcf --item Up") == (0, "Up\n", "")
    assert [one["item"] for one in ask(nearby)] == ["Solaris"]
    assert run("hide home.graphcf --item Up --undo") == (0, "", "")
    assert "saved or a published model" in run("hide ratings.csv --item Up")[2]


def test_a_context_that_is_named_is_read(ask, tmp_path):
    (tmp_path / "moods.csv").write_text(
        "user,item,rating,MOOD\na,x,5,sad\na,x,3,glad\nb,x,5,NA\nb,y,5,NA\n"
    )
    (best,) = ask("recommend moods.csv --user a --context mood=sad")
    assert best["sentence"] == "because you liked x (5★)"


@pytest.mark.parametrize(
    "line",
    [
        "ratings.csv --history Dune Alien=4 --exclude Moon Solaris -n 3",
        "-n 3 --exclude=Moon Solaris --history Dune Alien=4 ratings.csv",
        "--history Dune --history Alien=4 --fill ratings.csv --exclude Moon --exclude Solaris -n3",
    ],
)
def test_further_values_belong_to_the_option_before_them(ask, line):
    expected = graphcf.fit("ratings.csv").recommend(
        history={"Dune": 5, "Alien": 4}, n=3, exclude=["Moon", "Solaris"]
    )
    listed = ask(f"recommend {line}")
    assert [(r["item"], r["score"]) for r in listed] == [(r.item, r.score) for r in expected]


def test_a_saved_model_is_fitted_again_by_its_own_method(run):
    run("fit ratings.csv --method item-knn --set links=7 -o home.graphcf")
    assert run("fit home.graphcf --set k=3 -o home.graphcf")[0] == 0
    about = graphcf.load("home.graphcf").about
    assert (about.method, about.parameters["links"], about.parameters["k"]) == ("item-knn", 7, 3)
    status, _, said = run("recommend home.graphcf --user ada --kind unary")
    assert (status, "this is a fitted model" in said) == (2, True)


def test_the_version_is_the_packages(run):
    assert run("--version") == (0, f"graphcf {version('graphcf')}\n", "")
