"""Fit the classical engine's evaluation, and write search/alphabeta/evaluation/weights.toml.

    python -m benchmarks.learning.fit_evaluation GAMES.pgn.gz...

It starts from the beginner's count of 1, 3, 3, 5 and 9, and zero for other terms. The first fit
is to the results of the given games. Each later one is to games of the engine against itself, from
those games' openings, where a position's target blends the search's later scores with the result.
A fit minimises the cross-entropy of a logistic curve of the evaluation, over quiet positions.
"""

import argparse
import gzip
import random
from collections.abc import Iterator
from pathlib import Path

import chess
import chess.pgn
import numpy as np
import scipy.sparse
from scipy.special import expit

from board.chess.bitboards.boards import load
from board.chess.bitboards.compiler import entry_point
from board.chess.bitboards.geometry import KINDS, KING, KNIGHT, SIDE
from board.chess.bitboards.position import BitboardPosition, occupied_in
from board.chess.bitboards.structs import Array
from search.alphabeta.engine import AlphaBeta, EngineLimits
from search.alphabeta.evaluation import terms
from search.alphabeta.evaluation.exchanges import WORTH
from search.alphabeta.evaluation.tapered import OPENING_FORCE, balance, force

CENTIPAWNS_PER_LOGIT = 170
SIZE_CENTIPAWNS, STAGE_CENTIPAWNS, BEND_CENTIPAWNS = 15, 15, 5
MATERIAL_LOOSENESS = 6
STEPS, DAMPING, SAMPLED_EVERY = 12, 0.6, 11
NODES = 2_000
FORESIGHT = 0.85  # the share of a position's target that comes from the next one's
DECIDED = 900
LONGEST_GAME = 220
OPENING_PLIES = 6, 50
ROUNDS_KEPT = 2
LANE_BITS, LANES = 10, 6
RESULTS = {"1-0": 1.0, "1/2-1/2": 0.5, "0-1": 0.0}
HEADER = "# In centipawns, from benchmarks/learning/fit_evaluation.py. terms.py has the terms."

Example = tuple[chess.Board, float]  # and White's expected score


@entry_point
def _balances(
    positions: list[BitboardPosition], weights: Array, sums: Array, forces: Array
) -> None:
    for index in range(len(positions)):
        sums[index] = balance(positions[index], weights)
        forces[index] = force(positions[index], occupied_in(positions[index]))


def design(boards: list[chess.Board]) -> scipy.sparse.csr_array:
    """Read off how often each term applies, by weights that give several terms a few bits each."""
    positions = np.zeros(len(boards), BitboardPosition.layout()).view(np.recarray)
    for board, position in zip(boards, positions, strict=True):
        load(board, position)
    counts = np.zeros((terms.TERMS, len(boards)), np.int16)
    sums, forces = np.zeros((2, len(boards)), np.int64)
    for first in range(0, terms.TERMS, LANES):
        lanes = np.arange(first, min(first + LANES, terms.TERMS))
        weights = np.zeros(terms.TERMS, np.int64)
        weights[lanes] = 1 << LANE_BITS * (lanes - first)
        _balances(np.asarray(positions), weights, sums, forces)  # type: ignore[arg-type]
        for term in lanes:
            rest = (sums + (1 << LANE_BITS - 1)) >> LANE_BITS
            counts[term], sums = sums - (rest << LANE_BITS), rest
    phase = np.minimum(forces / OPENING_FORCE, 1)[:, None]
    sparse = scipy.sparse.csr_array(counts.T)
    return scipy.sparse.hstack([sparse * phase, sparse * (1 - phase)], format="csr")


def prior() -> tuple[Array, Array]:
    """Return the weights expected, and a matrix whose rows should each be small on the change.

    A weight should be near its start, near its fellow in the other stage, and in line with its
    neighbours where a term is a table.
    """
    mean, unit = np.zeros(terms.TERMS), np.eye(terms.TERMS)
    mean[terms.MATERIAL : terms.MATERIAL + KING] = WORTH[:KING]
    looseness = np.where(mean > 0, MATERIAL_LOOSENESS, 1)[:, None]
    tables = [(terms.RANK + kind * SIDE, SIDE) for kind in range(KNIGHT, KINDS)]
    tables += [(terms.FILE + kind * terms.WING, terms.WING) for kind in range(KINDS)]
    by_pawn_rank = terms.RANK + SIDE, terms.SUPPORTED, terms.ABREAST, terms.PASSED
    tables += [(first + 1, SIDE - 2) for first in (*by_pawn_rank, terms.PASSED_FREE)]
    bends = np.vstack([np.diff(unit[first : first + size], 2, axis=0) for first, size in tables])
    rows = [
        np.kron(np.eye(2), unit / looseness / SIZE_CENTIPAWNS),
        np.kron([[1, -1]], unit / looseness / STAGE_CENTIPAWNS),
        np.kron(np.eye(2), bends / BEND_CENTIPAWNS),
    ]
    return np.tile(mean, 2), np.vstack(rows)


def fit(features: scipy.sparse.csr_array, targets: Array, firmness: float) -> Array:
    """By Newton's method, with the curvature of a sample of the positions."""
    mean, rows = prior()
    weights, pull = mean, firmness * rows.T @ rows
    sample = features[::SAMPLED_EVERY].toarray() / CENTIPAWNS_PER_LOGIT
    for _ in range(STEPS):
        expected = expit(features @ weights / CENTIPAWNS_PER_LOGIT)
        slope = features.T @ (expected - targets) / CENTIPAWNS_PER_LOGIT + pull @ (weights - mean)
        spread = (expected * (1 - expected))[::SAMPLED_EVERY, None] * SAMPLED_EVERY
        weights = weights - np.linalg.solve(sample.T @ (sample * spread) + pull, slope) * DAMPING
    return np.round(weights).astype(int).reshape(2, -1)


def is_quiet(board: chess.Board, move: chess.Move) -> bool:
    is_noisy = board.is_check() or board.is_capture(move) or move.promotion
    return not is_noisy and all(board.pawns & side for side in board.occupied_co)


def games_in(paths: list[Path]) -> Iterator[chess.pgn.Game]:
    for path in paths:
        with gzip.open(path, "rt", errors="replace") as file:
            while game := chess.pgn.read_game(file):
                if game.headers["Result"] in RESULTS and not game.errors and not game.is_end():
                    yield game


def recorded(game: chess.pgn.Game) -> Iterator[Example]:
    board = game.board()
    for move in game.mainline_moves():
        if is_quiet(board, move):
            yield board.copy(stack=False), RESULTS[game.headers["Result"]]
        board.push(move)


def self_played(engine: AlphaBeta, board: chess.Board) -> Iterator[Example]:
    seen: list[tuple[chess.Board, chess.Move, float]] = []
    while not board.is_game_over() and not board.is_repetition() and len(seen) < LONGEST_GAME:
        report = engine.think(board, EngineLimits(nodes=NODES))
        score = report.score if board.turn else -report.score
        seen.append((board.copy(stack=False), report.line[0], expit(score / CENTIPAWNS_PER_LOGIT)))
        if abs(score) > DECIDED or board.halfmove_clock > LONGEST_GAME // 8:
            break
        board.push(report.line[0])
    target = RESULTS.get(board.result(claim_draw=True), seen[-1][2] if seen else 0.5)
    for position, move, expected in reversed(seen):
        target = FORESIGHT * target + (1 - FORESIGHT) * expected
        if is_quiet(position, move):
            yield position, target


def opening(game: chess.pgn.Game, chance: random.Random) -> chess.Board:
    """A random move at the end makes each one new, and often unbalances the material."""
    board = game.board()
    for move in list(game.mainline_moves())[: chance.randint(*OPENING_PLIES)]:
        board.push(move)
    if moves := list(board.legal_moves):
        board.push(chance.choice(moves))
    return board


def text_of(weights: Array) -> str:
    lines = [HEADER]
    for stage, values in zip(("middlegame", "endgame"), weights, strict=True):
        parts = np.split(values, np.cumsum(list(terms.SIZES.values())))
        lines.append(f"\n[{stage}]")
        for name, part in zip(terms.SIZES, parts, strict=False):
            if name in ("rank", "file"):
                rows = [f"    {str(row)[1:-1]}," for row in part.reshape(KINDS, -1).tolist()]
                lines += [f"{name} = [", *rows, "]"]
            else:
                lines.append(f"{name} = {part.tolist()}")
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="+", type=Path)
    parser.add_argument(
        "--rounds", type=int, nargs="*", default=[400, 1000, 2200, 2400], metavar="GAMES"
    )
    parser.add_argument("--to", type=Path, default=Path(terms.__file__).with_name("weights.toml"))
    arguments = parser.parse_args()
    games, chance = list(games_in(arguments.games)), random.Random(0)

    boards, results = zip(*(each for game in games for each in recorded(game)), strict=True)
    weights = fit(design(list(boards)), np.array(results), firmness=4)
    rounds = []
    for length in arguments.rounds:
        arguments.to.write_text(text_of(weights))
        print(f"Fitted {len(boards):,} new positions", flush=True)
        engine = AlphaBeta(megabytes=1, weights=terms.paired(*weights))
        starts = (opening(chance.choice(games), chance) for _ in range(length))
        boards, results = zip(
            *(e for start in starts for e in self_played(engine, start)), strict=True
        )
        rounds.append((design(list(boards)), np.array(results)))
        features, targets = zip(*rounds[-ROUNDS_KEPT:], strict=True)
        weights = fit(scipy.sparse.vstack(features), np.concatenate(targets), firmness=0.4)
    arguments.to.write_text(text_of(weights))
    print(f"Fitted {len(boards):,} new positions")


if __name__ == "__main__":
    main()
