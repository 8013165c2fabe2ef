"""The second night guesses nothing."""

import json
from pathlib import Path

import graphcf
from graphcf import RatingGraph
from tests.read.edges import edges


def night(content):
    Path("day.csv").write_text(content)
    return "day.csv"


def test_the_roles_hold_when_the_values_would_suggest_others(fit):
    header = "customer_id,session_id,sku\n"
    fit(night(header + "a,s1,x\nb,s2,x\n"))
    second = night(header + "a,s1,x\nb,s2,x\n,s3,y\n,s4,y\n")
    assert list(RatingGraph.read(second).users) == ["s1", "s2", "s3", "s4"]
    assert list(fit(second).users) == ["a", "b"]


def test_the_order_of_dates_and_the_decimal_mark_hold(fit):
    fit(night("user;item;qty;date\na;x;2,5;01/25/2024\n"))
    graph = fit(night("user;item;qty;date\na;x;1,200;02/01/2024\n"))
    assert (edges(graph), graph.times.tolist()) == ({("a", "x"): 1.2}, [1706745600])


def test_the_guests_customer_holds_on_a_quiet_day(fit):
    header = "order_id,customer_id,sku\n1,7,tea\n"
    fit(night(header + "".join(f"{n},0,jam\n" for n in range(2, 9))))
    quiet = header + "".join(f"{n},7,jam\n" for n in range(2, 8)) + "9,0,jam\n"
    assert list(fit(night(quiet)).users) == [7]


def test_columns_may_move_but_not_change(fit, refusal):
    fit(night("wer,was\na,x\nb,x\n") + " --header")
    assert edges(fit(night("was,wer\nx,a\nx,b\n"))) == {("a", "x"): 1, ("b", "x"): 1}
    before = Path("m.graphcf").read_bytes()
    said = refusal(night("wer,sku,stars\na,x,4\nb,x,5\n"))
    assert "('was' went and 'sku', 'stars' came); if that is meant" in said
    assert Path("m.graphcf").read_bytes() == before
    assert "(--guess)" in said
    assert fit("day.csv --guess").scale == fit("day.csv").scale == (1, 5)


def test_a_new_option_is_a_new_decision_and_a_repeated_one_is_not(fit, refusal):
    fit(night("user,item,sku\na,x,p\n") + " --user-column user")
    assert list(fit("day.csv --item-column sku").items) == ["p"]
    assert "'more' came" in refusal(night("user,item,sku,more\na,x,p,q\n") + " --item-column sku")


def test_a_query_over_the_source_is_kept_for_the_next_file(fit):
    fit(night("user,item\na,x\nbot,x\n") + " --sql \"FROM source WHERE user <> 'bot'\"")
    Path("next.csv").write_text("user,item\na,x\nb,x\nbot,x\n")
    assert list(fit("next.csv").users) == ["a", "b"]


def test_it_is_plain_data_that_info_shows(run, fit):
    reading = fit("order-status.csv").reading
    assert json.loads(json.dumps(reading)) == reading
    shown = json.loads(run("info m.graphcf --format json")[1])["reading"]
    assert (shown["item"], shown["unused"]) == (
        "SKU",
        ["Item #", "Quantity (- Refund)", "Item Cost"],
    )
    assert ["user", "Email", "(Billing)"] in map(str.split, run("info m.graphcf")[1].splitlines())


def test_a_day_that_is_added_is_read_as_the_history_was(fit, refusal):
    fit(night("user,item,rating,date\na,x,9,25/01/2024\nb,x,2,26/01/2024\n"))
    graph = fit(night("user,item,rating,date\nc,x,4,01/02/2024\n") + " --add")
    assert (graph.scale, len(graph.users), graph.times.max()) == ((1, 10), 3, 1706745600)
    assert "'date' went" in refusal(night("user,item,rating\nd,x,4\n") + " --add")


def test_edges_may_follow_a_file(fit):
    fit(night("user,item\na,x\n"))
    assert len(graphcf.refit([("a", "x"), ("b", "x")], "m.graphcf").graph.users) == 2
