"""Reading a position in Forsyth-Edwards Notation, and refusing one that cannot be played."""

import chess

LARGEST_COUNT = 100_000  # of moves, in either of a FEN's counters
FAULTS = {
    chess.STATUS_MISSING_KING: "a side has no king",
    chess.STATUS_TOO_MANY_KINGS: "it has too many kings",
    chess.STATUS_TOO_MUCH_MATERIAL: "a side has more pieces than promotions could give it",
    chess.STATUS_PAWNS_ON_BACKRANK: "a pawn is on the first or last rank",
    chess.STATUS_OPPOSITE_CHECK: "the side that is not to move is in check",
}


def board_of(fen: str) -> chess.Board:
    """Raises ValueError with the reason. The two counters may be left out.

    A position that no game can reach is accepted if the rules still say what happens next.
    Editors often leave a right to castle or to take en passant that cannot hold, which is dropped.
    """
    fields = (chess.STARTING_FEN if fen.strip() == "startpos" else fen).split()
    if not 4 <= len(fields) <= 6:
        raise ValueError(f"a FEN has 4 to 6 fields, and this has {len(fields)}")
    try:
        board = chess.Board(" ".join(fields))
    except ValueError as error:
        raise ValueError(str(error).partition(": '")[0][:100]) from None
    if max(board.halfmove_clock, board.fullmove_number) > LARGEST_COUNT:
        raise ValueError(f"a move counter is over {LARGEST_COUNT:,}")
    board.castling_rights = board.clean_castling_rights()
    if board.status() & chess.STATUS_INVALID_EP_SQUARE:
        board.ep_square = None
    status = board.status()
    if faults := [fault for flag, fault in FAULTS.items() if status & flag]:
        raise ValueError(faults[0])
    return board
