"""Exports that are easy to misread are read rightly, or refused with advice that works."""

import json
import re
from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from graphcf import InputError, RatingGraph
from graphcf.read import read_events
from tests.read.edges import EXPORTS, edges, read_ratings, with_values

ADVICE = re.compile(r"--sql '[^']*'|(?<=for example )--.*?(?=; |\. Its columns)")


def seconds(*moment):
    return datetime(*moment, tzinfo=UTC).timestamp()


def roles(source, **options):
    spec = read_events(source, **options)[1]
    return {role: spec.columns[at] for role, at in spec.roles.items()}


def pairs(graph):
    return sorted(f"{user}:{item}" for user, item in edges(graph))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mostly-empty-sku.csv", {"item": "Lineitem name", "basket": "Name", "user": "Email"}),
        ("empty-basket-column.csv", {"item": "Lineitem sku", "basket": "Name", "user": "Email"}),
        ("mostly-empty-user.csv", {"user": "sessionId", "item": "itemId"}),
        ("type-column.csv", {"event": "type", "time": "ts"}),
        ("user-event-item.csv", {"user": "column1", "event": "column2", "item": "column3"}),
        ("order-lines.csv", {"user": "order_id", "item": "cake_id", "amount": "quantity"}),
        ("watch-ratio.csv", {"amount": "watch_ratio", "time": "timestamp"}),
        ("nested-track.jsonl", {"user": "userId", "item": "properties.product_id"}),
        ("wrapped.json", {"user": "user", "item": "item", "rating": "rating"}),
    ],
)
def test_the_data_decides_and_every_column_is_named(name, expected):
    assert expected.items() <= roles(EXPORTS / name).items()
    records, spec = read_events(EXPORTS / name)
    assert not any("Left out" in note for note in records.notes)
    for column in spec.columns:
        assert (repr(column) if spec.header else f"column {column[-1]}") in records.layout


def test_times_and_types_are_found_by_their_values():
    found = roles(EXPORTS / "other-language.csv", user="Kunde", item="Artikel")
    assert (found["event"], found["time"]) == ("Aktion", "Zeitpunkt")
    assert read_ratings(EXPORTS / "serial-times.csv").times[0] == seconds(2025, 3, 1, 9, 36)


def test_a_number_that_describes_a_user_is_no_time(saved):
    rows = "".join(f"u{n % 3},i{n},x,y,180055501{n % 3}0\n" for n in range(12))
    assert "time" not in roles(saved(f"user,item,a,b,fon\n{rows}"))


def test_all_of_many_unused_columns_are_named(read):
    names = [f"text{n}" for n in range(80)]
    note = read(f"user,item,{','.join(names)}\nada,x{',a' * 80}\n").notes[0]
    assert [name for name in names if repr(name) not in note] == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("nested-sessions.jsonl", "0:7 0:8 1:7 1:8 1:9 2:7"),
        (
            "nested-analytics.jsonl",
            "115.1740:mug 127.1741:jug 127.1741:mug 131.1742:jug 131.1742:pot",
        ),
        ("list-in-cell.csv", "ann:mug ann:tin bea:jug bea:mug bea:tin cal:jug cal:mug cal:pot"),
    ],
)
def test_a_list_is_no_item_and_the_query_in_its_refusal_works(refusal, fit, name, expected):
    assert pairs(fit(f"{name} {ADVICE.search(refusal(name))[0]}")) == expected.split()


@pytest.mark.parametrize(
    "content",
    [
        'user,items\nann,"[""mug"", ""tin""]"\nbea,"[\'mug\']"\n',
        'user,item\nann,"[mug, tin]"\nbea,[mug]\n',
        "user,product_ids\nann,mug|tin\nbea,mug\n",
        '{"user": "ann", "item": ["mug", "tin"]}\n{"user": "bea", "item": ["mug"]}',
        '{"user": "ann", "order": {"lines": [{"sku": "mug"}, {"sku": "tin"}]}}\n'
        '{"user": "bea", "order": {"lines": [{"sku": "mug"}]}}',
        pd.DataFrame({"user": ["ann", "bea"], "seen": [["mug", "tin"], ["mug"]]}).to_parquet(),
    ],
    ids=["brackets", "brackets under a singular", "bars", "json", "deeper", "parquet"],
)
def test_other_lists(saved, refusal, fit, content):
    name = saved(content).name
    assert pairs(fit(f"{name} {ADVICE.search(refusal(name))[0]}")) == [
        "ann:mug",
        "ann:tin",
        "bea:mug",
    ]


@pytest.mark.parametrize(
    "content",
    [
        'user_id,history\n1,"a1,b1,c1"\n2,"b1,c1"\n3,"a1,c1"\n',
        "user_id,items\n1,a1 b1 c1\n2,b1 c1\n3,a1 c1\n",
    ],
)
def test_lists_whose_parts_recur_or_are_codes(saved, refusal, fit, content):
    name = saved(content).name
    assert list(fit(f"{name} {ADVICE.search(refusal(name))[0]}").items) == ["a1", "b1", "c1"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('user,item\nann,"{""id"": 1}"\n', "has JSON in column 'item'"),
        ('{"user": "a", "item": {"colour": "red", "size": "M"}}', "has no item column"),
        ('{"ann": ["mug"], "bo": ["mug", "jug"]}', "is one nested object"),
        ("title,genre,rating\nDark,drama,4\nUp,drama,3\n", "has no user column"),
        ("1,ann,mug\n2,bo,mug\n3,ann,jug\n", "'column1' is different in every row"),
    ],
)
def test_objects_traits_and_row_numbers_are_no_ids(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    "content",
    [
        {"users": [{"id": 1}], "ratings": [{"user": "a", "item": "x"}]},
        {"data": {"n": 3, "rows": [{"user": "a", "item": "x"}, {"user": "b"}, {"user": "c"}]}},
    ],
)
def test_advice_reaches_the_rows_inside_an_object(saved, refusal, fit, content):
    name = saved(json.dumps(content)).name
    assert pairs(fit(f"{name} {ADVICE.search(refusal(name))[0]}")) == ["a:x"]


def test_a_line_s_number_is_no_user_and_a_shelf_no_event_type(saved):
    path = saved("line_no,order_id,cake_id,shelf\n1,1,plum,sale\n2,1,lime,sale\n1,2,plum,new\n")
    assert roles(path) == {"basket": "order_id", "user": "order_id", "item": "cake_id"}


@pytest.mark.parametrize(
    ("names", "good", "bad"),
    [
        ("state", "complete", "canceled"),
        ("order_status,payment_status", "open,paid", "open,failed"),
        ("is_cancelled", "false", "true"),
        ("Cancelled at", "", "2025-03-01 10:00"),
    ],
)
def test_any_status_may_tell_that_an_order_failed(read, names, good, bad):
    graph = read(f"order_id,Email （Billing）,sku,{names}\n1,a,x,{good}\n2,b,x,{bad}\n")
    assert (pairs(graph), graph.times) == (["a:x"], None)


def test_a_list_is_no_id_even_if_it_is_named_as_one(saved):
    path = saved('{"who": ["a", "b"], "item": "x"}\n{"who": ["a"], "item": "y"}')
    with pytest.raises(InputError, match="a list in column 'who', which cannot be the user"):
        RatingGraph.read(path, user="who")


def test_ratings_beside_their_event_type_are_asked_about(refusal, fit):
    graph = fit(f"event-value.csv {ADVICE.search(refusal('event-value.csv'))[0]}")
    assert (graph.scale, graph.ratings_of("ann")) == ((1, 10), {"inn": 1})


def test_large_numbers_of_an_unknown_name_are_suggested_as_amounts(saved, refusal, fit):
    name = saved("user,item,a,b,Dauer\nann,x,p,q,400\nann,y,p,q,24000\nbo,x,p,q,19000\n").name
    assert fit(f"{name} {ADVICE.search(refusal(name))[0]}").kind == "counts"


def test_low_stars_are_asked_about_unless_they_are_named(refusal, fit, read):
    options = re.findall(r"\((--[^)]*)\)", refusal("harsh-stars.dat"))
    kinds = [fit(f"harsh-stars.dat --fresh {option}").kind for option in options]
    assert kinds == ["interval", "counts"]
    assert read(with_values("rating", [1] * 60 + [2, 3, 4, 5])).scale == (1, 5)


@pytest.mark.parametrize(
    "arguments", ["impressions.tsv", "one-persons-plays.json --item-column trackName"]
)
def test_row_numbers_and_artists_are_no_users(refusal, arguments):
    said = refusal(arguments)
    assert ("has no user column" in said, ADVICE.search(said)) == (True, None)


@pytest.mark.parametrize(
    "content",
    [
        "user,item\nann,mug\n,jug\n,pot\n",
        "user,item\nann,mug\nbo,\ncy,NA\n",
        "user,item,rating\nann,mug,4\nbo,jug,\ncy,pot,\n",
    ],
)
def test_losing_most_rows_is_refused_until_a_query_leaves_them_out(saved, refusal, fit, content):
    name = saved(content).name
    assert pairs(fit(f"{name} {ADVICE.search(refusal(name))[0]}")) == ["ann:mug"]


def test_a_column_that_empties_below_the_sample_is_refused(read):
    with pytest.raises(InputError, match="would lose 30,000 of 55,000 rows"):
        read("user,item\n" + "ann,mug\n" * 25_000 + "bo,\n" * 30_000)


def test_orders_that_failed_are_left_out(read):
    graph = RatingGraph.read(EXPORTS / "order-status.csv")
    assert " ".join(pairs(graph)).replace("@example.com", "") == (
        "ann:TIN bea:JUG bea:MUG cal:JUG cal:MUG"
    )
    assert "Left out 3 rows with the status 'Cancelled', 'Failed' or 'Refunded'." in graph.notes
    assert len(edges(RatingGraph.read(EXPORTS / "order-status.csv", status=False))) == 8
    first_lines = "order_id,user,sku,status\n1,a,x,voided\n1,a,y,\n2,b,x,paid\n2,b,y,\n"
    assert pairs(read(first_lines)) == ["b:x", "b:y"]
    assert pairs(read("student,question,correct,status\na,x,0,failed\nb,x,1,ok\n")) == [
        "a:x",
        "b:x",
    ]


def test_a_refund_on_a_row_of_its_own_still_takes_the_purchase_back(read):
    rows = "a,x,2,paid,2025-01-01\na,x,-2,refunded,2025-01-05\nb,x,1,paid,2025-01-01\n"
    assert pairs(read(f"user,sku,qty,status,date\n{rows}")) == ["b:x"]


def test_dated_rows_with_no_rating_are_events():
    graph = RatingGraph.read(EXPORTS / "few-ratings.csv")
    assert (len(graph.events), graph.ratings_of("cal")["Rain"]) == (6, 4)


def test_ids_that_differ_only_in_case_get_a_note():
    assert (
        "1 user id that only letter case" in RatingGraph.read(EXPORTS / "email-case.csv").notes[1]
    )


def test_rare_zeros_belong_to_a_scale_of_ten(read):
    assert read(with_values("rating", [8, 7, 9, 10, 6, 3, 1] * 1300 + [0] * 11)).scale == (0, 10)


@pytest.mark.parametrize(("encoding", "item"), [("cp1251", "Чай"), ("gbk", "绿茶")])
def test_other_encodings_are_named_and_can_be_given(read, encoding, item):
    content = f"user,item\nada,{item}\n".encode(encoding)
    assert (
        "Windows-1252 (cp1252); if its letters come out wrong, give encoding="
        in read(content).notes[1]
    )
    graph = read(content, encoding=encoding)
    assert (list(graph.items), graph.notes[1:]) == ([item], ())
    with pytest.raises(InputError, match="is not utf-8 throughout"):
        read(content, encoding="utf-8")
    with pytest.raises(InputError, match="no encoding 'klingon'"):
        read(content, encoding="klingon")


@pytest.mark.parametrize(
    "cell",
    [
        "2025-03-01 10:00 GMT+1",
        "2025-03-01 10:00:00 UTC+01:00",
        "1 Mar 2025 03:30 GMT-5:30",
        "Sat Mar 01 2025 10:00:00 GMT+0100 (Central European Standard Time)",
    ],
)
def test_an_offset_after_gmt_counts_eastwards(saved, cell):
    times = read_ratings(saved(f"user,item,date\nada,x,{cell}\n")).times
    assert times.tolist() == [seconds(2025, 3, 1, 9)]


def test_several_files_are_one_table_whatever_their_formats(saved, fit, refusal):
    saved("user,item,rating\n7,x,4\n", "jan.csv")
    saved("rating;item;user\n2,5;y;007\n", "feb.csv")
    saved(json.dumps([{"user": 7, "item": "z", "rating": 1}]), "mar.json")
    saved("user,item,rating\n7,x,lots\n", "bad.csv")
    saved("user,item\n7,x\n", "other.csv")
    expected = {("7", "x"): 4, ("007", "y"): 2.5, ("7", "z"): 1}
    assert edges(fit("jan.csv feb.csv mar.json")) == expected
    assert "bad.csv, line 2: 'lots'" in refusal("jan.csv feb.csv bad.csv")
    assert "differ in the columns 'rating'" in refusal("jan.csv other.csv")


def test_a_folder_keeps_later_columns_and_its_partitions_are_text(tmp_path):
    for user, columns in [("007", {"item": [1]}), ("7", {"item": ["x"], "rating": [4]})]:
        (tmp_path / f"user={user}").mkdir()
        pq.write_table(pa.table(columns), tmp_path / f"user={user}" / "part.parquet")
    graph = RatingGraph.read(tmp_path)
    assert (list(graph.users), edges(graph)) == (["007", "7"], {("7", "x"): 4})
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(InputError, match="is a Delta Lake table"):
        RatingGraph.read(tmp_path)


def test_a_struct_gives_a_column_for_each_field():
    table = pa.table({"user": [{"id": 1}, {"id": 2}], "item": [{"id": "x", "title": "Ex"}] * 2})
    graph = RatingGraph.from_frame(table)
    assert (pairs(graph), graph.title("x")) == (["1:x", "2:x"], "Ex")
