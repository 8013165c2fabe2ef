"""The page, in a real browser."""

import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright
from starlette.responses import HTMLResponse

import graphcf
from graphcf.server.app import create_app
from tests.datasets import unavailable
from tests.graphs import edges
from tests.server.hosts import in_a_thread, in_memory

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
MARKUP = '<img src=x onerror="document.title=1"></svg><script>document.title=2</script>'

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    if not (path := next(found, None)):
        unavailable("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a service's page, and fails on a script error or a request to anywhere else."""
    faults = []
    with ExitStack() as stack:

        def open_page(service, path="/", **options):
            address = stack.enter_context(in_a_thread(create_app(service, **options)))
            page = stack.enter_context(browser.new_page())
            page.on("pageerror", lambda error: faults.append(error))
            here = (address, "data:")
            page.on("request", lambda sent: sent.url.startswith(here) or faults.append(sent.url))
            page.goto(address + path)
            return page

        yield open_page
    assert not faults


def test_a_user_sees_reasons_rates_and_watches_the_list_change(visit, service):
    page = visit(service)
    page.get_by_label("User").fill("ada")
    page.keyboard.press("Enter")
    before = service.model().recommend("ada")
    expect(page.locator("#list .quiet")).to_have_text([one.sentence for one in before])
    page.locator("#list .open").nth(1).click()
    expect(page.locator("#list li").nth(1).locator("svg")).to_contain_text(before[1].item)

    page.get_by_placeholder("Search titles").fill("pony")
    page.locator("#found").get_by_label("Ponyo: 5").click()
    expect(page.locator("#rated")).to_contain_text("Ponyo")
    after = [one.item for one in service.model().recommend("ada")]
    assert after != [one.item for one in before]
    expect(page.locator("#list b")).to_have_text(after)
    page.locator("#rated").get_by_label("Ponyo: remove").click()
    expect(page.locator("#list b")).to_have_text([one.item for one in before])


def test_a_visitor_gets_a_list_and_stores_nothing(visit, service, tmp_path):
    page = visit(service)
    page.get_by_placeholder("Search titles").fill("heat")
    page.locator("#found").get_by_label("Heat: 5").click()
    expect(page.locator("figure")).to_contain_text("Heat")
    assert not (tmp_path / "journal").exists()


def test_markup_stays_text_and_long_ids_keep_their_digits(visit, tmp_path):
    first = 2**60 + 1
    bought = [(user, first + int(item)) for user, item in edges("a{0} b{0,1} c{0,1,2}")]
    titles = {first + at: {"title": f"{MARKUP}{at}"} for at in range(3)}
    graph = graphcf.RatingGraph.from_edges(bought).with_items(titles)
    service = in_memory(graphcf.ItemKNN().fit(graph), tmp_path)
    page = visit(service, "/#user=a")
    page.get_by_placeholder("Search titles").fill("<img")
    for place in ("#found", "#rated", "#list b >> nth=0", "figure"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    assert page.locator("main img, main script").count() == 0
    assert page.title() == "graphcf"
    page.locator("#list").get_by_text("Add").first.click()
    expect(page.locator("#rated li")).to_have_count(2)
    assert list(service.model().graph.ratings_of("a")) == [first, first + 1]


def test_the_page_asks_for_the_token_and_offers_users_if_allowed(visit, service):
    page = visit(service, token="sesame", show_users=True)
    for token in ("wrong", "sesame"):
        page.get_by_label("token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_be_visible(visible=token == "wrong")
    page.get_by_label("User").fill("AD")
    expect(page.locator("#users option")).to_have_count(1)
    expect(page.locator("#users option")).to_have_attribute("value", "ada")


def test_the_api_documentation_works_offline(visit, service):
    expect(visit(service, "/docs").locator("body")).to_contain_text("/recommend")


def test_a_page_from_elsewhere_can_neither_read_nor_write(browser, service):
    attempts = """async (address) => {
        const body = JSON.stringify({user: "ada", item: "Moon"});
        const headers = {"Content-Type": "application/json"};
        const replies = await Promise.allSettled([
            fetch(`${address}/ratings?user=ada`),
            fetch(`${address}/rate`, {method: "POST", body, headers}),
            fetch(`${address}/rate`, {method: "POST", body: new Blob([body]), mode: "no-cors"}),
        ]);
        return replies.map((reply) => Boolean(reply.value?.ok));
    }"""
    with (
        in_a_thread(create_app(service)) as address,
        in_a_thread(HTMLResponse("<p>Another site")) as elsewhere,
        browser.new_page() as page,
    ):
        page.goto(elsewhere)
        assert page.evaluate(attempts, address) == [False, False, False]
        assert "Moon" not in service.model().graph.ratings_of("ada")
        page.goto(address)
        assert page.evaluate(attempts, address) == [True, True, False]
