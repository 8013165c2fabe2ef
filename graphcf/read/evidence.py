"""A table's values, held against the role that a name or a place proposes for a column."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from graphcf.read import cells, names
from graphcf.read.column import Column
from graphcf.read.table import Table
from graphcf.read.values import folded, spelled_numbers
from graphcf.types import Ints

ENOUGH_ROWS = 10  # fewer show no pattern
_MANY_ROWS = 100  # in fewer, a sample of sparse data may well repeat no id
_FIRST_ROWS = 20_000
_MOST_TYPES = 50
_ENOUGH_REPEATS = 6

ALWAYS_DIFFERENT = "is different in every row"
DATES = "holds dates"
EMPTY = "is empty"


class Repeats(NamedTuple):
    """Of the rows that repeat a value of one column, how many keep their value in another."""

    rows: int
    agreeing: int
    telling: int  # of the agreeing rows, those whose value is not simply the commonest

    def agree(self, at_least: int) -> bool:
        return self.rows >= at_least and self.agreeing >= 0.98 * self.rows


@dataclass
class Evidence:
    """Reads each column once, when it is first needed."""

    table: Table
    columns: dict[int, Column] = field(default_factory=dict)

    def load(self, positions: Iterable[int]) -> None:
        if missing := set(positions) - self.columns.keys():
            self.columns |= self.table.load(missing)

    def column(self, at: int) -> Column:
        self.load([at])
        return self.columns[at]

    def objection(self, role: str, at: int, roles: Mapping[str, int]) -> str | None:
        """Why a column cannot have this role beside the others, as the end of a sentence."""
        match role:
            case "user":
                return self._as_id(at) or self._as_user(at)
            case "item":
                return self._as_id(at) or self._as_item(at, roles)
            case "rating" | "amount":
                return self._fixed(at, roles, ["item", "basket", "user"]) or self._place(at, roles)
            case "time":
                in_basket = "basket" in roles and self.counts_up(at, roles["basket"])
                return "numbers a basket's lines" if in_basket else self._fixed(at, roles, ["item"])
            case "title" if "item" in roles:
                repeats = self.repeats(roles["item"], at)
                changes = repeats.rows >= 3 and repeats.agreeing < repeats.rows / 2
                return "changes from row to row of an item" if changes else None
            case "event":
                return "has too many values" if self.distinct(at) > _MOST_TYPES else None
            case "id":
                others = [roles[side] for side in ("user", "item") if side in roles]
                is_shared = not all(self.repeats(at, other).agree(0) for other in others)
                is_rare = self.distinct(at) < np.count_nonzero(self.column(at).keys() >= 0) / 4
                return "is shared by different events" if is_shared or is_rare else None
        return None

    def repeats(self, by: int, of: int) -> Repeats:
        """The first rows are enough to show that two columns do not go together."""
        self.load([by, of])
        for count in (_FIRST_ROWS, None):
            found = _repeats(self.columns[by].keys(count), self.columns[of].keys(count))
            if found.rows - found.agreeing > max(found.agreeing, 50) or self.height <= _FIRST_ROWS:
                break
        return found

    def are_alike(self, one: int, other: int) -> bool:
        """Whether two columns name the same things, as a product's id and its SKU do."""
        return self.repeats(one, other).agree(1) and self.repeats(other, one).agree(1)

    def distinct(self, at: int) -> int:
        column = self.column(at)
        return len(column.values.filter(~column.among(column.no_id)).unique())

    def is_always_different(self, at: int) -> bool:
        column = self.column(at)
        least = max(ENOUGH_ROWS / 2 if self.table.header else ENOUGH_ROWS, 0.99 * self.height)
        return len(column.values) >= least and self.distinct(at) >= least

    def counts_up(self, at: int, within: int) -> bool:
        """Whether the values run 1, 2, 3 or 0, 1, 2 through the rows of each group."""
        if not all(map(str.isdecimal, cells.filled(self.table.cells(at)))):
            return False
        column, owners = self.column(at), self.column(within)
        if self.distinct(at) * len(owners.values) < self.height:  # too few values to go round
            return False
        groups = owners.keys() + 1
        sizes = np.bincount(groups)
        sums = np.bincount(groups, spelled_numbers(folded(column), ".")[column.codes])[sizes > 1]
        sizes = sizes[sizes > 1]
        runs = (np.mean(sums == sizes * (sizes + step) / 2) for step in (1, -1))
        return bool((sizes - 1).sum() >= 5 and max(runs) >= 0.9)

    @property
    def height(self) -> int:
        return len(next(iter(self.columns.values())).codes)

    def _as_id(self, at: int) -> str | None:
        sample = self.table.cells(at)
        if cells.are_dates(sample):
            return DATES
        if cells.have_fractions(sample):
            return "holds fractions"
        if not cells.filled(sample) and not self.distinct(at):
            return EMPTY
        is_unnamed = not names.is_named(self.table.names[at], names.ANY_ID)
        return "holds times" if is_unnamed and cells.are_recent_instants(sample) else None

    def _as_user(self, at: int) -> str | None:
        if self.is_always_different(at) and (self.height >= _MANY_ROWS or self._ascends(at)):
            return ALWAYS_DIFFERENT
        return None

    def _as_item(self, at: int, roles: Mapping[str, int]) -> str | None:
        if "basket" in roles and self.counts_up(at, roles["basket"]):
            return "numbers a basket's lines"
        owner = roles.get("user", roles.get("basket"))
        self.load([at])
        if owner is None or self.height < ENOUGH_ROWS or len(self.column(owner).values) < 3:
            return None
        if self.repeats(owner, at).agree(self.height // 3):
            return "never changes for a user"
        if self.repeats(at, owner).agree(self.height // 3):
            return "has each value for only one user"
        return self._as_user(at)

    def _fixed(self, at: int, roles: Mapping[str, int], owners: list[str]) -> str | None:
        """What never changes for an item, a user or a basket describes that, and no event."""
        for role in filter(roles.__contains__, owners):
            repeats = self.repeats(roles[role], at)
            if repeats.agree(_ENOUGH_REPEATS) and repeats.telling >= max(3, repeats.rows / 10):
                return f"never changes for {'an' if role == 'item' else 'a'} {role}"
        return None

    def _place(self, at: int, roles: Mapping[str, int]) -> str | None:
        groups = [role for role in ("basket", "user") if role in roles]
        found = next((role for role in groups if self.counts_up(at, roles[role])), None)
        return found and f"counts the rows of each {found}"

    def _ascends(self, at: int) -> bool:
        order = [(len(cell), cell) for cell in self.table.cells(at)]
        return order == sorted(order)


def _repeats(by: Ints, of: Ints) -> Repeats:
    known = (by >= 0) & (of >= 0)
    by, of = by[known], of[known]
    if not len(by):
        return Repeats(0, 0, 0)
    last = np.full(by.max() + 1, -1)
    last[by] = np.arange(len(by))
    rows = np.flatnonzero(last[by] != np.arange(len(by)))
    agreeing = of[rows][of[rows] == of[last[by[rows]]]]
    return Repeats(len(rows), len(agreeing), int((agreeing != np.bincount(of).argmax()).sum()))
