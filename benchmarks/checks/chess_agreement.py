"""The jitted chess board against published perft counts, and against python-chess.

python -m benchmarks.checks.chess_agreement [--games N] [EPD_FILE...]
"""

import argparse
import json
import random
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import chess
import jax
import numpy as np

from board.chess import rules
from board.chess.actions import action_of, move_of
from board.chess.game import Chess
from board.chess.setup import Setup
from board.chess.squares import count
from board.chess.writer import ending
from board.game import State

WIDTH = 1024  # positions in each call, for perft
MOST_NODES = 1_000_000


@cache
def _programs(game: Chess) -> tuple[Any, ...]:
    def verdict(position: rules.ChessPosition) -> Any:
        return game.is_over(position), game.result(position).outcome

    def counts(position: rules.ChessPosition) -> Any:
        return count(position.moves).sum(axis=0)

    return jax.jit(game.step), jax.jit(rules.legal), jax.jit(counts), jax.jit(verdict)


def perft(game: Chess, fen: str, depth: int) -> int:
    """Count the lines of this many moves. As is the custom, no draw cuts one short."""
    step, legal, counts, _ = _programs(game)

    def below(position: rules.ChessPosition, real: int, depth: int) -> int:
        if depth == 1:
            return int(np.asarray(counts(position))[:real].sum())
        lanes, actions = np.nonzero(np.asarray(legal(position))[:real])
        position, total = jax.device_get(position), 0
        for start in range(0, len(lanes), WIDTH):
            chosen = np.arange(start, start + WIDTH).clip(max=len(lanes) - 1)
            parents = jax.tree.map(lambda x: x[..., lanes[chosen]], position)  # noqa: B023
            children = step(parents, actions[chosen].astype(np.int32))
            total += below(children, min(WIDTH, len(lanes) - start), depth - 1)
        return total

    return below(game.start([Setup(fen=fen).text()] * WIDTH).position, 1, depth)


def disagreements(game: Chess, games: int, seed: int) -> dict[str, Any]:
    """Play random games to their ends, and compare the legal moves and the verdict at each turn."""
    (step, legal, _, verdict), rng = _programs(game), random.Random(seed)
    state: State = game.start([Setup().text()] * games)
    position, boards = state.position, {lane: chess.Board() for lane in range(games)}
    found, endings, positions = [], dict[str, int](), 0
    while boards:
        masks, (over, outcome) = jax.device_get((legal(position), verdict(position)))
        actions = np.zeros(games, np.int32)
        for lane, board in list(boards.items()):
            moves, positions = list(board.legal_moves), positions + 1
            ours = [move_of(each, board) for each in np.flatnonzero(masks[lane]).tolist()]
            how = ending(board)
            expected = (-1 if board.turn else 1) * (how == "checkmate")
            same_moves = len(ours) == len(moves) and set(ours) == set(moves)
            if not same_moves or (over[lane], outcome[lane]) != (bool(how), expected):
                found.append(board.fen())
            if how:
                endings[how] = endings.get(how, 0) + 1
                del boards[lane]
            else:
                actions[lane] = action_of(move := rng.choice(moves), board.turn)
                board.push(move)
        position = step(position, actions)
    return {"games": games, "positions": positions, "endings": endings, "disagreements": found}


def perft_counts(path: Path) -> Iterator[tuple[int, str, int, int]]:
    """Yield the line, FEN, depth and count of each entry such as `;D3 8902`."""
    for number, line in enumerate(path.read_text().replace("\0", "").splitlines(), start=1):
        for depth, nodes in re.findall(r"\bD(\d+) (\d+)", line):
            yield number, line.partition(";")[0], int(depth), int(nodes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--games", type=int, default=1000)
    arguments, game = parser.parse_args(), Chess()
    for path in arguments.files:
        exact, wrong, refused = 0, [], {}
        for line, fen, depth, nodes in perft_counts(path):
            try:
                if nodes <= MOST_NODES:
                    is_exact = perft(game, fen, depth) == nodes
                    exact += is_exact
                    wrong += [] if is_exact else [(line, depth)]
            except ValueError as error:
                refused[line] = str(error)
        print(json.dumps({"file": path.name, "exact": exact, "wrong": wrong, "refused": refused}))
    print(json.dumps(disagreements(game, arguments.games, seed=0)))


if __name__ == "__main__":
    main()
