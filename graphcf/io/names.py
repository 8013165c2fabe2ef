"""The usual names of columns."""

import re
from collections.abc import Mapping, Sequence

_USER = "user|customer|cust|client|member|visitor|reviewer|rater|buyer|shopper|person|student"
_USER += "|learner|reader|listener|viewer|subscriber|account"
_ITEM = "item|movie|film|product|prod|stock|article|book|song|track|album|artist|game|anime|show"
_ITEM += "|video|business|restaurant|hotel|venue|place|poi|question|course|recipe|joke|content"
_KEY = "(id|idx|no|nr|num|number|code|key|ref|uuid)"
_COUNT = "(order|play|view|click|visit|listen|purchase|checkin)"

COUNT = f"quantity|qty|units|freq(uency)?|{_COUNT}?counts?|(n|num)?{_COUNT}s|quantity{_COUNT}ed"

# For each role, the surest names first.
USUAL = {
    "user": [f"user{_KEY}|uid", f"({_USER}){_KEY}", "users?", f"({_USER})s?", f"({_USER})name"],
    "item": [
        f"item{_KEY}|iid",
        f"({_ITEM}){_KEY}|sku|asin|isbn(13|10)?|ean|upc",
        "items?",
        f"({_ITEM})s?",
        f"title|({_ITEM})(title|name)",
    ],
    "rating": [
        "ratings?",
        f"({_USER}|{_ITEM}|my|your|star|review|overall)(rating|score)|stars?",
        "score|overall",
        "rate|grade|vote|liked?|preference|correct|feedback",
        "value|weight|label",
    ],
    "time": [
        "timestamp|datetime|ts|unix(review)?time",
        "(invoice|order|purchase|rating|review|event|transaction)(date|time|timestamp)",
        "date(rated)?|(created|rated|updated)(at|on)?",
        "time|when|day",
        "position",
    ],
    "event": ["(event|action|behaviou?r|interaction)(type|name)?"],
    "amount": [COUNT, "amount"],
    "basket": [f"(basket|invoice|order|transaction|receipt){_KEY}", "basket|invoice"],
    "id": ["eventid"],
    "title": [f"title|({_ITEM})(title|name)", f"({_ITEM})?description", f"name|{_ITEM}"],
}
BETWEEN_USERS = {
    "item": f"(friend|target|to|trustee|followee|followed){_KEY}?",
    "user": f"({_USER}|source|from|truster|trustor|follower){_KEY}?",
    "rating": "weight|strength|trust|rating|value|score",
}
COORDINATE = "lat|latitude|lon|lng|longitude"
ANY_KEY = f".*{_KEY}"
NO_RATING = f"{ANY_KEY}|.*(price|cost|total|year|age|index)|unnamed.*|"


def is_named(name: str, pattern: str) -> bool:
    """Whether the name fits, whatever its letter case, spacing and bracketed remark."""
    return bool(re.fullmatch(pattern, re.sub(r"[(\[].*|[\W_]", "", name.casefold())))


def usual(role: str, names: Sequence[str]) -> list[int]:
    """The positions of the columns that are named as this role usually is, the surest first."""
    found = (at for words in USUAL[role] for at, name in enumerate(names) if is_named(name, words))
    return list(dict.fromkeys(found))


def surest(role: str, names: Mapping[int, str]) -> list[int]:
    """The positions whose names fit the role best, and equally well."""
    tiers = ([at for at, name in names.items() if is_named(name, words)] for words in USUAL[role])
    return next(filter(None, tiers), [])


def is_key(name: str) -> bool:
    """Whether a column of this name would say who or what each row is about."""
    return is_named(name, "|".join([_KEY, "name", *USUAL["user"], *USUAL["item"]]))
