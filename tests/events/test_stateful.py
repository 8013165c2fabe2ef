"""Whatever happens in whatever order, every home agrees with a plain list of the events."""

import os
import random

import pytest
from pytest import approx

from graphcf import RatingGraph
from graphcf.events.changes import Event, Forget, Rate, Undo, Unrate
from tests.events import shop
from tests.events.homes import FittedInTurns, InMemory, InNeo4j, Refitted, Replaced

SEEDS = int(os.environ.get("GRAPHCF_SEEDS", 1))  # more for a longer search
ITEMS = ["mug", "tea", "jam"]
TYPES = ["purchase"] * 4 + ["view", "cart", "return", "remove_from_cart"]
COLUMNS = {
    "log": ["event", "amount", "time"],
    "orders": ["event", "amount", "time", "basket", "id"],
    "stars": ["event", "amount", "rating", "time"],
    "totals": ["amount"],
}


def edges_of(graph):
    pairs = zip(
        graph.users.at(graph.rows.owners()), graph.items.at(graph.rows.indices), strict=True
    )
    numbers = zip(graph.matrix.data.tolist(), graph.weights.data.tolist(), strict=True)
    return dict(zip(pairs, map(approx, numbers), strict=True))


class Story:
    """Each step is something that a shop does. `known` is what the homes have been told."""

    def __init__(self, seed, data):
        self.random, self.data, self.now = random.Random(seed), data, shop.START
        self.users, self.retries = ["user0", "user1"], []
        self.to_export = [self.happening("first", item, "purchase") for item in ITEMS]
        if data == "stars":
            self.to_export.append(self.happening("first", "mug", "rating") | {"rating": 4})
        self.exported, self.known, self.homes = list(self.to_export), list(self.to_export), []

    def happening(self, user=None, item=None, event=None):
        self.now += self.random.choice([2, 7, 30]) * 3600 + 1
        one = {
            "user": user or self.random.choice(self.users),
            "item": item or self.random.choice(ITEMS),
            "event": event or ("purchase" if self.data == "totals" else self.random.choice(TYPES)),
            "amount": self.random.randint(1, 3),
            "time": self.now,
        }
        return one | self.random.choice([{}, {"id": f"e{self.now}"}, {"basket": f"b{self.now}"}])

    def export(self):
        rows = [row | {"time": row["time"] + 40} for row in self.exported]  # another clock
        frame = shop.table(rows, COLUMNS[self.data]).dropna(axis=1, how="all")
        options = {"scale": (1, 5)} if self.data == "stars" else {"kind": "counts"}
        options |= {name: name for name in ("amount", "basket", "id") if name in frame}
        return RatingGraph.from_frame(frame, worth=shop.WORTHS, **options)

    def tell(self, change):
        for home in self.homes:
            home.apply([change])

    def record(self):
        one = self.happening()
        self.tell(Event(**one))
        self.known.append(one)
        if self.data == "totals" or self.random.random() < 0.8:
            self.to_export.append(one)
        if "id" in one or "basket" in one:
            self.retries.append(one)

    def retry(self):
        if self.retries:
            self.tell(Event(**self.random.choice(self.retries)))

    def sell_in_the_store(self):
        """This reaches graphcf only through an export."""
        self.to_export.append(self.happening())

    def rate(self):
        value, on_stars = self.random.randint(1, 5), self.data == "stars"
        value += 100 * (self.data == "totals")  # a total that reaches it would be a correction
        one = self.happening(event="rating" if on_stars else "set")
        one |= {"rating": value, "amount": None} if on_stars else {"amount": value}
        if not on_stars or self.random.random() < 0.7:
            self.tell(Rate(one["user"], one["item"], value, time=one["time"]))
            self.known.append(one)
        if on_stars and self.random.random() < 0.5:
            self.to_export.append(one)

    def unrate(self):
        pairs = sorted(pair for pair in self.expected() if pair[0] != "first")
        if pairs:
            one = self.happening(*self.random.choice(pairs), "unrate")
            self.tell(Unrate(one["user"], one["item"], one["time"]))
            self.known.append(one)

    def misclick(self):
        """A change that is undone, perhaps only after a restart."""
        one = self.happening("first", "mug")
        pair, time = (one["user"], one["item"]), one["time"]
        if self.random.random() < 0.7 and (pairs := sorted(self.expected())):
            pair = self.random.choice(pairs)
        event = Event(user=pair[0], item=pair[1], time=time)
        self.tell(self.random.choice([Unrate(*pair, time), Rate(*pair, 2, time=time), event]))
        if self.random.random() < 0.5:
            self.restart()
        self.tell(Undo(*pair, time))

    def forget(self):
        user = self.random.choice(self.users)
        if any(pair[0] == user for pair in self.expected()):
            self.tell(Forget(user))
            for rows in (self.known, self.to_export, self.exported, self.retries):
                rows[:] = [row for row in rows if row["user"] != user]
            self.users[self.users.index(user)] = f"{user}+"

    def refit(self):
        lag = 0 if self.data == "totals" else self.random.choice([0, 0, 40 * 3600])
        self.exported += [
            row
            for row in self.to_export
            if row["time"] <= self.now - lag and row not in self.exported
        ]
        for row in self.exported:
            if row not in self.known:
                if self.data == "totals":  # with no time, it is known to be no later than now
                    row["time"] = self.now + 0.5
                self.known.append(row)
        if "id" not in COLUMNS[self.data]:  # nothing in the export would tell a late retry
            self.retries = [row for row in self.retries if row not in self.exported]
        for home in self.homes:
            home.take_export(self.export())

    def restart(self):
        for home in self.homes:
            home.restart()

    def expected(self):
        return shop.edges(self.known, self.data == "stars")

    def run(self, steps):
        often = [self.record] * 8 + [self.refit] * 3 + [self.rate, self.sell_in_the_store] * 2
        seldom = [self.retry, self.unrate, self.misclick, self.forget, self.restart]
        for _ in range(steps):
            step = self.random.choice([*often, *seldom])
            step()
            expected = self.expected()
            for home in self.homes:
                for graph in home.graphs():
                    found = edges_of(graph)
                    assert found == expected, f"{type(home).__name__} after {step.__name__}"
        for home in self.homes:
            home.close()


@pytest.mark.parametrize("data", COLUMNS)
@pytest.mark.parametrize("seed", range(SEEDS))
def test_memory_and_journals_agree_with_the_list(seed, data, tmp_path):
    story = Story(seed, data)
    story.homes = [
        InMemory(story.export()),
        Refitted(story.export(), tmp_path / "refitted.graphcf"),
        Replaced(story.export(), tmp_path / "replaced.graphcf"),
        FittedInTurns(story.export(), tmp_path / "in-turns.graphcf"),
    ]
    story.run(steps=50)


@pytest.mark.parametrize("data", COLUMNS)
@pytest.mark.parametrize("seed", range(SEEDS))
def test_neo4j_agrees_with_the_list(seed, data, store):
    story = Story(seed, data)
    story.homes = [InNeo4j(story.export(), store)]
    if data == "totals":  # there a total that changes takes the place of a set count or a removal
        story.rate = story.unrate = story.record
    story.run(steps=30)
