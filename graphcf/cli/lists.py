"""The commands that list items or users."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from graphcf.cli.fitting import Fitting
from graphcf.cli.flags import switch, value, values
from graphcf.cli.output import Format, FormatOption, Row, show
from graphcf.cli.questions import Item, Length, ListFlags, ShownTo, Who
from graphcf.cli.source import Source
from graphcf.cli.titles import item_ids
from graphcf.errors import InputError

if TYPE_CHECKING:
    from graphcf.model import Recommender


def recommend(
    source: Source,
    *,
    who: Who = Who(),
    all_users: Annotated[bool, switch("A list for every user.", name="--all")] = False,
    sentences: Annotated[
        bool, switch("For --all: add titles and reasons, as for an e-mail.")
    ] = False,
    n: Length = 10,
    output: Annotated[
        str | None, value("For --all: a CSV or Parquet file.", "FILE", name=("--output", "-o"))
    ] = None,
    format: FormatOption = Format.table,
    flags: ListFlags = ListFlags(),
    fitting: Fitting = Fitting(),
) -> None:
    """List the best items for a user, for a visitor or for everyone."""
    options = flags.given()
    is_browsing = "where" in options or "near" in options
    if (who.is_given and all_users) or not (who.is_given or all_users or is_browsing):
        raise InputError("give one of --user, --history or --all")
    if not all_users and (output is not None or sentences):
        raise InputError("--output and --sentences go with --all")
    if output is not None:
        source.protect(output, kind="table")
    model = source.with_contexts(options.get("context", ())).model(fitting)
    if all_users:
        _recommend_all(model, n, options | {"sentences": sentences}, output, format)
        return
    results = model.recommend(n=n, **who.keywords(model), **options)
    rows: list[Row] = [
        {"rank": rank, "item": one.item, "title": one.title, "score": one.score}
        | ({"fallback": one.fallback} if format is Format.csv else {})
        | {"why": one.sentence}
        for rank, one in enumerate(results, start=1)
    ]
    show(results, rows, format)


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


def _show_scored(results: list[Any], format: Format) -> None:
    rows = [{"rank": rank, **asdict(one)} for rank, one in enumerate(results, start=1)]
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
