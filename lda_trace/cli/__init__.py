"""The command line: one module for each command, and the process-wide setup.

Each command imports the API lazily, so that `--help` does not wait for NumPy.

The exit status is 0 for success, 1 if `check` finds wrong work, 2 for an error, and 128 plus the
signal's number if a signal stopped the command.
"""

import atexit
import gc
import io
import os
import signal
import sys
import warnings
from pathlib import Path
from typing import Any, override

import click

from lda_trace.cli import streams
from lda_trace.cli.check import check
from lda_trace.cli.example import example
from lda_trace.cli.posterior import posterior
from lda_trace.cli.run import run
from lda_trace.cli.why import why
from lda_trace.errors import InputError, Notice

_ERROR_EXIT_STATUS = 2
_SIGNAL_EXIT_STATUS_BASE = 128
# Selected by name, because Windows has no SIGHUP.
_STOP_SIGNALS = [
    stop_signal
    for stop_signal in signal.Signals
    if stop_signal.name in ("SIGINT", "SIGTERM", "SIGHUP")
]


class _MainGroup(click.Group):
    """The `lda-trace` command, which turns every failure into one message and an exit status."""

    @override
    def list_commands(self, ctx: click.Context) -> list[str]:
        """Return the commands for `--help` in the order of registration, not alphabetically."""
        return list(self.commands)

    @override
    def main(self, *args: Any, **kwargs: Any) -> Any:
        """Set up the process, then parse the arguments and run the command."""
        _configure_standard_streams()
        _reduce_process_overhead()
        try:
            return super().main(*args, **kwargs)
        except OSError as error:  # click failed to write the help, the version or a usage error
            if error.filename is not None:
                raise
            streams.discard_output(sys.stdout)
            streams.print_message(f"Error: {streams.describe_write_error(error)}")
            sys.exit(_ERROR_EXIT_STATUS)

    @override
    def invoke(self, ctx: click.Context) -> Any:
        """Run the command, with its warnings and errors printed on stderr."""
        _install_signal_handlers()
        try:
            with warnings.catch_warnings(action="always", category=Notice):
                warnings.showwarning = _print_warning
                return super().invoke(ctx)
        except InputError as error:
            streams.print_message(f"Error: {error}")
            ctx.exit(_ERROR_EXIT_STATUS)
        except MemoryError:
            streams.print_message("Error: Out of memory. Use fewer topics or a smaller input.")
            ctx.exit(_ERROR_EXIT_STATUS)
        except KeyboardInterrupt as interrupt:
            signal_number = interrupt.args[0] if interrupt.args else signal.SIGINT
            ctx.exit(_SIGNAL_EXIT_STATUS_BASE + signal_number)
        finally:
            streams.progress_bar.hide_bar()


def _configure_standard_streams() -> None:
    """Make the standard streams usable: open, in UTF-8, and able to interpret escape codes."""
    for name in "stdin", "stdout", "stderr":
        if getattr(sys, name) is None:  # the shell closed it
            setattr(sys, name, Path(os.devnull).open("r+"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a Windows pipe's default encoding has no α
    if sys.platform == "win32":
        from colorama import just_fix_windows_console  # installed only on Windows

        # A classic console starts with escape codes disabled. Neither rich nor click enables them.
        just_fix_windows_console()


def _reduce_process_overhead() -> None:
    """Skip work at startup and at exit that is a noticeable share of a short run."""
    # Nothing here benefits from NumPy's thread pool, whose threads spin on every core as it starts.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Garbage collections during the imports, and the one at exit, would traverse every object of
    # every imported module and free almost nothing.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _install_signal_handlers() -> None:
    """Make each of `_STOP_SIGNALS` act as Ctrl-C, unless it is ignored, as under nohup."""
    for stop_signal in _STOP_SIGNALS:
        if signal.getsignal(stop_signal) != signal.SIG_IGN:
            signal.signal(stop_signal, _raise_interrupt)


def _raise_interrupt(signal_number: int, _frame: object) -> None:
    """Raise `KeyboardInterrupt(signal_number)`, unless one is already being handled.

    The handler of the first interrupt saves the run, and a second signal must not abort that.
    """
    if signal.Signals(signal_number).name == "SIGHUP":  # the shell and the kernel each send one
        signal.signal(signal_number, signal.SIG_IGN)
    if not isinstance(sys.exception(), KeyboardInterrupt):
        raise KeyboardInterrupt(signal_number)


def _print_warning(message: Warning | str, *_args: object, **_kwargs: object) -> None:
    """Print a warning as one line, in place of `warnings.showwarning`."""
    streams.print_message(f"Note: {message}")


@click.group(
    cls=_MainGroup,
    commands=[run, example, check, why, posterior],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="lda-trace")
def main() -> None:
    """Collapsed Gibbs sampling for LDA, shown one token at a time.

    \b
    To begin:
      lda-trace example slides > slides.yaml
      lda-trace run slides.yaml --step
      lda-trace run --help
    """
