"""Opening the dashboard on a small run, and on one of 5,000 networks and a million games.

The runs have the real logs and summaries, with simulated matches and copies of recorded games. The
older games are stored with no moves, as the dashboard must not read them anyway.
"""

import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from typing import Any

from infra.run.history import Moment
from infra.run.layout import Run
from infra.run.records import to_shard
from infra.run.standings import Match
from infra.stubs.selfplay_pb2 import GameRecord
from kosumi.runs import planning

SHARD_GAMES, WHOLE_SHARDS = 100, 50
SIZES = {"small": (50, 50), "large": (5000, 10_000)}  # networks and shards
TURNS = 5
READY = "document.querySelector('#elo canvas') && document.querySelector('#chances canvas')"


def build(
    location: str, networks: int, shards: int, records: list[GameRecord], recipe: str = "go9"
) -> Run:
    """Half of the candidates are promoted, and each of those then meets an older champion."""
    planning.carry_out(plan := planning.plan(location, recipe, []))
    run, rng = plan.run, random.Random(0)
    ledger, matches, history = run.ledger(), run.standings(), run.history()
    for shard in range(shards):
        source = cycle(records if shard >= shards - WHOLE_SHARDS else [GameRecord()])
        batch = [
            GameRecord.FromString(next(source).SerializeToString()) for _ in range(SHARD_GAMES)
        ]
        for sequence, record in enumerate(batch, shard * SHARD_GAMES + 1):
            record.actor, record.sequence = shard // 10, sequence
        ledger.append(to_shard(batch))
    run.store.create(run.network_name(0), b"")
    for number in range(1, networks):
        run.store.create(run.network_name(number), b"")
        champions, pairs = matches.totals.champions, tuple(rng.choices(range(4, 9), k=5))
        verdict: Any = "promoted" if number % 2 else "rejected"
        matches.append(Match(number, champions[-1], "gate", 0, pairs, verdict).payload())
        if number % 2:
            older = champions[-30:][0]
            matches.append(Match(number, older, "rating", 0, (1, 0, 6, 0, 9), "rated").payload())
        games = ledger.totals.games * number // networks
        losses = {term: rng.random() for term in ("total", "policy", "value", "ownership", "score")}
        counts = games, 90 * games, 50 * number, (games // 2, 0, games - games // 2)
        history.append(Moment(number, 10.0 * number, *counts, 8, losses, losses, 0.04).payload())
    run.beat("learner", network=networks - 1, steps=50 * networks, stopped=True)
    return run


def seconds_to_open(browser: Any, run: Run) -> dict[str, float]:
    """Time a new server until its charts and a game are drawn, and then a second visitor."""

    def visit() -> float:
        with browser.new_context() as context:
            page, started = context.new_page(), time.monotonic()
            page.goto(url)
            while not page.evaluate(f"Boolean({READY})"):
                page.wait_for_timeout(10)
            return time.monotonic() - started

    command = [sys.executable, "-m", "kosumi", "dashboard", run.location, "--listen=127.0.0.1:0"]
    started = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = next(word for word in server.stdout.readline().split() if "://" in word)
            listening, first = time.monotonic() - started, visit()
            return {"command": listening + first, "first_visit": first, "later_visit": visit()}
        finally:
            server.terminate()


def main() -> None:
    from playwright.sync_api import sync_playwright

    from benchmarks.harness.recorded import recorded_games

    records = recorded_games("go9", 20)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        runs = {name: build(f"{folder}/{name}", *size, records) for name, size in SIZES.items()}
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        turns = [[seconds_to_open(browser, run) for run in runs.values()] for _ in range(TURNS)]
    for key in turns[0][0]:
        small, large = (statistics.median(turn[side][key] for turn in turns) for side in (0, 1))
        figures = {"small": small, "large": large, "ratio": large / small}
        print(key, json.dumps({name: round(value, 2) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
