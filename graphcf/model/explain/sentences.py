"""A score in a sentence. "Because" names only terms that push the way of its conclusion."""

from collections.abc import Sequence

from graphcf.graph import Feedback
from graphcf.model.explain.attribution import Reason
from graphcf.model.explain.clauses import clauses, did, rising
from graphcf.model.explain.wording import Wording
from graphcf.model.results import Explanation, Recommendation, Weighing

MOST_FOR, MOST_AGAINST = 3, 2
WORTH_A_CAVEAT = 0.25  # of the largest term that pushes the other way


def recommendation_sentence(result: Recommendation, words: Wording) -> str:
    """What follows the item's name in a list."""
    if result.fallback or (result.baseline and not result.because):
        why = words["fallback"]
        if trend := rising(result.trend, words):
            why = words["because"].format(reasons=trend)
    else:
        why = _why(result, result.because, 1, words) if result.because else ""
    is_said = any(reason.node[1] == result.item for reason in result.because[:MOST_FOR])
    if result.already and not is_said:
        done = did(result.already, words["it"], result.feedback, words)
        why = words["rated before"].format(sentence=why, did=done).lstrip("; ")
    return _weighed(why, result.weighing, words)


def explanation_sentence(why: Explanation, words: Wording) -> str:
    sentence = _prediction(why, words) if why.task == "rating" else _ranking(why, words)
    return _weighed(sentence, why.weighing, words) + "."


def amount(value: float, feedback: Feedback, words: Wording) -> str:
    """A predicted rating or count."""
    if feedback.scale is None:
        return words["count"].format(count=f"{round(value, 1):,g}")
    return feedback.show(value) or f"{value:g}"


def _ranking(why: Explanation, words: Wording) -> str:
    name = why.name
    done = why.already and did(why.already, name, why.feedback, words)
    if why.weighing and not why.weighing.factor:
        return words["ruled out"].format(item=name)
    if not (why.score or why.reasons):
        return words["already unreached" if done else "unreached"].format(item=name, did=done)
    if why.score <= 0:
        reasons = _why(why, why.reasons, -1, words)
        return _also_rated(words["not recommended"].format(item=name, why=reasons), why, words)
    is_popular = why.baseline and not (why.reasons or why.remainder or rising(why.trend, words))
    reasons = words["as popular"] if is_popular else _why(why, why.reasons, 1, words)
    return words["already" if done else "recommended"].format(item=name, did=done, why=reasons)


def _prediction(why: Explanation, words: Wording) -> str:
    def shown(value: float) -> str:
        return amount(value, why.feedback, words)

    value = why.score if why.level is None else why.level
    claim = words["predicted"].format(item=why.name, value=shown(value))
    exact = why.score - why.adjustment
    if why.level is None and shown(exact) != shown(value):
        claim = words["clipped"].format(claim=claim, value=shown(exact))
    if not (why.reasons or why.remainder):
        source = words["averages" if why.level is None else "most frequent"]
        return _also_rated(f"{claim} {source}", why, words)
    direction = 1 if exact >= why.baseline else -1
    if why.level is not None:
        claim = words["elected"].format(claim=claim, share=f"{why.score:.0%}")
    elif why.baseline:
        moved = "up" if direction > 0 else "down"
        phrase = words["level" if shown(exact) == shown(why.baseline) else moved]
        claim = phrase.format(claim=claim, value=shown(why.baseline))
    return _also_rated(f"{claim} {_why(why, why.reasons, direction, words)}", why, words)


def _why(
    result: Explanation | Recommendation, reasons: Sequence[Reason], direction: int, words: Wording
) -> str:
    """ "because …, although …", where the conclusion lies up (1) or down (-1)."""
    ordered = sorted(reasons, key=lambda reason: -direction * float(f"{reason.contribution:.9g}"))
    pushing = [reason for reason in ordered[:MOST_FOR] if direction * reason.contribution > 0]
    least = WORTH_A_CAVEAT * abs(pushing[0].contribution) if pushing else 0
    opposing = [
        reason
        for reason in ordered[: -MOST_AGAINST - 1 : -1]
        if -direction * reason.contribution > least
    ]
    because = _clauses(result, pushing, words)
    if getattr(result, "task", "ranking") == "ranking" and direction > 0 < result.baseline:
        outweighs = not pushing or result.baseline > pushing[0].contribution
        if popular := rising(result.trend, words) or (words["popular"] if outweighs else ""):
            because.insert(0 if outweighs else len(because), popular)
    why = words["because"].format(reasons=_joined(because or [words["smaller reasons"]], words))
    if not opposing:
        return why
    although = _joined(_clauses(result, opposing, words), words)
    return words["although"].format(why=why, reasons=although)


def _clauses(
    result: Explanation | Recommendation, reasons: list[Reason], words: Wording
) -> list[str]:
    """Where something liked lowers the score, that needs saying."""
    found = clauses(reasons, result.item, result.feedback, words)
    is_lowering = reasons and reasons[0].contribution < 0
    if is_lowering and any(_is_positive(reason, result.feedback) for reason in reasons):
        found[-1] = words["against"].format(reason=found[-1])
    return found


def _is_positive(reason: Reason, feedback: Feedback) -> bool:
    return reason.rating is None or feedback.verb(reason.rating) != "disliked"


def _joined(parts: list[str], words: Wording) -> str:
    if len(parts) == 1:
        return parts[0]
    return words["several"].format(first=", ".join(parts[:-1]), last=parts[-1])


def _also_rated(sentence: str, why: Explanation, words: Wording) -> str:
    if why.already is None:
        return sentence
    done = did(why.already, words["it"], why.feedback, words)
    return words["rated before"].format(sentence=sentence, did=done)


def _weighed(sentence: str, weighing: Weighing | None, words: Wording) -> str:
    """ "…; 1.2 km away; × 3.5 for profit" """
    if weighing is None:
        return sentence
    if weighing.distance is not None:
        sentence = words["distance"].format(sentence=sentence, km=f"{weighing.distance:,.1f}")
    for name, gain in weighing.gains.items():
        sentence = words["gain"].format(sentence=sentence, gain=f"{gain:.3g}", name=name)
    return sentence.lstrip("; ")
