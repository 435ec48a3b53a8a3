"""A match of 9x9 Go between two players that a benchmark has made, as `kosumi match` plays it."""

import tempfile
from pathlib import Path
from typing import Any

from kosumi.match import Score, paired_openings, play_match
from players.go_arena import GoArena
from players.player import Player

SIZE, KOMI, OPENING_MOVES = 9, 7.5, 2


def duel(first: Player, second: Player, games: int) -> dict[str, Any]:
    """Give the first player's points, and its lead in Elo with a 95% interval."""
    arena, score = GoArena(SIZE, KOMI), Score((first.name, second.name))
    starts = paired_openings(arena, games, OPENING_MOVES, seed=0)
    with tempfile.TemporaryDirectory() as folder:
        play_match(arena, (first, second), score, starts, Path(folder), lambda _: None)
    return {key: score.facts()[key] for key in ("points", "games", "elo", "interval", "forfeits")}
