"""The labels of words, topics and documents on a page.

A name comes from the user, so it is returned as `UserText`; a number is returned as a plain `str`.
The parameters `k`, `doc` and `token` are indexes from 0.
"""

from functools import lru_cache

from lda_trace.model.labels import Labels
from lda_trace.model.state import ChainState, find_top_counts
from lda_trace.report.inline import Blank, BlankKind, Inline, Name, UserText, join_inlines
from lda_trace.text_utils import escape_control_characters

_MAX_DOCUMENT_NAME_LENGTH = 40
_ELLIPSIS = "..."


@lru_cache(maxsize=4096)
def format_word(text: str, *, is_quoted: bool = False) -> UserText:
    """Return a word of the corpus as an inline element, with its control characters escaped."""
    return UserText(escape_control_characters(text), is_quoted=is_quoted)


def format_user_text(text: str) -> UserText:
    """Return a name or a message from the user as an inline element that is typeset as prose."""
    return UserText(escape_control_characters(text), is_name=True)


def format_top_words(state: ChainState, k: int, max_words: int) -> Inline:
    """Return the most frequent words of topic `k`, separated by spaces."""
    word_ids = find_top_counts(state.word_topic[:, k], max_words)
    vocabulary = state.problem.vocabulary
    return join_inlines(" ", (format_word(vocabulary[word_id]) for word_id in word_ids))


def format_topic_label(labels: Labels, k: int) -> Name:
    """Return the number of topic `k` ("3"), or its name ("sport") if the topics have names."""
    label = labels.format_topic(k)
    return format_user_text(label) if labels.topic_names else label


def format_topic_phrase(labels: Labels, k: int, noun: str = "topic") -> Inline:
    """Return topic `k` for use within a sentence: "topic 3", or "sport".

    A one-letter name keeps the `noun` ("topic A"), because it would look like a token's label.
    """
    label = format_topic_label(labels, k)
    if isinstance(label, str):
        return f"{noun} {label}"
    if len(label.text) <= 1:
        return f"{noun} ", label
    return label


def format_topic_heading(labels: Labels, k: int) -> Inline:
    """Return topic `k` for use as a heading or at the start of a sentence: "Topic 3"."""
    return format_topic_phrase(labels, k, noun="Topic")


def format_document_heading(labels: Labels, doc: int) -> Inline:
    """Return "Doc 3", or "Doc 3 sea.txt" if the document has a name.

    The number is always included, because token labels refer to it. A long name keeps its end.
    """
    number = labels.format_document(doc)
    document_names = labels.corpus.document_names
    name = document_names[doc] if document_names else ""
    if not name:
        return number
    if len(name) > _MAX_DOCUMENT_NAME_LENGTH:
        suffix_length = _MAX_DOCUMENT_NAME_LENGTH - len(_ELLIPSIS)
        name = _ELLIPSIS + name[-suffix_length:]
    return f"{number} ", format_user_text(name)


def describe_tie_rule(labels: Labels) -> str:
    """Return the adjective for the topic that wins a tie: "first" name, or "lowest" number."""
    return "first" if labels.topic_names else "lowest"


def make_carried_topic_blank(labels: Labels, token: int) -> Blank:
    """Return a blank for the topic that the student gave `token` in an earlier question."""
    token_label = labels.format_token(token)
    return Blank(f"Your topic for {token_label}", token_label, BlankKind.CARRIED)
