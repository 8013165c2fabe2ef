"""A model file together with its journal: opening, changing and refitting them.

The journal keeps each change until an export accounts for it, so any file can take the model's
place. A model file also holds the rows up to its graph's position, so it is whole by itself.
Whoever rewrites the file holds its lock, and drops rows from the journal only afterwards, so a
kill at any point neither loses an event nor counts one twice.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path

from graphcf.errors import InputError
from graphcf.events.changes import Change, Forget, Hide, Ignore, SetItems
from graphcf.files.archive import is_archive
from graphcf.graph import RatingGraph
from graphcf.graph.carrying import with_id_types_of, with_live_of, with_rules_of
from graphcf.graph.core import JournalPosition
from graphcf.model import Model
from graphcf.model.model import load as load_alone
from graphcf.read.report import counted
from graphcf.store.database import Journal, locked
from graphcf.store.replay import (
    Replay,
    append,
    forgotten_in,
    migrate,
    row_in,
    with_new_rows,
    written,
)
from graphcf.store.retiring import retire
from graphcf.types import Id

FilePath = str | PathLike[str]
Version = tuple[int, ...] | None

FRESH = "fresh=True (--fresh) starts anew"


def load(path: FilePath, mapped: bool = False, journal: FilePath | None = None) -> Model:
    """Open a saved model, with the changes that a server has since written to its journal.

    Args:
        path: The model file.
        mapped: Keep the arrays in a temporary file that is mapped into memory, so that the system
            can page them out.
        journal: Where the journal is, if not at `path` + ".journal".
    """
    with closing(journal_of(path, journal)) as opened:
        while True:
            version = version_of(path)
            model = load_alone(path, mapped)
            replay = Replay.of(model.graph, opened)
            if version_of(path) == version:  # or else a refit may have retired rows meanwhile
                return replay.over(model)


def apply_to_file(
    path: FilePath, changes: Sequence[Change], journal: FilePath | None = None
) -> Model:
    """Make changes to a model file, safely beside servers and other commands."""
    with exclusive(path), closing(journal_of(path, journal)) as opened:
        model = caught_up(load_alone(path), opened)
        if model.graph.position and not opened.path.exists():  # a draft for another's journal
            model = model.with_accepted(model.graph.accepted(changes))
        else:  # servers learn of them there, and a file put in this one's place keeps them
            if not opened.path.exists():  # a refused change is no reason to make it
                model.graph.accepted(changes)
            with opened.writing() as head:
                model = with_new_rows(model, opened, head)
                model, _, accepted = written(model, opened, head, changes)
            if any(isinstance(change, Forget) for change in accepted):
                opened.scrub()
        model.save(path)
        return model


def erase(path: FilePath, graph: RatingGraph, users: Sequence[Id]) -> None:
    """Take users out of the journal of a model file that was saved after they were forgotten."""
    with closing(journal_of(path, None)) as journal:
        if not journal.path.exists():
            return
        migrate(journal, graph)
        with journal.writing() as head:
            for user in filter(graph.users.__contains__, users):  # who have come back since
                journal.erase(user, before=(row_in(graph, head) or 0) + 1)
            append(
                journal, head, graph, [Forget(user) for user in users if user not in graph.users]
            )
        journal.scrub()


def refit(
    graph: RatingGraph,
    fit: Callable[[RatingGraph], Model],
    path: FilePath,
    journal: FilePath | None = None,
    fresh: bool = False,
) -> Model:
    """Fit a new export and save it at `path`, with what the model there has learned since its own.

    Args:
        graph: The export.
        fit: Makes the model of a graph.
        path: Where to save it.
        journal: Where the journal is, if not at `path` + ".journal". If it belongs to another
            model file, that is the model to learn from, and it is left as it is.
        fresh: Keep live events, but not id types, hidden and ignored items or set attributes.
    """
    with exclusive(path), closing(journal_of(path, journal)) as opened:
        other = _other_owner(opened, _resolved(path)) if journal else None
        old = (other and _old_graph(other, fresh)) or _old_graph(_resolved(path), fresh)
        if journal is None:
            migrate(opened, old or graph)
        model = fit(_carried(graph, old, opened, fresh))
        model.save(path)
        if other is None:
            retire(opened, model.graph)
        return model


def caught_up(model: Model, journal: Journal) -> Model:
    migrate(journal, model.graph)
    return Replay.of(model.graph, journal).over(model)


def journal_of(path: FilePath, journal: FilePath | None) -> Journal:
    owner = Path(path).expanduser()
    return Journal(_resolved(journal or f"{owner}.journal"), owner.resolve())


def is_model_file(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0 and is_archive(path)


def version_of(path: FilePath) -> Version:
    try:
        stat = Path(path).expanduser().stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns


@contextmanager
def exclusive(path: FilePath, wait: bool = True) -> Iterator[None]:
    """Wait until no other process is about to rewrite this file."""
    target = _resolved(path)
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no such folder")
    try:
        with locked(target, wait):
            yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def _resolved(path: FilePath) -> Path:
    return Path(path).expanduser().resolve()


def _other_owner(journal: Journal, path: Path) -> Path | None:
    with journal.reading() as head:
        owner = (journal.path.parent / head.owner).resolve()
    return owner if owner != path and owner.is_file() else None


def _old_graph(path: Path, fresh: bool) -> RatingGraph | None:
    try:
        return load_alone(path).graph if is_model_file(path) else None
    except InputError as error:
        if fresh:
            return None
        raise InputError(f"{error}; --fresh replaces it, and loses its live events") from error


def _carried(
    export: RatingGraph, old: RatingGraph | None, journal: Journal, fresh: bool
) -> RatingGraph:
    """The export with all that it lacks, at the position in the journal that this takes in."""
    replay = Replay.of(old or export, journal)
    if old and not fresh:
        export = with_id_types_of(export, old)
    with journal.reading() as now:
        forgotten = forgotten_in(journal.forgotten() if now.id else [], export, now)
    graph = export.with_accepted([Forget(user) for user in forgotten.values()])
    if left_out := len(export.users) - len(graph.users):
        note = f"Left out {counted(left_out, 'forgotten user')} whom the data still holds."
        graph = replace(graph, notes=(*graph.notes, note))
    has_rules = any(isinstance(change, Hide | Ignore | SetItems) for change in replay.changes)
    if has_rules and not old and not fresh:  # with no model there, nobody expects them
        note = f"Kept the items that were hidden, ignored or set in {journal.path.name}; {FRESH}."
        graph = replace(graph, notes=(*graph.notes, note))

    old = (old or export).with_accepted(replay.changes)
    graph = with_live_of(graph if fresh else with_rules_of(graph, old), old)
    if (head := replay.head).id is None:
        return replace(graph, position=None)
    position = JournalPosition(head.id, head.last, head.last, head.revision, tuple(forgotten))
    return replace(graph, position=position)
