"""The `graphcf` command. Its modules import nothing heavy until a command runs."""

import gc
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from cyclopts import App, CycloptsError, Group

from graphcf import progress
from graphcf.cli import changes, evaluate, experiment, files, links, lists, neo4j, scores, serve
from graphcf.cli.flags import USUAL
from graphcf.cli.output import note, progress_bar
from graphcf.cli.source import reclaim_source
from graphcf.errors import GraphcfError

USERS_MISTAKE = 2
INTERRUPTED = 130
YOUNG_OBJECTS = 500_000  # more than the libraries make as they load, none of it garbage

COMMANDS: dict[str, list[Any]] = {
    "Ask": [
        lists.recommend,
        lists.rerank,
        lists.similar,
        lists.together,
        lists.trending,
        lists.audience,
        scores.predict,
        scores.score,
        scores.explain,
        links.links,
        links.graph,
    ],
    "Build and run": [files.info, files.fit, serve.serve, files.backup],
    "Change a model": [
        changes.record,
        changes.rate,
        changes.unrate,
        changes.merge,
        changes.forget,
        changes.hide,
        changes.ignore,
        changes.set_items,
        changes.update,
    ],
    "Measure": [evaluate.evaluate, evaluate.tune, experiment.experiment],
}


def _version() -> str:
    from importlib.metadata import version

    return f"graphcf {version('graphcf')}"


app = App(
    name="graphcf",
    help="Recommendations from a graph of events, each with the reasons that add up to its score.",
    version=_version,
    help_format="plaintext",
    default_parameter=USUAL,
    config=reclaim_source,
    group_commands=Group("More", sort_key=9),
)
for section, (title, commands) in enumerate(COMMANDS.items()):
    group = Group(title, sort_key=section)
    for place, command in enumerate(commands):
        app.command(command, group=group, sort_key=place)
app.command(neo4j.app)


def _without_passwords(message: str, arguments: Sequence[str]) -> str:
    """A message may quote an argument, and that may be a URL with a login."""
    for url in (word for word in arguments if "://" in word):
        from graphcf.read.urls import without_password

        message = message.replace(url, without_password(url))
    return message


def run() -> None:
    """`main` as a whole process, which spends a quarter of a short run on tidying memory."""
    gc.set_threshold(YOUNG_OBJECTS)
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # its own reserves a gigabyte
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    status = main()
    sys.stderr.flush()
    os._exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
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
        note(f"graphcf: {_without_passwords(str(error), arguments or sys.argv[1:])}")
        return USERS_MISTAKE
    except MemoryError:
        note("graphcf: there is not enough memory; a smaller --memory keeps more on the disk")
        return USERS_MISTAKE
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return INTERRUPTED
