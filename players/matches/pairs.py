"""Two networks play pairs of games: one random opening, once with each colour.

The networks take turns to move in *all* lanes, so that each position is evaluated by one of them
only. A game waits a turn, if need be, to start when its first player's turn comes, and also when
one player is to move twice in a row.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import jax
import numpy as np

from board.game import select
from infra.stubs.selfplay_pb2 import ENDING_RULES, GameRecord
from nets.network import Weights
from players.matches.batched_player import BatchedPlayer, MoveResult, Seeds
from players.selfplay.recorder import Recorder, targets_of

KEPT_PAIRS = 2

_select = jax.jit(select)


@dataclass
class Seat:
    """The game in a lane."""

    pair: int
    opening: np.random.Generator
    first: int  # the side that is player 0
    recorder: Recorder | None  # if the game is to be kept
    moves: int = 0
    to_play: int = 0

    @property
    def mover(self) -> int:
        """Give the side whose turn it is."""
        return self.first ^ self.to_play


class PairPlay:
    """A batched match between two networks, at the second one's komi."""

    def __init__(
        self, sides: Sequence[BatchedPlayer], width: int, opening_moves: int, noise: bool = False
    ) -> None:
        """With `noise`, each search has the noise at its root that self-play has."""
        games = [side.model.game for side in sides]
        self._sides, self._noise, self._game = sides, noise, games[1]
        self._width, self._opening_moves = width, opening_moves
        self._setup = self._game.new_setup()
        # If the two read different planes, the lanes keep all that either needs of the past.
        starts = (game.start([self._setup] * width) for game in games)
        self._fresh = max(starts, key=lambda state: len(jax.tree.leaves(state)))
        self.games: list[GameRecord] = []  # those that the last match has kept
        for side in sides:
            side.prepare(self._fresh, noise)

    def scores(
        self,
        players: Sequence[Weights],
        pairs: range,
        seed: Sequence[int],
        numbers: Sequence[int] = (),
    ) -> Iterator[float | None]:
        """Yield the first player's share of each pair, and None after each call in between.

        Pairs come in order, not as they finish: short games must not have more say in a match
        that stops early. A pair's opening and noise depend only on `seed` and on its number.
        Given the players' `numbers`, the first pairs are kept in `games`.
        """
        both = zip(self._sides, players, strict=True)
        players = jax.device_put([side.model.playing.prepared(weights) for side, weights in both])
        seats: list[Seat | None] = [None] * self._width
        outcomes: defaultdict[int, list[float]] = defaultdict(list)
        state, self.games = self._fresh, []
        started, mover = [0, 0], 0  # how many games each player has begun, and whose turn it is
        for due in pairs:
            while len(outcomes[due]) < 2:
                for lane in range(self._width):
                    is_fair = started[mover] <= started[1 - mover] + self._width // 4
                    if seats[lane] is None and is_fair and started[mover] < len(pairs):
                        pair = pairs[started[mover]]
                        opening = np.random.default_rng([*seed, pair])
                        is_kept = numbers and started[mover] < KEPT_PAIRS
                        recorder = Recorder(self._setup, may_resign=False) if is_kept else None
                        seats[lane] = Seat(pair, opening, mover, recorder)
                        started[mover] += 1
                starting = np.array([seat is None or seat.moves == 0 for seat in seats])
                waiting = np.array([seat is not None and seat.mover != mover for seat in seats])
                moving = [None if waits else s for s, waits in zip(seats, waiting, strict=True)]
                lots = np.stack([self._lots(seat) for seat in moving])
                seeds = _seeds(moving) if self._noise else None
                side = self._sides[mover]
                turn = yield from side.take(
                    players[mover], state, self._fresh, starting, lots, seeds
                )
                state = _select(waiting, state, turn.state) if waiting.any() else turn.state
                over, outcome = self._count_the_move(moving, turn), np.asarray(turn.outcome)
                if any(seat and seat.recorder for seat in moving):
                    self._write_down(moving, turn, over, numbers[mover], side)
                for lane, seat in enumerate(moving):
                    if seat and over[lane]:
                        outcomes[seat.pair].append(
                            float(-outcome[lane] if mover else outcome[lane])
                        )
                        seats[lane] = None
                mover = 1 - mover
            yield (2 + sum(outcomes.pop(due))) / 4

    def _count_the_move(self, seats: list[Seat | None], turn: MoveResult) -> np.ndarray:
        """Mark the games that it has ended."""
        to_play, over = np.asarray(turn.to_play).tolist(), np.array(turn.is_over)
        for lane, seat in enumerate(seats):
            if seat:
                seat.moves, seat.to_play = seat.moves + 1, to_play[lane]
                over[lane] |= seat.moves >= self._game.longest_game
        return over

    def _write_down(
        self,
        seats: list[Seat | None],
        turn: MoveResult,
        over: np.ndarray,
        network: int,
        side: BatchedPlayer,
    ) -> None:
        (action, policy, value), win, score, outcome = jax.device_get(turn.details)
        simulations = side.model.search.settings.simulations
        for lane, seat in enumerate(seats):
            if seat and (recorder := seat.recorder):
                (target,) = targets_of(policy[lane])
                recorder.add(action[lane], network, simulations, value[lane], target, win[lane])
                if over[lane]:
                    result = {"outcome": int(outcome[lane]), "score": float(score[lane])}
                    self.games.append(
                        recorder.record(rules=self._game.rules, ending=ENDING_RULES, **result)
                    )

    def _lots(self, seat: Seat | None) -> np.ndarray:
        """Draw a number for each action. Those that suit an opening outbid all the others."""
        actions = self._game.shape.actions
        if seat is None or seat.moves >= self._opening_moves:
            return np.zeros(actions, np.float32)
        return 1 + seat.opening.random(actions, np.float32) + self._game.suits_an_opening()


def _seeds(seats: list[Seat | None]) -> Seeds:
    return np.array([seat.opening.integers(2**32) if seat else 0 for seat in seats], np.uint32)
