"""`kosumi analyse`: review each game in some files, and write it out again with the findings."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any

from board.errors import GameError, RecordError
from board.records.example import Record
from board.registry import GameSettings, arena_for, writer_for
from infra.errors import UserError
from infra.text import counted, printable, write_file
from kosumi.local.bar import bar
from kosumi.local.records import games_in, place_of, skipping
from players.analyst import Analyst
from players.names import USUAL_ANALYSTS, Effort, Spec, game_between, parse
from players.review import Review

TOLD_MISTAKES = 3
LONGEST_STEM = 50  # characters, of up to four bytes


class Reviewers:
    """The analyst for each game, made when its first record comes."""

    def __init__(self, spec: Spec | None, simulations: int) -> None:
        if spec and not spec.analyses:
            raise UserError(f"{spec.name} can only move. Give --player a network, or alphabeta.")
        self._spec, self._effort = spec, Effort(simulations)
        self._specs: dict[str, Spec] = {}
        self._analysts: dict[str, Analyst[Any]] = {}
        self._warned: set[str | None] = {None}

    def of(self, record: Record) -> tuple[Spec, GameSettings, Analyst[Any]]:
        name = record.game["name"]
        spec = self._specs[name] = (
            self._spec or self._specs.get(name) or parse(USUAL_ANALYSTS[name])
        )
        try:
            game = game_between([spec], name, record.game.get("size"))
        except (UserError, GameError) as error:
            raise RecordError("not for this player", str(error).rstrip(".")) from None
        if (caveat := spec.caveat(game)) not in self._warned:
            self._warned.add(caveat)
            print(caveat, file=sys.stderr)
        if name not in self._analysts:
            self._analysts[name] = spec.analyst(arena_for(game), self._effort)
        return spec, game, self._analysts[name]


def analyse(
    paths: Iterable[Path],
    spec: Spec | None,
    simulations: int,
    rules: str | None,
    folder: Path,
    as_json: bool,
) -> None:
    """`rules` are for the records that name none."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Give --to a folder.")
    reviewers, done, skipped = Reviewers(spec, simulations), 0, Counter[str]()
    for name, number, record in games_in(paths, excluding=folder):
        place = printable(place_of(name, number))
        try:
            if isinstance(record, RecordError):
                raise record
            reviewer, game, analyst = reviewers.of(record)
        except RecordError as error:
            skipped[error.reason] += 1
            print(printable(f"Skipped {place}: {error}."), file=sys.stderr)
            continue
        folder.mkdir(parents=True, exist_ok=True)
        judged, terms = record.assuming(rules)
        review = Review(judged, arena_for(game), game.sides)
        with bar(PurePosixPath(place).name) as tell:
            while not review.is_done:
                review.advance(analyst, reviewer.limits(simulations))
                tell(len(review.assessments), len(review.boards))
        path = _save(folder, name, number, writer_for(game).suffix, review.written())
        placed = {"file": name, "game": number, "review": str(path)} | judged.described()
        told = f"{place}: {counted(review.length, 'move')}. {terms} Wrote {path}"
        print(
            json.dumps(placed | _facts(review)) if as_json else _text(told, review, game),
            flush=True,
        )
        done += 1
    total = f"Reviewed {counted(done, 'game')}{skipping(skipped)}"
    if not done:
        raise UserError(f"{total}. Give SGF or PGN files, or folders or archives of them.")
    print(f"{total}.", file=sys.stderr if as_json else sys.stdout)


def _save(folder: Path, name: str, number: int, suffix: str, data: bytes) -> Path:
    """Name it after its file, and never write over another."""
    stem = re.sub(r"(?i)(\.(sgf|pgn)s?)?(\.\w{2,3})?$", "", PurePosixPath(name).name)
    stem = re.sub(r"[^\w .-]", "_", stem)[:LONGEST_STEM] + f"-game{number}" * (number > 1)
    names = (f"{stem}-review{f'-{copy}' * (copy > 1)}{suffix}" for copy in count(1))
    path = next(folder / each for each in names if not (folder / each).exists())
    write_file(path, data)
    return path


def _facts(review: Review) -> dict[str, Any]:
    leads = [each.lead and round(each.lead, 1) for each in review.assessments]
    return {
        "chances": [round(each, 4) for each in review.chances()],
        "leads": leads if any(each is not None for each in leads) else None,
        "mistakes": [each.described() for each in review.mistakes],
    }


def _text(heading: str, review: Review, game: GameSettings) -> str:
    lines = [heading]
    for player, side in enumerate(game.sides):
        own = [each for each in review.mistakes if each.player == player]
        lines.append(f"  {side}: {counted(len(own), 'mistake')}")
        lines += (
            f"    {each.number} {each.played} loses {each.loss()}. {each.better} is better."
            for each in own[:TOLD_MISTAKES]
        )
    return "\n".join(map(printable, lines))
