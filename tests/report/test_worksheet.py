"""Worksheets: what they ask, and that they disclose no answer."""

import re

import pytest

from lda_trace import InputError, Problem, trace
from tests.support import FIXTURES, SLIDES, make_large_problem

OUTPUT_FORMATS = "terminal", "markdown", "beamer", "latex", "html"


def render_worksheet_and_answer_key(path, output_format, **options):
    worksheet = trace(path, worksheet=True, **options).render(output_format)
    answer_key = trace(path, worksheet=False, **options).render(output_format)
    return worksheet, answer_key


def select_least_probable_topic(counts, priors, weights, u):
    return weights.index(min(weights))


@pytest.mark.parametrize("output_format", OUTPUT_FORMATS)
@pytest.mark.parametrize("file_name", ["slides.yaml", "counts.yaml"])
def test_worksheet_does_not_depend_on_answers(monkeypatch, output_format, file_name):
    """The worksheet is identical if the sampler selects other topics, so it cannot leak them."""
    path = FIXTURES / file_name
    options = {"draw": "argmax", "sweeps": 2}
    worksheet, answer_key = render_worksheet_and_answer_key(path, output_format, **options)
    monkeypatch.setattr("lda_trace.model.chain.select_topic", select_least_probable_topic)
    other_worksheet, other_key = render_worksheet_and_answer_key(path, output_format, **options)
    assert worksheet == other_worksheet
    assert answer_key != other_key


@pytest.mark.parametrize("output_format", OUTPUT_FORMATS)
def test_worksheet_has_uniforms_but_no_results_of_answer_key(output_format):
    worksheet, answer_key = render_worksheet_and_answer_key(SLIDES, output_format, draw="sample")
    uniforms = re.findall(r"Draw with u = ([\d.]+\d)", worksheet)
    assert len(uniforms) == 11
    assert uniforms == re.findall(r"u = ([\d.]+) falls", answer_key)
    for answer in "0.042", "0.257", "0.162", "34.680", "Final state":
        assert answer in answer_key
        assert answer not in worksheet


def test_worksheet_shows_untraced_assignments_and_hides_answered_ones():
    worksheet = trace(SLIDES, token=["A", "C"], worksheet=True).render()
    last_question = worksheet.split("Token C")[1]
    assert "z_A=___  z_B=3  z_C=3" in last_question


def test_worksheet_numbers_questions_instead_of_steps():
    worksheet = trace(SLIDES, token="C-F", worksheet=True).render()
    assert "question 1 of 4" in worksheet
    assert not re.search("of 11|--draw|The run", worksheet)


def test_each_seed_gives_different_initial_state():
    problem = Problem(["a b c d", "a b e f"], 3)
    initial_states = set()
    for seed in range(5):
        worksheet = trace(problem, seed=seed, worksheet=True).render()
        initial_states.add(worksheet.split("Take A")[0][-300:])
    assert len(initial_states) == 5


def test_worksheet_rejects_large_problem():
    with pytest.raises(InputError, match=r"has 600 tokens, .* maximum .* is 80 tokens"):
        trace(make_large_problem(), worksheet=True)


def test_worksheet_rejects_json_format():
    with pytest.raises(InputError, match="JSON"):
        trace(SLIDES, worksheet=True).render("json")


@pytest.mark.parametrize("output_format", OUTPUT_FORMATS)
def test_worksheet_gives_instructions_and_priors_but_not_their_sums(output_format):
    worksheet = trace(SLIDES, worksheet=True, token="C-D").render(output_format)
    for expected_text in (
        "Name:",
        "three decimal places",
        "Question 2",
        "tie goes to the lowest",
        "List the",
    ):
        assert expected_text in worksheet
    assert "1.000" in worksheet  # α_k and β
    assert "3.000" not in worksheet  # Σα
    assert "5.000" not in worksheet  # Vβ
