"""Whether the kernels are used, on machines and with libraries other than these."""

import logging
import os
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

from nets.cpu import calls, choice, processors
from nets.cpu.float_training import convolve
from players.model import Model
from tests import tiny
from tests.commands import as_users_compile
from tests.nets.cpu.machines import ONLY_THE_FASTEST, every_native


@pytest.mark.parametrize(
    ("features", "expected"),
    [("fp asimd aes asimdrdm lrcpc asimddp ssbs", (processors.ARM,)), ("fp asimd crc32", ())],
)
def test_linux_on_arm_says_in_cpuinfo_whether_it_has_the_dot_product(
    tmp_path, monkeypatch, features, expected
):
    (tmp_path / "cpuinfo").write_text(
        f"processor\t: 0\nFeatures\t: {features}\nCPU part\t: 0xd0c\n"
    )
    monkeypatch.setattr(processors, "CPU_INFO", tmp_path / "cpuinfo")
    monkeypatch.setattr("platform.system", lambda: "Linux")
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    assert processors.available.__wrapped__() == expected


def test_a_jaxlib_with_an_unknown_interface_uses_xla_and_says_so(tmp_path, monkeypatch, caplog):
    assert calls.interface_version() in calls.KNOWN_VERSIONS
    (header := tmp_path / "xla/ffi/api/c_api.h").parent.mkdir(parents=True)
    header.write_text("#define XLA_FFI_API_MAJOR 1\n#define XLA_FFI_API_MINOR 3\n")
    monkeypatch.setattr(jax.ffi, "include_dir", lambda: str(tmp_path))
    monkeypatch.setattr(calls, "interface_version", calls.interface_version.__wrapped__)
    with caplog.at_level(logging.INFO):
        model = Model(tiny.recipe())
        assert (
            model.playing is choice.for_training(model.network, tiny.recipe().cpu) is model.network
        )
    assert caplog.text.count("foreign function interface, version 1.3") == 2


@every_native
def test_64_bit_numbers_are_never_read_as_32(processor):
    x, kernel = np.ones((1, 3, 3, 2), np.float32), np.ones((3, 3, 2, 4), np.float32)
    with jax.enable_x64(True):
        assert convolve(processor, x, kernel)[0, 1, 1].tolist() == [18] * 4
        with pytest.raises(TypeError, match="64-bit"):
            convolve(processor, x.astype(np.float64), kernel)


@pytest.mark.slow
@pytest.mark.skipif(not os.environ["XLA_FLAGS"], reason="this is that run")
def test_the_kernels_pass_their_tests_when_compiled_as_users_compile():
    """XLA's flags cannot touch the generated code itself, so one processor's is enough."""
    folder = Path(__file__).parent
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", folder]
    command += [f"--ignore={folder / 'test_convolution.py'}"]  # which does not use XLA
    variables = {k: v for k, v in as_users_compile().items() if not k.startswith("PYTEST_")}
    variables[ONLY_THE_FASTEST] = "1"
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout
