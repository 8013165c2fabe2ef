"""Large arrays reach a cluster's workers as a file that they map, so that none holds them all."""

import mmap
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any, NamedTuple

from graphcf.spill import on_disk, spill_folder

PREFIX = ".graphcf-work-"
ALIGNMENT = 64


class SharedBuffers(NamedTuple):
    path: str
    spans: list[tuple[int, int]]

    def mapped(self) -> list[memoryview]:
        """Only the pages that a worker reads come into its memory, and they can leave again."""
        with Path(self.path).open("rb") as file:
            data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        return [data[start:stop] for start, stop in self.spans]


@contextmanager
def shared(client: Any, buffers: Sequence[memoryview]) -> Iterator[SharedBuffers | None]:
    """Write the buffers beside the output. Yield None if some worker cannot read there."""
    with on_disk():
        _delete_abandoned(folder := spill_folder())
        file = NamedTemporaryFile(prefix=PREFIX, dir=folder)  # noqa: SIM115
    with file:
        _lock(file)
        if not all(client.run(_can_read, file.name).values()):
            yield None
            return
        spans = []
        with on_disk():
            for buffer in buffers:
                file.write(bytes(-file.tell() % ALIGNMENT))
                spans.append((file.tell(), file.tell() + file.write(buffer)))
            file.flush()
        yield SharedBuffers(file.name, spans)


def _can_read(path: str) -> bool:
    with suppress(OSError), Path(path).open("rb"):
        return True
    return False


def _lock(file: IO[bytes]) -> bool:
    """The lock ends with its process. Windows deletes such a file by itself."""
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False


def _delete_abandoned(folder: Path) -> None:
    for path in folder.glob(f"{PREFIX}*"):
        with suppress(OSError), path.open("r+b") as file:
            if path.stat().st_size and _lock(file):  # an empty one may not be locked yet
                path.unlink()
