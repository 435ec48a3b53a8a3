"""`kosumi records`: what is understood of each game in some files, and why any is skipped."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from board.chess import extra
from board.errors import RecordError
from board.go import sgf
from board.records.files import game_files
from infra.errors import UserError
from infra.text import decoded, printable
from kosumi.runs.health import counted

if TYPE_CHECKING:
    from board.chess import pgn

Record: TypeAlias = "sgf.Record | pgn.Record"
SNIFFED_BYTES = 1 << 16
FIRST_SIGN = re.compile(r'(?P<sgf>\(\s*;|\([A-Z]+\[)|\[\s*\w+\s+"|^\W*1\.\s*[a-hN]', re.MULTILINE)


def games_in(paths: Iterable[Path]) -> Iterator[tuple[str, int, "Record | RecordError"]]:
    """Yield each game's file, its number there, and the game or its fault."""
    last, number = None, 0
    for name, data in game_files(paths):
        number, last = number if name == last else 0, name
        for game in [data] if isinstance(data, RecordError) else _read(name, data):
            yield name, (number := number + 1), game


def _read(name: str, data: bytes) -> Iterator["Record | RecordError"]:
    """Go by the suffix, or else by whichever format's first sign comes first."""
    if suffix := re.search(r"\.(sgf|pgn)s?(\.\w{2,3})?$", name.lower()):
        is_pgn = suffix[1] == "pgn"
    else:
        sign = FIRST_SIGN.search(decoded(data[:SNIFFED_BYTES]))
        is_pgn = sign is not None and not sign["sgf"]
    if not is_pgn:
        return sgf.read_games(data)
    extra.require()
    from board.chess import pgn

    return pgn.read_games(data)


def place_of(name: str, number: int) -> str:
    return name if number == 1 else f"{name}, game {number}"


def skipping(skipped: Counter[str]) -> str:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in skipped.most_common())
    return f", and skipped {skipped.total():,}: {reasons}" if skipped else ""


def show_records(paths: Iterable[Path], as_json: bool) -> None:
    read, skipped = 0, Counter[str]()
    for name, number, game in games_in(paths):
        place = place_of(name, number)
        if isinstance(game, RecordError):
            skipped[game.reason] += 1
            print(printable(f"Skipped {place}: {game}."), file=sys.stderr)
            continue
        read += 1
        facts = _facts(game)
        print(
            json.dumps({"file": name, "game": number} | facts) if as_json else _line(place, facts)
        )
    total = f"Read {counted(read, 'game')}{skipping(skipped)}"
    if not read:
        raise UserError(f"{total}. Give SGF or PGN files, or folders or archives of them.")
    print(f"{total}.", file=sys.stderr if as_json else sys.stdout)


def _facts(game: Record) -> dict[str, Any]:
    told = {"winner": game.winner, "result": game.result}
    if not isinstance(game, sgf.Record):
        played = {"fen": game.end.root().fen(), "moves": len(game.end.move_stack)}
        return played | told | {"white": game.players[0], "black": game.players[1]}
    line = game.end.line()
    return {
        "size": game.end.size,
        "komi": game.komi,
        "setup_stones": sum(map(bool, line[0].stones)),
        "moves": len(line) - 1,
        **told,
        "black": game.players[0],
        "white": game.players[1],
    }


def _line(place: str, facts: dict[str, Any]) -> str:
    parts = [
        *(["chess"] if "fen" in facts else _go_setup(facts)),
        counted(facts["moves"], "move"),
        {None: "no winner", "draw": "a draw"}.get(facts["winner"], f"{facts['winner']} wins"),
    ]
    return printable(f"{place}: {', '.join(parts)}")


def _go_setup(facts: dict[str, Any]) -> list[str]:
    return [
        "{size}x{size}".format(**facts),
        "no komi given" if facts["komi"] is None else f"komi {facts['komi']:g}",
        *[counted(facts["setup_stones"], "setup stone")] * bool(facts["setup_stones"]),
    ]
