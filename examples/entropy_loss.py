"""A loss from outside Kosumi, which rewards a policy for keeping its options open.

kosumi train runs/open --recipe go5 --set learner.loss=examples/entropy_loss.py:with_entropy
"""

import jax

import kosumi

WEIGHT = 0.02


def with_entropy(
    prediction: kosumi.Prediction, batch: kosumi.Batch, usual: dict[str, jax.Array]
) -> dict[str, jax.Array]:
    """Training lowers "total". Every entry is charted."""
    log_chances = jax.nn.log_softmax(prediction.policy_logits)
    entropy = -(jax.numpy.exp(log_chances) * log_chances).sum(axis=1).mean()
    return usual | {"entropy": entropy, "total": usual["total"] - WEIGHT * entropy}
