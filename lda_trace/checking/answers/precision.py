"""Turn submitted numbers into intervals, and test whether the expected weights fit them.

A decimal stands for every value that rounds to it, so 0.042 is the interval [0.0415, 0.0425]. A
fraction is exact. Weights may be on any scale, so a record matches if one scale maps every expected
weight into its interval. Each topic allows a range of scales, and the ranges must overlap:

    expected weight   submitted   interval            scales allowed
    1/24              0.26        [0.255, 0.265]      6.12 to 6.36
    1/27              0.23        [0.225, 0.235]      6.08 to 6.35
    1/12              0.52        [0.515, 0.525]      6.18 to 6.30

Any scale from 6.18 to 6.30 fits, so this record matches. With 0.55 for the last topic, which needs
a scale from 6.54 to 6.66, it would not.

The digits that were written are not always the precision that was meant: a program prints 0.50000
as 0.5, and 13.2 as 13.200000000000001. `parse_submitted_numbers` therefore infers the precision
from all the numbers of a list together.
"""

import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from math import inf, isfinite, nan
from typing import NamedTuple

import numpy as np

# The relative error allowed in every decimal. It is enough for a sampler in single precision.
FLOAT_NOISE = 1e-6
# The relative error allowed in a fraction. It covers only our own arithmetic in double precision.
EXACT_NOISE = 1e-12
# Typical values of `SubmittedNumbers.relative_error` for six, five and four significant digits
SIX_DIGIT_ERROR = 4e-6
FIVE_DIGIT_ERROR = 2e-5
FOUR_DIGIT_ERROR = 2e-4

# The sums of probabilities and of percentages, and a sum that tells the two apart
NORMALIZED_TOTALS = 1, 100
PERCENTAGE_SUM_THRESHOLD = 50
# How far from 1 the sum of probabilities may be, if they were divided by a rounded total
_MAX_ROUNDED_SUM_ERROR = 0.015
# Numbers with at most this relative error are too precise to come from a rounded total.
_MAX_PRECISE_RELATIVE_ERROR = 1e-5
# A sum is rounded to this precision before a test for equality, to remove floating-point error.
_SUM_DECIMAL_PLACES = 9

# People rarely write more significant digits or characters than this.
_MAX_MANUAL_DIGITS = 4
_MAX_MANUAL_TEXT_LENGTH = 11

# A decimal of about 13 significant digits or more, whose rounding is far below `FLOAT_NOISE`
_FULL_PRECISION_DECIMAL = re.compile(r"^[^/]*[1-9][\d.]{12}[^/]*$")
_FLOAT_DECIMAL_PLACES = 17  # the most digits that a double needs
_DOUBLE_PRECISION_ERROR = 1e-15  # relative; a few units in the last place
_MAX_FLOAT32_MAGNITUDE = 1e30  # safely below 3.4e38, where single precision overflows
_MIN_POSITIVE_SCALE = 1e-300  # excludes the scale 0, which maps any weights to zeros

type Interval = tuple[float, float]  # the lowest and the highest value, inclusive


class SubmittedNumbers(NamedTuple):
    """A record's weights or probabilities. Each sequence has one item for each topic.

    Attributes:
        texts: The numbers as decimals or fractions, with the digits that were submitted.
        values: The numbers as floats.
        intervals: The range in which each value lay before it was rounded.
        decimal_places: The precision of the most precise decimal, or None if all are exact.
        has_one_digit: The largest number was written with only one significant digit.
        is_by_hand: The rules against guessing in `manual_work.py` apply.
        needs_standard_scale: The numbers are so coarse that they count as rounded only on a
            standard scale, such as that of probabilities. On any other, they count as exact.
    """

    texts: Sequence[str]
    values: list[float]
    intervals: list[Interval]
    decimal_places: int | None
    has_one_digit: bool = False
    is_by_hand: bool = False
    needs_standard_scale: bool = False

    @property
    def relative_error(self) -> float:
        """The possible error of the largest number, as a fraction of that number."""
        low, high = max(self.intervals, key=lambda interval: abs(interval[1]))
        if not high or not any(self.values):
            return 0
        return (high - low) / 2 / abs(high)

    @property
    def is_one_hot_or_uniform(self) -> bool:
        """Whether the nonzero values are equal, to within one unit of their last digit.

        False if all values are zero, or if all are exact (`decimal_places` is None).
        """
        nonzero_values = [value for value in self.values if value]
        if not nonzero_values or self.decimal_places is None:
            return False
        # One and a half units, so that a difference of exactly one unit is safely inside
        max_difference = 3 * get_rounding_error(self.decimal_places)
        return max(nonzero_values) - min(nonzero_values) < max_difference

    def is_normalized(self, max_sum_error: float = _MAX_ROUNDED_SUM_ERROR) -> bool:
        """Return whether the values sum to 1 or to 100, allowing for their rounding.

        Args:
            max_sum_error: A further relative error, allowed only if the numbers have few digits.
        """
        total = sum(self.values)
        rounding_error = sum(high - low for low, high in self.intervals)
        has_few_digits = self.relative_error > _MAX_PRECISE_RELATIVE_ERROR
        if not has_few_digits:
            max_sum_error = 0
        return any(
            abs(total - expected_total) <= rounding_error + max_sum_error * expected_total
            for expected_total in NORMALIZED_TOTALS
        )

    def replace_precision(self, decimal_places: int) -> SubmittedNumbers:
        """Return a copy in which every value counts as rounded to `decimal_places`."""
        error = get_rounding_error(decimal_places) * (1 + FLOAT_NOISE)
        intervals = [_make_interval(value, error) for value in self.values]
        return self._replace(intervals=intervals, decimal_places=decimal_places)


@lru_cache(maxsize=4096)  # a chain on a small problem repeats the same weights many times
def parse_submitted_numbers(*texts: str) -> SubmittedNumbers:
    """Return the values and intervals of `texts`, which has a decimal or fraction for each topic.

    The result is cached, so the caller must not modify its lists.
    """
    values = [parse_float(text) for text in texts]
    if not isfinite(sum(values)):
        return SubmittedNumbers(texts, values, [(value, value) for value in values], None)
    if _has_full_precision(texts, values):
        intervals = [_make_interval(value, abs(value) * FLOAT_NOISE) for value in values]
        return SubmittedNumbers(texts, values, intervals, _FLOAT_DECIMAL_PLACES)
    return _parse_rounded_numbers(texts, values)


def _has_full_precision(texts: Sequence[str], values: list[float]) -> bool:
    """Return whether all `texts` are long decimals, and the first is not long from noise alone."""
    if not all(map(_FULL_PRECISION_DECIMAL.search, texts)):
        return False
    first_decimal = _remove_float_noise(texts[0], values[0])
    return bool(_FULL_PRECISION_DECIMAL.search(str(first_decimal)))


def _parse_rounded_numbers(texts: Sequence[str], values: list[float]) -> SubmittedNumbers:
    """Return the intervals of a list that has fractions or short decimals.

    The largest number counts as having at least two significant digits, so [0.04, 0.08] is read as
    [0.040, 0.080]. With one digit, the intervals would fit almost any weights.
    """
    decimals_by_text = _parse_decimals(texts, values)
    decimals = list(decimals_by_text.values())
    places_by_text = dict(zip(decimals_by_text, _infer_decimal_places(decimals), strict=True))

    largest_decimal = max(decimals, key=abs, default=Decimal(0))
    max_value = max(map(abs, values))
    has_one_digit = False
    if max_value > abs(float(largest_decimal)):  # the largest number is a fraction
        min_places = _get_second_digit_position(Decimal(max_value))
        places_by_text = {text: max(places, min_places) for text, places in places_by_text.items()}
    elif largest_decimal:
        min_places = _get_second_digit_position(largest_decimal)
        if max(places_by_text.values()) < min_places:
            places_by_text = dict.fromkeys(places_by_text, min_places)
            has_one_digit = max(map(len, texts)) <= _MAX_MANUAL_TEXT_LENGTH

    noise = FLOAT_NOISE if places_by_text else EXACT_NOISE
    errors = []
    for text, value in zip(texts, values, strict=True):
        error = abs(value) * noise
        if text in places_by_text:
            error += get_rounding_error(places_by_text[text])
        errors.append(error)

    has_few_digits = len(largest_decimal.as_tuple().digits) <= _MAX_MANUAL_DIGITS
    if has_few_digits and round(sum(values), _SUM_DECIMAL_PLACES) in NORMALIZED_TOTALS:
        # The last probability may be 1 minus the others, and then it has all their errors.
        errors[-1] = max(errors[-1], sum(errors[:-1]))

    intervals = list(map(_make_interval, values, errors, strict=True))
    decimal_places = max(places_by_text.values(), default=None)
    return SubmittedNumbers(texts, values, intervals, decimal_places, has_one_digit)


def _parse_decimals(texts: Sequence[str], values: list[float]) -> dict[str, Decimal]:
    """Return the numbers that may have been rounded, by their text.

    Fractions are exact, and so are integers in a list that otherwise has only fractions.
    """
    decimals_by_text = {
        text: _remove_float_noise(text, value)
        for text, value in zip(texts, values, strict=True)
        if "/" not in text
    }
    has_fraction = len(decimals_by_text) < len(set(texts))
    if has_fraction and all(text.lstrip("+-").isdigit() for text in decimals_by_text):
        return {}
    return decimals_by_text


def _remove_float_noise(text: str, value: float) -> Decimal:
    """Return `text` as a decimal, without trailing digits that come from its binary form.

    A program that rounds to 0.424 or 13.2 may print 0.42399999499320984 (single precision) or
    13.200000000000001. `value` is `text` as a float.
    """
    if len(text) > _MAX_MANUAL_TEXT_LENGTH and abs(value) < _MAX_FLOAT32_MAGNITUDE:
        short_text = f"{value:.6g}"  # single precision preserves six significant digits
        is_noise = (
            abs(float(short_text) - value) < _DOUBLE_PRECISION_ERROR * abs(value)
            or float(np.float32(short_text)) == value
        )
        if is_noise and Decimal(short_text) != Decimal(text):
            return Decimal(short_text)
    return Decimal(text)


def _infer_decimal_places(decimals: list[Decimal]) -> list[int]:
    """Return the number of decimal places to which each of `decimals` was rounded.

    - People mix precisions, as in [0.26, 0.512]. So in a list of short numbers, each keeps its own
      decimal places, extended to two significant digits if some other number has that many places.
    - A program uses one format, but may drop trailing zeros: [0.5, 0.12345] means 0.50000. The
      format fixes either the decimal places or the significant digits, as in [0.25714, 0.041667],
      so each number gets the lower of those two precisions.
    - A zero gets the most decimal places in the list.
    """
    decimal_tuples = [decimal.as_tuple() for decimal in decimals]
    written_places = [-int(decimal_tuple.exponent) for decimal_tuple in decimal_tuples]
    digit_counts = [len(decimal_tuple.digits) for decimal_tuple in decimal_tuples]
    max_places = max(written_places, default=0)
    max_digits = max(digit_counts, default=0)

    def infer_places(decimal: Decimal, places: int) -> int:
        if not decimal:
            return max_places
        if max_digits <= _MAX_MANUAL_DIGITS:
            return min(max_places, max(places, _get_second_digit_position(decimal)))
        # A number of one or two digits, such as 1e-09, may have many places just by being small.
        fixed_format_places = max(
            other_places
            for other_places, digit_count in zip(written_places, digit_counts, strict=True)
            if digit_count > 2
        )
        return min(fixed_format_places, max_digits - 1 - decimal.adjusted())

    return list(map(infer_places, decimals, written_places, strict=True))


def _get_second_digit_position(number: Decimal) -> int:
    """Return the decimal place of the second significant digit of `number`: 3 for 0.04."""
    return 1 - number.adjusted()


def _make_interval(center: float, error: float) -> Interval:
    return center - error, center + error


def parse_float(text: str) -> float:
    """Return the value of a decimal or a fraction. It is `inf` on overflow, and `nan` for `NA`."""
    if text.lower() == "na":  # R's missing value
        return nan
    try:
        return float(Fraction(text) if "/" in text else text)
    except OverflowError:  # only a fraction raises; a decimal that is too large gives inf
        return inf


def count_decimal_places(text: str) -> int:
    """Return the decimal places of a decimal as it is written: 3 for `0.040` and for `4.0e-2`."""
    return -int(Decimal(text).as_tuple().exponent)


def get_rounding_error(decimal_places: int) -> float:
    """Return the largest error of rounding to `decimal_places`: half a unit of the last digit."""
    return 0.5 * 10.0**-decimal_places


def matches_at_scale(intervals: Sequence[Interval], weights: Sequence[float], scale: float) -> bool:
    """Return whether each weight, multiplied by `scale`, lies in its interval."""
    return all(
        low <= weight * scale <= high
        for weight, (low, high) in zip(weights, intervals, strict=True)
    )


def is_proportional(intervals: Sequence[Interval], weights: Sequence[float]) -> bool:
    """Return whether some scale maps each weight into its interval.

    The scale must be positive, unless a weight is negative. A faulty sampler with negative counts
    may have divided its weights by a negative sum.
    """
    min_scale = -inf if min(weights) < 0 else _MIN_POSITIVE_SCALE
    scale_range = min_scale, inf
    for weight, interval in zip(weights, intervals, strict=True):
        restricted_range = restrict_scale_range(scale_range, weight, interval)
        if restricted_range is None:
            return False
        scale_range = restricted_range
    return True


def restrict_scale_range(
    scale_range: Interval, weight: float, interval: Interval
) -> Interval | None:
    """Return the part of `scale_range` that maps `weight` into `interval`, or None if none does."""
    low, high = interval
    if not weight:
        return scale_range if low <= 0 <= high else None
    if weight < 0:
        low, high = high, low
    min_scale, max_scale = scale_range
    # Both comparisons are false for NaN, which therefore matches nothing.
    if low / weight <= max_scale and high / weight >= min_scale:
        return max(min_scale, low / weight), min(max_scale, high / weight)
    return None
