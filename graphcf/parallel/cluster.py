"""Blocks on a Dask cluster instead of this machine's threads."""

import io
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from typing import Any

from graphcf.errors import GraphcfError

CONNECT_SECONDS = 10

Submit = Callable[[int, int], Any]  # (start, stop) -> a future

_client: ContextVar[Any] = ContextVar("client", default=None)


@contextmanager
def cluster(scheduler: Any) -> Iterator[None]:
    """Run the heavy steps inside the block on a Dask cluster: an address, or a `Client`.

    The workers need the same version of graphcf. The result equals that of one machine.
    """
    try:
        client_class: Any = import_module("distributed").Client
    except ImportError:
        raise GraphcfError("a cluster needs Dask: install graphcf with its extra 'dask'") from None
    try:
        is_given = isinstance(scheduler, client_class)
        client = scheduler if is_given else client_class(scheduler, timeout=CONNECT_SECONDS)
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise GraphcfError(f"cannot use the scheduler {scheduler}: {error}") from error
    token = _client.set(client)
    try:
        yield
    finally:
        _client.reset(token)
        if not is_given:
            client.close()


def is_local() -> bool:
    return _client.get() is None


@contextmanager
def remote_pool(work: Callable[[int, int], Any]) -> Iterator[tuple[Submit, int]]:
    """Send `work` to each worker once. Yields a way to run it, and the workers' threads."""
    client = _client.get()
    # Every worker holds a copy, so the blocks of one that dies are run again on the others.
    (sent,) = client.scatter([_Parcel(work)], broadcast=True, hash=False)
    try:
        threads = sum(client.nthreads().values())
        yield lambda start, stop: client.submit(_run, sent, start, stop, pure=False), threads
    finally:
        sent.cancel()


def _run(work: Callable[[int, int], Any], start: int, stop: int) -> Any:
    return work(start, stop)


class _Parcel:
    """Work whose kernels travel by name, so that a worker uses those that it has compiled."""

    def __init__(self, work: Callable[[int, int], Any]) -> None:
        self.work = work

    def __call__(self, start: int, stop: int) -> Any:
        return self.work(start, stop)

    def __reduce__(self) -> tuple[Any, ...]:
        from cloudpickle import Pickler
        from numba.extending import is_jitted

        class ByName(Pickler):  # type: ignore[misc]
            def reducer_override(self, value: Any) -> Any:
                if is_jitted(value):
                    return _kernel_named, (value.py_func.__module__, value.py_func.__name__)
                return super().reducer_override(value)

        packed, arrays = io.BytesIO(), list[pickle.PickleBuffer]()
        ByName(packed, protocol=5, buffer_callback=arrays.append).dump(self.work)
        return _unpacked, (packed.getvalue(), arrays)


def _unpacked(packed: bytes, arrays: list[Any]) -> _Parcel:
    return _Parcel(pickle.loads(packed, buffers=arrays))


def _kernel_named(module: str, name: str) -> Any:
    return getattr(import_module(module), name)
