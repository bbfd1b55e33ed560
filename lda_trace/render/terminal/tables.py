"""Tables that fit the window by wrapping or by repeating a column, never by cutting a cell."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from lda_trace.render.layout import group_columns
from lda_trace.render.terminal.lines import (
    Text,
    fill_lines,
    get_topic_style,
    join_columns,
    measure_text,
    pad_text,
    style_inline,
    wrap_text,
)
from lda_trace.report.inline import Inline, TopicText, UserText
from lda_trace.report.page import DocumentLists, Panel, Table, TopicLists, WordEntry, WordList

_GUTTER = 2
_LEAST_FOR_THE_REST = 22
_Cell = tuple[Text, Text, int]  # a word, its topic below it, and the width that they get
_MORE: _Cell = [("…", "dim")], [], 2


class _Box(NamedTuple):
    lines: list[Text]
    width: int

    def stack_above(self, other: _Box) -> _Box:
        return _Box(self.lines + other.lines, max(self.width, other.width))

    def stack_left_of(self, other: _Box, column: int) -> _Box:
        return _Box(join_columns(self.lines, other.lines, column), column + other.width)


def layout_panels(panels: Sequence[Panel], width: int) -> list[Text]:
    """Counts stand close together only where that saves lines."""
    boxes = [(panel, _build_box(panel, width)) for panel in panels]
    roomy = _arrange_panels(boxes, width).lines
    if len(panels) < 3 or len(roomy) == max(len(box.lines) for _, box in boxes):
        return roomy
    close = _arrange_panels(
        [(panel, _build_box(panel, width, gap=1)) for panel in panels], width
    ).lines
    return min(roomy, close, key=len)


def _build_box(panel: Panel, width: int, gap: int = 2) -> _Box:
    lines = _layout_panel(panel, width, gap)
    return _Box(lines, max(map(measure_text, lines)))


def _arrange_panels(panels: list[tuple[Panel, _Box]], width: int) -> _Box:
    """In the fewest lines. Each panel comes with its box at the window's full width."""

    def fit_box(space: int, panel: Panel, whole: _Box) -> _Box:
        can_wrap = not isinstance(panel.content, Table)
        return _build_box(panel, space) if can_wrap and whole.width > space else whole

    first, rest = fit_box(width, *panels[0]), panels[1:]
    if not rest:
        return first
    column = min(first.width + _GUTTER, max(width * 3 // 5, width - _LEAST_FOR_THE_REST))
    left = fit_box(column - 1, *panels[0])
    stacks = [left, *([left.stack_above(fit_box(column - 1, *rest[0]))] if rest[1:] else [])]
    choices = [
        stack.stack_left_of(right, column)
        for index, stack in enumerate(stacks)
        if stack.width < column
        and column + (right := _arrange_panels(rest[index:], width - column)).width <= width
    ]
    if not choices or len(choices[0].lines) > len(first.lines) + 2:
        gap = _Box([[]] if panels[0][0].note else [], 0)
        choices.insert(0, first.stack_above(gap).stack_above(_arrange_panels(rest, width)))
    return min(choices, key=lambda box: len(box.lines))


def _layout_panel(panel: Panel, width: int, gap: int) -> list[Text]:
    """Return the lines of a panel: its title, its note and its content."""
    lines = wrap_text(style_inline(panel.title, "bold"), width)
    if panel.note:
        lines += wrap_text(style_inline(panel.note, "dim"), width)
    match panel.content:
        case DocumentLists(documents):
            return lines + _layout_documents(documents, width)
        case TopicLists(topics):
            return lines + _layout_topics(topics, width)
        case Table():
            return lines + layout_table(panel.content, width, gap)


def _layout_documents(documents: list[WordList], width: int) -> list[Text]:
    margin = max(measure_text(style_inline(document.name)) for document in documents) + 2
    lines = []
    for document in documents:
        name = style_inline(document.name, "bold" if document.is_current else "")
        rows = _layout_token_cells(_build_document_cells(document), width - margin)
        lines += join_columns([name], rows or [style_inline(document.suffix, "dim")], margin)
    return lines


def _build_document_cells(words: WordList) -> list[_Cell]:
    """Return a cell for each token of `words`, or an empty list if it has no entries.

    A `_MORE` cell is prepended if `words.prefix` is set, and appended if `words.suffix` is set.
    """
    cells = list(map(_build_token_cell, words.entries))
    if cells and words.prefix:
        cells.insert(0, _MORE)
    return [*cells, _MORE] if cells and words.suffix else cells


@lru_cache(maxsize=4096)
def _build_token_cell(token: WordEntry) -> _Cell:
    """Return a token's styled word and topic, and the width of their column."""
    word = style_inline(token.word, get_topic_style(token.color_index))
    topic = style_inline(token.named_tag, get_topic_style(token.color_index, bold=token.is_current))
    # Space for the brackets is kept everywhere, so that no column moves from step to step.
    brackets = 2 * (bool(token.assignment_symbol) and not token.is_current)
    return (
        word,
        topic,
        max(measure_text(word) + brackets, measure_text(topic) + bool(token.assignment_symbol)) + 1,
    )


def _layout_token_cells(cells: list[_Cell], width: int) -> list[Text]:
    """Return pairs of lines, with words above topics, that wrap at `width`."""
    lines: list[Text] = []
    used = width
    for word, topic, size in cells:
        if used + size > width:
            lines += [], []
            used = 0
        lines[-2] += pad_text(word, size)
        lines[-1] += pad_text(topic, size)
        used += size
    return lines


def _layout_topics(topics: list[WordList], width: int) -> list[Text]:
    """Return the lines of each topic: its name, with its wrapped words beside it."""
    margin = max(measure_text(style_inline(topic.name)) for topic in topics) + 2
    lines = []
    for topic in topics:
        name = style_inline(topic.name, get_topic_style(topic.color_index, bold=True))
        entries = list(map(_style_topic_entry, topic.entries))
        entries += [style_inline(topic.suffix, "dim")] if topic.suffix else []
        lines += join_columns([name], fill_lines(entries, width - margin), margin)
    return lines


@lru_cache(maxsize=4096)
def _style_topic_entry(entry: WordEntry) -> Text:
    return style_inline(entry.word, get_topic_style(entry.color_index)) + style_inline(
        entry.tag, "dim"
    )


@lru_cache(maxsize=4096, typed=True)
def _style_and_measure(cell: Inline, style: str = "") -> tuple[Text, int]:
    text = style_inline(cell, style)
    return text, measure_text(text)


def layout_table(shown: Table, width: int, gap: int = 2) -> list[Text]:
    """Return the lines of a table that fits `width`, with `gap` spaces between columns."""
    rows = [[_style_and_measure(cell, "dim") for cell in shown.headings]]
    rows += (list(map(_style_and_measure, row)) for row in shown.rows)
    sizes = [max([size for _, size in column]) for column in zip(*rows, strict=True)]
    if shown.kind != "prose" and sum(sizes) + gap * len(sizes[1:]) > width:
        gap = 1
    if any(
        isinstance(each, TopicText) and isinstance(each.text, UserText) for each in shown.headings
    ):
        gap = 2  # or two names would read as one
    is_flush_left = shown.kind == "counts"
    if is_flush_left:  # so that a column keeps its place when the arrow is in another
        sizes = [max(size, len("2→1")) for size in sizes]

    def layout_row(row: list[tuple[Text, int]], columns: range) -> Text:
        line, spare = list(row[0][0]), sizes[0] - row[0][1]
        for c in columns:
            text, size = row[c]
            before, after = (0, sizes[c] - size) if is_flush_left else (sizes[c] - size, 0)
            line += (" " * (spare + gap + before), ""), *text
            spare = after
        return line

    lines: list[Text] = []
    if shown.kind == "prose":
        column = sum(size + gap for size in sizes[:-1])
        for row in rows:
            start = layout_row(row, range(1, len(row) - 1))
            lines += join_columns([start], wrap_text(row[-1][0], width - column), column)
        return lines
    padded_sizes = [sizes[0], *(size + gap for size in sizes[1:])]
    for columns in group_columns(padded_sizes, width):
        lines += [], *(layout_row(row, columns) for row in rows)
    return lines[1:]
