import threading
import time

import pytest

from actor.actor import Actor
from evaluator.loop import Evaluator
from infra.errors import UserError
from infra.run.history import MOST_MOMENTS, History, Moment
from infra.run.records import read_moves
from infra.stubs.selfplay_pb2 import ExchangeResponse
from kosumi.runs import planning
from kosumi.runs.history import HistoryRows
from learner.learner import Learner
from nets.file import NetworkFile
from tests import tiny

STAGE = "step=30, blocks=3, channels=12, group_pooling=true, simulations=6, average_steps=1"
STAGES = f"growth.stages=[{{{STAGE}, hide_komi=true, majority_groups=true}}]"


def size_of(network):
    return network.recipe.network.blocks, network.weights["params"]["stem"]["bias"].size


@pytest.mark.slow
def test_all_three_roles_follow_a_run_that_grows(tmp_path):
    run = tiny.new_run(tmp_path / "run", STAGES, "evaluator.gate=fixed", "evaluator.games=4")
    learner, actor, evaluator = Learner(run), Actor(run), Evaluator(run)
    learner.intake.take(tiny.games(40))
    while learner.progress.steps < 45:
        assert learner.train()
    learner.save()
    networks = [NetworkFile.of_run(run, number) for number in range(3)]
    assert [size_of(each) for each in networks] == [(1, 8), (1, 8), (3, 12)]
    assert networks[2].weights["params"]["block2_group_pool"]["kernel"].shape == (24, 12)
    assert [each.recipe.network.hide_komi for each in networks] == [False, False, True]
    assert [each.recipe.network.majority_groups for each in networks] == [False, False, True]
    assert networks[2].recipe.learner.average_steps == 30, "a stage lowers nothing"
    assert [(m.network, m.steps, m.games) for m in run.history().totals.moments] == [
        *((1, 20, 40), (2, 40, 40))
    ]

    tiny.revise(run, "growth.stages=[]")
    resumed = Learner(run)
    assert (resumed.progress.steps, resumed.network.module.settings.channels) == (45, 12)
    assert resumed.train()

    rows = [
        (r["revision"], r["stage"], r["blocks"], r["simulations"]) for r in HistoryRows(run).rows()
    ]
    assert rows == [(0, 0, 1, 4), (0, 1, 3, 6)]

    evaluator.play(evaluator.next_match(), threading.Event())
    assert [(m.network, m.opponent, m.games) for m in evaluator.standings.matches] == [(2, 0, 4)]

    actor.revision = run.revision(0)
    actor.play(ExchangeResponse(champion=0))
    actor.play(ExchangeResponse(champion=2))
    time.sleep(run.store.poll_seconds)  # by when it has fetched the champion
    actor.play(ExchangeResponse(champion=2))
    assert actor.network == 0, "it plays on while the next stage compiles"
    records = []
    while not any(read_moves(each).networks[-1] == 2 for each in records):
        records += actor.play(ExchangeResponse(champion=2))
    assert read_moves(records[-1]).simulations[-1] == 6

    branch = planning.plan(
        str(tmp_path / "new"), "go5", [*tiny.SETTINGS, STAGES], f"{run.location}@2"
    )
    assert branch.revision.recipe.network.channels == 12


def test_a_stage_is_checked_before_the_run_begins():
    with pytest.raises(UserError, match=r"from step 9: network\.channels cannot be 5000"):
        tiny.recipe("growth.stages=[{step=9, channels=5000}]")


def test_history_keeps_the_newest_moment_and_an_even_choice_of_the_rest():
    history = History()
    for network in range(5 * MOST_MOMENTS + 3):
        history.add(Moment(network).payload())
    *older, newest = (moment.network for moment in history.moments)
    assert older == list(range(0, newest, 8))
    assert newest == network
