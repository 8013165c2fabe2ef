"""What the commands write, and what they refuse to write over."""

import csv
from contextlib import closing
from pathlib import Path

import pytest

import graphcf
from graphcf.events.changes import Event
from graphcf.store import LiveModel


@pytest.mark.parametrize(
    "line",
    [
        "fit ratings.csv -o films.csv",
        "fit ratings.csv -o ratings.csv",
        "fit ratings.csv -o m.graphcf.journal",
        "recommend ratings.csv --all -o films.csv",
        "recommend m.graphcf --all -o ratings.csv",
        "recommend m.graphcf --all -o m.graphcf",
    ],
)
def test_an_output_replaces_only_its_own_kind_and_says_so_before_the_work(do, run, line):
    do("fit ratings.csv -o m.graphcf --method popular")
    with closing(LiveModel("m.graphcf")) as server:
        server.apply([Event(user="ada", item="Up", time=1.8e9, rating=5)])
    target = Path(line.split()[-1])
    before = target.read_bytes()
    status, _, said = run(line)
    assert (status, said.count("\n"), target.read_bytes()) == (2, 1, before)


def test_lists_for_an_email_have_titles_and_sentences(do, shop):
    for _ in range(2):  # the second replaces the first
        do(f"recommend {shop} --all --sentences -n 2 -o lists.csv")
    with Path("lists.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["user"] == "c08"]
    expected = graphcf.load(shop).recommend("c08", 2)
    assert [(row["title"], row["sentence"]) for row in rows] == [
        (one.title, one.sentence) for one in expected
    ]


@pytest.mark.parametrize("format", ["table", "csv", "json"])
@pytest.mark.parametrize("question", ["recommend day.csv --all", "trending day.csv"])
def test_no_id_reaches_a_terminal_as_a_command(run, write, question, format):
    write("day.csv", "user,item / a,x / b,x / b,y\x1b[2J\u202e / c,=1+1")
    status, out, said = run(f"{question} --format {format}")
    assert (status, "[2J" in out) == (0, True)
    assert not {"\x1b", "\u202e"} & set(out + said)
    assert format != "csv" or "'=1+1" in out


def test_one_line_says_what_was_read(run):
    status, out, said = run("info ratings.csv")
    assert (status, said.count("\n"), said.startswith("Read "), "Read" in out) == (
        0,
        1,
        True,
        False,
    )
