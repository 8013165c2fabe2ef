"""What was held out and who was scored, in numbers and in sentences."""

from collections.abc import Iterator

import numpy as np

from graphcf.evaluation.holdout import Holdout
from graphcf.evaluation.splits import noun_of, occurring
from graphcf.events.table import GUEST
from graphcf.graph import RatingGraph
from graphcf.spill import computed
from graphcf.types import Task


def head_counts(holdouts: list[Holdout], tasks: tuple[Task, ...], at: int) -> dict[str, int]:
    """Every test user is one of `users`, `skipped_users` and, for lists, `new_users`."""
    everyone = {user for part in holdouts for user in part.everyone}
    warm = {user for part in holdouts for user in part.known_users()}
    if "ranking" in tasks:
        scored = {user for part in holdouts for user in part.test_users(part.warm & part.liked)}
        counts = {"users": len(scored), "new_users": len(everyone - warm)}
        counts |= {"skipped_users": len(warm - scored), "at": at}
    else:
        scored = {user for part in holdouts for user in part.test_users(part.rated)}
        counts = {"users": len(scored), "new_users": len(scored - warm)}
        counts["skipped_users"] = len(everyone - scored)
    if "rating" in tasks:
        counts["ratings"] = sum(len(one.ratings) for one in holdouts)
    return counts


def who_was_scored(counts: dict[str, int], holdout: Holdout) -> Iterator[str]:
    if "at" in counts:
        reasons = {"skipped_users": "no relevant test item", "new_users": "no training rating"}
        skipped = [f"{counts[name]:,} with {why}" for name, why in reasons.items() if counts[name]]
        ending = f"; skipped {' and '.join(skipped)}." if skipped else "."
        yield f"Scored the top {counts['at']:,} of {_some(counts['users'], 'users')}{ending}"
        if not holdout.owned.all():
            yield "An item that was only viewed, saved or put in a cart is not relevant."
        if holdout.repeats:
            yield "Items that a user already has were listed, and are relevant."
    if "ratings" in counts:
        people = "" if "at" in counts else f" by {_some(counts['users'], 'users')}"
        new = counts["new_users"]
        included = f", those of {_some(new, 'new users')} included" if new else ""
        idle = 0 if "at" in counts else counts["skipped_users"]
        ending = f"; skipped {idle:,} with no rating to predict." if idle else "."
        yield f"Predicted {_some(counts['ratings'], 'ratings')}{people}{included}{ending}"


def size_of(name: str, part: RatingGraph) -> str:
    """As in "Test part: 812 events of 90 users, 2024-03-01 to 2024-03-31."."""
    log = part.log
    times = computed(lambda at, user: at[user != GUEST], log.times, log.users)
    users = int(occurring(log.users, len(part.users)).sum())
    size = f"{_some(len(times), noun_of(part))} of {_some(users, 'users')}"
    first, last = (end.reduce(times, initial=np.nan) for end in (np.fmin, np.fmax))
    if not part.calendar or np.isnan(first):
        return f"{name}: {size}."
    return f"{name}: {size}, {_date(first)} to {_date(last)}."


def _date(seconds: float) -> str:
    return str(np.datetime64(int(seconds), "s").astype("datetime64[D]"))


def _some(count: int, plural: str) -> str:
    return f"{count:,} {plural.removesuffix('s') if count == 1 else plural}"
