"""The processes that answer on one port, and the one that replaces a worker that dies."""

import gc
import logging
import multiprocessing
import os
import secrets
import signal
import socket
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import Any, NoReturn

import psutil
import uvicorn

from graphcf.errors import GraphcfError, GraphcfWarning, InputError
from graphcf.evaluation.arms import Split
from graphcf.resources import free_memory, usable_cores
from graphcf.server.access import AccessLog
from graphcf.server.accounts import trusted_accounts
from graphcf.server.app import create_app
from graphcf.server.counters import Block, Counters
from graphcf.server.metrics import Metrics
from graphcf.server.served import Served, warm
from graphcf.server.service import Service
from graphcf.server.upkeep import kept_up

MOST_WORKERS_BY_DEFAULT = 4
SECONDS_TO_FINISH = 20  # for the requests in hand, after SIGTERM
SECONDS_BEFORE_RESTART, SECONDS_AFTER_FAILURE = 0.5, 10
SWITCH_SECONDS = 0.001  # Python's 5 ms would let one costly thread slow every cheap request
YOUNG_OBJECTS = 20_000  # more than a reply makes, so that the collector never runs within one

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """All that a worker needs, in a form that can be sent to a new process.

    Args:
        models: How to open each model, by its name.
        accounts: Without a token, the only accounts of this machine that may call.
        update_every: The seconds between updates of the links.
    """

    models: Mapping[str, Callable[[], Served]]
    token: str | None = None
    accounts: frozenset[int] = frozenset()
    root_path: str = ""
    show_users: bool = False
    read_only: bool = False
    access_log: bool = True
    update_every: float | None = None
    split: Split | None = None

    @contextmanager
    def opened(self, counters: Counters | None = None) -> Iterator[Service]:
        with ExitStack() as stack:
            models = {
                name: stack.enter_context(closing(opener())) for name, opener in self.models.items()
            }
            for served in models.values():
                for model in {served.model("ranking"), served.model("rating")}:
                    warm(model)
            yield Service(models, self.show_users, self.read_only, Metrics(counters), self.split)


def run(
    plan: Plan, host: str, port: int, workers: int | None, announce: Callable[[Service, str], str]
) -> None:
    """Listen, log what `announce` says of the address, and answer until SIGTERM or Ctrl-C."""
    with _listening(host, port) as listener, suppress(KeyboardInterrupt), _prepared():
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        plan = _guarded(plan, listener)
        # Opening them here reports a mistake once, and compiles kernels once for all workers.
        with plan.opened() as service:
            greeting = announce(service, address)
            workers = workers or default_workers()
            if workers == 1:
                log.info(greeting)
                _answer(plan, service, listener, is_first=True)
                return
        del service  # this process only watches the others
        _supervise(plan, listener, workers, greeting)


def default_workers() -> int:
    """One for each core, as far as there is memory for copies of this process."""
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count()
    copies = int(free_memory() / (2 * process.memory_info().rss))  # a reload holds two models
    return max(1, min(usable_cores(cores or 1), MOST_WORKERS_BY_DEFAULT, copies))


def _guarded(plan: Plan, listener: socket.socket) -> Plan:
    """Return the plan with a way to tell its owner from others: their account, or a new token."""
    if plan.token:
        return plan
    if accounts := trusted_accounts(listener):
        return replace(plan, accounts=accounts)
    token = secrets.token_hex(16)
    log.warning(
        "This system does not say which account is calling, so callers need a token. "
        "Set GRAPHCF_TOKEN to choose one. Until the next start, it is %s",
        token,
    )
    return replace(plan, token=token)


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        why = str(error.strerror).partition(" (while")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {why}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else replies wait 40 ms
    return listener


@contextmanager
def _prepared() -> Iterator[None]:
    """Set up a process's log, and let SIGTERM end it as Ctrl-C does."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("graphcf").setLevel(logging.INFO)
    earlier = signal.signal(signal.SIGTERM, _interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _interrupt(*_: object) -> NoReturn:
    raise KeyboardInterrupt


def _answer(plan: Plan, service: Service, listener: socket.socket, is_first: bool) -> None:
    warnings.simplefilter("ignore", GraphcfWarning)  # callers must not fill the log
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.set_threshold(YOUNG_OBJECTS)
    access_log = AccessLog()
    app = create_app(
        service,
        token=plan.token,
        accounts=plan.accounts,
        root_path=plan.root_path,
        access_log=access_log if plan.access_log else None,
    )
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        ws="none",
        lifespan="off",
        timeout_keep_alive=75,  # longer than a proxy keeps a connection, so that it closes first
        timeout_graceful_shutdown=SECONDS_TO_FINISH,
    )
    with access_log.writing(), kept_up(service, plan.update_every, is_first):
        uvicorn.Server(config).run([listener])


def _supervise(plan: Plan, listener: socket.socket, count: int, greeting: str) -> None:
    # Forks share this process's modules and compiled kernels, which are most of a worker's memory.
    # It has closed its models and runs no Python threads. macOS's libraries do not survive a fork.
    starting: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    gc.collect()
    gc.freeze()  # else a worker's collector writes to every shared page
    workers: dict[int, BaseProcess] = {}
    blocks = [Block.shared() for _ in range(count)]

    def start(place: int, ready: Connection | None = None) -> None:
        worker = starting.Process(target=_work, args=(plan, listener, blocks, place, ready))
        worker.start()
        workers[place] = worker

    try:
        started, ready = starting.Pipe(duplex=False)
        with ready:
            for place in range(count):
                start(place, ready)
        wait([started])  # until every worker has closed its end
        log.info(greeting)
        while True:
            wait([worker.sentinel for worker in workers.values()])
            time.sleep(SECONDS_BEFORE_RESTART)
            for place, worker in workers.items():
                if not worker.is_alive():
                    log.warning("Worker %s has ended; starting another.", worker.pid)
                    start(place)
    finally:
        listener.close()
        _stop(list(workers.values()))


def _stop(workers: list[BaseProcess]) -> None:
    for worker in workers:
        worker.terminate()
    deadline = time.monotonic() + SECONDS_TO_FINISH + 2
    for worker in workers:
        worker.join(max(deadline - time.monotonic(), 0))
        worker.kill()


def _work(
    plan: Plan, listener: socket.socket, blocks: list[Block], place: int, ready: Connection | None
) -> None:
    with suppress(KeyboardInterrupt), _prepared():
        Thread(target=_end_with_parent, daemon=True).start()
        try:
            with plan.opened(Counters(blocks, place)) as service:
                if ready:
                    ready.close()
                _answer(plan, service, listener, is_first=place == 0)
        except GraphcfError as error:  # the other workers go on with the model that they have
            log.warning("A worker could not start: %s", error)
            time.sleep(SECONDS_AFTER_FAILURE)


def _end_with_parent() -> None:
    """Else the workers of a server that was killed would keep its port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
