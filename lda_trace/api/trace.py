"""`trace`: a run of the sampler, to iterate over, render, export or save."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, overload

from lda_trace import limits
from lda_trace.api.load import PathName, resolve_problem
from lda_trace.api.results import End, Result, Step, get_step_fields
from lda_trace.errors import InputError, emit_notice
from lda_trace.model.chain import Chain
from lda_trace.model.plan import TracePlan
from lda_trace.model.problem import Problem
from lda_trace.model.step import StepDetails
from lda_trace.readers.run_options import build_trace_plan, warn_unused_draw_options
from lda_trace.render.formats import (
    FORMAT_SPECS,
    OutputFormat,
    check_step_limit,
    choose_format,
    render_report,
)
from lda_trace.render.json_lines import (
    build_end_record,
    build_start_record,
    encode_record,
    encode_record_chunks,
)
from lda_trace.report.header import build_header_section
from lda_trace.report.inline import format_template
from lda_trace.report.numbers import NumberFormatter
from lda_trace.report.page import Paragraph, Report, Section
from lda_trace.report.step import StepSectionBuilder
from lda_trace.report.summary import build_summary_sections
from lda_trace.report.worksheet import (
    build_instructions_section,
    build_question_section,
    build_worksheet_form,
    check_worksheet_size,
)
from lda_trace.text_utils import escape_control_characters, pluralize_count
from lda_trace.writers.outputs import (
    ExportFile,
    OutputContent,
    Outputs,
    SilentInterface,
    StateFile,
    UserInterface,
    check_distinct_paths,
    write_outputs,
)
from lda_trace.writers.overwrite_policy import ExportKind
lazy from lda_trace.readers.run_options import add_new_document
lazy from lda_trace.render.terminal.screen import Screen

_MAX_NOTEBOOK_STEPS = 12


def trace(
    problem: Problem | PathName,
    *,
    new: str | Iterable[str] | None = None,
    sweeps: int | None = None,
    show: str | int | None = None,
    token: str | Iterable[str] | None = None,
    doc: int | str | Iterable[int | str] | None = None,
    word: str | Iterable[str] | None = None,
    digits: int | None = None,
    fractions: bool = False,
    worksheet: bool = False,
    export: PathName | None = None,
    format: str | None = None,
    save: PathName | None = None,
    force: bool = False,
    **overrides: Any,
) -> Trace:
    """Return a run of the sampler. The keywords are the options of `lda-trace run`.

    `show`, `token`, `doc` and `word` select the steps to trace, and a step must match all that are
    given. The other steps still run.

    Args:
        problem: A `Problem`, or a path for `load`.
        new: The text or the words of a document to add. Only its tokens are then sampled.
        sweeps: The number of sweeps over the tokens. The default is one.
        show: The sweeps to trace: a number from 1, a range such as "2-3", "last", "none" or "all".
        token: The tokens to trace, by label or range: "A", "C-F" or "3:17".
        doc: The documents to trace, by name or by number from the problem's `count_from`.
        word: The words whose tokens to trace.
        digits: The number of decimal places in rendered text. The default is 3.
        fractions: Whether rendered text shows exact fractions.
        worksheet: Whether rendered text leaves the answers blank.
        export: A path to write the trace to at once, as `Trace.export` does.
        format: The format of `export`. The default is the one that its suffix implies.
        save: A path to save the final state to at once, as `Trace.save` does.
        force: Whether `export` and `save` may replace any file other than an input.
        **overrides: Keys that replace those of the problem, such as `seed` or `draw`. With a
            path, any keyword of `load`.

    Returns:
        The traced steps. Unless `export` or `save` is given, nothing has been sampled yet.

    Raises:
        InputError: The problem or an argument is invalid, or a file cannot be written.

    Warns:
        Notice: An option has no effect.
    """
    problem = resolve_problem(problem, overrides)
    if new is not None:
        if overrides.get("visit") is not None:
            raise InputError("--new samples only the new document. Leave --visit out.")
        problem = add_new_document(problem, new)
    plan = build_trace_plan(problem, sweeps, show, token, doc, word)
    if worksheet:
        check_worksheet_size(plan.problem)
    warn_unused_draw_options(problem, len(plan.steps), overrides.get("draw"), overrides.get("seed"))
    if format and not export:
        emit_notice("format has no effect without export. For a string, use trace.render(format).")

    has_step_filter = any(option is not None for option in (show, token, doc, word))
    is_large = plan.problem.sweep_length > limits.MAX_TOKENS_TRACED_BY_DEFAULT
    result = Trace(
        plan,
        NumberFormatter.from_options(digits, fractions),
        is_worksheet=worksheet,
        is_summary_only=is_large and len(plan) > 0 and not has_step_filter,
    )
    if export or save:
        result._write_files(export, format, save, force=force)
    return result


class Trace(Result):
    """The traced steps of a run, as a read-only sequence of `Step`. Create one with `trace`.

    Steps are sampled on demand and are not stored, so every loop runs the chain again, with the
    same result.

    Attributes:
        plan: Which steps run, and which of them are traced.
        formatter: Formats the numbers of rendered text.
        is_worksheet: Whether rendered text leaves the answers blank.
        is_summary_only: Whether rendered text omits the steps, because the corpus is large and no
            filter selected any. Iteration still yields every step.
        chosen_topics: The topics that the user chose in step mode, by step index from 0.
    """

    def __init__(
        self,
        plan: TracePlan,
        formatter: NumberFormatter,
        is_worksheet: bool = False,
        is_summary_only: bool = False,
        chosen_topics: dict[int, int] | None = None,
    ) -> None:
        self.plan = plan
        self.formatter = formatter
        self.is_worksheet = is_worksheet
        self.is_summary_only = is_summary_only
        self.chosen_topics = chosen_topics or {}
        # A chain that is past the last traced step, so `end` and `save` need not start again.
        self._reusable_chain: Chain | None = None

    # The public API

    def __len__(self) -> int:
        return len(self.plan)

    def __iter__(self) -> Iterator[Step]:
        return map(self._create_step, self._run_steps(self._create_chain(), self.plan))

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> list[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | list[Step]:
        """Return the traced step at `index`, from 0, or a list of the steps in a slice."""
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        chain = self._random_access_chain
        untraced_steps = self.plan.get_gap_before(self.plan[index])
        details = chain.take_step_after_gap(untraced_steps, chain.seek_to)
        return self._create_step(details.attach_top_words(chain.state))

    def end(self) -> End:
        """Return the final `assignments`, `log_joint`, `theta` and `phi`, sampling if needed."""
        if self._reusable_chain is None:
            self._reusable_chain = self._create_chain()
        self._reusable_chain.advance_to(self.plan.steps.stop)
        return End(self._reusable_chain.state)

    def export(self, path: PathName, format: str | None = None, *, force: bool = False) -> None:
        """Write the trace to a file, as --export does.

        Args:
            path: The file to write.
            format: "terminal", "markdown", "json", "beamer", "latex" or "html". The default is the
                format that the suffix of `path` implies.
            force: Whether to replace any file other than an input. By default, only an unedited
                export of the same kind, format and input is replaced.

        Raises:
            InputError: The format cannot hold this trace, or `path` cannot be written or replaced.
        """
        self._write_files(path, format, None, force=force)

    def save(self, path: PathName, *, force: bool = False) -> None:
        """Save the final state, as --save does. `load` then continues the same chain from it.

        Args:
            path: A `.yaml` for a problem file, or a `.gz` for a MALLET state.
            force: Whether to replace any file other than an input. By default, only an unedited
                save of the same chain, with no more steps, is replaced.

        Raises:
            InputError: The format cannot store this problem, or `path` cannot be written or
                replaced.
        """
        self._write_files(None, None, path, force=force, reusable_chain=self._reusable_chain)

    def __reduce__(self) -> tuple[type[Trace], tuple[object, ...]]:
        """Pickle only the constructor's arguments, and none of the cached chains."""
        flags = self.is_worksheet, self.is_summary_only
        return Trace, (self.plan, self.formatter, *flags, self.chosen_topics)

    def __repr__(self) -> str:
        return f"<Trace of {pluralize_count(len(self), 'step')}>"

    # The two arguments of `write_outputs`

    def prepare_outputs(
        self,
        export_path: Path | None,
        format: str | None,
        save_path: Path | None,
        ui: UserInterface,
        *,
        force: bool,
    ) -> Outputs:
        """Return the validated destinations, or raise InputError before anything is sampled."""
        output_format = self._choose_format(format, export_path)
        outputs = Outputs(output_format, ui)
        if export_path and save_path:
            check_distinct_paths(export_path, save_path)
        if save_path:
            outputs.state_file = StateFile(save_path, self.plan, ui, force=force)
        if export_path:
            kind = ExportKind.WORKSHEET if self.is_worksheet else ExportKind.TRACE
            outputs.export_file = ExportFile(
                export_path, self.plan.problem, output_format, kind, ui, force=force
            )
        return outputs

    def build_content(self, outputs: Outputs, reusable_chain: Chain | None = None) -> OutputContent:
        """Return the lazy text for `outputs`, and the chain whose final state is to be saved.

        `reusable_chain` is a chain that is already past the last traced step. If it is given, it is
        the one saved, and an export replays the steps on a new chain.
        """
        if reusable_chain and not outputs.export_file:
            chain = reusable_chain
        else:
            chain = self._create_chain(outputs.output_format)

        steps = self.plan.steps
        sweep_length = self.plan.problem.sweep_length

        def report_progress(steps_done: int) -> None:
            sweeps_done = (steps_done - steps.start) / sweep_length
            outputs.ui.show_progress(sweeps_done, len(steps) / sweep_length)

        chain.on_progress = report_progress
        plan = self.rendered_plan
        return OutputContent(
            text_chunks=self._render_run(chain, outputs.output_format, outputs.screen),
            description=pluralize_count(len(plan), "step") if plan else "the summary",
            chain=reusable_chain or chain,
            plan=plan,
        )

    def _write_files(
        self,
        export: PathName | None,
        format: str | None,
        save: PathName | None,
        *,
        force: bool,
        reusable_chain: Chain | None = None,
    ) -> None:
        """Export and save for a Python program, with no questions and no messages."""
        export_path = None if export is None else Path(export)
        save_path = None if save is None else Path(save)
        outputs = self.prepare_outputs(
            export_path, format, save_path, SilentInterface(), force=force
        )
        content = self.build_content(outputs, reusable_chain)
        write_outputs(content, outputs)
        if content.chain and content.chain.steps_done == self.plan.steps.stop:
            self._reusable_chain = content.chain

    # Running the chain

    def _create_chain(self, output_format: str | None = None) -> Chain:
        """Return a chain at the first step, for text in `output_format` if one is given."""
        # log p(w, z) is slow to compute, and only the summary of a report plots it.
        is_plotted = output_format not in (None, OutputFormat.JSON)
        plotted_steps = self.plan.plotted_steps if is_plotted else ()
        return Chain(self.plan.problem, self.chosen_topics, plotted_steps)

    @cached_property
    def _random_access_chain(self) -> Chain:
        """The chain for `trace[i]`, whose checkpoints make nearby indexes fast."""
        return self._create_chain()

    def _run_steps(self, chain: Chain, plan: TracePlan) -> Iterator[StepDetails]:
        """Run `chain` up to the last traced step of `plan`, and yield each traced step."""
        chain.kernel.compile_if_faster(plan.kernel_step_count)
        for step_index in plan:
            untraced_steps = range(chain.steps_done, step_index)
            yield chain.take_step_after_gap(untraced_steps, chain.advance_to)
        self._reusable_chain = chain

    def _create_step(self, details: StepDetails) -> Step:
        """Return the public record of `details`, with its section as the notebook's report."""
        step = Step.from_details(self.plan.problem, details)
        return step.attach_report(lambda: Report("", [self._build_step_section(details)]))

    # Rendering

    @property
    def rendered_plan(self) -> TracePlan:
        """The plan of rendered text and exports. It traces no step if `is_summary_only`."""
        if self.is_summary_only:
            return replace(self.plan, shown_steps=range(0))
        return self.plan

    def render_chunks(self, format: str, screen: Screen | None = None) -> Iterator[str]:
        output_format = self._choose_format(format, None)
        return self._render_run(self._create_chain(output_format), output_format, screen)

    def _choose_format(self, format: str | None, path: Path | None) -> str:
        """Return the format that `format` or `path` selects, if it can hold this trace."""
        output_format = choose_format(format, path)
        check_step_limit(output_format, len(self.rendered_plan))
        if self.is_worksheet and output_format == OutputFormat.JSON:
            raise InputError("JSON has no blanks, so it cannot be a worksheet. Use another format.")
        return output_format

    def _render_run(self, chain: Chain, output_format: str, screen: Screen | None) -> Iterator[str]:
        """Run `chain`, and yield the text of the trace as the steps are taken."""
        plan = self.rendered_plan
        if output_format == OutputFormat.JSON:
            yield from self._encode_run(chain, plan)
        else:
            is_animated = FORMAT_SPECS[output_format].is_animated
            report = self._build_run_report(chain, plan, is_animated=is_animated)
            yield from render_report(report, output_format, screen)
        if self.is_summary_only:
            first_token = plan.problem.labels.format_token(plan.problem.get_token_at_step(0))
            emit_notice(
                "No step is traced, because there are over "
                f"{limits.MAX_TOKENS_TRACED_BY_DEFAULT:,} tokens. For some, add --token "
                f"{first_token}, --word W, --doc N or --step. "
                "For every one, add --show all, or show='all' in Python."
            )

    def _encode_run(self, chain: Chain, plan: TracePlan) -> Iterator[str]:
        """Run `chain`, and yield JSON Lines: a start record, the steps and an end record."""
        yield from encode_record_chunks(build_start_record(plan.problem))
        for details in self._run_steps(chain, plan):
            yield encode_record({"type": "step", **get_step_fields(plan.problem, details)})
        chain.advance_to(plan.steps.stop)
        yield from encode_record_chunks(build_end_record(chain.state))

    def _build_run_report(self, chain: Chain, plan: TracePlan, *, is_animated: bool) -> Report:
        """Return the report of `plan`. Its sections are lazy: iterating them runs `chain`."""
        title = escape_control_characters(plan.problem.title)
        author = escape_control_characters(plan.problem.author)
        if self.is_worksheet:
            sections = self._iter_sections(chain, plan, is_animated=False)
            form = build_worksheet_form(plan)
            return Report(f"{title} (worksheet)", sections, len(plan), author, form)
        sections = self._iter_sections(chain, plan, is_animated=is_animated)
        return Report(title, sections, len(plan), author)

    def _iter_sections(
        self, chain: Chain, plan: TracePlan, *, is_animated: bool
    ) -> Iterator[Section]:
        """Run `chain`, and yield the header, a section for each traced step, and the summary.

        A worksheet has instructions and questions instead, and no summary. If `is_animated`, the
        parts of a step are marked with the frames that reveal them.
        """
        if self.is_worksheet:
            yield build_instructions_section(plan)
        else:
            yield build_header_section(plan, is_animated=is_animated)
        for details in self._run_steps(chain, plan):
            details = details.attach_top_words(chain.state)
            yield self._build_step_section(details, is_animated=is_animated)
        if not self.is_worksheet:
            chain.advance_to(plan.steps.stop)
            yield from build_summary_sections(plan, chain, self.formatter)

    def _build_step_section(self, details: StepDetails, *, is_animated: bool = False) -> Section:
        """Return the explanation of a step or, in a worksheet, its question."""
        plan = self.plan
        builder = StepSectionBuilder(
            plan.problem, plan.steps.stop, self.formatter, is_animated=is_animated
        )
        if self.is_worksheet:
            return build_question_section(plan, builder, details)
        return builder.build_section(details)

    def _build_report(self) -> Report:
        """Return the report for a notebook, which stops after `_MAX_NOTEBOOK_STEPS` steps."""
        chain = self._create_chain(OutputFormat.HTML)
        report = self._build_run_report(chain, self.plan, is_animated=False)
        omitted_step_count = len(self) - _MAX_NOTEBOOK_STEPS
        if omitted_step_count <= 0:
            return report
        header_and_steps = islice(report.sections, 1 + _MAX_NOTEBOOK_STEPS)
        omission_section = Section(
            f"And {pluralize_count(omitted_step_count, 'more step')}",
            [Paragraph(format_template("Take one with `trace[i]`, or loop over them."))],
        )
        return report._replace(sections=[*header_and_steps, omission_section])
