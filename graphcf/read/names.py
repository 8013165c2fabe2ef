"""The usual names of columns. A name only proposes a role: the values may still object."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import chain

_USER = "user|customer|cust|client|member|visitor|reviewer|rater|buyer|shopper|person|student"
_USER += "|learner|reader|listener|viewer|subscriber|account|household|player"
_ITEM = "item|movie|film|product|prod|stock|article|book|song|track|album|artist|game|anime|show"
_ITEM += "|video|business|restaurant|hotel|venue|place|poi|question|course|recipe|joke|content"
_ITEM += "|lineitem|material"
# In the patterns below, <user> and <item> stand for these nouns.
_NOUN = re.compile(f"(?P<user>{_USER})|(?P<item>{_ITEM})")
_KEY = "(id|idx|no|nr|num|number|code|key|ref|uuid)"
_ITEM_KEY = f"<item>{_KEY}|(<item>)?(sku|asin|isbn(13|10)?|ean|upc|gtin|barcode)"
_TITLE = "title|<item>(title|name)"
_BASKET = "basket|order|invoice|transaction|receipt|bill"
_ACT = "(order|play|view|click|visit|listen|purchase|checkin)"
_QUANTITY = "(quantity|qty|units)(sold|ordered|purchased|bought|invoiced|shipped)?"

POSITION = "position|seq(uence)?|step|order(no|nr|num|number|seq)?"
CANCELLATION = "(is)?(cancell?ed|voided)(at|on|date)?"  # a flag or a time, and no word
ANY_VALUE = "value|weight|label"  # may name a rating, a count or neither
COUNT = f"{_QUANTITY}|freq(uency)?|{_ACT}?(count|cnt)s?|(n|num)?{_ACT}s"

# For each role, the surest names first. One that starts with * may follow any other words.
USUAL = {
    "user": [
        f"user{_KEY}|uid|<user>unique{_KEY}",
        f"<user>{_KEY}",
        "users?",
        "<user>s?",
        "username",
        f"*<user>{_KEY}",
        "*email(address)?",
        "<user>name",
        f"*(<user>pseudo|anonymous){_KEY}",
        f"*session{_KEY}?",
    ],
    "item": [
        f"item{_KEY}|iid",
        _ITEM_KEY,
        "items?",
        "<item>s?",
        f"*{_ITEM_KEY}",
        _TITLE,
        "<item>desc(ription)?",
    ],
    "rating": [
        "ratings?",
        "(<user>|<item>|my|your|star|review|overall)(rating|score)|stars?",
        "score|overall",
        "rate|grade|vote|liked?|preference|correct|feedback",
        "*rating|stars",
        ANY_VALUE,
    ],
    "time": [
        "(event)?timestamp|datetime|ts|unix(review)?time",
        "(invoice|order|purchase|rating|review|event|transaction)(date|time|timestamp)",
        "date(rated)?|(created|rated|updated)(at|on)?",
        "time|when|day",
        "*date|datetime|timestamp|time|dt|ts|.+ed(at|on)|purchased|ordered",
        POSITION,
    ],
    "title": [_TITLE, "(<item>)?desc(ription)?", "name|<item>"],
    "event": ["(event|action|behaviou?r|interaction|activity)(type|name)?|verb"],
    "amount": [
        COUNT,
        f"*{_QUANTITY}",
        "(quantity|qty)(?!.*(stock|hand|avail|per|return|refund|cancel)).+",
        "(item|unit|event|interaction)(count|cnt)|pieces|times(bought|played|ordered)",
        "(hours|minutes|seconds|ms|playtime|watchtime|duration)(played|watched|forever)?",
        "(watch|play)ratio",
        "(watch|play|listen|view)duration",
        "amount",
    ],
    "basket": [f"({_BASKET})(id|key|uuid)", f"({_BASKET}){_KEY}?", f"*({_BASKET}){_KEY}"],
    "id": ["(event|interaction|(order)?line(item)?|orderitem)(id|uuid)", "id"],
    "status": ["(order|financial|payment|transaction|invoice)?(status|state)", CANCELLATION],
}
BETWEEN_USERS = {
    "item": f"(friend|target|to|trustee|followee|followed){_KEY}?",
    "user": f"(<user>|source|from|truster|trustor|follower){_KEY}?",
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
SURE_ID = f"user|item|<user>{_KEY}|{_ITEM_KEY}"
ITEM_LIST = f"(<item>|sku){_KEY}?(s|list)"
LIST = "(<item>)?(categories|tags|genres|keywords|labels|collections|colou?rs|sizes|topics)"
LINE_ID = f".*(line|detail|row|pos).*{_KEY}"
TRAIT = "genres?|category|brand|director|country|colou?r|size|year|price"
STUDENT = f"(student|learner){_KEY}?"
# Columns that describe a user, an item or an order, and are no part of an event.
DESCRIPTIVE = (
    "(avg|average|mean|num|total|max|min).+|unnamed.*|"
    "|.*(price|cost|total|tax|discount|revenue|sales|year|month|week|dow|hour|age|index).?"
    "|.*(birth|release|publi|signup|regist|joined|expir|since|weekday|period).*|dob"
    f"|.*(country|city|region|store|shop|channel|status|currency|category|brand|method){_KEY}?"
    f"|{CANCELLATION}"
)


def is_named(name: str, pattern: str) -> bool:
    """Whether the name fits, whatever its letter case, spacing and bracketed remark."""
    return any(re.fullmatch(pattern, spelling) for spelling in _spellings(name)[0])


def rank(role: str, name: str, loosely: bool = True) -> int | None:
    """How usual a name is for a role, 0 being the surest; None if it is not.

    >>> rank("item", "itemId"), rank("item", "Variant SKU"), rank("item", "item_price")
    (0, 4, None)
    """
    whole, endings = _spellings(name)
    found = [*map(_tiers(role, for_endings=False).fullmatch, whole)]
    if loosely and endings:  # the pattern takes a while to compile
        found += map(_tiers(role, for_endings=True).fullmatch, endings)
    return min((int(str(match.lastgroup)[4:]) for match in found if match), default=None)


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


@cache
def _tiers(role: str, for_endings: bool) -> re.Pattern[str]:
    """One pattern for all of a role's names, whose group tells the rank."""
    tiers = [
        f"(?P<rank{place}>{pattern.lstrip('*')})"
        for place, pattern in enumerate(USUAL[role])
        if pattern.startswith("*") or not for_endings
    ]
    return re.compile("|".join(tiers) or "(?!)")


@lru_cache(1 << 17)
def _spellings(name: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A name without its spaces, and its last words: as they are, and with <user> or <item>."""
    plain = re.sub(r"[(\[].*", "", unicodedata.normalize("NFKC", name[:100]))
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold())
    endings = ["".join(words[start:]) for start in range(1, len(words))[-3:]]
    return _with_noun("".join(words)), tuple(chain.from_iterable(map(_with_noun, endings)))


def _with_noun(word: str) -> tuple[str, ...]:
    noun = _NOUN.match(word)
    return (word, f"<{noun.lastgroup}>{word[noun.end() :]}") if noun else (word,)
