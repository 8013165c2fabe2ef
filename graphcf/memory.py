"""Refuse work that would not fit, before any of it is allocated."""

from graphcf.errors import TooLargeError
from graphcf.resources import free_memory


def require_memory(size: float, work: str, alternative: str) -> None:
    """Raise unless `size` bytes are free; the message names the work and an alternative."""
    free = free_memory()
    if size > free:
        raise TooLargeError(
            f"{work} needs {size / 1e9:,.1f} GB of memory and {free / 1e9:,.1f} GB is free; "
            f"{alternative}"
        )
