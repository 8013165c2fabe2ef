"""Bounds on work. Each kind of request has its own threads and queue, so none starves another."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect

Result = TypeVar("Result")

MOST_CHEAP = 500  # items and reasons in a request that is not costly
LONGEST_WAIT = 10.0  # seconds, for a turn
MOST_WAITING, MOST_COSTLY_WAITING = 256, 16
BATCH_SECONDS = 0.005
ERASURES_AT_ONCE = 32


class OverloadedError(Exception):
    """A request was turned away before any work was done on it."""


@dataclass(eq=False)
class _Job:
    work: Callable[[], Any]
    is_abandoned: Callable[[], Awaitable[bool]]
    arrived: float = field(default_factory=time.monotonic)
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    result: Any = None
    error: Exception | None = None


class Lane:
    """Runs work off the event loop, in the order of its arrival.

    A thread works through a batch of waiting jobs before it hands them back. Going to and fro for
    each would add half again to the cost of a list.

    Args:
        threads: How many requests are worked on at once.
        most_waiting: How many may wait for that.
        recheck_after: After a wait of so many seconds, first see if the caller is still there.
    """

    def __init__(self, threads: int, most_waiting: int, recheck_after: float = 0.25) -> None:
        self._threads, self._pool = threads, ThreadPoolExecutor(threads)
        self._most_waiting, self._recheck_after = most_waiting, recheck_after
        self._queue: deque[_Job] = deque()
        self._runners: set[asyncio.Task[None] | None] = set()

    @property
    def waiting(self) -> int:
        return len(self._queue)

    async def run(
        self, work: Callable[[], Result], is_abandoned: Callable[[], Awaitable[bool]]
    ) -> Result:
        if self.waiting >= self._most_waiting:
            raise OverloadedError
        self._queue.append(job := _Job(work, is_abandoned))
        if len(self._runners) < self._threads:
            self._runners.add(asyncio.create_task(self._work_off()))
        timer = asyncio.get_running_loop().call_later(
            LONGEST_WAIT, self._drop, job, OverloadedError
        )
        await job.ended.wait()
        timer.cancel()
        if job.error:
            raise job.error
        return job.result

    async def _work_off(self) -> None:
        try:
            while self._queue:
                await self._drop_abandoned()
                for job in await asyncio.get_running_loop().run_in_executor(
                    self._pool, self._batch
                ):
                    job.ended.set()
                await asyncio.sleep(0)  # their replies go out first
        finally:
            self._runners.discard(asyncio.current_task())

    def _batch(self) -> list[_Job]:
        done: list[_Job] = []
        end = time.monotonic() + BATCH_SECONDS
        with suppress(IndexError):  # the queue is empty
            while not done or time.monotonic() < end:
                done.append(job := self._queue.popleft())
                try:
                    job.result = job.work()
                except Exception as error:
                    job.error = error
        return done

    async def _drop_abandoned(self) -> None:
        for job in list(self._queue):
            if time.monotonic() - job.arrived < self._recheck_after or not await job.is_abandoned():
                return
            self._drop(job, ClientDisconnect)

    def _drop(self, job: _Job, error: type[Exception]) -> None:
        with suppress(ValueError):  # a thread has taken it
            self._queue.remove(job)
            job.error = error()
            job.ended.set()


class Lanes:
    """One model's lanes."""

    def __init__(self, threads: int) -> None:
        self.cheap = Lane(threads, MOST_WAITING)
        self.costly = Lane(1, MOST_COSTLY_WAITING, recheck_after=0)
        self.writes = Lane(threads, MOST_WAITING)
        # An erasure takes effect as it starts, and then spends seconds on rewriting files.
        self.erasures = Lane(ERASURES_AT_ONCE, MOST_WAITING)
        self.checks = Lane(2, MOST_WAITING)

    def for_cost(self, cost: int) -> Lane:
        return self.cheap if cost <= MOST_CHEAP else self.costly
