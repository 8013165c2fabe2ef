"""A fit's own latest events, held out as questions with known answers."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.methods.solvers.sequences import Sequences, starts_of_runs
from graphcf.model.places import Places
from graphcf.sparse import Rows, from_lengths, map_data, without_zeros
from graphcf.types import Bools, Floats, Ints

FUTURES = (0.03, 0.05, 0.1)  # shares of all events that may lie after the cut
ENOUGH_RETURNING = 200  # users with events on both sides of it
SAMPLE = 2_000_000  # events, of whose users the questions are asked
MOST_QUESTIONS = 30_000  # of each kind
MOST_MOMENTS, HELD_SHARE = 5, 0.2  # of one user's moments
MOST_ANSWERS = 20  # to one question
LONGEST_HISTORY = 1000  # events
NEXT, LATER = 0, 1  # the kinds of question


@dataclass(frozen=True, eq=False)
class Questions:
    """Users as they were at some time, and what each went on to like.

    One kind asks what a user takes next. Where times are dates, the other asks what they take
    after a cut, which is when a model is used.
    """

    past: Sequences  # with none of the answers
    kinds: Ints
    histories: Rows  # each user's items, oldest first, with the weights of their edges
    places: Places  # this and the next two have a value for each entry of the histories
    occasions: Ints
    has: Bools
    answers: Rows
    events: Ints  # how many each kind stands for: those of the last moments, and after the cut

    @classmethod
    def of(
        cls, graph: RatingGraph, everyone: Sequences, rng: np.random.Generator, calendar: bool
    ) -> "Questions":
        is_sampled = rng.random(len(graph.users), np.float32) * len(everyone) < SAMPLE
        events = everyone.where(lambda block: is_sampled[block.users])
        firsts = np.flatnonzero(starts_of_runs(events.users))
        lengths = np.diff(firsts, append=len(events))
        # The later the cut, the more the past looks like the data that the model will have.
        for future in FUTURES if calendar else [0]:
            is_early = everyone.ages >= future  # for each tick
            cuts = firsts + np.add.reduceat(is_early[events.ticks], firsts, dtype=np.intp)
            returning = _some(np.flatnonzero((firsts < cuts) & (cuts < firsts + lengths)), rng)
            if len(returning) >= ENOUGH_RETURNING:
                break

        moments = np.append(np.flatnonzero(starts_of_runs(events.users, events.times)), len(events))
        counts = moments.searchsorted(cuts) - moments.searchsorted(firsts)
        asked = _some(np.flatnonzero(counts > 1), rng)
        most = min(MOST_QUESTIONS // max(len(asked), 1), MOST_MOMENTS)
        held = np.clip((HELD_SHARE * counts[asked]).astype(np.intp), 1, most)
        last = moments.searchsorted(cuts[asked])
        chosen = _ranges(last - held, last)
        held_from = np.full(len(graph.users), np.inf)
        held_from[events.users[firsts[asked]]] = events.times[moments[last - held]]

        # A history is the events from `starts` to `stops`, and its answers run on to `ends`.
        starts = np.append(np.repeat(firsts[asked], held), firsts[returning])
        stops = np.append(moments[chosen], cuts[returning])
        ends = np.append(moments[chosen + 1], (firsts + lengths)[returning])
        histories, places, occasions, has = _histories(graph, events, starts, stops)
        kinds = np.repeat([NEXT, LATER], [len(chosen), len(returning)])
        return cls(
            past=everyone.where(
                lambda block: is_early[block.ticks] & (block.times < held_from[block.users])
            ),
            kinds=kinds,
            histories=histories,
            places=places,
            occasions=occasions,
            has=has,
            answers=_answers(graph, events, stops, ends, rng),
            events=np.array([(cuts[asked] - moments[last - 1]).sum(), (ends - stops) @ kinds]),
        )

    def __len__(self) -> int:
        return len(self.kinds)


def past_weights(graph: RatingGraph, events: Sequences, past: Sequences) -> csr_array:
    """Users × items, as they were when only the `past` of the events had happened."""

    def values(users: slice, block: csr_array) -> Floats:
        first = graph.weights.indptr[users.start]
        before, in_all = (
            np.bincount(part.of_users(users).edges - first, minlength=block.nnz)
            for part in (past, events)
        )
        shares, weights = np.where(in_all > 0, before / np.maximum(in_all, 1), 1), block.data
        return weights * (shares > 0) if graph.scale else np.log2(1 + (2**weights - 1) * shares)

    return without_zeros(map_data(graph.weights, values))


def _some(users: Ints, rng: np.random.Generator) -> Ints:
    return np.sort(rng.permutation(users)[:MOST_QUESTIONS])


def _ranges(starts: Ints, stops: Ints) -> Ints:
    """All the ranges from a start to its stop, one after another."""
    lengths = stops - starts
    return np.repeat(stops - np.cumsum(lengths), lengths) + np.arange(lengths.sum())


def _histories(
    graph: RatingGraph, events: Sequences, starts: Ints, stops: Ints
) -> tuple[Rows, Places, Ints, Bools]:
    """The edges that these ranges of events make, with their places, occasions and `has`."""
    by_edge = np.argsort(events.edges, kind="stable")
    is_first = starts_of_runs(events.edges[by_edge])
    run_starts = np.flatnonzero(is_first)[np.cumsum(is_first) - 1]
    successors, seen, had = (np.full(len(events), len(events)) for _ in range(3))
    successors[by_edge[:-1][~is_first[1:]]] = by_edge[1:][~is_first[1:]]
    totals = np.append(0, np.cumsum(events.has[by_edge]))
    seen[by_edge] = np.arange(len(events)) - run_starts + 1
    had[by_edge] = totals[1:] - totals[run_starts]

    starts = np.maximum(starts, stops - LONGEST_HISTORY)
    entries, owners = _ranges(starts, stops), np.repeat(np.arange(len(stops)), stops - starts)
    is_latest = successors[entries] >= stops[owners]
    entries, owners = entries[is_latest], owners[is_latest]
    lengths = np.bincount(owners, minlength=len(stops))
    ties = np.diff(
        np.flatnonzero(starts_of_runs(owners, events.times[entries])), append=len(entries)
    )
    later = np.cumsum(lengths)[owners] - np.repeat(np.cumsum(ties), ties)
    has = had[entries] > 0
    occasions = np.where(has, had[entries], seen[entries])
    # An edge's total of events would give away those that are to come.
    weights = graph.weights.data[events.edges[entries]] if graph.scale else np.log2(1 + occasions)
    histories = from_lengths(lengths, events.items[entries], weights)
    return histories, Places(later, later + (np.repeat(ties, ties) + 1) / 2), occasions, has


def _answers(
    graph: RatingGraph, events: Sequences, starts: Ints, stops: Ints, rng: np.random.Generator
) -> Rows:
    """The liked items in each of these ranges of events, or a sample of them."""
    entries, owners = _ranges(starts, stops), np.repeat(np.arange(len(stops)), stops - starts)
    is_liked = events.has[entries] & graph.feedback.liked(graph.rows.data[events.edges[entries]])
    width = len(graph.items)
    pairs = rng.permutation(np.unique((owners * width + events.items[entries])[is_liked]))
    owners, items = np.divmod(pairs[np.argsort(pairs // width, kind="stable")], width)
    is_kept = np.arange(len(owners)) - owners.searchsorted(owners) < MOST_ANSWERS
    lengths = np.bincount(owners[is_kept], minlength=len(stops))
    return from_lengths(lengths, items[is_kept], np.ones(is_kept.sum()))
