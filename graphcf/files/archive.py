"""One file that holds a JSON description and NumPy arrays, and can be memory-mapped.

    "graphcf\\0" | version: u32 | CRC-32 of the rest: u32 | JSON length: u64 | JSON | arrays

Numbers are little-endian and each array starts on a multiple of 64 bytes. Versions differ only
in what the description may hold.
"""

import json
import math
import mmap
import os
import shutil
import struct
import zlib
from os import PathLike
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphcf.errors import InputError
from graphcf.files.outputs import MODEL_MAGIC
from graphcf.progress import step
from graphcf.spill import is_large, on_disk, spill_file

VERSION = 3
HEAD = struct.Struct("<8sIIQ")
ALIGNMENT = 64
WRITABLE = 16  # large arrays, in a file that is mapped for writing
_NONSENSE = (ValueError, TypeError, KeyError, OverflowError, RecursionError, SyntaxError)


# "read" and "copied" check the file and then do not depend on it. "in place" checks it and goes on
# mapping a large one, which only a short process can risk. "shared" maps it unchecked, so it is for
# a file that this program wrote and never writes in place.
Access = Literal["read", "copied", "in place", "shared"]


class Archive(NamedTuple):
    version: int
    checksum: int
    content: Any
    arrays: list[NDArray[Any]]


def is_archive(path: str | PathLike[str]) -> bool:
    """Whether a file is meant to be an archive, sound or not."""
    path = Path(path).expanduser()
    if path.suffix == ".graphcf" or not path.is_file():
        return path.suffix == ".graphcf"
    with path.open("rb") as file:
        return file.read(len(MODEL_MAGIC)) == MODEL_MAGIC


def write_archive(draft: Path, content: Any, arrays: list[NDArray[Any]]) -> None:
    arrays = [np.ascontiguousarray(a, a.dtype.newbyteorder("<")) for a in arrays]
    layout = [[array.dtype.str, array.shape] for array in arrays]
    description = json.dumps({"content": content, "arrays": layout}).encode()
    with draft.open("wb") as file, step("Saving", sum(a.nbytes for a in arrays)) as advance:
        file.seek(HEAD.size)
        checksum = 0
        for part in [memoryview(description), *(array.reshape(-1).data for array in arrays)]:
            checksum = zlib.crc32(part, checksum)
            file.write(part)
            padding = bytes(-file.tell() % ALIGNMENT)
            checksum = zlib.crc32(padding, checksum)
            file.write(padding)
            advance(part.nbytes)
        file.seek(0)
        file.write(HEAD.pack(MODEL_MAGIC, VERSION, checksum, len(description)))


def read_archive(path: str | PathLike[str], access: Access = "read") -> Archive:
    try:
        with Path(path).expanduser().open("rb") as file:
            head = file.read(HEAD.size)
            if len(head) < HEAD.size or not head.startswith(MODEL_MAGIC):
                raise InputError(f"{path} is not a graphcf model file, or is damaged")
            file.seek(0)
            data = _content(file, access)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error

    _, version, checksum, length = HEAD.unpack(head)
    if not 1 <= version <= VERSION:
        raise InputError(
            f"{path} has model format {version} and this graphcf reads 1 to {VERSION}; "
            "upgrade graphcf"
        )
    try:
        # Kernels do not check bounds, so a damaged index must never reach them.
        if access != "shared" and zlib.crc32(data[HEAD.size :]) != checksum:
            raise ValueError("its checksum does not match")
        offset = HEAD.size + length
        description = json.loads(bytes(data[HEAD.size : offset]))
        arrays = []
        for dtype, shape in description["arrays"]:
            offset += -offset % ALIGNMENT
            arrays.append(np.frombuffer(data, dtype, math.prod(shape), offset).reshape(shape))
            offset += arrays[-1].nbytes
        return Archive(version, checksum, description["content"], arrays)
    except _NONSENSE as error:
        raise InputError(f"{path} is damaged: {error}") from error


def _content(file: IO[bytes], access: Access) -> memoryview:
    """A memoryview, since SciPy copies an array that is a small part of a larger one."""
    size = os.fstat(file.fileno()).st_size
    if access in ("read", "in place") and not is_large(size):
        return np.fromfile(file, np.uint8).data
    if access in ("read", "copied"):
        return _mapped_copy(file)
    # Kernels are compiled for writable arrays, but the system sets memory aside for those.
    mode = mmap.ACCESS_READ if is_large(size // WRITABLE) else mmap.ACCESS_COPY
    return memoryview(mmap.mmap(file.fileno(), 0, access=mode))


def _mapped_copy(file: IO[bytes]) -> memoryview:
    """A map of the file itself would crash the process when someone copies over that file."""
    with on_disk(), spill_file() as copy:
        shutil.copyfileobj(file, copy, 1 << 20)
        copy.flush()
        return memoryview(mmap.mmap(copy.fileno(), 0))
