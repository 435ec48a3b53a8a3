import queue
import subprocess
import sys
import threading

import chess
import chess.engine
import pytest

from board.chess.actions import action_of
from kosumi.uci import server
from kosumi.uci.go import allot, read_go
from kosumi.uci.offers import Offer, offer_for
from players.analyst import Analysis, Analyst, Limits
from players.names import parse
from search.alphabeta.book import BookBuilder
from search.alphabeta.tablebases.folder import solve_into
from search.alphabeta.tablebases.materials import Material
from search.line import Line
from tests.commands import COMMAND, environment, kosumi

pytestmark = pytest.mark.slow

TIMEOUT_SECONDS = 300
MATE_IN_TWO = "r5k1/5ppp/8/8/8/8/4RPPP/4R1K1 w - - 0 1"


class Gui:
    """Talks to a server on another thread."""

    def __init__(self, offer):
        self._commands, self._replies = queue.Queue(), queue.Queue()
        engine = server.UciServer(
            Offer("Kosumi", (), offer.load) if isinstance(offer, Scripted) else offer,
            self._replies.put,
        )
        lines = iter(self._commands.get, None)
        self._thread = threading.Thread(target=engine.serve, args=(lines,), daemon=True)
        self._thread.start()

    def ask(self, *commands, until):
        for command in commands:
            self._commands.put(command)
        lines = [self._replies.get(timeout=TIMEOUT_SECONDS)]
        while not lines[-1].startswith(until):
            lines.append(self._replies.get(timeout=TIMEOUT_SECONDS))
        return lines

    def move(self, *commands):
        return self.ask(*commands, until="bestmove")[-1].split()[1]

    def close(self, *commands):
        """End the input, and return what was still to be said."""
        for command in (*commands, None):
            self._commands.put(command)
        self._thread.join(TIMEOUT_SECONDS)
        assert not self._thread.is_alive()
        return [self._replies.get() for _ in range(self._replies.qsize())]


class Scripted(Analyst):
    def __init__(self):
        self.compiled, self.limits = threading.Event(), []

    def load(self):
        self.compiled.wait(TIMEOUT_SECONDS)
        return self

    def analyse(self, board, limits, stop, report):
        self.limits.append(limits)
        if limits.depth == 13:
            raise RuntimeError("unlucky")
        return Analysis([Line([action_of(chess.Move.from_uci("e2e4"), chess.WHITE)])])


@pytest.fixture
def gui():
    (gui := Gui(offer_for(parse("alphabeta")))).move("go depth 1")  # which waits for compiling
    yield gui
    assert not answers(gui.close())


def answers(lines):
    return [line for line in lines if line.startswith("bestmove")]


def limits_of(text, turn=chess.WHITE, complaints=None):
    board = chess.Board()
    board.turn = turn
    return read_go(text.split(), board, 0.05, pytest.fail if complaints is None else complaints)


def test_the_handshake_does_not_wait_for_compiling_but_readyok_does():
    gui = Gui(analyst := Scripted())
    assert "readyok" not in gui.ask("isready", "uci", until="uciok")
    analyst.compiled.set()
    assert gui.ask(until="readyok") == ["readyok"]
    assert gui.close() == []


def test_while_it_compiles_readyok_comes_in_time_and_a_clock_gets_a_sound_move(monkeypatch):
    monkeypatch.setattr(server, "READY_SECONDS", 0.01)
    gui = Gui(analyst := Scripted())
    assert gui.ask("isready", until="readyok") == ["readyok"]
    hanging_queen = "position startpos moves e2e4 e7e5 g1f3 d8h4"
    lines = gui.ask(hanging_queen, "go movetime 10", until="bestmove")
    assert "still compiling" in lines[0] and lines[1:] == ["bestmove f3h4"]
    assert gui.move("go infinite searchmoves a2a3", "stop") == "a2a3"
    analyst.compiled.set()
    assert (gui.close(), analyst.limits) == ([], [])


@pytest.mark.parametrize(("go", "release"), [("infinite", "stop"), ("ponder depth 1", "ponderhit")])
def test_a_thinker_that_finishes_early_is_not_heard_until_it_is_asked_for(go, release):
    gui = Gui(analyst := Scripted())
    analyst.compiled.set()
    gui.ask("isready", until="readyok")
    assert gui.ask(f"go {go}", "isready", "isready", until="readyok") == ["readyok"]
    assert gui.ask(until="readyok") == ["readyok"]
    assert gui.move(release) == "e2e4"
    assert analyst.limits[0].until_stopped
    assert gui.close("stop", "ponderhit") == []


def test_a_thinker_that_fails_still_gives_a_legal_move():
    gui = Gui(analyst := Scripted())
    analyst.compiled.set()
    lines = gui.close("go depth 13")
    assert chess.Move.from_uci(lines[0].split()[1]) in chess.Board().legal_moves
    assert "unlucky" in lines[1]


@pytest.mark.parametrize(
    "limit",
    [
        *("depth 3", "depth 0", "nodes 1", "nodes 5000", "movetime 20", "movetime 0"),
        *("wtime 300 btime 300 winc 10 binc 10", "wtime 1 btime 1", "wtime -40 btime 50"),
        *("wtime 200 btime 200 movestogo 1", "btime 100", "depth x", "movetime", "fast depth 1"),
    ],
)
def test_each_limit_gets_one_legal_move(gui, limit):
    assert chess.Move.from_uci(gui.move(f"go {limit}")) in chess.Board().legal_moves


def test_info_gives_the_depth_the_mate_and_its_line(gui):
    *_, info, answer = gui.ask(f"position fen {MATE_IN_TWO}", "go depth 3", until="bestmove")
    assert " score mate 2 nodes " in info and info.endswith(" pv e2e8 a8e8 e1e8")
    assert answer == "bestmove e2e8 ponder a8e8"
    assert gui.move("go mate 2") == "e2e8"
    assert gui.move("go searchmoves h2h3 depth 2") == "h2h3"


def test_isready_and_stop_are_answered_during_a_search(gui):
    lines = gui.ask("go infinite", until="info depth 8")
    lines += gui.ask("setoption name Hash value 2", "isready", until="readyok")
    assert not answers(lines)
    assert gui.move("stop", "stop")


def test_pondering_goes_on_the_clock_at_ponderhit(gui):
    assert not answers(gui.ask("go ponder wtime 100 btime 100", until="info depth 9"))
    assert gui.move("ponderhit")


@pytest.mark.parametrize("last", [[], ["quit"]])
def test_every_go_is_answered_once_however_they_crowd(last):
    gui = Gui(offer_for(parse("alphabeta")))
    gui.move("go depth 1")
    crowd = ["go infinite", "go", "ucinewgame", "go depth 2", "stop", "go ponder", "go infinite"]
    assert len(answers(gui.close(*crowd, *last))) == 5


@pytest.mark.parametrize(
    ("position", "message"),
    [
        ("fen nonsense", "invalid FEN"),
        ("fen 8/8/8/8/8/8/8/K7 w - - 0 1", "no king"),
        ("fen k7/8/8/8/8/8/8/RK6 w - - 0 1", "not to move is in check"),
        ("startpos moves e2e4 e2e4", "illegal move e2e4"),
        ("startpos moves 0000", "illegal move 0000"),
        ("startpos moves \x1b[2J", "illegal move"),
        ("", "write position"),
    ],
)
def test_a_bad_position_gets_a_message_and_no_move(gui, position, message):
    assert message in gui.ask(f"position {position}", until="info string")[-1]
    assert gui.move("go depth 1") == "0000"
    assert gui.move(f"position fen {MATE_IN_TWO} moves e2e8", "go depth 1") == "a8e8"


def test_a_finished_game_has_no_move(gui):
    lines = gui.ask("position startpos moves f2f3 e7e5 g2g4 d8h4", "go depth 5", until="bestmove")
    assert lines == ["info depth 0 score mate 0", "bestmove 0000"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("setoption name Hash value 0", "from 1 to"),
        ("setoption name OwnBook value maybe", "true or false"),
        ("setoption name Nothing value 1", "no option Nothing"),
        ("setoption", "write setoption"),
        ("setoption name BookFile value no such file", "no book no such file"),
        ("setoption name SyzygyPath value nowhere", "no Syzygy files"),
        ("setoption name TablebasePath value nowhere", "no tablebases"),
        ("hello there", "unknown command"),
    ],
)
def test_a_bad_command_gets_a_message_and_play_goes_on(gui, command, message):
    assert message in gui.ask(command, until="info string")[-1]
    assert gui.move("joho go depth 1") != "0000"


def test_options_switch_the_engine_down_to_minimax(gui):
    declared = [line.split(" type ")[0] for line in gui.ask("uci", until="uciok")]
    off = [f"set{line.lower()} value false" for line in declared if " name Use " in line]
    assert " nodes 9322 " in gui.ask(*off, "go depth 3", until="bestmove")[-2]


def test_a_book_and_tablebases_are_used_once_they_are_named(gui, tmp_path):
    builder, board = BookBuilder(plies=1), chess.Board()
    board.push_san("Na3")
    builder.add(board, chess.WHITE)
    (book := tmp_path / "my book.bin").write_bytes(builder.to_bytes(1))
    assert gui.move(f"setoption name BookFile value {book}", "go depth 4") == "b1a3"
    assert gui.move("setoption name OwnBook value false", "go depth 4") != "b1a3"

    list(solve_into(tmp_path, [Material.named("KRK")]))
    commands = f"setoption name TablebasePath value {tmp_path}", "go depth 1"
    lines = gui.ask("position fen 8/8/8/4k3/8/8/8/R3K3 w - -", *commands, until="bestmove")
    assert " score mate 14 " in lines[-2]


def test_each_side_reads_its_own_clock():
    clocks = "wtime 100050 btime 10050 winc 0 binc 1000"
    assert limits_of(clocks).limits == Limits(4, 16)
    assert limits_of(clocks, chess.BLACK).limits.seconds == pytest.approx(1.2)
    assert limits_of(f"{clocks} movetime 500").limits == Limits(0.5, 0.5)


@pytest.mark.parametrize(("increment", "period"), [(0, 0), (0.1, 0), (30, 0), (0, 1), (0, 40)])
def test_spending_the_most_allowed_never_empties_the_clock(increment, period):
    left = 10.0
    for move in range(200):
        seconds, most = allot(left, increment, period and period - move % period)
        assert 0 < seconds <= most < left
        left += increment - most + 10 * (period and (move + 1) % period == 0)


def test_python_chess_plays_a_whole_game_through_the_command():
    command = [*COMMAND, "uci", "alphabeta:3"]
    with chess.engine.SimpleEngine.popen_uci(
        command, timeout=TIMEOUT_SECONDS, env=environment()
    ) as engine:
        engine.analyse(board := chess.Board(), chess.engine.Limit(depth=1))
        while not board.is_game_over():
            if board.turn == chess.BLACK:
                board.push(next(iter(board.legal_moves)))
                continue
            played = engine.play(board, chess.engine.Limit(time=60), info=chess.engine.INFO_ALL)
            assert played.info["depth"] == 3
            board.push(played.move)
    assert board.result() == "1-0"


def test_the_command_takes_windows_lines_and_stray_bytes_and_does_not_import_jax():
    script = b"\xef\xbb\xbfuci\r\n\xff\xfe\r\nposition startpos moves e2e4\r\ngo depth 2\r\n"
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "uci"]
    done = subprocess.run(command, input=script, capture_output=True, env=environment(), check=True)
    assert b"uciok\n" in done.stdout and done.stdout.count(b"bestmove") == 1
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert b"numba" in imported and b"jax" not in imported


@pytest.mark.parametrize(
    "arguments", [["alphabeta:x"], ["--simulations", 5], ["--book", "nothing"], ["uct:10"]]
)
def test_a_mistake_on_the_command_line_is_one_line(arguments):
    done = kosumi("uci", *arguments, input="")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
