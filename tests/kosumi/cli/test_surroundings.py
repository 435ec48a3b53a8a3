"""Commands in the folders, terminals and moments that users run them in."""

import subprocess
import sys

import pytest

from tests import tiny
from tests.commands import environment, kosumi


def python(folder, *arguments, **variables):
    options = {"env": environment() | variables, "capture_output": True, "text": True}
    return subprocess.run([sys.executable, *arguments], cwd=folder, timeout=120, **options)


@pytest.mark.slow
def test_the_users_own_files_never_stand_in_for_kosumis_packages(run, tmp_path):
    for name in ("board", "search", "players"):
        (tmp_path / f"{name}.py").write_text("open('ran', 'w')")
    path = f".:{environment()['PYTHONPATH']}"
    assert "0 games" in python(tmp_path, "-m", "kosumi", "status", "run").stdout
    script = "from kosumi.cli import main; main()"
    assert "0 games" in python(tmp_path, "-Pc", script, "status", "run", PYTHONPATH=path).stdout
    done = python(tmp_path, "-c", "import kosumi; print('imported'); kosumi.Go")
    assert done.stdout == "imported\n"
    assert done.stderr.endswith("board.py hides Kosumi's own package board. Rename it.\n")
    (tmp_path / "board.py").unlink()
    assert python(tmp_path, "-c", "from kosumi import Go").returncode == 0
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [("status",), ("gtp",), ("records",), ("train", "--recipe"), ("learner", "x", "--token-file")],
)
def test_the_home_of_an_unknown_user_is_a_name_like_any_other(command, tmp_path):
    done = kosumi(*command, "~no-such-user/run", cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "~no-such-user/run" in done.stderr


@pytest.mark.parametrize("module", ["typer", "pydantic", "numpy"])
def test_ctrl_c_while_a_library_loads_ends_it_quietly(tmp_path, module):
    """Some libraries turn the interruption into an error of their own."""
    (tmp_path / f"{module}.py").write_text(
        "import signal\ntry: signal.raise_signal(signal.SIGINT)\n"
        "except BaseException: raise ImportError('initialization failed')"
    )
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from kosumi.cli import main; main()"
    )
    done = python(tmp_path, "-c", script, "status", "run")
    assert (done.returncode, done.stderr) == (130, "")


def test_a_name_that_the_terminal_cannot_show_is_escaped(tmp_path):
    tiny.new_run(tmp_path / "碁")
    done = python(tmp_path, "-m", "kosumi", "status", "碁", PYTHONIOENCODING="cp1252")
    assert done.stdout.startswith("\\u7881: 5x5 Go")
