"""A network with the search of one position, as an analyst of any game."""

import math
import threading
import time
from collections.abc import Collection, Iterator

import jax
import numpy as np

from board.arena import Board
from board.registry import arena_for, game_for
from infra.run.sections import read_game, read_section
from nets.architectures import network_for
from nets.file import NetworkFile
from nets.settings import NetworkSettings
from players.analyst import Analysis, Analyst, Limits, Report
from search.settings import MOST_SIMULATIONS, USUAL_SIMULATIONS, AnalysisSettings, SearchSettings
from search.single.leaves import Leaves, Playouts
from search.single.mcts import SingleSearch

NARROW, WIDE = 8, 16  # leaves in a batch, unless the recipe says
WIDE_FROM_SIMULATIONS = 800
FEWEST_ROUNDS = 16
MOST_VISITS = 3 * MOST_SIMULATIONS  # in a tree: about 400 MB on 9x9, and 1.5 GB on 19x19 or chess
REPORT_SECONDS = 0.5
SIMULATIONS_AT_DEPTH_ONE = 8  # this tree has no one depth, so each further one doubles the search


class NetworkAnalyst(Analyst[Board]):
    """A network and one tree, which it keeps from each position to a later one of the same game."""

    def __init__(self, file: NetworkFile, simulations: int, seed: int | None = None) -> None:
        """Compile, with a batch that suits searches of about this many simulations."""
        game = read_game(file.sections)
        self.game, self.arena = game_for(game), arena_for(game)
        self.architecture = read_section(file.sections, "network", NetworkSettings)
        self.most_simulations = 0  # for a move, whatever the limits. 0: any number
        self._settings = read_section(file.sections, "analysis", AnalysisSettings)
        search, first = read_section(file.sections, "search", SearchSettings), self.arena.first
        # After a move, so that bringing moves over is compiled too.
        board = self.arena.play(first, self.arena.legal_actions(first)[0])
        self._leaves = Leaves(
            self.game,
            network_for(file.sections, self.game).predict,
            self.arena.position(self.game, board),
            search.score_weight,
            self._settings.prior_temperature,
            self._playouts(search.rollout_share),
        )
        usual = WIDE if simulations >= WIDE_FROM_SIMULATIONS else NARROW
        self._width, self._seed = self._settings.leaves or usual, seed
        self.use(file)
        self.look_at(board)
        self.forget()

    def use(self, file: NetworkFile) -> None:
        """Take other weights of the same architecture."""
        weights = jax.device_put(file.weights)
        self.search = SingleSearch(self._leaves, weights, self._settings, self._width, self._seed)
        self.forget()

    def forget(self) -> None:
        self._root: list[object] = [None]  # its game's setup, and then each action

    def look_at(self, board: Board) -> list[int]:
        """Make this the root, with what is known of it. Return the moves worth searching there."""
        actions, made = self.arena.actions(board), len(self._root) - 1
        old, self._root = self._root, [self.arena.setup(board), *actions]
        self.search.follow(actions[made:] if self._root[: len(old)] == old else None)
        self.search.begin(self._leaves.row_of(self.arena.position(self.game, board)))
        self._visits_before, legal = self.search.root.visits, self.arena.legal_actions(board)
        return [each for each in legal if self.search.root.priors[each]] or legal[-1:]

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

    def analysis(self) -> Analysis:
        """Say what is known of the root so far."""
        lines, nodes = self.search.lines(), self.search.root.visits - self._visits_before
        ownership = self.search.ownership if self.architecture.ownership else None
        return Analysis(lines, ownership, nodes, depth=len(lines[0].variation))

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
            given.append(self.most_simulations or is_free * USUAL_SIMULATIONS)
        return min(filter(None, given), default=math.inf)

    def _playouts(self, share: float) -> Playouts | None:
        return None
