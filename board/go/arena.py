"""One game of Go, under any ruleset.

After two passes each player names the dead stones. If they differ, play goes on until two more
passes. By area the board is then counted as it stands. By territory those moves would cost points,
so they only settle what was dead, and the board is counted as it was at the first two passes.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from board.arena import Arena, DeadStones, Ending
from board.errors import IllegalMoveError
from board.go import notation
from board.go.counting import count
from board.go.goban import Goban, neighbours
from board.go.rulesets import AREA, Ruleset, ruleset_named
from board.go.settings import MOST_MOVES_PER_POINT
from board.go.setup import NO_MOVE_LIMIT, Setup, opening_points
from board.go.writer import goban_to_sgf

if TYPE_CHECKING:
    from board.go.rules import GoPosition

MISSED_TURN = -2  # among a game's actions, where one colour moves twice


class GoArena(Arena[Goban]):
    """Go on a `Goban`."""

    def __init__(self, size: int, komi: float, rules: Ruleset = AREA) -> None:
        self.first = Goban.begin(size, komi, rules=rules)

    def under(self, rules: str | None) -> "GoArena":
        return GoArena(self.first.size, self.first.komi, ruleset_named(rules)) if rules else self

    def named(self, board: Goban, action: int) -> str:
        return notation.vertex(action, board.size)

    def move_names(self) -> list[str]:
        return [self.named(self.first, action) for action in range(self.first.pass_action + 1)]

    def action_named(self, board: Goban, name: str) -> int:
        return notation.action_at(name, board.size)

    def drawn(self, board: Goban) -> str:
        return notation.diagram(board).text()

    def svg(self, board: Goban) -> str:
        return notation.diagram(board).svg()

    def begun(self, setup: str) -> Goban:
        return Setup.parse(setup).goban(self.first.size)

    def numbered(self, board: Goban) -> str:
        return f"{len(board.line())}."

    def setup(self, board: Goban) -> str:
        return Setup.of(board.line()[0], NO_MOVE_LIMIT).text()

    def actions(self, board: Goban) -> list[int]:
        actions = []
        for each in board.line():
            if each.last:
                player, action = each.last
                actions += [action, MISSED_TURN] if player == each.to_play else [action]
        return actions

    def to_play(self, board: Goban) -> int:
        return board.to_play

    def legal_actions(self, board: Goban) -> list[int]:
        return board.legal_actions()

    def sensible_actions(self, board: Goban) -> list[int]:
        """Spare one's own eyes, and pass only when nothing else is left."""
        around, own = neighbours(board.size), 1 + board.to_play
        *points, passing = board.legal_actions()
        return [p for p in points if any(board.stones[n] != own for n in around[p])] or [passing]

    def opening_actions(self, board: Goban) -> list[int]:
        legal = board.legal_actions()
        return [each for each in opening_points(board.size) if each in legal] or legal

    def play(self, board: Goban, action: int) -> Goban:
        try:
            if (after := board.play(action)).repeats() and board.rules.ko != "simple":
                raise IllegalMoveError("it repeats a position")
        except IllegalMoveError as error:
            raise IllegalMoveError(f"{notation.vertex(action, board.size)}, but {error}") from None
        return after

    def ending(self, board: Goban, dead_stones: DeadStones) -> Ending | None:
        # A cycle has no result, as after a triple ko. In a dispute it only tests the dead stones.
        if board.rules.ko == "simple" and board.repeats() and not board.stops():
            return Ending(0.5, "Void")
        dead, is_long = frozenset[int](), len(board.moves()) >= MOST_MOVES_PER_POINT * board.size**2
        if board.stops() < 1 + board.rules.is_agreed and not is_long:
            if board.passes != 2 or (dead := dead_stones(0)) != dead_stones(1):
                return None
        elif board.rules.by_territory and board.stops() > 1:
            board, dead = _first_stop(board)
        elif is_long:  # nobody has agreed to anything, so the board is counted as it stands
            board = board.with_terms(rules=replace(board.rules, is_agreed=False))
        lead = count(board, dead).lead
        return Ending(0.5 if lead == 0 else float(lead > 0), notation.score_text(lead))

    def outcome(self, board: Goban) -> float | None:
        return None

    def follows(self, board: Goban) -> bool:
        return not board.is_edited and not (board.last and board.last[0] == board.to_play)

    def conceded(self, loser: int, forfeit: str | None = None) -> Ending:
        return Ending(loser, f"{'WB'[loser]}+{'F' if forfeit else 'R'}", forfeit)

    def written(self, board: Goban, ending: Ending, players: tuple[str, str]) -> bytes:
        properties = {"PB": players[0], "PW": players[1], "RE": ending.result}
        comment = {"GC": ending.forfeit} if ending.forfeit else {}
        if board.rules.by_territory and board.stops() > 1 and not ending.forfeit:
            board, dead = _first_stop(board)
            stones = " ".join(self.named(board, point) for point in sorted(dead)) or "none"
            comment = {"GC": f"The dead stones were settled by playing on: {stones}."}
        return goban_to_sgf(board, properties | comment)

    def position(self, game: Any, board: Goban) -> "GoPosition":
        return game.position_of(board)

    def resumed(self, position: "GoPosition") -> "GoPosition":
        return position._replace(passes=position.passes % 2)

    def identity(self, board: Goban) -> bytes:
        return board.stones


def _first_stop(board: Goban) -> tuple[Goban, frozenset[int]]:
    """Return the position after the first two passes, and its stones that were captured later."""
    line = board.line()
    stop, *later = line[next(at for at, each in enumerate(line) if each.passes == 2) :]
    stones = (point for point, stone in enumerate(stop.stones) if stone)
    return stop, frozenset(p for p in stones if any(not each.stones[p] for each in later))
