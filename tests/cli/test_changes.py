"""The commands that change a model file."""

from contextlib import closing
from pathlib import Path

import pytest

import graphcf
from graphcf import memory
from graphcf.events.changes import Event
from graphcf.store import LiveModel, model_file


def test_record_adds_and_a_retry_does_not(do, write, ask):
    write("day.csv", "user,item,quantity / ada,mug,122 / bo,mug,1 / bo,tea,3")
    do("fit day.csv -o m.graphcf")
    line = "record m.graphcf --user ada --item mug --id e1 --time 1700000000"
    assert do(line) == "Recorded 1 event.\n"
    assert do(line) == "Recorded 0 events; 1 had been recorded before.\n"
    assert "'mgu' is new" in do("record m.graphcf --user ada --item mgu tea --amount 2 --basket 7")
    assert graphcf.load("m.graphcf").graph.ratings_of("ada") == {"mug": 123, "mgu": 2, "tea": 2}
    facts = ask("info m.graphcf")
    assert (facts["events_since"], facts["method"], facts["age"] > 0) == (3, "ridge", True)


def test_rate_unrate_merge_and_backup(do, write):
    write("day.csv", "user,item,quantity / ada,mug,2 / v17,mug,1 / v17,tea,3 / v17,jug,1")
    do("fit day.csv -o m.graphcf --method popular")
    do("rate m.graphcf --user v17 --item tea --rating 5")
    do("unrate m.graphcf --user v17 --item jug")
    do("merge m.graphcf --user v17 --into ada")
    assert do("backup m.graphcf -o b.graphcf") == "Saved 6 events to b.graphcf.\n"
    graph = graphcf.load("b.graphcf").graph
    assert (list(graph.users), graph.ratings_of("ada")) == (["ada"], {"mug": 3, "tea": 5})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("record m.graphcf --user ada --item Up --rating 44", "outside the scale"),
        ("record m.graphcf --user ada --item Up --time soon", "'soon'"),
        ("record m.graphcf --user ada --item Up --amount nan", "amount"),
        ("merge m.graphcf --user nobody --into ada", "unknown user"),
        ("unrate m.graphcf --user nobody --item Up", "unknown user"),
        ("set-items m.graphcf --item Up", "--set"),
        ("hide ratings.csv --item Up", "saved or a published model"),
    ],
)
def test_a_refused_change_leaves_the_file_as_it_was(do, run, line, cause):
    do("fit ratings.csv -o m.graphcf --method popular")
    before = Path("m.graphcf").read_bytes()
    status, out, said = run(line)
    assert (status, out, said.count("\n"), cause in said) == (2, "", 1, True), said
    assert Path("m.graphcf").read_bytes() == before


def test_an_item_can_be_hidden_before_it_arrives(do, run, items, shop):
    status, out, said = run(f"hide {shop} --item TEA1 NEW1")
    assert (status, out, "'NEW1' is not known yet" in said) == (0, "NEW1\nTEA1\n", True)
    do(f"record {shop} --user c01 --item NEW1")
    do(f"fit shop/orders-next-day.csv -o {shop}")
    assert not {"NEW1", "TEA1"} & set(items(f"trending {shop} -n 100"))
    assert run(f"hide {shop} --item 'loose tea assam' --undo") == (0, "NEW1\n", "")


def test_an_ignored_item_is_no_reason(do, write, ask):
    write("day.csv", "user,item / a,POST / a,x / b,POST / b,y / c,x / c,z")

    def reasons():
        listed = ask("recommend m.graphcf --user a --no-fill")
        return {reason["node"][1] for one in listed for reason in one["because"]}

    do("fit day.csv -o m.graphcf")
    assert reasons() == {"POST", "x"}
    do("ignore m.graphcf --item POST")
    assert reasons() == {"x"}
    do("ignore m.graphcf --item POST --undo")
    assert reasons() == {"POST", "x"}


def test_a_forgotten_user_leaves_no_bytes(do, write, tmp_path):
    write("day.csv", "user,item / erase-me,x / erase-me,y / b,x")
    do("fit day.csv -o m.graphcf --method user-knn")
    with closing(LiveModel("m.graphcf")) as server:
        server.apply([Event(user="erase-me", item="z", time=1.8e9)])
        do("forget m.graphcf --user erase-me")
        assert "erase-me" not in server.current().graph.users
        files = list(tmp_path.glob("m.graphcf*"))
        assert len(files) > 1
        assert not [file for file in files if b"erase-me" in file.read_bytes()]


def test_a_server_and_the_commands_see_each_others_changes(do, items, shop):
    with closing(LiveModel(shop)) as server:
        server.apply([Event(user="newcomer", item="TEA1", time=1.8e9)])
        assert items(f"recommend {shop} --user newcomer --no-fill")
        do(f"hide {shop} --item TEA2")
        assert server.current().hidden == ["TEA2"]
        server.reload()
        assert server.current().graph.ratings_of("newcomer") == {"TEA1": 1}


def test_set_items_changes_the_next_list(do, write, items, shop):
    in_stock = f"trending {shop} -n 100 --where in_stock=true"
    assert "TEA1" in items(in_stock)
    do(f"set-items {shop} --item TEA1 --set in_stock=false --set price=4")
    assert "TEA1" not in items(in_stock)
    write("new.csv", "name,code,in_stock / Loose tea Ceylon,TEA9,true / Loose tea Assam,TEA1,true")
    assert do(f"set-items {shop} --items new.csv --items-id code") == "Set 2 items.\n"
    assert "TEA1" in items(in_stock)
    assert graphcf.load(shop).attributes_of("TEA9")["title"] == "Loose tea Ceylon"


def test_update_links_a_new_item(do, ask, items, shop):
    for user in range(6):
        do(f"record {shop} --user new{user} --item NEW1 TEA1 --basket b{user} --time 2025-12-01")
    question = f"recommend {shop} --history TEA1 --among NEW1 --no-fill"
    assert items(question) == []
    assert "12 new events" in do(f"update {shop}")
    assert (items(question), ask(f"info {shop}")["events_since"]) == (["NEW1"], 0)


@pytest.mark.parametrize("line", ["update {}", "forget {} --user ada", "backup {} -o copy.graphcf"])
def test_a_command_that_writes_a_model_takes_a_budget(do, line, monkeypatch):
    do("fit ratings.csv --method item-knn -o home.graphcf")
    budgets, write = set(), model_file.write_archive

    def watched(*arguments):
        budgets.add(memory.budget())
        write(*arguments)

    monkeypatch.setattr(model_file, "write_archive", watched)
    do(f"{line.format('home.graphcf')} --memory 3M")
    assert budgets == {3 << 20} != {memory.budget()}
