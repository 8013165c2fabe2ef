"""The loss that the factors are trained on, and its gradient.

It is a sampled softmax of sharpness × asinh(scale × score). That is close to the logarithm of a
large score, and allows a negative one. Neither scale nor sharpness changes the order of a list.
"""

from dataclasses import dataclass, replace

import numpy as np

from graphcf.model.network import Network
from graphcf.model.places import PlaceDecay
from graphcf.types import Bools, Floats, Ints

LIMIT = 12  # on the logarithm of a factor


@dataclass(frozen=True, eq=False)
class Parameters:
    """All that is learned. With zeros for outputs and exponents, every factor is its prior."""

    links: Network  # a link's statistics → a factor on each of its terms
    items: Network  # an item's statistics → factors on its boost, baseline and repeat
    exponents: Floats  # added to the recency on links and on repeats
    softmax: Floats  # the statistics of a question × (scale, sharpness)

    @property
    def arrays(self) -> list[Floats]:
        links, items = self.links, self.items
        layers = [links.hidden, links.output, items.hidden, items.output]
        return [*layers, self.exponents, self.softmax]

    def decay(self, prior: PlaceDecay) -> PlaceDecay:
        links, repeats = np.add(self.exponents, [prior.recency, prior.repeat_recency]).tolist()
        return replace(prior, recency=links, repeat_recency=repeats)


@dataclass(frozen=True, eq=False)
class Batch:
    """Some questions, with their candidates and the paths to them."""

    question_inputs: Floats
    step_places: Floats  # as logarithms; a step is an entry of a history
    step_priors: Floats  # on links and on repeats
    step_questions: Ints
    items: Ints  # of each candidate
    questions: Ints
    own: Ints  # the candidate's step, or -1
    rivals: Floats  # lists × candidates: how many items it stands for in each kind of list
    answers: Floats  # lists × candidates: its weight as an answer there
    path_steps: Ints
    path_links: Ints  # places among the candidate links
    path_ends: Ints


@dataclass(frozen=True, eq=False)
class Tables:
    """The standardised statistics and the priors that all batches share."""

    link_inputs: Floats
    link_priors: Floats
    item_inputs: Floats
    item_priors: Floats
    free: Bools  # which of boost, baseline and repeat are learned


def link_terms(priors: Floats, outputs: Floats) -> tuple[Floats, Floats]:
    """The terms whose sum is a link, and their derivatives.

    Each prior is multiplied by an exponential, but the last by a sinh, which starts from nothing
    and may turn negative.
    """
    factors = np.exp(np.clip(outputs, -LIMIT, LIMIT))
    slopes = priors * factors
    terms, inverse = slopes.copy(), priors[:, -1] / factors[:, -1]
    terms[:, -1] -= inverse
    slopes[:, -1] += inverse
    return terms, slopes


def link_weights(priors: Floats, outputs: Floats) -> Floats:
    return link_terms(priors, outputs)[0] @ np.ones(priors.shape[1], priors.dtype)


def item_factors(priors: Floats, outputs: Floats, free: Bools) -> Floats:
    """Each item's boost, baseline and repeat."""
    return priors * np.exp(np.clip(outputs * free, -LIMIT, LIMIT))


def loss_and_gradients(
    parameters: Parameters, tables: Tables, batch: Batch
) -> tuple[float, list[Floats]]:
    """The answers' weighted cross-entropy, and its gradient for each of `parameters.arrays`."""
    size, asked, questions = len(batch.items), len(batch.question_inputs), batch.questions
    link_inputs = tables.link_inputs.take(batch.path_links, axis=0)
    outputs, link_layer = parameters.links.forward(link_inputs)
    terms, term_slopes = link_terms(tables.link_priors.take(batch.path_links, axis=0), outputs)
    item_inputs = tables.item_inputs.take(batch.items, axis=0)
    outputs, item_layer = parameters.items.forward(item_inputs)
    boost, baseline, repeat = item_factors(tables.item_priors[batch.items], outputs, tables.free).T
    decays = np.exp(-np.outer(batch.step_places, parameters.exponents))
    leads, agains = (batch.step_priors * decays).T.copy()

    path_leads = leads[batch.path_steps]
    path_links = terms @ np.ones(terms.shape[1], terms.dtype)
    norms = np.sqrt(np.bincount(batch.step_questions, leads**2, asked))
    parts = np.column_stack(
        [
            boost * np.bincount(batch.path_ends, path_leads * path_links, size),
            baseline * norms[questions],
            repeat * np.where(batch.own >= 0, agains[batch.own], 0),
        ]
    )
    scale, sharpness = np.exp(batch.question_inputs @ parameters.softmax)[questions].T
    scaled = scale * parts.sum(axis=1)
    logits = sharpness * np.arcsinh(scaled)
    loss, by_logit = _cross_entropy(logits, batch)

    by_scaled = by_logit * sharpness / np.sqrt(1 + scaled**2)
    by_score = by_scaled * scale
    by_part = by_score[:, np.newaxis] * parts
    by_path = (by_score * boost)[batch.path_ends]
    by_square = np.bincount(questions, by_part[:, 1], asked) / norms**2
    by_lead = np.bincount(batch.path_steps, by_path * path_links, len(leads))
    by_lead = by_lead + by_square[batch.step_questions] * leads
    by_again = np.bincount(batch.own + 1, by_part[:, 2], len(leads) + 1)[1:]
    term_slopes *= (by_path * path_leads)[:, np.newaxis].astype(terms.dtype)
    return loss, [
        *parameters.links.backward(link_inputs, link_layer, term_slopes),
        *parameters.items.backward(item_inputs, item_layer, by_part * tables.free),
        -batch.step_places @ np.column_stack([by_lead * leads, by_again]),
        batch.question_inputs[questions].T
        @ np.column_stack([by_scaled * scaled, by_logit * logits]),
    ]


def _cross_entropy(logits: Floats, batch: Batch) -> tuple[float, Floats]:
    """The loss over the kinds of list, and its derivative by each logit."""
    questions, asked = batch.questions, len(batch.question_inputs)
    highest = np.full(asked, -np.inf)
    np.maximum.at(highest, questions, logits)
    logits = logits - highest[questions]
    loss, slopes, odds = 0.0, np.zeros(len(logits)), np.exp(logits)
    for rivals, answers in zip(batch.rivals, batch.answers, strict=True):
        totals = np.bincount(questions, rivals * odds, asked)[questions] + 1e-300
        loss += answers @ (np.log(totals) - logits)
        slopes += np.bincount(questions, answers, asked)[questions] * rivals * odds / totals
        slopes -= answers
    return loss, slopes
