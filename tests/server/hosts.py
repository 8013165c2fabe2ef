"""Ways to run a server for a test, all on loopback."""

import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event, Thread

import uvicorn
from fastapi.testclient import TestClient

from graphcf.server import Journal
from graphcf.server.app import create_app
from graphcf.server.service import FileService, Models
from tests.datasets import ROOT

RATINGS, FILMS = ROOT / "examples" / "ratings.csv", ROOT / "examples" / "films.csv"


def in_memory(model, folder):
    return FileService(lambda: Models(model, model), Journal(folder / "journal"))


def client_of(service, **options):
    return TestClient(create_app(service, **options), base_url="http://localhost:8000")


@contextmanager
def in_a_thread(app):
    """Yields the address."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def as_a_command(*arguments):
    """Yields the address. The process ends by a kill, with no chance to tidy up."""
    command = [sys.executable, "-m", "graphcf", "serve", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while not (found := re.search(r" at (http://127\.0\.0\.1:\d+) ", said)):
                said += (line := process.stderr.readline())
                assert line, said
            Thread(target=process.stderr.read, daemon=True).start()  # a full pipe would block it
            yield found[1]
        finally:
            process.kill()


class Shoppers:
    """Work for `meanwhile`: one reads lists, and one rates ever new films."""

    def __init__(self, http):
        self.http, self.acknowledged = http, set()

    def read(self, _):
        assert len(self.http.get("/recommend?user=ada").raise_for_status().json()["items"]) == 10

    def write(self, turn):
        self.http.post("/rate", json={"user": "new", "item": f"film {turn}"}).raise_for_status()
        self.acknowledged.add(f"film {turn}")


@contextmanager
def meanwhile(*works):
    """Repeat each `work(turn)` in a thread until the block ends. A failure fails the test."""
    done = Event()

    def repeat(work):
        turn = 0
        while not (turn and done.is_set()):
            work(turn := turn + 1)

    with ThreadPoolExecutor(len(works)) as pool:
        futures = [pool.submit(repeat, work) for work in works]
        try:
            yield
        finally:
            done.set()
    for future in futures:
        future.result()
