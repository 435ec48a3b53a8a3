"""The `[game]` section of a Go recipe."""

from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Annotated, Literal, get_args

from pydantic import Field

from board.sizes import GameSizes, board_names, dense_position_bytes

SMALLEST, LARGEST = 5, 19
MOST_MOVES_PER_POINT = 4
LARGEST_KOMI = 1000.0
PLAYABLE_SIZES = range(2, 23)  # from Python. A point must fit in the 9 bits that superko gives it.

Planes = Literal["rich", "agz", "alphago"]
Share = Annotated[float, Field(ge=0, le=1)]
Mix = dict[Annotated[str, Field(pattern="^([5-9]|1[0-9])$")], Annotated[float, Field(gt=0)]]


@dataclass(frozen=True)
class GoSettings:
    """The board, the komi and the planes of a game of Go."""

    name: Literal["go"] = "go"
    """The game. Fixed for a run."""
    size: Annotated[int, Field(ge=SMALLEST, le=LARGEST)] = 9
    """Lines on the board. Fixed for a run."""
    planes: Planes = "rich"
    """The input: 16 planes with liberties and komi, AlphaGo Zero's 17, or AlphaGo's 49. Fixed."""
    komi: Annotated[float, Field(ge=-LARGEST_KOMI / 2, le=LARGEST_KOMI / 2)] = 7.5
    """Points added to White's score. A whole number allows draws."""
    komi_spread: Annotated[int, Field(ge=0, le=100)] = 0
    """Self-play shifts the komi by up to this many whole points, at random."""
    moves_per_point: Annotated[float, Field(ge=0.1, le=MOST_MOVES_PER_POINT)] = 2.0
    """The move limit, as a multiple of the board's points. The board is then scored as it is."""
    earliest_pass: Annotated[int, Field(ge=0, le=10_000)] = 0
    """Before this move, the search passes only in reply to a pass or when it has no other move."""
    spare_eyes: bool = False
    """Self-play and the gate never fill a chain's own eye, except to sacrifice it in a corner."""
    mix: Mix = field(default_factory=dict, hash=False)
    """Sizes to play in place of `size`, with their shares of the time: `{9 = 1, 13 = 3}`."""
    half_points: bool = False
    """Vary the komi in steps of half a point, so that the network also learns whole numbers."""
    handicap_share: Share = 0.0
    """The share of self-play's new games that begin with handicap stones."""
    fork_share: Annotated[float, Field(ge=0, le=0.9)] = 0.0
    """The share of games that begin late in the previous game, with a komi that makes it close."""

    sides = ("Black", "White")

    def __post_init__(self) -> None:
        """Raise ValueError for a game that cannot be played. A recipe has narrower limits."""
        most = MOST_MOVES_PER_POINT
        for each in fields(self):
            if isinstance(each.default, Real) and not isinstance(getattr(self, each.name), Real):
                raise TypeError(f"{each.name} must be a number, not {getattr(self, each.name)!r}")
        for key, is_right, wanted in (
            ("name", self.name == "go", "go"),
            ("size", isinstance(self.size, Integral) and self.size in PLAYABLE_SIZES, "2 to 22"),
            ("planes", self.planes in get_args(Planes), " or ".join(get_args(Planes))),
            ("komi", abs(self.komi) <= LARGEST_KOMI, f"within {LARGEST_KOMI:g} of zero"),
            ("komi_spread", self.komi_spread >= 0, "0 or more"),
            ("moves_per_point", 0 < self.moves_per_point <= most, f"over 0, and at most {most}"),
            ("handicap_share", 0 <= self.handicap_share <= 1, "from 0 to 1"),
            ("fork_share", 0 <= self.fork_share < 1, "0 or more, and under 1"),
            ("earliest_pass", self.earliest_pass >= 0, "0 or more"),
        ):
            if not is_right:
                raise ValueError(f"{key} cannot be {getattr(self, key)!r}: it must be {wanted}")

    def resized(self, size: int) -> "GoSettings":
        """Give the settings for this one board."""
        earliest_pass = self.earliest_pass * size**2 // self.size**2
        spread = round(self.komi_spread * size / self.size) if self.mix else self.komi_spread
        return replace(self, size=size, earliest_pass=earliest_pass, komi_spread=spread, mix={})

    @property
    def title(self) -> str:
        sizes = sorted(map(int, self.mix)) or [self.size]
        return f"{board_names(map(rules_named, sizes))} Go, komi {self.komi:g}"

    @property
    def sizes(self) -> GameSizes:
        points = self.size**2
        return GameSizes(self.rules, self.move_limit, points, points, dense_position_bytes(points))

    @property
    def rules(self) -> str:
        return rules_named(self.size)

    @property
    def move_limit(self) -> int:
        return round(self.moves_per_point * self.size**2)


def rules_named(size: int) -> str:
    return f"go-{size}x{size}"
