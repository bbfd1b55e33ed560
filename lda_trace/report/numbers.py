"""Formatting of numbers. They are rounded half up from their exact values, as by hand."""

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from lda_trace import limits
from lda_trace.readers.values import parse_integer
from lda_trace.text_utils import format_exact, format_fixed_point

_DEFAULT_DECIMAL_PLACES = 3
_DENOMINATOR_LIMIT = 10**24  # from here on, a fraction is too long to read
_MAX_PRIOR_SIGNIFICANT_DIGITS = 8  # MALLET writes learned priors with 17
_MIN_TRUNCATED_PRIOR_DIGITS = 4  # significant digits
_RELIABLE_FLOAT_DIGITS = 12  # the significant digits that survive the rounding of a long sum


class NumberFormatter(NamedTuple):
    """The number format that the user chose with `--digits` and `--fractions`.

    Attributes:
        decimal_places: The number of digits after the point. A small value has more, so that it
            shows two significant digits: 0.00082, not 0.001.
        use_fractions: Whether to write exact values as fractions: 1/24, not 0.042.
    """

    decimal_places: int = _DEFAULT_DECIMAL_PLACES
    use_fractions: bool = False

    @classmethod
    def from_options(cls, digits: int | None, fractions: bool = False) -> NumberFormatter:
        """Return the formatter for the options `--digits` (None if omitted) and `--fractions`.

        Raises:
            InputError: If `digits` is not an integer from 0 to `limits.MAX_DECIMAL_PLACES`.
        """
        if digits is None:
            return cls(use_fractions=fractions)
        decimal_places = parse_integer(digits, ("--digits",), 0, limits.MAX_DECIMAL_PLACES)
        return cls(decimal_places, use_fractions=fractions)

    def format_fraction(self, value: Fraction) -> str:
        """Format an exact, non-negative value: "0.042", "1/24", or "≈0.042" if that is too long."""
        if not self.use_fractions:
            return format_rounded(value, self.decimal_places)
        if value.denominator < _DENOMINATOR_LIMIT:
            return str(value)
        return "≈" + format_rounded(value, self.decimal_places)

    def format_float(self, value: float) -> str:
        """Format a value that is known only as a float, with no more digits than are reliable."""
        magnitude = Fraction(f"{abs(value):.{_RELIABLE_FLOAT_DIGITS}g}")
        integer_digit_count = len(str(int(magnitude)))
        reliable_decimal_places = max(_RELIABLE_FLOAT_DIGITS - integer_digit_count, 0)
        sign = "-" if value < 0 else ""
        return sign + format_rounded(magnitude, min(self.decimal_places, reliable_decimal_places))

    def format_logarithm(self, value: float) -> str:
        """Format a logarithm. Its error is absolute, so a value such as 1e-16 is shown as 0."""
        return self.format_float(round(value, _RELIABLE_FLOAT_DIGITS))

    def format_prior(self, value: Fraction) -> str:
        """Format a prior without rounding it: "1.000", "1/3", or "0.09784…" if it is long."""
        if self.use_fractions:
            return str(value)
        return _format_prior(value.numerator, value.denominator, self.decimal_places)


def format_rounded(value: Fraction, decimal_places: int) -> str:
    """Return `value` rounded half up, with at least two significant digits unless it is 0."""
    return format_fixed_point(*_round_half_up(value, decimal_places))


def find_separating_decimal_places(
    u: Fraction, start: Fraction, stop: Fraction, min_decimal_places: int
) -> int:
    """Return the fewest decimal places at which `u` is visibly between `start` and `stop`.

    For example, u = 0.5556 and start = 5/9 look equal at 3 and at 4 decimal places, so the result
    is 5, at which `start` is 0.55556. A page shows either u or its rounded value, so both must
    be in the rounded interval. A student may draw with the rounded u, so that must be in the
    exact interval too.
    """
    assert start < u < stop, f"u = {u} must be strictly between {start} and {stop}"
    decimal_places = min_decimal_places
    while True:
        rounded_start = _round_to_fraction(start, decimal_places)
        rounded_u = _round_to_fraction(u, decimal_places)
        rounded_stop = _round_to_fraction(stop, decimal_places)
        if (
            start <= rounded_u < stop
            and rounded_start <= u < rounded_stop
            and rounded_start < rounded_u < rounded_stop
        ):
            return decimal_places
        decimal_places += 1


def _round_half_up(value: Fraction, decimal_places: int) -> tuple[int, int]:
    """Round a non-negative `value`, and return its digits as an integer, and its decimal places.

    Decimal places are added until two significant digits show. With `decimal_places` = 3, 1/24
    gives (42, 3), which is 0.042, and 1/240 gives (42, 4). Integers are faster than `Fraction`s.
    """
    numerator, denominator = value.as_integer_ratio()
    while 0 < numerator * 10**decimal_places < 10 * denominator:
        decimal_places += 1
    # floor(value × 10^decimal_places + 1/2)
    digits = (2 * numerator * 10**decimal_places + denominator) // (2 * denominator)
    return digits, decimal_places


def _round_to_fraction(value: Fraction, decimal_places: int) -> Fraction:
    """Return the exact value of the text that `format_rounded` produces."""
    digits, actual_decimal_places = _round_half_up(value, decimal_places)
    return Fraction(digits, 10**actual_decimal_places)


@lru_cache(maxsize=4096)
def _format_prior(numerator: int, denominator: int, decimal_places: int) -> str:
    """Return a prior exactly or, if it is long, as its leading digits and an ellipsis.

    The prior is passed as two integers because the cache hashes them faster than a `Fraction`.
    """
    value = Fraction(numerator, denominator)
    exact_text = format_exact(value, decimal_places)
    significant_digit_count = len(exact_text.replace(".", "").strip("0"))
    if significant_digit_count <= max(_MAX_PRIOR_SIGNIFICANT_DIGITS, decimal_places):
        return exact_text

    while value * 10**decimal_places < 10 ** (_MIN_TRUNCATED_PRIOR_DIGITS - 1):
        decimal_places += 1
    truncated_text = format_fixed_point(int(value * 10**decimal_places), decimal_places)
    if Fraction(truncated_text) == value:
        return truncated_text
    return truncated_text + "…"
