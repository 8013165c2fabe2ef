"""The commands about one user and one item."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from cyclopts.validators import Number

from graphcf.cli.fitting import Fitting, TaskOption
from graphcf.cli.flags import switch, value
from graphcf.cli.output import Format, FormatOption, Row, plain, show
from graphcf.cli.questions import Item, ScoreFlags, Who
from graphcf.cli.source import Source
from graphcf.options import key_and_value

if TYPE_CHECKING:
    from graphcf.model import Recommender
    from graphcf.model.explain.attribution import Reason


def predict(
    source: Source,
    *,
    who: Who = Who(),
    item: Item,
    context: Annotated[
        list[str] | None, value("Such as day=weekend. Repeatable.", "NAME=VALUE")
    ] = None,
    format: FormatOption = Format.table,
    fitting: Fitting = Fitting(),
) -> None:
    """Estimate the rating that a user would give an item."""
    who.check()
    named = dict(map(key_and_value, context or ()))
    model = source.with_contexts(named).model(fitting, "rating")
    prediction = model.predict(item=item, context=named, **who.keywords(model))
    show(prediction, [asdict(prediction)], format)


def explain(
    source: Source,
    *,
    who: Who = Who(),
    item: Item,
    task: TaskOption = "ranking",
    limit: Annotated[int, value("The most reasons to list.", "N", validator=Number(gte=0))] = 10,
    html: Annotated[bool, switch("Print a web page with a picture.")] = False,
    format: FormatOption = Format.table,
    flags: ScoreFlags = ScoreFlags(),
    fitting: Fitting = Fitting(),
) -> None:
    """Take an item's score, or its predicted rating, apart into paths."""
    who.check()
    options = flags.given()
    model = source.with_contexts(options.get("context", ())).model(fitting, task)
    why = model.explain(item=item, limit=limit, task=task, **who.keywords(model), **options)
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


def _term(name: str, contribution: float, path: str = "") -> Row:
    return {"contribution": float(contribution), "reason": name, "path": path}


def _reason_row(reason: "Reason", target: str, model: "Recommender") -> Row:
    from graphcf.model.explain.sentences import because, path_in_words

    name = because([reason], model.feedback, signed=False).removeprefix("because ")
    paths = (path_in_words(path, reason, target, model.feedback) for path in reason.paths[:2])
    return _term(name, reason.contribution, "; ".join(paths))
