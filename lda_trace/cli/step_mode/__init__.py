"""`lda-trace run --step`: reveal each step interactively, then write the steps that were taken.

`navigator` holds the user's position and executes commands. `full_screen` drives it with single
keys on a terminal, and `line_mode` with lines of text everywhere else.
"""

import sys

from rich.console import Console

from lda_trace.api.trace import Trace
from lda_trace.cli import streams
from lda_trace.cli.step_mode.full_screen import run_full_screen
from lda_trace.cli.step_mode.line_mode import run_line_mode
from lda_trace.cli.step_mode.navigator import Navigator
from lda_trace.errors import InputError
from lda_trace.kernel.runner import suggest_numba
from lda_trace.writers.outputs import Outputs, write_outputs


def run_step_mode(trace: Trace, outputs: Outputs) -> None:
    """Let the user step through `trace`, then write the completed steps to `outputs`.

    The state is saved even if the session ends with Ctrl-C or an InputError.
    """
    if len(trace) == 0:
        raise InputError("--step has no step to show. Raise --sweeps, or change --show.")
    suggest_numba(trace.plan.kernel_step_count, trace.plan.problem.topics)

    navigator = Navigator(trace.plan, trace.formatter, outputs.output_format)
    session_error: BaseException | None = None
    try:
        try:
            _run_session(navigator)
        except (KeyboardInterrupt, InputError) as error:
            # Raised after the export. Inside this handler, a second Ctrl-C could not stop that.
            session_error = error
        # After an interrupted jump, the export would take too long. After an error, it would
        # replace a complete export with a partial one.
        if navigator.is_jumping or isinstance(session_error, InputError):
            outputs.export_file = None
        _write_completed_steps(navigator, outputs)
    except KeyboardInterrupt:
        outputs.export_file = None
        _write_completed_steps(navigator, outputs)  # in case the save had not begun
        raise
    if session_error:
        raise session_error


def _run_session(navigator: Navigator) -> None:
    """Run full screen if the terminal supports it, and otherwise line by line."""
    console = Console()
    can_redraw = not console.is_dumb_terminal and not console.legacy_windows
    if sys.stdin.isatty() and sys.stdout.isatty() and can_redraw:
        run_full_screen(navigator, console)
    else:
        run_line_mode(navigator)


def _write_completed_steps(navigator: Navigator, outputs: Outputs) -> None:
    """Export and save the chain, with the user's choices, up to the furthest completed step."""
    plan = navigator.plan.resize_to(navigator.furthest_steps_done)
    if outputs.export_file and len(plan) == 0:
        export_path = outputs.export_file.path
        streams.print_message(
            f"No traced step was completed, so nothing was written to {export_path}."
        )
        outputs.export_file = None
    if outputs.state_file and not plan.steps:
        save_path = outputs.state_file.path
        streams.print_message(f"No step was completed, so nothing was written to {save_path}.")
    elif outputs.export_file or outputs.state_file:
        chain = navigator.chain
        chain.on_progress = lambda steps_done: None  # the full screen is closed by now
        chain.seek_to(plan.steps.stop)
        trace = Trace(plan, navigator.pages.formatter, chosen_topics=chain.chosen_topics)
        write_outputs(trace.build_content(outputs, reusable_chain=chain), outputs)
