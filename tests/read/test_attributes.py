"""Files of titles and other attributes."""

import pandas as pd
import pytest

from graphcf import InputError
from graphcf.read import read_attributes

FILMS = {
    1: {"title": "Amélie", "genres": ["Comedy", "Romance"], "price": 3.5},
    2: {"title": "1917", "genres": ["War"]},
}


@pytest.mark.parametrize(
    "content",
    [
        "movieId,title,genres,price\n1,Amélie,Comedy|Romance,3.5\n2,1917,War,\n",
        "price;genres;Name;ID\n3,5;Comedy | Romance;Amélie;1\nNA;War;1917;2\n;;;\n",
        "id,film,genres,price\n1,Amélie,Comedy|Romance,3.5\n2,1917,War,\nTotal,,,3.5\n",
        '{"id": 1, "title": "Amélie", "genres": ["Comedy", "Romance"], "price": 3.5}\n'
        '{"id": 2, "title": "1917", "genres": ["War"]}',
    ],
)
def test_titles_lists_and_numbers(saved, content):
    assert read_attributes(saved(content), "item") == FILMS


def test_a_frame():
    frame = pd.DataFrame.from_dict(FILMS, orient="index").rename_axis("sku")
    assert read_attributes(frame, "item") == FILMS


def test_columns_without_a_header_are_numbered_or_named(saved):
    path = saved('1::Amélie::Comedy|Romance\n2::"Up" Close::War\n'.encode("cp1252"))
    assert read_attributes(path, "item")[2] == {"title": '"Up" Close', "column3": ["War"]}
    named = read_attributes(path, "item", columns=["id", "name", "genres"])
    assert named[1] == {"title": "Amélie", "genres": ["Comedy", "Romance"]}


def test_titles_may_be_the_ids(saved):
    path = saved("film,genre\nDune,Sci-Fi\nHeat,Crime\n")
    assert read_attributes(path, "item") == {
        "Dune": {"genre": "Sci-Fi"},
        "Heat": {"genre": "Crime"},
    }


def test_columns_can_be_given(saved):
    path = saved("Titel,Nummer\nDune,7\n")
    assert read_attributes(path, "item", id="nummer", title=1) == {7: {"title": "Dune"}}


def test_a_postcode_keeps_its_zeros(saved):
    users = read_attributes(saved("1|24|00501\n2|53|94043\n"), "user", columns=["id", "age", "zip"])
    assert users == {1: {"age": 24, "zip": "00501"}, 2: {"age": 53, "zip": "94043"}}


def test_the_rows_of_a_recurring_id_are_gathered(saved):
    path = saved("userId,movieId,tag,timestamp\n1,7,fun,5\n2,7,long,6\n3,7,fun,7\n1,8,sad,8\n")
    assert read_attributes(path, "item") == {7: {"tag": ["fun", "long"]}, 8: {"tag": ["sad"]}}


def test_a_row_without_an_id_is_refused(saved):
    with pytest.raises(InputError, match=r"line 3, column 'title': 'Heat' .* the row has no id"):
        read_attributes(saved("id,title\n1,Dune\n,Heat\n"), "item")
