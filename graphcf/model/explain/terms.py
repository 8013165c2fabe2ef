"""The terms of a score with their names and their evidence, for a table or a picture."""

from collections.abc import Iterator
from dataclasses import dataclass

from graphcf.graph import Feedback
from graphcf.model.explain.attribution import ATTRIBUTE, PEOPLE, MappedStep, Path, Reason, Step
from graphcf.model.explain.breakdown import Breakdown
from graphcf.model.explain.clauses import (
    YOU_BY_RECENCY,
    attributes_of,
    bare_verb,
    did,
    rated_step,
    rating_of,
    repeated,
    strongest,
    verb_of,
)
from graphcf.model.explain.private import PRIVATE
from graphcf.model.explain.sentences import trend_of
from graphcf.model.explain.sharing import shared
from graphcf.model.explain.wording import Wording, counted
from graphcf.types import Node

MOST_PATHS = 3


@dataclass(frozen=True)
class Term:
    name: str
    contribution: float
    details: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()  # in words
    personal: bool = True  # it comes from what the user did, unlike a baseline


def terms(why: Breakdown, words: Wording) -> list[Term]:
    """They add up to the score."""
    found = [_reason_term(reason, why, words) for reason in why.reasons]
    if why.baseline and why.task == "rating":
        found.insert(0, Term(words["Starting point"], why.baseline, personal=False))
    elif why.baseline:
        details = tuple(filter(None, [trend_of(why, words)]))
        found.append(Term(words["Popularity"], why.baseline, details, personal=False))
    if why.remainder:
        name = counted(why.remainder_count, "other reason", "other reasons", words)
        details = (words["added up"],) if why.remainder_count > 1 else ()
        found.append(
            Term(name if why.remainder_count else words["the rest"], why.remainder, details)
        )
    if why.adjustment:
        found.append(Term(words["Clipping"], why.adjustment, personal=False))
    return found


def _reason_term(reason: Reason, why: Breakdown, words: Wording) -> Term:
    side, label = reason.node
    path, feedback = strongest(reason), why.feedback
    edge = rated_step(reason, path)
    name, done = _name(reason.node, reason.title, words), did(edge, words["it"], feedback, words)
    if side == PEOPLE:
        details = [words["added up"]]
    elif side == "user":
        name = words["Friend" if path.steps[0].kind == "trust" else "Someone"]
        details = [done, *_evidence(reason, path, why.name, words)]
    elif label == why.item:
        details = [repeated(edge, feedback, words)]
    else:
        you = words[YOU_BY_RECENCY[edge.recency]].format(did=done)
        details = [you, *_evidence(reason, path, why.name, words)]
    titles = {reason.node: reason.title, ("item", why.item): why.title}
    paths = [_in_words(one, titles, feedback, words) for one in reason.paths[:MOST_PATHS]]
    return Term(name, reason.contribution, tuple(details), tuple(dict.fromkeys(paths)))


def _evidence(reason: Reason, path: Path, target: str, words: Wording) -> Iterator[str]:
    """What joins the reason to the user or to the target. A count is that of its own link."""
    links = [step for step in path.steps if step.support is not None]
    if attributes := attributes_of(reason):
        is_item = reason.node[0] == "item"
        yield shared(attributes, words) if is_item else ", ".join(attributes)
    elif len(links) > 1:
        yield counted(len(links) - 1, "go-between", "go-betweens", words)
    elif links and links[0].support:
        yield _in_common(links[0].support, reason.node[0], words)
    elif path.steps[-1].kind == "taste":
        yield words["via"].format(stops=words["taste"])
    if path.steps[-1].kind == "follows":
        yield words["often next"].format(item=target)
    if reason.path_count:
        yield counted(reason.path_count, "shortest path", "shortest paths", words)
        passed = zip(path.nodes[3:-1:2], path.steps[2::2], strict=False)
        if stops := [_name(node, step.title, words) for node, step in passed]:
            yield words["via"].format(stops=" → ".join(stops))


def _in_common(support: int, side: str, words: Wording) -> str:
    if side == "item":
        return counted(support, "person in common", "people in common", words)
    return counted(support, "item in common", "items in common", words)


def _in_words(
    path: Path, titles: dict[Node, str | None], feedback: Feedback, words: Wording
) -> str:
    """As in "You –liked (5★)→ Alien –weight 0.31, 12 people in common→ Solaris"."""
    parts = [words["You"]]
    for step, node in zip(path.steps, path.nodes[1:], strict=True):
        label = _label(step, node[0], feedback, words)
        is_you = node == path.nodes[0]
        name = words["You"] if is_you else _name(node, titles.get(node) or step.title, words)
        parts += [f"–{label}→" if label else "→", name]
    return " ".join(parts)


def _label(step: Step, side: str, feedback: Feedback, words: Wording) -> str:
    if step.rating is not None:
        is_count = feedback.scale is None and step.rating != 1
        value = f"{step.rating:,g}" if is_count else rating_of(step, feedback)
        verb = bare_verb(verb_of(step, feedback), words)
        done = f"{verb} ({value})" if value else verb
        return words["by"].format(did=done) if step.kind == "rated by" else done
    if step.kind == "pooled" or side in (ATTRIBUTE, "taste"):
        return ""
    weight = words["weight"].format(value=f"{step.weight:.3g}".replace("-", "−"))
    label = f"as {step.formula}" if isinstance(step, MappedStep) else weight
    return f"{label}, {_in_common(step.support, side, words)}" if step.support else label


def _name(node: Node, title: str | None, words: Wording) -> str:
    side, label = node
    if side == PEOPLE:
        return words["Social" if label == "social" else "Demographic"]
    anonymous = {"user": words["someone"], "taste": words["taste"], PRIVATE: words["private"]}
    return anonymous.get(side) or title or str(label)


def whole_of(why: Breakdown, parts: list[Term]) -> float:
    """What shares are shares of: a positive score, else all terms whatever their sign."""
    return why.score if why.score > 0 else sum(abs(term.contribution) for term in parts)


def percent(share: float) -> str:
    """
    >>> percent(0.337), percent(-0.0021)
    ('34%', '−0.2%')
    """
    return (f"{share:.0%}" if abs(share) >= 0.0095 else f"{share:.1%}").replace("-", "−")
