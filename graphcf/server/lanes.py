"""Bounds on work. Each kind of request has its own threads and queue, so none starves another."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from starlette.requests import ClientDisconnect

Result = TypeVar("Result")

MOST_CHEAP = 500  # items and reasons in a request that is not costly
LONGEST_WAIT = 10.0  # seconds, for a turn
MOST_WAITING, MOST_COSTLY_WAITING = 256, 16


class OverloadedError(Exception):
    """A request was turned away before any work was done on it."""


class Lane:
    """Runs work off the event loop, in the order of its arrival."""

    def __init__(self, threads: int, most_waiting: int) -> None:
        self._pool = ThreadPoolExecutor(threads)
        self._turns = asyncio.Semaphore(threads)
        self._most_waiting = most_waiting
        self.waiting = 0

    async def run(
        self, work: Callable[[], Result], is_abandoned: Callable[[], Awaitable[bool]]
    ) -> Result:
        waits = self._turns.locked()
        await self._take_turn()
        try:
            if waits and await is_abandoned():
                raise ClientDisconnect
            return await asyncio.get_running_loop().run_in_executor(self._pool, work)
        finally:
            self._turns.release()

    async def _take_turn(self) -> None:
        if self.waiting >= self._most_waiting:
            raise OverloadedError
        self.waiting += 1
        try:
            async with asyncio.timeout(LONGEST_WAIT):
                await self._turns.acquire()
        except TimeoutError:
            raise OverloadedError from None
        finally:
            self.waiting -= 1


class Lanes:
    """One model's lanes."""

    def __init__(self, threads: int) -> None:
        self.cheap = Lane(threads, MOST_WAITING)
        self.costly = Lane(1, MOST_COSTLY_WAITING)
        self.writes = Lane(threads, MOST_WAITING)
        self.checks = Lane(2, MOST_WAITING)

    def for_cost(self, cost: int) -> Lane:
        return self.cheap if cost <= MOST_CHEAP else self.costly
