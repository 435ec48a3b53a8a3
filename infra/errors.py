"""Failures that deserve one plain line instead of a traceback."""


class KosumiError(Exception):
    """A failure with a message for the user, and an exit status."""

    exit_status = 1


class UserError(KosumiError):
    """A mistake that the user can put right. The message names the cause and the remedy."""

    exit_status = 2


class DamagedError(UserError):
    """A stored object that is cut short, altered, or not Kosumi's."""


class DivergedError(KosumiError):
    """A number from training that is not finite."""

    exit_status = 3


class SupersededError(KosumiError):
    """Fencing: another process has taken this one's place as writer, so this one must stop."""

    exit_status = 4


class StoppedError(KosumiError):
    """A role was told to stop while it waited for the store, so it had promised nothing."""

    exit_status = 0
