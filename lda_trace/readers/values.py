"""Parsers for numbers, booleans, words and lists, from a file's text or from Python objects."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from numbers import Integral
from typing import TypeGuard

from lda_trace.errors import InputError, KeyPath
from lda_trace.text_utils import quote_value

# A fraction or a decimal. The lengths are bounded, because Fraction would try to build 1e999999999.
_NUMBER = re.compile(
    r"[+-]?(?:\d{1,2000}/\d{1,2000}|(?:\d{1,400}\.?\d{0,400}|\.\d{1,400})(?:[eE][+-]?\d{1,3})?)",
    re.ASCII,
)
DECIMAL_COMMA_NUMBER = re.compile(r"[+-]?\d+,\d+(?:[eE][+-]?\d+)?")
_BOOLEAN_BY_TEXT = {"true": True, "yes": True, "false": False, "no": False}


# Numbers and booleans


def is_number(text: str) -> bool:
    """Return whether `text` is a decimal or a fraction, with no surrounding spaces."""
    return bool(_NUMBER.fullmatch(text))


def parse_number_text(value: object, key: KeyPath) -> str:
    """Return `value` as the text of a valid number, in its own notation: `0.10`, `1e-2`, `1/3`."""
    if isinstance(value, str) and "/" not in value and _NUMBER.fullmatch(value):
        return value  # fast path for the common case
    name = key[0]
    if is_list(value) or isinstance(value, Mapping):
        raise InputError(f"{name} needs a single number here, not a list or a mapping.", key)
    text = re.sub(r" ?/ ?", "/", str(value).strip())
    if DECIMAL_COMMA_NUMBER.fullmatch(text):
        raise InputError(
            f"{name} has a decimal comma in {quote_value(text)}. "
            f"Write {text.replace(',', '.')}, with a point and no thousands separator.",
            key,
        )
    if not _NUMBER.fullmatch(text):
        raise InputError(
            f"{name} needs a number, not {quote_value(text)}. "
            "Write a finite number, such as 2, 0.1, 1e-2 or 1/3.",
            key,
        )
    if re.search(r"/0+$", text):
        raise InputError(
            f"{name} divides by zero in {quote_value(text)}. Correct the denominator.", key
        )
    return text


def parse_number(value: object, key: KeyPath) -> Fraction:
    """Return `value` as an exact fraction: 0.1 is one tenth, not the nearest float."""
    if isinstance(value, Fraction):
        return value
    return Fraction(parse_number_text(value, key))


def parse_integer(value: object, key: KeyPath, lowest: int = 0, highest: int | None = None) -> int:
    """Return `value` as an integer from `lowest` to `highest`, inclusive. "2.0" is accepted."""
    number: int | Fraction
    if type(value) is int:  # excludes bool
        number = value
    else:
        try:
            number = parse_number(value, key)
        except InputError:
            raise _make_integer_error(value, key, lowest, highest) from None
    if number.is_integer() and number >= lowest and (highest is None or number <= highest):
        return int(number)
    raise _make_integer_error(value, key, lowest, highest)


def _make_integer_error(
    value: object, key: KeyPath, lowest: int, highest: int | None
) -> InputError:
    allowed_range = f"from {lowest}"
    if highest is not None:
        allowed_range += f" to {highest:,}"
    return InputError(
        f"{key[0]} needs a whole number {allowed_range}, not {quote_value(value)}.", key
    )


def parse_boolean(value: object, key: KeyPath) -> bool:
    """Return the boolean for true, false, yes or no, in any letter case."""
    text = str(value).strip().lower()
    if text not in _BOOLEAN_BY_TEXT:
        raise InputError(f"{key[-1]} is {quote_value(value)}; it must be true or false.", key)
    return _BOOLEAN_BY_TEXT[text]


# Text


def parse_word(value: object, key: KeyPath) -> str:
    """Return a non-blank string, or an integer, as a word in Unicode's composed form (NFC)."""
    if isinstance(value, str):
        if not value.strip():
            raise InputError(f"The word {quote_value(value)} is blank. Remove it.", key)
        return unicodedata.normalize("NFC", str(value))  # str() drops subclasses of str
    if is_list(value) or isinstance(value, Mapping):
        raise InputError(
            "Expected a word, but found a list or a mapping. "
            'If the word contains a colon or a bracket, put it in quotes: "note:".',
            key,
        )
    if not isinstance(value, Integral):
        raise InputError(f"A word must be a string or a whole number, not {value!r}.", key)
    return str(value)


def parse_text_line(value: object, key: KeyPath) -> str:
    """Return the string `value` as one normalized line."""
    if not isinstance(value, str):
        raise InputError(
            f"{key[0]} must be one line of text, not {quote_value(value)}. Put it in quotes.", key
        )
    return normalize_single_line(value)


def normalize_single_line(text: str) -> str:
    """Return `text` in NFC, with each run of whitespace replaced by one space.

    Lone surrogates become "?". They occur when a title or a name comes from a file name that is
    not valid Unicode.
    """
    valid_text = text.encode(errors="replace").decode()
    return " ".join(unicodedata.normalize("NFC", valid_text).split())


# Lists


def is_list(value: object) -> TypeGuard[Iterable[object]]:
    """Return whether `value` is any iterable other than a string, bytes or a mapping."""
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def parse_list(value: object, key: KeyPath, example: str) -> list[object]:
    """Return the unvalidated entries of the list `value`. An error message shows `example`."""
    if not is_list(value):
        raise InputError(f"{key[0]} needs a list such as {example}, not {quote_value(value)}.", key)
    if hasattr(value, "columns"):
        raise InputError(
            f"{key[0]} is a DataFrame, which would be read as the names of its columns. "
            'Pass df["text"] for one column, or df.to_dict("records").',
            key,
        )
    return list(value)


def split_number_list(value: object, key: KeyPath) -> list[object]:
    """Return the unvalidated entries of `[1, 2, 3]`, `1 2 3`, `1, 2, 3` or `[1 2 3]`."""
    if isinstance(value, Mapping):
        raise InputError(f"{key[0]} needs a list of numbers such as [1, 2, 3], not a mapping.", key)
    if is_list(value):
        entries = parse_list(value, key, "[1, 2, 3]")
        if len(entries) != 1 or not isinstance(entries[0], str):
            return entries
        text = str(entries[0])  # YAML reads [1 2 3] as a list of one string
    else:
        text = str(value)
    return list(text.replace(",", " ").replace(" / ", "/").split())


def format_decimal_comma_hint(entries: Sequence[object]) -> str:
    """Return a sentence to append to an error if commas may have split numbers, or else "".

    For example, `[0,5, 0,25]` is read as four integers.
    """
    if len(entries) > 1 and all(str(entry).isdigit() for entry in entries):
        return " A decimal comma splits a number in two: write 0.5, not 0,5, and 1950, not 1,950."
    return ""
