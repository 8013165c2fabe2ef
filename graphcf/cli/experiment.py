"""The command that reports on an experiment."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from graphcf.cli.database import NEO4J, Connection, is_uri
from graphcf.cli.flags import value
from graphcf.cli.output import Format, FormatOption, Row, note, plain, show
from graphcf.cli.serve import named_source, parsed_split
from graphcf.errors import InputError

if TYPE_CHECKING:
    from graphcf.evaluation.experiments import Arm, HasTallies


def experiment(
    source: Annotated[str, Parameter(help="The control, as `serve` was given it: NAME=SOURCE.")],
    *more: Annotated[str, Parameter(help="The other arms.")],
    goal: Annotated[
        str | None, value("What converts a user, such as purchase. Default: any answer.", "EVENT")
    ] = None,
    split: Annotated[
        list[str] | None,
        value("An earlier experiment's shares. Default: the latest.", "NAME=SHARE"),
    ] = None,
    format: FormatOption = Format.table,
    published: Annotated[
        list[str] | None,
        value("A published model; repeat it. Default: all.", "NAME", name="--model", group=NEO4J),
    ] = None,
    connection: Connection = Connection(),
) -> None:
    """Compare the arms of `serve --split`, and say which wins. It is safe to ask every day."""
    from graphcf import evaluation

    models: list[tuple[str, str | HasTallies]] = []
    for name, path in map(named_source, (source, *more)):
        if is_uri(path):
            store = connection.store(path)
            models += [
                (arm, store.open(arm)) for arm in ([name] if name else published or store.names())
            ]
        else:
            models.append((name or Path(path).stem, path))
    if len(dict(models)) < len(models):
        raise InputError("two models have one name; name each as NAME=SOURCE")
    shares = parsed_split(split) if split else None
    result = evaluation.experiment(dict(models), goal=goal, split=shares)
    events = sorted({event for arm in result.arms for event in arm.events})
    if result.arms or format is Format.json:
        show(result, [_row(arm, events) for arm in result.arms], format)
    if format is Format.table:
        print("\n" * bool(result.arms) + plain(result.verdict))
    elif format is Format.csv:
        note(result.verdict)


def _row(arm: "Arm", events: list[str]) -> Row:
    low, high = arm.interval or (None, None)
    return {
        "model": arm.model,
        "users": arm.users,
        "lists": arm.lists,
        **{f"{type}_users": arm.events[type].users if type in arm.events else 0 for type in events},
        "converted_users": arm.converted_users,
        "rate": arm.rate,
        "difference": arm.difference,
        "low": low,
        "high": high,
    }
