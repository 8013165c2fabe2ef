"""Who may talk to the server: its owner's programs or those with the token, and its own pages."""

from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from secrets import compare_digest
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphcf.server.access import ABANDONED
from graphcf.server.accounts import account_of
from graphcf.server.questions import MOST_BYTES
from graphcf.server.replies import problem

PAGES = ("/", "/docs")  # which a link on another site may open
PROBES = ("/live", "/ready", "/health")
WITHOUT_DATA = (*PAGES, *PROBES, "/openapi.json")
ASSETS = ("/page/", "/swagger/")

_SAFETY_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
]
_PROXY_HEADERS = (b"forwarded", b"via", b"x-forwarded-", b"x-real-ip")


def is_loopback(host: str) -> bool:
    """By its spelling alone: whoever owns a name decides what it resolves to."""
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def is_proxied(scope: Scope) -> bool:
    """As far as the request shows. nginx adds no header, and before 1.29.7 spoke HTTP/1.0."""
    return scope["http_version"] == "1.0" or any(
        name.startswith(_PROXY_HEADERS) for name, _ in scope["headers"]
    )


def bears(headers: Headers, token: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return compare_digest(given.encode("latin-1"), token.encode()) and scheme.lower() == "bearer"


class Guard:
    """ASGI middleware that refuses a request before its body is read."""

    def __init__(self, app: ASGIApp, token: str | None, accounts: Collection[int] | None) -> None:
        self._app, self._token, self._accounts = app, token, accounts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_SAFETY_HEADERS]
            await send(message)

        app = self._app
        if refusal := self._refusal(scope):
            status, why = refusal
            app = problem(status, why, {"www-authenticate": "Bearer"} if status == 401 else None)
        await app(scope, receive, send_safely)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers, path = Headers(scope=scope), scope["path"]
        if not self._token and is_proxied(scope):
            return 403, "a request through a proxy, or in HTTP/1.0, needs GRAPHCF_TOKEN to be set"
        # A proxy need not show in the request, but it is installed with an account of its own.
        if not self._token and self._accounts is not None and path not in PROBES:
            if (account := account_of(scope["client"], scope["server"])) is None:
                return ABANDONED, "the caller has gone away"
            if account not in self._accounts:
                return 403, "a proxy, or another account's program, needs GRAPHCF_TOKEN to be set"
        # A foreign site can point its own name at loopback, and is then "the same origin".
        if not self._token and not _names_loopback(headers.get("host", "")):
            return 403, "without a token, this server answers only as localhost"
        if _is_from_another_site(scope, headers):
            return 403, "pages from other sites may not use this server"
        is_guarded = path not in WITHOUT_DATA and not path.startswith(ASSETS)
        if self._token and is_guarded and not bears(headers, self._token):
            return 401, "send the server's token as 'Authorization: Bearer TOKEN'"
        size = int(headers.get("content-length", 0))  # the server has refused any but digits
        if size > MOST_BYTES:
            return 413, f"a body may have {MOST_BYTES:,} bytes at most"
        # A form on any site can post the other types without the browser asking first.
        media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
        has_body = size or "transfer-encoding" in headers
        if has_body and media_type != "application/json":
            return 415, "send JSON, with 'Content-Type: application/json'"
        return None


def _is_from_another_site(scope: Scope, headers: Headers) -> bool:
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    if site in ("cross-site", "same-site") and scope["path"] not in PAGES:
        return True
    # A proxy hides the host that the browser asked. The token then keeps other sites out, since
    # a browser lets none of them send it.
    if origin is None or site == "same-origin" or is_proxied(scope):
        return False
    return origin.partition("://")[2] != headers.get("host")


@lru_cache(16)
def _names_loopback(host_header: str) -> bool:
    with suppress(ValueError):
        return is_loopback(urlsplit(f"//{host_header}").hostname or "")
    return False
