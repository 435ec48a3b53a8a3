import json

import pytest
from sgfmill import sgf, sgf_moves

from board.go.goban import Goban
from board.go.notation import action_at
from players.matches.loop import Outcome, play_game
from players.matches.score import Score
from players.player import Player
from tests import gtp_engine
from tests import tiny
from tests.commands import kosumi
from tests.diagrams import SETTLED, goban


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


def test_a_network_plays_on_its_own_board_and_the_summary_gives_a_bound(run, tmp_path):
    tiny.publish(run, 0)
    arguments = run.location, gtp_engine.player("resigns"), "--games=2", "--simulations=2"
    done = kosumi("match", *arguments, cwd=tmp_path)
    assert "Elo difference: above -113, with 95% confidence" in done.stdout
    assert [b"SZ[5]" in path.read_bytes() for path in tmp_path.glob("matches/*/*")] == [True] * 2
    assert "plays only 9x9" in kosumi("match", run.location, "bundled").stderr


def test_the_interval_is_wilsons_and_repeated_games_do_not_narrow_it():
    def facts(distinct):
        score = Score(["a", "b"])
        for game in range(100):
            end = Goban.begin(19, 0).play(game % distinct)
            score.add(Outcome(end, "B+R" if game < 75 else "W+R"), side=0)
        return score.facts()

    assert (facts(100)["elo"], facts(100)["interval"]) == (191, [113, 269])
    assert facts(4)["distinct_games"] == 4
    assert facts(4)["interval"][0] < 0


class Passer(Player):
    def __init__(self, *dead):
        self.dead, self.cleanups = frozenset(action_at(each, 9) for each in dead), 0

    def move(self, goban, cleanup):
        self.cleanups += cleanup
        return goban.pass_action

    def dead_stones(self, goban):
        return self.dead


def test_dead_stones_are_removed_if_both_agree_and_otherwise_must_be_captured():
    board = goban(SETTLED)
    assert play_game([Passer("B5", "H5"), Passer("B5", "H5")], board).result == "B+8.5"
    players = [Passer("B5"), Passer()]
    assert play_game(players, board).result == "B+8.5"
    assert play_game([Passer("B5"), Passer("B5")], board).result == "B+12.5"
    assert [each.cleanups for each in players] == [1, 1]
