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
from numba.core.caching import FunctionCache
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS = Path(__file__).parent
SOURCES = [*sorted(KERNELS.glob("*.py")), KERNELS.parent / "rounding.py"]


class _CacheWithoutCompiler(FunctionCache):
    """Loads a kernel without readying the compiler, which only one that allocates needs."""

    def load_overload(self: Any, sig: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def kernel(function: Function, **options: bool) -> Function:
    """Callable from Python, without the GIL."""
    njit: Any = numba.njit  # whose type hints lack the options that shorten compiling
    settings: Any = numba.config
    options |= {"nogil": True, "no_cfunc_wrapper": True}
    own, settings.CACHE_DIR = settings.CACHE_DIR, str(cache_folder())
    try:
        compiled = njit(function, error_model="numpy", **options)
        if cache_folder():
            kind: Any = FunctionCache if options.get("_nrt", True) else _CacheWithoutCompiler
            compiled._cache = kind(function)
        return cast(Function, compiled)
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
