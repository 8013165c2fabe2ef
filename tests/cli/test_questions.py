import re
import subprocess
import sys
from functools import partial
from importlib.metadata import version

import pytest
from pytest import approx

import graphcf
from graphcf.files import archive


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
    assert (status, err.splitlines()[-1]) == (0, "Skipped unknown items of the history: 'Nope'.")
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
        ("recommend ratings.csv --user adda", "unknown user 'adda'"),
        ("similar ratings.csv --item Solars", "did you mean 'Solaris'"),
        ("recommend ratings.csv --user ada --method item-knn --set restart=0.2", "applies only"),
        ("recommend --user ada", "source"),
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
    (mistake,) = (line for line in err.splitlines() if not line.startswith(("Read ", "Joined ")))
    assert (status, out, cause in mistake) == (2, "", True)


def test_a_command_imports_only_what_it_needs(do, tmp_path):
    do("fit ratings.csv -o home.graphcf")
    lines = {  # in one process, so each may need what those before it did
        "--help": "cyclopts rich",
        "recommend --help": "numpy graphcf.cli.serve",
        "recommend home.graphcf --user ada": "pandas pyarrow filelock",
        "info ratings.csv": "pydantic graphcf.methods neo4j networkx duckdb",
    }
    program = f"""import sys, graphcf.cli as cli
for line, needless in {lines}.items():
    assert cli.main(line.split()) == 0
    assert not (loaded := sys.modules.keys() & needless.split()), (line, loaded)"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=tmp_path)


def test_every_listed_command_has_its_help(run):
    names = re.findall(r"(?m)^  (\S+)", run("--help")[1])
    assert {"recommend", "set-items", "neo4j"} <= set(names)
    for name in names:
        assert run(f"{name} -h")[1].startswith(f"Usage: graphcf {name} ")


def test_side_data_and_requests(run, ask, tmp_path):
    (tmp_path / "spots.txt").write_text("Solaris 0 0.01 2\nUp 0 0.02 9\nHeat 5 5 1\n")
    (tmp_path / "trust.txt").write_text("newcomer ada\nnewcomer bo\nnewcomer cy\n")
    spots = "--items spots.txt --items-header film,Lat,Lon,profit"
    assert (
        run(f"fit ratings.csv {spots} --friends trust.txt --method hybrid -o home.graphcf")[0] == 0
    )
    assert "in your circle" in ask("recommend home.graphcf --user newcomer")[0]["sentence"]
    nearby = "recommend home.graphcf --near 0,0 --radius 5 --utility profit"
    assert [one["item"] for one in ask(nearby)] == ["Up", "Solaris"]
    assert ask(nearby)[0]["sentence"] == "a popular choice; 2.2 km away; × 9 for profit"
    assert run("hide home.graphcf --item Up") == (0, "Up\n", "")
    assert [one["item"] for one in ask(nearby)] == ["Solaris"]
    assert run("hide home.graphcf --item Up --undo") == (0, "", "")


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


@pytest.mark.parametrize(
    ("line", "call"),
    [
        (
            "recommend {} --user c08 --history MUG1 --variety 1 --at-most category=2 --offset 1",
            lambda m: m.recommend(
                "c08", history=["MUG1"], variety=1, at_most={"category": 2}, offset=1
            ),
        ),
        ("recommend {} --session TEA1 SEE1", lambda m: m.recommend(session=["TEA1", "SEE1"])),
        ("recommend --repeats {} --user c08", lambda m: m.recommend("c08", repeats=True)),
        ("recommend {} --user c08 --repeats only", lambda m: m.recommend("c08", repeats="only")),
        (
            "similar {} --item TEA1 --user c08 --exclude TEA2",
            lambda m: m.similar_items("TEA1", user="c08", exclude=["TEA2"]),
        ),
        ("together {} --item TEA1 SEE1", lambda m: m.bought_together(["TEA1", "SEE1"])),
        (
            "trending {} --where category!=tea",
            lambda m: m.trending(where={"category": {"not": "tea"}}),
        ),
    ],
)
def test_each_slot_of_a_shop_is_pythons(ask, shop, line, call):
    expected = [(one.item, one.score) for one in call(graphcf.load(shop))]
    assert expected
    assert [(one["item"], one["score"]) for one in ask(line.format(shop))] == expected


def test_an_item_may_be_named_by_its_title(run, ask, write):
    write("r.csv", "user,item,rating / a,1,5 / a,2,4 / b,1,4 / b,3,5 / c,4,5 / c,2,2")
    write(
        "t.csv", 'id,title / 1,"Matrix, The (1999)" / 2,Matrix Reloaded / 3,E=mc2 / 4,2012 (2009)'
    )
    question = "recommend r.csv --items t.csv --history"
    assert ask(f"{question} 'the matrix=4' E=mc2 reloaded") == ask(f"{question} 1=4 3 2")
    assert "Skipped unknown items of the history: '2012'" in run(f"{question} 2012")[2]
    assert ask("explain r.csv --items t.csv --user c --item 'matrix 1999'")["item"] == 1
    status, _, said = run("similar shop/orders.csv --items shop/products.csv --item 'loose tea'")
    assert (status, "TEA1 is Loose tea Assam" in said) == (2, True)


def test_a_value_may_be_negative_or_look_like_something_else(items, write):
    write("r.csv", "user,item,rating / none,[1],10 / -5,[1],9 / -5,inn,8 / -5,x,-10")
    write("places.csv", "item,lat,lon / inn,-33.9,151.2 / x,0,0")
    source = "recommend r.csv --scale -10,10 --items places.csv"
    assert items(f"{source} --history [1] --no-fill") == ["inn"]
    assert items(f"{source} --user -5 --repeats --near -33.9,151.2 --radius 5") == ["inn"]


def test_a_dormant_user_keeps_their_taste(ask, write):
    rows = "b,x,2024-05-01 / b,y,2024-05-02 / d,w,2024-05-03 / e,w,2024-05-03 / old,x,2021-05-01"
    write("r.csv", f"user,item,date / {rows}")
    best = ask("recommend r.csv --user old --set half_life=30")[0]
    assert (best["item"], best["because"][0]["node"]) == ("y", ["item", "x"])


def test_an_undone_cart_is_no_evidence(ask, write):
    mine = "1,10,cart / 1,10,remove_from_cart / 1,11,purchase"
    write(
        "e.csv", f"user,item,event / {mine} / 2,10,view / 2,12,view / 3,11,purchase / 3,13,purchase"
    )
    (best,) = ask("recommend e.csv --user 1 --no-fill --worth view=0.5")
    assert (best["item"], best["because"][0]["node"]) == (13, ["item", 11])


def test_an_item_that_nobody_rated_is_like_no_other(items, write):
    write("r.csv", "user,item,rating / a,x,5 / a,y,5 / b,x,4 / b,q, / c,y,4 / c,z,5")
    assert "q" not in items("similar r.csv --item x --method factors")
    assert items("similar r.csv --item x --method factors --set factors=1") == ["y", "z"]


def test_the_version_is_the_packages(run):
    assert run("--version") == (0, f"graphcf {version('graphcf')}\n", "")


def test_one_list_checks_a_large_model_and_does_not_copy_it(run, do, monkeypatch, tmp_path):
    do("fit ratings.csv --method popular -o home.graphcf")
    expected = run(line := "recommend home.graphcf --user ada")
    monkeypatch.setattr(archive, "is_large", lambda size: size > 1000)
    monkeypatch.setattr(archive, "spill_file", partial(open, tmp_path / "no" / "room", "wb"))
    assert run(line) == expected
    assert "cannot keep" in run("recommend home.graphcf --all")[2]
    (path := tmp_path / "home.graphcf").write_bytes(path.read_bytes()[:-1] + b"!")
    assert "checksum does not match" in run(line)[2]
