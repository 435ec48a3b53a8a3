import jax
import numpy as np
import pytest

from infra.recipe.learner import LearnerSettings
from infra.stubs.selfplay_pb2 import ENDING_RESIGNATION
from learner.intake.validation import Validator
from learner.training.losses import losses, symmetric, with_later_ownership
from learner.window.buffer import Window, position_limit
from nets.heads import Heads
from nets.prediction import Prediction
from tests import tiny

RNG = np.random.default_rng(0)


@pytest.fixture(scope="module")
def games():
    return Validator(tiny.model().game).replay(tiny.games(60))


def window_of(games, played=0, **settings):
    window = Window(tiny.model().game)
    window.add(games, LearnerSettings(**{"held_out_share": 0} | settings), played)
    return window


def numbered(game):
    """Write each move's number in its position."""
    numbers = game.packed.numbers.copy()
    numbers.T[:] = np.arange(len(numbers))
    return game.packed._replace(numbers=numbers)


def test_the_window_keeps_the_newest_games_within_both_limits(games):
    newest = sum(len(game.signs) for game in games[-10:])
    assert window_of(games, window_games=10).positions == newest
    assert window_of(games, window_start=newest).games == 10
    assert 10 < window_of(games, played=10 * newest, window_start=newest).games < 60
    assert position_limit(LearnerSettings(window_start=100), 1600) == pytest.approx(473.3, abs=0.1)


def test_a_sequel_is_a_later_position_of_the_same_game_or_else_its_end(games):
    marked = []
    for number, game in enumerate(games):
        packed = numbered(game)
        packed.numbers[:, 1], packed.numbers[:, 2] = number, game.signs
        marked.append(game._replace(packed=packed))
    window = window_of(marked[:30])
    window.add(marked[30:], LearnerSettings(held_out_share=0.3), 0)
    batch = window.draw(4000, RNG, with_sequel=True)
    blank = window.layouts[tiny.model().game.rules].blank(4000, with_sequel=True)
    assert jax.eval_shape(lambda: batch) == jax.eval_shape(lambda: blank)
    goes_on = batch.sequel.sign != 0
    move, game, sign = batch.packed.numbers[goes_on, :3].T
    later_move, later_game, later_sign = batch.sequel.packed.numbers[goes_on, :3].T
    assert 0.8 < goes_on.mean() < 0.99
    assert (later_game == game).all()
    assert (later_move > move).all()
    assert (later_move - move).mean() == pytest.approx(1.5, abs=0.15)
    assert (batch.sequel.sign[goes_on] == sign * later_sign).all()


def test_later_ownership_is_turned_to_the_movers_view_and_ends_with_the_game(games):
    batch = window_of(games).draw(3, RNG, with_sequel=True)
    sequel = batch.sequel._replace(sign=np.int8([1, -1, 0]))
    batch = batch._replace(ownership=np.ones((3, 25), np.int8), sequel=sequel)
    later = Prediction(None, None, None, np.full((3, 25), np.arctanh(0.5), np.float32))
    mixed = with_later_ownership(batch, 0.8, later).ownership
    np.testing.assert_allclose(mixed[:, 0], [0.6, -0.2, 1], atol=1e-6)


def test_the_window_stays_within_its_memory(games, monkeypatch, caplog):
    whole = window_of(games)
    monkeypatch.setattr("learner.window.buffer.window_budget", lambda: whole.bytes // 2)
    assert 20 < window_of(games).games < 40
    assert "lack of memory" in caplog.text


def test_every_position_is_as_likely_whatever_its_games_length(games):
    pair = sorted(games, key=lambda game: len(game.signs))[::59]
    marked = [game._replace(ownership=np.full(25, n)) for n, game in enumerate(pair)]
    short, long = (len(game.signs) for game in pair)
    drawn = np.abs(window_of(marked).draw(10_000, RNG).ownership[:, 0])
    assert long > 1.5 * short
    assert drawn.mean() == pytest.approx(long / (short + long), abs=0.02)


@pytest.mark.parametrize("period", [3, None])
def test_hurried_moves_are_not_drawn_unless_no_move_was_searched(games, period):
    numbers = np.arange(len(games[0].signs))
    searched = numbers % period == 0 if period else 0 * numbers
    packed = numbered(games[0])
    game = games[0]._replace(packed=packed, moves=games[0].moves._replace(simulations=searched))
    drawn = window_of([game]).draw(2000, RNG).packed.numbers
    assert np.unique(drawn).tolist() == numbers[::period].tolist()


def test_whole_games_are_held_out(games):
    marked = [game._replace(ownership=np.full(25, n)) for n, game in enumerate(games)]
    window = window_of(marked, held_out_share=0.25)
    trained, held_out = (
        set(np.abs(window.draw(4000, RNG, side).ownership[:, 0])) for side in (False, True)
    )
    assert trained.isdisjoint(held_out)
    assert len(trained | held_out) == 60
    assert 5 < len(held_out) < 25
    assert window_of(games).draw(8, RNG, held_out=True) is None


def test_targets_are_from_the_movers_view_and_turn_with_the_board(games):
    game, record = tiny.model().game, games[0].record
    drawn = window_of(games[:1]).draw(500, RNG)
    assert set(drawn.symmetry) == set(range(8))
    planes, batch = symmetric(game, drawn)
    sign = 2 * planes[:, 0, 0, 13] - 1  # the plane that says Black is to move
    np.testing.assert_array_equal(batch.outcome, sign * record.outcome)
    np.testing.assert_array_equal(batch.score, sign * record.score)
    np.testing.assert_allclose(batch.policy.sum(axis=1), 1, atol=1e-5)
    occupied = (planes[..., 0] + planes[..., 1]).reshape(-1, 25)
    assert not (batch.policy[:, :25] * occupied).any()
    assert (drawn.policy[:, :25] * occupied).any()
    for row, symmetry in enumerate(drawn.symmetry[:50]):
        turned = games[0].ownership[game.symmetries.points[symmetry]]
        np.testing.assert_array_equal(batch.ownership[row], sign[row] * turned)


def test_later_values_decay_towards_the_outcome(games):
    silent = games[0]._replace(moves=games[0].moves._replace(root_values=0 * games[0].signs))
    batch = window_of([silent]).draw(2000, RNG)
    expected = 0.9 ** np.arange(len(silent.signs), 0, -1)
    np.testing.assert_allclose(np.unique(batch.later_value * batch.outcome), expected, rtol=1e-3)


def test_a_resigned_game_teaches_neither_score_nor_ownership(games):
    record = tiny.games(1)[0]
    record.ending = ENDING_RESIGNATION
    drawn = window_of([games[0]._replace(record=record)]).draw(4, RNG)
    _, batch = symmetric(tiny.model().game, drawn)
    blank = Prediction(*(np.zeros(shape, np.float32) for shape in ((4, 26), 4, 4, (4, 25))))
    found = losses(
        Heads(tiny.model().game.shape), LearnerSettings(value_loss="squared"), blank, batch
    )
    expected = {"policy": np.log(26), "value": 1, "score": 0, "ownership": 0}
    assert found == pytest.approx(expected | {"total": np.log(26) + 1})


@pytest.mark.parametrize(("taken_out", "chance"), [(0, 0.5 * 0.75 + 0.1 * 0.25), (0.25, 0.5)])
def test_the_margin_can_be_taken_out_of_the_searchs_values(games, taken_out, chance):
    utility = np.full(4, 0.75 * 0.5 + 0.25 * 0.1, np.float32)
    batch = window_of(games).draw(4, RNG)._replace(later_value=utility)
    value, score = np.arctanh(np.full((4, 2), [chance, 0.1], np.float32)).T
    settings = LearnerSettings(
        value_loss="squared", search_value_share=1, score_in_search=taken_out
    )
    prediction = Prediction(np.zeros((4, 26), np.float32), value, score, None)
    found = losses(Heads(tiny.model().game.shape), settings, prediction, batch)
    assert found["value"] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("entries", [1, 3, 26], ids=["one", "listed", "dense"])
def test_a_position_keeps_its_own_target_however_wide_and_whenever_it_came(games, entries):
    def marked(game):
        numbers = np.arange(len(game.signs))
        sizes = 1 + numbers % entries
        actions = np.concatenate([(n + np.arange(size)) % 26 for n, size in enumerate(sizes)])
        shares = np.repeat(1 / sizes, sizes).astype(np.float16)
        moves = game.moves._replace(
            policy_sizes=sizes, policy_actions=actions, policy_shares=shares
        )
        return game._replace(packed=numbered(game), moves=moves)

    window, settings = window_of([]), LearnerSettings(window_games=13, held_out_share=0.3)
    for start in range(0, 20, 5):
        window.add(list(map(marked, games[start : start + 5])), settings, 0)
    for held_out in (False, True):
        batch = window.draw(300, RNG, held_out)
        for number, policy in zip(
            batch.packed.numbers[:, 0].astype(int), batch.policy, strict=True
        ):
            expected = (number + np.arange(1 + number % entries)) % 26
            assert set(np.flatnonzero(policy)) == set(expected)
