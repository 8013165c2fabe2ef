"""A year that ends the titles is an attribute."""

import pytest

from graphcf.read import read_attributes


@pytest.mark.parametrize(
    ("rows", "years"),
    [
        ("id,title|1,Up (2009)|2,1917 (2019) |3,2001", [2009, 2019, None]),
        ("id,title|1,Diary (2024)|2,Mug|3,Screws (1000)", [None, None, None]),
        ("id,title,year|1,Up (2009),2010|2,Heat (1995),", [2010, None]),
    ],
)
def test_a_year_is_taken_if_most_titles_have_one_and_no_column_does(saved, rows, years):
    items = read_attributes(saved(rows.replace("|", "\n")), "item")
    assert [attributes.get("year") for attributes in items.values()] == years
