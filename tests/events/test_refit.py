"""A new export takes the place of the old one, and each live event counts once."""

import time
from itertools import cycle

import pandas as pd
import pytest
from graphcf.graph.matching import match

import graphcf
from graphcf import RatingGraph
from graphcf import store as journal
from graphcf.events.changes import Event, Forget, Hide, Ignore, Rate, SetItems, Undo, Unrate
from graphcf.graph.time_decay import DAY
from graphcf.model.model import load as load_alone
from tests.events.homes import fit

NOON = 1_714_564_800


def counts(*rows):
    return RatingGraph.from_edges(rows, kind="counts")


def stars(*rows):
    return RatingGraph.from_edges(rows, scale=(1, 5))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "shop.graphcf"


def over_the_file(graph, path):
    journal.refit(graph, fit, path)


def elsewhere(graph, path):
    """With no knowledge of the model or its journal."""
    fit(graph).save(path)
    journal.LiveModel(path).close()


def as_a_draft(graph, path):
    journal.refit(graph, fit, draft := path.with_name("next.graphcf"), f"{path}.journal")
    draft.replace(path)
    journal.LiveModel(path).close()


def in_python(path, changes):
    (model := graphcf.load(path)).apply(changes)
    model.save(path)


def by_a_server(path, changes):
    journal.LiveModel(path).apply(changes)


def by_a_command_and_then_a_refit(path, changes):
    export = load_alone(path).graph
    journal.apply_to_file(path, changes)
    over_the_file(export, path)


@pytest.fixture(
    params=[
        (in_python, [over_the_file]),
        (by_a_server, [over_the_file]),
        (by_a_server, [elsewhere]),
        (by_a_server, [as_a_draft, elsewhere]),
        (journal.apply_to_file, [elsewhere, over_the_file]),
        (journal.apply_to_file, [over_the_file, elsewhere]),
        (by_a_command_and_then_a_refit, [elsewhere]),
    ],
    ids=lambda way: "-".join(step.__name__ for step in (way[0], *way[1])),
)
def after(request, path):
    """The graph after the first export, the changes, and each later export."""
    change, ways_to_fit = request.param

    def run(first, changes, *later):
        fit(first).save(path)
        change(path, changes)
        for graph, take in zip(later, cycle(ways_to_fit)):
            take(graph, path)
        return graphcf.load(path).graph

    return run


OLD = ("ada", "mug", 20, NOON - 30 * DAY)
TWO_MUGS = Event(user="ada", item="mug", amount=2, time=NOON)


@pytest.mark.parametrize(
    "new_rows",
    [
        [(50, NOON - DAY), (2, NOON + 90)],
        [(50, NOON - DAY)],
        [(50, NOON)],
        [(50, NOON - DAY), (2, NOON - DAY / 2)],  # a date with no time of day
        [(48, NOON - 2 * DAY), (2, NOON - DAY)],
    ],
)
def test_a_live_event_counts_once_whether_or_not_the_export_has_it(after, new_rows):
    export = counts(OLD, *[("ada", "mug", *row) for row in new_rows])
    assert after(counts(OLD), [TWO_MUGS], export, export).ratings_of("ada") == {"mug": 72}


@pytest.mark.parametrize(("totals", "expected"), [([72], 72), ([20], 22), ([20, 22, 22], 22)])
def test_with_no_times_the_growth_of_a_total_covers_it(after, totals, expected):
    exports = [counts(("ada", "mug", total)) for total in [20, *totals]]
    assert after(exports[0], [TWO_MUGS], *exports[1:]).ratings_of("ada") == {"mug": expected}


@pytest.mark.parametrize("hours", [-8, 1, 5.75, 13])
def test_an_export_in_local_time_covers_the_live_events(after, hours):
    times = [NOON + 41, NOON + 50 * 60 + 7, NOON + 3 * 3600]
    live = [Event(user="ada", item="mug", amount=2, time=at) for at in times]
    export = counts(OLD, *[("ada", "mug", 2, at // 60 * 60 + hours * 3600) for at in times])
    assert after(counts(OLD), live, export, export).ratings_of("ada") == {"mug": 26}


@pytest.mark.parametrize("minutes", [-67, -120, 60])
def test_a_purchase_at_another_time_of_day_is_another_event(after, minutes):
    export = counts(OLD, ("ada", "mug", 2, NOON + 60 * minutes))
    assert after(counts(OLD), [TWO_MUGS], export, export).ratings_of("ada") == {"mug": 24}


def test_one_exported_event_never_covers_two_live_ones(after):
    export = counts(OLD, ("ada", "mug", 2, NOON))
    assert after(counts(OLD), [TWO_MUGS] * 2, export, export).ratings_of("ada") == {"mug": 24}


@pytest.mark.parametrize(("total", "expected"), [(20, 5), (23, 8), (5, 5)])
def test_a_set_count_goes_on_from_there(after, total, expected):
    exports = [counts(("ada", "mug", 20)), *[counts(("ada", "mug", total))] * 2]
    graph = after(exports[0], [Rate("ada", "mug", 5)], *exports[1:])
    assert graph.ratings_of("ada") == {"mug": expected}


@pytest.mark.parametrize(("when", "expected"), [(60, 1), (-60, 5)])
def test_of_two_ratings_the_later_wins(after, when, expected):
    export = stars(("ada", "Up", 1, time.time() + when))
    graph = after(stars(("ada", "Up", 3, NOON)), [Rate("ada", "Up", 5)], export)
    assert graph.ratings_of("ada") == {"Up": expected}


@pytest.mark.parametrize(("exported", "expected"), [(3, 5), (1, 1)])
def test_with_no_times_a_rating_that_has_changed_is_the_later(after, exported, expected):
    graph = after(stars(("ada", "Up", 3)), [Rate("ada", "Up", 5)], stars(("ada", "Up", exported)))
    assert graph.ratings_of("ada") == {"Up": expected}


def test_a_removal_outlasts_the_exports_that_still_hold_the_pair(after):
    tea = ("ada", "tea", 1, NOON)
    export = counts(OLD, tea, ("ada", "mug", 2, NOON))
    first = counts(OLD, tea)
    graph = after(first, [TWO_MUGS, Unrate("ada", "mug")], first, export, export)
    assert graph.ratings_of("ada") == {"tea": 1}


def test_a_removal_waits_for_an_export_that_lags_and_then_retires(after, path):
    alien, up = ("ada", "Alien", 4, NOON - DAY), ("ada", "Up", 5, NOON)
    changes = [Rate("ada", "Up", 5, time=NOON), Unrate("ada", "Up", NOON + 600)]
    graph = after(stars(alien), changes, stars(alien), stars(alien), stars(alien, up))
    assert graph.ratings_of("ada") == {"Alien": 4}
    over_the_file(stars(alien, ("bo", "Up", 3, NOON + 2 * DAY)), path)
    elsewhere(stars(alien, up), path)
    assert len(graphcf.load(path).graph.live) == 0


@pytest.mark.parametrize("date", [(), (NOON - DAY,)])
@pytest.mark.parametrize(
    "misclick", [Unrate("ada", "Up", NOON + 9), Rate("ada", "Up", 1, {}, NOON + 9)]
)
def test_an_undo_after_a_refit_brings_back_the_live_rating(after, path, misclick, date):
    export = stars(("ada", "Alien", 4, *date))
    after(export, [Rate("ada", "Up", 5, time=NOON), misclick], export)
    by_a_server(path, [Undo("ada", "Up", misclick.time)])
    over_the_file(export, path)
    assert graphcf.load(path).graph.ratings_of("ada") == {"Alien": 4, "Up": 5}


def test_a_change_that_does_not_fit_the_next_export_is_kept_as_near_as_can_be(after):
    first = RatingGraph.from_edges([("ada", "7", 0.5), ("ada", "POST", 5)])
    graph = after(first, [Rate("bo", "7", 0.5), Rate("bo", "POST", 4)], stars(("ada", 7, 2)))
    assert {str(item): value for item, value in graph.ratings_of("bo").items()} == {
        "7": 1,
        "POST": 4,
    }


def test_the_owners_rules_last(after):
    changes = [Hide(("tea", "later")), Ignore(("POST",)), SetItems({"new": {"title": "Jug"}})]
    export = counts(OLD, ("ada", "POST", 1, NOON))
    graph = after(counts(OLD), changes, export, export)
    assert (graph.hidden, graph.ignored, graph.title("new")) == (("later", "tea"), ("POST",), "Jug")
    assert graph.weights.toarray()[0, graph.items.index("POST")] == 0


@pytest.mark.parametrize(
    ("stocks", "expected"), [([9, 9], 0), ([9, 4], 4), ([4, 9], 9), ([9, 4, 9], 9)]
)
def test_a_set_attribute_holds_until_the_catalogue_changes(after, stocks, expected):
    exports = [counts(OLD).with_items({"mug": {"stock": stock}}) for stock in [9, *stocks]]
    graph = after(exports[0], [SetItems({"mug": {"stock": 0, "new": True}})], *exports[1:])
    assert graph.item_attributes["mug"] == {"stock": expected, "new": True}


def test_a_rule_that_was_taken_back_stays_so(after):
    changes = [
        Hide(("tea", "mug")),
        Ignore(("jam",)),
        Hide(("tea",), False),
        Ignore(("jam",), False),
    ]
    graph = after(counts(OLD), changes, counts(OLD), counts(OLD))
    assert (graph.hidden, graph.ignored) == (("mug",), ())


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_fresh_fit_keeps_events_and_no_rules(path, is_lost):
    fit(counts(OLD)).save(path)
    by_a_server(path, [TWO_MUGS, Hide(("mug",)), SetItems({"jug": {}})])
    if is_lost:
        path.unlink()
    for model in (journal.refit(counts(OLD), fit, path, fresh=True), graphcf.load(path)):
        assert (model.graph.ratings_of("ada"), model.hidden) == ({"mug": 22}, [])
    elsewhere(counts(OLD), path)
    graph = graphcf.load(path).graph
    assert (graph.ratings_of("ada"), graph.hidden, list(graph.items)) == ({"mug": 22}, (), ["mug"])


def test_a_fit_says_what_a_journal_without_its_model_brought(path):
    fit(counts(OLD)).save(path)
    journal.apply_to_file(path, [Hide(("mug",))])
    path.unlink()
    model = journal.refit(counts(OLD), fit, path)
    assert model.hidden == ["mug"]
    assert "hidden, ignored or set in shop.graphcf.journal" in model.graph.notes[-1]


def test_a_refit_says_that_it_left_out_a_forgotten_user(path):
    export = counts(OLD, ("zelda", "mug", 1, NOON))
    fit(export).save(path)
    journal.apply_to_file(path, [Forget("zelda")])
    notes = journal.refit(export, fit, path).graph.notes
    assert notes[-1] == "Left out 1 forgotten user whom the data still holds."


def test_going_back_to_an_older_file_loses_no_change(path):
    fit(counts(OLD)).save(path)
    journal.apply_to_file(path, [TWO_MUGS, Hide(("tea",))])
    over_the_file(counts(OLD), path)
    monday, server = path.read_bytes(), journal.LiveModel(path)
    server.apply([Event(user="ada", item="jam"), Hide(("tea",), False), Hide(("jug",))])
    over_the_file(counts(OLD, ("ada", "mug", 2, NOON)), path)

    path.write_bytes(monday)
    assert server.reload()
    refitted = journal.refit(counts(OLD, ("ada", "mug", 2, NOON)), fit, path)
    for model in (server.current(), refitted):
        assert (model.graph.ratings_of("ada"), model.hidden) == ({"jam": 1, "mug": 22}, ["jug"])


def test_a_refit_that_is_not_told_of_the_journal_counts_nothing_twice(path):
    fit(counts(OLD)).save(path)
    server = journal.LiveModel(path, own := path.with_name("events"))
    server.apply([TWO_MUGS, TWO_MUGS])
    journal.refit(counts(OLD), fit, path, own)
    server.apply([TWO_MUGS, Event(user="ada", item="mug", amount=5, time=NOON + DAY)])
    over_the_file(counts(OLD, ("ada", "mug", 5, NOON + DAY)), path)
    assert server.reload()
    assert server.current().graph.ratings_of("ada") == {"mug": 31}


def test_a_removal_outlasts_the_events_that_only_the_file_holds(path):
    (model := fit(counts(OLD))).record("ada", "tea")
    model.save(path)
    by_a_server(path, [Unrate("ada", "tea")])
    for _ in range(2):
        assert journal.LiveModel(path).current().graph.ratings_of("ada") == {"mug": 20}


def test_a_command_on_a_draft_holds_when_the_draft_is_served(path):
    fit(counts(OLD)).save(path)
    journal.apply_to_file(path, [TWO_MUGS, Hide(("mug",))])
    journal.refit(counts(OLD), fit, draft := path.with_name("next.graphcf"), f"{path}.journal")
    journal.apply_to_file(draft, [Hide(("mug",), False)])
    draft.replace(path)
    model = journal.LiveModel(path).current()
    assert (model.graph.ratings_of("ada"), model.hidden) == ({"mug": 22}, [])


def test_an_event_from_during_a_fit_is_not_taken_for_one_that_its_export_has(path):
    fit(counts(("ada", "mug", 20))).save(path)
    by_a_server(path, [TWO_MUGS])
    export, late = counts(("ada", "mug", 22)), Event(user="ada", item="mug")
    journal.refit(export, lambda graph: by_a_server(path, [late]) or fit(graph), path)
    elsewhere(export, path)
    assert graphcf.load(path).graph.ratings_of("ada") == {"mug": 23}


def test_a_retry_after_the_refit_still_counts_once(path):
    event = Event(user="ada", item="mug", amount=2, id="e1")
    fit(counts(("ada", "mug", 20))).save(path)
    journal.apply_to_file(path, [event])
    journal.refit(counts(("ada", "mug", 22)), fit, path)
    assert journal.apply_to_file(path, [event]).graph.ratings_of("ada") == {"mug": 22}


def test_a_model_that_is_fitted_on_itself_keeps_each_event_once(path):
    fit(counts(OLD)).save(path)
    server = journal.LiveModel(path)
    server.apply([TWO_MUGS])
    graph = graphcf.load(path).graph
    server.apply([TWO_MUGS])
    journal.refit(graph, fit, path)
    graphcf.load(path).save(path)
    assert graphcf.load(path).graph.ratings_of("ada") == {"mug": 24}


def test_a_fit_to_another_file_leaves_the_journal_until_that_file_is_served(path):
    fit(counts(OLD)).save(path)
    server, draft = journal.LiveModel(path), path.with_name("next.graphcf")
    for night in (1, 2):
        server.apply([TWO_MUGS])
        journal.refit(counts(OLD), fit, draft, journal=f"{path}.journal")
        assert graphcf.load(path).graph.ratings_of("ada") == {"mug": 20 + 2 * night}
        draft.replace(path)
        assert server.reload()
        assert server.current().graph.ratings_of("ada") == {"mug": 20 + 2 * night}


def test_ids_keep_their_type_when_one_of_another_appears(path):
    fit(counts((17850, 12, 1), (2, "mug", 1))).save(path)
    frame = pd.DataFrame({"user": ["17850.0", "guest"], "item": [12, 13]})
    graph = journal.refit(RatingGraph.from_frame(frame), fit, path).graph
    assert (set(graph.users), graph.ratings_of(17850)) == ({17850, "guest"}, {"12": 1})


@pytest.mark.parametrize("take", [over_the_file, elsewhere, as_a_draft])
def test_a_forgotten_user_stays_out_for_as_long_as_exports_hold_them(after, path, take):
    export = counts(OLD, ("zelda", "mug", 1, NOON))
    after(export, [Event(user="zelda", item="tea", id="order-of-hers")])
    by_a_server(path, [Forget("zelda")])
    for _ in range(3):
        take(export, path)
        assert list(graphcf.load(path).graph.users) == ["ada"]
    take(counts(OLD), path)
    assert b"forgotten" not in path.with_suffix(".graphcf.store").read_bytes()


def event(amount=1, time=float("nan"), **more):
    return Event(user="ada", item="mug", amount=amount, time=time, **more)


@pytest.mark.parametrize(
    ("stored", "arriving", "new"),
    [
        ([event(6, NOON)], [event(1, NOON + DAY)], [1]),
        ([event(6, NOON)], [event(6, NOON), event(6, NOON)], [6]),
        ([event(6, NOON, id=1)], [event(7, NOON + DAY, id="1")], []),
        ([event(6, NOON, id=1)], [event(6, NOON, id=2)], [6]),
        ([event(6, basket=1)], [event(6, basket=1), event(-6, basket=1)], [-6]),
        ([event(6), event(2)], [event(11)], [3]),
    ],
)
def test_an_import_adds_only_what_is_new(stored, arriving, new):
    found = match(stored, [], arriving, graphcf.graph.Feedback("counts"))
    assert [one.amount for one in found.new] == new
