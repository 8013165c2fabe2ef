"""What a store keeps of an experiment. It grows with users and answers, and not with lists."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Tally(NamedTuple):
    """How many lists a model gave a user or, with a `list_id`, that they answered that list.

    All fields but the last two are its key.
    """

    user: str
    experiment: str  # its split, as JSON
    model: str
    list_id: str
    event: str  # the type of the answer
    lists: int
    time: float  # of the first list, or of the answer


class Tallies(NamedTuple):
    """All tallies of a store, and the account of each visitor who was merged."""

    rows: Sequence[Tally]
    accounts: Mapping[str, str]
