"""Render rows as CSV, escaped so that a spreadsheet treats user text as text."""

import csv
import re
from collections.abc import Mapping, Sequence
from io import StringIO

from lda_trace.text_utils import escape_control_characters

# The positions at which a spreadsheet would start a formula. Some spreadsheets split a cell at a
# semicolon even if the cell is quoted.
_FORMULA_START = re.compile(r"(^|;)(?=[\s\"]*[=+\-@＝＋－＠])")
# Text that a spreadsheet would convert to a number, a date or a boolean.
_CONVERTIBLE_TEXT = re.compile(r"(?i)[\d\s.,:/%e-]+|true|false")


def render_csv(rows: Sequence[Mapping[str, object]], columns: Sequence[str]) -> str:
    """Return `rows` as CSV, after the byte-order mark by which a spreadsheet detects UTF-8.

    Args:
        rows: The values of each row, by column name.
        columns: The column names, in output order. They form the header row.
    """
    buffer = StringIO()
    buffer.write("\ufeff")
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(columns)
    for row in rows:
        writer.writerow(_format_cell(row[column]) for column in columns)
    return buffer.getvalue()


def _format_cell(value: object) -> str:
    """Return the text of a cell, with an apostrophe before a string that would be evaluated."""
    if value is None:
        return ""
    if not isinstance(value, str):
        return str(value).lower()  # True becomes "true"
    text = escape_control_characters(value)
    if _CONVERTIBLE_TEXT.fullmatch(text):
        return f"'{text}"
    return _FORMULA_START.sub(r"\1'", text)
