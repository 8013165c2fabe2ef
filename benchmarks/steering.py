"""What goes together on Complete Journey, and what reranking costs: for the pages on lists.

    python -m benchmarks.steering

Times are CPU times, taken in turns on the default model of ml-100k.
"""

import time
from collections import defaultdict

import numpy as np
import pandas as pd

import graphcf
from benchmarks.common import data_file, markdown_table
from benchmarks.next_splits import events

ROUNDS, USERS = 5, 200


def together() -> None:
    lines = pd.read_parquet(data_file("complete-journey/transactions.parquet")).query(
        "quantity > 0"
    )
    names = {"household_id": "user", "product_id": "item", "basket_id": "basket"}
    rows = lines[list(names)].rename(columns=names)
    products = pd.read_parquet(data_file("complete-journey/products.parquet")).set_index(
        "product_id"
    )
    kinds = products.product_category + ": " + products.product_type
    model = graphcf.Popular().fit(graphcf.RatingGraph.from_frame(rows))
    commonest = rows.item.value_counts().index
    lists = [model.bought_together(item, 5) for item in commonest[:200]]
    staples = [kinds.get(result.item, "") for results in lists for result in results]
    bananas = sum(str(kind).endswith(": BANANAS") for kind in staples)
    print(f"Bananas stand {bananas} times in the top five of the 200 commonest items.")
    spaghetti = next(item for item in commonest if str(kinds.get(item)).endswith("SPAGHETTI DRY"))
    found = [[kinds[result.item], result.baskets] for result in model.bought_together(spaghetti)]
    print(markdown_table(["With spaghetti", "Baskets"], found), end="\n\n")


def costs() -> None:
    model = graphcf.fit(graphcf.RatingGraph.from_frame(events("ml-100k")))
    rng, users = np.random.default_rng(0), model.graph.users[:USERS]
    found = rng.choice(list(model.graph.items), 100, replace=False).tolist()
    calls = {
        "A list of 10": model.recommend,
        "Reranking 100 items": lambda user: model.rerank(user, found),
        "A list with a boost and a pin": lambda user: model.recommend(
            user, boost={found[0]: 2}, pin={found[1]: 1}
        ),
        "An explanation with its rank": lambda user: model.explain(user, found[0], 5),
    }
    seconds = defaultdict(list)
    for _ in range(ROUNDS):
        for name, call in calls.items():
            start = time.process_time()
            for user in users:
                call(user)
            seconds[name].append((time.process_time() - start) / USERS)
    table = [[name, f"{1000 * np.median(times):.2f}"] for name, times in seconds.items()]
    print(markdown_table(["Call", "ms"], table))


if __name__ == "__main__":
    together()
    costs()
