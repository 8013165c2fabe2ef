"""The commands that change a saved or a published model."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from graphcf.cli.database import Connection, ModelOption, is_uri, only_model
from graphcf.cli.fitting import Memory, within
from graphcf.cli.flags import switch, value, values
from graphcf.cli.output import counted, note, plain
from graphcf.cli.questions import ContextOption
from graphcf.cli.reading import Catalogue, Text, number_or_text
from graphcf.cli.titles import item_ids
from graphcf.errors import InputError
from graphcf.options import key_and_value

if TYPE_CHECKING:
    from graphcf.model import Recommender
    from graphcf.server.served import Served
    from graphcf.types import Id

Items = Annotated[list[str] | None, values("The items' ids or whole titles.", "ITEM")]
Item = Annotated[str, value("The item's id or whole title.", "ITEM")]
User = Annotated[str, value("The user's id.", "ID")]
Undo = Annotated[bool, switch("Let the items back in.")]

NEW_ITEM = "is new, and is added"


@Parameter(name="*")
@dataclass(frozen=True)
class Home:
    """Where the model lives."""

    source: Annotated[str, Parameter(help="A saved model or a Neo4j URI.")]
    _: KW_ONLY
    journal: Annotated[Text, value("A server's journal. Default: SOURCE.journal.", "FILE")] = None
    memory: Memory = None
    published: ModelOption = None
    connection: Connection = Connection()

    @contextmanager
    def opened(self) -> "Iterator[Served]":
        """The model, in the form that makes its changes last."""
        from graphcf.files.archive import is_archive
        from graphcf.server.served import Journaled, Served

        if is_uri(self.source):
            store = self.connection.store(self.source)
            model = store.open(self.published) if self.published else only_model(store, "ranking")
            if model is None:
                raise InputError("no model is published there; see `graphcf neo4j publish`")
            with within(self.memory):
                yield Served(model, model)
            return
        if self.published or not is_archive(self.source):
            raise InputError(
                f"this needs a saved or a published model, and {self.source} is neither; "
                "make one with `graphcf fit -o`"
            )
        with within(self.memory), closing(Journaled(self.source, self.journal)) as served:
            yield served


def record(
    home: Home,
    *,
    user: User,
    item: Annotated[list[str], values("The items' ids or whole titles.", "ITEM")],
    event: Annotated[Text, value("Its type, such as view, cart or purchase.", "TYPE")] = None,
    amount: Annotated[float | None, value("How many. Default: 1.", "N")] = None,
    rating: Annotated[Text, value("A rating that came with it.", "RATING")] = None,
    time: Annotated[Text, value("ISO 8601, or seconds since 1970. Default: now.", "TIME")] = None,
    basket: Annotated[Text, value("The order that it belongs to.", "ID")] = None,
    id: Annotated[Text, value("A name for it, so that a retry counts once.", "ID")] = None,
    context: ContextOption = None,
) -> None:
    """Add an event to those that happened before."""
    from graphcf.model.writing import checked_event

    details = {"amount": amount, "rating": rating, "basket": basket, "id": id}
    when, situation = time and number_or_text(time), dict(map(key_and_value, context or ()))
    with home.opened() as served:
        model = served.model()
        events = [
            checked_event(model, user, label, event, time=when, context=situation, **details)
            for label in _named(model, item, NEW_ITEM)
        ]
        added = len(served.apply(events))
    known = f"; {len(events) - added:,} had been recorded before" if added < len(events) else ""
    note(f"Recorded {counted(added, 'event')}{known}.")


def rate(
    home: Home,
    *,
    user: User,
    item: Item,
    rating: Annotated[Text, value("Default: the top rating, or one more.", "RATING")] = None,
    context: ContextOption = None,
) -> None:
    """Set a user's rating of an item, or their whole count of it."""
    from graphcf.model.writing import checked_rating

    with home.opened() as served:
        (label,) = _named(served.model(), [item], NEW_ITEM)
        situation = dict(map(key_and_value, context or ()))
        served.apply([checked_rating(served.model(), user, label, rating, situation)])
    note(f"Stored {user}'s rating of {label}.")


def unrate(home: Home, *, user: User, item: Item) -> None:
    """Make a user's rating of an item, or all their events with it, stop counting."""
    from graphcf.events.changes import Unrate

    with home.opened() as served:
        (label,) = _named(served.model(), [item], None)
        served.apply([Unrate(user, label)])
    note(f"Removed {user}'s events with {label}.")


def merge(
    home: Home, *, user: User, into: Annotated[str, value("The account's id.", "ID")]
) -> None:
    """Give a visitor's events to the account that they have signed in to."""
    from graphcf.events.changes import Merge

    with home.opened() as served:
        served.apply([Merge(user, into)])
    note(f"Merged {user} into {into}.")


def forget(
    home: Home,
    *,
    user: User,
    everything: Annotated[
        bool | None, Parameter(help="In Neo4j, whether your own nodes, such as orders, go too.")
    ] = None,
) -> None:
    """Erase a user for good: their events, attributes, friendships and links."""
    from graphcf.events.changes import Forget
    from graphcf.model.writing import is_known_user

    with home.opened() as served:
        if not is_known_user(served.model(), user):
            note(f"The user {user!r} is not known yet, and is left out of later imports.")
        served.apply([Forget(user, everything)])
    note(f"Forgot {user}. graphcf does not edit your exports, so take them out of those too.")


def hide(home: Home, *, item: Items = None, undo: Undo = False) -> None:
    """Keep items out of every list, and print all that are hidden."""
    from graphcf.events.changes import Hide

    with home.opened() as served:
        if item:
            if_unknown = None if undo else "is not known yet, and is hidden when it is"
            served.apply([Hide(_named(served.model(), item, if_unknown), hidden=not undo)])
        _print_ids(served.model().hidden)


def ignore(home: Home, *, item: Items = None, undo: Undo = False) -> None:
    """Keep items such as postage out of lists and evidence, and print all that are ignored."""
    from graphcf.events.changes import Ignore

    with home.opened() as served:
        if item:
            if_unknown = None if undo else "is not known yet, and is ignored when it is"
            served.apply([Ignore(_named(served.model(), item, if_unknown), ignored=not undo)])
        _print_ids(served.model().ignored)


def set_items(
    home: Home,
    *,
    item: Items = None,
    attributes: Annotated[
        list[str] | None,
        value("For --item. An empty value removes it. Repeatable.", "NAME=VALUE", name="--set"),
    ] = None,
    catalogue: Catalogue = Catalogue(),
) -> None:
    """Add items, or change their titles, stock or other attributes."""
    from graphcf.model.writing import checked_items

    if bool(item) != bool(attributes) or bool(item) == bool(catalogue.items):
        raise InputError("give --items FILE, or --item with --set NAME=VALUE")
    with home.opened() as served:
        if item and attributes:
            given = {name: _typed(name, text) for name, text in map(key_and_value, attributes)}
            change = checked_items(dict.fromkeys(_named(served.model(), item, NEW_ITEM), given))
        else:
            change = checked_items(catalogue.items, **catalogue.options())
        served.apply([change])
    note(f"Set {counted(len(change.attributes), 'item')}.")


def update(home: Home) -> None:
    """Give new and changed items their links, without a full fit."""
    with home.opened() as served:
        events = served.model().freshness().events
        served.update()
    note(f"Updated the links, after {counted(events, 'new event')}.")


def _named(model: "Recommender", names: list[str], if_unknown: str | None) -> tuple["Id", ...]:
    """The items' ids. An unknown one may be a slip, so it is pointed out."""
    items = item_ids(model, names, partly=False)
    for item, known in zip(items, model.known_items(items), strict=True):
        if known is None and if_unknown:
            note(f"The item {item!r} {if_unknown}.")
    return tuple(items)


def _print_ids(items: "Sequence[Id]") -> None:
    for item in items:
        print(plain(str(item)))


def _typed(name: str, text: str) -> Any:
    """
    >>> [_typed("stock", text) for text in ("false", "3", "007", "red|blue", "")]
    [False, 3, '007', ['red', 'blue'], None]
    """
    if name == "title" or not text:
        return text or None
    with suppress(ValueError):
        if isinstance(parsed := json.loads(text.lower()), int | float):
            return parsed
    return text.split("|") if "|" in text else text
