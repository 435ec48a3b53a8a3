"""What can be wrong with the game that a user asks for, or with a record of one."""

LARGEST_FILE_BYTES = 32 << 20  # of records, that is read in one piece


class GameError(Exception):
    """A game cannot be played or read here. The message names the cause and the remedy."""


class RecordError(ValueError):
    """A file or a game cannot be used. `reason` is the kind of fault, for counting."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(f"{reason}: {detail}")
        self.reason, self.detail = reason, detail


class IllegalMoveError(ValueError):
    """A move that the rules forbid. The message says why."""
