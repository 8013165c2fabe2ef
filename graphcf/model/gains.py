"""What each item's score is multiplied by, for a request and for its user."""

import math
import time as clock
from typing import NamedTuple

import numpy as np

from graphcf.events.due import due_factor, intervals
from graphcf.events.impressions import fading, may_hold_impressions, unanswered
from graphcf.events.table import EventTable
from graphcf.filters.catalogue import Catalogue, Column
from graphcf.filters.where import Requirement, not_numbers
from graphcf.graph import RatingGraph
from graphcf.model.ranking import NO_GAINS
from graphcf.model.request import Request
from graphcf.model.results import Weighing
from graphcf.model.user_batch import VISITOR, UserBatch
from graphcf.types import Bools, Floats, Ints


class Gains(NamedTuple):
    """The factors, and the terms of theirs that an explanation shows. All go by item."""

    factors: Floats  # 0 for an item that is ruled out
    named: dict[str, Floats]
    distances: Floats | None = None
    boosts: Floats | None = None
    impressions: dict[int, float] | None = None
    rhythms: dict[int, tuple[float, float]] | None = None

    @classmethod
    def of(cls, graph: RatingGraph, request: Request) -> "Gains":
        """Return the gains that are the same for every user."""
        place, named, distances = request.place, {}, None
        limits = (request.exclude, request.where, request.utility, request.boost, place)
        if request.among is None and not (graph.hidden or graph.ignored or any(limits)):
            return NONE
        factors = np.full(len(graph.items), float(request.among is None))
        factors[graph.items.indices(request.among or ())] = 1
        factors[graph.items.indices(request.exclude)] = 0
        factors[graph.indices_of(graph.hidden + graph.ignored)] = 0
        for requirement in request.requirements:
            factors *= _meeting(graph, requirement)
        if request.utility:
            named[request.utility] = _utilities(Catalogue.of(graph)[request.utility])
        if place:
            distances = place.distances(graph)
            factors *= distances <= (place.radius or math.inf)
            if place.decay:
                named["distance"] = np.nan_to_num(0.5 ** (distances / place.decay))
        if (boosts := _boosts(graph, request) if request.boost else None) is not None:
            factors *= boosts
        return cls(math.prod(named.values(), start=factors), named, distances, boosts)

    def for_user(self, batch: UserBatch, request: Request, latest: float) -> "Gains":
        """Add those of a single user. `latest` is the data's latest time."""
        graph, user, gains = batch.graph, batch.users.item(0), self
        width, feedback = len(graph.items), graph.feedback
        if request.new_in:
            column, had = Catalogue.of(graph)[request.new_in], batch.seen.indices
            values = tuple({text for item in had.tolist() for text in column.texts(item)})
            is_known = column.meeting(Requirement(request.new_in, values))
            gains = gains._times(width, np.flatnonzero(is_known), 0)
        tables = (graph.history, graph.live)
        fades = any(may_hold_impressions(table, feedback) for table in tables)
        if user == VISITOR or not (fades or request.due):
            return gains
        events = EventTable.joined(
            [t.of_users(batch.users).without("baskets", "ids") for t in tables]
        )
        if fades and len(events):
            now = clock.time() if request.now is None else request.now
            items, counts = unanswered(events, feedback, graph.calendar, now)
            if impressions := dict(zip(items.tolist(), counts.tolist(), strict=True)):
                gains = gains._times(width, items, fading(counts))._replace(impressions=impressions)
        if request.due and len(events):
            now = latest if request.now is None else request.now
            items, every, since = intervals(events, feedback, graph.calendar, now)
            has = np.isin(items, batch.seen.indices)
            items, every, since = items[has], every[has], since[has]
            rhythms = zip(every.tolist(), since.tolist(), strict=True)
            gains = gains._times(width, items, due_factor(every, since))
            gains = gains._replace(rhythms=dict(zip(items.tolist(), rhythms, strict=True)))
        return gains

    @property
    def are_shown(self) -> bool:
        """Whether they do more than rule items out."""
        return bool(self.named) or any(part is not None for part in self[2:])

    def on(self, item: int) -> Weighing | None:
        distance = math.nan if self.distances is None else self.distances.item(item)
        return Weighing.of(
            {name: values.item(item) for name, values in self.named.items()},
            None if math.isnan(distance) else distance,
            1 if self.boosts is None else self.boosts.item(item),
            self.impressions.get(item, 0) if self.impressions else 0,
            self.rhythms.get(item) if self.rhythms else None,
        )

    def _times(self, width: int, items: Ints, gains: Floats | float) -> "Gains":
        factors = self.factors.copy() if len(self.factors) else np.ones(width)
        factors[items] *= gains
        return self._replace(factors=factors)


NONE = Gains(NO_GAINS, {})


def _meeting(graph: RatingGraph, requirement: Requirement) -> Bools:
    column = Catalogue.of(graph)[requirement.attribute]
    meets = column.meeting(requirement)
    column.check_values(requirement)
    return meets


def _boosts(graph: RatingGraph, request: Request) -> Floats:
    boosts, by_item = np.ones(len(graph.items)), request.item_boosts
    boosts[graph.items.indices(by_item)] = list(by_item.values())
    for requirement, factor in request.value_boosts:
        boosts[_meeting(graph, requirement)] *= factor
    return boosts


def _utilities(column: Column) -> Floats:
    if np.isnan(column.numbers).all():
        raise not_numbers(column.name)
    return np.fmax(column.numbers, 0)
