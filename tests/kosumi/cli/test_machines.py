"""Machines that are set up otherwise than the one that runs the tests."""

import json
import os
import shlex
import stat
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from board.errors import GameError
from board.machine import extras
from board.machine.cache import private_cache
from infra.service import limits
from kosumi.operations import hardware
from tests import tiny
from tests.commands import environment, kosumi

ROOT = Path(__file__).parents[3]
COMPILE = """
from infra.service.cache import use_compilation_cache
use_compilation_cache("actor")
import jax
print(jax.jit(lambda x: x + 1)(1))
"""


def python(script, **variables):
    options = {"env": environment() | variables, "capture_output": True, "text": True}
    return subprocess.run([sys.executable, "-P", "-c", script], timeout=300, **options)


@pytest.mark.parametrize(
    ("own", "files", "cores", "megabytes"),
    [
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 64, None),
        ("0::/", {"cpu.max": "250000 100000", "memory.max": "9000000"}, 3, 9),
        ("0::/a/b", {"a/cpu.max": "200000 100000", "a/b/cpu.max": "max 100000"}, 2, None),
        (
            "4:cpu,cpuacct:/docker/1\n3:memory:/docker/1",  # of which a container sees only the end
            {
                "cpu/cpu.cfs_quota_us": "400000",
                "cpu/cpu.cfs_period_us": "100000",
                "memory/memory.limit_in_bytes": "7000000",
            },
            4,
            7,
        ),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64, None),
    ],
)
def test_a_quota_counts_under_either_version_of_cgroups(
    tmp_path, monkeypatch, own, files, cores, megabytes
):
    for name, text in (files | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(limits, "CGROUPS", tmp_path)
    monkeypatch.setattr(limits, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    whole = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    assert limits.count_cores() == cores
    assert limits.memory_limit() == (megabytes * 10**6 if megabytes else whole)


def test_only_its_owner_can_write_a_cache_and_one_that_others_could_is_emptied(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    before = os.umask(0)
    try:
        (planted := tmp_path / "kosumi/actor/planted").parent.mkdir(parents=True)
        planted.touch()
        folders = [private_cache("actor"), private_cache("learner"), tmp_path / "kosumi"]
    finally:
        os.umask(before)
    assert [stat.S_IMODE(each.stat().st_mode) for each in folders] == [0o700] * 3
    assert not planted.exists()
    planted.touch()
    assert list(private_cache("actor").iterdir()) == [planted]
    monkeypatch.setattr(os, "geteuid", lambda: tmp_path.stat().st_uid + 1)
    assert private_cache("actor") is None


@pytest.mark.slow
def test_a_cached_program_that_is_cut_short_is_built_again_in_silence(tmp_path, monkeypatch):
    monkeypatch.delenv("JAX_COMPILATION_CACHE_DIR")
    variables = {"XDG_CACHE_HOME": str(tmp_path), "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0"}
    python(COMPILE, **variables)
    (entry,) = tmp_path.glob("kosumi/actor/*lambda*")
    whole = entry.stat().st_size
    for size in (whole // 2, 0):
        os.truncate(entry, size)
        done = python(COMPILE, **variables)
        assert (done.stdout, done.stderr) == ("2\n", "")
        assert entry.stat().st_size > 0.9 * whole


@pytest.mark.slow
def test_a_plugin_that_fails_to_load_is_explained(tmp_path, monkeypatch):
    (tmp_path / "jax_plugins").mkdir()
    (tmp_path / "jax_plugins/broken.py").write_text(
        "def initialize(): raise RuntimeError('Unable to load cuDNN. Is it installed?')"
    )
    variables = environment() | {"JAX_PLATFORMS": ""}
    variables["PYTHONPATH"] += f":{tmp_path}"
    done = kosumi("train", tmp_path / "run", "--recipe=go5", "--minutes=0.001", env=variables)
    assert "Training on the CPU, as JAX cannot use" in done.stdout
    assert "Unable to load cuDNN. Is it installed?" in done.stdout
    monkeypatch.syspath_prepend(tmp_path)
    assert hardware.find_platform() == ("cpu", None), "the CPU was asked for"


def test_every_command_shares_a_gpu_unless_it_is_told_not_to():
    script = """
import atexit, os, sys
atexit.register(lambda: print(os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"]))
sys.argv[1:] = ["gtp", "--help"]
from kosumi.cli import main; main()
"""
    assert python(script).stdout.endswith("\nfalse\n")
    assert python(script, XLA_PYTHON_CLIENT_PREALLOCATE="true").stdout.endswith("\ntrue\n")


@pytest.mark.slow
def test_a_run_trains_with_64_bit_numbers_switched_on(tmp_path):
    settings = [f"--set={each}" for each in (*tiny.SETTINGS, "learner.end_steps=20")]
    wide = environment() | {"JAX_ENABLE_X64": "1"}
    done = kosumi("train", tmp_path / "run", "--recipe=go5", "--actors=1", *settings, env=wide)
    assert (done.returncode, "restarting" in done.stdout) == (0, False), done.stderr
    status = json.loads(kosumi("status", tmp_path / "run", "--json").stdout)
    assert status["steps"] == 20
    assert 2 < status["learner"]["losses"]["policy"] < 4


@pytest.mark.slow
def test_the_library_gives_the_same_results_with_64_bit_numbers_switched_on():
    script = """
import jax, kosumi, numpy as np
net = kosumi.load_network()
print(net.evaluate(["E5"]).win_rate, net.analyse(["E5"], simulations=16)[0])
state = net.state([["E5"], ["C3"]])
print(jax.jit(lambda w, s: net.search(w, s, jax.random.key(0), simulations=4))(net.weights, state))
for game in (net.game, kosumi.Chess(kosumi.ChessSettings())):
    state = game.start([game.new_setup()])
    print(jax.jit(game.play)(state, np.asarray(game.legal(state)).argmax(axis=1)))
"""
    narrow, wide = (python(script, JAX_ENABLE_X64=flag) for flag in "01")
    assert (wide.returncode, wide.stderr) == (0, "")
    assert wide.stdout == narrow.stdout


def test_a_missing_extra_is_installed_by_its_own_names_with_this_interpreter(monkeypatch):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    for extra in extras.EXTRAS:
        with pytest.raises(GameError) as raised:
            extras.require(extra)
        command = shlex.split(str(raised.value).partition("Run: ")[2])
        wanted = declared["optional-dependencies"][extra]
        assert command == [sys.executable, "-m", "pip", "install", *wanted]


@pytest.mark.parametrize(("version", "is_refused"), [(10, True), (14, False), (15, True)])
def test_make_says_which_pythons_it_works_with(tmp_path, version, is_refused):
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.version_info = (3, {version}, 0)")
    (tmp_path / "venv.py").write_text("print('made')")
    command = ["make", "-f", ROOT / "Makefile", f"PYTHON={sys.executable}", ".venv/bin/pip"]
    options = {"env": os.environ | {"PYTHONPATH": str(tmp_path)}, "capture_output": True}
    done = subprocess.run(command, cwd=tmp_path, text=True, **options)
    assert (bool(done.returncode), "3.11 to 3.14" in done.stdout) == (is_refused, is_refused)


@pytest.mark.slow
def test_escape_codes_in_a_runs_name_stay_text(tmp_path):
    name = "a\x1b]0;title\x07\x1b[2J\x9b"
    tiny.publish(tiny.new_run(tmp_path / name), 0)
    for command in (
        ("train", name, "--minutes=0.001"),
        ("status", name),
        ("status", f"{name}-missing"),
        ("export", name, "--network=0", f"--to={name}.safetensors"),
        ("match", name, "random", "--games=1", "--simulations=1"),
    ):
        done = kosumi(*command, cwd=tmp_path)
        said = done.stdout + done.stderr
        assert "a\\x1b]0;title\\x07" in said, command
        assert not {"\x1b", "\x07", "\x9b"} & set(said), command
