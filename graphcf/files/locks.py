"""Locks between processes, and a way to tell that a file has changed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SECONDS_BETWEEN_TRIES = 0.002


@contextmanager
def locked(path: Path, purpose: str = "lock") -> Iterator[None]:
    """Let in one thread of one process at a time, whatever takes the file's place meanwhile."""
    from filelock import FileLock  # slow to import, and reading takes no lock

    marker = path.with_name(f".{path.name}.{purpose}")
    with FileLock(marker, mode=0o666).acquire(poll_interval=SECONDS_BETWEEN_TRIES):
        try:
            yield
        finally:
            with suppress(OSError):  # those who wait for it notice, and make another
                marker.unlink()


def version_of(path: Path) -> str | None:
    """Return a text that changes when the file is written or replaced. A rename keeps it."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns}"
