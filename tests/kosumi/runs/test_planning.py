import json
from dataclasses import replace

import jax
import numpy as np
import pytest

from board.go.arena import GoArena
from infra.errors import UserError
from infra.run.records import to_shard
from infra.store.envelope import seal_arrays
from kosumi.runs import planning
from kosumi.runs.status import read_status
from learner.learner import Learner
from learner.training.trainer import scheduled
from nets.file import NetworkFile, flattened
from players.names import Effort, network_named, parse
from tests import tiny


@pytest.mark.parametrize("change", ["game.size=7", "game.planes=agz", "network.blocks=2"])
def test_a_fixed_part_cannot_change(run, change):
    with pytest.raises(UserError, match=f"are fixed.* {change.split('=')[0]}"):
        tiny.revise(run, "game.komi=3", "game.komi_spread=0", change)
    assert run.newest_revision() == 0


def test_any_other_change_is_one_numbered_revision(run):
    for _ in range(2):
        tiny.revise(run, "learner.learning_rate=0.001", "game.komi=3")
    tiny.revise(run)
    first, second = run.revision(0), run.revision()
    assert (second.number, second.run_id) == (1, first.run_id)
    assert second.recipe == tiny.recipe("learner.learning_rate=0.001", "game.komi=3")
    assert first.recipe == tiny.recipe()


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(UserError, match="other files"):
        tiny.new_run(tmp_path)


def start(folder, recipe=None, changes=(), **sources):
    plan = planning.plan(str(folder), recipe, changes, **sources)
    planning.carry_out(plan)
    return plan.run


@pytest.mark.slow
def test_from_makes_a_network_number_0_and_brings_its_recipe(run, tmp_path):
    tiny.publish(run, 4, seed=1)
    player, folder = f"{run.location}@4", tmp_path / "heir"
    with pytest.raises(UserError, match=r"network\.blocks from 1 to 3"):
        start(folder, "go5", origin=player)
    heir = start(folder, origin=player)
    Learner(heir)
    kernels = [
        each.weights["params"]["stem"]["kernel"]
        for each in (NetworkFile.of_run(heir, 0), tiny.network(1))
    ]
    assert (kernels[0] == kernels[1]).all()
    assert start(folder, origin=player).newest_revision() == 0  # the same command resumes
    with pytest.raises(UserError, match="--from cannot apply"):
        start(folder, origin=run.location)


@pytest.mark.slow
def test_games_from_seeds_another_architecture_once(run, tmp_path):
    run.ledger().append(to_shard(tiny.games(30)))
    with pytest.raises(UserError, match="go-5x5, not go-9x9"):
        start(tmp_path / "wide", "go9", games_from=run.location)
    changes = [*tiny.SETTINGS, "network.channels=12", "game.planes=agz", "game.komi_spread=0"]
    for _ in range(2):
        wide = start(tmp_path / "wide", "go5", changes, games_from=run.location)
    learner = Learner(wide)
    assert (learner.intake.ledger.games, learner.intake.window.games) == (30, 30)
    assert learner.train()


@pytest.mark.slow
def test_from_the_bundled_network_the_same_command_resumes_and_its_schedules_go_on(tmp_path):
    runs = [start(tmp_path, "go9", origin="bundled") for _ in range(2)]
    learner, steps = Learner(runs[0]), network_named("bundled").steps
    assert start(tmp_path, "go9", origin="bundled").newest_revision() == 0
    assert learner.progress.steps == NetworkFile.of_run(runs[0], 0).steps == steps > 16_000
    schedule = scheduled(learner.settings, learner.progress.steps)
    assert schedule.rate < learner.settings.learning_rate / 4
    assert not schedule.tied


def test_a_revision_of_the_stages_names_only_those_that_differ(tmp_path):
    stages = "growth.stages=[{{step = 50, simulations = 8}}, {{step = {}, simulations = 9}}]"
    planning.carry_out(planning.plan(str(tmp_path), "go5", [stages.format(6000)]))
    plan = planning.plan(str(tmp_path), None, [stages.format(7000)])
    assert plan.changes == ["growth.stages at step 6,000 and at step 7,000"]


def test_a_gate_that_can_promote_only_young_candidates_is_remarked_on(tmp_path):
    plan = planning.plan(str(tmp_path), "go9", ["evaluator.games=8"])
    assert "can never promote after step 100,000" in plan.message


@pytest.mark.slow
def test_a_run_and_a_network_open_with_keys_that_this_version_lacks_or_has_added(tmp_path, caplog):
    sections = tiny.recipe("growth.stages=[{step=9, simulations=5}]").sections()
    sections["search"]["hunches"], sections["tarot"] = 3, {"cards": 78}
    sections["growth"]["stages"][0]["hunches"] = 4
    del sections["analysis"], sections["learner"]["blank_start"], sections["game"]["spare_eyes"]
    revision = {"number": 0, "run_id": "0" * 32, "sections": sections}
    (run := planning.Run(str(tmp_path))).recipes.write(0, json.dumps(revision).encode())
    arrays = dict(flattened(tiny.network().weights))
    data = seal_arrays("network", arrays, {"recipe": sections, "steps": 0})
    run.store.create(run.network_name(0), data)

    assert planning.plan(run.location, None, []).changes == []
    learner, arena = Learner(run), GoArena(5, 7.5)
    learner.intake.take(tiny.games(30))
    assert learner.train()
    assert read_status(run)["games"] == 30
    assert parse(run.location).player(arena, Effort(2)).move(arena.first) in range(26)
    assert caplog.text.count("Skipping search.hunches") == 1


@pytest.mark.slow
def test_a_network_is_taken_to_another_board_if_it_has_no_dense_layer_over_its_own(tmp_path):
    for _ in range(2):
        plan = planning.plan(str(tmp_path / "large"), "go13", [], "bundled")
        planning.carry_out(plan)
        assert (plan.revision.recipe.network.blocks, plan.changes) == (10, [])

    (file := tmp_path / "small").write_bytes(tiny.network().to_bytes())
    planning.carry_out(
        plan := planning.plan(str(tmp_path / "run"), None, ["game.size=7"], str(file))
    )
    Learner(plan.run)
    moved = parse(plan.run.location)
    assert moved.game.size == 7
    jax.tree.map(np.testing.assert_array_equal, moved.file.weights, tiny.network().weights)

    dense = replace(tiny.network(), recipe=tiny.recipe("network.global_pooling=false"))
    file.write_bytes(dense.to_bytes())
    with pytest.raises(UserError, match="plays only 5x5, not 7x7: its dense layers"):
        planning.plan(str(tmp_path / "dense"), None, ["game.size=7"], str(file))
