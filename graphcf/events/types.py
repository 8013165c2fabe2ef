"""The usual types of event, their synonyms and what each is worth."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from numbers import Real
from typing import Any

from graphcf.errors import InputError

MOST_WORTH = 1e6


@dataclass(frozen=True)
class EventType:
    """What an event of one type means.

    Args:
        name: The usual name, which synonyms share.
        verb: For a sentence, or None where nothing names what happened.
        worth: How many plain events it counts as.
        has: Whether the user then has the item, so that it is no longer recommended.
        cancels: Whether it undoes an event of this name, as a return undoes a purchase.
        is_evidence: If not, the event is stored but makes no edge.
    """

    name: str
    verb: str | None = None
    worth: float = 1.0
    has: bool = True
    cancels: bool = False
    is_evidence: bool = True

    @property
    def precedence(self) -> tuple[bool, float, bool, str]:
        """Of a pair's types, the greatest gives its edge a verb and a count."""
        return self.has, self.worth, self.verb is not None, self.name

    @property
    def added(self) -> "EventType":
        """The type whose total an event of this type changes."""
        return replace(self, cancels=False) if self.cancels else self


PURCHASE = EventType("purchase", "bought")
RATING = EventType("rating", "rated")
CART = EventType("cart", "added to the cart", 0.9, has=False)
WISH = EventType("wish", "saved", 0.9, has=False)
DISLIKE = EventType("dislike", "disliked", 0.0)
IMPRESSION = EventType("impression", None, 0.0, has=False, is_evidence=False)

# These include the names that GA4, Segment, Snowplow and Shopify give their events.
_SYNONYMS = {
    PURCHASE: "purchase purchased buy bought order ordered transaction sale sold paid payment "
    "order_completed completed_order checkout_completed transaction_item in_app_purchase",
    replace(PURCHASE, cancels=True): "return returned refund refunded cancel cancelled canceled "
    "cancellation order_refunded order_cancelled order_canceled",
    CART: "cart carted add_to_cart added_to_cart add_cart cart_add basket add_to_basket add_to_bag "
    "product_added added_product product_added_to_cart begin_checkout checkout_started "
    "checkout_step",
    replace(CART, cancels=True): "remove_from_cart removed_from_cart cart_remove remove_cart "
    "uncart remove_from_basket remove_from_bag product_removed removed_product "
    "product_removed_from_cart",
    WISH: "wish wished wishlist wishlisted add_to_wishlist fav favorite favourite save saved "
    "bookmark bookmarked product_added_to_wishlist",
    replace(WISH, cancels=True): "remove_from_wishlist unwish unfavorite unfavourite unsave "
    "product_removed_from_wishlist",
    EventType("view", "viewed", 0.5, has=False): "view viewed pv page_view product_view view_item "
    "item_view view_product product_viewed viewed_product page_viewed detail detail_view browse "
    "browsed",
    EventType("click", "clicked", 0.5, has=False): "click clicked select_item select_content "
    "product_clicked list_click",
    IMPRESSION: "impression shown view_item_list product_list_viewed list_view collection_viewed "
    "view_promotion promotion_viewed promo_view",
    replace(IMPRESSION, name="view_cart"): "view_cart cart_viewed",
    EventType("play", "played"): "play played listen listened stream streamed",
    EventType("watch", "watched"): "watch watched",
    EventType("visit", "visited"): "visit visited check_in",
    EventType("like", "liked"): "like liked",
    EventType("like", "liked", cancels=True): "unlike unliked",
    DISLIKE: "dislike disliked",
    RATING: "rating rate rated review reviewed product_reviewed",
}
USUAL = {
    spelling: meaning
    for meaning, synonyms in _SYNONYMS.items()
    for synonym in synonyms.split()
    for spelling in (synonym, synonym.replace("_", ""))
}


@lru_cache(1024)
def usual_type(spelling: str) -> EventType:
    """The meaning of a name in any case and spelling. An unknown one is no evidence.

    >>> usual_type("Add-To-Cart").name, usual_type("Refunds").cancels, usual_type("Share").name
    ('cart', True, 'share')
    """
    letters = re.sub(r"[\W_]", "", spelling).lower()
    known = USUAL.get(letters) or USUAL.get(letters.removesuffix("s"))
    return known or replace(IMPRESSION, name=spelling.strip().lower())


def checked_worth(given: Any) -> dict[str, float]:
    """A caller's worths, by the usual names of their types."""
    if not isinstance(given, Mapping):
        raise InputError(f"worth is such as {{'view': 1, 'purchase': 5}}, not {given!r}")
    worths = {}
    for spelling, worth in given.items():
        meaning = usual_type(str(spelling))
        if meaning.cancels:
            raise InputError(f"{spelling!r} has no worth of its own: it cancels a {meaning.name}")
        if not isinstance(worth, Real) or not 0 <= float(worth) <= MOST_WORTH:
            raise InputError(f"the worth of {spelling!r} is a number from 0 up, not {worth!r}")
        worths[meaning.name] = float(worth)
    return worths
