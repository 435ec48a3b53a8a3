"""The walk-throughs' commands, as the pages give them, but with short runs and on loopback.

`make check-wheel` runs library.md, and `make check-deploy` the manifests of deploy.md and gke.md.
"""

import re
import shlex
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from benchmarks.harness.cluster import free_port
from infra.run.layout import Run
from tests.commands import COMMAND, environment, kosumi
from tests.tiny import eventually

ROOT = Path(__file__).parents[2]
SHORT = ["--set=learner.end_steps=10", "--set=learner.first_positions=100", "--dashboard=off"]
SHORT += ["--set=evaluator.games=16", "--set=evaluator.young_steps=1000000", "--set=actor.lanes=8"]


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)
    lines = [shlex.split(line, comments=True) for block in blocks for line in block.splitlines()]
    assert lines
    assert all(program == "kosumi" for program, *_ in lines)
    return [arguments for _, *arguments in lines]


@contextmanager
def running(folder, arguments, env):
    with (log := folder / f"{arguments[0]}.log").open("w") as output:
        command = [*COMMAND, *arguments]
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output)
    try:
        yield process, log
    finally:
        process.terminate()
        process.wait(60)


def follow(folder, *pages):
    (folder / "examples").symlink_to(ROOT / "examples")
    for arguments in (each for page in pages for each in commands(page)):
        if arguments[0] in ("play", "dashboard"):
            with running(folder, [*arguments, "--listen=127.0.0.1:0"], environment()) as (_, log):
                url = eventually(lambda log=log: re.search(r"http://\S+", log.read_text()))[0]
                assert b"Kosumi" in build_opener(ProxyHandler({})).open(url, timeout=60).read()
            continue
        shortened = {"train": [*SHORT, "--actors=1"], "analyse": ["--simulations=16"]}
        done = kosumi(*arguments, *shortened.get(arguments[0], []), cwd=folder)
        assert done.returncode == 0, (arguments, done.stderr)


def test_a_first_run_is_trained_read_played_and_reviewed(tmp_path):
    follow(tmp_path, "first-run.md", "playing.md")
    assert Run(str(tmp_path / "runs/go9")).newest_network() > 0
    assert len(list((tmp_path / "reviews").iterdir())) == 1


def test_a_game_a_network_and_a_loss_of_ones_own(tmp_path):
    follow(tmp_path, "games.md")
    assert [Run(str(run)).newest_network() > 0 for run in (tmp_path / "runs").iterdir()] == [
        True
    ] * 3


def test_a_second_machine_joins(tmp_path):
    """On loopback `train` makes no token, so the test does."""
    address, token = f"127.0.0.1:{free_port()}", tmp_path / ".kosumi-token"
    token.write_text("a" * 64)
    train, join = (
        [re.sub(r"[\d.]+:50051", address, word) for word in line]
        for line in commands("machines.md")
    )
    env = environment() | {"HOME": str(tmp_path)}
    with ExitStack() as stack:
        first = [*train, *SHORT, "--actors=0", f"--token-file={token}"]
        machines = [stack.enter_context(running(tmp_path, each, env)) for each in (first, join)]
        for process, log in machines:
            assert process.wait(300) == 0, log.read_text()
    assert Run(str(tmp_path / "runs/go9")).ledger().totals.games > 0
