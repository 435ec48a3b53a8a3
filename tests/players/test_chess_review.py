import pytest

from board.chess.arena import ChessArena
from board.chess.pgn import read_games
from players.names import Effort, parse
from tests.diagrams import fault

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def review():
    spec, arena = parse("alphabeta"), ChessArena()
    analyst = spec.analyst(arena, Effort())

    def review(text, simulations=20):
        found = spec.review(next(read_games(text.encode())), arena, ("White", "Black"), simulations)
        while not found.is_done:
            found.advance(analyst)
        return found

    return review


def test_in_the_opera_game_taking_the_knight_is_a_mistake_and_the_best_defence_is_not(review):
    found = review(fault("opera.pgn").decode(), simulations=400)
    assert "cxb5" in [each.played for each in found.mistakes if each.player][:3]
    sound = {"Nbd7", "Bxb5+", "Nxb5", "Bg5", "Qb8+"}
    assert sound.isdisjoint(each.played for each in found.mistakes)
    assert found.length == 17


def test_a_review_of_a_review_is_the_same_and_has_one_evaluation_a_move(review):
    first = review(fault("review-drops-clocks.pgn").decode())
    second = review(first.written().decode())
    assert first.mistakes[0].loss().endswith("allows a mate")
    assert first.written() == second.written()
    assert [first.written().count(each) for each in (b"[%eval", b"[%clk", b"[%eval #1]")] == [
        7,
        7,
        1,
    ]


def test_a_mate_that_was_already_forced_is_nobodys_mistake(review):
    assert review(fault("allows-a-mate-already-forced.pgn").decode()).mistakes == []


@pytest.mark.parametrize(
    ("fen", "move", "loss"),
    [
        ("4k3/pppp1ppp/8/8/8/8/PPPP1PPP/RNBQ1KNR w - - 0 1", "Qe2+ Kd8 2. Qe7+", "pawns|mate"),
        ("6k1/5ppp/8/8/8/8/8/RQ4K1 w - - 0 1", "Kg2", "misses a mate"),
        ("7k/8/6K1/8/8/8/8/RQ6 w - - 0 1", "Ra2", "misses a mate"),
    ],
)
def test_a_blunder_is_listed_however_far_ahead_its_player_is(review, fen, move, loss):
    found = review(f'[FEN "{fen}"]\n\n1. {move} *')
    listed = {each.played: each.loss() for each in found.mistakes}
    assert found.chances()[-1] > 0.98
    assert any(word in listed[move.split()[-1]] for word in loss.split("|"))


def test_a_repetition_ends_level(review):
    found = review('[FEN "7k/8/8/8/8/8/8/KQ6 w - - 0 1"]\n\n' + "Qb2+ Kg8 Qb1 Kh8 " * 2 + "*")
    assert found.chances()[0] > 0.9 and found.chances()[-1] == 0.5
