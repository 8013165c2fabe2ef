"""Data that is no list of rows, and tables in other containers."""

import bz2
import gzip
import io
import zipfile

import pandas as pd
import pytest
from scipy.io import mmwrite
from scipy.sparse import coo_array

from graphcf import InputError, RatingGraph
from tests.read.edges import CLEAN, FILES, RATINGS, ROWS, edges, sizes

FRAME = pd.DataFrame(ROWS, columns=["user", "item", "rating"])
BASKETS = [line.split(",") for line in (FILES / "baskets.csv").read_text().split()]
BOUGHT = {(number, item): 1 for number, items in enumerate(BASKETS, 1) for item in items}


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("onehot.csv", (10, 5, 20)),
        ("baskets.csv", (10, 5, 23)),
        ("adjacency.txt", (10, 7, 25)),
        ("sizes_line.mtx", (6, 5, 12)),
        ("atomic.inter", (6, 5, 12)),
    ],
)
def test_sizes(name, expected):
    assert sizes(RatingGraph.read(FILES / name)) == expected


@pytest.mark.parametrize(
    "lines",
    [
        [",".join(items) for items in BASKETS],
        ["sep=,", "Till 4", "", *(",".join(items) for items in BASKETS)],
        [";".join([*items, "", "", ""][:4]) for items in BASKETS],
        [", ".join(f'"{item}"' for item in items) for items in BASKETS],
        ["Item(s),Item 1,Item 2,Item 3,Item 4"]
        + [",".join([str(len(items)), *items, "", "", ""][:5]) for items in BASKETS],
    ],
)
def test_one_basket_a_line(read, lines):
    graph = read("\n".join(lines))
    assert edges(graph) == BOUGHT
    assert graph.notes[0].startswith("Read each line as a basket")


def test_baskets_of_items_with_spaces_in_their_names(read):
    content = "\n".join(",".join(f"best {item} here" for item in items) for items in BASKETS)
    assert edges(read(content)) == {(n, f"best {item} here"): 1 for n, item in BOUGHT}


def test_lines_that_may_be_either_name_the_option(read):
    content = "7 1 2\n3 2\n5 1 2 4\n"
    with pytest.raises(InputError, match=r"lines of 2 to 4 cells.*--lines baskets"):
        read(content)
    assert read(content, lines="adjacency").ratings_of(7) == {1: 1, 2: 1}
    assert read(content, lines="baskets").ratings_of(2) == {3: 1, 2: 1}


def test_one_hot_baskets_as_a_frame():
    frame = pd.crosstab(*map(pd.Series, zip(*BOUGHT, strict=True))).rename_axis("order_id")
    for form in (frame, frame > 0, (frame > 0).reset_index(drop=True)):
        assert edges(RatingGraph.from_frame(form)) == BOUGHT


def test_the_zeros_of_a_filled_pivot_are_gaps(read):
    ratings = {("ada", "x"): 5, ("ada", "y"): 3, ("bo", "z"): 4, ("cy", "x"): 1}
    pivot = pd.Series(ratings).rename_axis(["user", "item"]).unstack().fillna(0)
    for graph in (RatingGraph.from_frame(pivot), read(pivot.to_csv())):
        assert (edges(graph), graph.scale) == (ratings, (1, 5))
        assert "set unrated=" in graph.notes[1]
    assert RatingGraph.from_frame(pivot, unrated="none").matrix.nnz == 9


def test_a_student_s_zeros_are_wrong_answers(read):
    graph = read("student,q1,q2,q3,q4\nada,0,0,0,1\nbo,0,1,0,0\n")
    assert (graph.kind, graph.matrix.nnz) == ("binary", 8)


def test_a_bad_cell_of_a_matrix_is_named(read):
    with pytest.raises(InputError, match="line 3, column 'y': 'x5' is not a number"):
        read("user,x,y\nada,1,2\nbo,,x5\ncy,4,3\n", wide=True)


def test_recbole_s_catalogue():
    graph = RatingGraph.read(FILES / "atomic.inter").with_items(FILES / "atomic.item")
    expected = {"title": "The Tea Film", "release_year": 2000, "class": ["Drama", "Comedy"]}
    assert graph.item_attributes[1] == expected


def test_a_symmetric_matrix_market_file_gives_both_halves(tmp_path, read):
    mmwrite(tmp_path / "m.mtx", coo_array([[5, 2], [2, 0]]), symmetry="symmetric")
    content = (tmp_path / "m.mtx").read_bytes()
    assert edges(read(gzip.compress(content))) == {(1, 1): 5, (1, 2): 2, (2, 1): 2}
    with pytest.raises(InputError, match="not a valid Matrix Market file"):
        read(content.replace(b"2 2 2", b"2 2 9"))


def test_packed_tables(read):
    assert edges(read(bz2.compress(CLEAN.encode(), 1))) == RATINGS
    beside = {"__MACOSX/._r.csv": "x", "data/": "", "data/README.txt": "x", "data/r.csv": CLEAN}
    assert edges(read(zipped(beside))) == RATINGS
    assert edges(read(zipped({"r.parquet": FRAME.to_parquet()}))) == RATINGS
    with pytest.raises(InputError, match=r"holds 2 files \('a.csv', 'b.csv'\)"):
        read(zipped({"a.csv": CLEAN, "b.csv": CLEAN}))


def test_a_parquet_folder_and_feather(tmp_path):
    FRAME.to_parquet(tmp_path / "parts", partition_cols=["user"])
    (tmp_path / "parts" / "_SUCCESS").touch()
    FRAME.to_feather(tmp_path / "ratings.feather")
    for name in ("parts", "ratings.feather"):
        assert edges(RatingGraph.read(tmp_path / name)) == RATINGS


@pytest.mark.parametrize("cell", ['"% off"', "% off", '"# 1"'])
def test_a_row_that_starts_like_a_comment_is_a_row(read, cell):
    for content in (
        f"item,user,rating\n{cell},ada,4\n",
        f"item,user,rating\nx,bo,1\n{cell},ada,4\n",
    ):
        assert read(content + "# the end, at, last\n").ratings_of("ada") == {cell.strip('"'): 4}


def test_a_header_may_be_a_comment(read):
    assert edges(read("% bip weighted\n# item user rating\nx ada 4\n")) == {("ada", "x"): 4}


def test_one_nested_json_object_is_no_table(read):
    with pytest.raises(InputError, match="one nested object"):
        read(FRAME.to_json())
