"""`kosumi train --listen`, and `kosumi join` with no folder in common."""

import re
import shlex
import subprocess
from types import SimpleNamespace

import pytest

from infra.errors import KosumiError, UserError
from infra.run.layout import Run
from infra.service.access import Access
from infra.service.rpc import Address
from kosumi.operations import children, hardware, invitation
from kosumi.operations.invitation import Listener, open_listener
from kosumi.operations.join import Fleet
from tests import tiny
from tests.commands import COMMAND, environment, kosumi, training
from tests.tiny import eventually


@pytest.mark.slow
def test_the_printed_command_plays_for_a_run_with_no_actors_until_it_ends(tmp_path):
    (there := tmp_path / "there").mkdir()
    for token in (tmp_path / "token", there / ".kosumi-token"):
        token.write_text("a-secret-of-some-length")
    options = ["--listen=127.0.0.1:0", "--token-file=token", "--actors=0", "--dashboard=off"]
    options += [f"--set={each}" for each in (*tiny.SETTINGS, "learner.end_games=40")]
    with training(tmp_path, "run", "--recipe=go5", *options) as train:
        output = (tmp_path / "output").read_text
        command = eventually(lambda: re.search("^  kosumi (join .*)", output(), re.MULTILINE))[1]
        joined = subprocess.run(
            [*COMMAND, *shlex.split(command), "--actors=1"],
            cwd=there,
            env=environment() | {"HOME": str(there)},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert (joined.returncode, train.wait(120)) == (0, 0), joined.stderr + output()
    assert "learner.end_games = 40" in joined.stdout
    assert Run(str(tmp_path / "run")).ledger().totals.games >= 40
    assert [each.name for each in there.iterdir()] == [".kosumi-token"]
    assert "a-secret" not in output() + joined.stdout


def test_no_actors_is_refused_unless_others_can_join(tmp_path):
    done = kosumi("train", "--actors=0", cwd=tmp_path)
    assert (done.returncode, "--listen" in done.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_beyond_loopback_a_private_token_is_made_once(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(invitation, "_free", lambda address: address)  # so that nothing listens
    assert open_listener("127.0.0.1:1", None).token is None
    first, again = (open_listener("0.0.0.0:1", None) for _ in range(2))
    assert (first.token, len(first.token)) == (again.token, 64)
    assert (tmp_path / ".kosumi-token").stat().st_mode & 0o777 == 0o600
    assert str(first.local_address) == "127.0.0.1:1"
    monkeypatch.setenv("KOSUMI_TOKEN", "the-users-own-token")
    assert open_listener("0.0.0.0:1", None)[1:] == ("the-users-own-token", None)


def test_the_invitation_names_the_code_that_an_actor_must_allow():
    recipe = tiny.recipe()
    sections = recipe.sections() | {"game": {"name": "my games/four.py:Four"}}
    text = invitation.invitation(Listener(Address("[::1]", 5), "t" * 16), recipe.read(sections))
    assert "  kosumi join '[::1]:5' --allow 'my games/four.py:Four'\n" in text


def test_a_joining_machine_fills_its_cores_as_far_as_its_memory_allows(monkeypatch):
    monkeypatch.setattr(hardware, "memory_limit", lambda: 48 << 30)
    asked = ("cpu", 8, None), ("cpu", 128, None), ("cpu", 8, 3), ("gpu", 8, None)
    assert [hardware.all_for_actors(*each).actors for each in asked] == [8, 48, 3, 1]
    assert [hardware.share(each, 8, 0).actors for each in ("cpu", "gpu", "tpu")] == [0, 0, 0]


@pytest.mark.parametrize(
    ("script", "error", "starts"),
    [
        ("echo 'kosumi: use --allow'; exit 2", UserError("^use --allow"), 1),
        ("echo ouch; exit 1", KosumiError("keeps dying.* ouch"), children.CRASH_LIMIT),
        ('[ "$(wc -l <starts)" -gt 6 ] || exit 4; echo enough; exit 2', UserError("enough"), 7),
    ],
    ids=["mistake", "crash", "another run"],
)
def test_an_actor_is_restarted_while_that_can_help(tmp_path, monkeypatch, script, error, starts):
    (program := tmp_path / "role").write_text(f"#!/bin/sh\necho >>starts\n{script}\n")
    program.chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(children, "sys", SimpleNamespace(executable=str(program)))
    fleet = Fleet(Address("127.0.0.1", 1), Access(), None, hardware.share("cpu", 1, 1), print)
    fleet.start()
    with pytest.raises(type(error), match=str(error)):
        eventually(lambda: not fleet.tend(), 30)
    fleet.stop()
    assert len((tmp_path / "starts").read_text().splitlines()) == starts
