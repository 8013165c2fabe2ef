"""A guess about a column is held against its values, and is said or refused."""

import pytest

from graphcf import InputError, RatingGraph
from graphcf.read import without_examples
from graphcf.read.guess.roles import find_layout
from graphcf.read.sources import opened
from tests.read.edges import FILES, edges, read_ratings, sizes
from tests.read.public_shapes import SHAPES, order_lines, written

LINES = order_lines(8)


@pytest.mark.parametrize("orders", [6, 200])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_files_of_this_field_need_no_option(saved, shape, orders):
    header, row, expected = SHAPES[shape]
    lines = order_lines(orders)
    path = saved(written(header, row, lines))
    with opened(path, {}) as table:
        roles = find_layout(table, {}).roles
    assert {role: table.names[at] for role, at in roles.items()} == expected
    assert len(read_ratings(path).items.codes) == len(lines)


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("", "{line},{user},{item},{stars}", "'column1' is different in every row"),
        ("Zeile,Kunde,Artikel", "{line},{user},{item}", "'Zeile' is different in every row"),
        ("uid,kunde,sku", "{line},{user},{item}", "'uid' is different .* --user-column kunde"),
        ("customer,product", "{when},{item}", "'customer' holds dates"),
        ("", "{user},{order},{item}", "'column2' has each value for only one user"),
        ("", "{user},9{user},{stars}", "'column2' never changes for a user"),
        ("user,content_id,ware", "{user},9{user},{item}", "never changes .* --item-column ware"),
        ("", "{user},{price},{item}", "'column2' holds fractions"),
        ("", "{order},{item},{place}", "'column3' counts the rows of each user"),
        ("", "{user},{item},{price}", "'column3' never changes for an item"),
        ("", "{user},{item},Box {item},{line}", "'column3' holds text"),
        ("order_id,product_id,kunde", "{order},{item},{user}", "'kunde' may be it"),
        ("order_id,product_id,Menge", "{order},{item},{quantity}", "amounts in column 'Menge'"),
        ("", "{user},{stars},{order}", "may have ratings or ids in column 'column3'"),
        ("id,kunde,ware,note,ort", "{line},{user},{item},{stars},1", "may be a matrix"),
        ("order_id,items", "{order},tea|jam|{item}", "seems to list several items"),
    ],
)
def test_a_guess_that_the_values_contradict_is_refused(read, header, row, message):
    with pytest.raises(InputError, match=message):
        read(written(header, row, LINES))


def test_one_message_has_all_that_is_open_and_a_value_of_each_column(read):
    content = written(
        "Beleg,Kunden Nr,Waren Nr,Note,Ort", "b{order},{user},{item},{stars},Ulm", LINES
    )
    with pytest.raises(InputError) as error:
        read(content)
    for part in [
        "has no user column and has no item column and may have ratings in column 'Note'",
        "--user-column 'Kunden Nr' --item-column 'Waren Nr' --rating-column Note",
        "'Beleg' ('b81000'), 'Kunden Nr' ('3000')",
    ]:
        assert part in str(error.value)
    assert read(content, user="Kunden Nr", item="Waren Nr", rating="Note").scale == (1, 5)


def test_a_column_that_is_given_is_believed(read):
    graph = read(written("", "{line},{item},{stars}", LINES), user=1)
    assert len(graph.users) == len(LINES)
    assert "Every user has only one row" in graph.notes[1]


def test_an_order_number_is_not_the_item():
    graph = RatingGraph.read(FILES / "order_number.csv")
    assert sizes(graph) == (6, 5, 12)
    assert graph.ratings_of(1) == {700: 1, 701: 1}


def test_orders_that_each_user_numbers_give_an_order_and_baskets(saved):
    records = read_ratings(saved(written("user,order_number,item", "{user},{nth},{item}", LINES)))
    assert (records.times.tolist(), records.calendar) == ([line.nth for line in LINES], False)
    baskets = [records.baskets.labels[code] for code in records.baskets.codes]
    assert baskets == [line.nth for line in LINES]


def test_a_shop_export_is_read_whole():
    graph = RatingGraph.read(FILES / "shop_export.csv")
    assert (sizes(graph), graph.kind, graph.title("SKU-0")) == ((6, 5, 12), "counts", "Tea box")
    assert graph.notes[0] == (
        "Read 'Name' as the basket, 'Email' as the user, 'Financial Status' as the status, "
        "'Created at' as the time, 'Lineitem quantity' as the amount, 'Lineitem name' as the title "
        "and 'Lineitem sku' as the item. Did not use 'Accepts Marketing', 'Total' and "
        "'Lineitem price'. The values are counts."
    )


def test_columns_that_are_taken_by_place_show_a_value():
    notes = RatingGraph.read(FILES / "item_first.csv").notes
    assert notes[0].startswith(
        "Read by place column 1 as the user (such as 'B00TEST000'), "
        "column 2 as the item (such as 'A1QQEXAMPLE1Z')"
    )
    assert without_examples(notes)[0].startswith("Read by place column 1 as the user, column 2")


def test_a_guest_keeps_their_basket(saved):
    records = read_ratings(saved("order_id,user,item\n1,ada,tea\n2,,jam\n,,bun\n"))
    assert (records.users.codes.tolist(), records.baskets.labels) == ([0, -1], [1, 2])
    assert records.notes == ("Left out 1 row with no user.",)


def test_the_customer_0_of_many_orders_is_the_guests(read):
    content = "order_id,customer_id,sku\n1,7,tea\n" + "".join(f"{n},0,jam\n" for n in range(2, 9))
    assert list(read(content).users) == [7]
    assert list(read(content, user="customer_id").users) == [0, 7]


def test_types_amounts_and_ids_stand_beside_ratings(saved):
    path = saved("user,item,kind,n,stars,ref\nada,tea,buy,2,,a\nada,tea,,,4,b\nbo,tea,view,,,\n")
    records = read_ratings(path, event="kind", amount="n", id="ref")
    assert (records.types.labels, records.types.codes.tolist()) == (["buy", "view"], [0, -1, 1])
    assert records.amounts == pytest.approx([2, float("nan"), float("nan")], nan_ok=True)
    assert records.values == pytest.approx([float("nan"), 4, float("nan")], nan_ok=True)
    assert (records.ids.labels, records.ids.codes.tolist()) == (["a", "b"], [0, 1, -1])


def test_an_id_that_several_events_share_is_not_theirs(saved):
    content = written("id,user,item,date", "{order},{user},{item},{when}", LINES)
    assert read_ratings(saved(content)).ids is None


@pytest.mark.parametrize(
    ("name", "implied"), [("Quantity", "purchase"), ("plays", "play"), ("count", None)]
)
def test_the_header_may_imply_a_type(saved, name, implied):
    assert read_ratings(saved(f"user,item,{name}\nada,x,2\n")).implied_type == implied


def test_a_list_with_many_numeric_columns_is_no_matrix(read):
    header = "user,item,rating," + ",".join(f"f{n}" for n in range(18))
    graph = read(written(header, "{line},{item},{stars}" + ",{flag}" * 18, LINES[:4]))
    assert edges(graph) == {(line.line, line.item): line.stars for line in LINES[:4]}


def test_whole_numbers_keep_their_spelling_beside_a_text_id(read):
    graph = read("user,item\n17850.0,x\n12.0,x\n13.0,y\nstaff,y\n")
    assert list(graph.users) == ["12", "13", "17850", "staff"]
    assert graph.ratings_of(17850) == {"x": 1}


def test_a_catalogue_is_joined_on_the_column_that_matches():
    graph = RatingGraph.read(FILES / "books_ratings.csv").with_items(FILES / "books_catalogue.csv")
    assert (list(graph.items), graph.title(1), graph.title(3)) == (
        [1, 2, 3, 4, 5],
        "First Light",
        "Third Rail",
    )
    assert graph.notes[-1].endswith("on 'id', with 'title' as the title: 5 of 5 items matched.")


def test_a_catalogue_s_misses_are_counted():
    graph = RatingGraph.read(FILES / "books_ratings.csv")
    note = graph.with_items(FILES / "books_catalogue.csv", id="book_id").notes[-1]
    assert "2 of 5 items matched, 3 had no row, and 3 more" in note


def test_a_catalogue_that_matches_few_items_is_refused(saved):
    graph = RatingGraph.read(FILES / "books_ratings.csv")
    path = saved("book_id,title,copies\n" + "".join(f"90{n},T{n},{n}\n" for n in range(1, 7)))
    with pytest.raises(InputError, match=r"matches 0 of 5 items.*\(--items-id\).*'title' \('T1'\)"):
        graph.with_items(path)
    assert len(graph.with_items(path, id="book_id").items) == 11


def test_a_day_on_which_each_customer_orders_once_keeps_its_times(saved):
    lines = order_lines(60)
    content = written("order_id,customer,sku,ordered_at", "{order},c{order},{item},{when}", lines)
    assert read_ratings(saved(content)).times.tolist() == [line.seconds for line in lines]
