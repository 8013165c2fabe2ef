"""How kernels are compiled: on first use, and then kept for later runs.

Compile time is a newcomer's first impression, so the kernels of a first recommendation leave
allocating to NumPy. That, and leaving out what Python needs to call them, more than halves it.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: bool) -> Function:
    """Callable from Python, without the GIL."""
    njit: Any = numba.njit  # whose type hints lack the options that shorten compiling
    compiled = njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles
        compiled.enable_caching()
    return cast(Function, compiled)


def in_place(function: Function) -> Function:
    """A kernel that neither allocates nor returns an array."""
    return kernel(function, _nrt=False)


def inner(function: Function) -> Function:
    """The same, for other kernels to call. Calling it from Python would crash."""
    return kernel(function, _nrt=False, no_cpython_wrapper=True)
