import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import jax
import pytest

from evaluator import loop
from evaluator.loop import Evaluator
from evaluator.matches import MatchPlay
from evaluator.rater import Rater
from infra.run.standings import Match
from nets.file import NetworkFile
from tests import tiny

pytestmark = pytest.mark.slow


class StopAfter(threading.Event):
    def __init__(self, checks):
        super().__init__()
        self.checks = checks

    def is_set(self):
        self.checks -= 1
        return self.checks < 0


def test_it_resumes_its_match_and_then_takes_the_newest_candidate(tmp_path):
    changes = "evaluator.gate=fixed", "evaluator.winning_share=0.99"
    run = tiny.new_run(tmp_path, *changes, "learner.seed=0")  # some openings give a clean sweep
    tiny.publish(run, 0)
    first = Evaluator(run)
    assert first.next_match() is None
    tiny.publish(run, 1, seed=1)
    challenge = first.next_match()
    first.play(challenge, StopAfter(100))
    saved = run.standings().totals.unfinished
    assert 0 < saved.games < 40

    tiny.publish(run, 2)
    tiny.publish(run, 3)
    tiny.revise(run, "learner.learning_rate=0.001")
    second = Evaluator(run)
    saved, challenge = (replace(each, revision=1) for each in (saved, challenge))
    assert second.next_match() == saved
    second.play(saved, threading.Event())
    (resumed,) = run.standings().totals.matches
    assert (resumed.games, resumed.verdict) == (40, "rejected")
    second.play(challenge, threading.Event())  # the same match again, with no break
    assert run.standings().totals.matches[-1] == resumed

    following = second.next_match()
    assert (following.network, following.opponent, following.revision) == (3, 0, 1)
    run.store.replace(run.network_name(3), b"cut short")
    second.play(following, threading.Event())
    assert (second.standings.champion, second.next_match()) == (0, None)


def test_with_the_gate_off_candidates_are_promoted_at_once_and_still_rated(tmp_path):
    run = tiny.new_run(tmp_path, "evaluator.gate=off")
    evaluator = Evaluator(run)
    tiny.publish(run, 0)
    for number in (1, 2):
        tiny.publish(run, number, seed=1)
        evaluator.play(evaluator.next_match(), threading.Event())
        assert run.standings().totals.champion == number
        evaluator.rater.rate(threading.Event())
    played = [(m.network, m.opponent, m.games, m.verdict) for m in run.standings().totals.matches]
    assert played == [
        (1, 0, 0, "promoted"),
        (1, 0, 4, "rated"),
        (2, 1, 0, "promoted"),
        (2, 1, 4, "rated"),
    ]


def test_the_length_of_a_match_follows_the_candidates_steps(tmp_path):
    run = tiny.new_run(tmp_path, "evaluator.young_steps=1000", "evaluator.error_rate=1e-9")
    tiny.publish(run, 0)
    evaluator = Evaluator(run)
    for number, steps in enumerate((0, 800), 1):
        twin = NetworkFile(tiny.network().weights, tiny.recipe(), steps)
        run.store.create(run.network_name(number), twin.to_bytes())
        evaluator.play(evaluator.next_match(), threading.Event())
    played = [(match.games, match.verdict) for match in run.standings().totals.matches]
    assert played == [(16, "rejected"), (32, "rejected")]


def test_with_noise_the_gate_sees_past_a_slight_liking_for_the_pass(tmp_path, monkeypatch):
    """The candidate's likeliest single move is a pass, which self-play would seldom draw."""
    monkeypatch.setattr(uuid, "uuid4", lambda: uuid.UUID(int=1))  # the run's id seeds its matches
    points = {}
    for noise in ("false", "true"):
        changes = "game.earliest_pass=0", "game.komi=0.5", "evaluator.simulations=1"
        run = tiny.new_run(
            tmp_path / noise, *changes, "evaluator.gate=fixed", f"evaluator.noise={noise}"
        )
        for number, liking in enumerate((-0.1, 0.1)):
            weights = tiny.model().network.blank(jax.device_get(tiny.network().weights))
            weights["params"]["extra_policy"]["bias"] += liking
            file = NetworkFile(weights, tiny.recipe(*changes), steps=0)
            run.store.create(run.network_name(number), file.to_bytes())
        evaluator = Evaluator(run)
        evaluator.play(evaluator.next_match(), threading.Event())
        points[noise] = evaluator.standings.matches[0].points
    assert points["false"] <= 4
    assert 12 <= points["true"] <= 28


def test_an_earlier_champion_stands_in_for_a_damaged_one(tmp_path, caplog):
    run = tiny.new_run(tmp_path, "evaluator.gate=fixed", "evaluator.games=2")
    for number in range(3):
        tiny.publish(run, number)
    run.standings().append(Match(1, 0, "gate", 0, (0, 0, 0, 0, 9), "promoted").payload())
    run.store.replace(run.network_name(1), b"cut short")
    evaluator = Evaluator(run)
    evaluator.rater.rate(threading.Event())
    evaluator.play(evaluator.next_match(), threading.Event())
    played = [(m.network, m.opponent, m.games) for m in evaluator.standings.matches[1:]]
    assert played == [(1, 0, 0), (2, 0, 2)]
    assert "00000001.safetensors is damaged" in caplog.text


def test_a_match_that_was_made_too_long_is_begun_again_once_that_is_corrected(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(loop, "BEAT_SECONDS", 0)
    run = tiny.new_run(tmp_path, "evaluator.simulations=5000", "evaluator.gate=fixed")
    for number in (0, 1):
        tiny.publish(run, number, seed=number)
    run.standings().append(Match(1, 0, "gate", 0, (3, 0, 0, 0, 0)).payload())
    evaluator = Evaluator(run)
    endless = evaluator.next_match()
    tiny.revise(run, "evaluator.simulations=2", "evaluator.games=4")
    evaluator.play(endless, StopAfter(20))
    assert evaluator.next_match() == Match(1, 0, "gate", 1)
    evaluator.play(evaluator.next_match(), threading.Event())
    assert [(each.games, each.revision) for each in run.standings().totals.matches] == [(4, 1)]


@pytest.mark.parametrize("rating", ["rate", "meet_a_yardstick"])
def test_the_gate_gives_its_verdicts_however_long_rating_takes(tmp_path, monkeypatch, rating):
    run = tiny.new_run(tmp_path, "evaluator.gate=fixed", "evaluator.games=2")
    tiny.publish(run, 0)
    stop, is_rating = threading.Event(), threading.Event()

    def endless(*_):
        is_rating.set()
        stop.wait()
        return 0

    monkeypatch.setattr(Rater, rating, endless)
    with ThreadPoolExecutor(1) as thread:
        evaluating = thread.submit(loop.evaluate, run, stop)
        try:
            assert is_rating.wait(120)
            for number in (1, 2):
                tiny.publish(run, number, seed=1)
                tiny.eventually(lambda n=number: run.standings().totals.last_candidate == n)
        finally:
            stop.set()
    evaluating.result()
    assert run.heartbeat("evaluator")["stopped"]


def test_waiting_for_the_raters_games_earns_the_gate_no_rest(tmp_path, monkeypatch):
    run = tiny.new_run(tmp_path)
    tiny.publish(run, 0)
    evaluator, match = Evaluator(run.leased("evaluator")), Match(1, 0, "gate", 0)

    def charged(seconds, rating):
        evaluator.rater.matches.in_hand = rating
        monkeypatch.setattr(MatchPlay, "play", lambda _, match, must_end: must_end() or seconds)
        return evaluator.play(match, threading.Event())

    assert charged(5, rating=None) == 5
    assert charged(90, rating=Match(1, 0, "rating", 0)) == 5
    assert charged(8, rating=None) == 8


def test_a_rest_with_no_candidate_to_judge_counts_as_waiting(tmp_path, monkeypatch):
    run, stop = tiny.new_run(tmp_path, "evaluator.gate=off"), threading.Event()
    tiny.publish(run, 0)
    tiny.publish(run, 1)
    monkeypatch.setattr(Evaluator, "rest_after", lambda *_: 3600)
    with ThreadPoolExecutor(1) as background:
        background.submit(loop.evaluate, run, stop)
        try:
            tiny.eventually(lambda: run.heartbeat("evaluator").get("waiting"))
        finally:
            stop.set()
    assert run.standings().totals.champion == 1


def test_a_gate_and_a_rating_match_are_both_resumed(tmp_path):
    run = tiny.new_run(tmp_path, "evaluator.gate=fixed", "evaluator.games=4")
    for number in range(3):
        tiny.publish(run, number)
    journal, lost = run.standings(), (1, 0, 0, 0, 0)
    journal.append(Match(1, 0, "gate", 0, (0, 0, 0, 0, 2), "promoted").payload())
    journal.append(Match(2, 1, "gate", 0, lost).payload())
    journal.append(Match(1, 0, "rating", 0, lost).payload())
    evaluator = Evaluator(run)
    evaluator.rater.rate(threading.Event())
    evaluator.play(evaluator.next_match(), threading.Event())
    twins = (1, 0, 1, 0, 0)  # after the pair that was saved
    assert [(m.purpose, m.pairs) for m in evaluator.standings.matches[1:]] == [
        ("rating", twins),
        ("gate", twins),
    ]
