import jax
import jax.numpy as jnp
import numpy as np

from examples.connect_four import ConnectFour
from infra.recipe.learner import LearnerSettings
from learner.training.losses import losses
from learner.window.examples import Batch
from nets.heads import Heads
from nets.prediction import Prediction


def test_the_value_loss_is_least_at_the_true_shares_of_wins_draws_and_losses():
    outcome = jnp.array([1.0] * 3 + [0.0] * 6 + [-1.0] + [1.0] * 5)
    judged = jnp.arange(15) < 10  # the rest have no known result
    batch = Batch._make([None] * len(Batch._fields))._replace(
        policy=jnp.ones((15, 1)), outcome=outcome, later_value=outcome, judged=judged
    )

    def prediction(numbers):
        value, draw = jnp.broadcast_to(numbers[:, None], (2, 15))
        return Prediction(jnp.zeros((15, 1)), value, None, None, draw)

    slope = jax.jit(
        jax.grad(
            lambda x: losses(Heads(ConnectFour().shape), LearnerSettings(), prediction(x), batch)[
                "value"
            ]
        )
    )
    numbers = jnp.zeros(2)
    for _ in range(200):
        numbers -= 2 * slope(numbers)
    found = prediction(numbers)
    np.testing.assert_allclose(
        jax.nn.softmax(found.outcome_logits())[0], [0.3, 0.6, 0.1], atol=1e-3
    )
    np.testing.assert_allclose(found.utility(0), 0.2, atol=1e-3)
