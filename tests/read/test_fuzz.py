"""Whatever a file holds, it is read or refused in one line. The examples are the same each run."""

import csv
import io
import json
import os
import zlib

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from graphcf import InputError, RatingGraph
from graphcf.files.archive import HEAD, read_archive, write_archive
from graphcf.read import read_attributes
from graphcf.read.formats import delimited
from tests.read.edges import FILES, edges
from tests.read.test_files import SPELLINGS

seeded = settings(
    max_examples=int(os.environ.get("GRAPHCF_FUZZ_EXAMPLES", "60")),
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
SEEDS = [one.encode() if isinstance(one, str) else one for one in SPELLINGS.values()]
SEEDS += [path.read_bytes() for path in sorted(FILES.iterdir())]
PIECES = [
    *'",;\t| \n\r#%\0{}[]:-é',
    "::",
    '""',
    "NA",
    "99",
    "1e999",
    "2024-13-01",
    "Total",
    "\\ud83d",
]
NAMES = [
    "user",
    "item",
    "rating",
    "order_id",
    "qty",
    "date",
    "event",
    "id",
    "name",
    "x",
    "session_id",
    "position",
    "amount",
    "Item",
]
CELLS = ["", "NA", "0", "1", "2", "5", "-1", "99", "4.5", "a", "b", "view", "True", "2024-01-31"]


@st.composite
def damaged(draw, data):
    data = bytearray(draw(data))
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(data)))
        piece = draw(st.sampled_from(PIECES).map(str.encode) | st.binary(max_size=2))
        data[at : at + draw(st.sampled_from([0, 1, 5, 1000]))] = piece
    return bytes(data)


def read_or_refuse(path, **options):
    for reader in (
        lambda: RatingGraph.read(path, **options),
        lambda: read_attributes(path, "item"),
    ):
        try:
            assert reader() is not None
        except InputError as error:
            assert "\n" not in str(error)


@seeded
@given(damaged(st.sampled_from(SEEDS)))
def test_a_damaged_file(saved, content):
    read_or_refuse(saved(content))


@seeded
@given(
    header=st.lists(st.sampled_from(NAMES), max_size=6),
    columns=st.lists(
        st.lists(st.sampled_from(CELLS), min_size=1, max_size=7), min_size=2, max_size=6
    ),
    height=st.integers(1, 14),
    options=st.sampled_from(
        [
            {},
            {},
            {"wide": True},
            {"lines": "baskets"},
            {"unrated": 0},
            {"user": "none"},
            {"basket": 1},
        ]
    ),
)
def test_any_names_over_any_cells(saved, header, columns, height, options):
    rows = [[column[row % len(column)] for column in columns] for row in range(height)]
    rows = [(header * 6)[: len(columns)], *rows] if header else rows
    read_or_refuse(saved("".join(",".join(row) + "\n" for row in rows)), **options)


@seeded
@given(
    items=st.lists(
        st.text('ab ,;|\t"\né#', max_size=6).map("x{}x".format), min_size=1, unique=True
    ),
    separator=st.sampled_from(",;\t| "),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    block=st.sampled_from([7, 40, 1 << 20]),
)
def test_what_the_csv_module_writes_comes_back(
    saved, monkeypatch, items, separator, quoting, block
):
    monkeypatch.setattr(delimited, "BLOCK", block)
    items = [item for item in items if separator != " " or "\t" not in item] or ["x"]
    content = io.StringIO()
    rows = [("user", "item", "rating"), *(("ada", item, 3) for item in items)]
    csv.writer(content, delimiter=separator, quoting=quoting).writerows(rows)
    graph = RatingGraph.read(saved(content.getvalue()))
    assert edges(graph) == {("ada", item): 3 for item in items}
    line = content.getvalue().count("\n") + 1
    with pytest.raises(InputError, match=f"line {line}: 'lots'"):
        RatingGraph.read(saved(content.getvalue() + separator.join(["bo", "x", "lots"])))


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    path = tmp_path_factory.mktemp("archive") / "sound.graphcf"
    write_archive(path, {"name": "é"}, [np.arange(5), np.eye(2, dtype=np.float32)])
    return path.read_bytes()


@seeded
@given(data=st.data(), access=st.sampled_from(["read", "copied", "in place"]))
def test_a_damaged_container_is_refused_or_whole(saved, archive, data, access):
    path = saved(data.draw(damaged(st.just(archive))), "damaged.graphcf")
    try:
        _, _, content, (first, second) = read_archive(path, access)
    except InputError:
        return
    assert (content, first.tolist(), second.tolist()) == (
        {"name": "é"},
        [0, 1, 2, 3, 4],
        [[1, 0], [0, 1]],
    )


JSON = st.recursive(
    st.none() | st.integers(-3, 3) | st.sampled_from([2**70, 1.5, "<i8", "O", "V0", "a,", "(2,"]),
    lambda parts: st.lists(parts, max_size=3),
)


@seeded
@given(layout=JSON | st.lists(st.tuples(JSON, JSON), max_size=2))
def test_a_container_with_a_right_checksum_and_a_wrong_layout(saved, layout):
    description = json.dumps({"content": 1, "arrays": layout}).encode()
    rest = description + bytes(200)
    path = saved(HEAD.pack(b"graphcf\0", 2, zlib.crc32(rest), len(description)) + rest)
    try:
        arrays = read_archive(path).arrays
    except InputError:
        return
    assert all(array.nbytes <= 200 and not array.dtype.hasobject for array in arrays)
