"""The figures that a report can hold: where each is shown, and what it means."""

from typing import NamedTuple


class Figure(NamedTuple):
    heading: str
    meaning: str
    format: str = ".4f"


SECTIONS = {
    "Ranking": {
        "recall": Figure("recall", "The share of a user's relevant items that are listed."),
        "ndcg": Figure("NDCG", "Hits, discounted by rank, against the best possible list."),
        "precision": Figure("precision", "The share of a list's places that hold a hit."),
        "map": Figure("MAP", "The mean of the precision at each hit."),
        "mrr": Figure("MRR", "One over the rank of the first hit."),
        "hit_rate": Figure("hit rate", "The share of users with a hit."),
    },
    "Rating prediction": {
        "rmse": Figure("RMSE", "The root of the mean squared error."),
        "mae": Figure("MAE", "The mean absolute error."),
        "supported": Figure("supported", "Predictions that are not a fallback.", ".1%"),
        "support": Figure("support", "The mean number of ratings behind a prediction.", ".1f"),
    },
    "What the lists hold": {
        "user_coverage": Figure("users", "Users with an item that is not a fallback.", ".1%"),
        "catalogue_coverage": Figure("catalogue", "Items that are in someone's list.", ".1%"),
        "gini": Figure(
            "Gini", "0 if all items are listed equally often, near 1 if few are.", ".3f"
        ),
        "novelty": Figure("novelty", "How rare the listed items are, in bits.", ".2f"),
        "serendipity": Figure("serendipity", "Precision from the hits that popularity misses."),
        "diversity": Figure("diversity", "1 − the mean cosine between a list's items.", ".3f"),
        "interpretability": Figure("3 reasons", "The share of a score in its top three.", ".1%"),
    },
    "Under attack and resampling": {
        "robustness": Figure("robustness", "Listed items that stay as 2% fake users join.", ".1%"),
        "attack_reach": Figure("attack reach", "Lists that gain an item that is pushed.", ".1%"),
        "attack_shift": Figure("attack shift", "The rise in pushed items' predictions.", "+.3f"),
        "stability": Figure("stability", "Listed items that stay as 10% of ratings go.", ".1%"),
        "resample_shift": Figure("resample shift", "The mean move of a prediction then.", ".3f"),
    },
    "Cost": {
        "fit_seconds": Figure("fit (s)", "The time of one fit, with the kernels loaded.", ".2f"),
        "fit_megabytes": Figure("fit (MB)", "The most memory that a fit allocates.", ",.1f"),
        "latency_ms": Figure("latency (ms)", "The median time of one answer.", ".2f"),
    },
}
FIGURES = {name: figure for section in SECTIONS.values() for name, figure in section.items()}
LEADING = {"Ranking": "ndcg", "Rating prediction": "rmse"}  # shown with their intervals
