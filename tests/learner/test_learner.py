import threading

import jax
import numpy as np
import pytest

from infra.errors import DivergedError
from infra.recipe.learner import LearnerSettings
from infra.run.records import move_count
from infra.run.standings import Match
from learner.learner import Learner
from learner.training.trainer import learning_rate
from nets import symmetry
from nets.architectures import network_for
from nets.file import NetworkFile
from tests import tiny

pytestmark = pytest.mark.slow


def train_until_starved(learner):
    for _ in range(1000):
        if not learner.train():
            return
    raise AssertionError("the learner never waited for games")


def test_it_trains_as_much_as_games_allow_and_resumes_exactly(tmp_path):
    run = tiny.new_run(tmp_path, "learner.backlog_steps=50", "learner.learning_rate=0.01")
    learner = Learner(run)
    assert not learner.train()
    assert learner.waiting_for == "100 more positions"
    assert (run.newest_network(), learner.news().credit > 0) == (0, True)

    records = tiny.games(40)
    learner.intake.take(records)
    learner.train()
    first_loss = learner.losses["total"]
    assert learner.news().credit == 0  # flooded
    train_until_starved(learner)
    assert learner.news().credit > 0
    steps = 3 * sum(map(move_count, records)) // 32
    assert (learner.progress.steps, run.newest_network()) == (steps, steps // 20)
    assert learner.losses["total"] < first_loss - 0.3
    assert learner.held_out_losses["total"] < first_loss

    learner.save()
    resumed = Learner(run)
    assert resumed.progress == learner.progress
    assert resumed.intake.window.positions == learner.intake.window.positions
    jax.tree.map(np.testing.assert_array_equal, resumed.state, learner.state)
    assert all(np.any(leaf) for leaf in jax.tree.leaves(resumed.state.optimiser))
    assert not resumed.train()

    older, newest = run.store.names("checkpoints")
    run.store.replace(newest, run.store.read(newest)[:100])
    assert f"{Learner(run).progress.steps:012d}" in older


def learner_from(steps, folder, *settings):
    run = tiny.new_run(folder, *settings)
    recipe = run.revision().recipe
    weights = network_for(recipe, tiny.model().game).random_weights(seed=0)
    run.store.create(run.network_name(0), NetworkFile(weights, recipe, steps).to_bytes())
    return Learner(run)


def test_a_trained_network_is_not_trained_on_a_new_runs_first_few_games(tmp_path):
    settings = "learner.batch_size=16", "learner.samples_per_position=2"
    learner, records = learner_from(1000, tmp_path, *settings), tiny.games(40)
    learner.intake.take(records[:10])
    played = learner.intake.ledger.positions
    assert not learner.train()
    assert learner.waiting_for == f"{400 + 8 - played} more positions"
    learner.save()
    learner = Learner(learner.run)
    learner.intake.take(records[10:])
    while learner.train():
        pass
    assert learner.progress.steps == 1000 + (learner.intake.ledger.positions - 400) // 8 > 1000


def test_a_trained_network_begins_a_new_run_with_a_window_for_its_age(tmp_path):
    records, held = tiny.games(40), {}
    for steps in (0, 10_000):
        learner = learner_from(steps, tmp_path / str(steps), "learner.window_start=100")
        learner.intake.take(records)
        held[steps] = learner.intake.window.games
    assert held[0] < 20
    assert held[10_000] == 40


def test_a_stage_can_begin_to_train_ownership_on_later_predictions(tmp_path):
    stage = "growth.stages=[{step = 1, later_ownership_share = 0.9}]"
    found = []
    for name, settings in {"final": [], "later": [stage]}.items():
        learner = learner_from(1, tmp_path / name, "learner.seed=1", *settings)
        learner.intake.take(tiny.games(20))
        assert learner.train()
        found.append(learner.losses)
    assert found[1]["policy"] == pytest.approx(found[0]["policy"])
    assert found[1]["ownership"] != pytest.approx(found[0]["ownership"], rel=1e-3)


def test_a_revision_reaches_the_optimiser_and_divergence_publishes_nothing(run):
    learner = Learner(run)
    learner.intake.take(tiny.games(40))
    tiny.revise(run, "learner.optimiser=sgd", "learner.learning_rate=1e20")
    assert learner.news().revision == 1
    with pytest.raises(DivergedError, match=r"learner\.learning_rate"):
        train_until_starved(learner)
    learner.save()
    assert (run.newest_network(), run.store.names("checkpoints")) == (0, [])


def test_alphago_zeros_kind_of_network_trains_and_publishes_its_statistics(tmp_path):
    plain = "batch_norm=true", "global_pooling=false", "ownership=false", "score=false"
    changes = "game.planes=agz", "game.komi_spread=0", "search.score_weight=0", "value_loss=squared"
    run = tiny.new_run(
        tmp_path, *changes, "learner.optimiser=adam", *(f"network.{s}" for s in plain)
    )
    learner = Learner(run)
    learner.intake.take(tiny.games(20))
    train_until_starved(learner)
    assert set(learner.losses) == {"policy", "value", "total"}
    first, later = (NetworkFile.of_run(run, n).weights["batch_stats"]["stem_norm"] for n in (0, 1))
    assert not first["mean"].any()
    assert later["mean"].all()

    learner.save()
    tiny.revise(run, "learner.optimiser=sgd")
    resumed = Learner(run)
    jax.tree.map(np.testing.assert_array_equal, resumed.state.weights, learner.state.weights)
    assert not any(np.any(leaf) for leaf in jax.tree.leaves(resumed.state.optimiser))


def test_weights_are_tied_for_their_steps_and_no_longer(tmp_path):
    learner = Learner(tiny.new_run(tmp_path, "network.symmetric=true", "learner.tied_steps=3"))
    learner.intake.take(tiny.games(20))
    gaps = []
    for _ in range(4):
        learner.train()
        params = learner.state.weights["params"]
        means = symmetry.averaged(learner.network.module.settings, {"stem": params["stem"]})
        gaps.append(float(np.abs(means["stem"]["kernel"] - params["stem"]["kernel"]).max()))
    assert max(gaps[:3]) < 1e-6 < 1e-5 < gaps[3]


def test_the_learning_rate_falls_for_ever_but_ever_more_slowly():
    settings = LearnerSettings(learning_rate=1, warmup_steps=0, halving_steps=100)
    assert [learning_rate(settings, step) for step in (0, 100, 3300)] == [1, 0.5, 0.1]


def test_the_learning_rate_warms_up_and_drops():
    settings = LearnerSettings(learning_rate=0.01, warmup_steps=9, drop_steps=(400, 600))
    rates = [learning_rate(settings, step) for step in (0, 9, 399, 400, 600)]
    assert rates == pytest.approx([0.001, 0.01, 0.01, 0.001, 0.0001])


def test_a_blank_start_publishes_no_policy_and_then_learns_one(tmp_path):
    run = tiny.new_run(tmp_path, "learner.blank_start=true")
    learner = Learner(run)
    learner.intake.take(tiny.games(20))
    train_until_starved(learner)
    first, last = (NetworkFile.of_run(run, n).weights["params"] for n in (0, run.newest_network()))
    assert not first["policy"]["kernel"].any()
    assert last["policy"]["kernel"].any()
    assert np.abs(last["stem"]["kernel"] - first["stem"]["kernel"]).max() > 0.001


def test_training_goes_on_while_a_candidate_waits_for_the_store(run, monkeypatch):
    learner, answers, create = Learner(run, threaded=True), threading.Event(), run.store.create
    learner.intake.take(tiny.games(40))
    learner.reloaded = True
    monkeypatch.setattr(run.store, "create", lambda *what: answers.wait(60) and create(*what))
    for _ in range(70):
        assert learner.train()
        learner.news()
    assert run.newest_network() == 0
    answers.set()
    learner.publisher.wait()
    learner.train()
    learner.finish()
    assert [NetworkFile.of_run(run, number).steps for number in (1, 2)] == [20, 71]


def test_it_runs_only_a_little_past_the_last_verdict_while_there_is_an_evaluator(tmp_path):
    run = tiny.new_run(tmp_path, "learner.publish_steps=5")
    learner, matches = Learner(run), run.standings()
    learner.intake.take(tiny.games(40))

    def steps_until_it_waits():
        while learner.news() and learner.train():
            pass
        return learner.progress.steps, learner.waiting_for

    run.beat("evaluator")
    assert steps_until_it_waits() == (20, "the evaluator's verdict")
    assert not learner.is_starved
    matches.append(Match(3, 0, "gate", 0, (8, 0, 0, 0, 0), "rejected").payload())
    assert steps_until_it_waits() == (35, "the evaluator's verdict")
    run.beat("evaluator", stopped=True)
    steps, waiting_for = steps_until_it_waits()
    assert (steps > 60, "more positions" in waiting_for) == (True, True)


@pytest.mark.parametrize(("steps", "batches"), [(100, 4), (2000, 10), (1_000_000, 32)])
def test_held_out_losses_use_more_batches_as_candidates_become_rarer(tmp_path, steps, batches):
    run = tiny.new_run(tmp_path, "learner.held_out_share=0.5", f"learner.end_steps={steps}")
    learner = Learner(run)
    learner.intake.take(tiny.games(20))
    totals = iter(range(100))
    learner.trainer.measure = lambda weights, batch: {"total": next(totals)}
    learner.progress.steps = steps
    learner.finish()
    assert learner.held_out_losses == {"total": np.mean(range(batches))}
