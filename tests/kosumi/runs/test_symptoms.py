"""Self-play that has gone wrong while every role runs."""

import json
from types import SimpleNamespace

import pytest
from prometheus_client import generate_latest

from infra.run.history import Moment
from infra.run.symptoms import symptoms
from infra.service.monitor import Monitor
from kosumi.display.progress import LiveProgress
from kosumi.display.summary import summary
from kosumi.runs.status import read_status
from kosumi.web.dashboard.overview import Overview
from learner.intake.refusals import Refusals
from learner.learner import Learner
from learner.report import LearnerReport, RefusalRate
from tests import tiny

HEALTHY, COLLAPSED = (100, 0.45), (45, 0.01)  # a game's moves, and the share that Black wins


def history(*stretches):
    """Give each a candidate, 50 steps and 100 games."""
    moments, positions, wins = [], 0, 0
    for number, (length, share) in enumerate(stretches, start=1):
        positions, wins, games = positions + 100 * length, wins + round(100 * share), 100 * number
        moments.append(
            Moment(number, number, games, positions, 50 * number, (wins, 0, games - wins))
        )
    return moments


@pytest.mark.parametrize(
    ("stretches", "kinds"),
    [
        ([], []),
        ([COLLAPSED], []),  # too few games to tell
        ([HEALTHY] * 9, []),
        ([HEALTHY] * 4 + [(45, 0.5)] * 40, ["short_games"]),
        ([HEALTHY] * 4 + [(100, 0.99)] * 2, ["one_sided"]),
        ([HEALTHY] * 4 + [COLLAPSED] * 2, ["short_games", "one_sided"]),
        ([HEALTHY] * 4 + [COLLAPSED] * 4 + [HEALTHY] * 2, []),
        ([(200 - n // 4, 0.5) for n in range(400)], []),  # chess games shorten slowly
    ],
)
def test_only_a_present_and_sharp_change_is_a_symptom(stretches, kinds):
    assert list(symptoms(history(*stretches), {}, ("Black", "White"))) == kinds


def test_refusals_count_while_they_are_many_and_recent():
    rate = RefusalRate(stored=5000)
    rate.note(5010, 3)
    assert rate.share == 0
    rate.note(5100, 100)
    assert rate.share == pytest.approx(0.5, abs=0.02)
    assert "refused 51%" in symptoms([], {"refused_share": 0.51}, "ab")["refused_games"]
    rate.note(9000, 100)
    assert rate.share == 0


@pytest.mark.slow
def test_train_status_the_dashboard_and_the_metrics_all_say_it(run, capfd):
    tiny.publish(run, 0)
    journal = run.history()
    for moment in history(*[HEALTHY] * 4, *[COLLAPSED] * 2):
        journal.append(moment.payload())
    learner, monitor = Learner(run), Monitor()
    server = SimpleNamespace(actors=1, streams=[], refusals=(refusals := Refusals()))
    report = LearnerReport(learner, server, monitor)
    progress = LiveProgress(run, None, None)
    refusals.games = 50
    report.update(learner.news())
    report.beat()
    progress.update()
    told = (
        capfd.readouterr().out,
        summary(read_status(run)),
        json.loads(Overview(run).json())["sentence"],
    )
    for text in told:
        assert "shrunk from 100 moves to 45" in text
        assert "White has won 99% of the last 200 games" in text
        assert "refused 100% of recent games" in text
    metrics = generate_latest(monitor.registry).decode()
    for kind in ("short_games", "one_sided", "refused_games"):
        assert f'kosumi_learner_symptom{{kind="{kind}"}} 1.0' in metrics
