"""Long work says how far it is. Nobody listens unless a display is installed."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def step(label: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Announce a piece of work; call the yielded function with each amount that is done."""
    display = _display.get()
    return display(label, total) if display else nullcontext(lambda done: None)


@contextmanager
def shown_on(display: Display) -> Iterator[None]:
    """Send the progress of everything inside the block to `display`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
