"""A match between any two players."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field

from board import outside
from infra.errors import UserError
from kosumi.api.arguments import NUMBER, PATH, TEXT, WHOLE, Kind, allowed_code, expect, optional
from kosumi.api.games import Location, PlayedGame, replayed
from kosumi.api.networks import TrainedNetwork, check_simulations
from kosumi.api.positions import Position
from kosumi.api.precision import in_32_bits
from kosumi.operations.match import Contest
from players.names import Effort, game_between, parse

PLAYER = Kind((TrainedNetwork, *PATH.types), "a loaded network, or a PLAYER's name or path")


@dataclass(frozen=True)
class Match:
    """A finished match. The figures are the first player's, as in `kosumi match --json`."""

    players: list[str]
    games: int
    points: float
    wins: int
    draws: int
    losses: int
    elo: int | None  # None after a clean sweep
    interval: list[int | None]  # 95%
    distinct_games: int
    forfeits: list[str]
    records: list[PlayedGame] = field(repr=False)


@in_32_bits
def match(
    first: TrainedNetwork | Location,
    second: TrainedNetwork | Location,
    games: int = 20,
    *,
    simulations: int = 100,
    game: str | None = None,
    size: int | None = None,
    komi: float | None = None,
    rules: str | None = None,
    opening_moves: int = 2,
    seed: int = 0,
    allow: Iterable[str] = (),
) -> Match:
    """Play as `kosumi match` does. A player is a loaded network, or any PLAYER."""
    expect(PLAYER, first=first, second=second)
    expect(WHOLE, games=games, opening_moves=opening_moves, seed=seed)
    expect(optional(TEXT), game=game, rules=rules)
    expect(optional(WHOLE), size=size)
    expect(optional(NUMBER), komi=komi)
    check_simulations(simulations)
    if games < 1 or min(opening_moves, seed) < 0:
        raise UserError("games must be at least 1, and opening_moves and seed at least 0.")
    outside.allow(allowed_code(allow))
    specs = [
        each._spec if isinstance(each, TrainedNetwork) else parse(os.fspath(each))
        for each in (first, second)
    ]
    contest = Contest(specs, game_between(specs, game, size, komi, rules), rules)
    arena, records = contest.arena, []
    for end, ending, names in contest.play(Effort(simulations), games, opening_moves, seed):
        positions = replayed(Position(contest.game, arena, arena.first), arena.actions(end))
        records.append(PlayedGame(names, ending.result, round(2 * ending.points - 1), positions))
    return Match(**contest.score.to_json(), records=records)
