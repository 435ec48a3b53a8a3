"""Kosumi's rules of Go against a reference that shares no code with them, over random games.

At every move the stones must match sgfmill's, and at the end so must the score. The legal moves
must match those found by trying each point on a plain board and looking the result up among all
earlier positions. Run alone, this plays 10,000 games.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
from jax import lax
from sgfmill import boards

from benchmarks.speed.go_board import random_legal
from board.game import State, select
from board.go.game import Go
from board.go.settings import GoSettings

GAMES = {5: 5000, 6: 2000, 7: 1400, 9: 1400, 13: 150, 19: 50}
BATCH = 50
KOMI = 1.0  # a whole number, so that there are draws

Stones = tuple[int, ...]  # 1 for Black, -1 for White, 0 for an empty point


class PlainRules:
    def __init__(self, size: int) -> None:
        cells = [(row, column) for row in range(size) for column in range(size)]
        self.adjacent = [
            [n for n, (r, c) in enumerate(cells) if abs(r - row) + abs(c - column) == 1]
            for row, column in cells
        ]

    def after(self, stones: Stones, point: int, colour: int) -> Stones | None:
        """Return None if the point is taken or the move is suicide."""
        if stones[point]:
            return None
        board = list(stones)
        board[point] = colour
        for neighbour in self.adjacent[point]:
            if board[neighbour] == -colour:
                for dead in self._chain_if_smothered(board, neighbour):
                    board[dead] = 0
        return None if self._chain_if_smothered(board, point) else tuple(board)

    def _chain_if_smothered(self, board: list[int], start: int) -> list[int]:
        chain = [start]
        for stone in chain:
            for neighbour in self.adjacent[stone]:
                if board[neighbour] == 0:
                    return []
                if board[neighbour] == board[start] and neighbour not in chain:
                    chain.append(neighbour)
        return chain


def random_games(size: int, count: int, seed: int) -> Iterator[tuple[Any, ...]]:
    """Yield each game's legal masks, actions, boards after them, and result."""
    game = Go(GoSettings(size=size, komi=KOMI, moves_per_point=4 if size < 9 else 2))
    fresh = game.start([game.new_setup()] * BATCH)

    def move(state: State, draw: jax.Array) -> tuple[State, Any]:
        legal, going = game.legal(state), ~game.is_over(state.position)
        # Passes are made rarer, so that games go on into the fights where positions repeat.
        may_pass = (draw % 4 == 0) | ~legal[:, :-1].any(axis=1)
        action = random_legal(legal.at[:, -1].set(may_pass), draw)
        state = select(going, game.play(state, action), state)
        return state, (going, legal, action, state.position.chains.reshape(-1, BATCH).T)

    @jax.jit
    def play(key: jax.Array) -> Any:
        draws = jax.random.bits(key, (game.settings.move_limit, BATCH))
        state, trace = lax.scan(move, fresh, draws)
        return trace, game.result(state.position)

    for start in range(0, count, BATCH):
        (going, *trace), result = jax.device_get(play(jax.random.key(seed + start)))
        for lane in range(min(BATCH, count - start)):
            yield *(part[going[:, lane], lane] for part in trace), [part[lane] for part in result]


def compare(size: int, count: int, seed: int = 0) -> Counter[str]:
    """Raise AssertionError at the first disagreement, or else count what the games held."""
    rules, tally = PlainRules(size), Counter[str]()
    for masks, actions, chains, (outcome, score, ownership) in random_games(size, count, seed):
        board, history = boards.Board(size), [(0,) * size**2]
        seen = set(history)
        for turn, action in enumerate(actions):
            where = f"size {size}, moves {actions[: turn + 1].tolist()}"
            results = [rules.after(history[-1], p, (1, -1)[turn % 2]) for p in range(size**2)]
            legal = [result is not None and result not in seen for result in results]
            assert masks[turn].tolist() == [*legal, True], f"legal moves differ: {where}"
            repeats = [result for result in results if result in seen]
            tally["ko bans"] += sum(result == history[-2] for result in repeats)
            tally["longer superko bans"] += sum(result != history[-2] for result in repeats)

            if action < size**2:
                board.play(*divmod(int(action), size), "bw"[turn % 2])
            stones = tuple({"b": 1, "w": -1, None: 0}[each] for row in board.board for each in row)
            assert tuple(np.sign(chains[turn]).tolist()) == stones, f"stones differ: {where}"
            tally["captures"] += stones.count(0) >= history[-1].count(0) and action < size**2
            history.append(stones)
            seen.add(stones)
        lead = board.area_score()
        assert (score, outcome, ownership.sum()) == (lead - KOMI, np.sign(lead - KOMI), lead), where
        tally.update(games=1, moves=len(actions), draws=int(outcome == 0))
    return tally


if __name__ == "__main__":
    for size, count in GAMES.items():
        counts = ", ".join(f"{n:,} {name}" for name, n in sorted(compare(size, count).items()))
        print(f"{size}x{size} agrees: {counts}", flush=True)
