"""The few kinds of option that the commands have, as Cyclopts parameters.

Options that several commands share are the fields of a frozen dataclass.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from cyclopts import Group, Parameter

Options = TypeVar("Options", bound=type)

# A value is text as it was typed: never JSON, and it may be negative, as in --near -33.9,151.2.
USUAL = Parameter(
    negative_iterable=(),
    json_list=False,
    json_dict=False,
    allow_repeating=True,
    show_default=False,
    group=Group("Options", sort_key=0),
)


def value(help: str, metavar: str, **more: Any) -> Parameter:
    """An option with one value. If its type is a list, it can be repeated."""
    return Parameter(help=help, metavar=metavar, allow_leading_hyphen=True, **more)


def values(help: str, metavar: str, **more: Any) -> Parameter:
    """An option that takes all the words after it, such as `--history A B C`."""
    return Parameter(help=help, metavar=f"{metavar} ...", consume_multiple=(1, None), **more)


def switch(help: str, **more: Any) -> Parameter:
    """An option that is on or off, and has no --no- form."""
    return Parameter(help=help, negative=(), **more)


@cache
def _group(title: str, place: int) -> Group:
    """Cyclopts wants one object for each title."""
    return Group(title, sort_key=place)


def group(title: str, place: int = 1) -> Callable[[Options], Options]:
    """Make a dataclass's fields options, which the help lists under `title`.

    Groups with a higher `place` are needed less often, and come later.
    """
    return Parameter(name="*", group=_group(title, place))
