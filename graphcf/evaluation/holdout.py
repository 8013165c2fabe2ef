"""A training part, and the test part as far as the training part's ids can name it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from graphcf.errors import InputError
from graphcf.evaluation.metrics import pairs_among
from graphcf.graph import Feedback, Ids, RatingGraph
from graphcf.types import Bools, Floats, Id, Ints

UNKNOWN = -1  # the index of a user or an item that the training part lacks


@dataclass(frozen=True, eq=False)
class Holdout:
    """The arrays have one entry for each test rating. Indices are those of `train`."""

    train: RatingGraph
    test: RatingGraph

    @cached_property
    def users(self) -> Ints:
        return _indices(self.train.users, self.test.users)[self.test.rows.owners()]

    @cached_property
    def items(self) -> Ints:
        return _indices(self.train.items, self.test.items)[self.test.rows.indices]

    @property
    def ratings(self) -> Floats:
        return self.test.rows.data

    @cached_property
    def liked(self) -> Bools:
        """A test part of bare events lists what people liked, whatever the training scale is."""
        feedback = self.train.feedback if self.test.scale else self.test.feedback
        return feedback.liked(self.ratings)

    @cached_property
    def warm(self) -> Bools:
        """Where the user has a rating in the training part."""
        return (self.users != UNKNOWN) & (self.train.rows.lengths[self.users] > 0)

    @cached_property
    def scored(self) -> Ints:
        """The users whose lists are judged: those with training ratings and a relevant item."""
        return np.unique(self.users[self.warm & self.liked])

    @cached_property
    def relevant(self) -> Ints:
        """Each scored user's number of relevant items, whether a model knows them or not."""
        return np.bincount(self.users[self.warm & self.liked])[self.scored]

    def hits(self, lists: Ints) -> Bools:
        """Where the lists of the scored users hold a relevant item."""
        findable = self.warm & self.liked & (self.items != UNKNOWN)
        wanted = self.users[findable], self.items[findable]
        return pairs_among((self.scored[:, np.newaxis], lists), wanted)

    def in_training(self, users: Ints, items: Ints) -> Bools:
        rows = self.train.rows
        return pairs_among((users, items), (rows.owners(), rows.indices))

    def questions(self) -> Iterator[tuple[Id, Id]]:
        """The test pairs as ids. One new id stands for all that a model has not seen."""
        users, items = ([*ids, new_ids(ids, 1)[0]] for ids in (self.train.users, self.train.items))
        pairs = zip(self.users.tolist(), self.items.tolist(), strict=True)
        return ((users[user], items[item]) for user, item in pairs)

    def test_users(self, where: Bools | slice = slice(None)) -> set[Id]:
        return set(self.test.users.at(np.unique(self.test.rows.owners()[where])))


def given(train: RatingGraph, test: RatingGraph) -> tuple[Holdout, list[str]]:
    """Two separate parts, and notes on how they disagree. A pair in both is not a test."""
    holdout, notes = Holdout(train.in_id_order(), test), []
    repeated = holdout.in_training(holdout.users, holdout.items)
    if repeated.all():
        raise InputError("every pair of the test part is in the training part too")
    if count := int(repeated.sum()):
        notes.append(f"Test ratings left out, as the training part has their pair: {count:,}.")
        holdout = replace(holdout, test=test.subgraph(~repeated))
    if test.scale and train.scale:
        outside = np.count_nonzero(holdout.ratings != train.feedback.clip(holdout.ratings))
        if outside:
            scale = "{:g} to {:g}".format(*train.scale)
            notes.append(f"Test ratings outside the training part's scale, {scale}: {outside:,}.")
    return holdout, notes


def read_test(read: Callable[..., RatingGraph], training: Feedback) -> RatingGraph:
    """Read a test part as the training part's kind of feedback, which it is too small to tell."""
    if training.scale is None:
        return read(kind="counts", scale=None)
    try:
        return read(kind="continuous", scale=training.words or None)
    except InputError as error:
        try:
            events = read(kind=None, scale=None)
        except InputError:
            raise error from None
        if events.kind != "unary":
            raise
        return events


def new_ids(ids: Ids, count: int) -> list[Id]:
    """Ids of a side's type that it does not have."""
    candidates: Iterator[Any] = iter(range(len(ids) + count))
    if not ids.integers:
        candidates = (f"new {number}" for number in candidates)
    return [next(label for label in candidates if label not in ids) for _ in range(count)]


def _indices(known: Ids, ids: Ids) -> Ints:
    return np.array([UNKNOWN if at is None else at for at in map(known.find, ids)], np.intp)
