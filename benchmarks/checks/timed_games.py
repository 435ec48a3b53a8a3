"""`kosumi gtp` against the bundled network under strict clocks, which this keeps for itself.

Each time control gets a new engine, so its start-up is included. It is told its time in whole
seconds, as GTP has it, and in every other game is not told at all.
"""

import json
import sys
import time
from contextlib import closing

from benchmarks.harness.duels import ARENA, player
from board.go.goban import Goban
from players.go.outside import GtpEngine
from players.matches.loop import play_game
from players.names import BUNDLED
from players.player import ForfeitError

CONTROLS = "absolute 3", "absolute 15", "canadian 2 5 20", "byoyomi 0 1 1", "canadian 0 1 10"
GAMES_EACH = 4
OPPONENT_SIMULATIONS = 32


class Timed(GtpEngine):
    def __init__(self, control: str) -> None:
        super().__init__(control, [sys.executable, "-m", "kosumi", "gtp"], timeout=60)
        self._control, (system, *numbers) = control, control.split()
        self._main, self._period, stones = [*map(float, numbers), 0.0, 0.0][:3]
        self._stones = int(stones) if system == "canadian" else 1
        self.games, self.moves, self.seconds, self.least_left = 0, 0, 0.0, float("inf")

    def begin(self, goban: Goban) -> None:
        super().begin(goban)
        self._ask(f"kgs-time_settings {self._control}")
        self._left, self._due = (self._main, 0) if self._main else (self._period, self._stones)
        self.games += 1

    def move(self, goban: Goban) -> int:
        if self.games % 2:
            self._ask(f"time_left {'bw'[goban.to_play]} {int(self._left)} {self._due}")
        started = time.monotonic()
        action = super().move(goban)
        seconds = time.monotonic() - started
        self._left -= seconds
        self.moves, self.seconds = self.moves + 1, self.seconds + seconds
        if self._left < 0 and not self._due:
            self._left, self._due = self._left + self._period, self._stones
        if self._due or not self._period:
            self.least_left = min(self.least_left, self._left)
        if self._left < 0:
            raise ForfeitError("ran out of time")
        if self._due == 1:
            self._left, self._due = self._period, self._stones
        elif self._due:
            self._due -= 1
        return action


def main() -> None:
    opponent, forfeits = player(BUNDLED, OPPONENT_SIMULATIONS), []
    for control in CONTROLS:
        with closing(Timed(control)) as timed:
            for game in range(GAMES_EACH):
                players = (timed, opponent) if game < GAMES_EACH / 2 else (opponent, timed)
                outcome = play_game(ARENA, players, ARENA.opening(2, (control, game))).ending
                forfeits += [outcome.forfeit] if outcome.forfeit else []
        figures = {"seconds_a_move": timed.seconds / timed.moves, "least_left": timed.least_left}
        print(control, json.dumps({k: round(v, 2) for k, v in figures.items()}), flush=True)
    print(json.dumps({"games": GAMES_EACH * len(CONTROLS), "forfeits": forfeits}))
    sys.exit(bool(forfeits))


if __name__ == "__main__":
    main()
