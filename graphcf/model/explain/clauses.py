"""Reasons as clauses, such as "you liked Alien (5★) and Up (4★)". Other users stay anonymous."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from graphcf.events.feedback import NEUTRAL_VERB
from graphcf.graph import Feedback
from graphcf.model.explain.attribution import ATTRIBUTE, PEOPLE, Path, Reason, Recency, Step, Trend
from graphcf.model.explain.sharing import most_telling, shared, some
from graphcf.model.explain.wording import Wording, listed
from graphcf.types import Id

RISING_FROM = 1.5

YOU_BY_RECENCY = {None: "you", "just": "you just", "last": "you last"}


class Manner(NamedTuple):
    """What the reasons of one clause have in common."""

    route: str
    verb: str
    recency: Recency | None
    attributes: tuple[str, ...]


def clauses(reasons: Sequence[Reason], target: Id, feedback: Feedback, words: Wording) -> list[str]:
    """One clause for each group of reasons that can be said in the same way.

    To keep the groups few, "last time" is said only if it holds for all of the reasons, and
    "comes after" only if it holds for the first. Of what items share, only the first is said.
    """
    paths = list(map(strongest, reasons))
    edges = list(map(rated_step, reasons, paths))
    all_last = all(edge.recency == "last" for edge in edges)
    groups: dict[Manner, list[tuple[Reason, Step]]] = {}
    told: tuple[str, ...] = ()
    for reason, path, edge in zip(reasons, paths, edges, strict=True):
        follows = path.steps[-1].kind == paths[0].steps[-1].kind == "follows"
        attributes = attributes_of(reason)
        if reason.node[0] == "item":
            told = told or attributes
            attributes = told if told and set(told) <= set(_passed(reason)) else ()
        manner = Manner(
            "follows" if follows else _route(reason, path, target),
            verb_of(edge, feedback),
            edge.recency if all_last or edge.recency == "just" else None,
            attributes,
        )
        groups.setdefault(manner, []).append((reason, edge))
    return [_clause(manner, group, feedback, words) for manner, group in groups.items()]


def strongest(reason: Reason) -> Path:
    paths = reason.paths
    return paths[0] if len(paths) == 1 else max(paths, key=lambda path: abs(path.contribution))


def rated_step(reason: Reason, path: Path) -> Step:
    """Your edge to the reason's item, or the neighbour's edge to the target."""
    return path.steps[0 if reason.node[0] == "item" else -1]


def attributes_of(reason: Reason) -> tuple[str, ...]:
    """What a person shares with the user, or the most telling thing that two items share."""
    if reason.node[0] != "item":
        return _passed(reason)
    is_shared = strongest(reason).nodes[-2][0] == ATTRIBUTE and reason.contribution > 0
    return most_telling(_passed(reason)) if is_shared else ()


def _passed(reason: Reason) -> tuple[str, ...]:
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
    return words["twice" if edge.times == 2 else "repeats"].format(
        did=done, count=f"{edge.times:,}"
    )


def rising(trend: Trend | None, words: Wording) -> str:
    """Empty unless the item is clearly gaining."""
    if trend is None or trend.growth < RISING_FROM:
        return ""
    if trend.days is None or trend.days > 45:
        return words["rising"]
    return words["rising this week" if trend.days <= 10 else "rising this month"]


def _route(reason: Reason, path: Path, target: Id) -> str:
    side, label = reason.node
    if side == PEOPLE:
        return str(label)
    if side == "user":
        return "friend" if path.steps[0].kind == "trust" else "peer"
    return "repeat" if label == target else "item"


def _clause(
    manner: Manner, group: list[tuple[Reason, Step]], feedback: Feedback, words: Wording
) -> str:
    first, edge = group[0]
    if first.node[0] == PEOPLE:
        return words[manner.route]
    if manner.route == "repeat":
        return repeated(edge, feedback, words)
    ratings = [rating_of(edge, feedback) for _, edge in group]
    if first.node[0] == "user":
        return _their_clause(manner, ratings, words)
    names = [reason.title or str(reason.node[1]) for reason, _ in group]
    distinct = list(dict.fromkeys(map(_with, names, ratings)))  # variants often share a title
    return _your_clause(manner, listed(distinct, words), names[0], words)


def _your_clause(manner: Manner, items: str, title: str, words: Wording) -> str:
    you = words[YOU_BY_RECENCY[manner.recency]]
    if manner.route == "follows":
        subject = you.format(did=bare_verb(manner.verb, words))
        return words["follows"].format(items=items, you=subject)
    clause = you.format(did=_did(manner.verb, items, words))
    if not manner.attributes:
        return clause
    return words["sharing"].format(reason=clause, shared=shared(manner.attributes, words, title))


def _their_clause(manner: Manner, ratings: list[str], words: Wording) -> str:
    done = _did(manner.verb, _with(words["it"], ", ".join(filter(None, ratings))), words)
    phrase = manner.route if len(ratings) == 1 else f"{manner.route}s"
    if manner.route == "friend" or not manner.attributes:
        return words[phrase].format(did=done)
    values = [re.sub(r"^column\d+: ", "", label) for label in manner.attributes]
    return words[f"{phrase} sharing"].format(did=done, values=some(values, words))


def bare_verb(verb: str, words: Wording) -> str:
    return " ".join(_did(verb, "", words).split())


def _did(verb: str, items: str, words: Wording) -> str:
    return words[verb].format(items=items) if verb in words else f"{verb} {items}"


def _with(name: str, rating: str) -> str:
    return f"{name} ({rating})" if rating else name
