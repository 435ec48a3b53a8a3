"""Matches between two players that a benchmark has made."""

import math
from typing import Any

import numpy as np

from board.go.arena import GoArena
from board.go.goban import Goban
from nets.file import NetworkFile
from players.matches.batched_player import batched_player_for
from players.matches.loop import play_match
from players.matches.pairs import PairPlay
from players.matches.score import (
    ELO_PER_LOGIT,
    INTERVAL_DEVIATIONS,
    Score,
)
from players.names import Effort, parse
from players.player import Player

SIZE, KOMI, OPENING_MOVES = 9, 7.5, 2
ARENA = GoArena(SIZE, KOMI)
LANES, LANES_SEED = 32, 1  # not the openings of `duel`, so that what is tuned is not reported


def player(name: str, simulations: int = 0, seed: int = 0) -> Player[Goban]:
    return parse(name).player(ARENA, Effort(simulations), seed)


def duel(first: Player[Goban], second: Player[Goban], games: int) -> dict[str, Any]:
    """Play 9x9 as `kosumi match` does. Give the first's points, and its lead in Elo."""
    score = Score((first.name, second.name))
    for end, ending, _ in play_match(ARENA, (first, second), games, OPENING_MOVES, seed=0):
        score.add(ending, ARENA.actions(end))
    return {key: score.to_json()[key] for key in ("points", "games", "elo", "interval", "forfeits")}


def short_duel(
    first: NetworkFile, second: NetworkFile, games: int, simulations: int
) -> dict[str, float]:
    """Play many games at once, as the gate does. The error is half of a 95% interval."""
    sides = [batched_player_for(each.recipe, simulations) for each in (first, second)]
    pairs = PairPlay(sides, LANES, OPENING_MOVES)
    found = pairs.scores([first.weights, second.weights], range(games // 2), [LANES_SEED])
    points = 2 * float(np.sum([score for score in found if score is not None]))
    won, lost = points + 0.5, games - points + 0.5  # so that a clean sweep has a finite Elo
    error = INTERVAL_DEVIATIONS * ELO_PER_LOGIT * math.sqrt(1 / won + 1 / lost)
    elo = ELO_PER_LOGIT * math.log(won / lost)
    return {"points": points, "games": games, "elo": round(elo), "error": round(error)}
