"""`kosumi gtp` and `match`: the commands that play games with other programs."""

import json
import math
import os
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from board.go.settings import LARGEST, LARGEST_KOMI, SMALLEST
from infra.errors import INTERRUPTED, UserError
from kosumi.cli.options import AllowOption, NetworkArgument
from search.settings import MOST_SIMULATIONS

LONGEST_TIMEOUT_SECONDS = 86_400

app = typer.Typer()

PlayerArgument = Annotated[
    str,
    typer.Argument(
        metavar="PLAYER",
        help="A run, RUN@N, a network file, bundled, random, uct:PLAYOUTS, alphabeta[:DEPTH], "
        "gtp:COMMAND or uci:COMMAND.",
    ),
]


def prepare_to_think() -> None:
    """Call this before JAX is imported."""
    from infra.service.process import use_compilation_cache

    use_compilation_cache("gtp")
    os.environ.setdefault("PJRT_NPROC", "1")  # a small batch is too little to share out


def leave(status: int = 0) -> None:
    """End at once. A thread may still be compiling, and would crash an orderly shutdown."""
    sys.stdout.flush()
    os._exit(status)


@app.command()
def gtp(
    player: NetworkArgument = "bundled",
    simulations: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=MOST_SIMULATIONS,
            help="For each move. By default 400, or as many as a clock allows.",
        ),
    ] = None,
    resign_below: Annotated[
        float,
        typer.Option(metavar="CHANCE", min=0, max=0.5, help="Resign below this chance of winning."),
    ] = 0.0,
    leave_dead: Annotated[
        bool, typer.Option("--leave-dead", help="Pass without capturing dead stones, as people do.")
    ] = False,
) -> None:
    """Play over the Go Text Protocol, on standard input and output."""
    from kosumi.gtp import Gtp
    from players.names import go_network_named

    network = go_network_named(player)
    prepare_to_think()
    lines = (line.decode(errors="replace") for line in sys.stdin.buffer)
    try:
        for reply in Gtp(network, simulations, leave_dead, resign_below).replies(lines):
            sys.stdout.buffer.write(reply.encode())
            sys.stdout.flush()
    except BrokenPipeError:  # the controller has gone
        os._exit(0)
    except KeyboardInterrupt:
        leave(INTERRUPTED)
    leave()


@app.command()
def match(
    first: PlayerArgument,
    second: PlayerArgument,
    games: Annotated[int, typer.Option(metavar="N", min=1, max=100_000)] = 20,
    simulations: Annotated[
        int, typer.Option(metavar="N", min=1, max=MOST_SIMULATIONS, help="For a network's moves.")
    ] = 100,
    move_seconds: Annotated[
        float, typer.Option(metavar="SECONDS", help="For uci:COMMAND, and alphabeta with no depth.")
    ] = 0.1,
    game: Annotated[
        str | None, typer.Option(metavar="go|chess", help="By default the players', or go.")
    ] = None,
    size: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=SMALLEST, max=LARGEST, help="By default the networks', or 9."
        ),
    ] = None,
    komi: Annotated[
        float | None, typer.Option(metavar="POINTS", help="By default the networks', or 7.5.")
    ] = None,
    opening_moves: Annotated[
        int, typer.Option(metavar="N", min=0, max=20, help="Random moves that begin each pair.")
    ] = 2,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Chooses the openings.")] = 0,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="For each reply of an outside engine.")
    ] = 60,
    to: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="For the records. By default in matches/.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    allowed: AllowOption = None,
) -> None:
    """Play two players against each other, each opening once with each colour."""
    from players.matches.arena import Effort
    from players.matches.arenas import arena_for
    from players.matches.score import Score, check_folder, game_between, paired_openings, play_match

    for flag, seconds in (("--timeout", timeout), ("--move-seconds", move_seconds)):
        if not 0 < seconds <= LONGEST_TIMEOUT_SECONDS:
            raise UserError(f"{flag} must be more than 0 and at most a day, not {seconds:g}.")
    if not math.fabs(komi or 0) <= LARGEST_KOMI:
        raise UserError(f"--komi must be within {LARGEST_KOMI:g} of zero.")
    prepare_to_think()
    names, effort = (first, second), Effort(simulations, timeout, move_seconds)
    arena = arena_for(game_between(names, game, size, komi))
    folder = to or Path("matches", f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.getpid()}")
    check_folder(folder := folder.expanduser(), arena.suffix)

    score, starts = Score(names), paired_openings(arena, games, opening_moves, seed)
    told = sys.stderr if as_json else sys.stdout
    with ExitStack() as stack:
        players = [
            stack.enter_context(closing(arena.player(name, effort, 2 * seed + place)))
            for place, name in enumerate(names)
        ]
        try:
            play_match(
                arena,
                players,
                score,
                starts,
                folder,
                lambda line: print(line, file=told, flush=True),
            )
        finally:  # after Ctrl-C too
            if score.points and as_json:
                print(json.dumps(score.facts() | {"records": str(folder)}))
            elif score.points:
                print(f"\n{score.summary()}\nRecords: {folder}")
