"""Ranking scores the slow, obvious way: by following edges in the NetworkX views."""

from collections import Counter
from functools import cache

import numpy as np

import graphcf


def two_steps(model, user):
    """Item links and user links alike: multiply the weights along every two-step path."""
    view, scores = model.nx, Counter()
    for _, middle, first in view.out_edges(("user", user), data="weight"):
        if middle[0] == "attribute":  # a link stands for these paths
            continue
        for _, (side, item), second in view.out_edges(middle, data="weight"):
            if side == "item":
                scores[item] += first * second
    return scores


def through_taste(model, user):
    """The edges into and out of the taste node carry vectors."""
    view, taste = model.nx, ("taste", "profile")
    rated = view.out_edges(("user", user), data="weight")
    inward = {node: _numbers(vector) for node, _, vector in view.in_edges(taste, data="vector")}
    own = sum(weight * inward[item] for _, item, weight in rated if item in inward)
    return {
        item: own @ _numbers(vector)
        for _, (_, item), vector in view.out_edges(taste, data="vector")
    }


def _numbers(text):
    return np.array([float(number) for number in text.split("|") if number])


def popularity(model, user):
    """Frozen at fit, so it is the one score that today's edges do not give."""
    return dict(zip(model.graph.items, model.popularity, strict=False))


def walk(model, user):
    """Pass the mass along every edge that has a weight, one step at a time."""
    view, shape = model.graph.nx, model.shape

    @cache
    def edges(node):
        return {end: data["weight"] for end, data in view[node].items() if data["weight"] > 0}

    def hop(node):
        return edges(node) if shape.rule == "every" else _shares(edges(node))

    def step(item):
        if shape.rule == "co-rated":
            others = Counter(end for rater in edges(item) for end in edges(rater) if end != item)
            return _shares(others)
        return _passed_on(hop(item), hop)

    mass, scores = hop(("user", user)), Counter()
    for steps in range(shape.steps + 1):
        for node, amount in mass.items():
            gain = shape.scale / (1 + sum(edges(node).values())) ** shape.popularity
            scores[node[1]] += shape.first * shape.decay**steps * gain * amount
        mass = _passed_on(mass, step)
    return scores


def _shares(weights):
    return {node: weight / sum(weights.values()) for node, weight in weights.items()}


def _passed_on(mass, onward):
    arrived = Counter()
    for node, amount in mass.items():
        for end, share in onward(node).items():
            arrived[end] += amount * share
    return arrived


def blend(model, user):
    scores = Counter()
    for part in model.shape.parts:
        alone = graphcf.Model(model.about, model.graph, part.shape, model.popularity)
        for item, score in traversed_scores(alone, user).items():
            scores[item] += part.weight * score
    return scores


TRAVERSALS = {
    "ItemLinks": two_steps,
    "UserLinks": two_steps,
    "Popularity": popularity,
    "Factors": through_taste,
    "Sum": blend,
    "Walk": walk,
}


def traversed_scores(model, user):
    return TRAVERSALS[type(model.shape).__name__](model, user)
