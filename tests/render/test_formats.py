"""Properties that hold across the output formats."""

import re

import pytest
from hypothesis import example, given, settings

from lda_trace import Problem, trace
from lda_trace.render.terminal.screen import Screen
from tests.slides import CALCULATION_ROWS
from tests.support import SLIDES, problem_configs, render_on_screen

NUMBER = r"(\d\.\d{5,})"
SEPARATOR = r"[^\d\n]+?"
FACTORS_AND_WEIGHT = rf"= *{NUMBER}{SEPARATOR}(?:×|times) *{NUMBER}{SEPARATOR}{NUMBER}{SEPARATOR}"
# HTML tags, TeX colors, and the article's glue before a probability.
MARKUP = r"<[^>]*>|\[HTML\]\{\w+\}|\\hskip\.5em plus1fill"
LONG_NUMBER_CONFIG = {"documents": ["a b", "a c"], "topics": 2, "alpha": "1e12", "beta": "1e-12"}


def extract_rows(steps, format_name):
    """Return the two factors, the weight and the probability of each topic of each step."""
    text = re.sub(MARKUP, " ", steps.render(format_name))
    if format_name != "markdown":
        return re.findall(FACTORS_AND_WEIGHT + NUMBER, text)
    products = re.findall(FACTORS_AND_WEIGHT, text)
    probabilities = re.findall(r"^\| \d \| \S+ \| (\S+) \|$", text, re.MULTILINE)
    return [
        (*product, probability)
        for product, probability in zip(products, probabilities, strict=True)
    ]


def extract_terminal_rows(steps):
    """Return the rows of `extract_rows` for the terminal, whichever layout the numbers need."""
    sections = render_on_screen(steps, Screen(120))
    text = "".join(section for section in sections if "Sampling Token" in section)
    text = re.sub("⎝.*⎠", " ", text)  # denominators can lie between the factors and the weight
    row = rf"{NUMBER}[\s×]+{NUMBER}[\s=]+{NUMBER}\s+{NUMBER}[ █-▏]*$"
    return re.findall(row, text, re.MULTILINE)


def compute_expected_rows(problem, steps):
    alpha, alpha_sum, beta, v_beta = problem.float_priors
    return [
        (
            (step.doc_topic[k] + alpha[k]) / (sum(step.doc_topic) + alpha_sum),
            (step.word_topic[k] + beta) / (step.topic_total[k] + v_beta),
            step.weights[k],
            step.probabilities[k],
        )
        for step in steps
        for k in range(len(alpha))
    ]


@settings(max_examples=30)
@given(problem_configs())
@example(LONG_NUMBER_CONFIG)
def test_formats_show_the_same_numbers(config):
    problem = Problem(**config)
    steps = trace(problem, sweeps=2, digits=5)
    rows = extract_rows(steps, "markdown")
    for format_name in "beamer", "latex", "html":
        assert extract_rows(steps, format_name) == rows, format_name
    assert extract_terminal_rows(steps) == rows
    for row, expected_row in zip(rows, compute_expected_rows(problem, steps), strict=True):
        for text, expected in zip(row, expected_row, strict=True):
            assert abs(float(text) - expected) <= min(5.1e-6, 0.051 * expected)


@pytest.mark.parametrize("format_name", ["markdown", "beamer", "latex", "html"])
def test_formats_show_the_fractions_of_the_slides(format_name):
    text = re.sub(r"<[^>]*>", " ", trace(SLIDES).render(format_name))
    counts_and_priors = re.findall(r"(\d)[} ]+\+ ([135])\.000", text)
    lines = [line.split() for token_lines in CALCULATION_ROWS.values() for line in token_lines]
    priors = ["1", "3", "1", "5"]  # α, Kα, β and Vβ
    assert counts_and_priors == [pair for line in lines for pair in zip(line, priors, strict=False)]


@pytest.mark.parametrize(("suffix", "limit"), [("tex", "1,000"), ("html", "5,000")])
def test_step_limit_error_names_the_limit_and_the_fix(get_cli_error, suffix, limit):
    message = get_cli_error(f"run slides.yaml --sweeps 1000000000 -o long.{suffix}")
    assert limit in message and "--show" in message and "--token" in message
