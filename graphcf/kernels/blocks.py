"""Run a function over blocks of rows, on every core, with progress."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numba

from graphcf import progress

Result = TypeVar("Result")

BLOCKS = 64  # enough to balance the threads, to show progress and to stop soon after Ctrl-C
FEWEST_ROWS = 32
MOST_ROWS = 4096
MOST_CELLS = 4_000_000  # in one block's output


def threads() -> int:
    """All the cores that this process may use, or NUMBA_NUM_THREADS."""
    return int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


def map_blocks(
    work: Callable[[int, int], Result], rows: int, label: str, width: int = 1
) -> Iterator[Result]:
    """Yield `work(start, stop)` for consecutive blocks of `rows` rows, in order.

    `width` is the number of cells that one row produces; it bounds a block's memory. The blocks
    do not depend on the number of threads, and only a few results wait at any time.
    """
    size = min(max(rows // BLOCKS, FEWEST_ROWS), MOST_ROWS, MOST_CELLS // max(width, 1) or 1)
    if rows <= size:
        yield work(0, rows)
        return
    pool = ThreadPoolExecutor(threads())
    running: deque[tuple[Future[Result], int]] = deque()
    starts = deque(range(0, rows, size))
    try:
        with progress.step(label, rows) as advance:
            while starts or running:
                while starts and len(running) < 4 * threads():
                    start = starts.popleft()
                    stop = min(start + size, rows)
                    running.append((pool.submit(work, start, stop), stop - start))
                future, done = running.popleft()
                yield future.result()
                advance(done)
    finally:
        pool.shutdown(cancel_futures=True)
