import json
import pickle
from html.parser import HTMLParser

import pytest

from graphcf import InputError, evaluate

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
        self.attributes |= dict(attributes).keys()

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
    assert not {"src", "href", "onerror"} & page.attributes
    assert {MARKUP, f"{report[0].ndcg:.4f}"} <= set(page.texts)
