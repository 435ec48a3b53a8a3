import gzip
import json

import chess.pgn
import pytest
from sgfmill import sgf

from tests.commands import kosumi
from tests.diagrams import FAULTS, fault

pytestmark = pytest.mark.slow
BLUNDER = "(;SZ[9]KM[5.5]PB[a\\]b]DT[2001]C[mine];B[ee];W[ec];B[aa];W[eg])"


def test_games_are_reviewed_in_bulk_and_written_with_their_findings(tmp_path):
    (games := tmp_path / "games").mkdir()
    (games / "two.sgf.gz").write_bytes(gzip.compress(f"{BLUNDER}(;SZ[11];B[dd])(;SZ[21])".encode()))
    (games / "end.sgf").write_bytes(fault("pass-with-dead-stones.sgf"))
    flags = "--simulations=32", "--rules=japanese", "--json", "--to", games / "out"
    done = kosumi("analyse", games, *flags)
    end, blunder, other_size = map(json.loads, done.stdout.splitlines())
    assert "Reviewed 3 games, and skipped 1" in done.stderr
    assert "trained on 9x9, 13x13 and 19x19, so its judgement is weaker on 11x11" in done.stderr
    assert (end["rules"], end["chances"][-2:], end["leads"][-1]) == ("chinese", [0, 0], -2.5)
    assert all(each["move"] < 80 for each in end["mistakes"])
    assert (blunder["mistakes"][0]["move"], blunder["mistakes"][0]["played"]) == (3, "A9")
    assert (other_size["size"], other_size["komi"], len(other_size["chances"])) == (11, 6.5, 2)

    record = sgf.Sgf_game.from_bytes((games / "out" / "two-review.sgf").read_bytes())
    root, *nodes = record.get_main_sequence()
    assert [root.get(each) for each in ("PB", "DT", "RU")] == ["a]b", "2001", "Japanese"]
    assert root.get("C").startswith("mine\n\nBlack's chances")
    assert (len(nodes), nodes[2].get("BM")) == (4, 1)
    assert nodes[1][1].get_move()[0] == "b"
    assert nodes[1][1].get_move() != nodes[2].get_move()

    again = kosumi("analyse", games, "--simulations=1", "--to", games / "out")
    assert "Reviewed 3 games" in again.stdout
    assert len(list((games / "out").iterdir())) == 6


def test_chess_is_reviewed_by_the_classical_engine(tmp_path):
    (tmp_path / "fool.pgn").write_text('[ECO "A00"]\n1. f3 e5 2. g4 Qh4# 0-1')
    told = kosumi("analyse", tmp_path / "fool.pgn", "--simulations=20", "--to", tmp_path).stdout
    assert "2. g4 loses" in told
    assert "Analysed by alphabeta, at 3,000 to 12,000 nodes a position." in told
    with (tmp_path / "fool-review.pgn").open() as file:
        game = chess.pgn.read_game(file)
    before = game.next().next()
    assert (game.headers["ECO"], game.errors, len(before.variations)) == ("A00", [], 2)
    assert chess.pgn.NAG_MISTAKE in before.next().nags
    assert game.next().eval() is not None


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--player=random", "cannot analyse"),
        ("--player=alphabeta", "does not play"),
        ("--rules=ing", "no rules called ing"),
        (f"--to={FAULTS / 'opera.pgn'}", "is a file"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(tmp_path, flag, cause):
    done = kosumi("analyse", FAULTS / "japanese-count.sgf", f"--to={tmp_path}", flag)
    assert done.returncode == 2
    assert cause in done.stderr
    assert not list(tmp_path.iterdir())
