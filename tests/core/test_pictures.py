import re
from html import unescape
from xml.etree import ElementTree

import pytest

import graphcf
from graphcf.cli import main
from graphcf.model.explain.picture import AGAINST, FOR, MOST_LISTED, page_html, picture
from tests.datasets import ROOT
from tests.graphs import SAMPLE, as_edges, edges, random_ratings

MARKUP = '</text><script>alert("&")</script>\x01'


def texts(svg):
    return ["".join(text.itertext()) for text in ElementTree.fromstring(svg).findall(".//{*}text")]


def amounts(svg):
    return [float(t.replace("−", "-")) for t in texts(svg) if re.fullmatch(r"[+−][\d.]+", t)]


@pytest.mark.parametrize("method", [graphcf.ItemKNN, graphcf.UserKNN])
@pytest.mark.parametrize("task", ["ranking", "rating"])
@pytest.mark.parametrize("limit", [None, 2, 0])
def test_the_drawn_amounts_add_up_to_the_score(method, task, limit):
    why = method(task=task).fit(SAMPLE).explain("u00", 104, limit, task=task)
    assert why.score
    assert sum(amounts(picture(why))) == pytest.approx(why.score, abs=0.01)
    assert not re.search(r"u\d\d", picture(why))


def test_a_line_shows_the_size_and_the_sign_of_its_reason():
    why = graphcf.ItemKNN(task="rating").fit(SAMPLE).explain("u00", 104, 5, task="rating")
    drawn = ElementTree.fromstring(picture(why)).findall(".//{*}path")
    lines = [line for line in drawn if line.get("stroke") in (FOR, AGAINST)]
    terms = sorted((reason.contribution for reason in why.reasons), reverse=True)
    assert terms[0] > 0 > terms[-1]
    assert [line.get("stroke") for line in lines] == [FOR if t > 0 else AGAINST for t in terms]
    per_unit = [
        (float(line.get("stroke-width")) - 1.5) / abs(term)
        for line, term in zip(lines, terms, strict=True)
    ]
    assert per_unit == pytest.approx([per_unit[0]] * 5, rel=1e-3)


def test_a_longer_walk_shows_the_titles_that_it_passes():
    graph = graphcf.RatingGraph.from_edges(edges("me{x} p{x,y} q{y,z}"))
    model = graphcf.PageRank().fit(graph.with_items({"y": {"title": "On the way"}}))
    assert "On the way" in texts(picture(model.explain("me", "z")))


def test_titles_and_ids_stay_text():
    graph = graphcf.RatingGraph.from_edges([("a", MARKUP), ("b", MARKUP), ("b", "y")])
    model = graphcf.ItemKNN().fit(graph.with_items({"y": {"title": MARKUP}}))
    why, results = model.explain("a", "y"), model.recommend("a")
    assert ElementTree.fromstring(picture(why)).find(".//{*}script") is None
    for html in (
        why._repr_html_(),
        results._repr_html_(),
        results[0]._repr_html_(),
        page_html(why),
    ):
        assert "<svg" in html
        assert "<script" not in html
        assert MARKUP in unescape(html)


def test_a_long_title_is_cut_short_and_kept_in_the_tooltip():
    title = "A Very Long Title " * 20
    model = graphcf.ItemKNN().fit([("a", title), ("b", title), ("b", "y")])
    svg = picture(model.explain("a", "y"))
    assert max(map(len, texts(svg))) < 70
    assert any(text.startswith("A Very Long") and text.endswith("…") for text in texts(svg))
    assert f"<title>{title.strip()}" in svg


def test_a_notebook_shows_only_the_head_of_a_long_list():
    results = graphcf.ItemKNN().fit(as_edges(random_ratings(9, 90))).recommend(0, 40)
    assert results._repr_html_().count("<svg") == MOST_LISTED
    assert f"{40 - MOST_LISTED} more" in results._repr_html_()


def test_the_command_prints_a_page_that_needs_nothing_else(capsys):
    ratings = str(ROOT / "examples" / "ratings.csv")
    options = ["--method", "item-knn", "--user", "ada", "--item", "Solaris", "--html"]
    assert main(["explain", ratings, *options]) == 0
    page = capsys.readouterr().out
    assert page.startswith("<!doctype html>")
    assert {"You", "Alien", "Solaris"} <= set(texts(re.search("<svg.*</svg>", page, re.S)[0]))
    assert not re.search("src=|href=|url\\(", page)
