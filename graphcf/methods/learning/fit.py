"""Learn on a graph's past, and apply what was learned to all of its events."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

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

FEWEST_QUESTIONS = 100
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
        """None if the events give too few questions to learn from."""
        graph, events = self.graph, Sequences.of(self.graph)
        with threadpool_limits(1):  # so that rounding is the same on any number of cores
            if not events.are_ordered or (parameters := self._parameters(events)) is None:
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
        questions = Questions.of(graph, events, rng)
        past = questions.past
        if np.count_nonzero(questions.answers.lengths) < FEWEST_QUESTIONS or not past.are_ordered:
            return None
        signals, evidence = self._evidence(past, past_weights(graph, events, past))
        exponents = [name not in self.given for name in ("recency", "repeat_recency")]
        return Training(
            questions=questions,
            evidence=evidence,
            item_inputs=items.current_statistics(past, evidence.lasting, signals),
            item_priors=items.item_priors(events, signals, self.strengths, self.given),
            free_factors=items.free_factors(graph.calendar, self.given),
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
