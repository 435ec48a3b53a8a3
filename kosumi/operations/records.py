"""Reading the games in some files for a command, which logs a warning of each that is in doubt."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from board.errors import RecordError
from board.records import reading
from board.records.example import Record
from infra.text import printable

logger = logging.getLogger(__name__)


class Skipped(Counter[str]):
    """How many games have been left out, for each reason."""

    def note(self, place: str, error: RecordError) -> None:
        self[error.reason] += 1
        logger.warning("%s", printable(f"Skipped {place}: {error}."))

    def clause(self) -> str:
        """Give the end of a sentence that says how many were read."""
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.most_common())
        return f", and skipped {self.total():,}: {reasons}" if self else ""


def place_of(name: str, number: int) -> str:
    return name if number == 1 else f"{name}, game {number}"


def games_in(
    paths: Iterable[Path], excluding: Path | None = None
) -> Iterator[tuple[str, int, Record | RecordError]]:
    """Yield each game's file, its number there, and the game or its fault."""
    for name, number, game in reading.games_in(paths, excluding):
        if not isinstance(game, RecordError) and game.warning:
            logger.warning("%s", printable(f"Warning: {place_of(name, number)}: {game.warning}."))
        yield name, number, game


def readable_games(
    paths: Iterable[Path], skipped: Skipped, excluding: Path | None = None
) -> Iterator[tuple[str, int, Record]]:
    """Yield those that can be read, and count the others."""
    for name, number, game in games_in(paths, excluding):
        if isinstance(game, RecordError):
            skipped.note(place_of(name, number), game)
        else:
            yield name, number, game
