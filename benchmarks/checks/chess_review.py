"""Whether the review finds each game's worst move, by the evaluations that its PGN carries.

    python -m benchmarks.checks.chess_review games.pgn

It takes the first games that have `[%eval]` comments, as Lichess writes them. The worst move is
the one that loses the most winning chances by Lichess's formula.
"""

import argparse
import itertools
import json
from collections.abc import Iterator
from pathlib import Path

import chess.pgn

from board.chess.arena import ChessArena
from board.chess.pgn import read_games
from board.errors import RecordError
from players.analyst import Limits
from players.chess.classical import ClassicalAnalyst
from players.review import Review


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


def listed(game: chess.pgn.Game, analyst: ClassicalAnalyst, depth: int) -> list[int]:
    if isinstance(record := next(read_games(str(game).encode())), RecordError):
        raise record
    review = Review(record, ChessArena(), ("White", "Black"))
    while not review.is_done:
        review.advance(analyst, Limits(depth=depth))
    return [each.move for each in review.mistakes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--depth", type=int, default=7)
    arguments, analyst = parser.parse_args(), ClassicalAnalyst()
    games = list(itertools.islice(evaluated(arguments.games), arguments.count))
    first, second = ([listed(game, analyst, arguments.depth) for game in games] for _ in range(2))
    found = sum(worst_move(game) in moves[:3] for game, moves in zip(games, first, strict=True))
    print(json.dumps({"games": len(games), "in_first_three": found, "same_again": first == second}))


if __name__ == "__main__":
    main()
