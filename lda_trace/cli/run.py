"""`lda-trace run`: trace the sampler, and print, export or step through the trace."""

import sys
from pathlib import Path
from typing import Any

import click
from click import Option

from lda_trace.cli import options, streams
from lda_trace.cli.options import PATH_TYPE, make_single_use_option
from lda_trace.errors import InputError, emit_notice
from lda_trace.render.formats import FORMAT_SPECS, NARROWING_HINT, OutputFormat
from lda_trace.text_utils import join_items
lazy from lda_trace.api.trace import trace
lazy from lda_trace.checking.grading.scoring import iter_answer_key
lazy from lda_trace.checking.grading.undetectable import find_undetectable_mistakes
lazy from lda_trace.cli.step_mode import run_step_mode
lazy from lda_trace.model.plan import TracePlan
lazy from lda_trace.writers.outputs import write_outputs

_MAX_STEPS_WITHOUT_CONFIRMATION = 1_000
_OPTION_GROUPS = {
    "To begin": [
        Option(["--step"], is_flag=True, help="Reveal each step a key at a time."),
        make_single_use_option(
            "-o", "--export", type=PATH_TYPE, help="Write to a .md, .html, .tex, .jsonl or .txt."
        ),
        Option(["--worksheet"], is_flag=True, help="Leave the answers blank."),
        options.SWEEPS,
        options.DRAW,
        options.VIEW,
        options.FRACTIONS,
    ],
    "Which steps are shown (the others still run)": [
        options.TOKEN,
        options.DOC,
        options.WORD,
        options.SHOW,
    ],
    options.PROBLEM_HEADING: [
        *options.PROBLEM_OPTIONS,
        options.VISIT,
        make_single_use_option(
            "--new", metavar="TEXT", help="Add a document, and sample only its tokens."
        ),
    ],
    "Output": [
        options.make_format_option(*FORMAT_SPECS),
        options.DIGITS,
        options.NOTATION,
        make_single_use_option(
            "--save", type=PATH_TYPE, help="Save the final state: .yaml, or .gz for MALLET."
        ),
        Option(["--force"], is_flag=True, help="Replace any file but an input."),
        Option(["-y", "--yes"], is_flag=True, help="Print a long trace without asking first."),
    ],
    options.CORPUS_HEADING: options.CORPUS_OPTIONS,
}


@click.command(
    cls=options.GroupedCommand, option_groups=_OPTION_GROUPS, short_help="Trace the sampler."
)
@click.argument("file", type=PATH_TYPE)
def run(
    file: Path,
    step: bool,
    export: Path | None,
    format: str | None,
    save: Path | None,
    force: bool,
    yes: bool,
    **keywords: Any,
) -> None:
    """Trace the sampler on FILE, one token at a time.

    FILE is a problem in YAML, as `lda-trace example slides` prints one, or a corpus.
    """
    if step:
        if keywords["worksheet"]:
            raise InputError("--step reveals the answers that --worksheet hides. Leave one out.")
        if not export and format not in (None, OutputFormat.TERMINAL):
            raise InputError(f"--step shows a terminal. Add --export PATH to get {format} as well.")
        if keywords["show"] is None:
            keywords["show"] = "all"  # so that the steps of a large corpus are traced too
    # This samples nothing yet. The chain runs as `write_outputs` consumes the rendered text.
    result = trace(file, **options.replace_empty_tuples(keywords))
    ui = streams.TerminalInterface()
    outputs = result.prepare_outputs(export, format, save, ui, force=force)
    options.warn_if_rounding_ignored(outputs.output_format, keywords)

    if step:
        run_step_mode(result, outputs)
        return
    if not export:
        if not yes:
            _confirm_long_trace(len(result.rendered_plan), ui)
        outputs.screen = streams.detect_screen()  # with a screen, the trace is printed
    write_outputs(result.build_content(outputs), outputs)
    if keywords["worksheet"]:
        _report_undetectable_mistakes(result.plan)


def _confirm_long_trace(step_count: int, ui: streams.TerminalInterface) -> None:
    """Ask before printing very many steps to a terminal, and raise InputError if declined."""
    if step_count <= _MAX_STEPS_WITHOUT_CONFIRMATION or not sys.stdout.isatty():
        return
    size_text = f"This trace has {step_count:,} steps."
    if not ui.confirm_action(f"{size_text} {NARROWING_HINT}", "Print them all?"):
        raise InputError(f"{size_text} Nothing was run. Narrow it, or add --yes to print it all.")


def _report_undetectable_mistakes(plan: TracePlan) -> None:
    """Tell the teacher, on stderr, which common mistakes would get full marks on the worksheet."""
    answer_key = list(iter_answer_key(plan.problem, list(plan)))
    mistakes = find_undetectable_mistakes(plan.problem, answer_key)
    if mistakes:
        names = join_items([mistake.name for mistake in mistakes], "or")
        emit_notice(
            f"To three decimal places, these questions cannot detect {names}. "
            "To detect them, use other priors or draws, smaller counts or more questions."
        )
