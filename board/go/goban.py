"""One game of Go in plain Python, for refereeing, reading records and talking to people.

The jitted board in `rules` plays thousands of orderly games at once. This one needs no compiling,
remembers its moves, and takes what people do: undo, two moves by one colour, dead stones.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from board.errors import IllegalMoveError

EMPTY = 0  # and a stone is 1 + its player
DEAD_BELOW = -0.55  # a chain's mean ownership, for its own side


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

    @staticmethod
    def begin(
        size: int,
        komi: float,
        black: Iterable[int] = (),
        white: Iterable[int] = (),
        to_play: int = 0,
    ) -> "Goban":
        stones = bytearray(size * size)
        for player, points in enumerate((black, white)):
            for point in points:
                if not 0 <= point < len(stones) or stones[point]:
                    raise IllegalMoveError(
                        "setup stones must be on the board, and on different points"
                    )
                stones[point] = 1 + player
        if any(stone and _captured(stones, size, point) for point, stone in enumerate(stones)):
            raise IllegalMoveError("a chain of setup stones has no liberty")
        return Goban(size, komi, bytes(stones), to_play)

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

    def with_komi(self, komi: float) -> "Goban":
        first, *later = self.line()
        goban = replace(first, komi=komi)
        for each in later:
            goban = replace(each, komi=komi, before=goban)
        return goban

    def play(self, action: int) -> "Goban":
        """Refuse what all rules refuse. Superko, where rules differ, is left to `repeats`."""
        size, player, move = self.size, self.to_play, (self.to_play, action)
        if action == self.pass_action:
            passes = self.passes + 1
            return Goban(size, self.komi, self.stones, 1 - player, move, self, None, passes)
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
        if not taken and _captured(stones, size, action):
            raise IllegalMoveError("it is suicide")
        ko = taken[0] if hemmed_in and len(taken) == 1 else None
        return Goban(size, self.komi, bytes(stones), 1 - player, move, self, ko)

    def repeats(self) -> bool:
        """Say whether the last move broke positional superko."""
        return not self.passes and any(each.stones == self.stones for each in self.line()[:-1])

    def legal_actions(self) -> list[int]:
        """List the moves that break no rule, superko included. The last is the pass."""
        seen, legal = {each.stones for each in self.line()}, []
        for point in (point for point, stone in enumerate(self.stones) if not stone):
            try:
                if self.play(point).stones not in seen:
                    legal.append(point)
            except IllegalMoveError:
                continue
        return [*legal, self.pass_action]

    def chains(self) -> list[list[int]]:
        return [region for region in _regions(self.stones, self.size) if self.stones[region[0]]]

    def liberties(self, chain: Iterable[int]) -> set[int]:
        around = neighbours(self.size)
        return {next_to for point in chain for next_to in around[point] if not self.stones[next_to]}

    def dead_by(self, ownership: Sequence[float]) -> frozenset[int]:
        """Find the dead stones, given how far Black is expected to own each point."""
        dead: set[int] = set()
        for chain in self.chains():
            mean = sum(ownership[point] for point in chain) / len(chain)
            if (mean if self.stones[chain[0]] == 1 else -mean) < DEAD_BELOW:
                dead.update(chain)
        return frozenset(dead)

    def seki_with(self, dead: frozenset[int]) -> frozenset[int]:
        """Find the living chains that touch a liberty which neither side dares to fill."""
        shared = [p for p, owner in enumerate(self.owners(dead)) if not owner]
        untouchable = {p for p in shared if all(self.turn_of(s)._is_self_atari(p) for s in (0, 1))}
        chains = [c for c in self.chains() if untouchable & self.liberties(c)]
        return frozenset(point for chain in chains for point in chain) - dead

    def _is_self_atari(self, point: int) -> bool:
        try:
            after = self.play(point)
        except IllegalMoveError:
            return True
        (chain,) = (each for each in after.chains() if point in each)
        return len(after.liberties(chain)) == 1

    def owners(self, dead: Collection[int] = ()) -> list[int]:
        """Count by area: 1 for Black's points, -1 for White's, and 0 for those of neither."""
        stones = bytes(EMPTY if point in dead else each for point, each in enumerate(self.stones))
        owners, around = [0] * len(stones), neighbours(self.size)
        for region in _regions(stones, self.size):
            colours = {stones[region[0]]} - {EMPTY} or {
                stones[next_to] for point in region for next_to in around[point]
            }
            for point in region:
                owners[point] = (1 in colours) - (2 in colours)
        return owners

    def score(self, dead: Collection[int] = ()) -> float:
        """Return Black's lead."""
        return sum(self.owners(dead)) - self.komi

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


def _regions(stones: bytes, size: int) -> Iterator[list[int]]:
    """Yield each chain, and each connected stretch of empty points."""
    seen, around = set(), neighbours(size)
    for start in range(len(stones)):
        if start not in seen:
            seen.add(start)
            region = [start]
            for point in region:
                joined = [n for n in around[point] if stones[n] == stones[start] and n not in seen]
                seen.update(joined)
                region += joined
            yield region
