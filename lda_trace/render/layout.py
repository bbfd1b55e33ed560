"""Layout logic that several formats share: text widths, table splitting and inline fractions."""

from collections.abc import Callable, Sequence

from lda_trace.report.inline import (
    Blank,
    Code,
    CountedTokens,
    CurrentToken,
    FormulaCount,
    FrameVariants,
    Inline,
    Reveal,
    ShadedText,
    Symbol,
    TopicText,
    UserText,
    is_inline_sequence,
)
from lda_trace.report.page import Ratio, Table, TableKind

_FIRST_WIDE_CHARACTER = "\u2e80"  # East Asian scripts start here
_SHORT_BLANK_WIDTH = 3
_LONG_BLANK_WIDTH = 24


def estimate_width(inline: Inline) -> int:
    """Return the approximate width of `inline` in characters, without measuring any font.

    An East Asian character counts as two. Animated text counts at its widest frame.
    """
    if is_inline_sequence(inline):
        return sum(map(estimate_width, inline))
    match inline:
        case str():
            if inline.isascii():
                return len(inline)
            return sum(2 if character >= _FIRST_WIDE_CHARACTER else 1 for character in inline)
        case Symbol(letters, subscript, superscript, rest):
            script_width = max(estimate_width(subscript), estimate_width(superscript))
            return len(letters) + script_width + estimate_width(rest or "")
        case Blank():
            return _LONG_BLANK_WIDTH if inline.is_long else _SHORT_BLANK_WIDTH
        case CurrentToken(word):
            return estimate_width(word) + len("[]")
        case Reveal(_, content) | CountedTokens(content):
            return estimate_width(content)
        case FrameVariants(before, during, after):
            return max(estimate_width(before), estimate_width(during), estimate_width(after))
        case UserText() | Code() | TopicText() | ShadedText() | FormulaCount():
            return estimate_width(inline.text)
    raise TypeError(f"inline is {inline!r}; expected an Inline.")


def measure_columns(table: Table, measure_cell: Callable[[Inline], int]) -> list[int]:
    """Return the width of the widest cell in each column of `table`, headings included."""
    columns = zip(table.headings, *table.rows, strict=True)
    return [max(map(measure_cell, column)) for column in columns]


def group_columns(column_widths: Sequence[int], max_width: int) -> list[range]:
    """Return groups of column indexes (from 0), such that each fits beside column 0.

    Column 0 holds the row labels, which every group repeats, so it is in no group. A column that
    is too wide on its own still gets a group.

    For example, the widths [4, 3, 3, 3] and a `max_width` of 10 give [range(1, 3), range(3, 4)].
    """
    groups = []
    start = 1
    for stop in range(2, len(column_widths) + 1):
        width_with_next_column = column_widths[0] + sum(column_widths[start : stop + 1])
        if stop == len(column_widths) or width_with_next_column > max_width:
            groups.append(range(start, stop))
            start = stop
    return groups


def split_wide_table(
    table: Table, max_width: int, measure_cell: Callable[[Inline], int]
) -> list[Table]:
    """Return `table` split by columns into tables that fit `max_width`.

    Each table repeats the first column. A prose table is not split, because its text can wrap.
    """
    if table.kind == TableKind.PROSE:
        return [table]
    tables = []
    for group in group_columns(measure_columns(table, measure_cell), max_width):
        headings, *rows = (
            [row[0], *row[group.start : group.stop]] for row in (table.headings, *table.rows)
        )
        tables.append(Table(headings, rows, table.kind))
    return tables


def replace_corner_heading(table: Table, heading: Inline) -> Table:
    """Return `table` with `heading` in its top left cell.

    A panel's title goes there in printed formats, so that no page break separates the two.
    """
    return table._replace(headings=[heading, *table.headings[1:]])


def build_inline_fraction(ratio: Ratio, *, plus: str = " + ", slash: str = " / ") -> Inline:
    """Return `ratio` on one line, as in "(1 + 0.5) / (3 + 1.0)", with the given operators."""
    numerator = "(", ratio.n, plus, ratio.prior, ")"
    if ratio.total:
        return numerator, slash, "(", ratio.total, plus, ratio.prior_total, ")"
    if ratio.prior_total:
        return numerator, slash, "(", ratio.prior_total, ")"
    return numerator
