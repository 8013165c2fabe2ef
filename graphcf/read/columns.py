"""A column of any length, as pieces that are dictionary-encoded and may lie on the disk."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphcf.errors import InputError
from graphcf.memory import partition_size
from graphcf.parallel.blocks import map_ahead
from graphcf.read.arrays import among, codes_of, located, select
from graphcf.spill import Appender, collected, zeros
from graphcf.types import Bools, Ints

Column: TypeAlias = Sequence[pa.DictionaryArray]
Locate: TypeAlias = Callable[[int], str]
Found = TypeVar("Found")

SAMPLES = 64  # for each range of values that is merged


class ArrowAppender:
    """A list of Arrow arrays, which are mapped if they are large together."""

    def __init__(self) -> None:
        self._bytes, self._ends = Appender(np.uint8), [0]

    def append(self, array: pa.Array) -> None:
        batch, sink = pa.record_batch([array], names=[""]), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as stream:
            stream.write_batch(batch)
        self._bytes.append(np.frombuffer(sink.getvalue(), np.uint8))
        self._ends.append(len(self._bytes))

    def finish(self) -> list[pa.Array]:
        data = pa.py_buffer(self._bytes.finish())
        streams = (pa.ipc.open_stream(data[start:stop]) for start, stop in pairwise(self._ends))
        return [stream.read_next_batch()[0] for stream in streams]


def spilled(arrays: Iterable[pa.Array]) -> list[pa.Array]:
    """Return the arrays as a list, mapped if they are large together."""
    appender = ArrowAppender()
    for array in arrays:
        appender.append(array)
    return appender.finish()


def by_row(
    column: Column,
    convert: Callable[[pa.Array], NDArray[Any]],
    locate: Locate = str,
    name: str = "",
) -> NDArray[Any]:
    """Convert each piece's distinct values, and return the result for each row."""
    starts = _starts(column)

    def converted(at: int) -> NDArray[Any]:
        with located(column[at], lambda row: locate(starts[at] + row), name):
            return convert(column[at].dictionary)[codes_of(column[at])]

    return collected(map_ahead(converted, range(len(column)), f"Reading {name or 'values'}"))


def first_found(
    column: Column, find: Callable[[pa.Array], Found | None], locate: Locate, name: str
) -> Found | None:
    """Return what the first piece that can tell says. A doubt is an error only if none can."""
    doubt = None
    for start, piece in zip(_starts(column), column, strict=False):
        try:
            with located(piece, lambda row: locate(start + row), name):  # noqa: B023
                if found := find(piece.dictionary):
                    return found
        except InputError as error:
            doubt = doubt or error
    if doubt:
        raise doubt
    return None


def rows_among(column: Column, spellings: Sequence[str]) -> Bools:
    return by_row(column, lambda values: among(values, spellings))


def cell_at(column: Column, row: int) -> Any:
    return pa.chunked_array(column)[row].as_py()


def with_rows(column: Column, rows: Bools) -> Column:
    """Keep these rows, and drop the values that only the others held."""
    if rows.all():
        return column
    masks = (rows[start:stop] for start, stop in pairwise(_starts(column)))
    return [piece for piece in spilled(map(select, column, masks)) if len(piece)]


def ranked(pieces: Sequence[pa.Array]) -> tuple[list[pa.Array], list[Ints]]:
    """Return the distinct values in ascending chunks, and for each piece its values' ranks.

    A null has the rank -1. Each piece is sorted, and then they are merged a range at a time.

    >>> values, ranks = ranked([pa.array(["b", None, "a"]), pa.array(["c", "b"])])
    >>> pa.concat_arrays(values).to_pylist(), [found.tolist() for found in ranks]
    (['a', 'b', 'c'], [[1, -1, 0], [2, 1]])
    """
    if len(pieces) == 1:
        distinct, places = _sorted(pieces[0])
        return [distinct], [places]
    sorted_pieces, all_places = ArrowAppender(), Appender(np.int32)
    for distinct, places in map_ahead(_sorted, pieces, "Sorting ids"):
        sorted_pieces.append(distinct)
        all_places.append(places)
    runs = sorted_pieces.finish()
    ranks = np.split(zeros(sum(map(len, runs)), np.int32), _starts(runs)[1:-1])

    def merged(slices: list[slice]) -> tuple[pa.Array, Ints]:
        return _sorted(pa.concat_arrays([run[at] for run, at in zip(runs, slices, strict=True)]))

    chunks, count, ranges = ArrowAppender(), 0, list(_ranges(runs))
    for slices, (distinct, places) in zip(
        ranges, map_ahead(merged, ranges, "Merging ids"), strict=True
    ):
        places, done = places + count, 0
        for own, at in zip(ranks, slices, strict=True):
            own[at] = places[done : (done := done + at.stop - at.start)]
        chunks.append(distinct)
        count += len(distinct)
    result = np.split(all_places.finish(), _starts(pieces)[1:-1])
    for places, own in zip(result, ranks, strict=True):
        places[:] = np.append(own, np.int32(-1))[places]
    return chunks.finish(), result


def _sorted(values: pa.Array) -> tuple[pa.Array, Ints]:
    """The distinct values, ascending, and each value's place among them."""
    if values.type == pa.int64() and not values.null_count:  # three times as fast as hashing
        distinct, places = np.unique(np.asarray(values), return_inverse=True)
        return pa.array(distinct), places.astype(np.int32)
    coded = values.dictionary_encode()
    order = np.asarray(pc.sort_indices(coded.dictionary), np.intp)
    places = np.full(len(order) + 1, -1, np.int32)
    places[order] = np.arange(len(order))
    return coded.dictionary.take(order), places[np.asarray(coded.indices.fill_null(-1))]


def _ranges(runs: list[pa.Array]) -> Iterator[list[slice]]:
    """Yield for each range of values where it lies in each sorted run."""
    step = -(-partition_size() // SAMPLES)
    samples = (run.take(np.arange(at % step, len(run), step)) for at, run in enumerate(runs))
    cuts = sorted(chain.from_iterable(sample.to_pylist() for sample in samples))[SAMPLES::SAMPLES]
    bounds = [[0, *(_place(run, cut) for cut in cuts), len(run)] for run in runs]
    for at in range(len(cuts) + 1):
        yield [slice(*ends[at : at + 2]) for ends in bounds]


def _place(run: pa.Array, value: Any) -> int:
    return bisect_left(run, value, key=lambda scalar: scalar.as_py())


def _starts(pieces: Iterable[pa.Array]) -> list[int]:
    return list(accumulate(map(len, pieces), initial=0))
