"""What a PLAYER on the command line stands for."""

from importlib import resources
from pathlib import Path

from board.go.settings import GoSettings
from infra.errors import UserError
from infra.run.layout import Run
from infra.run.sections import game_kind
from nets.file import NetworkFile
from players.matches.arena import cannot_play
from players.player import Player

BUNDLED = "bundled"
RANDOM = "random"
ALPHABETA = "alphabeta"
UCT = "uct:"
OUTSIDE, UCI = COMMANDS = "gtp:", "uci:"  # before a command that is to be run
DEEPEST = 64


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
    is_other = player == RANDOM or is_alphabeta(player) or player.startswith((UCT, *COMMANDS))
    return not is_other or _is_file(player) or ("://" not in player and _is_run(player))


def is_alphabeta(player: str) -> bool:
    return player.partition(":")[0] == ALPHABETA


def alphabeta_depth(player: str) -> int | None:
    _, colon, depth = player.partition(":")
    if colon and not (depth.isdecimal() and len(depth) < 4 and 1 <= int(depth) <= DEEPEST):
        raise UserError(f"{player} has no depth. Write {ALPHABETA}:N, with N from 1 to {DEEPEST}.")
    return int(depth) if colon else None


def go_network_named(player: str) -> NetworkFile:
    if game_kind((network := network_named(player)).sections) is not GoSettings:
        raise cannot_play(player, "Go")
    return network


def player_named(player: str, simulations: int, timeout: float, seed: int) -> Player:
    """Make a player of Go. `timeout` is an outside engine's seconds."""
    if is_network(player):
        network = go_network_named(player)
        from players.go.network import NetworkPlayer

        return NetworkPlayer(player, network, simulations, seed)
    if player == RANDOM:
        return Player(seed)
    if player.startswith(UCT):
        from players.go.uct import UctPlayer

        return UctPlayer(player, seed)
    if not player.startswith(OUTSIDE):
        raise cannot_play(player, "Go")
    from players.go.outside import OutsideEngine

    return OutsideEngine(player.removeprefix(OUTSIDE), timeout)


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
