"""User and item similarity together."""

from dataclasses import fields, replace
from typing import ClassVar, Literal, Self

from graphcf.graph import RatingGraph
from graphcf.methods.base import Fraction, method
from graphcf.methods.blend import added
from graphcf.methods.knn import KNN, ItemKNN, UserKNN
from graphcf.model.shapes import Part, Sum
from graphcf.types import Task


@method("unified")
class Unified(KNN):
    """Predicts from the target's column and from its row: a blend of user kNN and item kNN.

    Every parameter of kNN holds for both; one that is unset takes each side's own default.

    >>> likes = [("ada", "Dune"), ("bo", "Dune"), ("bo", "Solaris"), ("cy", "Up")]
    >>> print(Unified().fit(likes).recommend("ada")[0])
    Solaris: because someone like you picked it, and you picked Dune

    Args:
        combine: As for kNN, but not by a vote, which cannot be averaged.
        user_share: The weight of user kNN. Item kNN has the rest.
    """

    combine: Literal["mean", "sum", "root"] = "mean"
    user_share: Fraction = 0.4

    book: ClassVar = {"similarity": "pearson", "normalisation": "user-mean"}

    def resolve_defaults(self, graph: RatingGraph, task: Task | None) -> Self:
        return replace(self, task=self.task_for(graph, task))

    def build(self, graph: RatingGraph) -> Sum:
        shared = {part.name: getattr(self, part.name) for part in fields(KNN)}
        sides = ((UserKNN(**shared), self.user_share), (ItemKNN(**shared), 1 - self.user_share))
        return added(
            [
                Part(knn.name, knn.resolve_defaults(graph, None).build(graph), share, share)
                for knn, share in sides
                if share
            ]
        )
