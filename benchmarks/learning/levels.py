"""How strong the page's lowest levels are on 9x9, against any other player.

python -m benchmarks.learning.levels PLAYER [GAMES]
"""

import sys
from contextlib import closing

from board.go.arena import GoArena
from board.go.goban import Goban
from kosumi.display.strength import score_summary
from players.go.analyst import GoAnalyst
from players.go.careless import careless
from players.go.passing import GoPlayer, PassPolicy
from players.matches.loop import play_match
from players.matches.score import Score
from players.names import BUNDLED, Effort, network_named, parse

TEMPERATURES = {"First game": 6, "Beginner": 2, "Learner": 0.8, "Casual": 0}  # as in play.html


class Level(GoPlayer):
    """One of those levels."""

    def move(self, board: Goban) -> int:
        return careless(self.analyst, board, super().move(board), TEMPERATURES[self.name])


def main(opponent: str, games: str = "20") -> None:
    arena, analyst = GoArena(9, 7.5), GoAnalyst(network_named(BUNDLED), 1)
    with closing(parse(opponent).player(arena, Effort())) as other:
        for name in TEMPERATURES:
            score, players = Score([name, opponent]), [Level(name, analyst, PassPolicy(1)), other]
            for end, ending, _ in play_match(arena, players, int(games), 2, 0):
                score.add(ending, arena.actions(end))
            print(score_summary(score).splitlines()[0], flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
