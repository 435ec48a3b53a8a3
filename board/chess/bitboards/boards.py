"""To and from python-chess's boards and moves. Every position is checked on its way in."""

import chess

from board.chess.bitboards.bits import signed
from board.chess.bitboards.geometry import BLACK, SQUARES, WHITE
from board.chess.bitboards.position import (
    BLACK_KEY,
    CASTLING_KEYS,
    EN_PASSANT_KEYS,
    NO_SQUARE,
    PIECE_KEYS,
    SQUARE_BITS,
    BitboardPosition,
)

LONGEST_CLOCK = 1 << 20
# Rights and en passant squares that cannot be used are dropped. Odd checks do no harm.
HARMLESS = chess.STATUS_INVALID_CASTLING_RIGHTS | chess.STATUS_IMPOSSIBLE_CHECK


def load(board: chess.Board, position: BitboardPosition) -> None:
    """Raise ValueError for a board that compiled code, which checks no index, must not see."""
    if board.chess960 or board.uci_variant != "chess":
        raise ValueError("only standard chess is played")
    if faults := board.status() & ~HARMLESS:
        reasons = (str(fault.name).lower().replace("_", " ") for fault in faults)
        raise ValueError(f"the position is impossible: {', '.join(reasons)}")
    position.kinds[1:] = [
        signed(board.pieces_mask(kind, chess.WHITE) | board.pieces_mask(kind, chess.BLACK))
        for kind in chess.PIECE_TYPES
    ]
    position.colours[:] = [signed(board.occupied_co[colour]) for colour in (True, False)]
    position.kind_on[:] = [board.piece_type_at(square) or 0 for square in range(SQUARES)]
    position.turn = WHITE if board.turn else BLACK
    position.castling = signed(board.clean_castling_rights())
    position.en_passant = _en_passant(board)
    position.clock = min(max(board.halfmove_clock, 0), LONGEST_CLOCK)
    position.checkers = signed(board.checkers_mask())
    position.key = key_of(board)


def position_of(board: chess.Board) -> BitboardPosition:
    load(board, position := BitboardPosition.zeros())
    return position


def key_of(board: chess.Board) -> int:
    key = EN_PASSANT_KEYS[_en_passant(board)] ^ (0 if board.turn else BLACK_KEY)
    for square, piece in board.piece_map().items():
        key ^= PIECE_KEYS[WHITE if piece.color else BLACK, piece.piece_type, square]
    for rook in chess.scan_forward(board.clean_castling_rights()):
        key ^= CASTLING_KEYS[rook]
    return int(key)


def packed(move: chess.Move) -> int:
    return move.from_square | (move.to_square | (move.promotion or 0) << SQUARE_BITS) << SQUARE_BITS


def unpacked(move: int) -> chess.Move:
    rest, origin = divmod(int(move), SQUARES)
    promotion, target = divmod(rest, SQUARES)
    return chess.Move(origin, target, promotion or None)


def _en_passant(board: chess.Board) -> int:
    return (board.ep_square or NO_SQUARE) if board.has_pseudo_legal_en_passant() else NO_SQUARE
