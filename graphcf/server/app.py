"""The web application: the calls, the probes, the page and the API's documentation."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from graphcf.server import experiment, openapi, reading, writing
from graphcf.server.access import AccessLog, Observer
from graphcf.server.calls import Call
from graphcf.server.endpoints import Endpoints
from graphcf.server.examples import examples
from graphcf.server.guard import Guard, bears
from graphcf.server.questions import MOST_BYTES, Question
from graphcf.server.replies import problem
from graphcf.server.service import Service

CALLS = [*reading.calls, *experiment.calls, *writing.calls]
PAGE = Path(__file__).parent / "page"
PAGE_POLICY = "default-src 'self'; img-src data:; style-src 'self' 'unsafe-inline'; base-uri 'none'"


def create_app(
    service: Service,
    *,
    token: str | None = None,
    accounts: Collection[int] | None = None,
    root_path: str = "",
    access_log: AccessLog | None = None,
) -> ASGIApp:
    """
    Args:
        service: The models.
        token: What callers must send as a bearer token.
        accounts: Without a token, the only accounts of this machine that may call.
        root_path: A prefix that a proxy leaves on each path.
        access_log: Where to note each request.
    """
    endpoints = Endpoints(service)
    probes = {
        "/live": endpoints.live,
        "/ready": endpoints.ready,
        "/health": endpoints.ready,
        "/metrics": endpoints.metrics,
    }
    for name in service.models:
        service.metrics.start_at_zero(name)

    async def document(request: Request) -> Response:
        """Its examples come from the data, so only a caller who may see the data gets them."""
        is_trusted = not token or bears(request.headers, token)

        def build(service: Service, _: Question) -> dict[str, Any]:
            shown = examples(service) if is_trusted else {}
            return openapi.document(service, CALLS, probes, shown, needs_token=bool(token))

        call = Call("/openapi.json", ("GET",), build, Question, is_costly=True)
        return await endpoints.answer(call, request)

    by_path: dict[str, dict[str, Call]] = {}
    for call in CALLS:
        by_path.setdefault(call.path, {}).update(dict.fromkeys(call.methods, call))
    routes = [
        *(_route(path, by_method, endpoints) for path, by_method in by_path.items()),
        *(Route(path, probe) for path, probe in probes.items()),
        Route("/openapi.json", document),
        _page("/", "index.html"),
        _page("/docs", "docs.html"),
        Mount("/page", StaticFiles(directory=PAGE)),
        Mount("/swagger", StaticFiles(packages=[("fastapi_offline", "static")])),
    ]
    routed = Starlette(routes=routes, exception_handlers={HTTPException: _refuse})
    limited = RequestBodyLimitMiddleware(routed, max_body_size=MOST_BYTES)  # of unstated size
    guarded = Guard(limited, token, accounts)
    observed = Observer(guarded, service.metrics, {*by_path, *probes}, access_log)
    prefix = f"/{root_path.strip('/')}".rstrip("/")

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        """Answer with and without the prefix. The pages' links are relative, so either works."""
        if scope["type"] != "http":
            await routed(scope, receive, send)
        elif scope["path"] == prefix:
            await RedirectResponse(f"{prefix}/")(scope, receive, send)
        else:
            if scope["path"].startswith(f"{prefix}/"):
                scope["path"] = scope["path"].removeprefix(prefix)
            await observed(scope, receive, send)

    return app


def _route(path: str, by_method: dict[str, Call], endpoints: Endpoints) -> Route:
    async def answer(request: Request) -> Response:
        method = "GET" if request.method == "HEAD" else request.method
        return await endpoints.answer(by_method[method], request)

    return Route(path, answer, methods=list(by_method))


def _page(path: str, name: str) -> Route:
    async def show(_: Request) -> Response:
        return FileResponse(PAGE / name, headers={"content-security-policy": PAGE_POLICY})

    return Route(path, show)


async def _refuse(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return problem(error.status_code, error.detail, dict(error.headers or {}))
