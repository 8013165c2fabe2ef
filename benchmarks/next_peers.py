"""Fit one sequential peer and write its lists. This runs in the peer's own environment.

    python -m benchmarks.next_peers sasrec amazon-beauty next lists.csv --seconds 300

It prints the CPU seconds of the fit, and what was trained, as JSON.
"""

import argparse
import json
import time
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.next_splits import AT, Split

Result = tuple[pd.DataFrame, float, str]  # the lists, the fit's CPU seconds, and a description


def sasrec(split: Split, seconds: float) -> Result:
    """RecTools' SASRec with a full softmax, on one core until the budget is spent."""
    import torch
    from pytorch_lightning import Callback, Trainer, seed_everything
    from rectools.dataset import Dataset
    from rectools.models import SASRecModel

    class Budget(Callback):
        def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
            trainer.should_stop = time.process_time() - start > seconds

    def trainer() -> Trainer:
        quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
        return Trainer(max_epochs=1000, callbacks=[Budget()], enable_model_summary=False, **quiet)

    torch.set_num_threads(1)
    seed_everything(0)
    rows = split.train.sample(frac=1, random_state=0).sort_values("time", kind="stable")
    columns = {"user_id": rows.user, "item_id": rows.item, "weight": 1.0}
    moments = pd.to_datetime(np.arange(len(rows)), unit="s")
    dataset = Dataset.construct(pd.DataFrame({**columns, "datetime": moments}))
    length = min(int(rows.groupby("user").size().quantile(0.9)), 100)
    model = SASRecModel(
        n_factors=64,
        n_heads=2,
        session_max_len=length,
        lr=0.005,
        batch_size=64,
        get_trainer_func=trainer,
    )
    start = time.process_time()
    model.fit(dataset)
    spent = time.process_time() - start
    lists = model.recommend(
        split.users, dataset, AT, filter_viewed=not split.repeats, on_unsupported_targets="ignore"
    )
    lists = lists.rename(columns={"user_id": "user", "item_id": "item"})
    return lists, spent, f"{model.fit_trainer.current_epoch} epochs over the last {length} items"


def tifu_knn(split: Split, seconds: float) -> Result:
    """Cornac's TIFU-kNN with its defaults. It has no training to stop.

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
    for user, own in rows[rows.user.isin(split.users)].groupby("user"):
        baskets = [one.map(dataset.iid_map).tolist() for _, one in own.groupby("basket").item]
        vector = model._compute_user_vector(baskets)
        nearest = np.argsort(squares - 2 * (model.user_vectors @ vector))[: model.n_neighbors]
        scores = model.alpha * vector + (1 - model.alpha) * model.user_vectors[nearest].mean(axis=0)
        best = np.argsort(-scores, kind="stable")[:AT]
        lists.append(pd.DataFrame({"user": user, "item": items[best], "rank": range(1, AT + 1)}))
    return pd.concat(lists), spent, "its defaults"


PEERS = {"sasrec": sasrec, "tifu-knn": tifu_knn}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peer", choices=PEERS)
    for name in ("data", "kind", "output"):
        parser.add_argument(name)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--validation", action="store_true")
    given = parser.parse_args()
    split = Split(given.data, given.kind, given.validation)
    lists, seconds, description = PEERS[given.peer](split, given.seconds)
    lists[["user", "item", "rank"]].to_csv(given.output, index=False)
    print(json.dumps({"seconds": seconds, "description": description}))


if __name__ == "__main__":
    main()
