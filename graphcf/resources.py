"""The memory and the cores that this process may use. A container limits both by its cgroup."""

import ctypes
import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

ROOT = Path("/")


def free_memory() -> float:
    """In bytes. A cgroup's usage includes cached files, which the system drops when it must."""
    import psutil

    free = float(psutil.virtual_memory().available)
    if hasattr(psutil, "RLIMIT_DATA") and hasattr(own := psutil.Process(), "rlimit"):  # `ulimit -d`
        limit, _ = own.rlimit(psutil.RLIMIT_DATA)
        free = free if limit < 0 else min(free, limit - own.memory_info().data)
    files = [
        ("memory.max", "memory.current", "inactive_file"),
        ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),  # version 1
    ]
    for group in _cgroups("memory"):
        for limit, usage, cached in files:
            with suppress(OSError, ValueError):  # the other version's file, or "max"
                stat = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
                used = int((group / usage).read_text()) - int(stat.get(cached, 0))
                free = min(free, int((group / limit).read_text()) - used)
    return max(free, 0)


def usable_cores(present: int) -> int:
    """Of the cores that are `present`, as many as the quota of CPU time can keep busy."""
    for group in _cgroups("cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):
                quota, period = map(int, " ".join((group / n).read_text() for n in names).split())
                present = min(present, math.ceil(quota / period)) if quota > 0 else present
    return present


def _cgroups(controller: str) -> Iterator[Path]:
    """This process's cgroup and those above it, whose limits hold as well."""
    memberships = ROOT / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else ():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(name.lstrip("/"))
            yield from (ROOT / "sys/fs/cgroup" / controllers / path for path in (own, *own.parents))


def release_freed_memory() -> None:
    """glibc keeps what each thread has freed, which would double the memory of a large fit."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
