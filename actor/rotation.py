"""Self-play on each board of a mix in turn, for its share of the time."""

import logging
import time
from collections.abc import Mapping
from operator import attrgetter
from typing import NamedTuple

import jax

from infra.recipe.actor import FEWEST_LANES_PER_DEVICE, ActorSettings
from infra.recipe.recipe import Recipe
from infra.stubs.selfplay_pb2 import GameRecord
from nets.network import Weights
from players.model import Model
from players.selfcheck import check_play
from players.selfplay.devices import LanesProgram
from players.selfplay.host import SelfPlay
from search.memory import check_trees

CALLS_BEFORE_SIZING = 5

logger = logging.getLogger(__name__)


class BoardProgram(NamedTuple):
    """What it takes to play on one board."""

    recipe: Recipe
    share: float
    program: LanesProgram


BoardPrograms = dict[str, BoardProgram]
"""By each board's rules."""


class Rotation:
    """An actor's games in progress, on all its boards."""

    def __init__(self, boards: BoardPrograms, seed: list[int]) -> None:
        self.selfplays: dict[str, SelfPlay] = {}
        self.boards: BoardPrograms = {}
        self._seed, self._sized = seed, set[LanesProgram]()
        self.configure(boards)

    @property
    def width(self) -> int:
        return sum(each.width for each in self.selfplays.values())

    @property
    def unfinished_positions(self) -> int:
        return sum(each.unfinished_positions for each in self.selfplays.values())

    def configure(self, boards: BoardPrograms) -> None:
        """Games in progress go on, unless their board has left the mix."""
        if boards == self.boards:
            return
        old, selfplays = self.selfplays, {}
        for rules, board in boards.items():
            terms = board.program, board.recipe.actor.resigning_share
            selfplays[rules] = old.get(rules) or SelfPlay(*terms, [*self._seed, *rules.encode()])
            if selfplays[rules].program is not board.program:
                selfplays[rules].configure(*terms)
        self.boards, self.selfplays, self._seconds = boards, selfplays, dict.fromkeys(boards, 0.0)
        self._sized &= {board.program for board in boards.values()}

    def play(
        self, weights: Mapping[str, Weights], network: int, resign_below: float | None
    ) -> list[GameRecord]:
        """Play for a moment on the board that is furthest behind its share."""
        rules = min(self.boards, key=lambda each: self._seconds[each] / self.boards[each].share)
        selfplay, started = self.selfplays[rules], time.monotonic()
        records = selfplay.play(weights[rules], network, resign_below)
        self._seconds[rules] += time.monotonic() - started
        if selfplay.program not in self._sized and selfplay.pace.calls >= CALLS_BEFORE_SIZING:
            self._size_lanes(rules)
        return records

    def _size_lanes(self, rules: str) -> None:
        """Games that outlast the Pod are never sent. With fewer lanes, each game goes faster."""
        board, selfplay = self.boards[rules], self.selfplays[rules]
        model, moves = board.program.model, board.recipe.game.sizes.usual_moves
        seconds = model.search.settings.simulations * moves * selfplay.pace.fastest_round
        minutes = seconds / board.share / 60
        width = lanes_within(board.recipe.actor, minutes, board.program.mesh.size)
        self._sized.add(board.program)
        if width < selfplay.width:
            logger.warning(
                "A game would take about %.0f minutes, more than actor.game_minutes, so this "
                "actor narrows from %d lanes to %d.",
                *(minutes, selfplay.width, width),
            )
            self._sized.add(narrower := LanesProgram(model, width))
            self.configure(self.boards | {rules: board._replace(program=narrower)})


def plays_alike(one: Recipe, other: Recipe) -> bool:
    """Say whether the same compiled programs serve both."""
    sections = attrgetter("game", "network", "search", "actor", "cpu")
    return bool(sections(one) == sections(other))


def programs_for(recipe: Recipe, old: BoardPrograms) -> BoardPrograms:
    """Compile what a recipe in force needs, and the `old` boards lack."""
    boards = {}
    for rules, share in recipe.mix.items():
        own = recipe.on(rules)
        if rules in old and plays_alike(old[rules].recipe, own):
            boards[rules] = old[rules]._replace(share=share)
        else:
            boards[rules] = BoardProgram(own, share, _compiled(own))
    return boards


def _compiled(recipe: Recipe) -> LanesProgram:
    lanes = recipe.actor.lanes
    if jax.default_backend() == "cpu":
        check_trees(recipe, lanes)
    logger.info("Compiling self-play.")
    program = LanesProgram(Model(recipe), lanes)
    check_play(program.model, list(program.mesh.devices))
    _ = program.compiled_play
    return program


def lanes_within(settings: ActorSettings, minutes: float, devices: int) -> int:
    """Say how many lanes to keep if a game takes this long with all of them."""
    per_device = int(settings.lanes / devices * settings.game_minutes / minutes)
    return min(settings.lanes, devices * max(per_device, FEWEST_LANES_PER_DEVICE))
