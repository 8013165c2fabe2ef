"""A fit's own latest events, held out as questions with known answers."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.methods.solvers.sequences import Sequences
from graphcf.model.ranking import NO_FILL, NO_GAINS, rank
from graphcf.model.shapes import Shape
from graphcf.model.user_batch import UserBatch
from graphcf.sparse import Rows, divided, from_lengths
from graphcf.types import Bools, Floats, Ints

FUTURE = 0.1  # the share of all events that lies after the cut
FEWEST_QUESTIONS, MOST_QUESTIONS = 500, 8000  # of each kind
ASKED_SHARE, ASKED_EVENTS = 0.6, 150_000  # within those bounds, the users have at most these
MOST_EVENTS = 300_000  # to learn links from
DISCOUNTS = 1 / np.log2(np.arange(2, 22))  # of NDCG@20


@dataclass(frozen=True, eq=False)
class Questions:
    """Users as they were, and what each of them went on to like."""

    batch: UserBatch
    answers: Ints  # row × number of items + item, sorted
    new_answers: Ints  # those that the user did not have yet

    @classmethod
    def of(cls, graph: RatingGraph, past: Sequences, future: Sequences, most: int) -> "Questions":
        """For at most `most` of the users who have both a past and a future."""
        future = future.at(future.has & graph.feedback.liked(graph.rows.data[future.edges]))
        users = _spread(np.intersect1d(past.users, future.users), most)
        batch = _as_they_were(graph, past.at(np.isin(past.users, users)), users)
        future, width = future.at(np.isin(future.users, users)), len(graph.items)
        answers = np.unique(users.searchsorted(future.users) * width + future.items)
        seen = batch.seen.owners() * width + batch.seen.indices
        return cls(batch, answers, np.setdiff1d(answers, seen, assume_unique=True))

    def ndcgs(self, shape: Shape, repeats: bool) -> Floats:
        """For each user. Without `repeats`, what they have is neither listed nor an answer."""
        batch, items = self.batch, self.batch.graph.items
        answers = self.answers if repeats else self.new_answers
        nothing = batch.seen._replace(indptr=np.zeros_like(batch.seen.indptr))
        seen = nothing if repeats else batch.seen
        ranked = rank(shape.scores(batch), seen, NO_GAINS, items, NO_FILL, len(DISCOUNTS))
        rows, places, listed = ranked.entries()
        hits = np.isin(rows * len(items) + listed, answers, assume_unique=True)
        counts = np.bincount(answers // len(items), minlength=len(batch))
        best = np.append(0, np.cumsum(DISCOUNTS))[np.minimum(counts, len(DISCOUNTS))]
        return divided(np.bincount(rows[hits], DISCOUNTS[places[hits]], len(batch)), best)


@dataclass(frozen=True, eq=False)
class Holdout:
    """Two kinds of question: what people take when they come back, and what they take next."""

    past: Sequences  # with none of the answers
    weights: csr_array  # users × items, of that past or of a sample of its users
    questions: list[Questions]

    @classmethod
    def of(cls, graph: RatingGraph, sequences: Sequences) -> "Holdout":
        users = np.count_nonzero(np.bincount(sequences.users))
        share = min(ASKED_SHARE, ASKED_EVENTS / len(sequences))
        most = int(np.clip(share * users, FEWEST_QUESTIONS, MOST_QUESTIONS))
        past, questions = sequences, []
        if graph.calendar:
            is_future = sequences.ages < FUTURE
            past = sequences.at(~is_future)
            questions.append(Questions.of(graph, past, sequences.at(is_future), most))
        questions.append(Questions.of(graph, past.at(~past.is_last), past.at(past.is_last), most))
        past = past.at(~(past.is_last & np.isin(past.users, questions[-1].batch.users)))

        stride = len(past) // MOST_EVENTS + 1
        is_known: Bools = np.zeros(graph.matrix.nnz, bool)
        is_known[past.edges[past.users % stride == 0]] = True
        weights = graph.weights.copy()
        weights.data *= is_known
        weights.eliminate_zeros()
        return cls(past, weights, [one for one in questions if len(one.batch)])


def _spread(users: Ints, most: int) -> Ints:
    return users[np.linspace(0, len(users) - 1, min(most, len(users)), dtype=np.intp)]


def _as_they_were(graph: RatingGraph, past: Sequences, users: Ints) -> UserBatch:
    """The users' edges, with the times and the occasions of only these events."""
    edges, latest, which = np.unique(past.edges[::-1], return_index=True, return_inverse=True)
    lengths = np.bincount(users.searchsorted(past.users[::-1][latest]), minlength=len(users))
    ratings: Rows = from_lengths(lengths, graph.rows.indices[edges], graph.rows.data[edges])
    batch = UserBatch(graph, users, ratings, ratings.with_data(graph.weights.data[edges]))
    had = np.bincount(which[past.has[::-1]], minlength=len(edges))
    batch.times, batch.has = past.times[::-1][latest], had > 0
    batch.occasions = np.where(had > 0, had, np.bincount(which))
    return batch
