"""Events as a data frame, and back."""

from __future__ import annotations

import time as clock
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from graphcf.errors import InputError, suggest
from graphcf.events.changes import Event, PairChange, Rate, Unrate
from graphcf.events.counting import Verdicts
from graphcf.events.table import RATE, UNDO, UNRATE
from graphcf.graph.core import GraphCore
from graphcf.graph.time_decay import in_seconds

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("user", "item", "event", "amount", "rating", "time", "basket", "id")
SET, REMOVAL = "set", "unrate"


def frame_of(graph: GraphCore) -> pd.DataFrame:
    import pandas as pd

    log, size = graph.log, len(graph.history)
    undos = log.keys[log.marks == UNDO]
    is_shown = ~np.isin(log.keys, [*undos, *~undos])
    is_shown &= ~Verdicts.of(log, graph.feedback, graph.calendar).superseded
    arrival = np.lexsort((graph.live.keys, graph.live.times, graph.live.arrived))
    order = np.append(np.arange(size), size + arrival)
    log = log.take(order[is_shown[order]])

    is_set = (log.marks == RATE) & (graph.scale is None)
    types, baskets, ids = (np.array(c.tolist(), object) for c in (log.types, log.baskets, log.ids))
    columns = {
        "event": np.where(log.marks == UNRATE, REMOVAL, np.where(is_set, SET, types)),
        "amount": log.amounts,
        "rating": log.ratings,
        "time": log.times,
        "basket": baskets,
        "id": ids,
    }
    if contexts := graph.contexts:
        values = np.array(contexts.situations, object)[log.situations]
        columns |= dict(zip(contexts.names, values.T, strict=True))
    users = np.array([*graph.users, None], object)[log.users]
    table = pd.DataFrame({"user": users, "item": graph.items.at(log.items), **columns})
    table = table.drop(columns=[name for name in columns if table[name].isna().all()])
    # Ids stay objects where some are missing, lest whole numbers become floats.
    return table.assign(**{n: table[n].infer_objects() for n in table if table[n].notna().all()})


def changes_of(frame: Any, context_names: Collection[str]) -> list[PairChange]:
    """Return the rows of a pandas, Polars or Arrow table that has the columns of `frame_of`."""
    names = list(getattr(frame, "column_names", frame.columns))
    known = [*COLUMNS, *context_names]
    for name in names:
        if name not in known:
            raise InputError(f"events have no column {name!r}{suggest(name, known)}")
    if not {"user", "item"} <= set(names):
        raise InputError("a frame of events needs the columns 'user' and 'item'")
    now, changes = clock.time(), list[PairChange]()
    for values in zip(*(_values(frame[name]) for name in names), strict=True):
        row = dict(zip(names, values, strict=True))
        context = {name: row.pop(name, None) for name in context_names}
        time = row["time"] = now if row.get("time") is None else in_seconds("time", row["time"])
        if row.get("event") == REMOVAL:
            changes.append(Unrate(row["user"], row["item"], time))
        elif row.get("event") == SET:
            changes.append(Rate(row["user"], row["item"], row.get("amount", 1), context, time))
        else:
            changes.append(Event(**row, context=context))
    return changes


def _values(column: Any) -> list[Any]:
    """A column as Python's values, with None for every kind of missing one."""
    if hasattr(column, "notna"):
        return list(column.astype(object).where(column.notna(), None))
    values = column.to_pylist() if hasattr(column, "to_pylist") else column.to_list()
    return [value if value == value else None for value in values]
