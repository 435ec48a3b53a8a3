"""One game of Go in plain Python, for refereeing, reading records and talking to people.

The jitted board in `rules` plays thousands of orderly games at once. This one needs no compiling,
remembers its moves, and takes what people do: undo, two moves by one colour, and their own rules.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, reduce
from itertools import takewhile
from operator import or_
from typing import Any

from board.errors import IllegalMoveError
from board.go.rulesets import AREA, Ruleset

EMPTY = 0  # and a stone is 1 + its player


@dataclass(eq=False, slots=True)
class Goban:
    """A position and the game that led to it. It never changes: a move makes a new one."""

    size: int
    komi: float
    stones: bytes  # one for each point, in the order of the actions
    to_play: int = 0
    last: tuple[int, int] | None = None  # the player and the action
    before: "Goban | None" = field(default=None, repr=False)
    ko: int | None = None
    passes: int = 0  # in a row
    rules: Ruleset = AREA
    prisoners: tuple[int, int] = (0, 0)  # taken by Black, and by White
    is_edited: bool = False  # since the last move, as a record may do

    @staticmethod
    def begin(
        size: int,
        komi: float,
        black: Iterable[int] = (),
        white: Iterable[int] = (),
        to_play: int = 0,
        rules: Ruleset = AREA,
    ) -> "Goban":
        stones = bytearray(size * size)
        for player, points in enumerate((black, white)):
            for point in points:
                if not 0 <= point < len(stones) or stones[point]:
                    raise IllegalMoveError(
                        "setup stones must be on the board, and on different points"
                    )
                stones[point] = 1 + player
        _check_liberties(stones, size)
        return Goban(size, komi, bytes(stones), to_play, rules=rules)

    @property
    def pass_action(self) -> int:
        return len(self.stones)

    def line(self) -> list["Goban"]:
        """List the game's positions, from the first to this one."""
        line = [self]
        while (earlier := line[-1].before) is not None:
            line.append(earlier)
        return line[::-1]

    def moves(self) -> list[tuple[int, int]]:
        return [each.last for each in self.line() if each.last]

    def stops(self) -> int:
        """Count the times that both players have passed. After the first, stones are in dispute."""
        return sum(each.passes > 0 and each.passes % 2 == 0 for each in self.line())

    def points_of(self, player: int) -> list[int]:
        return [point for point, stone in enumerate(self.stones) if stone == 1 + player]

    def turn_of(self, player: int) -> "Goban":
        """Give this player the move. The other misses a turn, but has not passed."""
        return self if player == self.to_play else replace(self, to_play=player, ko=None, passes=0)

    def handicap(self) -> int:
        """Count Black's stones before White's first turn, whether they were set up or played."""
        *_, start = takewhile(lambda each: not each.last or each.last[0] == 0, self.line())
        stones, is_black_next = start.stones.count(1), not start.last and start.to_play == 0
        return 0 if stones < 2 or 2 in start.stones or is_black_next else stones

    def with_terms(self, **terms: Any) -> "Goban":
        """Change the `komi` or the `rules` of the whole game."""
        first, *later = self.line()
        goban = replace(first, **terms)
        for each in later:
            goban = replace(each, before=goban, **terms)
        return goban

    def edited(self, changes: Mapping[int, int]) -> "Goban":
        """Put a stone or EMPTY on each of these points, with no captures."""
        stones = bytearray(changes.get(point, stone) for point, stone in enumerate(self.stones))
        if stones == self.stones:
            return self
        _check_liberties(stones, self.size)
        return replace(self, stones=bytes(stones), ko=None, passes=0, is_edited=bool(self.last))

    def play(self, action: int) -> "Goban":
        """Refuse what the rules refuse, but for superko, which is left to `repeats`."""
        size, player = self.size, self.to_play
        if action == self.pass_action:
            return self._after(action, self.stones, None, self.prisoners)
        if not 0 <= action < self.pass_action:
            raise IllegalMoveError("it is off the board")
        if self.stones[action]:
            raise IllegalMoveError("the point is occupied")
        if action == self.ko:
            raise IllegalMoveError("it retakes a ko at once")
        stones, around, taken = bytearray(self.stones), neighbours(size)[action], []
        stones[action] = 1 + player
        hemmed_in = all(stones[point] == 2 - player for point in around)
        for point in around:
            if stones[point] == 2 - player:
                for prisoner in _captured(stones, size, point):
                    stones[prisoner] = EMPTY
                    taken.append(prisoner)
        lost = [] if taken else _captured(stones, size, action)
        if lost and not (self.rules.suicide and len(lost) > 1):
            raise IllegalMoveError("it is suicide")
        prisoners = self.prisoners
        if taken or lost:
            for point in lost:
                stones[point] = EMPTY
            by_black, by_white = (lost, taken) if player else (taken, lost)
            prisoners = prisoners[0] + len(by_black), prisoners[1] + len(by_white)
        ko = taken[0] if hemmed_in and len(taken) == 1 else None
        return self._after(action, bytes(stones), ko, prisoners)

    def _after(
        self, action: int, stones: bytes, ko: int | None, prisoners: tuple[int, int]
    ) -> "Goban":
        passes, move = self.passes + 1 if action == len(stones) else 0, (self.to_play, action)
        game = move, self, ko, passes, self.rules, prisoners
        return Goban(self.size, self.komi, stones, 1 - self.to_play, *game)

    def situation(self) -> Hashable:
        """Give what must be the same for these rules to call a position a repetition."""
        if self.rules.ko == "positional":
            return self.stones
        # With simple ko a cycle that costs one side prisoners is no stalemate.
        balance = self.prisoners[0] - self.prisoners[1] if self.rules.ko == "simple" else 0
        return self.stones, self.to_play, balance

    def repeats(self) -> bool:
        """Say whether the last move broke superko or, under simple ko, closed an endless cycle."""
        now = self.situation()
        return not self.passes and any(each.situation() == now for each in self.line()[:-1])

    def refusals(self) -> dict[int, str]:
        """Say why each empty point that may not be played is barred, superko included."""
        line, stones, around = self.line(), self.stones, neighbours(self.size)
        seen = set() if self.rules.ko == "simple" else {each.situation() for each in line}
        held = reduce(or_, (int.from_bytes(each.stones) for each in line)).to_bytes(len(stones))
        refusals = {}
        for point, stone in enumerate(stones):
            # A stone with a liberty, where there has never been a stone, breaks no rule.
            if stone or not (held[point] or all(map(stones.__getitem__, around[point]))):
                continue
            try:
                if self.play(point).situation() in seen:
                    refusals[point] = "it repeats a position"
            except IllegalMoveError as error:
                refusals[point] = str(error)
        return refusals

    def legal_actions(self) -> list[int]:
        """List the moves that break no rule, but never a suicide. The last is the pass."""
        barred = replace(self, rules=replace(self.rules, suicide=False)).refusals()
        points = (point for point, stone in enumerate(self.stones) if not stone)
        return [*(point for point in points if point not in barred), self.pass_action]

    def chains(self) -> list[list[int]]:
        chains, seen = [], set[int]()
        for start, stone in enumerate(self.stones):
            if stone and start not in seen:
                chains.append(chain := self.chain(start))
                seen.update(chain)
        return chains

    def chain(self, start: int) -> list[int]:
        return _region(self.stones, self.size, start)

    def liberties(self, chain: Iterable[int]) -> set[int]:
        around = neighbours(self.size)
        return {next_to for point in chain for next_to in around[point] if not self.stones[next_to]}

    def diagram(self) -> str:
        return "".join(".XO"[stone] for stone in self.stones)


@cache
def neighbours(size: int) -> list[tuple[int, ...]]:
    steps = (-1, 0), (1, 0), (0, -1), (0, 1)
    return [
        tuple(
            (row + down) * size + column + right
            for down, right in steps
            if 0 <= row + down < size and 0 <= column + right < size
        )
        for row in range(size)
        for column in range(size)
    ]


def _check_liberties(stones: bytearray, size: int) -> None:
    if any(stone and _captured(stones, size, point) for point, stone in enumerate(stones)):
        raise IllegalMoveError("a chain of setup stones has no liberty")


def _captured(stones: bytearray, size: int, start: int) -> list[int]:
    """Return the chain at `start` if it has no liberty, and otherwise nothing."""
    chain, around, colour = [start], neighbours(size), stones[start]
    for point in chain:
        for next_to in around[point]:
            if not (stone := stones[next_to]):
                return []
            if stone == colour and next_to not in chain:
                chain.append(next_to)
    return chain


def regions(stones: bytes, size: int) -> Iterator[list[int]]:
    """Yield each chain, and each connected stretch of empty points."""
    seen: set[int] = set()
    for start in range(len(stones)):
        if start not in seen:
            seen.update(region := _region(stones, size, start))
            yield region


def _region(stones: bytes, size: int, start: int) -> list[int]:
    region, seen, around = [start], {start}, neighbours(size)
    for point in region:
        for next_to in around[point]:
            if stones[next_to] == stones[start] and next_to not in seen:
                seen.add(next_to)
                region.append(next_to)
    return region
