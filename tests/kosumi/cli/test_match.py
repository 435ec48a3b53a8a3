import json

import pytest
from sgfmill import sgf, sgf_moves

from tests import gtp_engine, tiny
from tests.commands import kosumi


def match(folder, *arguments):
    done = kosumi("match", *arguments, "--json", "--to", folder / "games")
    assert done.returncode == 0, done.stderr
    records = [sgf.Sgf_game.from_bytes(p.read_bytes()) for p in sorted(folder.glob("games/*"))]
    return json.loads(done.stdout), records


def test_each_opening_is_played_with_both_colours_and_the_records_bear_the_score_out(tmp_path):
    names = "random", gtp_engine.player("behaves")
    facts, records = match(tmp_path, *names, "--games=6", "--size=5", "--komi=0.5")
    openings, points = [], 0
    for number, record in enumerate(records):
        board, moves = sgf_moves.get_setup_and_moves(record)
        for colour, point in moves:
            if point:
                board.play(*point, colour)
        winner = "b" if board.area_score() > 0.5 else "w"
        assert record.get_winner() == winner
        assert record.get_player_name("b") == names[number % 2]
        points += record.get_player_name(winner) == "random"
        openings.append(tuple(moves[:2]))
    assert openings[::2] == openings[1::2]
    assert len(set(openings)) == 3
    assert [facts[key] for key in ("games", "points", "distinct_games")] == [6, points, 6]
    assert kosumi("match", *names, "--to", tmp_path / "games").returncode == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ("dies", "died at genmove w, saying 'out of memory'"),
        ("hangs", "did not answer genmove w within 5 s"),
        ("cheats", "but the point is occupied"),
        ("babbles", "gave 'hello' as its move"),
    ],
)
def test_an_engine_that_fails_forfeits_by_name_and_is_started_again(tmp_path, behaviour, cause):
    name = gtp_engine.player(behaviour)
    facts, records = match(tmp_path, "random", name, "--games=2", "--timeout=5")
    assert (facts["points"], len(facts["forfeits"])) == (2, 2)
    assert facts["forfeits"][0].startswith(name)
    assert facts["forfeits"][0].endswith(cause)
    assert [record.get_root().get("RE") for record in records] == ["B+F", "W+F"]


@pytest.mark.slow
def test_a_network_plays_on_its_own_board_and_the_summary_gives_a_bound(run, tmp_path):
    tiny.publish(run, 0)
    arguments = run.location, gtp_engine.player("resigns"), "--games=2", "--simulations=2"
    done = kosumi("match", *arguments, cwd=tmp_path)
    assert "Elo difference: above -113, with 95% confidence" in done.stdout
    assert [b"SZ[5]" in path.read_bytes() for path in tmp_path.glob("matches/*/*")] == [True] * 2


@pytest.mark.slow
def test_a_network_plays_another_board_by_other_rules_and_says_so(tmp_path):
    flags = "--size=7", "--rules=japanese", "--games=2", "--simulations=16", f"--to={tmp_path}"
    done = kosumi("match", "bundled", "random", *flags)
    assert "bundled scores 2 of 2" in done.stdout
    assert "trained on 9x9" in done.stderr
    assert all(each in (tmp_path / "0001.sgf").read_text() for each in ("RU[Japanese]", "KM[6.5]"))
