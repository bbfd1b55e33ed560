"""Naming a known mistake, and locating an unknown one."""

import numpy as np
import pytest

from lda_trace import InputError, Problem, check
from tests.checking.diagnosis.helpers import DIAGNOSTIC, LOGS, TWELVE_TOKENS
from tests.checking.diagnosis.programs import DOCUMENTS, KNOWN_BUGS, UNKNOWN_BUGS, generate_output
from tests.checking.diagnosis.samplers import (
    WEIGHT_BUGS,
    compute_probabilities,
    generate_problem_keys,
    generate_records,
    run_sampler,
)
from tests.support import SLIDES, render_unwrapped

# These two give weights in the same proportions.
EQUIVALENT_BUGS = ["no-word-denominator", "old-topic-total"]


@pytest.mark.parametrize("order", ["by document", "permuted"])
@pytest.mark.parametrize("bug", KNOWN_BUGS)
def test_known_mistake_is_named(check_text, bug, order):
    result = check_text(generate_output(bug=bug, order=order, seed=3))
    where, names = KNOWN_BUGS[bug]
    assert result.where == where and not result.ok
    if bug != "counts are copied each sweep" or order == "by document":
        assert result.mistakes == names and all(name in render_unwrapped(result) for name in names)


@pytest.mark.parametrize("order", ["by document", "by matrix"])
@pytest.mark.parametrize("bug", UNKNOWN_BUGS)
def test_unknown_mistake_is_located(check_text, bug, order):
    result = check_text(generate_output(bug=bug, order=order, seed=1))
    assert result.where == UNKNOWN_BUGS[bug] and "Where to look" in result.render("markdown")


@pytest.mark.parametrize("bug", WEIGHT_BUGS)
def test_mistake_that_changes_a_probability_is_named(bug):
    detected_count = 0
    for seed in range(30):
        problem_keys = generate_problem_keys(seed)
        is_changed = [
            not np.allclose(
                compute_probabilities(factors), compute_probabilities(expected), 1e-9, 0
            )
            for factors, expected, _, _ in run_sampler(problem_keys, bug, seed=seed)
        ]
        start_record = {"type": "start", "assignments": problem_keys["assignments"]}
        try:
            result = check(
                Problem(**problem_keys),
                [start_record, *generate_records(problem_keys, bug, seed=seed)],
            )
        except InputError as error:  # a correct sampler in another order gives the same log
            assert "cannot be determined" in str(error) and bug in str(error), seed
            continue
        assert result.ok != any(is_changed), seed
        assert bug in result.mistakes + result.not_ruled_out, seed
        assert result.ok or is_changed[result.first_wrong_step - 1]
        detected_count += not result.ok
    assert detected_count > 20


@pytest.mark.parametrize("bug", [*WEIGHT_BUGS, "argmax", "ignores-weights"])
def test_irregular_priors_distinguish_mistakes_at_three_decimals(bug):
    for seed in range(10):
        records = generate_records(TWELVE_TOKENS, bug, decimal_places=3, sweeps=20, seed=seed)
        result = check(Problem(**TWELVE_TOKENS), records)
        assert result.mistakes == (EQUIVALENT_BUGS if bug in EQUIVALENT_BUGS else [bug])
        assert (result.first_wrong_step is None) == (bug not in WEIGHT_BUGS)
        assert f"{bug}:" in result.render() and bug in result.render("markdown")


def test_omitted_last_document_is_named():
    result = check(DIAGNOSTIC, LOGS / "last-document-dropped.txt")
    assert (result.where, result.mistakes) == (["loop"], ["skips-tokens"])
    assert "The last document is never sampled" in render_unwrapped(result)


def test_omitted_first_document_is_named(check_text):
    log = generate_output(documents=DOCUMENTS[1:], order="by matrix", sweeps=3)
    assert "The first document is never sampled" in render_unwrapped(check_text(log))


def test_arithmetic_error_is_not_named_as_a_mistake():
    records = generate_records(TWELVE_TOKENS)
    records[6]["probabilities"][0] = 1.01 * float(records[6]["probabilities"][0])
    result = check(Problem(**TWELVE_TOKENS), records)
    assert (result.first_wrong_step, result.mistakes) == (7, [])
    assert "Token G" in result.render() and result.where == ["arithmetic"]


def test_arithmetic_error_is_reported_with_formula_mistake():
    records = generate_records(TWELVE_TOKENS, "k-for-v")
    records[-1]["probabilities"][0] = 2
    result = check(Problem(**TWELVE_TOKENS), records)
    assert (result.mistakes, result.where) == (["k-for-v"], ["formula", "arithmetic"])
    assert "Step 24 is wrong by your own formula too" in result.render()


def test_wrong_constant_is_reported_by_value():
    text = render_unwrapped(check(DIAGNOSTIC, LOGS / "d-for-v.txt"))
    assert "Your denominator adds 1.084, which is 4β (4 is the number of documents); V is 5" in text


def test_wrong_constant_is_shown_without_floating_point_error(check_text):
    page = check_text(generate_output(bug="K for V")).render()
    assert "+ 0.813" in page and "…" not in page


def test_wrong_formula_reproduces_submitted_numbers():
    text = check(SLIDES, [{"weights": "1/18 1/21 1/9", "new_topic": 3}], fractions=True).render()
    assert "n_k⁻ⁱ + Kβ" in text and "1/3 × 1/7 = 1/21" in text
