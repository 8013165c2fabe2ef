"""Who may talk to the server: programs on this machine or with the token, and its own pages."""

from contextlib import suppress
from ipaddress import ip_address
from secrets import compare_digest
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphcf.server.messages import MOST_BYTES

PAGES = ("/", "/docs")  # which a link on another site may open
WITHOUT_DATA = (*PAGES, "/health", "/openapi.json")
ASSETS = ("/page/", "/static-offline-docs/")

_SAFETY_HEADERS = {
    "cache-control": "no-store",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
}


def is_loopback(host: str) -> bool:
    """By its spelling alone: whoever owns a name decides what it resolves to."""
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


class Guard:
    """ASGI middleware that refuses a request before its body is read."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFETY_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] == "http" and (refusal := self._refusal(scope)):
            status, why = refusal
            challenge = {"www-authenticate": "Bearer"} if status == 401 else None
            app = JSONResponse({"detail": why}, status, challenge)
        await app(scope, receive, send_safely)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers, path = Headers(scope=scope), scope["path"]
        host = headers.get("host", "")
        # A foreign site can point its own name at loopback, and is then "the same origin".
        if not self._token and not is_loopback(_name_in(host)):
            return 403, "without a token, this server answers only as localhost"
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}") or (
            headers.get("sec-fetch-site") in ("cross-site", "same-site") and path not in PAGES
        ):
            return 403, "pages from other sites may not use this server"
        if self._token and path not in WITHOUT_DATA and not path.startswith(ASSETS):
            scheme, _, given = headers.get("authorization", "").partition(" ")
            matches = compare_digest(given.encode("latin-1"), self._token.encode())
            if scheme.lower() != "bearer" or not matches:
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


def _name_in(host: str) -> str:
    with suppress(ValueError):
        return urlsplit(f"//{host}").hostname or ""
    return ""
