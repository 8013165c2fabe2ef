"""Cypher from the Jinja templates in templates/.

Cypher's maps use braces, so a template writes a value as <<value>> and a statement on a line that
begins with %. The graph's own names come quoted, under their default spelling:

    MATCH (item:<<Item>> {<<itemId>>: $item}) RETURN item.<<title>>
"""

from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol, get_args

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from jinja2.runtime import Context, Macro

from graphcf.types import Side

TEMPLATES = Path(__file__).parent / "templates"


class Names(Protocol):
    """What every template needs of a `Schema`."""

    @property
    def title(self) -> str: ...

    @property
    def friendship(self) -> str: ...

    @property
    def signature(self) -> str: ...

    def labels(self, side: Side) -> tuple[str, ...]: ...

    def id_property(self, side: Side) -> str: ...

    def __hash__(self) -> int: ...


def quoted(name: str) -> str:
    r"""Any text as a label, a type or a property key.

    Cypher resolves \u escapes before it looks for the closing backtick, so one is escaped too.

    >>> print(quoted("Movie"), quoted("Product line"), quoted(r"a`b\u0060"))
    Movie `Product line` `a``b\u005Cu0060`
    """
    if name.isascii() and name.isidentifier():
        return name
    return "`" + _on_one_line(name.replace("`", "``").replace("\\", r"\u005C")) + "`"


def literal(text: str) -> str:
    r"""Any text as a Cypher string, for the few that cannot be parameters.

    >>> print(literal("it's"), literal(r"\u0027"))
    'it\'s' '\u005C\u005Cu0027'
    """
    return "'" + _on_one_line(text.replace("\\", r"\u005C\u005C").replace("'", r"\'")) + "'"


def _on_one_line(text: str) -> str:
    """So that indenting a macro cannot change a name."""
    return "".join(rf"\u{ord(char):04X}" if char.splitlines() != [char] else char for char in text)


class _Context(Context):
    """A macro's text has no line break at its end, so that it can stand within a line."""

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = super().call(function, *args, **kwargs)
        is_inline = isinstance(function, Macro) and "caller" not in kwargs
        return result.rstrip("\n") if is_inline and isinstance(result, str) else result


_ENVIRONMENT = Environment(
    loader=FileSystemLoader(TEMPLATES),
    undefined=StrictUndefined,
    variable_start_string="<<",
    variable_end_string=">>",
    line_statement_prefix="%",
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_ENVIRONMENT.context_class = _Context
_ENVIRONMENT.filters |= {"quoted": quoted, "literal": literal}


@lru_cache(maxsize=1024)
def render(template: str, schema: Names, /, **variables: Hashable) -> str:
    """The file templates/<template>.cypher.j2 in the names of a schema."""
    return _rendered(_ENVIRONMENT.get_template(f"{template}.cypher.j2"), schema, variables)


@lru_cache(maxsize=1024)
def render_text(text: str, schema: Names, /, **variables: Hashable) -> str:
    """The same for a template of a few lines that stands in a Python file."""
    return _rendered(_ENVIRONMENT.from_string(text), schema, variables)


def _any_of(labels: tuple[str, ...]) -> str:
    return quoted(labels[0]) if len(labels) == 1 else f"({'|'.join(map(quoted, labels))})"


def _rendered(template: Template, schema: Names, variables: dict[str, Hashable]) -> str:
    labels = {side: _any_of(schema.labels(side)) for side in get_args(Side)}
    keys = {side: quoted(schema.id_property(side)) for side in get_args(Side)}
    names = {
        "User": labels["user"],
        "Item": labels["item"],
        "userId": keys["user"],
        "itemId": keys["item"],
        "label": labels,
        "key": keys,
        "title": quoted(schema.title),
        "TRUSTS": quoted(schema.friendship),
    }
    return template.render(schema=schema, **names, **variables).strip("\n") + "\n"
