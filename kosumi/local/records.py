"""`kosumi records`: what is understood of each game in some files, and why any is skipped."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from board.errors import RecordError
from board.records import reading
from board.records.example import Record
from infra.errors import UserError
from infra.text import counted, printable


def place_of(name: str, number: int) -> str:
    return name if number == 1 else f"{name}, game {number}"


def skipping(skipped: Counter[str]) -> str:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in skipped.most_common())
    return f", and skipped {skipped.total():,}: {reasons}" if skipped else ""


def games_in(
    paths: Iterable[Path], excluding: Path | None = None
) -> Iterator[tuple[str, int, Record | RecordError]]:
    """Read games for a command, which says so of any that is in doubt."""
    for name, number, game in reading.games_in(paths, excluding):
        if not isinstance(game, RecordError) and game.warning:
            print(printable(f"Warning: {place_of(name, number)}: {game.warning}."), file=sys.stderr)
        yield name, number, game


def show_records(paths: Iterable[Path], as_json: bool) -> None:
    read, skipped = 0, Counter[str]()
    for name, number, game in games_in(paths):
        place = place_of(name, number)
        if isinstance(game, RecordError):
            skipped[game.reason] += 1
            print(printable(f"Skipped {place}: {game}."), file=sys.stderr)
            continue
        read += 1
        placed = {"file": name, "game": number}
        print(json.dumps(placed | game.described()) if as_json else _line(place, game))
    total = f"Read {counted(read, 'game')}{skipping(skipped)}"
    if not read:
        raise UserError(f"{total}. Give SGF or PGN files, or folders or archives of them.")
    print(f"{total}.", file=sys.stderr if as_json else sys.stdout)


def _line(place: str, game: Record) -> str:
    moves, winner = (game.described()[key] for key in ("moves", "winner"))
    result = {None: "no winner", "draw": "a draw"}.get(winner, f"{winner} wins")
    return printable(f"{place}: {game.title()}, {counted(moves, 'move')}, {result}")
