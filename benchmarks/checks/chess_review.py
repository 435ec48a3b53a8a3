"""Whether the review finds each game's worst move, and whether the moves that it advises are sound.

    python -m benchmarks.checks.chess_review games.pgn [--skip N] [--count N] [--simulations N]

It takes games that have `[%eval]` comments, as Lichess writes them. The worst move is the one that
loses the most winning chances by Lichess's formula. Stockfish compares each advised move with the
one that was played. The review was tuned on the first 200 games of the sample that the docs name.
"""

import argparse
import itertools
import json
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import chess.engine
import chess.pgn

from board.chess.actions import move_of
from board.chess.arena import ChessArena
from board.chess.pgn import read_games
from board.chess.settings import ChessSettings
from board.errors import RecordError
from infra.recipe.search import USUAL_SIMULATIONS
from players.names import Effort, parse
from players.review import Review

STOCKFISH_NODES, PAWN, MATE = 100_000, 100, 10_000


def evaluated(path: Path) -> Iterator[chess.pgn.Game]:
    with path.open(encoding="utf-8-sig") as file:
        for game in iter(lambda: chess.pgn.read_game(file), None):
            if (first := game.next()) and first.eval():
                yield game


def worst_move(game: chess.pgn.Game) -> int:
    """Count single moves from 1."""
    scores = itertools.takewhile(bool, (node.eval() for node in game.mainline()))
    whites = [0.5, *(each.white().wdl(model="lichess").expectation() for each in scores if each)]
    losses = [(-1) ** ply * (a - b) for ply, (a, b) in enumerate(itertools.pairwise(whites))]
    return 1 + losses.index(max(losses))


def bad_advice(review: Review, stockfish: chess.engine.SimpleEngine) -> int:
    """Count the advised moves that are a pawn worse than the move played."""

    def score(board: chess.Board, action: int) -> int:
        limit, moves = chess.engine.Limit(nodes=STOCKFISH_NODES), [move_of(action, board)]
        found = stockfish.analyse(board, limit, root_moves=moves)
        return found["score"].relative.score(mate_score=MATE)

    bad = 0
    for mistake in review.mistakes:
        board, (_, played) = review.boards[mistake.move - 1], review.moves[mistake.move - 1]
        bad += score(board, mistake.variation[0]) <= score(board, played) - PAWN
    return bad


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path)
    parser.add_argument("--skip", type=int, default=300)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--simulations", type=int, default=USUAL_SIMULATIONS)
    arguments, spec, arena = parser.parse_args(), parse("alphabeta"), ChessArena()
    analyst, found = spec.analyst(arena, Effort()), Counter[str]()
    games = itertools.islice(evaluated(arguments.games), arguments.skip, None)
    program = shutil.which("stockfish") or "/usr/games/stockfish"
    with chess.engine.SimpleEngine.popen_uci(program) as stockfish:
        for game in itertools.islice(games, arguments.count):
            if isinstance(record := next(read_games(str(game).encode())), RecordError):
                raise record
            started = time.process_time()
            review = spec.review(record, arena, ChessSettings.sides, arguments.simulations)
            while not review.is_done:
                review.advance(analyst)
            found.update(
                games=1,
                cpu_seconds=round(time.process_time() - started),
                in_first_three=worst_move(game) in [each.move for each in review.mistakes[:3]],
                advised=len(review.mistakes),
                a_pawn_worse=bad_advice(review, stockfish),
            )
            print(json.dumps(found), flush=True)


if __name__ == "__main__":
    main()
