"""Finding one's way about the dashboard, on made-up runs whose figures are known."""

import re
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from benchmarks.speed.dashboard import build
from infra.run.records import to_shard
from infra.run.results import Result
from infra.run.standings import Match, payload_of
from infra.store.envelope import seal
from tests import tiny
from tests.tiny import eventually

PHONE = {"width": 390, "height": 740}


def round_of(network, points=200_000, games=400_000):
    elo = 100 * network
    return payload_of([Result(network, f"rung {elo}", points, games, ladder="ours", elo=elo)])


def made_up(folder, networks):
    run = build(str(folder), networks, shards=3, records=tiny.games(4), recipe="go5")
    matches = run.standings()
    for number in range(1, networks, 2):
        run.store.replace(run.network_name(number), tiny.network().to_bytes())
        matches.append(round_of(number))
        run.store.create(run.match_games_name(number, "rating"), seal(to_shard(tiny.games(4))))
    return run


@pytest.fixture
def runs(page, serving, tmp_path):
    runs = made_up(tmp_path / "long", 12), made_up(tmp_path / "short", 6)
    with serving("dashboard", *(run.location for run in runs), "--listen=127.0.0.1:0") as url:
        page.goto(url)
        expect(page.locator("#games")).to_be_visible()
        yield runs


def watch(page):
    page.get_by_role("button", name="Watch", exact=True).first.click()
    expect(page.locator("#source")).to_contain_text("rating match of network")
    expect(page.locator("#caption")).to_contain_text("random")


def hover(page, x, chart="#elo"):
    """Point at this place on a chart's axis, and return its tip."""
    (over := page.locator(f"{chart} .u-over")).scroll_into_view_if_needed()
    left = page.locator(chart).evaluate("(box, x) => box.chart.plot.valToPos(x, 'x')", x)
    over.hover(position={"x": left, "y": 40})
    return page.locator(f"{chart} .tip")


def test_the_address_holds_the_run_the_game_the_move_and_the_axis(page, runs):
    expect(page.locator("#tiles")).to_contain_text(re.compile("1,100 ± 1.*Still improving"))
    page.get_by_role("button", name=runs[1].location).click()
    page.get_by_role("button", name="Steps").click()
    watch(page)
    page.locator("#games").focus()
    page.locator("#games").select_option("2")
    expect(page.locator("#download")).to_have_attribute("href", re.compile("/2/file"))
    for _ in range(5):
        page.keyboard.press("ArrowRight")
    expect(page.locator("#caption")).to_contain_text("Move 5 of")
    page.reload()
    expect(page.locator("#caption")).to_contain_text("Move 5 of")
    expect(page.locator("#name")).to_have_text(runs[1].location)
    expect(page.locator("#source")).to_have_text("The rating match of network 5")
    expect(page.locator("#games")).to_have_value("2")
    expect(page.get_by_role("button", name="Steps")).to_have_attribute("aria-pressed", "true")


def test_a_tip_has_the_values_of_the_time_pointed_at_and_outlasts_an_update(page, runs):
    expect(hover(page, 40)).to_have_text(re.compile("40s.*long.*about 400.*short.*about 400", re.S))
    expect(tip := hover(page, 90)).to_contain_text("network 9, 900")
    expect(tip).not_to_contain_text("short,")

    (button := page.get_by_role("button", name="Watch", exact=True).nth(1)).focus()
    focused = button.element_handle()
    hover(page, 90)
    runs[0].standings().append(round_of(11, 400_000))
    runs[0].standings().append(Match(12, 11, "gate", 0, (9, 0, 0, 0, 0), "rejected").payload())
    expect(page.locator("#matches")).to_contain_text("0 of 18")
    expect(page.locator("#tiles")).not_to_contain_text("1,100")
    expect(tip).to_be_visible()
    assert focused.evaluate("node => node === document.activeElement")


def test_each_run_has_one_colour_and_a_missing_run_leaves_the_other(page, runs):
    colours = "box => box.chart.spec.lines.map(line => line.colour)"
    expect(page.locator("#charts .whose").first).to_have_text(runs[0].location)
    total, terms = (page.locator("#charts .chart").nth(n).evaluate(colours) for n in (0, 1))
    assert set(total) == set(page.locator("#elo").evaluate(colours)) == {"series-0", "series-1"}
    assert not set(terms) & set(total)

    shutil.rmtree(runs[0].location)
    expect(page.locator("#notice")).to_contain_text("There is no run at")
    expect(page.locator("#name")).to_have_text(runs[1].location)
    tiny.new_run(runs[0].location)
    page.get_by_role("button", name=runs[0].location).click()
    expect(page.locator("#matches")).to_have_text("No match has been played yet.")


def test_the_game_on_show_stays_while_the_server_is_away(page, runs):
    caption = page.locator("#caption").inner_text()
    page.route("**/api/**", lambda route: route.abort())
    page.get_by_role("button", name="Watch", exact=True).first.click()
    expect(page.locator("#notice")).to_contain_text("does not answer")
    page.locator("#board").click()
    page.keyboard.press("Home")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#caption")).to_contain_text("Move 1 of")
    assert caption.startswith("The start of the game")
    page.unroute("**/api/**")
    expect(page.locator("#notice")).to_be_hidden()
    watch(page)


def test_a_server_that_hangs_is_noticed(page, runs):
    page.route("**/api/**", lambda route: None)
    expect(page.locator("#notice")).to_contain_text("does not answer", timeout=60_000)
    expect(page.locator("#games")).to_be_visible()


def test_a_shared_game_opens_in_view_in_its_own_run_or_else_the_page_says_so(page, runs):
    assert "games=" not in page.url
    page.get_by_role("button", name=runs[1].location).click()
    watch(page)
    shared = page.url.replace("short", "short%2F")
    page.set_viewport_size(PHONE)
    page.goto("about:blank")
    page.goto(shared)
    expect(page.locator("#source")).to_have_text("The rating match of network 5")
    expect(page.locator("#board")).to_be_in_viewport(ratio=0.95)
    expect(page.locator("#absent")).to_be_hidden()

    page.goto(re.sub("id=[0-9a-f]+", "id=other", shared))
    expect(page.locator("#absent")).to_contain_text("is not served here")


def test_the_move_that_was_played_is_always_marked(page, runs):
    page.locator("#board").click()
    for move in range(1, 13):
        page.keyboard.press("ArrowRight")
        expect(page.locator("#caption")).to_contain_text(f"Move {move} of")
        expect(page.locator("#board .mark.best")).to_have_count(1)


def test_the_curve_is_open_where_champions_were_not_measured(page, serving, tmp_path):
    matches = (run := tiny.new_run(tmp_path)).standings()
    tiny.publish(run, 0)
    for number in range(1, 30):
        tiny.publish(run, number)
        matches.append(Match(number, number - 1, "gate", 0, (1, 0, 0, 0, 3), "promoted").payload())
    for number in (1, 27, 29):
        matches.append(round_of(number))
    with serving("dashboard", run.location, "--listen=127.0.0.1:0") as url:
        page.goto(url)
        expect(hover(page, 13)).to_contain_text("not measured")
        expect(hover(page, 27)).to_contain_text("network 27, 2,700")


@pytest.mark.parametrize("width", [320, 390])
def test_on_a_phone_nothing_is_cut_off(page, runs, width):
    page.set_viewport_size({"width": width, "height": 740})
    cut_off = "nodes => nodes.filter(n => n.scrollWidth > n.clientWidth).map(n => n.outerHTML)"
    parts = page.locator("html, header p, .scroll, #games")
    eventually(lambda: page.locator("#elo canvas").bounding_box()["width"] < width, 10)
    assert parts.evaluate_all(cut_off) == []


def test_on_a_phone_the_tip_and_the_board_are_whole(page, runs):
    def is_whole(locator):
        box = locator.bounding_box()
        edges = zip(("x", "y"), ("width", "height"), strict=True)
        return all(box[at] >= -1 and box[at] + box[by] <= PHONE[by] + 1 for at, by in edges)

    page.set_viewport_size(PHONE)
    eventually(lambda: page.locator("#elo canvas").bounding_box()["width"] < PHONE["width"], 10)
    for seconds in (10, 50, 100):
        expect(tip := hover(page, seconds)).to_be_visible()
        assert is_whole(tip)
    watch(page)
    eventually(lambda: is_whole(page.locator("#board")), 10)


def test_a_revision_is_marked_on_the_charts_with_what_it_changed(page, serving, tmp_path):
    run = made_up(tmp_path / "run", 6)
    tiny.revise(run, "learner.learning_rate=0.25")
    last = (history := run.history()).totals.moments[-1]
    history.append(replace(last, revision=0).payload())
    history.append(replace(last, network=last.network + 1, revision=1).payload())
    with serving("dashboard", run.location, "--listen=127.0.0.1:0") as url:
        page.goto(f"{url}#axis=network")
        tip = hover(page, last.network, "#charts section:first-child .chart")
        expect(tip).to_contain_text("revision 1: learner.learning_rate from")
