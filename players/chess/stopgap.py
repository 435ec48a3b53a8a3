"""A move in plain Python, for a clock that runs before the engine has been compiled."""

from collections.abc import Sequence

import chess

PAWNS = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}
MATE = 100


def stopgap_move(board: chess.Board, moves: Sequence[chess.Move]) -> chess.Move:
    """Keep the most material after the best reply, and then the most freedom to move."""

    def worth(move: chess.Move) -> tuple[int, int]:
        (after := board.copy(stack=False)).push(move)
        if after.is_checkmate():
            return MATE, 0
        threat = max((_gain(after, reply) for reply in after.generate_legal_captures()), default=0)
        after.push(chess.Move.null())
        return _taken(board, move) - max(threat, 0), after.pseudo_legal_moves.count()

    return max(moves, key=worth)


def _taken(board: chess.Board, move: chess.Move) -> int:
    return PAWNS.get(board.piece_type_at(move.to_square) or 0, 0)


def _gain(board: chess.Board, move: chess.Move) -> int:
    is_defended = board.is_attacked_by(not board.turn, move.to_square)
    at_risk = PAWNS.get(board.piece_type_at(move.from_square) or 0, 0)
    return _taken(board, move) - (at_risk if is_defended else 0)
