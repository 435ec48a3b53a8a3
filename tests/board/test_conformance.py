"""What the search and the roles assume of every game. Add a new game to GAMES."""

import numpy as np
import pytest

from board.pgx_games import PgxGame
from examples.connect_four import ConnectFour
from examples.kalah import Kalah
from kosumi import Chess, ChessSettings, GameError, Go, GoSettings, Symmetries, check_game
from tests.games import Maze

GAMES = {
    "go": lambda: Go(GoSettings(size=5, komi_spread=2)),
    "go with AlphaGo Zero's planes": lambda: Go(GoSettings(size=5, planes="agz")),
    "go with AlphaGo's planes": lambda: Go(GoSettings(size=5, planes="alphago")),
    "chess": lambda: Chess(ChessSettings(move_limit=120)),
    "connect four": ConnectFour,
    "kalah": Kalah,
    "a game that may never end": lambda: Maze(loops=True),
    "pgx's othello": lambda: PgxGame("othello"),
    "pgx's hex": lambda: PgxGame("hex"),
    "pgx's animal shogi": lambda: PgxGame("animal_shogi"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", GAMES)
def test_a_game_keeps_the_rules_of_the_interface(name):
    check_game(GAMES[name]())


SMALL = ConnectFour(2, 4)
SAME = np.arange(8)


def with_a_plane_of_nan(packed):
    return SMALL.planes(packed).at[..., 2].divide((packed.discs != 0).sum((1, 2), keepdims=True))


FAULTS = {
    "ValueError for nonsense": ("check_setup", lambda setup: None),
    "`to_play` is sometimes 1": ("to_play", lambda position: 0 * position.winner),
    "`to_play` is an array of signed": ("to_play", lambda position: position.to_play > 0),
    "`is_over` is an array of booleans": ("is_over", lambda position: position.winner),
    "fails: TracerBoolConversionError": ("is_over", lambda position: position.winner[0] or 0),
    "depends only on its setup": (
        "pack",
        lambda position: SMALL.pack(position._replace(to_play=position.to_play[0])),
    ),
    "plane 2 is not in the first position": ("planes", with_a_plane_of_nan),
    "symmetry 1 must leave the first": (
        "symmetries",
        Symmetries(*[np.stack([SAME, SAME[::-1]])] * 2),
    ),
    "each of their numbers once": ("symmetries", Symmetries(SAME[None], 0 * SAME[None])),
    "one for each point": ("cell_texts", lambda position: [1, 2]),
}


@pytest.mark.slow
@pytest.mark.parametrize("rule", FAULTS)
def test_a_broken_rule_is_named(rule):
    setattr(game := ConnectFour(2, 4), *FAULTS[rule])
    with pytest.raises(GameError, match=rule):
        check_game(game)


def test_an_error_in_a_method_is_placed():
    class Slip(ConnectFour):
        def pack(self, position):
            return position.stones

    with pytest.raises(
        GameError, match=r"in `pack`, at line \d+ of test_conformance.py: Attribute"
    ):
        check_game(Slip())
