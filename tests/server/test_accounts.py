"""Without a token, the server answers its own account. These are real connections on loopback."""

import os
import re
import socket
import sys

import pytest

from graphcf.server import workers
from graphcf.server.accounts import account_of, trusted_accounts
from graphcf.server.app import create_app
from tests.server.hosts import client_of, http_to, in_a_thread, on_file

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux names a caller")


@pytest.mark.parametrize(
    ("host", "called"),
    [("127.0.0.1", "127.0.0.1"), ("::1", "::1"), ("127.0.0.1", "::ffff:127.0.0.1")],  # as Java does
)
def test_a_caller_has_an_account_until_it_hangs_up(host, called):
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, 0), family=family)
        caller = socket.create_connection((called, listener.getsockname()[1]))
    except OSError:
        pytest.skip("this machine has no IPv6")
    with listener, caller, listener.accept()[0] as accepted:
        ends = accepted.getpeername()[:2], accepted.getsockname()[:2]
        assert (account_of(*ends), trusted_accounts(listener)) == (os.geteuid(), {0, os.geteuid()})
        caller.close()
        assert account_of(*ends) is None  # Linux then reports root


@pytest.mark.parametrize(("token", "status"), [(None, 403), ("sesame", 200)])
def test_another_account_needs_the_token_except_for_a_probe(service, token, status):
    app = create_app(service, token=token, accounts={os.geteuid() + 1})
    with in_a_thread(app) as address, http_to(address) as http:
        for path in ("/ratings?user=ada", "/openapi.json", "/metrics"):
            assert http.get(path, headers={"authorization": "Bearer sesame"}).status_code == status
        assert http.get("/ready").status_code == 200


def test_where_no_caller_has_a_name_the_server_makes_a_token(model, tmp_path, monkeypatch, caplog):
    started = []
    monkeypatch.setattr(socket, "AF_NETLINK", -7)  # as in a sandbox that has no such sockets
    monkeypatch.setattr(workers, "_answer", lambda plan, *_, **__: started.append(plan))
    given = workers.Plan(models={"home": lambda: on_file(model, tmp_path)})
    workers.run(given, "127.0.0.1", 0, 1, lambda *_: "")
    (plan,), (token,) = started, re.findall(r"it is (\w{32})", caplog.text)
    with plan.opened() as service:
        http = client_of(service, token=plan.token, accounts=plan.accounts)
        assert http.get("/ratings?user=ada").status_code == 401
        assert http.get(
            "/ratings?user=ada", headers={"authorization": f"Bearer {token}"}
        ).is_success
