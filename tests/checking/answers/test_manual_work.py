"""The tolerance for work by hand, and how its errors are located.

Most records are for token A of the slides, whose weights are 1/24, 1/27 and 1/12.
"""

import numpy as np
import pytest

from lda_trace import Problem, check, load, trace
from tests.support import FIXTURES, SLIDES


@pytest.fixture
def check_records(tmp_path):
    """Return a function that checks YAML records, given without braces, against the slides."""

    def write_and_check(*records):
        (tmp_path / "a.yaml").write_text(
            "".join(f"- {{{record}}}\n" for record in records), "utf-8"
        )
        return check(SLIDES, tmp_path / "a.yaml")

    return write_and_check


@pytest.mark.parametrize(
    "record",
    [
        "probabilities: [0.26, 0.23, 0.512]",
        "probabilities: [0.257, 0.228, 0.515]",
        "probabilities: [0.25, 0.22, 0.51]",
        "weights: [0.041, 0.036, 0.083]",
        "weights: [2/6*1/8, 2/6 × 1/9, (1+1)/(3+3) * 2/8]",
        "weights: [0.333*0.125, 0.333*0.111, 0.333*0.25]",
        "probabilities: [26%, 23%, 51%]",
        "weights: {3: 0.083, 1: 0.042, 2: 0.037}",
    ],
)
def test_correct_rounded_work_is_accepted(check_records, record):
    result = check_records(record)
    assert result.ok and result.where == result.mistakes == []


@pytest.mark.parametrize(
    ("record", "fault_location", "expected_message"),
    [
        ("weights: [1/24, 1/27, 2/27]", "n_k", "In topic 3, n_k is 3, and you may have used 4."),
        (
            "weights: [2/6*1/8, 2/6*1/8, 2/6*2/8]",
            "n_k",
            "In topic 2, n_k is 4, and you may have used 3.",
        ),
        (
            "weights: [0.083, 0.037, 0.083]",
            "n_kw",
            "In topic 1, n_kw is 0, and you may have used 1.",
        ),
        (
            "weights: [0.042, 0.056, 0.083]",
            "n_dk",
            "In topic 2, n_dk is 1, and you may have used 2.",
        ),
        (
            "weights: [0.042, 0.073, 0.083]",
            "arithmetic",
            "Only topic 2 is off. It is 0.333 × 0.111",
        ),
        (
            "weights: [0.042, 0.037, 0.083], probabilities: [0.276, 0.243, 0.546]",
            "arithmetic",
            "sum to 1.065",
        ),
        ("probabilities: [0.042, 0.037, 0.083]", "arithmetic", "sum to 0.162"),
        ("weights: [0.1, 0.1, 0.1]", "arithmetic", "one significant digit"),
    ],
)
def test_error_in_one_record_is_located(check_records, record, fault_location, expected_message):
    result = check_records(f"{record}, new_topic: 3")
    assert result.where == [fault_location] and expected_message in " ".join(
        result.render().split()
    )


def test_intermediate_rounding_still_requires_normalized_probabilities():
    problem = Problem(["a b b"], 2, alpha=1, beta=1, assignments=[[1, 1, 2]])
    assert not check(problem, [{"probabilities": [0.5, 1.0], "new_topic": 2}]).ok


def test_record_without_new_topic_confirms_only_weights(check_records):
    assert (
        "── The weights are right" in check_records("weights: [1/24, 1/27, 1/12], u: 0.1").render()
    )


def test_removal_from_wrong_topic_is_reported(check_records):
    """After A has moved to topic 3, B is removed from topic 3 instead of topic 2."""
    result = check_records(
        "weights: [1/24, 1/27, 1/12], new_topic: 3", "weights: [2/6*1/8, 2/6*2/9, 2/6*1/8]"
    )
    assert (result.first_wrong_step, result.where) == (2, ["z"])
    assert "out of topic 3. It was in topic 2, from the start." in " ".join(result.render().split())


def test_short_log_must_follow_token_order_unless_it_names_tokens(check_records):
    token_e_fields = "weights: [0.4*2/9, 0.2/8, 0.4/8], new_topic: 1"
    assert not check_records(token_e_fields).ok
    assert check_records(f"token: E, {token_e_fields}").ok
    assert check_records(f"doc: 1, position: 0, {token_e_fields}").ok


def test_short_log_must_match_initial_assignments():
    other_chain = trace(
        SLIDES, assignments=["1 1 1 1", "2 2 2", "3 3 3 3"], draw="sample", sweeps=2
    )
    log = [(step.weights, step.new_topic) for step in other_chain]
    rounded_log = [
        ([round(weight, 3) for weight in weights], new_topic) for weights, new_topic in log[:11]
    ]
    assert check(SLIDES, rounded_log).first_wrong_step == 1 and check(SLIDES, log).ok


def test_single_missed_removal_is_reported_only_for_its_step():
    problem = load(FIXTURES / "counts.yaml")
    steps = list(trace(problem))
    answers = [(step.probabilities, step.new_topic) for step in steps]
    counts = (np.array(steps[1].doc_topic), steps[1].word_topic, steps[1].topic_total)
    n_dk, n_kw, n_k = (row + np.eye(3)[steps[1].old_topic - 1] for row in counts)
    weights = (n_dk + 0.5) * (n_kw + 0.1) / (n_k + 0.5)
    answers[1] = weights / weights.sum(), steps[1].new_topic
    rounded_answers = [([f"{p:.3f}" for p in row], new_topic) for row, new_topic in answers]
    result = check(problem, rounded_answers)
    assert (result.first_wrong_step, result.mistakes) == (2, ["not-removed"])
    assert "The most likely cause at step 2" in result.render()
    assert result.where == ["n_dk", "n_kw", "n_k"]
