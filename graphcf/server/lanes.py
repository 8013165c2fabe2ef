"""Bounds on work. Each kind of request has its own threads and queue, so none starves another."""

import asyncio
import time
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
    """Runs work off the event loop, in the order of its arrival.

    Args:
        threads: How many requests are worked on at once.
        most_waiting: How many may wait for that.
        recheck_after: After a wait of so many seconds, first see if the caller is still there.
    """

    def __init__(self, threads: int, most_waiting: int, recheck_after: float = 0.25) -> None:
        self._pool = ThreadPoolExecutor(threads)
        self._turns = asyncio.Semaphore(threads)
        self._most_waiting, self._recheck_after = most_waiting, recheck_after
        self.waiting = 0

    async def run(
        self, work: Callable[[], Result], is_abandoned: Callable[[], Awaitable[bool]]
    ) -> Result:
        arrived = time.monotonic()
        await self._take_turn()
        try:
            if time.monotonic() - arrived >= self._recheck_after and await is_abandoned():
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
        self.costly = Lane(1, MOST_COSTLY_WAITING, recheck_after=0)
        self.writes = Lane(threads, MOST_WAITING)
        self.checks = Lane(2, MOST_WAITING)

    def for_cost(self, cost: int) -> Lane:
        return self.cheap if cost <= MOST_CHEAP else self.costly
