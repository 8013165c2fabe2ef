"""A catalogue's lists, dates and odd cells in `where`."""

import json
from datetime import date

import pytest

import graphcf
from graphcf import GraphcfWarning, InputError, RatingGraph
from graphcf.read import read_attributes
from tests.read.edges import EXPORTS

ORDERS = RatingGraph.read(EXPORTS / "variants-orders.csv")


def listed(catalogue, where):
    model = graphcf.Popular().fit(ORDERS.with_items(catalogue))
    return sorted(result.item for result in model.recommend(where=where))


@pytest.mark.parametrize(
    ("catalogue", "test", "expected"),
    [
        ("comma-categories.csv", "categories!=Sale", "CAP"),
        ("comma-categories.csv", "categories=Socks", "SOCK"),
        ("comma-categories.csv", "expires>=2026-01-01", "BELT CAP HAT-S"),
        ("comma-categories.csv", "expires<=2024-06-01", "SOCK"),
        ("one-odd-number.csv", "year>=2020", "CAP SOCK"),
        ("one-odd-number.csv", "year=unknown", "BELT"),
    ],
)
def test_the_right_items_are_listed(run, catalogue, test, expected):
    line = f"trending variants-orders.csv --items {catalogue} --where '{test}' --format json"
    status, out, said = run(line)
    assert status == 0, said
    assert sorted(row["item"] for row in json.loads(out)) == expected.split()


def test_a_value_that_no_item_has_gets_a_hint():
    with pytest.warns(GraphcfWarning, match="No item has 'hats' .* did you mean 'Hats'"):
        assert listed(EXPORTS / "comma-categories.csv", {"categories": "hats"}) == []


def test_dates_in_any_spelling_and_all_of_the_last_day():
    catalogue = {"CAP": {"until": "31/01/2026 18:00"}, "BELT": {"until": "01/02/2026"}}
    catalogue["SOCK"] = {"until": "never"}
    assert listed(catalogue, {"until": {"max": date(2026, 1, 31)}}) == ["CAP"]
    assert listed(catalogue, {"until": {"min": "2026-01-31T19:00"}}) == ["BELT"]


@pytest.mark.parametrize(
    ("value", "bound", "message"),
    [
        ("$3.50", 3, r"holds text, such as '\$3.50'"),
        (2024, "2024-01-01", "holds no dates, but such as '2024'"),
        ("01/02/2026", "2024-01-01", "'01/02/2026' .* is no sure date"),
        ("2026-02-01", "soon", "or dates such as"),
    ],
)
def test_a_range_that_cannot_be_applied_names_the_value(value, bound, message):
    with pytest.raises(InputError, match=message):
        listed({"CAP": {"x": value}}, {"x": {"min": bound}})


def test_a_date_that_is_set_counts_at_once():
    model = graphcf.Popular().fit(ORDERS.with_items(EXPORTS / "comma-categories.csv"))
    expired = {"expires": {"max": "2025-01-01"}}
    assert [result.item for result in model.recommend(where=expired)] == ["SOCK"]
    model.set_items({"SOCK": {"expires": "2031-01-01"}, "CAP": {"expires": "2020-01-01"}})
    assert [result.item for result in model.recommend(where=expired)] == ["CAP"]


def test_a_comma_in_a_name_or_a_text_makes_no_list(saved):
    path = saved('sku,author,notes\na,"Woolf, Virginia","Worn, torn"\nb,Homer,Fine\n')
    assert read_attributes(path, "item")["a"] == {
        "author": "Woolf, Virginia",
        "notes": "Worn, torn",
    }


def test_a_name_is_a_better_title_than_a_description():
    assert ORDERS.with_items(EXPORTS / "name-and-description.csv").title("CAP") == "Linen cap"
