"""`kosumi uci` against Stockfish at a set UCI_Elo, with python-chess as referee and timekeeper.

    taskset -c 1 python -m benchmarks.learning.alphabeta_match GAMES.pgn.gz

Each opening is the first plies of one of the given games, and is played with both colours. There is
no book, tablebase, pondering or adjudication. A draw by rule is claimed as soon as it has occurred.
"""

import argparse
import gzip
import json
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import chess
import chess.engine
import chess.pgn

KOSUMI = [sys.executable, "-m", "kosumi", "uci"]
OPENING_PLIES = 6


def openings(path: Path, count: int) -> list[tuple[chess.Move, ...]]:
    found: dict[tuple[chess.Move, ...], None] = {}
    with gzip.open(path, "rt", errors="replace") as file:
        while len(found) < count and (game := chess.pgn.read_game(file)):
            moves = tuple(game.mainline_moves())
            if len(moves) > OPENING_PLIES and game.board() == chess.Board():
                found[moves[:OPENING_PLIES]] = None
    return list(found)


def play(
    engines: dict[chess.Color, chess.engine.SimpleEngine],
    board: chess.Board,
    seconds: float,
    increment: float,
) -> tuple[chess.Color | None, str, dict[chess.Color, float]]:
    """Return the winner, how the game ended, and the least that each clock showed."""
    clocks, game = dict.fromkeys(engines, seconds), object()
    least = dict(clocks)
    while not (outcome := board.outcome()):
        if board.is_repetition() or board.is_fifty_moves():
            return None, "repetition" if board.is_repetition() else "fifty moves", least
        limit = chess.engine.Limit(
            white_clock=clocks[chess.WHITE],
            black_clock=clocks[chess.BLACK],
            white_inc=increment,
            black_inc=increment,
        )
        started = time.monotonic()
        try:
            move = engines[board.turn].play(board, limit, game=game).move
        except chess.engine.EngineError:
            move = None
        clocks[board.turn] -= time.monotonic() - started
        least[board.turn] = min(least[board.turn], clocks[board.turn])
        if not move or not board.is_legal(move):
            return not board.turn, "illegal move", least
        if clocks[board.turn] < 0:
            return not board.turn, "time", least
        clocks[board.turn] += increment
        board.push(move)
    return outcome.winner, outcome.termination.name.lower(), least


def play_games(
    arguments: argparse.Namespace, starts: Iterator[tuple[int, tuple[chess.Move, ...]]]
) -> Counter[str]:
    """Start a pair of engines, and play until no game is left to take."""
    totals = Counter[str]()
    with (
        chess.engine.SimpleEngine.popen_uci(KOSUMI, timeout=300) as kosumi,
        chess.engine.SimpleEngine.popen_uci(arguments.stockfish) as stockfish,
    ):
        stockfish.configure({"UCI_LimitStrength": True, "UCI_Elo": arguments.elo})
        kosumi.ping()
        for number, moves in starts:
            ours, board = number % 2 == 0, chess.Board()
            for move in moves:
                board.push(move)
            engines = {ours: kosumi, not ours: stockfish}
            winner, ending, least = play(engines, board, arguments.seconds, arguments.increment)
            result = "draw" if winner is None else "win" if winner == ours else "loss"
            totals.update([result, f"{result} by {ending}"])
            figures = {"game": number + 1, "result": result, "by": ending, "plies": board.ply()}
            print(json.dumps(figures | {"least_clock": round(least[ours], 3)}), flush=True)
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("openings", type=Path)
    parser.add_argument("--stockfish", default="stockfish")
    parser.add_argument("--elo", type=int, default=2200)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--increment", type=float, default=0.1)
    parser.add_argument("--at-once", type=int, default=1, help="games that share the processor")
    arguments = parser.parse_args()
    found = openings(arguments.openings, (arguments.games + 1) // 2)
    starts = iter([(number, found[number // 2]) for number in range(arguments.games)])
    with ThreadPoolExecutor(arguments.at_once) as pool:
        tables = [pool.submit(play_games, arguments, starts) for _ in range(arguments.at_once)]
        totals = sum((table.result() for table in tables), Counter[str]())
    score = (totals["win"] + totals["draw"] / 2) / arguments.games
    print(json.dumps({"score": score, **totals}))


if __name__ == "__main__":
    main()
