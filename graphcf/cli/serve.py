"""The command that puts models behind HTTP."""

import re
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

from cyclopts import Parameter
from cyclopts.validators import Number

from graphcf.cli.database import NEO4J
from graphcf.cli.fitting import Fitting
from graphcf.cli.flags import switch, value
from graphcf.cli.source import Source
from graphcf.errors import InputError

if TYPE_CHECKING:
    from graphcf.evaluation.arms import Split
    from graphcf.server.service import Service

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class FirstSource(Source):
    published: Annotated[
        list[str] | None,
        value("A published model; repeat it. Default: all.", "NAME", name="--model", group=NEO4J),
    ] = None  # type: ignore[assignment]


def serve(
    source: FirstSource,
    *more: Annotated[str, Parameter(help="Further sources. NAME=SOURCE names a model.")],
    port: Annotated[
        int, value("0 takes any free one.", "N", validator=Number(gte=0, lte=65535))
    ] = 8000,
    host: Annotated[str, value("Any but loopback needs a token.", "ADDRESS")] = "127.0.0.1",
    token: Annotated[
        str | None,
        value("What callers must send as a bearer token.", "TOKEN", env_var="GRAPHCF_TOKEN"),
    ] = None,
    workers: Annotated[
        int | None,
        value("Processes. Default: one for each core, up to 4.", "N", validator=Number(gte=1)),
    ] = None,
    split: Annotated[
        list[str] | None,
        value("Give a model this share of the users, such as a=50; repeat it.", "NAME=SHARE"),
    ] = None,
    update_every: Annotated[
        str | None, value("Update the links this often, such as 90s, 15m or 6h.", "TIME")
    ] = None,
    journal: Annotated[
        str | None, value("Keeps events and other changes. Default: SOURCE.journal.", "FILE")
    ] = None,
    root_path: Annotated[str, value("A prefix that a proxy leaves on each path.", "/PATH")] = "",
    read_only: Annotated[bool, switch("Take no events or other changes.")] = False,
    show_users: Annotated[bool, switch("Let replies name other users.")] = False,
    access_log: Annotated[bool, Parameter(help="Write a JSON line a request to stdout.")] = True,
    fitting: Fitting = Fitting(),
) -> None:
    """Answer over HTTP, with a page to see and correct what the models do."""
    try:
        from graphcf.cli.serving import openers
        from graphcf.server.guard import is_loopback
        from graphcf.server.workers import Plan, run
    except ImportError as error:
        raise InputError(f"serving needs graphcf's extra 'serve' ({error})") from error

    token = (token or "").strip()
    if not token and not is_loopback(host):
        raise InputError(f"others could reach {host!r}, so it needs a token; set GRAPHCF_TOKEN")
    if journal and more:
        raise InputError("--journal is for one source; each of several has SOURCE.journal")
    if update_every and read_only:
        raise InputError("--update-every changes the model, which --read-only forbids")
    seconds = _seconds(update_every) if update_every else None
    shared = Source(**{field.name: getattr(source, field.name) for field in fields(Source)})
    named = [named_source(word) for word in (source.source, *more)]
    sources = [(name, replace(shared, source=path, published=None)) for name, path in named]
    plan = Plan(
        models=openers(sources, source.published or [], fitting, journal),
        token=token,
        root_path=root_path,
        show_users=show_users,
        read_only=read_only,
        access_log=access_log,
        update_every=seconds,
        split=parsed_split(split) if split else None,
    )
    run(plan, host, port, workers, _greeting)


def named_source(word: str) -> tuple[str | None, str]:
    """
    >>> named_source("new=home.graphcf"), named_source("neo4j://localhost?region=eu")
    (('new', 'home.graphcf'), (None, 'neo4j://localhost?region=eu'))
    """
    match = re.fullmatch(r"([\w.-]+)=(.+)", word)
    return (match[1], match[2]) if match and not Path(word).exists() else (None, word)


def parsed_split(words: list[str]) -> "Split":
    from graphcf.evaluation.arms import Split

    shares: dict[str, int] = {}
    for word in words:
        if not (match := re.fullmatch(r"(.+)=([0-9]{1,9})%?", word)):
            raise InputError(f"--split takes a name and a whole share, such as a=50, not {word!r}")
        if match[1] in shares:
            raise InputError(f"--split names {match[1]!r} twice")
        shares[match[1]] = int(match[2])
    return Split(shares)


def _seconds(text: str) -> float:
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?)\s*([smhd]?)", text.strip())
    if not match or not float(match[1]):
        raise InputError(f"--update-every is a time such as 90s, 15m or 6h, not {text!r}")
    return float(match[1]) * _SECONDS[match[2]]


def _greeting(service: "Service", address: str) -> str:
    model = service.model()
    lines = [f"Serving {model.about.method} at {address} (API: {address}/docs)"]
    if split := service.split:
        arms = ", ".join(f"{name} {split.fraction(name):.0%}" for name in split.shares)
        counts = f"See {address}/experiment" if service.recorder else "--read-only counts nothing."
        lines.append(f"Users are split: {arms}. {counts}")
    elif len(service.models) > 1:
        lines.append(f"Models: {', '.join(service.models)}. The first answers unless one is named.")
    for user in model.search_users("", 1):
        lines.append(f"Try {address}/#user={quote(str(user), safe='')}")
    return "\n".join(lines)
