"""One game between any two players, under area scoring, positional superko and no suicide.

After two passes each player names the dead stones. If they differ, play goes on until two more
passes, and the board is then counted as it stands.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from board.go import notation
from board.go.goban import Goban, IllegalMoveError
from board.go.settings import MOST_MOVES_PER_POINT
from players.player import RESIGN, ForfeitError, Player


@dataclass(frozen=True)
class Outcome:
    end: Goban
    result: str  # as in SGF
    forfeit: str | None = None  # who, and why

    @property
    def first_points(self) -> float:
        return {"B": 1.0, "W": 0.0}.get(self.result[0], 0.5)

    black_points = first_points

    @property
    def moves(self) -> list[tuple[int, int]]:
        return self.end.moves()

    def written(self, players: tuple[str, str]) -> bytes:
        facts = {"PB": players[0], "PW": players[1], "RE": self.result}
        return notation.goban_to_sgf(
            self.end, facts | ({"GC": self.forfeit} if self.forfeit else {})
        )


def opening(empty: Goban, moves: int, seed: object) -> Goban:
    """Play random moves away from the edge, where a stone would all but decide the game."""
    size, rng, goban = empty.size, random.Random(str(seed)), empty
    edge = 2 if size >= 9 else 1
    lines = range(edge, size - edge)
    inner = {row * size + column for row in lines for column in lines}
    for _ in range(moves):
        legal = goban.legal_actions()
        goban = goban.play(rng.choice([each for each in legal if each in inner] or legal))
    return goban


def play_game(
    players: Sequence[Player], goban: Goban, between_moves: Callable[[], None] = lambda: None
) -> Outcome:
    """Play on from `goban`, with Black first in `players`."""
    side, cleanup, passes, dead = 0, False, 0, frozenset[int]()
    try:
        for side in (0, 1):
            players[side].begin(goban.line()[0])
        for _ in range(MOST_MOVES_PER_POINT * goban.pass_action):
            between_moves()
            side = goban.to_play
            if (action := players[side].move(goban, cleanup)) == RESIGN:
                return Outcome(goban, f"{'WB'[side]}+R")
            goban = _checked(goban, action)
            passes = passes + 1 if goban.passes else 0
            if passes == 2:
                claims = set()
                for side in () if cleanup else (0, 1):
                    claims.add(players[side].dead_stones(goban))
                if len(claims) < 2:
                    dead = claims.pop() if claims else dead
                    break
                cleanup, passes = True, 0
    except ForfeitError as error:
        return Outcome(goban, f"{'WB'[side]}+F", f"{players[side].name} {error}")
    return Outcome(goban, notation.score_text(goban.score(dead)))


def _checked(goban: Goban, action: int) -> Goban:
    try:
        if (after := goban.play(action)).repeats():
            raise IllegalMoveError("it repeats a position")
    except IllegalMoveError as error:
        raise ForfeitError(f"played {notation.vertex(action, goban.size)}, but {error}") from None
    return after
