"""A network and its tree search, behind the UCI server."""

import math
import threading
import time
from collections.abc import Callable, Sequence

import chess

from board.chess.actions import action_of
from board.chess.settings import ChessSettings
from infra.errors import UserError
from infra.run.sections import read_game
from kosumi.cli.playing import prepare_to_think
from kosumi.uci.thinker import Info, Limits, Option, Thinker
from nets.file import NetworkFile
from search.settings import MOST_SIMULATIONS

USUAL_SIMULATIONS = 400
INFO_SECONDS = 0.5
CENTIPAWNS_PER_DECADE = 400  # of the odds of winning, so that 100 stands for 64% of the points
SURE = 0.999
SIMULATIONS_AT_DEPTH_ONE = 8  # this tree has no one depth, so each further one doubles the search


class NetworkThinker(Thinker):
    def __init__(self, network: NetworkFile, simulations: int | None) -> None:
        """`simulations` are the most for a move. A `go` with no limit gets the usual number."""
        if not isinstance(game := read_game(network.sections), ChessSettings):
            raise UserError(f"That network plays {game.title}, not chess. Give another.")
        self._network, self._simulations = network, simulations or 0
        self.options = [Option("Simulations", "spin", self._simulations, 0, MOST_SIMULATIONS)]

    def prepare(self) -> None:
        prepare_to_think()
        from players.chess.network import ChessAnalyst

        self._analyst = ChessAnalyst(self._network, self._simulations or USUAL_SIMULATIONS)

    def forget(self) -> None:
        self._analyst.forget()

    def set_option(self, name: str, value: bool | int | str) -> None:
        self._simulations = int(value)

    def think(
        self,
        board: chess.Board,
        limits: Limits,
        stop: threading.Event,
        on_info: Callable[[Info], None],
    ) -> Sequence[chess.Move]:
        started = told_at = time.monotonic()
        actions = self._analyst.look_at(board)
        actions = [action_of(move, board.turn) for move in limits.moves] or actions
        deadline = math.inf if limits.seconds is None else started + limits.seconds
        before = self._analyst.search.root.visits
        for _ in self._analyst.rounds(actions, self._budget(limits)):
            if stop.is_set() or (now := time.monotonic()) >= deadline:
                break
            if now >= told_at + INFO_SECONDS:
                told_at = now
                on_info(self._info(board, before))
        on_info(info := self._info(board, before))
        return info.line

    def _budget(self, limits: Limits) -> float:
        depth = limits.depth or (limits.mate and 2 * limits.mate + 5)
        given = [limits.nodes, depth and SIMULATIONS_AT_DEPTH_ONE << min(depth - 1, 30)]
        if not limits.until_stopped:
            is_free = limits.seconds is None and not any(given)
            given.append(self._simulations or is_free * USUAL_SIMULATIONS)
        return min(filter(None, given), default=math.inf)

    def _info(self, board: chess.Board, before: int) -> Info:
        from players.chess.network import variation

        search = self._analyst.search
        line = variation(best := search.lines()[0], board)
        share = min(max(best.win_rate, 1 - SURE), SURE)
        after = board.copy(stack=False)
        after.push(line[0])
        return Info(
            line,
            depth=len(line),
            nodes=search.root.visits - before,
            centipawns=round(CENTIPAWNS_PER_DECADE * math.log10(share / (1 - share))),
            mate=1 if after.is_checkmate() else None,
        )
