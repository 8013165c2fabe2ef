"""Long work says how far it is: on a display if one is installed, and else in the log."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from time import monotonic

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

SECONDS_APART = 5

log = logging.getLogger("graphcf")

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def step(label: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Announce a piece of work; call the yielded function with each amount that is done."""
    return (_display.get() or in_lines)(label, total)


@contextmanager
def shown_on(display: Display) -> Iterator[None]:
    """Send the progress of everything inside the block to `display`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def _say(line: str) -> None:
    """Print it if someone is watching, at a terminal or in a notebook, and no log shows it."""
    log.info("%s", line)
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if is_watched and log.level == logging.NOTSET and not log.isEnabledFor(logging.INFO):
        print(line, file=sys.stderr)


@contextmanager
def in_lines(label: str, total: int | None, say: Callable[[str], None] = _say) -> Iterator[Advance]:
    """Say a line every few seconds, and one at the end of work that took that long."""
    start = last = monotonic()
    done = 0

    def advance(more: int) -> None:
        nonlocal done, last
        done += more
        if monotonic() - last >= SECONDS_APART:
            last = monotonic()
            say(f"{label}: {done / total:.0%}" if total else f"{label}: {done:,}")

    yield advance
    if (seconds := monotonic() - start) >= SECONDS_APART:
        say(f"{label}: done in {seconds:.0f} s")
