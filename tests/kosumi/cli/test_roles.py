"""One role as a cluster runs it: a real process, with a token and JSON logs."""

import json
import re
import subprocess
from contextlib import closing

import pytest

from actor.uplink import Uplink
from infra.run.layout import Run
from infra.service.access import Access
from infra.service.rpc import Address
from tests import tiny
from tests.commands import COMMAND, environment, kosumi
from tests.tiny import eventually

TOKEN = "a-secret-of-some-length"


@pytest.mark.slow
def test_a_learner_acknowledges_nothing_in_an_outage_and_flushes_on_sigterm(tmp_path, gcs):
    run, log = Run("gs://bucket/run"), tmp_path / "log"
    options = ["--recipe=go5", "--listen=127.0.0.1:0", "--log-format=json"]
    options += [f"--set={s}" for s in (*tiny.SETTINGS, "learner.first_positions=100000")]
    with log.open("w") as output:
        learner = subprocess.Popen(
            [*COMMAND, "learner", run.location, *options],
            env=environment() | {"KOSUMI_TOKEN": TOKEN},
            stdout=output,
            stderr=output,
        )
    try:
        eventually(lambda: "The window holds" in log.read_text(), 240)
        address = Address.parse(re.search(r"Listening on ([\d.]+:\d+)", log.read_text())[1])
        with closing(Uplink(address, run.revision().run_id, 7, Access(TOKEN))) as uplink:
            eventually(lambda: uplink.news)
            gcs.outage, games = 503, tiny.games(8)
            for game in games[:5]:
                uplink.send(game)
            eventually(lambda: "Waiting until the store works again" in log.read_text())
            assert uplink.backlog == 5
            gcs.outage = None
            eventually(lambda: uplink.backlog == 0)

            for game in games[5:]:
                uplink.send(game)
            uplink.wait_until(lambda: uplink.backlog == 0, seconds=0.3)  # for them to arrive
            learner.terminate()
            assert learner.wait(60) == 0
            assert run.ledger().totals.games == 8 - uplink.backlog
    finally:
        learner.kill()

    lines = [json.loads(line) for line in log.read_text().splitlines()]
    assert {line["role"] for line in lines} == {"learner"}
    assert {"INFO", "WARNING"} <= {line["severity"] for line in lines}
    assert run.heartbeat("learner")["stopped"]
    everything = [log.read_bytes(), *(data for _, data in gcs.objects.values())]
    assert not any(TOKEN.encode() in data for data in everything)


def test_a_mistake_is_one_json_line_too(tmp_path):
    done = kosumi("evaluator", tmp_path / 'a "run"', "--wait=0", "--log-format=json")
    line = json.loads(done.stderr)
    assert (done.returncode, line["severity"]) == (2, "ERROR")
    assert 'a "run"' in line["message"]
