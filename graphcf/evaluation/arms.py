"""Which arm of an experiment a user is in. Anyone who has the split can work that out."""

import json
import secrets
import zlib
from bisect import bisect_right
from collections.abc import Mapping
from itertools import accumulate

from graphcf.errors import InputError
from graphcf.ids import plain_id
from graphcf.types import Id

PRIME = 2**31 - 1  # its square fits Cypher's integers
LAST_CODE_POINT = 0xFFFFF  # that the Cypher in the manual tells apart
LARGEST_SHARE = 1_000_000


class Split:
    """The arms of an experiment, each named after its model, with their shares of the users.

    >>> split = Split({"a": 50, "b": 50})
    >>> split.arm("ada"), split.arm(7) == split.arm("7")
    ('b', True)
    """

    def __init__(self, shares: Mapping[str, int]) -> None:
        if not shares:
            raise InputError("a split names its arms, such as {'a': 50, 'b': 50}")
        for name, share in shares.items():
            if type(share) is not int or not 0 < share <= LARGEST_SHARE:
                raise InputError(
                    f"the share of {name!r} is a whole number from 1 to {LARGEST_SHARE:,}, "
                    f"not {share!r}"
                )
        self.shares = dict(sorted(shares.items()))
        self.key = json.dumps(self.shares, separators=(",", ":"))
        self._names, self._ends = list(self.shares), list(accumulate(self.shares.values()))
        # Other names deal the users anew, so that no arm inherits an earlier experiment's.
        self._seed = _hashed(1, "".join(f"{name}:" for name in self._names))

    def arm(self, user: Id) -> str:
        """Return the name of the model that a user or a visitor gets."""
        # The suffix carries the id's last characters into the hash's highest digits.
        position = _hashed(self._seed, f"{plain_id(user)}:::") * self._ends[-1] // PRIME
        return self._names[bisect_right(self._ends, position)]

    def fraction(self, name: str) -> float:
        """Return the part of all users that an arm should get."""
        return self.shares[name] / self._ends[-1]

    def __repr__(self) -> str:
        return f"Split({self.shares})"


def _hashed(state: int, text: str) -> int:
    for code in map(ord, text):
        state = (state * state + (code if code < LAST_CODE_POINT else LAST_CODE_POINT)) % PRIME
    return state


def signed_list_id(prefix: str, split: Split, user: Id) -> str:
    """Return a new id that shows whom its list was for, so that no list need be stored."""
    start = f"{prefix}.{secrets.token_hex(8)}"
    return start + _checksum(start, split, user)


def was_given_to(list_id: str, split: Split, user: Id) -> bool:
    return list_id[-8:] == _checksum(list_id[:-8], split, user)


def _checksum(start: str, split: Split, user: Id) -> str:
    return f"{zlib.crc32(f'{start}{split.key}{plain_id(user)}'.encode()):08x}"
