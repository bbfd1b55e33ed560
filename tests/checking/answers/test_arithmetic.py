"""Parsing the notations that students use for numbers, keys and quotes."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lda_trace import InputError, check, trace
from lda_trace.checking.answers.arithmetic import evaluate_expression, parse_term_candidates
from tests.checking.answers.notations import (
    INVALID_NUMBERS,
    INVALID_TERMS,
    VALID_NUMBERS,
    VALID_TERMS,
)
from tests.support import DATA, FIXTURES

RIVER = FIXTURES / "river.yaml"
WEIGHTS_KEY = ("weights",)
FORMATTERS = [
    lambda number: f"{number:.4f}",
    lambda number: f"{number:.4f}".replace(".", ","),
    lambda number: f"{number:.4f}".replace("0.", "≈ ,"),
    lambda number: f"{number:.2%}",
    lambda number: f"{100 * number:.2f} %".replace(".", ","),
    lambda number: f"{1000 * number:.1f}×10^-3",
    lambda number: str(Fraction(number).limit_denominator(10**6)),
]


@pytest.mark.parametrize(("raw_text", "expected"), VALID_NUMBERS.items())
def test_valid_number_is_parsed(raw_text, expected):
    assert Fraction(evaluate_expression(raw_text, WEIGHTS_KEY)) == expected


@pytest.mark.parametrize("raw_text", INVALID_NUMBERS)
def test_invalid_number_is_rejected(raw_text):
    with pytest.raises(InputError):
        evaluate_expression(raw_text, WEIGHTS_KEY)


def test_term_accepts_either_meaning_of_a_separator():
    for raw_text, expected in VALID_TERMS:
        assert expected in parse_term_candidates(raw_text, WEIGHTS_KEY), raw_text
    for raw_text in INVALID_TERMS:
        assert parse_term_candidates(raw_text, WEIGHTS_KEY) == [], raw_text


@given(st.lists(st.sampled_from(FORMATTERS), min_size=16, max_size=16))
def test_correct_work_in_any_mix_of_notations_has_full_marks(formatters):
    records = []
    for step in trace(RIVER, token="A-D"):
        record = {"new_topic": step.new_topic}
        for key in "weights", "probabilities":
            record[key] = [formatters.pop()(number) for number in getattr(step, key)]
        records.append(record)
    assert check(RIVER, records, token="A-D").score == 4, records


def check_token_a(tmp_path, fields):
    """Return the result of grading one YAML record with `fields` as the answer for token A."""
    path = tmp_path / "answers.txt"
    path.write_text(f"- {{{fields}}}", "utf-8")
    return check(RIVER, path, token="A", topics=["water", "money"])


@pytest.mark.parametrize(
    "fields",
    [
        "weights: [7.5×10^-2, 8.1×10^-2], new_topic: “money”",
        "new topic: ‘money’, probabilities: [48.1 %, 51.9 %]",
        "“Probabilities”: [“48.1%”, 0.519], New-Topic: 2",
        "probabilities: [51/106, 51.9%], new_topic:2",
        "probabilities: [48.1, 51.9%], new_topic = money",
        "probabilities: '48,1 %; 51,9 %', new_topic: 2",
        "weights: ['0,075', ',081'], doc_total: ['3,0', 3], new_topic: 2",
        "weights: [0.075, 0.081], doc_total: {water: 3, money: 3}, new_topic: 2",
    ],
)
def test_record_with_informal_syntax_has_full_marks(tmp_path, fields):
    assert check_token_a(tmp_path, fields).score == 1


@pytest.mark.parametrize(
    "fields",
    [
        "weights: [0,075, 0,081]",
        "weights: [0,075, 0.081]",
        "probabilities: [48,1 %, 51,9 %]",
        "weights: ['1,500', '1,620']",
        "weights: [0.075, 0.081], doc_total: [3,0, 3,0]",
    ],
)
def test_ambiguous_comma_is_reported(tmp_path, fields):
    result = check_token_a(tmp_path, f"{fields}, new_topic: 2")
    assert result.mistakes == ["unreadable"]
    assert "decimal comma" in " ".join(result.render().split())


def test_wrong_count_with_a_separator_is_still_wrong(tmp_path):
    result = check_token_a(tmp_path, "weights: [0.075, 0.081], doc_total: '3,1', new_topic: 2")
    assert result.mistakes == ["miscount"]


def test_download_of_release_0_2_0_is_graded():
    assert check(RIVER, DATA / "river-download-0.2.0.jsonl").score == 4
