"""An item's rank in a list, or the rule that keeps it out. Both come from asking for lists."""

from dataclasses import replace
from typing import Any

from graphcf.model.backend import Backend, ExplainResult
from graphcf.model.explain.breakdown import Rule
from graphcf.model.request import Query, Request

DEPTHS = (100, 3_000, 2**29)  # most items that people ask about are near the top


def rank_or_rule(
    home: Backend, query: Query, found: ExplainResult, request: Request
) -> tuple[int | None, Rule | None]:
    item, request = found.item, replace(request, reasons=0, offset=0)
    if item in home.ignored:
        return None, "ignored"
    if item in home.hidden:
        return None, "hidden"
    if found.already and not request.repeats:
        return None, "owned"
    for depth in DEPTHS:
        deep = replace(request, n=depth)
        if request.pin:
            items = [result.item for result in home._page(query, deep)]
        else:
            items = home._ranking(query, deep)
        if item in items:
            return items.index(item) + 1, None
        if depth == DEPTHS[0] and (rule := _filter_against(home, query, found, request)):
            return None, rule
        if len(items) < depth:
            break
    return None, _cap_against(home, query, found, deep) or "no evidence"


def _filter_against(
    home: Backend, query: Query, found: ExplainResult, request: Request
) -> Rule | None:
    """A list among this item alone holds it, unless the one filter that it is given bars it."""
    if request.repeats == "only" and not found.already:
        return "not owned"
    if request.among is not None and found.item not in home.known_items(request.among):
        return "among"
    alone = Request(n=1, among=(found.item,), repeats=True, without=request.without)
    place = {"near": request.near, "radius": request.radius, "decay": request.decay}
    filters: dict[Rule, dict[str, Any] | None] = {
        "owned": {"repeats": False} if request.context and not request.repeats else None,
        "exclude": {"exclude": request.exclude} if request.exclude else None,
        "where": {"where": request.where} if request.where else None,
        "new_in": {"new_in": request.new_in} if request.new_in else None,
        "radius": place if request.place else None,
        "utility": {"utility": request.utility} if request.utility else None,
    }
    for rule, options in filters.items():
        if options and not home._ranking(query, replace(alone, **options)):
            return rule
    return None


def _cap_against(
    home: Backend, query: Query, found: ExplainResult, request: Request
) -> Rule | None:
    if not (request.variety or request.at_most):
        return None
    uncapped = replace(request, pin=None, variety=None, at_most=None, n=DEPTHS[-1])
    if found.item not in home._ranking(query, uncapped):
        return None
    by_variety = request.variety and replace(uncapped, variety=request.variety)
    return (
        "variety"
        if by_variety and found.item not in home._ranking(query, by_variety)
        else "at_most"
    )
