"""Stored games, laid out for the dashboard's viewer."""

from typing import Any

import numpy as np

from board.go import notation
from board.go.goban import Goban
from board.go.setup import Setup
from infra.envelope import unseal
from infra.records import from_shard, move_count, read_moves
from infra.run import Run
from infra.stubs.selfplay_pb2 import GameRecord
from kosumi.export import players_of, result_of

SHOWN_SHARES = 8
SMALLEST_SHARE = 0.01
MOST_SHARD_READS = 20


def self_play_games(run: Run, shard: int) -> list[GameRecord]:
    return from_shard(run.games.read_if_kept(shard) or b"")


def match_games(run: Run, network: int, purpose: str) -> list[GameRecord]:
    data = run.store.read(name := run.match_games_name(network, purpose))
    return from_shard(unseal(data, name)) if data else []


def nearest_shard(run: Run, start: int) -> tuple[int, list[GameRecord]]:
    """Look back a little from this shard for one with games, as a learner's first is empty."""
    for shard in range(start, max(-1, start - MOST_SHARD_READS), -1):
        if games := self_play_games(run, shard):
            return shard, games
    return start, []


def listing(record: GameRecord, is_match: bool) -> dict[str, Any]:
    players = players_of(record, is_match)
    return {"players": players, "result": result_of(record), "moves": move_count(record)}


def replay(record: GameRecord, size: int, is_match: bool) -> dict[str, Any]:
    """Give each position's stones, the move made from it, and what the search thought there."""
    setup, moves = Setup.parse(record.setup), read_moves(record)
    goban = Goban.begin(size, setup.komi, setup.black, setup.white, setup.to_play)
    ends = np.cumsum(moves.policy_sizes, dtype=int)[:-1]
    policies = zip(*(np.split(each, ends) for each in moves[-2:]), strict=True)
    positions = []
    for action, value, (actions, shares) in zip(
        moves.actions.tolist(), moves.root_values.tolist(), policies, strict=True
    ):
        ranked = sorted(zip(shares.tolist(), actions.tolist(), strict=True), reverse=True)
        shown = [(each, round(share, 3)) for share, each in ranked if share >= SMALLEST_SHARE]
        black = (1 + value * (1 - 2 * goban.to_play)) / 2
        positions.append(frame(goban) | {"shares": shown[:SHOWN_SHARES], "black": round(black, 3)})
        goban = goban.play(action)
    positions.append(frame(goban) | {"shares": [], "black": (1 + record.outcome) / 2})
    return listing(record, is_match) | {"size": size, "komi": setup.komi, "positions": positions}


def frame(goban: Goban) -> dict[str, Any]:
    last = goban.last and {
        "player": goban.last[0],
        "action": goban.last[1],
        "vertex": notation.vertex(goban.last[1], goban.size),
    }
    return {"stones": goban.diagram(), "to_play": goban.to_play, "last": last}
