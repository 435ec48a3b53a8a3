"""Running the outside programs that .ci/check-deploy installs."""

import socket
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]


def output(*command, **options):
    done = subprocess.run(
        [*map(str, command)], capture_output=True, text=True, timeout=300, check=False, **options
    )
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


_given_ports = set()


def free_port():
    """Never give one twice: whoever had it first may not be listening yet."""
    for _ in range(100):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        if port not in _given_ports:
            _given_ports.add(port)
            return port
    raise OSError("no free port")


class Processes:
    """Servers that should keep running, each with a log that a failure shows."""

    def __init__(self, folder):
        self.folder = folder
        self.running = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.running.values():
            process.kill()
            process.wait()

    def start(self, name, command, **options):
        with (self.folder / f"{name}.log").open("w") as log:
            self.running[name] = subprocess.Popen(
                [*map(str, command)], stdin=subprocess.DEVNULL, stdout=log, stderr=log, **options
            )

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def logs(self):
        return "\n".join(f"--- {name}\n{self.log(name)[-3000:]}" for name in self.running)

    def wait_until(self, what, condition, seconds=300):
        """Return the condition's first truthy value."""
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            for name, process in self.running.items():
                assert process.poll() is None, f"{name} exited before {what}:\n{self.logs()}"
            assert time.monotonic() < deadline, f"gave up waiting until {what}:\n{self.logs()}"
            time.sleep(0.5)
        return value
