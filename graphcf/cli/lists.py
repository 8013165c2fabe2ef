"""The commands that list items or users."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from graphcf.cli.fitting import Fitting
from graphcf.cli.flags import switch, value
from graphcf.cli.output import Format, FormatOption, Row, show
from graphcf.cli.questions import Item, Length, ListFlags, User, Who
from graphcf.cli.source import Source
from graphcf.errors import InputError

if TYPE_CHECKING:
    from graphcf.model import Recommender


def recommend(
    source: Source,
    *,
    who: Who = Who(),
    all_users: Annotated[bool, switch("A list for every user.", name="--all")] = False,
    n: Length = 10,
    output: Annotated[
        str | None, value("For --all: a CSV or Parquet file.", "FILE", name=("--output", "-o"))
    ] = None,
    format: FormatOption = Format.table,
    flags: ListFlags = ListFlags(),
    fitting: Fitting = Fitting(),
) -> None:
    """List the best items for a user, for a history or for everyone."""
    options = flags.given()
    if who.user or who.history or not (options.get("where") or options.get("near")):
        who.check(all_users, "--user, --history or --all")
    if output is not None:
        if not all_users:
            raise InputError("--output goes with --all")
        source.protect(output)
    model = source.with_contexts(options.get("context", ())).model(fitting)
    if all_users:
        _recommend_all(model, n, options, output, format)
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
    item: Annotated[str | None, value("The item's id.", "ID")] = None,
    user: User = None,
    n: Length = 10,
    format: FormatOption = Format.table,
    flags: ListFlags = ListFlags(),
    fitting: Fitting = Fitting(),
) -> None:
    """List the items that are like an item, or the users who are like a user."""
    options = flags.given()
    if item is not None and user is None:
        _show_scored(source.model(fitting).similar_items(item, n, **options), format)
    elif user is not None and item is None and not options:
        _show_scored(source.model(fitting).similar_users(user, n), format)
    else:
        raise InputError("give one of --item, with any --where, or --user")


def audience(
    source: Source,
    *,
    item: Item,
    n: Length = 10,
    format: FormatOption = Format.table,
    fitting: Fitting = Fitting(),
) -> None:
    """List the users for whom an item scores highest."""
    _show_scored(source.model(fitting).audience(item, n), format)


def _show_scored(results: list[Any], format: Format) -> None:
    show(results, [{"rank": rank, **asdict(one)} for rank, one in enumerate(results, 1)], format)


def _recommend_all(
    model: "Recommender", n: int, options: dict[str, Any], output: str | None, format: Format
) -> None:
    from graphcf.io.export import write_csv, write_json

    if output is not None:
        model.recommend_all(n, to=output, **options)
    elif format is Format.json:
        write_json(model.recommend_blocks(n, **options), sys.stdout)
    else:  # a table would have to wait for every user to know its widths
        separator = "," if format is Format.csv else "\t"
        write_csv(model.recommend_blocks(n, **options), sys.stdout, separator)
