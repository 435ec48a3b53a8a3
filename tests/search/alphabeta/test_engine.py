import random
import threading
from dataclasses import replace

import chess
import pytest

from board.chess.bitboards.boards import packed, position_of
from board.chess.bitboards.compiler import entry_point
from search.alphabeta.engine import AlphaBeta, EngineLimits
from search.alphabeta.evaluation.exchanges import loses_more_than
from search.alphabeta.evaluation.tapered import evaluate
from search.alphabeta.evaluation.terms import fitted_weights
from search.alphabeta.state import MATE
from search.alphabeta.techniques import Techniques
from search.alphabeta.transpositions import empty_table

pytestmark = pytest.mark.slow

KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"
MATE_IN_THREE = "r1b1kb1r/pppp1ppp/5q2/4n3/3KP3/2N3PN/PPP4P/R1BQ1B1R b kq - 0 1"
ROOK_ENDING = "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1"
NAMES = Techniques.names()
EXACT = NAMES[: NAMES.index("transpositions")]
WEIGHTS = fitted_weights()


@entry_point
def _evaluate(position, weights, tapering):
    return evaluate(position, weights, tapering)


@entry_point
def _loses_more_than(position, move, allowance):
    return loses_more_than(position, move, allowance)


def worth(board, tapering=True):
    return _evaluate(position_of(board), WEIGHTS, tapering)


def think(board, techniques=None, **limits):
    board = chess.Board(board) if isinstance(board, str) else board
    return AlphaBeta(techniques, megabytes=1).think(board, EngineLimits(**limits))


def without(*names):
    return replace(Techniques(), **dict.fromkeys(names, False))


def random_boards(count, plies):
    chance = random.Random(plies)
    while count:
        board = chess.Board()
        while board.ply() < plies and not board.is_game_over():
            board.push(chance.choice(list(board.legal_moves)))
        if not board.is_game_over():
            count -= 1
            yield board


def minimax(board, depth, ply=0):
    """With python-chess's rules."""
    if board.is_checkmate():
        return ply - MATE
    if depth == 0:
        return worth(board, tapering=False)
    values = []
    for move in list(board.legal_moves):
        board.push(move)
        values.append(-minimax(board, depth - 1, ply + 1))
        board.pop()
    return max(values, default=0)


def test_with_everything_off_the_search_is_minimax():
    cases = [(board, 2) for board in random_boards(4, 50)] + [(next(random_boards(1, 240)), 3)]
    for board, depth in cases:
        assert think(board, Techniques.only(), depth=depth).score == minimax(board, depth)
    assert think(chess.Board(), Techniques.only(), depth=3).nodes == 20 + 400 + 8902


@pytest.mark.parametrize("added", range(1, len(EXACT) + 1), ids=EXACT)
def test_alpha_beta_and_move_ordering_return_the_value_of_minimax_from_fewer_nodes(added):
    for board, depth in [(chess.Board(MATE_IN_THREE), 3), (chess.Board(ROOK_ENDING), 5)]:
        plain = think(board, Techniques.only(), depth=depth)
        pruned = think(board, Techniques.only(*EXACT[:added]), depth=depth)
        assert pruned.score == plain.score
        assert pruned.nodes < plain.nodes


@pytest.mark.parametrize("name", NAMES)
def test_each_switch_changes_the_search_and_none_is_needed_to_find_a_mate(name):
    cases = [(KIWIPETE, 7), (MATE_IN_THREE, 7), ("8/5k2/8/2r5/8/3R4/4K3/8 w - - 0 1", 7)]
    if name == "alpha_beta":
        cases = [(chess.STARTING_FEN, 3)]
    else:
        assert think(MATE_IN_THREE, without(name), depth=8).mate == 3
    nodes = [
        [think(fen, techniques, depth=depth).nodes for fen, depth in cases]
        for techniques in (Techniques(), without(name))
    ]
    assert nodes[0] != nodes[1]


def test_a_mate_is_played_out_in_the_moves_announced():
    board, engine = chess.Board(MATE_IN_THREE), AlphaBeta()
    announced = []
    while (report := engine.think(board, EngineLimits(depth=8))).move:
        announced.append(report.mate)
        board.push(report.move)
    assert board.is_checkmate()
    assert announced == [3, -2, 2, -1, 1]


def test_a_stalemate_has_no_move_and_is_avoided_by_promoting_to_a_rook():
    report = think("7k/5Q2/6K1/8/8/8/8/8 b - - 0 1", depth=3)
    assert (report.move, report.score) == (None, 0)
    report = think("8/k1P5/2K5/8/8/8/8/8 w - - 0 1", depth=6)
    assert (report.move.uci(), report.mate) == ("c7c8r", 2)


def test_quiescence_sees_the_recapture():
    fen = "4k3/8/4p3/3p4/8/8/3Q4/4K3 w - - 0 1"
    assert think(fen, without("quiescence"), depth=1).move.uci() == "d2d5"
    assert think(fen, depth=1).move.uci() != "d2d5"


def test_a_check_extension_finds_a_mate_beyond_the_depth():
    fen = "r5k1/5ppp/8/8/8/8/4RPPP/4R1K1 w - - 0 1"
    assert think(fen, Techniques.only("alpha_beta"), depth=2).mate is None
    assert think(fen, Techniques.only("alpha_beta", "check_extensions"), depth=2).mate == 2


def test_no_null_move_is_tried_with_only_pawns():
    fen = "8/8/1p1k4/1P6/2PK4/8/8/8 w - - 0 1"
    assert think(fen, depth=9) == think(fen, without("null_move"), depth=9)


def test_transpositions_solve_a_deep_pawn_ending():
    """Lasker and Reichhelm, 1901: only the king's move to b1 wins."""
    report = think("8/k7/3p4/p2P1p2/P2P1P2/8/8/K7 w - - 0 1", depth=32)
    assert report.move.uci() == "a1b1"


def test_the_side_that_is_behind_gives_perpetual_check():
    fen = "6k1/6p1/8/7Q/8/7K/rq6/r7 w - - 0 1"
    assert think(fen, depth=8).score == 0


def test_a_third_repetition_is_a_draw_but_a_second_is_not():
    board = chess.Board("1n2k3/8/8/8/8/8/8/Q3K1N1 w - - 0 1")
    cycle = ["Nf3", "Nc6", "Ng1", "Nb8"]
    for move in cycle[:3]:
        board.push_san(move)
    assert think(board, depth=2).score < -300
    for move in [cycle[3], *cycle[:3]]:
        board.push_san(move)
    report = think(board, depth=2)
    assert (board.san(report.move), report.score) == ("Nb8", 0)


def test_the_fifty_move_rule_draws_unless_the_last_move_mates():
    assert think("7k/8/8/8/8/8/8/KQ6 w - - 99 90", depth=4).score == 0
    assert think("7k/8/8/8/8/8/8/KQ6 w - - 0 90", depth=4).score > 500
    assert think("7k/8/6K1/8/8/8/8/1Q6 w - - 99 90", depth=4).mate == 1


@pytest.mark.parametrize("clock", [99, 100, 120, 149, 300])
def test_a_draw_that_may_go_unclaimed_is_no_reason_to_give_a_rook_away(clock):
    board = chess.Board(f"3rk3/8/8/8/8/8/8/4KR2 w - - {clock} 200")
    for depth in (2, 5, 8):
        board.push(move := think(board, depth=depth).move)
        assert move.to_square not in [reply.to_square for reply in board.legal_moves]
        board.pop()
    assert (think(f"7k/8/8/8/8/8/8/KQ6 w - - {clock} 200", depth=4).score > 500) == (clock > 99)


def test_several_lines_are_the_best_moves_with_the_scores_of_their_own_searches():
    exact = Techniques.only(*EXACT)
    report = think(KIWIPETE, exact, depth=3, lines=4)
    lines = [report, *report.others]
    board = chess.Board(KIWIPETE)
    alone = {move: think(board, exact, depth=3, moves=[move]).score for move in board.legal_moves}
    assert [each.score for each in lines] == sorted(alone.values(), reverse=True)[:4]
    assert [each.score for each in lines] == [alone[each.move] for each in lines]
    assert len({each.move for each in lines}) == 4
    assert len(think("7k/8/8/8/8/8/8/K6q w - - 0 1", depth=3, lines=9).others) == 1


def test_a_lone_bishop_is_a_draw():
    assert think("7k/8/8/8/8/8/8/KB6 w - - 0 1", depth=4).score == 0


def test_a_rook_mates_without_tablebases():
    board, engine = chess.Board("8/8/8/4k3/8/8/8/R3K3 w - - 0 1"), AlphaBeta()
    while not board.is_game_over() and board.ply() < 100:
        board.push(engine.think(board, EngineLimits(nodes=20_000)).move)
    assert board.is_checkmate()


def test_a_game_of_thousands_of_moves_fits():
    board = chess.Board()
    for move in ["g1f3", "g8f6", "f3g1", "f6g8"] * 600:
        board.push_uci(move)
    assert think(board, depth=4).move in board.legal_moves


def test_every_line_is_legal_at_any_number_of_nodes():
    engine = AlphaBeta(megabytes=1)
    for nodes, board in enumerate(random_boards(60, 70)):
        report = engine.think(board, EngineLimits(nodes=nodes**2))
        assert report.line and report.nodes <= nodes**2 + 2 * report.selective_depth + 2
        for move in report.line:
            assert move in board.legal_moves
            board.push(move)


def test_limits_on_moves_mate_and_time_and_a_stop_all_end_the_search():
    only = chess.Move.from_uci("a2a3")
    assert think(KIWIPETE, depth=3, moves=[only]).move == only
    assert think(MATE_IN_THREE, mate=3).mate == 3
    assert think(KIWIPETE, seconds=0.02).move
    stop = threading.Event()
    report = AlphaBeta().think(chess.Board(KIWIPETE), EngineLimits(), stop, lambda _: stop.set())
    assert report.move and report.depth < 50


def test_a_search_for_mate_finds_a_quiet_sacrifice_and_ends_when_there_is_none():
    report = think("kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1", mate=2)  # Morphy's problem
    assert (report.move.uci(), report.mate) == ("a1a6", 2)
    report = think(KIWIPETE, mate=2)
    assert (report.mate, report.depth) == (None, 3)


def test_forgetting_makes_a_search_repeat_itself():
    engine, board = AlphaBeta(), chess.Board(KIWIPETE)
    first = engine.think(board, EngineLimits(depth=7))
    assert engine.think(board, EngineLimits(depth=7)).nodes != first.nodes
    engine.forget()
    assert engine.think(board, EngineLimits(depth=7)) == first


def test_the_table_has_the_size_asked_for():
    assert empty_table(3).nbytes == 3 << 20


def test_the_evaluation_is_the_same_for_either_colour_and_either_wing():
    for board in [*random_boards(15, 30), *random_boards(15, 200)]:
        assert worth(board) == worth(board.mirror())
        assert worth(board) == worth(board.transform(chess.flip_horizontal))


def test_the_king_belongs_in_a_corner_early_and_in_the_centre_late():
    early = "rnbq1rk1/pppp1ppp/8/8/{}/8/PPPP1PPP/RNBQ1R{} w - - 0 1"
    assert worth(chess.Board(early.format("8", "K1"))) > worth(
        chess.Board(early.format("3K4", "2"))
    )
    late = "6k1/5ppp/8/8/{}/8/5PPP/{} w - - 0 1"
    assert worth(chess.Board(late.format("8", "6K1"))) < worth(chess.Board(late.format("3K4", "8")))


@pytest.mark.parametrize(
    ("fen", "move", "value"),
    [
        ("4k3/8/8/3p4/8/8/3R4/4K3 w - - 0 1", "d2d5", 100),
        ("4k3/8/4p3/3p4/8/8/3R4/4K3 w - - 0 1", "d2d5", -400),
        ("3rk3/8/8/3p4/8/8/3R4/3RK3 w - - 0 1", "d2d5", 100),  # the second rook is behind the first
        ("3rk3/3r4/8/3p4/8/8/3R4/3RK3 w - - 0 1", "d2d5", -400),
        ("8/8/4k3/3p4/8/8/3R4/3RK3 w - - 0 1", "d2d5", 100),  # a king cannot take what is guarded
        ("4k3/8/4p3/8/8/2N5/8/4K3 w - - 0 1", "c3d5", -300),
    ],
)
def test_an_exchange_is_worth_what_best_play_on_its_square_wins(fen, move, value):
    position, move = position_of(chess.Board(fen)), packed(chess.Move.from_uci(move))
    assert not _loses_more_than(position, move, -value)
    assert _loses_more_than(position, move, -value - 1)
