"""`lda-trace check`: check a sampler's log, or grade answers."""

from pathlib import Path
from typing import Any

import click

from lda_trace.cli import options, streams
from lda_trace.errors import InputError
lazy from lda_trace.api.check import check as check_answers

_OPTION_GROUPS = {
    "Which steps were set (as for the worksheet)": [
        options.TOKEN,
        options.DOC,
        options.WORD,
        options.SWEEPS,
        options.SHOW,
        click.Option(["--same-draws"], is_flag=True, help="Check draws in unmarked work too."),
    ],
    options.PROBLEM_HEADING: [*options.PROBLEM_OPTIONS, options.DRAW, options.VISIT],
    "Output": [
        options.make_format_option("terminal", "markdown", "json", "csv"),
        options.DIGITS,
        options.FRACTIONS,
        options.VIEW,
        options.NOTATION,
    ],
    options.CORPUS_HEADING: options.CORPUS_OPTIONS,
}


@click.command(
    cls=options.GroupedCommand,
    option_groups=_OPTION_GROUPS,
    short_help="Find the first wrong number in someone's work, or mark it.",
)
@click.argument("file", type=options.PATH_TYPE)
@click.argument("answers", type=options.PATH_TYPE)
def check(file: Path, answers: Path, format: str | None, **keywords: Any) -> None:
    """Check ANSWERS against the problem in FILE, and name the mistake if there is one.

    \b
    For a sampler, add `print(list(p), new_topic)` after its draw, and then:
      lda-trace example diagnostic > problem.yaml
      python sampler.py | lda-trace check problem.yaml -

    \b
    For work by hand, ANSWERS is a YAML list (.yaml) or JSON Lines, with a record a step:
      - {weights: [0.042, 0.037, 0.083], new_topic: 3}

    If ANSWERS is a folder, each of its files is marked. The exit status is 0 if the work is
    right, 1 if it is wrong, and 2 for bad input.
    """
    if format == "csv" and not answers.is_dir():
        raise InputError(
            f"--format csv has a row for each file of a directory, but {answers} is not a "
            "directory. Give the directory, or use another format."
        )
    options.warn_if_rounding_ignored(format, keywords)
    result = check_answers(file, answers, **options.replace_empty_tuples(keywords))
    streams.write_chunks(result.render_chunks(format or "terminal", streams.detect_screen()))
    click.get_current_context().exit(0 if result.ok else 1)
