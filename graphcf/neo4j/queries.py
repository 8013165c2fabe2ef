"""The files of cypher/."""

import re
from functools import cache
from pathlib import Path

from graphcf.errors import InputError, suggest

_PACKAGE = Path(__file__).parent.parent
# A wheel has the files inside the package, a checkout beside it.
FOLDER = _PACKAGE / "cypher" if (_PACKAGE / "cypher").is_dir() else _PACKAGE.parent / "cypher"

_REQUEST = re.compile(r"^WITH \{.*\} AS request$", re.MULTILINE)


def source(name: str) -> str:
    files = {file.stem: file for file in sorted(FOLDER.glob("*.cypher"))}
    if name not in files:
        raise InputError(f"there is no query {name!r}{suggest(name, files)}")
    return files[name].read_text(encoding="utf-8")


@cache
def prepared(name: str) -> str:
    """A query as Python runs it: the request that people edit has become a parameter."""
    return _REQUEST.sub("WITH $request AS request", source(name), count=1)
