"""From the sources of `graphcf serve` to the way in which each worker opens their models."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path

from graphcf.cli.database import is_uri
from graphcf.cli.fitting import Fitting
from graphcf.cli.output import note
from graphcf.cli.source import Source
from graphcf.errors import InputError
from graphcf.model import Model
from graphcf.refitting import Decisions
from graphcf.server.served import Journaled, Published, Served
from graphcf.store import load

Opener = Callable[[], Served]

RETRY_SECONDS = 3  # then a 503 lets the caller go on without a list


def openers(
    sources: list[tuple[str | None, Source]],
    published: list[str],
    fitting: Fitting,
    journal: str | None,
) -> dict[str, Opener]:
    """By the name that a source was given, else by that of its file or its published model."""
    databases = {source.source for _, source in sources if is_uri(source.source)}
    if len(databases) > 1:
        raise InputError("one server takes one Neo4j URI; choose its models with --model")
    if databases and journal:
        raise InputError("--journal is for files; Neo4j keeps the ratings itself")
    if published and not databases:
        raise InputError("--model names a model in Neo4j; name a file's model as NAME=FILE")
    found: dict[str, Opener] = {}
    for given, source in sources:
        if is_uri(source.source):
            named = list(_from_neo4j(source, [given] if given else published, fitting))
        else:
            named = [(given or Path(source.source).stem, _from_file(source, fitting, journal))]
        for name, opener in named:
            if name in found:
                raise InputError(f"two models are called {name!r}; name each as NAME=SOURCE")
            found[name] = opener
    return found


def _from_file(source: Source, fitting: Fitting, journal: str | None) -> Opener:
    if "://" in source.source or not source.source:  # there is no file to keep a journal beside
        raise InputError("save a model of that source with `graphcf fit`, and serve the model")
    served = partial(Journaled, source.source, journal)
    if not source.is_saved:  # fitted once, here, and sent to each worker
        ranker = source.fitted(fitting)
        predictor = _predictor(ranker, source, fitting)
        return partial(served, partial(copy, ranker), predictor and partial(copy, predictor))
    source.reading.refuse_for_model()
    if fitting.is_given:  # again for each new file
        return partial(served, partial(source.fitted, fitting))
    return (
        partial(served, partial(_with_side_data, source)) if source.side_data.is_given else served
    )


def _with_side_data(source: Source) -> Model:
    model = load(source.source)
    return model.with_graph(source.side_data.added_to(model.graph, Decisions()))


def _from_neo4j(source: Source, names: list[str], fitting: Fitting) -> Iterator[tuple[str, Opener]]:
    if not fitting.is_given:
        status = source.connection.store(source.source).status()
        names = names or [model.name for model in status.models if model.method]
        for name in names:
            replace(source, published=name).served("ranking")  # refuses options that do not apply
            yield name, partial(_published, source, name)
        if names:
            return
    note("This model is not published, so it takes no events and sees no new ones.")
    for published in names or [None]:  # type: ignore[list-item]
        chosen = replace(source, published=published)
        ranker = chosen.fitted(fitting)
        predictor = _predictor(ranker, chosen, fitting) or ranker
        yield published or ranker.about.method, partial(Served, ranker, predictor)


def _published(source: Source, name: str) -> Published:
    return Published(source.connection.store(source.source, retry_seconds=RETRY_SECONDS).open(name))


def _predictor(ranker: Model, source: Source, fitting: Fitting) -> Model | None:
    """The model that `graphcf predict` would fit, if it would fit one."""
    if ranker.feedback.kind == "unary" or (fitting.is_given and not ranker.about.predicts):
        return None
    return source.method(fitting, "rating").fit(ranker.graph, "rating")
