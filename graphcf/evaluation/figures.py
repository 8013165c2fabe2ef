"""The figures that a report can hold: where each is shown, what it means, which way is better."""

from typing import Literal, NamedTuple

DIRECTIONS = "↑ Higher is better. ↓ Lower is better."


class Figure(NamedTuple):
    heading: str
    meaning: str
    format: str = ".4f"
    better: Literal["higher", "lower"] = "higher"

    @property
    def marked(self) -> str:
        return f"{self.heading} {'↑' if self.better == 'higher' else '↓'}"


SECTIONS = {
    "Ranking": {
        "recall": Figure("recall", "The share of a user's relevant items that their list holds."),
        "ndcg": Figure(
            "NDCG",
            "Normalised discounted cumulative gain: a hit counts for more the higher it stands, "
            "and the best possible list scores 1.",
        ),
        "precision": Figure("precision", "The share of a list's places that hold a hit."),
        "map": Figure("MAP", "Mean average precision: the precision at each hit, averaged."),
        "mrr": Figure("MRR", "Mean reciprocal rank: one over the rank of the first hit."),
        "hit_rate": Figure("hit rate", "The share of users whose list has a hit."),
    },
    "Rating prediction": {
        "rmse": Figure("RMSE", "The root of the mean squared error of a rating.", better="lower"),
        "mae": Figure("MAE", "The mean absolute error of a rating.", better="lower"),
        "supported": Figure("supported", "Predictions that rest on more than averages.", ".1%"),
        "support": Figure("support", "The mean number of ratings behind a prediction.", ".1f"),
    },
    "What the lists hold": {
        "user_coverage": Figure(
            "user coverage", "Users whose list is more than the popular fallback.", ".1%"
        ),
        "catalogue_coverage": Figure("item coverage", "Items that are in someone's list.", ".1%"),
        "gini": Figure(
            "Gini", "0 if all items are listed equally often, near 1 if few are.", ".3f", "lower"
        ),
        "novelty": Figure(
            "novelty", "How rare the listed items are, in bits: 1 more is half as common.", ".2f"
        ),
        "serendipity": Figure(
            "serendipity", "Precision, counting only the hits that popularity misses."
        ),
        "diversity": Figure(
            "diversity", "0 if a list's items all have the same users, 1 if they share none.", ".3f"
        ),
        "interpretability": Figure(
            "interpretability", "The share of a score that its top three reasons make.", ".1%"
        ),
    },
    "Under attack and resampling": {
        "robustness": Figure("robustness", "Listed items that stay as 2% fake users join.", ".1%"),
        "attack_reach": Figure(
            "attack reach", "Lists that gain an item that the fake users push.", ".1%", "lower"
        ),
        "attack_shift": Figure(
            "attack shift", "The rise in the pushed items' predictions.", "+.3f", "lower"
        ),
        "stability": Figure("stability", "Listed items that stay as 10% of ratings go.", ".1%"),
        "resample_shift": Figure(
            "resample shift", "The mean move of a prediction as 10% of ratings go.", ".3f", "lower"
        ),
    },
    "Cost": {
        "fit_seconds": Figure("fit (s)", "The time of one fit, after compiling.", ".2f", "lower"),
        "fit_megabytes": Figure("fit (MB)", "The most memory that a fit takes.", ",.1f", "lower"),
        "latency_ms": Figure("latency (ms)", "The median time of one answer.", ".2f", "lower"),
    },
}
FIGURES = {name: figure for section in SECTIONS.values() for name, figure in section.items()}
LEADING = {"Ranking": "ndcg", "Rating prediction": "rmse"}  # the verdict goes by these
