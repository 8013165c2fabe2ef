"""Train the factors on held-out questions, starting from their priors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphcf.kernels.sampling import Proposal
from graphcf.methods.learning.adam import Adam
from graphcf.methods.learning.batches import Sampler
from graphcf.methods.learning.evidence import TERMS, Evidence
from graphcf.methods.learning.objective import (
    Batch,
    Parameters,
    Tables,
    item_factors,
    link_weights,
    loss_and_gradients,
)
from graphcf.methods.learning.questions import NEXT, Questions
from graphcf.model.network import Network
from graphcf.model.places import PlaceDecay
from graphcf.sparse import Rows
from graphcf.types import Bools, Floats, Ints

NEW, AGAIN = 50, 30  # rivals drawn for a question: new items, and the user's own
STEPS, PASSES = 250, 5  # at most
FIRST_ROUND = 0.3  # the share of the work whose rivals are drawn by the priors
FEWEST_IN_BATCH, MOST_IN_BATCH = 16, 256  # questions
PATHS_PER_LINK, PATHS_PER_EVENT, MOST_PATHS = 2, 10, 20_000_000  # the work that training may take
PROBE = 50  # questions, from which the number of paths in a batch is judged
RATE = 0.007
PULL = 60.0  # towards the priors; it is the same for any number of questions
WIDTH, ITEM_WIDTH = 16, 8  # of the hidden layers
HALF_TRUSTED = 50  # a kind with this many questions counts half as much as one with very many
MOST_LATER = 1.5  # the most that the questions after the cut count, where the others count 1
FLATTEST = 0.5  # recency; any flatter, and a cart would hardly change a list
ROUGH = np.array([1, 1, 1, 0.2], np.float32)  # what each term counts for in the first round
LABEL = "Describing links"
MIX = 0.2  # how much the priors still count in drawing the second round's rivals


@dataclass(frozen=True, eq=False)
class Training:
    questions: Questions
    evidence: Evidence
    item_inputs: Floats
    item_priors: Floats
    free_factors: Bools  # which of boost, baseline and repeat are learned
    free_exponents: Bools  # and which of the recencies on links and on repeats
    decay: PlaceDecay
    rng: np.random.Generator

    def run(self) -> Parameters | None:
        """None if no path leads to any answer.

        Rivals are drawn by their scores under the priors at first, and then under what has been
        learned so far. Otherwise the model would learn to favour the items that are rarely drawn.
        """
        evidence = self.evidence
        cosines = evidence.table(evidence.cosines, label=LABEL)
        priors = evidence.table(lambda at: evidence.priors(at, cosines[at]))
        rough = evidence.table(lambda at: np.abs(priors[at]) @ ROUGH)
        batches = self._batches(rough, self.item_priors, self.decay, FIRST_ROUND)
        if not sum(len(batch.path_links) for batch in batches):
            return None
        inputs = evidence.table(lambda at: evidence.statistics(at, cosines[at]), label=LABEL)
        parameters = self._untrained(inputs, batches)
        network = parameters.links
        inputs = evidence.table(lambda at: network.standardised(inputs[at]))
        item_inputs = parameters.items.standardised(self.item_inputs)
        tables = Tables(inputs, priors, item_inputs, self.item_priors, self.free_factors)
        self._train(parameters, tables, batches, is_last=False)

        def magnitudes(at: Ints) -> Floats:
            weights = link_weights(priors[at], network.forward(inputs[at])[0])
            return np.abs(weights, dtype=np.float64)

        links, outputs = evidence.table(magnitudes), parameters.items(self.item_inputs)
        factors = item_factors(self.item_priors, outputs, self.free_factors)
        rough *= MIX * links.sum() / rough.sum()
        links += rough
        batches = self._batches(links, factors, parameters.decay(self.decay), 1 - FIRST_ROUND)
        self._train(parameters, tables, batches, is_last=True)
        return parameters

    def _train(
        self, parameters: Parameters, tables: Tables, batches: list[Batch], is_last: bool
    ) -> None:
        """Change the parameters in place. The rate dies away only in the last round."""
        adam, pull = Adam(parameters.arrays), PULL / self._shares[2]
        floors = np.minimum([FLATTEST - self.decay.recency, -self.decay.repeat_recency], 0)
        for step, batch in enumerate(batches):
            _, gradients = loss_and_gradients(parameters, tables, batch)
            for at in (1, 3, 4):  # the output layers and the exponents
                gradients[at] += pull * parameters.arrays[at]
            gradients[4] *= self.free_exponents
            rate = RATE * min((step + 1) / 5, 1, 1.3 * (1 - step / len(batches)) if is_last else 1)
            adam.step(gradients, [rate, rate, rate, rate, 2 * rate, 4 * rate])
            np.maximum(parameters.exponents, floors, out=parameters.exponents)

    def _untrained(self, link_inputs: Floats, batches: list[Batch]) -> Parameters:
        links = np.concatenate([batch.path_links[::10] for batch in batches])
        items = np.concatenate([batch.items for batch in batches])
        return Parameters(
            links=Network.start(link_inputs[links], WIDTH, TERMS, self.rng),
            items=Network.start(self.item_inputs[items], ITEM_WIDTH, 3, self.rng),
            exponents=np.zeros(2),
            softmax=np.array([[np.log(20 / self.evidence.unit), 0], [0, 0], [0, 0]]),
        )

    def _batches(
        self, links: Floats, factors: Floats, decay: PlaceDecay, share: float
    ) -> list[Batch]:
        """Batches for this share of the work, with rivals drawn by the scores that these give."""
        questions, candidates = self.questions, self.evidence.candidates
        (boost, baseline, repeat), (leads, agains) = factors.T, self._steps(decay).T
        leaders, (weights, pool, _) = np.flatnonzero(baseline), self._shares
        boosted = self.evidence.table(lambda at: links[at] * boost[candidates.indices[at]])
        proposal = Proposal(
            links=candidates.with_data(boosted),
            leads=leads.copy(),
            baseline=Rows.single(leaders, baseline[leaders]),
            repeats=agains * repeat[questions.histories.indices],
            new=NEW,
            again=AGAIN if (questions.occasions > 1).any() or not questions.has.all() else 0,
        )
        sampler = Sampler(questions, self._steps(self.decay), proposal, weights, self.rng)
        order = np.concatenate([self.rng.permutation(pool) for _ in range(PASSES)])
        paths = min(PATHS_PER_LINK * len(links) + PATHS_PER_EVENT * len(questions.past), MOST_PATHS)
        if probe := sampler.batch(order[:PROBE]):
            order = order[: max(paths * PROBE // (len(probe.path_ends) + 1), 4 * PROBE)]
        size = int(np.clip(len(order) // STEPS, FEWEST_IN_BATCH, MOST_IN_BATCH))
        steps = int(share * min(len(order) // size, STEPS))
        found = (sampler.batch(order[step * size :][:size]) for step in range(steps))
        return [batch for batch in found if batch]

    def _steps(self, decay: PlaceDecay) -> Floats:
        """For each entry of the histories, its weight on links and on repeats."""
        weights, places = self.questions.histories.data, self.questions.places
        agains = decay.on_repeats(weights, places) * self.questions.occasions
        return np.column_stack([decay.on_links(weights, places), agains])

    @cached_property
    def _shares(self) -> tuple[Floats, Ints, float]:
        """Each question's weight, the pool to draw from, and how many equal questions it is worth.

        A question counts for the root of its answers, and a kind for its events.
        """
        kinds, answers = self.questions.kinds, self.questions.answers.lengths
        answered = np.flatnonzero(answers)
        counts = np.bincount(kinds[answered], minlength=2)
        events = self.questions.events
        events = np.minimum(events, MOST_LATER * max(events[NEXT], 1))
        shares = events * counts**4.0 / (counts**4.0 + HALF_TRUSTED**4)
        shares /= shares.sum()
        masses = np.maximum(np.bincount(kinds, np.sqrt(answers), 2), 1)
        # The scarcer kind is asked more often, which is steadier than weighing it more.
        each = shares / np.maximum(counts, 1)
        turns = np.clip(np.sqrt(each / each[counts.argmax()]), 1, 8).round().astype(np.intp)
        pool = np.repeat(answered, turns[kinds[answered]])
        return (shares / masses / turns * len(pool))[kinds], pool, 1 / (shares**2 / masses).sum()
