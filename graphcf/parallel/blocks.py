"""Run a function over blocks of rows, on every core, with progress."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from itertools import islice
from typing import Any, TypeVar

from graphcf import progress
from graphcf.memory import LIMIT
from graphcf.parallel.cluster import Submit, is_local, remote_pool
from graphcf.resources import usable_cores

Result = TypeVar("Result")

BLOCKS = 64  # enough to balance the threads, to show progress and to stop soon after Ctrl-C
FEWEST_ROWS = 32
MOST_ROWS = 4096
MOST_CELLS = 4_000_000  # in one block's output
MOST_AHEAD = 4  # partitions at a time, for which the memory budget has room
WAITING = 4  # blocks for each thread


_usable_cores = cache(usable_cores)


def threads() -> int:
    """NUMBA_NUM_THREADS, which is all the cores by default; fewer if a container says so."""
    if config := getattr(sys.modules.get("numba"), "config", None):
        return _usable_cores(config.NUMBA_NUM_THREADS)
    # Numba is slow to import, and reading a file needs no more of it than this.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return _usable_cores(int(os.environ.get("NUMBA_NUM_THREADS") or cores or 1))


def map_blocks(
    work: Callable[[int, int], Result],
    rows: int,
    label: str,
    width: int = 1,
    portable: bool = False,
) -> Iterator[Result]:
    """Yield `work(start, stop)` for consecutive blocks of `rows` rows, in order.

    `width` is the number of cells that one row produces; it bounds a block's memory. The blocks
    do not depend on the number of threads, and only a few results wait at any time.
    `portable` work has no effect but its result, so it may run on a cluster.
    """
    size = min(max(rows // BLOCKS, FEWEST_ROWS), MOST_ROWS, MOST_CELLS // max(width, 1) or 1)
    spans = [(start, min(start + size, rows)) for start in range(0, rows, size)]
    return map_spans(work, spans or [(0, 0)], label, portable)


def map_spans(
    work: Callable[[int, int], Result], spans: list[tuple[int, int]], label: str, portable: bool
) -> Iterator[Result]:
    """The same for given (start, stop) pairs."""
    return map_ahead(lambda span: work(*span), spans, label, portable, WAITING)


def map_ahead(
    work: Callable[[Any], Result],
    inputs: Iterable[Any],
    label: str = "",
    portable: bool = False,
    waiting: int = 0,
) -> Iterator[Result]:
    """Yield `work(input)` in order, from several threads. With a label, it shows progress.

    So many results for each thread may be `waiting`. By default they are taken to be as large as
    a partition, and only a few wait in all.
    """
    total = len(inputs) if isinstance(inputs, Sized) else None
    firsts = deque(islice(rest := iter(inputs), 2))
    if len(firsts) < 2:
        yield from map(work, firsts)
        return
    pool = remote_pool if portable and not is_local() else _thread_pool
    shown = progress.step(label, total) if label else nullcontext(lambda _: None)
    with pool(work) as (submit, hands), shown as advance:
        running = deque(submit(firsts.popleft()) for _ in range(2))
        futures = map(submit, rest)
        running.extend(islice(futures, max((waiting * hands or min(hands, MOST_AHEAD)) - 2, 0)))
        while running:
            result = running.popleft().result()
            running.extend(islice(futures, 1))
            yield result
            advance(1)


@contextmanager
def _thread_pool(work: Callable[..., Any]) -> Iterator[tuple[Submit, int]]:
    pool = ThreadPoolExecutor(threads(), initializer=LIMIT.set, initargs=(LIMIT.get(),))
    try:
        yield partial(pool.submit, work), threads()
    finally:
        pool.shutdown(cancel_futures=True)
