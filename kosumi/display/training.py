"""Training, with all that is printed before it, during it and after it."""

import shlex
import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

from board import outside
from board.registry import entry_for
from infra.recipe.recipe import Recipe
from infra.run.ending import has_ended
from infra.text import counted, printable
from kosumi.display.progress import LiveProgress
from kosumi.display.summary import summary
from kosumi.operations.train import LocalCluster
from kosumi.recipes.trust import outside_code
from kosumi.runs.tensorboard import logging_to
from kosumi.web.dashboard.training import TrainingDashboard


def train_and_show(
    cluster: LocalCluster,
    minutes: float | None,
    dashboard: TrainingDashboard | None,
    tensorboard: Path | None,
    terminal: TextIO | None,
    must_stop: Callable[[], bool] = lambda: False,
) -> None:
    """`terminal` is where the live panel goes, which must be free to move the cursor."""
    plan, sharing = cluster.plan, cluster.sharing
    run, seconds = plan.run, None if minutes is None else 60 * minutes
    with ExitStack() as stack:
        stack.enter_context(cluster.begun())
        if trouble := cluster.platform.trouble:
            print(f"Training on the CPU, as JAX cannot use its accelerator plugin: {trouble}")
        actors = counted(sharing.actors, "actor")
        print(f"{plan.message} {actors} on {sharing.description}.", flush=True)
        for yardstick in cluster.barred_yardsticks:
            remedy = f"add --allow {shlex.quote(yardstick.player)}"
            print(printable(f"To meet the yardstick {yardstick.name}, {remedy}"))
        if dashboard:
            afterwards = f"{_program()} dashboard {shlex.quote(run.location)}"
            stack.enter_context(dashboard.serving(afterwards))
            print(f"Watch it at {dashboard.url}", flush=True)
        stack.enter_context(logging_to(tensorboard, [run]))
        progress = stack.enter_context(LiveProgress(run, seconds, terminal))
        trained = cluster.train(progress, seconds, must_stop)
        progress.tell_matches()
    if trained.ending:
        print(f"\n{has_ended(trained.ending)}")
    if trained.why_no_games:
        print(f"\nNo game was stored, so nothing was learnt. {trained.why_no_games}")
    else:
        commands = what_next(run.location, plan.revision.recipe, can_resume=not trained.ending)
        print(f"\n{summary(trained.status)}\n\n{commands}")


def what_next(location: str, recipe: Recipe, can_resume: bool = True) -> str:
    program = _program()
    run = shlex.quote(location)
    own = (outside.allowed_as(each) or each for each in outside_code(recipe).values())
    allow = "".join(f" --allow {printable(shlex.quote(each))}" for each in own)
    commands = {"Keep training:": "train"} if can_resume else {}
    commands |= {"See its charts:": "dashboard", "Play it:": "play"}
    if protocol := entry_for(recipe.game.name).protocol:
        commands[f"Play it, over {protocol.upper()}:"] = protocol
    commands = {label: f"{command} {run}{allow}" for label, command in commands.items()}
    commands["Read its games:"] = f"export {run} --to games"
    return "\n".join(f"{label:21}{program} {command}" for label, command in commands.items())


def _program() -> str:
    """Say how to type `kosumi` here."""
    script = Path(sys.executable).with_name("kosumi")
    if shutil.which("kosumi") == str(script):
        return "kosumi"
    if not script.exists():
        return shlex.join([sys.executable, "-m", "kosumi"])
    nearby = script.is_relative_to(Path.cwd())
    return shlex.quote(str(script.relative_to(Path.cwd()) if nearby else script))
