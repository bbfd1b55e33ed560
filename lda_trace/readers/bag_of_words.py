"""Read corpora that are given as counts of word IDs: the LDA-C format and UCI's docword format.

Both need a separate vocabulary. With the vocabulary (kite, wind), the document "kite kite wind" is:

    LDA-C           UCI
    2 0:2 1:1       1           the number of documents
                    2           the number of words
                    2           the number of triples
                    1 1 2       document, word, count
                    1 2 1
"""

import re
import unicodedata
from collections import Counter
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lda_trace import limits
from lda_trace.errors import InputError, attach_error_path, emit_notice
from lda_trace.model.corpus import Corpus
from lda_trace.readers.filesystem import find_line_number, read_text
from lda_trace.readers.values import parse_list
from lda_trace.text_utils import pluralize_count, quote_value

# Numbers are read as floats, because an integer type would overflow on a very large count.
type FloatArray = NDArray[np.float64]

# gensim writes 2.0, NumPy 2.000e+00 and R 1e+05.
_NUMBER = r"\d++(?:\.\d*+)?+(?:[eE][+-]?\d{1,2}+)?+(?![\d.])"
_INVALID_LDAC_LINE = re.compile(
    rf"(?m)^(?![ \t]*(\d++(?!:)[ \t]*+)?+(\d++:{_NUMBER}[ \t]*+)*+$)", re.ASCII
)
_LDAC_PAIR_COUNT = re.compile(r"(?m)^[ \t]*\d++(?!:)")
_UCI_HEADER = re.compile(r"\s*(\d{1,18})[ \t]*\n\s*(\d{1,18})[ \t]*\n\s*(\d{1,18})[ \t]*(?:\n|\Z)")
_UCI_HEADER_LINE_COUNT = 3
_INVALID_UCI_LINE = re.compile(rf"(?m)^(?![ \t]*+(?:(?:{_NUMBER}[ \t]*+){{3}})?$)", re.ASCII)
_GENSIM_HEADER = re.compile(r"(?:\d[\d ]{19} *\n){3}")  # each number is padded to 20 characters
_GENSIM_PLACEHOLDER = "---"  # in a vocabulary file, for an ID that has no word
# A word with a number before or after it, such as an ID or a frequency.
_NUMBERED_WORD = re.compile(r'"?\d+"?[\s,;:]+\S.*|.*\S[\s,;:]\d+')


def read_vocabulary(path_or_words: object) -> tuple[str, ...]:
    """Return the words in order of their IDs, from a list or a file with one word on each line."""
    if path_or_words is None:
        raise InputError(
            "This file has only word IDs. Add --vocabulary FILE, with one word on each line."
        )
    if not isinstance(path_or_words, str | PathLike):
        entries = parse_list(path_or_words, ("vocabulary",), '["kite", "wind"]')
        return _build_vocabulary([_normalize_word(entry) for entry in entries])
    path = Path(path_or_words)
    with attach_error_path(path):
        lines = read_text(path, limits.MAX_YAML_BYTES).rstrip().split("\n")
        words = [_normalize_word(line) for line in lines]
        _check_single_column(words)
        return _build_vocabulary(words)


def _normalize_word(entry: object) -> str:
    return unicodedata.normalize("NFC", str(entry).strip())


def _check_single_column(lines: list[str]) -> None:
    """Raise InputError if all `lines` below the first, which may be a header, have two columns."""
    rows = lines[1:]
    if len(rows) > 1 and all("\t" in row or _NUMBERED_WORD.fullmatch(row) for row in rows):
        raise InputError(
            f"{quote_value(rows[0])} has more than one column. A vocabulary file must have only a "
            "word on each line, in the order of the word IDs, and no header.",
            line=2,
        )


def _build_vocabulary(words: list[str]) -> tuple[str, ...]:
    """Return `words` with gensim's placeholders made distinct, and reject blanks and duplicates."""
    if words.count(_GENSIM_PLACEHOLDER) > 1:
        words = [
            f"(unnamed word {word_id})" if word == _GENSIM_PLACEHOLDER else word
            for word_id, word in enumerate(words)
        ]
    occurrences = Counter(words)
    fix = "Each line of the vocabulary must have one distinct word."
    for line, word in enumerate(words, 1):
        if not word:
            raise InputError(f"This line is empty. {fix}", line=line)
        if occurrences[word] > 1:
            raise InputError(f"{quote_value(word)} is listed more than once. {fix}", line=line)
    return tuple(words)


def parse_ldac(text: str, vocabulary: tuple[str, ...], topic_count: int) -> Corpus:
    """Return the corpus in LDA-C `text`. `topic_count` is only used to check the size limit.

    Each non-blank line is a document: an optional number of pairs, then `id:count` pairs, with word
    IDs from 0.
    """
    limits.check_token_count(text.count(":"))
    _check_line_syntax(text, _INVALID_LDAC_LINE, "2 0:5 7:1, with whole numbers")
    lines = _list_nonblank_lines(text)
    limits.check_table_size(len(lines), topic_count)
    pair_counts = [line.count(":") for _, line in lines]
    for (line_number, line), pair_count in zip(lines, pair_counts, strict=True):
        first_field = line.split(maxsplit=1)[0]
        if ":" not in first_field and float(first_field) != pair_count:
            raise InputError(
                f"This line declares {first_field[:20]} id:count pairs, but has {pair_count}. "
                "It may be truncated.",
                line=line_number,
            )

    pairs = _parse_floats(_LDAC_PAIR_COUNT.sub("", text).replace(":", " ")).reshape(-1, 2)
    word_ids, counts = pairs.T
    doc_ids = np.repeat(np.arange(len(lines)), pair_counts)
    is_unknown = word_ids >= len(vocabulary)
    if is_unknown.any():
        index = int(is_unknown.argmax())
        line_number, _ = lines[doc_ids[index]]
        raise _make_word_id_error(word_ids[index], len(vocabulary), first_id=0, line=line_number)
    is_fractional = counts != np.floor(counts)
    if is_fractional.any():
        index = int(is_fractional.argmax())
        line_number, _ = lines[doc_ids[index]]
        raise _make_fraction_error(counts[index], line_number)

    if len(word_ids) and word_ids.max() == len(vocabulary) - 2:
        emit_notice(
            f"The last word of the vocabulary, {quote_value(vocabulary[-1])}, is unused. If "
            f"{quote_value(vocabulary[0])} is a header, remove it: it shifts every word by one."
        )
    return _expand_counts(doc_ids, word_ids, counts, len(lines), vocabulary)


def parse_uci(text: str, vocabulary: tuple[str, ...], topic_count: int) -> Corpus:
    """Return the corpus in UCI `text`. `topic_count` is only used to check the size limit.

    The triples after the header may be in any order, and number documents and words from 1.
    """
    header = _UCI_HEADER.match(text)
    if not header:
        raise InputError(
            "A UCI file must start with three lines of one number each. "
            "Add the numbers of documents, words and counts.",
            line=1,
        )
    document_count, word_count, triple_count = map(int, header.groups())
    limits.check_document_count(document_count)
    limits.check_table_size(document_count, topic_count)
    limits.check_token_count(triple_count)
    # gensim writes the highest word ID in use, which excludes unused words at the end.
    has_unused_last_words = word_count < len(vocabulary) and _GENSIM_HEADER.match(text)
    if word_count != len(vocabulary) and not has_unused_last_words:
        raise InputError(
            f"The header declares {pluralize_count(word_count, 'word')}, but the vocabulary has "
            f"{len(vocabulary):,}. Give this file's vocabulary, with no header line, or correct "
            "the number.",
            line=2,
        )

    _check_line_syntax(text, _INVALID_UCI_LINE, "DOCUMENT WORD COUNT", start=header.end())
    triples = _parse_floats(text[header.end() :]).reshape(-1, 3)
    if len(triples) != triple_count:
        raise InputError(
            f"The header declares {pluralize_count(triple_count, 'count')}, but the file has "
            f"{len(triples):,}. It may be truncated.",
            line=3,
        )
    doc_numbers, word_numbers, counts = triples.T
    is_invalid = (doc_numbers < 1) | (doc_numbers > document_count)
    is_invalid |= (word_numbers < 1) | (word_numbers > word_count)
    is_invalid |= (triples != np.floor(triples)).any(axis=1)
    if is_invalid.any():
        index = int(is_invalid.argmax())
        line_number, _ = _list_nonblank_lines(text)[_UCI_HEADER_LINE_COUNT + index]
        raise _make_triple_error(triples[index], document_count, word_count, line_number)

    order = np.argsort(doc_numbers, kind="stable")
    return _expand_counts(
        doc_numbers[order] - 1, word_numbers[order] - 1, counts[order], document_count, vocabulary
    )


def _expand_counts(
    doc_ids: FloatArray | NDArray[np.integer],
    word_ids: FloatArray,
    counts: FloatArray,
    document_count: int,
    vocabulary: tuple[str, ...],
) -> Corpus:
    """Return the corpus in which document `doc_ids[i]` has `counts[i]` tokens of `word_ids[i]`.

    The three arrays have the shape (entries,) and are sorted by document. IDs count from 0.
    """
    limits.check_token_count(int(min(counts.sum(), limits.MAX_TOKENS + 1)))  # the sum may be inf
    repeats = counts.astype(np.int64)
    token_offsets = np.append(0, repeats.cumsum())
    first_entries = np.searchsorted(doc_ids, np.arange(document_count + 1))
    token_word_ids = np.repeat(word_ids.astype(np.uint32), repeats)
    return Corpus(vocabulary, token_word_ids, token_offsets[first_entries])


def _list_nonblank_lines(text: str) -> list[tuple[int, str]]:
    """Return the number, from 1, and the text of each line that is not blank."""
    return [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def _parse_floats(text: str) -> FloatArray:
    """Return the whitespace-separated numbers in `text`."""
    return np.fromstring(text, sep=" ") if text.strip() else np.zeros(0)


def _check_line_syntax(
    text: str, invalid_line: re.Pattern[str], expected_form: str, start: int = 0
) -> None:
    """Raise InputError if the pattern `invalid_line` matches in `text` from the index `start`."""
    match = invalid_line.search(text, start)
    if match:
        raise InputError(
            f"This line is not of the form {expected_form}. Correct it.",
            line=find_line_number(text, match.start()),
        )


def _make_triple_error(
    triple: FloatArray, document_count: int, word_count: int, line: int
) -> InputError:
    """Return the error for a UCI `triple` that has a fraction or a number out of range."""
    for value in triple:
        if not value.is_integer():
            return _make_fraction_error(value, line)
    doc_number, word_number, _ = triple
    if not 1 <= word_number <= word_count:
        return _make_word_id_error(word_number, word_count, first_id=1, line=line)
    return InputError(
        f"There is no document {doc_number:.0f}: the header declares documents 1 to "
        f"{document_count:,}. Correct this line or the header.",
        line=line,
    )


def _make_fraction_error(value: float, line: int) -> InputError:
    return InputError(
        f"LDA needs whole numbers, not {value}. Give raw counts, not weights such as tf-idf.",
        line=line,
    )


def _make_word_id_error(word_id: float, word_count: int, first_id: int, line: int) -> InputError:
    return InputError(
        f"There is no word {word_id:.0f}: the word IDs are {first_id} to "
        f"{first_id + word_count - 1:,}. Give the vocabulary that belongs to this file.",
        line=line,
    )
