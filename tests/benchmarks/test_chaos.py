import pytest

from benchmarks.checks.chaos import BUCKET_FAULTS, chaos

FAULTS = [
    ("kill", "learner"),
    ("kill", "actor-1"),
    ("pause", "actor-2"),
    ("supplant", "learner"),
    ("supplant", "evaluator"),
    *[("cut", "streams")] * 3,
]


@pytest.mark.slow
def test_a_run_on_a_bucket_loses_no_acknowledged_game_to_any_fault(tmp_path, gcs):
    found = chaos(tmp_path, gcs, FAULTS + BUCKET_FAULTS, seed=1)
    assert found["failures"] == []
    assert found["stored"] >= found["acknowledged"] > 100
