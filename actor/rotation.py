"""Self-play on each board of a mix in turn, for its share of the time."""

import logging
import time
from collections.abc import Mapping
from typing import NamedTuple

import jax

from actor.settings import FEWEST_LANES_PER_DEVICE, ActorSettings, lanes_on
from infra.run.sections import Sections, differ, read_game, read_section
from infra.stubs.selfplay_pb2 import GameRecord
from nets.boards import mix_of
from nets.network import Weights
from players.model import Model
from players.selfcheck import check_play
from players.selfplay.devices import LanesProgram
from players.selfplay.host import SelfPlay
from search.memory import check_trees

CALLS_BEFORE_SIZING = 5
PLAYING_SECTIONS = "game", "network", "search", "actor", "cpu"

logger = logging.getLogger(__name__)


class Table(NamedTuple):
    """What it takes to play on one board."""

    sections: Sections
    share: float
    program: LanesProgram

    @property
    def settings(self) -> ActorSettings:
        return read_section(self.sections, "actor", ActorSettings)


Tables = dict[str, Table]
"""By each board's rules."""


class Rotation:
    """An actor's games in progress, on all its boards."""

    def __init__(self, tables: Tables, seed: list[int]) -> None:
        self.selfplays: dict[str, SelfPlay] = {}
        self.tables: Tables = {}
        self._seed, self._sized = seed, set[LanesProgram]()
        self.configure(tables)

    @property
    def width(self) -> int:
        return sum(each.width for each in self.selfplays.values())

    @property
    def unfinished_positions(self) -> int:
        return sum(each.unfinished_positions for each in self.selfplays.values())

    def configure(self, tables: Tables) -> None:
        """Games in progress go on, unless their board has left the mix."""
        if tables == self.tables:
            return
        old, selfplays = self.selfplays, {}
        for rules, table in tables.items():
            terms = table.program, table.settings.resigning_share
            selfplays[rules] = old.get(rules) or SelfPlay(*terms, [*self._seed, *rules.encode()])
            if selfplays[rules].program is not table.program:
                selfplays[rules].configure(*terms)
        self.tables, self.selfplays, self._seconds = tables, selfplays, dict.fromkeys(tables, 0.0)
        self._sized &= {table.program for table in tables.values()}

    def play(
        self, weights: Mapping[str, Weights], network: int, resign_below: float | None
    ) -> list[GameRecord]:
        """Play for a moment on the board that is furthest behind its share."""
        rules = min(self.tables, key=lambda each: self._seconds[each] / self.tables[each].share)
        selfplay, started = self.selfplays[rules], time.monotonic()
        records = selfplay.play(weights[rules], network, resign_below)
        self._seconds[rules] += time.monotonic() - started
        if selfplay.program not in self._sized and selfplay.pace.calls >= CALLS_BEFORE_SIZING:
            self._size_lanes(rules)
        return records

    def _size_lanes(self, rules: str) -> None:
        """Games that outlast the Pod are never sent. With fewer lanes, each game goes faster."""
        table, selfplay = self.tables[rules], self.selfplays[rules]
        model, moves = table.program.model, read_game(table.sections).sizes.usual_moves
        seconds = model.search.settings.simulations * moves * selfplay.pace.fastest_round
        minutes = seconds / table.share / 60
        width = lanes_within(table.settings, minutes, table.program.mesh.size)
        self._sized.add(table.program)
        if width < selfplay.width:
            logger.warning(
                "A game would take about %.0f minutes, more than actor.game_minutes, so this "
                "actor narrows from %d lanes to %d.",
                *(minutes, selfplay.width, width),
            )
            self._sized.add(narrower := LanesProgram(model, width))
            self.configure(self.tables | {rules: table._replace(program=narrower)})


def tables_for(sections: Sections, old: Tables) -> Tables:
    """Compile what a recipe in force needs, and the `old` tables lack."""
    tables = {}
    for rules, (own, share) in mix_of(sections).items():
        own = {**own, "actor": {**own["actor"], "lanes": lanes_on(sections, read_game(own))}}
        if rules in old and not differ(old[rules].sections, own, *PLAYING_SECTIONS):
            tables[rules] = old[rules]._replace(share=share)
        else:
            tables[rules] = Table(own, share, _program_for(own))
    return tables


def _program_for(sections: Sections) -> LanesProgram:
    lanes = read_section(sections, "actor", ActorSettings).lanes
    if jax.default_backend() == "cpu":
        check_trees(sections, lanes)
    logger.info("Compiling self-play.")
    program = LanesProgram(Model(sections), lanes)
    check_play(program.model, list(program.mesh.devices))
    _ = program.compiled_play
    return program


def lanes_within(settings: ActorSettings, minutes: float, devices: int) -> int:
    """Say how many lanes to keep if a game takes this long with all of them."""
    per_device = int(settings.lanes / devices * settings.game_minutes / minutes)
    return min(settings.lanes, devices * max(per_device, FEWEST_LANES_PER_DEVICE))
