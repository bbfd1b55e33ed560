"""The standard streams: results go to stdout; messages, questions and progress go to stderr."""

import errno
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from time import monotonic
from typing import TextIO

import click
lazy from rich.color import ColorSystem
lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TimeRemainingColumn

from lda_trace.errors import InputError
from lda_trace.text_utils import escape_control_characters
lazy from lda_trace.render.terminal.screen import PLAIN_SCREEN, Screen

MIN_SCREEN_COLUMNS = 20
_PROGRESS_DELAY_SECONDS = 0.5
_PROGRESS_REDRAW_SECONDS = 0.1


def detect_screen() -> Screen:
    """Return the width and the colour support of stdout.

    A pipe gets 80 columns whatever the window's width is, unless COLUMNS is set.
    """
    console = Console()
    if sys.stdout.isatty() or "COLUMNS" in os.environ:
        width = max(console.width, MIN_SCREEN_COLUMNS)
    else:
        width = PLAIN_SCREEN.width
    # The remaining name, "windows", is a legacy console that cannot interpret escape codes.
    color_systems_by_name = {
        "standard": ColorSystem.STANDARD,
        "256": ColorSystem.EIGHT_BIT,
        "truecolor": ColorSystem.TRUECOLOR,
    }
    color_system = color_systems_by_name.get(console.color_system or "")
    return Screen(width, color_system, monochrome=console.no_color)


def write_chunks(chunks: Iterable[str], stream: TextIO | None = None) -> bool:
    """Write `chunks` to `stream`, which is stdout by default.

    Returns:
        False if the reader closed the pipe first, as `head` does, and otherwise True.

    Raises:
        InputError: The write failed for another reason, such as a full disk.
    """
    stream = stream or sys.stdout
    may_reach_terminal = not stream.seekable() or stream.isatty()  # a pipe may lead to a pager
    try:
        for chunk in chunks:
            if may_reach_terminal:
                progress_bar.hide_bar()
            stream.write(chunk)
        stream.flush()
    except OSError as error:
        discard_output(stream)
        if error.errno in (errno.EPIPE, errno.EINVAL):  # Windows reports a closed pipe as EINVAL
            return False
        raise InputError(describe_write_error(error)) from None
    return True


def print_message(message: str) -> None:
    """Print one line on stderr. A failure is ignored: after a hang-up, the save must still run."""
    with suppress(InputError):
        write_chunks([f"{escape_control_characters(message)}\n"], sys.stderr)


def discard_output(stream: TextIO) -> None:
    """Redirect a failed `stream` to the null device, so that the flush on exit cannot fail too."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def describe_write_error(error: OSError) -> str:
    """Return the error message for a failed write to a standard stream."""
    return f"Cannot write the output: {error.strerror}. Send it elsewhere."


class TerminalInterface:
    """The command line's implementation of `writers.outputs.UserInterface`."""

    force_option = "--force"

    def confirm_action(self, reason: str, question: str) -> bool:
        """Ask a yes-or-no question. The answer is no without a terminal, or at the end of input."""
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            return False
        try:
            return click.confirm(f"{escape_control_characters(reason)}\n{question}", err=True)
        except click.Abort as abort:  # click raises it for both Ctrl-C and Ctrl-D
            if isinstance(abort.__context__, KeyboardInterrupt):
                raise abort.__context__ from None
            return False

    def print_message(self, message: str) -> None:
        print_message(message)

    def print_text(self, chunks: Iterable[str]) -> None:
        write_chunks(chunks)

    def show_progress(self, sweeps_done: float, sweep_count: float) -> None:
        progress_bar.show_progress(sweeps_done, sweep_count)


class _ProgressBar:
    """A bar on stderr that appears only after a delay with no output, and hides before any text."""

    def __init__(self) -> None:
        self._progress: Progress | None = None
        self._next_draw_time = monotonic() + _PROGRESS_DELAY_SECONDS

    def show_progress(self, sweeps_done: float, sweep_count: float) -> None:
        """Draw the bar if it is time to. This is cheap enough to call after every step."""
        if monotonic() < self._next_draw_time:
            return
        self._next_draw_time = monotonic() + _PROGRESS_REDRAW_SECONDS
        if not sys.stderr.isatty():
            return
        with suppress(OSError):  # the terminal may have been closed
            if self._progress is None:
                self._progress = _start_progress(sweeps_done, sweep_count)
            self._progress.update(self._progress.task_ids[0], completed=sweeps_done, refresh=True)

    def hide_bar(self) -> None:
        """Erase the bar, and restart the delay before it appears."""
        if self._progress is not None:
            with suppress(OSError):
                self._progress.stop()
        self._progress = None
        self._next_draw_time = monotonic() + _PROGRESS_DELAY_SECONDS


def _start_progress(sweeps_done: float, sweep_count: float) -> Progress:
    """Display and return a rich progress bar with one task."""
    progress = Progress(
        "sweep {task.completed:,.0f} of {task.total:,.0f}",
        BarColumn(),
        "{task.percentage:3.0f}%",
        TimeRemainingColumn(),
        "left",
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    progress.add_task("", total=sweep_count, completed=int(sweeps_done))
    progress.start()
    return progress


progress_bar = _ProgressBar()
