"""Positions of any game, with moves in its own notation."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from board.arena import Arena
from board.chess.settings import ChessSettings
from board.errors import IllegalMoveError
from board.go import notation
from board.go.goban import Goban
from board.go.settings import GoSettings
from board.registry import GameSettings, arena_for, entry_for
from infra.errors import UserError
from kosumi.api.arguments import NUMBER, TEXT, WHOLE, expect, optional, strings

Moves = str | Iterable[str]
"""Their names, in a list or with spaces between them."""
NAMES = "the names of moves, in a list or a string"


@dataclass(frozen=True, eq=False, repr=False)
class Position:
    """A position and the moves that led to it. It never changes, and draws itself in a notebook.

    Make one with `go`, `chess`, or a network's `position`.
    """

    _game: GameSettings
    _arena: Arena[Any]
    _board: Any
    moves: tuple[str, ...] = ()

    @staticmethod
    def go(
        size: int = 9,
        komi: float | None = None,
        rules: str | None = None,
        black: Moves = (),
        white: Moves = (),
        to_play: Literal["black", "white"] = "black",
    ) -> "Position":
        """Begin a game of Go, with these stones set up. The komi is by default the rules' own."""
        expect(WHOLE, size=size)
        expect(optional(NUMBER), komi=komi)
        expect(optional(TEXT), rules=rules)
        game = entry_for("go").on_board(GoSettings(), size, komi, rules)
        if to_play not in (sides := ("black", "white")):
            raise UserError(f"to_play is black or white, not {to_play!r}.")
        first = (arena := arena_for(game).under(rules)).first
        stones = move_names("black", black), move_names("white", white)
        own, other = ([_point(name, size) for name in names] for names in stones)
        board = Goban.begin(size, first.komi, own, other, sides.index(to_play), first.rules)
        return Position(game, arena, board)

    @staticmethod
    def chess(fen: str | None = None) -> "Position":
        """Begin a game of chess. Moves are in SAN, and may be given as UCI writes them."""
        expect(optional(TEXT), fen=fen)
        arena = arena_for(game := ChessSettings())
        from board.chess.fen import board_of

        try:
            return Position(game, arena, arena.first if fen is None else board_of(fen))
        except ValueError as error:
            raise UserError(f"Cannot set up {fen!r}: {error}.") from None

    @property
    def to_play(self) -> int:
        """0 is Black in Go, and White in chess."""
        return self._arena.to_play(self._board)

    @property
    def legal_moves(self) -> list[str]:
        return [self._named(action) for action in self._arena.legal_actions(self._board)]

    @property
    def result(self) -> str | None:
        """None while the game goes on. After two passes Go's board is counted as it stands."""
        ending = self._arena.ending(self._board, lambda _: frozenset())
        return ending.result if ending else None

    def play(self, moves: Moves) -> "Position":
        """Raises IllegalMoveError, which names the move and the reason."""
        for name in move_names("moves", moves):
            try:
                self = self._after(self._arena.action_named(self._board, name))
            except ValueError as error:
                number = len(self.moves) + 1
                raise IllegalMoveError(
                    f"Move {number}, {name!r}, cannot be played: {error}."
                ) from None
        return self

    def __repr__(self) -> str:
        return f"{self._arena.drawn(self._board)}\n{self._game.sides[self.to_play]} to play"

    def _repr_svg_(self) -> str:
        return self._arena.svg(self._board)

    @property
    def _has_ended(self) -> bool:
        """In Go the players may always go on."""
        return self._arena.outcome(self._board) is not None

    def _named(self, action: int) -> str:
        return self._arena.named(self._board, action)

    def _after(self, action: int, board: Any = None) -> "Position":
        """A record may give the `board`, which need not be just what the move made it."""
        board = self._arena.play(self._board, action) if board is None else board
        return Position(self._game, self._arena, board, (*self.moves, self._named(action)))


def move_names(argument: str, moves: Moves, description: str = NAMES) -> list[str]:
    return moves.split() if isinstance(moves, str) else strings(argument, moves, description)


def _point(name: str, size: int) -> int:
    try:
        return notation.action_at(name, size)
    except ValueError as error:
        raise IllegalMoveError(f"No stone can be set up at {name!r}: {error}.") from None
