import numpy as np

from infra.run.records import read_moves, win_rates
from learner.intake import validation
from players.selfplay.recorder import Recorder, targets_of


def test_a_target_over_very_many_moves_stays_whole_enough_for_the_learner():
    policy = np.full((1, 4000), 9e-5, np.float32)
    policy[0, 0] = 1 - policy[0, 1:].sum()
    ((_, shares),) = targets_of(policy)
    assert abs(shares.astype(np.float16).sum(dtype=float) - 1) < validation.POLICY_SUM_TOLERANCE


def test_a_record_keeps_the_chance_of_winning_beside_the_value_that_is_trained_on():
    (target,) = targets_of(np.array([[0.5, 0.5]], np.float32))
    with_margin, without = Recorder("", may_resign=False), Recorder("", may_resign=False)
    with_margin.add(0, 1, 2, 0.25, target, win=0.5)
    without.add(0, 1, 2, 0.25, target)
    assert read_moves(with_margin.record()).root_values.tolist() == [0.25]
    assert win_rates(with_margin.record()).tolist() == [0.75]
    assert win_rates(without.record()).tolist() == [0.625]
