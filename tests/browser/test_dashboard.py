import json
import re

from playwright.sync_api import expect
from sgfmill import sgf, sgf_moves

from infra.run.layout import Run
from kosumi.runs.status import read_status
from tests import tiny
from tests.tiny import eventually

MARKUP = "<img src=x onerror=alert(1)>"
DRAWN = "box => box.chart.plot?.data ?? []"


def drawn(page, series):
    """The values that a line of the Elo chart has on its canvas."""
    data = page.locator("#elo").evaluate(DRAWN)
    return [each for each in data[series] if each is not None] if data else []


def test_a_real_run_is_watched_from_its_start_and_read_after_its_end(page, serving, tmp_path):
    run = Run(str(tmp_path / "<b>run"))
    yardstick = f"evaluator.yardsticks=[{{name={json.dumps(MARKUP)}, player='random'}}]"
    options = [f"--set={each}" for each in (*tiny.SETTINGS, yardstick)]
    options += ["--recipe=go5", "--actors=1", "--dashboard=127.0.0.1:0"]
    with serving("train", run.location, *options) as url:
        page.goto(url)
        expect(page.locator("#elo .empty")).to_contain_text("begins at Elo 0")
        expect(page.locator("#state")).to_have_text("learning")
        early = len(eventually(lambda: drawn(page, 1), 240))
        eventually(lambda: len(drawn(page, 1)) > early, 240)  # with no reload
        expect(page.locator("#scale")).to_contain_text("champions took")
    expect(page.locator("#state")).to_have_text("training finished")
    expect(page.locator("#sentence code")).to_contain_text("kosumi dashboard")
    expect(page.locator("#notice")).to_be_hidden()

    status, other = read_status(run), tiny.new_run(tmp_path / "other")
    with serving("dashboard", run.location, other.location, "--listen=127.0.0.1:0") as url:
        page.goto(url)
        expect(page.locator("#state")).to_have_text("stopped")
        champions = [r["elo"] for r in status["ratings"] if r["network"] in status["champions"]]
        for axis in ("Games", "Steps", "Time", "Networks"):
            page.get_by_role("button", name=axis, exact=True).click()
            # Two champions may have had the same games. Then the later is drawn.
            assert drawn(page, 1)[-1] == champions[-1]
            assert set(drawn(page, 1)) <= set(champions)
        assert drawn(page, 1) == champions
        expect(page.locator("#matches tr")).to_have_count(min(100, len(status["matches"])))
        expect(page.locator("#charts canvas").nth(6)).to_be_visible()

        expect(page.locator("#scale")).to_contain_text(MARKUP)
        assert page.locator("main img, main b, header b").count() == 0

        check_the_viewer(page)
        page.get_by_role("button", name="Watch", exact=True).first.click()
        expect(page.locator("#source")).to_contain_text("match of network")
        expect(page.locator("#players")).to_contain_text("(Black) against")
        check_the_viewer(page)

        page.set_viewport_size({"width": 360, "height": 740})
        light = page.evaluate("getComputedStyle(document.body).backgroundColor")
        page.emulate_media(color_scheme="dark")
        expect(page.locator("body")).not_to_have_css("background-color", light)
        eventually(lambda: page.evaluate("document.documentElement.scrollWidth") <= 360, 10)

        page.get_by_role("button", name=other.location).click()
        expect(page.locator("#sentence")).to_contain_text("waiting for its learner")
    expect(page.locator("#notice")).to_contain_text("does not answer")


def check_the_viewer(page):
    """Step with the keyboard, and compare the last position with the downloaded record's."""
    page.locator("#board").click()
    page.keyboard.press("Home")
    expect(page.locator("#caption")).to_contain_text("The start of the game")
    for key in (*["ArrowRight"] * 5, "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator("#caption")).to_contain_text("Move 4 of")
    assert page.locator("#board .mark").count() > 0
    page.keyboard.press("End")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download SGF").click()
    record = sgf.Sgf_game.from_bytes(download.value.path().read_bytes())
    board, moves = sgf_moves.get_setup_and_moves(record)
    for colour, point in moves:
        if point:
            board.play(*point, colour)
    stones = (
        "nodes => nodes.map(n => [n.classList[1][0], [4 - n.cy.baseVal.value, n.cx.baseVal.value]])"
    )
    shown = {
        (colour, tuple(point)) for colour, point in page.locator(".stone").evaluate_all(stones)
    }
    assert shown == set(board.list_occupied_points())
    assert len(page.locator("#chances").evaluate(DRAWN)[1]) == len(moves) + 1
    expect(page.locator("#caption")).to_contain_text(re.compile(f"Move {len(moves)} .*Result"))
