"""Every phrase that a sentence, a picture or a table is made of.

Change `WORDING` to reword all of them, or give a result's `worded` the phrases for one answer.
A phrase may leave out any of its fields, which are filled in by `str.format`.
"""

from collections.abc import Mapping, Sequence
from string import Formatter
from typing import TypeAlias

from graphcf.errors import InputError, suggest

Wording: TypeAlias = Mapping[str, str]

WORDING: dict[str, str] = {
    # Conclusions
    "recommended": "{item} is recommended {why}",
    "not recommended": "{item} is not recommended, {why}",
    "ruled out": "{item} is not recommended",
    "hidden": "{item} is hidden, so no list holds it",
    "hidden score": "{item} is hidden, so no list holds it. It would score {why}",
    "left out": "{item} is left out, since {rule}",
    "left out score": "{item} is left out, since {rule}. It would score {why}",
    "pinned at": "{item} is pinned at number {rank}",
    "pinned score": "{item} is pinned at number {rank}. It scores {why}",
    "rank": "{sentence}. It is number {rank} in the list",
    "already": "You have already {did}, so it is listed only as a repeat. It scores {why}",
    "unreached": "Nothing in your history leads to {item}, so it can only be a fallback",
    "already unreached": "You have already {did}, and nothing in your history leads to it",
    "predicted": "{item} is predicted at {value}",
    "clipped": "{claim} (clipped from {value})",
    "up": "{claim}, up from a starting point of {value},",
    "down": "{claim}, down from a starting point of {value},",
    "level": "{claim}, close to a starting point of {value},",
    "elected": "{claim}, with {share} of the vote,",
    "averages": "from averages alone",
    "most frequent": "as the most frequent rating",
    "rated before": "{sentence}; you have already {did}",
    "fallback": "a popular choice",
    "as popular": "as a popular choice",
    "pinned": "{sentence}; featured",
    # Why an item is left out
    "rule not owned": "only repeats are listed",
    "rule exclude": "it is excluded",
    "rule among": "it is not among the given items",
    "rule where": "it does not pass the filter",
    "rule new_in": "you already have one of its kind",
    "rule radius": "it is not near enough",
    "rule variety": "the list has enough of its near-duplicates",
    "rule at_most": "the list has enough of its kind",
    # Reasons
    "because": "because {reasons}",
    "although": "{why}, although {reasons}",
    "against": "{reason}, which counts against it",
    "several": "{first}, and {last}",
    "list": "{first} and {last}",
    "more": "{count} more",
    "you": "you {did}",
    "you just": "you just {did}",
    "you last": "you {did} last time",
    "follows": "it often comes after {items}, which {you}",
    "repeat": "you have {did} before",
    "twice": "you have {did} twice",
    "repeats": "you have {did} {count} times",
    "peer": "someone like you {did}",
    "peers": "people like you {did}",
    "friend": "someone in your circle {did}",
    "friends": "people in your circle {did}",
    "peer sharing": "someone like you ({values}) {did}",
    "peers sharing": "people like you ({values}) {did}",
    "social": "it is popular in your circle",
    "demographic": "it is popular with people like you",
    "popular": "it is popular",
    "rising this week": "it is rising this week",
    "rising this month": "it is rising this month",
    "rising": "it is rising lately",
    "smaller reasons": "smaller reasons add up that way",
    "distance": "{sentence}; {km} km away",
    "gain": "{sentence}; × {gain} for {name}",
    "private reasons": "your earlier choices lead to it",
    "gain boost": "{sentence}; boosted × {gain}",
    "gain impressions": "{sentence}; × {gain} for {impressions} unanswered",
    "gain due": "{sentence}; × {gain} since it is not due yet",
    "impression": "1 impression",
    "impressions": "{count} impressions",
    "rhythm": "{sentence}; you come back to it about {every}, last {ago}",
    "rhythm of buying": "{sentence}; you buy it about {every}, last {ago}",
    "every day": "every day",
    "every days": "every {count} days",
    "today": "today",
    "yesterday": "yesterday",
    "days ago": "{count} days ago",
    # What a user did. The verb of any other type of event stands before the items.
    "it": "it",
    "liked": "liked {items}",
    "disliked": "disliked {items}",
    "rated": "rated {items}",
    "bought": "bought {items}",
    "viewed": "viewed {items}",
    "played": "played {items}",
    "picked": "picked {items}",
    "added to the cart": "added {items} to the cart",
    "count": "a count of {count}",
    # What two items share
    "sharing": "{reason}, {shared}",
    "director": "also directed by {values}",
    "maker": "also by {values}",
    "actor": "also with {values}",
    "genre": "also {values}",
    "word": "with the word {values} in common",
    "words": "with the words {values} in common",
    "quoted": "“{word}”",
    "similar": "with a similar {name}",
    "same": "with the same {name} ({values})",
    # Pictures and tables
    "You": "You",
    "someone": "someone",
    "Someone": "Someone like you",
    "Friend": "Someone in your circle",
    "Social": "People in your circle",
    "Demographic": "People like you",
    "Starting point": "Starting point",
    "Popularity": "Popularity",
    "Clipping": "Clipped to the scale",
    "Formula": "The worked formula",
    "No path": "No path leads here",
    "other reason": "1 other reason",
    "other reasons": "{count} other reasons",
    "the rest": "Other reasons",
    "added up": "added up",
    "taste": "your taste profile",
    "person in common": "1 person in common",
    "people in common": "{count} people in common",
    "item in common": "1 item in common",
    "items in common": "{count} items in common",
    "shortest path": "1 shortest path",
    "shortest paths": "{count} shortest paths",
    "go-between": "reached through 1 other person",
    "go-betweens": "reached through {count} other people",
    "weight": "weight {value}",
    "by": "{did} by",
    "via": "via {stops}",
    "often next": "often followed by {item}",
    "often taken next": "often taken next",
    "no link": "no link",
    "private": "another item",
    "share of the score": "share of the score",
    "share of the evidence": "share of the evidence",
    "share of the vote": "share of the vote",
    "change": "change to the prediction",
    "score": "score {value}",
    "prediction": "predicted at {value}",
}

_FIELDS = {
    key: {name for _, name, _, _ in Formatter().parse(phrase) if name}
    for key, phrase in WORDING.items()
}


def reworded(phrases: Wording) -> Wording:
    """`WORDING` with some phrases replaced. A new key is a verb, whose field is `items`."""
    for key, phrase in phrases.items():
        allowed = _FIELDS.get(key, {"items"})
        try:
            used = {name for _, name, _, _ in Formatter().parse(phrase) if name is not None}
        except ValueError as error:
            raise InputError(f"the phrase {key!r} is malformed: {error}") from None
        if key not in _FIELDS and used != allowed:
            raise InputError(f"no phrase is called {key!r}{suggest(key, _FIELDS, listed=False)}")
        if unknown := sorted(used - allowed):
            fields = ", ".join(sorted(allowed)) or "none"
            raise InputError(f"the phrase {key!r} has no field {unknown[0]!r}; it has {fields}")
    return {**WORDING, **phrases}


def listed(names: Sequence[str], words: Wording) -> str:
    """
    >>> listed(["a", "b", "c"], WORDING)
    'a, b and c'
    """
    if len(names) == 1:
        return names[0]
    return words["list"].format(first=", ".join(names[:-1]), last=names[-1])


def counted(count: int, one: str, several: str, words: Wording) -> str:
    """A count with its noun, given the keys of its two phrases."""
    return words[one] if count == 1 else words[several].format(count=f"{count:,}")
