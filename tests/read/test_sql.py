"""Queries over files, and against SQLite and PostgreSQL."""

import json
import sqlite3
import traceback
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import pytest
from adbc_driver_postgresql import dbapi

import graphcf
from graphcf import InputError, RatingGraph
from tests.read.edges import CLEAN, RATINGS, ROWS, edges, read_ratings
from tests.read.postgres import PASSWORD, postgres

JOINED = {("ann", "mug"): 1, ("bea", "mug"): 1, ("bea", "jug"): 2, ("ann", "tin"): 1}
LINES, ORDERS = "'two-tables-lines.csv'", "'two-tables-orders.csv'"


def sqlite(script, name="shop.db"):
    with closing(sqlite3.connect(name)) as connection:
        connection.executescript(script)


def test_two_files_are_joined(fit):
    query = f"SELECT * FROM {LINES} JOIN {ORDERS} USING (order_id)"
    assert edges(RatingGraph.read(sql=query)) == JOINED
    assert edges(fit(f'--sql "{query}"')) == edges(fit()) == JOINED
    assert Path("m.graphcf").stat().st_mode & 0o777 == 0o600


def test_a_file_is_read_as_without_a_query_and_only_plain_cells_get_types(run):
    rows = "007;1e3;2;01/02/2024;2024-01-05\n7;12;10;25/02/2024;2024-03-05\n7;1;1;;\n"
    Path("l.csv").write_text(f"Export\n\nuser;item;qty;date;due\n{rows}")
    query = "SELECT user, item, qty, date FROM 'l.csv' WHERE l.qty > 1 AND due > DATE '2024-01-01'"
    graph = RatingGraph.read(sql=query)
    assert edges(graph) == {("007", "1e3"): 2, ("7", "12"): 10}
    assert graph.times.tolist() == [1706745600, 1708819200]


def test_json_s_doubtful_dates_are_still_asked_about(run):
    Path("e.json").write_text('{"user": 1, "item": 2, "date": "01-02-2024"}\n')
    with pytest.raises(InputError, match="may have the day or the month first"):
        RatingGraph.read(sql="FROM 'e.json'")


def test_patterns_frames_encodings_and_single_columns(run):
    Path("a1.csv").write_text("user,item\nИван,Чай\nbot,Чай\n", "cp1251")
    Path("a2.csv").write_text("user,item\nОля,Чай\n", "cp1251")
    Path("bots.txt").write_text("name\nbot\n")
    query = "FROM 'a?.csv' WHERE user NOT IN (SELECT name FROM 'bots.txt');"
    assert list(RatingGraph.read(sql=query, encoding="cp1251").users) == ["Иван", "Оля"]
    frame = pd.DataFrame(ROWS, columns=["user", "item", "rating"])
    graph = RatingGraph.from_frame(frame, sql="FROM source WHERE rating > 1")
    assert edges(graph) == {pair: rating for pair, rating in RATINGS.items() if rating > 1}


def test_a_query_streams_past_its_sample():
    query = "SELECT n % 1000 AS user, n // 1000 AS item FROM range(1_200_000) AS numbers(n)"
    records = read_ratings(None, sql=query)
    assert (len(records.users.codes), len(records.items.labels)) == (1_200_000, 1200)


@pytest.mark.parametrize(
    ("source", "query", "message"),
    [
        (None, "SELEC 1", "syntax error"),
        (None, f"SELECT nope FROM {LINES}", "nope"),
        (None, "FROM 'two-tables-line.csv'", "did you mean 'two-tables-lines.csv'"),
        (None, f"FROM {LINES} WHERE false", "has no rows"),
        (None, f"SELECT product_id::INT AS item, 1 AS user FROM {LINES}", "mug"),
        (None, "COPY (SELECT 1) TO 'out.csv'", "not one SELECT"),
        (None, "SELECT 1; SELECT 2", "not one SELECT"),
        (None, "FROM sqlite_scan('shop.db', 'ratings')", "sqlite_scan"),  # no extension is fetched
        ("order-lines.csv", f"FROM {LINES}", "does not read order-lines.csv"),
        ("sqlite:///none.db", "SELECT 1", "there is no file"),
        (None, None, "nothing to read"),
    ],
)
def test_a_bad_query_gets_one_line(run, source, query, message):
    with pytest.raises(InputError, match=message) as error:
        RatingGraph.read(source, sql=query)
    assert "\n" not in str(error.value)
    assert not any(Path(name).exists() for name in ("out.csv", "none.db"))


def test_the_catalogue_may_be_a_query(fit):
    query = "SELECT sku, upper(name) AS title FROM 'name-and-description.csv' WHERE price < 10"
    graph = fit(f'variants-orders.csv --items-sql "{query}"')
    assert graph.item_attributes == {
        "CAP": {"title": "LINEN CAP"},
        "SOCK": {"title": "STRIPED SOCKS"},
    }


def test_sqlite_s_only_table_needs_no_query_and_nothing_is_written(run):
    sqlite("CREATE TABLE ratings(user, item, rating); INSERT INTO ratings VALUES ('a', 'x', 4)")
    for source in ("shop.db", "sqlite:///shop.db", f"sqlite:///{Path('shop.db').absolute()}"):
        assert edges(RatingGraph.read(source)) == {("a", "x"): 4}
    with pytest.raises(InputError, match="readonly"):
        RatingGraph.read("shop.db", sql="DELETE FROM ratings RETURNING *")
    sqlite("CREATE TABLE items(sku, name)")
    with pytest.raises(InputError, match=r"--sql\): ratings \(user, item, rating\); items \(sku"):
        RatingGraph.read("shop.db")


def test_a_model_is_no_more_readable_than_its_database(fit):
    sqlite("CREATE TABLE sales(user, item); INSERT INTO sales VALUES ('a', 'x')")
    Path("shop.db").chmod(0o600)
    fit("sqlite:///shop.db")
    assert Path("m.graphcf").stat().st_mode & 0o777 == 0o600


def test_a_column_of_sqlite_may_change_its_type_far_down(run):
    numbers = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 70000)"
    sqlite(
        f"CREATE TABLE t(user, item, qty); INSERT INTO t {numbers} SELECT n % 9, n % 11, 1 FROM r;"
        "INSERT INTO t VALUES ('ada', 'x', 2.5)"
    )
    graph = RatingGraph.read("shop.db")
    assert (graph.ratings_of("ada"), graph.matrix.sum()) == ({"x": 2.5}, 70002.5)


def test_the_nightly_job_on_a_database_needs_only_the_model(run, fit, monkeypatch):
    sqlite(
        "CREATE TABLE sales(user, item); INSERT INTO sales VALUES ('a', 'x');"
        "CREATE TABLE stock(sku, name); INSERT INTO stock VALUES ('x', 'Ex')"
    )
    fit("sqlite:///shop.db --sql 'SELECT * FROM sales' --items-sql 'SELECT * FROM stock'")
    sqlite("INSERT INTO sales VALUES ('b', 'x'); UPDATE stock SET name = 'New'")
    assert (list(fit().users), fit().title("x")) == (["a", "b"], "New")
    sqlite("INSERT INTO sales VALUES ('c', 'x')")
    assert run("fit m.graphcf")[0] == 0
    reading = json.loads(run("info m.graphcf --format json")[1])["reading"]
    assert (reading["sql"], reading["items"]["sql"]) == (
        "SELECT * FROM sales",
        "SELECT * FROM stock",
    )

    model = Path("m.graphcf").absolute()
    sqlite("INSERT INTO sales VALUES ('d', 'x')")
    Path("day.csv").write_text("user,item\na,x\nb,x\nc,x\nd,x\ne,x\n")
    monkeypatch.chdir("/")
    assert list(graphcf.refit(model).graph.users) == ["a", "b", "c", "d"]
    assert len(graphcf.refit(model.with_name("day.csv"), model).graph.users) == 5
    with pytest.raises(InputError, match="nothing to read"):
        graphcf.refit(model)


@pytest.fixture(scope="module")
def address():
    with postgres() as port:
        address = f"127.0.0.1:{port}/postgres"
        url = f"postgresql://shop:{quote(PASSWORD, safe='')}@{address}"
        with dbapi.connect(url, autocommit=True) as connection, connection.cursor() as cursor:
            for statement in [
                "CREATE TYPE state AS ENUM ('paid', 'failed')",
                "CREATE TABLE sales (customer_id uuid, sku bigint, quantity numeric, "
                "created_at timestamptz, status state, extra jsonb)",
                "INSERT INTO sales SELECT md5('ada')::uuid, n, 1.5, '2025-03-01 10:00+01', "
                "(ARRAY['paid', 'failed'])[n]::state, '{}' FROM generate_series(1, 2) AS n",
                "CREATE TABLE stock AS SELECT 1 AS sku, 'Mug' AS name, 4.50 AS price, "
                "ARRAY['red', 'tall'] AS tags, true AS in_stock, DATE '2026-01-31' AS until",
            ]:
                cursor.execute(statement)
        yield address


def test_postgresql_s_types_and_a_nightly_job_with_no_password_stored(address, run, monkeypatch):
    url = f"postgres://shop:{PASSWORD}@{address}"
    queries = "--sql 'SELECT * FROM sales;' --items-sql 'TABLE stock'"
    printed = [run(f"fit {url} {queries} --method popular -o m.graphcf"), run("info m.graphcf")]
    graph = graphcf.load("m.graphcf").graph
    assert edges(graph) == {("8c8d357b-5e87-2bba-cd45-197626bd5759", 1): 1.5}
    assert graph.times.tolist() == [1740819600]
    assert graph.item_attributes[1] == {
        "title": "Mug",
        "price": 4.5,
        "tags": ["red", "tall"],
        "in_stock": "true",
        "until": "2026-01-31",
    }

    printed.append(run(f"fit {url} -o m.graphcf"))
    monkeypatch.setenv("PGPASSFILE", "none")
    printed.append(run("fit m.graphcf"))
    assert "set PGPASSWORD" in printed[-1][2]
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    printed.append(run("fit m.graphcf"))
    assert [status for status, _, _ in printed] == [0, 0, 0, 2, 0]
    assert f"postgresql://shop@{address}" in printed[1][1]
    assert "s3cr" not in str(printed)
    assert not any(b"s3cr" in path.read_bytes() for path in Path().glob("m.graphcf*"))


@pytest.mark.parametrize(
    ("url", "query", "message"),
    [
        ("postgresql://shop:s3cr-wrong@{}", "TABLE sales", "authentication failed"),
        ("postgresql://shop@{}?password=s3cr%zz", "TABLE sales", "cannot query"),
        ("postgresql://shop:{password}@{}", "SELECT nope FROM sales", '"nope" does not exist'),
        ("postgresql://shop:{password}@{}", "DELETE FROM sales RETURNING *", "read-only"),
        ("postgresql://shop:{password}@{}", "SELECT 1 / (sku - 2) FROM sales", "division by zero"),
        ("postgresql://shop:{password}@{}", None, "say what to read"),
        ("mysql://shop:{password}@{}", "TABLE sales", "sqlite:// or postgresql://"),
    ],
)
def test_no_error_shows_the_password(address, url, query, message):
    source = url.format(address, password=PASSWORD)
    with pytest.raises(InputError, match=message) as error:
        RatingGraph.read(source, sql=query)
    assert "s3cr" not in "".join(traceback.format_exception(error.value))


@pytest.mark.parametrize(
    "line", ["info a.csv {}", "serve {}", "hide {} --item x", "fit a.csv {} -o m"]
)
def test_no_mistake_on_the_command_line_shows_the_password(address, run, line):
    Path("a.csv").write_text(CLEAN)
    status, out, said = run(line.format(f"postgresql://shop:{PASSWORD}@{address}"))
    assert (status, "s3cr" in out + said) == (2, False)


def test_ids_that_are_equal_as_numbers_stay_apart_in_a_query(read):
    rows = "user,item,rating\na,1.10,4.5\nb,1.1,3\nb,2.5,4\nb,2.6,1\n"
    graph = read(rows, sql="FROM source WHERE rating > 2", user=1, item=2)
    assert list(graph.items) == ["1.1", "1.10", "2.5"]


def test_an_id_that_a_query_has_respelled_is_refused_with_advice_that_works(saved):
    path = saved("user,item\na,1.10\nb,2.5\n")
    with pytest.raises(InputError, match=r"ids in 'item' as numbers.*all_varchar = true"):
        RatingGraph.read(path, sql="FROM source")
    graph = RatingGraph.read(sql=f"FROM read_csv('{path}', all_varchar = true)")
    assert list(graph.items) == ["1.10", "2.5"]
