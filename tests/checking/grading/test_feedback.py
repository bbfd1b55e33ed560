"""The feedback page for one student."""

import re

import pytest

from lda_trace import check
from tests.checking.grading.helpers import (
    RIVER,
    VARIANTS_PATH,
    grade_river,
    make_correct_answers,
    write_answer,
)
from tests.checking.grading.simulated_students import (
    ALL_ERRORS,
    CALCULATION_METHODS,
    SYSTEMATIC_ERRORS,
    WRONG_ANSWER_ERRORS,
    generate_submission,
)
from tests.support import SLIDES, render_unwrapped


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"weights": ["1/24", "", "1/12"]}, "needs a number"),
        ({"weights": ["1/24", "1/27", "2/27"]}, "In topic 3, n_k is 3, and you may have used 4."),
        ({"alpha_sum": ["", "1", ""]}, "In topic 2, Σα is 3, and you used 1."),
        ({"weights": ["2/36", "2/42", "4/36"]}, "n_k"),
        ({"weights": ["1/18", "1/72", "1/6"]}, "weights do not follow"),
        ({"weights": ["1/9", "1/27", "1/42"]}, "a topic that it is not in"),
        ({"new_topic": None}, "No new topic."),
        ({"new_topic": 9}, "topics are 1 to 3"),
    ],
)
def test_feedback_explains_the_wrong_step(change, reason):
    first, *other_answers = make_correct_answers()
    result = check(SLIDES, [first | change, *other_answers], sweeps=1, same_draws=True)
    assert result.score == 10 and reason in " ".join(result.render().split())


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (
            {"weights": ["0.075", "0.081"], "probabilities": ["0.581", "0.419"]},
            "In topic 1, the probability 0.075 ÷ 0.156 is 0.481, and you wrote 0.581.",
        ),
        (
            {"weights": ["0.075", "0.081"], "sum": "0.165", "probabilities": ["0.455", "0.491"]},
            "The sum of your weights is 0.156, and you wrote 0.165.",
        ),
        (
            {"word_factor": ["0.200", "0.192"], "weights": ["0.075", "0.120"]},
            "In topic 2, the word's factor is 0.129, and you wrote 0.192.",
        ),
        (
            {"weights": ["0.057", "0.081"]},
            "In topic 1, the weight 0.375 × 0.200 is 0.075, and you wrote 0.057. "
            "In topic 1, n_k is 5, and you may have used 7.",
        ),
    ],
)
def test_feedback_names_the_wrong_operation(fields, expected):
    assert expected in render_unwrapped(grade_river(**fields))


def test_feedback_quotes_each_list_under_its_own_heading():
    page = render_unwrapped(
        grade_river(weights=["3/40", "0.081"], probabilities=["58.1%", "0.419"])
    )
    assert "expected weight your weight expected probability your probability" in page
    assert "0.075 3/40 0.481 58.1%" in page
    assert "your probability" not in render_unwrapped(grade_river(weights=["0.057", "0.081"]))


@pytest.mark.parametrize("error", [None, *SYSTEMATIC_ERRORS, *WRONG_ANSWER_ERRORS])
@pytest.mark.parametrize("options", [{}, {"same_draws": True}, {"sweeps": 1}])
def test_feedback_has_no_advice_about_logs_or_code(tmp_path, error, options):
    (tmp_path / "a.yaml").write_text(
        generate_submission(VARIANTS_PATH, 7, CALCULATION_METHODS[1], error)
    )
    page = check(VARIANTS_PATH, tmp_path / "a.yaml", **options).render()
    assert not re.search(r"(?i)\b(log|logged|sampler|index|loop|print|code|stored?)\b", page)


@pytest.mark.parametrize("error", ALL_ERRORS)
def test_feedback_score_equals_class_score(tmp_path, error):
    """After a wrong draw, a later u falls in another interval than in the answer key."""
    for seed, method in enumerate(CALCULATION_METHODS):
        (tmp_path / "a.yaml").write_text(generate_submission(VARIANTS_PATH, seed, method, error))
        [row] = check(VARIANTS_PATH, tmp_path, same_draws=True).rows
        page = check(VARIANTS_PATH, tmp_path / "a.yaml", same_draws=True, sweeps=1).render()
        assert f"Score: {row['score']} of 14" in page


def test_ungraded_work_compares_probabilities_with_probabilities(tmp_path):
    page = render_unwrapped(
        check(RIVER, write_answer(tmp_path, "probabilities: [0.911, 0.089], new_topic: 1"))
    )
    assert "expected probability your probability Topic 1 0.481 0.911" in page
