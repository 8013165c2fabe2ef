"""Imports add up, and each event counts once, by whichever way and however often it arrives."""

import math
import time

import pytest

import graphcf
from graphcf import InputError, Neo4jStore, memory
from tests.neo4j_home.database import census, edges_of, events_of, run, snapshot, values

DAY = 86_400
ORDERS = "user,item,quantity,date "
STARS = "user,item,rating,date "
LOG = """user,item,event,quantity,order_id,time
    ada,mug,view,,,2024-01-01T09:00 ada,mug,purchase,2,A1,2024-01-01T09:10
    ada,mug,purchase,2,A1,2024-01-01T09:10 ada,tea,cart,1,,2024-01-01T09:20
    ,mug,purchase,1,G1,2024-01-02T10:00 ,tea,purchase,3,G1,2024-01-02T10:00
    bo,tea,purchase,1,B1,2024-01-02T11:00 bo,tea,return,1,B2,2024-01-03T11:00
    bo,cup,view,,,2024-01-03T12:00 ada,tea,remove_from_cart,1,,2024-01-04T08:00"""


def serve(store, **options):
    return store.publish(graphcf.Popular().fit(store.read(**options)), "home")


def test_days_add_up_and_none_counts_twice(store, export):
    first = export(ORDERS + "ada,mug,6,2024-01-01 bo,tea,3,2024-01-01")
    second = export(ORDERS + "ada,mug,1,2024-01-02 bo,tea,-3,2024-01-02")
    assert [store.write(day).added for day in (first, second)] == [2, 2]
    both = snapshot(store)
    assert [store.write(day).added for day in (second, first)] == [0, 0]
    assert snapshot(store) == both
    assert (values(store, "ada"), values(store, "bo")) == ({"mug": 7}, {})


def test_an_import_in_partitions_stores_the_same_events(store, export):
    with memory.limited(2 * memory.BYTES_PER_EVENT):
        assert store.write(export(LOG)).added == 10
    assert events_of(store.read()) == events_of(export(LOG))


def test_overlapping_exports_give_the_graph_of_the_whole_log(store, export):
    header, *lines = LOG.split()
    for part in (lines[:1], lines[:6], lines[4:8], lines[6:], lines):
        store.write(export(" ".join([header, *part])))
    back, whole = store.read(), export(LOG)
    assert events_of(back) == events_of(whole)
    assert edges_of(back) == edges_of(whole)
    assert (back.baskets != whole.baskets).nnz == 0
    assert store.status().users == 2


def test_the_later_rating_wins_whichever_came_last(store, export):
    store.write(export(STARS + "ada,Up,2,2024-01-01 bo,Up,5,2024-01-01"))
    store.write(export(STARS + "ada,Up,5,2020-01-01"))
    assert values(store, "ada") == {"Up": 2}
    serve(store).rate("ada", "Up", 4)
    store.write(export(STARS + "ada,Up,3,2024-06-01"))
    assert values(store, "ada") == {"Up": 4}
    store.write(export(STARS + "ada,Up,3,2999-01-01"))
    assert values(store, "ada") == {"Up": 3}
    store.open("home").rate("ada", "Up", 5)
    assert values(store, "ada") == {"Up": 5}


def test_a_replacing_import_drops_what_it_lacks_and_keeps_live_events(store, export):
    header, *lines = LOG.split()
    store.write(export(LOG))
    serve(store).record("bo", "cup", "view", time="2024-01-03T13:00")  # which the log has too
    assert values(store, "bo") == {"cup": 1}
    before, short = snapshot(store), export(" ".join([header, *lines[:2], lines[6]]))
    with pytest.raises(InputError, match=r"replace 10 imported events by 3.*--force"):
        store.write(short, replace=True)
    assert snapshot(store) == before
    assert store.write(short, replace=True, force=True).dropped == 7
    assert (values(store, "ada"), values(store, "bo")) == ({"mug": 2}, {"tea": 1, "cup": 1})
    assert "GraphcfGuest" not in census(store)


def test_retention_is_remembered_and_superseded_events_are_pruned(store, export, monkeypatch):
    def days_ago(days):
        return round(time.time() - days * DAY)

    rows = ORDERS + f"ada,mug,1,{days_ago(50)} ada,tea,2,{days_ago(5)} bo,tea,1,{days_ago(1)}"
    store.write(export(rows))
    served = serve(store)
    served.record("ada", "tea", amount=2, time=days_ago(5), id="retry me")
    served.record("ada", "cup", time=days_ago(20))
    store.write(export(rows), retain=45)
    assert (values(store, "ada"), census(store)["GRAPHCF_REPLACED"]) == ({"tea": 2, "cup": 1}, 1)
    later = time.time() + 31 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    store.write(export(rows))
    assert (values(store, "ada"), census(store)["GRAPHCF_REPLACED"]) == ({"tea": 2}, 0)
    store.write(export(rows), retain=math.inf)
    assert values(store, "ada") == {"mug": 1, "tea": 2}


def test_tombstones_and_merges_go_with_a_graph_into_neo4j_and_out(store, export):
    rows = ORDERS + " ".join(f"{user},mug,1,2024-01-01" for user in ["ada", "bo", "cy", "di"])
    store.write(export(rows))
    served, model = serve(store), graphcf.Popular().fit(export(rows))
    for user in ("ada", "bo", "stranger"):
        model.forget(user)
    model.merge("cy", into="di")
    served.record("bo", "tea")  # a new beginning
    for graph in (model.graph, model.graph, export(rows + " stranger,mug,1,2024-01-01")):
        store.write(graph)
        assert (values(store, "bo"), values(store, "di")) == ({"tea": 1}, {"mug": 2})
        assert list(store.read().users) == ["bo", "di"]
    served.forget("di")
    rules = store.read().rules
    assert all(rules.forgotten_at(user) > 0 for user in ("ada", "stranger", "cy", "di"))


@pytest.mark.parametrize("dated", [True, False])
def test_an_import_does_not_undo_a_removal_or_a_set_count(store, export, dated):
    rows = ["user,item,quantity", "ada,mug,6", "ada,tea,3", "ada,cup,1"]
    dates = [",date", *[",2024-01-01"] * 3] if dated else [""] * 4
    old = export(" ".join(map(str.__add__, rows, dates)))
    store.write(old)
    served = serve(store)
    served.unrate("ada", "mug")
    served.rate("ada", "tea", 9)
    store.write(old)
    assert values(store, "ada") == {"tea": 9, "cup": 1}
    if dated:
        store.write(export(ORDERS + "ada,mug,4,2024-02-01 ada,tea,1,2024-02-01"))  # late, and older
        assert values(store, "ada") == {"tea": 9, "cup": 1}
    else:
        store.write(export("user,item,quantity ada,mug,4 ada,tea,10"))  # the totals have changed
        assert values(store, "ada") == {"mug": 4, "tea": 10, "cup": 1}


def test_what_a_model_took_in_memory_is_imported_once(store, export):
    model = graphcf.Popular().fit(export(ORDERS + "ada,mug,6,2024-01-01 ada,tea,3,2024-01-01"))
    model.rate("ada", "mug", 2)
    model.record("ada", "mug")
    model.unrate("ada", "tea")
    for _ in range(2):
        store.write(model.graph)
        assert values(store, "ada") == {"mug": 3}


@pytest.mark.parametrize("date", ["", "2024-01-01"])
def test_a_graph_that_was_read_can_be_written_back(store, export, date):
    store.write(export(ORDERS + f"ada,mug,6,{date}" if date else "user,item,quantity ada,mug,6"))
    serve(store).record("ada", "mug", amount=2)
    store.write(store.read())
    assert values(store, "ada") == {"mug": 8}


def test_a_property_that_someone_added_outlasts_imports_and_ratings(store, export):
    rows = "user,item,rating,mood ada,Up,{},sad bo,Up,5,glad"
    store.write(export(rows.format(2), context=["mood"]))
    run(store, "MATCH (:User {userId: 'ada'})-[r]->() SET r.review = 'Too long'")
    store.write(export(rows.format(3), context=["mood"]))
    assert values(store, "ada") == {"Up": 3}
    serve(store).unrate("ada", "Up")
    assert values(store, "ada") == {}
    kept = "MATCH ()-[r:RATED {review: 'Too long'}]->() RETURN r.rating AS rating"
    assert run(store, kept) == [{"rating": 2}]


def test_a_title_is_replaced_only_when_titles_are_given(store, export):
    run(store, "CREATE (:Item {itemId: 'mug', title: 'Blue mug'})")
    orders = export("user,item,quantity,description ada,mug,1,MUG ada,tea,2,TEA")
    store.write(orders)
    assert [store.read().title(item) for item in ("mug", "tea")] == ["Blue mug", "TEA"]
    store.write(orders.with_items({"mug": {"title": "Green mug"}}))
    assert store.read().title("mug") == "Green mug"


def test_a_given_scale_holds_and_a_stray_rating_is_refused(store, export):
    store.write(export(STARS + "ada,Up,44,2024-01-01 bo,Up,1,2024-01-01", scale=(1, 44)))
    store.write(export(STARS + "ada,Up,4,2024-01-01 bo,Up,1,2024-01-01", scale=(1, 5)))
    assert (store.read().scale, values(store, "ada")) == ((1, 5), {"Up": 4})
    before = snapshot(store)
    for stray in (0.5, 9):
        with pytest.raises(InputError, match=f"{stray} is outside the scale 1 to 5"):
            store.write([("cy", "Up", stray)])
    assert snapshot(store) == before


def test_an_inferred_scale_does_not_stretch_to_a_stray_rating(store):
    store.write([("ada", "Up", 2), ("bo", "Up", 5)])
    with pytest.raises(InputError, match="9 is outside the scale 1 to 5"):
        store.write([("cy", "Up", 9)])


def test_a_text_id_joins_whole_numbers(store):
    store.write([(1, 7, 2), (2, 7, 5)])
    store.write([("1", "POST", 3), ("1", "7", 4)])
    assert values(store, 1) == {7: 4, "POST": 3}


def test_imports_add_up_in_a_graph_that_keeps_no_times(store, export):
    timeless = Neo4jStore(store.driver, time=None)
    for day in (1, 2, 2, 1):
        timeless.write(export(ORDERS + f"ada,mug,3,2024-01-0{day}"))
    assert values(timeless, "ada") == {"mug": 6}
