"""The output formats: their properties, how one is chosen, and the dispatch to its renderer."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple
lazy import shlex

from lda_trace import limits
from lda_trace.errors import InputError
from lda_trace.text_utils import join_items, quote_value
lazy from lda_trace.render.html.document import render_html
lazy from lda_trace.render.markdown import render_markdown
lazy from lda_trace.render.terminal.screen import PLAIN_SCREEN, Screen, render_terminal
lazy from lda_trace.render.tex.article import render_article
lazy from lda_trace.render.tex.beamer import render_beamer
lazy from lda_trace.report.page import Report


class OutputFormat(StrEnum):
    """A value of --format, other than csv."""

    TERMINAL = "terminal"
    MARKDOWN = "markdown"
    JSON = "json"
    BEAMER = "beamer"
    LATEX = "latex"
    HTML = "html"


class FormatSpec(NamedTuple):
    """The properties of an output format.

    Attributes:
        suffixes: The file suffixes that select the format, the preferred one first.
        comment_template: The syntax of a comment, for the checksum footer of an exported file.
            None if the format has no comments.
        max_steps: The maximum number of traced steps, or None if there is no limit.
        is_animated: Whether the format reveals a step frame by frame.
    """

    suffixes: tuple[str, ...]
    comment_template: str | None
    max_steps: int | None = None
    is_animated: bool = False


# The keys are the values of OutputFormat as plain strings: click would list members by name.
FORMAT_SPECS = {
    "terminal": FormatSpec((".txt",), "({})"),
    "markdown": FormatSpec((".md", ".markdown"), "<!-- {} -->"),
    "json": FormatSpec((".jsonl",), None),
    "beamer": FormatSpec((".tex",), "% {}", limits.MAX_TEX_STEPS, is_animated=True),
    "latex": FormatSpec((), "% {}", limits.MAX_TEX_STEPS),
    "html": FormatSpec((".html", ".htm"), "<!-- {} -->", limits.MAX_HTML_STEPS, is_animated=True),
}
NARROWING_HINT = "Narrow it with --show, --token, --doc or --word, or take fewer --sweeps."

_FORMATS_BY_SUFFIX = {
    suffix: format_name for format_name, spec in FORMAT_SPECS.items() for suffix in spec.suffixes
}
# File types that no format produces. pandoc converts Markdown to those of the first group.
_PANDOC_SUFFIXES = {".pdf", ".docx", ".odt", ".rtf", ".pptx", ".epub", ".ipynb"}
_UNSUPPORTED_SUFFIXES = {
    *_PANDOC_SUFFIXES,
    *(".doc", ".ppt", ".odp", ".xls", ".xlsx", ".ods", ".dvi", ".ps", ".eps"),
    *(".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".mp4"),
    *(".gz", ".bz2", ".xz", ".zst", ".zip"),
}


def choose_format(format_name: str | None, path: Path | None = None) -> str:
    """Return `format_name` if given, else the format for the suffix of `path`, else "terminal".

    Raises:
        InputError: If `format_name` is unknown, if `path` has the suffix of a file type that no
            format produces, or if the format depends on a suffix that is unknown.
    """
    if path is not None and path.suffix.lower() in _UNSUPPORTED_SUFFIXES:
        cause = f"lda-trace cannot export a {path.suffix} file."
        raise InputError(f"{cause} {_suggest_conversion(format_name, path)}", file=path)
    if format_name is not None:
        if format_name not in FORMAT_SPECS:
            allowed_names = join_items(FORMAT_SPECS, "or")
            raise InputError(f"There is no format {quote_value(format_name)}. Use {allowed_names}.")
        return format_name
    if path is not None:
        return _infer_format(path)
    return OutputFormat.TERMINAL.value


def _infer_format(path: Path) -> str:
    """Return the format for the suffix of `path`, or raise InputError if there is none."""
    suffix = path.suffix.lower()
    if suffix in _FORMATS_BY_SUFFIX:
        return _FORMATS_BY_SUFFIX[suffix]
    if suffix:
        cause = f"The suffix {quote_value(path.suffix)} matches no format."
    else:
        cause = "The file name has no suffix to select a format."
    suffixes = [spec.suffixes[0] for spec in FORMAT_SPECS.values() if spec.suffixes]
    raise InputError(f"{cause} Use {join_items(suffixes, 'or')}, or add --format.", file=path)


def _suggest_conversion(format_name: str | None, path: Path) -> str:
    """Return a sentence with the commands that produce `path`, if there are any."""
    suffix = path.suffix.lower()
    if suffix not in _PANDOC_SUFFIXES:
        return "Every format is plain text, so use a suffix such as .md, .html or .jsonl."
    if suffix == ".pdf" and format_name in (OutputFormat.BEAMER, OutputFormat.LATEX):
        source_path = shlex.quote(str(path.with_suffix(".tex")))
        converter = f"pdflatex {source_path}"
    else:
        format_name = OutputFormat.MARKDOWN
        source_path = shlex.quote(str(path.with_suffix(".md")))
        converter = f"pandoc {source_path} -o {shlex.quote(str(path))}"
    return f"Run `lda-trace … --format {format_name} -o {source_path}`, then `{converter}`."


def check_step_limit(format_name: str, step_count: int) -> None:
    """Raise InputError if `step_count` traced steps exceed the limit of the format."""
    max_steps = FORMAT_SPECS[format_name].max_steps
    if max_steps is not None and step_count > max_steps:
        raise InputError(
            f"This trace has {step_count:,} steps, and the limit for {format_name} is "
            f"{max_steps:,}. {NARROWING_HINT}"
        )


def render_report(report: Report, format_name: str, screen: Screen | None = None) -> Iterator[str]:
    """Yield the text of `report` in chunks. Only the renderer that is used gets imported.

    Args:
        report: The report to render.
        format_name: Any format but JSON, which is built from the steps (see `json_lines`).
        screen: The width and colors of the terminal format. By default, 80 columns and no color.
    """
    if format_name != OutputFormat.TERMINAL:
        report = report.remove_hints()
    match format_name:
        case OutputFormat.TERMINAL:
            yield from render_terminal(report, screen or PLAIN_SCREEN)
        case OutputFormat.MARKDOWN:
            yield from render_markdown(report)
        case OutputFormat.BEAMER:
            yield from render_beamer(report)
        case OutputFormat.LATEX:
            yield from render_article(report)
        case OutputFormat.HTML:
            yield from render_html(report)
