"""An acknowledged rating outlives a kill and a new model, and no request is dropped for either."""

import shutil
import sqlite3
import time
from contextlib import closing

import httpx
import numpy as np
import pandas as pd
import pytest

import graphcf
from graphcf.cli import main
from graphcf.graph.edits import Change
from graphcf.server import Journal
from tests.graphs import SAMPLE
from tests.server.hosts import RATINGS, Shoppers, as_a_command, client_of, in_memory, meanwhile

# As the first release wrote it. Never change this.
FORMAT_1 = """
PRAGMA user_version = 1;
CREATE TABLE changes (
    user TEXT NOT NULL, item TEXT NOT NULL, rating REAL, context TEXT NOT NULL, time REAL NOT NULL,
    PRIMARY KEY (user, item, context)
);
INSERT INTO changes VALUES
    ('7', 'x', NULL, 'null', 1), ('7', 'x', 4, '{}', 2), ('7', 'y', 3, '{"mood": "calm"}', 3);
"""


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

    def await_method(name):
        deadline = time.monotonic() + 120
        while http.get("/about").json()["method"] != name:
            assert time.monotonic() < deadline
            time.sleep(0.05)

    with as_a_command(served) as address:
        http = httpx.Client(base_url=address, trust_env=False, timeout=60)
        shoppers = Shoppers(http)
        with http, meanwhile(shoppers.read, shoppers.read, shoppers.write):
            served.write_bytes(b"graphcf\0 and the start of a slow copy")
            time.sleep(1)
            await_method("item-knn")
            shutil.copyfile(other, served)
            await_method("popular")
            graphcf.UserKNN().fit(films).save(served)
            await_method("user-knn")
        kept = httpx.get(f"{address}/ratings?user=new", trust_env=False).json()
    assert {entry["item"] for entry in kept} == shoppers.acknowledged


@pytest.mark.parametrize("feedback", [{"scale": (0, 5)}, {"kind": "counts"}], ids=str)
@pytest.mark.parametrize("extras", [[], ["time"], ["mood"], ["time", "mood"]], ids=str)
def test_the_journal_equals_its_changes_made_one_by_one(tmp_path, extras, feedback):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(SAMPLE, columns=["user", "item", "rating"])
    frame = frame.assign(time=1e9 + frame.index, mood=rng.choice(["sad", "calm"], len(frame)))
    options = {"context": "mood"} if "mood" in extras else {}
    graph = expected = graphcf.RatingGraph.from_frame(
        frame[["user", "item", "rating", *extras]], **feedback, **options
    )
    journal = Journal(tmp_path / "journal")
    moods = [{}, {"mood": "sad"}, {"mood": "new"}] if options else [{}]
    for _ in range(120):
        user, item = f"u{rng.integers(21, 26)}", int(rng.integers(121, 126))
        rating, context = [None, 0.0, 2.5, 5.0][rng.integers(4)], rng.choice(moods)
        journal.record(Change(user, item, rating, context))
        expected = expected.with_rating(user, item, rating, context)
        expected = expected.without_rating(user, item) if rating is None else expected
    for context in moods:
        ours, theirs = (
            one.in_id_order().in_context(context).to_frame()
            for one in (journal.applied_to(graph), expected)
        )
        assert ours.iloc[:, :3].equals(theirs.iloc[:, :3])
        if "time" in extras:
            assert np.allclose(ours["time"], theirs["time"], rtol=0, atol=600)


def test_a_replayed_rating_keeps_its_time(tmp_path):
    graph = graphcf.RatingGraph.from_edges([("a", "x", 4, 100), ("a", "y", 2, 200)])
    journal = Journal(tmp_path / "journal")
    journal.record(Change("a", "x", 5, time=300))
    assert journal.applied_to(graph).to_frame()["time"].tolist() == [300, 200]


def test_a_journal_that_does_not_fit_is_named_and_left_alone(films, tmp_path):
    journal = Journal(tmp_path / "journal")
    journal.path.touch()
    assert journal.applied_to(films) is films
    journal.record(Change("ada", "Up", 9))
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
    journal.record(Change("new", "Up", 4))
    assert main([*fit, str(journal.path)]) == 2
    assert main([*fit, str(saved)]) == 0
    assert graphcf.load(saved).graph.ratings_of("new") == {"Up": 4}


def test_ratings_in_contexts_and_their_removal_survive_a_restart(tmp_path):
    (tmp_path / "moods.csv").write_text("user,item,rating,mood\na,x,1,sad\na,y,5,sad\na,z,2,sad\n")
    model = graphcf.Popular().fit(graphcf.RatingGraph.read(tmp_path / "moods.csv", context="mood"))
    calm = {"user": "a", "context": {"mood": "calm"}}
    with client_of(in_memory(model, tmp_path)) as client:
        client.post("/unrate", json={"user": "a", "item": "x"}).raise_for_status()
        for item, rating in [("x", 5), ("y", 2), ("z", 4)]:
            client.post("/rate", json={**calm, "item": item, "rating": rating}).raise_for_status()
        client.post("/unrate", json={"user": "a", "item": "y"}).raise_for_status()
        refused = client.post("/rate", json={"user": "a", "item": "x", "context": {"moon": "full"}})
        assert (refused.status_code, "'mood'" in refused.text) == (422, True)
    graph = in_memory(model, tmp_path).model().graph
    assert graph.ratings_of("a") == {"x": 5, "z": 3}
    assert graph.in_context({"mood": "sad"}).ratings_of("a") == {"z": 2}


def test_a_journal_of_format_1_still_opens_whole(tmp_path):
    (tmp_path / "moods.csv").write_text("user,item,rating,mood\n7,x,1,sad\n7,y,5,sad\n")
    graph = graphcf.RatingGraph.read(tmp_path / "moods.csv", context="mood")
    journal = Journal(tmp_path / "journal")
    with closing(sqlite3.connect(journal.path)) as database:
        database.executescript(FORMAT_1)
        assert journal.applied_to(graph).ratings_of(7) == {"x": 4, "y": 4}
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(graphcf.InputError, match="upgrade"):
        journal.applied_to(graph)
