"""Render sections as HTML that is readable even without styles, as in an untrusted notebook.

The scripts and stylesheets depend on these attributes and classes:

- `data-at` is the animation frame (from 0) at which an element appears, and `data-until` is the
  frame at which it disappears.
- A class such as `t2` selects a topic color, by its index in the palette.
- A class such as `wa3` links a count to the tokens that it counts. It consists of the factor (`d`
  for document, `w` for word), the side of the fraction bar (`a` above, `b` below), and the frame.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from html import escape

from lda_trace.render.graphics import Axis, list_plot_labels
from lda_trace.report import page
from lda_trace.report.inline import (
    Blank,
    BlankKind,
    Code,
    CountedTokens,
    CurrentToken,
    FormulaCount,
    FrameVariants,
    Highlight,
    Inline,
    RemovalState,
    Reveal,
    ShadedText,
    Symbol,
    TopicText,
    UserText,
    get_plain_text,
    is_inline_sequence,
)

_MAX_TABLE_ROWS = 17  # a longer table of numbers is split into tables that stand side by side
# The keys of the blanks that take a count. The cells of a count table have the empty key.
_COUNT_KEYS = "doc_topic", "doc_total", "word_topic", "topic_total", ""
# On a phone the inputs wrap, so the column headings do not identify them.
_PLACEHOLDERS_BY_KEY = {"weights": "weight", "probabilities": "prob."}

# The data area of a plot, in SVG units. The y coordinate grows downward.
_PLOT_LEFT = 130
_PLOT_BOTTOM = 190
_PLOT_WIDTH = 400
_PLOT_HEIGHT = 175


def render_section(section: page.Section, *, is_deferred: bool = False) -> str:
    """Return a `<section>` element.

    If `is_deferred`, the content is wrapped in `<noscript>`. A browser that runs scripts loads
    that as plain text, which is many times faster, and the player parses it when it is shown.
    """
    attributes = ""
    if section.step_number:
        attributes += f' id="step-{section.step_number}"'
    if section.last_frame:
        attributes += f' data-last="{section.last_frame}"'
    if section.token_label:
        attributes += f' data-token="{section.token_label}"'

    subtitle = f" <small>{section.subtitle}</small>" if section.subtitle else ""
    content = f"<h2>{section.title}{subtitle}</h2>"
    for blocks in section.block_groups:
        class_name = "state" if isinstance(blocks[0], page.Columns) else "story"
        content += f'<div class="{class_name}">{"".join(map(_render_block, blocks))}</div>'
    if is_deferred:
        content = f"<noscript>{content}</noscript>"
    return f"<section{attributes}>{content}</section>\n"


# Blocks


def _render_block(block: page.Block) -> str:
    """Return the HTML of one block."""
    match block:
        case page.Paragraph(content, page.ParagraphStyle.PLAIN):
            return f"<p>{_render_inline(content)}</p>"
        case page.Paragraph(content, style):
            return f'<p class="{style}">{_render_inline(content)}</p>'
        case page.Columns(panels):
            return "".join(map(_render_panel, panels))
        case page.Formula(subject, first, second):
            product = f"{_render_fraction(first)} × {_render_fraction(second)}"
            return f'<p class="rule">{_render_inline(subject)} ∝ {product}</p>'
        case page.Calculation():
            return _render_calculation(block)
        case page.ProbabilityBar():
            return _render_probability_bar(block)
        case page.Table():
            return _render_table(block)
        case page.Plot():
            return _render_plot(block)


def _render_panel(panel: page.Panel) -> str:
    """Return a panel as a <div> with its title, its note and its content."""
    match panel.content:
        case page.DocumentLists(documents):
            content = _render_word_lists("documents", documents)
        case page.TopicLists(topics):
            content = _render_word_lists("topics", topics)
        case page.Table(kind=page.TableKind.PROSE):
            content = _render_table(panel.content)
        case page.Table():
            tables = "".join(map(_render_table, panel.content.split_rows(_MAX_TABLE_ROWS)))
            content = f'<div class="pieces">{tables}</div>'
    note = f'<p class="note">{_render_inline(panel.note)}</p>' if panel.note else ""
    return f"<div><h3>{_render_inline(panel.title)}</h3>{note}{content}</div>"


def _render_word_lists(class_name: str, word_lists: Sequence[page.WordList]) -> str:
    """Return a `<dl>` with the name and the words of each document or topic."""
    items = []
    for word_list in word_lists:
        words = list(map(_render_entry, word_list.entries))
        if word_list.prefix:
            words.insert(0, f"<small>{_render_inline(word_list.prefix)}</small>")
        if word_list.suffix:
            words.append(f"<small>{_render_inline(word_list.suffix)}</small>")
        if word_list.is_current:
            attribute = " class=here"
        else:
            attribute = _format_color_attribute(word_list.color_index)
        name = _render_inline(word_list.name)
        items.append(f"<dt{attribute}>{name}</dt><dd>{' '.join(words)}</dd>")
    return f'<dl class="{class_name}">{"".join(items)}</dl>'


@lru_cache(maxsize=4096)
def _render_entry(entry: page.WordEntry) -> str:
    """Return a word with its topic or count."""
    tag = f" <small>{_render_inline(entry.named_tag)}</small>" if entry.named_tag else ""
    color = _format_color_attribute(entry.color_index)
    return f"<span{color}>{_render_inline(entry.word)}{tag}</span>"


def _render_calculation(calculation: page.Calculation) -> str:
    """Return a table with a row for each topic. The probabilities appear after all weights."""
    probability_frame = _format_frame_attribute(calculation.probability_frame)
    first, second, weight, probability = map(_render_inline, calculation.headings)
    heading_row = (
        f"<tr{_format_frame_attribute(calculation.rows[0].frame_index)}>"
        f"<td></td><th>{first}</th><th>{second}</th><td></td>"
        f"<th>{weight}</th><th{probability_frame}>{probability}</th></tr>"
    )
    rows = [_render_calculation_row(row, probability_frame) for row in calculation.rows]
    return _format_table("work", heading_row, rows)


def _render_calculation_row(row: page.CalculationRow, probability_attribute: str) -> str:
    """Return one topic's `<tr>`. `probability_attribute` goes on the cell of the probability."""
    attributes = _format_color_attribute(row.color_index) + _format_frame_attribute(row.frame_index)
    if row.frame_index:
        attributes += f' data-topic="{escape(get_plain_text(row.label))}"'
    if row.formula:
        formula_cells = (
            f"<th>{_render_cell(row.formula.subject)} ∝</th>"
            f"<td>{_render_fraction(row.formula.first)} ×</td>"
            f"<td>{_render_fraction(row.formula.second)}</td>"
            f"<td>{_render_inline(row.product)} =</td>"
        )
    else:
        formula_cells = f'<th colspan="4">{_render_inline(row.label)}</th>'
    bar = f'<span style="--p:{row.bar_fraction:.2f}"></span>' if row.bar_fraction else ""
    return (
        f"<tr{attributes}>{formula_cells}<td>{_render_inline(row.weight)}</td>"
        f"<td{probability_attribute}>{_render_inline(row.probability)}{bar}</td></tr>"
    )


@lru_cache(maxsize=4096)
def _render_fraction(ratio: page.Ratio) -> str:
    """Return `ratio` as "(a) / (b)".

    The stylesheet stacks the two terms and hides the `<i>` elements, which remain for screen
    readers and for copying.
    """
    numerator = _render_inline(ratio.numerator)
    if not ratio.denominator:
        return f"({numerator})"
    return (
        f'<span class="f"><i>(</i>{numerator}<i role="img" aria-label="over">) / (</i>'
        f"<span>{_render_inline(ratio.denominator)}<i>)</i></span></span>"
    )


def _render_table(table: page.Table) -> str:
    headings = "</th><th>".join(map(_render_cell, table.headings))
    rows = []
    for label, *values in table.rows:
        cells = "</td><td>".join(map(_render_cell, values))
        rows.append(f"<tr><th>{_render_cell(label)}</th><td>{cells}</td></tr>")
    return _format_table(f"grid {table.kind}", f"<tr><th>{headings}</th></tr>", rows)


def _format_table(class_names: str, heading_row: str, rows: Iterable[str]) -> str:
    body = "".join(rows)
    return f'<table class="{class_names}"><thead>{heading_row}</thead><tbody>{body}</tbody></table>'


def _render_probability_bar(bar: page.ProbabilityBar) -> str:
    """Return empty elements that the stylesheet draws. The preceding sentence describes them."""
    segments = "".join(
        f"<b{_format_color_attribute(segment.color_index)} "
        f'title="{escape(get_plain_text(segment.name))}" '
        f'style="--p:{segment.stop - segment.start:.3f}"></b>'
        for segment in bar.segments
    )
    marker = f'<i style="--p:{bar.u:.3f}"></i>'
    frame = _format_frame_attribute(bar.frame_index)
    return f'<div class="strip" aria-hidden="true"{frame}>{segments}{marker}</div>'


def _render_plot(plot: page.Plot) -> str:
    """Return `plot` as inline SVG."""
    points = " ".join(
        f"{_PLOT_LEFT + _PLOT_WIDTH * x:.1f},{_PLOT_BOTTOM - _PLOT_HEIGHT * y:.1f}"
        for x, y in plot.points
    )
    labels = []
    for label in list_plot_labels(plot):
        if label.axis == Axis.X:
            anchor = "middle"
            x = _PLOT_LEFT + _PLOT_WIDTH * label.position
            y = _PLOT_BOTTOM + 30.0
        else:
            anchor = "end"
            x = _PLOT_LEFT - 15.0
            y = _PLOT_BOTTOM + 5 - _PLOT_HEIGHT * label.position
        labels.append(f'<text text-anchor="{anchor}" x="{x:g}" y="{y:g}">{label.text}</text>')
    axes = '<path d="M122 10V198H535"/>'
    return (
        f'<svg viewBox="0 0 570 230" role="img" aria-label="Plot by {plot.x_label}">'
        f'{axes}<polyline class="t0" points="{points}"/>{" ".join(labels)}</svg>'
    )


# Inline text


def _render_inline(inline: Inline) -> str:
    """Return the HTML of `inline`, with all text escaped."""
    if is_inline_sequence(inline):
        return "".join(map(_render_inline, inline))
    match inline:
        case str():
            return escape(inline, quote=False)
        case Blank():
            return _render_blank(inline)
        case Symbol():
            return _render_symbol(inline)
        case UserText(text, is_quoted):
            # <bdi> keeps a right-to-left word from reordering its neighbors.
            markup = escape(text) if text.isascii() else f"<bdi>{escape(text)}</bdi>"
            return f"<q>{markup}</q>" if is_quoted else markup
        case Code(text):
            return f"<code>{escape(text)}</code>"
        case TopicText(content, color_index):
            return f"<b{_format_color_attribute(color_index)}>{_render_inline(content)}</b>"
        case ShadedText(text):
            return text
        case CurrentToken(word, color_index, removal_state):
            markup = _render_inline(word)
            if removal_state != RemovalState.INCLUDED:
                markup = f"<s>{markup}</s>"
            return f"<mark{_format_color_attribute(color_index)}>{markup}</mark>"
        case Reveal(frame_index, content):
            attribute = " hidden" if frame_index is None else _format_frame_attribute(frame_index)
            return f"<span{attribute}>{_render_inline(content)}</span>"
        case FrameVariants(before, during, after, draw_frame):
            return (
                '<span class="stages">'
                f'<span hidden data-at="0" data-until="1">{_render_inline(before)}</span>'
                f'<span data-at="1" data-until="{draw_frame}">{_render_inline(during)}</span>'
                f'<span hidden data-at="{draw_frame}">{_render_inline(after)}</span></span>'
            )
        case CountedTokens(content, highlight, token_count):
            attributes = f' class="{_format_highlight_classes(highlight)}"'
            if token_count != 1:
                attributes += f' data-tokens="{token_count}"'
            return f"<span{attributes}>{_render_inline(content)}</span>"
        case FormulaCount(text, highlight):
            return f'<button class="{_format_highlight_classes(highlight)}">{text}</button>'
    raise TypeError(f"inline is {inline!r}; expected an Inline.")


_render_cell = lru_cache(maxsize=4096, typed=True)(_render_inline)


def _render_blank(blank: Blank) -> str:
    """Return an `<input>` for the student, or an `<output>` that the script fills in."""
    attributes = f'aria-label="{escape(blank.label)}"'
    if blank.key:
        attributes += f' name="{blank.key}"'
    if blank.kind in (BlankKind.CARRIED, BlankKind.WORDS):
        return f'<output class="{blank.kind}" aria-live="off" {attributes}></output>'

    if blank.k is not None:
        attributes += f' data-k="{blank.k}"'
    if blank.key in _PLACEHOLDERS_BY_KEY:
        attributes += f' placeholder="{_PLACEHOLDERS_BY_KEY[blank.key]}"'
    # A phone's numeric keypad has no "/" or "%", so only a count gets it.
    if blank.kind == BlankKind.NUMBER and blank.key in _COUNT_KEYS:
        attributes += ' inputmode="numeric"'
    else:
        attributes += ' autocapitalize="off" autocorrect="off" spellcheck="false"'
    return f'<input class="{blank.kind}" {attributes} autocomplete="off" enterkeyhint="next">'


@lru_cache(maxsize=4096)
def _render_symbol(symbol: Symbol | str | None) -> str:
    """Return HTML for a symbol, or for one of its fields."""
    if not isinstance(symbol, Symbol):
        return escape(symbol or "")
    letters, subscript, superscript, rest = map(_render_symbol, symbol)
    scripts = ""
    if subscript:
        scripts += f"<sub>{subscript.replace('-', '−')}</sub>"
    if superscript:
        scripts += f"<sup>{superscript.replace('-', '−')}</sup>"
    if subscript and superscript:
        scripts = f'<span class="scripts">{scripts}</span>'
    return letters + scripts + rest


def _format_frame_attribute(frame_index: int) -> str:
    """Return ` data-at="…"`, or "" for an element that is visible from the first frame."""
    return f' data-at="{frame_index}"' if frame_index else ""


def _format_color_attribute(color_index: int | None) -> str:
    """Return ` class="t…"`, or "" if there is no color."""
    return "" if color_index is None else f' class="t{color_index}"'


@lru_cache(maxsize=256)
def _format_highlight_classes(highlight: Highlight) -> str:
    """Return a class for each count that `highlight` belongs to, such as "wa3 wb2 wb3"."""
    factor_letter = highlight.factor[0]
    classes = [f"{factor_letter}a{frame_index}" for frame_index in highlight.numerator_frames]
    classes += [f"{factor_letter}b{frame_index}" for frame_index in highlight.denominator_frames]
    return " ".join(classes)
