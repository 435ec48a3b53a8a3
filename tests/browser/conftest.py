import contextlib
import os
import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.commands import COMMAND, environment
from tests.tiny import eventually

PATIENCE_MS = 180_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def browser():
    names = os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"
    program = next(filter(None, map(shutil.which, filter(None, names))), None)
    assert program, "Install Chromium, or name it in CHROMIUM."
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        flags = [only_loopback, "--no-proxy-server", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def page(browser):
    """Fails the test if a script throws, or the page breaks its own security policy."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        yield page
    assert faults == []


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    @contextlib.contextmanager
    def serving(*arguments):
        """Run a command, and give the address that it prints."""
        log = tmp_path_factory.mktemp("log") / "output"
        with log.open("w") as output:
            command = [*COMMAND, *map(str, arguments)]
            process = subprocess.Popen(command, env=environment(), stdout=output, stderr=output)
        try:
            found = eventually(lambda: process.poll() or re.search(r"http://\S+", log.read_text()))
            assert process.poll() is None, log.read_text()
            yield found[0]
        finally:
            process.terminate()
            process.wait(60)

    return serving
