"""The path from a user to an item that an owner writes in Cypher, taken apart and put together."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NoReturn

from graphcf.errors import InputError, suggest
from graphcf.neo4j.templating import quoted

EXAMPLE = "(user:Customer)-[:PLACED]->(o:Order)-[event:CONTAINS]->(item:Product)"

_NAME = r"`(?:[^`]|``)+`|[^\W\d]\w*"
_TOKEN = re.compile(rf"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|{_NAME}|\s+|//|/\*|.""", re.DOTALL)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_LABELS = rf"(?::\s*(?:{_NAME})\s*(?:[|:&]\s*(?:{_NAME})\s*)*)?"
_INSIDE = re.compile(rf"\s*({_NAME})?\s*({_LABELS})(.*)", re.DOTALL)
_REVERSED = {"->": "<-", "<-": "->"}


@dataclass(frozen=True)
class Step:
    """A node or a relationship of the path."""

    variable: str  # a number if it has none
    labels: tuple[str, ...]  # it has one of these labels or types
    details: str = ""  # any further labels, properties or condition, as they were written
    arrow: str | None = None  # "->", "<-" or "-"; None for a node

    def text(self, name: str, details: str) -> str:
        inside = name + (":" + "|".join(map(quoted, self.labels)) if self.labels else "") + details
        if self.arrow is None:
            return f"({inside})"
        return f"{'<' * (self.arrow == '<-')}-[{inside}]-{'>' * (self.arrow == '->')}"


@dataclass(frozen=True)
class Pattern:
    """Nodes and relationships in turn, from the user to the item.

    >>> found = Pattern.parse("(item:Film)<-[:ABOUT]-(r)<-[:WROTE]-(user:Fan) WHERE r.stars > 0")
    >>> print(found.path("fan", "film"), found.condition_for("fan", "film"))
    (fan:Fan)-[path_3:WROTE]->(path_r)-[r:ABOUT]->(film:Film) (path_r.stars > 0)
    """

    steps: tuple[Step, ...]
    condition: str = ""
    holders: tuple[tuple[str, str], ...] = ()  # a role, and the variable that has its property

    @classmethod
    def parse(cls, text: str) -> Pattern:
        path, condition = _split(text)
        steps = [_step(text, at, *part) for at, part in enumerate(path)]
        variables = [step.variable for step in steps]
        if variables[0] == "item" and variables[-1] == "user":
            steps = [replace(s, arrow=_REVERSED.get(s.arrow or "", s.arrow)) for s in steps[::-1]]
        elif len(steps) % 2 == 0 or (variables[0], variables[-1]) != ("user", "item"):
            _refuse(text, "must have a node called user at one end, and item at the other")
        if len(set(variables)) < len(variables):
            _refuse(text, "uses a variable twice")
        return cls(tuple(steps), condition)

    def with_holders(self, holders: Mapping[str, str]) -> Pattern:
        for role, variable in holders.items():
            if variable not in (named := [v for v in self._places if not v.isdecimal()]):
                raise InputError(
                    f"the pattern has no {variable!r} for the {role}{suggest(variable, named)}"
                )
        return replace(self, holders=tuple(sorted(holders.items())))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {step.variable: at for at, step in enumerate(self.steps)}

    def _holder_of(self, *roles: str) -> Iterator[int]:
        holders = dict(self.holders)
        places = (self._places[holders[role]] for role in roles if role in holders)
        return (at for at in places if 0 < at < len(self.steps) - 1)

    @cached_property
    def event(self) -> int:
        """The place of the relationship that is one event, and that gets graphcf's marks.

        It is the one called `event`, or the one with the amount or the rating, or else the last.
        A node stands for the relationship that leads on from it.
        """
        at = self._places.get("event") or next(self._holder_of("amount", "rating"), None)
        return len(self.steps) - 2 if at is None else at | 1

    @cached_property
    def order(self) -> int | None:
        """The place of the basket's node: the one with its id or time, or else the first."""
        nodes = (at for at in self._holder_of("basket", "time") if at % 2 == 0 and at < self.event)
        return next(nodes, 2 if self.event > 2 else None)

    @property
    def types(self) -> list[str]:
        return [kind for step in self.steps[1::2] for kind in step.labels]

    def names(self, user: str, item: str) -> dict[str, str]:
        """Return each variable's name in a query, where none can meet one of the query's own."""
        names = {step.variable: quoted(f"path_{step.variable}") for step in self.steps}
        return names | {"user": user, "item": item, self.steps[self.event].variable: "r"}

    def name(self, at: int) -> str:
        return self.names("user", "item")[self.steps[at].variable]

    def path(self, user: str, item: str, start: int = 0) -> str:
        names = self.names(user, item)
        return "".join(
            s.text(names[s.variable], _renamed(s.details, names)) for s in self.steps[start:]
        )

    def to_order(self, user: str, order: str) -> str:
        """Return the way from a user to an order, whatever the conditions say of it."""
        assert self.order is not None
        names = [user, *[""] * (self.order - 1), order]
        return "".join(step.text(name, "") for step, name in zip(self.steps, names, strict=False))

    def condition_for(self, user: str, item: str) -> str:
        return f"({_renamed(self.condition, self.names(user, item))})" if self.condition else ""

    def value(self, role: str, key: str, user: str, item: str, start: int = 0) -> str:
        """Return a property: of the variable that was named for it, or else of any on the way."""
        between = range(len(self.steps) - 2, max(start - 1, 0), -1)
        holder = dict(self.holders).get(role)
        places = [self._places[holder]] if holder else dict.fromkeys([self.event, *between])
        names = self.names(user, item)
        values = [f"{names[self.steps[at].variable]}.{quoted(key)}" for at in places if at >= start]
        return values[0] if len(values) == 1 else f"coalesce({', '.join(values or ['null'])})"


def _split(text: str) -> tuple[list[tuple[str, str | None]], str]:
    """The inside of each node and relationship with its arrow, and the condition."""
    tokens = [" " if token.isspace() else token for token in _TOKEN.findall(text.strip())]
    if unsafe := {";", "$", "//", "/*", "'", '"', "`"}.intersection(tokens):
        _refuse(text, f"cannot hold {min(unsafe)} there")
    outside, insides, opened, condition = "", list[str](), list[str](), None
    for at, token in enumerate(tokens):
        if token in _CLOSERS.values() and (not opened or opened.pop() != token):
            _refuse(text, f"has a {token} that closes nothing")
        if condition is None and not opened and token.upper() == "WHERE":
            condition = "".join(tokens[at + 1 :]).strip()
        elif condition is None and opened:
            insides[-1] += token
        elif condition is None:
            outside += token.strip()
            insides += [""] * (token in _CLOSERS)
        opened += [_CLOSERS[token]] if token in _CLOSERS else []
    hops = re.fullmatch(r"(?i:MATCH)?\(\)((?:(?:<-\[\]-|-\[\]->?)\(\))+)", outside)
    if opened or not hops or condition == "":
        _refuse(text, "is not one path with an optional WHERE")
    arrows = (hop.replace("-[]-", "-") for hop in hops[1].split("()")[:-1])
    kinds = [None, *(kind for arrow in arrows for kind in (arrow, None))]
    return list(zip(insides, kinds, strict=True)), condition or ""


def _step(text: str, at: int, inside: str, arrow: str | None) -> Step:
    variable, labels, details = _INSIDE.fullmatch(inside).groups()  # type: ignore[union-attr]
    names = [_unquoted(name) for name in re.findall(_NAME, labels)]
    if not re.fullmatch(r"(?is)\s*(\{.*|WHERE\b.*)?", details) or (arrow and not names):
        _refuse(text, "must give each relationship a type and no length")
    details = f" {details.strip()}" if details.strip() else ""
    if "|" not in re.sub(_NAME, "", labels):  # the first says what it is; the rest must hold too
        names, details = names[:1], "".join(f":{quoted(name)}" for name in names[1:]) + details
    return Step(_unquoted(variable) if variable else str(at), tuple(names), details, arrow)


def _renamed(text: str, names: Mapping[str, str]) -> str:
    tokens = _TOKEN.findall(text)
    before = ["", *tokens]
    return "".join(
        token if previous in (".", ":") or token.isdecimal() else names.get(_unquoted(token), token)
        for previous, token in zip(before, tokens, strict=False)
    )


def _unquoted(name: str) -> str:
    return name[1:-1].replace("``", "`") if name.startswith("`") else name


def _refuse(text: str, problem: str) -> NoReturn:
    raise InputError(f"the pattern {text!r:.200} {problem}; it is such as {EXAMPLE}")
