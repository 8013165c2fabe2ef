"""Learn on a graph's past, and apply what was learned to all of its events."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from graphcf import spill
from graphcf.graph import RatingGraph
from graphcf.methods.learning import items
from graphcf.methods.learning.catalogue import Likeness
from graphcf.methods.learning.evidence import Evidence
from graphcf.methods.learning.objective import Parameters
from graphcf.methods.learning.questions import Questions, past_weights
from graphcf.methods.learning.training import Training
from graphcf.methods.learning.weighing import Weigher
from graphcf.methods.solvers.sequences import Sequences
from graphcf.methods.solvers.signals import Signals, Strengths, Taste, typical_norm
from graphcf.model.places import PlaceDecay
from graphcf.model.shapes.links import Links
from graphcf.model.shapes.timed_links import Learned, TimedLinks
from graphcf.sparse import column_counts
from graphcf.types import Floats, Ints

FEWEST_EVENTS, FEWEST_QUESTIONS = 2000, 100  # with fewer, what is learned would be noise
HELD = 0.15  # the share of the events that is asked about, where they have no order
LEAST_WEIGHT, NARROWEST = 1 / 16, 30  # of an item that follows links, and of the window


@dataclass(frozen=True, eq=False)
class Learner:
    graph: RatingGraph
    strengths: Strengths  # the priors
    given: frozenset[str]  # the strengths that stay as they are
    taste: Callable[[csr_array], Taste]  # from users × items
    useful: Callable[[csr_array, Ints, Floats], Links]  # prunes links, given users and boosts
    uses_catalogue: bool
    seed: int

    def fit(self) -> TimedLinks | None:
        """None if the events give too few questions, or have neither an order nor a catalogue."""
        graph = self.graph
        if self._is_ordered:
            events = asked = Sequences.of(graph)
        elif graph.evidence.nnz >= FEWEST_EVENTS and self._likeness:
            events, asked = Sequences.unordered(graph), Sequences.unordered(graph, HELD, self.seed)
        else:
            return None
        with threadpool_limits(1):  # so that rounding is the same on any number of cores
            if len(events) < FEWEST_EVENTS or (parameters := self._parameters(asked)) is None:
                return None
            signals, evidence = self._evidence(events, graph.evidence)
            factors = items.learned_factors(
                parameters.items, graph, signals, self.strengths, self.given
            )
            weigher = Weigher(evidence, parameters.links)
            links = self.useful(weigher.links(), signals.raters + 1, factors[:, 0])
            places = evidence.places_of(links.matrix)
            learned = Learned(parameters.items, *weigher.importance(places))
            links = replace(links, columns={"follows": signals.following.is_often(links.matrix)})
            if self._likeness and self._likeness.grouped:
                vectors = self._likeness.attributes.weighted(learned.worths)
                attributed = weigher.rests_on_attributes(places) & ~links.columns["follows"]
                links = replace(links, attribute_vectors=vectors, attributed=attributed)
        decay = _narrowed(parameters.decay(signals.decay(self.strengths)))
        return replace(signals.shape(links, decay, factors), learned=learned)

    def _parameters(self, events: Sequences) -> Parameters | None:
        graph, rng = self.graph, np.random.default_rng(self.seed)
        questions = Questions.of(graph, events, rng, graph.calendar and self._is_ordered)
        past = questions.past
        if not self._is_ordered:  # those who were not asked have late events too
            past = replace(past, times=spill.zeros(len(past)))
        answered = np.count_nonzero(questions.answers.lengths)
        if answered < FEWEST_QUESTIONS or (self._is_ordered and not past.are_ordered):
            return None
        signals, evidence = self._evidence(past, past_weights(graph, events, past))
        given = self.given if self._is_ordered else frozenset(asdict(self.strengths))
        exponents = [name not in given for name in ("recency", "repeat_recency")]
        return Training(
            questions=questions,
            evidence=evidence,
            item_inputs=items.current_statistics(past, evidence.lasting, signals),
            item_priors=items.item_priors(events, signals, self.strengths, given),
            free_factors=items.free_factors(graph.calendar, given),
            free_exponents=np.array(exponents),
            decay=signals.decay(self.strengths),
            rng=rng,
        ).run()

    def _evidence(self, events: Sequences, weights: csr_array) -> tuple[Signals, Evidence]:
        graph, taste, following = self.graph, self.taste(weights), self.strengths.following
        raters = column_counts(weights)
        signals = Signals.of(graph, events, raters, typical_norm(taste.links, raters))
        return signals, Evidence.of(
            graph, events, weights, taste, signals, self._likeness, following
        )

    @property
    def _is_ordered(self) -> bool:
        return Sequences.of(self.graph).are_ordered

    @cached_property
    def _likeness(self) -> Likeness | None:
        return Likeness.of(self.graph) if self.uses_catalogue else None


def _narrowed(decay: PlaceDecay) -> PlaceDecay:
    """End the window where an item weighs too little to be worth following its links.

    >>> [_narrowed(PlaceDecay(recency=recency)).window for recency in (0.5, 0.75, 1.5)]
    [100, 40, 30]
    """
    weights = np.arange(1, decay.window + 1) ** -float(decay.recency)
    return replace(decay, window=max(int(np.count_nonzero(weights >= LEAST_WEIGHT)), NARROWEST))
