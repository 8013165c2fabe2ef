"""Whatever happens in whatever order, every home agrees with a plain list of the events."""

import os
import random
from collections import Counter
from contextlib import closing

import pytest
from pytest import approx

import graphcf
from graphcf.errors import InputError
from graphcf.events.changes import Event
from tests.events.homes import START, CypherFiles, InMemory, InNeo4j, Scripts, Workers, graph_of
from tests.events.oracle import DAY, HOUR, Oracle

pytestmark = pytest.mark.filterwarnings("ignore::graphcf.GraphcfWarning")

SEEDS = int(os.environ.get("GRAPHCF_SEEDS", 1))  # a factor, for a longer search
USERS, ITEMS = ["ada", "bo", "cy"], ["mug", "tea"]
TYPES = [
    *["purchase"] * 5,
    *["return", "view"] * 2,
    *[None, "cart", "remove_from_cart", "dislike", "impression", "veiw"],
]
DATA = ["orders", "totals", "stars", "log", "ordered log", "undated stars"]
ZONES = [-8, 0, 2, 2, 5.75, 10, 14]


def edges_of(graph):
    frame = graph.to_frame().assign(weight=graph.weights.data)
    return {(row.user, row.item): (row.rating, row.weight) for row in frame.itertuples()}


class Shop:
    """What really happened, and the exports that tell of it. They never drop a forgotten user."""

    def __init__(self, rng, data, clock):
        self.random, self.data, self.clock = rng, data, clock
        self.zone, self.gives_dates = rng.choice(ZONES), rng.random() < 0.3
        self.orders = Counter()
        # These keep every item and the kind of data in each whole export.
        first = [(item, "purchase") for item in ITEMS] + [("mug", "view"), ("tea", "rating")]
        self.happened = [
            {"user": "first", "item": item, "time": clock.now - 9 * DAY}
            | ({"rating": 4} if event == "rating" else {"event": event, "amount": 2})
            for item, event in first
            if event != "rating" or "stars" in data
        ]

    def event(self, **given):
        """Something that happens now, or that a slow or a wrong clock says happened."""
        choice = self.random.choice
        offset = choice([0] * 12 + [-600, -20 * HOUR, -27 * HOUR, -4 * DAY, 3 * HOUR, 400 * DAY])
        event = {"user": choice(USERS), "item": choice(ITEMS), "time": self.clock.now + offset}
        if "stars" in self.data and self.random.random() < 0.4:
            event |= {"event": choice([None, "rating", "purchase"]), "rating": choice(range(1, 6))}
        else:
            event |= {"event": choice(TYPES), "amount": choice([None, 1, 1, 2, 3, 6, 0, -1])}
        if self.random.random() < 0.5:  # orders are numbered per user
            self.orders[event["user"]] += choice([0, 1, 1])
            event["basket"] = f"order {self.orders[event['user']]}"
        if self.random.random() < 0.5:  # a few ids, so that a return may have its purchase's
            event["id"] = choice([f"uuid-{self.random.getrandbits(32)}", "a", "b"])
        return event | given

    def export(self, since=None):
        """The rows up to now, or up to a day ago; `since` makes it a file of the latest ones."""
        if self.random.random() < 0.05:
            self.zone, self.gives_dates = self.random.choice(ZONES), not self.gives_dates
        lag = self.random.choice([0, 0, 0, DAY])
        events = [
            event
            for event in self.happened
            if not self.clock.now - lag < event["time"] <= self.clock.now
            and (since is None or event["time"] > since)
        ]
        if self.data == "totals":
            return self._totals(events)
        if self.data == "undated stars":
            rated = [event for event in events if "rating" in event]
            latest = {(event["user"], event["item"]): event["rating"] for event in rated}
            return [
                {"user": user, "item": item, "rating": latest[user, item]} for user, item in latest
            ]
        return [self._line(event) for event in events]

    def _totals(self, events):
        totals = Counter()
        for event in self.happened:
            if event["event"] in ("purchase", None):
                totals[event["user"], event["item"]] += abs(event["amount"] or 1)
        changed = {(event["user"], event["item"]) for event in events}
        pairs = [pair for pair in totals if pair in changed]
        return [{"user": user, "item": item, "amount": totals[user, item]} for user, item in pairs]

    def _line(self, event):
        number = next(at for at, other in enumerate(self.happened, 1) if other is event)
        line = {name: event.get(name) for name in ("user", "item", "event", "amount", "rating")}
        if line["rating"] is None:
            line["event"] = line["event"] or "purchase"
            line["amount"] = 1 if line["amount"] is None else line["amount"]
        if self.data == "ordered log":
            return line | {"position": number}
        time = event["time"] + self.zone * HOUR + 40  # the shop's own clock
        line["time"] = time // DAY * DAY if self.gives_dates else time
        if self.data == "orders":  # under its own names
            line |= {"basket": f"#{event.get('basket', number)}", "id": f"line {number}"}
        return line


class Story:
    """Each step is something that a shop does, told to the home and to the oracle."""

    def __init__(self, seed, data, clock, home, place):
        self.random, self.clock = random.Random(f"{seed} {data} {home.__name__}"), clock
        clock.now = START
        self.shop, self.oracle = Shop(self.random, data, clock), Oracle("stars" in data)
        for _ in range(self.random.choice([0, 4, 12])):
            self.wait()
            self.sell_in_the_store()
        self.wait()
        first = self.shop.export()
        self.oracle.take(first, clock.now, clock.now, add=False)
        self.home, self.place = home(self.read(first), place), place
        self.batches, self.files, self.last_export, self.told = [], [], clock.now, [first]

    def read(self, rows):
        return graph_of(rows, self.oracle.has_stars)

    def wait(self):
        long_ago = 31 * DAY if self.random.random() < 0.03 else 0
        self.clock.wait(self.random.choice([60, 60, HOUR, 3 * HOUR, 11 * HOUR]) + long_ago + 1)

    def send(self, batch):
        self.told.append(batch)
        parts = [[event] for event in batch] if isinstance(self.home, CypherFiles) else [batch]
        for part in parts:
            new, expected = self.home.record(part), self.oracle.record(part, self.clock.now)
            pair = self.oracle.account(part[0]["user"]), part[0]["item"]
            assert new == expected or pair in self.oracle.undecided
            self.clock.wait(1 if len(parts) > 1 else 0)  # two queries never share a moment

    def record(self):
        batch = [self.shop.event()]
        for _ in range(self.random.choice([0, 0, 0, 1, 2])):  # the same line again, or another
            pair = {side: batch[0][side] for side in ("user", "item")}
            batch.append(self.random.choice([dict(batch[0]), self.shop.event(**pair)]))
        self.send(batch)
        self.batches.append(batch)
        self.shop.happened += [event for event in batch if self.random.random() < 0.8]

    def retry(self):
        """A batch comes again, however late, and perhaps with the time of this attempt."""
        if self.batches:
            later = self.random.choice([{}, {}, {"time": self.clock.now}])
            self.send([event | later for event in self.random.choice(self.batches)])

    def sell_in_the_store(self):
        """This reaches graphcf only through an export, or live and late."""
        self.shop.happened.append(self.shop.event())

    def record_late(self):
        if late := [event for event in self.shop.happened if event["user"] != "first"]:
            self.send([self.random.choice(late)])

    def correct(self):
        event = self.random.choice(self.shop.happened)
        changed = {"rating" if "rating" in event else "amount": self.random.randint(1, 5)}
        self.shop.happened = [
            event | changed if old is event else old for old in self.shop.happened
        ]

    def rate(self):
        value = self.random.randint(1 if self.oracle.has_stars else 0, 5)
        arguments = self.random.choice(USERS), self.random.choice(ITEMS), value, self.clock.now
        self.told.append(arguments)
        self.home.rate(*arguments)
        self.oracle.rate(*arguments)

    def unrate(self):
        if users := self.users_with_edges():
            self.told.append(pair := (self.random.choice(users), self.random.choice(ITEMS)))
            self.home.unrate(*pair, self.clock.now)
            self.oracle.rate(*pair, None, self.clock.now)

    def undo(self):
        """A pair and a time name the change, so it is one that shares them with no other."""
        live = [row for row in self.oracle.rows if row.is_live and not row.is_undone]
        names = Counter((row.user, row.item, row.time) for row in live)
        if rows := [row for row in live if names[row.user, row.item, row.time] == 1]:
            self.told.append(row := self.random.choice([*rows, *rows[-2:] * 3]))
            self.home.undo(row.user, row.item, row.time)
            self.oracle.undo(row)

    def forget(self):
        self.told.append(user := self.random.choice(USERS))
        self.home.forget(user)
        self.oracle.forget(user, self.clock.now)
        assert not self.home.knows(user)

    def merge(self):
        if users := self.users_with_edges():
            visitor = self.random.choice(users)
            others = [user for user in [*USERS, "new"] if self.oracle.account(user) != visitor]
            if others:
                self.told.append((visitor, account := self.random.choice(others)))
                self.home.merge(visitor, account)
                self.oracle.merge(visitor, account)
                assert not self.home.knows(visitor)

    def users_with_edges(self):
        return sorted({user for user, _ in self.oracle.edges()} - {"first"})

    def take(self, rows, add=False, is_elsewhere=False):
        if not rows:
            return
        self.told.append(rows)
        graph, began = self.read(rows), self.clock.now
        if self.home.has_file:
            self.home.reload()
            self.files.append(self.home.path.read_bytes())
            if self.random.random() < 0.3:  # the fit takes a while
                self.wait()
                self.random.choice([self.record, self.record, self.unrate, self.forget])()
                self.wait()
        is_short = not add and self.oracle.would_lose_a_fifth(rows, began)
        if is_elsewhere:
            self.home.fit_elsewhere(graph, self.place.parent)
            add = is_short
        else:
            if is_short:
                with pytest.raises(InputError, match="force"):
                    self.home.take(graph)
                self.check()
            self.home.take(graph, add=add, force=is_short)
        self.oracle.take(rows, began, self.clock.now, add)
        self.last_export = began

    def replace(self):
        self.take(self.shop.export(), is_elsewhere=self.is_elsewhere())

    def replace_with_a_short_export(self):
        rows = self.shop.export()
        self.take(rows[: max(len(rows) // 2, 4)], is_elsewhere=self.is_elsewhere())

    def is_elsewhere(self):
        return self.home.has_file and self.random.random() < 0.4

    def add(self):
        overlap = self.random.choice([0, DAY])
        self.take(self.shop.export(since=self.last_export - overlap), add=True)

    def roll_back(self):
        if self.files:
            self.home.put_in_place(self.random.choice(self.files))

    def run_two_scripts(self):
        """Both have loaded the file before either saves, and a refit may come in between."""
        scripts = [graphcf.load(self.home.path) for _ in range(2)]
        if self.random.random() < 0.3:
            self.replace()
            self.oracle.rows += self.oracle.pruned  # the scripts have them, and save all they have
        for script in scripts:
            self.wait()
            event = self.shop.event(id=f"script-{self.clock.now}")
            self.told.append(event)
            script.apply([Event(**event)])
            script.save(self.home.path)
            self.oracle.record([event], self.clock.now)
        self.home.reload()

    def restart(self):
        self.home.restart()

    def check(self, whole=False):
        def decided(edges):
            return {pair: edges[pair] for pair in edges.keys() - self.oracle.undecided}

        expected = decided(self.oracle.edges())
        values = {pair: approx(value) for pair, (value, _) in expected.items()}
        assert decided(self.home.ratings([*USERS, "new", "first"])) == values
        if whole:
            found = decided(edges_of(self.home.model().graph))
            assert found == {pair: approx(edge) for pair, edge in expected.items()}

    def run(self, count):
        steps = [self.record] * 10 + [self.retry, self.rate, self.unrate, self.undo] * 2
        steps += [self.record_late, self.forget, self.merge, self.restart]
        if self.home.takes_exports:
            steps += [self.replace] * 3 + [self.add, self.sell_in_the_store] * 2
            steps += [self.correct, self.replace_with_a_short_export]
        if self.home.has_file:
            steps += [self.roll_back, self.run_two_scripts]
        with closing(self.home):
            self.check(whole=True)
            for left in reversed(range(count)):
                self.wait()
                (step := self.random.choice(steps))()
                print(self.clock.now, step.__name__, *self.told)  # pytest shows it on a failure
                self.told.clear()
                self.check(whole=left % 5 == 0)


def stories(counts):
    """Each home gets so many seeds, which go round the kinds of data."""
    return [
        (home, DATA[seed % len(DATA)], seed)
        for home, count in counts.items()
        for seed in range(count * SEEDS)
    ]


@pytest.mark.parametrize(("home", "data", "seed"), stories({InMemory: 12, Workers: 12, Scripts: 6}))
def test_memory_and_files_agree_with_the_list(home, data, seed, clock, tmp_path):
    Story(seed, data, clock, home, tmp_path / "shop.graphcf").run(40)


@pytest.mark.parametrize(("home", "data", "seed"), stories({InNeo4j: 3, CypherFiles: 3}))
def test_neo4j_agrees_with_the_list(home, data, seed, clock, store):
    Story(seed, data, clock, home, store).run(30)
