"""`lda-trace why`: explain the topics of a saved state."""

from pathlib import Path
from typing import Any

import click
from click import Option

from lda_trace.cli import options, streams
from lda_trace.cli.options import PATH_TYPE, make_single_use_option
lazy from lda_trace.api.why import why as explain_state
lazy from lda_trace.writers.outputs import write_outputs

_OPTION_GROUPS = {
    "What to explain (they narrow one another)": [
        options.TOKEN,
        options.WORD,
        options.DOC,
        Option(["--uncertain"], type=int, metavar="N", help="The N tokens in most doubt."),
    ],
    "Output": [
        make_single_use_option(
            "-o", "--export", type=PATH_TYPE, help="Write to a .md, .html, .jsonl or .txt."
        ),
        Option(["--force"], is_flag=True, help="Replace any file but an input."),
        options.make_format_option("terminal", "markdown", "html", "json"),
        options.DIGITS,
        options.FRACTIONS,
        options.VIEW,
        options.NOTATION,
    ],
    options.PROBLEM_HEADING: options.PROBLEM_OPTIONS,
    options.CORPUS_HEADING: options.CORPUS_OPTIONS,
}


@click.command(
    cls=options.GroupedCommand,
    option_groups=_OPTION_GROUPS,
    short_help="Explain the topics of a saved state.",
)
@click.argument("file", type=PATH_TYPE)
def why(file: Path, export: Path | None, format: str | None, force: bool, **keywords: Any) -> None:
    """Explain the state in FILE. Nothing is sampled, and nothing changes.

    --token shows a token's calculation, and which factor decides it. --word shows how a word
    divides among the topics, and --doc shows a document with its topics.
    """
    options.warn_if_rounding_ignored(format, keywords)
    result = explain_state(file, **options.replace_empty_tuples(keywords))
    outputs = result.prepare_outputs(export, format, streams.TerminalInterface(), force=force)
    if not export:
        outputs.screen = streams.detect_screen()
    write_outputs(result.build_content(outputs), outputs)
