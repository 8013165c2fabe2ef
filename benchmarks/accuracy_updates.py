"""Thirty daily updates of Online Retail in memory, beside a full refit and no update at all.

    python -m benchmarks.accuracy_updates [--validation]

The updates cover the last thirty trading days before the cut, and are judged on what follows it.
"""

import argparse
import time
from copy import copy

import numpy as np

import graphcf
from benchmarks.common import markdown_table
from benchmarks.next_splits import AT, Split
from graphcf.events.changes import Event
from graphcf.methods.updating import kept_for_update
from graphcf.sparse import grown

DAYS = 30


def links_changed(before: graphcf.Model, after: graphcf.Model) -> int:
    old, new = (kept_for_update(model).links.matrix for model in (before, after))
    return (grown(old, *new.shape) != new).nnz


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--validation", action="store_true", help="cut the training part")
    split = Split("online-retail", "cut", parser.parse_args().validation)
    rows = split.train
    is_late = rows.time >= np.unique(rows.time)[-DAYS]
    model = graphcf.fit(rows[~is_late])
    stale, seconds, changes = copy(model), [], []
    for day, lines in rows[is_late].groupby("time"):
        events = [
            Event(user=line.user, item=line.item, amount=line.quantity, time=float(day))
            for line in lines.itertuples()
        ]
        model.apply(events)
        stale.apply(events)
        before, start = copy(model), time.process_time()
        model.update()
        seconds.append(time.process_time() - start)
        changes.append(links_changed(before, model))
    graph, start = graphcf.RatingGraph.from_frame(rows), time.process_time()
    refitted = graphcf.fit(graph)
    fit_seconds = time.process_time() - start

    def ndcg(one: graphcf.Model) -> str:
        return f"{split.ndcgs(one.recommend_all(AT, users=split.users)).mean():.4f}"

    table = [
        ["No update", ndcg(stale), None, None],
        ["Daily updates", ndcg(model), f"{np.median(seconds):.2f}", f"{np.median(changes):,.0f}"],
        [
            "A full refit",
            ndcg(refitted),
            f"{fit_seconds:.2f}",
            f"{refitted.shape.links.matrix.nnz:,}",
        ],
    ]
    print(markdown_table(["", f"NDCG@{AT}", "CPU seconds each", "Links changed"], table))


if __name__ == "__main__":
    main()
