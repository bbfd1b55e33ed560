"""Which rounded numbers the log search accepts as correct."""

from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

import numpy as np
import pytest

from lda_trace import Problem, check
from tests.checking.diagnosis.samplers import (
    compute_probabilities,
    compute_weights,
    generate_problem_keys,
    normalize_weights,
    run_sampler,
)
from tests.support import SLIDES


def round_half_up(value):
    """Return `value` to three decimal places, rounded as a person rounds it."""
    exact = Fraction(value).limit_denominator(10**9)
    return (Decimal(exact.numerator) / exact.denominator).quantize(Decimal("0.001"), ROUND_HALF_UP)


def round_every_result(factors):
    """Return the probabilities, with each factor, weight and probability rounded."""
    weights = [
        round_half_up(round_half_up(document) * round_half_up(word)) for document, word in factors
    ]
    return [round_half_up(p) for p in normalize_weights(weights)] if any(weights) else weights


NUMBER_STYLES = {
    "full precision": compute_weights,
    "single precision": lambda factors: np.float32(factors).prod(axis=1).tolist(),
    "another scale": lambda factors: [37 * weight for weight in compute_weights(factors)],
    "3 decimals": lambda factors: [round(weight, 3) for weight in compute_weights(factors)],
    "probabilities to 3": lambda factors: [round(p, 3) for p in compute_probabilities(factors)],
    "3 significant": lambda factors: [f"{weight:.3g}" for weight in compute_weights(factors)],
    "percentages": lambda factors: [round(100 * p) for p in compute_probabilities(factors)],
    "rounded factors": lambda factors: [round(a, 3) * round(b, 3) for a, b in factors],
    "3 significant all the way": lambda factors: [
        f"{float(f'{a:.3g}') * float(f'{b:.3g}'):.3g}" for a, b in factors
    ],
    "rounded all the way": round_every_result,
}


@pytest.mark.parametrize("style", NUMBER_STYLES)
def test_correct_work_passes_in_every_number_style(style):
    for seed in range(100):
        problem_keys = generate_problem_keys(seed)
        records = []
        for factors, _, u, new_topic in run_sampler(problem_keys, seed=seed):
            numbers = NUMBER_STYLES[style](factors)
            numbers = numbers if any(map(float, numbers)) else compute_weights(factors)
            records.append({"weights": numbers, "u": round(u, 3), "new_topic": new_topic})
        assert check(Problem(**problem_keys), records).ok, seed


@pytest.mark.parametrize(
    ("numbers", "is_correct"),
    [
        ("0.259 0.228 0.512", True),
        ("0.257 0.229 0.514", True),
        ("0.042 0.037 0.083", True),
        ("0.25 0.222 0.5", True),
        ("1/24 1/27 1/12", True),
        ("1/24 0.037 1/12", True),
        ("9 8 18", True),
        ("26 23 51", True),
        ("0.26 0.23 0.51", True),
        ("0.042 0.040 0.083", False),
        ("0.044 0.037 0.083", False),
        ("0.25 0.229 0.514", False),
        ("42/1000 37/1000 83/1000", False),
        ("1 1 2", False),
        ("1 1 1", False),
        ("0.042 -0.037 0.083", False),
    ],
)
def test_first_step_accepts_only_correctly_rounded_numbers(numbers, is_correct):
    assert check(SLIDES, [{"weights": numbers, "new_topic": 3}]).ok == is_correct


def test_probabilities_may_follow_from_rounded_weights():
    record = {"weights": "0.0429 0.0363 0.0825", "probabilities": "0.265 0.224 0.510"}
    assert check(SLIDES, [record | {"new_topic": 3}]).ok
    assert not check(SLIDES, [record | {"probabilities": "0.3 0.300 0.4", "new_topic": 3}]).ok
