"""Blocks on a Dask cluster instead of this machine's threads."""

import io
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from importlib import import_module
from typing import Any

from graphcf.errors import GraphcfError

CONNECT_SECONDS = 10
MOST_LOSSES = 5  # for one block

Submit = Callable[..., Any]  # (start, stop) -> a future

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
    remote = _RemoteWork(_client.get(), work)
    try:
        yield partial(_Block, remote), sum(remote.client.nthreads().values())
    finally:
        remote.sent.cancel()


class _RemoteWork:
    """Work that the workers hold. Dask drops idle copies, so the last may go with its worker."""

    def __init__(self, client: Any, work: Callable[[int, int], Any]) -> None:
        self.client, self._parcel = client, _Parcel(work)
        self.send()

    def send(self) -> None:
        (self.sent,) = self.client.scatter([self._parcel], broadcast=True, hash=False)


class _Block:
    """A future that starts again, with the work sent anew, if the cluster has lost the work."""

    def __init__(self, remote: _RemoteWork, start: int, stop: int) -> None:
        self._remote, self._span = remote, (start, stop)
        self._submit()

    def result(self) -> Any:
        for _ in range(MOST_LOSSES):
            try:
                return self._future.result()
            except CancelledError:
                if self._sent is self._remote.sent:
                    self._remote.send()
                self._submit()
        raise GraphcfError("the cluster keeps losing its workers")

    def _submit(self) -> None:
        self._sent = self._remote.sent
        self._future = self._remote.client.submit(_run, self._sent, *self._span, pure=False)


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
