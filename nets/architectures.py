"""The networks that came before the one residual tower, and choosing among them by recipe."""

import flax.linen as nn

from board.game import KomiPlane, Shape
from nets.lineage.patterns import Patterns, new_tables
from nets.prediction import Prediction
from nets.resnet import Features, ResNet, network_for
from nets.settings import NetworkSettings

POOLED_WIDTH = 2


class Plain(ResNet):
    """Convolutions with no path around them, as in AlphaGo."""

    def tower(self, planes: Features, training: bool) -> Features:
        settings, x = self.settings, planes
        for layer in range(1 + settings.blocks):
            width = 3 if layer else settings.first_kernel
            x = self._convolve(x, settings.channels, width, f"layer{layer}", training)
            x = self._dropped(getattr(nn, settings.activation)(x), training)
        pool = (POOLED_WIDTH, POOLED_WIDTH)
        return nn.max_pool(x, pool, pool, "SAME") if settings.max_pooling else x  # type: ignore[no-untyped-call]

    def _dropped(self, x: Features, training: bool) -> Features:
        return nn.Dropout(self.settings.dropout)(x, deterministic=not training)


class Perceptron(Plain):
    """Dense layers, to which the board is a list of numbers with no neighbours."""

    @nn.compact
    def __call__(self, planes: Features, training: bool = False) -> Prediction:
        settings, x = self.settings, planes.reshape(len(planes), -1)
        for layer in range(settings.blocks):
            x = nn.Dense(settings.channels, dtype=self.dtype, name=f"layer{layer}")(x)
            x = self._dropped(getattr(nn, settings.activation)(x), training)

        def scalar(name: str, is_wanted: bool) -> Features | None:
            return self._output(x, 1, name)[:, 0] if is_wanted else None

        policy, value = self._output(x, self.shape.actions, "policy"), self._output(x, 1, "value")
        score, draw = scalar("score", settings.score), scalar("draw", settings.draws)
        return Prediction(policy, value[:, 0], score, None, draw)


KINDS: dict[str, type[ResNet]] = {
    "residual": ResNet,
    "plain": Plain,
    "perceptron": Perceptron,
    "patterns": Patterns,
}


class TwoTowers(ResNet):
    """One whole network gives the policy, and another all the rest."""

    @nn.compact
    def __call__(self, planes: Features, training: bool = False) -> Prediction:
        kind, parts = KINDS[self.settings.kind], (self.settings, self.shape, self.dtype, self.komi)
        policy, value = (kind(*parts, name=name)(planes, training) for name in ("policy", "value"))
        if self.settings.rollouts:
            self.param("rollouts", new_tables)  # for the search to read
        return value._replace(policy_logits=policy.policy_logits)


def architecture_for(settings: NetworkSettings, shape: Shape, komi: KomiPlane | None) -> ResNet:
    kind = TwoTowers if settings.towers == 2 else KINDS[settings.kind]
    return kind(settings, shape, network_for(settings, shape, komi).dtype, komi)
