"""Public data sets are read with nothing named, to the sizes that their publishers state."""

import pytest

from graphcf.read import read_attributes
from tests.datasets import data_file
from tests.read.edges import read_ratings


@pytest.mark.parametrize(
    ("name", "rows", "users", "has_times"),
    [
        ("ml-100k/u.data", 100_000, 943, True),
        ("ml-1m/train.csv.gz", 800_167, 6040, False),
        ("ml-latest-small/ratings.csv", 100_836, 610, True),
        ("gowalla/train.csv.gz", 810_128, 29_858, False),
        ("online-retail/online_retail.csv.gz", 541_909, 4372, True),
        ("filmtrust/ratings.txt", 35_497, 1508, False),
        ("frcsub/data.txt", 536 * 20, 536, False),
        ("depaulmovie/ratings.txt", 5043, 97, False),
    ],
)
def test_ratings(name, rows, users, has_times):
    records = read_ratings(data_file(name))
    assert (len(records.users.codes), len(records.users.labels)) == (rows, users)
    assert (records.times is not None) == has_times


@pytest.mark.parametrize(
    ("name", "side", "ids", "has_titles"),
    [
        ("ml-100k/u.item", "item", 1682, True),
        ("ml-100k/u.user", "user", 943, False),
        ("ml-1m/movies.dat", "item", 3883, True),
        ("ml-latest-small/movies.csv", "item", 9742, True),
        ("foursquare/FoursquareLocation.txt", "item", 5596, False),
        ("frcsub/q.txt", "item", 20, False),
    ],
)
def test_attributes(name, side, ids, has_titles):
    attributes = read_attributes(data_file(name), side)
    titles = "".join(values.get("title", "") for values in attributes.values())
    assert (len(attributes), "é" in titles) == (ids, has_titles)
