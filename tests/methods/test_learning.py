"""The learned default: its gradients, its statistics, and data with planted answers."""

from copy import copy
from functools import partial

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import graphcf
from graphcf import RatingGraph, Ridge, sparse
from graphcf.memory import limited
from graphcf.methods.learning.evidence import Evidence
from graphcf.methods.learning.fit import Learner
from graphcf.methods.learning.items import current_statistics
from graphcf.methods.learning.objective import Batch, Parameters, Tables, loss_and_gradients
from graphcf.methods.learning.questions import LATER, Questions, past_weights
from graphcf.methods.ridge import BESIDE_TIME, USUAL
from graphcf.methods.solvers.sequences import Sequences
from graphcf.methods.solvers.signals import Signals, Taste
from graphcf.model.network import Network
from tests.contract.checks import assert_same
from tests.methods.test_time import DAY, ORDERS, START, graph_of

FILMS, DIRECTORS, UNSOLD = 1200, 300, range(5000, 5400)


def fans():
    """Each user sees two or three of the four films of a few directors, among random ones."""
    rng, rows = np.random.default_rng(0), []
    for user in range(500):
        seen = []
        for director in rng.choice(DIRECTORS, 2, replace=False):
            own = rng.permutation(np.arange(director, FILMS, DIRECTORS))
            seen += [rng.integers(FILMS), *own[: rng.integers(2, 4)]]
        first = rng.integers(300)
        rows += [(user, int(film), START + DAY * int(first + at)) for at, film in enumerate(seen)]
    return rows


def catalogue():
    """The studio is as rare as the director, and predicts nothing. Unsold films have both too."""
    studios = np.random.default_rng(1).permutation(FILMS + len(UNSOLD)) % (DIRECTORS + 50)
    return {
        film: {"director": f"Director {film % DIRECTORS}", "studio": f"Studio {studio}"}
        for film, studio in zip([*range(FILMS), *UNSOLD], studios, strict=True)
    }


@pytest.fixture(scope="module")
def films():
    return graphcf.fit(graph_of(fans()).with_items(catalogue()))


def found_siblings(model):
    """The share of one-film sessions whose first three hold only films of the same director."""
    lists = {film: model.recommend(session=[film], n=3) for film in range(0, FILMS, 10)
             if model.known_items([film])[0] is not None}  # fmt: skip
    hits = [b.item < FILMS and (b.item - a) % DIRECTORS == 0 for a in lists for b in lists[a]]
    return np.mean(hits)


def test_gradients_equal_finite_differences():
    rng = np.random.default_rng(0)

    def network(inputs, outputs):
        layers = rng.normal(0, 0.3, (inputs + 1, 4)), rng.normal(0, 0.3, (inputs + 5, outputs))
        return Network(np.zeros(inputs), np.ones(inputs), *layers)

    parameters = Parameters(
        network(5, 4), network(3, 3), rng.normal(0, 0.3, 2), rng.normal(0, 0.3, (3, 2))
    )
    inputs = rng.normal(size=(20, 6)), rng.normal(size=(20, 4)), rng.normal(size=(9, 4))
    tables = Tables(*inputs, rng.random((9, 3)), np.array([True, False, True]))
    lists = np.array([rng.random(12) < 0.8, np.ones(12)])
    batch = Batch(
        question_inputs=rng.normal(size=(3, 3)),
        step_places=rng.random(9),
        step_priors=rng.random((9, 2)),
        step_questions=np.repeat(range(3), 3),
        items=rng.integers(9, size=12),
        questions=np.repeat(range(3), 4),
        own=np.array([-1, 0, 2, -1, 4, -1, -1, -1, -1, 8, 6, -1]),
        rivals=lists * rng.uniform(1, 5, 12),
        answers=lists * (np.arange(12) % 3 == 0),
        path_steps=rng.integers(9, size=40),
        path_links=rng.integers(20, size=40),
        path_ends=rng.integers(12, size=40),
    )
    _, gradients = loss_and_gradients(parameters, tables, batch)
    for values, gradient in zip(parameters.arrays, gradients, strict=True):
        assert gradient.any()
        for at in np.ndindex(values.shape):
            losses = []
            for change in (1e-6, -2e-6, 1e-6):
                values[at] += change
                losses.append(loss_and_gradients(parameters, tables, batch)[0])
            assert gradient[at] == approx((losses[0] - losses[1]) / 2e-6, abs=1e-5)


def test_a_links_statistics_equal_counts_over_all_pairs():
    graph = graph_of(ORDERS).in_id_order()
    size, index, events = len(graph.items), graph.items.index, Sequences.of(graph)
    shared, gaps = np.zeros((size, size)), np.zeros((size, size, 9))
    for _, own in pd.DataFrame(ORDERS, columns=["user", "item", "time"]).groupby("user"):
        items, ties = list(map(index, own.item)), own.groupby("time").item.transform("size")
        shared[np.ix_(list(set(items)), list(set(items)))] += 1
        placed = list(zip(items, own.time.rank(), ties, strict=True))
        for source, here, tied in placed:
            for target, there, _ in placed:
                band = sum(abs(there - here) > edge for edge in (0, 1, 3, 10, 25))
                if band < 5:
                    weight = 1 if band else (3 / (tied + 1)) ** 0.5
                    gaps[source, target, band + 4 * (there < here)] += weight
    signals = Signals.of(graph, events, np.bincount(graph.evidence.indices), 1.0)
    taste = Taste(signals.following.links, np.zeros((1, 0)), np.zeros(size, np.uint32))
    evidence = Evidence.of(graph, events, graph.evidence, taste, signals, None, 1.0)
    places = np.arange(0, len(evidence), 3)
    found = np.expm1(evidence.statistics(places, evidence.cosines(places)))
    pairs = evidence.candidates.owners()[places], evidence.candidates.indices[places]
    assert found[:, 1] == approx(shared[pairs], rel=1e-4)
    assert found[:, 6:15] == approx(gaps[pairs], rel=1e-4)


def test_a_question_sees_its_user_as_they_were_and_no_answer_is_in_the_past():
    graph = graph_of(ORDERS).in_id_order()
    events = Sequences.of(graph)
    questions = Questions.of(graph, events, np.random.default_rng(0), calendar=True)
    frame = pd.DataFrame({"user": events.users, "item": events.items, "time": events.times})
    frame["late"] = frame.time.rank(ascending=False) - 0.5 < 0.1 * len(frame)
    returning = [own for _, own in frame.groupby("user") if 0 < own.late.sum() < len(own)]
    for row, own in zip(np.flatnonzero(questions.kinds == LATER), returning, strict=True):
        span, before = questions.histories.span(row), own[~own.late].groupby("item").time
        items = questions.histories.indices[span]
        assert questions.occasions[span].tolist() == before.size()[items].tolist()
        assert questions.places.means[span] == approx(before.max().rank(ascending=False)[items])
        assert set(questions.answers.take(np.array([row])).indices) <= set(own.item[own.late])
    for user, own in frame[~frame.late].groupby("user"):
        if own.time.nunique() > 1:
            assert questions.past.times[questions.past.users == user].max() < own.time.max()


def test_an_attribute_counts_as_far_as_it_predicts(films):
    assert (
        found_siblings(films) > 0.85 > 0.75 > found_siblings(Ridge(hybrid=False).fit(films.graph))
    )
    assert films.about.evidence["director"] > 5 * films.about.evidence["studio"]


def test_a_reason_leads_through_the_director_and_adds_up(films):
    best = [films.recommend(history=[film], n=1)[0] for film in range(20)]
    assert sum("also directed by Director" in found.sentence for found in best) >= 15
    for found in best:
        paths = [path.contribution for reason in found.because for path in reason.paths]
        assert found.baseline + sum(paths) == approx(found.score)
    link = films.explain_link(0, best[0].item)
    assert link.weight == approx(best[0].score - best[0].baseline)
    assert max(link.attributes, key=link.attributes.get) == "director: Director 0"


def test_an_embedding_counts_as_an_attribute_does():
    vectors = np.random.default_rng(2).normal(size=(DIRECTORS, 8))
    frame = pd.DataFrame({"item": range(FILMS), "vector": list(np.tile(vectors, (4, 1)))})
    model = graphcf.fit(graph_of(fans()).with_items(frame))
    assert found_siblings(model) > 0.85 and model.about.evidence["vector"] > 0.3


def test_long_unsold_items_stay_out_and_a_new_one_is_found_after_an_update(films):
    model = copy(films)
    firsts = [found.item for film in range(50) for found in model.recommend(history=[film], n=2)]
    assert np.isin(firsts, UNSOLD).mean() < 0.05  # though each director has one or two
    before = model.recommend(7, n=3)
    model.set_items({9000: {"director": "Director 5"}})
    model.update()
    (new,) = model.recommend(history=[5], among=[9000], fill=False)
    assert "also directed by Director 5" in new.sentence
    assert_same(model.recommend(7, n=3), before)


def test_unsold_items_do_not_crowd_out_the_others_in_a_small_shop():
    shop = RatingGraph.read("examples/shop/orders.csv").with_items("examples/shop/products.csv")
    unsold = {f"OLD{number}": {"title": "Loose tea Assam"} for number in range(10)}
    model = graphcf.fit(shop.with_items(unsold))
    assert not unsold.keys() & {found.item for found in model.similar_items("TEA1", 3)}


def test_a_given_strength_stays_as_it_is():
    shape = Ridge(recency=1.1, trend=0, popular=0).fit(graph_of(fans())).shape
    assert shape.learned and shape.decay.recency == 1.1 and not shape.is_trending


def test_a_saved_model_has_what_was_learned(films, tmp_path):
    films.save(tmp_path / "films.graphcf")
    loaded = graphcf.load(tmp_path / "films.graphcf")
    loaded.update()
    assert loaded.about == films.about
    assert_same(loaded.recommend(7), films.recommend(7))


@pytest.mark.neo4j
def test_neo4j_answers_as_memory_does(films, store):
    store.write(films.graph)
    served = store.publish(films, "home")
    assert served.about.evidence == films.about.evidence
    assert_same(served.recommend(7), films.recommend(7))


def test_an_attribute_is_learned_where_events_have_no_order():
    graph = RatingGraph.from_edges([(user, film) for user, film, _ in fans()])
    model = graphcf.fit(graph.with_items(catalogue()))
    assert found_siblings(model) > 0.85 > 0.75 > found_siblings(graphcf.fit(graph))
    assert model.about.evidence["director"] > 5 * model.about.evidence["studio"]
    model.record(7, 9000)
    model.update()
    assert "rising" not in model.recommend(7)[0].sentence


def test_an_embedding_finds_a_new_item_in_a_small_shop_and_after_an_update():
    vectors = {item: {"vector": [1.0, item / 100]} for item in range(20)}
    vectors |= {item: {"vector": [-1.0, item / 100]} for item in range(20, 40)}
    graph = RatingGraph.from_edges([(user, item) for user in range(5) for item in range(39)])
    model = graphcf.fit(graph.with_items(vectors))
    assert {found.item for found in model.similar_items(39, 3)} == {36, 37, 38}
    model.set_items({40: {"vector": [1.0, 0.0]}})
    model.update()
    assert {found.item for found in model.similar_items(40, 3)} == {0, 1, 2}


def test_the_statistics_are_sums_over_blocks_of_users(monkeypatch):
    def statistics():
        graph = graph_of(ORDERS).in_id_order()
        events = Sequences.of(graph)
        past = Questions.of(graph, events, np.random.default_rng(0), calendar=True).past
        learner = Learner(graph, USUAL, frozenset(), taste, None, False, 0)
        signals, evidence = learner._evidence(past, past_weights(graph, events, past))
        links = evidence.table(lambda at: evidence.statistics(at, evidence.cosines(at)))
        return links, current_statistics(past, evidence.lasting, signals), signals.trends.rise

    taste = partial(Ridge(broad=0)._taste, effort=BESIDE_TIME)
    whole = statistics()
    monkeypatch.setattr(sparse, "BLOCK", 50)
    with limited("100K"):
        for found, expected in zip(statistics(), whole, strict=True):
            assert found == approx(expected, abs=1e-5)


def test_the_learned_model_is_the_same_in_any_memory(films):
    small = graphcf.fit(graph_of(fans()).with_items(catalogue()), memory="1M").shape
    assert (small.links.matrix != films.shape.links.matrix).nnz == 0
    assert (small.boost == films.shape.boost).all() and small.decay == films.shape.decay
