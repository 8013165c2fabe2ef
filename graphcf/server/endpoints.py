"""From an HTTP request to a call in its lane, and from the call's outcome to a response."""

import asyncio
import logging
from itertools import count
from typing import Any
from urllib.parse import quote

from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from graphcf.errors import GraphcfError, InputError, UnknownIdError, UnsupportedError, suggest
from graphcf.model.backend import Freshness
from graphcf.server.access import ABANDONED
from graphcf.server.calls import Call
from graphcf.server.lanes import Lane, Lanes, OverloadedError
from graphcf.server.metrics import Condition
from graphcf.server.replies import json_reply, problem
from graphcf.server.service import Service

LONGEST_CHECK = 3.0  # seconds for a model to show that it is there
REPLIES_BETWEEN_CLOSES = 100
MODEL_HEADER, PREVIEW_HEADER = b"graphcf-model", "graphcf-preview"

_STATUSES = {UnknownIdError: 404, InputError: 422, UnsupportedError: 400}
_RETRY = {"retry-after": "1"}

log = logging.getLogger(__name__)


class Endpoints:
    """The event loop does nothing that takes long, so that it can always answer a probe."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._lanes = {name: Lanes(served.threads) for name, served in service.models.items()}
        self._busy_replies = count(1)

    async def answer(self, call: Call, request: Request) -> Response:
        try:
            question = await _question(call, request)
            named = request.query_params.get("model") or getattr(question, "model", None)
            user = None if call.writes else getattr(question, "user", None)
            service = self._service.choosing(named, user)
            if service.recorder and PREVIEW_HEADER in request.headers:
                service = service.previewing()
            if call.writes and not service.takes_changes:
                raise HTTPException(403, "this server takes no ratings or other changes")
            lane = self._lane(service, call, question)
            reply = await lane.run(lambda: _reply(call, service, question), request.is_disconnected)
        except ValidationError as error:
            return problem(422, _in_one_line(error, call))
        except GraphcfError as error:
            return _refusal(error)
        except OverloadedError:
            return problem(503, "the server has too many requests like this; try again", _RETRY)
        except ClientDisconnect:
            return Response(status_code=ABANDONED)
        # A connection stays with the worker that took it. Closing one lets an idle worker take it.
        if lane.waiting and next(self._busy_replies) % REPLIES_BETWEEN_CLOSES == 0:
            reply.headers["connection"] = "close"
        return reply

    async def live(self, _: Request) -> Response:
        """Whether the process answers. It needs no token."""
        return json_reply({"status": "ok"})

    async def ready(self, request: Request) -> Response:
        """Whether every model can answer, and which failed to reload. It needs no token."""
        conditions = await self._conditions(request)
        if any(condition.freshness is None for condition in conditions.values()):
            return problem(503, "a model is out of reach")
        # Were this a 503, one bad file would take every replica out of service at once.
        if failed := [name for name, condition in conditions.items() if condition.reload_failed]:
            return json_reply({"status": "stale", "reload_failed": failed})
        return json_reply({"status": "ok"})

    async def metrics(self, request: Request) -> Response:
        """The metrics of all workers, for Prometheus."""
        text = await asyncio.to_thread(self._service.metrics.text, await self._conditions(request))
        return Response(text, media_type=CONTENT_TYPE_LATEST)

    def _lane(self, service: Service, call: Call, question: Any) -> Lane:
        lanes = self._lanes[service.name]
        if call.writes:
            return lanes.erasures if call.path == "/forget" else lanes.writes
        return lanes.costly if call.is_costly else lanes.for_cost(question.cost)

    async def _conditions(self, request: Request) -> dict[str, Condition]:
        names = list(self._service.models)
        found = await asyncio.gather(*(self._condition(name, request) for name in names))
        return dict(zip(names, found, strict=True))

    async def _condition(self, name: str, request: Request) -> Condition:
        served = self._service.models[name]

        def check() -> Freshness:
            model = served.model()
            model.refresh()
            return model.freshness()

        try:
            async with asyncio.timeout(LONGEST_CHECK):
                freshness = await self._lanes[name].checks.run(check, request.is_disconnected)
        except (GraphcfError, TimeoutError, OverloadedError, ClientDisconnect):
            freshness = None
        return Condition(freshness, served.reload_failed)


async def _question(call: Call, request: Request) -> Any:
    if request.method != "POST":
        return call.question.from_url(request.query_params)
    if misplaced := request.query_params.keys() - {"model"}:
        raise InputError(f"{min(misplaced):.50}: a POST takes this in its body, not in the URL")
    return call.question.model_validate_json(await request.body())


def _reply(call: Call, service: Service, question: Any) -> Response:
    content = call.answer(service, question)
    reply = content if isinstance(content, Response) else json_reply(content)
    if not call.writes:
        reply.raw_headers.append((MODEL_HEADER, quote(service.name).encode()))
    return reply


def _refusal(error: GraphcfError) -> Response:
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return problem(status, str(error))
    log.warning("%s", error)  # it may hold the database's address or the journal's path
    return problem(503, "the database or the journal failed; see the server's log", _RETRY)


def _in_one_line(error: ValidationError, call: Call) -> str:
    """The first faulty field and what it lacks. The input, which may be huge, is not repeated."""
    faults = error.errors(include_input=False, include_url=False)
    fields = call.question.model_fields
    place = faults[0]["loc"][: 2 if "root" in fields else 1]
    name = ".".join(map(str, place))[:50] or "body"
    if faults[0]["type"] == "extra_forbidden":
        return f"{name}: there is no such parameter{suggest(name, fields, listed=False)}"
    wants = dict.fromkeys(fault["msg"] for fault in faults if fault["loc"][: len(place)] == place)
    return f"{name}: {', or '.join(wants)}"
