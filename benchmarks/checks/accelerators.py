"""`make check-accelerators`: compile for a GPU that is not there, and lower for a TPU.

For each accelerator recipe it takes self-play, the gate and the training step, and fails on
whatever would leave a chip idle or stop it. Nothing runs, so this says nothing of speed.
"""

import argparse
import math
import re
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple
from unittest.mock import patch

import jax
import numpy as np
from jax.experimental import topologies

from infra.recipe.recipe import Recipe
from kosumi.recipes.composing import load_recipe
from learner.training.trainer import Trainer, as_block
from players.matches.batched_player import BatchedPlayer
from players.model import Model
from players.selfplay.devices import LanesProgram
from players.selfplay.lanes import NextGames

L4_BYTES, V5E_BYTES = 22.5 * 2**30, 16 * 2**30
USABLE_SHARE = 0.75  # what JAX takes of a GPU
# The smallest device on which an overlay, or the manual, runs each.
RECIPES: dict[str, dict[str, float]] = {
    "go9-gpu": {"self-play": V5E_BYTES, "gate": V5E_BYTES, "training": V5E_BYTES},
    "go9-gpu-learner": {"training": L4_BYTES},
    "go-gpu": {"self-play": L4_BYTES, "training": L4_BYTES},
    "go19-cluster": {"self-play": V5E_BYTES, "gate": V5E_BYTES, "training": V5E_BYTES},
}
L4 = {
    "core_count": 58,
    "fpus_per_core": 128,
    "clock_rate_ghz": 2.04,
    "device_memory_size": int(L4_BYTES),
    "memory_bandwidth": 300 * 10**9,
    "l2_cache_size": 48 << 20,
    "threads_per_warp": 32,
    "threads_per_block_limit": 1024,
    "threads_per_core_limit": 1536,
    "registers_per_block_limit": 1 << 16,
    "registers_per_core_limit": 1 << 16,
    "shared_memory_per_block": 48 << 10,
    "shared_memory_per_block_optin": 99 << 10,
    "shared_memory_per_core": 100 << 10,
    "block_dim_limit_x": 2**31 - 1,
    "block_dim_limit_y": 2**16 - 1,
    "block_dim_limit_z": 2**16 - 1,
    "cuda_compute_capability": "{major: 8 minor: 9}",
}


class Program(NamedTuple):
    """A jitted function with its arguments, and what must not be done to some of them."""

    function: Any
    arguments: tuple[Any, ...]
    tree: tuple[int, ...] | None = None  # the shape of a search's statistics
    weights: frozenset[int] = frozenset()  # the size of each large array of them


def self_play(recipe: Recipe) -> Program:
    model, width = Model(recipe), recipe.actor.lanes
    program, game = LanesProgram(model, width), model.game
    games = NextGames._make([game.start([game.new_setup()] * width), np.zeros(width, bool)])
    lanes = program.begin.eval_shape(games, np.zeros(width, np.int32), np.uint32(0))
    arguments = model.playing.weight_shapes(), lanes, games, np.float32(0), np.int32(0)
    return Program(program.play, arguments, lanes.tree.visits.shape)


def gate(recipe: Recipe) -> Program:
    settings = recipe.evaluator
    turns = BatchedPlayer(model := Model(recipe, settings.simulations))
    fresh = model.game.start([model.game.new_setup()] * settings.lanes)
    state, tree, task = turns.shapes(fresh)
    arguments = model.playing.weight_shapes(), state, tree, task, np.int32(0)
    return Program(turns.think, arguments, tree.visits.shape)


def training(recipe: Recipe) -> Program:
    model = Model(recipe)
    trainer, weights = Trainer(recipe.on(model.game.rules)), model.network.weight_shapes()
    samples = trainer.blank_block(model.game)
    state, block = jax.eval_shape(trainer.begin, weights), as_block(samples, trainer.block_steps)
    sizes = frozenset(each.size for each in jax.tree.leaves(weights) if each.ndim == 4)
    return Program(
        trainer.update_many, (state, block, trainer.schedules(0), np.int32(1)), None, sizes
    )


BUILDERS: dict[str, Callable[[Recipe], Program]] = {
    "self-play": self_play,
    "gate": gate,
    "training": training,
}


def faults_in_lowered(text: str, weights: frozenset[int]) -> Iterator[str]:
    """Read StableHLO. Its attributes are in 64 bits whatever the program does, so they are cut."""
    if re.search(r"callback|stablehlo\.(infeed|outfeed|send|recv)\b", text):
        yield "a call back to the host"
    values = re.sub(r"dense<[^>]*> : tensor<[^>]*>(?=[,}])", "", text)
    if wide := re.search(r"tensor<(\d+x)*(f|u?i)64>", values):
        yield f"a 64-bit type, {wide[0]}"
    for operation, kind in re.findall(
        r'"stablehlo\.(scatter|gather)".*?: \(tensor<([\dx]+)x\w+>[^\n]*->', text, re.S
    ):
        if math.prod(map(int, kind.split("x"))) in weights:
            yield f"a {operation} of weights, {kind}"


def copies_in_loops(text: str, tree: tuple[int, ...]) -> int:
    """Read optimised HLO, and count the copies of a tree's arrays that a loop can reach."""
    bodies = dict(re.findall(r"^(?:ENTRY )?%([\w.-]+) .*?\{\n(.*?)^\}", text, re.M | re.S))
    waiting, reached = re.findall(r"body=%([\w.-]+)", text), set()
    while waiting:
        if (name := waiting.pop()) in bodies and name not in reached:
            reached.add(name)
            waiting += re.findall(r"%([\w.-]+)", bodies[name])
    copies = re.findall(r"= \w+\[([\d,]+)\]\S* copy\(", "".join(map(bodies.__getitem__, reached)))
    return sum(math.prod(map(int, shape.split(","))) == math.prod(tree) for shape in copies)


def absent_gpu() -> list[Any]:
    described = " ".join(f"{key}: {value}" for key, value in L4.items())
    target = f'platform_name: "CUDA" gpu_device_info {{{described}}} dnn_version_info {{major: 9}}'
    return topologies.get_topology_desc(
        platform="cuda", target_config=target, topology="1x1x1"
    ).devices


def check(build: Callable[[], Program], room: float) -> tuple[list[str], float]:
    """Return the faults, and the bytes that it takes on the GPU."""
    with patch.object(jax, "default_backend", lambda: "tpu"):
        program = build()
        exported = jax.export.export(program.function, platforms=["tpu"])(*program.arguments)
    found = [f"TPU: {each}" for each in faults_in_lowered(exported.mlir_module(), program.weights)]
    gpus = absent_gpu()
    with patch.multiple(
        jax, default_backend=lambda: "gpu", devices=lambda: gpus, local_devices=lambda: gpus
    ):
        program, whole = build(), jax.NamedSharding(jax.sharding.Mesh(gpus, "batch"), jax.P())
        shapes = jax.tree.map(
            lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=whole), program.arguments
        )
        lowered = program.function.lower(*shapes)
    found += [f"GPU: {each}" for each in faults_in_lowered(lowered.as_text(), program.weights)]
    compiled = lowered.compile({"xla_gpu_autotune_level": 0})
    if program.tree and (copies := copies_in_loops(compiled.as_text(), program.tree)):
        found.append(f"GPU: {copies} copies of the tree inside a loop")
    used = compiled.memory_analysis()
    taken = used.argument_size_in_bytes + used.output_size_in_bytes + used.temp_size_in_bytes
    if (taken := taken - used.alias_size_in_bytes) > USABLE_SHARE * room:
        found.append(f"GPU: {taken / 1e9:.1f} GB of memory, where its device has {room / 1e9:.1f}")
    return sorted(set(found)), taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", default=list(RECIPES), metavar="RECIPE")
    jax.config.update("jax_platforms", "cpu")
    has_failed = False
    for recipe in parser.parse_args().recipes:
        loaded = load_recipe(recipe)
        loaded = loaded.at(loaded.stage_steps[-1])  # whose programs are the largest
        for name, room in RECIPES.get(recipe, dict.fromkeys(BUILDERS, L4_BYTES)).items():
            started = time.monotonic()
            found, taken = check(partial(BUILDERS[name], loaded), room)
            figures = f"{taken / 1e9:5.2f} GB, checked in {time.monotonic() - started:3.0f} s"
            print(f"{recipe:16} {name:10} {figures}", *found, sep="\n    ", flush=True)
            has_failed |= bool(found)
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
