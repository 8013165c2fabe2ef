"""Arrays that lie in mapped files when they are large, so that they take no private memory.

The files have no names, so nothing is left of them however the process ends.
"""

import math
import mmap
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from graphcf.errors import TooLargeError
from graphcf.memory import LIMIT, budget

ARRAYS = 64  # an array is large if the budget has no room for so many of it
SMALL = 1 << 12  # bytes
DISK_TEMP = Path("/var/tmp")  # /tmp is often kept in memory


def zeros(shape: int | tuple[int, ...], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Return an array of zeros, which is mapped if it is large."""
    size = math.prod(np.atleast_1d(shape).tolist()) * np.dtype(dtype).itemsize
    if not is_large(size):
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
        piece = np.ascontiguousarray(values, self.dtype).reshape(-1)
        self._pieces.append(piece)
        self._length += len(piece)
        if is_large(self._length * self.dtype.itemsize):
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
            file.writelines(piece.data for piece in pieces)
            file.flush()
            return _mapped(file, self.dtype)

    def __len__(self) -> int:
        return self._length

    def __del__(self) -> None:
        if self._file:
            self._file.raw.close()  # type: ignore[attr-defined]


def is_large(size: int) -> bool:
    return size > SMALL and size > budget() // ARRAYS


def spill_file() -> IO[bytes]:
    return tempfile.TemporaryFile(dir=_folder())


@contextmanager
def on_disk() -> Iterator[None]:
    """Turn a failure to write a spill file into one line."""
    try:
        yield
    except OSError as error:
        raise TooLargeError(
            f"cannot keep in {_folder()} what does not fit in memory: {error.strerror or error}"
        ) from None


def _folder() -> Path:
    choices = (LIMIT.get().folder, None if "TMPDIR" in os.environ else DISK_TEMP)
    usable = (folder for folder in choices if folder and os.access(folder, os.W_OK))
    return next(usable, None) or Path(tempfile.gettempdir())


def _mapped(file: IO[bytes], dtype: DTypeLike) -> NDArray[Any]:
    """By way of a memoryview, since SciPy copies an array that is a small part of a larger one."""
    return np.frombuffer(memoryview(mmap.mmap(file.fileno(), 0)), dtype)
