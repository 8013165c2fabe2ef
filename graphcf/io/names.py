"""The usual names of columns. A name only proposes a role: the values may still object."""

import re
from collections.abc import Sequence
from functools import lru_cache

_USER = "user|customer|cust|client|member|visitor|reviewer|rater|buyer|shopper|person|student"
_USER += "|learner|reader|listener|viewer|subscriber|account|household|player"
_ITEM = "item|movie|film|product|prod|stock|article|book|song|track|album|artist|game|anime|show"
_ITEM += "|video|business|restaurant|hotel|venue|place|poi|question|course|recipe|joke|content"
_ITEM += "|lineitem|material"
_KEY = "(id|idx|no|nr|num|number|code|key|ref|uuid)"
_ITEM_KEY = f"({_ITEM}){_KEY}|({_ITEM})?(sku|asin|isbn(13|10)?|ean|upc|gtin|barcode)"
_TITLE = f"title|({_ITEM})(title|name)"
_BASKET = "basket|order|invoice|transaction|receipt|bill"
_ACT = "(order|play|view|click|visit|listen|purchase|checkin)"
_QUANTITY = "(quantity|qty|units)(sold|ordered|purchased|bought|invoiced|shipped)?"

POSITION = "position|seq(uence)?|step|order(no|nr|num|number|seq)?"
ANY_VALUE = "value|weight|label"  # may name a rating, a count or neither
COUNT = f"{_QUANTITY}|freq(uency)?|{_ACT}?(count|cnt)s?|(n|num)?{_ACT}s"

# For each role, the surest names first. One that starts with * may follow any other words.
USUAL = {
    "user": [
        f"user{_KEY}|uid|({_USER})unique{_KEY}",
        f"({_USER}){_KEY}",
        "users?",
        f"({_USER})s?",
        "username",
        f"*({_USER}){_KEY}",
        "*email(address)?",
        f"({_USER})name",
        f"*session{_KEY}?",
    ],
    "item": [
        f"item{_KEY}|iid",
        _ITEM_KEY,
        "items?",
        f"({_ITEM})s?",
        f"*{_ITEM_KEY}",
        _TITLE,
        f"({_ITEM})desc(ription)?",
    ],
    "rating": [
        "ratings?",
        f"({_USER}|{_ITEM}|my|your|star|review|overall)(rating|score)|stars?",
        "score|overall",
        "rate|grade|vote|liked?|preference|correct|feedback",
        "*rating|stars",
        ANY_VALUE,
    ],
    "time": [
        "timestamp|datetime|ts|unix(review)?time",
        "(invoice|order|purchase|rating|review|event|transaction)(date|time|timestamp)",
        "date(rated)?|(created|rated|updated)(at|on)?",
        "time|when|day",
        "*date|datetime|timestamp|time|dt|ts",
        POSITION,
    ],
    "title": [_TITLE, f"({_ITEM})?desc(ription)?", f"name|{_ITEM}"],
    "event": ["(event|action|behaviou?r|interaction|activity)(type|name)?|verb"],
    "amount": [
        COUNT,
        f"*{_QUANTITY}",
        "(quantity|qty)(?!.*(stock|hand|avail|per|return|refund|cancel)).+",
        "(item|unit|event|interaction)(count|cnt)|pieces|times(bought|played|ordered)",
        "(hours|minutes|seconds|ms|playtime|watchtime|duration)(played|watched|forever)?",
        "amount",
    ],
    "basket": [f"({_BASKET})(id|key|uuid)", f"({_BASKET}){_KEY}?", f"*({_BASKET}){_KEY}"],
    "id": ["(event|interaction|(order)?line(item)?|orderitem)(id|uuid)", "id"],
}
BETWEEN_USERS = {
    "item": f"(friend|target|to|trustee|followee|followed){_KEY}?",
    "user": f"({_USER}|source|from|truster|trustor|follower){_KEY}?",
    "rating": "weight|strength|trust|rating|value|score",
}
IMPLIED_TYPES = {
    "play": ".*(play|listen).*",
    "view": ".*view.*",
    "click": ".*click.*",
    "visit": ".*(visit|checkin).*",
    "purchase": ".*(quantity|qty|units|order|purchase).*",
}
EVENT_TYPE = (
    "(page|product|item|detail)?view(ed|item)?|pv|click(ed)?|play(ed)?|listen(ed)?|watch(ed)?"
    "|fav(ou?rite)?|(addto)?wish(list)?|(add(ed)?to|remove(d)?from)?cart|buy|bought|purchased?"
    "|order(ed)?|transaction|checkout|return(ed)?|refund(ed)?"
)
COORDINATE = "lat|latitude|lon|lng|longitude"
ANY_KEY = f".*{_KEY}"
ANY_ID = f"{ANY_KEY}|.*(sku|email)"
SURE = f"ratings?|stars|{COUNT}|timestamp|date|time|event(type)?"  # need no evidence
SURE_ID = f"user|item|({_USER}){_KEY}|{_ITEM_KEY}"
ITEM_LIST = f"({_ITEM}|sku){_KEY}?(s|list)"
STUDENT = f"(student|learner){_KEY}?"
# Columns that describe a user, an item or an order, and are no part of an event.
DESCRIPTIVE = (
    "(avg|average|mean|num|total|max|min).+|unnamed.*|"
    "|.*(price|cost|total|tax|discount|revenue|sales|year|month|week|dow|hour|age|index).?"
    "|.*(birth|release|publi|signup|regist|joined|expir|since|weekday|period).*|dob"
    f"|.*(country|city|region|store|shop|channel|status|currency|category|brand|method){_KEY}?"
)


def is_named(name: str, pattern: str) -> bool:
    """Whether the name fits, whatever its letter case, spacing and bracketed remark."""
    return bool(re.fullmatch(pattern, "".join(_words(name))))


@lru_cache(1 << 12)
def rank(role: str, name: str, loosely: bool = True) -> int | None:
    """How usual a name is for a role, 0 being the surest; None if it is not.

    >>> rank("item", "itemId"), rank("item", "Variant SKU"), rank("item", "item_price")
    (0, 4, None)
    """
    words = _words(name)
    whole = "".join(words)
    endings = ["".join(words[start:]) for start in range(len(words))[-4:]] if loosely else []
    for place, pattern in enumerate(USUAL[role]):
        spellings = [whole, *endings] if pattern.startswith("*") else [whole]
        if any(re.fullmatch(pattern.lstrip("*"), spelling) for spelling in spellings):
            return place
    return None


def usual(role: str, names: Sequence[str]) -> list[int]:
    """The positions of the columns whose whole name is usual for this role, the surest first."""
    ranks = [(rank(role, name, loosely=False), at) for at, name in enumerate(names)]
    return [at for _, at in sorted(pair for pair in ranks if pair[0] is not None)]


def is_vague(role: str, rank: int) -> bool:
    """Whether a name of this rank counts only if the cells look the part: from the first * on."""
    return any(pattern.startswith("*") for pattern in USUAL[role][: rank + 1])


def is_rating(name: str) -> bool:
    return rank("rating", name) is not None and not is_named(name, ANY_VALUE)


def is_key(name: str) -> bool:
    """Whether a column of this name would say who or what each row is about."""
    is_usual = any(usual(role, [name]) for role in ("user", "item", "basket"))
    return is_usual or is_named(name, f"{_KEY}|name")


def untyped(name: str) -> str:
    """A name without the type that RecBole writes after it, as in `user_id:token`."""
    return re.sub(r":(token|float)(_seq)?$", "", name)


def implied_type(name: str) -> str | None:
    """The type of event that a column of this name counts."""
    return next((kind for kind, words in IMPLIED_TYPES.items() if is_named(name, words)), None)


@lru_cache(1 << 12)
def _words(name: str) -> list[str]:
    plain = re.sub(r"[(\[].*", "", name[:100])
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold())
