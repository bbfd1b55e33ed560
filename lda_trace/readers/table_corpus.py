"""Read the texts and the names of documents from columns of a CSV or TSV table.

Tables saved by spreadsheets may have title rows above the header, blank rows, and any of several
separators. The user selects a column by its heading or, in a table with no header, by its number.
Column numbers count from 1 throughout this module.
"""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import dropwhile, islice, pairwise
from statistics import mode
from typing import NamedTuple

from lda_trace import limits
from lda_trace.errors import InputError, emit_notice
from lda_trace.readers.filesystem import iter_lines
from lda_trace.readers.input_formats import InputFormat
from lda_trace.text_utils import pluralize_count, quote_value, truncate_items

_MAX_SAMPLED_ROWS = 100  # for detecting the separator, the width and the header
_MAX_LISTED_HEADINGS = 30
_MAX_LISTED_LINES = 6
_EXCEL_SEPARATOR_LINE = re.compile(r'(?i)\A"?sep=([,;\t|])"?(?=\n)')
_QUOTE_CELL_FIX = "Put a cell that contains the separator or a line break in quotes."
_READ_AS_CSV_FIX = "If a quoted cell contains a tab or a line break, add --read-as csv."
# What R, pandas, databases and spreadsheets write for a missing value or a failed formula.
_MISSING_VALUE = re.compile(
    r"NA|<NA>|N/A|n/a|NaN|nan|NULL|null|\\N|#N/A|#(?:NAME\?|(?:VALUE|REF|NUM|NULL|DIV/0)!)"
)
_QUOTED_CELL = re.compile(r'"((?:[^"]|""|(?<=\\)")*)"')
_ESCAPED_QUOTE = re.compile(r'["\\]"')  # R's write.table escapes with a backslash
_TOTAL_LABEL = re.compile(r"(?i)(?:grand )?totals?:?|sum:?")


class _TableRow(NamedTuple):
    """The `cells` of a non-blank row, and the `line` on which it starts, counted from 1."""

    line: int
    cells: list[str]

    @property
    def nonblank_cell_count(self) -> int:
        return len([cell for cell in self.cells if cell.strip()])

    @property
    def has_unclosed_quote(self) -> bool:
        """Whether the last cell opens a quote and does not close it."""
        return self.cells[-1].startswith('"') and self.cells[-1].count('"') % 2 == 1


def read_table_columns(
    text: str, table_format: InputFormat, text_column: object, name_column: object
) -> tuple[list[str], list[str]]:
    """Return the text of each document, and the names, which are [] if `name_column` is None.

    Args:
        text: The contents of the file.
        table_format: CSV or TSV.
        text_column, name_column: A heading or a column number. `text_column` is required.
    """
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CORPUS_BYTES))
    limits.check_document_count(text.count("\n"))
    selectors = [str(column).strip() for column in (text_column, name_column) if column is not None]
    body = _EXCEL_SEPARATOR_LINE.sub("", text)
    if table_format == InputFormat.TSV:
        separator = "\t"
        rows = _parse_tsv_rows(body)
    else:
        separator = _detect_separator(text, selectors)
        body = _strip_spaces_after_quoted_cells(body, separator)
        rows = list(_iter_rows(body, separator, has_quoting=True))
    if not rows:
        raise InputError("The table is empty. Give a file with a document in each row.")
    if text_column is None:
        raise InputError(
            "--text-column is required, to select the column with the text. "
            f"{_describe_columns(_find_header_row(rows))}"
        )

    # `mode` resolves a tie by order, so reverse the rows to prefer data rows to a title.
    width = mode(len(row.cells) for row in reversed(rows[:_MAX_SAMPLED_ROWS]))
    headings = [selector for selector in selectors if not _is_column_number(selector, width)]
    if headings:
        header = _find_header_row(rows, "" if headings[0].isdecimal() else headings[0])
        width = len(header.cells)
        column_numbers = [
            _find_column(header, selector) if selector in headings else int(selector)
            for selector in selectors
        ]
        rows = _select_rows_below_header(rows, header)
    else:
        column_numbers = [int(selector) for selector in selectors]
        if separator != "\t":
            _check_split_sentences(body, rows, separator, column_numbers)
        rows = _skip_title_rows(rows, column_numbers[0], width)
    _check_row_widths(rows, width, max(column_numbers), table_format)
    if not headings:
        _report_first_document(rows[0], column_numbers)

    texts = [_parse_text_cell(row.cells[column_numbers[0] - 1]) for row in rows]
    _report_suspect_rows(rows, texts)
    if name_column is None:
        return texts, []
    names = [row.cells[column_numbers[1] - 1] for row in rows]
    if table_format == InputFormat.TSV:
        names = [_unquote_cell(name) for name in names]
    return texts, names


# Splitting the text into rows and cells


def _detect_separator(text: str, selectors: list[str]) -> str:
    """Return the separator that Excel's `sep=` line states, or else the one that fits best."""
    stated_separator = _EXCEL_SEPARATOR_LINE.match(text)
    if stated_separator:
        return stated_separator[1]
    headings = [selector for selector in selectors if not selector.isdecimal()]
    return max(",;\t", key=lambda separator: _score_separator(text, separator, headings))


def _score_separator(text: str, separator: str, headings: list[str]) -> tuple[bool, bool, int]:
    """Return a sort key for how well `separator` splits the first rows of `text`.

    In order of importance: a row has one of the `headings`; no row is wider than that header; and
    the largest number of rows that have the same width, of two cells or more.
    """
    all_rows = _iter_rows(text, separator, has_quoting=True, strict=False)
    rows = list(islice(all_rows, _MAX_SAMPLED_ROWS))
    header_widths = [
        len(row.cells) for row in rows for heading in headings if _match_heading(row, heading)
    ]
    row_count_by_width = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    has_header = bool(header_widths)
    is_header_widest = has_header and max(row_count_by_width, default=1) <= max(header_widths)
    return has_header, is_header_widest, max(row_count_by_width.values(), default=0)


def _strip_spaces_after_quoted_cells(text: str, separator: str) -> str:
    """Return `text` without spaces between a closing quote and the end of its cell.

    The `csv` module would reject them.
    """
    return re.sub(f'("[^"]*")(?: +(?=[{separator}\\n]|$))?', r"\1", text)


def _iter_rows(
    text: str, separator: str, *, has_quoting: bool, strict: bool = True
) -> Iterator[_TableRow]:
    """Yield the non-blank rows of `text`. If `strict`, a misplaced quote raises InputError."""
    reader = csv.reader(
        iter_lines(text),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if has_quoting else csv.QUOTE_NONE,
        strict=strict,
        skipinitialspace=True,
    )
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield _TableRow(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            "A quote in this row is not closed at the end of its cell. "
            'Close it, and write a quote inside a cell as "".',
            line=line,
        ) from None


def _parse_tsv_rows(text: str) -> list[_TableRow]:
    """Return the rows of TSV `text`, in which quotes are ordinary characters.

    An unclosed quote next to a short row is an error, since it indicates a cell with a line break.
    """
    rows = list(_iter_rows(text, "\t", has_quoting=False))
    widths = [len(row.cells) for row in rows]
    if len(set(widths[1:])) == 1 and widths[0] > 1 and widths[1] == widths[0] + 1:
        rows[0].cells.insert(0, "")  # R writes no heading for its column of row names
    max_width = max(widths, default=0)
    for row, next_row in pairwise(rows):
        if row.has_unclosed_quote and min(len(row.cells), len(next_row.cells)) < max_width:
            raise InputError(
                f"A cell seems to continue on the next line. {_READ_AS_CSV_FIX}", line=row.line
            )
    return rows


def _parse_text_cell(cell: str) -> str:
    """Return the text of `cell`, which is empty for a missing value."""
    text = cell.strip()
    return "" if _MISSING_VALUE.fullmatch(text) else text


def _unquote_cell(cell: str) -> str:
    """Return a TSV cell without its enclosing quotes, if it has any, and with quotes unescaped."""
    match = _QUOTED_CELL.fullmatch(cell.strip())
    return _ESCAPED_QUOTE.sub('"', match[1]) if match else cell


# Finding the header, the columns and the data rows


def _is_column_number(selector: str, width: int) -> bool:
    """Return whether `selector` is from 1 to `width`. Any other number is taken as a heading."""
    return bool(re.fullmatch(r"\d{1,9}", selector)) and 1 <= int(selector) <= width


def _find_header_row(rows: list[_TableRow], heading: str = "") -> _TableRow:
    """Return the first row that has `heading` or, if there is none, the first row.

    A row with several non-blank cells is preferred, because a title row may equal `heading`.
    """
    candidates = rows[:_MAX_SAMPLED_ROWS]
    if heading:
        candidates = [row for row in candidates if _match_heading(row, heading)] or candidates
    for row in candidates:
        if row.nonblank_cell_count > 1:
            return row
    return candidates[0]


def _match_heading(row: _TableRow, heading: str) -> list[int]:
    """Return the numbers of the columns in which `row` has `heading`."""
    normalized_heading = _normalize_heading(heading)
    return [
        number
        for number, cell in enumerate(row.cells, 1)
        if _normalize_heading(cell) == normalized_heading
    ]


def _normalize_heading(text: str) -> str:
    """Return `text` without differences of letter case, spacing and enclosing quotes."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().strip().strip('"').split())


def _find_column(header: _TableRow, heading: str) -> int:
    """Return the number of the only column with `heading`, or raise InputError."""
    numbers = _match_heading(header, heading)
    if not numbers:
        raise InputError(f"There is no column {quote_value(heading)}. {_describe_columns(header)}")
    if len(numbers) > 1:
        raise InputError(
            f"Two columns have the heading {quote_value(heading)}. Rename one.", line=header.line
        )
    return numbers[0]


def _describe_columns(header: _TableRow) -> str:
    """Return the part of an error message that lists the valid values of a column option."""
    headings = [quote_value(" ".join(cell.split())) for cell in header.cells]
    numbers = f"a number from 1 to {len(headings)}" if len(headings) > 1 else "1"
    return (
        f"The first row has {truncate_items(headings, _MAX_LISTED_HEADINGS)}. "
        f"Give one of those or, if they are not headings, {numbers}."
    )


def _select_rows_below_header(rows: list[_TableRow], header: _TableRow) -> list[_TableRow]:
    """Return the rows after `header`, without the copies of it that concatenated files have."""
    data_rows = rows[rows.index(header) + 1 :]
    if len(header.cells) == 1:  # a document may consist of the same word as the heading
        return data_rows
    return [row for row in data_rows if row.cells != header.cells]


def _skip_title_rows(rows: list[_TableRow], text_column: int, width: int) -> list[_TableRow]:
    """Return the `rows` of a table with no header, without leading titles unless all are titles."""

    def is_title(row: _TableRow) -> bool:
        has_only_first_cell = row.nonblank_cell_count == 1 and bool(row.cells[0].strip())
        # If the text is in the first column, a full-width row is a document with blank other cells.
        return has_only_first_cell and (text_column > 1 or len(row.cells) < width)

    return list(dropwhile(is_title, rows)) or rows


# Errors and warnings for tables that would be misread


def _check_row_widths(
    rows: list[_TableRow], width: int, min_width: int, table_format: InputFormat
) -> None:
    """Raise InputError if a row lacks a selected column, or has text beyond `width` cells.

    Such a row would silently lose a part of its text.
    """
    for row in rows:
        if len(row.cells) < min_width or any(map(str.strip, row.cells[width:])):
            fix = _READ_AS_CSV_FIX if table_format == InputFormat.TSV else _QUOTE_CELL_FIX
            raise InputError(
                f"This row has {pluralize_count(len(row.cells), 'cell')}, but the table has "
                f"{pluralize_count(width, 'column')}. {fix}",
                line=row.line,
            )


def _check_split_sentences(
    text: str, rows: list[_TableRow], separator: str, column_numbers: list[int]
) -> None:
    """Raise InputError if `separator` looks like punctuation in the text column.

    That is when a space follows the separator after an unquoted text, but not the one before it.
    `column_numbers` has the text column, then any name column.
    """
    text_column = column_numbers[0]
    if max(column_numbers) > text_column:
        return
    lines = text.split("\n")
    preceding_separator = separator if text_column > 1 else ""
    for row in rows:
        if len(row.cells) <= text_column:
            continue
        text_cell, next_cell = row.cells[text_column - 1], row.cells[text_column]
        if not text_cell.strip() or not next_cell.strip():
            continue
        if f"{preceding_separator}{text_cell}{separator} " in lines[row.line - 1]:
            raise InputError(
                f"The {quote_value(separator)} before {quote_value(next_cell)} ends column "
                f"{text_column}, so the rest of the line would be dropped. If each line is one "
                "text, use --read-as text instead of --text-column. Otherwise, put each text in "
                "quotes, or add a row of headings.",
                line=row.line,
            )


def _report_first_document(row: _TableRow, column_numbers: list[int]) -> None:
    """Warn that `row` is read as a document, since column numbers do not rule out a header."""
    text = quote_value(" ".join(row.cells[column_numbers[0] - 1].split()))
    message = f"The first document is on line {row.line}. "
    message += f"If {text} is a heading, give it as --text-column."
    unread_cells = [cell for cell in row.cells[max(column_numbers) :] if cell.strip()]
    if unread_cells:
        message += f" Later columns, such as {quote_value(unread_cells[0])}, are not read."
    emit_notice(message)


def _report_suspect_rows(rows: list[_TableRow], texts: list[str]) -> None:
    """Warn about rows that are read as documents but have no text or look like a total."""
    empty_lines = [str(row.line) for row, text in zip(rows, texts, strict=True) if not text]
    if empty_lines:
        label = "line" if len(empty_lines) == 1 else "lines"
        emit_notice(
            f"The text is missing on {label} {truncate_items(empty_lines, _MAX_LISTED_LINES)}. "
            "Each such row is an empty document. Delete any that is a total or a footer."
        )
    if rows and texts[-1] and _TOTAL_LABEL.fullmatch(rows[-1].cells[0].strip()):
        emit_notice(f"Line {rows[-1].line} is read as a document. If it is a total, delete it.")
