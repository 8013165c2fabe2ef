"""Whatever the memory, the same graph and the same model."""

import mmap
import resource
import signal
import time
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import graphcf
from benchmarks.synthetic import write_events
from graphcf import RatingGraph, memory, progress, sparse, spill
from graphcf.cli import main
from graphcf.events.columns import DictionaryColumn
from graphcf.graph import imports
from graphcf.graph.edits import fold_of
from graphcf.packed import PackedIds
from graphcf.read import table
from graphcf.read.formats import delimited, frames

TINY = 300 * memory.BYTES_PER_EVENT  # 300 events at a time
TYPES = {"view": 0.5, "purchase": 0.4, "return": 0.05, "dislike": 0.02, "impression": 0.03}


@pytest.fixture
def in_pieces(monkeypatch):
    def cut():
        monkeypatch.setattr(table, "PIECE_ROWS", 400)
        monkeypatch.setattr(frames, "BATCH_ROWS", 250)
        monkeypatch.setattr(delimited, "BLOCK", 16_000)
        return memory.limited(TINY)

    return cut


def shop(seed=0, size=1500, text=False, users=400):
    """Orders and views, with guests, returns, repeated pairs, repeated ids and empty cells."""
    rng = np.random.default_rng(seed)
    order = rng.integers(0, size // 3, size)
    owner = (rng.pareto(1, size // 3) * 40).astype(int) % users * 7 - 50 * seed + 1000
    frame = pd.DataFrame(
        {
            "user": pd.array(np.where(order % 4 == 0, None, owner[order]), "Int64"),
            "item": (rng.pareto(1, size) * 4).astype(int) % (60 + seed),
            "event": rng.choice(list(TYPES), size, p=list(TYPES.values())),
            "time": 1_700_000_000 + order * 3600 + seed * 10**6,
            "order_id": order + 300 * seed,
            "event_id": rng.integers(0, 5, size) + order * 5,
        }
    )
    if text:
        frame["user"] = frame.user.map(lambda user: f"Zoë{user:.0f}", na_action="ignore")
        frame["order_id"] = [f"C{n}" if n % 9 == 0 else str(n) for n in frame.order_id]
    return frame


def stars(seed=0, size=1500):
    rng = np.random.default_rng(seed)
    columns = {"user": 300, "item": 40, "rating": 5, "day": 2}
    return pd.DataFrame({name: rng.integers(1, top + 1, size) for name, top in columns.items()})


def facts(graph):
    baskets, edges = graph.basket_index, slice(None)
    arrays = [*graph.rows, graph.weights.data, graph.occasions_at(edges), *vars(baskets).values()]
    return {
        "ids": (list(graph.users), list(graph.items), graph.users.order.tolist()),
        "events": graph.events.astype(str).to_numpy().tolist(),
        "edges": (graph.to_frame().astype(str).to_numpy().tolist(), graph.types_at(edges)),
        "arrays": [array.tolist() for array in arrays],
        "rest": (graph.feedback, graph.notes, graph.contexts, dict(graph.catalogue)),
    }


def is_mapped(array):
    while isinstance(array, np.ndarray | memoryview):
        array = array.base if isinstance(array, np.ndarray) else array.obj
    return isinstance(array, mmap.mmap)


@pytest.mark.parametrize(
    ("frame", "name", "options"),
    [
        (shop(), "events.parquet", {"id": "event_id"}),
        (shop(text=True), "events.csv", {"id": "event_id"}),
        (
            shop().fillna({"user": 0}).assign(title=lambda f: "t" + (f.time % 7).astype(str)),
            "events.csv",
            {},
        ),
        (stars(), "stars.csv", {"context": "day"}),
        (stars().drop_duplicates(["user", "item"])[["user", "item"]], "pairs.parquet", {}),
    ],
    ids=["numbers", "text", "guest 0 and titles", "contexts", "plain"],
)
def test_many_partitions_read_as_one(frame, name, options, in_pieces, tmp_path):
    path = tmp_path / name
    frame.to_csv(path, index=False) if path.suffix == ".csv" else frame.to_parquet(path)
    whole = facts(RatingGraph.read(path, **options))
    with in_pieces():
        graph = RatingGraph.read(path, **options)
        assert facts(graph) == whole
        parts = list(graph.partitions())
    assert len(parts) > 3
    assert isinstance(graph.users.labels, PackedIds)
    rows = [(user, part.ratings_of(user)) for _, part in parts for user in part.users]
    assert rows == [(user, graph.ratings_of(user)) for user in graph.users]


def test_a_later_piece_tells_what_the_first_cannot(in_pieces, tmp_path):
    """Days after the 12th, a text among numbers, and positions that alone would pass for dates."""
    rows = range(3000)
    frame = pd.DataFrame({"user": [n % 50 for n in rows], "item": [*rows[:-1], "A1"]})
    dated = frame.assign(date=[f"{1 + n // 200:02}/03/2024" for n in rows])
    dated.to_csv(tmp_path / "dated.csv", index=False)
    with in_pieces():
        graph = RatingGraph.read(tmp_path / "dated.csv")
        ordered = RatingGraph.of(frame.astype(str).assign(time=[40_000 + 10 * n for n in rows]))
        dated.assign(date=[*dated.date[:-1], "soon"]).to_csv(tmp_path / "bad.csv", index=False)
        with pytest.raises(graphcf.InputError, match="line 3001: 'soon'"):
            RatingGraph.read(tmp_path / "bad.csv")
    assert graph.times.min() == pd.Timestamp("2024-03-01").timestamp()
    assert set(graph.items) == set(map(str, frame.item))
    assert (ordered.times.min(), ordered.times.max()) == (40_000, 69_990)


@pytest.mark.parametrize("text", [False, True])
def test_the_next_nights_are_the_same_in_partitions(text, in_pieces, tmp_path):
    def nights(path):
        first, day = shop(text=text), shop(1, 400, text)
        known = first.user.dropna().unique().tolist()
        graphcf.refit(first, path, "popular")
        model = graphcf.load(path)
        model.record("newcomer", 3, time=1_701_000_000, basket="B1")
        model.record(known[0], 999, time=1_701_000_000, basket=5)
        model.merge(known[1], into=known[2])
        model.forget(known[3])
        model.save(path)
        found = [facts(graphcf.load(path).graph)]
        found.append(facts(graphcf.refit(pd.concat([day, first[:50]]), path, add=True).graph))
        days = (time.time() - 1_700_500_000) / 86_400 - 0.01  # between two orders
        graphcf.refit(pd.concat([first, day]), path, retain=days)
        return [*found, facts((model := graphcf.load(path)).graph), str(model.recommend(known[2]))]

    whole = nights(tmp_path / "whole.graphcf")
    with in_pieces():
        assert nights(tmp_path / "parts.graphcf") == whole


def test_the_timeline_has_the_events_that_the_fold_counts():
    for graph in (RatingGraph.of(shop()), RatingGraph.of(stars().assign(time=shop().time))):
        graph = graph.without_rating(graph.users[0], graph.items[graph.rows.indices[0]])
        events, found = fold_of(graph, graph.history, graph.live)
        columns = (events.users, events.times, events.items)
        expected = sorted(zip(*(column[found.counted].tolist() for column in columns), strict=True))
        timeline = graph.timeline()
        users = np.repeat(np.arange(len(graph.users)), np.diff(timeline.indptr))
        assert list(zip(users, timeline.times, timeline.items, strict=True)) == expected


def test_a_label_is_its_text():
    assert DictionaryColumn.of([7, "7", None, "a"]).codes.tolist() == [0, 0, -1, 1]


def test_large_arrays_lie_in_files_that_have_no_names(tmp_path):
    with memory.limited(TINY, beside=tmp_path / "model.graphcf"):
        graph = RatingGraph.of(shop(size=6000))
        assert not is_mapped(spill.zeros(10))
        assert is_mapped(spill.zeros((100, 100)))
    assert all(map(is_mapped, (graph.history.users, graph.history.times, graph.rows.data)))
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_one_line(tmp_path):
    shop(size=6000).to_parquet(tmp_path / "events.parquet")
    before, handler = (
        resource.getrlimit(resource.RLIMIT_FSIZE),
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, before[1]))
    try:
        with pytest.raises(graphcf.TooLargeError) as refusal:
            graphcf.refit(tmp_path / "events.parquet", tmp_path / "m.graphcf", memory=TINY)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)
    assert (
        str(refusal.value)
        == f"cannot keep in {tmp_path} what does not fit in memory: File too large"
    )
    assert [path.name for path in tmp_path.iterdir()] == ["events.parquet"]


@pytest.mark.parametrize("size", ["4", "lots", "-1G", 0, 4.0])
def test_memory_needs_a_unit(size):
    with pytest.raises(graphcf.InputError, match="memory is a size such as 4G"):
        RatingGraph.read("events.csv", memory=size)


def test_long_work_is_logged(caplog, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_APART", 0)
    with caplog.at_level("INFO", "graphcf"):
        RatingGraph.of(shop(), memory=TINY)
    assert "Folding: 100%" in caplog.messages


def test_running_out_of_memory_is_one_line(monkeypatch, capsys, tmp_path):
    shop().to_csv(tmp_path / "events.csv", index=False)
    monkeypatch.setattr("graphcf.graph.building.folded", lambda _: np.empty(2**60, np.uint8))
    assert main(["fit", str(tmp_path / "events.csv"), "-o", str(tmp_path / "m.graphcf")]) == 2
    assert capsys.readouterr().err.startswith("graphcf: there is not enough memory")


def test_no_step_takes_memory_for_each_event(tmp_path):
    """Nor for each user, much. Traced are NumPy's arrays and Python's objects, and no files."""

    def peak(events):
        path = write_events(tmp_path / f"{events}.parquet", events // 10, 500, events)
        tracemalloc.start()
        try:
            with memory.limited(5000 * memory.BYTES_PER_EVENT):
                graph = imports.adding(RatingGraph.read(path), RatingGraph.read(day)).in_id_order()
                assert len(graph.basket_index)
                return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    day = write_events(tmp_path / "day.parquet", 30_000, 500, 1000, range(365, 366))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table, "PIECE_ROWS", 20_000)
        patch.setattr(frames, "BATCH_ROWS", 20_000)
        RatingGraph.read(day)  # for its imports
        assert peak(200_000) - peak(50_000) < 10 * 150_000


def test_an_evaluation_judges_a_sample_of_very_many_users(in_pieces, monkeypatch):
    def report():
        return graphcf.evaluate("popular", shop(size=3000), split="time", repeats=True)

    assert not any("Judged a random" in note for note in report().notes)
    monkeypatch.setattr("graphcf.evaluation.holdout.MOST_USERS", 30)
    sampled = report()
    assert any(note.startswith("Judged a random 30 of the") for note in sampled.notes)
    assert sum(sampled[0][name] for name in ("users", "new_users", "skipped_users")) == 30
    with in_pieces():
        assert str(report()) == str(sampled)


def test_a_snapshot_that_is_too_large_to_map_for_writing_gives_the_same_lists(tmp_path):
    model = graphcf.ItemKNN().fit(shop())
    model.record("newcomer", 3)
    model.save(path := tmp_path / "shop.graphcf")
    with memory.limited(100 * memory.BYTES_PER_EVENT):
        mapped = graphcf.load(path)
        assert not mapped.graph.rows.data.flags.writeable
        assert mapped.recommend("newcomer") == model.recommend("newcomer")


def test_a_large_transpose_is_written_from_front_to_back(monkeypatch):
    """Written in the order of the rows, each of its pages would go to the disk again and again."""
    rng, written = np.random.default_rng(0), []
    dense = rng.random((900, 60)) * (rng.random((900, 60)) < 0.4)
    dense[:, 7] = dense[300:500] = 0

    class Watched(np.ndarray):
        def __setitem__(self, places, values):
            written.extend(np.unique(places // memory.partition_size()))
            super().__setitem__(places, values)

    def zeros(size, dtype):
        return np.zeros(size, dtype).view(Watched)

    monkeypatch.setattr(sparse, "BLOCK", 2000)
    monkeypatch.setattr(spill, "zeros", zeros)
    with memory.limited(TINY):
        found = sparse.transposed(csr_array(dense))
    assert written[-1] > 50
    assert written == sorted(written)
    assert np.array_equal(found.toarray(), dense.T)
