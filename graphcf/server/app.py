"""The web application, and the way to run it."""

import socket
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from graphcf.errors import GraphcfError, InputError, UnknownIdError, UnsupportedError
from graphcf.server.guard import Guard
from graphcf.server.messages import MOST_BYTES, Problem
from graphcf.server.routes import Site, router
from graphcf.server.service import Service

PAGE = Path(__file__).parent / "page"
PAGE_POLICY = "default-src 'self'; img-src data:; style-src-attr 'unsafe-inline'; base-uri 'none'"

_STATUSES = {UnknownIdError: 404, InputError: 422, UnsupportedError: 400}  # any other: 503


def create_app(
    service: Service, *, token: str | None = None, show_users: bool = False, read_only: bool = False
) -> FastAPI:
    app = FastAPIOffline(title="graphcf", version=version("graphcf"), redoc_url=None)
    app.state.site = Site(service, show_users, read_only or not service.keeps_ratings)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MOST_BYTES)  # of unstated size
    app.add_middleware(Guard, token=token)
    # The guard checks the token; this only tells the documentation to ask for it.
    app.include_router(router, dependencies=[Depends(HTTPBearer(auto_error=False))] * bool(token))
    app.mount("/page", StaticFiles(directory=PAGE))

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(PAGE / "index.html", headers={"content-security-policy": PAGE_POLICY})

    @app.get("/health", responses={503: {"model": Problem}})
    def health() -> dict[str, str]:
        """Whether the model can be reached. It needs no token."""
        try:
            service.model().refresh()
        except GraphcfError as error:  # its message may hold the database's address
            raise HTTPException(503, "the model is out of reach") from error
        return {"status": "ok"}

    @app.exception_handler(GraphcfError)
    async def refuse(_: Request, error: GraphcfError) -> JSONResponse:
        status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 503)
        why = str(error)
        if why.startswith("unknown user") and not show_users:
            why = why.partition("; did you mean")[0]
        return JSONResponse({"detail": why}, status)

    @app.exception_handler(RequestValidationError)
    async def refuse_shape(_: Request, error: RequestValidationError) -> JSONResponse:
        return JSONResponse({"detail": _in_one_line(error)}, 422)

    @app.exception_handler(405)
    async def refuse_method(request: Request, _: Exception) -> JSONResponse:
        """The router would name the methods of only the first route with this path."""
        allowed = ", ".join(app.openapi()["paths"].get(request.scope["path"], ["get"])).upper()
        return JSONResponse({"detail": f"this takes {allowed}"}, 405, {"allow": allowed})

    return app


def run(app: FastAPI, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Listen, `announce` the address, and answer until interrupted."""
    is_v6 = ":" in host
    try:
        family = socket.AF_INET6 if is_v6 else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        why = str(error.strerror).partition(" (while")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {why}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else replies wait 40 ms
    announce(f"http://{f'[{host}]' if is_v6 else host}:{listener.getsockname()[1]}")
    config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none")
    with listener, app.state.site.service.running():
        uvicorn.Server(config).run([listener])


def _in_one_line(error: RequestValidationError) -> str:
    """The first faulty field and what it lacks. The input, which may be huge, is not repeated."""
    faults = error.errors()
    place = faults[0]["loc"][:2]
    wants = dict.fromkeys(fault["msg"] for fault in faults if fault["loc"][:2] == place)
    field = "body" if faults[0]["type"] == "json_invalid" else str(place[-1])[:50]
    return f"{field}: {', or '.join(wants)}".encode(errors="replace").decode()
