"""The words in which a run's state is shown."""

from kosumi.display.summary import evaluator_activity


def test_a_match_shows_its_score_only_once_a_game_has_ended():
    match = {"network": 16, "opponent": 13, "points": 0, "games": 0}
    assert evaluator_activity({"match": match}) == "network 16 is playing network 13"
    match |= {"points": 3.5, "games": 6}
    assert evaluator_activity({"match": match}).endswith("network 13, and has won 3.5 of 6")
