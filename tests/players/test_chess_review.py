from pathlib import Path

import pytest

from board.chess.arena import ChessArena
from board.chess.pgn import read_games
from players.analyst import Limits
from players.chess.classical import ClassicalAnalyst
from players.review import Review

pytestmark = pytest.mark.slow

OPERA = Path(__file__).parents[1] / "data" / "faults" / "opera.pgn"


@pytest.fixture(scope="module")
def review():
    analyst = ClassicalAnalyst()

    def review(text):
        found = Review(next(read_games(text.encode())), ChessArena(), ("White", "Black"))
        while not found.is_done:
            found.advance(analyst, Limits(depth=7))
        return found

    return review


def test_the_opera_game_was_lost_by_black_and_reads_the_same_twice(review):
    first, second = review(OPERA.read_text()), review(OPERA.read_text())
    assert [each.player for each in first.mistakes[:3]] == [1, 1, 1]
    assert "Bg5" not in [each.played for each in first.mistakes]
    assert (first.mistakes, first.length) == (second.mistakes, 17)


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
