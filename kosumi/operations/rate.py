"""Putting any player on a ladder's scale."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from statistics import median
from typing import Any, NamedTuple

from board.registry import GameSettings
from evaluator.strength import marks_of
from infra.errors import UserError
from nets.file import NetworkFile
from players.ladder.file import Ladder, Rung, ladder_for
from players.ladder.games import LANES, RungGames
from players.ladder.placing import Placing, Row, place
from players.names import Effort, NetworkSpec, Spec

Play = Callable[[Rung, int], float]
"""Plays so many games against a rung, and gives our points."""


class RatedRound(NamedTuple):
    """Some games against one rung, and where all the games so far put the player."""

    rung: Rung
    points: float
    games: int
    placing: Placing


def rate(
    spec: Spec, game: GameSettings, choice: str, effort: Effort, games: int, is_batched: bool
) -> Iterator[tuple[RatedRound, dict[str, Any]]]:
    """Yield each round, with the rating so far as `rate --json` has it."""
    if not (ladder := ladder_for(game, choice)):
        raise UserError(
            f"There is no ladder for {game.title}. Name one with --ladder, or use `kosumi match`."
        )
    if not is_batched:
        rounds = _one_by_one(ladder, spec, effort, games)
    elif isinstance(spec, NetworkSpec):
        rounds = batched_rounds(ladder, spec.tuned(), effort.simulations, games)
    else:
        raise UserError(f"--batched is for networks, and {spec.name} is not one.")
    simulations = effort.simulations if isinstance(spec, NetworkSpec) else None
    about = {"player": spec.name, "ladder": ladder.name, "simulations": simulations}
    marks = marks_of(ladder, effort.simulations)
    for played in rounds:
        yield played, about | played.placing.to_json() | {"marks": marks}


def batched_rounds(
    ladder: Ladder, file: NetworkFile, simulations: int, games: int
) -> Iterator[RatedRound]:
    """Rate a network as the evaluator does."""
    return _rounds(ladder, partial(RungGames(ladder).at_once, file, simulations), games, LANES)


def place_network(ladder: Ladder, file: NetworkFile, simulations: int, games: int) -> Placing:
    *_, last = batched_rounds(ladder, file, simulations, games)
    return last.placing


def _one_by_one(ladder: Ladder, spec: Spec, effort: Effort, games: int) -> Iterator[RatedRound]:
    rungs = RungGames(ladder)
    with closing(spec.player(rungs.arena, effort)) as player:
        yield from _rounds(ladder, partial(rungs.one_by_one, player), games, 2)


def _rounds(ladder: Ladder, play: Play, games: int, at_a_time: int) -> Iterator[RatedRound]:
    """Begin at the middle, and go to wherever the games so far point."""
    rows, middle = list[Row](), median(rung.elo for rung in ladder.rungs)
    for played in range(0, games, at_a_time):
        rung, count = ladder.next_rung(rows, middle), min(at_a_time, games - played)
        points = play(rung, count)
        rows.append((rung.elo, points, count))
        yield RatedRound(rung, points, count, place(rows))
