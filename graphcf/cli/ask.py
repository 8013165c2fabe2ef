"""The commands that ask a model something."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from graphcf.cli.files import TaskName, TaskOption
from graphcf.cli.output import Format, FormatOption, Row, plain, show
from graphcf.cli.questions import (
    Asker,
    Context,
    Filtering,
    Item,
    Length,
    Situation,
    User,
    Where,
    context_of,
    where_of,
)
from graphcf.cli.source import Fitting, Source
from graphcf.errors import InputError

if TYPE_CHECKING:
    from graphcf.model import Recommender
    from graphcf.model.explain.attribution import Reason
    from graphcf.model.request import Filters


def recommend(
    source: Source,
    asker: Asker,
    filtering: Filtering,
    fitting: Fitting,
    all_users: Annotated[bool, Option("--all", help="A list for every user.")] = False,
    n: Length = 10,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="For --all: CSV or Parquet.")
    ] = None,
    format: FormatOption = Format.table,
) -> None:
    """List the best items for a user, for a history or for everyone."""
    if asker.user or asker.history or not (filtering.where or filtering.situation.near):
        asker.check(all_users, "--user, --history or --all")
    if output is not None:
        if not all_users:
            raise InputError("--output goes with --all")
        source.protect(output)
    filters = filtering.filters()
    model = source.with_contexts(filters["context"] or ()).model(fitting)
    if all_users:
        _recommend_all(model, n, filters, output, format)
        return
    results = model.recommend(n=n, **asker.keywords(model), **filters)
    rows: list[Row] = [
        {"rank": rank, "item": one.item, "title": one.title, "score": one.score}
        | ({"fallback": one.fallback} if format is Format.csv else {})
        | {"why": one.sentence}
        for rank, one in enumerate(results, start=1)
    ]
    show(results, rows, format)


def predict(
    source: Source,
    asker: Asker,
    item: Item,
    fitting: Fitting,
    context: Context = None,
    format: FormatOption = Format.table,
) -> None:
    """Estimate the rating that a user would give an item."""
    asker.check()
    named = context_of(context)
    model = source.with_contexts(named).model(fitting, "rating")
    prediction = model.predict(item=item, context=named, **asker.keywords(model))
    show(prediction, [asdict(prediction)], format)


def explain(
    source: Source,
    asker: Asker,
    item: Item,
    fitting: Fitting,
    situation: Situation,
    task: TaskOption = TaskName.ranking,
    limit: Annotated[int, Option(min=0, help="The most reasons to list.")] = 10,
    html: Annotated[bool, Option("--html", help="Print a web page with a picture.")] = False,
    format: FormatOption = Format.table,
) -> None:
    """Take an item's score, or its predicted rating, apart into paths."""
    asker.check()
    model = source.with_contexts(context_of(situation.context)).model(fitting, task.value)
    question = {**asker.keywords(model), **situation.circumstances()}
    why = model.explain(item=item, limit=limit, task=task.value, **question)
    if html:
        from graphcf.model.explain.picture import page_html

        print(page_html(why))
        return
    rows = [_term("baseline", why.baseline)] if why.baseline else []
    target = str(why.title or why.item)
    rows += [_reason_row(reason, target, model) for reason in why.reasons]
    rows += [_term("other reasons", why.remainder)] if why.remainder else []
    rows += [_term("clipped to the scale", why.adjustment)] if why.adjustment else []
    if format is Format.table:
        print(plain(why.sentence), end="\n\n")
    show(why, [*rows, _term("score", why.score)], format)


def similar(
    source: Source,
    fitting: Fitting,
    item: Annotated[str | None, Option(metavar="ID", help="The item's id.")] = None,
    user: User = None,
    where: Where = None,
    n: Length = 10,
    format: FormatOption = Format.table,
) -> None:
    """List the items that are like an item, or the users who are like a user."""
    if item is not None and user is None:
        _show_scored(source.model(fitting).similar_items(item, n, where=where_of(where)), format)
    elif user is not None and item is None and not where:
        _show_scored(source.model(fitting).similar_users(user, n), format)
    else:
        raise InputError("give one of --item, with any --where, or --user")


def audience(
    source: Source,
    item: Item,
    fitting: Fitting,
    n: Length = 10,
    format: FormatOption = Format.table,
) -> None:
    """List the users for whom an item scores highest."""
    _show_scored(source.model(fitting).audience(item, n), format)


def _show_scored(results: list[Any], format: Format) -> None:
    show(results, [{"rank": rank, **asdict(one)} for rank, one in enumerate(results, 1)], format)


def _recommend_all(
    model: "Recommender", n: int, filters: "Filters", output: str | None, format: Format
) -> None:
    from graphcf.io.export import write_csv, write_json

    if output is not None:
        model.recommend_all(n, to=output, **filters)
    elif format is Format.json:
        write_json(model.recommend_blocks(n, **filters), sys.stdout)
    else:  # a table would have to wait for every user to know its widths
        separator = "," if format is Format.csv else "\t"
        write_csv(model.recommend_blocks(n, **filters), sys.stdout, separator)


def _term(name: str, contribution: float, path: str = "") -> Row:
    return {"contribution": float(contribution), "reason": name, "path": path}


def _reason_row(reason: "Reason", target: str, model: "Recommender") -> Row:
    from graphcf.model.explain.sentences import because, path_in_words

    name = because([reason], model.feedback, signed=False).removeprefix("because ")
    paths = (path_in_words(path, reason, target, model.feedback) for path in reason.paths[:2])
    return _term(name, reason.contribution, "; ".join(paths))
