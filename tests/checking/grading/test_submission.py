"""Matching the records of a file to the assigned questions."""

import pytest

from lda_trace import InputError, check, trace
from tests.checking.grading.helpers import RIVER, grade_river, make_correct_answers
from tests.support import SLIDES


def test_missing_answer_scores_zero():
    result = check(SLIDES, make_correct_answers()[:1], sweeps=1)
    assert (result.ok, result.score, result.out_of, result.first_wrong_step) == (
        False,
        1,
        11,
        2,
    )
    assert not check(SLIDES, make_correct_answers(visit="H-K")[:3], visit="H-K").ok
    assert "That is 1 of the 11 steps" in check(SLIDES, [(["1/24", "1/27", "1/12"], 3)]).render()


@pytest.mark.parametrize(
    "options",
    [
        {"token": "H"},
        {"doc": 2},
        {"word": "iron", "sweeps": 2},
        {"visit": "K A"},
        {"sweeps": 3, "show": 2},
    ],
)
def test_records_match_any_selection_of_steps(options):
    options |= {"draw": "sample"}
    answers = make_correct_answers(**options)
    result = check(SLIDES, answers, same_draws=True, **options)
    assert result.ok and result.score == len(answers)
    assert check(SLIDES, reversed(list(trace(SLIDES, **options))), **options).ok


@pytest.mark.parametrize(("doc", "position"), [(1, 1), (2, 2)])
def test_doc_and_position_use_the_index_base_that_matches(doc, position):
    answer = {"doc": doc, "position": position, "weights": [0.075, 0.029, 0.040], "new_topic": 1}
    assert check(SLIDES, [answer], token="F").ok


@pytest.mark.parametrize(
    ("second_token", "message"), [("G", "G, which has no open"), ("E", "E, which is in none")]
)
def test_unmatched_record_error_names_its_token(second_token, message):
    answers = [
        {"token": token, "weights": [1, 2, 3], "new_topic": 1} for token in ("G", second_token)
    ]
    with pytest.raises(InputError, match=message):
        check(SLIDES, answers, token="F-H")


def test_new_topic_may_be_typed_as_its_heading():
    record = {"weights": ["0.075", "0.081"], "new_topic": "Topic 2"}
    assert check(RIVER, [record], token="A").score == 1


@pytest.mark.parametrize(
    ("weights", "probabilities", "expected_score"),
    [
        (["0.075", ""], ["0.481", "0.519"], 1),
        ([None, "0.081"], ["0.481", "0.519"], 1),
        (["0.075", "0.081"], ["0.481", ""], 1),
        (["0.08", "0.08"], ["0.481", "0.519"], 1),
        (["0.075", "0.081"], ["0.5", "0.5"], 1),
        (["0.075", ""], ["0.581", "0.419"], 0),
        (["0.075", ""], ["0.481", ""], 0),
        (["0.02", "0.08"], ["0.481", "0.519"], 0),
    ],
)
def test_answer_needs_only_one_complete_and_precise_list(weights, probabilities, expected_score):
    assert grade_river(weights=weights, probabilities=probabilities).score == expected_score
