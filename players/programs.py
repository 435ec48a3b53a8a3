"""Starting another program as a player, in either protocol."""

import shlex

from infra.errors import UserError
from infra.text import user_path

QUIT_SECONDS = 2


def command_of(text: str, player: str) -> list[str]:
    try:
        program, *arguments = shlex.split(text)
    except ValueError:
        raise UserError(f"{player} is not a command. Check its quotes.") from None
    return [str(user_path(program)) if program.startswith("~") else program, *arguments]


def cannot_start(command: list[str], error: OSError) -> UserError:
    return UserError(f"Cannot start {command[0]}: {error.strerror}. Give its path.")
