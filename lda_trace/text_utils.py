"""Text formatting that error messages, pages and saved files share."""

import re
from collections.abc import Iterable, Sequence
from fractions import Fraction

# Control characters, line separators, direction overrides and lone surrogates would act on a
# terminal or an editor, or be invisible. Joiners are not included: many scripts need them.
_CONTROL_CHARACTERS = re.compile(
    r"[\x00-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff]"
)
_MAX_QUOTED_LENGTH = 60
_TRUNCATED_LENGTH = 57
_MAX_EXACT_DECIMAL_PLACES = 40


def escape_control_characters(text: str) -> str:
    r"""Return `text` with an escape sequence for each control character: ESC becomes `\x1b`."""
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0]).strip("'"), text)


def quote_value(value: object) -> str:
    """Return `value` in double quotes for a message, truncated if it is long."""
    text = str(value)
    if len(text) > _MAX_QUOTED_LENGTH:
        text = text[:_TRUNCATED_LENGTH] + "…"
    return f'"{text}"'


def pluralize_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun` in the right number: `1 token`, `1,200 tokens`."""
    suffix = "" if count == 1 else "s"
    return f"{count:,} {noun}{suffix}"


def join_items(items: Iterable[str], conjunction: str = "and") -> str:
    """Return one or more items as an English list: `a`, `a and b`, `a, b and c`."""
    *leading_items, last_item = items
    if not leading_items:
        return last_item
    return f"{', '.join(leading_items)} {conjunction} {last_item}"


def truncate_items(items: Sequence[str], max_items: int = 12) -> str:
    """Return an English list of at most `max_items` entries: `a, b and c`, `a, b and 20 more`."""
    if len(items) <= max_items:
        return join_items(items)
    listed_count = max_items - 1
    return join_items([*items[:listed_count], f"{len(items) - listed_count:,} more"])


def format_exact(value: Fraction, min_decimal_places: int = 0) -> str:
    """Return `value` without rounding: as a decimal (`0.25`), or else as a fraction (`1/3`)."""
    if 10**_MAX_EXACT_DECIMAL_PLACES % value.denominator != 0:
        return str(value)
    decimal_places = min_decimal_places
    while 10**decimal_places % value.denominator != 0:
        decimal_places += 1
    return format_fixed_point(int(value * 10**decimal_places), decimal_places)


def format_fixed_point(scaled_value: int, decimal_places: int) -> str:
    """Return `scaled_value` / 10^`decimal_places` as a decimal: (42, 3) gives `0.042`."""
    if decimal_places == 0:
        return str(scaled_value)
    integer_part, fractional_part = divmod(scaled_value, 10**decimal_places)
    return f"{integer_part}.{fractional_part:0{decimal_places}}"
