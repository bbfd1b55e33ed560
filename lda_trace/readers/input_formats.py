"""Determine the format of an input, and reject content that is clearly in another format.

Any file can be read as text, so a table or a file of counts with the wrong suffix would silently
become a meaningless corpus. `reject_other_format` recognizes such files and names the fix.
"""

import csv
import re
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lda_trace.errors import InputError
from lda_trace.readers.filesystem import iter_lines
from lda_trace.readers.values import is_number, parse_number
from lda_trace.text_utils import join_items, quote_value


class InputFormat(StrEnum):
    """The format of an input. The values are those of `--read-as`."""

    YAML = "yaml"  # a problem file, which may also be JSON
    TEXT = "text"  # a file with one document on each line, or a directory of .txt files
    CSV = "csv"
    TSV = "tsv"
    LDAC = "ldac"
    UCI = "uci"
    MALLET = "mallet"


TABLE_FORMATS = InputFormat.CSV, InputFormat.TSV
BAG_OF_WORDS_FORMATS = InputFormat.LDAC, InputFormat.UCI

_FORMAT_BY_SUFFIX = {
    ".txt": InputFormat.TEXT,
    ".csv": InputFormat.CSV,
    ".tsv": InputFormat.TSV,
    ".ldac": InputFormat.LDAC,
    ".lda-c": InputFormat.LDAC,
    ".gz": InputFormat.MALLET,
}
_UCI_FILE_NAME = re.compile(r"(?i)docword\b.*\.txt(\.gz)?")
# The gzip signature, or MALLET's header after an optional byte-order mark.
_MALLET_STATE_START = re.compile(rb"\x1f\x8b|(\xef\xbb\xbf)?#doc \w+ pos typeindex")

_LDAC_LINE = re.compile(r"\s*+(\d++(?!:)\s*+)?+(\d++:\d++(\.\d++)?+\s*+)*+")
_UCI_START = re.compile(r"\s*(\d+[ \t]*\n\s*){3}\d+[ \t]+\d+[ \t]+\d\S*[ \t]*(\n|\Z)")
# `documents:` followed by a list, or `topics:` followed by a list or a number, in YAML or JSON.
_PROBLEM_KEY = re.compile(
    r"""(?imx) (?:^[ ]*+|[{,][ ]*+(?=")) "?
    (?: documents"?[ ]*:(?:\s|\#.*)*+[-\[] | topics"?[ ]*:[ ]*(?:\[|\d+[ ]*(?:\#|$)) )"""
)
_FIELD_SEPARATOR = re.compile(r"[\s,;]+")
_CSV_HEADER = re.compile(r'(?:""|"?\w[\w .-]*"?)?(?:(?P<separator>[,;])"?\w[\w .-]*"?)+\n')
_JSON_OBJECT = re.compile(r'\s*\{\s*"[^"]+"\s*:.*\}\s*')

# Detection examines only a sample, so that its cost does not grow with the file.
_MAX_SAMPLED_CHARACTERS = 2**16
_MAX_SAMPLED_LINES = 1000
_MAX_SAMPLED_ROWS = 100
_MAX_SAMPLED_COLUMNS = 1000
_MAX_SAMPLED_HEADER_CHARACTERS = 2000
_MAX_SAMPLED_LINE_CHARACTERS = 9999

_READ_AS_FIX = "To read it in that format, add --read-as {}."
_CONVERT_TO_UCI_FIX = (
    "Write the numbers of documents, words and triples on three lines above the triples, with "
    "documents and words numbered from 1, and add --read-as uci --vocabulary FILE."
)
_CONVERT_TO_LDAC_FIX = (
    "Write each row as id:count pairs, with words numbered from 0 (4 0 3 becomes 0:4 2:3), and "
    "add --read-as ldac --vocabulary FILE."
)


def detect_input_format(path: Path, read_as: object) -> InputFormat:
    """Return the format that `read_as` names or, if it is None, the format that `path` implies.

    The file's name and first bytes are used. The default is a problem file.
    """
    if read_as is not None:
        return _parse_read_as(read_as, path)
    if path.is_dir():
        return InputFormat.TEXT
    if _UCI_FILE_NAME.fullmatch(path.name):
        return InputFormat.UCI
    if path.is_file():  # reading from a pipe would consume its first bytes
        with path.open("rb") as file:
            if _MALLET_STATE_START.match(file.read(40)):
                return InputFormat.MALLET
    return _FORMAT_BY_SUFFIX.get(path.suffix.lower(), InputFormat.YAML)


def _parse_read_as(read_as: object, path: Path) -> InputFormat:
    """Return the format that `--read-as` names. Raise InputError if `path` cannot have it."""
    name = str(read_as).lower()
    if name not in InputFormat:
        raise InputError(
            f"--read-as is {quote_value(read_as)}; it must be {join_items(InputFormat, 'or')}."
        )
    if path.is_dir() and name != InputFormat.TEXT:
        raise InputError(
            f"--read-as is {name}, but a directory can only be read as text. "
            "Give a file, or remove --read-as."
        )
    return InputFormat(name)


class _FormatGuess(NamedTuple):
    """A `description` of the format that content appears to have, and the `fix` for reading it."""

    description: str
    fix: str


def reject_other_format(text: str, assumed_format: InputFormat) -> None:
    """Raise InputError if `text` is clearly not in `assumed_format`, which is TEXT or YAML."""
    guess = _guess_data_format(text)
    alternative = ""
    if assumed_format == InputFormat.TEXT:
        alternative = " If it is prose, add --read-as text."
        if _is_problem_file(text):
            fix = "Rename it to end in .yaml, or add --read-as yaml."
            guess = _FormatGuess("a problem file", fix)
    if guess:
        raise InputError(f"This looks like {guess.description}. {guess.fix}{alternative}")


def _is_problem_file(text: str) -> bool:
    """Return whether the start of `text` has `documents` or `topics` as a YAML or JSON key."""
    sample = text[:_MAX_SAMPLED_CHARACTERS]
    first_lines = sample.split("\n", 2)[:2]
    is_json_lines = len(first_lines) == 2 and all(map(_JSON_OBJECT.fullmatch, first_lines))
    return not is_json_lines and bool(_PROBLEM_KEY.search(sample))


def _guess_data_format(text: str) -> _FormatGuess | None:
    """Return the format of counts or of a table that `text` appears to have, or None."""
    sampled_lines = list(islice(iter_lines(text), _MAX_SAMPLED_LINES))
    lines = [line for line in sampled_lines if line.strip()]
    if text.startswith("#doc source pos typeindex"):  # `detect_input_format` needs UTF-8
        return _FormatGuess("a MALLET state", "Save the file as UTF-8.")
    if text.startswith("%%MatrixMarket"):
        return _FormatGuess("Matrix Market counts", _CONVERT_TO_UCI_FIX)
    if lines and all(map(_JSON_OBJECT.fullmatch, lines)):
        fix = "Write its texts as a .txt file, with one on each line, or as a .csv file."
        return _FormatGuess("JSON Lines", fix)
    if any(":" in line for line in lines) and all(map(_LDAC_LINE.fullmatch, lines)):
        fix = _READ_AS_FIX.format("ldac --vocabulary FILE")
        return _FormatGuess("LDA-C, with id:count pairs", fix)
    if _UCI_START.match(text):
        return _FormatGuess("UCI's bag of words", _READ_AS_FIX.format("uci --vocabulary FILE"))
    if len(lines) < 2:
        return None
    return _detect_count_table(lines) or _detect_tsv(lines) or _detect_csv(lines[0], sampled_lines)


def _detect_count_table(lines: list[str]) -> _FormatGuess | None:
    """Return a guess if `lines` are rows of counts, or else None.

    The first of three or more lines may be a header, and the first field of a row may be a label.
    """
    if len(lines) > 2:
        lines = lines[1:]
    rows = [
        _FIELD_SEPARATOR.split(line.strip(), _MAX_SAMPLED_COLUMNS)
        for line in lines[:_MAX_SAMPLED_ROWS]
    ]
    column_count = len(rows[0])
    if column_count < 2 or any(len(row) != column_count for row in rows):
        return None
    if column_count == 3 and all(map(_is_count_triple, rows)):
        return _FormatGuess("count triples (document, word, count)", _CONVERT_TO_UCI_FIX)
    first_count_index = 1 if column_count > 3 else 0
    fields = (field for row in rows for field in row[first_count_index:_MAX_SAMPLED_COLUMNS])
    if all(map(is_number, fields)):
        return _FormatGuess("a document-term matrix of counts", _CONVERT_TO_LDAC_FIX)
    return None


def _is_count_triple(fields: list[str]) -> bool:
    """Return whether `fields` are a document number, a word or its number, and a count above 0."""
    document, _, count = fields
    return is_number(document) and is_number(count) and parse_number(count, ()) > 0


def _detect_tsv(lines: list[str]) -> _FormatGuess | None:
    """Return a guess if `lines` have equal numbers of tabs, which are not mere indentation."""
    rows = lines[1:] if len(lines) > 3 else lines  # the first line may be a title
    tab_counts = {row.count("\t") for row in rows}
    lines_with_inner_tab = [line for line in lines if "\t" in line.strip()]
    if len(tab_counts) > 1 or len(lines_with_inner_tab) <= len(lines) / 2:
        return None
    column_count = tab_counts.pop() + 1
    fix = _READ_AS_FIX.format(f"tsv --text-column {column_count}")
    return _FormatGuess(f"{column_count} tab-separated columns", fix)


def _detect_csv(header_line: str, lines: list[str]) -> _FormatGuess | None:
    """Return a guess if `header_line` is a CSV header and `lines` parse to rows of equal width."""
    header = _CSV_HEADER.fullmatch(header_line[:_MAX_SAMPLED_HEADER_CHARACTERS])
    if not header:
        return None
    truncated_lines = (line[:_MAX_SAMPLED_LINE_CHARACTERS] for line in lines)
    rows = csv.reader(truncated_lines, delimiter=header["separator"])
    try:
        widths = {len(row) for row in islice(rows, _MAX_SAMPLED_ROWS) if row}
    except csv.Error:
        return None
    if len(widths) != 1:
        return None
    return _FormatGuess("a table with headings", _READ_AS_FIX.format("csv --text-column HEADING"))
