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


@cache
def events(data: str) -> pd.DataFrame:
    """The columns user, item and time, and a rating or a quantity where the set has one."""
    names = ["user", "item", "rating", "time"]
    if data == "ml-100k":
        return pd.read_csv(data_file("ml-100k/u.data"), sep="\t", names=names)
    if data == "ml-latest-small":
        return pd.read_csv(data_file("ml-latest-small/ratings.csv"), header=0, names=names)
    if data == "amazon-beauty":
        reviews = pd.read_csv(data_file("amazon-beauty/reviews.csv.gz"))
        return reviews.rename(columns={"position": "time"})
    lines = pd.read_csv(data_file("online-retail/online_retail.csv.gz"), dtype={"StockCode": str})
    lines = lines[lines.CustomerID.notna() & (lines.Quantity > 0)]
    days = pd.to_datetime(lines.InvoiceDate).to_numpy().astype("datetime64[D]").astype(int)
    columns = {"user": lines.CustomerID.astype(int), "item": lines.StockCode}
    return pd.DataFrame({**columns, "quantity": lines.Quantity, "time": days * DAY})


@dataclass(frozen=True)
class Split:
    """A cut holds out the latest tenth of all rows; the others, each user's last moment."""

    data: str
    kind: Literal["cut", "next", "basket"]
    validation: bool = False  # split the training part once more, to choose parameters on

    def __str__(self) -> str:
        return f"{self.data}, {self.kind}"

    @property
    def repeats(self) -> bool:
        return self.kind == "basket"

    @cached_property
    def parts(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        rows = Split(self.data, self.kind).train if self.validation else events(self.data)
        if self.kind == "cut":
            is_late = rows.time > rows.time.quantile(0.9)
        else:
            is_late = rows.time == rows.groupby("user").time.transform("max")
        return rows[~is_late], rows[is_late]

    @property
    def train(self) -> pd.DataFrame:
        return self.parts[0]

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


def _among(pairs: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    ours, theirs = (pd.MultiIndex.from_frame(one[["user", "item"]]) for one in (pairs, others))
    return ours.isin(theirs)
