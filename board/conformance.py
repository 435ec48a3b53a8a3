"""What the search and the roles assume of every game, checked on a batch of random games."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import jax
import numpy as np

from board.errors import GameError
from board.game import Game, State

LANES = 11  # unlike any other axis
RESTARTED_AT, COMPARED_MOVES = 4, 7

Checks = Iterator[tuple[object, str]]
"""Each thing that must be true, and what it says."""


class Snapshot(NamedTuple):
    """The lanes before a move."""

    state: State
    seen: dict[str, Any]
    action: np.ndarray
    going: np.ndarray  # the lanes that had not ended at the turn before


def check_game(game: Game) -> None:
    """Raise GameError, which names the rule of the `Game` interface that this breaks."""
    trial = _Trial(game)
    for checks in (
        trial.setups,
        trial.shapes,
        trial.turns,
        trial.steps,
        trial.restarts,
        trial.symmetries,
    ):
        for holds, rule in checks():
            if not holds:
                raise GameError(f"{type(game).__name__} breaks a rule of kosumi.Game: {rule}.")


class _Trial:
    """Random games, which go on after their ends as lanes in a match do."""

    def __init__(self, game: Game) -> None:
        self._game, self._rng = game, np.random.default_rng(0)
        self._setups = [game.new_setup(self._rng) for _ in range(LANES)]
        self._look, self._play = jax.jit(self._seen), jax.jit(game.play)
        self._turns: list[Snapshot] = []

    def setups(self) -> Checks:
        yield all(map(self._accepts, self._setups)), "`check_setup` accepts what `new_setup` gives"
        yield not self._accepts("nonsense"), "`check_setup` raises ValueError for nonsense"

    def shapes(self) -> Checks:
        shape, state = self._game.shape, self._game.start(self._setups)
        lasts = {np.shape(leaf)[-1:] for leaf in jax.tree.leaves(state)}
        yield lasts == {(LANES,)}, "the batch is the last axis of each array of a state"
        seen = jax.eval_shape(self._seen, state)
        firsts = {leaf.shape[:1] for leaf in jax.tree.leaves((seen["packed"], seen["result"]))}
        yield firsts == {(LANES,)}, "the batch is the first axis in `pack` and `result`"
        wanted = dict.fromkeys(("legal", "worth_searching"), (shape.actions,))
        for name, sizes in (wanted | {"planes": shape[:3], "to_play": (), "is_over": ()}).items():
            yield seen[name].shape == (LANES, *sizes), f"`{name}` has the shape {('batch', *sizes)}"
        yield seen["result"].ownership.shape[1:] == (shape.points,), "`ownership` has each point"
        after = jax.eval_shape(self._game.play, state, np.zeros(LANES, np.int32))
        kinds = (jax.tree.map(lambda x: (x.shape, x.dtype), each) for each in (state, after))
        yield next(kinds) == next(kinds), "a move keeps the shape and the type of each array"

    def turns(self) -> Checks:
        game, state, going = self._game, self._game.start(self._setups), np.ones(LANES, bool)
        while going.any():
            seen, number = jax.device_get(self._look(state)), len(self._turns)
            legal, worthy, over = seen["legal"], seen["worth_searching"], seen["is_over"]
            yield number <= game.longest_game, "no game has more moves than `longest_game`"
            yield (
                (seen["to_play"] == number % 2)[going].all(),
                "player 0 begins, and they alternate",
            )
            yield (
                legal.any(1).all() and worthy.any(1).all(),
                "a lane has a move, even after its end",
            )
            yield np.isfinite(seen["planes"]).all(), "planes are finite"
            if game.most_moves:
                yield (
                    (worthy >= legal).all(),
                    "with `most_moves`, each legal move is worth searching",
                )
                yield worthy.sum(1).max() <= game.most_moves, "no position has over `most_moves`"
            yield (
                set(seen["result"].outcome[over & going]) <= {-1, 0, 1},
                "an outcome is -1, 0 or 1",
            )
            yield (
                not any(part[~over].any() for part in seen["result"]),
                "`result` is 0 until the end",
            )
            action = (legal * (1 + self._rng.random(legal.shape))).argmax(1).astype(np.int32)
            self._turns.append(Snapshot(state, seen, action, going))
            state, going = self._play(state, action), going & ~over

    def steps(self) -> Checks:
        step = jax.jit(self._game.step)
        for turn, following in pairwise(self._turns[: 1 + COMPARED_MOVES]):
            stepped = step(turn.state.position, turn.action)
            yield _same(stepped, following.state.position), "`step` makes the move that `play` does"

    def restarts(self) -> Checks:
        lanes, later = (
            np.arange(LANES) % 2 == 0,
            self._turns[min(RESTARTED_AT, len(self._turns) - 1) :],
        )
        state = self._game.restart(lanes, self._game.start(self._setups), later[0].state)
        for fresh, old in zip(self._turns[:COMPARED_MOVES], later, strict=False):
            seen = jax.device_get(self._look(state))
            for key in ("legal", "planes"):
                found, wanted = (
                    (seen[key][lanes], seen[key][~lanes]),
                    (fresh.seen[key][lanes], old.seen[key][~lanes]),
                )
                yield (
                    _same(found, wanted),
                    "`restart` begins its lanes afresh, and leaves the others",
                )
            state = self._play(state, np.where(lanes, fresh.action, old.action))

    def symmetries(self) -> Checks:
        game = self._game
        is_plain = all(_same(each[0], np.arange(each.shape[1])) for each in game.symmetries)
        yield is_plain, "the first symmetry changes nothing"
        for number, (points, actions) in enumerate(zip(*game.symmetries, strict=True)):
            state = game.start(self._setups)
            for turn in self._turns[:COMPARED_MOVES]:
                seen, live = jax.device_get(self._look(state)), turn.going & ~turn.seen["is_over"]
                found, planes = (
                    each["planes"].reshape(LANES, len(points), -1)[live]
                    for each in (seen, turn.seen)
                )
                is_turned = _same(
                    (seen["legal"][live], found),
                    (turn.seen["legal"][live][:, actions], planes[:, points]),
                )
                yield is_turned, f"a game that is played under symmetry {number} is the same game"
                state = self._play(state, actions.argsort()[turn.action].astype(np.int32))

    def _accepts(self, setup: str) -> bool:
        try:
            self._game.check_setup(setup)
        except ValueError:
            return False
        return True

    def _seen(self, state: State) -> dict[str, Any]:
        game, now = self._game, state.position
        asked = "worth_searching", "to_play", "is_over", "result"
        found = {"legal": game.legal(state), "packed": game.pack(now)}
        return (
            found
            | {"planes": game.planes(found["packed"])}
            | {n: getattr(game, n)(now) for n in asked}
        )


def _same(first: Any, second: Any) -> bool:
    return all(jax.tree.leaves(jax.tree.map(np.array_equal, first, second)))
