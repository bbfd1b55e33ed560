"""Describe the first wrong record: the counts that were expected, and those that it used."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from lda_trace.checking.answers.precision import EXACT_NOISE
from lda_trace.checking.answers.records import AnswerRecord
from lda_trace.checking.comparison import (
    MANUAL_TOLERANCE,
    RoundingTolerance,
    StepError,
    compare_step,
    find_mismatched_key,
    iter_single_count_errors,
)
from lda_trace.checking.diagnosis.assumptions import TokenGroup
from lda_trace.checking.diagnosis.causes import COUNT_LOCATIONS, Explanation
from lda_trace.checking.diagnosis.count_inference import ExpectedRow, SearchLimitError, infer_counts
from lda_trace.checking.diagnosis.search import LogSearch, MatchResult
from lda_trace.checking.diagnosis.simulator import CandidateStep, SamplerSimulator
from lda_trace.checking.mistakes.variant import FaultLocation, SamplerVariant
from lda_trace.model.step import adjust_counts
from lda_trace.model.weight_arrays import compute_weight_array
from lda_trace.sampler import Counts

_NEARBY_RADIUS_TOKENS = 4  # around each expected count
_MAX_TOTAL_DISTANCE_TOKENS = 12  # from the expected counts, summed over all of them
_MAX_ERROR_RATIO = 1_000  # a solution that fits this much worse than another is rejected
_MAX_NEARBY_CANDIDATES = 100_000
_MAX_COMPARED_CANDIDATES = 2_000
_INTERMEDIATE_ROUNDING = RoundingTolerance(allows_intermediate_rounding=True)


class Mismatch(NamedTuple):
    """A record that a sampler with correct counts cannot give. Topics count from 0.

    Attributes:
        match: The match of all records before this one.
        record: The wrong record.
        group: The tokens that the record most probably belongs to.
        old_topic: The topic that the token was in, or None if the log does not show it.
        expected_rows: What is known about the correct n_dk, n_kw and n_k.
        key: The record's wrong list: "weights" or "probabilities".
        has_wrong_sum: Whether the probabilities do not sum to 1.
        actual_counts: Counts that give the record's numbers, if any were found.
        removed_from_topic: The wrong topic that the token was removed from, if that explains
            `actual_counts`.
        outlier_topic: The only topic with a wrong number, if all the others are correct.
        is_unique_solution: Whether no counts other than `actual_counts` give the record.
    """

    match: MatchResult
    record: AnswerRecord
    group: TokenGroup
    old_topic: int | None
    expected_rows: tuple[ExpectedRow, ...]
    key: str
    has_wrong_sum: bool = False
    actual_counts: Counts | None = None
    removed_from_topic: int | None = None
    outlier_topic: int | None = None
    is_unique_solution: bool = False

    @property
    def record_index(self) -> int:
        """The index of the wrong record, from 0."""
        return self.match.matched_record_count

    @property
    def fault_locations(self) -> set[FaultLocation]:
        """The parts of the sampler that this record alone shows to be wrong."""
        if self.removed_from_topic is not None:
            return {FaultLocation.Z}
        if self.actual_counts is None:
            return {FaultLocation.ARITHMETIC}
        distances = _compute_distances(self.actual_counts, self.expected_rows)
        return {location for location, distance in distances.items() if distance}

    def apply_step_error(self, error: StepError) -> Mismatch:
        """Return a copy with the wrong list, the wrong sum and the wrong topic of `error`."""
        return self._replace(
            key=error.key, has_wrong_sum=error.has_wrong_sum, outlier_topic=error.outlier_topic
        )


def find_first_mismatch(
    search: LogSearch,
    formula: SamplerVariant,
    explanation: Explanation | None,
    correct_match: MatchResult,
) -> Mismatch | None:
    """Return the first record that a sampler with `formula` and correct counts cannot give.

    Args:
        search: The search over the log.
        formula: The correct variant, or one whose only mistakes are in the formula.
        explanation: The cause, if one was found. Its match can show which token the record is for
            and which counts it used.
        correct_match: The partial match of the correct sampler.
    """
    reference_match = None
    assumptions = correct_match.assumptions
    if explanation and (
        explanation.combinations
        or explanation.match.matched_record_count > correct_match.matched_record_count
    ):
        reference_match = explanation.match
        assumptions = reference_match.get_assumptions_with_order()
    stop_index = len(assumptions.token_order or search.records)
    match = search.match_log(formula, assumptions, stop_index)
    if match.matched_record_count == stop_index:
        return None
    suspected_locations = explanation.fault_locations if explanation else set()
    mismatch = _FailedMatch(search, match, reference_match).build_mismatch(suspected_locations)
    return mismatch._replace(is_unique_solution=_has_unique_solution(search, mismatch))


def _has_unique_solution(search: LogSearch, mismatch: Mismatch) -> bool:
    """Return whether `mismatch.actual_counts` are the only integer counts that give the record."""
    if mismatch.actual_counts is None or not search.inferrer.has_enough_digits:
        return False
    formula = mismatch.match.variant
    try:
        solutions = search.inferrer.get_candidates(mismatch.record_index, formula)
    except SearchLimitError:
        return False
    is_actual = (solutions == mismatch.actual_counts).all(axis=(1, 2))
    if not is_actual.any():
        return False
    # The tolerance admits single precision, so some solutions fit by chance. Only those that fit
    # about as closely as `actual_counts` are alternatives to it.
    alpha, _, beta, v_beta = formula.priors
    n_dk, n_kw, n_k = solutions.transpose(1, 0, 2)  # each has shape (solutions, topics)
    weights = compute_weight_array(n_dk, n_kw, n_k, np.array(alpha), beta, v_beta)
    scales = np.array(mismatch.record.numbers.values) / weights
    relative_errors = np.ptp(scales, axis=1) / np.abs(scales).max(axis=1)
    max_error = max(_MAX_ERROR_RATIO * relative_errors[is_actual].max(), EXACT_NOISE)
    return bool((relative_errors <= max_error).sum() == 1)


class _FailedMatch:
    """The record at which a match fails, and the steps that were possible there.

    Attributes:
        valid_steps: The candidate steps that remove a token from a topic that it can be in.
        all_steps: The candidate steps with any old topic.
        expected_counts: The correct counts, or None if the log does not determine them.
        reference_match: A match of a faulty variant that does reproduce the record, if any.
    """

    def __init__(
        self, search: LogSearch, match: MatchResult, reference_match: MatchResult | None
    ) -> None:
        self.match = match
        self.inferrer = search.inferrer
        self.record_index = match.matched_record_count
        self.record = search.records[self.record_index]
        self.priors = match.variant.priors

        simulator = SamplerSimulator(search.records, match.variant, match.assumptions)
        for step in match.path:
            simulator.apply_step(step)
        self.all_steps = list(simulator.iter_candidate_steps(allow_any_old_topic=True))
        self.valid_steps = list(simulator.iter_candidate_steps(allow_any_old_topic=False))
        self.expected_counts = None
        if len(self.valid_steps) == 1:
            self.expected_counts = _convert_to_counts(self.valid_steps[0].expected_rows)

        self.reference_match = None
        if reference_match and reference_match.matched_record_count > self.record_index:
            self.reference_match = reference_match

    def build_mismatch(self, suspected_locations: set[FaultLocation]) -> Mismatch:
        """Return the mismatch, with the counts that give the record and are nearest to correct.

        Counts that differ only in `suspected_locations` are preferred.
        """
        count_candidates = self._list_count_candidates()
        if (
            suspected_locations <= {FaultLocation.ARITHMETIC}
            or FaultLocation.Z in suspected_locations
        ):
            mismatch = self._find_wrong_old_topic(count_candidates)
            if mismatch:
                return mismatch

        def compute_rank_key(pair: tuple[CandidateStep, Counts]) -> tuple[int, int]:
            """Return the number of wrong rows that are not suspected, and the total distance."""
            step, counts = pair
            distances = _compute_distances(counts, step.expected_rows)
            wrong_rows = {location for location, distance in distances.items() if distance}
            return len(wrong_rows - suspected_locations), sum(distances.values())

        pairs = product(self.valid_steps or self.all_steps, count_candidates)
        nearest_pair = min(pairs, key=compute_rank_key, default=None)
        if nearest_pair is None:
            return self._build_mismatch_without_counts()
        _, total_distance = compute_rank_key(nearest_pair)
        if not self.reference_match and total_distance > _MAX_TOTAL_DISTANCE_TOKENS:
            return self._build_mismatch_without_counts()  # such distant counts fit by chance

        step, counts = nearest_pair
        mismatch = self._build_mismatch_for_step(step)._replace(actual_counts=counts)
        if self.reference_match or self.inferrer.has_enough_digits:
            return mismatch
        return mismatch._replace(outlier_topic=self._build_mismatch_without_counts().outlier_topic)

    def _find_wrong_old_topic(self, count_candidates: list[Counts]) -> Mismatch | None:
        """Return the mismatch if a removal from the wrong topic gives one of `count_candidates`."""
        for step, counts in product(self.all_steps, count_candidates):
            distances = _compute_distances(counts, step.expected_rows)
            if any(distances.values()) or step in self.valid_steps:
                continue
            valid_steps = self._list_valid_steps(step.group)
            mismatch = self._build_mismatch_for_step(valid_steps[0] if valid_steps else step)
            return mismatch._replace(actual_counts=counts, removed_from_topic=step.old_topic)
        return None

    def _list_valid_steps(self, group: TokenGroup) -> list[CandidateStep]:
        return [step for step in self.valid_steps if step.group == group]

    def _build_mismatch_for_step(self, step: CandidateStep) -> Mismatch:
        """Return a mismatch that takes `step` as the expected step, with no actual counts."""
        is_old_topic_known = self._list_valid_steps(step.group) == [step]
        old_topic = step.old_topic if is_old_topic_known else None
        first_key = next(iter(self.record.numbers_by_key))
        return Mismatch(
            self.match, self.record, step.group, old_topic, step.expected_rows, first_key
        )

    def _build_mismatch_without_counts(self) -> Mismatch:
        """Return a mismatch that names only the wrong list, and the wrong topic if it has one."""
        mismatch = self._build_mismatch_for_step((self.valid_steps or self.all_steps)[0])
        if not self.expected_counts:
            return mismatch
        error = compare_step(self.record, self.expected_counts, self.priors, MANUAL_TOLERANCE)
        return mismatch.apply_step_error(error) if error else mismatch

    def _list_count_candidates(self) -> list[Counts]:
        """Return the counts that may have given the record, from the most reliable source."""
        reference_match = self.reference_match
        is_record_ignored = False
        if reference_match:
            variant = reference_match.variant
            is_record_ignored = variant.ignored_record_index is not None
            checks_all_counts = all(policy.is_checked for policy in variant.count_policies)
            if checks_all_counts and not is_record_ignored:
                return [reference_match.path[len(self.match.path)].actual_counts]
        if self.record.numbers.has_one_digit:
            return []

        for counts in self._iter_simple_errors():
            if self._matches_record(counts):
                return [counts]
        counts_by_step = (_convert_to_counts(step.expected_rows) for step in self.all_steps)
        candidates = [
            counts for counts in counts_by_step if counts and self._matches_record(counts)
        ]
        if candidates or is_record_ignored or not self.inferrer.has_enough_digits:
            return candidates
        try:
            return self._infer_count_candidates()
        except SearchLimitError:
            return []

    def _matches_record(self, counts: Counts) -> bool:
        return not find_mismatched_key(self.record, counts, self.priors, _INTERMEDIATE_ROUNDING)

    def _iter_simple_errors(self) -> Iterator[Counts]:
        """Yield the expected counts with one count wrong, and then with the token not removed."""
        if self.expected_counts:
            yield from iter_single_count_errors(
                self.record.numbers, self.expected_counts, self.priors
            )
            yield adjust_counts(self.expected_counts, self.valid_steps[0].old_topic, +1)

    def _infer_count_candidates(self) -> list[Counts]:
        """Return counts that give the record: near the expected counts, or else anywhere.

        They agree with the reference match in each row that its variant checks.
        """
        formula = self.match.variant
        candidates = None
        if self.expected_counts:
            ranges_by_topic = [
                (_get_nearby_range(n_dk), _get_nearby_range(n_kw), _get_nearby_range(n_k))
                for n_dk, n_kw, n_k in zip(*self.expected_counts, strict=True)
            ]
            candidates = infer_counts(
                self.record.numbers, formula, ranges_by_topic, _MAX_NEARBY_CANDIDATES
            )
        if candidates is None or not len(candidates):
            candidates = self.inferrer.get_candidates(self.record_index, formula)
        reference_match = self.reference_match
        if reference_match:
            is_checked = [policy.is_checked for policy in reference_match.variant.count_policies]
            is_equal = candidates == reference_match.path[len(self.match.path)].actual_counts
            candidates = candidates[is_equal[:, is_checked].all(axis=(1, 2))]
        return [Counts(*rows) for rows in candidates[:_MAX_COMPARED_CANDIDATES].tolist()]


def _get_nearby_range(count: int) -> range:
    return range(count - _NEARBY_RADIUS_TOKENS, count + _NEARBY_RADIUS_TOKENS + 1)


def _convert_to_counts(expected_rows: Sequence[ExpectedRow]) -> Counts | None:
    """Return `expected_rows` as Counts, or None unless every entry is known."""
    rows = [list(row) for row in expected_rows if isinstance(row, tuple)]
    return Counts(*rows) if len(rows) == len(expected_rows) else None


def _compute_distances(
    counts: Counts, expected_rows: Sequence[ExpectedRow]
) -> dict[FaultLocation, int]:
    """Return, for n_dk, n_kw and n_k, by how many tokens `counts` differ from `expected_rows`."""
    distances: dict[FaultLocation, int] = {}
    for location, row, expected_row in zip(COUNT_LOCATIONS, counts, expected_rows, strict=True):
        if isinstance(expected_row, tuple):
            pairs = zip(row, expected_row, strict=True)
            distances[location] = sum(abs(actual - expected) for actual, expected in pairs)
        else:
            distances[location] = abs(sum(row) - (expected_row or 0))
    return distances
