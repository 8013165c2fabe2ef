"""What each type of event means, as properties of a generation that the fold can look up.

`event view` holds the number of that type, which is negative for a spelling that cancels one. A
type with no weight has none. The lists `worths` and `owned` have each number's worth, and whether
the user then has the item. A greater number takes precedence, and 0 stands for a rating.
`impression shown` is true if that spelling stands for an impression.
"""

from collections.abc import Iterable

from graphcf.events.impressions import is_impression
from graphcf.events.types import USUAL, usual_type
from graphcf.graph import Feedback
from graphcf.neo4j import encoding
from graphcf.neo4j.database import Database, Row

# Neo4j never forgets a property's name, so other synonyms are stored only where the data has them.
_FIRST_SPELLINGS = {meaning: spelling for spelling, meaning in reversed(USUAL.items())}
_VERBS = {meaning.verb for meaning in USUAL.values() if meaning.verb in USUAL}
_ALWAYS = {"", "refund", "add_to_cart", *_FIRST_SPELLINGS.values(), *_VERBS}

# For record.cypher, which stores an event in a spelling that the model knows.
_SYNONYMS = [f"{word}={_FIRST_SPELLINGS[USUAL[word]]}" for word in USUAL if "_" not in word]

_GENERATIONS = "MATCH (model:GraphcfGeneration) RETURN properties(model) AS model"
_ADD = "MATCH (model:GraphcfGeneration {id: $id}) SET model += $properties"


def event_properties(feedback: Feedback, spellings: Iterable[str | None] = ()) -> Row:
    named = [*_FIRST_SPELLINGS.values(), *feedback.worth, feedback.event or "purchase"]
    by_name = {meaning.name: meaning for meaning in map(feedback.type_of, named)}
    by_name = {name: meaning for name, meaning in by_name.items() if meaning.is_evidence}
    types = sorted(by_name.values(), key=lambda meaning: meaning.precedence)
    numbers = {meaning.name: number for number, meaning in enumerate(types, start=1)}
    properties: Row = {
        "worths": [0.0, *(float(meaning.worth) for meaning in types)],
        "owned": [True, *(meaning.has for meaning in types)],
        "synonyms": _SYNONYMS,
    }
    for spelling in {*_ALWAYS, *named, *spellings}:
        meaning = feedback.type_of(spelling)
        if number := numbers.get(meaning.name):
            properties[_key(spelling or "")] = -number if meaning.cancels else number
        elif spelling and is_impression(spelling, feedback):
            properties[f"impression {spelling.lower()}"] = True
    # The short queries that schema 2 printed for one type of event ask for its spellings.
    own = [key for key in properties if properties[key] == properties.get(_key(""))]
    return properties | {"ownEvents": sorted(key.removeprefix(_key("")) for key in own)}


def known_spelling(spelling: str, model: Row) -> str:
    """The same type of event, in a spelling that a generation with these properties knows."""
    if _key(spelling) in model:
        return spelling
    meaning = usual_type(spelling)
    return _FIRST_SPELLINGS.get(meaning, meaning.name if _key(meaning.name) in model else spelling)


def add_spellings(database: Database, spellings: Iterable[str | None]) -> None:
    """Let the published models know the types of events that are about to arrive."""
    if not (arriving := set(filter(None, spellings))):
        return
    for row in database.read(_GENERATIONS):
        model = row["model"]
        wanted = event_properties(encoding.feedback_from(model), arriving)
        if missing := {key: value for key, value in wanted.items() if key not in model}:
            database.write(_ADD, id=model["id"], properties=missing)


def _key(spelling: str) -> str:
    return f"event {spelling.lower()}"
