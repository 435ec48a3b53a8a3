"""Putting any player on a ladder's scale."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from statistics import median
from typing import Any, NamedTuple

from board.registry import GameSettings
from evaluator.assessment import marks_of
from evaluator.ratings import Fit, Link, Placing, Player
from infra.errors import UserError
from nets.file import NetworkFile
from players.ladder.file import PLAYING_ERROR, Ladder, Rung, ladder_for
from players.ladder.games import LANES, RungGames
from players.names import Effort, NetworkSpec, Spec

VARIETY = 0.1  # one rung's style may suit a player by 150 Elo, so a rating uses several

Play = Callable[[Rung, int], float]
"""Plays so many games against a rung, and gives our points."""


class RatedRound(NamedTuple):
    """Some games against one rung, and where all the games so far put the player."""

    rung: Rung
    points: float
    games: int
    placing: Placing  # without the ladder's own error, which two players near each other share
    on_ladder: Placing  # with it


def rate(
    spec: Spec, game: GameSettings, choice: str, effort: Effort, games: int, is_batched: bool
) -> Iterator[tuple[RatedRound, dict[str, Any]]]:
    """Yield each round, with the rating so far as `rate --json` has it."""
    if not (ladder := ladder_for(game, choice)):
        raise UserError(
            f"There is no ladder for {game.title}. Name one with --ladder, or use `kosumi match`."
        )
    simulations = effort.simulations if isinstance(spec, NetworkSpec) else None
    if not is_batched:
        rounds = _one_by_one(ladder, spec, effort, simulations, games)
    elif isinstance(spec, NetworkSpec):
        rounds = _batched(ladder, spec.tuned(), effort.simulations, games)
    else:
        raise UserError(f"--batched is for networks, and {spec.name} is not one.")
    about = {"player": spec.name, "ladder": ladder.name, "simulations": simulations}
    marks = marks_of(ladder, effort.simulations)
    for played in rounds:
        yield played, about | played.on_ladder.to_json() | {"marks": marks}


def place_network(ladder: Ladder, file: NetworkFile, simulations: int, games: int) -> Placing:
    """Rate a network as the evaluator does, for a comparison with others on the same ladder."""
    *_, last = _batched(ladder, file, simulations, games)
    return last.placing


def _batched(
    ladder: Ladder, file: NetworkFile, simulations: int, games: int
) -> Iterator[RatedRound]:
    play = partial(RungGames(ladder).at_once, file, simulations)
    return _rounds(ladder, play, simulations, games, LANES, 0)


def _one_by_one(
    ladder: Ladder, spec: Spec, effort: Effort, simulations: int | None, games: int
) -> Iterator[RatedRound]:
    rungs = RungGames(ladder)
    with closing(spec.player(rungs.arena, effort)) as player:
        play = partial(rungs.one_by_one, player)
        for played in _rounds(ladder, play, simulations, games, 2, VARIETY):
            yield played._replace(on_ladder=played.on_ladder.widened(PLAYING_ERROR))


def _rounds(
    ladder: Ladder, play: Play, simulations: int | None, games: int, at_a_time: int, variety: float
) -> Iterator[RatedRound]:
    """Begin at the middle, and go to wherever the games so far point."""
    fixed: dict[Player, float] = {rung.name: rung.elo for rung in ladder.rungs}
    links, played, elo = list[Link](), Counter[str](), median(fixed.values())
    while (count := min(at_a_time, games - played.total())) > 0:
        rung = ladder.next_rung(elo, simulations, played, variety)
        links.append(Link(0, rung.name, points := play(rung, count), count))
        played[rung.name] += count
        total = sum(link.points for link in links)
        placing = Fit(links, fixed).placing(0).after(total, played.total())
        elo = placing.elo
        yield RatedRound(rung, points, count, placing, placing.widened(ladder.error_at(elo)))
