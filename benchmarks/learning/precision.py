"""Training in 8 bits against training in float32, for equal steps, on the ladder.

taskset -c 0 python -m benchmarks.learning.precision FOLDER bytes|floats SEED
"""

import json
import math
import sys
from pathlib import Path

from benchmarks.learning.sprint import sprint
from kosumi.operations.rate import place_network
from players.ladder.file import ladder_for

STEPS, GAMES, SIMULATIONS = 5000, 512, 8


def main(folder: str, arithmetic: str, seed: str) -> None:
    in_bytes = {"bytes": True, "floats": False}[arithmetic]
    assignments = [f"learner.seed={seed}", f"learner.end_steps={STEPS}"]
    network = sprint(Path(folder, f"{arithmetic}-{seed}"), "go9", assignments, math.inf, in_bytes)
    ladder = ladder_for(network.recipe.game)
    assert ladder
    placing = place_network(ladder, network, SIMULATIONS, GAMES)
    print(json.dumps({"run": f"{arithmetic}-{seed}", "steps": network.steps} | placing.to_json()))


if __name__ == "__main__":
    main(*sys.argv[1:])
