"""Arguments that several commands share."""

import math
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from board.go.settings import LARGEST, SMALLEST
from board.machine import extras
from infra.errors import UserError
from infra.service.logs import LogFormat
from infra.text import user_path

if TYPE_CHECKING:
    from players.names import Spec

LONGEST_TIMEOUT_SECONDS = 86_400


def _allow_games(names: list[str] | None) -> list[str] | None:
    if names:
        from board.outside import allow

        allow(names)
    return names


def _for_tensorboard(folder: Path | None) -> Path | None:
    if folder:
        extras.require("tensorboard")
    return folder and user_path(folder)


RunArgument = Annotated[
    str, typer.Argument(metavar="RUN", help="A folder, gs://BUCKET/PREFIX or s3://BUCKET/PREFIX.")
]
RecipeOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|FILE",
        help="A bundled recipe such as go, or a TOML file. A new run uses go9 by default.",
    ),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, as in game.komi=7."),
]
PlayerArgument = Annotated[
    str,
    typer.Argument(
        metavar="PLAYER",
        help="A run, RUN@N, a network file, bundled, bundled-chess, random, uct:PLAYOUTS, "
        "alphabeta[:DEPTH], gtp:COMMAND or uci:COMMAND.",
    ),
]
AnalysisOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change how a network plays, as in analysis.caution=1 or cpu.kernels=false.",
    ),
]
RulesOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="area (the default), chinese, japanese, korean, aga, new-zealand or tromp-taylor.",
    ),
]
AllowOption = Annotated[
    list[str] | None,
    typer.Option(
        "--allow",
        metavar="COMMAND|CLASS",
        callback=_allow_games,
        help="Allow this code to run: a yardstick's command, or a game, network or loss.",
    ),
]
TensorboardOption = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", callback=_for_tensorboard, help="Log the run for TensorBoard."),
]
GameOption = Annotated[
    str | None, typer.Option(metavar="go|chess|pgx:NAME", help="By default, the players' game.")
]
SizeOption = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        min=SMALLEST,
        max=LARGEST,
        help="The board's size. By default, the network's or 9.",
    ),
]
MoveSecondsOption = Annotated[
    float,
    typer.Option(metavar="SECONDS", help="Time for each move of uci:COMMAND or plain alphabeta."),
]
TimeoutOption = Annotated[
    float, typer.Option(metavar="SECONDS", help="How long an outside engine may take to reply.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
TokenOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Read the shared token here, and not from KOSUMI_TOKEN."),
]
InsecureOption = Annotated[
    bool,
    typer.Option("--insecure", help="Allow other machines without a token, and do not encrypt."),
]
HealthOption = Annotated[
    str | None, typer.Option(metavar="HOST:PORT", help="Answer gRPC health checks here.")
]
MetricsOption = Annotated[
    str | None, typer.Option(metavar="HOST:PORT", help="Serve Prometheus metrics here.")
]
LogOption = Annotated[LogFormat, typer.Option(help="Plain lines, or a JSON object on each.")]
WaitOption = Annotated[
    int, typer.Option(metavar="SECONDS", min=0, help="How long to wait for the run to exist.")
]


def news(as_json: bool) -> Callable[[str], None]:
    """Give what prints a line of progress. With --json, standard output is for the JSON alone."""
    return partial(print, file=sys.stderr if as_json else sys.stdout, flush=True)


def check_positive(flag: str, value: float | None) -> None:
    if value is not None and not 0 < value < math.inf:
        raise UserError(f"{flag} must be more than 0, not {value:g}.")


def check_seconds(timeout: float, move_seconds: float) -> None:
    for flag, seconds in (("--timeout", timeout), ("--move-seconds", move_seconds)):
        if not 0 < seconds <= LONGEST_TIMEOUT_SECONDS:
            raise UserError(f"{flag} must be more than 0 and at most a day, not {seconds:g}.")


def spec_of(player: str, assignments: list[str] | None) -> "Spec":
    """Read a PLAYER, and give a network the --set of a command that plays."""
    from players.names import NetworkSpec, parse

    spec = parse(player)
    if not assignments:
        return spec
    from kosumi.recipes.assignments import changed, playing_assignments

    tune = partial(changed, assignments=playing_assignments(assignments))
    return replace(spec, tune=tune) if isinstance(spec, NetworkSpec) else spec
