"""`kosumi records`: what is understood of each game in some files, and why any is skipped."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from board.errors import RecordError
from board.go.sgf import Record, read_games
from infra.errors import UserError
from infra.text import printable
from kosumi.files import game_files
from kosumi.health import counted


def games_in(paths: Iterable[Path]) -> Iterator[tuple[str, int, Record | RecordError]]:
    """Yield each game's file, its number there, and the game or its fault."""
    for name, data in game_files(paths):
        games = [data] if isinstance(data, RecordError) else read_games(data)
        yield from ((name, number, game) for number, game in enumerate(games, start=1))


def show_records(paths: Iterable[Path], as_json: bool) -> None:
    read, skipped = 0, Counter[str]()
    for name, number, game in games_in(paths):
        place = name if number == 1 else f"{name}, game {number}"
        if isinstance(game, RecordError):
            skipped[game.reason] += 1
            print(printable(f"Skipped {place}: {game}."), file=sys.stderr)
            continue
        read += 1
        facts = _facts(game)
        print(
            json.dumps({"file": name, "game": number} | facts) if as_json else _line(place, facts)
        )
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in skipped.most_common())
    total = (
        f"Read {counted(read, 'game')}"
        + f", and skipped {skipped.total():,}: {reasons}" * bool(skipped)
    )
    if not read:
        raise UserError(f"{total}. Give SGF files of Go games, or folders or archives of them.")
    print(f"{total}.", file=sys.stderr if as_json else sys.stdout)


def _facts(game: Record) -> dict[str, Any]:
    line = game.end.line()
    return {
        "size": game.end.size,
        "komi": game.komi,
        "setup_stones": sum(map(bool, line[0].stones)),
        "moves": len(line) - 1,
        "winner": game.winner,
        "result": game.result,
        "black": game.players[0],
        "white": game.players[1],
    }


def _line(place: str, facts: dict[str, Any]) -> str:
    parts = [
        "{size}x{size}".format(**facts),
        "no komi given" if facts["komi"] is None else f"komi {facts['komi']:g}",
        *[counted(facts["setup_stones"], "setup stone")] * bool(facts["setup_stones"]),
        counted(facts["moves"], "move"),
        {None: "no winner", "draw": "a draw"}.get(facts["winner"], f"{facts['winner']} wins"),
    ]
    return printable(f"{place}: {', '.join(parts)}")
