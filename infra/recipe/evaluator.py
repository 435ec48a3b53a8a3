"""The `[evaluator]` section of a recipe."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from infra.recipe.search import MOST_SIMULATIONS


@dataclass(frozen=True)
class Yardstick:
    """A reference opponent from outside the run."""

    name: Annotated[str, Field(min_length=1, max_length=60)]
    player: Annotated[str, Field(min_length=1)]


@dataclass(frozen=True)
class EvaluatorSettings:
    """How candidates are tested and champions rated."""

    gate: Literal["sequential", "fixed", "off"] = "sequential"
    """What a candidate must do to become champion. AlphaGo Zero: fixed."""
    games: Annotated[int, Field(ge=2, le=1_000_000, multiple_of=2)] = 400
    """The length of a fixed match, and the cap on a sequential one. AlphaGo Zero: 400."""
    winning_share: Annotated[float, Field(ge=0.5, lt=1)] = 0.55
    """Fixed: the candidate must take more than this share of the points. AlphaGo Zero: 0.55."""
    weaker_elo: Annotated[float, Field(ge=1, le=1000)] = 35.0
    """Sequential: a candidate this far below the champion is clearly weaker."""
    stronger_elo: Annotated[float, Field(ge=1, le=1000)] = 70.0
    """Sequential: a candidate this far above the champion is clearly stronger."""
    error_rate: Annotated[float, Field(gt=0, lt=0.5)] = 0.05
    """Sequential: the largest chance of promoting a clearly weaker candidate, or of rejecting a
    clearly stronger one early."""
    simulations: Annotated[int, Field(ge=1, le=MOST_SIMULATIONS)] = 8
    """Simulations for each move of a match. AlphaGo Zero: 1,600."""
    opening_moves: Annotated[int, Field(ge=1, le=1000)] = 4
    """Random moves that begin each pair of games. Too few, and games repeat."""
    lanes: Annotated[int, Field(ge=1, le=65_536)] = 16
    """Games played at once."""
    rating_games: Annotated[int, Field(ge=2, le=1_000_000, multiple_of=2)] = 32
    """If no rung is near its strength, a new champion plays this many games against an older
    champion."""
    time_share: Annotated[float, Field(ge=0.01, le=1)] = 1.0
    """The evaluator rests between matches so as to play for about this share of the time.
    For its first ten minutes it plays a little more, to rate each new champion promptly."""
    yardsticks: tuple[Yardstick, ...] = ()
    """Players from outside the run for champions to meet. Each has a `name` and a `player`."""
    yardstick_share: Annotated[float, Field(ge=0.01, le=1)] = 0.5
    """The most time that games against yardsticks may take, as a share of `time_share`."""
    yardstick_games: Annotated[int, Field(ge=1, le=1_000_000)] = 16
    """The most games that one champion plays against one yardstick."""
    young_steps: Annotated[int, Field(ge=0, le=10**12)] = 0
    """Sequential: before this step, matches are shorter in proportion, and any lead wins."""
    rating_spacing: Annotated[int, Field(ge=0, le=10**9)] = 0
    """The gate plays at least this many games between two matches against older champions."""
    ladder: Annotated[str, Field(min_length=1)] = "bundled"
    """The fixed scale on which champions are placed: bundled, off, or the path of a ladder."""
    noise: bool = False
    """Matches search with self-play's noise, which shows a young policy's gains far sooner."""
