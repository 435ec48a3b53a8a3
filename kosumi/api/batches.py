"""Putting any number of positions to a network, in batches of fixed widths.

A list of moves is played on the jitted board, with many others at once. A `Position` has been
played already, perhaps under people's rules, so its arena brings it over as it stands.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias, TypeVar

import jax
import numpy as np

from board.errors import IllegalMoveError
from board.game import State
from board.go.settings import GoSettings
from board.registry import GameSettings, arena_for, game_for
from infra.errors import UserError
from kosumi.api.answers import Evaluation, Line, evaluation_of, line_of
from kosumi.api.arguments import wrong_type
from kosumi.api.positions import Moves, Position, move_names
from kosumi.api.reader import BoardReader, PositionBatch
from kosumi.api.replay import WIDTH, Replay, Replayer
from nets.network import Weights
from players.names import NetworkSpec

READ_AHEAD = 4 * WIDTH  # positions, which are sorted into batches
POSITION = "a Position or the names of its moves"

Item = TypeVar("Item")


class Unplayed(NamedTuple):
    """Moves from the usual beginning, which may not be legal."""

    moves: list[str]
    actions: list[int]
    argument: str  # where the caller gave them


Asked: TypeAlias = Position | Unplayed


class Batches:
    """The positions that a caller gives one network, on their way to its compiled programs."""

    def __init__(self, spec: NetworkSpec) -> None:
        self._spec, self._arena = spec, arena_for(spec.game)
        self._first = Position(spec.game, self._arena, self._arena.first)
        self._replayer = Replayer(game_for(spec.game))
        self._board_for = cache(self._checked_board)
        self._readers = cache(partial(BoardReader, spec.file))
        names = self._arena.move_names() or []
        actions = {name.lower(): action for action, name in enumerate(names)}
        self._actions = actions if len(actions) == len(names) else {}  # else a name needs a board

    def position(self, position: Position | Moves) -> Position:
        if isinstance(position, Position):
            self._board_for(position._game)
            return position
        return self._first.play(move_names("position", position, POSITION))

    def read(self, positions: Iterable[Position | Moves]) -> Iterator[Asked]:
        """Check the argument at once, and each of its items when it is needed."""
        if isinstance(positions, str | bytes) or not isinstance(positions, Iterable):
            raise wrong_type("positions", f"a list, in which each is {POSITION}", positions)
        return (self._read(each, f"positions[{n}]") for n, each in enumerate(positions))

    def reader_of(self, position: Asked) -> BoardReader:
        asked = position._game if isinstance(position, Position) else self._spec.game
        return self._readers(self._board_for(asked))

    def evaluate(self, weights: Weights, alike: Sequence[Any], width: int) -> Iterator[Evaluation]:
        reader = self.reader_of(alike[0])
        for some in _chunks(alike, width):
            if isinstance(some[0], Position):
                lanes = reader.lanes(some, width)
            else:
                replay = self._replay(some)
                lanes = PositionBatch(
                    reader.under_the_usual_rules(replay.state.position), replay.legal
                )
            found, legal = jax.device_get((reader.outputs(weights, lanes.position), lanes.legal))
            for lane, each in enumerate(some):
                name_of = reader.names.__getitem__ if reader.names else self._played(each)._named
                yield evaluation_of(found, lane, legal[lane], name_of)

    def analyse(self, alike: Sequence[Asked], simulations: int) -> Iterator[list[Line]]:
        reader = self.reader_of(alike[0])
        for some in _chunks(map(self._played, alike), reader.searches_at_once(simulations)):
            for position, lines in zip(some, reader.search(some, simulations), strict=True):
                yield [] if position._has_ended else [line_of(position, n, False) for n in lines]

    def state(self, positions: Iterator[Asked]) -> State:
        states = []
        for some in _chunks(positions, WIDTH):
            state = jax.device_get(self._replay(some).state)
            states.append(jax.tree.map(itemgetter(np.s_[..., : len(some)]), state))
        if not states:
            raise UserError("positions is empty, and a batch needs at least one.")
        return jax.device_put(jax.tree.map(lambda *parts: np.concatenate(parts, -1), *states))

    def in_order(
        self, positions: Iterator[Asked], answer: Callable[[list[Asked]], Iterator[Item]]
    ) -> Iterator[Item]:
        """Have `answer` take those that can share a batch, with games of like length together."""
        for some in _chunks(positions, READ_AHEAD):
            kinds, answers = defaultdict(list), dict[int, Item]()
            for place in np.argsort([len(each.moves) for each in some], kind="stable").tolist():
                kinds[type(some[place]), self.reader_of(some[place])].append(place)
            for places in kinds.values():
                answers.update(zip(places, answer([some[each] for each in places]), strict=True))
            yield from (answers[place] for place in range(len(some)))

    def _checked_board(self, asked: GameSettings) -> GameSettings:
        """Give the network's own settings for a position's board, if it can play there."""
        self._spec.check(asked)
        if isinstance(own := self._spec.game, GoSettings) and isinstance(asked, GoSettings):
            return own.resized(asked.size)
        return own

    def _read(self, position: Position | Moves, argument: str) -> Asked:
        if isinstance(position, Position):
            return self.position(position)
        names = move_names(argument, position, POSITION)
        try:
            return Unplayed(names, [self._actions[name.lower()] for name in names], argument)
        except KeyError:
            return self._played(Unplayed(names, [], argument))

    def _played(self, position: Asked) -> Position:
        if isinstance(position, Position):
            return position
        try:
            return self._first.play(position.moves)
        except IllegalMoveError as error:
            raise IllegalMoveError(f"In {position.argument}: {error}") from None

    def _replay(self, some: Sequence[Asked]) -> Replay:
        usual = self._arena.setup(self._arena.first)
        games = [self._past(n) if isinstance(n, Position) else (usual, n.actions) for n in some]
        replay = self._replayer.replay(*zip(*games, strict=True))
        for lane in np.flatnonzero(~np.asarray(replay.is_sound)).tolist():
            self._played(some[lane])  # which says why a move in a list is illegal
        return replay

    def _past(self, position: Position) -> tuple[str, list[int]]:
        rules, actions = self._spec.game.sizes.rules, position._arena.actions(position._board)
        if position._game.sizes.rules != rules or min(actions, default=0) < 0:
            raise UserError(f"A batch holds only {rules}, with moves made in turn.")
        return position._arena.setup(position._board), actions


def _chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk
