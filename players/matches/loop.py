"""The referee: any two players of any game, one game at a time.

Matches between a run's own networks are far quicker in `pairs`, which plays many at once.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from board.arena import Arena, Board, Ending
from board.errors import IllegalMoveError
from players.player import RESIGN, ForfeitError, Player

MOST_DRAWS_OF_AN_OPENING = 20  # to find one that has not been played


class Outcome(NamedTuple):
    """A finished game."""

    end: Any  # its last board
    ending: Ending
    players: tuple[str, str]


def play_game(
    arena: Arena[Board],
    players: Sequence[Player[Board]],
    board: Board,
    between_moves: Callable[[], None] = lambda: None,
) -> Outcome:
    """Play on from `board`, with player 0 first in `players`."""
    asked = 0

    def ask(side: int) -> Player[Board]:
        nonlocal asked
        return players[asked := side]

    try:
        for side in (0, 1):
            ask(side).begin(board)
        while not (ending := arena.ending(board, lambda side: ask(side).dead_stones(board))):  # noqa: B023
            between_moves()
            if (action := ask(arena.to_play(board)).move(board)) == RESIGN:
                ending = arena.conceded(asked)
                break
            board = arena.play(board, action)
    except IllegalMoveError as error:
        ending = arena.conceded(asked, f"{players[asked].name} played {error}")
    except ForfeitError as error:
        ending = arena.conceded(asked, f"{players[asked].name} {error}")
    return Outcome(board, ending, (players[0].name, players[1].name))


def play_match(
    arena: Arena[Board],
    players: Sequence[Player[Board]],
    games: int,
    opening_moves: int,
    seed: int,
) -> Iterator[Outcome]:
    """Play each opening twice. The first of `players` is player 0 in the first of the two."""
    seen = set()
    for pair in range(math.ceil(games / 2)):
        for attempt in range(MOST_DRAWS_OF_AN_OPENING):
            start = arena.opening(opening_moves, (seed, pair, attempt))
            if arena.identity(start) not in seen:
                break
        seen.add(arena.identity(start))
        yield play_game(arena, players, start)
        if 2 * pair + 1 < games:
            yield play_game(arena, players[::-1], start)
