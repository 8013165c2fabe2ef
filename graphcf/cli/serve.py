"""The command that puts a model behind HTTP."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

from cyclopts.validators import Number

from graphcf.cli.database import is_uri
from graphcf.cli.fitting import Fitting
from graphcf.cli.flags import switch, value
from graphcf.cli.output import note
from graphcf.cli.source import Source
from graphcf.errors import InputError

if TYPE_CHECKING:
    from graphcf.model import Model
    from graphcf.server.service import Models, Service


def serve(
    source: Source,
    *,
    port: Annotated[
        int, value("0 takes any free one.", "N", validator=Number(gte=0, lte=65535))
    ] = 8000,
    host: Annotated[str, value("Any but loopback needs a token.", "ADDRESS")] = "127.0.0.1",
    token: Annotated[
        str | None,
        value("What callers must send as a bearer token.", "TOKEN", env_var="GRAPHCF_TOKEN"),
    ] = None,
    journal: Annotated[
        str | None, value("Keeps new ratings. Default: SOURCE.journal.", "FILE")
    ] = None,
    read_only: Annotated[bool, switch("Take no ratings.")] = False,
    show_users: Annotated[bool, switch("Let replies name other users.")] = False,
    fitting: Fitting = Fitting(),
) -> None:
    """Answer over HTTP, with a page to try it on."""
    import logging

    try:
        from graphcf.server.app import create_app, run
        from graphcf.server.guard import is_loopback
    except ImportError as error:
        raise InputError(f"serving needs graphcf's extra 'serve' ({error})") from error

    token = (token or "").strip()
    if not token and not is_loopback(host):
        raise InputError(f"others could reach {host!r}, so it needs a token; set GRAPHCF_TOKEN")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("graphcf").setLevel(logging.INFO)
    warnings.filterwarnings(
        "ignore", "Skipped unknown items|No rating had"
    )  # callers must not fill the log
    service = _service(source, fitting, journal)

    def announce(address: str) -> None:
        model = service.model()
        note(f"Serving {model.about.method} at {address} (API: {address}/docs)")
        for user in model.search_users("", 1):
            note(f"Try {address}/#user={quote(str(user), safe='')}")

    app = create_app(service, token=token, show_users=show_users, read_only=read_only)
    run(app, host, port, announce)


def _service(source: Source, fitting: Fitting, journal: str | None) -> "Service":
    from graphcf.io.archive import is_archive
    from graphcf.model import Model
    from graphcf.server import Journal
    from graphcf.server.service import FileService, Models, Service

    if is_uri(source.source):
        if journal:
            raise InputError("--journal is for files; Neo4j keeps the ratings itself")
        model = source.model(fitting)
        if isinstance(model, Model):
            note("This model is not published, so it takes no ratings and sees no new ones.")
            return Service(_for_both_tasks(model, source, fitting))
        return Service(Models(model, model))

    # A ratings file is not watched: half of one cannot be told from a whole one.
    saved = Path(source.source) if is_archive(source.source) else None

    def open_models() -> "Models[Model]":
        model = source.fitted(fitting, mapped=False)
        is_as_saved = saved and not (fitting.method or fitting.settings)
        return Models(model, model) if is_as_saved else _for_both_tasks(model, source, fitting)

    return FileService(open_models, Journal(journal or f"{source.source}.journal"), saved)


def _for_both_tasks(ranker: "Model", source: Source, fitting: Fitting) -> "Models[Model]":
    """A ranker that was just fitted, and the model that `graphcf predict` would fit."""
    from graphcf.server.service import Models

    is_chosen = fitting.method or fitting.settings
    if ranker.feedback.kind == "unary" or (is_chosen and not ranker.about.predicts):
        return Models(ranker, ranker)
    return Models(ranker, source.method(fitting, "rating").fit(ranker.graph, "rating"))
