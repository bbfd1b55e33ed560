"""The limits on the size of the input, and the checks that enforce them."""

from fractions import Fraction

from lda_trace.errors import InputError, KeyPath

# Input files
MAX_YAML_BYTES = 256_000_000
MAX_CORPUS_BYTES = 1_000_000_000
MAX_SUBMISSION_BYTES = 2_000_000  # one student's file, when `check` grades a directory
MAX_LOG_LINES = 100_000  # `check` holds every step of a log in memory
MAX_NESTING_DEPTH = 20  # lists and mappings inside one another

# The values of a problem
MAX_TOKENS = 50_000_000
MAX_DOCUMENTS = 50_000_000
MAX_VOCABULARY_SIZE = 10**9
MAX_UNUSED_WORDS = 1_000_000  # word IDs of a MALLET state that no token has
MAX_TOPICS = 2_000
MAX_COUNT_CELLS = 500_000_000  # in the document-topic and word-topic tables together
MIN_PRIOR = Fraction(1, 10**12)
MAX_PRIOR = Fraction(10**12)
MAX_STEPS = 10**18
MAX_SEED = 2**128 - 1
MAX_NAME_LENGTH = 60  # characters in the name of a topic, or in a symbol

# The exact posterior, which enumerates every assignment
MAX_POSTERIOR_STATES = 5_000_000
MAX_POSTERIOR_TOKENS = 26

# Traces and worksheets
MAX_TOKENS_TRACED_BY_DEFAULT = 10_000
MAX_TEX_STEPS = 1_000
MAX_HTML_STEPS = 5_000
MAX_DECIMAL_PLACES = 20
# The last step of a worksheet, when `check` infers the assigned steps from the answers alone.
MAX_WORKSHEET_STEP_NUMBER = 1_000_000


def check_limit(limit: int, amount: int, unit: str, fix: str, key: KeyPath = ()) -> None:
    """Raise InputError if `amount` exceeds `limit`.

    Args:
        limit: The largest amount that is allowed.
        amount: The amount in the input.
        unit: What is counted, as a plural noun, such as "tokens".
        fix: A sentence that tells the user what to do.
        key: The location of the value in the problem's keys.
    """
    if amount > limit:
        raise InputError(
            f"The number of {unit} is {amount:,}; the maximum is {limit:,}. {fix}", key
        )


def check_token_count(count: int, key: KeyPath = ()) -> None:
    """Raise InputError if `count`, a lower bound on the number of tokens, is too large."""
    _check_lower_bound(MAX_TOKENS, count, "tokens", "Use a part of the corpus.", key)


def check_document_count(count: int) -> None:
    """Raise InputError if `count`, a lower bound on the number of documents, is too large."""
    _check_lower_bound(MAX_DOCUMENTS, count, "documents", "Use a part of the corpus.")


def check_table_size(row_count: int, topic_count: int) -> None:
    """Raise InputError if the count tables would have too many cells.

    The tables have one row for each document and each word. `row_count` may be a lower bound.
    """
    unit = "counts, (documents + V) × K,"
    cell_count = row_count * topic_count
    _check_lower_bound(MAX_COUNT_CELLS, cell_count, unit, "Use fewer topics.", ("topics",))


def _check_lower_bound(limit: int, amount: int, unit: str, fix: str, key: KeyPath = ()) -> None:
    """Do as `check_limit` does, for a reader that stops before it has counted the whole input."""
    if amount > limit:
        raise InputError(
            f"The number of {unit} is at least {amount:,}; the maximum is {limit:,}. {fix}", key
        )


def make_nesting_error(line: int) -> InputError:
    """Return the error for lists or mappings that are nested too deeply at `line` (from 1)."""
    return InputError(
        f"The nesting depth exceeds the limit of {MAX_NESTING_DEPTH} levels. Flatten the value.",
        line=line,
    )
