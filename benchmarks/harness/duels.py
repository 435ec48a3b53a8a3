"""Matches between two players that a benchmark has made."""

import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from evaluator.ratings import ELO_PER_LOGIT, INTERVAL_DEVIATIONS
from nets.file import NetworkFile
from players.go.arena import GoArena
from players.matches.pairs import PairPlay
from players.matches.score import Score, paired_openings, play_match
from players.model import Model
from players.player import Player

SIZE, KOMI, OPENING_MOVES = 9, 7.5, 2
LANES, LANES_SEED = 32, 1  # not the openings of `duel`, so that what is tuned is not reported


def duel(first: Player, second: Player, games: int) -> dict[str, Any]:
    """Play 9x9 as `kosumi match` does. Give the first's points, and its lead in Elo."""
    arena, score = GoArena(SIZE, KOMI), Score((first.name, second.name))
    starts = paired_openings(arena, games, OPENING_MOVES, seed=0)
    with tempfile.TemporaryDirectory() as folder:
        play_match(arena, (first, second), score, starts, Path(folder), lambda _: None)
    return {key: score.facts()[key] for key in ("points", "games", "elo", "interval", "forfeits")}


def short_duel(
    first: NetworkFile, second: NetworkFile, games: int, simulations: int
) -> dict[str, float]:
    """Play many games at once, as the gate does. The error is half of a 95% interval."""
    ours, theirs = (Model(each.sections, simulations) for each in (first, second))
    pairs = PairPlay(ours, LANES, OPENING_MOVES, theirs)
    found = pairs.scores([first.weights, second.weights], range(games // 2), [LANES_SEED])
    points = 2 * float(np.sum([score for score in found if score is not None]))
    won, lost = points + 0.5, games - points + 0.5  # so that a clean sweep has a finite Elo
    error = INTERVAL_DEVIATIONS * ELO_PER_LOGIT * math.sqrt(1 / won + 1 / lost)
    elo = ELO_PER_LOGIT * math.log(won / lost)
    return {"points": points, "games": games, "elo": round(elo), "error": round(error)}
