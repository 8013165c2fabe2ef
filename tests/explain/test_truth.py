"""For every method: each sentence agrees with its terms, and each count with the graph."""

import re
from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pytest import approx

from graphcf import Ridge
from graphcf.model.explain.table import term_rows
from tests.graphs import random_ratings
from tests.roster import ROSTER

RATINGS = random_ratings(20, 18, seed=5)
EDGES = [(f"u{u}", f"<{i}>", RATINGS[u, i]) for u, i in np.argwhere(~np.isnan(RATINGS))]
GIVEN = {(user, item): rating for user, item, rating in EDGES}
RATED = nx.Graph((("user", user), ("item", item)) for user, item in GIVEN)
LIKED = nx.Graph((("user", user), ("item", item)) for user, item, stars in EDGES if stars > 1.625)


@pytest.fixture(scope="module", params=ROSTER, ids=lambda entry: entry.label)
def explained(request):
    """Whole explanations of random pairs, each beside the same one with a limit."""
    model, random = request.param.fit(EDGES, scale=(0.5, 5)), np.random.default_rng(1)
    pairs = [(f"u{random.integers(20)}", f"<{random.integers(18)}>") for _ in range(14)]
    tasks = ["ranking", "rating"] if model.about.predicts else ["ranking"]
    return [
        (model.explain(*pair, task=task), model.explain(*pair, limit=2, task=task))
        for pair in pairs
        for task in tasks
    ]


def named(text):
    """The items in a part of a sentence, each with the verb before it and the rating after it."""
    verb = None
    for found in re.finditer(r"you (?:just )?(\w+) |(<\d+>) \(([\d.]+)★\)", text):
        verb = found[1] or verb
        if found[2]:
            yield verb, found[2], float(found[3])


def test_because_goes_with_the_conclusion_and_although_against_it(explained):
    for why in (why for pair in explained for why in pair):
        _, _, reasons = why.sentence.partition("because ")
        because, _, although = reasons.partition("although ")
        moved = why.score - why.adjustment - (why.baseline if why.task == "rating" else 0)
        terms = {reason.node[1]: reason.contribution for reason in why.reasons}
        theirs = [one.contribution for one in why.reasons if one.node[0] != "item"]
        for text, sign in [(because, np.sign(moved)), (although, -np.sign(moved))]:
            for verb, item, stars in named(text):
                assert np.sign(terms[item]) == sign, why.sentence
                assert stars == GIVEN[why.user, item]
                assert verb == ("liked" if stars >= 4 else "rated" if stars >= 2 else "disliked")
            if re.search("like you|your circle", text):
                assert sign in np.sign(theirs), why.sentence
        assert bool(reasons) == bool(why.reasons or why.remainder)


def test_the_conclusion_is_that_of_the_score(explained):
    for why, _ in explained:
        has_it = (why.user, why.item) in GIVEN
        assert ("have already" in why.sentence) == has_it
        if why.task == "ranking":
            assert ("is recommended" in why.sentence) == (why.score > 0 and not has_it)
            assert ("not recommended" in why.sentence) == (why.score < 0)
        elif why.level is None and why.baseline and why.reasons:
            way, start = re.search(r"(\w+) \w+ a starting point of ([\d.]+)", why.sentence).groups()
            assert float(start) == approx(why.baseline, abs=0.0051)
            assert way in ("close", "up" if why.score - why.adjustment > why.baseline else "down")


def test_a_limit_keeps_what_speaks_for_the_conclusion_and_counts_the_rest(explained):
    for whole, short in explained:
        assert len(short.reasons) + short.remainder_count == len(whole.reasons)
        if whole.task == "ranking" and whole.score < 0 and not whole.baseline:
            largest = max(whole.reasons, key=lambda reason: abs(reason.contribution))
            assert largest.node in [reason.node for reason in short.reasons]


def test_each_count_is_that_of_its_own_path(explained):
    for why, _ in explained:
        for reason in why.reasons:
            for path in reason.paths:
                for (near, far), step in zip(pairwise(path.nodes), path.steps, strict=True):
                    if step.support is not None:
                        assert step.support == len(RATED[near].keys() & RATED[far].keys())
            if reason.path_count is not None:
                walks = nx.all_shortest_paths(LIKED, reason.node, ("item", why.item))
                assert reason.path_count == len(list(walks))


def test_a_count_in_a_row_has_the_noun_of_its_side(explained):
    for why, _ in explained:
        rows = [row for row in term_rows(why) if row["path"]]
        for reason, row in zip(why.reasons, rows, strict=True):
            for count, noun in re.findall(r"(\d+) (\w+) in common", row["reason"]):
                is_item = reason.node[0] == "item"
                other = ("item", why.item) if is_item else ("user", why.user)
                assert int(count) == len(RATED[reason.node].keys() & RATED[other].keys())
                assert noun in (("person", "people") if is_item else ("item", "items"))


def test_a_worked_formula_works_out(explained):
    for why in (why for why, _ in explained if why.formula and " = " in why.formula):
        left, right = why.formula.translate(str.maketrans("×−", "*-")).split(" = ")
        stated = float(re.search(r"-?[\d.]+", right)[0])
        assert stated == approx(why.score - why.adjustment, abs=1e-3)
        assert eval(re.sub(r"√(\d+)", r"\1**0.5", left)) == approx(stated, abs=0.01)


def test_what_is_said_of_time_is_in_the_events():
    random = np.random.default_rng(2)
    days = random.integers(60, size=900)
    events = pd.DataFrame(
        {
            "user": random.integers(25, size=len(days)),
            "item": [f"<{item}>" for item in random.integers(8 + days // 3)],
            "event": random.choice(["view", "purchase"], len(days)),
            "time": 1_700_000_000 + 86_400 * days,
        }
    )
    model = Ridge(time=True, popular=0.3, trend=0.75, repeat=0.2).fit(events)
    said = set()
    for user, own in events.groupby("user"):
        bought = own[own.event == "purchase"].groupby("item").time.nunique()
        latest = set(own.item[own.time == own.time.max()])
        for result in model.recommend(user, 20, repeats=True):
            sentence = result.sentence
            for verb, items, last in re.findall(
                r"you (\w+) ((?:<\d+>|, | and )+)( last)?", sentence
            ):
                for item in re.findall(r"<\d+>", items):
                    assert verb == ("bought" if item in bought else "viewed")
                    assert item in latest or not last
                said |= {verb, last}
            if times := re.search(r"bought it (?:(\d+) times|twice)", sentence):
                assert int(times[1] or 2) == bought[result.item]
                said.add("times")
            if "rising" in sentence:
                assert events.time[events.item == result.item].mean() > events.time.mean()
                said.add("rising")
            assert bool(re.search("have (already )?bought it", sentence)) == (result.item in bought)
    assert said >= {"bought", "viewed", " last", "times", "rising"}
