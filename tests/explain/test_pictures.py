import re
from html import unescape
from xml.etree import ElementTree

import pytest

import graphcf
from graphcf.cli import main
from graphcf.model.explain.picture import AGAINST, FOR, MOST_LISTED, page_html, picture
from tests.datasets import ROOT
from tests.graphs import SAMPLE, as_edges, random_ratings

MARKUP = '</text><script>alert("&")</script>\x01'


def texts(svg):
    return ["".join(text.itertext()) for text in ElementTree.fromstring(svg).findall(".//{*}text")]


def labels(svg, pattern):
    found = (text for text in texts(svg) if re.fullmatch(pattern, text))
    return [float(text.replace("−", "-").removesuffix("%")) for text in found]


def bands(svg):
    paths = ElementTree.fromstring(svg).findall(".//{*}path")
    signs = {FOR: 1, AGAINST: -1}
    drawn = [path for path in paths if path.get("stroke") in signs]
    return [signs[path.get("stroke")] * float(path.get("stroke-width")) for path in drawn]


@pytest.mark.parametrize("method", [graphcf.ItemKNN, graphcf.UserKNN, graphcf.PageRank])
@pytest.mark.parametrize("limit", [None, 2, 0])
def test_the_shares_of_a_score_add_up(method, limit):
    svg = picture(method().fit(SAMPLE).explain("u00", 104, limit))
    assert sum(labels(svg, r"−?[\d.]+%")) == pytest.approx(100, abs=3)
    assert not re.search(r"u\d\d|\de[-−]", " ".join(texts(svg)))


@pytest.mark.parametrize("method", [graphcf.ItemKNN, graphcf.UserKNN])
@pytest.mark.parametrize("limit", [None, 0])
def test_the_start_and_the_changes_add_up_to_the_prediction(method, limit):
    why = method(task="rating").fit(SAMPLE).explain("u00", 104, limit, task="rating")
    assert sum(labels(picture(why), r"[+−]?\d+\.\d\d")) == pytest.approx(why.score, abs=0.04)


def test_a_band_shows_the_size_and_the_sign_of_its_reason():
    why = graphcf.ItemKNN(task="rating").fit(SAMPLE).explain("u00", 104, 5, task="rating")
    terms = [*(reason.contribution for reason in why.reasons), why.remainder]
    assert max(terms) > 0 > min(terms)
    per_unit = [width / term for width, term in zip(bands(picture(why)), terms, strict=True)]
    assert per_unit == pytest.approx([abs(per_unit[0])] * 6, rel=1e-2)


def test_the_remainder_is_drawn_in_proportion_with_its_count():
    model = graphcf.PageRank().fit(SAMPLE)
    why, everything = model.explain("u00", 104, 1), model.explain("u00", 104).reasons
    leading, rest = bands(picture(why))
    assert rest / leading == pytest.approx(why.remainder / why.reasons[0].contribution, rel=1e-2)
    assert f"{len(everything) - 1} other reasons" in texts(picture(why))


def test_a_walk_gives_the_number_of_its_paths_and_the_titles_that_it_passes():
    others = [(user, item) for user in range(120) for item in "xy"]
    graph = graphcf.RatingGraph.from_edges([*others, (-1, "x"), (-2, "y"), (-2, "z")])
    model = graphcf.PageRank().fit(graph.with_items({"y": {"title": "On the way"}}))
    assert {"120 shortest paths", "via On the way"} <= set(texts(picture(model.explain(-1, "z"))))


def test_text_is_legible_on_a_phone():
    root = ElementTree.fromstring(picture(graphcf.ItemKNN().fit(SAMPLE).explain("u00", 104)))
    scale = (390 - 32) / float(root.get("viewBox").split()[2])
    assert min(float(one.get("font-size", 99)) for one in root.iter()) * scale > 11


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


def test_a_picture_names_the_item_that_follows_and_the_trend_of_its_sentence():
    graph = graphcf.RatingGraph.read(ROOT / "examples" / "shop" / "orders.csv")
    model = graphcf.Ridge(trend=0.75, popular=0).fit(graph)
    rising = following = 0
    for user in graph.users[:8]:
        for result in model.recommend(user):
            drawn = " ".join(texts(picture(result.breakdown())))
            assert ("is rising" in drawn) == ("is rising" in result.sentence)
            assert "comes after" not in result.sentence or f"followed by {result.item}" in drawn
            rising += "is rising" in drawn
            following += "comes after" in result.sentence
    assert rising and following
