import json
import pickle
import subprocess
import sys
from html.parser import HTMLParser
from itertools import cycle, islice

import pytest

from graphcf import InputError, ItemKNN, RatingGraph, evaluate
from tests.graphs import edges

MARKUP = '<img src="x" onerror=alert(1)> & </svg><script>'


@pytest.fixture(scope="module")
def report(parts):
    return evaluate({MARKUP: "item-knn", "walk": "pagerank"}, *parts)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, value in attributes if not value.startswith("#")}

    def handle_data(self, text):
        self.texts.append(text)


def test_rows_are_found_by_place_or_label(report):
    assert report["walk"] is report[1] and len(report[:2]) == 2
    with pytest.raises(KeyError, match="did you mean 'walk'"):
        report["wal"]
    with pytest.raises(AttributeError, match="did you mean 'ndcg'"):
        _ = report[0].ncdg
    with pytest.raises(InputError, match="walk has no interval"):
        report[0].minus(report[1], "rmse")
    assert str(pickle.loads(pickle.dumps(report))) == str(report)


def test_text_json_and_frame_hold_the_same_figures(report):
    objects, frame = json.loads(report.to_json()), report.to_frame()
    assert [one["method"] for one in objects] == ["item-knn", "pagerank", "popular"]
    assert [one["ndcg"] for one in objects] == [row.ndcg for row in report] == list(frame.ndcg)
    assert objects[1]["rmse"] is None
    assert objects[2]["gaps"]["rmse"]["low"] == frame.rmse_gap_low[2]
    assert objects[0]["intervals"]["ndcg"]["high"] == frame.ndcg_high[0]
    assert f"{report[0].rmse:.4f}" in str(report) and f"{report[0].users} users" in str(report)


def test_the_page_fetches_nothing_and_keeps_text_as_text(report, tmp_path):
    report.to_html(tmp_path / "report.html", title=MARKUP)
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert page.tags.count("figure") == 5
    assert not {"script", "img", "link"} & set(page.tags)
    assert not {"src", "href", "xlink:href", "onerror"} & page.attributes
    assert {MARKUP, f"{report[0].ndcg:.4f}"} <= set(page.texts)


def test_the_verdict_comes_first_and_names_the_winner_and_its_lead(parts):
    report = evaluate("item-knn", *parts, task="ranking", at=5)
    ours, baseline = report
    assert ours.minus(baseline, "ndcg").low > 0
    assert str(report).splitlines()[0] == (
        f"For lists, ship item-knn: its NDCG@5 of {ours.ndcg:.4f} is "
        f"{ours.ndcg / baseline.ndcg - 1:.1%} above that of popular, which is beyond chance."
    )


def test_a_close_call_is_called_so_and_the_baseline_is_still_compared(parts):
    report = evaluate({"one": ItemKNN(links=30), "two": ItemKNN(links=15)}, *parts, task="ranking")
    gap = report[0].minus(report[1], "ndcg")
    assert gap.low < 0 < gap.high
    assert "may be chance, and" in report.verdict
    assert report.verdict.endswith("that of popular, which is beyond chance.")


def test_a_lower_error_wins(parts):
    report = evaluate("item-knn", *parts, task="rating")
    assert report[0].rmse < report[1].rmse
    assert report.verdict.startswith("For predicted ratings, ship item-knn")
    assert "below that of popular" in report.verdict and "RMSE ↓" in str(report)


def test_a_baseline_that_wins_is_named_and_one_user_proves_nothing():
    train = edges("a{x} b{x,y} c{z} d{z}")
    verdict = evaluate("item-knn", train, [("a", "z")], at=1).verdict
    assert "ship the baseline popular" in verdict and "so few users may be chance" in verdict


def test_the_page_says_what_was_held_out_and_how_the_data_was_read(graph, tmp_path):
    frame = graph.to_frame()
    frame["date"] = list(islice(cycle(["2024-01-05", "2024-02-01", "2024-03-09"]), len(frame)))
    frame.to_csv(tmp_path / "ratings.csv", index=False)
    read = RatingGraph.read(tmp_path / "ratings.csv")
    report = evaluate("item-knn", read, cut="2024-02-15", task="ranking")
    texts = [text.strip() for text in Page(report.to_html()).texts]
    late = frame[frame.date > "2024-02-15"]
    size = f"{len(late)} ratings of {late.user.nunique()} users"
    assert f"Test part: {size}, 2024-03-09 to 2024-03-09." in texts
    assert read.notes and set(read.notes) <= set(texts)
    assert texts.index(report.verdict) < texts.index("NDCG ↑")
    for baseline in report[1:]:
        assert f"{baseline.label}: {report[0].ndcg - baseline.ndcg:+.4f}" in texts


def test_only_the_page_needs_matplotlib():
    program = "import sys, graphcf.evaluation; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
