"""A rating or a removal whose reply was lost may be sent again."""

import time

import graphcf
from graphcf.events.changes import Rate, Undo, Unrate
from tests.graphs import SAMPLE


def test_a_change_that_came_twice_is_undone_at_once(serve):
    model = serve(graphcf.Popular().fit(SAMPLE))
    before, now = model.ratings_of("u00"), time.time()
    item = before[0].item
    for change in (Rate("u00", item, 1, time=now), Unrate("u00", item, now)):
        assert [len(model.apply([change])) for _ in range(2)] == [1, 0]
        model.apply([Undo("u00", item, now)])
        assert model.ratings_of("u00") == before
    ratings = [Rate("u00", item, rating, time=now) for rating in (1, 2)]
    assert [len(model.apply([rating])) for rating in ratings] == [1, 1]
