"""What variety costs on Online Retail: for docs/lists.md.

    python -m benchmarks.shop [--validation]

The test part is everything after the 90th percentile of the times. With --validation it is set
aside and the same cut is made in the rest; the settings were chosen that way.
"""

import sys
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

import graphcf
from benchmarks.common import data_file, markdown_table

AT = 10
COLUMNS = {"CustomerID": "user", "StockCode": "item", "InvoiceDate": "time", "Quantity": "quantity"}


def orders() -> tuple[pd.DataFrame, dict[str, dict[str, str]]]:
    rows = pd.read_csv(data_file("online-retail/online_retail.csv.gz"), dtype={"StockCode": str})
    rows = rows[rows.CustomerID.notna() & (rows.Quantity > 0)]
    titles = rows.groupby("StockCode").Description.agg(lambda texts: texts.mode().iloc[0])
    rows = rows.rename(columns=COLUMNS)[list(COLUMNS.values())].astype({"user": int})
    rows["time"] = pd.to_datetime(rows.time).dt.floor("D")
    return rows, {item: {"title": title} for item, title in titles.items()}


def cut(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    is_later = rows.time > rows.time.quantile(0.9)
    return rows[~is_later], rows[is_later]


def first_purchases(train: pd.DataFrame, test: pd.DataFrame) -> pd.Series:
    """For each known customer, the items that they buy for the first time."""
    pairs = test[test.user.isin(train.user)][["user", "item"]]
    known = pd.MultiIndex.from_frame(train[["user", "item"]])
    return pairs[~pd.MultiIndex.from_frame(pairs).isin(known)].groupby("user")["item"].agg(set)


def ndcg(listed: Callable[[int], list[str]], relevant: pd.Series) -> str:
    discounts = 1 / np.log2(np.arange(AT) + 2)
    values = [
        sum(gain for gain, item in zip(discounts, listed(user), strict=False) if item in items)
        / discounts[: len(items)].sum()
        for user, items in relevant.items()
    ]
    return f"{np.mean(values):.4f}"


def lists(model: graphcf.Model, **options: object) -> pd.Series:
    return model.recommend_all(AT, **options).groupby("user")["item"].agg(list)


def share_alike(found: pd.Series, titles: dict[str, dict[str, str]]) -> str:
    """Of the lists, those with four titles that begin with the same two words."""
    starts = (Counter(tuple(titles[item]["title"].split()[:2]) for item in one) for one in found)
    return f"{np.mean([max(counts.values()) >= 4 for counts in starts]):.1%}"


def main() -> None:
    rows, titles = orders()
    train, test = cut(cut(rows)[0]) if "--validation" in sys.argv else cut(rows)
    relevant = first_purchases(train, test)
    on_sale = {item: titles[item] for item in {*train["item"], *test["item"]}}
    model = graphcf.fit(graphcf.RatingGraph.from_frame(train).with_items(on_sale))

    table = []
    for variety in (None, 3, 2, 1):
        found = lists(model, variety=variety)
        table.append(
            [f"`variety={variety}`", share_alike(found, titles), ndcg(found.get, relevant)]
        )
    print(markdown_table(["Option", "Lists with four alike", "NDCG@10"], table))


if __name__ == "__main__":
    main()
