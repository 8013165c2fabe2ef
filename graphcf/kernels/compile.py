"""How kernels are compiled: on first use, and then kept for later runs.

Compile time is a newcomer's first impression, so the kernels of a first recommendation leave
allocating to NumPy. That, and leaving out what Python needs to call them, more than halves it.
Numba does not promise to keep those two options, so pyproject.toml bounds its version.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS = Path(__file__).parent
SOURCES = [*sorted(KERNELS.glob("*.py")), KERNELS.parent / "rounding.py"]


def kernel(function: Function, **options: bool) -> Function:
    """Callable from Python, without the GIL."""
    njit: Any = numba.njit  # whose type hints lack the options that shorten compiling
    settings: Any = numba.config
    options |= {"nogil": True, "no_cfunc_wrapper": True, "cache": cache_folder() is not None}
    own, settings.CACHE_DIR = settings.CACHE_DIR, str(cache_folder())
    try:
        return cast(Function, njit(function, error_model="numpy", **options))
    finally:
        settings.CACHE_DIR = own  # which the program's own functions go on using


def in_place(function: Function) -> Function:
    """A kernel that neither allocates nor returns an array."""
    return kernel(function, _nrt=False)


def inner(function: Function) -> Function:
    """The same, for other kernels to call. Calling it from Python would crash."""
    return kernel(function, _nrt=False, no_cpython_wrapper=True)


@cache
def cache_folder() -> Path | None:
    """Where the kernels are kept; None if nowhere is writable, so that each process compiles.

    Numba notices a change only in a kernel's own file, not in those that it calls. So the folder
    is named after the contents of them all.
    """
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, SOURCES))).hexdigest()[:16]
    chosen = getattr(numba.config, "CACHE_DIR", "")
    for parent in (
        [Path(chosen)] if chosen else [KERNELS / "__pycache__", user_cache_path("graphcf")]
    ):
        with suppress(OSError):
            (folder := parent / f"kernels-{digest}").mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=folder).close()
            return folder
    return None
