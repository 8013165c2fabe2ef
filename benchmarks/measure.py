"""Time and peak memory of one piece of work, in a process of its own. Linux only."""

import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple


class Measured(NamedTuple):
    seconds: float
    added_bytes: int  # at the peak, beyond what the process held before
    peak_bytes: int
    result: Any


def alone(function: Callable[..., Any], *arguments: Any) -> Any:
    """`function(*arguments)` in a fresh process, so that no contender inherits from another."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measured(work: Callable[[], Any], seconds: float = 0) -> Measured:
    """The first run's memory, and the best time of as many runs as start within `seconds`."""
    forget_peak()
    before, times, start = _status("VmRSS"), [], time.perf_counter()
    while not times or time.perf_counter() - start < seconds:
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
        if len(times) == 1:
            peak = peak_bytes()
    return Measured(min(times), peak - before, peak, result)


def duration(seconds: float) -> str:
    if seconds < 0.001:
        return f"{seconds * 1e6:.0f} µs"
    value, unit = (seconds * 1e3, "ms") if seconds < 1 else (seconds, "s")
    return f"{value:.3g} {unit}" if value < 100 else f"{value:,.0f} {unit}"


def size(count: float) -> str:
    return f"{count / 1e6:,.0f} MB" if count < 1e9 else f"{count / 1e9:.1f} GB"


def forget_peak() -> None:
    Path("/proc/self/clear_refs").write_text("5")


def peak_bytes() -> int:
    return _status("VmHWM")


def private_bytes(process: int) -> int:
    """What a process holds now, but for mapped files. Files in a /tmp that is memory do count."""
    found = re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return 1024 * sum(map(int, found))


def _status(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])
