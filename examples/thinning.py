"""Thin the ratings until direct neighbours run out, and see what still predicts.

    python examples/thinning.py [RATINGS]

Without a file it fetches MovieLens 100K. Coverage is the share of test ratings on which at least
one neighbour voted; the others get the baseline, and count in the error too.
"""

import sys

import numpy as np

import graphcf

METHODS = {
    "user kNN": graphcf.UserKNN(task="rating"),
    "horting": graphcf.Horting(overlap=1),
    "PageRank peers": graphcf.UserKNN(task="rating", similarity="pagerank"),
    "SimRank peers": graphcf.UserKNN(task="rating", similarity="simrank"),
}

graph = (
    graphcf.RatingGraph.read(sys.argv[1]) if sys.argv[1:] else graphcf.datasets.movielens("100k")
)
[(train, test)] = graphcf.split(graph, "random", share=0.1)
pairs, draws = test.to_frame(), np.random.default_rng(0).random(train.matrix.nnz)

print("| Ratings kept |", " | ".join(METHODS), "|\n|" + " --- |" * (len(METHODS) + 1))
for share in (1, 0.2, 0.05, 0.02):
    thinned, cells = train.subgraph(draws < share), [f"{share:.0%}"]
    for method in METHODS.values():
        predictions = method.fit(thinned).predict_many(pairs, strict=False)
        error = np.sqrt(np.mean((predictions.values - pairs["rating"]) ** 2))
        cells.append(f"{np.mean(predictions.support > 0):.0%}, {error:.3f}")
    print("|", " | ".join(cells), "|")
