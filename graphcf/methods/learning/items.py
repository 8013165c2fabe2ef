"""An item's statistics, each a sum over its users, and the factors that they give it."""

from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.methods.learning.objective import item_factors
from graphcf.methods.solvers.sequences import Sequences, is_last_of_its_kind
from graphcf.methods.solvers.signals import Signals, Strengths
from graphcf.model.network import Network
from graphcf.sparse import column_counts, map_row_blocks
from graphcf.types import Bools, Floats, Ints

PRIOR = 3  # typical users who are added to each item's own in a mean
HALF_LIVES = (0.01, 0.04, 0.16)  # in shares of all visits
POPULAR = 0.1  # where a learned baseline starts, since a factor on nothing would stay nothing
UNSEEN_REPEAT = 0.01  # where nobody has ever taken anything again


def lasting_statistics(events: Sequences, weights: csr_array, calendar: bool) -> Floats:
    """Items × the statistics that change slowly, so that a link may depend on them."""
    size, users = weights.shape[1], column_counts(weights)
    dated = events.counts(size)

    def of_events(block: Sequences) -> Floats:
        owners = block.users - block.users[0]
        lengths = np.bincount(owners)
        before = np.arange(len(block)) - (np.cumsum(lengths) - lengths)[owners]
        is_again = ~is_last_of_its_kind(block.edges)  # as many as are not the first
        values = (is_again, (before + 0.5) / lengths[owners], events.ages[block.ticks])
        return np.array([np.bincount(block.items, column, size) for column in values])

    def of_edges(_: slice, block: csr_array) -> Floats:
        lengths = np.diff(block.indptr)
        values = (block.data, np.repeat(lengths, lengths))
        return np.array([np.bincount(block.indices, np.log(column), size) for column in values])

    repeats, positions, ages = events.total(of_events)
    strengths, activities = reduce(add, map_row_blocks(of_edges, weights))
    columns = [
        np.log1p(users),
        users == 0,
        _above_average(repeats, dated),
        _above_average(strengths, users),
        _above_average(activities, users),
        _above_average(positions, dated),
    ]
    if calendar:
        columns.append(ages / np.maximum(dated, 1))
    return np.column_stack(columns).astype(np.float32)


def _above_average(sums: Floats, counts: Ints) -> Floats:
    return (sums - counts * (sums.sum() / counts.sum())) / (counts + PRIOR)


def current_statistics(events: Sequences, lasting: Floats, signals: Signals) -> Floats:
    """Items × the lasting statistics, and those of how each item is doing lately."""

    def oldest_ages(block: Sequences) -> Floats:
        np.maximum.at(ages := np.zeros(len(lasting)), block.items, events.ages[block.ticks])
        return ages

    columns = [np.log(signals.repeat_appeal)]
    if visits := signals.trends.visits:
        columns += [np.log(visits.recent_and_growth(half_life)[1]) for half_life in HALF_LIVES]
        oldest = reduce(np.maximum, events.map(oldest_ages))
        columns += [np.log(oldest + 0.01), np.log1p(signals.trends.recent)]
    return np.column_stack([lasting, *columns]).astype(np.float32)


def item_priors(
    events: Sequences, signals: Signals, strengths: Strengths, given: frozenset[str]
) -> Floats:
    """Each item's boost, baseline and repeat, before anything is learned."""
    if "popular" not in given:
        strengths = replace(strengths, popular=POPULAR)
    if strengths.repeat and "repeat" not in given and not events.has_repeats:
        strengths = replace(strengths, repeat=UNSEEN_REPEAT)
    return signals.factors(strengths)


def free_factors(calendar: bool, given: frozenset[str]) -> Bools:
    """Which of boost, baseline and repeat are learned."""
    repeat = not given & {"repeat", "repeat_appeal"}
    return np.array([calendar and "trend" not in given, "popular" not in given, repeat])


def learned_factors(
    network: Network,
    graph: RatingGraph,
    signals: Signals,
    strengths: Strengths,
    given: frozenset[str],
) -> Floats:
    """Each item's boost, baseline and repeat, from all of the graph's events."""
    events = Sequences.of(graph)
    if not events.are_ordered:  # then only the links were learned
        return signals.factors(strengths)
    lasting = lasting_statistics(events, graph.evidence, graph.calendar)
    outputs = network(current_statistics(events, lasting, signals))
    priors = item_priors(events, signals, strengths, given)
    return item_factors(priors, outputs, free_factors(graph.calendar, given))
