"""The smallest run that has every part, and real games for it."""

import time
from functools import cache

from infra.stubs.selfplay_pb2 import GameRecord
from kosumi.recipes.composing import load_recipe
from kosumi.runs import planning
from nets.file import NetworkFile
from players.ladder.file import Ladder, Rung
from players.model import Model
from players.selfplay.devices import LanesProgram
from players.selfplay.host import SelfPlay

SETTINGS = [
    "network.blocks=1",
    "network.channels=8",
    "search.simulations=4",
    "search.considered_moves=4",
    "actor.lanes=16",
    "learner.batch_size=32",
    "learner.first_positions=100",
    "learner.publish_steps=20",
    "learner.held_out_share=0.2",
    "evaluator.games=40",
    "evaluator.rating_games=4",
    "evaluator.simulations=2",
    "evaluator.lanes=8",
    "evaluator.time_share=1",
]


def recipe(*changes):
    return load_recipe("go5", [*SETTINGS, *changes])


def new_run(folder, *changes):
    plan = planning.plan(str(folder), "go5", [*SETTINGS, *changes])
    planning.carry_out(plan)
    return plan.run


def revise(run, *changes):
    planning.carry_out(planning.plan(run.location, None, changes))


def rules():
    return recipe().game


@cache
def model():
    return Model(recipe())


@cache
def network(seed=0):
    return NetworkFile(model().network.random_weights(seed), recipe(), steps=0)


def publish(run, number, seed=0):
    assert run.store.create(run.network_name(number), network(seed).to_bytes())


def ladder(folder, *elos):
    """Write a ladder of untrained networks, and return its path."""
    folder.mkdir()
    rungs = [Rung(f"{seed}.safetensors", 2, elo) for seed, elo in enumerate(elos)]
    for seed, rung in enumerate(rungs):
        (folder / rung.network).write_bytes(network(seed).to_bytes())
    (path := folder / "ours.json").write_bytes(
        Ladder("ours", recipe().sections()["game"], 2, rungs).to_bytes()
    )
    return path


@cache
def _played():
    selfplay, records = SelfPlay(LanesProgram(model(), 16), resigning_share=0, seed=0), []
    weights = selfplay.program.loaded(network().weights)
    for _ in range(30):
        records += selfplay.play(weights, 0, None)
    return [record.SerializeToString() for record in records]


def games(count, actor=7, first=1):
    """Return copies that a test may alter."""
    records = [GameRecord.FromString(data) for data in _played()[:count]]
    assert len(records) == count
    for sequence, record in enumerate(records, first):
        record.actor, record.sequence = actor, sequence
    return records


def eventually(condition, seconds=120):
    """Wait for a truthy value, and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


@cache
def _untrained_chess():
    recipe = load_recipe("chess", SETTINGS)
    return NetworkFile(Model(recipe).network.random_weights(0), recipe, 0).to_bytes()


def chess_network(folder):
    (path := folder / "chess.safetensors").write_bytes(_untrained_chess())
    return str(path)
