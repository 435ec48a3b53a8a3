"""A ladder: a JSON file that rates its *rungs*, and their network files beside it.

A rung is a network with a number of simulations. Its file holds every setting of its search, so no
default of a later release can change how it plays. Importing this does not import JAX.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError

from board.machine.files import decoded
from board.registry import GameSettings, is_same_game
from infra.errors import UserError
from infra.recipe.search import MOST_SIMULATIONS
from infra.recipe.sections import read_game
from infra.text import user_path
from nets.file import NetworkFile

FOLDER = Path(__file__).with_name("bundled")
BUNDLED, OFF = "bundled", "off"  # in place of a file's path
NEAR_ELO = 200  # against a rung within this, a game says at least 70% of what an even one does
INFORMATIVE_ELO = 400  # a match across a wider gap is mostly a sweep, and says little
PLAYING_ERROR = 80  # players that are level on a ladder differ so much in play against a stranger
ERROR_BEYOND_MARKS = 0.3  # for each Elo

Elo = Annotated[float, Field(allow_inf_nan=False)]


@dataclass(frozen=True)
class Rung:
    """A reference player, which has the batched search."""

    network: str  # a file beside the ladder's
    simulations: Annotated[int, Field(ge=1, le=MOST_SIMULATIONS)]
    elo: Elo = 0
    error: Elo = 0  # of its distance from the ladder's anchor

    @property
    def name(self) -> str:
        return f"{Path(self.network).stem} at {self.simulations}"


@dataclass(frozen=True)
class Mark:
    """A player that has been rated among the rungs, and is not one."""

    name: str = ""  # of one that people know
    elo: Elo = 0
    error: Elo = 0
    network: str = ""  # if it is a rung's, as it plays people, with the usual simulations
    rank: str = ""  # among people, if a source gives one

    @property
    def label(self) -> str:
        """Its name in the ladder's results."""
        return f"{Path(self.network).stem} playing" if self.network else self.name


@dataclass(frozen=True)
class Ladder:
    """The Elo scale of one game on one board."""

    name: str
    game: dict[str, Any]  # as a recipe's section
    opening_moves: Annotated[int, Field(ge=1, le=1000)]
    rungs: Annotated[list[Rung], Field(min_length=1)]
    marks: list[Mark] = field(default_factory=list)
    results: list[tuple[str, str, float, int]] = field(default_factory=list)
    """What the ratings come from: two players, the first one's points, and the games."""
    folder: Annotated[Path, Field(exclude=True)] = FOLDER

    @property
    def settings(self) -> GameSettings:
        return read_game(self.game)

    def network(self, name: str) -> NetworkFile:
        path = self.folder / name
        return self.seated(NetworkFile.from_bytes(path.read_bytes(), str(path)))

    def seated(self, file: NetworkFile) -> NetworkFile:
        return file.playing(self.settings)

    @property
    def playing_marks(self) -> list[Mark]:
        return sorted((mark for mark in self.marks if mark.network), key=lambda mark: mark.elo)

    def next_rung(
        self, elo: float, simulations: int | None, played: Mapping[str, int], variety: float = 0
    ) -> Rung:
        """Choose among the near ones that which has been played least, or else the nearest.

        A player that searches does better against one that does not than their Elo suggests. So a
        network meets the rungs whose `simulations` are most like its own. Each game that a rung
        has played adds `variety` to that difference, which is a logarithm.
        """
        ranked = sorted(self.rungs, key=lambda rung: abs(rung.elo - elo))
        near = [rung for rung in ranked if abs(rung.elo - elo) <= NEAR_ELO] or ranked[:1]
        alike = next((rung for rung in ranked if rung.simulations == simulations), None)
        if alike and abs(alike.elo - elo) <= INFORMATIVE_ELO:
            near.append(alike)

        def priority(rung: Rung) -> tuple[float, int]:
            games = played.get(rung.name, 0)
            unlikeness = abs(math.log(rung.simulations / simulations)) if simulations else 0
            return unlikeness + variety * games, games

        return min(near, key=priority)

    def error_at(self, elo: float) -> float:
        elos, errors = zip(*sorted((rung.elo, rung.error) for rung in self.rungs), strict=True)
        return float(np.interp(elo, elos, errors))

    def elo_of(self, network: str, simulations: int) -> float:
        """Say how strong one of its networks is with the batched search, between its rungs."""
        own = sorted((r.simulations, r.elo) for r in self.rungs if r.network == network)
        counts, elos = zip(*own, strict=True)
        return float(np.interp(math.log(simulations), np.log(counts), elos))

    def when_playing(self, elo: float, simulations: int) -> tuple[float, float]:
        """Estimate a network's Elo as it plays people, from what the ladder's own networks gain.

        Also give the error that this adds, which includes the ladder's own. The gain is one mean
        for the whole ladder: a curve through so few noisy gains would put false bends in a trend.
        """
        marks = self.playing_marks
        elos = sorted(self.elo_of(mark.network, simulations) for mark in marks)
        gains = [mark.elo - self.elo_of(mark.network, simulations) for mark in marks]
        gain = np.average(gains, weights=[1 / (m.error**2 + PLAYING_ERROR**2) for m in marks])
        beyond = ERROR_BEYOND_MARKS * max(0, elos[0] - elo, elo - elos[-1])
        own_error = np.interp(elo, elos, [mark.error for mark in marks])
        return elo + float(gain), math.hypot(own_error, PLAYING_ERROR, beyond)

    def to_bytes(self) -> bytes:
        return _ADAPTER.dump_json(self, indent=1) + b"\n"


_ADAPTER = TypeAdapter(Ladder)


def read_ladder(path: Path) -> Ladder:
    try:
        return replace(_ADAPTER.validate_json(decoded(path.read_bytes())), folder=path.parent)
    except OSError as error:
        raise UserError(f"Cannot read the ladder {path}: {error.strerror}.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(f"{each}: " for each in fault["loc"])
        raise UserError(f"{path} is not a ladder: {where}{fault['msg']}.") from None


def ladder_for(game: GameSettings, choice: str = BUNDLED) -> Ladder | None:
    """Find the ladder that `evaluator.ladder` or --ladder names. None may be bundled for a game."""
    if choice == OFF:
        return None
    if choice == BUNDLED:
        bundled = map(read_ladder, sorted(FOLDER.rglob("*.json")))
        return next((each for each in bundled if is_same_game(each.settings, game)), None)
    ladder = read_ladder(user_path(choice))
    if not is_same_game(ladder.settings, game):
        raise UserError(f"{choice} is a ladder for {ladder.settings.title}, not {game.title}.")
    for rung in ladder.rungs:
        if not (path := ladder.folder / rung.network).is_file():
            raise UserError(f"The ladder {choice} lacks a rung: there is no file {path}.")
    return ladder
