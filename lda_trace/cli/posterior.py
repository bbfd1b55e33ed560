"""`lda-trace posterior`: show the exact posterior of a tiny problem."""

from pathlib import Path
from typing import Any

import click

from lda_trace.cli import options, streams
lazy from lda_trace.api.posterior import posterior as compute_posterior

_OPTION_GROUPS = {
    "The sampler beside it": [
        click.Option(["--sweeps"], type=int, metavar="N", help="Also estimate it from N sweeps."),
        options.DRAW,
    ],
    options.PROBLEM_HEADING: [*options.PROBLEM_OPTIONS, options.VISIT],
    "Output": [
        options.make_format_option("terminal", "markdown", "json"),
        options.DIGITS,
        options.NOTATION,
    ],
    options.CORPUS_HEADING: options.CORPUS_OPTIONS,
}


@click.command(
    cls=options.GroupedCommand,
    option_groups=_OPTION_GROUPS,
    short_help="Show the exact posterior of a tiny problem.",
)
@click.argument("file", type=options.PATH_TYPE)
def posterior(file: Path, format: str | None, **keywords: Any) -> None:
    """Work out the exact posterior of FILE from every possible assignment.

    With --sweeps, the sampler's estimate stands beside it. That chain draws at random whatever
    FILE says, unless --draw is given.
    """
    options.warn_if_rounding_ignored(format, keywords)
    result = compute_posterior(
        file,
        on_progress=streams.progress_bar.show_progress,
        **options.replace_empty_tuples(keywords),
    )
    streams.write_chunks(result.render_chunks(format or "terminal", streams.detect_screen()))
