import chess
import jax
import numpy as np
import pytest

from benchmarks.checks.chess_agreement import disagreements, perft
from board.chess.actions import action_of, move_of
from board.chess.fen import board_of
from board.chess.game import Chess
from board.chess.setup import Setup

KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"
MOST_MOVES = "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1"
GAME = Chess()
play, legal, is_over, result = map(jax.jit, (GAME.play, GAME.legal, GAME.is_over, GAME.result))


def after(fen, moves="", limit=1000):
    board, state = board_of(fen), GAME.start([Setup(limit, fen).text()])
    for san in moves.split():
        assert not is_over(state.position)[0]
        action = action_of(board.parse_san(san), board.turn)
        assert legal(state)[0, action]
        board.push_san(san)
        state = play(state, np.array([action]))
    return board, state


def moves_of(fen, moves=""):
    board, state = after(fen, moves)
    return {board.san(move_of(each, board)) for each in np.flatnonzero(legal(state))}


def ending(fen, moves="", limit=1000):
    position = after(fen, moves, limit)[1].position
    return float(result(position).outcome[0]) if is_over(position)[0] else None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fen", "depth", "count"),
    [
        ("startpos", 4, 197_281),
        (KIWIPETE, 3, 97_862),
        ("8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1", 4, 43_238),
        ("r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1", 3, 9_467),
        ("rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8", 3, 62_379),
    ],
)
def test_perft_has_the_published_counts(fen, depth, count):
    assert perft(GAME, fen, depth) == count


@pytest.mark.slow
def test_random_games_agree_with_python_chess_on_every_move_and_ending():
    report = disagreements(GAME, games=32, seed=0)
    assert report["positions"] > 5000
    assert report["disagreements"] == []


def test_a_position_can_have_218_moves():
    assert len(moves_of(MOST_MOVES)) == 218


def test_en_passant_may_not_open_the_rank_to_the_king():
    assert "bxc6" not in moves_of("7k/2p5/8/KP5r/8/8/8/8 b - - 0 1", "c5")
    assert "bxc6" in moves_of("7k/2p5/8/KP6/7r/8/8/8 b - - 0 1", "c5")


def test_en_passant_answers_the_check_of_the_pawn_that_it_takes():
    assert "exd3" in moves_of("8/8/8/2k5/4p3/8/3P4/K7 w - - 0 1", "d4")


def test_a_king_may_not_castle_through_check_but_its_rook_may():
    assert {"O-O", "O-O-O"} & moves_of("1r2kr2/8/8/8/8/8/8/R3K2R w KQ - 0 1") == {"O-O-O"}


def test_a_rook_that_is_taken_at_home_takes_its_right_with_it():
    moves = moves_of("r3k2r/8/8/8/8/8/6B1/4K3 w kq - 0 1", "Bxa8")
    assert {"O-O", "O-O-O"} & moves == {"O-O"}


def test_a_pawn_promotes_to_each_piece_in_each_direction():
    moves = {move.rstrip("+") for move in moves_of("4k3/8/8/8/8/8/1p6/N1N4K b - - 0 1")}
    assert {f"{way}1={piece}" for way in ("bxa", "b", "bxc") for piece in "QRBN"} <= moves


@pytest.mark.parametrize(
    ("fen", "moves", "outcome"),
    [
        ("startpos", "f3 e5 g4 Qh4", -1),
        ("startpos", "e4 f6 d4 g5 Qh5", 1),
        ("7k/8/5K2/8/8/8/8/6Q1 w - - 0 1", "Qg6", 0),  # stalemate
        ("startpos", "Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1", None),
        ("startpos", "Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8", 0),
        # The first of these three differs in the right to castle, or to take en passant.
        ("4k3/8/8/8/8/8/8/4K2R w K - 0 1", "Rh2 Kd8 Rh1 Ke8 Rh2 Kd8 Rh1 Ke8", None),
        ("4k3/8/8/8/1p6/8/P7/4K3 w - - 0 1", "a4 Kd8 Kd1 Ke8 Ke1 Kd8 Kd1 Ke8 Ke1", None),
        ("4k3/8/8/8/2p5/8/P7/4K3 w - - 0 1", "a4 Kd8 Kd1 Ke8 Ke1 Kd8 Kd1 Ke8 Ke1", 0),
        ("7k/8/6K1/8/8/8/8/R7 w - - 98 90", "Ra2", None),
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 90", "Ra2", 0),
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 90", "Ra8", 1),  # a mate on the fiftieth move stands
        ("7k/8/8/8/8/8/8/KN6 w - - 0 1", "", 0),
        ("6nk/8/8/8/8/8/8/KN6 w - - 0 1", "", None),
        ("6bk/8/8/8/8/8/8/KB6 w - - 0 1", "", 0),
        ("5b1k/8/8/8/8/8/8/KB6 w - - 0 1", "", None),
    ],
)
def test_how_games_end(fen, moves, outcome):
    assert ending(fen, moves) == outcome


def test_the_move_limit_draws_and_scores_the_men():
    position = after("startpos", "e4 d5 exd5", limit=3)[1].position
    outcome, score, ownership = result(position)
    assert (outcome[0], score[0]) == (0, 1)
    assert ownership[0, [chess.D5, chess.D8, chess.E2]].tolist() == [1, -1, 0]


def test_both_sides_see_the_same_planes_from_their_own_end():
    board = board_of(KIWIPETE)
    state = GAME.start([Setup(9, each.fen()).text() for each in (board, board.mirror())])
    white, black = np.asarray(GAME.planes(GAME.pack(state.position))).reshape(2, 64, -1)
    assert (white == black).all()
    for plane, expected in {
        1: board.pieces(chess.KNIGHT, chess.WHITE),
        10: board.pieces(chess.QUEEN, chess.BLACK),
        12: [chess.A1, chess.H1, chess.A8, chess.H8],
        14: [each for each in range(64) if board.is_attacked_by(chess.WHITE, each)],
        15: [each for each in range(64) if board.is_attacked_by(chess.BLACK, each)],
        16: {move.from_square for move in board.legal_moves},
    }.items():
        assert np.flatnonzero(white[:, plane]).tolist() == sorted(expected)


def test_a_board_is_brought_over_with_its_repetitions():
    board, state = after("startpos", "e4 e5 Nf3 Nf6 Ng1 Ng8 Nf3")
    position = GAME.position_of(board)
    assert position.repetitions == 1
    assert (position.hashes[:6] == state.position.hashes[:6, :, 0]).all()


@pytest.mark.parametrize(
    ("fen", "reason"),
    [
        ("", "4 to 6 fields"),
        ("8/8/8/8/8/8/8/K7 w - - 0 1", "no king"),
        ("k7/8/8/8/8/8/8/K6P w - - 0 1", "first or last rank"),
        ("k7/8/8/8/8/8/R7/K7 w - - 0 1", "not to move is in check"),
        ("k7/8/8/8/8/8/8/K7 w - - 99999999999 1", "counter"),
        ("k7/8/8/8/8/8/K7 w - - 0 1", "8 r"),
    ],
)
def test_a_bad_fen_is_refused_with_its_reason(fen, reason):
    with pytest.raises(ValueError, match=reason):
        board_of(fen)
