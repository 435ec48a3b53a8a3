"""`kosumi rate`: put any player on a ladder's scale."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from statistics import median
from typing import Any

from board.registry import GameSettings
from evaluator.strength import marks_of, ranks, standing, written
from infra.errors import UserError
from infra.text import counted, printable
from nets.file import NetworkFile
from players.ladder.file import Ladder, Rung, ladder_for
from players.ladder.games import LANES, RungGames
from players.ladder.placing import Placing, Row, place
from players.names import Effort, NetworkSpec, Spec

Play = Callable[[Rung, int], float]
"""Plays so many games against a rung, and gives our points."""


def climb(ladder: Ladder, play: Play, games: int, at_a_time: int) -> Iterator[tuple[str, Placing]]:
    """Begin at the middle, and go to wherever the games so far point. Yield news of each round."""
    rows, middle = list[Row](), median(rung.elo for rung in ladder.rungs)
    for played in range(0, games, at_a_time):
        rung, count = ladder.next_rung(rows, middle), min(at_a_time, games - played)
        rows.append((rung.elo, points := play(rung, count), count))
        yield f"{points:g} of {count} against {rung.name} (Elo {rung.elo:,.0f})", place(rows)


def climb_at_once(
    ladder: Ladder, file: NetworkFile, simulations: int, games: int
) -> Iterator[tuple[str, Placing]]:
    """Rate a network as the evaluator does."""
    rungs = RungGames(ladder)
    return climb(ladder, lambda *terms: rungs.at_once(file, simulations, *terms), games, LANES)


def rate(
    spec: Spec,
    game: GameSettings,
    choice: str,
    effort: Effort,
    games: int,
    is_batched: bool,
    as_json: bool,
) -> None:
    if not (ladder := ladder_for(game, choice)):
        raise UserError(
            f"There is no ladder for {game.title}. Name one with --ladder, or use `kosumi match`."
        )
    if caveat := spec.caveat(game):
        print(caveat, file=sys.stderr)
    found: dict[str, Any] = {}
    with ExitStack() as stack:
        stack.callback(_tell, found, is_batched, as_json)  # after Ctrl-C too
        if not is_batched:
            rungs = RungGames(ladder)
            player = stack.enter_context(closing(spec.player(rungs.arena, effort)))
            rounds = climb(ladder, lambda *terms: rungs.one_by_one(player, *terms), games, 2)
        elif isinstance(spec, NetworkSpec):
            rounds = climb_at_once(ladder, spec.tuned(), effort.simulations, games)
        else:
            raise UserError(f"--batched is for networks, and {spec.name} is not one.")
        simulations = effort.simulations if isinstance(spec, NetworkSpec) else None
        about = {"player": spec.name, "ladder": ladder.name, "simulations": simulations}
        for news, placing in rounds:
            found.update(about | placing.facts(), marks=marks_of(ladder, effort.simulations))
            line = f"{news}: {written(found)} after {placing.games}"
            print(printable(line), file=sys.stderr if as_json else sys.stdout, flush=True)


def _tell(found: dict[str, Any], is_batched: bool, as_json: bool) -> None:
    if found and as_json:
        print(json.dumps(found))
    elif found:
        search = found["simulations"] and f", at {counted(found['simulations'], 'simulation')}"
        lines = [f"{found['player']} is {written(found)} Elo on {found['ladder']}{search or ''}."]
        if marks := found["marks"]:
            lines.append(
                f"On this scale {standing(marks, 'elo' if is_batched else 'playing_elo')}."
            )
        if not found["bound"]:
            lines += [f"That is {each}." for each in ranks(found["elo"], marks)]
        print("", *map(printable, lines), sep="\n")
