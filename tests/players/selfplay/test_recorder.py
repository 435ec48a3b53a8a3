import numpy as np

from learner.intake import validation
from players.selfplay.recorder import targets_of


def test_a_target_over_very_many_moves_stays_whole_enough_for_the_learner():
    policy = np.full((1, 4000), 9e-5, np.float32)
    policy[0, 0] = 1 - policy[0, 1:].sum()
    ((_, shares),) = targets_of(policy)
    assert abs(shares.astype(np.float16).sum(dtype=float) - 1) < validation.POLICY_SUM_TOLERANCE
