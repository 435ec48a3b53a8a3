"""How far a network's predictions are from a batch's targets."""

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float

from board import outside
from board.game import Game
from infra.recipe.learner import LearnerSettings
from learner.window.examples import Batch, Values
from nets.heads import Heads
from nets.prediction import Prediction, squashed_score

SMALLEST_SUM = 1e-6

Losses = dict[str, Float[Array, ""]]


def symmetric(game: Game, batch: Batch) -> tuple[Float[Array, "batch height width planes"], Batch]:
    """Build the planes, and apply each sample's symmetry to them and to its targets."""
    batch = _widened(batch)
    if len(game.symmetries.points) == 1:
        return game.planes(batch.packed), batch
    points = jnp.asarray(game.symmetries.points)[batch.symmetry]
    actions = jnp.asarray(game.symmetries.actions)[batch.symmetry]
    rows = jnp.arange(len(points))[:, None]
    planes = game.planes(batch.packed)
    planes = planes.reshape(*points.shape, -1)[rows, points].reshape(planes.shape)
    policy, ownership = jnp.asarray(batch.policy), jnp.asarray(batch.ownership)
    return planes, batch._replace(policy=policy[rows, actions], ownership=ownership[rows, points])


def _widened(batch: Batch) -> Batch:
    """The window keeps its targets small. A policy in 16 bits adds up to 1 only roughly."""
    policy = jnp.asarray(batch.policy, jnp.float32)
    if batch.policy.dtype == jnp.float16:
        policy /= jnp.maximum(policy.sum(axis=1, keepdims=True), SMALLEST_SUM)
    return batch._replace(policy=policy, ownership=jnp.asarray(batch.ownership, jnp.float32))


def with_later_ownership(batch: Batch, share: float, later: Prediction) -> Batch:
    """Mix the final ownership with what a network predicts for the batch's sequel.

    The final ownership mostly records fights that begin long after a position. It is the same for
    every position of a game, so a network that sees few games memorises those accidents.
    """
    assert batch.sequel is not None
    assert later.ownership is not None
    sign, final = batch.sequel.sign[:, None], jnp.asarray(batch.ownership, jnp.float32)
    predicted = jnp.where(sign == 0, final, sign * jnp.tanh(later.ownership))
    return batch._replace(ownership=final + share * (predicted - final))


def losses(heads: Heads, settings: LearnerSettings, prediction: Prediction, batch: Batch) -> Losses:
    """Return each loss, and their weighted sum as "total"."""
    target = _value_target(settings, prediction, batch)
    if settings.value_loss == "squared":
        value = jnp.square(prediction.expected_outcome() - target)
    elif prediction.draw is not None:
        # A search's value does not say how likely a draw was, so only a drawn game teaches that.
        draw = (batch.outcome == 0) * (1 - jnp.abs(target))
        chances = jnp.stack([(1 - draw + target) / 2, draw, (1 - draw - target) / 2], axis=1)
        value = optax.softmax_cross_entropy(prediction.outcome_logits(), chances)
    else:
        value = _cross_entropy(prediction.value, target)
    logits = heads.trained_logits(prediction.policy_logits, batch.packed)
    if settings.policy_loss == "squared":
        policy = jnp.square(jax.nn.sigmoid(logits) - batch.policy).sum(axis=1)
    else:
        policy = optax.softmax_cross_entropy(logits, batch.policy)
    if batch.judged is not None:
        value *= batch.judged
    terms: dict[str, tuple[float, Values]] = {
        "policy": (1.0, policy),
        "value": (settings.value_weight, value),
    }
    if prediction.score is not None:
        score = _cross_entropy(
            prediction.score, squashed_score(jnp.asarray(batch.score), heads.shape)
        )
        terms["score"] = settings.score_weight, batch.scored * score
    if prediction.ownership is not None:
        ownership = _cross_entropy(prediction.ownership, batch.ownership).mean(axis=1)
        terms["ownership"] = settings.ownership_weight, batch.scored * ownership
    means = {name: term.mean() for name, (_, term) in terms.items()}
    weighted = [weight * means[name] for name, (weight, _) in terms.items()]
    usual = means | {"total": jnp.stack(weighted).sum()}
    return _own_losses(settings.loss, prediction, batch, usual) if settings.loss else usual


def _own_losses(name: str, prediction: Prediction, batch: Batch, usual: Losses) -> Losses:
    with outside.loading(name, "loss") as function:
        found = function(prediction, batch, usual)
        if (
            not isinstance(found, dict)
            or "total" not in found
            or any(map(jnp.ndim, found.values()))
        ):
            raise TypeError(
                'it must return a dict of single numbers, with the one to lower as "total"'
            )
        return {str(term): jnp.float32(loss) for term, loss in found.items()}


def _value_target(settings: LearnerSettings, prediction: Prediction, batch: Batch) -> Values:
    """Mix the result with the search's later values.

    Those are partly a margin. Left in, it is fed back until a sure win by a point is worth half a
    large one. That guides a young network well, but invites a strong one to gamble when ahead.
    """
    later = batch.later_value
    if prediction.score is not None:
        share = settings.score_in_search  # which may be traced, so that a stage compiles nothing
        margin = jnp.tanh(jax.lax.stop_gradient(prediction.score))
        later = jnp.clip((later - share * margin) / (1 - share), -1, 1)
    return batch.outcome + settings.search_value_share * (later - batch.outcome)


def _cross_entropy(output: Array, target: Values) -> Array:
    """Treat tanh(output) and the target, both from -1 to 1, as chances of 1 against -1."""
    return jnp.asarray(optax.sigmoid_binary_cross_entropy(2 * output, (target + 1) / 2))
