"""A network with no knowledge of chess still finishes what can be proven."""

import chess
import pytest

from board.chess.actions import played
from board.chess.arena import ChessArena
from players.analyst import Limits
from players.names import Effort, parse
from tests import tiny

pytestmark = pytest.mark.slow
ARENA = ChessArena()


@pytest.fixture(scope="module")
def analyst(tmp_path_factory):
    return parse(tiny.chess_network(tmp_path_factory.mktemp("chess"))).analyst(ARENA, Effort(), 0)


@pytest.mark.parametrize(
    ("fen", "moves"),
    [("8/8/8/4k3/8/8/8/1Q2K3 w - - 0 1", 9), ("8/8/8/4k3/8/8/8/R3K3 w - - 0 1", 14)],
)
def test_a_queen_or_a_rook_mates_a_bare_king_by_the_shortest_way(analyst, fen, moves):
    board = chess.Board(fen)
    assert analyst.analyse(board, Limits(nodes=1)).lines[0].mate == moves
    for _ in range(2 * moves - 1):
        board = played(board, [analyst.analyse(board, Limits(nodes=1)).lines[0].action])
    assert board.is_checkmate()


def test_a_rook_and_a_bishop_have_a_mate_in_hand_too(analyst):
    best = analyst.analyse(chess.Board("8/8/8/4k3/8/8/8/RB2K3 w - - 0 1"), Limits()).lines[0]
    assert 5 < best.mate <= 16


def test_a_mate_that_the_fifty_move_rule_would_cut_off_is_not_promised(analyst):
    best = analyst.analyse(chess.Board("8/8/8/4k3/8/8/8/R3K3 w - - 90 80"), Limits()).lines[0]
    assert (best.mate, best.win_rate) == (None, 0.5)


def test_the_search_proves_a_mate_in_two_and_gives_no_lead(analyst):
    board = chess.Board("7k/8/5K2/8/8/p7/P7/R7 w - - 0 1")
    found = analyst.analyse(board, Limits(nodes=1500))
    assert (found.lines[0].mate, found.lines[0].win_rate, found.has_lead) == (2, 1, False)
    assert played(board, found.lines[0].variation).is_checkmate()
