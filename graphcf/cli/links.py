"""The commands that show a model's links."""

from typing import Annotated, Literal

from graphcf.cli.fitting import Fitting
from graphcf.cli.flags import value
from graphcf.cli.output import Format, FormatOption, show
from graphcf.cli.questions import Item, Length
from graphcf.cli.source import Source
from graphcf.cli.titles import item_ids


def links(
    source: Source,
    *,
    item: Item,
    to: Annotated[str | None, value("Only the link to this item.", "ITEM")] = None,
    n: Length = 10,
    format: FormatOption = Format.table,
    fitting: Fitting = Fitting(),
) -> None:
    """List an item's strongest links, each with its evidence."""
    model = source.model(fitting)
    start, *targets = item_ids(model, [item] if to is None else [item, to])
    targets = targets or [similar.item for similar in model.similar_items(start, n)]
    found = [model.explain_link(start, target) for target in targets]
    rows = [
        {"item": link.target, "title": link.title, "weight": link.weight, "why": link.sentence}
        for link in found
    ]
    show(found, rows, format)


def graph(
    source: Source,
    *,
    side: Annotated[Literal["item", "user"], value("Whose graph. Default: item.", "SIDE")] = "item",
    k: Annotated[int, value("The links of each node.", "N", name="-k", show_default=True)] = 20,
    format: FormatOption = Format.csv,
    fitting: Fitting = Fitting(),
) -> None:
    """Print an edge from each item, or each user, to each of its most similar."""
    model = source.model(fitting, access="read")
    edges = (model.user_graph(k) if side == "user" else model.item_graph(k)).edges(data="weight")
    rows = [{"source": start, "target": end, "weight": weight} for start, end, weight in edges]
    show(rows, rows, format)
