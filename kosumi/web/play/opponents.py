"""Whom the page plays and asks, and taking turns at the one compiled search."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from fastapi import HTTPException

from board.registry import FIXED_SETTINGS, GameSettings, arena_for, entry_for
from infra.errors import UserError
from kosumi.web.play.questions import MOST_SECONDS
from nets.file import NetworkFile, PlayableChampions, champion_of
from players.analyst import Limits
from players.names import (
    DEPTHS,
    AlphaBetaSpec,
    Effort,
    NetworkSpec,
    Spec,
    game_between,
    parse,
)
from players.player import ForfeitError, Player

WAIT_SECONDS = 60  # for a turn, which may be behind a compilation
MOST_WAITING = 8


class RequestQueue:
    """One request thinks at a time, and only a few may wait."""

    def __init__(self) -> None:
        self._turn, self._seats = threading.Lock(), threading.Semaphore(MOST_WAITING)

    @contextmanager
    def taken(self) -> Iterator[None]:
        with _held(self._seats, 0), _held(self._turn, WAIT_SECONDS):
            yield


class Opponents:
    """A PLAYER for the page, with the other networks of its run if it has one.

    Hints, reviews and counts come from the `adviser`, whoever is played.
    """

    def __init__(self, spec: Spec, rules: str | None = None) -> None:
        self.name, self.game = spec.name, game_between([spec], rules=rules)
        self.arena, self._queue = arena_for(self.game).under(rules), RequestQueue()
        self._spec, self.only_moves = spec, not spec.analyses
        self._usual = parse(usual) if (usual := entry_for(self.game.name).usual_analyst) else None
        self._player: Player[Any] | None = None
        self._analysts: dict[object, Any] = {}  # one for each PLAYER and architecture
        self._in_use: dict[object, Spec] = {}  # whose weights each of them has
        self.opponent = lru_cache(maxsize=4)(self._read)  # by its number in the run, or None

    def about(self) -> dict[str, Any]:
        """Look again each time, as a live run has new networks."""
        about: dict[str, Any] = {
            "name": self.name,
            "networks": [],
            "champions": [],
            "network": None,
        }
        if isinstance(spec := self._spec, AlphaBetaSpec):
            return about | {"strengths": {n: f"Depth {spec.limits(n).depth}" for n in DEPTHS}}
        if not isinstance(spec, NetworkSpec) or spec.run is None:
            return about
        champions = PlayableChampions(spec.run).of(spec.run.standings().totals).champions
        chosen = champions[-1] if spec.number is None else spec.number
        return about | {"networks": spec.run.networks(), "champions": champions, "network": chosen}

    def on_board(self, size: int | None) -> GameSettings:
        """Raises UserError or GameError, with the reason, if that board cannot be played."""
        return game_between([self._spec], self.game.name, size)

    def adviser(self, size: int | None) -> Spec:
        """Choose the strongest analyst at hand.

        That is the game's usual one, unless it is a network and the PLAYER, or its run's champion,
        has trained for longer and on this board.
        """
        own, usual = self._spec, self._usual
        if isinstance(own, NetworkSpec) and own.run:
            own = self.opponent(champion_of(own.run))
        if isinstance(own, NetworkSpec) and isinstance(usual, NetworkSpec):
            is_ahead = own.file.steps >= usual.file.steps and not own.caveat(self.on_board(size))
            return own if is_ahead or own.name == usual.name else usual
        return usual or own

    @contextmanager
    def lent(self, spec: Spec) -> Iterator[Any]:
        """Wait for a turn, and lend this player's analyst."""
        file, kind = spec.file if isinstance(spec, NetworkSpec) else None, spec.name
        if file:
            game = [getattr(file.recipe.game, key, None) for key in FIXED_SETTINGS]
            kind = str([spec is self._usual, game, file.recipe.network])
        with self._queue.taken():
            if kind not in self._analysts:
                self._analysts[kind] = spec.analyst(self.arena, Effort())
            elif file and spec is not self._in_use[kind]:
                self._analysts[kind].use(file)
            self._in_use[kind] = spec
            yield self._analysts[kind]

    def move(self, board: Any) -> int:
        """Ask the player that `only_moves`."""
        with self._queue.taken():
            self._player = self._player or self._spec.player(self.arena, Effort())
            try:
                return self._player.move(board)
            except ForfeitError as error:
                raise UserError(f"{self.name} {error}.") from None

    def compile(self) -> None:
        """If the player cannot be loaded, the page says why as soon as it asks."""
        with suppress(UserError), self.lent(self.adviser(None) if self.only_moves else self._spec):
            pass

    def close(self) -> None:
        if self._player:
            self._player.close()

    def _read(self, number: int | None) -> Spec:
        if number is None:
            return self._spec
        if not isinstance(spec := self._spec, NetworkSpec) or spec.run is None:
            raise UserError(f"{self.name} is one player, with no others to choose from.")
        name = f"{spec.run.location}@{number}"
        return replace(spec, name=name, file=NetworkFile.of_run(spec.run, number))


def limits_of(spec: Spec, simulations: int) -> Limits:
    return replace(spec.limits(simulations), seconds=MOST_SECONDS)


@contextmanager
def _held(lock: Any, seconds: float) -> Iterator[None]:
    if not lock.acquire(timeout=seconds):
        raise HTTPException(503, "Kosumi is busy with other requests. Try again.")
    try:
        yield
    finally:
        lock.release()
