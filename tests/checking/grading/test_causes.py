"""Which mistake is reported for a lost point."""

import pytest

from lda_trace import check, trace
from tests.checking.grading.helpers import EXAM, LARGE_TABLES, RIVER, grade_river, write_answer
from tests.checking.grading.simulated_students import (
    DECIMALS_3,
    CalculationMethod,
    generate_submission,
)
from tests.support import FIXTURES, render_unwrapped


@pytest.mark.parametrize(
    ("alpha", "beta", "beta_sum", "expected"),
    [
        (0.5, 0.1, 0.2, "k-for-v"),
        (0.5, 0.1, 500, "bare-v"),
        (0.5, 0.1, 220, "tokens-for-v"),
        (0.25, 0.1, 50, "alpha-as-sum"),
        (0.1, 0.5, 250, "priors-swapped"),
    ],
)
def test_exam_detects_each_wrong_formula(alpha, beta, beta_sum, expected):
    [step] = trace(EXAM)
    counts = zip(step.doc_topic, step.word_topic, step.topic_total, strict=True)
    weights = [(n_dk + alpha) * (n_kw + beta) / (n_k + beta_sum) for n_dk, n_kw, n_k in counts]
    probabilities = [f"{weight / sum(weights):.3f}" for weight in weights]
    result = check(EXAM, [{"probabilities": probabilities, "new_topic": 2}], sweeps=1)
    assert (result.score, result.mistakes) == (0, [expected])


def test_ambiguous_cause_is_counted_once(tmp_path):
    problem = LARGE_TABLES.replace(assignments=["1 1 2 1"], visit="D", topic_totals=[1950, 1900])
    weights = 14.5 * 9.1 / 2000, 5.5 * 27.1 / 1950  # the token is still in topic 1
    probabilities = ", ".join(f"{weight / sum(weights):.2f}" for weight in weights)
    path = write_answer(tmp_path, f"probabilities: [{probabilities}], new_topic: 2")
    grades = check(problem, path.parent)
    assert grades.rows[0]["mistakes"] == ["not-removed"]
    assert "not-removed-word" not in render_unwrapped(grades).split("commonest")[1]
    assert "These digits also fit not-removed-word" in render_unwrapped(
        check(problem, path, sweeps=1)
    )


@pytest.mark.parametrize(
    "fields",
    [
        {"weights": ["0.08", "0.08"]},
        {"weights": ["0.07", "0.08"], "probabilities": ["0.467", "0.533"]},
        {"probabilities": ["0.5", "0.5"]},
    ],
)
def test_coarse_rounding_is_reported_as_too_few_digits(fields):
    result = grade_river(**fields)
    assert result.mistakes == ["too-few-digits"] and "too few digits" in render_unwrapped(result)


@pytest.mark.parametrize(("beta_sum", "name"), [("0.2", "k-for-v"), ("0.1", "bare-beta")])
def test_written_terms_identify_the_mistake(beta_sum, name):
    """These probabilities fit both mistakes, and the correct formula too."""
    record = {"probabilities": ["0.397", "0.603"], "beta_sum": [beta_sum] * 2, "new_topic": 2}
    result = check(LARGE_TABLES, [record], token="D")
    assert (result.score, result.mistakes) == (0, [name])
    assert "also fit" not in render_unwrapped(result)


def test_uniform_guess_gets_no_named_mistake():
    records = [{"probabilities": ["0.500", "0.500"], "new_topic": k} for k in (2, 2, 1, 2)]
    assert set(check(RIVER, records, token="A-D").mistakes) <= {"arithmetic", "miscount"}


def test_systematic_mistake_is_not_hidden_by_a_carried_count(tmp_path):
    """With this seed, a count inferred from an early answer explains a later one by chance."""
    method = CalculationMethod(DECIMALS_3, DECIMALS_3, DECIMALS_3, ("probabilities",))
    path = tmp_path / "answers.yaml"
    path.write_text(generate_submission(FIXTURES / "river.yaml", 9, method, "bare-beta"), "utf-8")
    assert check(RIVER, path, sweeps=1, random_start=True).mistakes == ["bare-beta"]
