"""The user's position in step mode, and the commands that change it."""

from enum import StrEnum
from math import inf

import numpy as np

from lda_trace import limits
from lda_trace.cli.step_mode.pages import Page, PageBuilder
from lda_trace.errors import InputError
from lda_trace.model.chain import Chain
from lda_trace.model.plan import TracePlan
from lda_trace.model.step import StepDetails
from lda_trace.readers.labels import find_named_topic, find_token
from lda_trace.render.formats import check_step_limit
from lda_trace.render.terminal.lines import resolve_frame
from lda_trace.render.terminal.screen import Screen
from lda_trace.report.numbers import NumberFormatter
from lda_trace.text_utils import escape_control_characters, quote_value

_HEADER_FRAME_INDEX = -1  # the header page precedes frame 0 of the first step
_MAX_SWEEP_NUMBER_DIGITS = 19


class Command(StrEnum):
    """The letter that a command starts with, as it is typed in line mode."""

    NEXT_FRAME = ""
    PREVIOUS_FRAME = "b"
    NEXT_STEP = "n"
    PREVIOUS_STEP = "p"
    RUN_TO_END = "c"
    CHOOSE_TOPIC = "t"  # followed by a topic
    GO_TO = "g"  # followed by a token or a sweep number


class Navigator:
    """A cursor over the pages of step mode: the header, the traced steps and the summary.

    A step is revealed in frames. The step is complete once its last frame, which has the new
    topic, is shown.

    Attributes:
        plan: The steps of the run. It grows if the user goes to a later sweep.
        pages: Lays out the pages.
        chain: The sampler, which is moved to the current step.
        step_index: The current step of the chain, from 0. On the summary it is `plan.steps.stop`.
    """

    def __init__(self, plan: TracePlan, formatter: NumberFormatter, export_format: str) -> None:
        """Start at the header. `plan` can grow only up to the step limit of `export_format`."""
        self.plan = plan
        self.pages = PageBuilder(plan, formatter)
        self.chain = Chain(plan.problem, plotted_steps=plan.plotted_steps)
        self.step_index = plan[0]
        self._export_format = export_format
        self._step: StepDetails | None = None  # the current step, once the chain has taken it
        self._is_step_complete = False
        self._frame_index = _HEADER_FRAME_INDEX  # the frame shown while the step is incomplete
        self._last_frame_index = 0  # of the current step, as last laid out for the window
        self._recorded_steps_done = plan.steps.start  # `furthest_steps_done` after the last command

    @property
    def is_at_header(self) -> bool:
        return self._frame_index == _HEADER_FRAME_INDEX

    @property
    def is_at_summary(self) -> bool:
        return self.step_index == self.plan.steps.stop

    @property
    def is_jumping(self) -> bool:
        """Whether the chain has not yet reached `step_index`, as when Ctrl-C stops a long jump."""
        return not self.is_at_header and self.chain.steps_done < self.step_index

    @property
    def furthest_steps_done(self) -> int:
        """The most steps of the chain that the user has completed, since the last choice."""
        if self.is_at_header:
            return self._recorded_steps_done
        if self.is_jumping:
            steps_done = self.chain.steps_done
        elif self._is_step_complete and self._step:
            steps_done = self.step_index + 1
        else:
            steps_done = self.step_index
        return max(self._recorded_steps_done, steps_done)

    def describe_topic_choices(self) -> str:
        """Return the topics that the user can type, such as "1 to 3, or a name such as sport"."""
        labels = self.plan.problem.labels
        description = f"{labels.topic_numbers[0]} to {labels.topic_numbers[-1]}"
        if labels.topic_names:
            description += f", or a name such as {labels.format_topic(0)}"
        return escape_control_characters(description)

    def layout_current_page(self, screen: Screen, max_height: float = inf) -> Page:
        """Return the current page at its current frame, in `max_height` lines if possible."""
        if self.is_at_header:
            return self.pages.layout_header(screen, max_height)
        step = self._synchronize_chain()
        if step is None:
            return self.pages.layout_summary(self.chain, screen)
        page, self._last_frame_index = self.pages.layout_step(step, screen, max_height)
        if self._is_step_complete:
            frame_index = self._last_frame_index
        else:
            frame_index = min(self._frame_index, self._last_frame_index - 1)
        return [[resolve_frame(frame_index, line) for line in block] for block in page]

    def execute_command(self, command_line: str) -> None:
        """Execute a `Command` with its argument, such as "n" or "t 2", and move the chain.

        Raises:
            InputError: The command is unknown, or its argument is invalid.
        """
        if self.is_at_header:
            if command_line == Command.NEXT_FRAME:
                self._frame_index = 0
                return
            if command_line.lower() in (Command.PREVIOUS_FRAME, Command.PREVIOUS_STEP):
                return
        command = command_line[:1].lower()
        argument = command_line[1:].strip()
        match command:
            case Command.NEXT_FRAME:
                self._show_next_frame()
            case Command.PREVIOUS_FRAME if not argument:
                self._show_previous_frame()
            case Command.NEXT_STEP if not argument:
                self._show_next_step()
            case Command.PREVIOUS_STEP if not argument:
                self._show_previous_step()
            case Command.RUN_TO_END if not argument:
                self._move_to_step(self.plan.steps.stop)
            case Command.CHOOSE_TOPIC if argument:
                self._choose_topic(argument)
            case Command.GO_TO if argument:
                self._move_to_target(argument)
            case _:
                raise InputError(
                    f"{quote_value(command_line)} is not a command. "
                    "Use an empty line, b, n, p, c, ?, q, `t TOPIC` or `g TOKEN`."
                )
        if not self.is_at_header:
            self._synchronize_chain()
        self._recorded_steps_done = self.furthest_steps_done

    def _show_next_frame(self) -> None:
        if self._is_step_complete or self.is_at_summary:
            self._move_to_step(self._find_traced_step_from(self.step_index + 1))
        else:
            self._frame_index += 1
            self._is_step_complete = 0 < self._last_frame_index <= self._frame_index

    def _show_previous_frame(self) -> None:
        """Go back one frame, to the end of the previous traced step, or else to the header."""
        previous_step_index = self._find_previous_traced_step()
        if self._is_step_complete and not self.is_at_summary:
            self._is_step_complete = False
            self._frame_index = self._last_frame_index - 1
        elif self._frame_index > 0:
            self._frame_index -= 1
        elif previous_step_index is not None:
            self._move_to_step(previous_step_index, is_complete=True)
        else:
            self._move_to_step(self.plan[0])
            self._frame_index = _HEADER_FRAME_INDEX

    def _show_next_step(self) -> None:
        first_candidate = self.step_index if self.is_at_header else self.step_index + 1
        self._move_to_step(self._find_traced_step_from(first_candidate), is_complete=True)

    def _show_previous_step(self) -> None:
        previous_step_index = self._find_previous_traced_step()
        if previous_step_index is not None:
            self._move_to_step(previous_step_index, is_complete=True)

    def _choose_topic(self, topic_text: str) -> None:
        """Give the current token the topic with this number or name, and discard later steps."""
        if self.is_at_summary:
            raise InputError("The run has ended. Go back to a token to choose its topic.")
        labels = self.plan.problem.labels
        topic = labels.topic_by_label.get(topic_text, find_named_topic(topic_text, labels))
        if topic is None:
            raise InputError(
                f"There is no topic {quote_value(topic_text)}. "
                f"Choose from {self.describe_topic_choices()}."
            )
        self.chain.choose_topic(self.step_index, topic)
        self._recorded_steps_done = self.step_index
        self._move_to_step(self.step_index, is_complete=True)

    def _move_to_target(self, target: str) -> None:
        """Move to the sweep with the number `target`, or else to the token with that label."""
        if target.isdecimal() and len(target) <= _MAX_SWEEP_NUMBER_DIGITS:
            sweep_number = int(target)
            self._extend_plan(sweep_number)
            sweep_start = (sweep_number - 1) * self.plan.problem.sweep_length
            self._move_to_step(self._find_traced_step_from(sweep_start))
        else:
            self._move_to_step(self._find_token_step(target))

    def _find_token_step(self, token_label: str) -> int:
        """Return the index of the first step in the current sweep that resamples this token."""
        problem = self.plan.problem
        offsets = np.flatnonzero(problem.visit == find_token(problem.labels, token_label))
        if len(offsets) == 0:
            raise InputError(f"Token {token_label} is not among those that a sweep visits.")
        current_step_index = min(self.step_index, self.plan.steps.stop - 1)
        sweep_start = current_step_index - current_step_index % problem.sweep_length
        for offset in offsets.tolist():
            step_index: int = sweep_start + offset
            if step_index in self.plan.steps:
                return step_index
        raise InputError(f"This run does not resample token {token_label} in this sweep.")

    def _extend_plan(self, sweep_number: int) -> None:
        """Extend the run to include the sweep `sweep_number`, from 1, or raise InputError."""
        problem = self.plan.problem
        sweeps = self.plan.sweeps
        if sweep_number in sweeps:
            return
        if sweep_number < sweeps[0]:
            raise InputError(
                f"This run has no sweep {sweep_number}. It starts with sweep {sweeps[0]}."
            )
        max_steps_done = problem.draw.list_length or limits.MAX_STEPS
        steps_done = min(sweep_number * problem.sweep_length, max_steps_done)
        last_sweep_number = problem.get_sweep_number(steps_done - 1)
        if sweep_number > last_sweep_number:
            subject = "The draw list" if problem.draw.list_length else "A chain"
            raise InputError(
                f"There is no sweep {sweep_number}. "
                f"{subject} ends with sweep {last_sweep_number:,}."
            )
        extended_plan = self.plan.resize_to(steps_done)
        check_step_limit(self._export_format, len(extended_plan))
        self.plan = extended_plan
        self.pages.plan = extended_plan
        self.chain.plotted_steps = extended_plan.plotted_steps

    def _move_to_step(self, step_index: int, *, is_complete: bool = False) -> None:
        """Set the position to a step's first frame, or to its last. The chain is not moved yet."""
        self.step_index = step_index
        self._step = None
        self._frame_index = 0
        self._is_step_complete = is_complete

    def _synchronize_chain(self) -> StepDetails | None:
        """Run the chain through the current step, and return that step, or None on the summary."""
        chain = self.chain
        if self.is_at_summary:
            chain.seek_to(self.step_index)
        elif self._step is None:
            untraced_steps = self.plan.get_gap_before(self.step_index)
            step = chain.take_step_after_gap(untraced_steps, chain.seek_to)
            self._step = step.attach_top_words(chain.state)
        return self._step

    def _find_traced_step_from(self, step_index: int) -> int:
        """Return the first traced step at or after `step_index`, or else the summary's index."""
        earlier_count = self.plan.count_traced_steps_before(step_index)
        return self.plan[earlier_count] if earlier_count < len(self.plan) else self.plan.steps.stop

    def _find_previous_traced_step(self) -> int | None:
        """Return the last traced step before the current one, or None."""
        earlier_count = self.plan.count_traced_steps_before(self.step_index)
        return self.plan[earlier_count - 1] if earlier_count else None
