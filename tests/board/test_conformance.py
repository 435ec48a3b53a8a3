"""What the search and the roles assume of every game. Add a new game to GAMES."""

import jax.numpy as jnp
import numpy as np
import pytest

from board.pgx_games import PgxGame
from examples.connect_four import ConnectFour
from kosumi import Chess, ChessSettings, GameError, Go, GoSettings, Symmetries, check_game

GAMES = {
    "go": lambda: Go(GoSettings(size=5, komi_spread=2)),
    "go with AlphaGo Zero's planes": lambda: Go(GoSettings(size=5, planes="agz")),
    "go with AlphaGo's planes": lambda: Go(GoSettings(size=5, planes="alphago")),
    "chess": lambda: Chess(ChessSettings(move_limit=120)),
    "connect four": ConnectFour,
    "pgx's othello": lambda: PgxGame("othello"),
    "pgx's hex": lambda: PgxGame("hex"),
    "pgx's animal shogi": lambda: PgxGame("animal_shogi"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", GAMES)
def test_a_game_keeps_the_rules_of_the_interface(name):
    check_game(GAMES[name]())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("member", "fault", "rule"),
    [
        ("check_setup", lambda setup: None, "ValueError for nonsense"),
        ("longest_game", 5, "longest_game"),
        ("to_play", lambda position: jnp.zeros_like(position.winner), "they alternate"),
        ("symmetries", Symmetries(*[np.array([range(42), range(41, -1, -1)])] * 2), "symmetry 1"),
    ],
)
def test_a_broken_rule_is_named(member, fault, rule):
    setattr(game := ConnectFour(), member, fault)
    with pytest.raises(GameError, match=rule):
        check_game(game)
