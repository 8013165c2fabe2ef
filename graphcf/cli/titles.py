"""On the command line, an item may be named by its title."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from graphcf.errors import InputError

if TYPE_CHECKING:
    from graphcf.model import Recommender
    from graphcf.types import Id

CANDIDATES = 200
LISTED = 5


def item_ids(model: "Recommender", names: Sequence[str], partly: bool = True) -> list["Id"]:
    """Each name as an id. One that is neither an id nor a title stays as it is.

    Args:
        model: Whose items are meant.
        names: Ids or titles. A title needs no article, punctuation, capitals or year.
        partly: Whether some of a title's words will do. A new id could be among those.
    """
    known = model.known_items(names)
    return [
        _by_title(model, name, partly) if item is None else item
        for name, item in zip(names, known, strict=True)
    ]


def _by_title(model: "Recommender", name: str, partly: bool) -> "Id":
    from graphcf.model.search import typed_words

    typed = set(typed_words(name))
    if not typed or name.isdecimal():
        return name
    found = {hit.item: hit.title for hit in model.search_items(name, CANDIDATES) if hit.title}
    closest_first = [
        [item for item, title in found.items() if name == title],
        [item for item, title in found.items() if typed == set(typed_words(title))],
        [item for item, title in found.items() if typed == set(typed_words(title.split(" (")[0]))],
        [item for item, title in found.items() if partly and typed <= set(typed_words(title))],
    ]
    items = next(filter(None, closest_first), [name])
    if len(items) > 1:
        choices = "; ".join(f"{item} is {found[item]}" for item in items[:LISTED])
        raise InputError(f"{name!r} fits several titles, so give an id: {choices}")
    return items[0]
