"""All the commands as one program. Each imports what it needs, so that `--help` is instant."""

from importlib import metadata
from typing import Annotated

import typer

from board.errors import GameError
from infra.errors import KosumiError, UserError
from kosumi.cli import INTERRUPTED, chess, ladders, pages, playing, records, roles, runs, strength

app = typer.Typer(
    help="Kosumi teaches itself Go and chess by self-play. Begin with: kosumi train --minutes 5",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for commands in (runs, pages, playing, strength, ladders, chess, roles, records):
    app.add_typer(commands.app)


@app.callback(invoke_without_command=True)
def front(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version or context.invoked_subcommand is None:
        print(f"kosumi {metadata.version('kosumi')}" if version else context.get_help())
        raise typer.Exit


def run() -> tuple[str | None, int]:
    """Run a command. Return one line on a foreseeable failure, and the exit status."""
    try:
        return None, app(prog_name="kosumi", standalone_mode=False) or 0
    except typer.Abort:
        return None, INTERRUPTED
    except KosumiError as error:
        return str(error), error.exit_status
    except GameError as error:
        return str(error), UserError.exit_status
    except typer.TyperException as error:
        return f"{error.format_message().rstrip('.')}. See kosumi --help.", UserError.exit_status
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        return f"{where}{error.strerror or error}.", UserError.exit_status
