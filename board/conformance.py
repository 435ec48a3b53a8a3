"""What the search and the roles assume of every game, checked on a batch of random games."""

import traceback
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from board.errors import GameError
from board.game import LONGEST_SETUP, Game, Result, Shape, State, Symmetries

LANES = 23  # unlike any other axis
MOST_MOVES = 1000  # that are checked of a game
RESTARTED_AT = 3  # odd, so that the lanes then differ in whose turn it is

Checks = Iterator[tuple[object, str]]
"""Each thing that must be true, and what it says."""
Seen = dict[str, Any]
"""What each method says of the lanes, by the method's name."""


class Snapshot(NamedTuple):
    """The lanes before a move."""

    state: State
    seen: Seen
    action: np.ndarray
    going: np.ndarray  # the lanes that had not ended before the last move


def check_game(game: Game) -> None:
    """Raise GameError, which names the rule of the `Game` interface that this breaks."""
    if not isinstance(game, Game):
        raise TypeError(f"game must be an instance of a subclass of kosumi.Game, not {game!r}.")
    name = type(game).__name__
    try:
        with jax.enable_x64(False):
            broken = next((rule for holds, rule in _checks(game) if not holds), None)
    except Exception as error:  # whatever the game's code raises
        raise GameError(f"{name} fails{_place_of(error, game)}: {_first_line(error)}") from error
    if broken:
        raise GameError(f"{name} breaks a rule of kosumi.Game: {broken}.")


def _checks(game: Game) -> Checks:
    """Each check may rely on those before it."""
    yield from _attributes(game)
    trial = _Trial(game)
    for checks in (trial.setups, trial.arrays, trial.turns, trial.steps, trial.restarts):
        yield from checks()
    yield from trial.symmetries()


def _attributes(game: Game) -> Checks:
    yield isinstance(game.rules, str) and game.rules, "`rules` is a name"
    yield isinstance(shape := game.shape, Shape), "`shape` is a kosumi.Shape"
    yield game.longest_game >= 1, "`longest_game` is at least 1"
    yield isinstance(game.symmetries, Symmetries), "`symmetries` is a kosumi.Symmetries"
    count = len(game.symmetries.points)
    for name, table in game.symmetries._asdict().items():
        plain = np.arange(getattr(shape, name))
        is_table = np.shape(table) == (count, len(plain)) and hasattr(table, "dtype")
        yield is_table, f"`symmetries.{name}` is an array of the shape {(count, len(plain))}"
        is_permutation = table.dtype.kind in "iu" and (np.sort(table) == plain).all()
        yield is_permutation, f"each row of `symmetries.{name}` has each of their numbers once"
        yield count and (table[0] == plain).all(), "the first symmetry changes nothing"
    opening = np.shape(game.suits_an_opening())
    yield opening == (shape.actions,), "`suits_an_opening` has an entry for each action"


class _Trial:
    """Random games, which go on after their ends as lanes in a match do."""

    def __init__(self, game: Game) -> None:
        self._game, self._rng = game, np.random.default_rng(0)
        self._setups = [game.new_setup(), *(game.new_setup(self._rng) for _ in range(LANES - 1))]
        self._look, self._play = jax.jit(self._seen), jax.jit(game.play)
        self._turns: list[Snapshot] = []

    def setups(self) -> Checks:
        are_texts = all(isinstance(s, str) and len(s) <= LONGEST_SETUP for s in self._setups)
        yield are_texts, f"a setup is a text of at most {LONGEST_SETUP} characters"
        yield all(map(self._accepts, self._setups)), "`check_setup` accepts what `new_setup` gives"
        yield not self._accepts("nonsense"), "`check_setup` raises ValueError for nonsense"

    def arrays(self) -> Checks:
        """A referee plays one game at a time, so try a batch of one too."""
        for setups in (self._setups, self._setups[:1]):
            state = self._game.start(setups)
            yield isinstance(state, State), "`start` gives a kosumi.State"
            yield from self._state_arrays(jax.eval_shape(lambda same: same, state), len(setups))
            yield from self._seen_arrays(jax.eval_shape(self._look, state), len(setups))
        first = jax.tree.map(lambda leaf: np.asarray(leaf)[..., 0], state.position)
        if (texts := self._game.cell_texts(first)) is None:
            cells = jax.eval_shape(self._game.cells, state.position).shape
            yield (
                cells == (1, *self._game.shape[:2]),
                "`cells` has the shape (batch, height, width)",
            )
        else:
            yield len(texts) == self._game.shape.points, "`cell_texts` has one for each point"

    def _state_arrays(self, state: State, lanes: int) -> Checks:
        lasts = {leaf.shape[-1:] for leaf in jax.tree.leaves(state)}
        yield lasts == {(lanes,)}, "the batch is the last axis of each array of a state"
        kinds = {leaf.dtype for leaf in jax.tree.leaves(state.position)}
        are_kept = all(kind == np.float32 or kind.kind in "biu" for kind in kinds)
        yield are_kept, "a position's arrays are of booleans, integers or float32"
        after = jax.eval_shape(self._play, state, np.zeros(lanes, np.int32))
        before, after = (jax.tree.map(lambda x: (x.shape, x.dtype), s) for s in (state, after))
        yield before == after, "a move keeps the shape and the type of each array"

    def _seen_arrays(self, seen: Seen, lanes: int) -> Checks:
        shape = self._game.shape
        firsts = {leaf.shape[:1] for leaf in jax.tree.leaves(seen["pack"])}
        yield firsts == {(lanes,)}, "the batch is the first axis of each array of `pack`"
        yield isinstance(seen["result"], Result), "`result` gives a kosumi.Result"
        mask = (shape.actions,), jnp.bool_, "booleans"
        wanted = dict.fromkeys(("legal", "worth_searching", "worth_playing"), mask) | {
            "planes": (shape[:3], jnp.floating, "floats"),
            "to_play": ((), jnp.signedinteger, "signed integers"),
            "is_over": ((), jnp.bool_, "booleans"),
            "outcome": ((), jnp.number, "numbers"),
            "score": ((), jnp.number, "numbers"),
            "ownership": ((shape.points,), jnp.number, "numbers"),
        }
        found = seen | seen["result"]._asdict()
        for name, (sizes, kind, kinds) in wanted.items():
            axes = ", ".join(["batch", *map(str, sizes)])
            yield found[name].shape == (lanes, *sizes), f"`{name}` has the shape ({axes})"
            yield jnp.issubdtype(found[name].dtype, kind), f"`{name}` is an array of {kinds}"

    def turns(self) -> Checks:
        self._turns = turns = self._random_games(self._setups)
        yield not turns[0].seen["is_over"].any(), "a game has not ended before its first move"
        yield not turns[0].seen["to_play"][0], "player 0 begins from the usual setup"
        for number, turn in enumerate(turns):
            yield from self._moves(turn)
            yield from self._figures(turn, number)
        takes_turns = any(turn.seen["to_play"][turn.going].any() for turn in turns)
        yield takes_turns, "`to_play` is sometimes 1"

    def _moves(self, turn: Snapshot) -> Checks:
        seen, most = turn.seen, self._game.most_moves
        legal, worthy, played = seen["legal"], seen["worth_searching"], seen["worth_playing"]
        yield set(seen["to_play"][turn.going]) <= {0, 1}, "`to_play` is 0 or 1"
        yield legal.any(1).all() and worthy.any(1).all(), "a lane has a move, even after its end"
        yield (played <= worthy)[turn.going].all(), "a move worth playing is worth searching"
        if not jax.tree.leaves(turn.state.history):
            yield (worthy <= legal)[_live(turn)].all(), "a move worth searching is legal"
        if most:
            yield (worthy >= legal).all(), "with `most_moves`, each legal move is worth searching"
            yield worthy.sum(1).max() <= most, "no position has over `most_moves`"

    def _figures(self, turn: Snapshot, number: int) -> Checks:
        finite = np.isfinite(turn.seen["planes"][_live(turn)]).all(axis=(0, 1, 2))
        when = f"after move {number}" if number else "in the first position"
        yield finite.all(), f"planes are finite, but plane {finite.argmin()} is not {when}"
        result, over = turn.seen["result"], turn.seen["is_over"]
        outcome, score, ownership = (part[over & turn.going] for part in result)
        yield set(outcome) <= {-1, 0, 1}, "an outcome is -1, 0 or 1"
        yield np.isfinite(score).all(), "a score is finite"
        yield np.isin(ownership, (-1, 0, 1)).all(), "a point's ownership is -1, 0 or 1"
        yield not any(part[_live(turn)].any() for part in result), "`result` is 0 until the end"

    def steps(self) -> Checks:
        step = jax.jit(self._game.step)
        for turn, following in pairwise(self._turns):
            stepped = step(turn.state.position, turn.action)
            yield _same(stepped, following.state.position), "`step` makes the move that `play` does"

    def restarts(self) -> Checks:
        """Self-play's lanes are each at another move, and the learner replays them elsewhere."""
        rule = "a game depends only on its setup and its moves, and `restart` begins it afresh"
        lanes = np.arange(LANES) % 2 == 0
        later = self._turns[min(RESTARTED_AT, len(self._turns) - 1) :]
        state = self._game.restart(lanes, self._game.start(self._setups), later[0].state)
        for fresh, old in zip(self._turns, later, strict=False):
            seen = jax.device_get(self._look(state))
            for own, turn in ((lanes, fresh), (~lanes, old)):
                yield _same(*(_rows(each, own & turn.going) for each in (seen, turn.seen))), rule
            state = self._play(state, np.where(lanes, fresh.action, old.action))

    def symmetries(self) -> Checks:
        """Replay games from the usual setup with each symmetry's moves."""
        game, setups = self._game, self._setups[:1] * LANES
        turns = self._turns if setups == self._setups else self._random_games(setups)
        for number, (points, actions) in list(enumerate(zip(*game.symmetries, strict=True)))[1:]:
            state, images = game.start(setups), actions.argsort().astype(np.int32)
            for moves, turn in enumerate(turns):
                seen = jax.device_get(self._look(state))
                is_turned = _is_turned(seen, turn, points, actions)
                if not moves:
                    yield is_turned, f"symmetry {number} must leave the first position as it is"
                rule = f"symmetry {number} must move the actions in the same way as the points"
                yield is_turned, f"{rule}, and give the same game"
                state = self._play(state, images[turn.action])

    def _random_games(self, setups: list[str]) -> list[Snapshot]:
        state, going, turns = self._game.start(setups), np.ones(LANES, bool), list[Snapshot]()
        while going.any() and len(turns) <= min(self._game.longest_game, MOST_MOVES):
            seen = jax.device_get(self._look(state))
            lots = seen["legal"] * (1 + self._rng.random(seen["legal"].shape, np.float32))
            turns.append(Snapshot(state, seen, lots.argmax(1).astype(np.int32), going))
            state, going = self._play(state, turns[-1].action), going & ~seen["is_over"]
        return turns

    def _accepts(self, setup: str) -> bool:
        try:
            self._game.check_setup(setup)
        except ValueError:
            return False
        return True

    def _seen(self, state: State) -> Seen:
        game = self._game
        asked = "worth_searching", "worth_playing", "to_play", "is_over", "result", "pack"
        seen = {name: getattr(game, name)(state.position) for name in asked}
        return seen | {"legal": game.legal(state), "planes": game.planes(seen["pack"])}


def _live(turn: Snapshot) -> np.ndarray:
    return turn.going & ~turn.seen["is_over"]


def _is_turned(seen: Seen, turn: Snapshot, points: np.ndarray, actions: np.ndarray) -> bool:
    """Say whether what is `seen` is this turn's lanes under a symmetry."""
    found, plain = (_rows(each, turn.going) for each in (seen, turn.seen))
    result = plain["result"]._replace(ownership=plain["result"].ownership[:, points])
    if not _same((found["is_over"], found["result"]), (plain["is_over"], result)):
        return False
    found, plain = (_rows(each, _live(turn)) for each in (seen, turn.seen))
    planes = plain["planes"].reshape(-1, len(points), plain["planes"].shape[-1])[:, points]
    turned = plain["to_play"], plain["legal"][:, actions], planes.reshape(found["planes"].shape)
    return _same((found["to_play"], found["legal"], found["planes"]), turned)


def _rows(seen: Seen, lanes: np.ndarray) -> Seen:
    return jax.tree.map(lambda array: array[lanes], seen)


def _same(first: Any, second: Any) -> bool:
    """Floats may have been added up in another order."""

    def agree(one: Any, other: Any) -> bool:
        if np.array_equal(one, other):
            return True
        return one.dtype.kind == "f" and np.allclose(one, other, atol=1e-5, equal_nan=True)

    return all(jax.tree.leaves(jax.tree.map(agree, first, second)))


def _place_of(error: Exception, game: Game) -> str:
    """Name the innermost of the game's methods that was running."""
    frames = traceback.walk_tb(error.__traceback__)
    own = [(frame.f_code, line) for frame, line in frames if frame.f_locals.get("self") is game]
    if not own:
        return ""
    code, line = own[-1]
    return f" in `{code.co_name}`, at line {line} of {Path(code.co_filename).name}"


def _first_line(error: Exception) -> str:
    text = str(error).partition("\n")[0].rstrip(".")
    return f"{type(error).__name__}: {text}."
