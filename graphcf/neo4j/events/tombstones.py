"""What Neo4j keeps of forgotten users: when each was forgotten, by a salted hash of their id.

Cypher has no SHA-256, so a tombstone has a `fingerprint` that forget.cypher and record.cypher can
work out. One that Python writes also has the `digest` by which a model file knows the user, and
one that came from a model file may have only that.
"""

import math
from collections.abc import Iterable, Iterator
from functools import reduce

from graphcf.events.tombstones import digest
from graphcf.graph.rules import Rule
from graphcf.neo4j.database import Database, Row, Transaction
from graphcf.types import Id

PRIME = 2**31 - 1
LAST_CODE_POINT = 0xFFFFF  # that Cypher tells apart; beyond it lie only characters for private use

_ALL = """
MATCH (tombstone:GraphcfTombstone {label: $label}) RETURN properties(tombstone) AS tombstone
"""
_ADD = """
UNWIND $rows AS row
CREATE (:GraphcfTombstone {label: $label, salt: row[0], digest: row[1], time: row[2]})
"""


class Tombstones:
    def __init__(self, stored: Iterable[Row]) -> None:
        self._digests: dict[str, dict[str, float]] = {}
        self._fingerprints: dict[tuple[int, ...], dict[tuple[int, ...], float]] = {}
        for row in sorted(stored, key=lambda row: row["time"]):
            if "digest" in row:
                self._digests.setdefault(row["salt"], {})[row["digest"]] = row["time"]
            else:
                times = self._fingerprints.setdefault(tuple(row["bases"]), {})
                times[tuple(row["fingerprint"])] = row["time"]

    @classmethod
    def read(cls, database: Database) -> "Tombstones":
        rows = database.read(_ALL, label=database.schema.user_label)
        return cls(row["tombstone"] for row in rows)

    @classmethod
    def read_in(cls, tx: Transaction) -> "Tombstones":
        return cls(row["tombstone"] for row in tx.run(_ALL, label=tx.schema.user_label))

    def time_of(self, user: Id) -> float:
        """Return when a user was last forgotten, or -inf."""
        found = [times.get(digest(salt, user)) for salt, times in self._digests.items()]
        found += [times.get(fingerprint(by, user)) for by, times in self._fingerprints.items()]
        return max(filter(None, found), default=-math.inf)

    def has(self, rule: Rule) -> bool:
        """Whether a model file's tombstone, or a later one of that id and salt, is among these."""
        return self._digests.get(rule.name, {}).get(str(rule.subject), -math.inf) >= rule.time

    def rules(self) -> Iterator[Rule]:
        """Yield those that a graph in memory can hold."""
        for salt, times in self._digests.items():
            yield from (Rule("forget", key, salt, None, time) for key, time in times.items())

    def __bool__(self) -> bool:
        return bool(self._digests or self._fingerprints)


def add_tombstones(tx: Transaction, rules: Iterable[Rule]) -> None:
    rows = [[rule.name, rule.subject, rule.time] for rule in rules]
    tx.run(_ADD, label=tx.schema.user_label, rows=rows)


def fingerprint(bases: Iterable[int], user: Id) -> tuple[int, ...]:
    """Return a polynomial hash of an id for each base, as the macro of this name does."""
    codes = [min(ord(character), LAST_CODE_POINT) for character in str(user)]
    return tuple(reduce(lambda sum, code: (sum * base + code) % PRIME, codes, 1) for base in bases)
