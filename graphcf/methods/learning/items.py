"""An item's statistics, each a sum over its users, and the factors that they give it."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.methods.learning.objective import item_factors
from graphcf.methods.solvers.sequences import Sequences
from graphcf.methods.solvers.signals import Signals, Strengths
from graphcf.methods.solvers.trends import recent_and_growth, visits
from graphcf.model.network import Network
from graphcf.types import Bools, Floats, Ints

PRIOR = 3  # typical users who are added to each item's own in a mean
HALF_LIVES = (0.01, 0.04, 0.16)  # in shares of all visits
POPULAR = 0.1  # where a learned baseline starts, since a factor on nothing would stay nothing
UNSEEN_REPEAT = 0.01  # where nobody has ever taken anything again


def lasting_statistics(events: Sequences, weights: csr_array, calendar: bool) -> Floats:
    """Items × the statistics that change slowly, so that a link may depend on them."""
    size = weights.shape[1]
    users, lengths = np.bincount(weights.indices, minlength=size), np.diff(weights.indptr)
    dated = np.bincount(events.items, minlength=size)

    def mean(items: Ints, values: Floats) -> Floats:
        sums = np.bincount(items, values - values.mean(), size)
        return sums / (np.bincount(items, minlength=size) + PRIOR)

    counts = np.bincount(events.users)
    before = np.arange(len(events)) - (np.cumsum(counts) - counts)[events.users]
    is_again = np.ones(len(events))
    is_again[np.unique(events.edges, return_index=True)[1]] = 0
    columns = [
        np.log1p(users),
        users == 0,
        mean(events.items, is_again),
        mean(weights.indices, np.log(weights.data)),
        mean(weights.indices, np.log(np.repeat(lengths, lengths))),
        mean(events.items, (before + 0.5) / counts[events.users]),
    ]
    if calendar:
        columns.append(np.bincount(events.items, events.ages, size) / np.maximum(dated, 1))
    return np.column_stack(columns).astype(np.float32)


def current_statistics(
    events: Sequences, lasting: Floats, signals: Signals, calendar: bool
) -> Floats:
    """Items × the lasting statistics, and those of how each item is doing lately."""
    size, columns = len(lasting), [np.log(signals.repeat_appeal)]
    if calendar:
        latest = visits(events, np.ones(len(events)))
        columns += [np.log(recent_and_growth(latest, h, size)[1]) for h in HALF_LIVES]
        oldest = np.zeros(size)
        np.maximum.at(oldest, events.items, events.ages)
        columns += [np.log(oldest + 0.01), np.log1p(signals.trends.recent)]
    return np.column_stack([lasting, *columns]).astype(np.float32)


def item_priors(
    events: Sequences, signals: Signals, strengths: Strengths, given: frozenset[str]
) -> Floats:
    """Each item's boost, baseline and repeat, before anything is learned."""
    if "popular" not in given:
        strengths = replace(strengths, popular=POPULAR)
    if strengths.repeat and "repeat" not in given and np.bincount(events.edges).max() == 1:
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
    lasting = lasting_statistics(events, graph.evidence, graph.calendar)
    outputs = network(current_statistics(events, lasting, signals, graph.calendar))
    priors = item_priors(events, signals, strengths, given)
    return item_factors(priors, outputs, free_factors(graph.calendar, given))
