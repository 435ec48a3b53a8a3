"""Chess behind the `Game` interface. Player 0 is White."""

from collections.abc import Sequence
from functools import lru_cache

import chess
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from board.chess import planes, rules
from board.chess.actions import KINDS, action_of
from board.chess.moves import Pieces
from board.chess.rules import QUIET_LIMIT, ChessPosition
from board.chess.settings import LONGEST_GAME, MOST_MOVES, RULES, ChessSettings
from board.chess.setup import NO_MOVE_LIMIT, Setup
from board.game import Game, Result, Shape, State, Symmetries


class Chess(Game):
    """A position holds all that the rules need of its past, so a state has no other history."""

    rules = RULES
    longest_game = LONGEST_GAME
    most_moves = MOST_MOVES

    def __init__(self, settings: ChessSettings | None = None) -> None:
        if not isinstance(settings, ChessSettings | None):
            raise TypeError(f"settings must be a ChessSettings, not {settings!r}.")
        self.settings = settings or ChessSettings()
        self.shape = Shape(8, 8, planes.PLANES[self.settings.planes], KINDS, 0)
        # Castling spoils the mirror.
        self.symmetries = Symmetries(np.arange(64)[None], np.arange(self.shape.actions)[None])
        self._arrive, self._step = jax.jit(rules.arrive), jax.jit(rules.step)
        self._first_position = lru_cache(maxsize=1024)(self._set_up)

    def new_setup(self, rng: np.random.Generator | None = None) -> str:
        return Setup(self.settings.move_limit).text()

    def check_setup(self, setup: str) -> None:
        Setup.parse(setup)

    def start(self, setups: Sequence[str]) -> State:
        texts, lanes = np.unique(np.array(setups, object), return_inverse=True)
        position = jax.tree.map(
            lambda *leaves: jnp.asarray(np.concatenate(leaves, axis=-1)[..., lanes]),
            *map(self._first_position, texts),
        )
        return State(position, None)

    def position_of(self, board: chess.Board) -> ChessPosition:
        """Bring one game over, in NumPy arrays and with no batch axis. It has no move limit."""
        earlier = board.copy(stack=min(board.halfmove_clock, QUIET_LIMIT))
        actions = [action_of(earlier.pop(), earlier.turn) for _ in range(len(earlier.move_stack))]
        position = self._set_up(Setup(NO_MOVE_LIMIT, earlier.fen()).text())
        for action in reversed(actions):
            position = self._step(position, np.array([action], np.int32))
        return jax.tree.map(lambda leaf: np.asarray(leaf)[..., 0], position)

    def _set_up(self, text: str) -> ChessPosition:
        board = (setup := Setup.parse(text)).board()
        seen = board if board.turn == chess.WHITE else board.mirror()
        kinds = [seen.pawns, seen.knights, seen.bishops, seen.rooks, seen.queens, seen.kings]
        passed = 0 if seen.ep_square is None else 1 << seen.ep_square
        sets = kinds, seen.occupied_co[chess.WHITE], seen.clean_castling_rights(), passed
        pieces = Pieces._make(
            np.array(each, "<u8")[..., None].view("<u4")[..., None] for each in sets
        )
        counters = np.array([[board.halfmove_clock], [setup.move_limit], [not board.turn]], "i4")
        earlier = np.zeros((QUIET_LIMIT, 2, 1), np.uint32)
        return jax.device_get(self._arrive(pieces, earlier, *counters))

    def play(self, state: State, action: Int[Array, " batch"]) -> State:
        return State(rules.step(state.position, action), None)

    def legal(self, state: State) -> Bool[Array, "batch actions"]:
        return self.worth_searching(state.position)

    def step(self, position: ChessPosition, action: Int[Array, " batch"]) -> ChessPosition:
        return rules.step(position, action)

    def worth_searching(self, position: ChessPosition) -> Bool[Array, "batch actions"]:
        """After a mate or a stalemate, action 0 stands in for the move that every lane needs."""
        stand_in = position.moves[0, 0] | ~rules.can_move(position)
        return rules.legal(position._replace(moves=position.moves.at[0, 0].set(stand_in)))

    def to_play(self, position: ChessPosition) -> Int[Array, " batch"]:
        return position.to_play

    def is_over(self, position: ChessPosition) -> Bool[Array, " batch"]:
        return rules.is_over(position)

    def result(self, position: ChessPosition) -> Result:
        return rules.result(position)

    def pack(self, position: ChessPosition) -> planes.Packed:
        return planes.pack(position, attacks=self.settings.planes == "attacks")

    def planes(self, packed: planes.Packed) -> Float[Array, "batch 8 8 planes"]:
        return planes.unpack(packed)
