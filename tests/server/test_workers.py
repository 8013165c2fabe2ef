"""`graphcf serve` as real processes: workers, kills, new files and SIGTERM."""

import json
import shutil
import signal

import psutil

import graphcf
from tests.server.hosts import (
    RATINGS,
    Shoppers,
    accepts,
    as_a_command,
    http_to,
    meanwhile,
    metric,
    until,
)


def rated(http, user):
    return {one["item"] for one in http.get(f"/ratings?user={user}").raise_for_status().json()}


def connected_to(worker, command):
    """A client whose connection this worker holds: the others are stopped while it is made."""
    others = [one for one in command.workers() if one != worker]
    for other in others:
        other.suspend()
    http = http_to(command.address)
    http.get("/live").raise_for_status()
    for other in others:
        other.resume()
    return http


def test_workers_share_events_and_metrics_through_a_new_file_a_cleaner_and_a_kill(
    films, tmp_path, monkeypatch
):
    served, log = tmp_path / "home.graphcf", tmp_path / "access.log"
    (temp := tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temp))
    graphcf.ItemKNN().fit(films).save(served)
    with log.open("w") as stdout, as_a_command(served, "--workers", 2, stdout=stdout) as command:
        workers = command.workers()
        first, second = clients = [connected_to(worker, command) for worker in workers]
        for turn in range(10):
            writer, reader = clients if turn % 2 else clients[::-1]
            writer.post("/events", json=[{"user": "eve", "item": f"{turn}"}]).raise_for_status()
            assert f"{turn}" in rated(reader, "eve")
        shutil.rmtree(temp)
        assert metric(first, "requests_total", path="/events", status="200") == 10
        assert metric(second, "request_duration_seconds_bucket", path="/events", le="+Inf") == 10

        shoppers = Shoppers(first)
        with meanwhile(shoppers.read, shoppers.write):
            graphcf.Popular().fit(films).save(served)
            until(lambda: all(one.get("/about").json()["method"] == "popular" for one in clients))
        workers[0].kill()
        assert rated(second, "new") == shoppers.acknowledged
        until(lambda: len({*command.workers()} - {*workers}) == 1)
        (replacement,) = {*command.workers()} - {*workers}
        third = connected_to(replacement, command)
        assert rated(third, "new") == shoppers.acknowledged
        assert metric(third, "requests_total", path="/events") == 10

        command.process.send_signal(signal.SIGTERM)
        assert command.process.wait(60) == 0
        assert not replacement.is_running()
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    assert {line["worker"] for line in lines} == {one.pid for one in (*workers, replacement)}
    assert (lines[0]["method"], lines[0]["path"], lines[0]["status"]) == ("GET", "/live", 200)
    assert "eve" not in log.read_text().replace("events", "")


def test_a_rating_survives_a_kill_and_the_workers_end_with_their_parent(tmp_path):
    ratings = shutil.copy(RATINGS, tmp_path)
    with as_a_command(ratings, "--workers", 2) as command, http_to(command.address) as http:
        before = http.get("/recommend?user=ada").json()["items"]
        http.post("/rate", json={"user": "ada", "item": "Ponyo", "rating": 5}).raise_for_status()
        http.post("/unrate", json={"user": "ada", "item": "Alien"}).raise_for_status()
        predicted = http.get("/predict?user=viewer07&item=Moon").json()["value"]
        http.post("/forget", json={"user": "bo"}).raise_for_status()
        assert http.get("/predict?user=bo&item=Moon").status_code == 404
        assert abs(http.get("/predict?user=viewer07&item=Moon").json()["value"] - predicted) < 0.2
        after = http.get("/recommend?user=ada").json()["items"]
        assert after != before
        kept = http.get("/ratings?user=ada").json()
        workers = command.workers()
        command.process.kill()
        until(lambda: not accepts(http.base_url.port))
        psutil.wait_procs(workers, timeout=1)
    with as_a_command(ratings, "--workers", 1) as command, http_to(command.address) as http:
        assert http.get("/ratings?user=ada").json() == kept
        assert http.get("/ratings?user=bo").status_code == 404
        command.process.send_signal(signal.SIGTERM)
        assert command.process.wait(60) == 0
    assert (tmp_path / "ratings.csv").read_bytes() == RATINGS.read_bytes()
