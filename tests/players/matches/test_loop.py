import json

import pytest

from board.arena import Ending
from board.go.arena import GoArena
from board.go.notation import action_at
from board.go.rulesets import AREA, CHINESE, JAPANESE, TROMP_TAYLOR
from board.go.sgf import read_game
from players.go.outside import GtpEngine
from players.matches.loop import play_game
from players.matches.score import Score
from players.player import Player
from tests.diagrams import SETTLED, after, fault, goban


def test_the_interval_is_wilsons_and_repeated_games_do_not_narrow_it():
    def facts(distinct):
        score = Score(["a", "b"])
        for game in range(100):
            score.add(Ending(abs(game % 2 - (game < 75)), ""), [game % distinct])
        return score.to_json()

    assert (facts(100)["elo"], facts(100)["interval"]) == (191, [113, 269])
    assert facts(4)["distinct_games"] == 4
    assert facts(4)["interval"][0] < 0


class Passer(Player):
    name = "passer"

    def __init__(self, *dead):
        self.dead, self.cleanups = frozenset(action_at(each, 9) for each in dead), 0

    def move(self, goban):
        self.cleanups += goban.stops()
        return goban.pass_action

    def dead_stones(self, goban):
        return self.dead


def test_dead_stones_are_removed_if_both_agree_and_otherwise_must_be_captured():
    def result(players):
        return play_game(GoArena(9, 0), players, goban(SETTLED)).ending.result

    assert result([Passer("B5", "H5"), Passer("B5", "H5")]) == "B+8.5"
    players = [Passer("B5"), Passer()]
    assert result(players) == "B+8.5"
    assert result([Passer("B5"), Passer("B5")]) == "B+12.5"
    assert [each.cleanups for each in players] == [1, 1]


class Script(Passer):
    def __init__(self, moves, *dead):
        super().__init__(*dead)
        self.moves = moves.split()

    def move(self, goban):
        return action_at(self.moves.pop(0) if self.moves else "pass", goban.size)


def test_by_territory_a_dispute_is_played_out_at_no_cost_and_the_record_agrees():
    arena, start = GoArena(9, 0), goban(SETTLED).with_terms(rules=JAPANESE)
    agreed = play_game(arena, [Passer("B5", "H5"), Passer("B5", "H5")], start)
    disputed = play_game(arena, [Script("pass A5 D5", "B5"), Script("pass J5")], start)
    assert disputed.end.prisoners == (1, 1)
    assert disputed.ending == agreed.ending
    assert read_game(arena.written(*disputed)).moves() == agreed.end.moves()


def test_tromp_taylor_asks_no_one_and_a_triple_ko_has_no_result_under_simple_ko():
    start = goban(SETTLED).with_terms(rules=TROMP_TAYLOR)
    assert play_game(GoArena(9, 0), [Passer(), Passer()], start).end.passes == 2
    start = read_game(fault("triple-ko.sgf")).end
    for rules, result in ((JAPANESE, "Void"), (CHINESE, "B+F")):
        players = [Script("E8 E6 E4"), Script("D4 D8 D6")]
        assert (
            play_game(GoArena(9, 0), players, start.with_terms(rules=rules)).ending.result == result
        )


@pytest.mark.parametrize(("rules", "bonus"), [(AREA, "0"), (CHINESE, "N")])
def test_katago_is_told_the_referees_rules_in_full(monkeypatch, rules, bonus):
    engine, heard = GtpEngine("KataGo", [], 1), []
    monkeypatch.setattr(engine, "_start", lambda: engine._knows.append("kata-set-rules"))
    monkeypatch.setattr(engine, "_ask", heard.append)
    engine.begin(GoArena(9, 7.5, rules).first)
    told = json.loads(heard[-1].removeprefix("kata-set-rules "))
    assert (told["ko"], told["suicide"], told["whiteHandicapBonus"]) == ("POSITIONAL", False, bonus)


def test_a_ko_that_is_retaken_in_a_dispute_does_not_void_the_game():
    board = goban("O X . . .  . O . . .  O . . . .  . . . . .  . . . . .").with_terms(
        rules=JAPANESE
    )
    board = after(board, "A4 pass pass A5")
    assert board.repeats()
    assert GoArena(5, 0).ending(board, lambda _: frozenset()) is None
