"""Ranking scores the slow, obvious way: by following edges in the NetworkX views."""

from collections import Counter

import graphcf


def two_steps(model, user):
    """Item links and user links alike: multiply the weights along every two-step path."""
    view, scores = model.nx, Counter()
    for _, middle, first in view.out_edges(("user", user), data="weight"):
        for _, (side, item), second in view.out_edges(middle, data="weight"):
            if side == "item":
                scores[item] += first * second
    return scores


def popularity(model, user):
    """Frozen at fit, so it is the one score that today's edges do not give."""
    return dict(zip(model.graph.items, model.popularity, strict=False))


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
    "Sum": blend,
}


def traversed_scores(model, user):
    return TRAVERSALS[type(model.shape).__name__](model, user)
