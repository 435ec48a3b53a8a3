"""How the page's levels end games against a weak player that passes once it is lost.

    python -m benchmarks.checks.beginners [--games N] [--seed N] [--player PLAYER]

The weak player moves at random, or as the level First game does. From move 45 on it passes for
good once the network gives it under 5%. GNU Go then counts the last position too.
"""

import argparse
import json
import random
import shutil
from collections import Counter
from contextlib import closing
from itertools import cycle, islice, product

from board.go import notation
from board.go.arena import GoArena
from board.go.counting import count
from board.go.goban import Goban
from board.go.rulesets import AREA, JAPANESE
from players.analyst import Limits
from players.go.analyst import GoAnalyst
from players.go.careless import careless
from players.go.outside import GtpEngine
from players.go.passing import PassPolicy, choose
from players.names import BUNDLED, network_named

LEVELS = (1, 0.8), (1, 0), (16, 0), (100, 0), (400, 0)  # simulations and temperature
FIRST_GAME = 1, 6
EARLIEST_PASS, LOST_BELOW, MOST_MOVES = 44, 0.05, 300


class GnuGo(GtpEngine):
    """GNU Go as a second opinion."""

    def __init__(self, by_territory: bool) -> None:
        program = shutil.which("gnugo") or "/usr/games/gnugo"
        rules = "--japanese-rules" if by_territory else "--chinese-rules"
        super().__init__("GNU Go", [program, "--mode", "gtp", rules], timeout=120)

    def lead(self, board: Goban) -> float:
        self._catch_up(board)
        result = self._ask("final_score")
        return float(result[2:] or 0) * (1 if result[0] == "B" else -1)


def played(
    analyst: GoAnalyst, arena: GoArena, level: tuple[int, float], own: int, is_random: bool
) -> tuple[Goban, int]:
    """Return the game, and the stones that Kosumi played after the other's first pass."""

    def move(simulations: int, temperature: float) -> int:
        best = choose(analyst, board, PassPolicy(simulations, leaves_dead=True))
        return careless(analyst, board, best, temperature)

    board, has_passed, later = arena.first, False, 0
    while board.passes < 2 and (number := len(board.moves())) < MOST_MOVES:
        if board.to_play == own:
            action = move(*level)
            later += has_passed and action != board.pass_action
        elif has_passed or (number >= EARLIEST_PASS and _is_lost(analyst, board)):
            action, has_passed = board.pass_action, True
        else:
            action = (
                random.choice(arena.sensible_actions(board)) if is_random else move(*FIRST_GAME)
            )
        board = board.play(action)
    return board, later


def _is_lost(analyst: GoAnalyst, board: Goban) -> bool:
    return analyst.analyse(board, Limits(nodes=8)).lines[0].win_rate < LOST_BELOW


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--player", default=BUNDLED)
    arguments, found = parser.parse_args(), Counter[str]()
    random.seed(arguments.seed)
    analyst = GoAnalyst(network_named(arguments.player), 100, arguments.seed)
    kinds = cycle(product((0, 1), (True, False), LEVELS, (JAPANESE, AREA)))
    for own, is_random, level, rules in islice(kinds, arguments.games):
        end, later = played(analyst, GoArena(9, rules.komi, rules), level, own, is_random)
        lead = count(end, dead := analyst.dead_stones(end)).lead
        with closing(GnuGo(rules.by_territory)) as gnugo:
            their_dead, their_lead = gnugo.dead_stones(end), gnugo.lead(end)
        checks = {
            "at_most_five_moves": later <= 5,
            "same_winner": lead * their_lead > 0,
            "same_dead_stones": dead == their_dead,
            "within_a_point": abs(lead - their_lead) <= 1,
        }
        found.update(name for name, holds in checks.items() if holds)
        if not all(checks.values()):
            print(f"{rules.name}, {later} moves: {lead:+}, and by GNU Go {their_lead:+}")
            print(notation.diagram(end).text(), flush=True)
    print(json.dumps({"games": arguments.games, **found}))


if __name__ == "__main__":
    main()
