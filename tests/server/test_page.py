"""The page, in a real browser."""

import os
import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from starlette.responses import HTMLResponse

import graphcf
from graphcf.events.changes import Event, Rate
from graphcf.server.app import create_app
from tests.datasets import ROOT, unavailable
from tests.graphs import edges
from tests.server.conftest import TITLES
from tests.server.hosts import behind_nginx, in_a_thread, in_memory

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
AXE = Path(os.environ.get("AXE_CORE", ROOT / ".venv/node_modules/axe-core/axe.min.js"))
MARKUP = '<img src=x onerror="document.title=1"></svg><script>document.title=2</script>'
PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    if not (path := next(found, None)):
        unavailable("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="module")
def address(shared):
    with in_a_thread(create_app(shared)) as address:
        yield address


@pytest.fixture
def visit(browser):
    """Opens a page, and fails on a script error or a request to anywhere else."""
    faults = []
    with ExitStack() as stack:

        def open_page(address, path="/", **device):
            page = stack.enter_context(browser.new_page(**device))
            page.on("pageerror", lambda error: faults.append(error))
            here = (address, "data:")
            page.on("request", lambda sent: sent.url.startswith(here) or faults.append(sent.url))
            page.goto(address + path)
            return page

        yield open_page
    assert not faults


def serious_faults(page):
    """What axe finds."""
    if not AXE.exists():
        unavailable("axe is missing: npm install --no-save --prefix .venv axe-core")
    page.evaluate(f"() => {{ if (!window.axe) {{ {AXE.read_text(encoding='utf-8')} }} }}")
    found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    return [
        (fault["id"], fault["nodes"][0]["html"][:200])
        for fault in found
        if fault["impact"] in ("serious", "critical")
    ]


def names(page, place):
    return page.locator(f"#{place} .name a")


def ratings(shared, name, user):
    return {one.item: one.rating for one in shared.models[name].model().ratings_of(user)}


def test_a_user_sees_reasons_rates_in_half_stars_and_undoes_it(visit, address, shared):
    page, served = visit(address), shared.models["films"]
    page.get_by_label("User").fill("ada")
    page.keyboard.press("Enter")
    before = served.model().recommend("ada")
    expect(page.locator("#list .remark")).to_have_text([one.sentence for one in before])
    page.get_by_label(f"Why {before[1].item}").click()
    expect(page.locator("#list li").nth(1).locator("figure")).to_contain_text(before[1].item)

    page.get_by_placeholder("Search titles").fill("pony")
    page.locator("#found").get_by_label("Ponyo: 4.5 stars").click()
    expect(page.locator("#history")).to_contain_text("Ponyo")
    assert ratings(shared, "films", "ada")["Ponyo"] == 4.5
    after = [one.item for one in served.model().recommend("ada")]
    assert after != [one.item for one in before]
    expect(names(page, "list")).to_have_text(after)
    page.get_by_role("button", name="Undo").click()
    expect(names(page, "list")).to_have_text([one.item for one in before])
    assert "Ponyo" not in ratings(shared, "films", "ada")


def test_search_finds_titles_as_people_type_them(visit, address):
    page = visit(address, "/#model=shop")
    expect(page.locator("#list")).to_be_visible()
    for typed, item in [
        ("the matrix", "Matrix"),
        ("schindlers list", "Schindler"),
        ("matrix 1999", "Matrix"),
        ("wall-e", "Walle"),
        ("heart holder", "Holder"),
        ("matirx", "Matrix"),
    ]:
        page.get_by_placeholder("Search titles").fill(typed)
        expect(names(page, "found").first).to_have_text(TITLES[item])
    page.get_by_placeholder("Search titles").fill("jumbo")
    for count in (6, 26):
        expect(names(page, "found")).to_have_count(count)
        page.get_by_text("More results").click()
    expect(names(page, "found")).to_have_count(30)


def test_a_double_click_is_one_change_and_a_removal_can_be_undone(visit, address, shared):
    bought = {"B0": 122, "B1": 3}
    shared.models["shop"].apply(
        [Event(user=200, item=item, amount=n, time=1.7e9 + n) for item, n in bought.items()]
    )
    page = visit(address, "/#model=shop&user=200")
    latest = page.locator("#history li").first
    expect(latest).to_contain_text("bought 122×")

    def click_twice_as_the_rows_move(button):
        box, rows = button.bounding_box(), names(page, "history").count()
        page.mouse.click(box["x"] + 5, box["y"] + 5)
        expect(names(page, "history")).not_to_have_count(rows)
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)

    before = shared.models["shop"].model().ratings_of(200)
    click_twice_as_the_rows_move(latest.get_by_title("Remove"))
    page.get_by_role("button", name="Undo").click()
    expect(latest).to_contain_text("bought 122×")
    assert ratings(shared, "shop", 200) == bought

    latest.get_by_text("Bought one more").dblclick()
    expect(latest).to_contain_text("bought 123×")
    click_twice_as_the_rows_move(page.locator("#list .controls button").first)
    for rows in ("History (2)", "bought 122×"):
        page.get_by_role("button", name="Undo").click()
        expect(page.locator("#view")).to_contain_text(rows)
    expect(page.get_by_role("button", name="Undo")).to_be_hidden()
    assert shared.models["shop"].model().ratings_of(200) == before  # with their dates


def test_a_click_never_goes_to_a_user_who_is_no_longer_named(visit, address, shared):
    before = ratings(shared, "films", "bo")
    page = visit(address, "/#user=bo")
    star = page.locator("#list .star:enabled").first
    box = star.bounding_box()
    page.get_by_label("User").fill("another")
    page.route("**/ratings?*", lambda route: route.abort())
    page.mouse.click(box["x"] + 5, box["y"] + 5)
    expect(page.get_by_role("alert")).to_have_text("The server did not answer.")
    expect(page.locator(".controls")).to_have_count(0)

    page.unroute("**/ratings?*")
    page.get_by_label("User").press("Enter")
    star.click()
    expect(page.locator("#history li")).to_have_count(1)
    assert len(ratings(shared, "films", "another")) == 1
    assert ratings(shared, "films", "bo") == before


def test_a_visitors_picks_survive_a_reload_and_are_not_stored(visit, address, shared):
    events = shared.model().freshness().events
    page = visit(address)
    page.get_by_placeholder("Search titles").fill("heat")
    page.locator("#found").get_by_label("Heat: 5 stars").click()
    expect(names(page, "history")).to_have_text(["Heat"])
    page.reload()
    expect(names(page, "history")).to_have_text(["Heat"])
    expect(page.locator("#list .remark").first).to_contain_text("Heat")
    assert shared.model().freshness().events == events


def test_a_long_history_is_whole_latest_first_and_the_list_is_a_few_keys_away(
    visit, address, shared
):
    many = [Event(user=201, item=f"old {at}", time=1.6e9 + at) for at in range(232)]
    shared.models["shop"].apply(many)
    page = visit(address, "/#model=shop&user=201")
    expect(names(page, "history")).to_have_text([one.item for one in reversed(many)])
    for _ in range(12):
        page.keyboard.press("Tab")
        if page.locator("#list :focus").count():
            break
    expect(names(page, "list").first).to_be_focused()


def test_the_keyboard_rates_and_keeps_its_place(visit, address, shared):
    shared.models["films"].apply([Rate("keys", "Up", 3)])
    page = visit(address, "/#user=keys")
    names(page, "history").focus()
    for key in ("Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#history .remark")).to_contain_text("3.5 stars")
    expect(page.locator("#history").get_by_label("Up: 3.5 stars")).to_be_focused()


def test_an_item_is_filtered_opened_and_hidden(visit, address, shared):
    served = shared.models["shop"]
    page = visit(address, "/#model=shop&user=5")
    page.get_by_text("Filters").click()
    page.get_by_label("colour").select_option("red")
    page.get_by_label("price to").fill("20")
    page.keyboard.press("Enter")
    where = {"colour": "red", "price": {"max": 20}}
    listed = served.model().recommend(5, where=where)
    expect(names(page, "list")).to_have_text([one.title for one in listed])

    names(page, "list").first.click()
    item = listed[0].item
    for place, found in [
        ("similar", served.model().similar_items(item, where=where)),
        ("together", served.model().bought_together(item, where=where)),
    ]:
        assert found
        expect(names(page, place)).to_have_text([one.title for one in found])
    expect(page.locator("dl")).to_contain_text("colourred")
    page.get_by_role("button", name="Hide").click()
    expect(page.get_by_role("button", name="Show again")).to_be_focused()

    page.get_by_role("link", name="Model").click()
    trending = served.model().trending(where=where)
    expect(names(page, "trending")).to_have_text([one.title for one in trending])
    expect(page.locator("#view")).to_contain_text(f"Hidden (1){item}")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#view")).not_to_contain_text("Hidden")
    assert served.model().hidden == []


def test_try_it_out_works_as_it_stands(visit, address):
    page = visit(address, "/docs")
    for method in ("get", "post"):
        call = page.locator(f".opblock-{method}", has=page.locator('[data-path="/recommend"]'))
        call.locator(".opblock-summary-control").click()
        call.get_by_text("Try it out").click()
        call.get_by_text("Execute").click()
        expect(call.locator(".live-responses-table tbody .response-col_status")).to_have_text("200")


@pytest.mark.parametrize("shared", ["file"], indirect=True)
@pytest.mark.parametrize(
    ("model_name", "user", "item", "device"),
    [("films", "ada", "Dune", PHONE), ("shop", 1, "B2", {"color_scheme": "dark"})],
    ids=["phone", "dark"],
)
def test_every_view_fits_and_axe_finds_nothing_serious(
    visit, address, model_name, user, item, device
):
    page = visit(address, f"/#model={model_name}&user={user}", **device)
    page.get_by_text("Filters").click()
    page.get_by_placeholder("Search titles").fill(item)
    expect(page.locator("#results")).to_be_visible()
    page.locator("#list summary").first.click()
    for view, part in [
        ("", "figure svg"),
        (f"&item={item}", "#similar"),
        ("&view=model", "#trending"),
    ]:
        page.goto(f"{address}/#model={model_name}&user={user}{view}")
        expect(page.locator(part).first).to_be_attached()
        assert serious_faults(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def test_markup_stays_text_and_long_ids_keep_their_digits(visit, tmp_path):
    first = 2**60 + 1
    bought = [(user, first + int(item)) for user, item in edges("a{0} b{0,1} c{0,1,2}")]
    titles = {first + at: {"title": f"{MARKUP}{at}", MARKUP: MARKUP} for at in range(3)}
    graph = graphcf.RatingGraph.from_edges(bought).with_items(titles)
    service = in_memory(graphcf.ItemKNN().fit(graph), tmp_path)
    with in_a_thread(create_app(service)) as address:
        page = visit(address, "/#user=a")
        page.get_by_placeholder("Search titles").fill("<img src")
        page.locator("#list summary").first.click()
        for place in ("#found", "#history", "#list a >> nth=0", "figure >> nth=0", "#filters"):
            expect(page.locator(place)).to_contain_text(MARKUP)
        assert page.locator("main img, main script").count() == 0
        assert page.title() == "graphcf"
        page.locator("#list .controls button").first.click()
        expect(page.locator("#history li")).to_have_count(2)
    assert list(service.model().graph.ratings_of("a")) == [first, first + 1]


def test_the_page_asks_for_the_token_behind_nginx_under_a_prefix(visit, service, tmp_path):
    with (
        in_a_thread(create_app(replace(service, show_users=True), token="сезам")) as address,
        behind_nginx(tmp_path, {"/recs/": f"{address}/"}) as proxy,
    ):
        page = visit(f"{proxy}/recs/", "#user=ada")
        for wrong in ("wrong", "ключ"):
            page.get_by_label("token").fill(wrong)
            with page.expect_response("**/about?*"):
                page.keyboard.press("Enter")
            expect(page.locator("#unlock")).to_contain_text("That token is wrong.")
        page.reload()
        page.get_by_label("token").fill("сезам")
        page.keyboard.press("Enter")
        page.locator("#list").get_by_label(": 5 stars").first.click()
        expect(page.get_by_role("button", name="Undo")).to_be_visible()
        page.get_by_label("User").fill("AD")
        expect(page.locator("#users option")).to_have_count(1)
        expect(page.locator("#users option")).to_have_attribute("value", "ada")
        page.goto(f"{proxy}/recs/docs")
        expect(page.locator("body")).to_contain_text("/recommend")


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
