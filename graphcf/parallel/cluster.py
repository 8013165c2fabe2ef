"""Blocks on a Dask cluster instead of this machine's threads."""

import io
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import cached_property, partial
from importlib import import_module
from operator import call
from typing import Any

import numpy as np

from graphcf.errors import GraphcfError
from graphcf.memory import require_memory
from graphcf.packed import constant, is_constant
from graphcf.parallel.shared import SharedBuffers, shared
from graphcf.spill import is_large, spill_folder

CONNECT_SECONDS = 10
MOST_LOSSES = 5  # for one block

Submit = Callable[[Any], Any]  # from an input to the future of its result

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
        _check_versions(client)
        yield
    finally:
        _client.reset(token)
        if not is_given:
            client.close()


def _check_versions(client: Any) -> None:
    """Work travels as pickles, which another version could run to another result."""
    from importlib.metadata import version

    own = version("graphcf")
    for worker, theirs in client.run(version, "graphcf", on_error="return").items():
        if theirs != own:
            has = f"graphcf {theirs}" if isinstance(theirs, str) else "no graphcf"
            raise GraphcfError(f"the worker {worker} has {has}; install graphcf {own} there")


def is_local() -> bool:
    return _client.get() is None


@contextmanager
def remote_pool(work: Callable[[Any], Any]) -> Iterator[tuple[Submit, int]]:
    """Send `work` to each worker once. Yields a way to run it, and the workers' threads."""
    client, (packed, buffers) = _client.get(), _pickled(work)
    size = sum(buffer.nbytes for buffer in buffers)
    with shared(client, buffers) if is_large(size) else nullcontext() as in_file:
        if not in_file:
            advice = f"write the output to a folder that they can read, unlike {spill_folder()}"
            require_memory(size, "Sending the workers a copy", advice)
        remote = _RemoteWork(client, _Parcel(packed, in_file or buffers))
        try:
            yield partial(_Block, remote), sum(client.nthreads().values())
        finally:
            remote.sent.cancel()


class _RemoteWork:
    """Work that the workers hold. Dask drops idle copies, so the last may go with its worker."""

    def __init__(self, client: Any, parcel: "_Parcel") -> None:
        self.client, self._parcel = client, parcel
        self.send()

    def send(self) -> None:
        (self.sent,) = self.client.scatter([self._parcel], broadcast=True, hash=False)


class _Block:
    """A future that starts again, with the work sent anew, if the cluster has lost the work."""

    def __init__(self, remote: _RemoteWork, block: Any) -> None:
        self._remote, self._block = remote, block
        self._submit()

    def result(self) -> Any:
        for _ in range(MOST_LOSSES):
            try:
                return self._future.result()
            except import_module("distributed").KilledWorker:
                raise GraphcfError(
                    "the cluster's workers keep dying in the same work; they may lack memory"
                ) from None
            except CancelledError:
                if self._sent is self._remote.sent:
                    self._remote.send()
                self._submit()
        raise GraphcfError("the cluster keeps losing its workers")

    def _submit(self) -> None:
        self._sent = self._remote.sent
        self._future = self._remote.client.submit(call, self._sent, self._block, pure=False)


class _Parcel:
    """Pickled work, which a worker unpacks when it first runs it."""

    def __init__(self, packed: bytes, buffers: SharedBuffers | list[Any]) -> None:
        self._packed, self._buffers = packed, buffers

    @cached_property
    def _work(self) -> Any:
        held = self._buffers
        buffers = held.mapped() if isinstance(held, SharedBuffers) else held
        return pickle.loads(self._packed, buffers=buffers)

    def __call__(self, block: Any) -> Any:
        return self._work(block)

    def __reduce__(self) -> tuple[Any, ...]:
        held = self._buffers
        sent = held if isinstance(held, SharedBuffers) else list(map(pickle.PickleBuffer, held))
        return _Parcel, (self._packed, sent)


def _pickled(work: Callable[[Any], Any]) -> tuple[bytes, list[memoryview]]:
    """Kernels travel by name, so that a worker uses those that it has compiled."""
    from cloudpickle import Pickler
    from numba.extending import is_jitted

    class ByName(Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            if is_jitted(value):
                return _kernel_named, (value.py_func.__module__, value.py_func.__name__)
            if isinstance(value, np.ndarray) and is_constant(value):
                return constant, (value[:1].copy(), len(value))
            return super().reducer_override(value)

    packed, arrays = io.BytesIO(), list[pickle.PickleBuffer]()
    ByName(packed, protocol=5, buffer_callback=arrays.append).dump(work)
    return packed.getvalue(), [array.raw() for array in arrays]


def _kernel_named(module: str, name: str) -> Any:
    return getattr(import_module(module), name)
