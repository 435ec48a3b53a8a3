"""Failures that deserve one plain line instead of a traceback."""

INTERRUPTED = 130  # the exit status after Ctrl-C


class KosumiError(Exception):
    exit_status = 1


class UserError(KosumiError):
    """A mistake that the user can put right. The message names the cause and the remedy."""

    exit_status = 2


class DamagedError(UserError):
    """Something stored is cut short, altered, or not Kosumi's."""


class DivergedError(KosumiError):
    """Training produced a number that is not finite."""

    exit_status = 3


class SupersededError(KosumiError):
    """Another process has written the entry that this one was about to, so this one must stop."""

    exit_status = 4


class StoppedError(KosumiError):
    """A role was told to stop while it waited for the store, so it had promised nothing."""

    exit_status = 0
