"""A shop that keeps a plain list of what happened. It shares no code with graphcf."""

import math
from collections import defaultdict

import pandas as pd

START = 1_704_070_800  # 2024-01-01, 01:00
WORTHS = {"view": 0.25, "cart": 0.5, "purchase": 1.0}
UNDOES = {"return": "purchase", "remove_from_cart": "cart"}


def edges(happened, on_stars):
    """(user, item) -> (value, weight), from dictionaries in the order of their times."""
    amounts, stars = defaultdict(lambda: defaultdict(list)), {}
    for one in sorted(happened, key=lambda one: one["time"]):
        pair, kind = (one["user"], one["item"]), one["event"]
        if kind == "unrate":
            amounts.pop(pair, None)
            stars.pop(pair, None)
        elif kind == "rating":
            stars[pair] = one["rating"]
        elif kind == "set":
            amounts[pair] = defaultdict(list, purchase=[one["amount"]])
        else:
            sign = -1 if kind in UNDOES else 1
            amounts[pair][UNDOES.get(kind, kind)].append(sign * one["amount"])
    found = {}
    for pair, by_type in amounts.items():
        totals = {kind: sum(terms) for kind, terms in by_type.items() if sum(terms) > 0}
        if totals:
            weight = math.log2(1 + sum(WORTHS[kind] * total for kind, total in totals.items()))
            value = totals[max(totals, key=WORTHS.get)]
            found[pair] = (2 + 3 * min(weight, 1), min(weight, 1)) if on_stars else (value, weight)
    return found | {pair: (rating, max(rating - 2, 0) / 3) for pair, rating in stars.items()}


def table(happened, columns):
    return pd.DataFrame(happened).reindex(columns=["user", "item", *columns])
