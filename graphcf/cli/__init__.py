"""The `graphcf` command. It imports only what the command that is given needs."""

import gc
import os
import sys
from collections.abc import Sequence

from graphcf.cli.commands import overview

INTERRUPTED = 130
YOUNG_OBJECTS = 500_000  # more than the libraries make as they load, none of it garbage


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
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        if arguments in ([], ["--help"], ["-h"]):
            print(overview(), flush=True)
            return 0
        from graphcf.cli.dispatch import dispatch

        return dispatch(arguments)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return INTERRUPTED
