"""Parse numbers as people type them in an answer: `26 %`, `0,075`, `3.3×10^-3` or `2/6 * 1/8`.

`render/html/numbers.js` accepts the same grammar, so that the web worksheet can validate an input.
"""

import ast
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

from lda_trace.errors import InputError, KeyPath
from lda_trace.readers.values import is_number, parse_number_text
from lda_trace.text_utils import quote_value

# Longer text is never evaluated, which bounds the depth of its syntax tree.
_MAX_EXPRESSION_LENGTH = 200
# An expression with a decimal operand is evaluated to more digits than a comparison needs.
_RESULT_SIGNIFICANT_DIGITS = 9
_FULL_WIDTH_OFFSET = 0xFEE0  # from an ASCII character to its full-width form in Unicode

_FULL_WIDTH_TO_ASCII = {code + _FULL_WIDTH_OFFSET: code for code in range(ord("!"), ord("~") + 1)}
_SYMBOLS_TO_ASCII = _FULL_WIDTH_TO_ASCII | str.maketrans("×xX·⋅÷⁄−–≈", "*****//--=")
_SUPERSCRIPTS_TO_ASCII = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_SUPERSCRIPT = re.compile(r"[⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺]+")
_POWER_OF_TEN = re.compile(r"\*10(?:\^|\*\*)(?:\(([+-]?\d+)\)|([+-]?\d+))", re.ASCII)
_DECIMAL_LITERAL = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?)(%?)", re.ASCII)
# 1,950 is either 1950 or 1.950. A percentage is never in the thousands.
_AMBIGUOUS_COMMA = re.compile(r"(?<![\d.,])[1-9]\d{0,2},\d{3}(?![\deE%])", re.ASCII)
# An integer with thousands separators: 1,950 or 1.950 or 1 950
_GROUPED_INTEGER = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:[,. ]\d{3})+(?![\d.,])", re.ASCII)
_OPERATORS: dict[type[ast.operator], Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def evaluate_expression(value: object, key: KeyPath) -> str:
    """Return `value` as the text of a decimal or a fraction, keeping the digits that were typed.

    `48.1 %` gives `0.481`. An expression gives a fraction or, if it has a decimal operand, a
    decimal of nine significant digits. `key` identifies the value in an error message.

    Raises:
        InputError: `value` is not a number, or has an ambiguous comma.
    """
    if not isinstance(value, str) or is_number(value) or len(value) > _MAX_EXPRESSION_LENGTH:
        return parse_number_text(value, key)
    text = _normalize_notation(value)
    ambiguous_match = _AMBIGUOUS_COMMA.search(text)
    if ambiguous_match:
        number = ambiguous_match[0]
        raise InputError(
            f"In {key[0]}, {quote_value(number)} has a decimal comma or a thousands separator. "
            f"Write {number.replace(',', '.')} or {number.replace(',', '')}.",
            key,
        )
    text = _DECIMAL_LITERAL.sub(_convert_percentage, text.replace(",", "."))
    if is_number(text):
        return parse_number_text(text, key)
    try:
        return _evaluate_arithmetic(text)
    except SyntaxError, ZeroDivisionError, OverflowError:
        raise InputError(
            f"{key[0]} needs a number, not {quote_value(value)}. Write it as 0.075, 3/40 or 7.5%.",
            key,
        ) from None


def parse_term_candidates(value: object, key: KeyPath) -> list[Fraction]:
    """Return each value that a count or a sum of priors may denote: `1,950` is 1950 or 1.95.

    The list is empty if `value` is not a number.
    """
    text = " ".join(str(value).translate(_FULL_WIDTH_TO_ASCII).split())
    ungrouped = _GROUPED_INTEGER.sub(lambda match: re.sub(r"\D", "", match[0]), text)
    candidates = []
    for spelling in ungrouped, text.replace(",", "."):
        with suppress(InputError):
            candidates.append(Fraction(evaluate_expression(spelling, key)))
    return candidates


def is_expression(value: object) -> bool:
    """Return whether `value` has to be evaluated, unlike a single decimal or percentage."""
    text = _normalize_notation(str(value)).replace(",", ".").lstrip("+-")
    return not _DECIMAL_LITERAL.fullmatch(text)


def is_percentage(value: object) -> bool:
    """Return whether `value` ends in a percent sign."""
    return _normalize_notation(str(value)).endswith("%")


def _normalize_notation(raw_text: str) -> str:
    """Return the text after the last `=`, `≈` or `~`, with ASCII operators and `e` exponents."""
    text = _SUPERSCRIPT.sub(r"^\g<0>", raw_text).translate(_SUPERSCRIPTS_TO_ASCII)
    text = re.split("[=~]", text.translate(_SYMBOLS_TO_ASCII))[-1]
    text = re.sub(r" ?([-+*/^()%]) ?", r"\1", " ".join(text.split()))
    text = _POWER_OF_TEN.sub(r"e\1\2", text)
    return re.sub(r"(?<=[0-9)])\(", "*(", text)  # (3/6)(2/9)


def _convert_percentage(literal: re.Match[str]) -> str:
    """Return a match of `_DECIMAL_LITERAL`, divided by 100 if it has a percent sign."""
    digits, percent_sign = literal.groups()
    if not percent_sign:
        return digits
    next_character = literal.string[literal.end() : literal.end() + 1]
    if next_character not in ("", "+", "-", "*", "/", ")"):
        return literal[0]  # invalid, as in `5%3`
    return f"{Decimal(digits).scaleb(-2):f}"


def _evaluate_arithmetic(text: str) -> str:
    """Return the value of `text`, which has only decimals, parentheses and binary operators.

    Raises:
        SyntaxError: `text` is not such an expression.
    """
    if not re.fullmatch(r"[0-9.eE()*/+-]+", text):
        raise SyntaxError(text)
    # Each operand becomes the name `n`, because Python's literals differ from ours: 05 is invalid.
    operands = [Fraction(digits) for digits, _ in _DECIMAL_LITERAL.findall(text)]
    template = _DECIMAL_LITERAL.sub(" n ", text).strip()
    operand_iterator = iter(operands)

    def evaluate_node(node: ast.expr) -> Fraction:
        if isinstance(node, ast.Name) and node.id == "n":
            return next(operand_iterator)
        if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            return _OPERATORS[type(node.op)](evaluate_node(node.left), evaluate_node(node.right))
        raise SyntaxError(text)

    result = evaluate_node(ast.parse(template, mode="eval").body)
    if re.search("[.eE]", text):
        return f"{float(result):.{_RESULT_SIGNIFICANT_DIGITS}g}"
    return f"{result.numerator}/{result.denominator}"
