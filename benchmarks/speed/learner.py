"""What a position takes in memory and in the store, and how fast the learner draws and trains."""

import argparse
import gc
import json
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from benchmarks.harness.recorded import load_timed, recorded_games
from infra.recipe.learner import LearnerSettings
from infra.run.records import move_count
from learner.intake.validation import Replayed, Validator
from learner.training.trainer import Trainer
from learner.window.buffer import Window
from players.model import Model

SECONDS = 5


def calls_a_second(call: Callable[[], Any]) -> float:
    call()
    started, calls = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - started) < SECONDS:
        call()
        calls += 1
    return calls / elapsed


def measure(name: str) -> dict[str, float]:
    recipe = load_timed(name)
    model, settings = Model(recipe), recipe.learner
    records, replayer = recorded_games(name, 64), Validator(model.game)
    window, rng, size = Window(model.game), np.random.default_rng(0), settings.batch_size

    def fill(window: Window) -> None:
        games = [game for game in replayer.replay(records) if isinstance(game, Replayed)]
        window.add(games, LearnerSettings(window_start=0), 0)

    fill(Window(model.game))
    tracemalloc.start()
    fill(window)
    gc.collect()
    allocated, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    trainer = Trainer(recipe)
    state, batch = trainer.begin(model.network.random_weights(0)), window.draw(size, rng)
    assert batch is not None
    loaded = trainer.load(batch)

    def step() -> None:
        nonlocal state
        state, _ = jax.block_until_ready(trainer.step(state, loaded, 1000))

    positions = sum(map(move_count, records))
    return {
        "window_bytes": allocated / positions,
        "window_bytes_as_counted": window.bytes / positions,
        "window_bytes_as_estimated": recipe.game.sizes.position_bytes,
        "stored_bytes": sum(record.ByteSize() for record in records) / positions,
        "validated_a_second": positions * calls_a_second(lambda: replayer.replay(records)),
        "drawn_a_second": size * calls_a_second(lambda: window.draw(size, rng)),
        "trained_a_second": size * calls_a_second(step),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", default=["go9", "go19"])
    for recipe in parser.parse_args().recipes:
        print(json.dumps({"recipe": recipe} | {k: round(v) for k, v in measure(recipe).items()}))


if __name__ == "__main__":
    main()
