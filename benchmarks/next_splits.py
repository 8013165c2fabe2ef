"""Splits that ask what comes next, and NDCG@10 on them. They share no code with graphcf."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

import numpy as np
import pandas as pd

from benchmarks.common import data_file

AT = 10
DAY = 86_400
LIKED = 4  # stars
SESSIONS = 10_000  # that are asked
CATALOGUES = {
    "amazon-beauty dated": "amazon-beauty/items.csv.gz",
    "complete-journey": "complete-journey/products.parquet",
    "ml-latest-small": "ml-latest-small/movies.csv",
}
ORDERED = {
    "amazon-beauty": "amazon-beauty/reviews.csv.gz",
    "diginetica": "diginetica/train.csv.gz",
    "ml-1m": "ml-1m/ordered.csv.gz",
}


@cache
def events(data: str) -> pd.DataFrame:
    """The columns user, item and time, and a rating or a quantity where the set has one."""
    names = ["user", "item", "rating", "time"]
    if data == "ml-100k":
        return pd.read_csv(data_file("ml-100k/u.data"), sep="\t", names=names)
    if data == "ml-latest-small":
        return pd.read_csv(data_file("ml-latest-small/ratings.csv"), header=0, names=names)
    if data in ORDERED:
        return pd.read_csv(data_file(ORDERED[data]), header=0, names=["user", "item", "time"])
    if data == "amazon-beauty dated":
        reviews = pd.read_csv(data_file("amazon-beauty/dated.csv.gz"))
        return reviews[["user", "item"]].assign(time=_days(reviews.date))
    if data == "complete-journey":
        lines = pd.read_parquet(data_file("complete-journey/transactions.parquet"))
        lines = lines[lines.quantity > 0]
        columns = {"user": lines.household_id, "item": lines.product_id}
        return pd.DataFrame({**columns, "time": _days(lines.transaction_timestamp)})
    lines = pd.read_csv(data_file("online-retail/online_retail.csv.gz"), dtype={"StockCode": str})
    lines = lines[lines.CustomerID.notna() & (lines.Quantity > 0)]
    columns = {"user": lines.CustomerID.astype(int), "item": lines.StockCode}
    return pd.DataFrame({**columns, "quantity": lines.Quantity, "time": _days(lines.InvoiceDate)})


def _days(dates: pd.Series) -> np.ndarray:
    return pd.to_datetime(dates).to_numpy().astype("datetime64[D]").astype(int) * DAY


@dataclass(frozen=True)
class Split:
    """A cut holds out the latest tenth of all rows; next and basket, each user's last moment.

    Papers hold out the last two, and ask with all but the last. Sessions come from a test file.
    """

    data: str
    kind: Literal["cut", "next", "basket", "papers", "session"]
    validation: bool = False  # split the training part once more, to choose parameters on
    catalogue: bool = False

    def __str__(self) -> str:
        return f"{self.data}{' with its catalogue' * self.catalogue}, {self.kind}"

    @property
    def repeats(self) -> bool:
        return self.kind in ("basket", "session")

    @cached_property
    def parts(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """What is known of the users who are asked, and their answers."""
        if self.kind == "session" and not self.validation:
            asked = pd.read_csv(data_file(f"{self.data}/test.csv.gz"), dtype={"prefix": str})
            asked = asked.iloc[np.random.default_rng(0).choice(len(asked), SESSIONS, replace=False)]
            clicks = asked.prefix.str.split().explode().astype(int)
            known = pd.DataFrame({"user": clicks.index, "item": clicks.to_numpy()})
            answers = pd.DataFrame({"user": asked.index, "item": asked.target.to_numpy()})
            return known.assign(time=range(len(known))), answers
        rows = events(self.data)
        if self.kind == "session":
            return _last_moments(rows[rows.user > rows.user.max() - SESSIONS])
        if self.validation:
            rows = Split(self.data, self.kind).parts[0]
        if self.kind == "cut":
            is_late = rows.time > rows.time.quantile(0.9)
            return rows[~is_late], rows[is_late]
        return _last_moments(rows)

    @cached_property
    def train(self) -> pd.DataFrame:
        if self.kind == "session":
            rows = events(self.data)
            return rows[rows.user <= rows.user.max() - SESSIONS * self.validation]
        return _last_moments(self.parts[0])[0] if self.kind == "papers" else self.parts[0]

    @cached_property
    def sessions(self) -> pd.Series | None:
        """Each user's items in order, where users are asked as visitors."""
        if self.kind not in ("papers", "session"):
            return None
        known = self.parts[0].sort_values("time")
        return known[known.item.isin(self.train.item)].groupby("user").item.agg(list)

    @cached_property
    def relevant(self) -> pd.DataFrame:
        """The pairs to be found, of the users who have a training row."""
        train, test = self.parts
        test = test[test.rating >= LIKED] if "rating" in test else test
        pairs = test.loc[test.user.isin(train.user), ["user", "item"]].drop_duplicates()
        return pairs if self.repeats else pairs[~_among(pairs, train)]

    @property
    def users(self) -> list[int]:
        return sorted(set(self.relevant.user))

    def ndcgs(self, lists: pd.DataFrame) -> pd.Series:
        """For each user, from the columns user, item and rank."""
        discounts = 1 / np.log2(np.arange(2, AT + 2))
        hits = lists[_among(lists, self.relevant)]
        gains = pd.Series(discounts[hits["rank"] - 1], hits.user).groupby(level=0).sum()
        counts = self.relevant.groupby("user").size().clip(upper=AT)
        return gains.reindex(counts.index, fill_value=0) / discounts.cumsum()[counts - 1]


def _last_moments(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    is_last = rows.time == rows.groupby("user").time.transform("max")
    return rows[~is_last], rows[is_last]


def _among(pairs: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    ours, theirs = (pd.MultiIndex.from_frame(one[["user", "item"]]) for one in (pairs, others))
    return ours.isin(theirs)
