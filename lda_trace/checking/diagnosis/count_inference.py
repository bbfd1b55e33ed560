"""Count inference: recover the integer counts that a sampler used from the weights it logged.

A weight is (n_dk + α)(n_kw + β) / (n_k + Vβ) for three small integers, multiplied by an unknown
scale that all topics of the record share. So `infer_counts` builds a sorted table of every such
product, and selects one entry for each topic so that the entries have the logged ratios. Each
selection is a *count candidate*.

For example, with α = 0.613, β = 0.271 and Vβ = 1.355, a record holds the weights
[0.840440, 0.159560], whose ratio is 5.2672. Two entries of the table have that ratio:

    topic 0: (n_dk, n_kw, n_k) = (1, 2, 6) gives 1.613 × 2.271 /  7.355 = 0.498045
    topic 1: (n_dk, n_kw, n_k) = (3, 0, 9) gives 3.613 × 0.271 / 10.355 = 0.094556

So n_dk = [1, 3], n_kw = [2, 0], n_k = [6, 9] is a candidate. Irregular priors and six digits leave
few candidates. Round priors leave many: with α = β, exchanging n_dk and n_kw changes no weight.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from math import inf, log, prod
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_trace.checking.answers.precision import (
    FIVE_DIGIT_ERROR,
    FOUR_DIGIT_ERROR,
    SIX_DIGIT_ERROR,
    SubmittedNumbers,
)
from lda_trace.checking.answers.records import AnswerRecord
from lda_trace.checking.mistakes.variant import SamplerVariant
from lda_trace.model.problem import Problem
from lda_trace.model.weight_arrays import compute_weight_array
from lda_trace.sampler import Counts

# One of n_dk, n_kw and n_k, with an entry for each topic.
type CountRow = tuple[int, ...]
# What is known about a row: all its entries, only their sum, or nothing.
type ExpectedRow = CountRow | int | None
# The values that n_dk, n_kw and n_k may have in one topic.
type CountRanges = tuple[range, range, range]
# Shape (candidates, 3, topics). The middle axis is n_dk, n_kw, n_k.
type CandidateArray = NDArray[np.int32]

# A margin is how far a count may lie outside the range that a correct sampler can reach. Each
# tuple is tried from the left, until a margin leaves few enough candidates.
WIDE_MARGINS = (8, 2, 0)
NARROW_MARGINS = (2, 0)
NO_MARGIN = (0,)

_MAX_TABLE_ENTRIES = 300_000
_MAX_CANDIDATES_WITHOUT_MARGIN = 600_000
_MAX_CANDIDATES_WITH_MARGIN = 40_000
_LOG_OF_ZERO = -700  # about the logarithm of the smallest float

_PRECISION_SAMPLE_RECORDS = 50
_FORMULA_TEST_RECORDS = 6
_MAX_TOTALS_CHANGE_TOKENS = 8  # summed over n_k, from one record to the next
_MAX_COMPARED_TOTALS = 500

# Cost is measured in units of about one candidate step of the log search.
_FAILED_INFERENCE_COST = 300
_MAX_FORMULA_TEST_COST = 30_000


class SearchLimitError(Exception):
    """The logged numbers allow more candidates than the search may try."""


def infer_counts(
    numbers: SubmittedNumbers,
    variant: SamplerVariant,
    ranges_by_topic: Sequence[CountRanges],
    max_candidates: int,
) -> CandidateArray:
    """Return all counts for which the formula of `variant` gives `numbers`, on any scale.

    Raises:
        SearchLimitError: There are more than `max_candidates` partial candidates, or the ranges
            are too wide for a table.
    """
    topic_count = len(ranges_by_topic)
    if not np.isfinite(numbers.values).all() or not any(numbers.values):
        return np.zeros((0, 3, topic_count), np.int32)
    alpha, _, beta, v_beta = variant.priors
    log_bounds = [_compute_log_bounds(low, high) for low, high in numbers.intervals]
    topics_by_precision = sorted(
        range(topic_count), key=lambda k: log_bounds[k][1] - log_bounds[k][0]
    )

    # Add one topic at a time, the most precise first. Each partial candidate keeps the interval
    # of scales that its topics allow, as logarithms, and the sign of that scale.
    candidates = np.zeros((1, 0, 3), np.int32)  # shape (candidates, topics so far, 3)
    min_log_scale = np.array([-inf])
    max_log_scale = np.array([inf])
    is_scale_negative = None
    for k in topics_by_precision:
        ranges = tuple(
            count_range if policy.is_used else range(1)
            for count_range, policy in zip(ranges_by_topic[k], variant.count_policies, strict=True)
        )
        table = _build_weight_table(alpha[k], beta, v_beta, ranges)
        low, high = log_bounds[k]
        starts = table.log_magnitudes.searchsorted(low - max_log_scale)
        stops = table.log_magnitudes.searchsorted(high - min_log_scale, "right")
        match_counts = stops - starts
        if match_counts.sum() > max_candidates:
            raise SearchLimitError

        # Pair each partial candidate (the parent) with every table entry from its start to its
        # stop, and drop the pairs that need scales of opposite signs.
        parents = np.repeat(np.arange(len(match_counts)), match_counts)
        offsets = np.repeat(match_counts.cumsum() - match_counts - starts, match_counts)
        entries = np.arange(len(parents)) - offsets
        needs_negative_scale = table.is_negative[entries] ^ (numbers.values[k] < 0)
        if is_scale_negative is not None:
            has_same_sign = needs_negative_scale == is_scale_negative[parents]
            parents = parents[has_same_sign]
            entries = entries[has_same_sign]
            needs_negative_scale = needs_negative_scale[has_same_sign]

        min_log_scale = np.maximum(min_log_scale[parents], low - table.log_magnitudes[entries])
        max_log_scale = np.minimum(max_log_scale[parents], high - table.log_magnitudes[entries])
        candidates = np.concatenate([candidates[parents], table.counts[entries, None]], axis=1)
        is_scale_negative = needs_negative_scale
    return candidates[:, np.argsort(topics_by_precision)].transpose(0, 2, 1)


def _compute_log_bounds(low: float, high: float) -> tuple[float, float]:
    """Return the minimum and the maximum of log |x| for x from `low` to `high`."""
    smaller, larger = sorted((abs(low), abs(high)))
    min_log = log(smaller) if low * high > 0 else _LOG_OF_ZERO
    max_log = log(larger) if larger else _LOG_OF_ZERO
    return min_log, max_log


class _WeightTable(NamedTuple):
    """The possible weights of one topic, sorted by magnitude."""

    log_magnitudes: NDArray[np.float64]  # shape (entries,)
    is_negative: NDArray[np.bool]  # shape (entries,); a faulty sampler can have negative counts
    counts: NDArray[np.int32]  # shape (entries, 3): n_dk, n_kw, n_k


@lru_cache(maxsize=64)
def _build_weight_table(
    alpha: float, beta: float, v_beta: float, ranges: CountRanges
) -> _WeightTable:
    """Return the finite, nonzero weights of all combinations of counts in `ranges`."""
    if prod(map(len, ranges)) > _MAX_TABLE_ENTRIES:
        raise SearchLimitError
    counts = np.indices([len(count_range) for count_range in ranges], np.int32).reshape(3, -1).T
    counts += np.array([count_range.start for count_range in ranges], np.int32)
    n_dk, n_kw, n_k = counts.T
    with np.errstate(all="ignore"):
        weights = compute_weight_array(n_dk, n_kw, n_k, alpha, beta, v_beta)
        log_magnitudes = np.log(np.abs(weights))
    finite_indexes = np.flatnonzero(np.isfinite(log_magnitudes))
    order = finite_indexes[log_magnitudes[finite_indexes].argsort()]
    return _WeightTable(log_magnitudes[order], weights[order] < 0, counts[order])


class CandidateIndex:
    """The count candidates of one record, with a fast lookup by expected counts.

    Attributes:
        candidates: Shape (candidates, 3, topics).
        indexed_count: How many candidates have been put in lookup tables, as a measure of cost.
    """

    def __init__(self, candidates: CandidateArray) -> None:
        self.candidates = candidates
        self.indexed_count = 0
        # One table for each sum of n_k and each combination of what is known about the rows.
        self._tables: dict[object, dict[tuple[ExpectedRow, ...], list[Counts]]] = {}

    def find_matches(self, expected_rows: Sequence[ExpectedRow]) -> list[Counts]:
        """Return the candidates that agree with `expected_rows` (n_dk, n_kw, n_k)."""
        n_k = expected_rows[2]
        token_count = sum(n_k) if isinstance(n_k, tuple) else n_k
        row_types = tuple(map(type, expected_rows))
        table_key = token_count, row_types
        if table_key not in self._tables:
            self._tables[table_key] = self._build_table(token_count, row_types)
        return self._tables[table_key].get(tuple(expected_rows), [])

    def _build_table(
        self, token_count: int | None, row_types: Sequence[type]
    ) -> dict[tuple[ExpectedRow, ...], list[Counts]]:
        """Group the candidates whose n_k sums to `token_count` by the known part of each row."""
        candidates = self.candidates
        if token_count is not None:
            candidates = candidates[candidates[:, 2].sum(axis=1) == token_count]
        table = defaultdict(list)
        for rows in candidates.tolist():
            key = tuple(map(_extract_known_part, rows, row_types, strict=True))
            table[key].append(Counts(*rows))
        self.indexed_count += len(candidates)
        return table


def _extract_known_part(row: list[int], row_type: type) -> ExpectedRow:
    """Return `row` as the ExpectedRow of type `row_type`: its entries, their sum, or None."""
    if row_type is tuple:
        return tuple(row)
    if row_type is int:
        return sum(row)
    return None


class CountInferrer:
    """Infers and caches the count candidates of a log's records. Record indexes count from 0.

    Attributes:
        cost: The work done so far, in units of about one candidate step of the log search.
        has_enough_digits: Whether the log is precise enough to identify its counts.
        widest_margins: The widest margins at which no counts fit the log by chance.
    """

    def __init__(self, problem: Problem, records: Sequence[AnswerRecord]) -> None:
        self.problem = problem
        self.records = records
        self.cost = 0
        relative_error = median(
            record.numbers.relative_error for record in records[:_PRECISION_SAMPLE_RECORDS]
        )
        has_fractions = "/" in "".join(records[0].numbers.texts)  # a sign of manual work
        self.has_enough_digits = relative_error < FIVE_DIGIT_ERROR and not has_fractions
        self.widest_margins = WIDE_MARGINS if relative_error < SIX_DIGIT_ERROR else NARROW_MARGINS
        self._indexes: dict[object, CandidateIndex | None] = {}  # None: too many candidates
        self._formula_results: dict[object, bool | None] = {}
        self._formula_test_cost = 0

    def find_matching_counts(
        self,
        record_index: int,
        formula: SamplerVariant,
        margins: Sequence[int],
        expected_rows: Sequence[ExpectedRow],
    ) -> list[Counts]:
        """Return the record's candidates that agree with `expected_rows` (n_dk, n_kw, n_k).

        Raises:
            SearchLimitError: The record has too many candidates.
        """
        # A record with few digits has too many candidates unless n_k is fixed first.
        relative_error = self.records[record_index].numbers.relative_error
        has_few_digits = not self.has_enough_digits and relative_error > FOUR_DIGIT_ERROR
        n_k = expected_rows[2]
        fixed_n_k = n_k if has_few_digits and isinstance(n_k, tuple) else None

        index = self._get_index(record_index, formula, margins, fixed_n_k)
        indexed_before = index.indexed_count
        matches = index.find_matches(expected_rows)
        self.cost += len(matches) + (index.indexed_count - indexed_before) // 2
        return matches

    def get_candidates(
        self, record_index: int, formula: SamplerVariant, margins: Sequence[int] = WIDE_MARGINS
    ) -> CandidateArray:
        """Return all counts for which `formula` gives the record's weights.

        Raises:
            SearchLimitError: The record has too many candidates.
        """
        return self._get_index(record_index, formula, margins, fixed_n_k=None).candidates

    def matches_first_records(
        self, formula: SamplerVariant, margins: Sequence[int] = NARROW_MARGINS
    ) -> bool | None:
        """Return whether `formula` gives the first records from integer counts.

        The counts must be plausible: n_k may change only a little from one record to the next.
        The result is None if the log has too few digits to tell, or the test costs too much.
        """
        key = formula, margins
        if key not in self._formula_results:
            result = None
            if self.has_enough_digits and self._formula_test_cost < _MAX_FORMULA_TEST_COST:
                cost_before = self.cost
                result = self._has_consistent_totals(formula, margins)
                self._formula_test_cost += self.cost - cost_before
            self._formula_results[key] = result
        return self._formula_results[key]

    def matches_first_sweep(self, formula: SamplerVariant) -> bool:
        """Return whether `formula` gives each record of the first sweep from integer counts."""
        record_count = min(len(self.problem.corpus), len(self.records))
        try:
            return all(
                len(self.get_candidates(record_index, formula, NARROW_MARGINS))
                for record_index in range(record_count)
            )
        except SearchLimitError:
            return False

    def _get_index(
        self,
        record_index: int,
        formula: SamplerVariant,
        margins: Sequence[int],
        fixed_n_k: CountRow | None,
    ) -> CandidateIndex:
        """Return the record's cached index, or raise SearchLimitError if it cannot be built."""
        key = record_index, formula, margins, fixed_n_k
        if key not in self._indexes:
            self._indexes[key] = self._build_index(record_index, formula, margins, fixed_n_k)
        index = self._indexes[key]
        if index is None:
            raise SearchLimitError
        return index

    def _build_index(
        self,
        record_index: int,
        formula: SamplerVariant,
        margins: Sequence[int],
        fixed_n_k: CountRow | None,
    ) -> CandidateIndex | None:
        """Infer the record's counts at the first of `margins` that is within the limits, if any."""
        if self.problem.background_counts is not None:
            return None  # the corpus then gives no upper bounds for the counts
        corpus = self.problem.corpus
        max_counts = corpus.document_lengths.max(), corpus.word_frequencies.max(), len(corpus)
        max_candidates = _MAX_CANDIDATES_WITH_MARGIN
        if margins == NO_MARGIN:
            max_candidates = _MAX_CANDIDATES_WITHOUT_MARGIN
        numbers = self.records[record_index].numbers
        for margin in margins:
            n_dk, n_kw, n_k = (range(-margin, max_count + margin + 1) for max_count in max_counts)
            if fixed_n_k:
                ranges_by_topic = [(n_dk, n_kw, range(total, total + 1)) for total in fixed_n_k]
            else:
                ranges_by_topic = [(n_dk, n_kw, n_k)] * self.problem.topics
            try:
                candidates = infer_counts(numbers, formula, ranges_by_topic, max_candidates)
            except SearchLimitError:
                self.cost += _FAILED_INFERENCE_COST
                continue
            self.cost += 20 + len(candidates) // 50
            return CandidateIndex(candidates)
        return None

    def _has_consistent_totals(
        self, formula: SamplerVariant, margins: Sequence[int]
    ) -> bool | None:
        """Return whether the first records have candidates whose n_k are near one another."""
        previous_totals = None
        for record_index in range(min(_FORMULA_TEST_RECORDS, len(self.records))):
            try:
                candidates = self.get_candidates(record_index, formula, margins)
            except SearchLimitError:
                return None
            totals = np.unique(candidates[:, 2], axis=0)  # shape (distinct n_k, topics)
            if previous_totals is not None:
                differences = totals[:, None] - previous_totals[:_MAX_COMPARED_TOTALS]
                distances = np.abs(differences).sum(axis=2)
                totals = totals[(distances <= _MAX_TOTALS_CHANGE_TOKENS).any(axis=1)]
            if not len(totals):
                return False
            previous_totals = totals
        return True
