"""The rules of docs/events.md on a plain list. This is slow, and shares no code with graphcf."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

HOUR, DAY = 3600, 86_400
WINDOW = 26 * HOUR
# Each known type's worth, and whether the user then has the item.
TYPES = {
    "purchase": (1.0, True),
    "cart": (0.9, False),
    "view": (0.5, False),
    "dislike": (0.0, True),
}
CANCELS = {"return": "purchase", "remove_from_cart": "cart"}


@dataclass(eq=False, kw_only=True)
class Row:
    user: str
    item: str
    event: str | None = None
    amount: float | None = None
    rating: float | None = None
    time: float | None = None
    position: int = 0  # in an export whose times are only an order
    basket: str | None = None
    id: str | None = None
    arrived: float
    exported_as: str | None = None  # the user's id in the export
    is_live: bool = False
    is_reset: bool = False  # a removal or, with an amount, a set count
    is_undone: bool = False

    @property
    def change(self):
        """What the row adds to its type's total."""
        amount = 1 if self.amount is None else self.amount
        return -abs(amount) if self.event in CANCELS else amount

    @property
    def type(self):
        """The usual name, and whether the row cancels an event of that name."""
        if self.rating is not None:
            return "rating", False
        name = CANCELS.get(self.event, self.event or "purchase")
        return name, self.event in CANCELS or self.change < 0

    @property
    def date(self):
        is_a_day = not self.is_live and self.time is not None and self.time % DAY == 0
        return self.time + DAY / 2 if is_a_day else self.time

    @property
    def moment(self):
        return self.arrived if self.time is None else min(self.date, self.arrived)

    @property
    def order(self):
        name, cancels = self.type
        return self.moment, self.time or self.position, self.is_live, name == "dislike", cancels

    @property
    def key(self):
        return self.user, self.item, self.type, self.time, self.position, self.basket


class Oracle:
    """Each call takes `now`, the time at which the store learns of it."""

    def __init__(self, has_stars):
        self.has_stars = has_stars
        self.rows, self.pruned, self.tombstones, self.aliases = [], [], {}, {}
        self.undecided = set()  # pairs that have had two ratings which no rule puts in order

    def record(self, events, now):
        """Add a batch, and return how many of its events were new."""
        earlier_batches, count = list(self.rows), len(self.rows)
        for event in events:
            row = Row(**event | {"user": self.account(event["user"])}, arrived=now, is_live=True)
            is_forgotten = row.time <= self._forgotten_at(event["user"])
            if not is_forgotten and not self._is_retry(row, earlier_batches):
                self.rows.append(row)
        return len(self.rows) - count

    def _is_retry(self, new, earlier_batches):
        def alike(rows):
            events = [row for row in rows if row.is_live and not row.is_reset]
            return [row for row in events if row.key[:3] == new.key[:3]]

        if new.id is not None:
            return any(row.id == new.id for row in alike(self.rows))
        return new.basket is not None and any(
            (row.basket, row.change) == (new.basket, new.change) for row in alike(earlier_batches)
        )

    def rate(self, user, item, value, now):
        """Set a rating or a count. With None, the pair's events so far stop counting."""
        is_rating = self.has_stars and value is not None
        what = {"rating": value} if is_rating else {"amount": value, "is_reset": True}
        user = self.account(user)
        self.rows.append(Row(user=user, item=item, time=now, arrived=now, is_live=True, **what))

    def forget(self, user, now):
        visitors = [visitor for visitor in self.aliases if self.account(visitor) == user]
        self.rows = [row for row in self.rows if row.user != user]
        self.undecided = {pair for pair in self.undecided if pair[0] != user}
        for forgotten in [user, *visitors]:
            self.tombstones[forgotten] = now
            self.aliases.pop(forgotten, None)

    def merge(self, visitor, account):
        account = self.account(account)
        for row in self.rows:
            row.user = account if row.user == visitor else row.user
        self.aliases = {
            old: account if new == visitor else new for old, new in self.aliases.items()
        }
        self.aliases[visitor] = account
        self.undecided = {(self.account(user), item) for user, item in self.undecided}
        self._note_ties()

    def _note_ties(self):
        """A visitor and their account may each have a rating with the same time, or with none."""
        ratings = [row for row in self.rows if row.rating is not None and not row.is_live]
        for first, second in combinations(ratings, 2):
            is_tied = first.key == second.key and first.exported_as != second.exported_as
            if is_tied and first.rating != second.rating:
                self.undecided.add((first.user, first.item))

    def account(self, user):
        return self.aliases.get(user, user)

    def _forgotten_at(self, user):
        return max(self.tombstones.get(id, -math.inf) for id in (user, self.account(user)))

    def undo(self, row):
        """What an import has superseded is no longer a live change."""
        row.is_undone = not self._is_superseded(row)

    def would_lose_a_fifth(self, export, began):
        return len(self._kept(export, began)) < 0.8 * sum(not row.is_live for row in self.rows)

    def take(self, export, began, now, add):
        """Import rows whose reading began at `began`, and prune what has long been superseded."""
        old, new = defaultdict(list), defaultdict(list)
        for row in self.rows:
            if not row.is_live:
                old[row.key].append(row)
        kept = self._kept(export, began)
        for row in kept:
            new[row.key].append(row)
        for key in old.keys() & new.keys():
            has_no_past_date = all(row.time is None or row.date > row.arrived for row in old[key])
            if has_no_past_date and _value(old[key]) == _value(new[key]):
                for row in new[key]:
                    row.arrived = max(earlier.arrived for earlier in old[key])
        self.rows = [row for row in self.rows if row.is_live or (add and row.key not in new)] + kept
        self._note_ties()
        old_events = [row for row in self.rows if not row.is_reset and now - row.arrived > 30 * DAY]
        self.pruned = list(filter(self._is_superseded, old_events))
        self.rows = [row for row in self.rows if row not in self.pruned]

    def _kept(self, export, began):
        rows = [Row(**fields, arrived=began, exported_as=fields["user"]) for fields in export]
        rows = [
            row
            for row in rows
            if (forgotten := self._forgotten_at(row.user)) == -math.inf
            or (row.time is not None and row.date > forgotten + WINDOW and began > forgotten)
        ]
        for row in rows:
            row.user = self.account(row.user)
        return rows

    def _after_last_reset(self, user, item):
        rows = [row for row in self.rows if (row.user, row.item) == (user, item)]
        rows = sorted((row for row in rows if not row.is_undone), key=lambda row: row.order)
        return rows[max((at for at, row in enumerate(rows) if row.is_reset), default=0) :]

    def _is_superseded(self, event):
        if not event.is_live:
            return False
        for row in self._after_last_reset(event.user, event.item):
            if row.is_live or row.type != event.type:
                continue
            if event.rating is not None:
                supersedes = row.moment >= event.moment
            elif row.time is None:
                supersedes = row.arrived > event.arrived
            else:
                is_near = abs(row.date - event.time) <= WINDOW
                supersedes = is_near and row.arrived > event.time and not event.is_reset
            if supersedes:
                return True
        return False

    def edges(self):
        """Return {(user, item): (value, weight)}."""
        pairs = sorted({(row.user, row.item) for row in self.rows})
        return {pair: edge for pair in pairs if (edge := self._fold(*pair))}

    def _fold(self, user, item):
        totals, rating = {}, None
        for row in self._after_last_reset(user, item):
            name, _ = row.type
            if (row.is_reset and row.amount is None) or self._is_superseded(row):
                continue
            if name == "rating":
                rating = row.rating
            elif name in TYPES and row.change != 0:
                if name == "dislike" and row.change > 0:
                    totals, rating = {"dislike": totals.get("dislike", 0)}, None
                totals[name] = max(totals.get(name, 0) + row.change, 0)
        if rating is not None:
            return rating, max(rating - 2, 0) / 3
        if not (totals := {name: total for name, total in totals.items() if total > 0}):
            return None
        weight = math.log2(1 + sum(TYPES[name][0] * total for name, total in totals.items()))
        if self.has_stars:
            return 2 + 3 * min(weight, 1), min(weight, 1)
        return totals[max(totals, key=lambda name: TYPES[name][::-1])], weight


def _value(rows):
    return sum(row.change for row in rows) if rows[0].rating is None else rows[-1].rating
