"""Write a result's text and its final state: the one output path of the commands and the API.

There are two phases, so that a long run is not wasted on a path that cannot be written:

    outputs = result.prepare_outputs(...)                  # validates the paths, and may ask
    write_outputs(result.build_content(outputs), outputs)  # runs the sampler, and writes
"""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol
lazy from tempfile import mkdtemp

from lda_trace.errors import InputError, attach_error_path, emit_notice
from lda_trace.kernel.runner import suggest_numba
from lda_trace.model.chain import Chain
from lda_trace.model.plan import TracePlan
from lda_trace.model.problem import Problem
from lda_trace.render.formats import FORMAT_SPECS
from lda_trace.text_utils import pluralize_count, quote_value
from lda_trace.writers import mallet_state, problem_file
from lda_trace.writers.atomic_write import (
    check_writable,
    is_same_file,
    is_stream,
    resolve_links,
    write_atomically,
)
from lda_trace.writers.chain_id import ChainId
from lda_trace.writers.checksum_footer import encode_json_footer, format_footer
from lda_trace.writers.overwrite_policy import (
    ExportKind,
    compute_input_id,
    find_export_conflict,
    find_save_conflict,
)
lazy from lda_trace.render.terminal.screen import Screen

_STATE_WRITERS_BY_SUFFIX = {".yaml": problem_file, ".yml": problem_file, ".gz": mallet_state}
_WRITE_ERROR_TEMPLATE = "Nothing was written: {}. Fix that, or choose another path."


class UserInterface(Protocol):
    """How the output path communicates with the user, at a terminal or in a Python program."""

    force_option: str  # how this user asks to replace a file, for error messages

    def confirm_action(self, reason: str, question: str) -> bool:
        """Show `reason`, and return whether the user answers yes to `question`."""

    def print_message(self, message: str) -> None:
        """Show one line of status, such as the name of a file that was written."""

    def print_text(self, chunks: Iterable[str]) -> None:
        """Show the text of a result that is not exported."""

    def show_progress(self, sweeps_done: float, sweep_count: float) -> None:
        """Show how far the sampler has got."""


class SilentInterface:
    """The `UserInterface` of the Python API, which prints nothing and confirms nothing."""

    force_option = "force=True"

    def confirm_action(self, reason: str, question: str) -> bool:
        return False

    def print_message(self, message: str) -> None:
        pass

    def print_text(self, chunks: Iterable[str]) -> None:
        pass

    def show_progress(self, sweeps_done: float, sweep_count: float) -> None:
        pass


class Outputs:
    """The validated destinations of a result.

    Attributes:
        output_format: The format of the text.
        ui: Receives the messages, the progress and the printed text.
        export_file: The file for the text. `write_outputs` sets it to None once it is written.
        state_file: The file for the final state, likewise.
        screen: Set this to print the text, laid out for that screen, if there is no `export_file`.
    """

    def __init__(
        self,
        output_format: str,
        ui: UserInterface,
        export_file: ExportFile | None = None,
        state_file: StateFile | None = None,
    ) -> None:
        self.output_format = output_format
        self.ui = ui
        self.export_file = export_file
        self.state_file = state_file
        self.screen: Screen | None = None


class OutputContent(NamedTuple):
    """What a result gives to `write_outputs`. One that runs no sampler has no chain and no plan."""

    text_chunks: Iterable[str]  # lazy: the sampler runs as they are consumed
    description: str  # of the text, for messages: "14 steps"
    chain: Chain | None = None  # the chain whose state is saved
    plan: TracePlan | None = None  # the steps that `chain` takes


def write_outputs(content: OutputContent, outputs: Outputs) -> None:
    """Export or print the text of `content`, and save the final state of its chain.

    The run is never lost. If one output fails, the other is still written before the error is
    raised. On Ctrl-C, the state that the chain has reached is saved.
    """
    chain = content.chain
    plan = content.plan
    if chain is None or plan is None:
        _write_text(content, outputs, choice_count=0)
        return

    final_steps_done = plan.steps.stop
    remaining_step_count = final_steps_done - chain.steps_done
    suggest_numba(min(plan.kernel_step_count, remaining_step_count), plan.problem.topics)
    choice_count = sum(1 for step_index in chain.chosen_topics if step_index < final_steps_done)
    write_text = partial(_write_text, content, outputs, choice_count)
    save_state = partial(_save_state, chain, final_steps_done, outputs)
    # A chain that has already finished is saved first, so it does not wait for a long export.
    tasks = [write_text, save_state] if remaining_step_count else [save_state, write_text]
    try:
        errors = _run_tasks(tasks)
    except KeyboardInterrupt:
        _save_interrupted_state(chain, outputs)
        raise
    if errors:
        for error in errors[:-1]:
            emit_notice(str(error))
        raise errors[-1]


def _write_text(content: OutputContent, outputs: Outputs, choice_count: int) -> None:
    """Write the text to the export file, or else print it if `outputs` has a screen."""
    if outputs.export_file:
        outputs.export_file.write_text(content.text_chunks, content.description, choice_count)
        outputs.export_file = None
    elif outputs.screen is not None:
        outputs.ui.print_text(content.text_chunks)


def _save_state(chain: Chain, steps_done: int, outputs: Outputs) -> None:
    """Advance `chain` to `steps_done` and save it, if `outputs` still has a state file."""
    if outputs.state_file:
        chain.advance_to(steps_done)
        outputs.state_file.write_state(chain)
        outputs.state_file = None


def _save_interrupted_state(chain: Chain, outputs: Outputs) -> None:
    """Report where Ctrl-C stopped `chain`, and save that state. A failure becomes a Notice."""
    message = f"Stopped after {pluralize_count(chain.steps_done, 'step')}."
    if outputs.export_file:
        message += " Nothing was exported."
    outputs.ui.print_message(message)
    try:
        _save_state(chain, chain.steps_done, outputs)
    except Exception as error:
        emit_notice(str(error))


def _run_tasks(tasks: Iterable[Callable[[], None]]) -> list[Exception]:
    """Run every task, even after one has failed, and return the exceptions that they raised."""
    errors = []
    for task in tasks:
        try:
            task()
        except Exception as error:
            errors.append(error)
    return errors


class ExportFile:
    """The destination of --export.

    The constructor raises InputError if `path` cannot be written, is an input of `problem`, or has
    a conflict that neither `force` nor the user overrides.
    """

    def __init__(
        self,
        path: Path,
        problem: Problem,
        output_format: str,
        kind: ExportKind,
        ui: UserInterface,
        *,
        force: bool,
    ) -> None:
        self.path = path
        self._output_format = output_format
        self._ui = ui
        with attach_error_path(path, _WRITE_ERROR_TEMPLATE):
            _check_destination(path, problem)
            if _is_input_file(path, problem):
                raise InputError("This file is an input. Write to another path.")
            self._footer_fields = {
                "kind": kind,
                "format": output_format,
                "input": compute_input_id(problem, path),
            }
            self._is_forced = force or _confirm_overwrite(path, self._find_conflict(), ui)

    def write_text(self, chunks: Iterable[str], description: str, choice_count: int) -> None:
        """Write `chunks` and a footer, then report the file by its `description`.

        `choice_count` is the number of topics in the text that the user chose in step mode.
        """
        with attach_error_path(self.path, _WRITE_ERROR_TEMPLATE):
            is_replacement = not is_stream(self.path) and self.path.exists()
            write_atomically(
                self.path,
                lambda file: file.writelines(map(str.encode, chunks)),
                self._encode_footer(choice_count),
                None if self._is_forced else self._find_conflict,
            )
        if is_replacement:
            self._ui.print_message(f"Replaced {self.path} with {description}.")
        else:
            self._ui.print_message(f"Wrote {description} to {self.path}.")

    def _find_conflict(self) -> str | None:
        return find_export_conflict(self.path, self._footer_fields)

    def _encode_footer(self, choice_count: int) -> bytes:
        fields = dict(self._footer_fields)
        if choice_count:
            fields["choices"] = str(choice_count)
        comment_template = FORMAT_SPECS[self._output_format].comment_template
        if comment_template is None:
            return encode_json_footer(fields)
        return f"\n{comment_template.format(format_footer(fields))}\n".encode()


class StateFile:
    """The destination of --save.

    The constructor raises InputError if `path` cannot be written, if its format cannot store the
    problem, or if it has a conflict that neither `force` nor the user overrides. An input file can
    be replaced only by a later state of the same chain, even with `force`.
    """

    def __init__(self, path: Path, plan: TracePlan, ui: UserInterface, *, force: bool) -> None:
        self.path = path
        self._ui = ui
        problem = plan.problem
        with attach_error_path(path, _WRITE_ERROR_TEMPLATE):
            suffix = path.suffix.lower()
            if suffix not in _STATE_WRITERS_BY_SUFFIX and not is_stream(path):
                raise InputError(
                    f"The suffix of --save is {quote_value(path.suffix)}. "
                    "Use .yaml, or .gz for MALLET."
                )
            self._writer = _STATE_WRITERS_BY_SUFFIX.get(suffix, problem_file)
            self._writer.check_storable(problem)
            self._chain_id = ChainId(problem)
            conflict = find_save_conflict(path, self._chain_id, plan.steps.stop, {})
            _check_destination(path, problem)
            if not _is_input_file(path, problem):
                self._is_forced = force or _confirm_overwrite(path, conflict, ui)
            elif conflict:
                raise InputError(
                    f"This file is an input, and it {conflict}. Write to another path."
                )
            elif not problem.source.footer_metadata:
                raise InputError("This file is an input. Write to another path.")
            else:
                self._is_forced = False

    def write_state(self, chain: Chain) -> None:
        """Save the current state of `chain`.

        If the path can no longer be written, as when the disk filled during the run, the state
        goes to a temporary directory, and an InputError names that file.
        """
        steps_done = chain.steps_done
        chosen_topics = chain.chosen_topics
        problem = self._writer.convert_for_storage(
            chain.problem.resume_from(chain.state.z, steps_done)
        )
        write_content = partial(self._writer.write_state, problem)
        footer_fields = self._chain_id.build_footer_fields(problem, steps_done, chosen_topics)
        footer = self._writer.encode_comment(format_footer(footer_fields))

        def find_conflict() -> str | None:
            return find_save_conflict(self.path, self._chain_id, steps_done, chosen_topics)

        with attach_error_path(self.path, _WRITE_ERROR_TEMPLATE):
            try:
                write_atomically(
                    self.path, write_content, footer, None if self._is_forced else find_conflict
                )
            except OSError as error:
                fallback_path = Path(mkdtemp(prefix="lda-trace-"), self.path.name)
                write_atomically(fallback_path, write_content, footer)
                raise InputError(
                    f"{error.strerror}. The state was saved instead to {fallback_path}."
                ) from None
        step_count_text = pluralize_count(steps_done, "step")
        self._ui.print_message(f"Saved the state after {step_count_text} to {self.path}.")


def check_distinct_paths(export_path: Path, save_path: Path) -> None:
    """Raise InputError if the export and the saved state would replace each other."""
    with attach_error_path(save_path):
        if is_same_file(export_path, save_path) and not is_stream(save_path):
            raise InputError("--export and --save name the same file. Give two different paths.")


def _check_destination(path: Path, problem: Problem) -> None:
    """Raise InputError if `path` is unwritable, or in a directory that `problem` was read from."""
    check_writable(path)
    directory = resolve_links(path).parent
    if any(is_same_file(directory, input_path) for input_path in problem.source.paths):
        raise InputError("This path is in the input directory. Write to another path.")


def _is_input_file(path: Path, problem: Problem) -> bool:
    input_paths = problem.source.paths
    return path.is_file() and any(is_same_file(path, input_path) for input_path in input_paths)


def _confirm_overwrite(path: Path, conflict: str | None, ui: UserInterface) -> bool:
    """Ask whether to replace `path` despite `conflict`, and raise InputError if declined.

    Returns:
        True if the user agreed. False if there is no conflict, so the user was not asked.
    """
    if conflict is None:
        return False
    if ui.confirm_action(f"{path} {conflict}.", "Replace it?"):
        return True
    raise InputError(
        f"This file {conflict}. Write to another path, or add {ui.force_option} to replace it."
    )
