"""The command line, with a file for each family of commands. `main` comes before any of them."""

import os
import signal
import sys

from kosumi import packages

INTERRUPTED = 130  # the exit status after Ctrl-C


def main() -> None:
    interrupts: list[int] = []

    def interrupt(number: int, _: object) -> None:
        interrupts.append(number)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        os.environ["JAX_ENABLE_X64"] = "0"  # the kernels and the records are of 32 bits
        # Left alone, the first process on a GPU would take three quarters of its memory.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        packages.import_own()
        from infra.text import plain_text

        sys.stdout, sys.stderr = plain_text(sys.stdout), plain_text(sys.stderr)
        from infra.service.logs import report_failure
        from kosumi.cli.app import run

        failure, status = run()
    except BaseException:
        if not interrupts:  # a library that is loading may turn Ctrl-C into any other error
            raise
        failure, status = None, INTERRUPTED
    if failure:
        report_failure(failure)
    sys.exit(status)


def uci() -> None:
    """`kosumi-uci`, for the chess programs that give an engine no arguments."""
    sys.argv.insert(1, "uci")
    main()
