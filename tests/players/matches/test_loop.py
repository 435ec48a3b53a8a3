from board.arena import Ending
from board.go.arena import GoArena
from board.go.notation import action_at
from players.matches.loop import play_game
from players.matches.score import Score
from players.player import Player
from tests.diagrams import SETTLED, goban


def test_the_interval_is_wilsons_and_repeated_games_do_not_narrow_it():
    def facts(distinct):
        score = Score(["a", "b"])
        for game in range(100):
            score.add(Ending(abs(game % 2 - (game < 75)), ""), [game % distinct])
        return score.facts()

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
