"""`kosumi match`: play the games, keep a record of each, and tell the score."""

import json
import sys
from contextlib import ExitStack, closing
from pathlib import Path

from board.registry import GameSettings, arena_for, writer_for
from infra.errors import UserError
from infra.text import write_file
from players.matches.loop import play_match
from players.matches.score import Score
from players.names import Effort, Spec


def match(
    specs: tuple[Spec, Spec],
    game: GameSettings,
    rules: str | None,
    effort: Effort,
    terms: tuple[int, int, int],
    folder: Path,
    as_json: bool,
) -> None:
    """`terms` are the number of games, the random moves that begin each, and their seed."""
    arena, suffix = arena_for(game).under(rules), writer_for(game).suffix
    games, opening_moves, seed = terms
    if folder.exists() and (not folder.is_dir() or any(folder.glob(f"[0-9]*{suffix}"))):
        raise UserError(f"{folder} is a file, or holds games already. Give --to a new folder.")
    for caveat in dict.fromkeys(filter(None, (spec.caveat(game) for spec in specs))):
        print(caveat, file=sys.stderr)
    score = Score([spec.name for spec in specs])
    with ExitStack() as stack:
        stack.callback(_tell_score, score, folder, as_json)  # after Ctrl-C too
        players = [
            stack.enter_context(closing(spec.player(arena, effort, 2 * seed + place)))
            for place, spec in enumerate(specs)
        ]
        outcomes = play_match(arena, players, games, opening_moves, seed)
        for number, (end, ending, names) in enumerate(outcomes, start=1):
            folder.mkdir(parents=True, exist_ok=True)
            write_file(folder / f"{number:04d}{suffix}", arena.written(end, ending, names))
            score.add(ending, actions := arena.actions(end))
            how = f"forfeit: {ending.forfeit}" if ending.forfeit else f"{len(actions)} moves"
            fate = {1.0: "wins", 0.0: "loses"}.get(score.points[-1], "draws")
            print(
                f"Game {number}: the first player {fate} as {game.sides[1 - number % 2]}, "
                f"{ending.result} ({how}). {sum(score.points):g} of {number}",
                file=sys.stderr if as_json else sys.stdout,
                flush=True,
            )


def _tell_score(score: Score, folder: Path, as_json: bool) -> None:
    if score.points and as_json:
        print(json.dumps(score.facts() | {"records": str(folder)}))
    elif score.points:
        print(f"\n{score.summary()}\nRecords: {folder}")
