"""What a PLAYER on the command line stands for."""

from importlib import resources
from pathlib import Path

from infra.errors import UserError
from infra.run import Run
from nets.file import NetworkFile
from players.player import Player

BUNDLED = "bundled"
RANDOM = "random"
OUTSIDE = "gtp:"


def network_named(player: str) -> NetworkFile:
    """Load a network file, a run's champion, RUN@N, or the network that comes with Kosumi."""
    if _is_file(player):
        return NetworkFile.from_bytes(Path(player).expanduser().read_bytes(), player)
    if not is_network(player):
        raise UserError(f"{player} is not a network. Give a run, RUN@N or a network file.")
    if found := run_named(player):
        run, number = found
        return NetworkFile.of_run(
            run, run.standings().totals.champion if number is None else number
        )
    if player == BUNDLED:
        file = resources.files("nets") / "bundled" / "go9.safetensors"
        return NetworkFile.from_bytes(file.read_bytes(), str(file))
    raise UserError(f"There is no player {player}. Give a run, RUN@N or a network file.")


def run_named(player: str) -> tuple[Run, int | None] | None:
    """Return the run that a network's name refers to, if any, and the N of RUN@N."""
    if (run := Run(player)).exists():
        return run, None
    location, _, number = player.rpartition("@")
    return (Run.existing(location), int(number)) if location and number.isdecimal() else None


def is_network(player: str) -> bool:
    """A run or a file that happens to be called `random` is still a network."""
    is_other = player == RANDOM or player.startswith(OUTSIDE)
    return not is_other or _is_file(player) or ("://" not in player and _is_run(player))


def player_named(player: str, simulations: int, patience: float, seed: int) -> Player:
    """`simulations` are for a network's moves, and `patience` is an outside engine's seconds."""
    if is_network(player):
        network = network_named(player)
        from players.network import NetworkPlayer

        return NetworkPlayer(player, network, simulations, seed)
    if player == RANDOM:
        return Player(seed)
    from players.outside import OutsideEngine

    return OutsideEngine(player.removeprefix(OUTSIDE), patience)


def _is_file(player: str) -> bool:
    try:
        return Path(player).expanduser().is_file()
    except OSError:  # as for a command line that is too long to be a file's name
        return False


def _is_run(player: str) -> bool:
    try:
        return Run(player).exists()
    except OSError:
        return False
