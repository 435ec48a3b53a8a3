"""What a network says about a position, from the view of the player to move."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from board.game import Shape

SCORE_SCALE_PER_LINE = 5 / 3  # 15 points on a board of 9 lines


class Prediction(NamedTuple):
    """The value, score and ownership are read through `tanh`, which puts them between -1 and 1."""

    policy_logits: Float[Array, "batch actions"]
    value: Float[Array, " batch"]
    score: Float[Array, " batch"] | None  # predicts `squashed_score`
    ownership: Float[Array, "batch points"] | None
    draw: Float[Array, " batch"] | None = None
    counted: Float[Array, " batch"] | None = None  # the ownership's sum, as a lead in points

    def lead(self, shape: Shape) -> Float[Array, " batch"] | None:
        """Give the expected lead in points.

        The score is the mean of a squashed lead, so it understates any lead that is in doubt: by
        half or more early in a game of 19x19. The count has no such bias.
        """
        if self.score is None:
            return None
        return self.score * score_scale(shape) if self.counted is None else self.counted

    def outcome_logits(self) -> Float[Array, "batch 3"]:
        """For a win, a draw and a loss. Where draws never occur, their balance is `tanh(value)`."""
        draw = jnp.full_like(self.value, -jnp.inf) if self.draw is None else self.draw
        return jnp.stack([self.value, draw, -self.value], axis=1)

    def expected_outcome(self) -> Float[Array, " batch"]:
        if self.draw is None:
            return jnp.tanh(self.value)
        win, _, loss = jax.nn.softmax(self.outcome_logits()).T
        return win - loss

    def utility(self, score_weight: float) -> Float[Array, " batch"]:
        """Mix the chance to win with the margin. A network with no score head has only the one."""
        value = self.expected_outcome()
        return (
            value if self.score is None else value + score_weight * (jnp.tanh(self.score) - value)
        )


def outputs(prediction: Prediction, shape: Shape) -> dict[str, Array]:
    """Put a prediction in the terms that people use, and leave out the heads that it lacks."""
    found = {
        "policy_logits": prediction.policy_logits,
        "win_rate": (1 + prediction.expected_outcome()) / 2,
    }
    if (lead := prediction.lead(shape)) is not None:
        found["lead"] = lead
    if prediction.ownership is not None:
        found["ownership"] = jnp.tanh(prediction.ownership).reshape(-1, shape.height, shape.width)
    return found


def squashed_score(score: Float[Array, " batch"], shape: Shape) -> Float[Array, " batch"]:
    return jnp.tanh(score / score_scale(shape))


def score_scale(shape: Shape) -> float:
    return SCORE_SCALE_PER_LINE * math.sqrt(shape.points)
