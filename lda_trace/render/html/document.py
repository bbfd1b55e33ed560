"""Assemble a self-contained HTML page (a player or a worksheet), or a fragment for a notebook.

A page is page_start.html, the sections, and player_end.html or worksheet_end.html.
"""

import hashlib
import json
from base64 import b64encode
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from string import Template

from lda_trace.render.graphics import PALETTE
from lda_trace.render.html.markup import render_section
from lda_trace.report.header import COUNT_DESCRIPTIONS
from lda_trace.report.page import Report, WorksheetForm

# The player's first sections are never deferred, so they show even if a site blocks the script.
_EAGER_SECTION_COUNT = 200


def render_html(report: Report) -> Iterator[str]:
    """Yield a complete page: a form if `report` is a worksheet, and otherwise a player."""
    if report.worksheet_form:
        return _render_worksheet(report, report.worksheet_form)
    return _render_player(report)


def render_html_fragment(report: Report) -> str:
    """Return `report` as a `<div>` to embed in another page, with no script, controls or ids."""
    sections = "".join(
        render_section(section._replace(step_number=None)) for section in report.sections
    )
    classes = "lda-trace tex2jax_ignore mathjax_ignore"  # or Jupyter would typeset the word $x$
    style = f"<style>{_build_shared_stylesheet()}</style>"
    return f"<div class='{classes}'>{style}{_render_heading(report)}{sections}</div>"


def _render_player(report: Report) -> Iterator[str]:
    """Yield a page that reveals each step frame by frame, one section at a time."""
    script = _read_assets("fit.js", "highlight.js", "player.js")
    yield _render_page_start(report, "player.css", script, is_script_in_head=True)
    for index, section in enumerate(report.sections):
        yield render_section(section, is_deferred=index >= _EAGER_SECTION_COUNT)
    yield _fill_template("player_end.html", phrases=_encode_attribute(COUNT_DESCRIPTIONS))


def _render_worksheet(report: Report, form: WorksheetForm) -> Iterator[str]:
    """Yield a page on which a student types answers and downloads them."""
    script = _read_assets("numbers.js", "worksheet.js")
    sections = "".join(map(render_section, report.sections))
    start_record = _encode_attribute(form.start_record)
    # The browser stores the answers under this checksum, so that no two worksheets share them.
    # Any change to the markup of the sections makes the stored answers unreachable.
    content = _render_heading(report) + start_record + sections
    checksum = hashlib.sha256(content.encode()).hexdigest()[:16]
    yield _render_page_start(report, "worksheet.css", script, is_script_in_head=False)
    yield sections
    yield _fill_template(
        "worksheet_end.html",
        checksum=checksum,
        start=start_record,
        topics=_encode_attribute(form.topics),
        script=script,
    )


def _render_page_start(
    report: Report, stylesheet_name: str, script: str, *, is_script_in_head: bool
) -> str:
    """Return the page up to its first section.

    Its Content-Security-Policy forbids all requests, and every script other than `script`.
    """
    return _fill_template(
        "page_start.html",
        title=escape(report.title),
        style=_build_shared_stylesheet() + _read_assets(stylesheet_name),
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        head_script=f"<script>{script}</script>\n" if is_script_in_head else "",
        heading=_render_heading(report),
    )


def _render_heading(report: Report) -> str:
    """Return the `<h1>` with the title and the author, or "" if there is no title."""
    if not report.title:
        return ""
    author = f" <small><bdi>{escape(report.author)}</bdi></small>" if report.author else ""
    return f"<h1><bdi>{escape(report.title)}</bdi>{author}</h1>"


def _build_shared_stylesheet() -> str:
    """Return trace.css, followed by a rule for each topic color."""
    color_rules = (
        f".lda-trace .t{color_index} {{ --topic: #{color.rgb}; }}\n"
        for color_index, color in enumerate(PALETTE)
    )
    return _read_assets("trace.css") + "".join(color_rules)


def _encode_attribute(value: object) -> str:
    """Return `value` as JSON, escaped for an HTML attribute."""
    return escape(json.dumps(value))


def _fill_template(file_name: str, **values: str) -> str:
    """Return a template with each `$name` replaced by its value, which the caller has escaped."""
    return Template(_read_assets(file_name)).substitute(values)


def _read_assets(*file_names: str) -> str:
    """Return the concatenated text of files in this package."""
    return "".join(files(__package__).joinpath(name).read_text("utf-8") for name in file_names)
