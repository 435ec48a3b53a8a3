"""Whether a network's count of a game agrees with the result in its record.

    python -m benchmarks.checks.counts FILE... [--games N] [--seed N] [--player PLAYER]

A record that names no rules is counted by Japanese rules, and one with no komi has none.
"""

import argparse
import json
import random
import re
from collections import Counter
from pathlib import Path

from board.go.counting import count
from board.go.record import Record
from board.go.rulesets import JAPANESE
from board.records.reading import games_in
from players.go.analyst import GoAnalyst
from players.names import BUNDLED, network_named

COUNTED = re.compile(r"([BW])\+([\d.]+)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--games", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--player", default=BUNDLED)
    arguments, found = parser.parse_args(), Counter[str]()
    records = {
        (name, number): game
        for name, number, game in games_in(arguments.files)
        if isinstance(game, Record) and COUNTED.fullmatch(game.result)
    }
    analyst = GoAnalyst(network_named(arguments.player), simulations=400, seed=0)
    for place in random.Random(arguments.seed).sample(sorted(records), arguments.games):
        record = records[place]
        end = record.end if record.has_rules else record.end.with_terms(rules=JAPANESE)
        lead = count(end, analyst.dead_stones(end)).lead
        recorded = float(record.result[2:]) * (1 if record.winner == "black" else -1)
        found.update(right_winner=lead * recorded > 0, within_a_point=abs(lead - recorded) <= 1)
        if lead * recorded <= 0:
            print(f"{place[0]}: {lead:+}, where Black led by {recorded:+}", flush=True)
    print(json.dumps({"games": arguments.games, **found}))


if __name__ == "__main__":
    main()
