"""`kosumi gtp` and `match`: the commands that play games with other programs."""

import json
import math
import os
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from board.go.settings import LARGEST_KOMI
from infra.errors import UserError
from infra.recipe.search import MOST_SIMULATIONS
from infra.service.logs import log_how_networks_run
from infra.text import lines_of, user_path
from kosumi.cli import INTERRUPTED
from kosumi.cli.options import (
    AllowOption,
    AnalysisOption,
    GameOption,
    JsonOption,
    MoveSecondsOption,
    PlayerArgument,
    RulesOption,
    SizeOption,
    TimeoutOption,
    check_seconds,
    news,
    spec_of,
)

app = typer.Typer()


def prepare_to_think() -> None:
    """Call this before JAX is imported."""
    from infra.service.cache import use_compilation_cache

    use_compilation_cache("gtp")
    log_how_networks_run()
    os.environ.setdefault("PJRT_NPROC", "1")  # a small batch is too little to share out


def leave(status: int = 0) -> None:
    """End at once. A thread may still be compiling, and would crash an orderly shutdown."""
    sys.stdout.flush()
    os._exit(status)


@app.command()
def gtp(
    player: PlayerArgument = "bundled",
    simulations: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=MOST_SIMULATIONS,
            help="Simulations for each move. By default 400, or up to 20,000 on a clock.",
        ),
    ] = None,
    resign_below: Annotated[
        float,
        typer.Option(metavar="CHANCE", min=0, max=0.5, help="Resign below this chance of winning."),
    ] = 0.0,
    leave_dead: Annotated[
        bool, typer.Option("--leave-dead", help="Pass without capturing dead stones, as people do.")
    ] = False,
    rules: RulesOption = None,
    name: Annotated[
        str,
        typer.Option("--name", metavar="NAME", help="The engine's name. Lizzie needs KataGo."),
    ] = "Kosumi",
    allowed: AllowOption = None,
    assignments: AnalysisOption = None,
) -> None:
    """Play over the Go Text Protocol, on standard input and output."""
    from kosumi.gtp.commands import Gtp

    prepare_to_think()
    engine = Gtp(spec_of(player, assignments), simulations, leave_dead, resign_below, rules, name)
    lines = lines_of(sys.stdin.buffer)  # held until the end, as a thread may be reading it
    try:
        with closing(engine):
            for reply in engine.replies(lines):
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
        int, typer.Option(metavar="N", min=1, max=MOST_SIMULATIONS, help="Simulations a move.")
    ] = 100,
    move_seconds: MoveSecondsOption = 0.1,
    game: GameOption = None,
    size: SizeOption = None,
    komi: Annotated[
        float | None,
        typer.Option(
            metavar="POINTS", help="By default, the komi of the rules or of the networks."
        ),
    ] = None,
    rules: RulesOption = None,
    opening_moves: Annotated[
        int, typer.Option(metavar="N", min=0, max=20, help="Random moves in each opening.")
    ] = 2,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Chooses the openings.")] = 0,
    timeout: TimeoutOption = 60,
    to: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Where to save games. By default, matches/."),
    ] = None,
    as_json: JsonOption = False,
    allowed: AllowOption = None,
    assignments: AnalysisOption = None,
) -> None:
    """Play two players against each other, each opening once with each colour."""
    from kosumi.display.strength import game_line, score_summary
    from kosumi.operations.match import Contest
    from players.names import Effort, game_between

    check_seconds(timeout, move_seconds)
    if not math.fabs(komi or 0) <= LARGEST_KOMI:
        raise UserError(f"--komi must be within {LARGEST_KOMI:g} of zero.")
    prepare_to_think()
    specs = [spec_of(name, assignments) for name in dict.fromkeys((first, second))]
    folder = user_path(to or f"matches/{time.strftime('%Y-%m-%d-%H%M%S')}-{os.getpid()}")
    settings = game_between(specs, game, size, komi, rules)
    contest = Contest((specs[0], specs[-1]), settings, rules, folder)
    for caveat in contest.caveats:
        print(caveat, file=sys.stderr)
    outcomes = contest.play(Effort(simulations, timeout, move_seconds), games, opening_moves, seed)
    try:
        for outcome in outcomes:
            news(as_json)(game_line(contest, outcome))
    finally:  # after Ctrl-C too
        if contest.score.points and as_json:
            print(json.dumps(contest.score.to_json() | {"records": str(folder)}))
        elif contest.score.points:
            print(f"\n{score_summary(contest.score)}\nRecords: {folder}")
