"""Behind a real nginx with its default headers."""

import os

import pytest

from graphcf.server.app import create_app
from tests.server.hosts import RATINGS, as_a_command, behind_nginx, http_to, in_a_thread

PAIR = {"user": "ada", "item": "Moon"}


def test_a_proxied_request_is_never_taken_for_a_local_one(service, tmp_path):
    with (
        in_a_thread(create_app(service)) as address,
        behind_nginx(tmp_path, {"/": address}) as proxy,
        http_to(proxy) as outside,
        http_to(address) as local,
    ):
        for reply in (outside.get("/ratings?user=ada"), outside.post("/rate", json=PAIR)):
            assert (reply.status_code, "GRAPHCF_TOKEN" in reply.text) == (403, True)
        assert "Moon" not in local.get("/ratings?user=ada").raise_for_status().text


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give nginx an account of its own")
def test_nor_is_one_in_which_nothing_shows_the_proxy(tmp_path):
    options = ["--method", "popular", "--workers", 2, "--journal", tmp_path / "journal"]
    with (
        as_a_command(RATINGS, *options) as server,
        behind_nginx(tmp_path, {"/": server.address}, version="1.1") as proxy,
        http_to(proxy) as outside,
        http_to(server.address) as local,
    ):
        for reply in (outside.get("/ratings?user=ada"), outside.post("/rate", json=PAIR)):
            assert (reply.status_code, "GRAPHCF_TOKEN" in reply.text) == (403, True)
        assert "Moon" not in local.get("/ratings?user=ada").raise_for_status().text


def test_a_token_works_under_a_prefix_that_is_stripped_or_left_on(service, tmp_path):
    with (
        in_a_thread(create_app(service, token="sesame", root_path="/kept")) as address,
        behind_nginx(tmp_path, {"/kept/": address, "/stripped/": f"{address}/"}) as proxy,
    ):
        for prefix in ("kept", "stripped"):
            with http_to(f"{proxy}/{prefix}") as http:
                for path in ("/", "/docs", "/page/main.js", "/openapi.json", "/ready"):
                    assert http.get(path).status_code == 200
                assert http.post("/rate", json=PAIR).status_code == 401
                # A browser that asks a named host over plain HTTP sends Origin alone.
                page = {"authorization": "Bearer sesame", "origin": "http://shop.example"}
                assert http.post("/rate", json=PAIR, headers=page).status_code == 200
                foreign = page | {"sec-fetch-site": "cross-site"}
                assert http.post("/rate", json=PAIR, headers=foreign).status_code == 403
