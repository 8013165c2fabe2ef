"""The generation that a name stands for, and how a question is put to it."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from functools import cache, cached_property

from graphcf.errors import UnknownIdError
from graphcf.events.types import RATING
from graphcf.filters.where import Requirement
from graphcf.graph import Feedback
from graphcf.ids import typed_id
from graphcf.model import ModelInfo
from graphcf.model.request import Query, Request
from graphcf.neo4j import encoding
from graphcf.neo4j.connection import StoreError
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.publish.generations import VERSION, missing_model
from graphcf.neo4j.query.attributes import property_of, values_of
from graphcf.neo4j.query.profile import Profile
from graphcf.neo4j.schema import Schema
from graphcf.options import RecommendOptions
from graphcf.types import Id, Side

MOST = 2**30 - 1  # so that an offset and a length add up to a place in a Cypher list

_SERVED = """
MATCH (served:GraphcfModel {name: $name}) MATCH (model:GraphcfGeneration {id: served.generation})
RETURN properties(model) AS model,
       COLLECT { MATCH (model)-[:HAS_PART]->(part) RETURN part {.*} ORDER BY part.order } AS parts
"""


@dataclass(frozen=True)
class Generation:
    """The stored properties of a generation and of its parts, and what follows from them."""

    properties: Row
    parts: list[Row]

    @classmethod
    def served(cls, database: Database, name: str) -> "Generation":
        rows = database.read(_SERVED, name=name)
        if not rows:
            raise missing_model(database, name)
        if rows[0]["model"]["version"] > VERSION:
            raise StoreError(f"the model {name!r} was published by a later graphcf; upgrade it")
        return cls(rows[0]["model"], rows[0]["parts"])

    @property
    def id(self) -> int:
        return self.properties["id"]

    @cached_property
    def about(self) -> ModelInfo:
        model = self.properties
        return ModelInfo(
            method=model["method"],
            parameters=json.loads(model["parameters"]),
            takes_history=model["takesHistory"],
            predicts=model["predicts"],
            clips=model["clips"],
            contexts=json.loads(model["choices"]),
            settings=json.loads(model.get("settings", "null")),
            task=model.get("task"),
            evidence=json.loads(model.get("evidence", "{}")),
        )

    @cached_property
    def feedback(self) -> Feedback:
        return encoding.feedback_from(self.properties)

    @cached_property
    def schema(self) -> Schema:
        return Schema.from_json(self.properties["schema"])

    @cached_property
    def profile(self) -> Profile:
        return Profile.of(self.properties, self.parts)

    @cached_property
    def verb_of(self) -> Callable[[str | None], str | None]:
        """Gives the verb for the name of a type of event."""
        type_of = self.feedback.type_of
        return cache(lambda name: (RATING if name == RATING.name else type_of(name)).verb)

    def typed(self, side: Side, value: object) -> Id:
        return typed_id(value, self.properties[f"integer{side.title()}s"])

    def all_typed(self, side: Side, values: Iterable[object]) -> list[Id]:
        return [self.typed(side, value) for value in values]

    def who(self, query: Query) -> Row:
        """The parameters that say who asks."""
        user = None if query.user is None else self.typed("user", query.user)
        if query.history is None:
            return {"user": user}
        named = [{"item": item, "rating": rating} for item, rating in query.history.items()]
        return {"user": user, "session" if query.ordered else "history": named}

    def options(self, request: Request) -> Row:
        """The options that are in use, as parameters. Most are the same in Cypher as in Python."""
        given = {own.name: getattr(request, own.name) for own in fields(RecommendOptions)}
        title = self.schema.title
        given |= {
            "exclude": self.all_typed("item", request.exclude),
            "without": self.all_typed("item", request.without),
            "boost": [
                *(
                    {"item": self.typed("item", item), "factor": factor}
                    for item, factor in request.item_boosts.items()
                ),
                *(self._test(need) | {"factor": factor} for need, factor in request.value_boosts),
            ],
            "new_in": request.new_in and property_of(title, request.new_in),
            "where": list(map(self._test, request.requirements)),
            "at_most": {
                property_of(title, k): capped(n) for k, n in (request.at_most or {}).items()
            },
            "near": request.near
            and dict(zip(("latitude", "longitude"), request.near, strict=True)),
            "offset": capped(request.offset),
            "variety": capped(request.variety),
        }
        used = {name: value for name, value in given.items() if value}
        used["fill"] = request.fill
        if request.now is not None:
            used["now"] = request.now
        if request.among is not None:
            used["among"] = self.all_typed("item", request.among)
        return {"n": capped(request.n), "reasons": capped(request.reasons), **used}

    def _test(self, requirement: Requirement) -> Row:
        name = property_of(self.schema.title, requirement.attribute)
        if requirement.any_of is None:
            ends = {"min": requirement.low, "max": requirement.high}
            return {"property": name, **ends, "dated": requirement.dated}
        values = [value for text in requirement.any_of for value in values_of(text)]
        return {"property": name, "noneOf" if requirement.negated else "anyOf": values}


def capped(limit: int | None) -> int | None:
    return None if limit is None else min(limit, MOST)


def unknown(side: Side, label: Id) -> UnknownIdError:
    return UnknownIdError(f"unknown {side} {label!r}", side)
