"""`kosumi match`: any two players, from paired openings."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from board.go import notation
from board.go.goban import Goban
from evaluator.ratings import ELO_PER_LOGIT, INTERVAL_DEVIATIONS
from infra.errors import UserError
from players.player import Player
from players.referee import Outcome, opening, play_game

MOST_DRAWS_OF_AN_OPENING = 20  # to find one that has not been played


@dataclass
class Score:
    names: Sequence[str]
    points: list[float] = field(default_factory=list)  # the first player's, in each game
    forfeits: list[str] = field(default_factory=list)
    distinct: set[tuple[int, bytes]] = field(default_factory=set)

    def add(self, outcome: Outcome, side: int) -> None:
        self.points.append(abs(side - outcome.black_points))
        self.distinct.add((side, str(outcome.end.moves()).encode()))
        if outcome.forfeit:
            self.forfeits.append(outcome.forfeit)

    def facts(self) -> dict[str, Any]:
        """An Elo is None where it has no bound, as after a clean sweep."""
        games, points = len(self.points), sum(self.points)
        share = points / max(games, 1)
        # A game that is played again is no new evidence.
        low, high = _wilson(share, max(len(self.distinct), 1))
        return {
            "players": list(self.names),
            "games": games,
            "points": points,
            "wins": self.points.count(1),
            "draws": self.points.count(0.5),
            "losses": self.points.count(0),
            "elo": _elo(share),
            "interval": [_elo(low), _elo(high)],
            "distinct_games": len(self.distinct),
            "forfeits": self.forfeits,
        }

    def summary(self) -> str:
        facts = self.facts()
        (low, high), games = facts["interval"], facts["games"]
        if low is None:
            elo = f"below {high:+}, with 95% confidence"
        elif high is None:
            elo = f"above {low:+}, with 95% confidence"
        else:
            elo = f"{facts['elo']:+} (95% interval {low:+} to {high:+})"
        return "\n".join(
            [
                f"{self.names[0]} scores {facts['points']:g} of {games} against {self.names[1]}",
                "Won {wins}, drew {draws}, lost {losses}".format(**facts)
                + f"; forfeits: {len(self.forfeits)}" * bool(self.forfeits),
                f"Elo difference: {elo}",
                f"Distinct games: {facts['distinct_games']} of {games}",
            ]
        )


def play_match(
    players: Sequence[Player],
    score: Score,
    starts: Sequence[Goban],
    folder: Path,
    say: Callable[[str], None],
) -> None:
    """Play one game from each start, the first player taking Black and White in turn."""
    for number, start in enumerate(starts, start=1):
        side = 1 - number % 2
        black, white = players[side], players[1 - side]
        outcome = play_game((black, white), start)
        facts = {"PB": black.name, "PW": white.name, "RE": outcome.result}
        facts |= {"GC": outcome.forfeit} if outcome.forfeit else {}
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number:04d}.sgf").write_bytes(notation.goban_to_sgf(outcome.end, facts))
        score.add(outcome, side)
        ending = (
            f"forfeit: {outcome.forfeit}"
            if outcome.forfeit
            else f"{len(outcome.end.moves())} moves"
        )
        verdict = {1.0: "wins", 0.0: "loses"}.get(score.points[-1], "draws")
        say(
            f"Game {number}: the first player {verdict} as {('Black', 'White')[side]}, "
            f"{outcome.result} ({ending}). {sum(score.points):g} of {number}"
        )


def paired_openings(empty: Goban, games: int, moves: int, seed: int) -> list[Goban]:
    starts: list[Goban] = []
    seen = set()
    for pair in range(math.ceil(games / 2)):
        for attempt in range(MOST_DRAWS_OF_AN_OPENING):
            if (start := opening(empty, moves, (seed, pair, attempt))).stones not in seen:
                break
        seen.add(start.stones)
        starts += [start, start]
    return starts[:games]


def check_folder(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[0-9]*.sgf"))):
        raise UserError(f"{folder} is a file, or holds games already. Give --to a new folder.")


def _wilson(share: float, games: int) -> tuple[float, float]:
    weight = INTERVAL_DEVIATIONS**2 / games
    spread = math.sqrt(weight * share * (1 - share) + weight**2 / 4)
    low, high = ((share + weight / 2 + way * spread) / (1 + weight) for way in (-1, 1))
    return low if share > 0 else 0, high if share < 1 else 1


def _elo(share: float) -> int | None:
    return round(ELO_PER_LOGIT * math.log(share / (1 - share))) if 0 < share < 1 else None
