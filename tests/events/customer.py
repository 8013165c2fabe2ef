"""One customer of a small shop, for tests that follow a single story."""

from dataclasses import dataclass

from tests.events.homes import Clock, Home, graph_of

LONG_AGO = 1_700_000_000
OTHERS = [
    {"user": f"other {number}", "item": item, "event": event, "amount": 1, "time": LONG_AGO}
    for number in range(8)
    for item, event in [("mug", "purchase"), ("tea", "purchase"), ("jug", "view")]
]


@dataclass
class Customer:
    """Each call takes a minute. An event is a purchase of a mug unless it says otherwise."""

    id: str
    home: Home
    clock: Clock

    def line(self, amount, time, **more):
        usual = {"user": self.id, "item": "mug", "event": "purchase"}
        return usual | {"amount": amount, "time": time} | more

    def record(self, amount=1, **more):
        """Return the event's time."""
        event = self.line(amount, **{"time": self.clock.wait()} | more)
        self.home.record([event])
        return event["time"]

    def export(self, *lines):
        """Take in an export as the home does by default: a file replaces, and Neo4j adds."""
        self.clock.wait()
        others = OTHERS if self.home.has_file else []
        self.home.take(graph_of([*others, *lines]), add=not self.home.has_file)

    def unrate(self):
        self.home.unrate(self.id, "mug", self.clock.wait())

    def forget(self):
        """Return the tombstone's time."""
        now = self.clock.wait()
        self.home.forget(self.id)
        return now

    @property
    def has(self):
        return {item: value for (_, item), value in self.home.ratings([self.id]).items()}
