"""Many games at once, from their moves to a batch for the jitted rules."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Int

from board.game import Game, State, select

WIDTH = 64  # lanes in every batch, so that a new number of games compiles nothing
STRIDE = 8  # moves in each call to the device
NO_MOVE = -1


class Replay(NamedTuple):
    """The lanes after their moves."""

    state: State
    legal: Bool[Array, "batch actions"]  # the moves that may come next
    is_sound: Bool[Array, " batch"]  # every move so far was legal


class Replayer:
    """A compiled board that plays lists of moves, of any lengths."""

    def __init__(self, game: Game) -> None:
        self._game, self._legal = game, jax.jit(game.legal)

        def play(now: Replay, action: Int[Array, " batch"]) -> tuple[Replay, None]:
            is_legal = now.legal[jnp.arange(WIDTH), action]
            state = select(action != NO_MOVE, game.play(now.state, action.clip(0)), now.state)
            is_sound = now.is_sound & (is_legal | (action == NO_MOVE))
            return Replay(state, game.legal(state), is_sound), None

        self._stride = jax.jit(lambda now, actions: lax.scan(play, now, actions)[0])

    def replay(self, setups: Sequence[str], games: Sequence[Sequence[int]]) -> Replay:
        """Take up to WIDTH games. The lanes after them hold copies of the first one's beginning."""
        state = self._game.start([*setups, *[setups[0]] * (WIDTH - len(setups))])
        now = Replay(state, self._legal(state), jnp.ones(WIDTH, bool))
        strides = -(-max(map(len, games)) // STRIDE)
        actions = np.full((WIDTH, strides * STRIDE), NO_MOVE, np.int32)
        for lane, game in enumerate(games):
            actions[lane, : len(game)] = game
        for start in range(0, strides * STRIDE, STRIDE):
            now = self._stride(now, actions[:, start : start + STRIDE].T)
        return now
