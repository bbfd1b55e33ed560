"""How much of a state a page displays: all of a small state, and an excerpt of a large one."""

from lda_trace.model.corpus import Corpus
from lda_trace.model.problem import Problem

# The largest state that is displayed in full
MAX_DISPLAYED_TOKENS = 80
MAX_DISPLAYED_DOCUMENTS = 16
MAX_DISPLAYED_TOPICS = 8
MAX_DISPLAYED_WORDS = 80

# The size of an excerpt
EXCERPT_CONTEXT_RADIUS = 6  # tokens on each side of the sampled token
EXCERPT_TOPIC_COUNT = 6
EXCERPT_TOP_WORD_COUNT = 4  # for each topic


def can_display_all_tokens(corpus: Corpus) -> bool:
    """Return whether a page has space for every token of every document."""
    return len(corpus) <= MAX_DISPLAYED_TOKENS and corpus.document_count <= MAX_DISPLAYED_DOCUMENTS


def can_display_full_state(problem: Problem) -> bool:
    """Return whether a page has space for all tokens, and for the counts of all words."""
    return (
        problem.topics <= MAX_DISPLAYED_TOPICS
        and len(problem.vocabulary) <= MAX_DISPLAYED_WORDS
        and can_display_all_tokens(problem.corpus)
    )


def get_context_range(corpus: Corpus, token: int, radius: int) -> range:
    """Return `token` and up to `radius` tokens of its document on each side."""
    doc, position = corpus.locate_token(token)
    return corpus.get_token_range(doc)[max(position - radius, 0) : position + radius + 1]


def get_displayed_tokens(corpus: Corpus, token: int) -> range:
    """Return the tokens on the page of a step that samples `token`."""
    if can_display_all_tokens(corpus):
        return range(len(corpus))
    return get_context_range(corpus, token, EXCERPT_CONTEXT_RADIUS)
