"""How kernels are compiled: on first use, and then kept for later runs.

Compile time is a newcomer's first impression, so the kernels of a first recommendation leave
allocating to NumPy. That, and leaving out what Python needs to call them, more than halves it.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _QuickCache(FunctionCache):
    """Loads without readying the compiler, which only a kernel that allocates needs: 0.25 s."""

    def load_overload(self: Any, sig: Any, target_context: Any) -> Any:
        return self._load_overload(sig, target_context)


def kernel(function: Function, **options: bool) -> Function:
    """Callable from Python, without the GIL."""
    njit: Any = numba.njit  # whose type hints lack the options that shorten compiling
    compiled = njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles
        cache: Any = FunctionCache if options.get("_nrt", True) else _QuickCache
        compiled._cache = cache(function)
    return cast(Function, compiled)


def in_place(function: Function) -> Function:
    """A kernel that neither allocates nor returns an array."""
    return kernel(function, _nrt=False)


def inner(function: Function) -> Function:
    """The same, for other kernels to call. Calling it from Python would crash."""
    return kernel(function, _nrt=False, no_cpython_wrapper=True)
