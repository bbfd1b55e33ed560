"""Render a report as Markdown that displays alike on GitHub, in Jupyter, in VS Code and in pandoc.

Outside math, our own text uses only what pdflatex can typeset: no Greek, and no box or block
characters. User text that could be read as markup goes in a code span.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import batched
from typing import NamedTuple

from lda_trace.render.graphics import draw_plot, draw_probability_bar
from lda_trace.render.layout import (
    build_inline_fraction,
    estimate_width,
    measure_columns,
    replace_corner_heading,
    split_wide_table,
)
from lda_trace.render.tex.math import MathRenderer, replace_math_characters
from lda_trace.report import page
from lda_trace.report.inline import (
    Blank,
    Code,
    CurrentToken,
    Inline,
    RemovalState,
    ShadedText,
    Symbol,
    TopicText,
    UserText,
    is_inline_sequence,
)

# GitHub stops typesetting near 240 expressions on a page. The header and the summary use 35.
_MAX_STEP_EXPRESSIONS = 200
_PAGE_WIDTH = 64  # in characters, of the PDF that pandoc makes
_COLUMN_GAP = 2
_CHART_CHARACTERS_TO_ASCII = str.maketrans("├┼┤│└━─▲●·", "||||+=-^*.")

_MARKUP_FREE_WORD = re.compile(r"\(?[^\W_]+(?:['’-][^\W_]+)*[,.:;?!)]?|(?:[^\W_]{1,2}\.)+,?|&")
_MATH_SAFE_TEXT = re.compile(r"(?!.*--)[A-Za-z0-9À-ÖØ-öø-ÿ -]+")
_UNSAFE_TEXT_MARKER = "\0"  # replaces user text that cannot appear in math
_EMPHASIS_UNDERSCORE = re.compile(r"(?<![A-Za-z0-9])_")  # GitHub would start italics there


class _MathPolicy(NamedTuple):
    """The parts of a section that are typeset as math. The others are written as plain text."""

    typeset_formulas: bool
    typeset_assignments: bool


def render_markdown(report: page.Report) -> Iterator[str]:
    """Yield `report` as Markdown, one section at a time."""
    if report.title:
        yield f"# {_escape_prose(report.title)}\n"
    if report.author:
        yield f"\nBy {_escape_prose(report.author)}\n"
    step_policy = None
    for section in report.sections:
        if section.step_number:
            if step_policy is None:
                step_policy = _choose_math_policy(section, report.step_count)
            policy = step_policy
        else:
            policy = _MathPolicy(typeset_formulas=True, typeset_assignments=False)
        yield _render_section(section, policy)


def _choose_math_policy(first_step: page.Section, step_count: int) -> _MathPolicy:
    """Return as much math as `step_count` steps can have within GitHub's limit.

    Every step of a trace has as many formulas and named tokens as `first_step`.
    """
    formula_count = 0
    named_token_count = 0
    for block in first_step.blocks:
        match block:
            case page.Calculation(_, rows):
                formula_count = sum(1 for row in rows if row.formula)
            case page.Columns([page.Panel(_, page.DocumentLists(documents)), *_]):
                entries = [entry for document in documents for entry in document.entries]
                named_token_count = sum(1 for entry in entries if entry.assignment_symbol)
    max_expressions = _MAX_STEP_EXPRESSIONS // step_count
    return _MathPolicy(
        typeset_formulas=formula_count <= max_expressions,
        typeset_assignments=formula_count + named_token_count <= max_expressions,
    )


def _render_section(section: page.Section, policy: _MathPolicy) -> str:
    paragraphs = [f"## {section.title}"]
    if section.subtitle:
        paragraphs.append(f"*{section.subtitle}*")
    for block in (*section.blocks, *section.outcome):
        paragraphs.extend(_render_block(block, policy))
    return "\n" + "\n\n".join(paragraphs) + "\n"


# Blocks. A function that yields gives one Markdown paragraph or table at a time.


def _render_block(block: page.Block, policy: _MathPolicy) -> Iterator[str]:
    """Yield the Markdown paragraphs, tables and formulas of one block."""
    match block:
        case page.Paragraph(content, page.ParagraphStyle.RESULT):
            yield f"**{_render_inline(content)}**"
        case page.Paragraph(content):
            yield _render_inline(content)
        case page.Columns(panels):
            for panel in panels:
                yield from _render_panel(panel, policy)
        case page.Formula():
            yield _render_formula(block)
        case page.Calculation():
            yield from _render_calculation(block, policy)
        case page.ProbabilityBar():
            parts, marker_line = draw_probability_bar(block, _PAGE_WIDTH)
            yield _format_chart(["".join(text for text, _ in parts), marker_line])
        case page.Table():
            yield from _render_table(block)
        case page.Plot():
            yield _format_chart(draw_plot(block, _PAGE_WIDTH))


def _format_chart(lines: list[str]) -> str:
    """Return the lines of a chart as a code block in ASCII."""
    return "\n".join(["```text", *lines, "```"]).translate(_CHART_CHARACTERS_TO_ASCII)


def _render_formula(formula: page.Formula) -> str:
    """Return `formula` as display math or, if that is unsafe, as one line of text."""
    tex = _MATH.render_formula(formula)
    if _is_safe_math(tex):
        return f"$${tex}$$"
    first = _render_inline(build_inline_fraction(formula.first))
    second = _render_inline(build_inline_fraction(formula.second))
    return rf"{_render_inline(formula.subject)} $\propto$ {first} × {second}"


def _render_panel(panel: page.Panel, policy: _MathPolicy) -> Iterator[str]:
    """Yield `panel` as tables. Its title is in the top left cell, unless a note follows it."""
    title = _render_inline(panel.title)
    match panel.content:
        case page.DocumentLists(documents):
            yield _render_documents(title, documents, policy)
        case page.TopicLists(topics):
            rows = [(title, _render_inline(panel.note))]
            rows += [(_render_inline(topic.name), _render_topic_words(topic)) for topic in topics]
            yield _format_table(rows, [_align_left(10), _align_left(50)])
        case page.Table() if panel.note:
            yield f"**{title}**"
            yield _render_inline(panel.note)
            yield from _render_table(panel.content)
        case page.Table():
            yield from _render_table(replace_corner_heading(panel.content, panel.title))


def _render_topic_words(topic: page.WordList) -> str:
    words = map(_render_topic_entry, topic.entries)
    return " ".join([*words, _render_inline(topic.suffix)]).strip()


@lru_cache(maxsize=4096)
def _render_topic_entry(entry: page.WordEntry) -> str:
    # On GitHub, bold text that ends in a bracket needs a space after it.
    space = "&nbsp;" if entry.tag and isinstance(entry.word, CurrentToken) else ""
    return _render_inline(entry.word) + space + _render_inline(entry.tag)


class _TokenCells(NamedTuple):
    """The two table cells of a token: its word, and its topic below that."""

    word: str
    topic: str
    width: int  # in characters, as displayed


def _render_documents(title: str, documents: list[page.WordList], policy: _MathPolicy) -> str:
    """Return a table in which each row of words has a row of their topics below it.

    A document that is wider than the page continues in further pairs of rows.
    """
    tokens_by_document = [_build_document_cells(document, policy) for document in documents]
    cell_width = _COLUMN_GAP + max(token.width for tokens in tokens_by_document for token in tokens)
    name_widths = [estimate_width(document.name) for document in documents]
    label_width = 1 + max(len(title.split()[0]), *name_widths)
    max_column_count = max((_PAGE_WIDTH - label_width) // cell_width, 1)
    column_count = min(max_column_count, max(map(len, tokens_by_document)))

    topic_label = "" if policy.typeset_assignments else "*topic*"
    rows = [[title, *[""] * column_count]]
    for document, tokens in zip(documents, tokens_by_document, strict=True):
        document_label = _render_inline(document.name)
        for row_tokens in batched(tokens, column_count, strict=False):
            padding = [""] * (column_count - len(row_tokens))
            rows.append([document_label, *[token.word for token in row_tokens], *padding])
            rows.append([topic_label, *[token.topic for token in row_tokens], *padding])
            document_label = ""
    return _format_table(
        rows, [_align_left(label_width), *[_align_left(cell_width)] * column_count]
    )


def _build_document_cells(document: page.WordList, policy: _MathPolicy) -> list[_TokenCells]:
    """Return the cells of the tokens of `document`, between those of its prefix and suffix."""
    cells = [_build_token_cells(entry, policy) for entry in document.entries]
    if document.prefix:
        cells.insert(0, _TokenCells(document.prefix, "", 1))
    if document.suffix:
        suffix = document.suffix
        cells.append(_TokenCells(_render_inline(suffix), "", estimate_width(suffix)))
    return cells


@lru_cache(maxsize=4096)
def _build_token_cells(entry: page.WordEntry, policy: _MathPolicy) -> _TokenCells:
    """Return the word cell and the topic cell of a token, with the width of their column."""
    word_width = estimate_width(entry.word)
    if not entry.is_current:
        word_width += len("[]")  # reserved, so that every step has the same columns
    topic_width = estimate_width(entry.named_tag)
    if entry.assignment_symbol:
        topic_width += 2  # the spaces around "="
    topic = _render_assignment(entry, policy)
    return _TokenCells(_render_inline(entry.word), topic, max(word_width, topic_width))


def _render_assignment(entry: page.WordEntry, policy: _MathPolicy) -> str:
    """Return a token's topic as "$z_A = 1$" or "A: 1", or as "1" if the token has no letter."""
    topic = _render_inline(entry.tag)
    if not entry.assignment_symbol:
        return topic
    if policy.typeset_assignments:
        tex = _MATH.render_inline((entry.assignment_symbol, " = ", entry.tag))
        if _is_safe_math(tex):
            return f"${tex}$"
    if str(entry.assignment_symbol.subscript).isalpha():
        return f"{entry.assignment_symbol.subscript}:&nbsp;{topic}"
    return topic


def _render_calculation(calculation: page.Calculation, policy: _MathPolicy) -> Iterator[str]:
    """Yield each topic's equation, then the table of weights and probabilities.

    The equations come first because the probabilities need the sum of the weights. If they cannot
    be typeset, the table shows the factors instead.
    """
    if policy.typeset_formulas:
        equations = [_render_equation(row, row.formula) for row in calculation.rows if row.formula]
        if all(map(_is_safe_math, equations)):
            for equation in equations:
                yield f"$${equation}$$"
            yield _render_weight_table(calculation, include_factors=False)
            return
    yield _render_weight_table(calculation, include_factors=True)


def _render_equation(row: page.CalculationRow, formula: page.Formula) -> str:
    """Return TeX for `formula`, followed by the factors and the weight of `row`."""
    result = _MATH.render_inline((row.product, " = ", row.weight))
    return f"{_MATH.render_formula(formula)} {result}"


def _render_weight_table(calculation: page.Calculation, *, include_factors: bool) -> str:
    """Return a table of each topic's weight and probability, with their sums in the last row."""
    first_heading, second_heading, *result_headings = map(_render_inline, calculation.headings)
    factor_headings = []
    if include_factors:
        factor_headings = [f"factor {first_heading}", f"factor {second_heading}"]
    empty_factors = [""] * len(factor_headings)

    rows = [["topic", *factor_headings, *result_headings]]
    for row in calculation.rows:
        factors = empty_factors
        if include_factors and row.formula:
            factors = [
                _render_factor(row.formula.first, row.factors[0]),
                _render_factor(row.formula.second, row.factors[1]),
            ]
        results = map(_render_inline, (row.weight, row.probability))
        rows.append([_render_inline(row.label), *factors, *results])
    rows.append(["sum", *empty_factors, _render_inline(calculation.total), "1"])
    factor_delimiters = [_align_left(19)] * len(factor_headings)
    delimiters = [_align_left(7), *factor_delimiters, _align_right(8), _align_right(11)]
    return _format_table(rows, delimiters)


@lru_cache(maxsize=4096)
def _render_factor(ratio: page.Ratio, value: Inline) -> str:
    """Return a factor as plain text, such as "(1+1.000) / (3+3.000) = 0.333"."""
    return _render_inline((build_inline_fraction(ratio, plus="+"), " = ", value))


def _render_table(table: page.Table) -> Iterator[str]:
    """Yield `table`, as several tables if it is wider than the page."""
    for subtable in split_wide_table(table, _PAGE_WIDTH, _measure_cell):
        widths = measure_columns(subtable, _measure_cell)
        delimiters = [_align_left(widths[0]), *map(_align_right, widths[1:])]
        if table.kind == page.TableKind.PROSE:
            available_width = _PAGE_WIDTH - sum(widths[:-1])
            delimiters[-1] = _align_left(max(min(widths[-1], available_width), _COLUMN_GAP))
        rows = [list(map(_render_inline, row)) for row in (subtable.headings, *subtable.rows)]
        yield _format_table(rows, delimiters)


def _measure_cell(cell: Inline) -> int:
    return _COLUMN_GAP + estimate_width(cell)


def _format_table(rows: Sequence[Sequence[str]], delimiters: Sequence[str]) -> str:
    """Return a pipe table whose header is `rows[0]`. pandoc sizes the columns by `delimiters`."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], delimiters, *rows[1:]))


def _align_left(width: int) -> str:
    return ":" + "-" * width


def _align_right(width: int) -> str:
    return "-" * width + ":"


# Inline text


def _render_inline(inline: Inline) -> str:
    """Return `inline`, which must not be animated, as Markdown."""
    if is_inline_sequence(inline):
        return "".join(map(_render_inline, inline))
    match inline:
        case str():
            return inline.replace("≈", "about ")
        case Blank():
            return r"\_" * (2 + estimate_width(inline))
        case Symbol():
            tex = _MATH.render_inline(inline)
            if _is_safe_math(tex):
                return f"${tex}$"
            return _format_code_span(replace_math_characters(str(inline).replace("⁻ⁱ", "^{-i}")))
        case UserText(text, is_name=True):
            return _escape_prose(text)
        case UserText(text) | Code(text):
            return _format_code_span(text)
        case TopicText(content) | ShadedText(content):
            return _render_inline(content)
        case CurrentToken(word, _, removal_state):
            token = f"**[{_format_code_span(word.text)}]**"
            if removal_state == RemovalState.INCLUDED:
                return token
            return f"{token}&nbsp;(out)"  # ~~ needs a package that small TeX installations lack
    raise TypeError(f"inline is {inline!r}; Markdown supports only static text.")


def _escape_prose(text: str) -> str:
    """Return user text with each word that could be read as markup in a code span."""
    return " ".join(
        word if _MARKUP_FREE_WORD.fullmatch(word) else _format_code_span(word)
        for word in text.split()
    )


def _format_code_span(text: str) -> str:
    """Return `text` as a code span, which disables all markup, even GitHub's math and emoji."""
    if text.isalnum():
        return f"`{text}`"
    if "|" in text:
        # It would end a table cell, and parsers disagree on how to escape it in a code span.
        return "&#124;".join(_format_code_span(part) if part else "" for part in text.split("|"))
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    if text.strip() and (text[0] in "` " or text[-1] in "` "):
        return f"{fence} {text} {fence}"
    return f"{fence}{text}{fence}"


def _render_text_in_math(text: str) -> str:
    """Return user text for math mode, or a marker that `_is_safe_math` detects."""
    return rf"\text{{{text}}}" if _MATH_SAFE_TEXT.fullmatch(text) else _UNSAFE_TEXT_MARKER


def _is_safe_math(tex: str) -> bool:
    """Return whether `tex` is non-empty, and every Markdown parser would read it as math."""
    return bool(tex) and _UNSAFE_TEXT_MARKER not in tex and not _EMPHASIS_UNDERSCORE.search(tex)


_MATH = MathRenderer(_render_text_in_math, blank=r"[\qquad]")  # GitHub rejects \phantom
