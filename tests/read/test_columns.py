"""Which column is which, and what its cells mean."""

from datetime import UTC, datetime

import pytest

from graphcf import InputError
from graphcf.ids import plain_id
from tests.read.edges import CLEAN, RATINGS, edges, read_ratings

SHOP = """InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID
1,22A,RED MUG,6,2021-12-01 08:26,2.55,501.0
1,310,BLUE CUP,2,2021-12-01 08:26,3.39,501.0
2,310,damaged,1,2021-12-02 09:00,3.39,502.0
C3,310,BLUE CUP,-2,2021-12-03 10:00,3.39,501.0
4,22A,RED MUG,1,2021-12-04 11:00,2.55,
"""


def listed(name, cells, separator="\t"):
    rows = [("user", "item", name), *(("ada", f"i{n}", cell) for n, cell in enumerate(cells))]
    return "".join(separator.join(row) + "\n" for row in rows)


def test_a_shop_export_needs_no_naming(read):
    graph = read(SHOP)
    assert edges(graph) == {(501, "22A"): 6, (502, "310"): 1}
    assert graph.kind == "counts"
    assert graph.title("310") == "BLUE CUP"


def test_columns_are_given_by_name_or_number(read):
    graph = read(SHOP, user="invoiceno", item=3, rating=False, time="none")
    assert graph.ratings_of("1") == {"BLUE CUP": 1, "RED MUG": 1}
    assert (graph.kind, graph.times) == ("unary", None)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (SHOP, {"user": "Customer"}, "no column 'Customer'; did you mean 'CustomerID'"),
        (",10,4\n1,11,3\n2,12,5\n", {}, "may be a matrix"),
        (SHOP, {"rating": 0}, "numbered 1 to 7"),
        (SHOP, {"user": 2, "item": 2}, "one column twice"),
        (SHOP, {"seperator": ","}, "did you mean 'separator'"),
        (SHOP, {"dates": "dmy"}, "'day-first' or 'month-first'"),
        (SHOP.replace("CustomerID", "Kunde"), {}, r"no user column .* \(--user-column\)"),
        (SHOP.replace("Quantity", "Menge"), {}, "may have amounts in column 'Menge'"),
        ("user,artist_id,track_id\n1,2,3\n", {}, r"2 \('artist_id'\) or 3 \('track_id'\); give"),
        ("user,p,q\n" + "".join(f"{n},{n},1\n" for n in range(30)), {}, "may be a matrix"),
    ],
)
def test_doubt_about_columns_names_the_option(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_a_first_row_that_may_be_a_header_is_reported(read):
    content = "wer,was\nada,Dune\n"
    assert "Read line 1 as data" in read(content).notes[1]
    assert edges(read(content, header=True)) == {("ada", "Dune"): 1}
    assert len(edges(read("user,item\nada,Dune\n", header=False))) == 2


def test_columns_without_a_header_can_be_named(read):
    graph = read("5,Dune,ada\n", columns=["rating", "item", "user"])
    assert edges(graph) == {("ada", "Dune"): 5}


def test_a_third_column_of_times_is_not_a_rating(read):
    graph = read("1,2,881250949\n1,3,881250950\n")
    assert (graph.kind, graph.times.tolist()) == ("unary", [881250949, 881250950])


def test_a_price_is_not_a_rating(read):
    assert read("user,item,price\nada,mug,2.5\n").kind == "unary"


def test_context_and_a_time_of_day(saved):
    path = saved("user,item,rating,Time\nada,Dune,4,Weekend\nada,Dune,2,NA\n")
    assert read_ratings(path).times is None
    context = read_ratings(path, context=["time"]).context["time"]
    assert (context.labels, context.codes.tolist()) == (["Weekend"], [0, -1])


def test_a_bare_matrix_counts_from_one(read):
    graph = read("0,1,0,1,1\n,,,,\n1,,1,na,0\n0,,,,\n")
    assert graph.ratings_of(1) == {1: 0, 2: 1, 3: 0, 4: 1, 5: 1}
    assert [graph.ratings_of(user) for user in (2, 3, 4)] == [{}, {1: 1, 3: 1, 5: 0}, {1: 0}]


def test_a_matrix_may_have_numbers_as_ids(read):
    graph = read("user,10,20,30,Total\n7,5,,,5\n8,,1,,1\n")
    assert edges(graph) == {(7, 10): 5, (8, 20): 1}
    assert list(graph.items) == [10, 20, 30]


def test_wide_settles_a_narrow_table(read):
    assert edges(read("1,2,3\n1,4,5\n")) == {(1, 2): 3, (1, 4): 5}
    assert read("1,2,3\n1,4,5\n", wide=True).ratings_of(2) == {1: 1, 2: 4, 3: 5}


@pytest.mark.parametrize(
    ("cells", "ids"),
    [
        (["10", "9", "-1"], [-1, 9, 10]),
        (["17850.0", "17850", " 3 "], [3, 17850]),
        (['"17850,0"', '"3,00"'], [3, 17850]),
        (['"1,000"', "1"], ["1", "1,000"]),
        (["007", "7"], ["007", "7"]),
        (["1e3", "2.0"], ["1e3", "2.0"]),
        (["9007199254740993", "9007199254740992"], [2**53, 2**53 + 1]),
        ([str(2**63), "1"], ["1", str(2**63)]),
        (["Nan", "None", "#1"], ["#1", "Nan", "None"]),
    ],
)
def test_ids_are_integers_only_if_all_are_plain_ones(read, cells, ids):
    assert list(read("user,item\n" + "".join(f"{cell},x\n" for cell in cells)).users) == ids


def test_plain_id():
    values = [7, "7", 7.0, "7.00", "+7", "٧", 7.5, -(2**63), 2**63]
    assert list(map(plain_id, values)) == [7, 7, 7, 7, "+7", "٧", "7.5", -(2**63), str(2**63)]


@pytest.mark.parametrize(
    ("cells", "options", "numbers"),
    [
        (["4.5", "1e1", "+2", "−1", "３", ".5"], {}, [4.5, 10, 2, -1, 3, 0.5]),
        (["1,234.5", "1,200"], {}, [1234.5, 1200]),
        (["1.234,5", "1.200", "2\xa0000"], {}, [1234.5, 1200, 2000]),
        (["0,125", "1,200"], {}, [0.125, 1.2]),
        (["1.200"], {}, [1.2]),
        (["1,200"], {"decimal": "."}, [1200]),
        (["1,200"], {"decimal": ","}, [1.2]),
        (["TRUE", "false", "Yes", "NULL"], {}, [1, 0, 1]),
        (["Lots", "none", "2", ""], {"words": ["none", "some", "lots"]}, [3, 1, 2]),
    ],
)
def test_numbers(saved, cells, options, numbers):
    assert read_ratings(saved(listed("rating", cells)), **options).values.tolist() == numbers


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (listed("rating", ["3", "1,200"]), {}, "line 3: '1,200' .* give decimal="),
        (listed("rating", ["1.200"], ";"), {}, "give decimal="),
        (listed("rating", ["4.5", "3.5", "2,5"]), {}, "line 4: '2,5' .* not a number"),
        (listed("rating", ["god"]), {"scale": ["bad", "good"]}, "not on the scale bad, good"),
        (listed("date", ["01/02/2024"]), {}, "line 2: '01/02/2024' .* set dates="),
        (listed("date", ["13/02/2024", "02/14/2024"]), {}, "line 3: .* not a day-first date"),
        (listed("date", ["2024-02-01", "2024-02-31"]), {}, "line 3: .* not a date"),
        (listed("date", ["2024-02-01", "today"]), {}, "line 3: .* not a date"),
    ],
)
def test_doubt_about_a_cell_names_its_line(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024-01-31"],
        ["2024-02-01T01:00:00+01:00", "2024-01-31T00:00:00Z"],
        ["2024-02-01T00:00:00Z", "2024-01-31 00:00"],
        ["01/02/2024", "31/01/2024"],
        ["2/1/24 12:00 AM", "1/31/24 12:00 AM"],
        ["01.02.2024 00:00", "31.01.2024 00:00"],
        ["2024/02/01", "2024/01/31"],
        ["1 Feb 2024", "January 31, 2024"],
        ["01-Feb-24", "31-Jan-24"],
        ["20240201", "20240131"],
        ["45323", "45322"],
        ["1706745600", "1706659200"],
        ["1706745600000", "1706659200000"],
    ],
)
def test_dates(saved, cells):
    days = [datetime(2024, *day, tzinfo=UTC).timestamp() for day in [(2, 1), (1, 31)]]
    times = read_ratings(saved(listed("date", [*cells, "NA"]))).times
    assert times == pytest.approx([*days, float("nan")], abs=0, nan_ok=True)


@pytest.mark.parametrize(("dates", "latest"), [("day-first", 1), ("month-first", 5)])
def test_the_order_of_dates_decides_which_rating_is_the_latest(read, dates, latest):
    content = "user,item,rating,date\nada,Dune,1,01/02/2024\nada,Dune,5,02/01/2024\n"
    assert edges(read(content, dates=dates)) == {("ada", "Dune"): latest}


def test_a_time_of_day_is_added_to_its_date(read):
    content = "user,item,rating,date,time\na,x,1,1970-01-02,6:00 PM\na,x,5,1970-01-02,9:00 AM\n"
    graph = read(content)
    assert (edges(graph), graph.times.tolist()) == ({("a", "x"): 1}, [(24 + 18) * 3600])


def test_an_id_that_is_also_a_usual_name_makes_no_header(read):
    assert edges(read("user,book,5\nuser,film,3\n")) == {("user", "book"): 5, ("user", "film"): 3}


def test_a_separator_can_be_given(read):
    assert edges(read(CLEAN.replace(",", "~").replace("~ ", ", "), separator="~")) == RATINGS
