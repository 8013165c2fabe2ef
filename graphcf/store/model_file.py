"""One model in one file: what was fitted, and the graph with all its events."""

from pathlib import Path
from typing import Any

from graphcf.errors import InputError
from graphcf.files.archive import VERSION, Access, is_archive, read_archive, write_archive
from graphcf.graph.overlay import Overlay
from graphcf.model import storage
from graphcf.model.backend import Freshness
from graphcf.model.snapshot import Snapshot
from graphcf.model.state import ModelState, Position
from graphcf.store import migrate


def is_model_file(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0 and is_archive(path)


def write_model(state: ModelState, draft: Path, **extras: Any) -> None:
    whole = state.whole
    parts = {
        "about": state.about,
        "graph": whole.graph,
        "baskets": whole.graph.basket_index,
        "shape": whole.shape,
        "popularity": whole.popularity,
        "freshness": state.freshness,
        "position": state.position and tuple(state.position),
        **extras,
    }
    write_archive(draft, *storage.encode(parts))


def read_model(path: Path, how: Access = "read") -> ModelState:
    archive = read_archive(path, how)
    try:
        parts: dict[str, Any] = storage.decode(archive.content, archive.arrays, migrate.READERS)
    except (KeyError, TypeError) as error:
        raise InputError(f"{path} holds a part that this graphcf lacks: {error}") from error
    if archive.version == VERSION:
        vars(parts["graph"])["basket_index"] = parts["baskets"]
    else:
        parts = migrate.model_parts(parts, archive.checksum)
    return ModelState(
        parts["about"],
        Snapshot.of(parts["graph"], parts["shape"], parts["popularity"]),
        Overlay.over(parts["graph"]),
        parts.get("freshness") or Freshness(),
        parts["position"] and Position(*parts["position"]),
    )


def read_extra(path: Path, name: str) -> Any:
    """Return a part that is no part of the model, or None."""
    archive = read_archive(path, "shared")
    parts = dict(zip(*archive.content["dict"], strict=True))
    return storage.decode(parts.get(name), archive.arrays, {})
