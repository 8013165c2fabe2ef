"""Each request's line in the access log, and its share of the metrics."""

import os
import time
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from threading import Event, Thread

import orjson
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphcf.server.metrics import Metrics

MOST_UNWRITTEN = 10_000
SECONDS_BETWEEN_WRITES = 0.1
ABANDONED = 499  # as nginx logs a request whose caller went away
STDOUT = 1


class AccessLog:
    """JSON lines on stdout. A thread writes them, so a reader that stalls stops no request."""

    def __init__(self) -> None:
        self._lines: deque[bytes] = deque(maxlen=MOST_UNWRITTEN)

    def add(self, scope: Scope, status: int, seconds: float) -> None:
        # The query is left out: it names a user, whom a log could not forget.
        entry = {
            "time": datetime.now(UTC),
            "client": (scope.get("client") or [None])[0],
            "method": scope["method"],
            "path": scope["path"][:200],
            "status": status,
            "ms": round(1000 * seconds, 1),
            "worker": os.getpid(),
        }
        self._lines.append(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE))

    @contextmanager
    def writing(self) -> Iterator[None]:
        stopped = Event()

        def write() -> None:
            while not stopped.wait(SECONDS_BETWEEN_WRITES) or self._lines:
                while self._lines:
                    with suppress(OSError):  # a line at a time, so that workers' lines do not mix
                        os.write(STDOUT, self._lines.popleft())

        writer = Thread(target=write, daemon=True)
        writer.start()
        try:
            yield
        finally:
            stopped.set()
            writer.join(timeout=1)


class Observer:
    """ASGI middleware that counts and times requests. Any path but `paths` counts as "other"."""

    def __init__(
        self, app: ASGIApp, metrics: Metrics, paths: Collection[str], log: AccessLog | None
    ) -> None:
        self._app, self._metrics, self._paths, self._log = app, metrics, paths, log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_and_note)
        finally:
            seconds = time.perf_counter() - started
            path = scope["path"] if scope["path"] in self._paths else "other"
            self._metrics.count_request(path, status, seconds)
            if self._log:
                self._log.add(scope, status, seconds)
