"""The rounding and formatting of numbers."""

from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lda_trace import Problem, trace
from lda_trace.report.numbers import NumberFormatter
from tests.support import SLIDES, make_base_problem, make_large_problem


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Fraction(1, 16), "0.063"),
        (Fraction("0.0011"), "0.0011"),
        (Fraction("0.000815"), "0.00082"),
        (Fraction("0.01"), "0.010"),
        (Fraction("0.9995"), "1.000"),
        (Fraction("0.0625") - Fraction(1, 10**30), "0.062"),
        (Fraction(0), "0.000"),
    ],
)
def test_format_fraction_shows_three_decimals_or_two_significant_digits(value, expected):
    assert NumberFormatter().format_fraction(value) == expected


@given(st.decimals("0.1", 1, places=8), st.integers(2, 10))
def test_format_fraction_rounds_half_up(value, decimal_places):
    expected = value.quantize(Decimal(10) ** -decimal_places, ROUND_HALF_UP)
    assert NumberFormatter(decimal_places).format_fraction(Fraction(value)) == str(expected)


@pytest.mark.parametrize(
    ("value", "expected"),
    [("1", "1.000"), ("0.0001", "0.0001"), ("1/3", "1/3"), ("0.09784918992315749", "0.09784…")],
)
def test_format_prior_never_rounds(value, expected):
    assert NumberFormatter().format_prior(Fraction(value)) == expected


def test_fractions_option_shows_exact_values():
    assert "1/3 × 1/8 = 1/24" in trace(SLIDES, fractions=True).render()


def test_fractions_option_approximates_long_fraction():
    result = trace(make_large_problem(100), beta="0.0123457", token="1:1", fractions=True)
    assert "sum to ≈0.0" in result.render()


def test_u_near_boundary_gets_more_decimal_places():
    problem = make_base_problem(draw={"uniforms": [0.5556]})  # The boundary is 5/9.
    assert "u = 0.5556 falls in topic 2's share, 0.55556 to" in trace(problem).render()


def test_u_on_repeating_decimal_boundary_is_shown_as_fraction():
    problem = Problem(["a"], 3, draw={"uniforms": ["1/3"]})
    assert "u = 1/3 falls in topic 2's share, 1/3 to 0.667" in trace(problem).render()
