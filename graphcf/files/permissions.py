"""Who may read a file that holds people's data."""

import os
from contextlib import suppress
from pathlib import Path

EVERYONE, OWNER = 0o666, 0o600


def permissions_of(source: object) -> int:
    """Return the most that a file which is derived from a file, or from several, may allow."""
    allowed = EVERYONE
    for path in source if isinstance(source, list | tuple) else [source]:
        if not isinstance(path, str | os.PathLike):
            break
        with suppress(OSError, ValueError):
            allowed &= OWNER | (EVERYONE if (mode := _mode(path)) & 0o004 else mode)
    return allowed


def follow(path: Path, model: os.stat_result, mode: int) -> None:
    """Give a file a mode, and another file's owner and group, as far as this account may."""
    with suppress(FileNotFoundError, PermissionError):
        own = path.stat()
        if own.st_mode & 0o7777 != mode:
            path.chmod(mode)
        if hasattr(os, "chown") and (own.st_uid, own.st_gid) != (model.st_uid, model.st_gid):
            os.chown(path, model.st_uid if os.geteuid() == 0 else -1, model.st_gid)


def _mode(path: str | os.PathLike[str]) -> int:
    return Path(path).expanduser().stat().st_mode
