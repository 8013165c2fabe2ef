"""Which columns hold the users and the items."""

from graphcf.read import cells, names
from graphcf.read.guess.candidates import is_descriptive
from graphcf.read.guess.evidence import ALWAYS_DIFFERENT, DATES, EMPTY, ENOUGH_ROWS
from graphcf.read.guess.layout import LIST_WIDTH, MOST_CHECKED, Layout
from graphcf.read.options import is_none


def take_named_side(layout: Layout, side: str) -> None:
    """The surest name stands, unless its values object and another column would do better."""
    tiers = layout.tiers(side)
    if not tiers:
        return
    surest = tiers[0][0]
    fitting = [at for at in tiers[0] if not layout.objection(side, at)]
    objection = "" if fitting else layout.unused[surest]
    for tier in tiers[1:] if objection else []:
        rivals = [at for at in tier if objection == EMPTY or layout.is_named(at, names.ANY_ID)]
        if fitting := [at for at in rivals if not layout.objection(side, at)]:
            break
    if not fitting:
        better = _better_column(layout, side, surest, objection)
        if better is not None or (side == "user" and objection == DATES):
            _ask(layout, side, f"{layout.table.names[surest]!r} {objection}", better)
            return
    first, *others = fitting or tiers[0]
    if all(layout.evidence.are_alike(first, other) for other in others):
        layout.roles[side] = first
    else:
        layout.ask_which(side, [first, *others])


def take_unnamed_sides(layout: Layout) -> None:
    """The first spare columns. Where none is left for the users, each basket is one."""
    missing = [side for side in ("user", "item") if layout.is_open(side)]
    spare = _unclaimed(layout)
    if "basket" in layout.roles and len(spare) > 1 and _is_line_id(layout, spare[0]):
        del spare[0]
    if "basket" in layout.roles and is_none(layout.options.get("user")):
        layout.roles["user"] = layout.roles["basket"]
    elif "basket" in layout.roles and missing == ["user"]:
        _take_baskets_as_users(layout, spare)
    elif "basket" in layout.roles and "user" in missing and len(spare) < 2:
        layout.roles["user"] = layout.roles["basket"]
    for side in filter(layout.is_open, missing):
        _take_by_position(layout, side, spare)
        spare = [at for at in spare[layout.is_positional :] if at not in layout.roles.values()]
    for side in ("user", "item"):
        if side not in layout.roles and is_none(layout.options.get(side)):
            _ask(layout, side)


def _is_line_id(layout: Layout, at: int) -> bool:
    evidence = layout.evidence
    is_finer = evidence.distinct(at) == evidence.height > evidence.distinct(layout.roles["basket"])
    return layout.is_named(at, names.ANY_KEY if is_finer else names.LINE_ID)


def _take_baskets_as_users(layout: Layout, spare: list[int]) -> None:
    """Unless a column of an unknown name has one value for each basket, as a customer would."""
    basket, evidence = layout.roles["basket"], layout.evidence
    spare = [at for at in spare if not is_descriptive(layout.table, at)][:MOST_CHECKED]
    for at in spare:
        has_many = evidence.distinct(at) > max(1, evidence.distinct(basket) / 20)
        if has_many and evidence.repeats(basket, at).agree(1):
            why = f"{layout.table.names[at]!r} may be it; with 'none', each basket is a user"
            _ask(layout, "user", why, at)
            return
    layout.roles["user"] = basket


def _take_by_position(layout: Layout, side: str, spare: list[int]) -> None:
    if side == "user":  # an artist or a genre is nobody's id
        spare = [at for at in spare if at not in layout.proposed("item")]
        spare = [at for at in spare if not layout.is_named(at, names.TRAIT)]
    # Of a nested item's fields, such as `item.colour`, only a name can tell which is the id.
    nested = {at: layout.table.names[at].partition(".") for at in spare}
    spare = [at for at in spare if not (nested[at][2] and names.usual(side, [nested[at][0]]))]
    if not spare or not layout.is_positional:
        suggested = {question.suggestion for question in layout.questions}
        ids = (at for at in spare if at not in suggested and layout.is_named(at, names.ANY_ID))
        _ask(layout, side, suggestion=next(ids, None))
        return
    first, *others = spare
    objection = layout.objection(side, first)
    # Places say nothing where the other side was found by its name.
    is_alone = bool(layout.roles.keys() & {"user", "item"}) and not layout.by_position
    others = [at for at in others if is_alone and _may_hold_ids(layout, side, at)]
    if objection and len(others) == 1 and layout.table.width <= LIST_WIDTH:
        layout.take_by_position(side, others[0])
    elif objection:
        other = others[0] if len(others) == 1 else None
        _ask(layout, side, f"{layout.table.names[first]!r} {objection}", other)
    elif any(layout.is_named(at, names.ANY_ID) for at in others):
        _ask(layout, side, suggestion=first)
    else:
        layout.take_by_position(side, first)


def _better_column(layout: Layout, side: str, surest: int, objection: str) -> int | None:
    """A sample of sparse data may repeat no id, so a plain name or a short table is believed."""
    evidence = layout.evidence
    is_plain = side == "item" or layout.is_named(surest, "user(id)?")
    if evidence.height < ENOUGH_ROWS or (objection == ALWAYS_DIFFERENT and is_plain):
        return None
    other_side = layout.proposed("item" if side == "user" else "user")
    spare = [at for at in _unclaimed(layout) if at != surest and at not in other_side]
    spare = [at for at in spare if not is_descriptive(layout.table, at)][:MOST_CHECKED]
    fitting = (at for at in spare if _may_hold_ids(layout, side, at))
    return next((at for at in fitting if 3 <= evidence.distinct(at) < evidence.height), None)


def _may_hold_ids(layout: Layout, side: str, at: int) -> bool:
    is_small = cells.are_small_numbers(layout.table.cells(at))
    if is_small and not layout.is_named(at, names.ANY_ID):  # more likely ratings
        return False
    return not layout.evidence.objection(side, at, layout.roles)


def _unclaimed(layout: Layout) -> list[int]:
    """The free columns that nothing proposes for another role."""
    table, proposed = layout.table, layout.proposed("rating", "time", "amount", "basket")
    spare = [at for at in layout.free() if at not in proposed]
    if table.header:
        spare = [at for at in spare if table.header[at]]
    if table.width > 2:
        spare = [at for at in spare if not cells.are_event_types(table.cells(at))]
    if table.is_sampled_whole:
        spare = [at for at in spare if not table.header or any(table.cells(at))]
    return [at for at in spare if not cells.are_clock_times(table.cells(at))]


def _ask(layout: Layout, side: str, why: str = "", suggestion: int | None = None) -> None:
    layout.ask(side, f"has no {side} column" + (f" ({why})" if why else ""), suggestion)
