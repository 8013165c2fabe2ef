"""Reasons in words. Other users stay anonymous."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from graphcf.graph import Feedback
from graphcf.model.explain.attribution import ATTRIBUTE, MappedStep, Path, Reason

if TYPE_CHECKING:
    from graphcf.model.results import Explanation, Weighing

MOST_NAMED = 3

# How two items are said to share a value of the attributes with these names.
SHARING = {
    "directors?|directed": "also directed by {value}",
    "authors?|artists?|wrote|brand": "also by {value}",
    "actors?|cast|acted_in": "also with {value}",
    r"genres?|category|categories|tags?|column\d+": "also {value}",
    ".*": "with the same {name} ({value})",
}


def because(reasons: Sequence[Reason], feedback: Feedback, signed: bool = True) -> str:
    """ "because you liked Alien (5★) and Up (4★)". If `signed`, only what speaks for the item."""
    named = [reason for reason in reasons if reason.contribution > 0 or not signed][:MOST_NAMED]
    groups: dict[tuple[str, str, str], list[Reason]] = {}
    for reason in named:
        verb = "rated" if reason.rating is None else feedback.verb(reason.rating)
        groups.setdefault((reason.node[0], verb, _bond(reason)), []).append(reason)
    clauses = [
        (_your_clause if side == "item" else _their_clause)(verb, bond, group, feedback)
        for (side, verb, bond), group in groups.items()
    ]
    return "because " + ", and ".join(clauses) if clauses else ""


def explanation_sentence(explanation: Explanation) -> str:
    name, feedback = explanation.title or explanation.item, explanation.feedback
    if explanation.task == "rating":
        value = explanation.score if explanation.level is None else explanation.level
        claim = f"{name} is predicted at {feedback.show(value) or f'{value:g}'}"
        if explanation.level is not None and explanation.score:
            claim += f", with {explanation.score:.0%} of the vote,"
        why = because(explanation.reasons, feedback, signed=False)
        otherwise = "" if explanation.remainder else "from averages alone"
        return f"{claim} {why or otherwise}".strip(", ") + "."
    if explanation.weighing and not explanation.weighing.factor:
        return weighed(f"{name} is not recommended", explanation.weighing) + "."
    if explanation.score <= 0:
        against = because(explanation.reasons[::-1], feedback, signed=False)
        if against and explanation.score < 0:
            return f"{name} is not recommended, {against}."
        return f"Nothing in your ratings leads to {name}."
    why = because(explanation.reasons, feedback) or "as a popular choice" * bool(
        explanation.baseline
    )
    return weighed(f"{name} is recommended {why}".strip(), explanation.weighing) + "."


def weighed(sentence: str, weighing: Weighing | None) -> str:
    """ "…; 1.2 km away; × 3.5 for profit" """
    if weighing is None:
        return sentence
    away = [] if weighing.distance is None else [f"{weighing.distance:,.1f} km away"]
    gains = [f"× {gain:.3g} for {name}" for name, gain in weighing.gains.items()]
    return "; ".join(filter(None, [sentence, *away, *gains]))


def path_in_words(path: Path, reason: Reason, target: str, feedback: Feedback) -> str:
    """ "you –5★→ Alien –0.31, 12 in common→ Solaris" """
    names = {reason.node: reason.title, path.nodes[-1]: target, path.nodes[0]: "you"}
    words = ["you"]
    for step, node in zip(path.steps, path.nodes[1:], strict=True):
        label = f"{step.weight:.3g}" if step.rating is None else feedback.show(step.rating)
        label = f"as {step.formula}" if isinstance(step, MappedStep) else label
        label = "" if node[0] == ATTRIBUTE else label
        label += f", {step.support:,} in common" if step.support else ""
        plain = {"user": "someone", "item": node[1], ATTRIBUTE: node[1]}
        name = names.get(node) or step.title or plain.get(node[0])
        words += [f"–{label}→" if label else "→", str(name or f"{node[0]} {node[1]}")]
    return " ".join(words)


def _bond(reason: Reason) -> str:
    """What the reason's strongest path goes by: an attribute, "trust", or ratings alone."""
    if not reason.paths:
        return ""
    path = max(reason.paths, key=lambda path: abs(path.contribution))
    attributes = (str(label) for side, label in path.nodes if side == ATTRIBUTE)
    return next(attributes, "trust" * (path.steps[0].kind == "trust"))


def _your_clause(verb: str, bond: str, reasons: list[Reason], feedback: Feedback) -> str:
    titles = [f"{r.title or r.node[1]}{_in_brackets([r], feedback)}" for r in reasons]
    name, _, value = bond.partition(": ")
    phrase = next(
        words for names, words in SHARING.items() if re.fullmatch(names, name, re.I | re.S)
    )
    shared = phrase.format(name=name, value=value) if value else f"also “{name}”"
    return f"you {verb} {_listed(titles)}" + f", {shared}" * bool(bond)


def _their_clause(verb: str, bond: str, reasons: list[Reason], feedback: Feedback) -> str:
    who = "someone" if len(reasons) == 1 else "people"
    shared = re.sub(r"^column\d+: ", "", bond)
    how = {"": "like you", "trust": "in your circle"}.get(bond, f"like you ({shared})")
    return f"{who} {how} {verb} it{_in_brackets(reasons, feedback)}"


def _in_brackets(reasons: list[Reason], feedback: Feedback) -> str:
    shown = [feedback.show(reason.rating) for reason in reasons if reason.rating is not None]
    return f" ({', '.join(filter(None, shown))})" if any(shown) else ""


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
