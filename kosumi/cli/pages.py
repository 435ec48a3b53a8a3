"""`kosumi dashboard` and `play`: the commands that serve a page."""

import contextlib
import logging
import os
import sys
import threading
import webbrowser
from typing import Annotated

import typer

from infra.service.logs import LogFormat
from infra.service.rpc import Address
from kosumi.cli.options import (
    AllowOption,
    AnalysisOption,
    HealthOption,
    InsecureOption,
    LogOption,
    MetricsOption,
    PlayerArgument,
    RulesOption,
    TensorboardOption,
    TokenOption,
    WaitOption,
    spec_of,
)
from kosumi.cli.playing import leave, prepare_to_think
from kosumi.cli.roles import start_monitor
from kosumi.web import DASHBOARD_ADDRESS, PLAY_ADDRESS

app = typer.Typer()
logger = logging.getLogger(__name__)


def listen_option(usual: str) -> object:
    return typer.Option(metavar="HOST:PORT", help=f"By default {usual}, or any free port.")


@app.command()
def dashboard(
    runs: Annotated[
        list[str], typer.Argument(metavar="RUN...", help="One run, or several to compare.")
    ],
    listen: Annotated[str | None, listen_option(DASHBOARD_ADDRESS)] = None,
    insecure: InsecureOption = False,
    token_file: TokenOption = None,
    health: HealthOption = None,
    metrics: MetricsOption = None,
    log_format: LogOption = LogFormat.TEXT,
    wait: WaitOption = 0,
    allowed: AllowOption = None,
    tensorboard: TensorboardOption = None,
) -> None:
    """Serve a page that shows how runs are going, live or finished."""
    from infra.service.access import Access, read_token
    from infra.service.process import start_role, wait_for_run

    access, address = (
        Access(read_token(token_file), insecure),
        Address.parse(listen or DASHBOARD_ADDRESS),
    )
    access.check_listening(address)
    stop = start_role("dashboard", log_format)
    monitor = start_monitor(stop, access, health, metrics)
    found = [run for each in runs if (run := wait_for_run(each, stop, wait))]
    if not stop.is_set():
        from board.outside import stay_on_the_cpu
        from kosumi.runs.tensorboard import logging_to
        from kosumi.web import server
        from kosumi.web.dashboard.routes import dashboard

        listener = server.listen(address, or_any_port=listen is None)
        stay_on_the_cpu()
        with server.serving(dashboard(found, access), listener), logging_to(tensorboard, found):
            if log_format == LogFormat.TEXT:
                print(f"The dashboard is at {server.url_of(listener)} until Ctrl-C.", flush=True)
            else:
                logger.info("The dashboard is at %s", server.url_of(listener))
            monitor.ready = True
            stop.wait()


@app.command()
def play(
    player: PlayerArgument = "bundled",
    listen: Annotated[str | None, listen_option(PLAY_ADDRESS)] = None,
    browser: Annotated[bool, typer.Option(help="Open the page, if this is a desktop.")] = True,
    rules: RulesOption = None,
    insecure: InsecureOption = False,
    token_file: TokenOption = None,
    assignments: AnalysisOption = None,
    allowed: AllowOption = None,
) -> None:
    """Play any player in the browser, or have it review a game."""
    from infra.service.access import Access, read_token
    from kosumi.web import server
    from kosumi.web.play import routes
    from kosumi.web.play.opponents import Opponents

    access, address = (
        Access(read_token(token_file), insecure),
        Address.parse(listen or PLAY_ADDRESS),
    )
    access.check_listening(address)
    prepare_to_think()
    opponents = Opponents(spec_of(player, assignments), rules)
    page = routes.play(opponents, access)
    listener = server.listen(address, or_any_port=listen is None)
    threading.Thread(target=opponents.compile, daemon=True).start()
    with server.serving(page, listener), contextlib.suppress(KeyboardInterrupt):
        print(f"Play {player} at {server.url_of(listener)} until Ctrl-C.", flush=True)
        if browser:
            _open_browser(server.url_of(listener))
        threading.Event().wait()
    opponents.close()
    leave()


def _open_browser(url: str) -> None:
    """With no desktop, Python would take the terminal over with a text browser."""
    has_desktop = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if has_desktop and sys.stdout.isatty():
        webbrowser.open(url)
