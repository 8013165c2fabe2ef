"""The rows that hide, ignore or describe items: which of them still say something."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from graphcf.events.changes import Hide, Ignore, SetItems
from graphcf.graph import RatingGraph
from graphcf.graph.carrying import conformed, outlasts
from graphcf.store.rows import Row
from graphcf.types import Id

# Whether what a row says of an item, or of one attribute of it, is to stay.
Holds = Callable[[Row, Id, str | None], bool]


def standing(rows: Iterable[Row], graph: RatingGraph, holds: Holds) -> list[Row]:
    """Of the rules among the rows, the latest word on each item and attribute, where it holds."""
    said: set[tuple[type, Id, str | None]] = set()

    def stands(row: Row, item: Id, name: str | None = None) -> bool:
        subject = (type(row.change), graph.items.spelled(item), name)
        is_latest = subject not in said
        said.add(subject)
        return is_latest and holds(row, item, name)

    rules = [(row, row.change) for row in rows if isinstance(row.change, Hide | Ignore | SetItems)]
    kept = []
    for at in reversed(conformed(graph, [rule for _, rule in rules])):
        row, rule = rules[at]
        if isinstance(rule, Hide | Ignore):
            if items := tuple(item for item in rule.items if stands(row, item)):
                kept.append(row._replace(change=replace(rule, items=items)))
        else:
            attributes = {}
            for item, given in rule.attributes.items():
                left = {name: value for name, value in given.items() if stands(row, item, name)}
                if stands(row, item) or left:  # with no attribute, it still adds the item
                    attributes[item] = left
            if attributes:
                kept.append(row._replace(change=SetItems(attributes)))
    return kept[::-1]


def unless_the_catalogue_changed(graph: RatingGraph) -> Holds:
    """For a graph that has never met the journal."""

    def holds(row: Row, item: Id, name: str | None) -> bool:
        replaced = (row.replaced or {}).get(item, {})
        return name is None or name not in replaced or outlasts(replaced[name], graph, item, name)

    return holds


def as_in(graph: RatingGraph) -> Holds:
    """For a refitted graph, which has taken in the rows and decided what is left of them."""
    hidden, ignored = set(graph.hidden), set(graph.ignored)

    def holds(row: Row, item: Id, name: str | None) -> bool:
        item = graph.items.spelled(item)
        if isinstance(row.change, Hide):
            return row.change.hidden == (item in hidden)
        if isinstance(row.change, Ignore):
            return row.change.ignored == (item in ignored)
        replaced = graph.replaced_attributes.get(item)
        return replaced is not None and (name is None or name in replaced)

    return holds
