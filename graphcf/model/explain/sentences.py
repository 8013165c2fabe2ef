"""A score in a sentence. "Because" names only terms that push the way of its conclusion."""

from collections.abc import Mapping

from graphcf.events.feedback import NEUTRAL_VERB
from graphcf.graph import Feedback
from graphcf.model.explain.attribution import Reason
from graphcf.model.explain.breakdown import Breakdown
from graphcf.model.explain.clauses import clauses, had, rising, verb_of
from graphcf.model.explain.sharing import most_telling, shared
from graphcf.model.explain.wording import Wording, counted

MOST_FOR, MOST_AGAINST = 3, 2
FIRST_PAGE = 10  # an explanation tells the rank of an item that lies beyond it
# As shares of the leading reason. Round ones would meet ties, which rounding errors decide.
WORTH_NAMING, WORTH_A_CAVEAT = 0.0501, 0.2501


def recommendation_sentence(why: Breakdown, words: Wording) -> str:
    """What follows the item's name in a list."""
    sentence = "" if why.weighing and why.weighing.interval else _in_a_list(why, words)
    sentence = _weighed(sentence, why, words)
    return (words["pinned"].format(sentence=sentence) if why.pinned else sentence).lstrip("; ")


def _in_a_list(why: Breakdown, words: Wording) -> str:
    if why.reasons or (why.baseline and rising(why.trend, words)):
        sentence = _because(why, 1, words)
    elif why.remainder_count and why.remainder > why.baseline:
        sentence = words["because"].format(reasons=words["private reasons"])
    else:
        sentence = words["fallback"] if why.baseline or not (why.score or why.pinned) else ""
    named = [reason.node for reason in _named(why.reasons, 1)[0]] if why.already else []
    return sentence if ("item", why.item) in named else _also_rated(sentence, why, words)


def explanation_sentence(why: Breakdown, words: Wording) -> str:
    sentence = _prediction(why, words) if why.task == "rating" else _ranking(why, words)
    sentence = _weighed(sentence, why, words).removesuffix(".")
    if why.rank and why.rank > FIRST_PAGE and why.score > 0 and not why.pinned:
        sentence = words["rank"].format(sentence=sentence, rank=f"{why.rank:,}")
    return sentence.removesuffix(".") + "."


def link_sentence(
    weight: float, users: int | None, follows: bool, attributes: Mapping[str, float], words: Wording
) -> str:
    """As in "also directed by Ridley Scott; 12 people in common; often taken next"."""
    telling = most_telling(sorted(attributes, key=attributes.__getitem__, reverse=True))
    parts = [
        shared(telling, words) if telling else "",
        counted(users, "person in common", "people in common", words) if users else "",
        words["often taken next"] if follows else "",
    ]
    otherwise = words["weight"].format(value=f"{weight:.3g}") if weight else words["no link"]
    return "; ".join(filter(None, parts)) or otherwise


def trend_of(why: Breakdown, words: Wording) -> str:
    """What a sentence and its picture say of an item that rises, if that adds to its score."""
    counts = why.baseline > 0 or _boosted(_named(why.reasons, 1)[0])
    return rising(why.trend, words) if why.task == "ranking" and counts else ""


def predicted(why: Breakdown, words: Wording) -> str:
    """The rating or the count that is predicted."""
    shown = _shown(why.score if why.level is None else why.level, why.feedback)
    return shown if why.feedback.scale else words["count"].format(count=shown)


def _shown(value: float, feedback: Feedback) -> str:
    if feedback.scale is None:
        return f"{round(value, 1):,g}"
    return feedback.show(value) or f"{value:g}"


def _ranking(why: Breakdown, words: Wording) -> str:
    name = why.name
    done = why.already and had(why.already, name, why.feedback, words)
    if why.hidden and why.score > 0 and why.reasons:
        return words["hidden score"].format(item=name, why=_because(why, 1, words))
    if why.hidden:
        return words["hidden"].format(item=name)
    scores = why.score > 0 and why.reasons and _because(why, 1, words)
    if rule := words.get(f"rule {why.rule}"):
        phrase = words["left out score" if scores else "left out"]
        return phrase.format(item=name, rule=rule, why=scores)
    if why.pinned and why.rank:
        return words["pinned score" if scores else "pinned at"].format(
            item=name, rank=why.rank, why=scores
        )
    if why.weighing and not why.weighing.factor:
        return words["ruled out"].format(item=name)
    if not (why.score or why.reasons):
        return words["already unreached" if done else "unreached"].format(item=name, did=done)
    if why.score <= 0:
        reasons = _because(why, -1, words)
        return _also_rated(words["not recommended"].format(item=name, why=reasons), why, words)
    is_popular = why.baseline and not (why.reasons or why.remainder or rising(why.trend, words))
    reasons = words["as popular"] if is_popular else _because(why, 1, words)
    return words["already" if done else "recommended"].format(item=name, did=done, why=reasons)


def _prediction(why: Breakdown, words: Wording) -> str:
    claim = words["predicted"].format(item=why.name, value=predicted(why, words))
    exact = why.score - why.adjustment
    start, end, clipped = (_shown(one, why.feedback) for one in (why.baseline, exact, why.score))
    if end != clipped:
        claim = words["clipped"].format(claim=claim, value=end)
    if not (why.reasons or why.remainder):
        source = words["averages" if why.level is None else "most frequent"]
        return _also_rated(f"{claim} {source}", why, words)
    direction = 1 if exact >= why.baseline else -1
    if why.level is not None:
        claim = words["elected"].format(claim=claim, share=f"{why.score:.0%}")
    elif why.baseline:
        moved = "up" if direction > 0 else "down"
        claim = words["level" if end == start else moved].format(claim=claim, value=start)
    return _also_rated(f"{claim} {_because(why, direction, words)}", why, words)


def _because(why: Breakdown, direction: int, words: Wording) -> str:
    """ "because …, although …", where the conclusion lies up (1) or down (-1)."""
    pushing, opposing = _named(why.reasons, direction)
    largest = abs(pushing[0].contribution) if pushing else 0
    reasons = _clauses(why, pushing, words)
    if why.task == "ranking" and direction > 0 and (why.baseline > 0 or _boosted(pushing)):
        leads = why.baseline > largest
        if popular := rising(why.trend, words) or (words["popular"] if leads else ""):
            reasons.insert(0 if leads else len(reasons), popular)
    because = words["because"].format(reasons=_joined(reasons or [words["smaller reasons"]], words))
    if not opposing:
        return because
    although = _joined(_clauses(why, opposing, words), words)
    return words["although"].format(why=because, reasons=although)


def _boosted(reasons: list[Reason]) -> bool:
    """An item's trend multiplies the links into it, but not its path back to itself."""
    return any(reason.paths[0].steps[-1].kind != "repeat" for reason in reasons)


def _named(reasons: list[Reason], direction: int) -> tuple[list[Reason], list[Reason]]:
    """The largest reasons that push in a direction, and the largest that oppose it."""
    ordered = sorted(reasons, key=lambda one: -direction * float(f"{one.contribution:.9g}"))
    lead = max(direction * ordered[0].contribution, 0) if ordered else 0
    firsts, lasts = ordered[:MOST_FOR], ordered[: -MOST_AGAINST - 1 : -1]
    return (
        [one for one in firsts if direction * one.contribution > WORTH_NAMING * lead],
        [one for one in lasts if -direction * one.contribution > WORTH_A_CAVEAT * lead],
    )


def _clauses(why: Breakdown, reasons: list[Reason], words: Wording) -> list[str]:
    """Where something other than a dislike lowers the score, that needs saying."""
    found = clauses(reasons, why.item, why.feedback, words)
    if any(one.contribution < 0 and not _is_dislike(one, why.feedback) for one in reasons):
        found[-1] = words["against"].format(reason=found[-1])
    return found


def _is_dislike(reason: Reason, feedback: Feedback) -> bool:
    return reason.rating is not None and feedback.verb(reason.rating) == "disliked"


def _joined(parts: list[str], words: Wording) -> str:
    if len(parts) == 1:
        return parts[0]
    return words["several"].format(first=", ".join(parts[:-1]), last=parts[-1])


def _also_rated(sentence: str, why: Breakdown, words: Wording) -> str:
    if why.already is None:
        return sentence
    done = had(why.already, words["it"], why.feedback, words)
    return words["rated before"].format(sentence=sentence, did=done)


def _weighed(sentence: str, why: Breakdown, words: Wording) -> str:
    """ "…; 1.2 km away; × 3.5 for profit" """
    if (weighing := why.weighing) is None:
        return sentence
    if weighing.interval:
        verb = verb_of(why.already, why.feedback) if why.already else NEUTRAL_VERB
        every = counted(round(weighing.interval), "every day", "every days", words)
        since = weighing.days_since
        ago = counted(since, "yesterday", "days ago", words) if since else words["today"]
        phrase = words["rhythm of buying" if verb in ("bought", NEUTRAL_VERB) else "rhythm"]
        sentence = phrase.format(sentence=sentence, every=every, ago=ago)
    if weighing.distance is not None:
        sentence = words["distance"].format(sentence=sentence, km=f"{weighing.distance:,.1f}")
    impressions = counted(round(weighing.impressions), "impression", "impressions", words)
    for name, gain in weighing.gains.items():
        phrase = words.get(f"gain {name}", words["gain"])
        sentence = phrase.format(
            sentence=sentence, gain=f"{gain:.3g}", name=name, impressions=impressions
        )
    return sentence
