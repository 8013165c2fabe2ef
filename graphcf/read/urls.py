"""The addresses of SQL databases, and how their passwords are kept out of sight."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

_SCHEME = re.compile(r"(?i)(sqlite|postgres)(?:ql|3)?(?:\+\w+)?://")  # as SQLAlchemy spells it too
_LOGIN = re.compile(r"(?s)(://[^:/?]*):(.*)@")  # up to the last @, as a password may hold one
_PARAMETER = re.compile(r"(?i)(?<=[?&])(?:ssl)?password=([^&]*)&?")


def database_url(source: object) -> str | None:
    """Return a database's URL in its plain spelling, also for the path of an SQLite file.

    >>> database_url("postgres+psycopg://ada:p@ss@db/shop"), database_url(["jan.csv"])
    ('postgresql://ada:p%40ss@db/shop', None)
    """
    if not isinstance(source, str | os.PathLike):
        return None
    scheme = _SCHEME.match(name := str(source))
    if scheme and scheme[1].lower() == "postgres":
        url = f"postgresql://{name[scheme.end() :]}"
        if _PARAMETER.search(url):
            return url
        return _LOGIN.sub(lambda login: f"{login[1]}:{quote(unquote(login[2]), safe='')}@", url)
    path = Path(name[scheme.end() :].removeprefix("/") if scheme else name).expanduser()
    return f"sqlite:///{path.absolute()}" if scheme or _is_sqlite(path) else None


def without_password(url: str) -> str:
    """Return a URL that is safe to store and to print.

    >>> without_password("postgresql://ada:secret@db/shop?password=secret&sslmode=require")
    'postgresql://ada@db/shop?sslmode=require'
    """
    return _LOGIN.sub(r"\1@", _PARAMETER.sub("", url).rstrip("?&")) if "://" in url else url


def masked(message: str, url: str) -> str:
    """Hide the URL's passwords in a driver's message."""
    login = _LOGIN.search(_PARAMETER.sub("", url))
    for password in filter(None, [*_PARAMETER.findall(url), login and login[2]]):
        message = message.replace(password, "***").replace(unquote(password), "***")
    return message


def _is_sqlite(path: Path) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):  # noqa: PTH113 (it never raises)
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"
