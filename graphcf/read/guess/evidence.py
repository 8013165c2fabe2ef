"""A table's sample, held against the role that a name or a place proposes for a column."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphcf.read import cells, names
from graphcf.read.arrays import among, codes_of, encoded
from graphcf.read.table import Table
from graphcf.read.values import folded, to_numbers
from graphcf.types import Ints

ENOUGH_ROWS = 10  # fewer show no pattern
_MANY_ROWS = 100  # in fewer, a sample of sparse data may well repeat no id
_MOST_TYPES = 50
_ENOUGH_REPEATS = 6

ALWAYS_DIFFERENT = "is different in every row"
DATES = "holds dates"
EMPTY = "is empty"
MOSTLY_EMPTY = "is mostly empty"


class Repeats(NamedTuple):
    """Of the rows that repeat a value of one column, how many keep their value in another."""

    rows: int
    agreeing: int
    uncommon: int  # of the agreeing rows, those whose value is not simply the commonest

    def agree(self, at_least: int) -> bool:
        return self.rows >= at_least and self.agreeing >= 0.98 * self.rows


@dataclass
class Evidence:
    table: Table
    _keys: dict[int, Ints] = field(default_factory=dict)

    @property
    def height(self) -> int:
        return len(self.table.sample)

    def keys(self, at: int) -> Ints:
        """Return numbers that are equal where a column's values are, and -1 for no value."""
        if at not in self._keys:
            column = encoded(self.table.sample[at])
            values = column.dictionary
            present = values.filter(~among(values, self.table.no_id)).unique()
            self._keys[at] = np.asarray(pc.index_in(values, present).fill_null(-1))[
                codes_of(column)
            ]
        return self._keys[at]

    def distinct(self, at: int) -> int:
        return int(self.keys(at).max()) + 1

    def filled(self, at: int) -> int:
        return int(np.count_nonzero(self.keys(at) >= 0))

    def is_list(self, at: int) -> bool:
        return pa.types.is_nested(self.table.sample[at].type)

    def objection(self, role: str, at: int, roles: Mapping[str, int]) -> str | None:
        """Say why a column cannot have this role beside the others, as the end of a sentence."""
        match role:
            case "user":
                return self._as_id(at) or self._as_user(at)
            case "item":
                return self._as_id(at) or self._line_number(at, roles) or self._as_item(at, roles)
            case "rating" | "amount":
                owners = ["item", "basket", "user"]
                return self._constant_within(at, roles, owners) or self._row_counter(at, roles)
            case "time":
                return self._line_number(at, roles) or self._constant_within(at, roles, ["item"])
            case "title" if "item" in roles:
                repeats = self.repeats(roles["item"], at)
                changes = repeats.rows >= 3 and repeats.agreeing < repeats.rows / 2
                return "changes from row to row of an item" if changes else None
            case "event":
                return "has too many values" if self.distinct(at) > _MOST_TYPES else None
            case "id":
                others = [roles[side] for side in ("user", "item") if side in roles]
                is_shared = not all(self.repeats(at, other).agree(0) for other in others)
                is_rare = self.distinct(at) < self.filled(at) / 4
                return "is shared by different events" if is_shared or is_rare else None
        return None

    def repeats(self, by: int, of: int) -> Repeats:
        known = (self.keys(by) >= 0) & (self.keys(of) >= 0)
        groups, values = self.keys(by)[known], self.keys(of)[known]
        if not len(groups):
            return Repeats(0, 0, 0)
        last = np.full(groups.max() + 1, -1)
        last[groups] = np.arange(len(groups))
        rows = np.flatnonzero(last[groups] != np.arange(len(groups)))
        agreeing = values[rows][values[rows] == values[last[groups[rows]]]]
        return Repeats(
            len(rows), len(agreeing), int((agreeing != np.bincount(values).argmax()).sum())
        )

    def are_alike(self, first: int, second: int) -> bool:
        """Tell whether two columns name the same things, as a product's id and its SKU do."""
        return self.repeats(first, second).agree(1) and self.repeats(second, first).agree(1)

    def _counts_up(self, at: int, within: int) -> bool:
        """Tell whether the values run 1, 2, 3 or 0, 1, 2 through the rows of each group."""
        if not all(map(str.isdecimal, cells.filled(self.table.cells(at)))):
            return False
        groups, column = self.keys(within) + 1, encoded(self.table.sample[at])
        sizes = np.bincount(groups)
        numbers = to_numbers(folded(column.dictionary), ".")[codes_of(column)]
        sums, sizes = np.bincount(groups, numbers)[sizes > 1], sizes[sizes > 1]
        runs = (np.mean(sums == sizes * (sizes + step) / 2) for step in (1, -1))
        return bool((sizes - 1).sum() >= 5 and max(runs) >= 0.9)

    def _as_id(self, at: int) -> str | None:
        top, name = self.table.cells(at), self.table.names[at]
        if cells.are_dates(top):
            return DATES
        if cells.have_fractions(top):
            return "holds fractions"
        if not self.filled(at):
            return EMPTY
        if name == "column1" and self.height > 2 and cells.are_row_numbers(top):
            third = self.table.cells(2) if self.table.width > 2 else ["0"]
            is_value = cells.are_figures(third) or cells.are_times(third)
            if self.table.width > 4 or not (is_value or cells.are_event_types(third)):
                return ALWAYS_DIFFERENT
        is_id = names.is_named(name, names.ANY_ID)
        are_times = cells.are_recent_instants(top) and len(set(top)) > max(5, 0.9 * len(top))
        return "holds times" if are_times and not is_id else None

    def _as_user(self, at: int) -> str | None:
        """In a file that is sorted by item, the first rows may well repeat no user."""
        least = max(ENOUGH_ROWS / 2 if self.table.header else ENOUGH_ROWS, 0.99 * self.height)
        if self.distinct(at) < least:
            return None
        order = [(len(cell), cell) for cell in self.table.cells(at)]
        is_telling = self.height >= _MANY_ROWS and self.table.is_sampled_whole
        return ALWAYS_DIFFERENT if is_telling or order == sorted(order) else None

    def _as_item(self, at: int, roles: Mapping[str, int]) -> str | None:
        owner = roles.get("user", roles.get("basket"))
        if owner is None or self.height < ENOUGH_ROWS or self.distinct(owner) < 3:
            return None
        if self.repeats(owner, at).agree(self.height // 3):
            return "never changes for a user"
        if self.repeats(at, owner).agree(self.height // 3):
            return "has each value for only one user"
        return self._as_user(at)

    def _constant_within(self, at: int, roles: Mapping[str, int], owners: list[str]) -> str | None:
        """What never changes for an item, a user or a basket describes that, and no event."""
        for role in filter(roles.__contains__, owners):
            repeats = self.repeats(roles[role], at)
            if repeats.agree(_ENOUGH_REPEATS) and repeats.uncommon >= max(3, repeats.rows / 10):
                return f"never changes for {'an' if role == 'item' else 'a'} {role}"
        return None

    def _line_number(self, at: int, roles: Mapping[str, int]) -> str | None:
        counts_up = "basket" in roles and self._counts_up(at, roles["basket"])
        return "numbers a basket's lines" if counts_up else None

    def _row_counter(self, at: int, roles: Mapping[str, int]) -> str | None:
        groups = [role for role in ("basket", "user") if role in roles]
        found = next((role for role in groups if self._counts_up(at, roles[role])), None)
        return found and f"counts the rows of each {found}"
