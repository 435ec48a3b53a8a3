"""A run and three machines that join it, across delay, loss and a minute's partition.

Each is a network namespace that can see only its own folder. The first runs `train --listen`,
and the others the command that it prints. Each actor's log says how many games it was told are
stored. The store must hold just those, once each. This needs root.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from benchmarks.harness.cluster import ROOT, wait_for
from benchmarks.harness.link import Link
from infra.run.layout import Run
from infra.run.records import from_shard, read_moves
from kosumi.operations.invitation import TOKEN_FILE

ACTORS = 3
DELAY_SECONDS, LOSS = 0.05, 0.01
PARTITION_SECONDS = 60
TRAIN = "train", "run", "--listen=0.0.0.0:50051", "--actors=0", "--dashboard=off"
# `ip netns exec` gives a command its own mounts, so this hides the other hosts' folders from it.
IN_ITS_OWN_FOLDER = 'mount --bind "$0" "$HOME" && cd "$HOME" && exec "$@"'


class Hosts:
    """Host 0 trains, and the others join it."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.link = stack.enter_context(Link(1 + ACTORS, DELAY_SECONDS, LOSS))
        self.homes = [folder / str(host) for host in range(1 + ACTORS)]
        for home in self.homes:
            home.mkdir()
        self._folder, self._stack = folder, stack

    def start(self, host: int, *arguments: str) -> subprocess.Popen[bytes]:
        enter = [*self.link.within[host], "sh", "-c", IN_ITS_OWN_FOLDER, str(self.homes[host])]
        variables = {"PATH": os.environ["PATH"], "HOME": str(self._folder), "PYTHONPATH": str(ROOT)}
        with (self._folder / f"{host}.log").open("wb") as log:
            command = [*enter, sys.executable, "-P", "-m", "kosumi", *arguments]
            process = subprocess.Popen(command, env=variables, stdout=log, stderr=log)
        self._stack.enter_context(process)
        self._stack.callback(process.terminate)
        return process

    def said(self, host: int, pattern: str) -> list[str]:
        return re.findall(pattern, (self._folder / f"{host}.log").read_text())


class StoredGames:
    """What the learner has stored so far, by actor."""

    def __init__(self, run: Run) -> None:
        self.copies = Counter[tuple[int, int]]()  # by actor and sequence number
        self.counts = Counter[int]()
        self.newest_networks: dict[int, int] = {}
        self._run, self._shards = run, 0

    def read_on(self) -> "StoredGames":
        shards = range(self._shards, self._run.games.grown_length(self._shards))
        for shard in self._run.games.readable(shards):
            for game in from_shard(shard):
                self.copies[game.actor, game.sequence] += 1
                self.counts[game.actor] += 1
                self.newest_networks[game.actor] = int(read_moves(game).networks[-1])
        self._shards = shards.stop
        return self


def check(hosts: Hosts) -> dict[str, object]:
    run = Run(str(hosts.homes[0] / "run"))
    stored, joining = StoredGames(run), range(1, 1 + ACTORS)

    def wait_for_a_champion_after(network: int) -> None:
        def has_reached_all() -> bool:
            networks = stored.read_on().newest_networks.values()
            return len(networks) == ACTORS and min(networks) > network

        wait_for(has_reached_all, f"games by a champion after network {network}", pause=0.5)

    hosts.start(0, *TRAIN)
    wait_for(lambda: hosts.said(0, "kosumi (join .*)"), "the command for other machines")
    command, actors = shlex.split(hosts.said(0, "kosumi (join .*)")[0]), []
    for host in joining:
        shutil.copy(hosts.homes[0] / TOKEN_FILE, hosts.homes[host])
        actors.append(hosts.start(host, *command, "--actors=1"))
    wait_for_a_champion_after(0)

    hosts.link.is_cut = True
    time.sleep(PARTITION_SECONDS)
    before, champion = stored.read_on().counts.copy(), run.standings().totals.champion
    healed, hosts.link.is_cut = time.monotonic(), False
    wait_for(lambda: len(stored.read_on().counts - before) == ACTORS, "games from all", pause=0.5)
    resumed_after = time.monotonic() - healed
    wait_for_a_champion_after(champion)
    for actor in actors:
        actor.terminate()
    statuses = [actor.wait(60) for actor in actors]

    promised, refused = set(), 0
    for host in joining:
        (name,), (count,) = (
            hosts.said(host, each) for each in (r"Actor (\w+) ", r"(\d+) games were")
        )
        refusals = set(map(int, hosts.said(host, r"refused game (\d+)")))
        promised |= {(int(name, 16), n) for n in range(1, int(count) + 1) if n not in refusals}
        refused += len(refusals)
    copies = stored.read_on().copies
    return {
        "command": shlex.join(["kosumi", *command]),
        "champions_played": [len(set(hosts.said(h, r"with network (\d+)"))) for h in joining],
        "champions": len(run.standings().totals.champions),
        "all_resumed_after": round(resumed_after, 1),
        "acknowledged": len(promised),
        "refused": refused,
        "lost": len(promised - copies.keys()),
        "stored_twice": copies.total() - len(copies),
        "unclean_exits": sum(map(bool, statuses)),
        "actors_stored": sorted({p.name for home in hosts.homes[1:] for p in home.iterdir()}),
    }


def main() -> None:
    folder = Path(tempfile.mkdtemp(prefix="kosumi-partition-"))
    print(f"The logs are in {folder}.", flush=True)
    with ExitStack() as stack:
        print(json.dumps(found := check(Hosts(folder, stack))), flush=True)
    sys.exit(bool(found["lost"] or found["stored_twice"] or found["unclean_exits"]))


if __name__ == "__main__":
    main()
