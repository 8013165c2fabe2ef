"""An acknowledged rating outlives a kill and a new model, and no request is dropped for either."""

import shutil
import time

import httpx
import numpy as np
import pytest

import graphcf
from graphcf.cli import main
from graphcf.server import Journal
from tests.graphs import SAMPLE
from tests.server.hosts import RATINGS, as_a_command, meanwhile


def test_a_newcomer_rates_and_the_rating_survives_a_kill(tmp_path):
    ratings = shutil.copy(RATINGS, tmp_path)
    with as_a_command(ratings) as address, httpx.Client(base_url=address, trust_env=False) as http:
        before = http.get("/recommend?user=ada").json()
        assert 1 <= http.get("/predict?user=ada&item=Moon").json()["value"] <= 5
        http.post("/rate", json={"user": "ada", "item": "Ponyo", "rating": 5}).raise_for_status()
        http.post("/unrate", json={"user": "ada", "item": "Alien"}).raise_for_status()
        after = http.get("/recommend?user=ada").json()
    with as_a_command(ratings) as address, httpx.Client(base_url=address, trust_env=False) as http:
        assert http.get("/recommend?user=ada").json() == after != before
    assert (tmp_path / "ratings.csv").read_bytes() == RATINGS.read_bytes()


def test_new_model_files_are_taken_up_under_load_and_lose_no_rating(films, tmp_path):
    served, other = tmp_path / "home.graphcf", tmp_path / "other.graphcf"
    graphcf.ItemKNN().fit(films).save(served)
    graphcf.Popular().fit(films).save(other)
    acknowledged = set()

    def read(_):
        assert len(http.get("/recommend?user=ada").raise_for_status().json()["items"]) == 10

    def write(turn):
        http.post("/rate", json={"user": "new", "item": f"film {turn}"}).raise_for_status()
        acknowledged.add(f"film {turn}")

    def await_method(name):
        deadline = time.monotonic() + 120
        while http.get("/about").json()["method"] != name:
            assert time.monotonic() < deadline
            time.sleep(0.05)

    with as_a_command(served) as address:
        http = httpx.Client(base_url=address, trust_env=False, timeout=60)
        with http, meanwhile(read, read, write):
            served.write_bytes(b"graphcf\0 and the start of a slow copy")
            time.sleep(1)
            await_method("item-knn")
            shutil.copyfile(other, served)
            await_method("popular")
            graphcf.UserKNN().fit(films).save(served)
            await_method("user-knn")
        kept = httpx.get(f"{address}/ratings?user=new", trust_env=False).json()
    assert {entry["item"] for entry in kept} == acknowledged


@pytest.mark.parametrize("timed", [False, True])
def test_the_journal_equals_its_changes_made_one_by_one(tmp_path, timed):
    edges = [(*edge, 1e9 + at) if timed else edge for at, edge in enumerate(SAMPLE)]
    graph = expected = graphcf.RatingGraph.from_edges(edges, scale=(0, 5))
    journal, rng = Journal(tmp_path / "journal"), np.random.default_rng(0)
    for _ in range(60):
        user, item = f"u{rng.integers(20, 27)}", int(rng.integers(120, 127))
        rating = [None, 0.0, 2.5, 5.0][rng.integers(4)]
        journal.record(user, item, rating)
        expected = expected.with_rating(user, item, rating)
        expected = expected.without_rating(user, item) if rating is None else expected
    ours, theirs = (g.in_id_order().to_frame() for g in (journal.applied_to(graph), expected))
    assert ours.iloc[:, :3].equals(theirs.iloc[:, :3])
    if timed:
        assert np.allclose(ours["time"], theirs["time"], rtol=0, atol=600)


def test_a_journal_that_does_not_fit_is_named_and_left_alone(films, tmp_path):
    journal = Journal(tmp_path / "journal")
    journal.path.touch()
    assert journal.applied_to(films) is films
    journal.record("ada", "Up", 9)
    with pytest.raises(graphcf.InputError, match=r"journal.*9 is outside the scale"):
        journal.applied_to(films)
    journal.path.write_text("user,item\n")
    with pytest.raises(graphcf.InputError, match="not a database"):
        journal.applied_to(films)
    assert journal.path.read_text() == "user,item\n"


def test_a_fit_can_learn_from_the_journal(tmp_path, capsys):
    journal, saved = Journal(tmp_path / "journal"), tmp_path / "home.graphcf"
    fit = ["fit", str(RATINGS), "--method", "popular", "--journal", str(journal.path), "-o"]
    assert main([*fit, str(saved)]) == 2
    assert "no journal" in capsys.readouterr().err
    journal.record("new", "Up", 4)
    assert main([*fit, str(journal.path)]) == 2
    assert main([*fit, str(saved)]) == 0
    assert graphcf.load(saved).graph.ratings_of("new") == {"Up": 4}


def test_a_removal_of_every_context_outlasts_a_later_rating(tmp_path):
    (tmp_path / "moods.csv").write_text("user,item,rating,mood\na,x,1,sad\na,y,5,sad\n")
    graph = graphcf.RatingGraph.read(tmp_path / "moods.csv", context="mood")
    journal = Journal(tmp_path / "journal")
    for item, rating in [("x", None), ("x", 5), ("y", 2), ("y", None)]:
        journal.record("a", item, rating)
    assert journal.applied_to(graph).ratings_of("a") == {"x": 5}
