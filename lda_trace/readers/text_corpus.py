"""Build a corpus from plain text, and drop stop words, frequent words and rare words from it.

A text file has one document on each line. A directory has one document in each .txt file.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lda_trace import limits
from lda_trace.errors import InputError, attach_error_path
from lda_trace.model.corpus import Corpus
from lda_trace.readers.filesystem import (
    MIN_BYTES_TO_EXCEED_TOKEN_LIMIT,
    check_byte_count,
    iter_lines,
    iter_text_chunks,
    list_directory,
    read_text,
)
from lda_trace.readers.tokenizer import (
    TEXT_SEPARATORS,
    check_estimated_token_count,
    normalize_text,
    strip_elisions,
    tokenize_text,
)
from lda_trace.readers.values import normalize_single_line, parse_integer, parse_list, parse_word
from lda_trace.text_utils import join_items, pluralize_count

# Snowball's lists start comments with "|". Between two words, as in "the|of", it is a separator.
_STOP_LIST_COMMENT = re.compile(r"(?:#|(?<!\w)\||\|(?!\w)).*")


def build_text_corpus(texts: Iterable[str], names: Sequence[str] = ()) -> Corpus:
    """Return the corpus of the tokenized `texts`, with `names` as its document names."""
    corpus = Corpus.from_documents(map(tokenize_text, texts))
    if not len(corpus):
        raise InputError("The text has no words. Give a file with a document on each line.")
    return replace(corpus, document_names=tuple(map(normalize_single_line, names)))


def read_corpus_text(path: Path) -> str:
    """Return the text of `path`, after checking the limits on bytes and tokens."""
    _check_input_size([path])
    return read_text(path, limits.MAX_CORPUS_BYTES)


def split_document_lines(text: str, topic_count: int) -> Iterator[str]:
    """Return the lines of `text`, after checking that their count tables would fit the limit."""
    limits.check_document_count(text.count("\n"))
    text = text.rstrip()  # trailing blank lines are not documents
    limits.check_table_size(text.count("\n") + 1, topic_count)
    return iter_lines(text)


def read_text_directory(
    directory: Path, excluded_paths: Collection[Path]
) -> tuple[Corpus, list[Path], list[str]]:
    """Read each .txt file under `directory` as a document that is named by its relative path.

    Returns:
        The corpus, the directories and files that were read, and notes about ignored files.
    """
    directories, files = list_directory(directory, excluded_paths)
    for path in files:
        if path.is_dir() and not path.is_symlink():
            raise InputError(
                "You have no permission to read this directory. Change its permissions, or move "
                "it out of the corpus.",
                file=path,
            )
    text_files = [path for path in files if path.suffix.lower() == ".txt"]
    if not text_files:
        raise InputError("This directory has no .txt file. Put each document in a .txt file.")
    notes = []
    if len(files) > len(text_files):
        ignored_files = pluralize_count(len(files) - len(text_files), "other file")
        notes.append(f"Only .txt files were read, and not {ignored_files}.")
    _check_input_size(text_files)
    names = [path.relative_to(directory).as_posix() for path in text_files]
    corpus = build_text_corpus(map(_read_document_file, text_files), names)
    return corpus, [*directories, *text_files], notes


def _read_document_file(path: Path) -> str:
    with attach_error_path(path):
        return read_text(path, limits.MAX_CORPUS_BYTES)


def _check_input_size(paths: Sequence[Path]) -> None:
    """Raise InputError if the files together have too many bytes or tokens."""
    byte_count = sum(path.stat().st_size for path in paths)
    check_byte_count(byte_count, limits.MAX_CORPUS_BYTES)
    if byte_count > MIN_BYTES_TO_EXCEED_TOKEN_LIMIT:
        streams = (iter_text_chunks(path, limits.MAX_CORPUS_BYTES) for path in paths)
        check_estimated_token_count(chain.from_iterable(streams), TEXT_SEPARATORS)


def drop_words(
    corpus: Corpus, stopwords: object, drop_top: object, min_count: object
) -> tuple[Corpus, list[str]]:
    """Return `corpus` without the words that three options exclude, and notes on what was dropped.

    The options are unvalidated, may be None, and are applied in this order.

    Args:
        stopwords: A path or a list of words to drop.
        drop_top: How many of the most frequent remaining words to drop.
        min_count: The minimum number of tokens that a word must have.
    """
    summaries = []
    if stopwords is None:
        is_dropped = np.zeros(len(corpus.vocabulary), bool)
    else:
        stop_words = _read_stop_words(stopwords)
        corpus, elision_count = _remove_elisions(corpus, stop_words)
        is_dropped = np.array(
            [normalize_text(word) in stop_words for word in corpus.vocabulary], bool
        )
        summaries.append(f"{_format_word_counts(corpus, is_dropped)} as stop words")
        if elision_count:
            elided_tokens = pluralize_count(elision_count, "token")
            summaries.append(f"the elided stop word at the start of {elided_tokens}")

    frequencies = corpus.word_frequencies
    top_word_count = parse_integer(drop_top or 0, ("--drop-top",))
    if top_word_count:
        ids_by_frequency = np.argsort(-frequencies, kind="stable")
        remaining_ids = ids_by_frequency[~is_dropped[ids_by_frequency]]
        is_frequent = np.zeros_like(is_dropped)
        is_frequent[remaining_ids[:top_word_count]] = True
        summaries.append(f"{_format_word_counts(corpus, is_frequent)} as the most frequent")
        is_dropped |= is_frequent

    min_frequency = parse_integer(min_count or 0, ("--min-count",))
    if min_frequency:
        # The cap keeps an arbitrarily large integer within NumPy's range.
        is_rare = ~is_dropped & (frequencies < min(min_frequency, limits.MAX_TOKENS + 1))
        summaries.append(
            f"{_format_word_counts(corpus, is_rare)} as seen under {min_frequency} times"
        )
        is_dropped |= is_rare

    if not summaries:
        return corpus, []
    note = f"Dropped {join_items(summaries)}."
    if is_dropped.all():
        raise InputError(
            f"{note} No word is left. Drop fewer with --stopwords, --drop-top or --min-count."
        )
    remaining_words = [corpus.vocabulary[w] for w in np.flatnonzero(~is_dropped)]
    return corpus.replace_vocabulary(remaining_words), [note]


def _format_word_counts(corpus: Corpus, word_mask: NDArray[np.bool_]) -> str:
    """Return a phrase such as "2 words (15 tokens)" for a mask over the vocabulary."""
    frequencies = corpus.word_frequencies[word_mask]
    token_count = int(frequencies.sum())
    return f"{pluralize_count(len(frequencies), 'word')} ({pluralize_count(token_count, 'token')})"


def _read_stop_words(path_or_words: object) -> set[str]:
    """Return the stop words in a file or a list, tokenized in the same way as the corpus.

    In a file, "#" starts a line comment, as does "|" unless it is between two word characters. List
    entries have no comment syntax.
    """
    if isinstance(path_or_words, str | PathLike):
        path = Path(path_or_words)
        with attach_error_path(path):
            text = read_text(path, limits.MAX_CORPUS_BYTES)
        return set(tokenize_text(_STOP_LIST_COMMENT.sub("", text)))
    stop_words: set[str] = set()
    for index, entry in enumerate(parse_list(path_or_words, ("stopwords",), '["the", "of"]')):
        stop_words.update(tokenize_text(parse_word(entry, ("stopwords", index))))
    return stop_words


def _remove_elisions(corpus: Corpus, stop_words: set[str]) -> tuple[Corpus, int]:
    """Return `corpus` with "l'usine" merged into "usine", and the number of tokens changed."""
    stripped_words = [strip_elisions(word, stop_words) for word in corpus.vocabulary]
    is_changed = [old != new for old, new in zip(corpus.vocabulary, stripped_words, strict=True)]
    if not any(is_changed):
        return corpus, 0
    id_by_word = {word: word_id for word_id, word in enumerate(dict.fromkeys(stripped_words))}
    new_id_by_old_id = np.array([id_by_word[word] for word in stripped_words], np.uint32)
    merged_corpus = replace(
        corpus, vocabulary=tuple(id_by_word), word_ids=new_id_by_old_id[corpus.word_ids]
    )
    return merged_corpus, int(corpus.word_frequencies[is_changed].sum())
