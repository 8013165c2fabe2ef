"""The three forms that each template of a question is rendered in.

documented: the files of cypher/. It serves any model, and has its options in a `request` line.
short:      for people to read and paste. It serves one profile, and takes options as parameters.
full:       what Python runs. Like short, with every detail of the reasons, for one generation.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from graphcf.errors import InputError, suggest
from graphcf.neo4j.query.profile import ANY_MODEL, Profile
from graphcf.neo4j.templating import Names, render
from graphcf.options import declared

Related = tuple[tuple[str, str], ...]  # an attribute, and a relationship type that gives it

_LIST = frozenset({*declared(), "n", "within"})
_SHARED_LIST = _LIST - {"fill", "context"} | {"user"}
_NO_MODEL = frozenset({"n", "popularity", "kind", "top", "disliked"})
_VISIT = frozenset({"history", "session", "context"})

# The options of each question.
OPTIONS: dict[str, frozenset[str]] = {
    "recommend": _LIST | _VISIT | {"reasons", "explain", "walked"},
    "explain": frozenset({"n", "context"}),
    "predict": _VISIT | {"reasons", "strict"},
    "similar_items": _SHARED_LIST | {"walked"},
    "together": _SHARED_LIST,
    "trending": _SHARED_LIST,
    "similar_users": frozenset({"n"}),
    "audience": frozenset({"n", "walked"}),
    "ratings": frozenset({"context"}),
    "walk": _VISIT | {"n", "repeats", "from", "to", "whole", "edges"},
    "chains": frozenset(),
    "katz": _NO_MODEL,
    "random_walk": _NO_MODEL | {"restart"},
}
WITHOUT_MODEL = ("katz", "random_walk")
WRITES = ("rate", "unrate", "record", "merge", "forget", "hide", "ignore", "set_items")

# Neo4j takes a second to plan a text, and next to nothing to skip an option that is null. So Python
# runs a plain query, one with the usual options, or one with them all.
_PLAIN = frozenset({"n", "reasons", "fill", "walked", "whole", "from", "to", "strict"})
_USUAL = _PLAIN | {
    "exclude",
    "among",
    "where",
    "repeats",
    "offset",
    "history",
    "session",
    "explain",
}
_DEFAULTS = {"n": "10", "reasons": "5", "offset": "0"}


@dataclass(frozen=True)
class Request:
    """The options in use, as a template reads them: `request.n` is the Cypher for that value."""

    names: frozenset[str]
    is_a_map: bool = False
    prefix: str = "$"

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def __getitem__(self, name: str) -> str:
        if name not in self.names:
            return _DEFAULTS.get(name, "null")
        if not self.is_a_map:
            return f"{self.prefix}{name}"
        if name in ("n", "offset"):
            return f"coalesce(request.{name}, {_DEFAULTS[name]})"
        return f"request.{name}"

    def required(self, name: str) -> str:
        """The Cypher for an argument that is no option, such as the user who asks."""
        return f"{self.prefix}{name}"

    def scope(self, variables: str) -> str:
        """These variables, and the one that holds the options if there is one."""
        return f"request, {variables}" if self.is_a_map else variables


def documented(query: str, schema: Names) -> str:
    if _checked(query) in WRITES:
        return render(f"store/{query}", schema)
    profile = Profile(kind=None, published=False) if query in WITHOUT_MODEL else ANY_MODEL
    request = Request(OPTIONS[query], is_a_map=bool(OPTIONS[query]))
    return render(
        query,
        schema,
        form="documented",
        profile=profile,
        request=request,
        related=(),
        generation=None,
    )


def short(
    query: str,
    schema: Names,
    profile: Profile,
    options: Iterable[str] = (),
    *,
    related: Related = (),
    generation: int | None = None,
    scale: tuple[float, float] | None = (5, 2),
) -> str:
    """With a `generation`, it serves only that one. `scale` is its top and its highest dislike."""
    names = frozenset(options)
    known = OPTIONS.get(_checked(query), frozenset())
    known = known & {"n"} if query in WITHOUT_MODEL else known
    if unknown := sorted(names - known):
        raise InputError(
            f"{query} has no option {unknown[0]!r}{suggest(unknown[0], sorted(known))}"
        )
    if query in WRITES:
        return documented(query, schema)
    if query in WITHOUT_MODEL:
        profile = replace(Profile(published=False), kind=profile.kind)
    guard = profile.name
    if query == "recommend" and not profile.typed and not names & {"repeats", "explain"}:
        profile = replace(profile, repeats=False)  # the user has every item that leads to itself
    if names & {"radius", "decay"}:
        names |= {"near"}
    return render(
        query,
        schema,
        form="short",
        profile=profile,
        request=Request(names),
        related=related,
        generation=generation,
        guard=guard,
        scale=scale,
    )


def full(
    query: str, schema: Names, profile: Profile, options: Iterable[str], related: Related = ()
) -> str:
    """Its arguments are one map, since Neo4j plans anew for each mix of parameter types."""
    known = OPTIONS[query] - {"user", "within"}
    used = known.intersection(options)
    tier = next(tier for tier in (_PLAIN, _USUAL, known) if used - {"edges"} <= tier)
    names = known & tier - {"edges"} | used
    is_rare = profile.half_life or profile.contexts
    profile = replace(profile, kind=None, dated=None, half_life=is_rare, contexts=is_rare)
    request = Request(names, prefix="$options.")
    return render(
        query,
        schema,
        form="full",
        profile=profile,
        request=request,
        related=related,
        generation="$generation",
    )


def _checked(query: str) -> str:
    if query not in OPTIONS and query not in WRITES:
        raise InputError(f"there is no query {query!r}{suggest(query, [*OPTIONS, *WRITES])}")
    return query
