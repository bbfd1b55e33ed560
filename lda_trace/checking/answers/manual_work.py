"""The tolerance rules for work by hand: a guess must fail, and intermediate rounding must pass.

**Required digits.** Coarse numbers stand for wide intervals, so the guess [0.3, 0.2, 0.5] would
pass for many different weights. `require_digits` reads it as [0.300, 0.200, 0.500]. A program's log
is exempt, because a program prints 0.4 for 0.40 and does not guess.

**Intermediate rounding.** A person rounds while calculating, which can move a correct result out of
the interval of its last digit. With three decimal places:

    factors     rounded factors   rounded weight   divided by 0.162   exact
    1/3 × 1/8   0.333 × 0.125     0.042            0.259              0.257
    1/3 × 1/9   0.333 × 0.111     0.037            0.228              0.229
    1/3 × 1/4   0.333 × 0.250     0.083            0.512              0.514

A tolerance wide enough for that would also accept wrong counts. So
`matches_with_intermediate_rounding` repeats the calculation with each plausible `RoundingRule`, and
accepts the submitted numbers only if one of the calculations gives them.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from math import floor, inf, log10
from typing import NamedTuple

from lda_trace import sampler
from lda_trace.checking.answers.files import LogFormat
from lda_trace.checking.answers.precision import (
    FLOAT_NOISE,
    NORMALIZED_TOTALS,
    PERCENTAGE_SUM_THRESHOLD,
    Interval,
    SubmittedNumbers,
    count_decimal_places,
    get_rounding_error,
    is_proportional,
    matches_at_scale,
    restrict_scale_range,
)
from lda_trace.checking.answers.records import AnswerRecord
from lda_trace.checking.answers.sampler_log import SamplerLog
from lda_trace.sampler import Counts, Priors

# A number needs two significant digits or, failing that, three decimal places.
_MIN_SIGNIFICANT_DIGITS = 2
_REQUIRED_DECIMAL_PLACES = 3
# Just above the largest relative rounding error of three significant digits, which is 0.5 / 100
_THREE_DIGIT_ERROR = 0.00501
# How far from 1 the sum of probabilities may be, if they were divided by a two-digit total
_MAX_SUM_ERROR = 0.05

# The precisions that are tried for intermediate values. Coarser rounding would excuse wrong
# answers, and finer rounding hardly changes the result.
_MIN_INTERMEDIATE_DECIMAL_PLACES = 2
_MAX_INTERMEDIATE_DECIMAL_PLACES = 8
_MAX_INTERMEDIATE_DIGITS = 5
_MAX_GUARD_DIGITS = 2  # decimal places beyond those of the submitted result

# Added to a value, in units of its last digit, before `floor`. The offsets around 0.5 round a tie
# both ways. The offset for truncation keeps 0.29, stored as 0.28999..., from becoming 0.28.
_ROUNDING_OFFSETS = 0.4999999, 0.5000001
_TRUNCATION_OFFSETS = (1e-7,)

_ANY_SCALE = 0.0, inf
_UNIT_SCALE = 1.0, 1.0

type Factors = Sequence[tuple[float, float]]  # each topic's document factor and word factor
type Outcomes = set[float]  # the values that one number may have, since a tie can round either way


def require_digits_if_by_hand(log: SamplerLog) -> SamplerLog:
    """Return `log` with `require_digits` applied, unless a program may have written it."""
    if log.raw_log.is_printed or log.is_long:
        return log
    may_be_guesses = all(
        _is_coarse(record.numbers) or record.numbers.is_one_hot_or_uniform for record in log.records
    )
    if log.raw_log.file_format != LogFormat.YAML_LIST and not may_be_guesses:
        return log
    return log._replace(records=[require_digits(record) for record in log.records])


def require_digits(record: AnswerRecord) -> AnswerRecord:
    """Return `record` with the stricter tolerances of work by hand."""
    numbers_by_key = {
        key: _restrict_tolerance(numbers) for key, numbers in record.numbers_by_key.items()
    }
    return record._replace(numbers_by_key=numbers_by_key)


def _restrict_tolerance(numbers: SubmittedNumbers) -> SubmittedNumbers:
    """Return `numbers` with 0.4 read as 0.400, and restricted to a standard scale if coarse."""
    if numbers.decimal_places is None:
        return numbers
    is_coarse = _is_coarse(numbers)
    is_abbreviated = numbers.has_one_digit or (is_coarse and numbers.decimal_places == 1)
    if is_abbreviated and numbers.decimal_places < _REQUIRED_DECIMAL_PLACES:
        numbers = numbers.replace_precision(_REQUIRED_DECIMAL_PLACES)
    return numbers._replace(is_by_hand=True, needs_standard_scale=is_coarse)


def _is_coarse(numbers: SubmittedNumbers) -> bool:
    """Return whether `numbers` have under three digits, and are equal or round, as in [20, 30]."""
    max_error = max(high - low for low, high in numbers.intervals) / 2
    has_few_digits = max_error > _THREE_DIGIT_ERROR * max(map(abs, numbers.values))
    if not has_few_digits:
        return False
    return all(map(_is_round_number, numbers.values)) or len(set(numbers.values)) == 1


def _is_round_number(value: float) -> bool:
    """Return whether `value` has at most one nonzero digit, as 0.03 and 20 do."""
    mantissa, _, _ = f"{value:e}".partition("e")
    return len(mantissa.strip("0.")) <= 1


def has_too_few_digits(
    numbers: SubmittedNumbers, weights: list[float], is_probability: bool
) -> bool:
    """Return whether `numbers` are `weights`, rounded or truncated to fewer digits than required.

    `numbers` must be from a record that `require_digits` returned.
    """
    if not numbers.has_one_digit and not numbers.needs_standard_scale:
        return False
    intervals = []
    for text, value in zip(numbers.texts, numbers.values, strict=True):
        error = value * FLOAT_NOISE
        if "/" not in text:
            error += get_rounding_error(count_decimal_places(text))
        intervals.append((value - error, value + 2 * error))  # truncation can lose a whole unit
    if is_probability:
        scales = [total / sum(weights) for total in NORMALIZED_TOTALS]
        return any(matches_at_scale(intervals, weights, scale) for scale in scales)
    return is_proportional(intervals, weights)


class RoundingRule(NamedTuple):
    """One way to shorten the positive intermediate values of a calculation.

    Attributes:
        decimal_places: The number of decimal places to keep.
        min_digits: More places are kept if fewer significant digits would remain. 0 is no minimum.
        truncates: The other digits are dropped instead of rounded.
    """

    decimal_places: int
    min_digits: int = 0
    truncates: bool = False

    def get_decimal_places(self, value: float) -> int:
        """Return the number of decimal places that this rule keeps of `value`."""
        if not self.min_digits or not value:
            return self.decimal_places
        return max(self.decimal_places, self.min_digits - 1 - floor(log10(value)))

    def round_value(self, value: float) -> Outcomes:
        """Return the possible results of shortening `value`: two for a tie, otherwise one."""
        multiplier = 10 ** self.get_decimal_places(value)
        offsets = _TRUNCATION_OFFSETS if self.truncates else _ROUNDING_OFFSETS
        return {floor(value * multiplier + offset) / multiplier for offset in offsets}

    def round_outcomes(self, outcomes: Outcomes) -> Outcomes:
        """Return the possible results of shortening any of `outcomes`."""
        return set().union(*map(self.round_value, outcomes))

    def get_max_error(self, value: float) -> float:
        """Return the most by which this rule can change a number of the magnitude of `value`."""
        places = self.get_decimal_places(value) if self.min_digits else self.decimal_places
        max_units = 1.0 if self.truncates else 0.5
        return max_units * 10.0**-places

    def has_two_digits(self, value: float) -> bool:
        """Return whether `value` keeps two significant digits, that is, rounds to 10 units."""
        return bool(self.min_digits) or value >= 9.5 * 10.0**-self.decimal_places

    def has_required_digits(self, rounded_values: list[Outcomes]) -> bool:
        """Return whether the values keep three decimal places, or two significant digits each."""
        if self.decimal_places >= _REQUIRED_DECIMAL_PLACES:
            return True
        return self.has_two_digits(min(map(min, rounded_values)))


def matches_with_intermediate_rounding(
    numbers: SubmittedNumbers,
    counts: Counts,
    priors: Priors[float],
    *,
    is_probability: bool,
    allows_truncation: bool,
) -> bool:
    """Return whether `numbers` follow from `counts` in a calculation that rounds along the way.

    Args:
        is_probability: `numbers` were submitted as probabilities. Otherwise they are weights, which
            may still have been normalized.
        allows_truncation: Digits may have been dropped instead of rounded.
    """
    if numbers.decimal_places is None:
        return False
    decimal_places = numbers.decimal_places
    if is_probability and not numbers.is_normalized(_MAX_SUM_ERROR):
        return False
    if numbers.has_one_digit and decimal_places > _REQUIRED_DECIMAL_PLACES:
        # Parsing read 0.004 as 0.0040, but three decimal places are enough as they were written.
        decimal_places -= 1
        numbers = numbers.replace_precision(decimal_places)
    may_be_normalized = is_probability or numbers.is_normalized(_MAX_SUM_ERROR)
    if may_be_normalized and numbers.is_by_hand and numbers.has_one_digit:
        return False  # [0.4, 0.6] must be correct to three decimal places

    factors = list(sampler.compute_factors(counts, priors))
    if min(map(min, factors)) <= 0:
        return False
    # The document's denominator is the same for every topic, so it may have been omitted.
    denominator = sum(counts.n_dk) + priors.alpha_sum
    undivided_factors = [(document * denominator, word) for document, word in factors]

    result_places = decimal_places
    if may_be_normalized and sum(numbers.values) > PERCENTAGE_SUM_THRESHOLD:
        result_places += 2  # 48.1 percent has the precision of 0.481
    rules = _list_rounding_rules(result_places, _count_significant_digits(numbers))
    if may_be_normalized and numbers.is_by_hand and numbers.is_one_hot_or_uniform:
        # These are the obvious guesses, and coarse intermediate values give them too often.
        rules = [rule for rule in rules if rule.min_digits]
        allows_truncation = False
    attempts = [(rule, numbers.intervals) for rule in rules]
    if allows_truncation:
        attempts += _list_truncation_attempts(numbers, rules, decimal_places, result_places)

    scale_range = _ANY_SCALE if may_be_normalized else _UNIT_SCALE
    for (rule, intervals), candidate_factors in product(attempts, (factors, undivided_factors)):
        # Probabilities from one-digit weights vary so much that only plain rounding is allowed.
        max_weight = max(document * word for document, word in candidate_factors)
        is_sensitive = may_be_normalized and not rule.has_two_digits(max_weight)
        if is_sensitive and rule.truncates:
            continue
        if not _is_within_error_bound(intervals, candidate_factors, rule, scale_range):
            continue
        allows_mixing = rule.decimal_places == result_places and not is_sensitive
        for weights in _iter_rounded_weights(candidate_factors, rule, allows_mixing=allows_mixing):
            if _matches_rounded_weights(intervals, weights, rule, is_probability=is_probability):
                return True
    return False


def _count_significant_digits(numbers: SubmittedNumbers) -> int:
    """Return the most digits that any of `numbers` has, without leading and trailing zeros."""
    return max(len(text.replace(".", "").strip("0")) for text in numbers.texts)


@cache
def _list_rounding_rules(result_places: int, result_digits: int) -> list[RoundingRule]:
    """Return the rules that may have given a result of this precision.

    They may be finer than the result, since 0.04 may be 0.040 without its zero. They may also be
    coarser, since 0.0429 may be 0.33 × 0.13 written out. But a result with exactly the required
    three decimal places is assumed to have been calculated with at least three.
    """
    min_places = _MIN_INTERMEDIATE_DECIMAL_PLACES
    if result_places == _REQUIRED_DECIMAL_PLACES:
        min_places = _REQUIRED_DECIMAL_PLACES
    max_places = min(result_places + _MAX_GUARD_DIGITS, _MAX_INTERMEDIATE_DECIMAL_PLACES)
    fixed_point_rules = [
        RoundingRule(places, digits)
        for digits in (0, _MIN_SIGNIFICANT_DIGITS)
        for places in range(min_places, max_places + 1)
    ]
    min_digits = max(min(min_places, result_digits), _MIN_SIGNIFICANT_DIGITS)
    significant_digit_rules = [
        RoundingRule(0, digits) for digits in range(min_digits, _MAX_INTERMEDIATE_DIGITS + 1)
    ]
    return fixed_point_rules + significant_digit_rules


def _list_truncation_attempts(
    numbers: SubmittedNumbers, rules: list[RoundingRule], written_places: int, result_places: int
) -> list[tuple[RoundingRule, list[Interval]]]:
    """Return the truncating forms of `rules`, each with the intervals that its result must fit.

    Args:
        written_places: The decimal places of `numbers`.
        result_places: The same, but two more if `numbers` are percentages.
    """
    truncating_rules = [rule._replace(truncates=True) for rule in rules]
    unit = 2 * get_rounding_error(written_places)
    truncated_intervals = [(value * (1 - FLOAT_NOISE), value + unit) for value in numbers.values]
    attempts = [(rule, truncated_intervals) for rule in truncating_rules]
    # Longer intermediate values may have been truncated, and the result rounded.
    for rule in truncating_rules:
        if rule.decimal_places > result_places:
            attempts.append((rule, numbers.intervals))
    return attempts


def _is_within_error_bound(
    intervals: list[Interval], factors: Factors, rule: RoundingRule, scale_range: Interval
) -> bool:
    """Return whether the worst error of `rule` is enough to move the weights into `intervals`.

    This is a necessary condition for a match, and much faster than trying each calculation.
    """
    min_scale, max_scale = scale_range
    for (document, word), (low, high) in zip(factors, intervals, strict=True):
        weight = document * word
        max_weight = (document + rule.get_max_error(document)) * (word + rule.get_max_error(word))
        max_error = max_weight - weight + rule.get_max_error(max_weight)
        min_scale = max(min_scale, low / (weight + max_error))
        if weight > max_error:
            max_scale = min(max_scale, high / (weight - max_error))
        if min_scale > max_scale:
            return False
    return True


def _iter_rounded_weights(
    factors: Factors, rule: RoundingRule, *, allows_mixing: bool
) -> Iterator[list[Outcomes]]:
    """Yield the weights, by topic, from each calculation that uses `rule`.

    Each of the two factors is rounded or not. Their product is then left as it is, rounded to one
    more decimal place, or rounded by `rule`. A rounding that keeps too few digits is skipped.

    Args:
        allows_mixing: Also yield weights for which each topic may use a different calculation.
    """
    document_factors, word_factors = zip(*factors, strict=True)
    finer_rule = rule._replace(decimal_places=rule.decimal_places + 1)
    mixed_weights: list[Outcomes] = [set() for _ in factors]
    for document_outcomes, word_outcomes in product(
        _list_factor_candidates(document_factors, rule), _list_factor_candidates(word_factors, rule)
    ):
        weights = [
            {document * word for document, word in product(documents, words)}
            for documents, words in zip(document_outcomes, word_outcomes, strict=True)
        ]
        yield weights
        yield list(map(finer_rule.round_outcomes, weights))
        rounded_weights = list(map(rule.round_outcomes, weights))
        if rule.has_required_digits(rounded_weights):
            yield rounded_weights
            mixed_weights = list(map(set.union, mixed_weights, rounded_weights, strict=True))
    if allows_mixing and all(mixed_weights):
        yield mixed_weights


def _list_factor_candidates(values: Sequence[float], rule: RoundingRule) -> list[list[Outcomes]]:
    """Return one factor's `values` rounded, if they keep enough digits, and then unrounded."""
    unrounded = [{value} for value in values]
    rounded = [rule.round_value(value) for value in values]
    if rule.has_required_digits(rounded):
        return [rounded, unrounded]
    return [unrounded]


def _matches_rounded_weights(
    intervals: list[Interval], weights: list[Outcomes], rule: RoundingRule, *, is_probability: bool
) -> bool:
    """Return whether `weights` fit `intervals` as probabilities, as percentages or unscaled.

    No other scale is allowed: rounded weights are often in a simple ratio, such as 1 : 1 : 2, which
    a wrong formula can give too. With `is_probability`, unscaled weights are not allowed either.
    """
    max_total = sum(map(max, weights))
    if not max_total:
        return False
    total_error = rule.get_max_error(max_total)  # the total may have been rounded too
    min_total = max(sum(map(min, weights)) - total_error, total_error)
    max_total += total_error
    scale_ranges = [(total / max_total, total / min_total) for total in NORMALIZED_TOTALS]
    if not is_probability:
        scale_ranges.append(_UNIT_SCALE)
    for outcomes, interval in zip(weights, intervals, strict=True):
        restricted_ranges = {
            restrict_scale_range(scale_range, weight, interval)
            for scale_range in scale_ranges
            for weight in outcomes
        }
        scale_ranges = [scale_range for scale_range in restricted_ranges if scale_range]
    return bool(scale_ranges)
