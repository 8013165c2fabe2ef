"""Costly requests are held up here by a lock, so that no test depends on a clock."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event

import pytest

from graphcf.events.changes import Forget
from graphcf.model import Model
from graphcf.server import lanes
from graphcf.server.app import create_app
from graphcf.server.served import Journaled
from graphcf.server.service import Service
from tests.server.hosts import http_to, in_a_thread, metric, on_file, until

COSTLY = "/recommend?user=ada&n=200&reasons=50"


@pytest.fixture
def held(monkeypatch):
    """Each costly list is noted in `.started`, and then waits for `.set()`."""
    gate, recommend = Event(), Model.recommend
    gate.started = []

    def slow(self, *arguments, **options):
        if options.get("n") == 200:
            gate.started.append(options)
            assert gate.wait(120)
        return recommend(self, *arguments, **options)

    monkeypatch.setattr(Model, "recommend", slow)
    yield gate
    gate.set()


def test_abandoned_requests_starve_nothing_and_are_never_worked_on(service, held):
    with in_a_thread(create_app(service)) as address, http_to(address) as http:
        place = ("127.0.0.1", int(address.rpartition(":")[2]))
        with ExitStack() as callers:
            for _ in range(45):
                caller = callers.enter_context(socket.create_connection(place))
                caller.sendall(f"GET {COSTLY} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            until(lambda: held.started)
        for path in ("/health", "/live", "/ready", "/recommend?user=ada"):
            assert http.get(path).status_code == 200
        assert http.post("/rate", json={"user": "ada", "item": "Up"}).status_code == 200
        refusal = http.get(COSTLY)
        assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "1")
        held.set()
        until(lambda: metric(http, "requests_total", path="/recommend") == 47)
        assert len(held.started) == 1
        assert metric(http, "requests_total", status="499") == lanes.MOST_COSTLY_WAITING
        assert http.get(COSTLY).status_code == 200


def test_a_request_that_would_wait_too_long_is_shed(service, held, monkeypatch):
    monkeypatch.setattr(lanes, "LONGEST_WAIT", 0.05)
    with (
        in_a_thread(create_app(service)) as address,
        http_to(address) as http,
        ThreadPoolExecutor(1) as pool,
    ):
        first = pool.submit(http.get, COSTLY)
        until(lambda: held.started)
        assert http.get(COSTLY).status_code == 503
        held.set()
        assert first.result().status_code == 200


def test_a_slow_erasure_holds_up_no_other_call_and_no_other_model(model, tmp_path, monkeypatch):
    rewritten, erasing, apply = Event(), [], Journaled.apply

    def slow(self, changes):
        made = apply(self, changes)
        if isinstance(changes[0], Forget):
            erasing.append(changes[0].user)
            assert rewritten.wait(120)
        return made

    monkeypatch.setattr(Journaled, "apply", slow)
    service = Service({name: on_file(model, tmp_path, name) for name in ("home", "trial")})
    with (
        in_a_thread(create_app(service)) as address,
        http_to(address) as http,
        ThreadPoolExecutor(2) as pool,
    ):
        replies = [pool.submit(http.post, "/forget", json={"user": user}) for user in ("ada", "bo")]
        try:
            until(lambda: len(erasing) == 4)
            assert http.post("/events", json=[{"user": "eve", "item": "Up"}]).status_code == 200
            assert http.get("/recommend?user=ada&model=trial").json()["unknown_user"]
            assert not any(reply.done() for reply in replies)
        finally:
            rewritten.set()
        assert [reply.result().json() for reply in replies] == [{"forgotten": True}] * 2
