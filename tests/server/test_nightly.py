"""Serve, take changes over HTTP, export, refit over the same file, and reload or start again."""

from contextlib import closing

import pytest

from graphcf.cli import main
from graphcf.server import upkeep
from graphcf.server.served import Journaled
from graphcf.server.service import Service
from tests.server.hosts import client_of


class Shop:
    def __init__(self, folder, header):
        self.export, self.saved, self.header = folder / "export.csv", folder / "m.graphcf", header
        self.service = None

    def fit(self, rows):
        self.export.write_text("\n".join([self.header, *rows.split()]))
        assert main(["fit", str(self.export), "--method", "popular", "-o", str(self.saved)]) == 0
        self.service = self.service or Service({"home": Journaled(self.saved)})
        upkeep.reload(self.service, "home")
        return client_of(self.service)

    def ratings(self, user):
        """As the running server gives them, and one that starts now."""
        with closing(Journaled(self.saved)) as fresh:
            running, started = (
                client_of(service).get(f"/ratings?user={user}").raise_for_status().json()
                for service in (self.service, Service({"home": fresh}))
            )
        assert running == started
        return {one["item"]: one["rating"] for one in running}


@pytest.mark.parametrize(("exported", "total"), [(72, 72), (20, 22)])
def test_a_purchase_counts_once_whether_or_not_the_export_has_it(tmp_path, exported, total):
    shop = Shop(tmp_path, "user,item,quantity")
    http = shop.fit("ada,mug,20 bo,tea,3")
    http.post("/events", json=[{"user": "ada", "item": "mug", "amount": 2}]).raise_for_status()
    shop.fit(f"ada,mug,{exported} bo,tea,3")
    assert shop.ratings("ada") == {"mug": total}


def test_no_acknowledged_change_stops_a_later_start(tmp_path):
    shop = Shop(tmp_path, "user,item,rating")
    http = shop.fit("1,10,0.5 1,POST,5 2,10,4 2,11,3")
    for item, rating in [("11", 0.5), ("POST", 4), ("10", 5)]:
        http.post("/rate", json={"user": 3, "item": item, "rating": rating}).raise_for_status()
    assert http.post("/rate", json={"user": 3, "item": "\0", "rating": 5}).status_code == 422
    shop.fit("1,10,1 1,11,5 2,10,4 2,11,3")
    assert shop.ratings(3) == {"11": 0.5, "POST": 4, "10": 5}


def test_a_refit_keeps_rules_spellings_and_erasures(tmp_path):
    shop = Shop(tmp_path, "user,item,quantity")
    rows = "ada,12,1 ada,13,2 bo,13,1 erase-me,12,4"
    http = shop.fit(rows)
    http.post("/hide", json={"items": [13]}).raise_for_status()
    http.post("/forget", json={"user": "erase-me"}).raise_for_status()
    assert [one for one in tmp_path.glob("m.graphcf*") if b"erase-me" in one.read_bytes()] == []
    shop.fit(rows.replace("erase-me,12", "bo,POST"))
    assert shop.ratings("ada") == {12: 1, 13: 2}
    assert {one["item"] for one in http.get("/trending").json()["items"]} == {12, "POST"}
    assert http.get("/ratings?user=erase-me").status_code == 404
