"""A network with the search of one position, as an analyst of any game."""

import math
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import numpy as np

from board.arena import Arena, Board
from board.game import Game
from board.registry import GameSettings, arena_for, game_for
from infra.recipe.search import (
    MOST_SIMULATIONS,
    USUAL_SIMULATIONS,
)
from nets.architectures import check_weights, network_for
from nets.file import NetworkFile
from nets.network import Network
from players.analyst import Analysis, Analyst, Limits, Report
from players.probe import playing_form
from search.single.leaves import STAY, Leaves, Playouts, Row
from search.single.mcts import Repetition, SingleSearch

NARROW, WIDE = 8, 16  # leaves in a batch, unless the recipe says
WIDE_FROM_SIMULATIONS = 800
FEWEST_ROUNDS = 16
MOST_VISITS = 3 * MOST_SIMULATIONS  # in a tree: about 400 MB on 9x9, and 1.5 GB on 19x19 or chess
REPORT_SECONDS = 0.5
SIMULATIONS_AT_DEPTH_ONE = 8  # this tree has no one depth, so each further one doubles the search


class Compiled(NamedTuple):
    """What a search needs for one kind of board."""

    game: GameSettings
    arena: Arena[Any]
    network: Network
    leaves: Leaves


class NetworkAnalyst(Analyst[Board]):
    """A network and one tree, which it keeps from each position to a later one of the same game."""

    proves = True  # as `SingleSearch` has it

    def __init__(
        self,
        file: NetworkFile,
        simulations: int,
        seed: int | None = None,
        first: Board | None = None,
    ) -> None:
        """Compile for the `first` board, with a batch that suits about this many simulations."""
        check_weights(file)
        self._recipe, self._own_game = file.recipe, file.recipe.game
        self.architecture = file.recipe.network
        self.most_simulations = 0  # for a move, whatever the limits. 0: any number
        self._settings = file.recipe.analysis
        usual = WIDE if simulations >= WIDE_FROM_SIMULATIONS else NARROW
        self._width, self._seed = self._settings.leaves or usual, seed
        self._stored, self._learnt, self._compiled = file.weights, file.learnt, list[Compiled]()
        self.prepare(arena_for(self._own_game).first if first is None else first)

    def prepare(self, board: Board) -> None:
        """Get ready for this kind of board, which means compiling if it is new."""
        wanted = self._game_of(board)
        if self._compiled and self._compiled[-1].game == wanted:
            return
        known = next((each for each in self._compiled if each.game == wanted), None)
        self._compiled = [each for each in self._compiled if each is not known]
        self._compiled.append(known or self._compile(wanted))
        _, self.arena, self._network, self._leaves = self._compiled[-1]
        self.game = self._leaves.game
        self._new_search()
        if not known:  # after a move, so that bringing moves over is compiled too
            first = self.arena.first
            self.look_at(self.arena.play(first, self.arena.legal_actions(first)[0]))
            self.forget()

    def use(self, file: NetworkFile) -> None:
        """Take other weights of the same architecture."""
        check_weights(file)
        self._stored, self._learnt = file.weights, file.learnt
        self._new_search()

    def forget(self) -> None:
        self._root: list[object] = [None]  # its game's terms, and then each action

    def start_afresh(self, board: Board) -> None:
        self.prepare(board)
        self.forget()
        self.search.reseed(0)

    def look_at(self, board: Board) -> list[int]:
        """Make this the root, with what is known of it. Return the moves worth searching there."""
        self.prepare(board)
        actions, made = self.arena.actions(board), len(self._root) - 1
        old, self._root = self._root, [self._terms(board), *actions]
        self.search.follow(actions[made:] if self._root[: len(old)] == old else None)
        self.search.begin(self._row(board), self._repetition(board))
        self._visits_before, legal = self.search.root.visits, self.arena.legal_actions(board)
        return [each for each in legal if self.search.root.priors[each]] or legal[-1:]

    def glance(self, boards: Sequence[Board]) -> list[float]:
        self.prepare(boards[0])
        rows, width, chances = [self._row(board) for board in boards], self._width, []
        for start in range(0, len(rows), width):
            batch = (rows[start : start + width] + rows[:1] * width)[:width]
            wins = self._leaves.evaluate(self._weights, batch, STAY, 0).values[:, 1]
            chances += ((1 + wins) / 2).tolist()
        return chances[: len(rows)]

    def rounds(
        self, actions: Collection[int], simulations: float = math.inf, share: float = 1
    ) -> Iterator[None]:
        """Spend a share of a move's simulations on these actions, and yield after each round."""
        search, remaining = self.search, max(1, np.round(share * simulations))
        search.allow(actions)
        seats = max(1, int(min(search.width, simulations / FEWEST_ROUNDS)))
        while True:
            remaining -= search.simulate(int(min(seats, remaining)))
            yield
            if remaining <= 0 or search.root.visits >= MOST_VISITS:
                return

    def analysis(self, with_set_aside: bool = False) -> Analysis:
        """Say what is known of the moves that are being searched, or of the earlier ones too."""
        lines = self.search.lines(with_set_aside)
        nodes = self.search.root.visits - self._visits_before
        ownership = self.search.ownership if self.architecture.ownership else None
        return Analysis(lines, ownership, self.architecture.score, nodes, len(lines[0].variation))

    def analyse(
        self,
        board: Board,
        limits: Limits,
        stop: threading.Event | None = None,
        report: Report | None = None,
    ) -> Analysis:
        told_at = time.monotonic()
        deadline = told_at + (math.inf if limits.seconds is None else limits.seconds)
        worthy = self.look_at(board)
        for _ in self.rounds(limits.actions or worthy, self._simulations(limits)):
            if (now := time.monotonic()) >= deadline or (stop and stop.is_set()):
                break
            if report and now >= told_at + REPORT_SECONDS:
                told_at = now
                report(self.analysis())
        analysis = self.analysis()
        if report:
            report(analysis)
        return analysis

    def _simulations(self, limits: Limits) -> float:
        depth = limits.depth or (limits.mate and 2 * limits.mate + 5)
        given = [limits.nodes, depth and SIMULATIONS_AT_DEPTH_ONE << min(depth - 1, 30)]
        if not limits.until_stopped:
            is_free = limits.seconds is None and not any(given)
            given.append(self.most_simulations or (USUAL_SIMULATIONS if is_free else None))
        return min(filter(None, given), default=math.inf)

    def _compile(self, settings: GameSettings) -> Compiled:
        game, arena = self._game_for(settings), arena_for(settings)
        recipe = replace(self._recipe, game=settings)
        network = playing_form(network_for(recipe, game), recipe, game)
        leaves = Leaves(
            game,
            network.predict,
            arena.position(game, arena.first),
            recipe.search.score_weight,
            self._settings.prior_temperature,
            self._playouts(recipe.search.rollout_share),
        )
        return Compiled(settings, arena, network, leaves)

    def _new_search(self) -> None:
        self._weights = jax.device_put(self._network.prepared(self._stored))
        parts = self._leaves, self._weights, self._settings, self._width, self._seed
        self.search = SingleSearch(*parts, self.proves)
        self.forget()

    def _row(self, board: Board) -> Row:
        return self._leaves.row_of(self.arena.position(self.game, board))

    # A game's own analyst may have more to say in each of the rest.

    def _game_of(self, board: Board) -> GameSettings:
        return self._own_game

    def _game_for(self, settings: Any) -> Game:
        return game_for(settings)

    def _terms(self, board: Board) -> object:
        """Give all that tells two games with the same moves apart."""
        return self.arena.setup(board)

    def _repetition(self, board: Board) -> Repetition | None:
        return None

    def _playouts(self, share: float) -> Playouts | None:
        return None
