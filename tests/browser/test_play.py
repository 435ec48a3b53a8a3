import gzip
import json

import pytest
from playwright.sync_api import expect

from board.go import sgf
from board.go.counting import count
from board.go.notation import score_text, vertex
from tests.diagrams import SETTLED, chance, fault, goban


@pytest.fixture(scope="module")
def url(serving):
    with serving("play", "--listen=127.0.0.1:0") as url:
        yield url


@pytest.fixture
def board(page, url):
    page.goto(url)
    expect(page.locator("#status")).to_have_text("Your move, as Black")
    page.get_by_label("Strength").select_option("16")
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    expect(page.locator("#game")).to_have_attribute("aria-busy", "false")


def downloaded(page):
    with page.expect_download() as download:
        press(page, "Download SGF")
    return sgf.read_game(download.value.path().read_bytes())


def test_a_whole_game_is_played_counted_and_reviewed(board):
    me, game = chance(seed=0), goban(". " * 81)
    for _ in range(200):
        if "Faint stones" in board.locator("#detail").inner_text():
            break
        moves = json.loads(board.evaluate("sessionStorage.game"))["game"]["moves"]
        for _, action in moves[len(game.moves()) :]:
            game = game.play(action)
        assert board.locator(".stone").count() == 81 - game.stones.count(0)
        action = me.move(game) if len(moves) < 40 else 81
        press(board, "Pass" if action == 81 else vertex(action, 9))
    record = downloaded(board)
    assert (record.end.passes, record.winner) == (2, "white")
    expect(board.locator("#status")).to_have_text(f"Kosumi wins: {record.result}")
    dead = board.locator(".dead").evaluate_all(
        "ns => ns.map(n => 9 * n.cy.baseVal.value + n.cx.baseVal.value)"
    )
    assert score_text(count(record.end, dead).lead) == record.result

    board.get_by_role("button", name="Review this game").click()
    expect(board.locator("#progress")).to_contain_text("Reviewed")
    expect(mistakes(board, 0).first).to_be_visible()
    listed = mistakes(board, 0).count()
    expect(board.locator("#mistakes h2").first).to_contain_text(f"Black: {listed} mistake")
    listed += mistakes(board, 1).count()
    expect(board.locator("#recorded .mistake")).to_have_count(listed)
    assert (
        board.evaluate("document.getElementById('chances').chart.spec.lines[1].x.length") == listed
    )


def test_handicap_hints_shading_undo_and_resigning(board):
    board.get_by_label("You play").select_option("White")
    board.get_by_label("Black's handicap").select_option("3")
    expect(board.get_by_label("Komi")).to_have_value("0.5")
    press(board, "New game")
    expect(board.locator(".stone.black")).to_have_count(3)
    press(board, "Hint")
    expect(board.locator(".mark.best")).to_have_count(1)
    press(board, "Ownership")
    assert board.locator(".owned.black").count() > 20
    press(board, "G3")
    board.reload()
    expect(board.locator(".stone")).to_have_count(5)
    press(board, "Undo")
    expect(board.locator(".stone")).to_have_count(3)
    press(board, "G4")
    press(board, "Resign")
    expect(board.locator("#status")).to_have_text("Kosumi wins")
    assert downloaded(board).result == "B+R"


def set_up(page, board, **game):
    game |= {"black": board.points_of(0), "white": board.points_of(1), "moves": []}
    game |= {"size": board.size, "rules": game.get("rules", "area")}
    saved = {"size": 9, "rules": "go-9x9", "human": 0, "game": {"komi": 7.5} | game}
    page.evaluate("saved => sessionStorage.game = saved", json.dumps(saved))
    page.reload()
    expect(page.locator("#status")).to_have_text("Your move, as Black")


def open_file(page, data, name="game.sgf"):
    page.locator("#file").set_input_files({"name": name, "mimeType": "text/plain", "buffer": data})


def mistakes(page, player):
    return page.locator(f"#mistakes [data-player='{player}'] button")


def test_dead_stones_are_marked_and_can_be_disputed(board):
    set_up(board, goban(SETTLED))
    press(board, "Pass")
    expect(board.locator("#status")).to_have_text("You win: B+1.5")
    expect(board.locator(".dead")).to_have_count(2)
    press(board, "B5")
    expect(board.locator("#status")).to_contain_text("Kosumi wins")


def test_the_keyboard_alone_plays_and_marks_chains_under_japanese_rules(board):
    set_up(board, goban(SETTLED), rules="japanese", komi=0.5)
    board.get_by_role("button", name="Switch between").focus()
    for key in ("Tab", "ArrowLeft", "Enter"):
        board.keyboard.press(key)
    expect(board.locator("#played button")).to_have_text(["1. D5", "2. pass"])
    for key in ("Tab", "Enter"):
        board.keyboard.press(key)
    expect(board.locator("#status")).to_have_text("You win: B+2.5")
    expect(board.locator("#detail")).to_contain_text("14 of territory and 1 prisoner,")
    board.locator("#board").focus()
    for key in ("ArrowLeft", "ArrowLeft", "Space"):
        board.keyboard.press(key)
    expect(board.locator(".dead")).to_have_count(1)
    assert downloaded(board).end.rules.name == "japanese"


def test_a_point_that_cannot_be_played_says_why(board):
    set_up(board, goban(SETTLED))
    for point, reason in (("C9", "the point is occupied"), ("G9", "it is suicide")):
        press(board, point)
        expect(board.locator("#notice")).to_have_text(f"You cannot play {point}: {reason}.")


def test_a_reload_keeps_everything_and_a_new_game_leaves_a_way_back(board):
    board.locator("#setup").get_by_label("Board").select_option(label="7x7")
    expect(board.locator("#caveat")).to_contain_text("trained on 9x9, 13x13 and 19x19")
    choices = {"Board": "19x19", "Rules": "Japanese", "Strength": "Beginner"}
    for label, choice in choices.items():
        board.locator("#setup").get_by_label(label).select_option(label=choice)
    expect(board.locator("#caveat")).to_have_text("")
    press(board, "New game")
    press(board, "Q16")
    board.get_by_label("Komi").fill("3")
    board.reload()
    expect(board.locator("#title")).to_have_text("19x19 Go, Japanese rules, komi 6.5")
    expect(board.get_by_label("Strength")).to_have_value("beginner")
    expect(board.get_by_label("Komi")).to_have_value("3")
    press(board, "1. Q16")
    expect(board.locator(".stone")).to_have_count(1)

    board.get_by_label("Komi").press("Enter")
    expect(board.locator(".stone")).to_have_count(0)
    press(board, "New game")
    press(board, "Back to the last game")
    expect(board.locator(".stone")).to_have_count(2)


def test_a_record_is_reviewed_and_its_text_stays_text(board):
    open_file(board, b"(;SZ[21];B[dd])")
    expect(board.locator("#notice")).to_contain_text("5 to 19 lines")
    text = "(;SZ[9]KM[7,5]PB[<b>Bé</b>];B[ee];W[ec];B[aa];W[eg];B[ge])"
    open_file(board, text.encode("utf-16"))
    expect(board.locator("#progress")).to_contain_text("Reviewed 5 moves")
    expect(board.locator("#reviewed")).to_have_text("<b>Bé</b> against White")
    expect(mistakes(board, 0).first).to_have_text("3. A9")
    mistakes(board, 0).first.click()
    expect(board.locator("#caption")).to_contain_text("Next came A9")
    expect(board.locator(".next.black")).to_have_count(1)
    with board.expect_download() as download:
        board.get_by_role("button", name="Download the review").click()
    assert "A mistake" in sgf.read_game(download.value.path().read_bytes()).comments[3]


def test_a_review_from_a_packed_collection_outlasts_a_failure_and_a_reload(board):
    open_file(
        board, gzip.compress(b"(;SZ[13];B[dd])" + fault("pass-with-dead-stones.sgf")), "a.sgf.gz"
    )
    expect(board.locator("#progress")).to_contain_text("Reviewed 1 move.")
    board.route("**/api/review", lambda route: route.abort(), times=1)
    board.locator("#collection").select_option(index=1)
    board.get_by_role("button", name="Try again").click()
    expect(board.locator("#progress")).to_contain_text("Reviewed 81 moves")
    board.get_by_role("button", name="Last move").click()
    board.get_by_role("button", name="Back", exact=True).click()
    board.reload()
    expect(board.locator("#caption")).to_contain_text("Move 80 of 81")
    expect(board.locator("#caption")).to_contain_text("chances: 0%. White leads by 2.5")
    board.get_by_role("button", name="Back to my game").click()
    board.reload()
    expect(board.locator("#status")).to_be_visible()


def test_on_a_phone_a_fine_board_takes_two_taps_and_results_come_into_view(browser, url):
    with browser.new_context(viewport={"width": 390, "height": 664}, has_touch=True) as context:
        (page := context.new_page()).goto(url)
        page.locator("#size").select_option("19")
        page.get_by_label("Strength").select_option("1")
        press(page, "New game")
        page.get_by_role("button", name="D4", exact=True).tap()
        expect(page.locator("#status")).to_have_text("Tap D4 again to play it")
        page.get_by_role("button", name="D4", exact=True).tap()
        expect(page.locator(".stone")).to_have_count(2)
        assert page.evaluate("document.documentElement.scrollWidth") == 390

        page.locator("#open").scroll_into_view_if_needed()
        open_file(page, b"nothing")
        expect(page.locator("#notice")).to_be_in_viewport(ratio=1)
        open_file(page, b"(;SZ[9]KM[7.5];B[ee];W[ec];B[aa];W[eg])")
        expect(page.locator("#progress")).to_contain_text("Reviewed")
        mistakes(page, 0).first.tap()
        expect(page.locator("#board")).to_be_in_viewport(ratio=0.99)


def test_a_game_outlasts_its_tab_and_the_keys_step_through_it(board, url):
    press(board, "E5")
    steps = {"ArrowLeft": 1, "Home": 0, "ArrowRight": 1, "End": 2}
    for key, stones in steps.items():
        board.keyboard.press(key)
        expect(board.locator(".stone")).to_have_count(stones)
    expect(board.locator("#status")).to_have_text("Your move, as Black")
    other = board.context.new_page()
    board.close()
    other.goto(url)
    expect(other.locator(".stone")).to_have_count(2)
    expect(other.get_by_label("Strength")).to_have_value("16")


def test_the_focus_stays_on_hint_and_on_pass(board):
    for name in ("Hint", "Pass"):
        (button := board.get_by_role("button", name=name, exact=True)).focus()
        with board.expect_response("**/api/*"):
            board.keyboard.press("Enter")
        expect(board.locator("#game")).to_have_attribute("aria-busy", "false")
        expect(button).to_be_focused()
    expect(board.locator("#played button")).to_have_count(2)


def test_undo_drops_no_move_while_the_server_is_down(board):
    press(board, "E5")
    board.route("**/api/*", lambda route: route.abort())
    for _ in range(2):
        press(board, "Undo")
        expect(board.locator("#notice")).to_contain_text("does not answer")
    board.unroute("**/api/*")
    press(board, "Try again")
    expect(board.locator("#played button")).to_have_count(2)


def test_a_review_takes_no_click_for_the_game_and_the_browser_goes_back_and_forth(board):
    press(board, "E5")
    corner, held = board.get_by_role("button", name="A1", exact=True).bounding_box(), []
    board.route("**/api/review", lambda route: held.append(route), times=1)
    with board.expect_request("**/api/review"):
        board.get_by_role("button", name="Review this game").click()
    expect(board.locator("#progress")).to_have_text("Getting ready.")
    board.mouse.click(corner["x"] + 5, corner["y"] + 5)
    held[0].continue_()
    expect(board.locator("#progress")).to_contain_text("2 moves. Analysed by bundled, at 400")
    board.go_back()
    expect(board.locator("#played")).to_be_visible()
    expect(board.locator("#played button")).to_have_count(2)
    board.go_forward()
    expect(board.locator("#caption")).to_contain_text("The start of the game")
