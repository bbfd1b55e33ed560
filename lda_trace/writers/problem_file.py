"""Save a state as a YAML problem file that loads back equal.

`mallet_state` has the same four functions for MALLET's format: `check_storable`,
`convert_for_storage`, `write_state` and `encode_comment`.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import batched
from typing import IO

import numpy as np
import yaml

from lda_trace import limits
from lda_trace.errors import InputError
from lda_trace.model.problem import Problem
from lda_trace.readers.count_tables import COUNT_TABLE_KEYS, WORD_TOPIC_KEY
from lda_trace.readers.problem_config import serialize_problem
from lda_trace.readers.values import parse_word
from lda_trace.readers.yaml_tree import QuotedString
from lda_trace.text_utils import format_exact, quote_value

# Above this size, lists are written as space-separated strings, which load many times faster.
_MAX_TOKENS_AS_LISTS = 10_000
# PyYAML takes a kilobyte of memory for each row that it is given.
_ROWS_PER_BATCH = 1000


def check_storable(problem: Problem) -> None:
    """Raise InputError if a problem file of `problem` would not load back equal."""
    fix = "Save to a .gz instead."
    for word in problem.vocabulary:
        if parse_word(word, ()) != word:
            raise InputError(
                f"A problem file would change the spelling of {quote_value(word)}, which is not in "
                f"Unicode's composed form. {fix}"
            )
    file_bytes = _estimate_file_bytes(problem)
    limits.check_limit(limits.MAX_YAML_BYTES, file_bytes, "bytes in a problem file", fix)


def convert_for_storage(problem: Problem) -> Problem:
    """Return `problem` unchanged, because a problem file stores all of it."""
    return problem


def write_state(problem: Problem, file: IO[bytes]) -> None:
    """Write `problem` to `file`: the settings, then the documents, assignments and count tables."""
    corpus = problem.corpus
    settings = serialize_problem(problem)
    del settings["documents"]
    topic_numbers = settings.pop("assignments")
    count_tables = {key: settings.pop(key) for key in COUNT_TABLE_KEYS if key in settings}

    words_with_spaces = {word for word in problem.vocabulary if word.split() != [word]}
    is_large = len(corpus) > _MAX_TOKENS_AS_LISTS
    for key in "topics", "visit":
        if isinstance(settings.get(key), tuple):
            settings[key] = _quote_strings(settings[key])
    if is_large and not words_with_spaces:
        settings["vocabulary"] = QuotedString(" ".join(problem.vocabulary))
    else:
        settings["vocabulary"] = _quote_strings(problem.vocabulary)
    _write_yaml(settings, file)

    if corpus.document_names:
        _write_rows("names", map(QuotedString, corpus.document_names), file)
    _write_rows("documents", _iter_document_rows(problem, words_with_spaces), file)
    assignment_rows = corpus.split_by_document(topic_numbers)
    if is_large or not problem.is_fully_assigned:
        _write_rows("assignments", map(_join_topic_numbers, assignment_rows), file)
    else:
        _write_rows("assignments", map(tuple, assignment_rows), file)

    if count_tables:
        count_tables[WORD_TOPIC_KEY] = {
            QuotedString(word): tuple(row) for word, row in count_tables[WORD_TOPIC_KEY].items()
        }
        _write_yaml(count_tables, file)


def encode_comment(text: str) -> bytes:
    """Return `text` as a line of YAML comment."""
    return f"# {text}\n".encode()


def _estimate_file_bytes(problem: Problem) -> int:
    """Return the approximate size of the problem file, with allowances for YAML's punctuation."""
    corpus = problem.corpus
    word_bytes = np.array([len(word.encode()) + 1 for word in problem.vocabulary])  # shape (V,)
    topic_bytes = len(str(problem.labels.topic_numbers[-1])) + 1
    token_bytes = (word_bytes + topic_bytes) @ corpus.word_frequencies
    vocabulary_bytes = word_bytes.sum() + 3 * len(problem.vocabulary)
    document_bytes = 10 * corpus.document_count
    name_bytes = sum(len(name.encode()) + 5 for name in corpus.document_names)
    return int(token_bytes + vocabulary_bytes + document_bytes + name_bytes)


def _iter_document_rows(
    problem: Problem, words_with_spaces: set[str]
) -> Iterator[QuotedString | tuple[QuotedString, ...]]:
    """Yield each document as one string, or as a list if one of its words contains a space."""
    for words in problem.corpus.iter_documents():
        if words_with_spaces.isdisjoint(words):
            yield QuotedString(" ".join(words))
        else:
            yield _quote_strings(words)


def _join_topic_numbers(topic_numbers: Iterable[object]) -> str:
    """Return a row of assignments as one string: `[1, None, 2]` becomes `1 ? 2`."""
    return " ".join(map(str, topic_numbers)).replace("None", "?")


def _quote_strings(strings: Iterable[str]) -> tuple[QuotedString, ...]:
    return tuple(map(QuotedString, strings))


def _write_rows(key: str, rows: Iterable[object], file: IO[bytes]) -> None:
    """Write `rows` as the list under the top-level `key`, in batches to limit memory."""
    file.write(f"{key}:\n".encode())
    for batch in batched(rows, _ROWS_PER_BATCH, strict=False):
        _write_yaml(list(batch), file)


def _write_yaml(data: object, file: IO[bytes]) -> None:
    """Write `data` as UTF-8, with its keys in order and no line wrapped."""
    yaml.dump(data, file, _Dumper, encoding="utf-8", allow_unicode=True, sort_keys=False, width=-1)


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    """A dumper that writes a list with one entry on each line, and a tuple on a single line."""

    def ignore_aliases(self, data: object) -> bool:
        """Tell PyYAML to repeat a value, never to refer to it by an anchor."""
        return True

    def represent_inline_tuple(self, entries: tuple[object, ...]) -> object:
        return self.represent_sequence("tag:yaml.org,2002:seq", entries, flow_style=True)

    def represent_quoted_string(self, text: QuotedString) -> object:
        return self.represent_scalar("tag:yaml.org,2002:str", str(text), style='"')

    def represent_fraction(self, number: Fraction) -> object:
        """Return a node that is written with no quotes and no tag, as `0.1` or `1/3`."""
        text = format_exact(number)
        implicit_tag = self.resolve(yaml.ScalarNode, text, (True, False))
        return self.represent_scalar(implicit_tag, text)


_Dumper.add_representer(tuple, _Dumper.represent_inline_tuple)
_Dumper.add_representer(QuotedString, _Dumper.represent_quoted_string)
_Dumper.add_representer(Fraction, _Dumper.represent_fraction)
