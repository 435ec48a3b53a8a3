"""`kosumi records`, `analyse`, `imitate` and `alphago`: the commands that read people's games."""

import json
import math
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from infra.text import user_path
from kosumi.cli.options import (
    AllowOption,
    AnalysisOption,
    JsonOption,
    RulesOption,
    RunArgument,
    SetOption,
    check_positive,
    spec_of,
)
from kosumi.cli.playing import prepare_to_think
from search.settings import MOST_SIMULATIONS, USUAL_SIMULATIONS

USUAL_PASSES = 4
FILES = typer.Argument(metavar="FILE...", help="SGF or PGN files, folders or archives.")

app = typer.Typer()


@app.command()
def records(
    files: Annotated[list[Path], FILES],
    as_json: Annotated[bool, typer.Option("--json", help="Print an object for each game.")] = False,
) -> None:
    """Show what is understood of each game, and why any is skipped."""
    from kosumi.local.records import show_records

    show_records(files, as_json)


@app.command()
def analyse(
    files: Annotated[list[Path], FILES],
    player: Annotated[
        str | None,
        typer.Option(
            "--player", metavar="PLAYER", help="By default bundled, or for chess alphabeta."
        ),
    ] = None,
    to: Annotated[Path, typer.Option(metavar="FOLDER", help="For the reviews.")] = Path("reviews"),
    simulations: Annotated[
        int, typer.Option(metavar="N", min=1, max=MOST_SIMULATIONS, help="For each position.")
    ] = USUAL_SIMULATIONS,
    rules: RulesOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print an object for each game.")] = False,
    assignments: AnalysisOption = None,
    allowed: AllowOption = None,
) -> None:
    """Review games, and write each with its chances, its mistakes and better variations."""
    from board.go.rulesets import ruleset_named
    from kosumi.local.analyse import analyse as review_all
    from players.names import BUNDLED

    prepare_to_think()
    spec = spec_of(player or BUNDLED, assignments) if player or assignments else None
    review_all(
        files, spec, simulations, rules and ruleset_named(rules).name, user_path(to), as_json
    )


@app.command()
def imitate(
    run: RunArgument,
    files: Annotated[list[Path] | None, FILES] = None,
    recipe: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="By default one that suits the records.")
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(metavar="M", help="Train for this long, and then stop.")
    ] = None,
    passes: Annotated[
        float | None,
        typer.Option(
            metavar="N", help=f"Stop when the run has made N in all. With no limit, {USUAL_PASSES}."
        ),
    ] = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
    allowed: AllowOption = None,
) -> None:
    """Train a network on game records, or resume that. `train` can go on from it."""
    from infra.service.cache import use_compilation_cache
    from kosumi.local import imitate as imitating
    from kosumi.local.train import what_next

    check_positive("--minutes", minutes)
    check_positive("--passes", passes)
    use_compilation_cache("learner")
    plan = imitating.plan_for(run, files or [], recipe, assignments or [])
    told = sys.stderr if as_json else sys.stdout
    passes = passes or (math.inf if minutes else USUAL_PASSES)
    facts = imitating.imitate(
        plan, files or [], minutes, passes, lambda line: print(line, file=told, flush=True)
    )
    print(json.dumps(facts) if as_json else f"\n{what_next(run, plan.revision.sections)}")


@app.command()
def alphago(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="For each stage's network.")],
    files: Annotated[list[Path] | None, FILES] = None,
    recipe: Annotated[str, typer.Option(metavar="NAME|FILE", help="Or alphago19.")] = "alphago9",
    minutes: Annotated[float, typer.Option(metavar="M", help="For all stages together.")] = 30,
    assignments: SetOption = None,
) -> None:
    """Train AlphaGo of 2016 from game records, or go on from the last stage that is done."""
    from infra.service.cache import use_compilation_cache
    from kosumi.local.alphago import alphago as all_stages

    check_positive("--minutes", minutes)
    use_compilation_cache("learner")
    player = all_stages(
        user_path(folder),
        *(files or [], recipe, assignments or [], minutes),
        say=lambda line: print(line, flush=True),
    )
    print(f"\nPlay it: kosumi play {shlex.quote(str(player))}")
