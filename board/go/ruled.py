"""Go for the search of one position, under any ruleset, with a network that only knows area.

Three things carry the rules to the network.

- Points for a handicap are added to the komi.
- Outside seki, the lead by territory is the lead by area less d, the stones that Black has played
  beyond White's. Moves in turn leave d as it is or add one, so the network is shown a komi of
  K + d + 0.5 with Black to move and K + d - 0.5 with White. Only a pass changes that number.
- Self-play counts the board as it stands after two passes. Where dead stones are agreed, the
  network is never told of a pass, so it judges the position as if they were still to be captured.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Array, Bool, Int

from board.game import Packed, Result, sign_of
from board.go.game import Go
from board.go.goban import Goban
from board.go.rules import GoPosition
from board.go.settings import GoSettings


class Ruled(NamedTuple):
    """A batch of positions, each with its rules, so that one compiled program serves them all."""

    position: GoPosition
    by_territory: Int[Array, " batch"]
    is_agreed: Int[Array, " batch"]

    def shown(self) -> GoPosition:
        return self.position._replace(passes=self.position.passes * (1 - self.is_agreed))


class RuledGo(Go):
    """Go whose positions are `Ruled`. It has what a search needs, and does not play whole games."""

    def __init__(self, settings: GoSettings) -> None:
        super().__init__(replace(settings, spare_eyes=False))  # a person must see every move

    def position_of(self, goban: Goban) -> Any:
        position = super().position_of(goban)._replace(komi=np.float32(area_komi(goban)))  # type: ignore[arg-type]
        flags = np.array([goban.rules.by_territory, goban.rules.is_agreed], np.int32)
        return Ruled(position, *flags)

    def step(self, ruled: Any, action: Int[Array, " batch"]) -> Any:
        saved = (action == self.shape.points) * ruled.by_territory * sign_of(self.to_play(ruled))
        after = super().step(ruled.position, action)
        return ruled._replace(position=after._replace(komi=after.komi - saved))

    def worth_searching(self, ruled: Any) -> Bool[Array, "batch actions"]:
        return super().worth_searching(ruled.position)

    def to_play(self, ruled: Any) -> Int[Array, " batch"]:
        return ruled.position.to_play

    def is_over(self, ruled: Any) -> Bool[Array, " batch"]:
        return super().is_over(ruled.shown())

    def result(self, ruled: Any) -> Result:
        return super().result(ruled.shown())

    def pack(self, ruled: Any) -> Packed:
        return super().pack(ruled.shown())


def area_komi(goban: Goban) -> float:
    """Give the komi with which a count by area comes out as this game's own count should."""
    return goban.rules.points_for(goban.handicap()) + _komi_for_stones(goban)


def situations(ruled: Any, ko: str) -> list[int]:
    """Hash what `Goban.situation` gives, for positions on the host that have the batch first."""
    position = ruled.position
    words = [np.sign(position.chains)]
    if ko != "positional":
        words.append(position.to_play)
    if ko == "simple":
        words.append(position.komi)
    return [hash(row.tobytes()) for row in np.hstack(words)]


def situations_before(goban: Goban) -> set[int]:
    """Hash each position of a game, as `situations` would."""
    line, ko = goban.line(), goban.rules.ko
    stones = np.frombuffer(b"".join(each.stones for each in line), np.uint8).reshape(len(line), -1)
    words = [np.array([0, 1, -1], np.int32)[stones]]
    if ko != "positional":
        words.append(np.array([[each.to_play] for each in line], np.int32))
    if ko == "simple":
        bonus = goban.rules.points_for(goban.handicap())
        komis = [[bonus + _komi_for_stones(each)] for each in line]
        words.append(np.array(komis, np.float32).view(np.int32))
    return {hash(row.tobytes()) for row in np.hstack(words)}


def _komi_for_stones(goban: Goban) -> float:
    if not goban.rules.by_territory:
        return goban.komi
    black, white = (goban.stones.count(1 + p) + goban.prisoners[1 - p] for p in (0, 1))
    return goban.komi + black - white + 0.5 - goban.to_play
