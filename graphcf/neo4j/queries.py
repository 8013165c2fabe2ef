"""Cypher from the Jinja templates in templates/.

Cypher's maps use braces, so a template writes a value as <<value>> and a statement on a line that
begins with %. The graph's own names come quoted, under their default spelling:

    MATCH (item:<<Item>> {<<itemId>>: $item}) RETURN item.<<title>>
"""

import re
from collections.abc import Hashable
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from graphcf.errors import InputError, suggest

if TYPE_CHECKING:
    from graphcf.neo4j.schema import Schema

TEMPLATES = Path(__file__).parent / "templates"


def quoted(name: str) -> str:
    r"""Any text as a label, a type or a property key.

    Cypher resolves \u escapes before it looks for the closing backtick, so one is escaped too.

    >>> print(quoted("Movie"), quoted("Product line"), quoted(r"a`b\u0060"))
    Movie `Product line` `a``b\u005Cu0060`
    """
    if name.isascii() and name.isidentifier():
        return name
    return "`" + name.replace("`", "``").replace("\\", r"\u005C") + "`"


def literal(text: str) -> str:
    r"""Any text as a Cypher string, for the few that cannot be parameters.

    >>> print(literal("it's"), literal(r"\u0027"))
    'it\'s' '\u005C\u005Cu0027'
    """
    return "'" + text.replace("\\", r"\u005C\u005C").replace("'", r"\'") + "'"


_ENVIRONMENT = Environment(
    loader=FileSystemLoader(TEMPLATES),
    undefined=StrictUndefined,
    variable_start_string="<<",
    variable_end_string=">>",
    line_statement_prefix="%",
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    finalize=lambda value: value.rstrip("\n") if isinstance(value, str) else value,
)
_ENVIRONMENT.filters |= {"quoted": quoted, "literal": literal}


@lru_cache(maxsize=1024)
def render(template: str, schema: "Schema", /, **variables: Hashable) -> str:
    """The file templates/<template>.cypher.j2 in the names of a schema."""
    return _rendered(_ENVIRONMENT.get_template(f"{template}.cypher.j2"), schema, variables)


@lru_cache(maxsize=1024)
def render_text(text: str, schema: "Schema", /, **variables: Hashable) -> str:
    """The same for a template of a few lines that stands in a Python file."""
    return _rendered(_ENVIRONMENT.from_string(text), schema, variables)


def _rendered(template: Template, schema: "Schema", variables: dict[str, Hashable]) -> str:
    labels = {"user": quoted(schema.user_label), "item": quoted(schema.item_label)}
    keys = {"user": quoted(schema.user_id), "item": quoted(schema.item_id)}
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


_PACKAGE = Path(__file__).parent.parent
# A wheel has the files inside the package, a checkout beside it.
FOLDER = _PACKAGE / "cypher" if (_PACKAGE / "cypher").is_dir() else _PACKAGE.parent / "cypher"

_REQUEST = re.compile(r"^WITH \{.*\} AS request$", re.MULTILINE)


def source(name: str) -> str:
    files = {file.stem: file for file in sorted(FOLDER.glob("*.cypher"))}
    if name not in files:
        raise InputError(f"there is no query {name!r}{suggest(name, files)}")
    return files[name].read_text(encoding="utf-8")


@cache
def prepared(name: str) -> str:
    """A query as Python runs it: the request that people edit has become a parameter."""
    return _REQUEST.sub("WITH $request AS request", source(name), count=1)
