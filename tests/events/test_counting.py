"""What happened once counts once: in both homes, through Python, HTTP and the Cypher files."""

from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import graphcf
from tests.events.customer import LONG_AGO
from tests.events.homes import InNeo4j, Scripts, ServedFile, fit, graph_of
from tests.events.oracle import DAY, HOUR

INPUTS = Path(__file__).parent / "inputs"


@pytest.mark.parametrize("names", [{"id": 4}, {"basket": "#1001"}], ids=str)
def test_the_export_may_know_a_purchase_by_another_name(customer, names):
    time = customer.record(id="uuid-1", basket="1001")
    customer.export(customer.line(1, time, **names))
    assert customer.has == {"mug": 1}


@pytest.mark.parametrize(("zone", "unit"), [(2, 1), (-8, 1), (10, DAY), (14, DAY)])
def test_the_export_may_be_in_local_time_or_give_dates_and_lack_the_views(customer, zone, unit):
    customer.record(item="tea", event="view")
    time = customer.record(2)
    customer.export(customer.line(2, (time + zone * HOUR) // unit * unit))
    assert customer.has == {"mug": 2, "tea": 1}


def test_six_purchases_may_be_one_line_of_the_export(customer):
    times = [customer.record() for _ in range(6)]
    customer.export(customer.line(6, times[-1]))
    assert customer.has == {"mug": 6}


def test_the_export_corrects_an_amount(customer):
    customer.export(customer.line(2, customer.record(3)))
    assert customer.has == {"mug": 2}


def test_a_credit_note_is_the_live_return(customer):
    bought, returned = customer.record(3), customer.record(1, event="return")
    customer.export(customer.line(3, bought), customer.line(-1, returned, basket="C1"))
    assert customer.has == {"mug": 2}


def test_orders_may_be_numbered_per_user(customer):
    time = customer.record(basket=1)
    another = customer.line(1, time, basket=1, user=f"friend of {customer.id}", item="tea")
    customer.export(customer.line(1, time, basket=1), another)
    assert customer.has == {"mug": 1}


def test_a_retry_after_two_exports_counts_once(customer):
    line = customer.line(2, customer.record(2, id="uuid-1"))
    for _ in range(2):
        customer.clock.wait(DAY)
        customer.export(line)
    customer.record(2, id="uuid-1")
    assert customer.has == {"mug": 2}


def test_a_purchase_that_no_export_holds_goes_on_counting(customer):
    customer.export(old := customer.line(20, customer.record(20)))
    customer.clock.wait(27 * HOUR)
    customer.record(2)
    customer.clock.wait(40 * DAY)
    customer.export(old)
    assert customer.has == {"mug": 22}


@pytest.mark.parametrize("hour", [9, 15])
def test_a_purchase_after_a_removal_survives_an_export_of_that_date(customer, hour):
    customer.clock.go_to(hour)
    customer.record(5, time=LONG_AGO)
    customer.unrate()
    customer.export(customer.line(2, customer.record(2) // DAY * DAY))
    assert customer.has == {"mug": 2}


def test_a_removed_total_counts_whole_again_once_it_changes(customer):
    customer.export(customer.line(20, None))
    customer.unrate()
    customer.export(customer.line(20, None))
    assert customer.has == {}
    customer.export(customer.line(21, None))
    assert customer.has == {"mug": 21}


@pytest.mark.parametrize(("total", "expected"), [(20, 22), (22, 22), (72, 72)])
def test_a_changed_total_replaces_the_live_events_before_it(customer, total, expected):
    customer.export(customer.line(20, None))
    customer.record(2)
    customer.export(customer.line(total, None))
    assert customer.has == {"mug": expected}


def test_a_return_may_have_its_purchases_id_and_a_basket_tells_a_retry(customer):
    customer.record(3, id="order-1")
    customer.record(1, id="order-1", event="return")
    for _ in range(2):
        customer.record(2, item="tea", basket="order-2")
    assert customer.has == {"mug": 2, "tea": 2}


def test_a_return_cancels_only_what_came_before_it(customer):
    customer.export(customer.line(-12, LONG_AGO))
    customer.record(1)
    assert customer.has == {"mug": 1}


def test_a_quantity_of_zero_and_an_unknown_type_make_no_edge(customer):
    customer.export(customer.line(0, LONG_AGO), customer.line(1, LONG_AGO, item="jug"))
    customer.record(0, item="tea")
    for event in ("impression", "veiw"):
        customer.record(item="tea", event=event)
    assert customer.has == {"jug": 1}
    assert {listed.item for listed in customer.home.model().recommend(customer.id)} == {
        "mug",
        "tea",
    }


def test_a_visitor_joins_their_account_also_in_later_events_and_exports(customer):
    visitor = f"visitor {customer.clock.now}"
    customer.record(1)
    time = customer.record(2, user=visitor, id="order-1")
    customer.home.merge(visitor, customer.id)
    customer.record(2, user=visitor, id="order-1")
    customer.record(4, user=visitor, item="tea")
    customer.export(customer.line(1, time - 9 * DAY, user=visitor, item="jug"))
    assert customer.has == {"mug": 3, "tea": 4, "jug": 1}
    assert not customer.home.knows(visitor)


@pytest.mark.parametrize(
    "customer", [Scripts, pytest.param(InNeo4j, marks=pytest.mark.neo4j)], indirect=True
)
def test_a_frame_is_a_batch(customer):
    frame = pd.DataFrame([customer.line(2, LONG_AGO, id=name) for name in ("a", "a", "b")])
    customer.home.apply(frame.assign(time=pd.to_datetime(frame["time"], unit="s")))
    assert customer.has == {"mug": 4}


def test_the_reply_to_a_live_call_names_an_unknown_type(clock, tmp_path):
    graph = graphcf.RatingGraph.read(INPUTS / "refund-before-purchase.csv")
    with closing(ServedFile(graph, tmp_path / "shop.graphcf")) as home:
        reply = home.http.post("/events", json=[{"user": "ann", "item": "jug", "event": "veiw"}])
    assert (reply.status_code, "veiw" in reply.text) == (200, True)


def test_a_script_is_warned_of_an_unknown_type():
    model = graphcf.Popular().fit(graphcf.RatingGraph.read(INPUTS / "refund-before-purchase.csv"))
    with pytest.warns(graphcf.GraphcfWarning, match="veiw"):
        model.record("ann", "jug", "veiw")


@pytest.mark.parametrize(
    ("view", "cart", "removal", "purchase", "refund"),
    [
        ("view_item", "add_to_cart", "remove_from_cart", "purchase", "refund"),
        ("Product Viewed", "Product Added", "Product Removed", "Order Completed", "Order Refunded"),
        ("product_view", "add_to_cart", "remove_from_cart", "transaction", "refund"),
        (
            "product_viewed",
            "product_added_to_cart",
            "product_removed_from_cart",
            "checkout_completed",
            "refund",
        ),
    ],
    ids=["GA4", "Segment", "Snowplow", "Shopify"],
)
def test_the_names_of_analytics_tools_are_known(clock, view, cart, removal, purchase, refund):
    done = {
        "a": [view],
        "b": [cart],
        "c": [cart, removal],
        "d": [purchase],
        "e": [purchase, refund],
    }
    rows = [
        {"user": "ann", "item": item, "event": event, "time": LONG_AGO + at}
        for item, events in done.items()
        for at, event in enumerate(events)
    ]
    verbs = {rated.item: rated.verb for rated in fit(graph_of(rows)).ratings_of("ann")}
    assert verbs == {"a": "viewed", "b": "added to the cart", "d": "bought"}
