import json

import pytest
from playwright.sync_api import expect

from board.go import sgf
from board.go.notation import score_text, vertex
from tests.diagrams import SETTLED, chance, goban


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
    assert score_text(record.end.score(dead)) == record.result

    board.get_by_role("button", name="Review this game").click()
    expect(board.locator("#progress")).to_contain_text("Reviewed")
    expect(board.locator("#mistakes tr").first).to_contain_text("Black")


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


def test_dead_stones_are_marked_and_can_be_disputed(board):
    settled = goban(SETTLED)
    game = {"komi": 7.5, "black": settled.points_of(0), "white": settled.points_of(1), "moves": []}
    board.evaluate(
        "saved => sessionStorage.game = saved", json.dumps({"size": 9, "human": 0, "game": game})
    )
    board.reload()
    press(board, "Pass")
    expect(board.locator("#status")).to_have_text("You win: B+1.5")
    expect(board.locator(".dead")).to_have_count(2)
    press(board, "B5")
    expect(board.locator("#status")).to_contain_text("Kosumi wins")


def test_a_record_is_reviewed_and_its_text_stays_text(board):
    def open_file(data):
        file = {"name": "game.sgf", "mimeType": "text/plain", "buffer": data}
        board.locator("#file").set_input_files(file)

    open_file(b"(;SZ[19];B[dd])")
    expect(board.locator("#notice")).to_contain_text("19x19")
    text = "(;SZ[9]KM[7,5]PB[<b>Bé</b>];B[ee];W[ec];B[aa];W[eg];B[ge])"
    open_file(text.encode("utf-16"))
    expect(board.locator("#progress")).to_contain_text("Reviewed 5 moves")
    expect(board.locator("#reviewed")).to_have_text("<b>Bé</b> against White")
    expect(board.locator("#mistakes tr").first).to_contain_text("Black A9")
    board.locator("#mistakes button").first.click()
    expect(board.locator("#caption")).to_contain_text("Next came A9")
