"""Where to look for a better value of each parameter, judged from its type and its default."""

import math
from dataclasses import dataclass, fields
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from graphcf.methods import Method

NOT_A_MATTER_OF_ACCURACY = {"task", "seed", "clip", "now", "own"}
WHOLE_REACH = 4  # a count is tried up to this many times larger or smaller: it sets the cost
REACH = 30  # and any other number this many times


@dataclass(frozen=True)
class Choice:
    start: Any
    values: tuple[Any, ...]

    def probes(self) -> list[Any]:
        return [value for value in self.values if value != self.start]

    def suggested(self, trial: Any, name: str) -> Any:
        return trial.suggest_categorical(name, self.values)


@dataclass(frozen=True)
class Span:
    start: float
    low: float
    high: float
    whole: bool = False
    log: bool = False

    def probes(self) -> list[Any]:
        """A step from the start towards each end."""
        share, ends = (0.5 if self.whole else 0.3), (self.high, self.low)
        if self.log:
            steps = [self.start * (end / self.start) ** share for end in ends]
        else:
            steps = [self.start + (end - self.start) * share for end in ends]
        return [value for value in map(self._tidy, steps) if value != self.start]

    def suggested(self, trial: Any, name: str) -> float:
        suggest = trial.suggest_int if self.whole else trial.suggest_float
        value = suggest(name, self.low, self.high, log=self.log)
        return value if value == self.start else self._tidy(value)

    def _tidy(self, value: float) -> float:
        """Rounded before it is tried, so that what is printed is what was measured."""
        return min(max(round(value) if self.whole else float(f"{value:.2g}"), self.low), self.high)


def ranges(method: Method) -> dict[str, Choice | Span]:
    """The method's defaults are resolved. What is still None is off, and stays off."""
    hints, found = get_type_hints(type(method), include_extras=True), {}
    fixed = NOT_A_MATTER_OF_ACCURACY | method.unused().keys()
    for name in (part.name for part in fields(method)):
        start = getattr(method, name)
        if name not in fixed and isinstance(start, int | float | str):
            schema = TypeAdapter(hints[name]).json_schema()
            searchable = (_range(start, option) for option in schema.get("anyOf", [schema]))
            if one := next(filter(None, searchable), None):
                found[name] = one
    return found


def _range(start: Any, schema: dict[str, Any]) -> Choice | Span | None:
    if "const" in schema:
        return None
    if schema.get("type") == "boolean":
        return Choice(start, (False, True))
    if start in schema.get("enum", ()):
        return Choice(start, tuple(schema["enum"]))
    if isinstance(start, str) or schema.get("type") not in ("integer", "number"):
        return None
    whole = schema["type"] == "integer"
    margin = 1 if whole else 0.01
    lowest = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf))
    highest = schema.get("maximum", schema.get("exclusiveMaximum", math.inf) - margin)
    above_lowest = lowest + margin * ("exclusiveMinimum" in schema)
    if whole:
        low, high = max(start // WHOLE_REACH, above_lowest), max(start, 1) * WHOLE_REACH
        return Span(start, low, min(high, highest), whole=True, log=low > 0)
    if start > 1 or (start > 0 and "exclusiveMinimum" in schema and math.isinf(highest)):
        low, high = (float(f"{end:.2g}") for end in (start / REACH, start * REACH))
        return Span(start, max(low, lowest), min(high, highest), log=True)
    # A small number that may be 0 is a share or a power, and is searched in even steps.
    low = above_lowest if math.isfinite(lowest) else start - 1
    return Span(start, min(low, start), max(min(max(2 * start, 1.0), highest), start))
