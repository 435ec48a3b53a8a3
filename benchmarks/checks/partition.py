"""An actor and a learner on two hosts, across a link with delay, loss and a minute's partition.

The actor's log says how many games it was told are stored. The store must hold just those, once
each, with no gap in their numbers. This needs root, for the network namespaces.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.harness.cluster import ROOT, wait_for
from benchmarks.harness.link import ADDRESSES, Link
from infra.run.layout import Run
from infra.run.records import from_shard

DELAY_SECONDS, LOSS = 0.05, 0.01
WATCHED_SECONDS, PARTITION_SECONDS = 25, 60
SETTINGS = "--recipe=go9", "--set=learner.first_positions=1000000000"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        run, address = Run(f"{folder}/run"), f"{ADDRESSES[0]}:50051"
        link = stack.enter_context(Link(DELAY_SECONDS, LOSS))

        def start(side: int, role: str, *options: str) -> subprocess.Popen[bytes]:
            command = [sys.executable, "-P", "-m", "kosumi", role, run.location, "--insecure"]
            environment = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
            environment |= {"PJRT_NPROC": "1", "PYTHONPATH": str(ROOT)}
            log = stack.enter_context(Path(folder, role).open("wb"))
            process = subprocess.Popen(
                [*link.within[side], *command, *options], env=environment, stderr=log
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        def stored() -> int:
            return run.ledger().totals.games if run.exists() else 0

        def rate() -> float:
            before = stored()
            time.sleep(WATCHED_SECONDS)
            return round((stored() - before) / WATCHED_SECONDS, 1)

        start(0, "learner", f"--listen={address}", *SETTINGS)
        actor = start(1, "actor", f"--learner={address}")
        wait_for(stored, "the first games", pause=0.5)
        found = {"games_a_second_before": rate()}
        link.is_cut = True
        time.sleep(PARTITION_SECONDS)
        before, healed, link.is_cut = stored(), time.monotonic(), False
        wait_for(lambda: stored() > before, "games after the partition", pause=0.5)
        found |= {
            "resumed_after": round(time.monotonic() - healed, 1),
            "games_a_second_after": rate(),
        }
        actor.terminate()
        actor.wait(30)
        said = re.search(r"(\d+) games were acknowledged", Path(folder, "actor").read_text())
        assert said
        shards = run.games.readable(run.games.numbers())
        numbers = [game.sequence for shard in shards for game in from_shard(shard)]
    lost = len(set(range(1, int(said[1]) + 1)) - set(numbers))
    twice = len(numbers) - len(set(numbers))
    print(json.dumps(found | {"acknowledged": int(said[1]), "lost": lost, "stored_twice": twice}))
    sys.exit(bool(lost or twice))


if __name__ == "__main__":
    main()
