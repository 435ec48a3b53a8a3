"""A role's log, on standard error: plain lines, or one JSON object a line."""

import json
import logging
import sys
from datetime import UTC, datetime
from enum import StrEnum

PACKAGES = ("actor", "evaluator", "infra", "kosumi", "learner", "nets", "players")


class LogFormat(StrEnum):
    """The choices of --log-format."""

    TEXT = "text"
    JSON = "json"


class JsonFormatter(logging.Formatter):
    """A log line as JSON. Cloud Logging reads `time`, `severity` and `message` untold."""

    def __init__(self, role: str) -> None:
        super().__init__()
        self._role = role

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "severity": record.levelname,
            "role": self._role,
            "message": super().format(record),  # with its traceback, if it has one
        }
        return json.dumps(line)


def start_logging(role: str, form: LogFormat) -> None:
    handler = logging.StreamHandler()
    if form == LogFormat.JSON:
        handler.setFormatter(JsonFormatter(role))
        logging.captureWarnings(True)
        sys.excepthook = lambda *failure: logging.critical("Crashed.", exc_info=failure)
    else:
        layout = f"%(asctime)s {role} %(message)s"
        handler.setFormatter(logging.Formatter(layout, "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler])
    for package in PACKAGES:
        logging.getLogger(package).setLevel(logging.INFO)


def log_how_networks_run() -> None:
    """For a command that plays: say on standard error whether that is in 8 bits."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("nets").setLevel(logging.INFO)


def report_failure(message: str) -> None:
    """Write the one line with which a command fails."""
    if any(isinstance(handler.formatter, JsonFormatter) for handler in logging.root.handlers):
        logging.error("%s", message)
    else:
        print("kosumi:", " ".join(message.splitlines()), file=sys.stderr)
