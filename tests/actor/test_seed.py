import pytest

from actor.actor import Actor
from tests import tiny


@pytest.mark.slow
def test_a_seed_fixes_the_play_of_each_numbered_actor(tmp_path):
    def games(name, number):
        tiny.publish(run := tiny.new_run(tmp_path / name, "learner.seed=5"), 0)
        (selfplay,), records = Actor(run, number).rotation.selfplays.values(), []
        weights = selfplay.program.loaded(tiny.network().weights)
        while not records:
            records += selfplay.play(weights, 0, None)
        return [record.actions for record in records]

    assert games("first", 1) == games("again", 1) != games("other", 2)
