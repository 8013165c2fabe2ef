"""Fit Cornac's TIFU-kNN and write its lists. This runs in Cornac's own environment.

    python -m benchmarks.next_peers online-retail basket lists.csv

It prints the CPU seconds of the fit.
"""

import argparse
import time

import numpy as np
import pandas as pd

from benchmarks.next_splits import AT, Split


def tifu_knn(split: Split) -> tuple[pd.DataFrame, float]:
    """The lists of TIFU-kNN with its defaults, and the CPU seconds of its fit.

    Its own `score` averages the neighbours' vectors to one number, so that they change no list.
    Here they are averaged for each item, as the paper has it.
    """
    from cornac.data import BasketDataset
    from cornac.models import TIFUKNN

    rows = split.train.drop_duplicates(["user", "item", "time"]).sort_values(["user", "time"])
    rows = rows.assign(basket=rows.groupby(["user", "time"]).ngroup())
    dataset = BasketDataset.from_ubi(list(zip(rows.user, rows.basket, rows.item, strict=True)))
    start = time.process_time()
    model = TIFUKNN().fit(dataset)
    spent = time.process_time() - start
    items, lists = np.array(list(dataset.iid_map)), []
    squares = np.square(model.user_vectors).sum(axis=1)
    rows = rows.assign(item=rows.item.map(dataset.iid_map))
    for user, own in rows[rows.user.isin(split.users)].groupby("user"):
        baskets = [one.tolist() for _, one in own.groupby("basket").item]
        vector = model._compute_user_vector(baskets)
        nearest = np.argsort(squares - 2 * (model.user_vectors @ vector))[: model.n_neighbors]
        scores = model.alpha * vector + (1 - model.alpha) * model.user_vectors[nearest].mean(axis=0)
        best = np.argsort(-scores, kind="stable")[:AT]
        lists.append(pd.DataFrame({"user": user, "item": items[best], "rank": range(1, AT + 1)}))
    return pd.concat(lists), spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("data", "kind", "output"):
        parser.add_argument(name)
    parser.add_argument("--validation", action="store_true")
    given = parser.parse_args()
    split = Split(given.data, given.kind, given.validation)
    lists, seconds = tifu_knn(split)
    lists[["user", "item", "rank"]].to_csv(given.output, index=False)
    print(seconds)


if __name__ == "__main__":
    main()
