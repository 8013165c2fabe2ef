"""The commands that list items or users."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from graphcf.cli.fitting import Fitting
from graphcf.cli.flags import switch, value, values
from graphcf.cli.output import Format, FormatOption, Row, show
from graphcf.cli.questions import (
    Item,
    Length,
    ListFlags,
    RecommendFlags,
    RerankFlags,
    ShownTo,
    Who,
    read_frame,
)
from graphcf.cli.source import Source
from graphcf.cli.titles import item_ids
from graphcf.errors import InputError

if TYPE_CHECKING:
    from graphcf.model import Recommender
    from graphcf.model.results import Recommendations


def recommend(
    source: Source,
    *,
    who: Who = Who(),
    all_users: Annotated[bool, switch("A list for every user.", name="--all")] = False,
    user_options: Annotated[
        str | None,
        value(
            "Like --all, for the users in a CSV or Parquet file, with their own options.", "FILE"
        ),
    ] = None,
    sentences: Annotated[
        bool, switch("For --all: add titles and reasons, as for an e-mail.")
    ] = False,
    n: Length = 10,
    output: Annotated[
        str | None, value("For --all: a CSV or Parquet file.", "FILE", name=("--output", "-o"))
    ] = None,
    format: FormatOption = Format.table,
    flags: RecommendFlags = RecommendFlags(),
    fitting: Fitting = Fitting(),
) -> None:
    """List the best items for a user, for a visitor or for everyone."""
    options, all_users = flags.given(), all_users or user_options is not None
    is_browsing = "where" in options or "near" in options
    if (who.is_given and all_users) or not (who.is_given or all_users or is_browsing):
        raise InputError("give one of --user, --history or --all")
    if not all_users and (output is not None or sentences):
        raise InputError("--output and --sentences go with --all")
    if output is not None:
        source.protect(output, user_options, kind="table")
    frame = None if user_options is None else read_frame(user_options)
    source = source.with_contexts(options.get("context", ()))
    model = source.model(fitting, access="read" if all_users else "in place")
    if all_users:
        _recommend_all(model, n, options | {"users": frame, "sentences": sentences}, output, format)
        return
    _show_list(model.recommend(n=n, **who.keywords(model), **options), format)


def rerank(
    source: Source,
    *,
    who: Who = Who(),
    item: Annotated[list[str], values("The items, best first, by id or whole title.", "ITEM")],
    weight: Annotated[float, value("How much the given order counts, from 0 to 1.", "W")] = 0,
    format: FormatOption = Format.table,
    flags: RerankFlags = RerankFlags(),
    fitting: Fitting = Fitting(),
) -> None:
    """Put items, such as search results, in the order that suits a user or a visitor."""
    who.check()
    options = flags.given()
    model = source.with_contexts(options.get("context", ())).model(fitting)
    items, question = item_ids(model, item, partly=False), who.keywords(model) | options
    _show_list(model.rerank(items=items, weight=weight, reasons=5, **question), format)


def similar(
    source: Source,
    *,
    item: Annotated[str | None, value("The item's id or title.", "ITEM")] = None,
    user: Annotated[str | None, value("With --item, leave out what they have.", "ID")] = None,
    n: Length = 10,
    format: FormatOption = Format.table,
    flags: ListFlags = ListFlags(),
    fitting: Fitting = Fitting(),
) -> None:
    """List the items that are like an item, or the users who are like a user."""
    options = flags.given()
    if item is not None:
        model = source.model(fitting)
        found = model.similar_items(item_ids(model, [item])[0], n, user=user, **options)
        _show_scored(found, format)
    elif user is not None and not options:
        _show_scored(source.model(fitting).similar_users(user, n), format)
    else:
        raise InputError("give --item with any options of a list, or --user alone")


def together(
    source: Source,
    *,
    item: Annotated[list[str], values("One item or a cart, by id or title.", "ITEM")],
    user: ShownTo = None,
    n: Length = 10,
    format: FormatOption = Format.table,
    flags: ListFlags = ListFlags(),
) -> None:
    """List the items that are bought in the same baskets as the given ones."""
    options, model = flags.given(), source.counted()
    _show_scored(model.bought_together(item_ids(model, item), n, user=user, **options), format)


def trending(
    source: Source,
    *,
    user: ShownTo = None,
    n: Length = 10,
    format: FormatOption = Format.table,
    flags: ListFlags = ListFlags(),
) -> None:
    """List the items that were most popular lately."""
    options = flags.given()
    _show_scored(source.counted().trending(n, user=user, **options), format)


def audience(
    source: Source,
    *,
    item: Item,
    n: Length = 10,
    format: FormatOption = Format.table,
    fitting: Fitting = Fitting(),
) -> None:
    """List the users for whom an item scores highest."""
    model = source.model(fitting)
    _show_scored(model.audience(item_ids(model, [item])[0], n), format)


def _show_list(results: "Recommendations", format: Format) -> None:
    rows: list[Row] = [
        {"rank": rank, "item": result.item, "title": result.title, "score": result.score}
        | ({"fallback": result.fallback} if format is Format.csv else {})
        | {"why": result.sentence}
        for rank, result in enumerate(results, start=1)
    ]
    show(results, rows, format)


def _show_scored(results: list[Any], format: Format) -> None:
    rows = [{"rank": rank, **asdict(result)} for rank, result in enumerate(results, start=1)]
    if format is Format.table:  # the title beside its id, as in a recommendation
        rows = [
            {key: row[key] for key in ("rank", "item", "title") if key in row} | row for row in rows
        ]
    show(results, rows, format)


def _recommend_all(
    model: "Recommender", n: int, options: dict[str, Any], output: str | None, format: Format
) -> None:
    from graphcf.files.export import write_csv, write_json

    if output is not None:
        model.recommend_all(n, to=output, **options)
    elif format is Format.json:
        write_json(model.recommend_blocks(n, **options), sys.stdout)
    else:  # a table would have to wait for every user to know its widths
        separator = "," if format is Format.csv else "\t"
        write_csv(model.recommend_blocks(n, **options), sys.stdout, separator)
