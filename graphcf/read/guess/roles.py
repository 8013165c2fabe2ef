"""Which column is which: as given, else by its name, else by its place, if its values agree."""

from typing import cast

from graphcf.events.types import usual_type
from graphcf.read import cells, names
from graphcf.read.guess.advice import refuse, refuse_lists
from graphcf.read.guess.candidates import is_descriptive
from graphcf.read.guess.evidence import Evidence
from graphcf.read.guess.layout import MOST_CHECKED, Layout
from graphcf.read.guess.sides import take_named_side, take_unnamed_sides
from graphcf.read.options import ROLES, ReadOptions, is_none, option_name
from graphcf.read.table import Table


def find_layout(table: Table, options: ReadOptions) -> Layout:
    """Find each role's column, or refuse once with all that only the user can settle."""
    layout = _guessed(Evidence(table), options)
    refuse_lists(layout)
    if layout.questions:
        refuse(table, layout.questions, _example(layout))
    return layout


def _guessed(evidence: Evidence, options: ReadOptions) -> Layout:
    layout = Layout(evidence, options, _given(evidence.table, options))
    take_named_side(layout, "user")
    _take_named(layout, "basket")
    take_named_side(layout, "item")
    take_unnamed_sides(layout)
    for role in ("event", "time", "amount", "rating", "title"):
        _take_named(layout, role)
    if not layout.questions:
        _take_by_values(layout)
    if not (layout.is_positional and layout.questions):
        _ask_about_numbers(layout)
    _take_named(layout, "id")
    _take_statuses(layout)
    _take_clock(layout)
    return layout


def _example(layout: Layout) -> dict[str, int]:
    """Return columns for the open roles, if they lead to a reading that leaves nothing open."""
    example: dict[str, int] = {}
    while layout.questions:
        found = {q.role: q.suggestion for q in layout.questions if q.suggestion is not None}
        example |= found
        if len(found) < len(layout.questions) or len(set(example.values())) < len(example):
            return {}
        given = {role: layout.table.names[at] for role, at in found.items()}
        layout = _guessed(layout.evidence, cast(ReadOptions, {**layout.options, **given}))
    return example


def _given(table: Table, options: ReadOptions) -> dict[str, int]:
    given = {role: name for role in ROLES if (name := options.get(role)) is not None}
    roles = {role: table.find(str(name)) for role, name in given.items() if not is_none(name)}
    apart = [role for role in roles if role not in ("title", "basket")]
    if len({roles[role] for role in apart}) < len(apart):
        table.fail(f"cannot use one column twice among {', '.join(roles)}")
    return roles


def _take_named(layout: Layout, role: str) -> None:
    for tier in layout.tiers(role):
        wanted = [at for at in tier if _is_wanted(layout, role, at)]
        fitting = [
            at for at in wanted if layout.is_named(at, names.SURE) or not layout.objection(role, at)
        ]
        if role == "rating" and len(fitting) > 1:
            layout.ask_which(role, fitting)
        elif fitting:
            layout.roles[role] = fitting[0]
        if fitting:
            return


def _is_wanted(layout: Layout, role: str, at: int) -> bool:
    """A vague name gives way to a clear one for the values, and ratings need no ids."""
    rated = [layout.roles["rating"]] if "rating" in layout.roles else layout.proposed("rating")
    has_ratings = any(names.is_rating(layout.table.names[other]) for other in rated)
    match role:
        case "amount" if layout.options.get("rating") is not None and not has_ratings:
            return False
        case "amount":
            return not has_ratings or layout.is_named(at, names.COUNT)
        case "rating":
            return "amount" not in layout.roles or names.is_rating(layout.table.names[at])
        case "id" if layout.is_named(at, "id") or has_ratings:
            telling = ("event",) if has_ratings else ("event", "time", "basket")
            return bool(layout.proposed(*telling) or layout.roles.keys() & set(telling))
    return True


def _take_by_values(layout: Layout) -> None:
    """Types and times are told by their looks. Column 3 is the rating, and column 4 the time."""
    table, roles = layout.table, layout.roles
    unknown = [at for at in layout.free()[:100] if not _is_no_value(layout, at)]
    unknown = [at for at in unknown if cells.filled(table.cells(at))]
    for at in unknown:
        top = table.cells(at)
        # A name that says nothing needs more: "sale" may be a shelf, and "watch" a category.
        types = list(filter(cells.is_event_type, top))
        if len(set(types)) > 1 and len(types) >= 0.9 * len(top) and not _words(layout):
            layout.take_by_position("event", at)
        elif layout.is_positional and cells.are_times(top):
            layout.take_by_position("time", at)
        elif cells.are_recent_instants(top) or cells.are_spreadsheet_times(top):
            is_own = "user" not in roles or not layout.evidence.repeats(roles["user"], at).agree(6)
            if is_own and not layout.objection("time", at):
                layout.take_by_position("time", at)
    third = 3 if roles.get("event") in (1, 2) else 2
    if not layout.is_positional or third not in unknown:
        return
    is_free = third in layout.free() and not cells.are_times(table.cells(third))
    if is_free and _lacks_values(layout) and "basket" not in roles:
        _take_third(layout, third)
    is_fourth = not table.header and third + 1 == table.width - 1 == 3
    if is_fourth and 3 in layout.free() and cells.are_figures(table.cells(3)):
        layout.take_by_position("time", 3)


def _take_third(layout: Layout, at: int) -> None:
    if _may_be_ratings(layout, at):
        objection = layout.objection("rating", at)
    else:
        objection = f"holds text, and ratings in words need {option_name('scale')}"
    if not objection and cells.may_be_ids(layout.table.cells(at)):
        layout.ask("rating", f"may have ratings or ids in column {layout.table.names[at]!r}")
    elif not objection:
        layout.take_by_position("rating", at)
    elif not layout.table.header and "event" not in layout.roles:
        layout.ask("rating", f"may have no ratings, as {layout.table.names[at]!r} {objection}")


def _ask_about_numbers(layout: Layout) -> None:
    """Where nothing else gives the values, a column of an unknown name may hold them."""
    table, roles = layout.table, layout.roles
    types = set(table.cells(roles["event"])) if "event" in roles else set()
    has_ratings = any(usual_type(name).name == "rating" for name in types)
    if not _lacks_values(layout) or (types and not has_ratings):
        return
    suggested = {question.suggestion for question in layout.questions}
    columns = [at for at in layout.free() if at not in suggested and _may_be_ratings(layout, at)]
    role = "amount" if "basket" in roles and not has_ratings else "rating"
    if role == "amount":  # an order line also has flags and sums of money
        columns = [at for at in columns if cells.may_count(table.cells(at))]
    columns = [at for at in columns if at not in layout.unused][:MOST_CHECKED]
    if columns := [at for at in columns if not layout.objection(role, at)]:
        small = [at for at in columns if cells.are_small_numbers(table.cells(at))]
        role = role if small or has_ratings else "amount"
        listed = " or ".join(repr(table.names[at]) for at in columns)
        layout.ask(role, f"may have {role}s in column {listed}", (small or columns)[0])


def _take_statuses(layout: Layout) -> None:
    """An order may fail by any of several columns, but who fails a test has still taken it."""
    if "rating" in layout.roles and "basket" not in layout.roles:
        return
    found = [at for tier in layout.tiers("status") for at in tier]
    found = [
        at
        for at in found
        if not layout.is_named(at, "state")  # which is more often part of an address
        or any(names.is_named(cell, "completed?|cancell?ed") for cell in layout.table.cells(at))
    ]
    for number, at in enumerate(found, 1):
        layout.roles["status" if number == 1 else f"status {number}"] = at


def _take_clock(layout: Layout) -> None:
    """Take the time of day that stands beside the date."""
    for at in layout.free() if "time" in layout.roles else []:
        is_time = names.rank("time", layout.table.names[at]) is not None
        dates = layout.table.cells(layout.roles["time"])
        if is_time and cells.are_clock_times(layout.table.cells(at)) and cells.are_days(dates):
            layout.roles.setdefault("clock", at)


def _lacks_values(layout: Layout) -> bool:
    return layout.is_open("rating") and layout.is_open("amount")


def _is_no_value(layout: Layout, at: int) -> bool:
    return is_descriptive(layout.table, at) or layout.is_named(at, names.ANY_ID)


def _words(layout: Layout) -> list[str]:
    return list(layout.options.get("words") or ())


def _may_be_ratings(layout: Layout, at: int) -> bool:
    name, top = layout.table.names[at], layout.table.cells(at)
    is_other = any(names.usual(role, [name]) for role in ROLES if role not in ("rating", "event"))
    if is_other or _is_no_value(layout, at):
        return False
    is_time = cells.are_times(top) or cells.are_clock_times(top)
    return not is_time and cells.are_figures(top, _words(layout))
