"""The entry point of the `lda-trace` script and of `python -m lda_trace`."""

import sys
lazy import signal

lazy from lda_trace import cli

_INTERRUPTED_EXIT_STATUS = 130


def main() -> None:
    """Run the command line, so that Ctrl-C prints no traceback, even during imports or exit."""
    try:
        _reset_interrupt_handler()
        try:
            cli.main(prog_name="lda-trace")
        finally:
            _reset_interrupt_handler()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED_EXIT_STATUS)


def _reset_interrupt_handler() -> None:
    """Make SIGINT end the process at once, unless the parent process has set it to be ignored."""
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


if __name__ == "__main__":
    main()
