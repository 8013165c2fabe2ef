"""Input past a limit is refused under a cap on memory, and width costs in proportion."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import pyarrow as pa
import pytest
from openpyxl import Workbook

from graphcf import InputError, RatingGraph, TooLargeError
from graphcf.read import limits, read_attributes, table

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
CAPPED = """
import resource, sys
import psutil, pandas, clevercsv, graphcf, graphcf.read.sources
graphcf.RatingGraph.from_edges([("ada", "Dune")])
room = psutil.Process().memory_info().data + (1 << 30)
resource.setrlimit(resource.RLIMIT_DATA, (room, room))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        graphcf.RatingGraph.read(path)
    except graphcf.InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_what_is_past_a_limit_is_refused_under_a_cap(saved):
    def gigabytes(start, filler):
        return gzip.compress(start) + gzip.compress(filler * ((1 << 20) // len(filler))) * 4096

    def workbook(stray="A2", repeated=0):
        book, saved, packed = Workbook(), io.BytesIO(), io.BytesIO()
        book.active["A1"] = book.active[stray] = "x"
        book.save(saved)
        rows = (f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(3, repeated))
        with zipfile.ZipFile(saved) as old, zipfile.ZipFile(packed, "w") as new:
            shared = f'<sst xmlns="{MAIN}"><si><t>{"x" * 32_000}</t></si></sst>'
            new.writestr("xl/sharedStrings.xml", shared)
            for name in set(old.namelist()) - {"xl/sharedStrings.xml"}:
                xml = old.read(name).decode()
                if "worksheets" in name:
                    xml = xml.replace("</sheetData>", f"{''.join(rows)}</sheetData>")
                new.writestr(name, xml)
        return packed.getvalue()

    deep = "[" * 2000 + "]" * 2000
    cases = [
        (gigabytes(b"", b"a"), "line 1: longer than the limit"),
        (gigabytes(b"user,item\n" + b"a,b\n" * 9000, b"a"), "line 9002: longer than the limit"),
        (gigabytes(b'{"user": "', b"a"), "line 1: longer than the limit"),
        (gigabytes(b'[{"user": "', b"a"), "line 1: longer than the limit"),
        ('user,item\na,"b\n' + "a,b\n" * 5_000_000, "line 2: a quotation mark is not closed"),
        (("a," * 200_000 + "\n") * 3, "more columns than the limit"),
        (f'{{"user": 1, "item": {deep}}}', "line 1: nested deeper than the limit"),
        (f'[{{"user": 1, "item": {deep}}}]', " 1: nested deeper than the limit"),
        (gigabytes(b"", b"\n"), "more empty lines in a row"),
        (gigabytes(b"user,item\n" + b"a,b\n" * 900, b"\n"), "more empty lines in a row"),
        (gigabytes(b'{"user": 1, "item": 2}', b"\n"), "more empty lines in a row"),
        (workbook(stray="CQ1048576"), "more empty cells than the limit"),
        (workbook(repeated=130_000), "more characters in a sheet than the limit"),
    ]
    paths = [str(saved(content, f"{number}.csv")) for number, (content, _) in enumerate(cases)]
    lines = subprocess.check_output([sys.executable, "-c", CAPPED, *paths], text=True).splitlines()
    for line, (_, message) in zip(lines, cases, strict=True):
        assert message in line


def test_running_out_of_memory_is_one_line(read, monkeypatch):
    monkeypatch.setattr(table, "concatenated", lambda _: pa.allocate_buffer(1 << 60))
    with pytest.raises(TooLargeError, match=r"not enough memory to read .*ratings.csv$"):
        read("user,item\nada,Dune\n")


def test_the_limit_on_nesting_is_exact(read):
    def nested(depth):
        return f'{{"user": 1, "item": 2, "more": {"[" * (depth - 1)}{"]" * (depth - 1)}}}'

    assert read(nested(limits.DEEPEST_JSON)).ratings_of(1) == {2: 1}
    with pytest.raises(InputError, match="nested deeper"):
        read(nested(limits.DEEPEST_JSON + 1))


def test_a_json_array_may_be_longer_than_a_line_may(read, monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_LINE", 40)
    rows = [{"user": n % 3, "item": f"é{n}"} for n in range(50)]
    assert read(json.dumps(rows, ensure_ascii=False)).matrix.nnz == 50


def matrix(width):
    rows = [["user", *(f"i{n}" for n in range(width))]]
    rows += [
        [f"u{u}", *(str(n % 5 + 1) if n % 3 == u else "" for n in range(width))] for u in (0, 1)
    ]
    return "".join(",".join(row) + "\n" for row in rows)


def different_keys(count):
    rows = ({"user": n % 9, "item": n, "rating": 3, f"key{n}": "x"} for n in range(count))
    return "\n".join(map(json.dumps, rows))


@pytest.mark.parametrize(
    ("content", "reader", "narrow"),
    [
        (matrix, RatingGraph.read, 40),
        (different_keys, RatingGraph.read, 200),
        (different_keys, lambda path: read_attributes(path, "item"), 20),
    ],
)
def test_ten_times_the_width_takes_ten_times_the_calls(saved, content, reader, narrow):
    def calls(width):
        path, count = saved(content(width)), 0
        reader(path)  # imports and caches

        def note(*_):
            nonlocal count
            count += 1

        sys.setprofile(note)
        try:
            reader(path)
        finally:
            sys.setprofile(None)
        return count

    assert calls(10 * narrow) < 12 * calls(narrow)
