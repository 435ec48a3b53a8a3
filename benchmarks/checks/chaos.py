"""Kill, pause, supplant and cut off every role of a small run, then check what it has stored.

Retention is on, so a watcher reads each shard as it appears, and the audit is of what that read.
"""

import argparse
import json
import os
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks.harness.cluster import Role, free_port, wait_for
from benchmarks.harness.fake_gcs import LOST_REPLY, FakeGcs
from benchmarks.harness.minio import Minio
from benchmarks.harness.wiretap import Wiretap, fingerprint
from infra.errors import SupersededError
from infra.run.layout import Run
from infra.run.records import from_shard, read_moves
from kosumi.runs.status import read_status
from kosumi.runs.verify import verify

RETAINED_GAMES = 1000
SETTINGS = (
    "network.blocks=1",
    "network.channels=16",
    "search.simulations=4",
    "search.considered_moves=4",
    "actor.lanes=16",
    "learner.batch_size=64",
    "learner.samples_per_position=1",
    "evaluator.games=60",
    "evaluator.rating_games=16",
    "evaluator.simulations=2",
    "evaluator.noise=true",  # else some random first networks are never beaten at two simulations
    "evaluator.time_share=0.5",
    "learner.publish_steps=100",
    "learner.window_games=500",
    f"learner.retained_games={RETAINED_GAMES}",
)
ROLES = ("learner", "evaluator", "actor-1", "actor-2")
FAULTS = [
    *((fault, role) for fault in ("kill", "pause") for role in ROLES),
    *[("cut", "streams")] * 4,
    *(("supplant", role) for role in ROLES[:2]),
    ("terminate", "any"),
]
BUCKET_FAULTS = [("outage", "bucket"), ("hiccups", "bucket")]
STOP_SECONDS = 10
LAST_LOG_LINES = 8
WITHOUT_A_STORE = "actor-2"  # which gets everything from the learner

Bucket = FakeGcs | Minio


class Cluster:
    def __init__(self, folder: Path, server: Bucket | None, rng: random.Random) -> None:
        scheme = "s3" if isinstance(server, Minio) else "gs"
        self.run = Run(f"{scheme}://bucket/run" if server else str(folder / "run"))
        self.tap, self.stack = Wiretap(), ExitStack()
        self.stack.callback(self.tap.close)
        self.failures: list[str] = []
        self.slowest_stop = 0.0
        self._folder, self._server, self._rng = folder, server, rng
        self.roles: dict[str, Role] = {}

    def start(self, name: str) -> None:
        arguments = [name.split("-")[0]]
        if name != WITHOUT_A_STORE:
            arguments.append(self.run.location)
        if name == "learner":
            self.tap.learner_port = free_port()
            arguments += ["--recipe=go5", f"--listen=127.0.0.1:{self.tap.learner_port}"]
            arguments += [f"--set={assignment}" for assignment in SETTINGS]
        elif name != "evaluator":
            arguments.append(f"--learner=127.0.0.1:{self.tap.port}")
        self.roles[name] = self.stack.enter_context(Role(arguments, self._folder / f"{name}.log"))

    def inflict(self, fault: str, name: str) -> None:
        for each, role in self.roles.items():
            if role.process.poll() is not None:
                raise RuntimeError(f"{each} ended by itself; see {self._folder}/{each}.log")
        if fault == "cut":
            self.tap.cut()
        elif name == "bucket" and isinstance(self._server, FakeGcs):
            self._disturb_gcs(fault, self._server)
        elif name == "bucket" and isinstance(self._server, Minio):
            self._disturb_s3(fault, self._server)
        else:
            name = self._rng.choice(ROLES) if name == "any" else name
            if fault != "kill" or self._rng.random() < 0.75:  # some die while they start
                self._wait_until_working(name)
            getattr(self, f"_{fault}")(name, self.roles[name].process)

    def stop(self, name: str) -> None:
        started, process = time.monotonic(), self.roles[name].process
        process.terminate()
        status, seconds = process.wait(60), time.monotonic() - started
        self.slowest_stop = max(self.slowest_stop, seconds)
        if status != 0:
            self.failures.append(f"{name} answered SIGTERM with exit status {status}")

    def describe(self) -> str:
        """Say enough to tell a role that has died or hung from a network that does not learn."""
        status = read_status(self.run)
        lines = [f"{status['health']['sentence']} {status['games']} games are stored."]
        for name, role in self.roles.items():
            log = (self._folder / f"{name}.log").read_text(errors="replace").splitlines()
            lines += [f"{name}, exit status {role.process.poll()}:", *log[-LAST_LOG_LINES:]]
        return "\n".join(lines)

    def _disturb_gcs(self, fault: str, gcs: FakeGcs) -> None:
        if fault == "outage":
            gcs.outage = 503
            time.sleep(self._rng.uniform(6, 10))  # longer than the client retries by itself
            gcs.outage = None
        else:
            gcs.faults.extend(self._rng.choices([429, 503, LOST_REPLY, None], k=20))

    def _disturb_s3(self, fault: str, minio: Minio) -> None:
        if fault == "outage":
            minio.kill()
            time.sleep(self._rng.uniform(6, 10))
            minio.start()
        else:
            self._pause("the server", minio.process)

    def _wait_until_working(self, name: str) -> None:
        sign = {"learner": "learner_actors", "evaluator": "evaluator_champion"}.get(name)
        wait_for(lambda: (sign or "actor_network") in self.roles[name].metrics(), f"the {name}")

    def _kill(self, name: str, process: psutil.Popen) -> None:
        process.kill()
        self.start(name)

    def _terminate(self, name: str, _: psutil.Popen) -> None:
        self.stop(name)
        self.start(name)

    def _pause(self, _: str, process: psutil.Popen) -> None:
        process.suspend()
        time.sleep(self._rng.uniform(0.5, 3))
        process.resume()

    def _supplant(self, name: str, process: psutil.Popen) -> None:
        """Start a second one while the first sleeps, its streams still open, and then wake it."""
        process.suspend()
        self.start(name)
        self._wait_until_working(name)
        process.resume()
        if (status := process.wait(120)) != SupersededError.exit_status:
            self.failures.append(f"a supplanted {name} ended with exit status {status}")


class Watcher:
    """A reader of the run from outside, who notes each champion and each shard's games."""

    def __init__(self, run: Run) -> None:
        self.run, self.champions = run, list[int]()
        self.shards: dict[int, list[tuple[tuple[int, int], Any]]] = {}  # ids and fingerprints
        self.has_gone_back = False  # an actor, to an older network

    def watch(self, stop: threading.Event) -> None:
        while not stop.wait(1):
            with suppress(OSError):  # each time as a newcomer would, from the summaries
                self.champions.append(self.run.standings().totals.champion)
                self.read_on()

    def read_on(self) -> None:
        for number in range(len(self.shards), self.run.games.grown_length(len(self.shards))):
            self.shards[number] = self.games_in(number)

    def games_in(self, shard: int) -> list[tuple[tuple[int, int], Any]]:
        games = from_shard(self.run.games.read(shard))
        self.has_gone_back |= any(map(_goes_back, games))
        return [((game.actor, game.sequence), fingerprint(game)) for game in games]


def audit(cluster: Cluster, watcher: Watcher) -> dict[str, Any]:
    tap, failures, champions = cluster.tap, cluster.failures, watcher.champions
    watcher.read_on()
    stored = dict(games := [game for shard in watcher.shards.values() for game in shard])
    kept = [game for number in cluster.run.games.numbers() for game in watcher.games_in(number)]
    verified = verify(Run(cluster.run.location))
    promised = {(actor, n + 1) for actor, last in tap.acknowledged.items() for n in range(last)}
    lost = [game for game in promised if stored.get(game) != tap.sent[game]]
    status = read_status(cluster.run)
    (rating,) = (each for each in status["ratings"] if each["network"] == status["champion"])
    for is_wrong, failure in (
        (not promised, "no game was acknowledged"),
        (lost, f"{len(lost)} acknowledged games are lost or altered"),
        (len(stored) < len(games), f"{len(games) - len(stored)} games are stored twice"),
        (tap.refused, f"{len(tap.refused)} games were refused"),
        (status["games"] != len(games), "the totals differ from the log"),
        (champions != sorted(champions), "the champion went backwards"),
        (kept != games[-len(kept) :], "the games that are kept are not the newest"),
        (len(kept) < min(len(games), RETAINED_GAMES), "retention has kept too few games"),
        (verified.faults, f"verify finds faults: {list(map(str, verified.faults))}"),
        (watcher.has_gone_back, "an actor went back to an older network"),
        (rating["elo"] <= rating["error"], "the champion is not clearly stronger than network 0"),
    ):
        if is_wrong:
            failures.append(failure)
    return {
        "acknowledged": len(promised),
        "stored": len(games),
        "kept": len(kept),
        "resent": tap.resent,
        "promotions": len(status["champions"]) - 1,
        "champion": rating,
        "slowest_stop_seconds": round(cluster.slowest_stop, 1),
        "failures": failures,
    }


def _goes_back(game: Any) -> bool:
    networks = read_moves(game).networks
    return bool((networks[1:] < networks[:-1]).any())


def chaos(folder: Path, server: Bucket | None, faults: list[tuple[str, str]], seed: int) -> Any:
    rng = random.Random(seed)
    cluster, done = Cluster(folder, server, rng), threading.Event()
    watcher = Watcher(Run(cluster.run.location))

    def has_learnt() -> bool:
        status = read_status(cluster.run)
        ratings = (each for each in status["ratings"] if each["network"] == status["champion"])
        return status["games"] > games + 50 and any(r["elo"] > 1.3 * r["error"] for r in ratings)

    with cluster.stack:
        cluster.stack.callback(done.set)
        for name in rng.sample(ROLES, len(ROLES)):
            cluster.start(name)
        wait_for(lambda: cluster.tap.sent, "the first game")
        (watching := threading.Thread(target=watcher.watch, args=[done], daemon=True)).start()
        for fault in rng.sample(faults, len(faults)):
            cluster.inflict(*fault)
            time.sleep(rng.uniform(0, 2))
        games = read_status(cluster.run)["games"]
        try:
            wait_for(has_learnt, "the run to go on, and to have learnt", 600, pause=2)
        except TimeoutError as error:
            raise TimeoutError(f"{error}. {cluster.describe()}") from None
        for name in reversed(ROLES):
            cluster.stop(name)
    watching.join()
    return {"faults": dict(Counter(fault for fault, _ in faults)), **audit(cluster, watcher)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", choices=["folder", "bucket", "s3"], default="folder")
    parser.add_argument("--rounds", type=int, default=9, help="of 12 kills, pauses and cuts each")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="kosumi-chaos-"))
    print(f"The logs are in {folder}.", flush=True)
    with ExitStack() as stack:
        bucket: Bucket | None = None
        if arguments.store == "bucket":
            bucket = stack.enter_context(FakeGcs())
            os.environ["STORAGE_EMULATOR_HOST"] = bucket.url
        elif arguments.store == "s3":
            bucket = stack.enter_context(Minio(folder))
            os.environ.update(bucket.variables)
        faults = (FAULTS + BUCKET_FAULTS * bool(bucket)) * arguments.rounds
        found = chaos(folder, bucket, faults, arguments.seed)
    if found["slowest_stop_seconds"] > STOP_SECONDS:
        found["failures"].append(f"a role took more than {STOP_SECONDS} s to stop")
    print(json.dumps(found))
    sys.exit(bool(found["failures"]))


if __name__ == "__main__":
    main()
