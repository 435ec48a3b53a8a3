"""A network as an analyst of chess, with tablebases for the mates that are too long for it."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache

import chess

from board.chess.actions import move_of
from board.chess.claims import MAY_CLAIM, clock_in_force
from nets.file import NetworkFile
from players.analyst import Analysis, Limits, Report
from players.network import NetworkAnalyst
from search.alphabeta.limits import mate_in
from search.alphabeta.state import MATE
from search.alphabeta.tablebases.folder import Tablebases
from search.alphabeta.tablebases.materials import Material
from search.line import Line

KEPT_ENDINGS = 4  # of about 8 MB each


class ChessAnalyst(NetworkAnalyst[chess.Board]):
    """A network's analyst of chess.

    To mate with a queen or a rook takes up to 16 quiet moves, which is far more than it can search.
    """

    def __init__(
        self,
        file: NetworkFile,
        simulations: int,
        seed: int | None = None,
        first: chess.Board | None = None,
    ) -> None:
        super().__init__(file, simulations, seed, first)
        self._three_pieces = _solving(Material.named("KPK")).result()  # a pawn leads to the others

    def analysis(self, with_set_aside: bool = False) -> Analysis:
        """The network's lead is a count of pieces of any kind, which nobody would understand."""
        return replace(super().analysis(with_set_aside), has_lead=False)

    def analyse(
        self,
        board: chess.Board,
        limits: Limits,
        stop: threading.Event | None = None,
        report: Report | None = None,
    ) -> Analysis:
        if (tablebases := self._tablebases_for(board, limits)).score(board) is None:
            return super().analyse(board, limits, stop, report)
        actions = limits.actions or self.arena.legal_actions(board)
        scores = {action: _score_after(tablebases, board, action) for action in actions}
        lines = [_line(each, scores[each]) for each in sorted(scores, key=lambda a: -scores[a])]
        found = Analysis(lines, depth=1, tablebase_hits=len(lines))
        if report:
            report(found)
        return found

    def _tablebases_for(self, board: chess.Board, limits: Limits) -> Tablebases:
        """Two pieces against a bare king take seconds to solve. A clock is not kept waiting."""
        men = [each for each in board.piece_map().values() if each.piece_type != chess.KING]
        if len(men) == 2 and men[0].color == men[1].color and not board.pawns:
            solving = _solving(Material.of(tuple(each.piece_type for each in men), ()))
            if solving.done() or (limits.seconds is None and not limits.until_stopped):
                return solving.result()
        return self._three_pieces


@lru_cache(KEPT_ENDINGS)
def _solving(material: Material) -> Future[Tablebases]:
    def solved() -> Tablebases:
        tablebases = Tablebases.solved(material)
        tablebases.score(chess.Board())  # so that this is not compiled on the clock
        return tablebases

    return ThreadPoolExecutor(1).submit(solved)


def _score_after(tablebases: Tablebases, board: chess.Board, action: int) -> int:
    """Give a move's score on alpha-beta's scale. The tables know nothing of the game's past."""
    (after := board.copy()).push(move_of(action, board))
    score = -(tablebases.score(after) or 0)
    if not score or after.is_repetition():
        return 0
    plies = MATE - abs(score)
    if not after.pawns and clock_in_force(after) + plies > MAY_CLAIM:
        return (MAY_CLAIM - plies) * (1 if score > 0 else -1)  # a draw, unless one side errs
    return score - 1 if score > 0 else score + 1


def _line(action: int, score: int) -> Line:
    mate = mate_in(score)
    return Line([action], 0.5 if mate is None else float(mate > 0), mate=mate)
