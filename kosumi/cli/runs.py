"""`kosumi train`, `status`, `verify` and `export`: the commands for a whole run."""

import json
import logging
import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from infra.errors import UserError
from infra.text import counted, user_path
from kosumi.cli.options import (
    AllowOption,
    JsonOption,
    RecipeOption,
    RunArgument,
    SetOption,
    SizeOption,
    TensorboardOption,
    TokenOption,
    check_positive,
)
from kosumi.operations.hardware import MOST_ACTORS
from kosumi.web import DASHBOARD_ADDRESS

app = typer.Typer()


@app.command()
def train(
    run: Annotated[
        str | None,
        typer.Argument(
            metavar="RUN", help="A folder, or a gs:// or s3:// prefix. By default runs/RECIPE."
        ),
    ] = None,
    recipe: RecipeOption = None,
    minutes: Annotated[
        float | None, typer.Option(metavar="M", help="Stop after this long.")
    ] = None,
    actors: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, max=MOST_ACTORS, help="By default, enough to fill the machine."
        ),
    ] = None,
    listen: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Let other machines join, as with 0.0.0.0:50051."),
    ] = None,
    token_file: TokenOption = None,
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
            metavar="HOST:PORT|off", help=f"By default {DASHBOARD_ADDRESS}, or any free port."
        ),
    ] = None,
    tensorboard: TensorboardOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the settings of each stage, and write nothing.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="With --dry-run: print JSON.")] = False,
) -> None:
    """Start or resume a run, with all its roles on this machine."""
    from board.outside import stay_on_the_cpu
    from kosumi.display.plans import plan_json, plan_text
    from kosumi.recipes.reading import DEFAULT_RECIPE
    from kosumi.runs import planning

    check_positive("--minutes", minutes)
    if as_json and not dry_run:
        raise UserError("--json goes with --dry-run. `kosumi status RUN --json` describes a run.")
    if listen is None and (actors == 0 or token_file):
        flag = "--token-file" if token_file else "--actors 0"
        raise UserError(f"{flag} is for a run that other machines join. Add --listen HOST:PORT.")
    stay_on_the_cpu()
    location = f"runs/{Path(recipe or DEFAULT_RECIPE).stem}" if run is None else run
    plan = planning.plan(location, recipe, assignments or [], origin, games_from)
    if dry_run:
        print(json.dumps(plan_json(plan)) if as_json else plan_text(plan))
        return

    from infra.service.signals import deferred_signals
    from kosumi.display.training import train_and_show
    from kosumi.operations.invitation import invitation, open_listener
    from kosumi.operations.train import LocalCluster
    from kosumi.web.dashboard.training import TrainingDashboard

    page = None if dashboard == "off" else TrainingDashboard(location, dashboard)
    listener = None if listen is None else open_listener(listen, token_file)
    cluster = LocalCluster(plan, actors, allowed or [], listener=listener)
    if listener:
        print(f"{invitation(listener, plan.revision.recipe)}\n", flush=True)
    with deferred_signals() as must_stop:
        train_and_show(cluster, minutes, page, tensorboard, sys.__stdout__, must_stop)


@app.command()
def status(
    run: RunArgument,
    as_json: JsonOption = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the ratings as CSV.")] = False,
) -> None:
    """Say how strong a run is, whether it is still improving, and what it is doing."""
    from infra.run.layout import Run
    from kosumi.display.summary import ratings_csv, summary
    from kosumi.runs.gaps import warn_of_gaps
    from kosumi.runs.status import rating_rows, status_with_store

    if as_json and as_csv:
        raise UserError("Give --json or --csv, not both.")
    opened = Run.existing(run)
    if as_csv:
        print(ratings_csv(rating_rows(opened)))
    else:
        found = status_with_store(opened)
        print(json.dumps(found) if as_json else summary(found))
    warn_of_gaps(opened)


@app.command()
def verify(
    run: RunArgument,
    repair: Annotated[
        bool, typer.Option("--repair", help="Rebuild lost objects if possible. Deletes nothing.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Read all of a run, and say what is damaged or missing, and what that costs."""
    from infra.run.layout import Run
    from kosumi.display.bar import bar
    from kosumi.runs import repair as repairing
    from kosumi.runs import verify as verifying

    logging.disable(logging.WARNING)  # each fault is told once, below
    with bar(f"Reading {run}") as tell:
        found = verifying.verify(opened := Run.existing(run), tell)
        if repairs := list(repairing.repair(opened, found)) if repair else []:
            found = verifying.verify(Run.existing(run), tell)
    if as_json:
        print(json.dumps({"run": run, "repairs": repairs} | found.to_json()))
    else:
        print(*repairs, found.summary(), sep="\n")
    raise typer.Exit(UserError.exit_status if found.faults else 0)


class Format(StrEnum):
    """The choices of export's --format."""

    RECORDS = "records"
    SAFETENSORS = "safetensors"
    ONNX = "onnx"
    NPZ = "npz"


@app.command()
def export(
    run: RunArgument,
    to: Annotated[Path, typer.Option(metavar="FOLDER|FILE", help="Where to write.")],
    network: Annotated[
        str | None,
        typer.Option(metavar="N|champion", help="Write this network, and not the games."),
    ] = None,
    form: Annotated[
        Format | None,
        typer.Option("--format", help="By default, the suffix of --to chooses the format."),
    ] = None,
    size: SizeOption = None,
    allowed: AllowOption = None,
) -> None:
    """Write a run's games, as SGF or PGN or as arrays, or write a network."""
    from infra.run.layout import Run
    from kosumi.runs.export import export_arrays, export_games, export_network, export_onnx

    implied = next((each for each in list(Format)[1:] if to.suffix.lower() == f".{each}"), None)
    form = form or implied or (Format.RECORDS if network is None else Format.SAFETENSORS)
    if implied not in (None, form):
        raise UserError(f"--to {to} does not go with --format {form}.")
    if network is not None and form in (Format.RECORDS, Format.NPZ):
        raise UserError(f"--format {form} is for games, so it does not go with --network.")
    if size and form not in (Format.ONNX, Format.SAFETENSORS):
        raise UserError("--size is for a network: --format onnx or safetensors.")
    if form == Format.ONNX:
        os.environ["JAX_PLATFORMS"] = "cpu"  # where a network is in float32
        return print(f"Wrote {export_onnx(run, network, size, user_path(to))}")
    if form == Format.SAFETENSORS:
        written = export_network(Run.existing(run), network or "champion", user_path(to), size)
        return print(f"Wrote {written}")
    export_all, unit = (export_arrays, "position") if form == Format.NPZ else (export_games, "game")
    count, lost = export_all(Run.existing(run), user_path(to))
    print(f"Wrote {counted(count, unit)} to {to}", flush=True)
    if lost:
        first, more = lost[0], " `kosumi verify` names the others." if lost[1:] else ""
        shards = f"{first.name} to {first.last}" if first.last else first.name
        raise UserError(f"That leaves out the games of {shards} ({first.kind}).{more}")
    return None
