"""`kosumi records`, `analyse`, `imitate` and `alphago`: the commands that read people's games."""

import json
import math
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from infra.errors import UserError
from infra.recipe.search import MOST_SIMULATIONS, USUAL_SIMULATIONS
from infra.text import counted, user_path
from kosumi.cli.options import (
    AllowOption,
    AnalysisOption,
    JsonOption,
    RulesOption,
    RunArgument,
    SetOption,
    check_positive,
    news,
    spec_of,
)
from kosumi.cli.playing import prepare_to_think

if TYPE_CHECKING:
    from kosumi.operations.records import Skipped

USUAL_PASSES = 4
FILES = typer.Argument(metavar="FILE...", help="SGF or PGN files, folders or archives.")

app = typer.Typer()


@app.command()
def records(
    files: Annotated[list[Path], FILES],
    as_json: Annotated[bool, typer.Option("--json", help="Print an object for each game.")] = False,
) -> None:
    """Show what is understood of each game, and why any is skipped."""
    from kosumi.display.records import record_line
    from kosumi.operations.records import Skipped, readable_games

    read, skipped = 0, Skipped()
    for name, number, game in readable_games(files, skipped):
        described = {"file": name, "game": number} | game.described()
        print(json.dumps(described) if as_json else record_line(name, number, game))
        read += 1
    _tell_total("Read", read, skipped, as_json)


@app.command()
def analyse(
    files: Annotated[list[Path], FILES],
    player: Annotated[
        str | None,
        typer.Option(
            "--player", metavar="PLAYER", help="The analyst. By default bundled, or alphabeta."
        ),
    ] = None,
    to: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write.")] = Path("reviews"),
    simulations: Annotated[
        int, typer.Option(metavar="N", min=1, max=MOST_SIMULATIONS, help="Simulations a position.")
    ] = USUAL_SIMULATIONS,
    rules: RulesOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print an object for each game.")] = False,
    assignments: AnalysisOption = None,
    allowed: AllowOption = None,
) -> None:
    """Review games, and write a copy of each with winning chances, mistakes and better moves."""
    from board.go.rulesets import ruleset_named
    from kosumi.display.bar import bar
    from kosumi.display.records import review_summary
    from kosumi.operations.analyse import Reviewer
    from players.names import BUNDLED

    prepare_to_think()
    spec = spec_of(player or BUNDLED, assignments) if player or assignments else None
    reviewer = Reviewer(spec, simulations, ruleset_named(rules).name if rules else None)
    done = 0
    for reviewed in reviewer.review(files, user_path(to), bar):
        print(json.dumps(reviewed.to_json()) if as_json else review_summary(reviewed), flush=True)
        done += 1
    _tell_total("Reviewed", done, reviewer.skipped, as_json)


def _tell_total(verb: str, games: int, skipped: "Skipped", as_json: bool) -> None:
    total = f"{verb} {counted(games, 'game')}{skipped.clause()}"
    if not games:
        raise UserError(f"{total}. Give SGF or PGN files, or folders or archives of them.")
    news(as_json)(f"{total}.")


@app.command()
def imitate(
    run: RunArgument,
    files: Annotated[list[Path] | None, FILES] = None,
    recipe: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="By default, a recipe that suits the records."),
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(metavar="M", help="Train for this long, and then stop.")
    ] = None,
    passes: Annotated[
        float | None,
        typer.Option(
            metavar="N", help=f"Stop after N passes over the records. By default {USUAL_PASSES}."
        ),
    ] = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
    allowed: AllowOption = None,
) -> None:
    """Start or resume training on game records. `train` can then continue by self-play."""
    from infra.service.cache import use_compilation_cache
    from kosumi.display.records import imitation_summary
    from kosumi.display.training import what_next
    from kosumi.operations import imitate as imitating

    check_positive("--minutes", minutes)
    check_positive("--passes", passes)
    use_compilation_cache("learner")
    plan = imitating.plan_for(run, files or [], recipe, assignments or [])
    passes = passes or (math.inf if minutes else USUAL_PASSES)
    learnt = imitating.imitate(plan, files or [], minutes, passes, news(as_json))
    news(as_json)(f"\n{imitation_summary(learnt)}")
    print(json.dumps(learnt) if as_json else f"\n{what_next(run, plan.revision.recipe)}")


@app.command()
def alphago(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to keep the networks.")],
    files: Annotated[list[Path] | None, FILES] = None,
    recipe: Annotated[
        str, typer.Option(metavar="NAME|FILE", help="alphago9 or alphago19.")
    ] = "alphago9",
    minutes: Annotated[float, typer.Option(metavar="M", help="Time for all the stages.")] = 30,
    assignments: SetOption = None,
) -> None:
    """Train AlphaGo of 2016 from game records, or go on from the last stage that is done."""
    from infra.service.cache import use_compilation_cache
    from kosumi.display.records import imitation_summary
    from kosumi.operations.alphago import alphago as all_stages

    check_positive("--minutes", minutes)
    use_compilation_cache("learner")
    player = all_stages(
        user_path(folder),
        *(files or [], recipe, assignments or [], minutes),
        say=news(as_json=False),
        on_imitated=lambda learnt: print(f"\n{imitation_summary(learnt)}"),
    )
    print(f"\nPlay it: kosumi play {shlex.quote(str(player))}")
