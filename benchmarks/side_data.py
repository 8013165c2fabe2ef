"""Each kind of side data beside the baseline that it should beat: the table of docs/accuracy.md.

    python -m benchmarks.side_data [content social ...]

With --validation, each test part is set aside and a slice of the rest takes its place. Defaults,
and the half-life and the decay below, were chosen that way.
"""

import argparse
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

import graphcf
from benchmarks.common import data_file, markdown_table, note
from graphcf import RatingGraph
from graphcf.evaluation import metrics

AT = 20
FOLDS = 5
HALF_LIFE_DAYS = 60
DECAY_KM = 30

Figures = dict[str, float]


def undated(name: str) -> pd.DataFrame:
    """These splits are shuffled, so their times must not be used."""
    return RatingGraph.read(data_file(name), time=False).to_frame()


def folds(rows: pd.DataFrame, key: str | None, validation: bool) -> Iterator[list[pd.DataFrame]]:
    """(training, test) rows. Rows with one value of `key` stay together."""
    groups = pd.factorize(rows[key])[0] if key else np.arange(len(rows))
    fold = (np.random.default_rng(0).permutation(groups.max() + 1) % FOLDS)[groups]
    for test in range(FOLDS):
        held = (test + validation) % FOLDS
        yield [rows[(fold != test) & (fold != held)], rows[fold == held]]


def given(name: str, validation: bool, files: tuple[str, str]) -> list[pd.DataFrame]:
    train, test = (undated(f"{name}/{file}") for file in files)
    return next(folds(train, None, False)) if validation else [train, test]


def ndcg(listed: Callable[[Any], list[Any]], test: pd.DataFrame, liked_from: float) -> float:
    relevant = test[test.rating >= liked_from].groupby("user")["item"].agg(set)
    hits = np.zeros((len(relevant), AT), bool)
    for row, (user, items) in enumerate(relevant.items()):
        found = [item in items for item in listed(user)]
        hits[row, : len(found)] = found
    return float(metrics.ndcg(hits, relevant.map(len).to_numpy()).mean())


def lists(model: graphcf.Model, **filters: Any) -> Callable[[Any], list[Any]]:
    by_user = model.recommend_all(AT, **filters).groupby("user")["item"].agg(list)
    return lambda user: by_user.get(user, [])


def rmse(model: graphcf.Model, test: pd.DataFrame, **context: Any) -> float:
    return metrics.rmse(model.predict_many(test, strict=False, **context), test.rating)


def content(validation: bool) -> Iterator[Figures]:
    """NDCG@20 among new films, by their genres"""
    rows = undated("ml-latest-small/ratings.csv")
    for train, test in folds(rows, "item", validation):
        graph = RatingGraph.from_frame(train).with_items(data_file("ml-latest-small/movies.csv"))
        new, random = test["item"].unique(), np.random.default_rng(0)
        yield {
            "`content`": ndcg(lists(graphcf.Content().fit(graph), among=new), test, 4),
            "the default": ndcg(lists(graphcf.fit(graph), among=new), test, 4),
            "random": ndcg(lambda _, new=new, draw=random.choice: draw(new, AT, False), test, 4),
        }


def warm(validation: bool) -> Iterator[Figures]:
    """NDCG@20 of the default on known users"""
    for name, items in (("ml-latest-small", "movies.csv"), ("ml-1m", "movies.dat")):
        train, test = given(name, validation, ("train.csv.gz", "test.csv.gz"))
        graph = RatingGraph.from_frame(train)
        described = graph.with_items(data_file(f"{name}/{items}"))
        for label, one in (("with genres", described), ("without", graph)):
            yield {f"{name} {label}": ndcg(lists(graphcf.fit(one)), test, 4)}


def demographic(validation: bool) -> Iterator[Figures]:
    """NDCG@20 for users with no rating"""
    rows = undated("ml-100k/u.data")
    columns = ["user", "age", "gender", "occupation", "zip"]
    for train, test in folds(rows, "user", validation):
        graph = RatingGraph.from_frame(train).with_users(
            data_file("ml-100k/u.user"), columns=columns
        )
        methods = {"`demographic`": graphcf.Demographic(), "`hybrid`": graphcf.Hybrid()}
        methods["popularity"] = graphcf.Popular()
        yield {name: ndcg(lists(one.fit(graph)), test, 4) for name, one in methods.items()}


def social(validation: bool) -> Iterator[Figures]:
    """Users with under five ratings who trust someone"""
    whole = RatingGraph.read(data_file("filmtrust/ratings.txt"), scale=(0.5, 4))
    trust, rows = data_file("filmtrust/trust.txt"), whole.to_frame()
    is_thin = rows.groupby("user")["item"].transform("size") < 5
    is_thin &= rows.user.isin(whole.with_friends(trust).friends)
    for train, test in folds(rows, None, validation):
        graph = RatingGraph.from_frame(train, scale=(0.5, 4)).with_friends(trust)
        thin, social, popular = test[is_thin[test.index]], graphcf.Social(), graphcf.Popular()
        rankers = {"`social`": social, "`hybrid`": graphcf.Hybrid()}
        rankers |= {"the default": graphcf.Ridge(), "popularity": popular}
        yield {
            f"NDCG@20 {name}": ndcg(lists(one.fit(graph)), thin, 3) for name, one in rankers.items()
        }
        yield {
            "RMSE `social`": rmse(social.fit(graph), thin),
            "RMSE biases": rmse(popular.fit(graph), thin),
        }


def time(validation: bool) -> Iterator[Figures]:
    """NDCG@20 of first purchases in the last 30 days"""
    rows = pd.read_csv(data_file("online-retail/online_retail.csv.gz"), parse_dates=["InvoiceDate"])
    month, dates = pd.Timedelta(days=30), rows.InvoiceDate
    cut = dates.max() - month * (1 + validation)
    graph = RatingGraph.from_frame(rows[dates <= cut])
    later = RatingGraph.from_frame(rows[(dates > cut) & (dates <= cut + month)])
    methods = {
        f"half-life of {HALF_LIFE_DAYS} days": graphcf.Ridge(half_life=HALF_LIFE_DAYS),
        "no time": graphcf.Ridge(time=False),
        "the default": graphcf.Ridge(),
    }
    report = graphcf.evaluate(methods, graph, later, task="ranking", criteria="accuracy")
    yield {name: report[name].ndcg for name in methods}


def context(validation: bool) -> Iterator[Figures]:
    """RMSE of ratings given in a context"""
    names = ["Time", "Location", "Companion"]
    rows = pd.read_csv(data_file("depaulmovie/ratings.txt"))
    rows = rows.rename(columns={"userid": "user", "itemid": "item"})
    for train, test in folds(rows, None, validation):
        model = graphcf.fit(RatingGraph.from_frame(train, context=names), "rating")
        groups = [(dict(zip(names, key, strict=True)), part) for key, part in test.groupby(names)]
        squares = [len(part) * rmse(model, part, context=one) ** 2 for one, part in groups]
        test = test.dropna()
        yield {"named": np.sqrt(sum(squares) / len(test)), "not named": rmse(model, test)}


def foursquare(validation: bool) -> tuple[pd.DataFrame, pd.DataFrame, RatingGraph]:
    train, test = given("foursquare", validation, ("trainData.txt", "testData.txt"))
    spots, columns = (
        data_file("foursquare/FoursquareLocation.txt"),
        ["item", "latitude", "longitude"],
    )
    return (
        train,
        test,
        RatingGraph.from_frame(train, kind="counts").with_items(spots, columns=columns),
    )


def place(validation: bool) -> Iterator[Figures]:
    """NDCG@20, asking from the middle of each user's check-ins"""
    train, test, graph = foursquare(validation)
    homes = train.join(pd.DataFrame(graph.item_attributes).T, on="item").groupby("user")
    middles, model = homes[["latitude", "longitude"]].median(), graphcf.fit(graph)
    test = test[test.user.isin(middles.index)]

    def near(user: Any) -> list[Any]:
        place = {"near": middles.loc[user].tolist(), "decay": DECAY_KM}
        return [one.item for one in model.recommend(user, AT, reasons=0, **place)]

    yield {
        f"decay of {DECAY_KM} km": ndcg(near, test, 1),
        "none": ndcg(lists(model), test, 1),
    }


def nearby(validation: bool) -> Iterator[Figures]:
    """NDCG@20 of one check-in, asking from a simulated point about 1 km from it"""
    train, test, graph = foursquare(validation)
    visits = test[test.user.isin(train.user)].sample(2000, random_state=0).reset_index(drop=True)
    spots = pd.DataFrame(graph.item_attributes).T.loc[visits["item"]].to_numpy()
    points = spots + np.random.default_rng(0).normal(0, 0.007, spots.shape)
    default, popular = graphcf.fit(graph), graphcf.Popular().fit(graph)

    def score(model: graphcf.Model, knows_place: bool) -> float:
        def listed(visit: int) -> list[Any]:
            place = {"near": points[visit], "decay": 0.5} if knows_place else {}
            return [one.item for one in model.recommend(visits.user[visit], AT, reasons=0, **place)]

        return ndcg(listed, visits.assign(user=visits.index), 1)

    yield {
        "decay of 0.5 km": score(default, True),
        "popularity with that decay": score(popular, True),
        "none": score(default, False),
    }


def responses(validation: bool) -> Iterator[Figures]:
    """RMSE of right or wrong answers"""
    rows = RatingGraph.read(data_file("frcsub/data.txt")).to_frame()
    for train, test in folds(rows, None, validation):
        graph = RatingGraph.from_frame(train).with_items(data_file("frcsub/q.txt"))
        means = train.groupby("item").rating.mean()
        yield {
            "`content` over skills": rmse(graphcf.Content().fit(graph), test),
            "the default predictor": rmse(graphcf.fit(graph, "rating"), test),
            "each question's mean": metrics.rmse(means[test["item"]].to_numpy(), test.rating),
        }


TRIALS = [content, warm, demographic, social, time, context, place, nearby, responses]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("trials", nargs="*")
    parser.add_argument("--validation", action="store_true")
    options, rows = parser.parse_args(), []
    for trial in TRIALS:
        if not options.trials or trial.__name__ in options.trials:
            means = pd.DataFrame(trial(options.validation)).mean()
            figures = ", ".join(f"{name} {value:.4f}" for name, value in means.items())
            rows.append([trial.__name__, trial.__doc__, figures])
            note(" | ".join(rows[-1]))
    print(markdown_table(["Trial", "Measure", "Results"], rows))


if __name__ == "__main__":
    main()
