"""Counters that the workers share through memory, so that there is no file to lose."""

import ctypes
import multiprocessing
from collections import defaultdict
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

import orjson

Key = tuple[str, ...]

MOST_KEYS, MOST_KEY_BYTES = 8192, 512 * 1024  # of one worker


@dataclass(frozen=True)
class Block:
    """One worker's counters: their keys as lines of JSON, and their values in the same order."""

    keys: Any = field(default_factory=lambda: ctypes.create_string_buffer(MOST_KEY_BYTES))
    values: Any = field(default_factory=ctypes.c_double * MOST_KEYS)

    @classmethod
    def shared(cls) -> "Block":
        """Return a block that can be handed to a new process."""
        keys = multiprocessing.RawArray(ctypes.c_char, MOST_KEY_BYTES)
        return cls(keys, multiprocessing.RawArray(ctypes.c_double, MOST_KEYS))

    def lines(self) -> list[bytes]:
        """Return the keys' lines, without one that is still being written."""
        return self.keys.value.split(b"\n")[:-1]


class Counters:
    """Adds to its own block, and reads the sums of all. A new worker goes on with an old one's.

    >>> blocks = [Block(), Block()]
    >>> for worker in (0, 1, 0):
    ...     Counters(blocks, worker).add(("lists", "home"))
    >>> dict(Counters(blocks, 1).sums())
    {('lists', 'home'): 3.0}
    """

    def __init__(self, blocks: list[Block], own: int) -> None:
        self._blocks, self._own, self._lock = blocks, blocks[own], Lock()
        lines = self._own.lines()
        self._indices = {tuple(orjson.loads(line)): index for index, line in enumerate(lines)}
        self._end = sum(len(line) + 1 for line in lines)
        ctypes.memset(ctypes.addressof(self._own.keys) + self._end, 0, MOST_KEY_BYTES - self._end)

    def add(self, key: Key, amount: float = 1) -> None:
        with self._lock:
            if key not in self._indices:
                line = orjson.dumps(key, option=orjson.OPT_APPEND_NEWLINE)
                if len(self._indices) == MOST_KEYS or self._end + len(line) > MOST_KEY_BYTES:
                    return  # a metric is no reason to fail a request
                self._own.keys[self._end : self._end + len(line)] = line
                self._indices[key], self._end = len(self._indices), self._end + len(line)
            self._own.values[self._indices[key]] += amount

    def sums(self) -> dict[Key, float]:
        sums: dict[Key, float] = defaultdict(float)
        for block in self._blocks:
            for index, line in enumerate(block.lines()):
                sums[tuple(orjson.loads(line))] += block.values[index]
        return sums
