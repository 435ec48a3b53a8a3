"""Self-play from the host's side: it runs the lanes, and writes their moves down as records."""

import jax
import numpy as np

from infra.run.records import read_moves
from infra.stubs.selfplay_pb2 import ENDING_RESIGNATION, ENDING_RULES, GameRecord
from nets.network import Weights
from players.selfplay.devices import LanesProgram
from players.selfplay.lanes import NEVER_RESIGN, Lanes, Move, NextGames
from players.selfplay.pace import Pace
from players.selfplay.recorder import Recorder, targets_of


class SelfPlay:
    """An actor's games in progress, one in each lane."""

    def __init__(
        self, program: LanesProgram, resigning_share: float, seed: int | list[int]
    ) -> None:
        self.pace = Pace()
        self._rng = np.random.default_rng(seed)
        self._recorders: list[Recorder] = []
        self._lanes: Lanes | None = None
        self._next_games: NextGames | None = None  # `_following`, on the devices
        self.configure(program, resigning_share)

    @property
    def unfinished_positions(self) -> int:
        return sum(len(recorder.moves) for recorder in self._recorders)

    def configure(self, program: LanesProgram, resigning_share: float) -> None:
        """Take new settings. Games in progress go on, in as many lanes as remain."""
        self.program, self._play, self.pace = program, program.compiled_play, Pace()
        self._model, self._resigning_share = program.model, resigning_share
        self.width = width = program.width
        recorders = [self._recorder() for _ in range(width)]
        self._following, self._next_games = [self._recorder() for _ in range(width)], None
        games, moves = jax.device_get(self._begun(recorders)), np.zeros(width, np.int32)
        if (old := self._lanes) is not None:
            kept = min(width, len(self._recorders))
            recorders[:kept] = self._recorders[:kept]
            games, moves = jax.tree.map(
                lambda new, old: np.concatenate([old[..., :kept], new[..., kept:]], axis=-1),
                *jax.device_get(
                    ((games, moves), (NextGames(old.state, old.may_resign), old.moves))
                ),
            )
        self._recorders = recorders
        games = program.placed(*games)  # as when it was compiled
        self._lanes = program.begin(games, moves, np.uint32(self._rng.integers(2**32)))

    def play(self, weights: Weights, network: int, resign_below: float | None) -> list[GameRecord]:
        """Play for a moment in every lane, and return the games that ended.

        `weights` are those that the program has `loaded`.
        """
        games = self._next_games = self._next_games or self._begun(self._following)
        threshold = np.float32(NEVER_RESIGN if resign_below is None else resign_below)
        simulations = self._model.search.settings.simulations
        with self.pace.call(needed=self.program.moves * simulations) as rounds:
            self._lanes, stacked = self._play(weights, self._lanes, games, threshold, rounds)
            stacked = jax.device_get(stacked)
        made = np.nonzero(stacked.made)  # move by move
        columns = stacked.action, stacked.searched, stacked.value, stacked.win_value, stacked.ended
        records, endings = [], {}
        for turn, lane, action, searched, value, win, ended, target in zip(
            *(each.tolist() for each in (*made, *(column[made] for column in columns))),
            targets_of(stacked.policy[made]),
            strict=True,
        ):
            self._recorders[lane].add(action, network, simulations * searched, value, target, win)
            if ended:
                records.append(self._record(self._recorders[lane], stacked, (turn, lane)))
                endings[lane], following = records[-1], self._following[lane]
                self._recorders[lane] = Recorder(following.setup, following.may_resign)
        for lane, record in endings.items():
            last, self._following[lane] = self._following[lane], self._recorder(after=record)
            if self._following[lane] != last:  # in many recipes all games begin alike
                self._next_games = None
        return records

    def _recorder(self, after: GameRecord | None = None) -> Recorder:
        """Choose how a game will begin, which may be inside one that has just ended."""
        game, fork = self._model.game, None
        if after and after.ending == ENDING_RULES:
            fork = game.fork(after.setup, read_moves(after).actions.tolist(), self._rng)
        may_resign = self._rng.random() < self._resigning_share
        return Recorder(fork or game.new_setup(self._rng), may_resign)

    def _begun(self, recorders: list[Recorder]) -> NextGames:
        state = self._model.game.start([recorder.setup for recorder in recorders])
        return self.program.placed(state, np.array([each.may_resign for each in recorders]))

    def _record(self, recorder: Recorder, moves: Move, last: tuple[int, int]) -> GameRecord:
        return recorder.record(
            rules=self._model.game.rules,
            ending=ENDING_RESIGNATION if moves.resigned[last] else ENDING_RULES,
            outcome=int(moves.outcome[last]),
            score=float(moves.score[last]),
        )
