"""How much memory the work may take, and the refusal of work that would not fit."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from graphcf.errors import InputError, TooLargeError
from graphcf.resources import free_memory

VARIABLE = "GRAPHCF_MEMORY"
FREE_SHARE = 0.5  # the budget, unless one is given
SMALLEST_PROCESS = 1 << 29  # a smaller budget makes partitions smaller, and refuses no more
BYTES_PER_EVENT = 2048  # of the budget, for each event of a partition that is worked on
MOST_EVENTS = 1 << 20  # in a partition, since larger ones are no faster

_FEW = SMALLEST_PROCESS // BYTES_PER_EVENT
_SIZE = re.compile(r"(?i)(\d+(?:\.\d+)?) ?([kmgt])i?b?")


class Limit(NamedTuple):
    size: int | None = None
    folder: Path | None = None  # for what does not fit


LIMIT = ContextVar("limit", default=Limit())  # noqa: B039 (it cannot change)


@contextmanager
def limited(memory: int | str | None, beside: str | PathLike[str] | None = None) -> Iterator[None]:
    """Keep the work inside the block within so many bytes, or a size such as "4G".

    What does not fit goes to the disk, in the folder of the file `beside`. None changes nothing.
    """
    size, folder = LIMIT.get()
    if beside is not None:
        folder = Path(beside).expanduser().resolve().parent
    token = LIMIT.set(Limit(size if memory is None else in_bytes(memory), folder))
    try:
        yield
    finally:
        LIMIT.reset(token)


def in_bytes(memory: int | str) -> int:
    """
    >>> in_bytes("4G"), in_bytes("1.5 MB")
    (4294967296, 1572864)
    """
    size = memory
    if isinstance(memory, str) and (found := _SIZE.fullmatch(memory.strip())):
        size = int(float(found[1]) * 1024 ** " kmgt".index(found[2].lower()))
    if not isinstance(size, int) or size < 1024:
        raise InputError(f"memory is a size such as 4G or 500M, not {memory!r}")
    return size


def budget() -> int:
    """Return the bytes of private memory that the work may take."""
    return _given() or _share_of_free()


def partition_size() -> int:
    """Return how many events to work on at a time."""
    return max(min(budget() // BYTES_PER_EVENT, MOST_EVENTS), 1)


def is_many(events: int) -> bool:
    """Tell whether they are more than one partition, without asking the system about a few."""
    return (events > _FEW or _given() is not None) and events > partition_size()


def _given() -> int | None:
    """A server's threads and workers, and commands that have no --memory, go by the variable."""
    size = LIMIT.get().size or os.environ.get(VARIABLE)
    return _cached_in_bytes(size) if size else None


_cached_in_bytes = cache(in_bytes)


@cache
def _share_of_free() -> int:
    return max(int(free_memory() * FREE_SHARE), SMALLEST_PROCESS)


def require_memory(size: float, work: str, alternative: str) -> None:
    """Raise unless `size` bytes are free; the message names the work and an alternative."""
    free, state = free_memory(), "free"
    if (given := _given()) and (allowed := max(given, SMALLEST_PROCESS)) < free:
        free, state = allowed, "allowed"
    if size > free:
        raise TooLargeError(
            f"{work} needs {size / 1e9:,.1f} GB of memory and {free / 1e9:,.1f} GB is {state}; "
            f"{alternative}"
        )
