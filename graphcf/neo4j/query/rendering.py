"""The three forms that each template of a question is rendered in.

documented: the files of cypher/. It serves any model, and has its options in a `request` line.
short:      for people to read and paste. It serves one kind of model, with plain parameters.
full:       what Python runs. Like short, with every detail of the reasons, for one generation.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from graphcf.errors import InputError, suggest
from graphcf.neo4j.query.profile import ANY_MODEL, NO_MODEL, Profile
from graphcf.neo4j.query.wrapping import wrapped
from graphcf.neo4j.templating import Names, render
from graphcf.options import ListOptions, RecommendOptions, RerankOptions, declared

Related = tuple[tuple[str, str], ...]  # an attribute, and a relationship type that gives it

_LIST = frozenset({*declared(ListOptions), "n", "within"})
_SHARED_LIST = _LIST - {"fill", "context"} | {"user"}
_THREE_HOPS = frozenset({"n", "popularity", "kind", "top", "disliked"})
_VISIT = frozenset({"history", "session", "context"})

# The options of each question.
OPTIONS: dict[str, frozenset[str]] = {
    "recommend": _LIST | _VISIT | {*declared(RecommendOptions), "reasons", "explain", "walked"},
    "rerank": _VISIT | {*declared(RerankOptions), "radius", "weight", "reasons", "walked"},
    "explain": frozenset({"n", "context", "without", "now"}),
    "predict": _VISIT | {"reasons", "strict"},
    "similar_items": _SHARED_LIST | {"walked"},
    "together": _SHARED_LIST,
    "trending": _SHARED_LIST,
    "similar_users": frozenset({"n"}),
    "audience": frozenset({"n", "walked"}),
    "ratings": frozenset({"context"}),
    "walk": _VISIT | {"n", "without", "repeats", "from", "to", "whole", "edges"},
    "chains": frozenset(),
    "katz": _THREE_HOPS,
    "random_walk": _THREE_HOPS | {"restart"},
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
    "without",
    "now",
}
_DEFAULTS = {"n": "10", "reasons": "5", "offset": "0"}


@dataclass(frozen=True)
class Request:
    """The options in use, as a template reads them: `request.n` is the Cypher for that value."""

    names: frozenset[str]
    is_a_map: bool = False
    prefix: str = "$"
    fixed: tuple[tuple[str, str], ...] = ()  # options with the Cypher that stands for them

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def __getitem__(self, name: str) -> str:
        if name in (fixed := dict(self.fixed)):
            return fixed[name]
        if name not in self.names:
            return _DEFAULTS.get(name, "null")
        if not self.is_a_map:
            return f"{self.prefix}{name}"
        if name in ("n", "offset"):
            return f"coalesce(request.{name}, {_DEFAULTS[name]})"
        return f"request.{name}"

    def fixing(self, **fixed: str) -> "Request":
        """Return the request of a query within this one, which sets some options itself."""
        return replace(self, names=self.names | fixed.keys(), fixed=tuple(fixed.items()))

    def required(self, name: str) -> str:
        """The Cypher for an argument that is no option, such as the user who asks."""
        return f"{self.prefix}{name}"

    def scope(self, variables: str) -> str:
        """These variables, and the one that holds the options if there is one."""
        return f"request, {variables}" if self.is_a_map else variables


def documented(query: str, schema: Names) -> str:
    if _checked(query) in WRITES:
        return wrapped(render(f"store/{query}", schema))
    profile = NO_MODEL if query in WITHOUT_MODEL else ANY_MODEL
    request = Request(OPTIONS[query], is_a_map=bool(OPTIONS[query]))
    return _render(query, schema, "documented", profile, request)


def short(
    query: str,
    schema: Names,
    profile: Profile,
    options: Iterable[str] = (),
    *,
    related: Related = (),
    kind: str = "interval",
    scale: tuple[float, float] | None = (5, 2),
) -> str:
    """`kind` and `scale`, the top and the highest dislike, are for a query with no model."""
    names = frozenset(options)
    known = OPTIONS.get(_checked(query), frozenset())
    known = known & {"n"} if query in WITHOUT_MODEL else known
    if unknown := sorted(names - known):
        raise InputError(
            f"{query} has no option {unknown[0]!r}{suggest(unknown[0], sorted(known))}"
        )
    if query in WRITES:
        return documented(query, schema)
    request = Request(names | {"near"} if names & {"radius", "decay"} else names)
    if query in WITHOUT_MODEL:
        return _render(query, schema, "short", NO_MODEL, request, kind=kind, scale=scale)
    return _render(query, schema, "short", profile, request, related)


@lru_cache(maxsize=1024)
def full(
    query: str, schema: Names, profile: Profile, options: frozenset[str], related: Related = ()
) -> str:
    """Its arguments are one map, since Neo4j plans anew for each mix of parameter types."""
    known = OPTIONS[query] - {"user", "within", "pin"}
    used = known.intersection(options)
    tier = next(tier for tier in (_PLAIN, _USUAL, known) if used - {"edges"} <= tier)
    is_rare = profile.half_life or profile.contexts
    profile = replace(profile, half_life=is_rare, contexts=is_rare)
    request = Request(known & tier - {"edges"} | used, prefix="$options.")
    return _render(query, schema, "full", profile, request, related)


def signature(profile: Profile, schema: Names) -> str | None:
    """Return what a printed query asks of its model; None if it serves them all."""
    return None if profile == ANY_MODEL else profile.signature(schema.signature)


def _render(
    query: str,
    schema: Names,
    form: str,
    profile: Profile,
    request: Request,
    related: Related = (),
    **more: Hashable,
) -> str:
    text = render(
        "item_links" if query == "recommend" and profile.packed else query,
        schema,
        form=form,
        profile=profile,
        request=request,
        related=related,
        signature=signature(profile, schema),
        **more,
    )
    return text if form == "full" else wrapped(text)


def _checked(query: str) -> str:
    if query not in OPTIONS and query not in WRITES:
        raise InputError(f"there is no query {query!r}{suggest(query, [*OPTIONS, *WRITES])}")
    return query
