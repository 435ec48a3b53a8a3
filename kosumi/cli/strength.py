"""`kosumi rate` and `compare`: the commands that measure strength on a fixed scale."""

import json
import os
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from infra.errors import UserError
from infra.recipe.search import MOST_SIMULATIONS, USUAL_SIMULATIONS
from infra.text import user_path
from kosumi.cli.options import (
    AllowOption,
    AnalysisOption,
    GameOption,
    JsonOption,
    MoveSecondsOption,
    PlayerArgument,
    SizeOption,
    TimeoutOption,
    check_positive,
    check_seconds,
    news,
    spec_of,
)
from kosumi.cli.playing import prepare_to_think

app = typer.Typer()


def _in_pairs(games: int) -> int:
    if games % 2:
        raise UserError(f"--games must be even, as each opening is played twice, and not {games}.")
    return games


GamesOption = Annotated[
    int,
    typer.Option(metavar="N", min=2, max=100_000, callback=_in_pairs, help="Games for a rating."),
]
SimulationsOption = Annotated[
    int, typer.Option(metavar="N", min=1, max=MOST_SIMULATIONS, help="Simulations a move.")
]
LadderOption = Annotated[str, typer.Option(metavar="FILE", help="A ladder of your own.")]


@app.command()
def rate(
    player: PlayerArgument,
    games: GamesOption = 60,
    simulations: SimulationsOption = USUAL_SIMULATIONS,
    batched: Annotated[
        bool, typer.Option("--batched", help="Search as the evaluator does, many games at once.")
    ] = False,
    game: GameOption = None,
    size: SizeOption = None,
    ladder: LadderOption = "bundled",
    move_seconds: MoveSecondsOption = 0.1,
    timeout: TimeoutOption = 60,
    as_json: JsonOption = False,
    allowed: AllowOption = None,
    assignments: AnalysisOption = None,
) -> None:
    """Put a player on the fixed Elo scale, on which GNU Go is 1800."""
    check_seconds(timeout, move_seconds)
    prepare_to_think()
    from kosumi.display.strength import rating_summary, round_line
    from kosumi.operations.rate import rate as rate_on_ladder
    from players.names import Effort, game_between

    spec, effort = spec_of(player, assignments), Effort(simulations, timeout, move_seconds)
    settings, rating = game_between([spec], game, size), {}
    if caveat := spec.caveat(settings):
        print(caveat, file=sys.stderr)
    try:
        for played, so_far in rate_on_ladder(spec, settings, ladder, effort, games, batched):
            rating = so_far
            news(as_json)(round_line(played))
    finally:  # after Ctrl-C too
        if rating:
            print(json.dumps(rating) if as_json else f"\n{rating_summary(rating, batched)}")


@app.command()
def compare(
    first: Annotated[str, typer.Argument(metavar="RECIPE", help="A name, or a TOML file.")],
    second: Annotated[
        str | None, typer.Argument(metavar="[RECIPE]", help="By default, the first recipe again.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--change", metavar="KEY=VALUE", help="Change a setting of the second."),
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of both."),
    ] = None,
    cpu_minutes: Annotated[
        float, typer.Option(metavar="M", help="CPU time for each run, over all its cores.")
    ] = 10,
    seeds: Annotated[int, typer.Option(metavar="N", min=2, max=1000, help="Runs per recipe.")] = 3,
    games: GamesOption = 256,
    simulations: SimulationsOption = 8,
    ladder: LadderOption = "bundled",
    to: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Where to keep the runs. By default, runs/."),
    ] = None,
    as_json: JsonOption = False,
    allowed: AllowOption = None,
) -> None:
    """Train two recipes for equal CPU time, several times each, and say which is stronger."""
    check_positive("--cpu-minutes", cpu_minutes)
    if second is None and not changes:
        raise UserError("Give a second recipe, or --change a setting of the first.")
    from board.outside import stay_on_the_cpu
    from kosumi.display.strength import comparison_summary
    from kosumi.operations import compare as comparing

    stay_on_the_cpu()
    shared = assignments or []
    found = comparing.compare(
        [
            comparing.Variant(first, shared),
            comparing.Variant(second or first, [*shared, *(changes or [])]),
        ],
        comparing.Terms(cpu_minutes, seeds, simulations, games, ladder),
        user_path(to or f"runs/compare-{time.strftime('%Y-%m-%d-%H%M%S')}-{os.getpid()}"),
        allowed or [],
        news(as_json),
    )
    print(json.dumps(found) if as_json else f"\n{comparison_summary(found)}")
