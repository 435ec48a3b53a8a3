"""Self-play from the host's side: it runs the lanes, and writes their moves down as records."""

from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from infra.records import Moves, write_moves
from infra.stubs.selfplay_pb2 import ENDING_RESIGNATION, ENDING_RULES, GameRecord
from nets.resnet import Weights
from players import lanes
from players.engine import Engine
from players.lanes import NEVER_RESIGN, Lanes, Move, NextGames

SIMULATIONS_PER_CALL = 64  # in each lane; the host takes up news only between calls
MOST_MOVES_PER_CALL = 8
SMALLEST_SHARE = 1e-4  # of a policy target that is worth recording


@dataclass
class Draft:
    """A game in progress."""

    setup: str
    may_resign: bool
    moves: list[tuple[Any, ...]] = field(default_factory=list)


class SelfPlay:
    def __init__(self, engine: Engine, width: int, resigning_share: float, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._drafts: list[Draft] = []
        self._lanes: Lanes | None = None
        self.configure(engine, width, resigning_share)

    def configure(self, engine: Engine, width: int, resigning_share: float) -> None:
        """Compile for new settings. Games in progress go on, in as many lanes as remain."""
        self._engine, self._width, self._resigning_share = engine, width, resigning_share
        drafts, games = self._draw_games()
        key = jax.random.key(self._rng.integers(2**32))
        fresh = jax.jit(lanes.begin, static_argnums=0)(engine.search, games, key)
        if (old := self._lanes) is not None:
            kept = min(width, len(self._drafts))
            drafts[:kept] = self._drafts[:kept]
            state, moves, may_resign = jax.tree.map(
                lambda new, old: new.at[..., :kept].set(old[..., :kept]),
                (fresh.state, fresh.moves, fresh.may_resign),
                (old.state, old.moves, old.may_resign),
            )
            fresh = fresh._replace(state=state, moves=moves, may_resign=may_resign)
        self._drafts, self._lanes = drafts, fresh

        count = SIMULATIONS_PER_CALL // engine.search.settings.simulations
        count = min(max(count, 1), MOST_MOVES_PER_CALL)

        def play(weights: Weights, now: Lanes, games: NextGames, resign_below: jax.Array) -> Any:
            evaluate = engine.evaluator(weights)
            return lanes.play_moves(engine.search, evaluate, now, games, resign_below, count)

        example = engine.weight_shapes(), fresh, games, np.float32(0)
        self._program = jax.jit(play, donate_argnums=1).lower(*example).compile()

    def play(self, weights: Weights, network: int, resign_below: float | None) -> list[GameRecord]:
        """Make a few moves in every lane, and return the games that ended."""
        following, games = self._draw_games()
        threshold = np.float32(NEVER_RESIGN if resign_below is None else resign_below)
        self._lanes, stacked = self._program(weights, self._lanes, games, threshold)
        simulations = self._engine.search.settings.simulations
        records = []
        for move in map(Move._make, zip(*jax.device_get(stacked), strict=True)):
            for lane, draft in enumerate(self._drafts):
                actions = np.flatnonzero(move.policy[lane] >= SMALLEST_SHARE).astype(np.uint16)
                made = move.action[lane], network, simulations, move.value[lane], len(actions)
                draft.moves.append((*made, actions, move.policy[lane, actions]))
                if move.ended[lane]:
                    records.append(self._record(draft, move, lane))
                    self._drafts[lane] = Draft(following[lane].setup, following[lane].may_resign)
        return records

    def _draw_games(self) -> tuple[list[Draft], NextGames]:
        game = self._engine.game
        may_resign = self._rng.random(self._width) < self._resigning_share
        drafts = [Draft(game.new_setup(self._rng), bool(each)) for each in may_resign]
        state = game.start([draft.setup for draft in drafts])
        return drafts, NextGames(state, jnp.asarray(may_resign))

    def _record(self, draft: Draft, last: Move, lane: int) -> GameRecord:
        record = GameRecord(
            rules=self._engine.game.rules,
            setup=draft.setup,
            ending=ENDING_RESIGNATION if last.resigned[lane] else ENDING_RULES,
            outcome=int(last.outcome[lane]),
            score=float(last.score[lane]),
            may_resign=draft.may_resign,
        )
        *singles, actions, shares = zip(*draft.moves, strict=True)
        arrays = [*map(np.array, singles), np.concatenate(actions), np.concatenate(shares)]
        write_moves(record, Moves._make(arrays))
        return record
