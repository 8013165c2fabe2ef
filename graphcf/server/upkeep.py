"""What a worker does beside answering: it takes up new models, updates them and writes tallies."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Event, Thread

from graphcf.errors import GraphcfError
from graphcf.server.recorder import SECONDS_BETWEEN_WRITES
from graphcf.server.service import Service

SECONDS_BETWEEN_LOOKS = 0.5

log = logging.getLogger(__name__)


def reload(service: Service, name: str) -> None:
    """If the new version is unusable, the earlier one goes on answering."""
    served = service.models[name]
    try:
        if served.reload():
            served.reload_failed = False
            log.info("Serving the new %s.", name)
    except Exception as error:  # whatever went wrong, a later file may be sound
        served.reload_failed = True
        service.metrics.count("failed_reloads", name)
        log.warning("Still serving the earlier %s: %s", name, error, exc_info=_is_fault(error))


def update(service: Service, name: str) -> None:
    try:
        service.models[name].update()
    except Exception as error:
        service.metrics.count("failed_updates", name)
        log.warning("Could not update %s: %s", name, error, exc_info=_is_fault(error))


@contextmanager
def kept_up(service: Service, update_every: float | None, is_first: bool) -> Iterator[None]:
    """Reload and update in threads. Only the first worker makes an update that all will see."""
    stopped = Event()

    def every(seconds: float, work: Callable[[], None]) -> None:
        def repeat() -> None:
            while not stopped.wait(seconds):
                work()

        Thread(target=repeat, daemon=True).start()

    for name, served in service.models.items():
        every(SECONDS_BETWEEN_LOOKS, partial(reload, service, name))
        if update_every and (is_first or not served.shares_updates):
            every(update_every, partial(update, service, name))
    if service.recorder:
        every(SECONDS_BETWEEN_WRITES, service.recorder.flush)
    try:
        yield
    finally:
        stopped.set()
        if service.recorder:
            service.recorder.flush()


def _is_fault(error: Exception) -> bool:
    return not isinstance(error, GraphcfError)
