"""Save a state in MALLET's gzipped state format, which has a line for each token.

`problem_file` has the same four functions for YAML: `check_storable`, `convert_for_storage`,
`write_state` and `encode_comment`.
"""

import gzip
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from typing import IO

from lda_trace.errors import InputError, emit_notice
from lda_trace.model.corpus import Corpus
from lda_trace.model.draws import DrawMethod, DrawSpec
from lda_trace.model.problem import Problem
from lda_trace.readers.labels import get_default_visit
from lda_trace.readers.mallet_state import MALLET_COLUMNS, MALLET_NO_SOURCE, NO_BREAK_SPACE
from lda_trace.text_utils import join_items, pluralize_count, quote_value


def check_storable(problem: Problem) -> None:
    """Raise InputError if a MALLET state of `problem` would read back as a different model."""
    reason = _find_unsupported_feature(problem) or _find_unsupported_word(problem)
    if reason:
        raise InputError(f"A MALLET state {reason}. Save to a .yaml instead.")


def convert_for_storage(problem: Problem) -> Problem:
    """Return the problem that a MALLET state of `problem` reads back as.

    Emits a Notice that lists the settings and names that the format does not store.
    """
    corpus = problem.corpus
    if not problem.source.is_mallet:
        # MALLET numbers the words in the order of their first appearance.
        corpus = Corpus.from_documents(corpus.iter_documents())
    document_count = _count_stored_documents(corpus)
    losses = list(_describe_losses(problem, corpus.document_count - document_count))
    if losses:
        emit_notice(
            f"A MALLET state {join_items(losses)}. A .yaml would preserve the whole problem."
        )
    corpus = replace(
        corpus,
        document_offsets=corpus.document_offsets[: document_count + 1],
        document_names=problem.corpus.document_names[:document_count],
    )
    return problem.resume_from(
        problem.initial_z,
        problem.steps_done if problem.has_default_visit else 0,
        corpus=corpus,
        draw=DrawSpec(DrawMethod.SAMPLE),
        visit=get_default_visit(problem.initial_z),
    )


def write_state(problem: Problem, file: IO[bytes]) -> None:
    """Write `problem`, a result of `convert_for_storage`, to `file`.

    After three header lines, each line is `doc source position word_id word topic`, with every
    number counted from 0.
    """
    corpus = problem.corpus
    priors = problem.float_priors
    alpha_text = " ".join(map(repr, priors.alpha))
    header = f"#{MALLET_COLUMNS}\n#alpha : {alpha_text} \n#beta : {priors.beta!r}\n"
    word_columns = [
        f"{word_id} {_escape_spaces(word)}" for word_id, word in enumerate(corpus.vocabulary)
    ]
    documents = zip(
        corpus.split_by_document(corpus.word_ids),
        corpus.split_by_document(problem.initial_z),
        strict=True,
    )
    with gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0) as gzip_file:
        gzip_file.write(header.encode())
        for doc, (word_ids, topics) in enumerate(documents):
            source = _format_source_column(corpus, doc)
            lines = [
                f"{doc} {source} {position} {word_columns[word_id]} {topic}\n"
                for position, (word_id, topic) in enumerate(zip(word_ids, topics, strict=True))
            ]
            gzip_file.write("".join(lines).encode())


def encode_comment(text: str) -> bytes:
    """Return bytes that hold `text` and can be appended to a state without changing its content.

    MALLET accepts no comments, so this is an empty gzip member whose file name is `text`.
    """
    member = BytesIO()
    gzip.GzipFile(text, "wb", fileobj=member, mtime=0).close()
    return member.getvalue()


def get_stored_names(corpus: Corpus) -> tuple[str, ...]:
    """Return the document names that read back from a MALLET state of `corpus`.

    A name is stored on each token's line, so an empty document has none.
    """
    names = corpus.document_names[: _count_stored_documents(corpus)]
    lengths = corpus.document_lengths.tolist()
    return tuple(
        name if lengths[doc] and name != MALLET_NO_SOURCE else "" for doc, name in enumerate(names)
    )


def _find_unsupported_feature(problem: Problem) -> str | None:
    """Return a clause that names a feature of `problem` that MALLET lacks, or None."""
    if problem.background_counts:
        return "cannot hold word_topic_counts"
    if problem.vocabulary_size > len(problem.vocabulary):
        return "cannot hold vocabulary_size"
    if not problem.is_fully_assigned:
        return "cannot hold a token with no topic"
    return None


def _find_unsupported_word(problem: Problem) -> str | None:
    """Return a clause that says why the vocabulary would not read back unchanged, or None."""
    vocabulary = problem.vocabulary
    if problem.source.is_mallet:
        # Its word IDs are preserved, and the spaces in its words are escaped again.
        if len(set(map(_escape_spaces, vocabulary))) < len(vocabulary):
            return "would merge two words that differ only in a no-break space"
        return None
    for word, frequency in zip(vocabulary, problem.corpus.word_frequencies, strict=True):
        if frequency == 0:
            return f"would lose the unused word {quote_value(word)}, and so change V"
        if word.split() != [word]:
            return f"cannot hold {quote_value(word)}, a word with a space in it"
    return None


def _describe_losses(problem: Problem, trailing_empty_count: int) -> Iterator[str]:
    """Yield a clause for each part of `problem` that a MALLET state does not store."""
    if problem.count_from:
        yield "counts from 0"
    if problem.topic_names:
        yield "has no names for the topics"
    if problem.corpus.document_names and not problem.corpus.document_lengths.all():
        yield "has no names for empty documents"
    if problem.draw.method != DrawMethod.SAMPLE:
        yield "resumes with --draw sample"
    if not problem.has_default_visit:
        yield "visits every token"
    if trailing_empty_count:
        yield f"leaves out the {pluralize_count(trailing_empty_count, 'empty document')} at the end"


def _count_stored_documents(corpus: Corpus) -> int:
    """Return the number of documents up to the last token. Later ones are empty, with no line."""
    return corpus.doc_ids.item(-1) + 1


def _format_source_column(corpus: Corpus, doc: int) -> str:
    """Return the name of document `doc` as MALLET writes it, or its marker for no name."""
    name = corpus.document_names[doc] if corpus.document_names else ""
    return _escape_spaces(name) or MALLET_NO_SOURCE


def _escape_spaces(field: str) -> str:
    """Return `field` with no-break spaces, which MALLET does not split at and we read as spaces."""
    return field.replace(" ", NO_BREAK_SPACE)
