"""`kosumi learner`, `actor`, `join`, `evaluator` and `release`: the parts of a cluster."""

import logging
import math
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated

import typer

from infra.errors import UserError
from infra.service.logs import LogFormat
from infra.service.rpc import DEFAULT_ADDRESS, Address
from kosumi.cli import INTERRUPTED
from kosumi.cli.options import (
    AllowOption,
    HealthOption,
    InsecureOption,
    LogOption,
    MetricsOption,
    RecipeOption,
    RunArgument,
    SetOption,
    TokenOption,
    WaitOption,
    news,
)
from kosumi.operations.hardware import MOST_ACTORS

if TYPE_CHECKING:
    from infra.run.layout import Run
    from infra.service.access import Access
    from infra.service.monitor import Monitor

WAIT_SECONDS = 600
AuthorityOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Use TLS, and trust these PEM certificates.")
]

app = typer.Typer()
logger = logging.getLogger(__name__)


@app.command()
def learner(
    run: RunArgument,
    recipe: RecipeOption = None,
    assignments: SetOption = None,
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Where actors connect.")
    ] = DEFAULT_ADDRESS,
    insecure: InsecureOption = False,
    token_file: TokenOption = None,
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use TLS, with this PEM certificate chain.")
    ] = None,
    tls_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The certificate's key.")
    ] = None,
    coordinator: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="With --hosts: an address of host 0.")
    ] = None,
    hosts: Annotated[int, typer.Option(metavar="N", min=1, help="Hosts that train as one.")] = 1,
    host_index: Annotated[
        int, typer.Option(metavar="I", min=0, help="This host's number, from 0.")
    ] = 0,
    health: HealthOption = None,
    metrics: MetricsOption = None,
    log_format: LogOption = LogFormat.TEXT,
    allowed: AllowOption = None,
) -> None:
    """Receive games, train, and publish candidates. This starts the run if it is new."""
    from contextlib import ExitStack, nullcontext

    from board import outside
    from infra.run.ending import announce_ending, ending_of, has_ended
    from infra.service.access import Access, read_identity, read_token
    from infra.service.process import start_role
    from kosumi.recipes.trust import code_given
    from kosumi.runs import planning
    from learner.intake.server import Server
    from learner.training.guard import guard, is_guarded, leaving_if_alone

    stop = start_role("learner", log_format)
    access = Access(read_token(token_file), insecure, identity=read_identity(tls_cert, tls_key))
    address, meeting = Address.parse(listen), _meeting_place(coordinator, hosts, host_index)
    for each in filter(None, (address, meeting)):
        access.check_listening(each)
    if meeting and not is_guarded():
        raise typer.Exit(guard(stop, host_index))
    monitor = start_monitor(stop, access, health, metrics)
    opened, assignments = _retrying_run(run, monitor), assignments or []
    joins_first = meeting and (host_index > 0 or planning.starts_jax(opened, recipe, assignments))
    if meeting and joins_first:
        from learner.training.hosts import follow, join

        join(meeting, hosts, host_index)
        if host_index > 0:
            outside.allow(code_given(recipe, assignments))
            return follow(monitor)

    plan = planning.plan(run, recipe, assignments, run=opened)
    with ExitStack() as stack:
        server = stack.enter_context(Server(address, plan.revision.run_id, access, monitor))
        logger.info("%s Listening on %s.", plan.message, server.address)
        planning.carry_out(plan)
        if not (limit := ending_of(plan.run)):
            plan.run.beat("start")
        # Only now, as JAX loads slowly and others are waiting for the run.
        from learner.loop import learn
        from learner.training.hosts import Team, join

        if meeting and not joins_first:
            join(meeting, hosts, host_index)
        team = stack.enter_context(Team(stop)) if meeting else None
        if limit:  # with status 0 even if it has diverged, so that restarts on failure cease
            announce_ending(plan.run, limit)
            return logger.info("%s", has_ended(limit))
        with leaving_if_alone() if team else nullcontext():
            learn(plan.run, server, stop, monitor, team)
    return None


@app.command()
def actor(
    run: Annotated[
        str | None,
        typer.Argument(
            metavar="[RUN]",
            help="Read networks from this store. By default the learner sends them.",
        ),
    ] = None,
    learner: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="The learner's address.")
    ] = DEFAULT_ADDRESS,
    number: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="This actor's number, which learner.seed needs."),
    ] = None,
    insecure: InsecureOption = False,
    token_file: TokenOption = None,
    tls_ca: AuthorityOption = None,
    health: HealthOption = None,
    metrics: MetricsOption = None,
    log_format: LogOption = LogFormat.TEXT,
    wait: Annotated[
        int | None,
        typer.Option(
            metavar="SECONDS",
            min=0,
            help=f"Time to wait for the run. By default {WAIT_SECONDS}, or no limit with no RUN.",
        ),
    ] = None,
    allowed: AllowOption = None,
) -> None:
    """Play the champion against itself, and send the games."""
    from infra.service.access import Access, read_authority, read_token
    from infra.service.process import start_role, wait_for_run

    stop, address = start_role("actor", log_format), Address.parse(learner)
    access = Access(read_token(token_file), insecure, authority=read_authority(tls_ca))
    monitor = start_monitor(stop, access, health, metrics)
    found = None
    if run is not None:
        seconds = WAIT_SECONDS if wait is None else wait
        if not (found := wait_for_run(_retrying_run(run, monitor), stop, seconds)):
            return
    from actor.loop import act

    act(found, address, stop, access, monitor, number, math.inf if wait is None else wait)


@app.command()
def join(
    learner: Annotated[
        str,
        typer.Argument(
            metavar="HOST:PORT", help="The address that `kosumi train --listen` printed."
        ),
    ],
    actors: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=MOST_ACTORS, help="By default, enough to fill the machine."
        ),
    ] = None,
    insecure: InsecureOption = False,
    token_file: TokenOption = None,
    tls_ca: AuthorityOption = None,
    allowed: AllowOption = None,
) -> None:
    """Lend this machine's cores or GPU to a run on another machine."""
    from board.outside import stay_on_the_cpu
    from infra.service.access import Access, read_authority, read_token
    from infra.service.process import start_parent

    stop, address = start_parent("join"), Address.parse(learner)
    access = Access(read_token(token_file), insecure, authority=read_authority(tls_ca))
    stay_on_the_cpu()
    from kosumi.operations import join as joining

    joining.join(address, access, tls_ca, actors, stop, news(as_json=False))


@app.command()
def evaluator(
    run: RunArgument,
    insecure: InsecureOption = False,
    token_file: TokenOption = None,
    health: HealthOption = None,
    metrics: MetricsOption = None,
    log_format: LogOption = LogFormat.TEXT,
    wait: WaitOption = WAIT_SECONDS,
    allowed: AllowOption = None,
) -> None:
    """Test candidates, promote winners, and rate them."""
    from infra.service.access import Access, read_token
    from infra.service.process import start_role, wait_for_run

    stop = start_role("evaluator", log_format)
    monitor = start_monitor(stop, Access(read_token(token_file), insecure), health, metrics)
    if found := wait_for_run(_retrying_run(run, monitor), stop, wait):
        from board.registry import check_rules
        from evaluator.loop import evaluate

        check_rules(found.revision().recipe.game)
        evaluate(found, stop, monitor, allowed or ())


@app.command()
def release(
    run: RunArgument,
    kubernetes: Annotated[
        bool,
        typer.Option("--kubernetes", help="Keep running, and scale the roles to zero at the end."),
    ] = False,
    insecure: InsecureOption = False,
    token_file: TokenOption = None,
    health: HealthOption = None,
    metrics: MetricsOption = None,
    log_format: LogOption = LogFormat.TEXT,
    wait: WaitOption = WAIT_SECONDS,
) -> None:
    """Wait for a run to reach its end or to diverge, so that its machines can be given back."""
    from infra.service.access import Access, read_token
    from infra.service.kubernetes import Workloads
    from infra.service.process import start_role, wait_for_run
    from kosumi.runs import release as releasing

    stop, workloads = start_role("release", log_format), Workloads() if kubernetes else None
    monitor = start_monitor(stop, Access(read_token(token_file), insecure), health, metrics)
    found = wait_for_run(_retrying_run(run, monitor), stop, wait)
    if found and workloads:
        releasing.scale_down_at_each_end(found, workloads, monitor)
    elif not workloads and not (found and releasing.wait_for_the_end(found, monitor)):
        raise typer.Exit(INTERRUPTED)  # so that `release && delete` deletes nothing


def _meeting_place(coordinator: str | None, hosts: int, index: int) -> Address | None:
    if index >= hosts:
        raise UserError(f"--host-index counts from 0, so it must be less than --hosts, {hosts}.")
    if hosts > 1 and coordinator is None:
        raise UserError("--hosts needs --coordinator, an address of host 0 that all can reach.")
    return Address.parse(coordinator) if coordinator and hosts > 1 else None


def start_monitor(
    stop: Event, access: "Access", health: str | None, metrics: str | None
) -> "Monitor":
    from infra.service.monitor import Monitor

    monitor = Monitor(stop)
    if health is not None:
        access.check_listening(address := Address.parse(health))
        logger.info("Answering health checks on %s.", monitor.serve_health(address))
    if metrics is not None:
        access.check_listening(address := Address.parse(metrics))
        logger.info("Serving metrics on %s.", monitor.serve_metrics(address, access))
    return monitor


def _retrying_run(location: str, monitor: "Monitor") -> "Run":
    from infra.run.layout import Run
    from infra.store.folder import open_store
    from infra.store.retry import RetryingStore

    return Run(location, RetryingStore(open_store(location), monitor))
