"""Every method that the contract suite covers."""

from dataclasses import dataclass, field

import graphcf
from graphcf.methods import NaiveBayes, Stumps, default_method
from tests.graphs import with_side_data


@dataclass(frozen=True)
class Entry:
    label: str
    method: graphcf.Method
    exempt: dict[str, str] = field(default_factory=dict)  # a test's name: why it cannot apply
    side_data: bool = False  # it is fitted with made-up attributes and friends

    def fit(self, source, **options):
        if not isinstance(source, graphcf.RatingGraph):
            source = graphcf.RatingGraph.from_edges(source, **options)
        return self.method.fit(with_side_data(source) if self.side_data else source)


IMPERSONAL = dict.fromkeys(
    ["test_finds_the_planted_tastes", "test_shared_raters_outweigh_popularity"],
    "it gives everyone the same list",
)
NEEDS_VARIED_RATINGS = dict.fromkeys(
    ["test_shared_raters_outweigh_popularity", "test_high_ratings_are_all_likes"],
    "it learns from how ratings differ, and these do not",
)
NEEDS_MORE_THAN_CHANCE = {
    "test_high_ratings_are_all_likes": "its two items meet less often than chance would have it"
}
NEEDS_TWO = {"test_a_single_rating_fits": "a lone user or item has nobody to share anything with"}

ROSTER = [
    Entry("popular", graphcf.Popular(), exempt=IMPERSONAL),
    Entry("ridge", graphcf.Ridge()),
    Entry("slim", graphcf.SLIM()),
    Entry("ease", graphcf.EASE()),
    Entry("rp3beta", graphcf.RP3Beta()),
    Entry("naive-bayes", NaiveBayes(), exempt=NEEDS_MORE_THAN_CHANCE),
    Entry("stumps", Stumps()),
    Entry("item-knn", graphcf.ItemKNN()),
    Entry("item-knn-rating", graphcf.ItemKNN(task="rating", k=4), exempt=NEEDS_VARIED_RATINGS),
    Entry(
        "item-knn-vote",
        graphcf.ItemKNN(similarity="confidence", links=6, k=5, combine="vote"),
    ),
    Entry("pagerank", graphcf.PageRank()),
    Entry("katz", graphcf.Katz()),
    Entry("itemrank", graphcf.ItemRank()),
    Entry("pagerank-links", graphcf.PageRank(links=12)),
    Entry("horting", graphcf.Horting(overlap=8, share=0.5, maps="mirror")),
    Entry("unified", graphcf.Unified()),
    Entry("user-regression", graphcf.UserRegression(), exempt=NEEDS_VARIED_RATINGS),
    Entry("item-regression", graphcf.ItemRegression(biases=False), exempt=NEEDS_VARIED_RATINGS),
    Entry("combined-regression", graphcf.CombinedRegression(), exempt=NEEDS_VARIED_RATINGS),
    Entry("joint-interpolation", graphcf.JointInterpolation(), exempt=NEEDS_VARIED_RATINGS),
    Entry("content", graphcf.Content(), exempt=NEEDS_TWO, side_data=True),
    Entry("demographic", graphcf.Demographic(links=6), exempt=NEEDS_TWO, side_data=True),
    Entry("social", graphcf.Social(), exempt=NEEDS_TWO, side_data=True),
    Entry(
        "hybrid", graphcf.Hybrid(graphcf.Ridge(links=6), warm_item=11, warm_user=10), side_data=True
    ),
    Entry("user-knn", graphcf.UserKNN()),
    Entry(
        "user-knn-textbook",
        graphcf.UserKNN.textbook(k=3, normalisation="user-z"),
        exempt=NEEDS_VARIED_RATINGS,
    ),
    Entry("factors", graphcf.Factors()),
    Entry(
        "blend",
        graphcf.Blend([graphcf.Factors(factors=2), "item-knn", "user-knn"], weights=[2, 1, 0.5]),
    ),
    Entry("default-predictor", default_method("rating")),
    Entry("blend-merged", graphcf.Blend(["item-knn", graphcf.ItemKNN(similarity="jaccard")])),
]
