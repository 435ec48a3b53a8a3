"""Games of chess as PGN, and as a page's frames."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import chess
import chess.pgn

from board.chess.actions import KINDS, OFFSETS, action_of, move_of, played
from board.chess.setup import Setup
from board.records.notes import Note, without_notes
from board.records.writer import Frame, Header, RecordWriter

LINE_LENGTH = 79
EVALUATION = re.compile(r"\[%eval\s[^\]]*\]\s*")


class PgnWriter(RecordWriter):
    """A writer of stored games of chess."""

    suffix, media_type = ".pgn", "application/x-chess-pgn"

    def written(self, setup: str, actions: Sequence[int], header: Header) -> bytes:
        board, (white, black) = played(Setup.parse(setup).board(), actions), header.players
        tags = {"Event": header.name, "White": white, "Black": black, "Result": header.result}
        return to_pgn(board, tags | ({} if ending(board) else {"Termination": "adjudication"}))

    def about(self, setup: str) -> dict[str, Any]:
        """With these the page finds the squares of any action."""
        return {"kinds": KINDS, "offsets": OFFSETS.tolist()}

    def frames(self, setup: str, actions: Sequence[int]) -> list[Frame]:
        board = Setup.parse(setup).board()
        frames = [frame(board)]
        for action in actions:
            board.push(move_of(action, board))
            frames.append(frame(board))
        return frames


def ending(board: chess.Board) -> str | None:
    """Say how the game has ended, if it has. Draws need no claim."""
    tests = {
        "checkmate": board.is_checkmate,
        "stalemate": board.is_stalemate,
        "insufficient material": board.is_insufficient_material,
        "the fifty-move rule": board.is_fifty_moves,
        "repetition": board.is_repetition,
    }
    return next((name for name, holds in tests.items() if holds()), None)


def to_pgn(
    board: chess.Board,
    tags: Mapping[str, str],
    notes: Mapping[int, Note] | None = None,
    comments: Mapping[int, str] | None = None,
) -> bytes:
    """`notes` and `comments` are for the positions after these numbers of moves."""
    game, notes, comments = chess.pgn.Game.from_board(board), notes or {}, comments or {}
    for number, node in enumerate([game, *game.mainline()]):
        own = comments.get(number, "")
        if note := notes.get(number):
            _annotate(node, without_notes(own), note)
        elif own:
            node.comments = [own]
    for name, text in tags.items():
        game.headers[name] = "".join(each if each.isprintable() else " " for each in text)
    return f"{game.accept(chess.pgn.StringExporter(columns=LINE_LENGTH))}\n\n".encode()


def _annotate(node: chess.pgn.GameNode, own: str, note: Note) -> None:
    """The note gets braces of its own, so that it does not read as part of the player's comment."""
    if note.centipawns is not None:
        score = f"#{note.mate}" if note.mate else f"{note.centipawns / 100:.2f}"
        own = f"[%eval {score}] {EVALUATION.sub('', own)}".strip()
    node.comments = [each for each in (own, note.comment) if each]
    if note.better and node.parent:
        node.nags.add(chess.pgn.NAG_MISTAKE)
        before = node.parent.board()
        node.parent.add_line(played(before, note.better).move_stack[len(before.move_stack) :])


def frame(board: chess.Board) -> Frame:
    """The key `men` runs from a1 to h8, rank by rank, in a FEN's letters and dots for none."""
    last: dict[str, Any] | None = None
    if board.move_stack:
        move = board.pop()
        last = {"player": int(not board.turn), "action": action_of(move, board.turn)}
        last |= {"vertex": board.san(move), "squares": [move.from_square, move.to_square]}
        last["number"] = board.fullmove_number
        board.push(move)
    pieces = "".join(str(board.piece_at(square) or ".") for square in chess.SQUARES)
    check = board.king(board.turn) if board.is_check() else None
    told = {"men": pieces, "to_play": int(not board.turn), "last": last, "check": check}
    return told | {"ending": ending(board)}
