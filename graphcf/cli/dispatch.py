"""From the words of a command line to a call, and from a user's mistake to one line."""

import sys
import warnings
from contextlib import nullcontext
from itertools import chain

from cyclopts import App, CycloptsError

from graphcf import progress
from graphcf.cli.commands import COMMANDS, PURPOSE, name_of
from graphcf.cli.flags import USUAL
from graphcf.cli.output import note, progress_bar
from graphcf.cli.source import reclaim_source
from graphcf.errors import GraphcfError

USERS_MISTAKE = 2


def _version() -> str:
    from importlib.metadata import version

    return f"graphcf {version('graphcf')}"


app = App(
    name="graphcf",
    help=PURPOSE,
    version=_version,
    help_format="plaintext",
    default_parameter=USUAL,
    config=reclaim_source,
)
for place in chain.from_iterable(COMMANDS.values()):
    app.command(f"graphcf.cli.{place}", name=name_of(place))


def dispatch(arguments: list[str]) -> int:
    """Run one command, and return its exit status."""
    try:
        with progress.shown_on(progress_bar), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            command, bound, _ = app.parse_args(
                arguments, print_error=False, exit_on_error=False, verbose=False
            )
            fitting = bound.arguments.get("fitting")
            with fitting.resources(bound.arguments.get("output")) if fitting else nullcontext():
                command(*bound.args, **bound.kwargs)
            sys.stdout.flush()
            return 0
    except (GraphcfError, CycloptsError) as error:
        sys.stdout.flush()
        note(f"graphcf: {_without_passwords(str(error), arguments)}")
        return USERS_MISTAKE
    except MemoryError:
        note("graphcf: there is not enough memory; a smaller --memory keeps more on the disk")
        return USERS_MISTAKE


def _without_passwords(message: str, arguments: list[str]) -> str:
    """A message may quote an argument, and that may be a URL with a login."""
    for url in (word for word in arguments if "://" in word):
        from graphcf.read.urls import without_password

        message = message.replace(url, without_password(url))
    return message
