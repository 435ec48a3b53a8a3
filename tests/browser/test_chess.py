import chess
import chess.pgn
import numpy as np
import pytest
from playwright.sync_api import expect

from board.chess.actions import action_of
from board.chess.setup import Setup
from infra.run.records import to_shard
from infra.stubs.selfplay_pb2 import ENDING_RULES
from kosumi.runs import planning
from players.selfplay.recorder import Recorder, targets_of
from tests.tiny import chess_network


@pytest.fixture(scope="module")
def url(serving):
    with serving("play", "alphabeta", "--listen=127.0.0.1:0") as url:
        yield url


def press(page, *names):
    for name in names:
        page.get_by_role("button", name=name, exact=True).click()
        expect(page.locator("#game")).to_have_attribute("aria-busy", "false")


def piece_on(page, square):
    return page.locator(f".piece[data-square={square}]")


def test_a_game_is_played_by_clicks_undone_saved_and_reviewed(page, url):
    page.goto(url)
    expect(page.locator("#status")).to_have_text("Your move, as White")
    expect(page.locator(".piece")).to_have_count(32)
    expect(page.get_by_role("button", name="Pass")).to_have_count(0)
    press(page, "e2")
    expect(page.locator(".target")).to_have_count(2)
    press(page, "e4")
    expect(page.locator("#detail")).to_contain_text("Black played")
    page.reload()
    expect(piece_on(page, "e4")).to_have_class("piece white")
    press(page, "Undo")
    expect(piece_on(page, "e4")).to_have_count(0)

    page.get_by_label("Start from").fill("nonsense")
    press(page, "New game")
    expect(page.locator("#notice")).to_contain_text("4 to 6 fields")
    page.get_by_label("Start from").fill("k7/8/8/8/8/8/PPP3p1/1K6 b - - 0 1")
    page.get_by_label("You play").select_option(label="Black")
    press(page, "New game", "Hint")
    expect(page.locator("#status")).to_contain_text("Try g1=")
    assert piece_on(page, "a8").bounding_box()["y"] > piece_on(page, "b1").bounding_box()["y"]
    press(page, "g2", "g1")
    page.get_by_role("button", name="Rook").click()
    expect(page.locator("#status")).to_have_text("You win")
    with page.expect_download() as download:
        press(page, "Download PGN")
    with download.value.path().open() as file:
        game = chess.pgn.read_game(file)
    assert (game.next().san(), game.headers["Result"]) == ("g1=R#", "0-1")

    text = b'[White "<b>Fool"]\n1. f3 e5 2. g4 Qh4# 0-1'
    page.locator("#file").set_input_files(
        {"name": "a.pgn", "mimeType": "text/plain", "buffer": text}
    )
    expect(page.locator("#progress")).to_contain_text("Reviewed 2 moves")
    expect(page.locator("#reviewed")).to_have_text("<b>Fool against Black: 0-1")
    expect(page.locator("#mistakes [data-player='0'] button").first).to_have_text("2. g4")


def start_from(page, url, fen):
    page.goto(url)
    page.get_by_label("Start from").fill(fen)
    press(page, "New game")


def middle_of(page, square):
    box, files, ranks = page.locator(".board .dark, .board .light"), "abcdefgh", "12345678"
    found = box.nth(files.index(square[0]) + 8 * ranks.index(square[1])).bounding_box()
    return found["x"] + found["width"] / 2, found["y"] + found["height"] / 2


def drag(page, start, end):
    page.mouse.move(*middle_of(page, start))
    target = middle_of(page, end)
    page.mouse.down()
    page.mouse.move(*target, steps=4)
    page.mouse.up()
    expect(page.locator("#game")).to_have_attribute("aria-busy", "false")


def is_white_below(page):
    return middle_of(page, "a1")[1] > middle_of(page, "a8")[1]


def test_pieces_are_dragged_and_typed_and_the_king_castles_onto_its_rook(page, url):
    start_from(page, url, "4k3/pppppppp/8/8/8/8/PPPPPPPP/R3K2R w KQ - 0 1")
    moves = page.locator("#played button")
    drag(page, "e2", "e5")
    expect(moves).to_have_count(0)
    drag(page, "e1", "h1")
    expect(moves.first).to_have_text("1. O-O")
    press(page, "Undo", "e1", "a1")
    expect(moves.first).to_have_text("1. O-O-O")
    press(page, "Undo", "Flip")
    page.reload()
    expect(page.locator("#status")).to_have_text("Your move, as White")
    assert not is_white_below(page)
    drag(page, "d2", "d4")
    expect(moves.first).to_have_text("1. d4")
    press(page, "Undo", "Flip")
    page.locator("#board").focus()
    for key in ("ArrowRight", "Enter", "ArrowUp", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(moves.first).to_have_text("1. f4")


def test_a_bad_fen_keeps_the_game_and_a_reload_keeps_the_terms(page, url):
    page.goto(url)
    page.get_by_label("Strength").select_option(label="Casual (depth 1)")
    page.get_by_label("You play").select_option(label="Black")
    press(page, "New game", "e7", "e6")
    page.get_by_label("Start from").fill("nonsense")
    press(page, "New game")
    expect(page.locator("#notice")).to_be_in_viewport()
    press(page, "d7", "d6")
    page.reload()
    expect(page.locator("#played button")).to_have_count(5)
    expect(page.get_by_label("Strength")).to_have_value("1")
    page.get_by_label("Strength").select_option("6400")
    with page.expect_download() as download:
        press(page, "Download PGN")
    with download.value.path().open() as file:
        tags = chess.pgn.read_headers(file)
    assert (tags["White"], tags["Black"]) == ("Kosumi alphabeta, Casual (depth 1)", "You")
    assert tags["Date"].replace(".", "").isdecimal()

    repeated = b'[White "You"]\n1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1 Ng8 1/2-1/2'
    page.locator("#file").set_input_files({"name": "a.pgn", "mimeType": "", "buffer": repeated})
    expect(page.locator("#progress")).to_contain_text("Reviewed 4 moves")
    assert is_white_below(page)
    press(page, "New game")
    expect(page.locator("#notice")).to_contain_text("4 to 6 fields")
    page.get_by_role("button", name="Last move").click()
    expect(page.locator("#caption")).to_contain_text("4 of 4: Black Ng8. A draw, by repetition.")


def test_a_promotion_is_chosen_in_view_on_a_phone_in_landscape(page, url):
    page.set_viewport_size({"width": 667, "height": 375})
    start_from(page, url, "8/P7/8/8/8/8/k7/7K w - - 0 1")
    press(page, "a7", "a8")
    for button in page.locator("#promotions button").all():
        expect(button).to_be_in_viewport(ratio=1)
    page.keyboard.press("Enter")
    expect(page.locator("#played button").first).to_have_text("1. a8=Q+")


def test_a_choice_can_be_cancelled_and_a_dropped_piece_stays(page, url):
    start_from(page, url, "8/P7/8/8/8/8/k7/7K w - - 0 1")
    for cancel in (lambda: page.keyboard.press("Escape"), page.locator("h1").click):
        press(page, "h1")
        expect(page.locator(".target")).to_have_count(3)
        cancel()
        expect(page.locator(".target")).to_have_count(0)
        drag(page, "a7", "a8")
        expect(page.locator("#promotions")).to_be_visible()
        expect(piece_on(page, "a8")).to_have_count(1)
        cancel()
        expect(page.locator("#promotions")).to_be_hidden()
        expect(piece_on(page, "a7")).to_have_count(1)
    page.route("**/api/position", lambda route: route.abort())
    drag(page, "h1", "g2")
    expect(piece_on(page, "g2")).to_have_count(1)


def test_a_network_plays_hints_and_reviews(page, serving, tmp_path):
    with serving("play", chess_network(tmp_path), "--listen=127.0.0.1:0") as url:
        page.goto(url)
        page.get_by_label("Strength").select_option(label="Keen")
        press(page, "e2", "e4", "Hint")
        expect(page.locator("#status")).to_contain_text("Try ")
        page.get_by_role("button", name="Review this game").click()
        expect(page.locator("#progress")).to_contain_text("1 move. Analysed by alphabeta")
        expect(page.locator("#caption")).to_contain_text("White's chances")


def test_the_dashboard_steps_through_a_game(page, serving, tmp_path):
    planning.carry_out(plan := planning.plan(str(tmp_path / "run"), "chess", []))
    board, recorder = chess.Board(), Recorder(Setup().text(), may_resign=False)
    for san in ("f3", "e5", "g4", "Qh4"):
        action = action_of(board.parse_san(san), board.turn)
        recorder.add(action, 0, 8, 0.5, *targets_of(np.eye(1, 4672, action)))
        board.push_san(san)
    record = recorder.record(rules="chess", ending=ENDING_RULES, outcome=-1, sequence=1)
    plan.run.ledger().append(to_shard([record]))
    with serving("dashboard", plan.run.location, "--listen=127.0.0.1:0") as url:
        page.goto(url)
        expect(page.locator(".piece")).to_have_count(32)
        page.get_by_role("button", name="Forward").click()
        expect(page.locator("#caption")).to_contain_text("White f3. White's chances: 25%.")
        arrow = page.locator(".mark line")
        ends = [float(arrow.get_attribute(name)) for name in ("x1", "y1", "x2", "y2")]
        assert ends == [4.5, 1.5, 4.5, 3.5]  # from e7 to e5
        page.get_by_role("button", name="Last move").click()
        expect(piece_on(page, "h4")).to_have_class("piece black")
        expect(page.locator("#caption")).to_contain_text("Black Qh4#. Result: 0-1.")
        expect(page.get_by_role("link", name="Download PGN")).to_be_visible()
