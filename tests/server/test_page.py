"""The page, in a real browser."""

import os
import re
import shutil
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from starlette.responses import HTMLResponse

import graphcf
from graphcf.evaluation import Split
from graphcf.events.changes import Event, Rate
from graphcf.server.app import create_app
from graphcf.server.served import Published
from graphcf.server.service import Service
from tests.datasets import ROOT, unavailable
from tests.graphs import edges
from tests.server.conftest import SHOP_NAMES, TITLES
from tests.server.hosts import behind_nginx, http_to, in_a_thread, in_memory, on_file
from tools.neo4j_server import USERNAME

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# Emulating a graphics card would take much of the browser's time.
LEAN = ["--disable-gpu", "--disable-software-rasterizer", "--disable-smooth-scrolling"]
AXE = Path(os.environ.get("AXE_CORE", ROOT / ".venv/node_modules/axe-core/axe.min.js"))
MARKUP = '<img src=x onerror="document.title=1"></svg><script>document.title=2</script>'
PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}

expect.set_options(timeout=30_000)
in_one_home = pytest.mark.parametrize("shared", ["file"], indirect=True)  # the server has no part


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    if not (path := next(found, None)):
        unavailable("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET + LEAN)


@pytest.fixture(scope="module")
def address(shared):
    with in_a_thread(create_app(shared)) as address:
        yield address


@pytest.fixture
def twins(request, shared, shop, tmp_path):
    """Two models of the shop, in the home under test."""
    models = {"a": shared.models["shop"]}
    if not isinstance(models["a"], Published):
        with closing(on_file(shop, tmp_path)) as second:
            yield models | {"b": second}
        return
    server = request.getfixturevalue("neo4j_server")
    with graphcf.Neo4jStore.connect(server.uri, USERNAME, server.password) as store:
        home = graphcf.Neo4jStore(store.driver, **SHOP_NAMES)
        yield models | {"b": Published(home.publish(shop, "twin"))}


@pytest.fixture(scope="module")
def tab(browser):
    """One for all tests, since a new one costs more than most of them."""
    with browser.new_page() as page:
        yield page


@pytest.fixture
def visit(browser, tab):
    """Opens a page, and fails on a script error or a request to anywhere else."""
    faults = []
    with ExitStack() as stack:

        def open_page(address, path="/", **device):
            page = stack.enter_context(browser.new_page(**device)) if device else tab
            here = (address, "data:")
            listeners = {
                "pageerror": lambda error: faults.append(error),
                "request": lambda sent: sent.url.startswith(here) or faults.append(sent.url),
            }
            stack.callback(page.goto, "about:blank")
            stack.callback(page.evaluate, "localStorage.clear(), sessionStorage.clear()")
            stack.callback(page.unroute_all)
            for event, listener in listeners.items():
                page.on(event, listener)
                stack.callback(page.remove_listener, event, listener)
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
    return {had.item: had.rating for had in shared.models[name].model().ratings_of(user)}


def undo(page):
    page.get_by_role("button", name="Undo").click()


def lose_a_reply(page, path):
    """The next such call reaches the server, but its reply does not come back."""
    page.route(f"**/{path}?*", lambda route: (route.fetch(), route.abort()), times=1)


def test_a_user_sees_reasons_rates_in_half_stars_and_undoes_it(visit, address, shared):
    page, served = visit(address), shared.models["films"]
    page.get_by_label("User").fill("ada")
    page.keyboard.press("Enter")
    before = served.model().recommend("ada")
    expect(page.locator("#list .remark")).to_have_text([entry.sentence for entry in before])
    page.get_by_label(f"Why: {before[1].item}").click()
    expect(page.locator("#list li").nth(1).locator("figure")).to_contain_text(before[1].item)

    page.get_by_placeholder("Search titles").fill("pony")
    page.locator("#found").get_by_label("Ponyo: 4.5 stars").click()
    expect(page.locator("#history")).to_contain_text("Ponyo")
    assert ratings(shared, "films", "ada")["Ponyo"] == 4.5
    after = [entry.item for entry in served.model().recommend("ada")]
    assert after != [entry.item for entry in before]
    expect(names(page, "list")).to_have_text(after)
    undo(page)
    expect(names(page, "list")).to_have_text([entry.item for entry in before])
    assert "Ponyo" not in ratings(shared, "films", "ada")


def test_search_and_lists_go_on_and_a_reload_keeps_them(visit, address):
    page = visit(address, "/#model=shop")
    expect(names(page, "list")).to_have_count(10)
    page.get_by_label("More of the list").click()
    expect(names(page, "list")).to_have_count(30)
    page.get_by_placeholder("Search titles").fill("the matirx")
    expect(names(page, "found")).to_have_text([TITLES["Matrix"]])
    page.get_by_placeholder("Search titles").fill("jumbo")
    expect(names(page, "found")).to_have_count(6)
    page.get_by_label("More of the results").click()
    expect(names(page, "found")).to_have_count(26)
    page.reload()
    expect(page.locator("#list li, #results li")).to_have_count(30 + 26)


def test_each_purchase_counts_once_and_a_removal_can_be_undone(visit, address, shared):
    bought = {"B0": 122, "B1": 3}
    shared.models["shop"].apply(
        [Event(user=200, item=item, amount=n, time=1.7e9 + n) for item, n in bought.items()]
    )
    before = shared.models["shop"].model().ratings_of(200)
    page = visit(address, "/#model=shop&user=200&repeats=true")
    latest, notice = page.locator("#history li").first, page.locator("#notice")
    expect(latest).to_contain_text("bought 122× · last activity 14 Nov 2023")
    expect(page.locator("#list")).to_contain_text("Jumbo bag no. 0")
    expect(page.locator("#list .remove")).to_have_count(0)

    box = latest.get_by_text("Remove all").bounding_box()
    page.mouse.click(box["x"] + 5, box["y"] + 5)
    expect(names(page, "history")).to_have_count(1)
    page.mouse.down(click_count=2)  # the rest of a double click, which now is on the next row
    page.mouse.up(click_count=2)
    undo(page)
    expect(latest).to_contain_text("bought 122×")
    assert ratings(shared, "shop", 200) == bought

    latest.get_by_text("+ Bought").click(click_count=3)
    expect(latest).to_contain_text("bought 125×")
    lose_a_reply(page, "events")
    latest.get_by_label("quantity").fill("6")
    latest.get_by_text("+ Bought").click()
    expect(notice).to_contain_text("Perhaps not saved: Jumbo bag no. 0: bought 6")
    latest.get_by_text("+ Bought").click()
    expect(latest).to_contain_text("bought 131×")
    for count in (125, 124, 123, 122):
        page.keyboard.press("Control+z")
        expect(latest).to_contain_text(f"bought {count}×")
    expect(page.get_by_role("button", name="Undo")).to_be_hidden()
    assert shared.models["shop"].model().ratings_of(200) == before  # with their dates


def test_a_rating_shows_while_it_is_saved_and_survives_lost_replies(visit, address, shared):
    shared.models["films"].apply([Rate("lossy", "Up", 3)])
    page, held = visit(address, "/#user=lossy"), []
    notice, retry = page.locator("#notice"), page.get_by_role("button", name="Retry")
    page.route("**/rate?*", lambda route: held.append(route), times=1)
    page.locator("#history").get_by_label("Up: 5 stars").click()
    expect(notice).to_contain_text("Saving… Up: 5 stars")
    expect(page.locator("#history .saving")).to_have_count(1)
    while not held:
        page.wait_for_timeout(10)
    held[0].fetch()
    held[0].abort()
    retry.click()
    expect(page.locator("#history .remark")).to_contain_text("5 stars")
    lose_a_reply(page, "undo")
    undo(page)
    retry.click()
    expect(notice).to_contain_text("Undone: Up: 5 stars")
    assert ratings(shared, "films", "lossy") == {"Up": 3}


@in_one_home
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
    page.get_by_text("Try again").click()
    star.click()
    expect(page.locator("#problem")).to_be_hidden()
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
    expect(page.locator("#list .remark").first).to_contain_text("you liked Heat (5★)")
    assert shared.model().freshness().events == events


@in_one_home
def test_a_long_history_is_whole_latest_first_and_the_list_is_a_few_keys_away(
    visit, address, shared
):
    many = [Event(user=201, item=f"old {at}", time=1.6e9 + at) for at in range(232)]
    shared.models["shop"].apply(many)
    page = visit(address, "/#model=shop&user=201")
    expect(names(page, "history")).to_have_count(20)
    for _ in range(12):
        page.keyboard.press("Tab")
        if page.locator("#list :focus").count():
            break
    expect(names(page, "list").first).to_be_focused()
    for count in (220, 232):
        page.get_by_label("More of the history").click()
        expect(names(page, "history")).to_have_count(count)
    assert names(page, "history").all_inner_texts() == [event.item for event in reversed(many)]


@in_one_home
def test_the_keyboard_rates_and_keeps_its_place(visit, address, shared):
    shared.models["films"].apply([Rate("keys", "Up", 3)])
    page = visit(address, "/#user=keys")
    names(page, "history").focus()
    for key in ("Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#history .remark")).to_contain_text("3.5 stars")
    expect(page.locator("#history").get_by_label("Up: 3.5 stars")).to_be_focused()

    names(page, "list").nth(2).focus()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(names(page, "history")).to_have_count(2)
    expect(names(page, "list").nth(2)).to_be_focused()  # its row has gone to the history
    page.keyboard.press("Control+z")
    expect(names(page, "history")).to_have_count(1)


def test_an_item_is_filtered_opened_and_hidden(visit, address, shared):
    served = shared.models["shop"]
    page = visit(address, "/#model=shop&user=5")
    page.get_by_text("Filters").click()
    page.get_by_label("colour").select_option("red")
    page.get_by_label("price to").fill("20")
    page.keyboard.press("Enter")
    where = {"colour": "red", "price": {"max": 20}}
    listed = served.model().recommend(5, where=where)
    expect(names(page, "list")).to_have_text([entry.title for entry in listed])
    page.reload()
    expect(names(page, "list")).to_have_text([entry.title for entry in listed])
    expect(page.get_by_label("price to")).to_have_value("20")

    names(page, "list").first.click()
    item = listed[0].item
    for place, found in [
        ("similar", served.model().similar_items(item, where=where)),
        ("together", served.model().bought_together(item, where=where)),
    ]:
        assert found
        expect(names(page, place)).to_have_text([entry.title for entry in found])
    expect(page.locator("dl")).to_contain_text("colourred")
    page.get_by_role("button", name="Hide").click()
    expect(page.get_by_role("button", name="Show again")).to_be_focused()

    page.get_by_role("link", name="Model").click()
    trending = served.model().trending(where=where)
    expect(names(page, "trending")).to_have_text([entry.title for entry in trending])
    expect(page.locator("#view")).to_contain_text(f"Hidden (1){listed[0].title}")
    undo(page)
    expect(page.locator("#view")).not_to_contain_text("Hidden")
    assert served.model().hidden == []
    page.goto(f'{address}/#model=shop&item={item}&where={{"price":{{"min":999}}}}')
    expect(page.get_by_text("Nothing here passes the filters.")).to_have_count(2)


def test_a_click_moves_along_a_link_of_the_graph(visit, address, shared):
    model, page = shared.model(), visit(address, "/#item=Alien")
    nearest = [found.item for found in model.similar_items("Alien", 8)]
    nodes = page.locator("#graph a")
    expect(nodes.locator("b")).to_have_text(nearest)
    expect(nodes.filter(has_text="Blade Runner")).to_contain_text("director: Ridley Scott")
    users = model.explain_link("Alien", nearest[0]).shared_users
    expect(nodes.first).to_contain_text(f"{users} users in common")
    lines = page.locator("#graph path.link[d]")
    expect(lines).to_have_count(len(nearest))
    widths = [float(line.get_attribute("stroke-width")) for line in lines.all()]
    assert widths == sorted(widths, reverse=True) and widths[0] > widths[-1]
    nodes.first.click()
    expect(page.locator("#graph .hub")).to_have_text(nearest[0])
    page.go_back()
    expect(page.locator("#graph .hub")).to_have_text("Alien")


def test_why_not_pins_and_boosts(visit, address, shared):
    model = shared.models["films"].model()
    last = model.recommend("ada", 12)[-1].item
    page = visit(address, f"/#user=ada&search={last}")
    page.get_by_label(f"Why, or why not: {last}").click()
    expect(page.locator(".verdict")).to_contain_text("No. 12 in the list.")
    page.get_by_role("button", name="Pin", exact=True).click()
    expect(page.locator("#list .name").first).to_contain_text(f"{last}pinned")
    page.get_by_label(f"Clear {last} pinned").click()

    page.get_by_text("Filters", exact=True).click()
    page.get_by_label("genre", exact=True).select_option("Horror")
    where = {"genre": "Horror"}
    expect(page.locator(".verdict")).to_have_text(model.explain("ada", last, where=where).sentence)
    page.get_by_label("genre", exact=True).select_option("Drama")
    page.locator(".chip", has_text="Drama").get_by_text("Boost instead").click()
    boosted = model.recommend("ada", boost={("genre", "Drama"): 2})
    expect(names(page, "list")).to_have_text([result.item for result in boosted])
    expect(page.locator("#list .badge")).to_have_count(sum(bool(r.weighing) for r in boosted))


def test_what_is_due_is_marked(visit, address, shared):
    days, now = {"B3": (32, 22, 12), "B4": (150, 0)}, time.time()
    events = [Event(user=202, item=i, time=now - 86400 * ago) for i in days for ago in days[i]]
    shared.models["shop"].apply(events)
    page = visit(address, "/#model=shop&user=202")
    page.get_by_text("Buy again").click()
    expect(names(page, "list")).to_have_count(2)
    due = page.locator("#list li", has=page.locator(".badge", has_text="due"))
    expect(due).to_contain_text(re.compile(r"no\. 3.*every 10 days"))


def test_two_models_of_one_shop_both_change_and_their_experiment_shows(visit, twins):
    service = Service(twins, split=Split({"a": 50, "b": 50}))
    with in_a_thread(create_app(service)) as address, http_to(address) as http:
        page = visit(address, '/#user=203&item=B7&where={"colour":"red"}')
        page.locator("#view").get_by_label("Jumbo bag no. 7: bought").click()
        expect(page.locator("#view")).to_contain_text("User 203: bought")
        page.get_by_role("button", name="Hide").click()
        expect(page.get_by_role("button", name="Show again")).to_be_visible()
        for served in twins.values():
            assert [(had.item, had.rating) for had in served.model().ratings_of(203)] == [("B7", 1)]
            assert served.model().hidden == ["B7"]
        page.get_by_label("Which model").select_option("b")
        expect(page).to_have_url(re.compile("model=b"))
        expect(page.locator("#chips")).to_contain_text("colour: red")
        page.get_by_role("button", name="Show again").click()
        expect(page.get_by_role("button", name="Hide")).to_be_visible()
        assert [served.model().hidden for served in twins.values()] == [[], []]

        for user in range(10, 22):
            listed = http.get("/recommend", params={"user": user}).json()
            click = {"user": user, "item": "B9", "event": "click", "list_id": listed["list_id"]}
            if user % 3:
                http.post("/events", json=[click]).raise_for_status()
        result = http.get("/experiment").json()
        page.get_by_role("link", name="Experiment").click()
        assert sum(arm["users"] for arm in result["arms"]) == 12  # the page's user is none
        expect(page.locator("#verdict")).to_have_text(result["verdict"])
        counts = [f"{arm['converted_users']} of {arm['users']} users" for arm in result["arms"]]
        expect(page.locator("#arms li")).to_contain_text(counts)
        expect(page.locator("#arms .interval")).to_have_count(1)
        assert serious_faults(page) == []


def test_the_filters_offer_every_value_and_a_year_and_the_evidence_shows(visit, tmp_path):
    rows = [f"{at},Film {at} ({1950 + at}),studio {at}" for at in range(66)]
    rows[1] = "1,Film 0 (1950),studio 1"
    (tmp_path / "films.csv").write_text("\n".join(["id,title,studio", *rows]))
    graph = graphcf.RatingGraph.from_edges([(at % 5, at) for at in range(66)])
    model = graphcf.Popular().fit(graph.with_items(tmp_path / "films.csv"))
    service = in_memory(model, tmp_path)
    with in_a_thread(create_app(service)) as address:
        about = http_to(address).get("/about").json() | {"evidence": {"words": 0.2, "order": 0.7}}
        page = visit(address)
        twice = page.locator("#list li", has_text="Film 0 (1950)")
        expect(twice).to_contain_text(["id 0", "id 1"])
        expect(page.locator("#list .remark", has_text=re.compile(r"^id \d"))).to_have_count(2)
        page.get_by_text("Filters").click()
        expect(page.get_by_label("studio").locator("option")).to_have_count(1 + 66)
        page.get_by_label("year from").fill("2015")
        page.keyboard.press("Enter")
        expect(names(page, "list")).to_have_text(["Film 65 (2015)"])
        page.route("**/about?*", lambda route: route.fulfill(json=about))
        page.get_by_role("link", name="Model").click()
        expect(page.locator("#evidence")).to_have_text("order70%words20%")


@in_one_home
def test_try_it_out_works_as_it_stands(visit, address):
    page = visit(address, "/docs")
    for method in ("get", "post"):
        call = page.locator(f".opblock-{method}", has=page.locator('[data-path="/recommend"]'))
        call.locator(".opblock-summary-control").click()
        call.get_by_text("Try it out").click()
        call.get_by_text("Execute").click()
        expect(call.locator(".live-responses-table tbody .response-col_status")).to_have_text("200")


@in_one_home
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
        (f"&item={item}", "#graph path"),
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
        names(page, "history").first.click()
        expect(page.locator("#graph .attribute")).to_have_text(f"{MARKUP}: {MARKUP}")
        assert page.locator("main img, main script").count() == 0
    assert list(service.model().graph.ratings_of("a")) == [first, first + 1]


def test_the_page_asks_for_the_token_behind_nginx_under_a_prefix(visit, service, tmp_path):
    with (
        in_a_thread(create_app(replace(service, show_users=True), token="сезам")) as address,
        behind_nginx(tmp_path, {"/recs/": f"{address}/"}) as proxy,
    ):
        page = visit(f"{proxy}/recs/", "#user=ada")
        page.get_by_label("token").wait_for()
        for link in ("#user=bo", "#user=ada"):
            with page.expect_response("**/about?*"):
                page.goto(f"{proxy}/recs/{link}")
        expect(page.locator("#unlock")).to_have_count(1)
        for wrong in ("wrong", "ключ"):
            page.get_by_label("token").fill(wrong)
            with page.expect_response("**/about?*"):
                page.keyboard.press("Enter")
            expect(page.locator("#unlock")).to_contain_text("That token is wrong.")
        page.reload()
        page.get_by_label("token").fill("сезам")
        page.keyboard.press("Enter")
        page.locator("#list").wait_for()
        page.evaluate("sessionStorage.setItem('token', 'one that the server no longer takes')")
        page.locator("#list").get_by_label(": 5 stars").first.click()
        page.get_by_label("token").fill("сезам")
        page.keyboard.press("Enter")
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
