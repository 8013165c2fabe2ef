"""The commands about one user and one item."""

from dataclasses import asdict
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from graphcf.cli.fitting import Fitting, TaskOption
from graphcf.cli.flags import switch, value
from graphcf.cli.output import Format, FormatOption, plain, show
from graphcf.cli.questions import ContextOption, Item, RecommendFlags, ScoreFlags, Who, read_frame
from graphcf.cli.source import Source
from graphcf.cli.titles import item_ids
from graphcf.errors import InputError
from graphcf.options import key_and_value


def predict(
    source: Source,
    *,
    who: Who = Who(),
    item: Item,
    context: ContextOption = None,
    format: FormatOption = Format.table,
    fitting: Fitting = Fitting(),
) -> None:
    """Estimate the rating that a user would give an item."""
    who.check()
    if who.session:
        raise InputError("a prediction does not depend on an order; give the items as --history")
    named = dict(map(key_and_value, context or ()))
    model = source.with_contexts(named).model(fitting, "rating")
    prediction = model.predict(
        item=item_ids(model, [item])[0], context=named, **who.keywords(model)
    )
    show(prediction, [asdict(prediction)], format)


def score(
    source: Source,
    *,
    pairs: Annotated[str, value("A CSV or Parquet file with the columns user and item.", "FILE")],
    strict: Annotated[bool, Parameter(help="Refuse unknown ids. Else they score 0.")] = True,
    format: FormatOption = Format.table,
    flags: ScoreFlags = ScoreFlags(),
    fitting: Fitting = Fitting(),
) -> None:
    """Give the ranking score of each pair of a user and an item."""
    from graphcf.model.inputs import users_and_items

    options, given = flags.given(), list(zip(*users_and_items(read_frame(pairs)), strict=True))
    model = source.with_contexts(options.get("context", ())).model(fitting)
    scores = zip(given, model.score(given, strict=strict, **options).tolist(), strict=True)
    rows = [{"user": user, "item": item, "score": score} for (user, item), score in scores]
    show(rows, rows, format)


def explain(
    source: Source,
    *,
    who: Who = Who(),
    item: Item,
    task: TaskOption = "ranking",
    limit: Annotated[int, value("The most reasons to list.", "N", validator=Number(gte=0))] = 10,
    html: Annotated[bool, switch("Print a web page with a picture.")] = False,
    format: FormatOption = Format.table,
    flags: RecommendFlags = RecommendFlags(),
    fitting: Fitting = Fitting(),
) -> None:
    """Take an item's score or predicted rating apart into paths, or say why it is not listed."""
    from graphcf.model.explain.table import term_rows

    who.check()
    options = flags.given()
    model = source.with_contexts(options.get("context", ())).model(fitting, task)
    question = who.keywords(model) | options
    why = model.explain(item=item_ids(model, [item])[0], limit=limit, task=task, **question)
    if html:
        from graphcf.model.explain.picture import page_html

        print(page_html(why))
        return
    if format is Format.table:
        print(plain(why.sentence), end="\n\n")
    show(why, term_rows(why), format)
    if format is Format.table and why.formula:
        print("", *map(plain, why.formula.splitlines()), sep="\n")
