"""Reasons as clauses, such as "you liked Alien (5★) and Up (4★)". Other users stay anonymous."""

import re
from collections.abc import Sequence
from functools import lru_cache

from graphcf.graph import Feedback
from graphcf.graph.feedback import NEUTRAL_VERB
from graphcf.model.explain.attribution import ATTRIBUTE, PEOPLE, Path, Reason, Step, Trend
from graphcf.model.explain.wording import Wording, listed
from graphcf.types import Id

MOST_ATTRIBUTES = 4
RISING_FROM = 1.5

# The phrase for a shared value, by the attribute's name.
PHRASES = {
    "director": re.compile("directors?|directed", re.I),
    "maker": re.compile("authors?|artists?|wrote|brand", re.I),
    "actor": re.compile("actors?|cast|acted_in", re.I),
    "genre": re.compile(r"genres?|category|categories|tags?|column\d+|", re.I),
}
BAND = re.compile(r"[-+.\de]+ to [-+.\de]+")
YOU_BY_RECENCY = {None: "you", "just": "you just", "last": "you last"}


def clauses(reasons: Sequence[Reason], target: Id, feedback: Feedback, words: Wording) -> list[str]:
    """One clause for each group of reasons that can be said in the same way."""
    groups: dict[tuple[str, str, str, tuple[str, ...]], list[Reason]] = {}
    for reason in reasons:
        path = strongest(reason)
        edge = rated_step(reason, path)
        key = _manner(reason, path, target), verb_of(edge, feedback), YOU_BY_RECENCY[edge.recency]
        groups.setdefault((*key, attributes_of(reason)), []).append(reason)
    return [_clause(*key, group, feedback, words) for key, group in groups.items()]


def strongest(reason: Reason) -> Path:
    paths = reason.paths
    return paths[0] if len(paths) == 1 else max(paths, key=lambda path: abs(path.contribution))


def rated_step(reason: Reason, path: Path) -> Step:
    """Your edge to the reason's item, or the neighbour's edge to the target."""
    return path.steps[0 if reason.node[0] == "item" else -1]


def attributes_of(reason: Reason) -> tuple[str, ...]:
    """All attributes that the reason's paths pass, if its strongest path passes one."""
    if strongest(reason).nodes[-2][0] != ATTRIBUTE and reason.node[0] == "item":
        return ()
    nodes = (node for path in reason.paths for node in path.nodes)
    return tuple(dict.fromkeys(str(label) for side, label in nodes if side == ATTRIBUTE))


def verb_of(edge: Step, feedback: Feedback) -> str:
    if edge.rating is None or edge.verb not in (None, "rated"):
        return edge.verb or NEUTRAL_VERB
    return feedback.verb(edge.rating)


def rating_of(edge: Step, feedback: Feedback) -> str:
    """Empty unless the user gave a rating. A count is an amount, and says little in a sentence."""
    if feedback.scale is None or edge.rating is None or edge.verb not in (None, "rated"):
        return ""
    return feedback.show(edge.rating)


def did(edge: Step, name: str, feedback: Feedback, words: Wording) -> str:
    """As in "liked Alien (5★)"."""
    return _did(verb_of(edge, feedback), _with(name, rating_of(edge, feedback)), words)


def had(edge: Step, name: str, feedback: Feedback, words: Wording) -> str:
    """As `did`, after "you have already", where any rating is just "rated"."""
    rating = rating_of(edge, feedback)
    return _did("rated" if rating else verb_of(edge, feedback), _with(name, rating), words)


def repeated(edge: Step, feedback: Feedback, words: Wording) -> str:
    done = had(edge, words["it"], feedback, words)
    if edge.times is None or edge.times < 2:
        return words["repeat"].format(did=done)
    return words["repeats"].format(did=done, count=f"{edge.times:,}")


def rising(trend: Trend | None, words: Wording) -> str:
    """Empty unless the item is clearly gaining."""
    if trend is None or trend.growth < RISING_FROM:
        return ""
    if trend.days is None or trend.days > 45:
        return words["rising"]
    return words["rising this week" if trend.days <= 10 else "rising this month"]


def shared(attributes: Sequence[str], words: Wording) -> str:
    """As in "also Action and Comedy, also directed by Ridley Scott"."""
    values: dict[str, list[str]] = {}
    for label in attributes:
        name, value = label.split(": ", 1) if ": " in label else ("", label)
        values.setdefault(name, []).append(value)
    return ", ".join(_sharing(name, found, words) for name, found in values.items())


def _sharing(name: str, values: list[str], words: Wording) -> str:
    if name == "word":
        quoted = [words["quoted"].format(word=word) for word in values]
        return words["word" if len(values) == 1 else "words"].format(values=_some(quoted, words))
    phrase = "similar" if BAND.fullmatch(values[0]) else _phrase_for(name)
    return words[phrase].format(name=name.replace("_", " "), values=_some(values, words))


@lru_cache(maxsize=256)
def _phrase_for(name: str) -> str:
    return next((phrase for phrase, names in PHRASES.items() if names.fullmatch(name)), "same")


def _some(values: list[str], words: Wording) -> str:
    if len(values) > MOST_ATTRIBUTES:
        named = MOST_ATTRIBUTES - 1
        values = [*values[:named], words["more"].format(count=len(values) - named)]
    return listed(values, words)


def _manner(reason: Reason, path: Path, target: Id) -> str:
    side, label = reason.node
    if side == PEOPLE:
        return str(label)
    if side == "user":
        return "friend" if path.steps[0].kind == "trust" else "peer"
    if label == target:
        return "repeat"
    return "follows" if path.steps[-1].kind == "follows" else "item"


def _clause(
    manner: str,
    verb: str,
    you: str,
    attributes: tuple[str, ...],
    reasons: list[Reason],
    feedback: Feedback,
    words: Wording,
) -> str:
    if reasons[0].node[0] == PEOPLE:
        return words.get(manner, words["demographic"])
    edges = [rated_step(reason, reason.paths[0]) for reason in reasons]
    if manner == "repeat":
        return repeated(edges[0], feedback, words)
    ratings = [rating_of(edge, feedback) for edge in edges]
    if manner in ("peer", "friend"):
        done = _did(verb, _with(words["it"], ", ".join(filter(None, ratings))), words)
        phrase = manner if len(reasons) == 1 else f"{manner}s"
        if manner == "friend" or not attributes:
            return words[phrase].format(did=done)
        values = [re.sub(r"^column\d+: ", "", label) for label in attributes]
        return words[f"{phrase} sharing"].format(did=done, values=_some(values, words))
    names = [reason.title or str(reason.node[1]) for reason in reasons]
    items = listed(list(map(_with, names, ratings)), words)
    if manner == "follows":
        subject = words[you].format(did=bare_verb(verb, words))
        return words["follows"].format(items=items, you=subject)
    clause = words[you].format(did=_did(verb, items, words))
    if not attributes:
        return clause
    return words["sharing"].format(reason=clause, shared=shared(attributes, words))


def bare_verb(verb: str, words: Wording) -> str:
    return " ".join(_did(verb, "", words).split())


def _did(verb: str, items: str, words: Wording) -> str:
    return words[verb].format(items=items) if verb in words else f"{verb} {items}"


def _with(name: str, rating: str) -> str:
    return f"{name} ({rating})" if rating else name
