"""The endings that have tablebases: their names, their sizes, and which lead to which."""

import itertools
import re
from typing import NamedTuple, Self

import chess

from board.chess.bitboards.geometry import KINDS, KING, KNIGHT, PAWN, SQUARES
from infra.errors import UserError
from search.alphabeta.tablebases.endings import MOST_MEN

Pieces = tuple[int, ...]  # their kinds, best first


class Material(NamedTuple):
    """An ending: each side's pieces besides its king."""

    strong: Pieces
    weak: Pieces

    @classmethod
    def of(cls, one: Pieces, other: Pieces) -> Self:
        return cls(*sorted((tuple(sorted(pieces))[::-1] for pieces in (one, other)), reverse=True))

    @classmethod
    def named(cls, name: str) -> Self:
        sides = re.fullmatch(r"K([QRBNP]*)V?K([QRBNP]*)", name.upper())
        if not sides or not 1 <= len(sides[1] + sides[2]) <= MOST_MEN:
            raise UserError(f"{name} is not an ending of three or four pieces. Write it as KQKR.")
        return cls.of(*(tuple(map(chess.PIECE_SYMBOLS.index, s.lower())) for s in sides.groups()))

    def __str__(self) -> str:
        return "".join(
            chess.piece_symbol(kind) for pieces in self for kind in (KING, *pieces)
        ).upper()

    @property
    def numbers(self) -> tuple[int, int]:
        """As `endings.locate` gives them."""
        first, *rest = *self.strong, *(KINDS + kind for kind in self.weak)
        return first, sum(rest)

    @property
    def size(self) -> int:
        pieces = self.strong + self.weak
        king_squares = SQUARES // (2 if PAWN in pieces else 4)
        return king_squares * 2 * SQUARES ** (1 + len(pieces))

    def sequels(self) -> list["Material"]:
        """List every ending that captures and promotions can lead to, each after its own."""
        found: list[Material] = []
        for ours, theirs in (self, self[::-1]):
            for place, kind in enumerate(ours):
                promotions = [(each,) for each in range(KNIGHT, KING) if kind == PAWN]
                for instead in [(), *promotions]:
                    if any(sequel := self.of(ours[:place] + instead + ours[place + 1 :], theirs)):
                        found += [*sequel.sequels(), sequel]
        return list(dict.fromkeys(found))


def every_material() -> list[Material]:
    kinds = range(KING - 1, 0, -1)
    pairs = list(itertools.combinations_with_replacement(kinds, MOST_MEN))
    return [
        *(Material((kind,), ()) for kind in kinds),
        *(Material(pair, ()) for pair in pairs),
        *(Material(pair[:1], pair[1:]) for pair in pairs),
    ]
