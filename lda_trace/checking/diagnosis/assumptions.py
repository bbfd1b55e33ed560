"""What a log leaves unstated, and the alternatives that the diagnosis tries for it.

`RunAssumptions` fix the initial assignments and the token order, or leave them open.
A `WeightEncoding` says what the logged numbers stand for.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import cycle, islice, pairwise, product
from math import exp, isfinite
from typing import NamedTuple

import numpy as np

from lda_trace.checking.answers.precision import SubmittedNumbers
from lda_trace.checking.answers.records import AnswerRecord
from lda_trace.checking.answers.sampler_log import SamplerLog
from lda_trace.checking.diagnosis.count_inference import CountRow
from lda_trace.kernel.scalar import NO_TOPIC
from lda_trace.model.corpus import Corpus, TopicArray
from lda_trace.model.problem import Problem
from lda_trace.model.state import ChainState

UNASSIGNED = -2  # the topic of a token that has none yet
N_DK, N_KW, N_K = range(3)  # the indexes of the count tables, in the order of `Counts`

_MAX_TOKENS_FOR_ORDER_SEARCH = 300
_SHORT_SAMPLE_RECORDS = 10
_LONG_SAMPLE_RECORDS = 500
_LOGARITHM_NOISE = 1e-6
_MAX_EXPONENT = 700  # exp overflows a little above this

# A row of a count table: (N_DK, document index), (N_KW, word index) or (N_K, 0).
type RowKey = tuple[int, int]


class TokenGroup(NamedTuple):
    """Tokens that the log cannot distinguish: one token, or all those of a word in a document.

    A group of the second kind is a *cell* of the documents × words matrix. Indexes count from 0.
    """

    document_index: int
    word_index: int
    tokens: tuple[int, ...]

    @property
    def row_keys(self) -> tuple[RowKey, RowKey, RowKey]:
        """The rows of n_dk, n_kw and n_k that count these tokens."""
        return (N_DK, self.document_index), (N_KW, self.word_index), (N_K, 0)


@dataclass(frozen=True, eq=False)
class RunAssumptions:
    """The initial assignments and the token order that are assumed for the logged run.

    Attributes:
        problem: The problem that the log is checked against.
        initial_z: The topic of each token, or None if the user's program chose its own.
        token_order: The tokens of each record, or None if the program chose its own order.
        first_record_index: The first record to match, from 0. `initial_z` is the state before it.
        starts_empty: Whether no token has a topic until the first sweep assigns one.
        omitted_document: The index of a document that the program never reads, if any.
    """

    problem: Problem
    initial_z: TopicArray | None
    token_order: Sequence[TokenGroup] | None
    first_record_index: int = 0
    starts_empty: bool = False
    omitted_document: int | None = None

    @property
    def is_fully_specified(self) -> bool:
        """Whether both the initial assignments and the token order are fixed."""
        return self.initial_z is not None and self.token_order is not None

    @property
    def has_unknown_initial_z(self) -> bool:
        """Whether the initial counts can only be inferred from the weights."""
        return self.initial_z is None and not self.starts_empty

    @cached_property
    def token_count(self) -> int:
        """The number of tokens that the program samples."""
        corpus = self.problem.corpus
        if self.omitted_document is None:
            return len(corpus)
        return len(corpus) - len(corpus.get_token_range(self.omitted_document))

    @property
    def matrix_shape(self) -> tuple[int, int]:
        """The numbers of documents and of words."""
        return self.problem.corpus.document_count, len(self.problem.vocabulary)

    @cached_property
    def cells(self) -> list[TokenGroup]:
        """The cells of the documents × words matrix that have tokens."""
        corpus = self.problem.corpus
        tokens_by_cell = defaultdict(list)
        coordinates = zip(corpus.doc_ids.tolist(), corpus.word_ids.tolist(), strict=True)
        for token, (document_index, word_index) in enumerate(coordinates):
            if document_index != self.omitted_document:
                tokens_by_cell[document_index, word_index].append(token)
        return [TokenGroup(*cell, tuple(tokens)) for cell, tokens in tokens_by_cell.items()]

    @cached_property
    def empty_cells(self) -> list[TokenGroup]:
        """The cells of the documents × words matrix that have no token."""
        document_count, word_count = self.matrix_shape
        filled = {(cell.document_index, cell.word_index) for cell in self.cells}
        coordinates = product(range(document_count), range(word_count))
        return [TokenGroup(*cell, ()) for cell in coordinates if cell not in filled]

    @property
    def has_repeated_word(self) -> bool:
        """Whether some document contains a word more than once."""
        return len(self.cells) < self.token_count

    @cached_property
    def token_counts_by_row(self) -> Counter[RowKey]:
        """The number of tokens of each document, of each word, and of the corpus."""
        return Counter(key for cell in self.cells for key in cell.row_keys * len(cell.tokens))

    @cached_property
    def cell_counts_by_row(self) -> Counter[RowKey]:
        """Like `token_counts_by_row`, but a word counts only once in each document."""
        return Counter(key for cell in self.cells for key in cell.row_keys)

    def get_initial_topics(self, group: TokenGroup) -> tuple[int, ...] | None:
        """Return the sorted initial topics of the group's tokens, or None if they are unknown."""
        if self.starts_empty:
            return (UNASSIGNED,) * len(group.tokens)
        if self.initial_z is None:
            return None
        topics = map(self.initial_z.item, group.tokens)
        return tuple(sorted(UNASSIGNED if k == NO_TOPIC else k for k in topics))

    def get_initial_row(self, key: RowKey) -> CountRow | None:
        """Return a row of the initial counts, or None if they are unknown."""
        if self.starts_empty:
            return (0,) * self.problem.topics
        state = self._initial_state
        if state is None:
            return None
        table_index, row_index = key
        tables = state.doc_topic, state.word_topic, state.topic_total[None]
        return tuple(tables[table_index][row_index].tolist())

    @cached_property
    def _initial_state(self) -> ChainState | None:
        if self.initial_z is None:
            return None
        return ChainState(self.problem.resume_from(self.initial_z, 0))


def list_run_assumptions(sampler_log: SamplerLog, *, same_draws: bool) -> list[RunAssumptions]:
    """Return the assumptions that the log is allowed to satisfy, the strictest first.

    With `same_draws`, only the problem's initial assignments and token order are allowed.
    """
    problem = sampler_log.problem
    stated_order = _build_token_order(problem.corpus, sampler_log.tokens)
    if same_draws or sampler_log.must_match_initial_z:
        return [RunAssumptions(problem, problem.initial_z, stated_order)]
    if not sampler_log.may_have_own_start:
        return [RunAssumptions(problem, None, stated_order)]

    can_infer_counts = problem.background_counts is None
    initial_z_options: list[TopicArray | None] = []
    if not problem.has_random_start:
        initial_z_options.append(problem.initial_z)
    if can_infer_counts:
        initial_z_options.append(None)
    order_options: list[list[TokenGroup] | None] = [stated_order]
    if len(problem.corpus) <= _MAX_TOKENS_FOR_ORDER_SEARCH:
        order_options.append(None)

    options = [
        RunAssumptions(problem, initial_z, order)
        for order in order_options
        for initial_z in initial_z_options
    ]
    if can_infer_counts:
        for order in order_options:
            options.append(RunAssumptions(problem, None, order, starts_empty=True))
    return options


def build_second_sweep_assumptions(
    sampler_log: SamplerLog, records: Sequence[AnswerRecord]
) -> RunAssumptions | None:
    """Return assumptions that match the log from its second sweep, or None if there are none.

    A first sweep in a known order replaces every topic. The state after it is therefore known
    from the new topics alone, whatever the initial assignments were.
    """
    problem = sampler_log.problem
    token_count = len(problem.corpus)
    first_sweep_tokens = sampler_log.tokens[:token_count]
    has_second_sweep = len(records) > token_count and len(set(first_sweep_tokens)) == token_count
    if sampler_log.must_match_initial_z or not has_second_sweep:
        return None
    z = np.zeros(token_count, np.uint16)
    z[first_sweep_tokens] = [
        record.get_wrapped_topic(problem.topics) for record in records[:token_count]
    ]
    order = _build_token_order(problem.corpus, sampler_log.tokens)
    return RunAssumptions(problem, z, order, first_record_index=token_count)


def exclude_document(
    assumptions: RunAssumptions, document_index: int, step_count: int
) -> RunAssumptions:
    """Return `assumptions` for a program that never reads the document at `document_index`."""
    order = None
    if assumptions.token_order:
        corpus = assumptions.problem.corpus
        remaining_tokens = np.flatnonzero(corpus.doc_ids != document_index).tolist()
        order = _build_token_order(corpus, list(islice(cycle(remaining_tokens), step_count)))
    return replace(assumptions, token_order=order, omitted_document=document_index)


def _build_token_order(corpus: Corpus, tokens: Sequence[int]) -> list[TokenGroup]:
    """Return a group of one token for each token index in `tokens`."""
    groups = {
        token: TokenGroup(corpus.doc_ids.item(token), corpus.word_ids.item(token), (token,))
        for token in set(tokens)
    }
    return [groups[token] for token in tokens]


class WeightForm(StrEnum):
    """The array that a sampler prints, which is whichever one it draws from."""

    WEIGHTS = "weights"
    RUNNING_SUMS = "running sums"
    LOGARITHMS = "logarithms"


class WeightEncoding(NamedTuple):
    """How a log writes its weights and its topics."""

    form: WeightForm
    first_topic: int  # the number of the log's first topic: 0 or 1

    def decode_records(self, sampler_log: SamplerLog) -> list[AnswerRecord]:
        """Return the log's records with plain weights, and with topics that count from 0."""
        topic_offset = sampler_log.problem.count_from - self.first_topic
        if not topic_offset and self.form == WeightForm.WEIGHTS:
            return sampler_log.records
        return [self._decode_record(record, topic_offset) for record in sampler_log.records]

    def _decode_record(self, record: AnswerRecord, topic_offset: int) -> AnswerRecord:
        numbers_by_key = dict(record.numbers_by_key)
        for key, numbers in record.numbers_by_key.items():
            if self.form == WeightForm.RUNNING_SUMS:
                numbers_by_key[key] = _decode_running_sums(numbers)
            elif self.form == WeightForm.LOGARITHMS:
                numbers_by_key[key] = _decode_logarithms(numbers)
        new_topic = None if record.new_topic is None else record.new_topic + topic_offset
        return record._replace(numbers_by_key=numbers_by_key, new_topic=new_topic)


def list_weight_encodings(sampler_log: SamplerLog) -> list[WeightEncoding]:
    """Return the encodings that the logged numbers allow, the most probable first."""
    problem = sampler_log.problem
    may_be_program = not sampler_log.must_match_initial_z or sampler_log.is_program_output
    logged_topics = [
        record.new_topic + problem.count_from
        for record in sampler_log.records
        if record.new_topic is not None
    ]

    def count_invalid_topics(first_topic: int) -> int:
        return sum(not 0 <= topic - first_topic < problem.topics for topic in logged_topics)

    first_topics = [problem.count_from]
    if may_be_program:
        first_topics.append(1 - problem.count_from)
        first_topics.sort(key=count_invalid_topics)
    forms = _list_weight_forms(sampler_log, may_be_program=may_be_program)
    return [WeightEncoding(form, first_topic) for form in forms for first_topic in first_topics]


def _list_weight_forms(sampler_log: SamplerLog, *, may_be_program: bool) -> list[WeightForm]:
    """Return the forms that the first records allow, the most probable first."""
    rows = [record.numbers.values for record in sampler_log.records[:_SHORT_SAMPLE_RECORDS]]
    forms = [WeightForm.WEIGHTS]

    ascending_count = sum(map(_is_ascending, rows))
    starts_ascending = (
        sampler_log.problem.topics > 1
        and _is_ascending(rows[0])
        and 2 * ascending_count > len(rows)
    )
    if may_be_program and starts_ascending and _can_be_running_sums(sampler_log.records):
        if len(rows) > 3 and ascending_count == len(rows) and len(set(rows[0])) > 1:
            forms.insert(0, WeightForm.RUNNING_SUMS)
        else:
            forms.append(WeightForm.RUNNING_SUMS)

    values = [value for row in rows for value in row]
    negative_count = sum(value < 0 for value in values)
    if negative_count and (may_be_program or max(rows[0]) <= 0):
        if 2 * negative_count > len(values):
            forms.insert(0, WeightForm.LOGARITHMS)
        else:
            forms.append(WeightForm.LOGARITHMS)
    return forms


def _is_ascending(values: list[float]) -> bool:
    return all(left <= right for left, right in pairwise(values))


def _can_be_running_sums(records: list[AnswerRecord]) -> bool:
    """Return whether a long sample of `records` is consistent with running sums.

    Plain weights can ascend for a few records by chance. Running sums descend only where a count
    has become negative.
    """
    rows = [record.numbers.values for record in records[:_LONG_SAMPLE_RECORDS]]
    return min(map(min, rows)) < 0 or sum(map(_is_ascending, rows)) > 0.9 * len(rows)


def _decode_running_sums(sums: SubmittedNumbers) -> SubmittedNumbers:
    """Return the differences between consecutive `sums`, with their rounding intervals."""
    values = [current - previous for previous, current in pairwise([0.0, *sums.values])]
    intervals = [
        (low - previous_high, high - previous_low)
        for (previous_low, previous_high), (low, high) in pairwise([(0.0, 0.0), *sums.intervals])
    ]
    return sums._replace(values=values, intervals=intervals, decimal_places=None)


def _decode_logarithms(logarithms: SubmittedNumbers) -> SubmittedNumbers:
    """Return the exponentials of `logarithms`, scaled so that the largest is 1."""
    shift = max(logarithms.values)
    if not isfinite(shift):
        shift = 0

    def compute_weight(logarithm: float, noise: float = 0) -> float:
        return exp(min(logarithm - shift + noise, _MAX_EXPONENT))

    values = list(map(compute_weight, logarithms.values))
    intervals = [
        (compute_weight(low, -_LOGARITHM_NOISE), compute_weight(high, _LOGARITHM_NOISE))
        for low, high in logarithms.intervals
    ]
    return logarithms._replace(values=values, intervals=intervals, decimal_places=None)
