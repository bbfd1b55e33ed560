"""Choose the widths of a Beamer slide's content, so that its text is as large as possible.

The content is typeset at some width, and then scaled to the slide. A smaller width gives larger
text, but more lines wrap and the content gets taller. So the search starts at the minimum width,
and widens by 3% until the content is no taller than the slide's aspect ratio allows. For example,
content that is 20 em tall needs a width of about 40 em. At each width it also tries two columns.

All sizes are estimates, in em. A poor estimate loses no content, because the slide scales it.
"""

from collections.abc import Sequence
from itertools import cycle
from math import ceil
from typing import NamedTuple

from lda_trace.render.layout import estimate_width, measure_columns
from lda_trace.report import page
from lda_trace.report.inline import Blank

GUTTER_EM = 0.8  # between columns, and between panels
_CHARACTER_WIDTH_EM = 0.47
_LINE_HEIGHT_EM = 1.24
_PANEL_PADDING_EM = 0.8
_MIN_SLIDE_WIDTH_EM = 34  # or the text of a nearly empty slide would be huge
_MIN_WRAPPED_PANEL_WIDTH_EM = 14
_MAX_UNWRAPPED_DOCUMENT_WIDTH_EM = 32
_MIN_BAR_WIDTH_EM = 3
_MAX_BAR_WIDTH_EM = 14
_MAX_TABLE_ROWS = 20

_ASPECT_RATIO = 1.98  # the slide's width over its height below the title
_WIDTH_GROWTH_FACTOR = 1.03
_MIN_TWO_COLUMN_GAIN = 1.08  # the ratio of text sizes that justifies a second column
_WRAPPING_OVERHEAD = 1.1  # a wrapped line leaves some space unused at each break

type PanelGrid = list[list[float]]  # the widths of a block's panels, row by row


class SlideLayout(NamedTuple):
    """The widths, in em, at which to typeset a slide.

    Attributes:
        column_widths: One width, or one for each of the section's two block groups.
        panel_grids: The arrangement of each `Columns` block, in order.
        full_bar_width: The length of the bar for a probability of 1.
    """

    column_widths: tuple[float, ...]
    panel_grids: list[PanelGrid]
    full_bar_width: float


class _Box(NamedTuple):
    """The estimated size of a panel or of another block.

    Attributes:
        min_width: The width below which the content does not fit.
        fixed_height: The height of the content that cannot wrap.
        line_widths: The unwrapped width of each line that can wrap.
    """

    min_width: float
    fixed_height: float
    line_widths: tuple[float, ...] = ()

    @property
    def unwrapped_width(self) -> float:
        return max((self.min_width, *self.line_widths))

    def compute_height(self, width: float) -> float:
        """Return the height of the box when its lines wrap at `width`."""
        line_count = sum(
            1 if line_width <= width else ceil(_WRAPPING_OVERHEAD * line_width / width)
            for line_width in self.line_widths
        )
        return self.fixed_height + _LINE_HEIGHT_EM * line_count


type _BlockBoxes = list[_Box]  # one for each panel of a `Columns` block; else just one


class _Arrangement(NamedTuple):
    """A way to arrange the boxes of one block, and the height that results."""

    height: float
    grid: PanelGrid


def compute_slide_layout(section: page.Section) -> SlideLayout:
    """Return the layout that gives `section` the largest text on a slide."""
    block_groups = section.block_groups
    measured_groups = [list(map(_measure_block, blocks)) for blocks in block_groups]
    column_widths = _choose_column_widths(measured_groups)
    panel_grids = []
    bar_width = 0.0
    for blocks, column_width in zip(block_groups, cycle(column_widths)):
        for block in blocks:
            if isinstance(block, page.Columns):
                panel_grids.append(_arrange_boxes(_measure_block(block), column_width).grid)
            elif isinstance(block, page.Calculation):
                spare_width = column_width - _measure_calculation_text(block) - 1
                bar_width = min(max(spare_width, _MIN_BAR_WIDTH_EM), _MAX_BAR_WIDTH_EM)
    return SlideLayout(column_widths, panel_grids, bar_width)


def split_long_table(table: page.Table) -> list[page.Table]:
    """Return the parts of `table` that stand side by side. A prose table is not split."""
    if table.kind == page.TableKind.PROSE:
        return [table]
    return table.split_rows(_MAX_TABLE_ROWS)


# The search


def _choose_column_widths(groups: list[list[_BlockBoxes]]) -> tuple[float, ...]:
    """Return the width of one column or, if that makes the text larger, of two."""
    blocks = [block for group in groups for block in group]
    width = max(_MIN_SLIDE_WIDTH_EM, _get_min_width(blocks))
    while not _is_short_enough(blocks, column_width=width, slide_width=width):
        if len(groups) == 2:
            column_widths = _try_two_columns(groups, width / _MIN_TWO_COLUMN_GAIN)
            if column_widths is not None:
                return column_widths
        width *= _WIDTH_GROWTH_FACTOR
    return (round(width, 1),)


def _try_two_columns(
    groups: list[list[_BlockBoxes]], slide_width: float
) -> tuple[float, float] | None:
    """Return the widths at which the two `groups` fit side by side, or None if there are none.

    The left column gets 25% to 75% of `slide_width`, in steps of 5%.
    """
    for twentieths in range(5, 16):
        left_width = round(slide_width * twentieths / 20, 1)
        right_width = round(slide_width * (20 - twentieths) / 20, 1)
        if all(
            _get_min_width(blocks) <= width and _is_short_enough(blocks, width, slide_width)
            for blocks, width in zip(groups, (left_width, right_width), strict=True)
        ):
            return left_width, right_width
    return None


def _get_min_width(blocks: list[_BlockBoxes]) -> float:
    return max(box.min_width for boxes in blocks for box in boxes)


def _is_short_enough(blocks: list[_BlockBoxes], column_width: float, slide_width: float) -> bool:
    """Return whether a column of `blocks` fits the height of a slide of `slide_width`."""
    height = sum(_arrange_boxes(boxes, column_width).height for boxes in blocks)
    return height * _ASPECT_RATIO <= slide_width


def _arrange_boxes(boxes: Sequence[_Box], width: float) -> _Arrangement:
    """Return the shortest arrangement of `boxes` in a column of `width`.

    Either the first box has a row of its own, or all boxes share one row.
    """
    first_height = boxes[0].compute_height(width)
    if len(boxes) == 1:
        return _Arrangement(first_height, [[width]])
    lower_rows = _arrange_boxes(boxes[1:], width)
    candidates = [_Arrangement(first_height + lower_rows.height, [[width], *lower_rows.grid])]
    for box_widths in _list_row_widths(boxes, width):
        height = max(map(_Box.compute_height, boxes, box_widths, strict=True))
        candidates.append(_Arrangement(height, [box_widths]))
    return min(candidates, key=lambda candidate: candidate.height)


def _list_row_widths(boxes: Sequence[_Box], width: float) -> list[list[float]]:
    """Return candidate widths for `boxes` in one row of `width`. There are none if they overflow.

    Each box gets its minimum width. The candidates differ in how much of the spare width the first
    box gets: an amount in proportion to its content, or any number of eighths. The other boxes
    divide the remainder equally.
    """
    first_box, *other_boxes = boxes
    available_width = width - GUTTER_EM * len(other_boxes)
    spare_width = available_width - sum(box.min_width for box in boxes)
    if spare_width < 0:
        return []
    content_fraction = first_box.unwrapped_width / sum(box.unwrapped_width for box in boxes)
    proportional_extra = content_fraction * available_width - first_box.min_width
    first_extras = [min(max(proportional_extra, 0), spare_width)]
    first_extras += [spare_width * eighths / 8 for eighths in range(9)]

    candidates = []
    for first_extra in first_extras:
        other_extra = (spare_width - first_extra) / len(other_boxes)
        other_widths = [box.min_width + other_extra for box in other_boxes]
        candidates.append([first_box.min_width + first_extra, *other_widths])
    return candidates


# The size estimates


def _measure_block(block: page.Block) -> _BlockBoxes:
    """Return the estimated size of a block: one box, or one for each of its panels."""
    match block:
        case page.Columns(panels):
            return list(map(_measure_panel, panels))
        case page.Paragraph(content):
            line_width = _CHARACTER_WIDTH_EM * estimate_width(content)
            return [_Box(min_width=16, fixed_height=0.3, line_widths=(line_width,))]
        case page.Calculation(_, rows):
            is_worksheet = isinstance(block.total, Blank)
            fraction_height = 3.9 if is_worksheet else 2.9
            height = sum(fraction_height if row.formula else _LINE_HEIGHT_EM for row in rows)
            width = _measure_calculation_text(block) + _MIN_BAR_WIDTH_EM
            return [_Box(width, fixed_height=height + 1.2)]
        case page.Table():
            return [_measure_table(block)]
        case page.Formula():
            width = _CHARACTER_WIDTH_EM * _count_formula_characters(block) + 6
            return [_Box(max(24, width), fixed_height=3.6)]
        case page.ProbabilityBar():
            return [_Box(min_width=16, fixed_height=2.4)]
        case page.Plot():
            return [_Box(min_width=24, fixed_height=12)]


def _measure_calculation_text(calculation: page.Calculation) -> float:
    """Return the width of the first row of `calculation`, without its bar."""
    row = calculation.rows[0]
    assert row.formula
    character_count = _count_formula_characters(row.formula)
    character_count += estimate_width((*row.factors, row.weight, row.probability))
    return _CHARACTER_WIDTH_EM * character_count + 11.5  # operators, parentheses and gaps


def _count_formula_characters(formula: page.Formula) -> int:
    """Return the width of the subject and the two stacked fractions, in characters."""
    fraction_widths = [
        max(estimate_width(ratio.numerator), estimate_width(ratio.denominator))
        for ratio in (formula.first, formula.second)
    ]
    return estimate_width(formula.subject) + sum(fraction_widths)


def _measure_panel(panel: page.Panel) -> _Box:
    """Return the estimated size of a panel, with its title and note."""
    heading_line_count = 2 if panel.note else 1
    heading_height = _LINE_HEIGHT_EM * heading_line_count + _PANEL_PADDING_EM
    if isinstance(panel.content, page.Table):
        table_box = _measure_table(panel.content)
        heading_characters = max(estimate_width(panel.title), estimate_width(panel.note))
        width = max(table_box.min_width, _CHARACTER_WIDTH_EM * heading_characters)
        return _Box(width + _PANEL_PADDING_EM, table_box.fixed_height + heading_height)

    line_widths = tuple(map(_measure_word_list, panel.content.lists))
    is_documents = isinstance(panel.content, page.DocumentLists)
    if is_documents and max(line_widths) <= _MAX_UNWRAPPED_DOCUMENT_WIDTH_EM:
        return _Box(max(line_widths), heading_height, line_widths)
    return _Box(_MIN_WRAPPED_PANEL_WIDTH_EM, heading_height, line_widths)


def _measure_word_list(word_list: page.WordList) -> int:
    """Return the unwrapped width of a document or a topic, rounded up to a whole em."""
    label_characters = estimate_width((word_list.name, word_list.suffix)) + 3
    entry_characters = sum(map(_count_entry_characters, word_list.entries))
    return ceil(_CHARACTER_WIDTH_EM * (label_characters + entry_characters))


def _count_entry_characters(entry: page.WordEntry) -> float:
    """Return the width of a word, its tag in a smaller font, and a space, in characters."""
    character_count = estimate_width(entry.word) + 0.9 * estimate_width(entry.named_tag) + 1
    return character_count + 1 if entry.assignment_symbol else character_count


def _measure_table(table: page.Table) -> _Box:
    column_widths = measure_columns(table, estimate_width)
    subtable_width = _CHARACTER_WIDTH_EM * sum(column_widths) + 0.9 * len(column_widths)
    subtables = split_long_table(table)
    line_count = 1 + len(subtables[0].rows)
    return _Box(len(subtables) * subtable_width, _LINE_HEIGHT_EM * line_count + 0.3)
