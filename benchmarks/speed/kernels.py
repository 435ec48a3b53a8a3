"""Work done with the CPU's kernels or without them, with a trained 7x32 network."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import jax
import numpy as np

from benchmarks.harness.recorded import load_timed, recorded_games
from benchmarks.harness.timing import Timed
from board.go.arena import GoArena
from board.go.goban import Goban
from infra.run.records import read_moves
from kosumi.recipes.assignments import changed
from learner.intake.validation import Replayed, Validator
from learner.training.trainer import Trainer
from learner.window.buffer import Window
from nets.file import NetworkFile
from players.analyst import Limits
from players.go.analyst import GoAnalyst
from players.go.passing import PassPolicy, choose
from players.ladder.file import FOLDER
from players.model import Model
from players.names import network_named
from players.probe import sample_planes
from players.selfplay.devices import LanesProgram
from players.selfplay.host import SelfPlay

LARGE, SMALL = "rung-12", "rung-11"  # trained networks of 7x32 and 3x24
BATCH = 48  # an actor's lanes in go9
SIMULATIONS = 800
POSITIONS = 10  # of one game, that are searched in turn


def timed_network(kernels: bool, size: int = 9, rung: str = LARGE) -> NetworkFile:
    file = network_named(str(FOLDER / f"{rung}.safetensors"))  # which, as a rung, never changes
    changes = f"game.size={size}", f"cpu.kernels={kernels}"
    return replace(file, recipe=changed(file.recipe, changes))


def network(kernels: bool, size: int, rung: str = LARGE, group_pooling: bool = False) -> Timed:
    """Count positions, from planes to the policy and the value."""
    file = timed_network(kernels, size, rung)
    model = Model(changed(file.recipe, [f"network.group_pooling={group_pooling}"]))
    # Any layers that the file lacks are new ones, whose values make no difference to the speed.
    layers = model.network.random_weights(0)["params"] | file.weights["params"]
    weights = jax.device_put(model.playing.prepared({"params": layers}))
    planes = sample_planes(model.game, GoArena(size, 7.5), size * size)
    planes = jax.device_put(np.resize(planes, (BATCH, *planes.shape[1:])))
    evaluate = jax.jit(lambda weights, planes: model.evaluator(weights)(planes))
    evaluate(weights, planes)  # which compiles it
    return Timed(lambda: len(jax.block_until_ready(evaluate(weights, planes))[1]))


def selfplay(kernels: bool, rung: str = LARGE) -> Timed:
    """Count an actor's simulations, with its records written. No move is hurried."""
    file = timed_network(kernels, rung=rung)
    recipe = load_timed("go9") if rung == SMALL else file.recipe  # which has the first search
    program = LanesProgram(Model(changed(recipe, ["search.settled_value=0"])), BATCH)
    actor, weights = SelfPlay(program, 0, seed=0), program.loaded(file.weights)

    def play() -> int:
        before = actor.unfinished_positions
        ended = sum(len(read_moves(each).actions) for each in actor.play(weights, 0, None))
        moves = ended + actor.unfinished_positions - before
        return moves * program.model.search.settings.simulations

    return Timed(play)


def single_search(kernels: bool, size: int) -> Timed:
    """Count new leaves, in searches from an empty tree at positions from all through a game."""
    analyst = GoAnalyst(timed_network(kernels), SIMULATIONS, 0, _positions(size)[0])

    def search() -> int:
        before = analyst.search.evaluations
        for position in _positions(size):
            analyst.forget()
            analyst.analyse(position, Limits(nodes=SIMULATIONS))
        return analyst.search.evaluations - before

    return Timed(search)


@cache
def _positions(size: int) -> list[Goban]:
    goban = GoArena(size, 7.5).under("tromp-taylor").first  # or an ending would be counted as well
    analyst = GoAnalyst(timed_network(True), 16, 0, goban)
    while goban.passes < 2 and len(goban.moves()) < size * size * 0.8:
        goban = goban.play(choose(analyst, goban, PassPolicy(16)))
    line = goban.line()
    return [line[n * len(line) // POSITIONS] for n in range(POSITIONS)]


_games = cache(recorded_games)


def training(kernels: bool, size: int, changes: Sequence[str] = ()) -> Timed:
    """Count the samples of whole steps of go9, on 9x9 or on 19x19, as at the start of a run."""
    recipe = changed(load_timed(f"go{size}"), [f"cpu.kernels={kernels}", *changes])
    model, settings = Model(recipe), recipe.learner
    window, games = Window(model.game), Validator(model.game).replay(_games(f"go{size}", 8))
    window.add([each for each in games if isinstance(each, Replayed)], settings, 0)
    trainer = Trainer(recipe)
    state, steps = trainer.begin(model.network.random_weights(0)), itertools.count()
    rng = np.random.default_rng(0)

    def step() -> int:
        nonlocal state
        batch = window.draw(settings.batch_size, rng)
        assert batch is not None
        state, _ = jax.block_until_ready(trainer.step(state, trainer.load(batch), next(steps)))
        return settings.batch_size

    step()  # which compiles it
    return Timed(step)
