"""What cutechess, lichess-bot and En Croissant send, replayed to both engines."""

import chess
import pytest

from kosumi.uci.offers import offer_for
from players.names import parse
from tests.kosumi.uci.test_server import MATE_IN_TWO, Gui
from tests.tiny import chess_network

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["alphabeta", "network"])
def started(request, tmp_path_factory):
    is_network = request.param == "network"
    name = chess_network(tmp_path_factory.mktemp("chess")) if is_network else "alphabeta"
    (gui := Gui(offer_for(parse(name)))).move("go depth 1")
    yield gui
    assert gui.close() == []


@pytest.fixture
def gui(started):
    yield started
    defaults = {"MultiPV": 1, "UCI_ShowWDL": "false", "Skill Level": 20}
    started.ask(*settings(defaults), "position startpos", "isready", until="readyok")


def settings(values):
    return [f"setoption name {name} value {value}" for name, value in values.items()]


def infos(lines):
    words = [line.split() for line in lines if " pv " in line]
    return [{word: each[place + 1 :] for place, word in enumerate(each)} for each in words]


def test_cutechess_starts_a_game_and_gets_moves_on_a_clock(gui):
    gui.ask("uci", until="uciok")
    assert gui.ask("isready", until="readyok") == ["readyok"]
    assert gui.ask("ucinewgame", "position startpos", "isready", until="readyok") == ["readyok"]
    board = chess.Board()
    for _ in range(4):
        moves = " ".join(map(str, board.move_stack))
        go = "go wtime 1000 btime 1000 winc 10 binc 10 movestogo 40"
        board.push_uci(gui.move(f"position startpos moves {moves}", "isready", go))
    assert len(board.move_stack) == 4


def test_lichess_bot_finds_each_option_that_it_sets_and_hears_which_do_nothing(gui):
    values = {"Move Overhead": 100, "Threads": 4, "Hash": 32, "UCI_ShowWDL": "true"}
    declared = "\n".join(gui.ask("uci", until="uciok"))
    assert all(f"option name {name} type" in declared for name in (*values, "SyzygyPath"))
    said = gui.ask(*settings(values), "isready", until="readyok")
    assert said[0] == "info string Threads has no effect, as Kosumi searches on one thread"
    assert not any("error" in line for line in said)
    wdl = infos(gui.ask("go depth 3", until="bestmove"))[-1]["wdl"][:3]
    assert sum(map(int, wdl)) == 1000 and min(map(int, wdl)) > 0
    mating = gui.ask(f"position fen {MATE_IN_TWO} moves e2e8 a8e8", "go depth 6", until="bestmove")
    assert " score mate 1 wdl 1000 0 0 " in mating[-2]


def test_en_croissant_gets_whole_sets_of_lines_at_depths_that_never_fall(gui):
    position = f"position fen {chess.STARTING_FEN} moves e2e4"
    found = infos(
        gui.ask(*settings({"MultiPV": 3}), position, "go movetime 1600", until="bestmove")
    )
    sets = [found[start : start + 3] for start in range(0, len(found), 3)]
    for lines in sets:
        assert [each["multipv"][0] for each in lines] == ["1", "2", "3"]
        assert len({each["pv"][0] for each in lines}) == 3
        assert len({each["depth"][0] for each in lines}) == 1
    depths = [int(lines[0]["depth"][0]) for lines in sets]
    assert depths and depths == sorted(depths)


def test_a_low_skill_level_varies_its_moves_and_searches_less(gui):
    weak = settings({"Skill Level": 0})
    assert len({gui.move(*weak, "go depth 30") for _ in range(20)}) > 1
    assert int(infos(gui.ask("go depth 30", until="bestmove"))[-1]["nodes"][0]) < 1000


def test_play_goes_on_after_a_draw_that_nobody_claimed(gui):
    queen_up = "7k/8/6K1/8/8/8/8/1Q6 w - - 100 90"
    assert gui.move(f"position fen {queen_up}", "go nodes 400") == "b1b8"
    thrice = "position startpos moves" + " g1f3 g8f6 f3g1 f6g8" * 2
    assert len(infos(gui.ask(thrice, "go nodes 400", until="bestmove"))[-1]["pv"]) > 1
