from contextlib import closing

import jax
import numpy as np
import pytest

from board.go.setup import Setup
from infra.recipe.learner import LearnerSettings
from infra.run.records import move_count, read_moves, write_moves
from infra.stubs.selfplay_pb2 import ENDING_RESIGNATION, ENDING_RULES, GameRecord
from learner.intake.games import Intake
from learner.intake.resignation import Resignation, cases_of
from learner.intake.validation import Replayed, Validator
from tests import tiny


@pytest.fixture(scope="module")
def replayer():
    return Validator(tiny.model().game)


def with_field(name, change):
    return lambda record: setattr(record, name, change(getattr(record, name)))


def with_entry(name, index, value):
    def spoil(record):
        moves = read_moves(record)
        array = getattr(moves, name).copy()
        array[index] = value(moves) if callable(value) else value
        write_moves(record, moves._replace(**{name: array}))

    return spoil


def with_move_limit(limit):
    return with_field("setup", lambda text: Setup(Setup.parse(text).komi, limit).text())


def without_last_move(record):
    *per_move, actions, shares = moves = read_moves(record)
    cut = -int(moves.policy_sizes[-1])
    write_moves(record, moves._make([*(a[:-1] for a in per_move), actions[:cut], shares[:cut]]))
    record.win_values = record.win_values[:-2]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (with_entry("actions", 1, lambda moves: moves.actions[0]), "move 2 is illegal"),
        (with_entry("actions", 0, 26), "off the board"),
        (with_entry("root_values", 3, np.nan), "root value"),
        (with_entry("policy_shares", 0, np.nan), "probability"),
        (with_entry("policy_shares", 0, 3), "probability"),
        (with_entry("policy_sizes", 0, 500), "policy sizes"),
        (with_entry("policy_actions", 30, lambda moves: moves.actions[0]), "includes an illegal"),
        (with_field("outcome", lambda outcome: -outcome), "result"),
        (with_field("score", lambda score: score + 1), "result"),
        (with_field("rules", lambda _: "go-9x9"), "go-9x9"),
        (with_field("setup", lambda _: "{}"), "setup.komi"),
        (with_field("actions", lambda data: data[:-1]), "middle of a number"),
        (with_field("networks", lambda data: data[:-4]), "differ in length"),
        (with_field("win_values", lambda data: data[:-2]), "differ in length"),
        (with_field("actions", lambda _: b""), "0 moves"),
        (with_field("ending", lambda _: 0), "how it ended"),
        (with_field("ending", lambda _: ENDING_RESIGNATION), "over before"),
        (with_move_limit(5), "move 6 comes after the end"),
        (without_last_move, "stops before the end"),
    ],
)
def test_a_bad_game_is_refused_with_its_reason_and_its_neighbours_are_not(replayer, spoil, reason):
    records = tiny.games(3)
    spoil(records[1])
    before, verdict, after = replayer.replay(records)
    assert reason in verdict.reason
    assert isinstance(before, Replayed)
    assert isinstance(after, Replayed)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (with_entry("actions", 1, lambda moves: moves.actions[0]), "illegal"),
        (with_entry("policy_shares", 0, 3), "malformed"),
        (with_entry("policy_shares", 0, np.inf), "non_finite"),
        (with_entry("root_values", 0, np.nan), "non_finite"),
        (with_field("score", lambda _: np.nan), "non_finite"),
        (with_field("actions", lambda data: 100 * data), "oversized"),
        (with_field("setup", lambda text: text + 5000 * " "), "oversized"),
        (with_field("rules", lambda _: "chess"), "foreign"),
    ],
)
def test_refusals_fall_under_a_few_causes(replayer, spoil, cause):
    (record,) = tiny.games(1)
    spoil(record)
    assert replayer.replay([record])[0].cause == cause


def test_a_game_is_as_stale_as_its_last_move(run):
    intake = Intake(run, [tiny.rules()], LearnerSettings())
    intake.oldest_network = 5
    stale, recent = tiny.games(2)
    with_entry("networks", -1, 5)(recent)
    assert [(r.record.sequence, r.cause) for r in intake.take([stale, recent])] == [(1, "stale")]
    assert intake.ledger.games == 1


def test_games_taken_before_the_reload_are_the_newest_and_damage_is_left_out(run, caplog):
    settings = LearnerSettings(window_games=25)
    first = Intake(run, [tiny.rules()], settings)
    for actor in range(4):
        first.take(tiny.games(10, actor))
    newest = run.games.name(run.games.length() - 1)
    run.store.replace(newest, run.store.read(newest)[:-1])

    second = Intake(run, [tiny.rules()], settings)
    second.take(tiny.games(40, actor=9)[30:])
    assert second.window.games == 10
    second.reload()
    kept = tiny.games(10)[5:] + tiny.games(10) + tiny.games(40)[30:]
    assert second.window.positions == sum(map(move_count, kept))
    assert f"{newest} is damaged" in caplog.text


def test_each_game_is_stored_once_even_across_a_restart(run):
    settings = LearnerSettings(window_games=25)
    first = Intake(run, [tiny.rules()], settings)
    assert first.take(tiny.games(10) + tiny.games(20)) == []
    first.take(tiny.games(15, actor=8))

    second = Intake(run, [tiny.rules()], settings)
    second.reload()
    assert (second.window.games, second.window.positions) == (25, first.window.positions)
    batches = [each.window.draw(64, np.random.default_rng(0)) for each in (first, second)]
    np.testing.assert_array_equal(batches[0].policy, batches[1].policy)
    second.take(tiny.games(22))
    ledger = run.ledger().totals
    assert (ledger.games, ledger.marks) == (37, {7: 22, 8: 15})


def test_the_threshold_makes_about_the_allowed_share_of_resignations_false():
    rng = np.random.default_rng(0)

    def honest_game(may_resign=False):
        """Values follow a fair random walk, so that they are true chances of winning."""
        walk = np.cumsum(rng.choice([-0.05, 0.05], 6000))
        walk = walk[: np.argmax(np.abs(walk) > 0.999) + 1]
        signs = np.resize([1, -1], len(walk))
        record = GameRecord(ending=ENDING_RULES, outcome=round(walk[-1]), may_resign=may_resign)
        moves = read_moves(record)._replace(root_values=walk * signs)
        return Replayed(record, moves, None, signs, None)

    calibration = Resignation()
    calibration.add(cases_of(honest_game(may_resign=number >= 20) for number in range(120)))
    assert calibration.threshold(0.05) is None
    calibration.add(cases_of(honest_game() for _ in range(1000)))
    # A true value of -0.9 is a 5% chance. Each player sees it only on their own turn.
    assert calibration.threshold(0.05) == pytest.approx(-0.87, abs=0.06)
    assert calibration.threshold(0.2) == pytest.approx(-0.57, abs=0.08)


@pytest.mark.slow
def test_workers_judge_as_the_learner_does_and_their_death_loses_nothing(run, tmp_path):
    def records(actor):
        games = [game for part in range(3) for game in tiny.games(50, actor, first=50 * part + 1)]
        games[140].outcome *= -1
        return games

    alone, helped = (
        Intake(each, [tiny.rules()], LearnerSettings(window_start=0))
        for each in (run, tiny.new_run(tmp_path / "other"))
    )
    with closing(helped.validators):
        for count in (1, 2):
            helped.validators.start_worker()
            tiny.eventually(
                lambda count=count: helped.take([]) or len(helped.validators.workers) == count
            )
        for actor in (1, 2):
            assert len(helped.validators.workers) == 2
            for intake in (alone, helped):
                assert [each.record.sequence for each in intake.take(records(actor))] == [141]
            batches = [each.window.draw(99, np.random.default_rng(0)) for each in (alone, helped)]
            jax.tree.map(np.testing.assert_array_equal, *batches)
            for worker in helped.validators.workers[:1]:
                worker.process.kill()
    assert helped.ledger.games == 298
