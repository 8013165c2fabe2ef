"""The OpenAPI document: the calls that this service can answer, with examples from its data."""

from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import version
from inspect import getdoc
from typing import Any

from pydantic import TypeAdapter

from graphcf.server.calls import Call
from graphcf.server.examples import Examples
from graphcf.server.guard import WITHOUT_DATA
from graphcf.server.questions import PARSERS
from graphcf.server.replies import Problem
from graphcf.server.service import Service

Json = dict[str, Any]

JSON = "application/json"
MODEL = {"name": "model", "in": "query", "schema": {"type": "string"}}


def document(
    service: Service,
    calls: Iterable[Call],
    probes: Mapping[str, Callable[..., Any]],
    examples: Examples,
    needs_token: bool,
) -> Json:
    offered = [call for call in calls if _is_offered(service, call, examples)]
    kinds = {Problem, *(kind for call in offered for kind in (call.question, call.reply) if kind)}
    found, shared = TypeAdapter.json_schemas(
        [(kind, "validation", TypeAdapter(kind)) for kind in kinds],
        ref_template="#/components/schemas/{model}",
    )
    schemas = {kind: schema for (kind, _), schema in found.items()}
    refusal = {"description": "A refusal.", "content": {JSON: {"schema": schemas[Problem]}}}

    def operation(answer: Callable[..., Any], tag: str, content: Json) -> Json:
        responses = {"200": {"description": "The answer.", "content": content}}
        responses |= {"4XX": refusal, "503": refusal}
        return {"summary": getdoc(answer), "tags": [tag], "responses": responses}

    paths: dict[str, Json] = {}
    for call in offered:
        content = {JSON: {"schema": schemas[call.reply]}} if call.reply else {"image/svg+xml": {}}
        for method in call.methods:
            example = examples.get((method, call.path))
            if method == "GET":
                asked = {"parameters": _parameters(call.question, example or {})}
            else:
                asked = _body(schemas[call.question], example)
            described = operation(call.answer, "Change" if call.writes else "Ask", content)
            paths.setdefault(call.path, {})[method.lower()] = described | asked
    for path, probe in probes.items():
        is_open = path in WITHOUT_DATA
        described = operation(probe, "Monitor", {JSON if is_open else "text/plain": {}})
        paths[path] = {"get": described | ({"security": []} if is_open else {})}
    return {
        "openapi": "3.1.0",
        "info": {"title": "graphcf", "version": version("graphcf")},
        "servers": [{"url": "."}],  # wherever this document is, as under a proxy's prefix
        "paths": paths,
        "security": [{"token": []}] if needs_token else [],
        "components": {
            "schemas": shared["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _is_offered(service: Service, call: Call, examples: Examples) -> bool:
    if examples and ("POST", call.path) not in examples and "POST" in call.methods:
        return False  # such as /predict, where the model only ranks
    if call.path in ("/link", "/links"):
        return service.model().about.takes_history
    if call.path in ("/users", "/user-graph"):
        return service.show_users
    return service.takes_changes or not call.writes


def _body(schema: Json, example: Any) -> Json:
    content = {"schema": schema} if example is None else {"schema": schema, "example": example}
    return {"parameters": [MODEL], "requestBody": {"required": True, "content": {JSON: content}}}


def _parameters(question: Any, example: Json) -> list[Json]:
    """In a URL an id is text, and a list or a mapping is a parameter that is repeated."""
    schema, parameters = question.model_json_schema(), []
    for name, field in schema["properties"].items():
        kinds = [kind for kind in field.get("anyOf", [field]) if kind.get("type") != "null"]
        if name in PARSERS or any(kind.get("type") == "array" for kind in kinds):
            kinds = [{"type": "array", "items": {"type": "string"}}]
        parameter = {
            "name": name,
            "in": "query",
            "required": name in schema.get("required", ()),
            "description": field.get("description", ""),
            "schema": kinds[0] if len(kinds) == 1 else {"type": "string"},
        }
        if name in example:
            value = example[name]
            is_text = parameter["schema"]["type"] == "string"
            texts = list(map(str, value)) if isinstance(value, list) else value
            parameter["example"] = str(value) if is_text else texts
        parameters.append(parameter)
    return sorted(parameters, key=lambda parameter: "example" not in parameter)
