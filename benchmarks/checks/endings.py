"""How a network judges the ends of games that people played to two passes and a count.

    python -m benchmarks.checks.endings FILE... [--games N] [--seed N] [--player PLAYER]

The people's last two passes are taken to be right, where the count agrees with their result.
"""

import argparse
import json
import random
import re
from collections import Counter
from pathlib import Path

from board.go.arena import GoArena
from board.go.counting import count
from board.go.record import Record
from board.records.reading import games_in
from players.analyst import Limits
from players.go.analyst import GoAnalyst
from players.go.passing import PassPolicy, choose
from players.names import BUNDLED, network_named
from players.review import Review

SIMULATIONS = 400
COUNTED = re.compile(r"([BW])\+([\d.]+)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--games", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--player", default=BUNDLED)
    arguments = parser.parse_args()
    records = [
        (name, game)
        for name, _, game in games_in(arguments.files)
        if isinstance(game, Record) and game.end.passes >= 2 and COUNTED.fullmatch(game.result)
    ]
    analyst, found = GoAnalyst(network_named(arguments.player), SIMULATIONS, 0), Counter[str]()
    for name, record in random.Random(arguments.seed).sample(records, arguments.games):
        faults = [key for key, is_so in _faults(analyst, record).items() if is_so]
        found.update(dict.fromkeys(faults, 1))
        if faults:
            print(name, *faults, flush=True)
    print(json.dumps({"games": arguments.games, **found}))


def _faults(analyst: GoAnalyst, record: Record) -> dict[str, bool]:
    end, lead = record.end, float(record.result[2:]) * (1 if record.winner == "black" else -1)
    arena, limits = GoArena(end.size, end.komi), Limits(nodes=SIMULATIONS)
    review = Review(record, arena, ("Black", "White"), limits, "")
    review.boards, review.moves = review.boards[-3:], review.moves[-2:]  # each is searched afresh
    while not review.is_done:
        review.advance(analyst)
    policy, early = PassPolicy(100, leaves_dead=True), end.line()[2 * len(end.moves()) // 3]
    return {
        "miscounted": abs(count(end, analyst.dead_stones(end)).lead - lead) > 0.5,
        "pass_listed_as_a_mistake": bool(review.mistakes),
        "winner_ends_behind": (review.chances()[-1] - 0.5) * lead < 0,
        "plays_on": choose(analyst, review.boards[1], policy) != end.pass_action,
        "passes_too_early": choose(analyst, early.play(end.pass_action), policy) == end.pass_action,
    }


if __name__ == "__main__":
    main()
