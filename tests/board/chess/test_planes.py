"""The planes of attacks, and what a network is told of moves, beside python-chess."""

import random

import chess
import jax
import numpy as np
import pytest

from board.chess.actions import LANDINGS, action_of
from board.chess.game import Chess
from board.chess.settings import ChessSettings
from board.chess.setup import Setup
from nets.chess.dangers import dangers
from nets.chess.heads import ChessHeads

GAME = Chess(ChessSettings(planes="attacks"))
SPECIAL = "r3k2r/8/8/3pP3/8/8/8/R3K2R w KQkq d6 0 2", "r3k2r/8/8/8/3pP3/8/1p6/R3K2R b kq e3 0 2"


def trained_on(packed):
    return ChessHeads(GAME.shape).trained_logits(np.zeros(GAME.shape.actions), packed) == 0


@pytest.fixture(scope="module")
def seen():
    """Each board with its mover as White, its planes, and the legal moves that training sees."""
    rng, board, boards = random.Random(0), chess.Board(), [chess.Board(fen) for fen in SPECIAL]
    while len(boards) < 150 and not board.is_game_over():
        boards.append(board.copy(stack=False))
        board.push(rng.choice(list(board.legal_moves)))
    packed = jax.jit(GAME.pack)(GAME.start([Setup(fen=b.fen()).text() for b in boards]).position)
    planes, legal = (np.asarray(jax.jit(read)(packed)) for read in (GAME.planes, trained_on))
    boards = [each if each.turn else each.mirror() for each in boards]
    return list(zip(boards, planes.reshape(len(boards), 64, -1), legal, strict=True))


def test_each_square_shows_who_attacks_it(seen):
    for board, planes, _ in seen:
        for square in chess.SQUARES:
            expected = []
            for colour in chess.COLORS:
                kinds = [board.piece_type_at(each) for each in board.attackers(colour, square)]
                minor = chess.KNIGHT in kinds or chess.BISHOP in kinds
                expected += [chess.PAWN in kinds, minor, chess.ROOK in kinds, len(kinds) > 1]
            assert planes[square, 17:25].tolist() == expected


def test_the_squares_of_check_are_those_that_each_piece_would_attack_from_the_king(seen):
    for board, planes, _ in seen:
        king, board = board.king(chess.BLACK), board.copy()
        for plane, kind in enumerate(
            (chess.KNIGHT, chess.BISHOP, chess.ROOK, chess.KING), start=25
        ):
            board.set_piece_at(king, chess.Piece(kind, chess.BLACK))
            assert np.flatnonzero(planes[:, plane]).tolist() == list(board.attacks(king))


def test_training_sees_exactly_the_legal_moves_and_where_they_land(seen):
    for board, _, legal in seen:
        landings = {action_of(move, chess.WHITE): move.to_square for move in board.legal_moves}
        assert {each: LANDINGS[each] for each in np.flatnonzero(legal)} == landings


def test_each_piece_is_marked_with_the_ways_in_which_it_may_be_taken(seen):
    pieces, ways = dangers(np.stack([planes for _, planes, _ in seen]))
    assert np.asarray(ways).any(axis=(0, 1)).all()
    for (board, _, _), kinds, marks in zip(seen, np.asarray(pieces), np.asarray(ways), strict=True):
        if board.is_check():  # the planes count the squares behind a checked king as attacked
            continue
        for square, piece in board.piece_map().items():
            foes, friends = (board.attackers(c, square) for c in (not piece.color, piece.color))
            least = min(map(board.piece_type_at, foes), default=None) if friends else None
            ours, theirs = (friends, foes) if piece.color else (foes, friends)
            assert np.flatnonzero(kinds[square]) == piece.piece_type - 1 + 6 * (not piece.color)
            assert marks[square].tolist() == [
                bool(foes),
                not friends,
                bool(foes) and not friends,
                least == chess.PAWN,
                least in (chess.KNIGHT, chess.BISHOP),
                least == chess.ROOK,
                len(foes) > 1 and len(friends) == 1,
                bool(theirs) and len(ours) < 2,
            ]
