"""Arrays that lie in mapped files when they are large, so that they take no private memory.

The files have no names, so nothing is left of them however the process ends.
"""

import math
import mmap
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from operator import getitem
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from graphcf.errors import TooLargeError
from graphcf.memory import BYTES_PER_EVENT, LIMIT, MOST_EVENTS, budget, is_many, partition_size
from graphcf.resources import release_freed_memory

ARRAYS = 64  # an array is large if the budget has no room for so many of it
SMALL = 1 << 12  # bytes
ALWAYS_MAPPED = 1 << 24  # bytes, whatever the budget, since mapping so much takes no longer
DIRTY_SHARE = 0.1  # of the budget; Linux starts to save mapped pages at this share of free memory
DISK_TEMP = Path("/var/tmp")  # /tmp is often kept in memory

Piece = tuple[NDArray[Any], ...]  # ascending places, then each array's values for them


def zeros(shape: int | tuple[int, ...], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Return an array of zeros, which is mapped if it is large."""
    size = math.prod(np.atleast_1d(shape).tolist()) * np.dtype(dtype).itemsize
    if not _is_mapped(size):
        return np.zeros(shape, dtype)
    with on_disk(), spill_file() as file:
        if hasattr(os, "posix_fallocate"):  # else a full disk would be a crash, and no error
            os.posix_fallocate(file.fileno(), 0, size)
        file.truncate(size)
        return _mapped(file, dtype).reshape(shape)


class Appender:
    """An array that grows at its end. `finish` returns it, mapped if it is large.

    >>> numbers = Appender(np.int32)
    >>> numbers.append([1, 2]), numbers.append([3]), len(numbers), numbers.finish().tolist()
    (None, None, 3, [1, 2, 3])
    """

    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype = np.dtype(dtype)
        self._pieces: list[NDArray[Any]] = []
        self._file: IO[bytes] | None = None
        self._length = 0

    def append(self, values: ArrayLike) -> None:
        """Add values, which must not change afterwards."""
        flat = np.asarray(values).reshape(-1)
        for start in range(0, len(flat), MOST_EVENTS):  # converting them all could take too much
            self._pieces.append(np.ascontiguousarray(flat[start : start + MOST_EVENTS], self.dtype))
            self._length += len(self._pieces[-1])
            if self._file or _is_mapped(self._length * self.dtype.itemsize):
                with on_disk():
                    self._file = self._file or spill_file()
                    self._file.writelines(piece.data for piece in self._pieces)
                    self._file.flush()
                self._pieces.clear()

    def finish(self) -> NDArray[Any]:
        pieces, self._pieces = self._pieces, []
        if self._file is None:
            return np.concatenate(pieces or [np.empty(0, self.dtype)])
        with on_disk(), self._file as file:
            return _mapped(file, self.dtype)

    def __len__(self) -> int:
        return self._length

    def __del__(self) -> None:
        if self._file:
            self._file.raw.close()  # type: ignore[attr-defined]


def blocks(rows: int) -> list[slice]:
    """Cut so many rows into blocks of a partition's size."""
    size = partition_size() if is_many(rows) else max(rows, 1)
    return [slice(start, min(start + size, rows)) for start in range(0, max(rows, 1), size)]


def collected(pieces: Iterable[NDArray[Any]], dtype: DTypeLike | None = None) -> NDArray[Any]:
    """Put one or more arrays end to end, holding one at a time."""
    first, rest = next(pieces := iter(pieces)), pieces
    whole = Appender(dtype or first.dtype)
    for piece in chain([first], rest):
        whole.append(piece)
    return whole.finish()


def scattered(pieces: Iterable[Piece], size: int, *dtypes: DTypeLike) -> list[NDArray[Any]]:
    """Return an array of each type, with the pieces' values in their places.

    >>> scattered([(np.array([0, 2]), np.array([5, 7])), (np.array([1]), np.array([6]))], 3, int)
    [array([5, 6, 7])]
    """
    arrays = [zeros(size, dtype) for dtype in dtypes]
    # Once too many mapped pages have changed, the system saves each anew whenever it changes.
    if sum(array.nbytes for array in arrays) > budget() * DIRTY_SHARE:
        pieces = _front_to_back(pieces, size, dtypes)
    for places, *columns in pieces:
        for array, values in zip(arrays, columns, strict=True):
            array[places] = values
    return arrays


def _front_to_back(
    pieces: Iterable[Piece], size: int, dtypes: Iterable[DTypeLike]
) -> Iterator[Piece]:
    """Put the pieces aside, then yield their parts for one block of places after another."""
    aside, ends = [Appender(dtype) for dtype in (np.min_scalar_type(size), *dtypes)], [0]
    for piece in pieces:
        for whole, part in zip(aside, piece, strict=True):
            whole.append(part)
        ends.append(len(aside[0]))
    places, *columns = (whole.finish() for whole in aside)
    edges = np.array([*(block.start for block in blocks(size)), size], places.dtype)
    cuts = [start + places[start:stop].searchsorted(edges) for start, stop in pairwise(ends)]
    for starts, stops in pairwise(np.transpose(cuts)):
        for run in map(slice, starts, stops):
            yield places[run], *(column[run] for column in columns)


def computed(function: Callable[..., NDArray[Any]], *columns: NDArray[Any]) -> NDArray[Any]:
    """Return `function(*columns)`, worked out a block of rows at a time.

    >>> computed(lambda numbers: numbers[numbers > 1], np.arange(4)).tolist()
    [2, 3]
    """
    if not is_many(rows := len(columns[0])):
        return function(*columns)
    return collected(function(*(column[block] for column in columns)) for block in blocks(rows))


def counted_rows(function: Callable[..., NDArray[Any]], *columns: NDArray[Any]) -> int:
    """Return for how many rows `function(*columns)` is true."""
    found = (function(*(column[block] for column in columns)) for block in blocks(len(columns[0])))
    return int(sum(map(np.count_nonzero, found)))


def counts_of(codes: NDArray[Any], size: int) -> NDArray[Any]:
    """Return how often each of the numbers below `size` occurs."""
    counts = np.zeros(size, np.intp)
    for block in blocks(len(codes)):
        lowest = int(codes[block].min(initial=size))
        found = np.bincount(codes[block] - lowest)
        counts[lowest : lowest + len(found)] += found
    return counts


def taken(column: NDArray[Any], rows: NDArray[Any] | slice) -> NDArray[Any]:
    """Return `column[rows]`."""
    if isinstance(rows, slice) or not is_many(len(rows)):
        return column[rows]
    if rows.dtype == bool:
        return computed(getitem, column, rows)
    return computed(column.__getitem__, rows)


def is_large(size: int) -> bool:
    return size > SMALL and is_many(size * ARRAYS // BYTES_PER_EVENT) and size > budget() // ARRAYS


def spill_file() -> IO[bytes]:
    return tempfile.TemporaryFile(dir=spill_folder())


@contextmanager
def on_disk() -> Iterator[None]:
    """Turn a failure to write a spill file into one line."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        message = f"cannot keep in {spill_folder()} what does not fit in memory: {cause}"
        raise TooLargeError(message) from None


def spill_folder() -> Path:
    choices = (LIMIT.get().folder, None if "TMPDIR" in os.environ else DISK_TEMP)
    usable = (folder for folder in choices if folder and os.access(folder, os.W_OK))
    return next(usable, None) or Path(tempfile.gettempdir())


def _is_mapped(size: int) -> bool:
    return size > ALWAYS_MAPPED or is_large(size)


def _mapped(file: IO[bytes], dtype: DTypeLike) -> NDArray[Any]:
    """By way of a memoryview, since SciPy copies an array that is a small part of a larger one."""
    release_freed_memory()
    return np.frombuffer(memoryview(mmap.mmap(file.fileno(), 0)), dtype)
