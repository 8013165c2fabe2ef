"""Choose how much recency, order, trend and repeats count, by predicting the latest events."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.methods.solvers.holdout import Holdout, Questions
from graphcf.methods.solvers.sequences import Sequences
from graphcf.methods.solvers.signals import Signals, Strengths, typical_norm
from graphcf.model.shapes.links import Links
from graphcf.types import Floats

USUAL = Strengths(
    recency=0.7, following=1, trend=0.5, popular=0, repeat=2, repeat_recency=0.3, repeat_appeal=1
)
STEPS = {  # chosen one at a time, in this order
    "following": (0, 0.4, 1, 2.5, 6),
    "recency": (0.7, 1, 1.4),  # any flatter, and a cart would hardly change a list
    "trend": (0, 0.25, 0.5, 0.85, 1.2),
    "popular": (0, 0.1, 0.25, 0.6, 1.5, 4, 10),
    "repeat": (0.01, 0.15, 0.7, 2, 5, 15),
    "repeat_recency": (0, 0.3, 0.6, 1),
    "repeat_appeal": (0, 0.5, 1),
}
ON_REPEATS = ("repeat", "repeat_recency", "repeat_appeal")
TOLLS = {"popular": 0.02}  # the gain that it must bring besides, as it makes lists less personal
FEWEST_EVENTS = 2000  # with fewer, a choice would be noise
HALF_TRUSTED = 45  # a set of this many questions counts half as much as a very large one
DOUBT = 0.7  # the standard errors by which a change must be better


def chosen_strengths(
    graph: RatingGraph, given: Mapping[str, float], learn: Callable[[csr_array], csr_array]
) -> Strengths:
    """The `given` strengths and the best others. `learn` makes links of users × items, quickly."""
    sequences = Sequences.of(graph)
    strengths = replace(USUAL, repeat=USUAL.repeat if _can_repeat(graph) else 0)
    if not sequences.are_ordered:
        return replace(Strengths(repeat=strengths.repeat), **given)
    free = [name for name in STEPS if name not in given]
    if not graph.calendar:
        strengths = replace(strengths, trend=0)
        free = [name for name in free if name not in ("trend", "popular")]
    if not strengths.repeat:
        free = [name for name in free if name not in ON_REPEATS]
    strengths = replace(strengths, **given)
    if not free or len(sequences) < FEWEST_EVENTS:
        return strengths
    holdout = Holdout.of(graph, sequences)
    if not holdout.weights.nnz:
        return strengths
    raters = np.bincount(holdout.weights.indices, minlength=len(graph.items))
    taste = learn(holdout.weights)
    signals = Signals.of(graph, holdout.past, raters, typical_norm(taste, raters))
    search = _Search(taste, signals, holdout.questions)
    if "trend" in free:  # where it can be put to the test, it has to earn its place
        strengths = replace(strengths, trend=0)
    for name in free:
        strengths = search.best(strengths, name)
    return strengths


def _can_repeat(graph: RatingGraph) -> bool:
    """A rating is given once, but an event can come again."""
    return graph.scale is None or graph.types is not None


@dataclass
class _Search:
    taste: csr_array
    signals: Signals
    questions: list[Questions]
    links: dict[float, Links] = field(default_factory=dict)
    results: dict[tuple[Strengths, bool], list[Floats]] = field(default_factory=dict)

    def best(self, start: Strengths, name: str) -> Strengths:
        """Of the values of one strength that clearly beat the start, the best.

        Each way from the start is left once it clearly loses.
        """
        steps, gains = STEPS[name], {start: 0.0}
        at = steps.index(getattr(start, name))
        for values in (steps[at + 1 :], steps[:at][::-1]):
            for value in values:
                candidate = replace(start, **{name: value})
                gain, error = self.gain(candidate, start, repeats=name in ON_REPEATS)
                if round(gain - DOUBT * error - TOLLS.get(name, 0), 9) > 0:
                    gains[candidate] = round(gain, 9)
                if gain <= max(gains.values()) - error:
                    break
        return max(gains, key=gains.__getitem__)

    def gain(self, new: Strengths, old: Strengths, repeats: bool) -> tuple[float, float]:
        """The sum of each set's relative gain, as far as it is trusted, and its standard error."""
        gain = variance = 0.0
        for ours, theirs in zip(self.ndcgs(new, repeats), self.ndcgs(old, repeats), strict=True):
            if level := (ours + theirs).sum() / 2:
                trust = 1 / (1 + (HALF_TRUSTED / len(ours)) ** 3)
                changes = trust * (ours - theirs) / level
                gain, variance = gain + changes.sum(), variance + len(ours) * changes.var()
        return gain, float(np.sqrt(variance))

    def ndcgs(self, strengths: Strengths, repeats: bool) -> list[Floats]:
        if (strengths, repeats) not in self.results:
            if strengths.following not in self.links:
                matrix = self.signals.links(self.taste, strengths)
                self.links[strengths.following] = Links(matrix, np.zeros(matrix.nnz, np.int32))
            shape = self.signals.shape(strengths, self.links[strengths.following])
            self.results[strengths, repeats] = [one.ndcgs(shape, repeats) for one in self.questions]
        return self.results[strengths, repeats]
