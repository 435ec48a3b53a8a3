"""What a PLAYER on the command line stands for."""

from pathlib import Path

from infra.errors import UserError
from infra.run import Run
from nets.file import NetworkFile


def network_named(player: str) -> NetworkFile:
    """Load a network file, a run's champion, or RUN@N."""
    if (path := Path(player).expanduser()).is_file():
        return NetworkFile.from_bytes(path.read_bytes(), player)
    if (run := Run(player)).exists():
        return NetworkFile.of_run(run, run.standings().totals.champion)
    location, _, number = player.rpartition("@")
    if location and number.isdecimal():
        return NetworkFile.of_run(Run.existing(location), int(number))
    raise UserError(f"There is no player {player}. Give a run, RUN@N or a network file.")
