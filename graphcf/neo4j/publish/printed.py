"""A publish must not break the queries that were printed for its name."""

from contextlib import suppress

from graphcf.errors import InputError
from graphcf.neo4j.connection import StoreError
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.publish.generations import served_models
from graphcf.neo4j.query.profile import Profile
from graphcf.neo4j.schema import Schema

ANY = "any"  # stands for the signature of a query that serves every model

# A draft has taken over the note of the served generation, so it needs this one too.
_NOTE = "MATCH (model:GraphcfGeneration {model: $name}) SET model.printed = $signature"


def note_printed(database: Database, name: str, signature: str | None) -> None:
    """A login that may only read notes nothing. Its query still fails on another model."""
    with suppress(StoreError):
        database.write(_NOTE, name=name, signature=signature or ANY)


def kept_for_printed(
    database: Database, name: str, model: Row, profile: Profile, force: bool
) -> Row:
    """Return the properties that keep printed queries working on a generation, or refuse it."""
    served = served_models(database, name).get(name, {})
    printed, old_profile = served.get("printed"), served.get("profile")
    if not (printed or old_profile):
        return {}
    same_names = Schema.from_json(served["schema"]).signature == database.schema.signature
    fits = same_names and printed in (None, ANY, model["signature"])
    fits_old = same_names and bool(old_profile) and _fits_schema_2(served, model, profile)
    if not force and (not fits or (old_profile and not fits_old)):
        made_for = repr(old_profile if fits else printed) if same_names else "the old schema"
        raise InputError(
            f"queries that were printed for {name!r} would stop working: they serve {made_for}, "
            f"and this model is {model['signature']!r} on {_kind(model)}; publish it under "
            "another name, or with force=True (--force) and then print them again"
        )
    return {"profile": old_profile if fits_old else None, "printed": printed if fits else None}


def _fits_schema_2(served: Row, model: Row, profile: Profile) -> bool:
    """Schema 2 noted no printing. Its queries give rows only while a model has their `profile`."""
    words = set(served["profile"].split(", "))
    needed = {*profile.ranking, _kind(model)}
    needed |= {word for word in ("blend", "pooled") if getattr(profile, word)}
    settings = ("half-life" in words, "contexts" in words) == (profile.half_life, profile.contexts)
    return needed <= words and settings and model["predicts"] >= served["predicts"]


def _kind(model: Row) -> str:
    return model["kind"] if model.get("top") is None else "ratings"
