"""Compare one record with the sampling equation: its numbers first, then its new topic.

Submitted numbers are rounded and may be on any scale, so they are never tested for equality.
`find_mismatched_key` accepts them if either of two tests passes:

1. Only the result was rounded. Each number stands for an interval, and a single scale must map
   every expected weight into its interval. See `answers/precision.py`.
2. If the `RoundingTolerance` allows it, intermediate values were rounded or truncated too. The
   usual ways to do that are replayed on the expected factors. See `answers/manual_work.py`.

For example, the weights 1/3 × 1/8, 1/3 × 1/9 and 1/3 × 1/4 are 0.04167, 0.03704 and 0.08333:

    [0.042, 0.037, 0.083]     passes test 1, with scale 1
    [0.257, 0.229, 0.514]     passes test 1, with scale 1 / 0.16204
    [0.259, 0.228, 0.512]     passes only test 2: it is [0.042, 0.037, 0.083] / 0.162
    [0.042, 0.056, 0.083]     fails both

`compare_step` applies these tests, and says what is wrong. For the last list, it finds that only
the second topic is wrong, and that n_dk = 2 in place of 1 would explain it.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, product
from statistics import median
from typing import NamedTuple

from lda_trace import sampler
from lda_trace.checking import CheckOptions
from lda_trace.checking.answers.manual_work import (
    has_too_few_digits,
    matches_with_intermediate_rounding,
)
from lda_trace.checking.answers.precision import (
    EXACT_NOISE,
    FLOAT_NOISE,
    NORMALIZED_TOTALS,
    PERCENTAGE_SUM_THRESHOLD,
    SubmittedNumbers,
    count_decimal_places,
    get_rounding_error,
    is_proportional,
    matches_at_scale,
    parse_float,
)
from lda_trace.checking.answers.records import AnswerRecord
from lda_trace.checking.mistakes.variant import COUNT_NAMES
from lda_trace.model.draws import select_topic
from lda_trace.model.problem import Problem
from lda_trace.sampler import Counts, Priors

# How far intermediate rounding can move a probability. Counts that are further off are rejected
# without the slow test.
_MAX_PROBABILITY_SHIFT = 0.04
# The largest error in one count that is proposed as the cause of a wrong weight
_MAX_COUNT_ERROR = 3
# How many of those errors get the slow test, the closest fit first
_MAX_TESTED_COUNT_ERRORS = 2
# With fewer topics, a wrong ratio does not show which of the weights is wrong.
_MIN_TOPICS_TO_COMPARE_RATIOS = 3
# In the test of a draw, 0.3 stands for 0.30. One decimal place would excuse too many wrong topics.
_MIN_DRAW_DECIMAL_PLACES = 2
# Numbers with more decimal places were not rounded by hand, so their draw must be the exact one.
_MAX_MANUAL_DECIMAL_PLACES = 8
# A worksheet displays u with up to this many more decimal places if it is near a boundary.
_MAX_EXTRA_U_DECIMAL_PLACES = 2


class RoundingTolerance(NamedTuple):
    """The kinds of rounding that are accepted, besides that of the final result.

    Attributes:
        allows_intermediate_rounding: The factors and weights may have been rounded before use.
        allows_truncation: Digits may have been dropped instead, as in 0.041 for 0.0416. It has an
            effect only together with `allows_intermediate_rounding`.
    """

    allows_intermediate_rounding: bool = False
    allows_truncation: bool = False


MANUAL_TOLERANCE = RoundingTolerance(allows_intermediate_rounding=True, allows_truncation=True)


class TermMismatch(NamedTuple):
    """A term of the formula for which a wrong value was used."""

    term: str  # a value of `TERM_SYMBOLS`, such as "n_dk"
    topic: int  # from 0
    submitted: str  # as it was typed, or as it was inferred
    expected: Fraction


class StepError(NamedTuple):
    """What is wrong with the numbers of one record.

    Attributes:
        key: The first wrong list: "weights" or "probabilities".
        has_too_few_digits: That list is too coarse to show the calculation.
        has_wrong_sum: That list is of probabilities, and they do not sum to 1.
        outlier_topic: The only topic (from 0) with a wrong number, if the others are correct.
        possible_counts: The expected counts with one entry changed, if that gives the numbers.
            Other counts, or an arithmetic error, may give them too.
    """

    key: str
    has_too_few_digits: bool
    has_wrong_sum: bool
    outlier_topic: int | None
    possible_counts: Counts | None


def compare_step(
    record: AnswerRecord,
    expected_counts: Counts,
    priors: Priors[float],
    tolerance: RoundingTolerance,
) -> StepError | None:
    """Return what is wrong with the numbers of `record`, or None if they are correct.

    `expected_counts` are the counts without the step's token. The new topic is not checked.
    """
    key = find_mismatched_key(record, expected_counts, priors, tolerance)
    if key is None:
        return None
    numbers = record.numbers_by_key[key]
    is_probability = key == "probabilities"
    weights = sampler.compute_weights(expected_counts, priors)
    has_wrong_sum = is_probability and not numbers.is_normalized()
    outliers = [] if has_wrong_sum else _find_outlier_topics(numbers, expected_counts, priors)
    return StepError(
        key=key,
        has_too_few_digits=has_too_few_digits(numbers, weights, is_probability),
        has_wrong_sum=has_wrong_sum,
        outlier_topic=outliers[0] if len(outliers) == 1 else None,
        possible_counts=_infer_counts_with_one_error(record, expected_counts, priors, tolerance),
    )


def _infer_counts_with_one_error(
    record: AnswerRecord,
    expected_counts: Counts,
    priors: Priors[float],
    tolerance: RoundingTolerance,
) -> Counts | None:
    """Return the counts with one wrong entry that fit `record` best, or None if none give it."""
    if record.numbers.has_one_digit:  # almost any counts would fit
        return None
    candidates = sorted(
        iter_single_count_errors(record.numbers, expected_counts, priors),
        key=lambda counts: _compute_probability_distance(record, counts, priors),
    )
    for counts in candidates[:_MAX_TESTED_COUNT_ERRORS]:
        if matches_counts(record, counts, priors, tolerance):
            return counts
    return None


def iter_wrong_counts(
    actual_counts: Counts, expected_rows: Sequence[Sequence[int] | int | None]
) -> Iterator[TermMismatch]:
    """Yield each wrong entry of `actual_counts`, in the rows whose expected entries are known."""
    for term, row, expected_row in zip(COUNT_NAMES, actual_counts, expected_rows, strict=True):
        if not isinstance(expected_row, Sequence):
            continue
        for topic, (actual, expected) in enumerate(zip(row, expected_row, strict=True)):
            if actual != expected:
                yield TermMismatch(term, topic, str(actual), Fraction(expected))


def find_mismatched_key(
    record: AnswerRecord, counts: Counts, priors: Priors[float], tolerance: RoundingTolerance
) -> str | None:
    """Return the first key of `record` whose numbers do not follow from `counts` and `priors`.

    Returns:
        "weights" or "probabilities", or None if all the numbers match within `tolerance`.
    """
    try:
        weights = sampler.compute_weights(counts, priors)
    except ZeroDivisionError:  # only the counts or priors of a faulty sampler can cause this
        return "weights"
    for key, numbers in record.numbers_by_key.items():
        if not any(numbers.values):
            return key
        is_probability = key == "probabilities"
        if is_probability:
            if _matches_as_probabilities(record, weights):
                continue
        elif is_proportional(numbers.intervals, weights):
            document_denominator = sum(counts.n_dk) + priors.alpha_sum
            if _has_allowed_scale(numbers, weights, document_denominator):
                continue
        if not tolerance.allows_intermediate_rounding:
            return key
        if not matches_with_intermediate_rounding(
            numbers,
            counts,
            priors,
            is_probability=is_probability,
            allows_truncation=tolerance.allows_truncation,
        ):
            return key
    return None


def _matches_as_probabilities(record: AnswerRecord, weights: Sequence[float]) -> bool:
    """Return whether the record's probabilities are `weights`, or its own weights, normalized."""
    probabilities = record.numbers_by_key["probabilities"]
    if is_proportional(probabilities.intervals, weights):
        return probabilities.is_normalized()
    submitted_weights = record.numbers_by_key.get("weights")
    return (
        submitted_weights is not None
        and is_proportional(probabilities.intervals, submitted_weights.values)
        and probabilities.is_normalized()
    )


def _has_allowed_scale(
    numbers: SubmittedNumbers, weights: Sequence[float], document_denominator: float
) -> bool:
    """Return whether `numbers` have enough digits for the scale that they are on.

    The standard scales are probabilities, percentages, and the weights with `document_denominator`,
    without it, or with the token counted in it. On any other scale, coarse numbers must be exactly
    proportional to `weights`, because [1.0, 1.0] would otherwise match any ratio within 10%.
    """
    if not numbers.needs_standard_scale:
        return True
    scales = [1, document_denominator, document_denominator / (document_denominator + 1)]
    if any(weights):
        scales += [total / sum(map(abs, weights)) for total in NORMALIZED_TOTALS]
    if any(matches_at_scale(numbers.intervals, weights, scale) for scale in scales):
        return True
    exact_intervals = [
        (value * (1 - FLOAT_NOISE), value * (1 + FLOAT_NOISE)) for value in numbers.values
    ]
    return is_proportional(exact_intervals, weights)


def matches_counts(
    record: AnswerRecord,
    counts: Counts,
    priors: Priors[float],
    tolerance: RoundingTolerance = MANUAL_TOLERANCE,
) -> bool:
    """Return whether `record` follows from `counts` within `tolerance`.

    It rejects counts that are far off quickly, so it suits a search over many candidates.
    """
    max_distance = _MAX_PROBABILITY_SHIFT + record.numbers.relative_error
    is_near = _compute_probability_distance(record, counts, priors) < max_distance
    return is_near and find_mismatched_key(record, counts, priors, tolerance) is None


def _compute_probability_distance(
    record: AnswerRecord, counts: Counts, priors: Priors[float]
) -> float:
    """Return the largest difference between a probability of `record` and that from `counts`."""
    expected_weights = sampler.compute_weights(counts, priors)
    expected_total = sum(expected_weights)
    submitted_weights = record.numbers.values
    submitted_total = sum(submitted_weights) or 1
    return max(
        abs(expected / expected_total - submitted / submitted_total)
        for expected, submitted in zip(expected_weights, submitted_weights, strict=True)
    )


def _find_outlier_topics(
    numbers: SubmittedNumbers, expected_counts: Counts, priors: Priors[float]
) -> list[int]:
    """Return the topics (from 0) to which the error in `numbers` may be confined.

    With three or more topics, it is at most one: the topic without which the other numbers have
    the expected ratios. With two, it is each topic whose number is not the expected weight, either
    with or without the document's denominator.
    """
    weights = sampler.compute_weights(expected_counts, priors)
    if len(weights) < _MIN_TOPICS_TO_COMPARE_RATIOS:
        document_denominator = sum(expected_counts.n_dk) + priors.alpha_sum
        return [
            k
            for k, (weight, (low, high)) in enumerate(zip(weights, numbers.intervals, strict=True))
            if not (low <= weight <= high or low <= weight * document_denominator <= high)
        ]
    if not all(weights):  # a formula without a prior can give a zero weight
        return []
    scales = [value / weight for value, weight in zip(numbers.values, weights, strict=True)]
    median_scale = median(scales)
    outlier = max(range(len(scales)), key=lambda k: abs(scales[k] - median_scale))
    # Each interval is doubled in width, to allow for intermediate rounding in the other topics.
    intervals = [
        (1.5 * low - 0.5 * high, 1.5 * high - 0.5 * low) for low, high in numbers.intervals
    ]
    del intervals[outlier], weights[outlier]
    return [outlier] if is_proportional(intervals, weights) else []


def iter_single_count_errors(
    numbers: SubmittedNumbers, expected_counts: Counts, priors: Priors[float]
) -> Iterator[Counts]:
    """Yield copies of `expected_counts` with one count of an outlier topic changed.

    The smallest changes come first. The caller tests which of the copies explain `numbers`.
    """
    outlier_topics = _find_outlier_topics(numbers, expected_counts, priors)
    errors = [sign * size for size in range(1, _MAX_COUNT_ERROR + 1) for sign in (1, -1)]
    for error, k, row_index in product(errors, outlier_topics, range(len(expected_counts))):
        counts = Counts(*map(list, expected_counts))
        counts[row_index][k] += error
        if counts[row_index][k] >= 0:
            yield counts


def is_draw_consistent(record: AnswerRecord, weights: Sequence[float]) -> bool:
    """Return whether the record's own u selects its new topic. True if it lacks either one.

    u may have been compared with the exact `weights`, or with the record's rounded numbers.
    """
    if record.u is None or record.new_topic is None:
        return True
    # A u exactly on a boundary belongs to the later topic.
    u = parse_float(record.u) + EXACT_NOISE
    u_error = 0.0
    if "/" not in record.u:
        u_error = _get_draw_rounding_error(count_decimal_places(record.u))
    if _can_select_topic(weights, record.new_topic, u, u_error):
        return True
    for numbers in record.numbers_by_key.values():
        if numbers.decimal_places is None:
            continue
        boundary_error = len(weights) * _get_draw_rounding_error(numbers.decimal_places)
        max_error = u_error + boundary_error + FLOAT_NOISE
        if _can_select_topic(numbers.values, record.new_topic, u, max_error):
            return True
    return False


def _get_draw_rounding_error(decimal_places: int) -> float:
    """Return the rounding error that the test of a draw allows in a number of this precision."""
    return get_rounding_error(max(decimal_places, _MIN_DRAW_DECIMAL_PLACES))


def _can_select_topic(weights: Sequence[float], topic: int, u: float, max_error: float) -> bool:
    """Return whether some value within `max_error` of `u` lies in the interval of `topic`.

    The intervals partition [0, 1) in proportion to `weights`, which need not be normalized. A topic
    of weight 0 also passes if its boundary is within a positive `max_error` of `u`.
    """
    interval_start = sum(weights[:topic])
    total = sum(weights)
    return (u - max_error) * total - weights[topic] < interval_start <= (u + max_error) * total


def get_expected_topic(
    problem: Problem,
    step_index: int,
    u: Fraction | None,
    counts: Counts,
    record: AnswerRecord,
    options: CheckOptions,
) -> int:
    """Return the new topic (from 0) that `record` must have under the problem's own draw.

    Near a boundary, rounding can change the draw. If the record's topic follows from its rounded
    numbers, that topic is returned instead of the exact one.

    Args:
        step_index: The step's index in the chain, from 0.
        u: The step's uniform, or None if the draw takes the most probable topic.
        counts: The counts without the step's token.
    """
    if problem.draw.topics:
        return problem.draw.topics[step_index]
    weights = sampler.compute_weights(counts, problem.float_priors)
    exact_topic = select_topic(counts, problem.priors, weights, u)
    if record.new_topic is None or record.new_topic == exact_topic:
        return exact_topic
    if record.new_topic in _iter_rounded_draws(record, u, options.decimal_places):
        return record.new_topic
    return exact_topic


def _iter_rounded_draws(
    record: AnswerRecord, u: Fraction | None, decimal_places: int
) -> Iterator[int]:
    """Yield each topic that a draw from the record's rounded numbers can select.

    `u` is tried exactly, and as a worksheet with `decimal_places` may have displayed it.
    """
    for key, numbers in record.numbers_by_key.items():
        if numbers.decimal_places is None or numbers.decimal_places > _MAX_MANUAL_DECIMAL_PLACES:
            continue
        if min(numbers.values) < 0:
            continue
        values = [Fraction(str(value)) for value in numbers.values]
        if u is None:
            yield values.index(max(values))
            continue

        total = sum(values)
        normalized = [value / total for value in values]
        distributions = [normalized]
        if key == "probabilities":
            # They may have been accumulated as written, even if their sum is not exactly 1.
            divisor = 100 if total > PERCENTAGE_SUM_THRESHOLD else 1
            distributions.append([value / divisor for value in values])
        elif "probabilities" not in record.numbers_by_key:
            # Probabilities may have been rounded too, without being submitted.
            distributions.append([round(value, decimal_places) for value in normalized])

        u_candidates = [u]
        for extra_places in range(_MAX_EXTRA_U_DECIMAL_PLACES + 1):
            u_candidates.append(round(u, decimal_places + extra_places))
        for probabilities, u_candidate in product(distributions, u_candidates):
            boundaries = list(accumulate(probabilities))
            yield min(bisect_right(boundaries, u_candidate), len(probabilities) - 1)
