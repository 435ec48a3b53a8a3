"""The command line, with a file for each family of commands. `main` comes before any of them."""

import io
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
        if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
            sys.stdout.reconfigure(errors="backslashreplace")  # for a name that it cannot show
        packages.import_own()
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
