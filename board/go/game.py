"""Go behind the `Game` interface."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from board.fusion import materialise
from board.game import Game, Packed, Result, Shape, State, Symmetries, select, square_symmetries
from board.go import planes, rules, starts, superko
from board.go.alphago import planes as alphago_planes
from board.go.goban import EMPTY, Goban
from board.go.rules import GoPosition
from board.go.settings import MOST_MOVES_PER_POINT, GoSettings
from board.go.setup import NO_MOVE_LIMIT, Setup, opening_points

KEPT_SETUPS = 8192
OPEN_SHARE = 1 / 8  # a board is open while more of its points than this count for nobody


class Go(Game):
    """Go as a `Game`. `legal` enforces positional superko; the search bars only simple ko."""

    def __init__(self, settings: GoSettings) -> None:
        if not isinstance(settings, GoSettings):
            raise TypeError(f"settings must be a GoSettings, not {settings!r}.")
        size = settings.size
        self.settings = settings
        self.rules = settings.rules
        self.shape = Shape(size, size, planes.PLANES[settings.planes], 1, 1)
        self.symmetries = _symmetries(size)
        self.longest_game = MOST_MOVES_PER_POINT * size * size
        # Self-play asks again and again for each lane's next game.
        self._position_for = lru_cache(KEPT_SETUPS)(lambda t: self._set_up(Setup.parse(t)))

    def new_setup(self, rng: np.random.Generator | None = None) -> str:
        if rng is None:
            return Setup(self.settings.komi, self.settings.move_limit).text()
        return starts.new_game(self.settings, rng).text()

    def fork(self, setup: str, actions: Sequence[int], rng: np.random.Generator) -> str | None:
        if not self.settings.fork_share or rng.random() >= self.settings.fork_share:
            return None
        forked = starts.fork(self.settings, Setup.parse(setup), actions, rng)
        return forked.text() if forked else None

    def check_setup(self, setup: str) -> None:
        self._position_for(setup)

    def suits_an_opening(self) -> Bool[np.ndarray, " actions"]:
        return np.isin(np.arange(self.shape.actions), opening_points(self.settings.size))

    def start(self, setups: Sequence[str]) -> State:
        texts, lanes = np.unique(np.array(setups, object), return_inverse=True)
        position = jax.tree.map(
            lambda *leaves: jnp.asarray(np.stack(leaves, axis=-1)[..., lanes]),
            *(self._position_for(text) for text in texts),
        )
        history = jax.jit(superko.begin, static_argnums=1)(position, self.longest_game)
        return State(position, history)

    def position_of(self, goban: Goban) -> GoPosition:
        """Bring one game over, in NumPy arrays and with no batch axis. It has not ended."""
        position, line = self._first_position(goban, NO_MOVE_LIMIT), goban.line()[::-1]
        recent = [each.last[1] for each in line[: rules.RECENT_MOVES] if each.last]
        if goban.last and goban.last[0] == goban.to_play:
            recent.insert(0, goban.pass_action)
        recent = (recent + [rules.NOWHERE] * rules.RECENT_MOVES)[: rules.RECENT_MOVES]
        changes: dict[str, Any] = {
            "recent_moves": np.array(recent, np.int32),
            "ko": np.int32(rules.NOWHERE if goban.ko is None else goban.ko),
            "passes": np.int32(min(goban.passes, 1)),
            "moves": np.int32(max(len(line) - 1, len(goban.stones) - goban.stones.count(EMPTY))),
        }
        if position.past_stones is not None:
            boards = np.array([list(each.stones) for each in line[: planes.PAST_BOARDS]])
            sides = np.packbits([boards == 1, boards == 2], axis=1, bitorder="little")
            changes["past_stones"] = sides.reshape(position.past_stones.shape)
        return position._replace(**changes)

    def _set_up(self, setup: Setup) -> GoPosition:
        return self._first_position(setup.goban(self.settings.size), setup.move_limit)

    def _first_position(self, goban: Goban, move_limit: int) -> GoPosition:
        chains, liberties = _arrange(goban)
        past_stones = np.stack([chains > 0, chains < 0]).astype(np.uint8)
        return GoPosition._make(
            (
                chains,
                liberties,
                past_stones if self.settings.planes != "rich" else None,
                np.full(rules.RECENT_MOVES, rules.NOWHERE, np.int32),
                *np.array([goban.to_play, rules.NOWHERE, 0, 0, move_limit], np.int32),
                np.float32(goban.komi),
            )
        )

    def restart(self, lanes: Bool[Array, " batch"], fresh: State, state: State) -> State:
        history = superko.restart(lanes, fresh.history, state.history)
        return State(select(lanes, fresh.position, state.position), history)

    def play(self, state: State, action: Int[Array, " batch"]) -> State:
        position = rules.step(state.position, action)
        return State(position, superko.remember(state.history, position))

    def legal(self, state: State) -> Bool[Array, "batch actions"]:
        points = rules.playable(state.position) & ~superko.repeating(state.history, state.position)
        return _action_mask(points, jnp.ones(points.shape[-1], bool))

    def step(self, position: GoPosition, action: Int[Array, " batch"]) -> GoPosition:
        return rules.step(position, action)

    def worth_searching(self, position: GoPosition) -> Bool[Array, "batch actions"]:
        points = rules.playable(position)
        if self.settings.spare_eyes:
            points &= ~rules.own_eyes(position) | rules.small_corner_eyes(position)
        may_pass = self._moves_played(position) >= self.settings.earliest_pass
        if self.settings.earliest_pass:
            may_pass |= (position.passes > 0) | ~points.any(axis=(0, 1))
        return _action_mask(points, may_pass)

    def worth_playing(self, position: GoPosition) -> Bool[Array, "batch actions"]:
        """Bar the pass while the board is open.

        Two passes there give the game to White by the komi. A young network finds that win long
        before any other, and then learns nothing else. Late in a game the points that are nobody's
        surround dead stones, and the loser must be free to pass while those are captured.
        """
        worthy, points = self.worth_searching(position), self.shape.points
        is_early = self._moves_played(position) < points
        owned = rules.total(jnp.abs(rules.area(position, is_early)).astype(jnp.int16))
        is_open = is_early & (points - owned > OPEN_SHARE * points)
        return worthy.at[:, -1].set(worthy[:, -1] & ~(is_open & worthy[:, :-1].any(axis=1)))

    def _moves_played(self, position: GoPosition) -> Int[Array, " batch"]:
        """A game that was forked from another has a move limit that is lower by the moves there."""
        return jnp.maximum(self.settings.move_limit - position.move_limit, 0) + position.moves

    def to_play(self, position: GoPosition) -> Int[Array, " batch"]:
        return position.to_play

    def is_over(self, position: GoPosition) -> Bool[Array, " batch"]:
        return rules.is_over(position)

    def result(self, position: GoPosition) -> Result:
        return rules.result(position)

    def pack(self, position: GoPosition) -> Packed:
        if self.settings.planes == "alphago":
            return alphago_planes.pack(position)
        return (planes.pack_agz if self.settings.planes == "agz" else planes.pack_rich)(position)

    def planes(self, packed: Packed) -> Float[Array, "batch size size planes"]:
        if self.settings.planes == "alphago":
            return alphago_planes.unpack(packed)
        return planes.unpack(packed, self.shape.planes)


def _action_mask(
    points: Bool[Array, "size size batch"], may_pass: Bool[Array, " batch"]
) -> Bool[Array, "batch actions"]:
    # Join and transpose in passes of their own, or the rules before them are not vectorised.
    rows = materialise(points).reshape(-1, len(may_pass)), materialise(may_pass)[None]
    return materialise(jnp.concatenate(rows)).T


def _symmetries(size: int) -> Symmetries:
    points = square_symmetries(size)
    return Symmetries(points, np.pad(points, ((0, 0), (0, 1)), constant_values=size * size))


def _arrange(goban: Goban) -> tuple[np.ndarray, np.ndarray]:
    """Give each stone the id of its chain, and that chain's liberties."""
    chains, liberties = [0] * len(goban.stones), [0] * len(goban.stones)
    for chain in goban.chains():
        sign, count = 1 if goban.stones[chain[0]] == 1 else -1, len(goban.liberties(chain))
        for point in chain:
            chains[point], liberties[point] = sign * (chain[0] + 1), count
    both = np.array([chains, liberties], np.int16).reshape(2, goban.size, goban.size)
    return both[0], both[1]
