import re
import socket

import pytest

from graphcf.cli import main
from graphcf.server.guard import ASSETS, PROBES, WITHOUT_DATA
from tests.datasets import ROOT
from tests.server.hosts import RATINGS, client_of

RATING = {"user": "ada", "item": "Moon"}


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "http://localhost:3000"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
        {"host": "other.example:8000", "origin": "http://other.example:8000"},
        {"host": "localhost.other.example"},
        {"host": "[::1"},
        {"x-forwarded-for": "127.0.0.1"},
        {"forwarded": "for=127.0.0.1"},
        {"x-real-ip": "127.0.0.1"},
        {"via": "1.1 proxy"},
    ],
    ids=str,
)
def test_a_foreign_page_can_neither_read_nor_write(client, headers):
    for reply in (
        client.get("/recommend?user=ada", headers=headers),
        client.post("/rate", json=RATING, headers=headers),
        client.options("/rate", headers=headers),
    ):
        assert reply.status_code == 403
        assert "access-control-allow-origin" not in reply.headers
    assert "Moon" not in client.get("/ratings?user=ada").text


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1:9", "[::1]:8000", "LOCALHOST"])
def test_its_own_page_can(client, host):
    headers = {"host": host, "origin": f"http://{host}", "sec-fetch-site": "same-origin"}
    assert client.post("/rate", json=RATING, headers=headers).status_code == 200


def test_a_link_opens_the_page_but_a_frame_does_not(client):
    reply = client.get("/", headers={"sec-fetch-site": "cross-site"})
    assert (reply.status_code, reply.headers["x-frame-options"]) == (200, "DENY")


@pytest.mark.parametrize("kind", [None, "text/plain", "application/x-www-form-urlencoded"])
def test_what_a_form_could_send_is_refused(client, kind):
    body, headers = b'{"user": "ada", "item": "Moon"}', {"content-type": kind} if kind else {}
    assert client.post("/rate", content=body, headers=headers).status_code == 415


def test_a_token_guards_every_call_but_the_probes(service):
    client = client_of(service, token="sesame")
    paths = client.get("/openapi.json").json()["paths"]
    assert '"example"' not in client.get("/openapi.json").text
    for probe in ("/live", "/ready", "/health"):
        assert client.get(probe).status_code == 200
        del paths[probe]
    for path, methods in paths.items():
        for method in methods:
            for given in ("", "Bearer", "Bearer sesam", "Basic sesame", "Bearer é".encode()):
                reply = client.request(method, path, headers={"authorization": given})
                assert reply.status_code == 401
    headers = {"authorization": "Bearer sesame", "host": "shop.example"}
    assert client.post("/rate", json=RATING, headers=headers).status_code == 200
    headers["origin"] = "https://other.example"
    assert client.post("/rate", json=RATING, headers=headers).status_code == 403


def test_the_manual_names_all_that_is_open_without_a_token():
    manual = (ROOT / "docs" / "operations.md").read_text(encoding="utf-8")
    named = manual.partition("These are open without it")[2].partition("`/metrics`")[0]
    assert set(re.findall(r"`(/[^`]*)`", named)) == {*WITHOUT_DATA, *ASSETS} - set(PROBES)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "shop.example"])
@pytest.mark.parametrize("token", ["", " "])
def test_any_address_but_loopback_needs_a_token(host, token, monkeypatch, capsys):
    monkeypatch.setattr(
        "graphcf.server.workers.run", lambda *_: pytest.fail("it went on to listen")
    )
    monkeypatch.setenv("GRAPHCF_TOKEN", token)
    assert main(["serve", str(RATINGS), "--host", host]) == 2
    assert "needs a token" in capsys.readouterr().err


def test_a_port_that_is_taken_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert main(["serve", str(RATINGS), "--method", "popular", "--port", port]) == 2
    assert f"cannot listen on 127.0.0.1, port {port}" in capsys.readouterr().err
