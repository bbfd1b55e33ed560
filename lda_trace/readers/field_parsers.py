"""Parsers for the values of problem keys, except `notation` and the count tables."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_trace import limits
from lda_trace.errors import InputError, KeyPath
from lda_trace.kernel.scalar import NO_TOPIC
from lda_trace.model.corpus import Corpus, TopicArray
from lda_trace.model.draws import DrawMethod, DrawSpec
from lda_trace.model.labels import Labels
from lda_trace.model.problem import View
from lda_trace.readers.labels import (
    COUNT_FROM_KEY_TEMPLATE,
    UNASSIGNED_LABEL,
    find_named_topic,
    parse_topic,
    parse_topic_list,
    split_document_rows,
    split_per_topic,
    split_topic_row,
)
from lda_trace.readers.values import (
    DECIMAL_COMMA_NUMBER,
    format_decimal_comma_hint,
    is_list,
    is_number,
    parse_integer,
    parse_list,
    parse_number,
    parse_text_line,
    parse_word,
    split_number_list,
)
from lda_trace.text_utils import pluralize_count, quote_value

_SPACE_SEPARATED_NAMES = re.compile(r"[^\W\d]\S*( [^\W\d]\S*)+")


# documents, vocabulary, names and vocabulary_size


def parse_corpus(documents: object, vocabulary: object, table_words: Collection[str]) -> Corpus:
    """Return the corpus that the keys `documents` and `vocabulary` describe.

    Args:
        documents: A `Corpus`, or a list with a string or a list of words for each document.
        vocabulary: The words in the order of their IDs, or None for order of first appearance.
        table_words: The words of `word_topic_counts`. New ones are appended to the vocabulary.
    """
    key = ("documents",)
    if isinstance(documents, Corpus):
        corpus = documents
    else:
        _reject_ambiguous_matrix(documents)
        entries = parse_list(documents, key, "a line `- dog cat` for each document")
        corpus = Corpus.from_documents(
            _parse_words(entry, (*key, doc)) for doc, entry in enumerate(entries)
        )
    if not len(corpus):
        raise InputError("documents has no tokens. Add at least one word.", key)

    words = corpus.vocabulary
    if vocabulary is not None:
        words = _parse_vocabulary(vocabulary, corpus, table_words)
    words = tuple(dict.fromkeys(chain(words, table_words)))
    if words == corpus.vocabulary:
        return corpus
    return corpus.replace_vocabulary(words)


def _reject_ambiguous_matrix(documents: Any) -> None:
    """Raise InputError for a 2-D array, of any library, whose rows may not be lists of words."""
    if not hasattr(documents, "dtype") or documents.ndim != 2:
        return
    if documents.dtype.kind in "biuf":  # boolean, integer or float
        raise InputError(
            "documents is a matrix of numbers, which may be counts or words. For a row of "
            "counts, pass np.repeat(vocabulary, row). For words, pass documents.tolist()."
        )
    if documents.shape[1] == 1:
        raise InputError(
            "documents has one column, so each text would be read as one word. Flatten the array."
        )


def _parse_words(value: object, key: KeyPath) -> list[str]:
    """Return the words of a list, or of a string that is split at whitespace."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value).split()
    if isinstance(value, Mapping):
        raise InputError(
            f"{key[0]} has a mapping in place of words, as when the words contain a colon. "
            'Put the words in quotes: - "note: this".',
            key,
        )
    entries = parse_list(value, key, "[dog, cat]")
    return [parse_word(entry, (*key, position)) for position, entry in enumerate(entries)]


def _parse_vocabulary(
    value: object, corpus: Corpus, table_words: Collection[str]
) -> tuple[str, ...]:
    """Return the words of `vocabulary`, which with `table_words` must cover `corpus`."""
    words = _parse_words(value, ("vocabulary",))
    occurrences = Counter(words)
    for index, word in enumerate(words):
        if occurrences[word] > 1:
            raise InputError(
                f"vocabulary lists {quote_value(word)} more than once. Remove the duplicate.",
                ("vocabulary", index),
            )
    for word_id, word in enumerate(corpus.vocabulary):
        if word not in occurrences and word not in table_words:
            first_token = int(np.argmax(corpus.word_ids == word_id))
            raise InputError(
                f"{quote_value(word)} is not in vocabulary. Add it there, or correct the word.",
                ("documents", *corpus.locate_token(first_token)),
            )
    return tuple(words)


def attach_document_names(corpus: Corpus, value: object) -> Corpus:
    """Return `corpus` with the document names in `value`, or unchanged if `value` is None."""
    if value is None:
        return corpus
    key = ("names",)
    entries = parse_list(value, key, "[first.txt, second.txt]")
    if len(entries) != corpus.document_count:
        raise InputError(
            f"names has {pluralize_count(len(entries), 'name')} for "
            f"{pluralize_count(corpus.document_count, 'document')}. "
            'Give one for each document, and "" for a document with no name.',
            key,
        )
    names = []
    for doc, entry in enumerate(entries):
        name = str(entry) if isinstance(entry, Integral) else entry
        names.append(parse_text_line(name, (*key, doc)))
    return replace(corpus, document_names=tuple(names))


def parse_vocabulary_size(value: object, key: KeyPath, corpus: Corpus) -> int:
    """Return V, which defaults to the number of words in `corpus` and may not be smaller."""
    word_count = len(corpus.vocabulary)
    if value is None:
        return word_count
    vocabulary_size = parse_integer(value, key, 1, limits.MAX_VOCABULARY_SIZE)
    if vocabulary_size < word_count:
        raise InputError(
            f"{key[0]} is {vocabulary_size:,}, but the problem names "
            f"{pluralize_count(word_count, 'word')}. Give the total number of distinct words.",
            key,
        )
    return vocabulary_size


# topics


def parse_topics(value: object, key: KeyPath, count_from: int) -> tuple[int, tuple[str, ...]]:
    """Return K and the topic names, from `3` or `[sport, politics]`.

    There are no names if `value` is a number, or only lists the numbers from `count_from`.
    """
    if isinstance(value, str) and "," in value and not re.search(r"\d,\d", value):
        value = value.split(",")
    if not is_list(value):
        if _SPACE_SEPARATED_NAMES.fullmatch(str(value)):
            raise InputError(
                f"{key[0]} is {quote_value(value)}; it must be a number or a list of names. "
                f"Write [{', '.join(str(value).split())}].",
                key,
            )
        return parse_integer(value, key, 1, limits.MAX_TOPICS), ()
    entries = parse_list(value, key, "[sport, politics]")
    topic_count = parse_integer(len(entries), key, 1, limits.MAX_TOPICS)
    names = [" ".join(parse_word(entry, (*key, k)).split()) for k, entry in enumerate(entries)]
    if names == [str(count_from + k) for k in range(topic_count)]:
        return topic_count, ()
    _validate_topic_names(names, key)
    return topic_count, tuple(names)


def _validate_topic_names(names: Sequence[str], key: KeyPath) -> None:
    """Raise InputError for the first name that is ambiguous, repeated or too long."""
    folded_names = set()
    for k, name in enumerate(names):
        if name == UNASSIGNED_LABEL or is_number(name):
            reason = (
                "could be confused with a topic's number or with ?. "
                f"Give the number of topics, {len(names)}, or use words as names"
            )
        elif name.casefold() in folded_names:
            reason = "names two topics. Give each topic a different name"
        elif len(name) > limits.MAX_NAME_LENGTH:
            reason = (
                f"has {len(name):,} characters; the maximum is {limits.MAX_NAME_LENGTH}. Shorten it"
            )
        elif len(names) == 1 and " " in name:
            reason = "would be the only topic. Put commas between the names"
        else:
            folded_names.add(name.casefold())
            continue
        raise InputError(f"In {key[0]}, {quote_value(name)} {reason}.", (*key, k))


# alpha, beta, seed, view and draw


def parse_prior(value: object, key: KeyPath, hint: str = "") -> Fraction:
    """Return one value of α or β. `hint` is appended to the error for a value out of range."""
    prior = parse_number(value, key)
    if not limits.MIN_PRIOR <= prior <= limits.MAX_PRIOR:
        raise InputError(
            f"{key[0]} is {quote_value(value)}; a prior must be from 1e-12 to 1e12. "
            f"Choose a positive number in that range.{hint}",
            key,
        )
    return prior


def parse_alpha(value: object, key: KeyPath, labels: Labels) -> tuple[Fraction, ...]:
    """Return α for each topic, from one shared number or from one number for each topic."""
    if not is_list(value) and not isinstance(value, Mapping):
        # "0,5" is one number with a decimal comma, which `parse_prior` reports.
        has_decimal_comma = DECIMAL_COMMA_NUMBER.fullmatch(str(value))
        if has_decimal_comma or len(split_number_list(value, key)) < 2:
            return (parse_prior(value, key),) * len(labels.topic_numbers)
    entries = split_per_topic(value, key, labels)
    hint = format_decimal_comma_hint(entries)
    return tuple(parse_prior(entry, (*key, k), hint) for k, entry in enumerate(entries))


def parse_seed(value: object, key: KeyPath) -> int:
    return parse_integer(value, key, 0, limits.MAX_SEED)


def parse_view(value: object, key: KeyPath) -> View:
    name = str(value).strip().lower()
    if name not in View:
        raise InputError(f"{key[0]} is {quote_value(value)}; it must be lists or tables.", key)
    return View(name)


def parse_draw(value: object, labels: Labels) -> DrawSpec:
    """Return the draw for `sample`, `argmax`, `{uniforms: [0.3, 0.8]}` or `{topics: [2, 1]}`."""
    if isinstance(value, str):
        method = value.strip().lower()
        if method in (DrawMethod.SAMPLE, DrawMethod.ARGMAX):
            return DrawSpec(DrawMethod(method))
    elif isinstance(value, Mapping) and len(value) == 1:
        [(name, row)] = value.items()
        key = ("draw", name)
        method = str(name).lower()
        has_decimal_commas = (
            isinstance(row, str) and "." not in row and DECIMAL_COMMA_NUMBER.search(row)
        )
        if method == DrawMethod.UNIFORMS and has_decimal_commas:
            row = row.split()  # not at the commas, so that the error can name them
        entries = split_topic_row(row, key, labels)
        if entries and method == DrawMethod.TOPICS:
            return DrawSpec(DrawMethod.TOPICS, topics=tuple(parse_topic_list(entries, key, labels)))
        if entries and method == DrawMethod.UNIFORMS:
            return DrawSpec(DrawMethod.UNIFORMS, uniforms=_parse_uniforms(entries, key))
    raise InputError(
        f"draw is {quote_value(value)}; it must be sample, argmax, {{uniforms: [0.3, 0.8]}} or "
        "{topics: [2, 1]}, and a list needs at least one entry.",
        ("draw",),
    )


def _parse_uniforms(entries: Sequence[object], key: KeyPath) -> tuple[Fraction, ...]:
    """Return the u of each step, which must be in [0, 1)."""
    uniforms = tuple(parse_number(entry, (*key, step)) for step, entry in enumerate(entries))
    for step, u in enumerate(uniforms):
        if not 0 <= u < 1:
            raise InputError(
                f"draw has u = {entries[step]}; u must be at least 0 and below 1. "
                f"Correct it.{format_decimal_comma_hint(entries)}",
                (*key, step),
            )
    return uniforms


# assignments


def parse_assignments(
    value: object, labels: Labels, count_from_template: str = COUNT_FROM_KEY_TEMPLATE
) -> TopicArray:
    """Return z, of shape (tokens,): each token's topic index, or NO_TOPIC.

    Args:
        value: A row of topic labels for each document, or one flat array for all tokens. A "?"
            leaves a token, a row or everything unassigned.
        count_from_template: See `parse_topic`.
    """
    key = ("assignments",)
    corpus = labels.corpus
    if isinstance(value, np.ndarray) and value.shape == (len(corpus),):
        return _parse_assignment_array(value, key, labels, count_from_template)
    z = np.full(len(corpus), NO_TOPIC, np.uint16)
    if isinstance(value, str) and value.strip() == UNASSIGNED_LABEL:
        return z
    rows = split_document_rows(value, key, labels, "[1, 2]")
    saved_z = _try_parse_saved_rows(rows, labels)
    if saved_z is not None:
        return saved_z

    for doc, row in enumerate(rows):
        row_key = (*key, doc)
        if isinstance(row, Mapping):
            raise InputError(
                "A row of assignments is a mapping. Write it as `- [1, 2]` or `- 1 ? 2`.", row_key
            )
        entries = split_topic_row(row, row_key, labels)
        if isinstance(row, str) and entries == [UNASSIGNED_LABEL]:
            continue
        tokens = corpus.get_token_range(doc)
        if len(entries) != len(tokens):
            raise InputError(
                f"{labels.format_document(doc)} has {pluralize_count(len(tokens), 'word')} but "
                f"{pluralize_count(len(entries), 'assignment')}. Give one topic for each word.",
                row_key,
            )
        topics = _parse_assignment_entries(entries, row_key, labels, count_from_template)
        z[tokens.start : tokens.stop] = topics
    return z


def _parse_assignment_array(
    array: NDArray[Any], key: KeyPath, labels: Labels, count_from_template: str
) -> TopicArray:
    """Return z from an array of topic labels, of shape (tokens,) and of any dtype."""
    if array.dtype.kind not in "iu":  # not integers
        topics = _parse_assignment_entries(array.tolist(), key, labels, count_from_template)
        return np.array(topics, np.uint16)
    for number in array.min(), array.max():
        parse_topic(number, key, labels)  # raises if it is out of range
    z: TopicArray = (array - labels.topic_numbers.start).astype(np.uint16)
    return z


def _try_parse_saved_rows(rows: Sequence[object], labels: Labels) -> TopicArray | None:
    """Return z if each row is a valid string such as "1 2 1", or else None.

    This is the fast path for large saved states: NumPy parses all rows in one call.
    """
    text_rows = [row for row in rows if isinstance(row, str)]
    if len(text_rows) < len(rows):
        return None
    row_lengths = [row.count(" ") + 1 if row else 0 for row in text_rows]
    if row_lengths != labels.corpus.document_lengths.tolist():
        return None
    text = " ".join(filter(None, text_rows))
    other_characters = text.encode().translate(None, delete=b" 0123456789")
    if other_characters:
        return None
    z = np.fromstring(text, np.int64, sep=" ") - labels.topic_numbers.start
    if len(z) != len(labels.corpus) or z.min() < 0 or z.max() >= len(labels.topic_numbers):
        return None
    return z.astype(np.uint16)


def _parse_assignment_entries(
    entries: Sequence[object], key: KeyPath, labels: Labels, count_from_template: str
) -> list[int]:
    """Return the topic index of each entry, with NO_TOPIC for "?", None and JSON's null."""
    try:
        return [labels.topic_by_label[str(entry)] for entry in entries]
    except KeyError:
        pass  # an entry is unassigned, invalid, or spelled in another way
    topics = []
    for index, entry in enumerate(entries):
        is_unassigned = entry is None or (
            entry in (UNASSIGNED_LABEL, "null") and find_named_topic(entry, labels) is None
        )
        if is_unassigned:
            topics.append(NO_TOPIC)
        else:
            topics.append(parse_topic(entry, (*key, index), labels, count_from_template))
    return topics
