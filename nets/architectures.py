"""Building the network that a recipe names."""

from functools import lru_cache

import flax.linen as nn
import jax
import jax.numpy as jnp

from board.game import Game
from board.registry import game_for
from infra.recipe.network import NetworkSettings
from infra.recipe.recipe import Recipe
from nets import outside
from nets.file import NetworkFile, flattened
from nets.flax_network import Architecture, FlaxNetwork
from nets.go.patterns import Patterns, new_tables
from nets.heads import Heads, heads_for
from nets.lineage.plain import Perceptron, Plain
from nets.network import Features, Network
from nets.prediction import Prediction
from nets.resnet import ResidualNetwork, ResNet

KINDS: dict[str, type[Architecture]] = {
    "residual": ResNet,
    "plain": Plain,
    "perceptron": Perceptron,
    "patterns": Patterns,
}


class TwoTowers(Architecture):
    """Two whole networks of one kind: one gives the policy, and the other all the rest."""

    @nn.compact
    def __call__(self, planes: Features, training: bool = False) -> Prediction:
        kind = KINDS[self.settings.kind]
        policy, value = (self.part(kind, name)(planes, training) for name in ("policy", "value"))
        if self.settings.rollouts:
            self.param("rollouts", new_tables)  # for the search to read
        return value._replace(policy_logits=policy.policy_logits)


def network_for(recipe: Recipe, game: Game) -> Network:
    settings = recipe.network
    if settings.is_outside:
        return outside.load(settings, game.shape)
    return architecture_for(settings, heads_for(recipe.game, game.shape))


def check_weights(file: NetworkFile) -> None:
    """Raise DamagedError unless it has just the arrays that its recipe builds. This makes none."""
    wanted = _array_shapes(file.recipe)
    found = {path: array.shape for path, array in flattened(file.weights)}
    for path in sorted(wanted.keys() | found.keys()):
        if path not in found:
            raise file.mismatch(f"it lacks {path}")
        if path not in wanted:
            raise file.mismatch(f"it has {path}, which that network lacks")
        if found[path] != wanted[path]:
            raise file.mismatch(f"{path} has the shape {found[path]}, not {wanted[path]}")


@lru_cache
def _array_shapes(recipe: Recipe) -> dict[str, tuple[int, ...]]:
    shapes = network_for(recipe, game_for(recipe.game)).weight_shapes()
    return {path: each.shape for path, each in flattened(shapes)}


def architecture_for(settings: NetworkSettings, heads: Heads) -> FlaxNetwork:
    """Compute in bfloat16 on an accelerator. A CPU is faster in float32."""
    dtype = jnp.float32 if jax.default_backend() == "cpu" else jnp.bfloat16
    module = TwoTowers if settings.towers == 2 else KINDS[settings.kind]
    kind = ResidualNetwork if settings.is_one_residual_tower else FlaxNetwork
    return kind(module(settings, heads.shape, dtype, three_by_three=None, heads=heads))
