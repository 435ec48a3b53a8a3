"""What the search and the roles assume of every game. Add a new game to GAMES."""

from functools import cache
from itertools import pairwise

import jax
import numpy as np
import pytest

from board.chess.game import Chess
from board.chess.settings import ChessSettings
from board.go.game import Go
from board.go.settings import GoSettings
from examples.connect_four import ConnectFour

GAMES = {
    "go": lambda: Go(GoSettings(size=5, komi_spread=2)),
    "go with AlphaGo Zero's planes": lambda: Go(GoSettings(size=5, planes="agz")),
    "go with AlphaGo's planes": lambda: Go(GoSettings(size=5, planes="alphago")),
    "chess": lambda: Chess(ChessSettings(move_limit=120)),
    "connect four": ConnectFour,
}
LANES = 11  # unlike any other axis

pytestmark = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * ("AlphaGo's" in name)) for name in GAMES]
)


@cache
def programs(name):
    game = GAMES[name]()

    def look(state):
        now = state.position
        return {
            "legal": game.legal(state),
            "worthy": game.worth_searching(now),
            "to_play": game.to_play(now),
            "over": game.is_over(now),
            "result": game.result(now),
            "packed": game.pack(now),
            "planes": game.planes(game.pack(now)),
        }

    return game, jax.jit(look), jax.jit(game.play)


@cache
def played(name):
    """Random games, which go on after their ends as lanes in a match do."""
    (game, look, play), rng = programs(name), np.random.default_rng(0)
    setups = [game.new_setup(rng) for _ in range(LANES)]
    state, turns, going = game.start(setups), [], np.ones(LANES, bool)
    while going.any():
        assert len(turns) <= game.longest_game
        seen = jax.device_get(look(state))
        action = (seen["legal"] * (1 + rng.random(seen["legal"].shape))).argmax(1).astype("i4")
        turns.append(seen | {"state": state, "action": action, "going": going})
        state, going = play(state, action), going & ~seen["over"]
    return game, setups, turns


def same(first, second):
    return all(jax.tree.leaves(jax.tree.map(np.array_equal, first, second)))


@pytest.mark.slow
def test_setups_pass_their_own_check_and_nonsense_does_not(name):
    game, setups, _ = played(name)
    for setup in setups:
        game.check_setup(setup)
    with pytest.raises(ValueError, match=r"\w"):
        game.check_setup("nonsense")


def test_arrays_have_the_batch_where_the_interface_says_and_keep_their_types(name):
    game, _, (first, second, *_) = played(name)
    assert {leaf.shape[-1] for leaf in jax.tree.leaves(first["state"])} == {LANES}
    assert {len(leaf) for leaf in (*first["packed"], *first["result"])} == {LANES}
    assert first["legal"].shape == first["worthy"].shape == (LANES, game.shape.actions)
    assert first["planes"].shape == (LANES, *game.shape[:3])
    assert first["result"].ownership.shape == (LANES, game.shape.points)
    kinds = [jax.tree.map(lambda x: (x.shape, x.dtype), t["state"]) for t in (first, second)]
    assert kinds[0] == kinds[1]


def test_players_alternate_and_every_lane_always_has_a_move(name):
    game, _, turns = played(name)
    for number, turn in enumerate(turns):
        assert (turn["to_play"] == number % 2)[turn["going"]].all()
        assert turn["legal"].any(axis=1).all()
        assert turn["worthy"].any(axis=1).all()
        assert np.isfinite(turn["planes"]).all()
        if game.most_moves:
            assert (turn["worthy"] >= turn["legal"]).all()
            assert turn["worthy"].sum(axis=1).max() <= game.most_moves


def test_there_is_a_result_only_at_the_end(name):
    _, _, turns = played(name)
    outcomes = np.concatenate([t["result"].outcome[t["over"] & t["going"]] for t in turns])
    assert len(outcomes) == LANES
    assert set(outcomes) <= {-1, 0, 1}
    assert not any(part[~t["over"]].any() for t in turns for part in t["result"])


@pytest.mark.slow
def test_a_step_in_the_search_is_the_move_that_is_played(name):
    game, _, turns = played(name)
    step = jax.jit(game.step)
    for turn, following in pairwise(turns[:8]):
        assert same(step(turn["state"].position, turn["action"]), following["state"].position)


def test_a_restart_begins_its_lane_afresh_and_leaves_the_others(name):
    (game, setups, turns), (_, look, play) = played(name), programs(name)
    lanes = np.arange(LANES) % 2 == 0
    state = game.restart(lanes, game.start(setups), turns[6]["state"])
    for fresh, later in zip(turns[:5], turns[6:], strict=False):
        for key in ("legal", "planes"):
            found = np.asarray(look(state)[key])
            assert same((found[lanes], found[~lanes]), (fresh[key][lanes], later[key][~lanes]))
        state = play(state, np.where(lanes, fresh["action"], later["action"]))


def test_a_game_played_under_a_symmetry_is_the_same_game(name):
    (game, setups, turns), (_, look, play) = played(name), programs(name)
    assert all(same(each[0], np.arange(each.shape[1])) for each in game.symmetries)
    for points, actions in zip(*game.symmetries, strict=True):
        state = game.start(setups)
        for turn in turns[:7]:
            seen, planes = look(state), turn["planes"].reshape(LANES, game.shape.points, -1)
            assert same(seen["legal"], turn["legal"][:, actions])
            assert same(seen["planes"].reshape(planes.shape), planes[:, points])
            state = play(state, actions.argsort()[turn["action"]].astype("i4"))
