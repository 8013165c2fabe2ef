"""Every method that the contract suite and the accuracy floors cover."""

from dataclasses import dataclass, field

import graphcf


@dataclass(frozen=True)
class Entry:
    label: str
    method: graphcf.Method
    ndcg: float | None = None  # at least this NDCG@20 on MovieLens latest-small
    rmse: float | None = None  # at most this RMSE there
    exempt: dict[str, str] = field(default_factory=dict)  # a test's name: why it cannot apply

    def fit(self, source, **options):
        if not isinstance(source, graphcf.RatingGraph):
            source = graphcf.RatingGraph.from_edges(source, **options)
        return self.method.fit(source)


IMPERSONAL = dict.fromkeys(
    ["test_finds_the_planted_tastes", "test_shared_raters_outweigh_popularity"],
    "it gives everyone the same list",
)
NEEDS_VARIED_RATINGS = dict.fromkeys(
    ["test_shared_raters_outweigh_popularity", "test_high_ratings_are_all_likes"],
    "it learns from how ratings differ, and these do not",
)

ROSTER = [
    Entry("popular", graphcf.Popular(), ndcg=0.17, rmse=0.88, exempt=IMPERSONAL),
    Entry("ridge", graphcf.Ridge(), ndcg=0.333),
    Entry("slim", graphcf.SLIM(), ndcg=0.31),
    Entry("ease", graphcf.EASE(), ndcg=0.31),
    Entry("rp3beta", graphcf.RP3Beta(), ndcg=0.26),
    Entry("item-knn", graphcf.ItemKNN(), ndcg=0.27),
    Entry("item-knn-rating", graphcf.ItemKNN(task="rating", k=4), exempt=NEEDS_VARIED_RATINGS),
    Entry(
        "item-knn-vote",
        graphcf.ItemKNN(similarity="confidence", links=6, k=5, combine="vote"),
    ),
    Entry("pagerank", graphcf.PageRank(), ndcg=0.28),
    Entry("katz", graphcf.Katz(), ndcg=0.22),
    Entry("itemrank", graphcf.ItemRank(), ndcg=0.21),
    Entry("pagerank-links", graphcf.PageRank(links=12)),
    Entry("horting", graphcf.Horting(overlap=8, share=0.5, maps="mirror")),
    Entry("user-knn", graphcf.UserKNN(), ndcg=0.27),
    Entry(
        "user-knn-textbook",
        graphcf.UserKNN.textbook(k=3, normalisation="user-z"),
        exempt=NEEDS_VARIED_RATINGS,
    ),
    Entry("factors", graphcf.Factors(), ndcg=0.27, rmse=0.85),
    Entry(
        "blend",
        graphcf.Blend([graphcf.Factors(factors=2), "item-knn", "user-knn"], weights=[2, 1, 0.5]),
    ),
    Entry("blend-merged", graphcf.Blend(["item-knn", graphcf.ItemKNN(similarity="jaccard")])),
]
