"""`kosumi match`: any two players, from paired openings."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from board.chess.settings import ChessSettings
from board.go.settings import GoSettings
from board.registry import BUNDLED, AnyGameSettings
from evaluator.ratings import ELO_PER_LOGIT, INTERVAL_DEVIATIONS
from infra.errors import UserError
from infra.run.sections import read_game
from players.matches.arena import Arena, Contestant, Ended, cannot_play
from players.names import OUTSIDE, RANDOM, UCT, is_network, network_named

MOST_DRAWS_OF_AN_OPENING = 20  # to find one that has not been played


@dataclass
class Score:
    names: Sequence[str]
    points: list[float] = field(default_factory=list)  # the first player's, in each game
    forfeits: list[str] = field(default_factory=list)
    distinct: set[tuple[int, bytes]] = field(default_factory=set)

    def add(self, outcome: Ended, side: int) -> None:
        self.points.append(abs(side - outcome.first_points))
        self.distinct.add((side, str(outcome.moves).encode()))
        if outcome.forfeit:
            self.forfeits.append(outcome.forfeit)

    def facts(self) -> dict[str, Any]:
        """An Elo is None where it has no bound, as after a clean sweep."""
        games, points = len(self.points), sum(self.points)
        share = points / max(games, 1)
        # A game that is played again is no new evidence.
        low, high = wilson(share, max(len(self.distinct), 1))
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


def game_between(
    names: Sequence[str], game: str | None, size: int | None, komi: float | None
) -> AnyGameSettings:
    """Take the game from the command line, or else from a network, or else from an engine."""
    if game not in (None, *BUNDLED):
        raise UserError(f"--game takes {' or '.join(BUNDLED)}, not {game}.")
    games = {name: read_game(network_named(name).sections) for name in filter(is_network, names)}
    for name in names:
        if name not in games and name != RANDOM:
            games.setdefault(
                name, GoSettings() if name.startswith((OUTSIDE, UCT)) else ChessSettings()
            )
    chosen = next((each for each in games.values() if game in (None, each.name)), None)
    chosen = chosen or BUNDLED[game or "go"]()
    if isinstance(chosen, GoSettings):
        chosen = replace(
            chosen, size=size or chosen.size, komi=chosen.komi if komi is None else komi
        )
    elif size or komi is not None:
        raise UserError(f"--size and --komi are for Go, and this match is of {chosen.title}.")
    for name, each in games.items():
        if each.name != chosen.name:
            raise cannot_play(name, chosen.title)
        if isinstance(each, GoSettings) and is_network(name) and each.rules != chosen.sizes.rules:
            asked = chosen.sizes.rules.removeprefix("go-")
            raise UserError(f"{name} plays only {each.size}x{each.size}, not {asked}.")
    return chosen


def play_match(
    arena: Arena[Any],
    players: Sequence[Contestant],
    score: Score,
    starts: Sequence[Any],
    folder: Path,
    say: Callable[[str], None],
) -> None:
    """Play one game from each start, the first player taking each side in turn."""
    for number, start in enumerate(starts, start=1):
        side = 1 - number % 2
        first, second = players[side], players[1 - side]
        outcome = arena.play((first, second), start)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number:04d}{arena.suffix}").write_bytes(
            outcome.written((first.name, second.name))
        )
        score.add(outcome, side)
        ending = f"forfeit: {outcome.forfeit}" if outcome.forfeit else f"{len(outcome.moves)} moves"
        verdict = {1.0: "wins", 0.0: "loses"}.get(score.points[-1], "draws")
        say(
            f"Game {number}: the first player {verdict} as {arena.sides[side]}, "
            f"{outcome.result} ({ending}). {sum(score.points):g} of {number}"
        )


def paired_openings(arena: Arena[Any], games: int, moves: int, seed: int) -> list[Any]:
    starts = []
    seen = set()
    for pair in range(math.ceil(games / 2)):
        for attempt in range(MOST_DRAWS_OF_AN_OPENING):
            start, identity = arena.opening(moves, (seed, pair, attempt))
            if identity not in seen:
                break
        seen.add(identity)
        starts += [start, start]
    return starts[:games]


def check_folder(folder: Path, suffix: str = ".sgf") -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.glob(f"[0-9]*{suffix}"))):
        raise UserError(f"{folder} is a file, or holds games already. Give --to a new folder.")


def wilson(share: float, games: int) -> tuple[float, float]:
    """Give the 95% interval of a share of the points."""
    weight = INTERVAL_DEVIATIONS**2 / games
    spread = math.sqrt(weight * share * (1 - share) + weight**2 / 4)
    low, high = ((share + weight / 2 + way * spread) / (1 + weight) for way in (-1, 1))
    return low if share > 0 else 0, high if share < 1 else 1


def _elo(share: float) -> int | None:
    return round(ELO_PER_LOGIT * math.log(share / (1 - share))) if 0 < share < 1 else None
