"""Which column is which: as given, else by its name, else by its place, if its values agree."""

from graphcf.read import cells, names
from graphcf.read.candidates import is_descriptive
from graphcf.read.evidence import Evidence
from graphcf.read.layout import LIST_WIDTH, MOST_DOUBTS, Layout
from graphcf.read.options import ROLES, ReadOptions, is_none, spelled
from graphcf.read.report import refuse
from graphcf.read.sides import take_named_side, take_unnamed_sides
from graphcf.read.table import Table


def find_layout(table: Table, options: ReadOptions) -> Layout:
    """Each role's column, or one refusal with all that only the user can settle."""
    layout = Layout(Evidence(table), options, _given(table, options))
    layout.evidence.load(_likely_columns(layout))
    take_named_side(layout, "user")
    _take_named(layout, "basket")
    take_named_side(layout, "item")
    take_unnamed_sides(layout)
    for role in ("event", "time", "amount", "rating", "title"):
        _take_named(layout, role)
    if layout.goes_by_place and not layout.questions:
        _take_unnamed_values(layout)
    if not (layout.goes_by_place and layout.questions):
        _ask_about_figures(layout)
    _take_named(layout, "id")
    _take_clock(layout)
    if layout.questions:
        refuse(table, layout.questions)
    return layout


def _given(table: Table, options: ReadOptions) -> dict[str, int]:
    given = {role: name for role in ROLES if (name := options.get(role)) is not None}
    roles = {role: table.find(str(name)) for role, name in given.items() if not is_none(name)}
    apart = [role for role in roles if role not in ("title", "basket")]
    if len({roles[role] for role in apart}) < len(apart):
        table.fail(f"cannot use one column twice among {', '.join(roles)}")
    return roles


def _likely_columns(layout: Layout) -> list[int]:
    """Those that will probably be used, so that one pass over the file reads them all."""
    likely = [*layout.roles.values(), *layout.context]
    for role in ROLES:
        for tier in layout.tiers(role)[:1]:
            likely += [at for at in tier if role != "id" or _is_wanted(layout, role, at)]
    if layout.goes_by_place:
        likely += [at for at in layout.free()[:LIST_WIDTH] if not is_descriptive(layout.table, at)]
    return likely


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


def _take_unnamed_values(layout: Layout) -> None:
    """Times are told by their looks. The third column is the rating, and the fourth the time."""
    table, roles = layout.table, layout.roles
    third = 3 if roles.get("event") == 2 else 2
    for at in layout.free():
        sample = table.cells(at)
        if not cells.filled(sample) or _is_no_value(layout, at):
            continue
        is_fourth = not table.header and at == third + 1 == len(table.names) - 1 == 3
        if cells.are_times(sample) or (is_fourth and cells.are_figures(sample)):
            layout.take_by_place("time", at)
        elif at == third and _lacks_values(layout) and "basket" not in roles:
            _take_third(layout, at)


def _take_third(layout: Layout, at: int) -> None:
    if _may_be_ratings(layout, at):
        objection = layout.objection("rating", at)
    else:
        objection = f"holds text, and ratings in words need {spelled('scale')}"
    if not objection and cells.may_be_ids(layout.table.cells(at)):
        layout.ask("rating", f"may have ratings or ids in column {layout.table.names[at]!r}")
    elif not objection:
        layout.take_by_place("rating", at)
    elif not layout.table.header and "event" not in layout.roles:
        layout.ask("rating", f"may have no ratings, as {layout.table.names[at]!r} {objection}")


def _ask_about_figures(layout: Layout) -> None:
    """Where nothing else gives the values, a column of an unknown name may hold them."""
    if not _lacks_values(layout) or "event" in layout.roles:
        return
    suggested = {question.suggestion for question in layout.questions}
    doubts = [at for at in layout.free() if at not in suggested and _may_be_ratings(layout, at)]
    role = "amount" if "basket" in layout.roles else "rating"
    if role == "amount":  # an order line also has flags and sums of money
        layout.unused |= {at: "" for at in doubts if not cells.may_count(layout.table.cells(at))}
    doubts = [at for at in doubts if at not in layout.unused][:MOST_DOUBTS]
    layout.evidence.load(doubts)
    doubt = next((at for at in doubts if not layout.objection(role, at)), None)
    if doubt is not None:
        layout.ask(role, f"may have {role}s in column {layout.table.names[doubt]!r}", doubt)


def _take_clock(layout: Layout) -> None:
    """The time of day, beside the date."""
    for at in layout.free() if "time" in layout.roles else []:
        is_time = names.usual("time", [layout.table.names[at]])
        if is_time and cells.are_clock_times(layout.table.cells(at)):
            layout.roles.setdefault("clock", at)


def _lacks_values(layout: Layout) -> bool:
    return layout.is_open("rating") and layout.is_open("amount")


def _is_no_value(layout: Layout, at: int) -> bool:
    return is_descriptive(layout.table, at) or layout.is_named(at, names.ANY_ID)


def _may_be_ratings(layout: Layout, at: int) -> bool:
    name, sample = layout.table.names[at], layout.table.cells(at)
    is_other = any(names.usual(role, [name]) for role in ROLES if role not in ("rating", "event"))
    if is_other or _is_no_value(layout, at):
        return False
    is_time = cells.are_times(sample) or cells.are_clock_times(sample)
    return not is_time and cells.are_figures(sample, layout.options.get("words") or ())
