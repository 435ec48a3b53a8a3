"""Building the network that a recipe names."""

import json
from collections.abc import Callable
from functools import lru_cache

import flax.linen as nn
import jax
import jax.numpy as jnp

from board.game import Dangers, Game, KomiPlane, Shape
from board.registry import game_for
from infra.run.sections import Sections, read_game, read_section
from nets import outside
from nets.file import NetworkFile, flattened
from nets.layers import FlaxNetwork, Layers
from nets.lineage.patterns import Patterns, new_tables
from nets.lineage.plain import Perceptron, Plain
from nets.network import Features, Network
from nets.prediction import Prediction
from nets.resnet import ResidualNetwork, ResNet
from nets.settings import NetworkSettings

KINDS: dict[str, type[Layers]] = {
    "residual": ResNet,
    "plain": Plain,
    "perceptron": Perceptron,
    "patterns": Patterns,
}


class TwoTowers(Layers):
    """Two whole networks of one kind: one gives the policy, and the other all the rest."""

    @nn.compact
    def __call__(self, planes: Features, training: bool = False) -> Prediction:
        kind = KINDS[self.settings.kind]
        parts = self.settings, self.shape, self.dtype, self.komi, self.landings, self.dangers
        policy, value = (
            kind(*parts, self.three_by_three, name=name)(planes, training)
            for name in ("policy", "value")
        )
        if self.settings.rollouts:
            self.param("rollouts", new_tables)  # for the search to read
        return value._replace(policy_logits=policy.policy_logits)


def network_for(sections: Sections, game: Game) -> Network:
    settings = read_section(sections, "network", NetworkSettings)
    if settings.is_outside:
        return outside.load(settings, game.shape)
    return architecture_for(settings, game.shape, game.komi_plane, game.landings, game.dangers)


def check_weights(file: NetworkFile) -> None:
    """Raise DamagedError unless it has just the arrays that its recipe builds. This makes none."""
    wanted = _array_shapes(json.dumps({key: file.sections[key] for key in ("game", "network")}))
    found = {path: array.shape for path, array in flattened(file.weights)}
    for path in sorted(wanted.keys() | found.keys()):
        if path not in found:
            raise file.mismatch(f"it lacks {path}")
        if path not in wanted:
            raise file.mismatch(f"it has {path}, which that network has not")
        if found[path] != wanted[path]:
            raise file.mismatch(f"{path} has the shape {found[path]}, not {wanted[path]}")


@lru_cache
def _array_shapes(recipe: str) -> dict[str, tuple[int, ...]]:
    sections = json.loads(recipe)
    shapes = network_for(sections, game_for(read_game(sections))).weight_shapes()
    return {path: each.shape for path, each in flattened(shapes)}


def architecture_for(
    settings: NetworkSettings,
    shape: Shape,
    komi: KomiPlane | None = None,
    landings: tuple[int, ...] | None = None,
    dangers: Callable[[Features], Dangers] | None = None,
) -> FlaxNetwork:
    """Compute in bfloat16 on an accelerator. A CPU is faster in float32."""
    dtype = jnp.float32 if jax.default_backend() == "cpu" else jnp.bfloat16
    module = TwoTowers if settings.towers == 2 else KINDS[settings.kind]
    kind = ResidualNetwork if settings.is_one_residual_tower else FlaxNetwork
    return kind(module(settings, shape, dtype, komi, landings, dangers))
