"""Which answers earn their point, including after an earlier error."""

import random

import pytest

from lda_trace import Problem, check, load, trace
from tests.checking.grading.helpers import (
    EXAM,
    LARGE_TABLES,
    RIVER,
    VARIANTS_PATH,
    make_correct_answers,
    write_answer,
)
from tests.checking.grading.simulated_answers import (
    PROBABILITY_TOLERANCE,
    generate_correct_answer,
    generate_guesses,
    generate_questions,
    get_probability_error,
    get_score,
)
from tests.support import FIXTURES, SLIDES

QUESTION_COUNT = 60  # for each seed of a randomized test


@pytest.mark.parametrize(
    ("problem", "fields"),
    [
        (SLIDES, "weights: [0, 0, 1], new_topic: 3"),
        (SLIDES, "weights: [0, 0, 100], new_topic: 3"),
        (SLIDES, "probabilities: [0.0, 0.0, 1.0], new_topic: 3"),
        (SLIDES, "probabilities: [0.25, 0.25, 0.50], new_topic: 3"),
        (RIVER, "weights: [1.0, 1.0], new_topic: 2"),
        (RIVER, "weights: [25, 25], new_topic: 2"),
        (RIVER, "probabilities: [0.5000, 0.5000], new_topic: 2"),
        (RIVER, "probabilities: [50%, 50%], new_topic: 2"),
        (LARGE_TABLES, "weights: [2, 3], new_topic: 2"),
        (LARGE_TABLES, "weights: [20, 30], new_topic: 2"),
        (LARGE_TABLES, "weights: [0.2, 0.3], new_topic: 2"),
        (LARGE_TABLES, "probabilities: [0.4, 0.6], new_topic: 2"),
    ],
)
def test_coarse_answer_fails_graded_and_ungraded(tmp_path, problem, fields):
    path = write_answer(tmp_path, fields)
    assert check(problem, path, sweeps=1).score == 0
    assert not check(problem, path).ok


def test_one_hot_answers_score_zero_on_a_whole_sweep():
    records = [
        ([int(k == step.new_topic) for k in (1, 2, 3)], step.new_topic) for step in trace(SLIDES)
    ]
    assert check(SLIDES, records, sweeps=1).score == 0
    assert check(SLIDES, records).first_wrong_step == 1


@pytest.mark.parametrize(
    "weights", [["1/1000", "0.0", "0.0"], ["0.001", "0.000", "0.000"], [1, 1, 1]]
)
def test_repeated_coarse_answer_scores_zero(weights):
    assert check(SLIDES, [(weights, 1)] * 11, sweeps=1, same_draws=True).score == 0


@pytest.mark.parametrize(
    ("problem", "fields"),
    [
        (SLIDES, "weights: [9, 8, 18], new_topic: 3"),
        (LARGE_TABLES, "weights: [0.003, 0.005], new_topic: 2"),
        (LARGE_TABLES, "probabilities: [0.40, 0.60], new_topic: 2"),
        (
            Problem(["a a a a"], 2, alpha=1, assignments=["1 1 2 2"]),
            "weights: [2, 3], new_topic: 2",
        ),
    ],
)
def test_short_answer_passes_if_exact_or_on_a_standard_scale(tmp_path, problem, fields):
    assert check(problem, write_answer(tmp_path, fields), sweeps=1, draw="argmax").score == 1


def test_program_log_may_drop_trailing_zeros():
    steps = list(trace(RIVER, seed=3))
    records = [([round(p, 2) for p in step.probabilities], step.new_topic) for step in steps]
    assert any(numbers[0] == round(numbers[0], 1) for numbers, _ in records)
    assert check(RIVER, records).ok


def test_two_digit_probabilities_must_be_close_to_the_key():
    """The key has 0.443. Rounding a factor of 0.026 to one digit would give 0.38 or 0.49."""
    problem = EXAM.replace(word_topic_counts={"race": [52, 36]})
    accepted = []
    for percentage in range(30, 70):
        probabilities = [f"0.{percentage}", f"0.{100 - percentage}"]
        if check(problem, [{"probabilities": probabilities, "new_topic": 2}], token="D").score:
            accepted.append(percentage)
    assert 44 in accepted and set(accepted) <= {43, 44, 45, 46}


@pytest.mark.parametrize("third_weight", ["0.5/4.5", "(1/3)(1/3)", "0.333 × 0.333"])
def test_weights_may_mix_expressions_and_decimals(third_weight):
    assert check(SLIDES, [(["0.042", "0.021", third_weight], 3)], token="B", same_draws=True).ok


@pytest.mark.parametrize(
    ("new_topic", "mistakes"), [("politics", []), ("sport", ["wrong-draw"]), ("~", ["unanswered"])]
)
@pytest.mark.parametrize("same_draws", [False, True])
def test_draw_is_graded_with_or_without_same_draws(tmp_path, new_topic, mistakes, same_draws):
    path = write_answer(tmp_path, f"token: D, weights: [0.0033, 0.0050], new_topic: {new_topic}")
    [row] = check(LARGE_TABLES, path.parent, same_draws=same_draws).rows
    assert (row["score"], row["mistakes"]) == (int(not mistakes), mistakes)


def test_draw_from_rounded_probabilities_is_accepted():
    first = trace(VARIANTS_PATH)[0]
    rounded = {"weights": [0.010, 0.002, 0.007], "probabilities": [0.526, 0.105, 0.368]}
    for new_topic, is_correct in (1, True), (2, True), (3, False):
        answers = [first, rounded | {"new_topic": new_topic}]
        assert check(VARIANTS_PATH, answers, seed=4, same_draws=True).ok == is_correct
        assert check(VARIANTS_PATH, answers, seed=4, same_draws=True, token="A-B").ok == is_correct
    assert (
        "u = 0.5113 falls in topic 2's share, 0.5106 to" in trace(VARIANTS_PATH, token="B").render()
    )


@pytest.mark.parametrize(("new_topic", "is_correct"), [("sport", False), ("politics", True)])
def test_ungraded_work_must_use_the_listed_uniform(tmp_path, new_topic, is_correct):
    answer = write_answer(tmp_path, f"weights: [0.0205, 0.0151], new_topic: {new_topic}")
    assert check(EXAM, answer).ok == is_correct


def test_follow_through_uses_answer_key_for_unassigned_steps():
    assignments = trace(SLIDES, sweeps=0).end().assignments
    assignments[0][:2] = [2, trace(SLIDES)[1].new_topic]  # A is the student's, and B is the key's
    [step_c] = trace(SLIDES, assignments=assignments, visit="C")
    answers = [
        make_correct_answers()[0] | {"new_topic": 2},
        {"weights": step_c.weights, "new_topic": step_c.new_topic},
    ]
    result = check(SLIDES, answers, token=["A", "C"], same_draws=True)
    assert (result.score, result.mistakes, result.where) == (1, ["wrong-draw"], ["draw"])


def test_follow_through_penalizes_a_carried_count_error_once():
    problem = load(FIXTURES / "counts.yaml", draw={"topics": [2, 1, 2, 3]})
    table = {"goal": [30, 4, 2], "market": [1, 25, 6], "election": [0, 3, 28]}
    totals = {"word_topic_counts": table, "vocabulary_size": 5, "topic_totals": [55, 52, 42]}
    correct = list(trace(problem))
    wrong_count = trace(problem, **totals | {"topic_totals": [55, 52, 43]})
    unmoved = trace(problem, draw={"topics": [1, 1, 2, 3]})
    for carried_error in wrong_count, unmoved:
        answers = [(step.weights, step.new_topic) for step in (correct[0], *carried_error[1:])]
        assert check(problem, answers, sweeps=1).score == 3


@pytest.mark.parametrize("seed", range(3))
def test_correct_answer_scores_in_any_rounding_and_notation(seed):
    rng = random.Random(seed)
    for _ in range(QUESTION_COUNT):
        for question in generate_questions(rng):
            answer = generate_correct_answer(question, rng)
            if answer:
                assert get_score(question, *answer) == 1, (question, answer)


@pytest.mark.parametrize("seed", range(3))
def test_guess_scores_zero_unless_correct_to_two_digits(seed):
    """Each guess comes with the correct new topic, so that only its numbers are judged."""
    rng = random.Random(seed)
    for _ in range(QUESTION_COUNT):
        question, other_variant = generate_questions(rng)
        for kind, key, texts in generate_guesses(question, other_variant, rng):
            if get_probability_error(question, texts) > PROBABILITY_TOLERANCE:
                score = get_score(question, {key: texts}, question.probabilities)
                assert score == 0, (question, kind, key, texts)
