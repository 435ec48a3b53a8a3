"""The options that every player has, which the server applies itself."""

import random
from dataclasses import dataclass, replace

from kosumi.uci.options import Option
from players.analyst import Limits
from players.chess.centipawns import centipawns_of
from search.line import Line

FULL_SKILL = 20
LEVELS_A_PLY = 3
LINES_TO_ERR_AMONG = 5
CENTIPAWNS_A_LEVEL = 20  # by which a worse line may be preferred

OPTIONS = {
    "overhead": Option("Move Overhead", "spin", 50, 0, 10_000),
    "ponders": Option("Ponder", "check", False),
    "lines": Option("MultiPV", "spin", 1, 1, 256),
    "shows_wdl": Option("UCI_ShowWDL", "check", False),
    "skill": Option("Skill Level", "spin", FULL_SKILL, 0, FULL_SKILL),
}


@dataclass(frozen=True)
class Preferences:
    """What a GUI has set each of `OPTIONS` to."""

    overhead: int  # milliseconds kept back from the clock
    ponders: bool  # only tells a GUI that it may send `go ponder`
    lines: int
    shows_wdl: bool
    skill: int

    def limited(self, limits: Limits) -> Limits:
        if self.skill == FULL_SKILL:
            return replace(limits, lines=self.lines)
        deepest = 1 + self.skill // LEVELS_A_PLY
        depth = min(limits.depth or deepest, deepest)
        return replace(limits, depth=depth, lines=max(self.lines, LINES_TO_ERR_AMONG))

    def choice(self, lines: list[Line]) -> Line:
        if not (spread := CENTIPAWNS_A_LEVEL * (FULL_SKILL - self.skill)):
            return lines[0]
        return max(
            lines[:LINES_TO_ERR_AMONG], key=lambda line: score_of(line) + random.uniform(0, spread)
        )


def score_of(line: Line) -> int:
    return centipawns_of(line.win_rate) if line.centipawns is None else line.centipawns
