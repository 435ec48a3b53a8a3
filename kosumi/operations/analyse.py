"""Reviewing each game in some files, and writing it out again with the findings."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from board.errors import GameError, RecordError
from board.machine.files import write_file
from board.records.example import Record
from board.registry import GameSettings, arena_for, entry_for, writer_for
from infra.errors import UserError
from kosumi.operations.records import Skipped, place_of, readable_games
from players.analyst import Analyst
from players.names import Effort, Spec, game_between, parse
from players.review import Review

LONGEST_STEM = 50  # characters, of up to four bytes

Meter = Callable[[str], AbstractContextManager[Callable[[int, int], None]]]
"""Takes a game's name. Its block gives a function that takes the positions done, and all."""

logger = logging.getLogger(__name__)


class Reviewed(NamedTuple):
    """A game whose review has been written."""

    file: str
    number: int  # in that file
    record: Record
    terms: str  # the rules and the komi, in a sentence
    game: GameSettings
    review: Review
    path: Path

    def to_json(self) -> dict[str, Any]:
        review = self.review
        leads = [each.lead and round(each.lead, 1) for each in review.assessments]
        return {
            "file": self.file,
            "game": self.number,
            "review": str(self.path),
            "credit": review.credit,
            **self.record.described(),
            "chances": [round(each, 4) for each in review.chances()],
            "leads": leads if any(each is not None for each in leads) else None,
            "mistakes": [each.described() for each in review.mistakes],
        }


class Reviewer:
    """It makes the analyst for each game when the first record of that game comes."""

    def __init__(self, spec: Spec | None, simulations: int, rules: str | None) -> None:
        """With no `spec`, each game has its usual analyst. `rules` are for records with none."""
        if spec and not spec.analyses:
            raise UserError(f"{spec.name} cannot analyse. Give --player a network, or alphabeta.")
        self.skipped = Skipped()
        self._spec, self._effort, self._rules = spec, Effort(simulations), rules
        self._specs: dict[str, Spec] = {}
        self._analysts: dict[str, Analyst[Any]] = {}
        self._caveats: set[str] = set()

    def review(self, paths: Iterable[Path], folder: Path, meter: Meter) -> Iterator[Reviewed]:
        if folder.exists() and not folder.is_dir():
            raise UserError(f"{folder} is a file. Give --to a folder.")
        for name, number, record in readable_games(paths, self.skipped, excluding=folder):
            place = place_of(name, number)
            try:
                spec, game, analyst = self._analyst_for(record)
            except RecordError as error:
                self.skipped.note(place, error)
                continue
            folder.mkdir(parents=True, exist_ok=True)
            judged, terms = record.assuming(self._rules)
            review = spec.review(judged, arena_for(game), game.sides, self._effort.simulations)
            with meter(PurePosixPath(place).name) as tell:
                while not review.is_done:
                    review.advance(analyst)
                    tell(review.searched, len(review.boards))
            path = _free_path(folder, name, number, writer_for(game).suffix)
            write_file(path, review.written())
            yield Reviewed(name, number, judged, terms, game, review, path)

    def _analyst_for(self, record: Record) -> tuple[Spec, GameSettings, Analyst[Any]]:
        name = record.game["name"]
        if name not in self._specs:
            self._specs[name] = self._spec or parse(str(entry_for(name).usual_analyst))
        spec = self._specs[name]
        try:
            game = game_between([spec], name, record.game.get("size"))
        except (UserError, GameError) as error:
            raise RecordError("not for this player", str(error).rstrip(".")) from None
        if (caveat := spec.caveat(game)) and caveat not in self._caveats:
            self._caveats.add(caveat)
            logger.warning("%s", caveat)
        if name not in self._analysts:
            self._analysts[name] = spec.analyst(arena_for(game), self._effort)
        return spec, game, self._analysts[name]


def _free_path(folder: Path, name: str, number: int, suffix: str) -> Path:
    """Name a review after its file, and never write over another."""
    stem = re.sub(r"(?i)(\.(sgf|pgn)s?)?(\.\w{2,3})?$", "", PurePosixPath(name).name)
    stem = re.sub(r"[^\w .-]", "_", stem)[:LONGEST_STEM]
    if number > 1:
        stem += f"-game{number}"
    path, copies = folder / f"{stem}-review{suffix}", count(2)
    while path.exists():
        path = folder / f"{stem}-review-{next(copies)}{suffix}"
    return path
