"""An output costs nobody their data, survives a crash, and keeps text as text."""

import csv
import io
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import graphcf
from graphcf import InputError
from graphcf.files.archive import read_archive, write_archive
from graphcf.files.atomic import replacing
from graphcf.files.export import write_csv, write_json, write_table
from tests.read.edges import CLEAN, ROWS

LISTS = [{"user": ["ada"], "rank": [1], "item": ["Dune"], "score": [0.5]}]


@pytest.mark.parametrize(
    "content", [CLEAN, "user,item,score\nada,Up,1\n", b"SQLite format 3\0\xff"]
)
def test_another_kind_of_file_is_not_replaced(saved, content):
    path = saved(content)
    before = path.read_bytes()
    with pytest.raises(InputError, match="exists and is not a model file"):
        graphcf.Popular().fit(ROWS).save(path)
    with pytest.raises(InputError, match="exists and is not a table of recommendations"):
        write_table(LISTS, path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", ["all.csv", "all.csv.gz", "all.parquet"])
def test_a_table_of_recommendations_is_replaced(tmp_path, name):
    write_table(LISTS, tmp_path / name)
    write_table([LISTS[0] | {"item": ["Heat"]}], tmp_path / name)
    assert list(graphcf.RatingGraph.read(tmp_path / name).items) == ["Heat"]


@pytest.mark.parametrize("mapped", [False, True])
def test_a_loaded_model_outlives_a_copy_over_its_file(tmp_path, mapped):
    path, other = tmp_path / "home.graphcf", tmp_path / "other.graphcf"
    graphcf.Popular().fit(ROWS).save(path)
    write_archive(other, {}, [])
    model = graphcf.load(path, mapped=mapped)
    before = model.recommend("bob"), model.graph.ratings_of("ada")
    shutil.copyfile(other, path)
    assert (model.recommend("bob"), model.graph.ratings_of("ada")) == before


@pytest.mark.parametrize("version", [1, 2, 3])
def test_every_version_of_the_container_opens(tmp_path, version):
    path = tmp_path / "home.graphcf"
    write_archive(path, {"a": 1}, [np.arange(3)])
    data = path.read_bytes()
    assert data[8] == 3
    path.write_bytes(data[:8] + bytes([version]) + data[9:])
    _, _, content, (array,) = read_archive(path)
    assert (content, array.tolist()) == ({"a": 1}, [0, 1, 2])


def test_the_next_write_clears_the_draft_of_a_killed_one(tmp_path):
    path = tmp_path / "home[1].txt"
    code = "import os, sys; from graphcf.files.atomic import replacing\n"
    code += "with replacing(sys.argv[1]): os._exit(9)"
    assert subprocess.run([sys.executable, "-c", code, path], check=False).returncode == 9
    assert len(list(tmp_path.iterdir())) == 1
    with replacing(path) as first:
        first.write_text("first")
        with replacing(path) as second:  # a draft that is in use stays
            second.write_text("second")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "first")


def test_the_file_is_synced_before_it_is_in_place_and_its_folder_after(tmp_path, monkeypatch):
    path, synced = tmp_path / "home.txt", []
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, path.exists())))
    with replacing(path) as draft:
        draft.write_text("whole")
    assert synced == [(path.stat().st_ino, False), (tmp_path.stat().st_ino, True)]


def test_text_stays_text(tmp_path):
    block = {"item": ["\x1b[2J\x9b", "=1+1", "a\rb", "抹茶"]}
    as_csv, as_json = io.StringIO(), io.StringIO()
    write_csv([block], as_csv)
    write_json([block], as_json)
    cells = [cell for (cell,) in csv.reader(as_csv.getvalue().splitlines())]
    assert cells == ["item", r"\x1b[2J\x9b", "'=1+1", r"a\rb", "抹茶"]
    assert as_json.getvalue().replace("\n", "").isprintable()
