"""Replace a file all at once or not at all, and so that a power cut does not undo it."""

import glob
import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from graphcf.errors import InputError
from graphcf.files.permissions import EVERYONE, OWNER, follow


@contextmanager
def replacing(path: str | os.PathLike[str], permissions: int = EVERYONE) -> Iterator[Path]:
    """Yield a draft to write; it takes the place of `path` only if the block succeeds.

    It has the owner and the mode of the file that it replaces, and else at most `permissions`.
    """
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    draft = target.with_name(f".{uuid.uuid4().hex[:8]}.{target.name}")
    try:
        with _drafting(target):
            draft.touch(OWNER if target.exists() else permissions)
            if target.exists():
                follow(draft, old := target.stat(), old.st_mode & 0o7777)
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            draft.replace(target)
        sync_folder(target.parent)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def sync_folder(folder: Path) -> None:
    """Put a folder's new entries on the disk. Windows and some network drives offer no way to."""
    with suppress(OSError), _opened(folder) as descriptor:
        os.fsync(descriptor)


@contextmanager
def _drafting(target: Path) -> Iterator[None]:
    """Delete the drafts that killed writers left.

    Writers share a lock on the folder, so whoever gets it alone knows that no draft is in use.
    """
    with ExitStack() as stack:
        if sys.platform == "win32":
            _delete_drafts(target)  # it refuses to delete a file that is open
        else:
            import fcntl

            with suppress(OSError):
                folder = stack.enter_context(_opened(target.parent))
                with suppress(BlockingIOError):
                    fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    _delete_drafts(target)
                # Never wait: a nightly job may itself run under `flock` on this folder.
                fcntl.flock(folder, fcntl.LOCK_SH | fcntl.LOCK_NB)
        yield


def _delete_drafts(target: Path) -> None:
    for draft in target.parent.glob(f".{'[0-9a-f]' * 8}.{glob.escape(target.name)}"):
        with suppress(OSError):
            draft.unlink()


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
