"""The command line. Each command imports what it needs, so that `--help` is instant."""

import json
import sys
from importlib import metadata
from pathlib import Path
from typing import Annotated

import typer

from board.errors import GameError
from infra.errors import INTERRUPTED, KosumiError, UserError
from infra.service.logs import report_failure
from kosumi.cli import chess as chess_commands
from kosumi.cli import pages, playing, roles
from kosumi.cli import records as studying
from kosumi.cli.options import AllowOption, RecipeOption, RunArgument, SetOption, check_positive

app = typer.Typer(
    help="Kosumi teaches itself Go and chess by self-play. Begin with: kosumi train --minutes 5",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for commands in (pages, playing, chess_commands, roles, studying):
    app.add_typer(commands.app)


@app.callback(invoke_without_command=True)
def front(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version or context.invoked_subcommand is None:
        print(f"kosumi {metadata.version('kosumi')}" if version else context.get_help())
        raise typer.Exit


@app.command()
def train(
    run: Annotated[
        str | None,
        typer.Argument(
            metavar="RUN", help="A folder or gs://BUCKET/PREFIX. By default runs/RECIPE."
        ),
    ] = None,
    recipe: RecipeOption = None,
    minutes: Annotated[
        float | None, typer.Option(metavar="M", help="Stop after this long.")
    ] = None,
    actors: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=1024, help="By default, to suit the machine."),
    ] = None,
    assignments: SetOption = None,
    origin: Annotated[
        str | None, typer.Option("--from", metavar="PLAYER", help="Start from this network.")
    ] = None,
    games_from: Annotated[
        str | None, typer.Option(metavar="RUN", help="Start with a copy of this run's games.")
    ] = None,
    allowed: AllowOption = None,
    dashboard: Annotated[
        str | None,
        typer.Option(
            metavar="HOST:PORT|off", help=f"By default {pages.DASHBOARD_ADDRESS}, or any free port."
        ),
    ] = None,
) -> None:
    """Start or resume a run, with all its roles on this machine."""
    from kosumi.local import train as training
    from kosumi.recipes.reading import DEFAULT_RECIPE, yardsticks_given
    from kosumi.runs import planning

    check_positive("--minutes", minutes)
    location = f"runs/{Path(recipe or DEFAULT_RECIPE).stem}" if run is None else run
    plan = planning.plan(location, recipe, assignments or [], origin, games_from)
    allowed = [*(allowed or []), *yardsticks_given(recipe, assignments or [])]
    with pages.beside_training(plan.run.location, dashboard) as url:
        training.train(plan, minutes, actors, allowed, url)


@app.command()
def status(
    run: RunArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the ratings as CSV.")] = False,
) -> None:
    """Show a run's counts and Elo ratings."""
    from infra.run.layout import Run
    from kosumi.runs.status import ratings_csv, read_status, summary

    if as_json and as_csv:
        raise UserError("Give --json or --csv, not both.")
    facts = read_status(Run.existing(run))
    print(json.dumps(facts) if as_json else ratings_csv(facts) if as_csv else summary(facts))


@app.command()
def export(
    run: RunArgument,
    to: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write.")],
    network: Annotated[
        str | None, typer.Option(metavar="N|champion", help="Write this network instead.")
    ] = None,
) -> None:
    """Write a run's games as SGF or PGN, one file each."""
    from infra.run.layout import Run
    from kosumi.runs.export import export_games, export_network

    if network is None:
        print(f"Wrote {export_games(Run.existing(run), to.expanduser()):,} games to {to}")
    else:
        print(f"Wrote {export_network(Run.existing(run), network, to.expanduser())}")


def main() -> None:
    """Run a command, and turn each foreseeable failure into one line and an exit status."""
    try:
        sys.exit(app(prog_name="kosumi", standalone_mode=False))
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(INTERRUPTED)
    except KosumiError as error:
        message, exit_status = str(error), error.exit_status
    except GameError as error:
        message, exit_status = str(error), UserError.exit_status
    except typer.TyperException as error:
        message = f"{error.format_message().rstrip('.')}. See kosumi --help."
        exit_status = UserError.exit_status
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        message, exit_status = f"{where}{error.strerror or error}.", UserError.exit_status
    report_failure(message)
    sys.exit(exit_status)
