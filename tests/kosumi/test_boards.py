"""A run of several boards, from its actor to its export."""

from collections import Counter
from itertools import count
from threading import Event

import numpy as np
import pytest
from fastapi.testclient import TestClient
from sgfmill import sgf

import kosumi
from actor.actor import Actor
from evaluator.loop import Evaluator
from infra.errors import UserError
from infra.stubs.selfplay_pb2 import ExchangeResponse
from kosumi.recipes.composing import load_recipe
from kosumi.runs import export, planning
from kosumi.runs.status import read_status
from kosumi.web.dashboard.routes import dashboard
from learner.learner import Learner
from nets.file import NetworkFile
from players.names import parse
from tests import tiny

STAGES = "growth.stages=[{step=20, mix={5=1, 7=3}, fork_share=0.5}]"
SMALL, LARGE = "go-5x5", "go-7x7"


@pytest.fixture(scope="module")
def grown(tmp_path_factory):
    """A run that began on 5x5, has played both boards and trained on them, and its games."""
    run = tiny.new_run(tmp_path_factory.mktemp("mixed") / "run", STAGES, "evaluator.ladder=off")
    learner, actor, sequence, games = Learner(run), Actor(run), count(1), []
    for _ in range(400):
        for record in (played := actor.play(ExchangeResponse(champion=min(learner.newest, 1)))):
            record.actor, record.sequence = actor.id, next(sequence)
        assert learner.intake.take(played) == []
        games += played
        while learner.newest < 1 and learner.train():
            pass
        if actor._coming:
            actor._coming.result()
        if sum(game.rules == LARGE and "white" in game.setup for game in games) >= 4:
            break
    while learner.newest < 2:
        assert learner.train()
    return run, learner, games


@pytest.mark.slow
def test_a_stage_brings_in_a_board_and_forks_and_the_learner_takes_them_all(grown):
    run, learner, games = grown
    assert {game.rules for game in games[:8]} == {SMALL}
    assert +learner.intake.window.boards == +Learner(run).intake.window.boards
    assert (
        4 <= sum(game.rules == LARGE and "white" in game.setup for game in games) < len(games) / 2
    )
    assert [NetworkFile.of_run(run, n).learnt for n in (1, 2)] == [(SMALL,), (SMALL, LARGE)]
    assert parse(f"{run.location}@1").caveat(tiny.rules().resized(7))
    assert not parse(f"{run.location}@2").caveat(tiny.rules().resized(7))


@pytest.mark.slow
def test_each_batch_is_of_one_board_and_the_same_weights_learn_from_both(grown):
    _, learner, _ = grown
    rng, trainer, window = np.random.default_rng(0), learner.trainer, learner.intake.window
    assert Counter(window.draw(4, rng).policy.shape[1] for _ in range(200))[50] > 20
    for board, actions in ((SMALL, 26), (LARGE, 50)):
        batch = window.draw(32, rng, board=board)
        state, losses = trainer.begin(learner.state.weights), []
        for step in range(20, 40):
            state, measured = trainer.step(state, batch, step)
            losses.append(float(measured["total"]))
        assert batch.policy.shape == (32, actions)
        assert losses[-1] < losses[0] - 0.1


@pytest.mark.slow
def test_the_gate_plays_on_the_board_that_the_champion_plays_most(grown, tmp_path):
    run = tiny.new_run(tmp_path, STAGES, "evaluator.gate=fixed", "evaluator.games=2")
    for number, source in enumerate((1, 2)):
        run.store.create(run.network_name(number), NetworkFile.of_run(grown[0], source).to_bytes())
    evaluator = Evaluator(run)
    evaluator.play(evaluator.next_match(), Event())
    assert [match["board"] for match in read_status(run)["matches"]] == [LARGE]
    with TestClient(dashboard([run]), base_url="http://localhost") as client:
        assert client.get("/api/runs/0/gate/1/0").json()["size"] == 7


@pytest.mark.slow
def test_every_export_gives_each_game_its_own_board(grown, tmp_path):
    run, _, games = grown
    sizes = [int(game.rules[-1]) for game in games]
    export.export_games(run, tmp_path / "games")
    files = sorted((tmp_path / "games").iterdir())
    assert [sgf.Sgf_game.from_bytes(file.read_bytes()).get_size() for file in files] == sizes
    opened = kosumi.open_run(run.location)
    assert [str(game.positions[0]).count("\n") > 6 for game in opened.games()] == [
        size == 7 for size in sizes
    ]
    positions = export.export_arrays(run, tmp_path / "all.npz").written
    arrays = [np.load(tmp_path / f"all-{size}x{size}.npz")["planes"] for size in (5, 7)]
    assert [each.shape[1] for each in arrays] == [5, 7]
    assert sum(map(len, arrays)) == positions == sum(len(game.actions) // 2 for game in games)


@pytest.mark.slow
def test_a_board_that_a_revision_drops_is_refused_and_its_stored_games_are_kept(grown, tmp_path):
    source, _, games = grown
    plan = planning.plan(str(tmp_path), "go5", [*tiny.SETTINGS, STAGES], games_from=source.location)
    planning.carry_out(plan)
    learner = Learner(plan.run)
    tiny.revise(plan.run, "growth.stages=[]")
    learner.news()
    late = type(games[0])()
    late.CopyFrom(next(game for game in games if game.rules == LARGE))
    late.actor = 1
    assert [each.cause for each in learner.intake.take([late])] == ["foreign"]
    assert learner.intake.ledger.games == len(games)
    assert learner.intake.window.draw(4, learner.rng).policy.shape == (4, 26)


def test_the_go_recipe_moves_from_small_boards_to_large():
    recipe = load_recipe("go")
    assert recipe.boards == ["go-9x9", "go-13x13", "go-19x19"]
    assert [recipe.at(step).leading_board for step in (0, 10**9)] == ["go-9x9", "go-19x19"]
    mix = recipe.at(10**9).mix
    assert [recipe.on(board).game.earliest_pass for board in mix] == [40, 84, 180]
    assert sum(mix.values()) == pytest.approx(1)


def test_a_mix_that_is_set_replaces_that_of_a_stage_already_begun(run):
    tiny.revise(run, STAGES)
    file = tiny.network()
    run.store.create(run.network_name(0), NetworkFile(file.weights, file.recipe, 30).to_bytes())
    tiny.revise(run, "game.mix={9=1}")
    assert list(run.revision().recipe.at(30).mix) == ["go-9x9"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (["game.mix={21=1}"], "game.mix cannot be"),
        (["game.mix={9=0}"], "greater than 0"),
        (["game.mix=[9, 13]"], "game.mix cannot be"),
        (["growth.stages=[{step=5, mix={4=1}}]"], "from step 5: game.mix cannot be"),
        (["game.mix={5=1, 7=1}", "network.global_pooling=false"], "a network for any board"),
    ],
)
def test_a_wrong_mix_is_refused_with_the_cause(changes, cause):
    with pytest.raises(UserError, match=cause):
        tiny.recipe(*changes)


@pytest.mark.slow
def test_a_network_exported_for_one_size_plays_and_trains_there_and_knows_the_others(
    grown, tmp_path
):
    path = str(export.export_network(grown[0], "2", tmp_path, size=7))
    player = parse(path)
    assert player.game.size == 7
    assert not player.caveat(tiny.rules())
    recipe = planning.plan(str(tmp_path / "more"), None, [], path).revision.recipe
    assert recipe.boards == [LARGE]
    assert recipe.actor.lanes == grown[0].revision().recipe.on(LARGE).actor.lanes < 16
