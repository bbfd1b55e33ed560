"""Read a MALLET state file as a config.

The file is usually gzipped. It has three header lines, then one line for each token:

    #doc source pos typeindex type topic
    #alpha : 0.5 0.5 0.5
    #beta : 0.1
    0 my file.txt 0 17 new york 2

`source` is the document's name, `pos` the token's position in it, `type` the word, and `typeindex`
the word's ID. All numbers count from 0. Fields are separated by spaces, but `source` and `type` may
contain spaces too, so the end of `source` is inferred from each document's first line, where `pos`
is 0.

A state can have millions of lines, so NumPy parses a block of lines at a time.
"""

import re
import unicodedata
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lda_trace import limits
from lda_trace.errors import InputError
from lda_trace.model.corpus import Corpus, TopicArray
from lda_trace.readers.field_parsers import parse_topics
from lda_trace.readers.filesystem import iter_chunks, make_encoding_error, open_decompressed
from lda_trace.readers.values import normalize_single_line
from lda_trace.readers.yaml_tree import YamlMapping
from lda_trace.text_utils import join_items, quote_value

type IntArray = NDArray[np.int64]

MALLET_COLUMNS = "doc source pos typeindex type topic"
MALLET_NO_SOURCE = "NA"
NO_BREAK_SPACE = "\xa0"  # written for a space inside a field, since MALLET splits lines at spaces

_COLUMN_COUNT = 6
_HEADER_LINE_COUNT = 3
_HEADER = re.compile(
    rb"(?:\xef\xbb\xbf)?#doc (?P<second_column>\w+) pos typeindex type topic *\n"
    rb"(?:#alpha :(?P<alpha>.*)\n#beta :(?P<beta>.*)\n?)?"
)
_ZERO_POSITION = re.compile(rb" 0(?= \d+ .+ \d+$)")  # followed by typeindex, type and topic
_REWRITE_FIX = "Write the state again with MALLET's --output-state."
_MALFORMED_LINE = f'This line is not of the form "{MALLET_COLUMNS}".'

_BLOCK_BYTES = 2**19  # small enough that a block's arrays stay in the CPU cache
_MAX_INTEGER_DIGITS = 10
_MAX_HASHED_BYTES = 256
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # an odd number with well-mixed bits


def read_mallet_state(path: Path, overrides: Mapping[str, object]) -> YamlMapping:
    """Return the config of the problem that starts from the state in `path`.

    If the header has no priors, `overrides` must have `topics`, `alpha` and `beta`.
    """
    data = _read_state_bytes(path)
    header = _HEADER.match(data)
    if not header:
        raise InputError(
            f'A MALLET state must start with "#{MALLET_COLUMNS}". {_REWRITE_FIX} '
            "If this is compressed text or YAML, decompress it first.",
            line=1,
        )
    config = _parse_header(header, data, overrides)
    topic_count, _ = parse_topics(config.get("topics") or overrides["topics"], ("--topics",), 0)

    parser = _TokenParser(topic_count)
    start = header.end()
    line_number = header[0].count(b"\n") + 1
    while start < len(data):
        newline_index = data.find(b"\n", start + _BLOCK_BYTES)
        stop = len(data) if newline_index == -1 else newline_index + 1
        block = _LineBlock(data[start:stop], line_number)
        parser.parse_block(block)
        line_number += block.line_count
        start = stop

    corpus = parser.build_corpus()
    z = parser.build_assignments()
    config.update(
        documents=corpus, assignments=z, count_from=0, title=path.name, seed=_derive_seed(z)
    )
    return config


def _read_state_bytes(path: Path) -> bytes:
    r"""Return the decompressed file with `\n` line endings, checking the limits while reading."""
    chunks = []
    line_count = 0
    for chunk in iter_chunks(open_decompressed(path), limits.MAX_CORPUS_BYTES):
        line_count += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
        limits.check_token_count(line_count - _HEADER_LINE_COUNT)
        chunks.append(chunk)
    data = b"".join(chunks)
    chunks.clear()  # free the memory before `replace` copies the data
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data


def _parse_header(
    header: re.Match[bytes], data: bytes, overrides: Mapping[str, object]
) -> YamlMapping:
    """Return a config with the header's `topics`, `alpha` and `beta`, if it states them."""
    if header["second_column"] != b"source":
        raise InputError(
            "This is the state of a polylingual topic model, which is not plain LDA. "
            "Train one language with train-topics.",
            line=1,
        )
    config = YamlMapping()
    if header["alpha"] is not None:
        alpha = header["alpha"].decode(errors="replace").split()
        config.add_entry("topics", str(len(alpha)), line=2)
        config.add_entry("alpha", alpha, line=2)
        config.add_entry("beta", header["beta"].decode(errors="replace").strip(), line=3)
        return config
    if data.startswith(b"#", header.end()):
        raise InputError(
            f'A MALLET state must have "#alpha :" and "#beta :" here. {_REWRITE_FIX}', line=2
        )
    missing_options = [f"--{key}" for key in ("topics", "alpha", "beta") if key not in overrides]
    if missing_options:
        raise InputError(
            "This state has no #alpha and #beta lines, as when SimpleLDA writes it. "
            f"Give {join_items(missing_options)}. --alpha is the value for one topic, not the sum.",
            line=2,
        )
    return config


def _derive_seed(z: TopicArray) -> int:
    """Return the default seed of a state that records none: the CRC-32 of its assignments.

    With a constant default, each run in a series of saved states would reuse the same uniforms,
    and the chain would converge to a fixed point.
    """
    return zlib.crc32(z.astype("<u2", copy=False).data)


class _LineBlock:
    r"""Lines of space-separated fields, with operations that process all lines at once.

    Fields are numbered through the whole block, from 1, and field i lies between separators i - 1
    and i. For b"a b\nc d e\n", `first_fields` is [1, 3] and `last_fields` is [2, 5], so
    `first_fields + 1` selects the second field of each line.

    Attributes:
        line_count: The number of lines, including blank ones.
        first_fields: The first field of each non-blank line, of shape (lines,).
        last_fields: The last field of each non-blank line, of shape (lines,).
    """

    def __init__(self, data: bytes, first_line_number: int) -> None:
        if not data.endswith(b"\n"):
            data += b"\n"
        if b" \n" in data or b"\t\n" in data:
            data = b"\n".join(map(bytes.rstrip, data.split(b"\n")))
        self._data = b"\n" + data  # so that the first field follows a separator too
        self._bytes = np.frombuffer(self._data + bytes(8), np.uint8)  # padded for `hash_spans`
        self._separators = np.flatnonzero((self._bytes == ord(" ")) | (self._bytes == ord("\n")))
        newlines = np.flatnonzero(self._bytes[self._separators] == ord("\n"))
        nonblank_lines = np.flatnonzero(np.diff(self._separators[newlines]) > 1)
        self._line_numbers = first_line_number + nonblank_lines
        self.line_count = len(newlines) - 1
        self.first_fields = newlines[nonblank_lines] + 1
        self.last_fields = newlines[nonblank_lines + 1]

    def reject_lines(self, is_invalid: NDArray[np.bool_], reason: str) -> None:
        """Raise InputError for the first line where `is_invalid`, of shape (lines,), is true."""
        if is_invalid.any():
            line = int(self._line_numbers[is_invalid.argmax()])
            raise InputError(f"{reason} {_REWRITE_FIX}", line=line)

    def extract_spans(self, first_fields: IntArray, last_fields: IntArray) -> list[bytes]:
        """Return the bytes of each span from a first field to a last field, inclusive."""
        starts, stops = self._locate_spans(first_fields, last_fields)
        bounds = zip(starts.tolist(), stops.tolist(), strict=True)
        return [self._data[start:stop] for start, stop in bounds]

    def parse_integers(self, fields: IntArray) -> IntArray:
        """Return the non-negative integers in `fields`, which has one field for each line."""
        starts, stops = self._locate_spans(fields, fields)
        widths = stops - starts
        values = np.zeros(len(fields), np.int64)
        is_invalid = (widths < 1) | (widths > _MAX_INTEGER_DIGITS)
        # Add the units digit of every field, then every tens digit, and so on.
        for exponent in range(min(int(widths.max(initial=0)), _MAX_INTEGER_DIGITS)):
            digits = self._bytes[stops - (exponent + 1)] - np.uint8(ord("0"))
            digits *= widths > exponent  # a shorter field has no such digit
            is_invalid |= digits > 9  # bytes below "0" have wrapped around
            values += digits * np.int64(10**exponent)
        self.reject_lines(is_invalid, _MALFORMED_LINE)
        return values

    def hash_spans(self, first_fields: IntArray, last_fields: IntArray) -> NDArray[np.uint64]:
        """Return a hash of each span from `first_fields` to `last_fields`, inclusive.

        Only the length and the first `_MAX_HASHED_BYTES` bytes are hashed, so spans of equal length
        that differ only after that prefix collide. An empty span gives 0.
        """
        starts, stops = self._locate_spans(first_fields, last_fields)
        # An overlapping view, in which element i is the 8 bytes that start at byte i.
        windows = np.ndarray(len(self._data), "<u8", self._bytes, strides=(1,))
        hashes = (stops - starts).astype(np.uint64)
        unfinished: slice | IntArray = slice(None)  # the spans with bytes left to hash
        for offset in range(0, min(int(hashes.max()), _MAX_HASHED_BYTES), 8):
            window_starts = starts[unfinished] + offset
            byte_counts = (stops[unfinished] - window_starts).clip(max=8).astype(np.uint64)
            excess_bits = np.uint64(64) - byte_counts * np.uint64(8)  # beyond the span's end
            window_values = windows[window_starts] << excess_bits
            hashes[unfinished] = (hashes[unfinished] * _HASH_MULTIPLIER) ^ window_values
            unfinished = np.flatnonzero(stops - starts > offset + 8)
        return hashes

    def _locate_spans(
        self, first_fields: IntArray, last_fields: IntArray
    ) -> tuple[IntArray, IntArray]:
        """Return the byte offsets at which the spans start and stop."""
        return self._separators[first_fields - 1] + 1, self._separators[last_fields]


class _TokenParser:
    """Validates the token lines of a state, block by block, and accumulates their contents."""

    def __init__(self, topic_count: int) -> None:
        self._topic_count = topic_count
        # One array for each block. The empty first arrays allow a state with no tokens.
        self._doc_id_arrays = [np.zeros(0, np.uint32)]
        self._word_id_arrays = [np.zeros(0, np.uint32)]
        self._topic_arrays = [np.zeros(0, np.uint16)]
        self._source_by_doc: dict[int, bytes] = {}
        self._word_by_id: dict[int, bytes] = {}
        self._word_hashes = np.zeros(0, np.uint64)  # by word ID; 0 for an ID not yet seen
        self._last_doc = -1
        self._last_position = -1

    def parse_block(self, block: _LineBlock) -> None:
        """Add the tokens of `block`, which must directly follow the previous block."""
        if not len(block.first_fields):
            return
        field_counts = block.last_fields - block.first_fields + 1
        block.reject_lines(field_counts < _COLUMN_COUNT, _MALFORMED_LINE)
        doc_ids = block.parse_integers(block.first_fields)
        limits.check_document_count(int(doc_ids.max()) + 1)
        doc_increments = np.diff(doc_ids, prepend=self._last_doc)

        source_spaces = self._parse_sources(block, doc_ids, np.flatnonzero(doc_increments))
        block.reject_lines(field_counts - source_spaces < _COLUMN_COUNT, _MALFORMED_LINE)
        position_fields = block.first_fields + 2 + source_spaces
        positions = block.parse_integers(position_fields)
        word_ids = block.parse_integers(position_fields + 1)
        topics = block.parse_integers(block.last_fields)

        previous_positions = np.append(self._last_position, positions[:-1])
        expected_positions = np.where(doc_increments, 0, previous_positions + 1)
        block.reject_lines(
            (doc_increments < 0) | (positions != expected_positions),
            "The tokens are out of order, or one is missing before this line.",
        )
        is_out_of_range = topics >= self._topic_count
        block.reject_lines(
            is_out_of_range,
            f"Topic {topics[is_out_of_range.argmax()]} is out of range; "
            f"the topics are 0 to {self._topic_count - 1}.",
        )
        self._parse_words(block, word_ids, position_fields + 2)

        self._last_doc = doc_ids[-1]
        self._last_position = positions[-1]
        self._doc_id_arrays.append(doc_ids.astype(np.uint32))
        self._word_id_arrays.append(word_ids.astype(np.uint32))
        self._topic_arrays.append(topics.astype(np.uint16))

    def _parse_sources(
        self, block: _LineBlock, doc_ids: IntArray, first_lines: IntArray
    ) -> IntArray:
        """Record each new document's source, and return the spaces in the source of each line.

        Args:
            doc_ids: The document of each line, of shape (lines,).
            first_lines: The indexes of the lines that start a document.
        """
        first_fields = block.first_fields[first_lines]
        field_counts = block.last_fields[first_lines] - first_fields + 1
        space_counts = np.zeros(len(first_lines), np.int64)
        for index in np.flatnonzero(field_counts > _COLUMN_COUNT).tolist():
            two_lines = slice(first_lines[index], first_lines[index] + 2)
            line_tails = block.extract_spans(
                block.first_fields[two_lines] + 1, block.last_fields[two_lines]
            )
            space_counts[index] = _infer_source(*line_tails).count(b" ")

        # The lines before `first_lines[0]` continue the last document of the previous block.
        continued_space_count = self._source_by_doc.get(int(self._last_doc), b"").count(b" ")
        sources = block.extract_spans(first_fields + 1, first_fields + 1 + space_counts)
        self._source_by_doc.update(zip(doc_ids[first_lines].tolist(), sources, strict=True))
        line_counts = np.diff(first_lines, prepend=0, append=len(doc_ids))
        return np.repeat(np.append(continued_space_count, space_counts), line_counts)

    def _parse_words(self, block: _LineBlock, word_ids: IntArray, first_fields: IntArray) -> None:
        """Record the word of each new ID, and check by hash that all lines of an ID agree.

        Args:
            word_ids: The typeindex of each line, of shape (lines,).
            first_fields: The field at which each line's word starts, of shape (lines,).
        """
        max_word_id = int(word_ids.max())
        # Check a lower bound now, because a huge ID would allocate a huge `_word_hashes`.
        min_unused_count = max_word_id - len(self._word_by_id) - len(word_ids)
        limits.check_limit(
            limits.MAX_UNUSED_WORDS, min_unused_count, "unused words found so far", _REWRITE_FIX
        )
        new_id_count = max(max_word_id + 1 - len(self._word_hashes), 0)
        self._word_hashes = np.pad(self._word_hashes, (0, new_id_count))

        last_fields = block.last_fields - 1
        hashes = block.hash_spans(first_fields, last_fields)
        lines_with_new_id = np.flatnonzero(self._word_hashes[word_ids] == 0)
        new_ids, first_indexes = np.unique(word_ids[lines_with_new_id], return_index=True)
        defining_lines = lines_with_new_id[first_indexes]
        self._word_hashes[new_ids] = hashes[defining_lines]
        new_words = block.extract_spans(first_fields[defining_lines], last_fields[defining_lines])
        self._word_by_id.update(zip(new_ids.tolist(), new_words, strict=True))

        is_mismatch = (self._word_hashes[word_ids] != hashes) | (hashes == 0)
        block.reject_lines(
            is_mismatch, f"typeindex {word_ids[is_mismatch.argmax()]} does not match this word."
        )

    def build_assignments(self) -> TopicArray:
        """Return z, of shape (tokens,), for all blocks so far."""
        return np.concatenate(self._topic_arrays)

    def build_corpus(self) -> Corpus:
        """Return the corpus of all blocks so far. A document with no line is empty."""
        document_count = self._last_doc + 1
        document_offsets = np.searchsorted(
            np.concatenate(self._doc_id_arrays), np.arange(document_count + 1, dtype=np.uint32)
        )
        try:
            word_by_id = {word_id: word.decode() for word_id, word in self._word_by_id.items()}
            source_by_doc = {doc: source.decode() for doc, source in self._source_by_doc.items()}
        except UnicodeDecodeError:
            raise make_encoding_error(line=None) from None
        name_by_doc = {
            doc: normalize_single_line(source)
            for doc, source in source_by_doc.items()
            if source != MALLET_NO_SOURCE
        }
        names: tuple[str, ...] = ()
        if name_by_doc:
            names = tuple(name_by_doc.get(doc, "") for doc in range(document_count))
        vocabulary = _build_vocabulary(word_by_id)
        return Corpus(vocabulary, np.concatenate(self._word_id_arrays), document_offsets, names)


def _infer_source(first_line: bytes, next_line: bytes = b"") -> bytes:
    """Return the source in a document's `first_line`. Both lines are without their `doc` field.

    The source ends before a `pos` of 0. In b"x 0 0 7 cat 1", it may be b"x" or b"x 0". The one that
    `next_line` repeats before a `pos` of 1 is chosen or, failing that, the longest.
    """
    candidates = [first_line[: match.start()] for match in _ZERO_POSITION.finditer(first_line)]
    for source in candidates:
        if next_line.startswith(source + b" 1 "):
            return source
    return candidates[-1] if candidates else b""


def _build_vocabulary(word_by_id: dict[int, str]) -> tuple[str, ...]:
    """Return the words in order of their IDs.

    An ID that no token uses still counts in V, so it gets a placeholder word.
    """
    vocabulary_size = max(word_by_id, default=-1) + 1
    unused_count = vocabulary_size - len(word_by_id)
    limits.check_limit(limits.MAX_UNUSED_WORDS, unused_count, "unused words", _REWRITE_FIX)
    if len(set(word_by_id.values())) < len(word_by_id):
        raise InputError(f"One word has two values of typeindex. {_REWRITE_FIX}")
    for word in word_by_id.values():
        if word.isspace():
            raise InputError(f"The word {quote_value(word)} is only whitespace. {_REWRITE_FIX}")
    normalized_words = {
        word_id: unicodedata.normalize("NFC", word).replace(NO_BREAK_SPACE, " ")
        for word_id, word in word_by_id.items()
    }
    if len(set(normalized_words.values())) == len(word_by_id):  # normalizing merges no words
        word_by_id = normalized_words
    return tuple(
        word_by_id.get(word_id) or f"(unused word {word_id})" for word_id in range(vocabulary_size)
    )
