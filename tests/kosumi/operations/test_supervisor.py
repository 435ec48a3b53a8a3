"""The supervisor, with a shell script in place of each role."""

import pytest

from infra.errors import KosumiError
from kosumi.operations import children, supervisor
from kosumi.operations.hardware import share
from tests.tiny import eventually


@pytest.mark.parametrize(
    ("death", "restart", "last_words"),
    [
        ("echo ouch; exit 1", r"exit status 1", r"actor keeps failing; see .*actor-1.log. ouch"),
        ("kill -9 $$", "lack of memory, lower search.simulations", "keeps being killed.* memory"),
    ],
)
def test_a_role_that_keeps_dying_ends_the_run(
    run, tmp_path, monkeypatch, death, restart, last_words
):
    (script := tmp_path / "role").write_text(f'#!/bin/sh\n[ "$4" = actor ] || exec cat\n{death}\n')
    script.chmod(0o755)
    monkeypatch.setattr(children.sys, "executable", str(script))
    parent, events = supervisor.Supervisor(run, share("cpu", 1, 1)), []
    parent.start()
    try:
        with pytest.raises(KosumiError, match=last_words):
            eventually(lambda: events.extend(parent.tend()), 30)
    finally:
        parent.stop()
    assert [restart in each for each in events] == [True] * (children.CRASH_LIMIT - 1)


def test_it_stops_and_says_why_when_the_run_is_moved(run, tmp_path):
    parent = supervisor.Supervisor(run, share("cpu", 1, 1))
    run.store.root.rename(tmp_path / "old")
    with pytest.raises(KosumiError, match="run has been moved or deleted"):
        parent.tend()


def test_the_other_actors_start_when_the_first_games_are_stored(run, tmp_path, monkeypatch):
    (script := tmp_path / "role").write_text("#!/bin/sh\nexec cat\n")
    script.chmod(0o755)
    monkeypatch.setattr(children.sys, "executable", str(script))

    def started():
        parent.tend()
        return sorted(log.stem for log in (run.store.root / "logs").iterdir())

    run.beat("learner", actors=2, games=5)  # of the last time that it was trained
    (parent := supervisor.Supervisor(run, share("cpu", 2, 2))).start()
    try:
        assert started() == ["actor-1", "evaluator", "learner"]
        run.beat("learner", actors=0, games=7)
        assert started() == ["actor-1", "evaluator", "learner"]
        run.beat("learner", actors=1, games=8)
        assert started() == ["actor-1", "actor-2", "evaluator", "learner"]
    finally:
        parent.stop()
