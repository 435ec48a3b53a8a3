"""Stored games, laid out for the dashboard's viewer."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from board.records.writer import RecordWriter
from infra.run.layout import Run
from infra.run.records import from_shard, move_count, read_moves, win_rates
from infra.store.envelope import unseal
from infra.stubs.selfplay_pb2 import GameRecord
from kosumi.runs.export import players_of, result_of

SHOWN_SHARES = 8
SMALLEST_SHARE = 0.01
MOST_SHARD_READS = 20


def self_play_games(run: Run, shard: int) -> list[GameRecord]:
    return from_shard(run.games.read_if_kept(shard) or b"")


def match_games(run: Run, network: int, purpose: str) -> list[GameRecord]:
    data = run.store.read(name := run.match_games_name(network, purpose))
    return from_shard(unseal(data, name)) if data else []


def nearest_shard(run: Run, start: int) -> tuple[int, list[GameRecord]]:
    """A learner's first shard is empty, and retention takes the oldest, so look both ways."""

    def nearby() -> Iterator[int]:
        yield from range(start, max(-1, start - MOST_SHARD_READS), -1)
        yield from run.games.numbers(start + 1)[:MOST_SHARD_READS]

    for shard in nearby():
        if games := self_play_games(run, shard):
            return shard, games
    return start, []


def opening_moves(run: Run, network: int, purpose: str) -> int:
    """Count the random moves that began a match's games, by the recipe that it was played under."""
    matches = run.standings().totals.matches
    revisions = (
        each.revision for each in matches if (each.network, each.purpose) == (network, purpose)
    )
    return run.revision(next(revisions, None)).recipe.evaluator.opening_moves


def listing(record: GameRecord, writer: RecordWriter, is_match: bool) -> dict[str, Any]:
    told = {"players": players_of(record, is_match), "result": result_of(record, writer)}
    return told | {"moves": move_count(record), "rules": record.rules}


def replay(
    record: GameRecord, writer: RecordWriter, first: str, opening: int | None
) -> dict[str, Any]:
    """Give each position, and what the search thought there. Chances go by the `first` side.

    A match's game has an `opening`, of so many random moves.
    """
    moves = read_moves(record)
    *positions, end = writer.frames(record.setup, moves.actions.tolist())
    ends = np.cumsum(moves.policy_sizes, dtype=int)[:-1]
    policies = zip(*(np.split(each, ends) for each in moves[-2:]), strict=True)
    steps = zip(positions, moves.actions.tolist(), win_rates(record), policies, strict=True)
    for position, played, chance, (actions, shares) in steps:
        ranked = sorted(zip(shares.tolist(), actions.tolist(), strict=True), reverse=True)
        shown = {each: share for share, each in ranked[:SHOWN_SHARES] if share >= SMALLEST_SHARE}
        shown[played] = float(shares[actions == played].sum())
        position["shares"] = [(action, round(share, 3)) for action, share in shown.items()]
        if position["to_play"] is not None:
            position[first] = round(1 - chance if position["to_play"] else chance, 3)
    positions.append(end | {"shares": [], first: (1 + record.outcome) / 2})
    about = listing(record, writer, opening is not None) | writer.about(record.setup)
    return about | {"positions": positions, "random_moves": opening or 0}
