"""The generation that a name stands for, and how a question is put to it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from graphcf.errors import InputError, UnknownIdError, suggest
from graphcf.graph import Feedback
from graphcf.graph.ids import typed_id
from graphcf.graph.where import Requirement
from graphcf.io.ids import plain_id
from graphcf.model import ModelInfo
from graphcf.model.request import Query, Request
from graphcf.neo4j import conventions
from graphcf.neo4j.database import Database, Row, StoreError
from graphcf.neo4j.generations import VERSION
from graphcf.neo4j.schema import Schema
from graphcf.types import Id, Side

MOST = 2**31 - 1  # the largest place in a Cypher list

_SERVED = """
MATCH (served:GraphcfModel {name: $name}) MATCH (model:GraphcfGeneration {id: served.generation})
RETURN properties(model) AS model,
       COLLECT { MATCH (model)-[:HAS_PART]->(part) RETURN part {.*} ORDER BY part.order } AS parts
"""


@dataclass(frozen=True)
class Generation:
    """What Python needs to know of a generation, to word questions and answers."""

    id: int
    about: ModelInfo
    feedback: Feedback
    schema: Schema
    integers: dict[Side, bool]
    parts: list[Row]  # their properties
    half_life: float | None

    @classmethod
    def served(cls, database: Database, name: str) -> "Generation":
        rows = database.read(_SERVED, name=name)
        if not rows:
            raise missing_model(database, name)
        model = rows[0]["model"]
        if model["version"] > VERSION:
            raise StoreError(f"the model {name!r} was published by a later graphcf; upgrade it")
        abilities = (model["takesHistory"], model["predicts"], model["clips"])
        return cls(
            model["id"],
            ModelInfo(
                model["method"],
                json.loads(model["parameters"]),
                *abilities,
                json.loads(model["choices"]),
            ),
            conventions.feedback_from(model),
            Schema(**json.loads(model["schema"])),
            {"user": model["integerUsers"], "item": model["integerItems"]},
            rows[0]["parts"],
            model.get("halfLife"),
        )

    def typed(self, side: Side, value: object) -> Id:
        return typed_id(value, self.integers[side])

    def all_typed(self, side: Side, values: Iterable[object]) -> list[Id]:
        return [self.typed(side, value) for value in values]

    def asking(self, subject: Query, **request: Any) -> Row:
        """The parameters that say who asks, with the rest of the `request`."""
        if subject.history is None:
            return {"user": self.typed("user", subject.user), "request": request}
        history = [{"item": item, "rating": rating} for item, rating in subject.history.items()]
        return {"user": None, "request": {**request, "history": history}}

    def request(self, request: Request) -> Row:
        place = request.place
        return {
            "n": min(request.n, MOST),
            "reasons": capped(request.reasons),
            "exclude": self.all_typed("item", request.exclude),
            "among": None if request.among is None else self.all_typed("item", request.among),
            "where": list(map(self._need, request.where)),
            "repeats": bool(request.repeats),
            "fill": bool(request.fill),
            "context": request.context,
            "utility": request.utility,
            "near": place and {"latitude": place.latitude, "longitude": place.longitude},
            "radius": place and place.radius,
            "decay": place and place.decay,
        }

    def _need(self, requirement: Requirement) -> Row:
        name = self.schema.title if requirement.attribute == "title" else requirement.attribute
        if requirement.any_of is None:
            return {"property": name, "min": requirement.low, "max": requirement.high}
        return {"property": name, "anyOf": [v for t in requirement.any_of for v in _spelled(t)]}


def capped(limit: int | None) -> int | None:
    return None if limit is None else min(limit, MOST)


def unknown(side: Side, label: Id) -> UnknownIdError:
    return UnknownIdError(f"unknown {side} {label!r}")


def missing_model(database: Database, name: str) -> InputError:
    names = [row["name"] for row in database.read("MATCH (m:GraphcfModel) RETURN m.name AS name")]
    hint = suggest(name, sorted(names)) or "; `graphcf neo4j publish` makes one"
    return InputError(f"Neo4j has no model {name!r}{hint}")


def _spelled(text: str) -> list[Any]:
    """The values that read as this text."""
    if text in ("True", "False"):
        return [text, text == "True"]
    try:
        return [text, plain_id(text)] if str(float(text)) != text else [text, float(text)]
    except ValueError:
        return [text]
