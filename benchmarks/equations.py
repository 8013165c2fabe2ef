"""The textbook's equations, the call for each and its error: the table of docs/methods.md.

python -m benchmarks.equations
"""

import numpy as np

import graphcf
from benchmarks.common import data_file
from graphcf import ItemKNN, ItemRegression, UserKNN, UserRegression

PEARSON = {"similarity": "pearson", "normalisation": "user-mean"}
ROWS = {
    "Mean and biases alone": graphcf.Popular(),
    "2.1–2.4, user-based": UserKNN(**PEARSON),
    "With raw cosine": UserKNN(similarity="cosine", normalisation="user-mean"),
    "With z-scores": UserKNN(similarity="pearson", normalisation="user-z"),
    "With inverse user frequency": UserKNN(**PEARSON, inverse_frequency=True),
    "On residuals of the baseline": UserKNN(),
    "2.14–2.15, item-based": ItemKNN(similarity="adjusted-cosine", normalisation="none"),
    "The same on residuals": ItemKNN(),
    "A vote for the likeliest level": ItemKNN(combine="vote"),
    "The unified view": graphcf.Unified(),
    "Clustering": UserKNN(clusters=4),
    "Neighbours after SVD": UserKNN(similarity="svd"),
    "After PCA": UserKNN(similarity="pca"),
    "By the co-rater covariance": UserKNN(similarity="covariance"),
    "After factorising": UserKNN(similarity="factors"),
    "2.18, factors alone": graphcf.Factors(),
    "2.22–2.23, user regression": UserRegression(biases=False),
    "2.26, with biases": UserRegression(),
    "2.27–2.28, item regression": ItemRegression(biases=False),
    "2.30, with biases": ItemRegression(),
    "2.31, combined": graphcf.CombinedRegression(),
    "Joint interpolation": graphcf.JointInterpolation(),
    "PageRank neighbours": UserKNN(similarity="pagerank"),
    "Katz neighbours": UserKNN(similarity="katz"),
    "SimRank neighbours": UserKNN(similarity="simrank"),
    "Horting": graphcf.Horting(),
}


def main() -> None:
    folds = [
        [graphcf.RatingGraph.read(data_file(f"ml-100k/u{at}.{part}")) for part in ("base", "test")]
        for at in range(1, 6)
    ]
    reports = [graphcf.evaluate(ROWS, *fold, task="rating", criteria="accuracy") for fold in folds]
    print("| Equation | Call | RMSE |\n| --- | --- | ---: |")
    for label, method in ROWS.items():
        print(f"| {label} | `{method!r}` | {np.mean([one[label].rmse for one in reports]):.4f} |")
    print("| 2.33, sparse linear models | `SLIM()` | ranks only |")


if __name__ == "__main__":
    main()
