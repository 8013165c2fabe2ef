"""A user's script, which `make lint` checks. mypy fails if a marked mistake goes unnoticed."""

from typing import assert_type

import graphcf


def use(path: str) -> None:
    model = graphcf.fit(graphcf.RatingGraph.read(path))
    assert_type(model.recommend("ada", where={"year": 1999})[0].score, float)
    assert_type(graphcf.load(path).explain("ada", "Up").sentence, str)
    assert_type(graphcf.datasets.movielens("latest-small"), graphcf.RatingGraph)
    assert_type(graphcf.__version__, str)

    graphcf.fitt(path)  # type: ignore[attr-defined]
    graphcf.ItemKNN(kk=5)  # type: ignore[call-arg]
    model.recomend("ada")  # type: ignore[attr-defined]
    model.recommend("ada", exlude=["Up"])  # type: ignore[call-arg]
