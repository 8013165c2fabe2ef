"""Ways to run a server for a test, all on loopback."""

import re
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import Event, Thread

import httpx
import psutil
import uvicorn
from starlette.testclient import TestClient

from graphcf.server.app import create_app
from graphcf.server.served import Journaled
from graphcf.server.service import Service
from tests.datasets import ROOT, unavailable

RATINGS, FILMS = ROOT / "examples" / "ratings.csv", ROOT / "examples" / "films.csv"

# No proxy_set_header: the server gets nginx's default headers.
NGINX = """
daemon off; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off;
    proxy_http_version VERSION;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    server { listen 127.0.0.1:PORT; LOCATIONS }
}
"""


def on_file(model, folder, name="home"):
    model.save(folder / f"{name}.graphcf")
    return Journaled(folder / f"{name}.graphcf")


def in_memory(model, folder, **allowed):
    return Service({"home": on_file(model, folder)}, **allowed)


def client_of(service, **options):
    return TestClient(create_app(service, **options), base_url="http://localhost:8000")


def http_to(address):
    return httpx.Client(base_url=address, trust_env=False, timeout=60)


def until(is_done, seconds=60):
    deadline = time.monotonic() + seconds
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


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
            server.should_exit = server.force_exit = True
            thread.join()


@dataclass
class Command:
    address: str
    process: subprocess.Popen

    def workers(self):
        children = psutil.Process(self.process.pid).children()
        alive = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
        return [child for child in alive if "resource_tracker" not in " ".join(child.cmdline())]


@contextmanager
def as_a_command(*arguments, stdout=subprocess.DEVNULL, cwd=None):
    """`graphcf serve`. All its processes end by a kill, with no chance to tidy up."""
    command = [sys.executable, "-m", "graphcf", "serve", *map(str, arguments), "--port", "0"]
    pipes = {"stdout": stdout, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, text=True, cwd=cwd) as process:
        try:
            said = ""
            while not (found := re.search(r" at (http://127\.0\.0\.1:\d+) ", said)):
                said += (line := process.stderr.readline())
                assert line, said
            # A full pipe would block it.
            Thread(target=sys.stderr.writelines, args=[process.stderr], daemon=True).start()
            yield Command(found[1], process)
        finally:
            if process.poll() is None:
                parent = psutil.Process(process.pid)
                for one in [parent, *parent.children()]:
                    with suppress(psutil.NoSuchProcess):
                        one.kill()


@contextmanager
def behind_nginx(folder, routes, version="1.0"):
    """A real nginx that passes each of {location: address} on. Yields its own address.

    Started by root, it answers under another account, as an installed one does.
    """
    if not (nginx := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")):
        unavailable("there is no nginx on PATH")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    locations = "".join(f"location {at} {{ proxy_pass {to}; }}" for at, to in routes.items())
    settings = NGINX.replace("PORT", str(port)).replace("LOCATIONS", locations)
    (folder := folder / "nginx").mkdir()
    (folder / "nginx.conf").write_text(settings.replace("VERSION", version))
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            until(lambda: process.poll() is not None or accepts(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def metric(http, name, **labels):
    """The sum of a metric's series that have these labels."""
    from prometheus_client.parser import text_string_to_metric_families

    families = text_string_to_metric_families(http.get("/metrics").raise_for_status().text)
    found = [
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == f"graphcf_{name}" and labels.items() <= sample.labels.items()
    ]
    assert found, name
    return sum(found)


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
        while not (turn and done.wait(0.02)):
            work(turn := turn + 1)

    with ThreadPoolExecutor(len(works)) as pool:
        futures = [pool.submit(repeat, work) for work in works]
        try:
            yield
        finally:
            done.set()
    for future in futures:
        future.result()
