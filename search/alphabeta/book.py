"""Opening books in Polyglot's format: sorted entries of a position's key, a move and a weight."""

import random
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import chess
import chess.polyglot

from infra.errors import DamagedError, UserError
from infra.text import user_path

ENTRY = chess.polyglot.ENTRY_STRUCT
HEAVIEST = 0xFFFF
WIN, DRAW, LOSS = 2, 1, 0  # a move's weight from each game, as Polyglot counts
ORIGIN_SHIFT, PROMOTION_SHIFT = 6, 12
SAMPLED_ENTRIES = 1_000


class Book:
    """An opening book that is read from its file as needed."""

    def __init__(self, path: Path, seed: int | None = None) -> None:
        if not (path := user_path(path)).is_file():
            raise UserError(f"There is no book {path}. Make one with kosumi book.")
        not_a_book = DamagedError(f"{path} is damaged, or is not a Polyglot book. Give another.")
        if not (size := path.stat().st_size) or size % ENTRY.size:
            raise not_a_book
        self._reader, self._chance = chess.polyglot.open_reader(path), random.Random(seed)
        # The format has no signature, but other files are not in order.
        sample = range(0, len(self._reader), len(self._reader) // SAMPLED_ENTRIES + 1)
        if (keys := [self._reader[index].key for index in sample]) != sorted(keys):
            raise not_a_book

    def choose(self, board: chess.Board, among: Collection[chess.Move]) -> chess.Move | None:
        """Draw a move in proportion to its weight."""
        entries = [entry for entry in self._reader.find_all(board) if entry.move in among]
        weights = [entry.weight for entry in entries]
        return self._chance.choices(entries, weights)[0].move if entries else None


class BookBuilder:
    """Counts of the moves in some games, to be written as a book."""

    def __init__(self, plies: int) -> None:
        self._plies = plies
        self._games, self._weights = Counter[tuple[int, int]](), Counter[tuple[int, int]]()

    def add(self, end: chess.Board, winner: chess.Color | None) -> None:
        """Take a game that is on a board's stack. One without a winner counts as a draw."""
        board, weights = end.root(), {}
        for move in end.move_stack[: self._plies]:
            entry = chess.polyglot.zobrist_hash(board), _encoded(board, move)
            weights[entry] = DRAW if winner is None else WIN if winner == board.turn else LOSS
            board.push(move)
        self._games.update(weights.keys())
        self._weights.update(weights)

    def to_bytes(self, fewest_games: int) -> bytes:
        """Leave out the moves that were played in fewer games, or that only ever lost."""
        kept = {
            entry: weight
            for entry, weight in self._weights.items()
            if weight and self._games[entry] >= fewest_games
        }
        heaviest = Counter[int]()
        for (key, _), weight in kept.items():
            heaviest[key] = max(heaviest[key], weight, HEAVIEST)
        return b"".join(
            ENTRY.pack(key, move, max(kept[key, move] * HEAVIEST // heaviest[key], 1), 0)
            for key, move in sorted(kept, key=lambda entry: (entry[0], -kept[entry], entry[1]))
        )


def _encoded(board: chess.Board, move: chess.Move) -> int:
    """Castling is written as the king taking its rook."""
    move = chess.Move.from_uci(board.uci(move, chess960=True))
    promotion = move.promotion - chess.PAWN if move.promotion else 0
    return move.to_square | move.from_square << ORIGIN_SHIFT | promotion << PROMOTION_SHIFT
