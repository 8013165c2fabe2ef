"""The commands that change a saved or a published model."""

from typing import Annotated

from graphcf.cli.fitting import Fitting
from graphcf.cli.flags import switch, values
from graphcf.cli.output import plain
from graphcf.cli.source import Source
from graphcf.errors import InputError


def hide(
    source: Source,
    *,
    item: Annotated[list[str] | None, values("The items' ids.", "ID")] = None,
    undo: Annotated[bool, switch("Let the items back in.")] = False,
) -> None:
    """Keep items out of a saved or a published model's lists, and print all that are hidden."""
    from graphcf.io.archive import is_archive
    from graphcf.model import Model

    in_file = is_archive(source.source)
    model = source.fitted(Fitting(), mapped=False) if in_file else source.served("ranking")
    if model is None:
        raise InputError("hide needs a saved or a published model; for one list, use --exclude")
    (model.unhide if undo else model.hide)(item or ())
    if item and isinstance(model, Model):
        model.save(source.source)
    for hidden in model.hidden:
        print(plain(str(hidden)))
