"""The `graphcf` command. Its modules import nothing heavy until a command runs."""

import gc
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from graphcf import progress
from graphcf.cli import ask, evaluate, files, neo4j, serve
from graphcf.cli.groups import flattened
from graphcf.cli.lists import CommandWithLists
from graphcf.cli.output import note, progress_bar
from graphcf.errors import GraphcfError

USERS_MISTAKE = 2
YOUNG_OBJECTS = 500_000  # more than the libraries make as they load, none of it garbage

app = typer.Typer(
    help="Recommendations from a graph of ratings, each with the reasons that add up to its score.",
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    add_completion=False,
)
for command in (
    files.info,
    ask.recommend,
    ask.predict,
    ask.explain,
    ask.similar,
    ask.audience,
    evaluate.evaluate,
    evaluate.tune,
    files.fit,
    files.hide,
    serve.serve,
):
    app.command(cls=CommandWithLists)(flattened(command))
app.add_typer(neo4j.app, name="neo4j")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"graphcf {version('graphcf')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def run() -> None:
    """`main` as a whole process, which spends a quarter of a short run on tidying memory."""
    gc.set_threshold(YOUNG_OBJECTS)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # not all have a ★
    status = main()
    sys.stderr.flush()
    os._exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        with progress.shown_on(progress_bar), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            status = app(arguments or ["--help"], prog_name="graphcf", standalone_mode=False)
            sys.stdout.flush()
            return status or 0
    except GraphcfError as error:
        sys.stdout.flush()
        note(f"graphcf: {error}")
    except typer.TyperException as error:
        note(f"graphcf: {error.format_message()}")
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return USERS_MISTAKE
