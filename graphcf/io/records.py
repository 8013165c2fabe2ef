"""What every reader hands to the graph: one row per rating, repeats and all."""

from dataclasses import dataclass, field

from graphcf.types import Attributes, Floats, Friends, Id, Ints


@dataclass(frozen=True)
class Coded:
    """A column as its distinct values, sorted, and each row's position among them."""

    labels: list[Id]
    codes: Ints


@dataclass(frozen=True)
class Records:
    """Rows in their original order. A label without a row is a node without an edge."""

    users: Coded
    items: Coded
    values: Floats | None = None  # finite; None for bare events
    times: Floats | None = None  # seconds since 1970, NaN where unknown
    counted: bool = False  # the header says that the values are counts
    context: dict[str, Coded] = field(default_factory=dict)  # code -1 where unknown
    item_attributes: Attributes = field(default_factory=dict)
    user_attributes: Attributes = field(default_factory=dict)
    friends: Friends = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # a sentence on each kind of row that was left out
