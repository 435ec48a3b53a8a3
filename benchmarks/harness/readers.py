"""What must hold of each reader of users' text, whatever bytes it is given, and texts to vary."""

import io
import re
from collections.abc import Callable
from contextlib import redirect_stderr

from board.chess import pgn
from board.errors import RecordError
from board.go import sgf
from board.go.counting import count
from board.go.goban import Goban
from board.go.record import Record
from infra.text import lines_of
from kosumi.gtp.analysis import Request
from kosumi.gtp.commands import Gtp
from kosumi.uci.offers import offer_for
from kosumi.uci.server import UciServer
from players.names import RandomSpec

SAMPLES = {
    "sgf": [
        "(;GM[1]FF[4]CA[UTF-8]SZ[9]KM[6,5]RU[Japanese]HA[2]AB[cg][gc:gd]PB[é]RE[B+R]PL[W]"
        ";W[ee]C[a \\] b];B[ef](;W[tt];AE[ee]AW[aa]PL[W];W[];B[])(;W[ab]))",
        "(;SZ[5]AP[foxwq]KM[375]RU[NZ];B[aa];W[ab];B[ee];W[bb];B[dd];W[ca];B[ba])(;KO[黒5目半])",
    ],
    "pgn": [
        '[Event "a \\" b"]\n[White "é"]\n[Result "0-1"]\n\n'
        "1. f3 {x} e5 (1... d5 $2) 2. g4?? Qh4# 0-1",
        '[FEN "r3k3/8/8/8/1p6/8/P5p1/4K2R b KQq a3 0 9"]\n'
        "9... O-O-O 10. a4 bxa3e.p. ; x\n11. Kd1 *",
    ],
    "gtp": [
        "1 boardsize 7\nkomi 6.5\nkgs-rules japanese\nfixed_handicap 2\nplay w D4 # x\ngenmove b\n"
        "undo\ntime_settings 60 5 1\ntime_left b 3 1\nfinal_score\nfinal_status_list seki\nquit\n",
        'kata-set-rules {"ko":"SIMPLE","suicide":true}\n'
        "gogui-setup b A1 w B1\ngogui-setup_player w\n"
        "reg_genmove w\nkgs-time_settings byoyomi 1 2 3\nclear_board\nplace_free_handicap 11\n"
        "clear_board\nset_free_handicap A1 B2\nshowboard\n"
        "kata-analyze b 10 allow b C3 1 maxmoves 2\n",
    ],
    "uci": [
        "uci\nsetoption name Move Overhead value 10\nisready\nucinewgame\n"
        "position startpos moves e2e4 e7e5\ngo wtime 100 btime 100 winc 1 movestogo 3\nstop\n",
        "position fen 6k1/P4ppp/8/8/8/8/8/R3K3 w KQkq - 0 1 moves a7a8q\ngo ponder depth 2\n"
        "ponderhit\nposition startpos\ngo searchmoves e2e4 nodes 5 mate 1 infinite\nquit\n",
    ],
}


def read_sgf(data: bytes) -> None:
    """Each game is refused with a reason, or is written back as the same game."""
    games = list(sgf.read_games(data))
    assert games
    for game in (each for each in games if isinstance(each, Record)):
        again = sgf.read_game(game.assuming(None)[0].written({}))
        assert (again.end.stones, again.moves()) == (game.end.stones, game.moves()), game.title()
        count(game.end)


def read_pgn(data: bytes) -> None:
    games = list(pgn.read_games(data))
    assert games
    for game in (each for each in games if not isinstance(each, RecordError)):
        (again,) = pgn.read_games(game.written({}))
        assert not isinstance(again, RecordError), again
        assert (again.end.fen(), again.example()) == (game.end.fen(), game.example())


def speak_gtp(data: bytes) -> None:
    """Each reply is well formed. An analysis is only parsed, and no file is opened."""
    engine = Gtp(RandomSpec("random"), None)
    del engine.commands["loadsgf"]
    engine.commands["kata-analyze"] = _parse_analysis
    with redirect_stderr(io.StringIO()):
        for reply in engine.replies(lines_of(io.BytesIO(data))):
            assert re.fullmatch(r"[=?]\d* [^\n]*(\n[^\n]+)*\n\n", reply), reply


def speak_uci(data: bytes) -> None:
    """The server catches every exception, and shows one that it did not foresee by its class."""
    said: list[str] = []
    UciServer(offer_for(RandomSpec("random"), None, "", "", ""), said.append).serve(
        lines_of(io.BytesIO(data))
    )
    for line in said:
        assert re.fullmatch(r"(id|option|uciok|readyok|info|bestmove)\b[^\n]*", line), line
        assert not re.match(r"info string error: \w+(Error|Exception|Iteration)\(", line), line


def _parse_analysis(*options: str) -> None:
    Request.parse(Goban.begin(5, 0), True, options)


READERS: dict[str, Callable[[bytes], None]] = {
    "sgf": read_sgf,
    "pgn": read_pgn,
    "gtp": speak_gtp,
    "uci": speak_uci,
}
