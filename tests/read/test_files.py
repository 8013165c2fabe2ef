"""A file as people save it gives what a clean one gives, or a message that names the cause."""

import bz2
import gzip
import lzma
import subprocess
import sys
import unicodedata

import pandas as pd
import pytest
from openpyxl import Workbook

from graphcf import InputError, RatingGraph
from graphcf.read.formats import delimited
from tests.read.edges import CLEAN, RATINGS, ROWS, edges

BODY = CLEAN.partition("\n")[2]
SEMICOLONS = "user;item;rating\nada;Amélie;4,5\nada;Good, Bad;0\nbob;Amélie;2\n"
JSON = [f'{{"user": "{u}", "item": "{i}", "rating": {r}}}' for u, i, r in ROWS]


def joined(separator):
    return "".join(separator.join(map(str, row)) + "\n" for row in ROWS)


SPELLINGS = {
    "clean": CLEAN,
    "no header": BODY,
    "no last line end": CLEAN.strip(),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": joined("\t"),
    "bars": joined("|"),
    "double colons": joined("::"),
    "spaces": 'ada Amélie  4.5\n  ada "Good, Bad" 0 \nbob Amélie 2\n',
    "decimal commas": SEMICOLONS,
    "decimal commas, no header": SEMICOLONS.partition("\n")[2],
    "decimal commas between spaces": "user item rating\nada Amélie 4,5\n"
    'ada "Good, Bad" 0,0\nbob Amélie 2,0\n',
    "a line for Excel": "sep=;\n" + SEMICOLONS,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows encoding": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.encode("utf-16"),
    "separate accents": CLEAN.replace("é", unicodedata.normalize("NFD", "é"), 1),
    "no-break space": CLEAN.replace("d, B", "d,\xa0B"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "title": "Ratings, spring\n\n" + CLEAN,
    "padded title": "Ratings,,\nExported,2024-01-01,\n,,\n" + CLEAN,
    "comments": "# export\n" + BODY + "# end, at last, really\n",
    "empty rows": CLEAN.replace("0\n", "0\n\n  \n,,\n") + "\n\n",
    "total": CLEAN + "Total,3,6.5\n",
    "header twice": CLEAN.replace("bob", "user,item,rating\nbob"),
    "spaces after commas": CLEAN.replace(",", ", ").replace(",  ", ", "),
    "commas after the rows": CLEAN.partition("\n")[0] + "\n" + BODY.replace("\n", ",\n"),
    "other names": "Customer ID,Product,Stars (0-5)\n" + BODY,
    "unknown names": "wer,was,wie\n" + BODY,
    "other order": 'RATING,Item,User\n4.5,Amélie,ada\n0,"Good, Bad",ada\n2,Amélie,bob\n',
    "row numbers": '#,user,item,rating\n1,ada,Amélie,4.5\n2,ada,"Good, Bad",0\n3,bob,Amélie,2\n',
    "R's row labels": 'user item rating\n1 ada Amélie 4.5\n2 ada "Good, Bad" 0\n3 bob Amélie 2\n',
    "a review": 'user,item,rating,review\nada,Amélie,4.5,"so,\nso, so, good, yes"\n'
    'ada,"Good, Bad",0,12" of dross\nbob,Amélie,2,\n',
    "json lines": "\n".join(JSON) + "\n\n",
    "json": "[\n" + ",\n".join(JSON) + "]",
    "matrix": 'user,Amélie,"Good, Bad"\nada,4.5,0\nbob,2,na\n',
    "matrix with an empty corner": ";Amélie;Good, Bad\nada;4,5;0\nbob;2;\n",
    "matrix by item": 'film,ada,bob\nAmélie,4.5,2\n"Good, Bad",0,\n',
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_ratings(read, spelling):
    assert edges(read(SPELLINGS[spelling])) == RATINGS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("user,item,rating\n", "has a header but no rows"),
        ("user\nada\n", "only one column"),
        ("Title\n\n" + CLEAN + "\ncy,Dune,lots\n", "line 8: 'lots' in column 'rating' is not a"),
        (CLEAN + ",Dune,1\ncy,Dune,inf\n", "line 6: 'inf' in column 'rating' is infinite"),
        (CLEAN + "cy,Dune\n", "line 5: expected 3 cells, found 2"),
        (CLEAN + "cy,Good, Bad,3\n", "line 5: expected 3 cells, found 4"),
        ("user,item,rating\nada,Dune,4\nbob;Heat;3\n", "line 3: expected 3 cells, found 1"),
        ("user,item,rating\nnonsense\n", "line 2: expected 3 cells, found 1"),
        ("1,2\n1,3,4\n2,3,4\n", "line 1: expected 3 cells"),
        ("1,2,lots\n1,3,4\n2,3,4\n", "line 1: 'lots'"),
        ('user,item\nada,"Dune\nbob,Heat\n', "line 2: a quotation mark is not closed"),
        ('user,item\nada,"Dune\nbob,Heat\ncy,"Up\n', "line 2: a quotation mark is not closed"),
        ("user,item,rating\nada,Dune,good\n", "list them in scale="),
        ("user,item,rating\nada,Dune,\n", "column 'rating' is empty"),
        (JSON[0] + "\n\n{oops\n", "line 3: not valid JSON"),
        (JSON[0] + "\n[1]\n", "line 2: expected a JSON object"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cannot read"),
        (b"PAR1 and no more", "cannot read"),
        (b"PK\x03\x04 and no more", "damaged workbook"),
        (bytes(range(256)), "is not text"),
        ("user,item\nada,Dune\n".encode("utf-16-le"), "no byte-order mark"),
    ],
)
def test_a_bad_file_gets_one_line_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message) as error:
        read(content)
    assert "ratings.csv" in str(error.value)
    assert "\n" not in str(error.value)


def test_a_wrong_path_is_named(saved):
    folder = saved(CLEAN).parent
    with pytest.raises(InputError, match=r"no file .*rating\.csv; did you mean 'ratings.csv'"):
        RatingGraph.read(folder / "rating.csv")
    (folder / "empty").mkdir()
    with pytest.raises(InputError, match="cannot read"):
        RatingGraph.read(folder / "empty")


def test_every_row_that_is_left_out_is_reported(read):
    graph = read("Spring\n" + CLEAN + ",Dune,1\nNA,Dune,2\ncy,,3\ndi,Heat,n/a\n")
    assert graph.notes[1:] == (
        "Left out what stands above the table, which starts on line 2.",
        "Left out 2 rows with no user.",
        "Left out 1 row with no item.",
        "Left out 1 row with no rating.",
    )
    assert edges(graph) == RATINGS
    assert list(graph.users) == ["ada", "bob", "di"]
    assert list(graph.items) == ["Amélie", "Good, Bad", "Heat"]


def test_an_accent_far_down_still_tells_the_encoding(read):
    content = "user,item\n" + "ada,Dune\n" * 20_000 + "bob,Léon\n"
    for encoding in ("utf-8", "cp1252", "utf-16"):
        assert list(read(content.encode(encoding)).items) == ["Dune", "Léon"]


def test_blocks_keep_line_numbers_and_one_type_of_id(read, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 16)
    content = "user,item,rating\n" + "7,8,3\n" * 210 + '\n007,"two\nlines",4\n' + "9,8,3\n" * 9
    assert edges(read(content)) == {("7", "8"): 3, ("007", "two\nlines"): 4, ("9", "8"): 3}
    with pytest.raises(InputError, match="line 224: 'x'"):
        read(content + "9,8,x\n")


def test_parquet(tmp_path):
    frame = pd.DataFrame(ROWS, columns=["user", "item", "rating"], index=[5, 3, 9])
    frame.astype({"item": "category"}).to_parquet(tmp_path / "ratings.bin")
    assert edges(RatingGraph.read(tmp_path / "ratings.bin")) == RATINGS


def test_a_workbook_is_read_from_the_sheet_that_has_ratings(tmp_path):
    book, path = Workbook(), tmp_path / "shop.xlsx"
    book.active.append(["Made by", "the shop"])
    sheet = book.create_sheet("Spring")
    for row in [("Ratings",), (), ("User", "Item", "Rating"), *ROWS]:
        sheet.append((None, *row))
    book.save(path)
    assert edges(RatingGraph.read(path)) == RATINGS

    autumn = book.copy_worksheet(sheet)
    autumn.title, autumn["D5"] = "Autumn", "lots"
    book.save(path)
    assert edges(RatingGraph.read(path, sheet=2)) == RATINGS
    with pytest.raises(InputError, match="has sheets Spring, Autumn; pick one by sheet="):
        RatingGraph.read(path)
    with pytest.raises(InputError, match="row 5: 'lots'"):
        RatingGraph.read(path, sheet="autumn")


def test_a_stray_cell_in_a_workbook_is_harmless_or_named(tmp_path):
    book, path = Workbook(), tmp_path / "shop.xlsx"
    for row in [("User", "Item", "Rating"), *ROWS]:
        book.active.append(row)
    book.active["C20000"] = " "
    book.save(path)
    assert edges(RatingGraph.read(path)) == RATINGS
    book.active["XFD1048576"] = " "
    book.save(path)
    with pytest.raises(InputError, match="row 1,048,576 and one in column 16,384, has more empty"):
        RatingGraph.read(path)


def test_importing_the_readers_loads_no_table_library():
    code = "import sys, graphcf.read; print({'pandas', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
