"""Parse and serialize the count tables of a problem.

An exercise often lists only a few tokens, and describes the rest of the corpus by three tables:
`word_topic_counts` (n_kw), `doc_topic_counts` (n_dk) and `topic_totals` (n_k). The tables include
the *listed* tokens, which are those in `documents` that have a topic. Subtracting the listed tokens
gives the `BackgroundCounts`, which stay constant during sampling.

For example, with `documents: [dog]`, `assignments: [1]` and `word_topic_counts: {dog: [3, 2]}`,
the background counts of "dog" are [2, 2].

Shapes use D for the number of documents, W for the number of named words, and K for topics.
"""

import string
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_trace import limits
from lda_trace.errors import InputError, KeyPath
from lda_trace.model.corpus import Corpus, CountArray, TopicArray, count_by_topic
from lda_trace.model.labels import Labels
from lda_trace.model.problem import BackgroundCounts, Problem
from lda_trace.readers.labels import split_document_rows, split_per_topic
from lda_trace.readers.values import parse_integer, parse_word
from lda_trace.text_utils import pluralize_count, quote_value

WORD_TOPIC_KEY = "word_topic_counts"
DOC_TOPIC_KEY = "doc_topic_counts"
TOPIC_TOTALS_KEY = "topic_totals"
COUNT_TABLE_KEYS: tuple[str, ...] = WORD_TOPIC_KEY, DOC_TOPIC_KEY, TOPIC_TOTALS_KEY

_TOTAL_LABELS = "total", "totals", "sum"
_ELLIPSIS_LABELS = "…", "...", "other words"
_UNCOUNTED_TOKEN_FIX = "If the table excludes a token, write ? for that token in assignments."


class WordRow(NamedTuple):
    """A row of `word_topic_counts`: its unvalidated `counts`, and its `key` path for errors."""

    key: KeyPath
    counts: object


def has_count_tables(config: Mapping[str, object]) -> bool:
    """Return whether `config`, which has all three keys, gives a table for any of them."""
    return (
        bool(config[WORD_TOPIC_KEY])
        or config[DOC_TOPIC_KEY] is not None
        or config[TOPIC_TOTALS_KEY] is not None
    )


def transpose_if_topic_rows(table: object, topic_labels: Collection[str]) -> object:
    """Return `table` with a row for each word if it has a row for each topic, or else unchanged.

    `{sport: {goal: 30}, politics: {vote: 9}}` becomes
    `{goal: {sport: 30, politics: 0}, vote: {sport: 0, politics: 9}}`.

    Args:
        table: The unvalidated value of `word_topic_counts`.
        topic_labels: The case-folded names and the numbers of all topics.
    """

    def has_topic_keys(keys: Iterable[object]) -> bool:
        return all(str(key).casefold() in topic_labels for key in keys)

    if not isinstance(table, Mapping) or not table or not has_topic_keys(table):
        return table
    if not all(isinstance(row, Mapping) and not has_topic_keys(row) for row in table.values()):
        return table
    words = dict.fromkeys(word for row in table.values() for word in row)
    return {word: {topic: row.get(word, 0) for topic, row in table.items()} for word in words}


def index_rows_by_word(table: object) -> dict[str, WordRow]:
    """Return the rows of `word_topic_counts` by normalized word. `table` may be None."""
    if table is None:
        return {}
    if not isinstance(table, Mapping):
        raise InputError(
            f"{WORD_TOPIC_KEY} needs a line such as `dog: [3, 0, 1]` for each word, "
            f"not {quote_value(table)}.",
            (WORD_TOPIC_KEY,),
        )
    rows: dict[str, WordRow] = {}
    for raw_word, counts in table.items():
        key = (WORD_TOPIC_KEY, raw_word)
        word = parse_word(raw_word, key)
        if word in rows:
            raise InputError(
                f"{WORD_TOPIC_KEY} lists {quote_value(word)} more than once. Remove the duplicate.",
                key,
            )
        rows[word] = WordRow(key, counts)
    return rows


def parse_background_counts(
    config: Mapping[str, object], z: TopicArray, labels: Labels, vocabulary_size: int
) -> BackgroundCounts | None:
    """Return the count tables minus the listed tokens, or None if the tables add nothing.

    Args:
        config: The value of every problem key, including defaults.
        z: The initial topics of the tokens, of shape (tokens,).

    Raises:
        InputError: A table is invalid, or contradicts `z` or another table.
    """
    if not has_count_tables(config):
        return None
    corpus = labels.corpus
    has_totals = config[TOPIC_TOTALS_KEY] is not None
    word_rows = index_rows_by_word(config[WORD_TOPIC_KEY])
    word_topic = _parse_word_table(word_rows, labels)
    listed_counts = count_by_topic(corpus.word_ids, z, word_topic.shape)
    has_row = np.array([word in word_rows for word in corpus.vocabulary])

    # An explicit vocabulary, or a corpus that is parsed already, settles what is a word.
    if config["vocabulary"] is None and not isinstance(config["documents"], Corpus):
        _reject_suspect_words(word_topic, has_row, corpus)
    if has_totals:  # the table may then omit some of the listed words
        word_topic[~has_row] = listed_counts[~has_row]
    _check_word_table_includes_listed(word_topic, listed_counts, labels)

    column_sums = word_topic.sum(axis=0, dtype=np.int32)
    totals = column_sums
    if has_totals:
        totals = _parse_topic_totals(
            config[TOPIC_TOTALS_KEY], column_sums, len(word_rows), vocabulary_size, labels
        )
    doc_topic = None
    if config[DOC_TOPIC_KEY] is not None:
        doc_topic = _parse_background_doc_topic(config, z, totals, labels)

    has_other_words = bool((totals > column_sums).any())
    if not word_rows and not has_other_words:  # the tables only repeat the assignments
        return None
    unknown_word_ids = tuple(np.flatnonzero(~has_row).tolist()) if has_other_words else ()
    background_totals = totals - listed_counts.sum(axis=0, dtype=np.int32)
    return BackgroundCounts(
        doc_topic, word_topic - listed_counts, background_totals, has_other_words, unknown_word_ids
    )


def check_word_counts_known(
    background_counts: BackgroundCounts | None, tokens: NDArray[np.integer], labels: Labels
) -> None:
    """Raise InputError if a partial table lacks the word counts for a token index in `tokens`."""
    if not background_counts or not background_counts.unknown_word_ids:
        return
    is_unknown = np.isin(labels.corpus.word_ids[tokens], background_counts.unknown_word_ids)
    if is_unknown.any():
        token = tokens[is_unknown].item(0)
        raise InputError(
            f"Token {labels.format_token(token)} needs the counts of its word, but "
            f"{WORD_TOPIC_KEY} is partial and has no row for "
            f"{quote_value(labels.corpus.get_word(token))}. "
            "Add the row, or choose other tokens (in a run, with visit).",
            (WORD_TOPIC_KEY,),
        )


def _parse_count_row(row: object, key: KeyPath, labels: Labels, row_name: str = "") -> list[int]:
    """Return one count for each topic. A topic that a mapping omits has the count 0."""
    entries = split_per_topic(row, key, labels, row_name, default=0)
    counts = [parse_integer(entry, key) for entry in entries]
    limits.check_token_count(sum(counts), key)
    return counts


def _parse_word_table(word_rows: Mapping[str, WordRow], labels: Labels) -> CountArray:
    """Return the counts of shape (W, K), with zeros for a word that has no row."""
    corpus = labels.corpus
    used_words = (corpus.vocabulary[w] for w in np.unique(corpus.word_ids))
    if word_rows and not any(word in word_rows for word in used_words):
        raise InputError(
            f"{WORD_TOPIC_KEY} has none of the documents' words. "
            "Give a row for each word, with a count for each topic: `dog: [3, 0, 1]`.",
            (WORD_TOPIC_KEY,),
        )
    table = np.zeros((len(corpus.vocabulary), len(labels.topic_numbers)), np.int32)
    for w, word in enumerate(corpus.vocabulary):
        if word in word_rows:
            row = word_rows[word]
            table[w] = _parse_count_row(row.counts, row.key, labels, quote_value(word))
    limits.check_token_count(int(table.sum()), (WORD_TOPIC_KEY,))
    return table


def _reject_suspect_words(
    word_topic: CountArray, has_row: NDArray[np.bool_], corpus: Corpus
) -> None:
    """Raise InputError for a label such as "Total" or "…", or for a word with two spellings.

    Args:
        word_topic: The parsed table, of shape (W, K).
        has_row: Whether the table has a row for each word, of shape (W,).
    """
    alternative = "If it really is a separate word, list all words under vocabulary."
    table_words = [corpus.vocabulary[w] for w in np.flatnonzero(has_row)]
    table_spellings = {_fold_word(word): word for word in table_words}
    column_sums = word_topic.sum(axis=0)
    for w, word in enumerate(corpus.vocabulary):
        folded_word = _fold_word(word)
        is_in_documents = corpus.word_frequencies[w] > 0
        # A row of totals is at least as large as all other rows together.
        is_total_row = (
            folded_word in _TOTAL_LABELS
            and not is_in_documents
            and (2 * word_topic[w] >= column_sums).all()
        )
        is_ellipsis = word in _ELLIPSIS_LABELS and not (has_row[w] and is_in_documents)
        if is_total_row or is_ellipsis:
            raise InputError(
                f"{quote_value(word)} would count as a word. Remove it, and give "
                f"{TOPIC_TOTALS_KEY}, or {DOC_TOPIC_KEY} for a partial document. {alternative}",
                (WORD_TOPIC_KEY, word),
            )
        if not has_row[w] and folded_word in table_spellings:
            table_word = table_spellings[folded_word]
            raise InputError(
                f"The documents have {quote_value(word)}, but {WORD_TOPIC_KEY} has "
                f"{quote_value(table_word)}. Use the same spelling in both. {alternative}",
                (WORD_TOPIC_KEY, table_word),
            )


def _fold_word(word: str) -> str:
    """Return `word` case-folded and without outer punctuation, unless it is all punctuation."""
    return word.casefold().strip(string.punctuation) or word


def _check_word_table_includes_listed(
    word_topic: CountArray, listed_counts: CountArray, labels: Labels
) -> None:
    """Raise InputError if `word_topic` is below `listed_counts`. Both have the shape (W, K)."""
    cell = _find_first_cell(word_topic < listed_counts)
    if cell:
        w, k = cell
        word = labels.corpus.vocabulary[w]
        raise InputError(
            f"{WORD_TOPIC_KEY} gives {quote_value(word)} "
            f"{_format_topic_count(word_topic[w, k], k, labels)}, but the documents alone have "
            f"{listed_counts[w, k]}. The table must include the tokens in documents. "
            f"{_UNCOUNTED_TOKEN_FIX}",
            (WORD_TOPIC_KEY, word),
        )


def _parse_topic_totals(
    value: object, column_sums: CountArray, row_count: int, vocabulary_size: int, labels: Labels
) -> CountArray:
    """Return `topic_totals`, of shape (K,), after checking it against the word table.

    Args:
        column_sums: The totals of the word table, of shape (K,).
        row_count: The number of rows that `word_topic_counts` gives.
    """
    totals = np.array(_parse_count_row(value, (TOPIC_TOTALS_KEY,), labels), np.int32)
    cell = _find_first_cell(totals < column_sums)
    if cell:
        [k] = cell
        subject = f"{WORD_TOPIC_KEY} has" if row_count else "the documents have"
        raise InputError(
            f"{TOPIC_TOTALS_KEY} gives {_format_topic_count(totals[k], k, labels)}, but {subject} "
            f"{column_sums[k]}. A total must count every token in the topic, including the "
            "tokens in documents.",
            (TOPIC_TOTALS_KEY, k),
        )
    cell = _find_first_cell(totals > column_sums)
    if cell and row_count >= vocabulary_size:
        [k] = cell
        raise InputError(
            f"{TOPIC_TOTALS_KEY} gives {_format_topic_count(totals[k], k, labels)}, but "
            f"{WORD_TOPIC_KEY} has only {column_sums[k]} for all V = {vocabulary_size} words. "
            "If the table is partial, give the total number of words as vocabulary_size.",
            (TOPIC_TOTALS_KEY, k),
        )
    return totals


def _parse_background_doc_topic(
    config: Mapping[str, object], z: TopicArray, totals: CountArray, labels: Labels
) -> CountArray | None:
    """Return `doc_topic_counts` minus the listed tokens, of shape (D, K), or None if all zero."""
    key = (DOC_TOPIC_KEY,)
    rows = split_document_rows(config[DOC_TOPIC_KEY], key, labels, "[3, 1]")
    doc_topic = np.array(
        [
            _parse_count_row(row, (*key, doc), labels, labels.format_document(doc))
            for doc, row in enumerate(rows)
        ]
    )
    listed_counts = count_by_topic(labels.corpus.doc_ids, z, doc_topic.shape)
    cell = _find_first_cell(doc_topic < listed_counts)
    if cell:
        doc, k = cell
        raise InputError(
            f"{DOC_TOPIC_KEY} gives {labels.format_document(doc)} "
            f"{_format_topic_count(doc_topic[doc, k], k, labels)}, but its assignments have "
            f"{listed_counts[doc, k]}. A row must include the tokens in documents. "
            f"{_UNCOUNTED_TOKEN_FIX}",
            (*key, doc),
        )

    column_sums = doc_topic.sum(axis=0)
    cell = _find_first_cell(column_sums > totals)
    if cell:
        [k] = cell
        if config[TOPIC_TOTALS_KEY] is None:
            fix = f"Count the other tokens in {WORD_TOPIC_KEY} too, or give {TOPIC_TOTALS_KEY}."
        else:
            fix = f"Correct {DOC_TOPIC_KEY} or {TOPIC_TOTALS_KEY}."
        raise InputError(
            f"{DOC_TOPIC_KEY} has {_format_topic_count(column_sums[k], k, labels)}, but that "
            f"topic's total is {totals[k]}. {fix}",
            key,
        )
    background: CountArray = (doc_topic - listed_counts).astype(np.int32)
    return background if background.any() else None


def _find_first_cell(mask: NDArray[np.bool_]) -> tuple[int, ...] | None:
    """Return the indexes of the first true element of `mask`, or None."""
    cells = np.argwhere(mask)
    return tuple(cells[0].tolist()) if len(cells) else None


def _format_topic_count(count: int, k: int, labels: Labels) -> str:
    """Return a phrase such as "3 tokens in topic 2"."""
    return f"{pluralize_count(count, 'token')} in topic {labels.format_topic(k)}"


# Serializers. Each returns a table that includes the listed tokens, or None if it is not needed.


def serialize_word_topic_counts(problem: Problem) -> dict[str, list[int]] | None:
    if not problem.background_counts:
        return None
    _, word_topic, _ = problem.compute_counts(problem.initial_z)
    rows = word_topic.tolist()
    return {problem.vocabulary[w]: rows[w] for w in problem.known_word_ids}


def serialize_topic_totals(problem: Problem) -> tuple[int, ...] | None:
    if not problem.background_counts or not problem.background_counts.has_other_words:
        return None
    _, _, topic_totals = problem.compute_counts(problem.initial_z)
    return tuple(topic_totals.tolist())


def serialize_doc_topic_counts(problem: Problem) -> list[tuple[int, ...]] | None:
    if not problem.background_counts or problem.background_counts.doc_topic is None:
        return None
    doc_topic, _, _ = problem.compute_counts(problem.initial_z)
    return [tuple(row) for row in doc_topic.tolist()]
