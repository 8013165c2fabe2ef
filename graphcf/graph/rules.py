"""What the owner has said about items and users. The latest word on each subject holds."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, Literal, NamedTuple

from graphcf.events.tombstones import digest
from graphcf.ids import id_order
from graphcf.layered_map import LayeredMap
from graphcf.types import AttributeMap, AttributeValue, Id

RuleKind = Literal["hide", "ignore", "attribute", "merge", "forget"]
ITEM_KINDS = ("hide", "ignore", "attribute")


class Rule(NamedTuple):
    """
    | kind         | subject        | name          | value                                   |
    | hide, ignore | an item        |               | whether it is                           |
    | attribute    | an item        | the attribute | its value; None removes it              |
    | merge        | a visitor      |               | their account                           |
    | forget       | an id's digest | the salt      | in a journal, the id until it is erased |

    An attribute with no name only adds its item.
    """

    kind: RuleKind
    subject: Id
    name: str
    value: Any
    time: float
    replaced: AttributeValue | None = None  # what the catalogue said of the attribute then

    def holds(self, catalogue: AttributeMap) -> bool:
        """An attribute that was set holds until the catalogue says something new about it."""
        return catalogue.get(self.subject, {}).get(self.name) in (None, self.replaced)


Subjects = LayeredMap[Id, Rule]
_NONE: Subjects = LayeredMap()


@dataclass(frozen=True, eq=False)
class Rules:
    """The rules in force, by kind, then by name, then by subject. Visitors' ids are text here."""

    tables: Mapping[str, Mapping[str, Subjects]] = field(default_factory=dict)
    hidden: tuple[Id, ...] = ()  # they need not be in the graph
    ignored: tuple[Id, ...] = ()

    @property
    def attributes(self) -> Mapping[str, Subjects]:
        return self.tables.get("attribute", {})

    @property
    def tombstones(self) -> Mapping[str, Subjects]:
        """By salt."""
        return self.tables.get("forget", {})

    @cached_property
    def merges(self) -> Subjects:
        return self._subjects("merge")

    def account_of(self, user: Id) -> Id:
        """Return the id that a user's events go to: their own, unless they were merged."""
        for _ in range(100):  # two processes could have merged in a circle
            if (merge := self.merges.get(str(user))) is None:
                break
            user = merge.value
        return user

    def forgotten_at(self, user: Id) -> float:
        """Return when a user was last forgotten, or -inf."""
        found = (digests.get(digest(salt, user)) for salt, digests in self.tombstones.items())
        return max((rule.time for rule in found if rule), default=-math.inf)

    def newer(self, rules: Iterable[Rule]) -> list[Rule]:
        """Return those of the given rules that are a later word on their subjects."""

        def is_newer(rule: Rule) -> bool:
            known = self._subjects(rule.kind, rule.name).get(rule.subject)
            return known is None or rule.time > known.time

        return list(filter(is_newer, rules))

    def updated(self, rules: Iterable[Rule]) -> Rules:
        latest: defaultdict[tuple[str, str], dict[Id, Rule]] = defaultdict(dict)
        for rule in sorted(self.newer(rules), key=lambda rule: rule.time):
            stored = rule._replace(value=None) if rule.kind == "forget" else rule
            latest[rule.kind, rule.name][rule.subject] = stored
        if not latest:
            return self
        tables = dict(self.tables)
        for (kind, name), entries in latest.items():
            tables[kind] = {
                **tables.get(kind, {}),
                name: self._subjects(kind, name).updated(entries),
            }
        new, kinds = replace(self, tables=tables), {kind for kind, _ in latest}
        if kinds & {"hide", "ignore"}:
            new = replace(new, hidden=new._marked("hide"), ignored=new._marked("ignore"))
        if "forget" in kinds and new.merges:  # a merge names its visitor, so it is erased with them
            merges = {id: m for id, m in new.merges.items() if m.time > new.forgotten_at(id)}
            new = replace(new, tables=tables | {"merge": {"": LayeredMap(merges)}})
        return new

    def __iter__(self) -> Iterator[Rule]:
        tables = (table for named in self.tables.values() for table in named.values())
        return chain.from_iterable(table.values() for table in tables)

    def __bool__(self) -> bool:
        return bool(self.tables)

    def _subjects(self, kind: str, name: str = "") -> Subjects:
        return self.tables.get(kind, {}).get(name, _NONE)

    def _marked(self, kind: str) -> tuple[Id, ...]:
        marked = (item for item, rule in self._subjects(kind).items() if rule.value)
        return tuple(sorted(marked, key=id_order))


@dataclass(frozen=True, eq=False)
class OverriddenAttributes(Mapping[Id, Mapping[str, AttributeValue]]):
    """A catalogue, seen with the attributes that were set since it was read."""

    catalogue: AttributeMap
    overrides: Mapping[str, Subjects]

    def __getitem__(self, item: Id) -> Mapping[str, AttributeValue]:
        rules = [items[item] for items in self.overrides.values() if item in items]
        if not rules:
            return self.catalogue[item]
        values = {rule.name: rule.value for rule in rules if rule.holds(self.catalogue)}
        attributes = {**self.catalogue.get(item, {}), **values}
        return {name: value for name, value in attributes.items() if value is not None}

    def __iter__(self) -> Iterator[Id]:
        return iter(dict.fromkeys(chain(self.catalogue, *self.overrides.values())))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True
