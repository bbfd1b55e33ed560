"""The web worksheet validates each input by the grammar that grades its download."""

import random
import re

import pytest

from lda_trace import InputError, Problem, check, trace
from lda_trace.checking.answers.arithmetic import evaluate_expression, parse_term_candidates
from tests.checking.answers.notations import (
    INVALID_NUMBERS,
    INVALID_TERMS,
    VALID_NUMBERS,
    VALID_TERMS,
)
from tests.support import FIXTURES, require_programs

pytestmark = require_programs("chromium")
RIVER = FIXTURES / "river.yaml"
KEY = ("weights",)
# Types each text in an input that has no focus, and returns whether the page accepts it.
VALIDATE_TEXTS = """(input, texts) => texts.map((text) => {
  input.value = text;
  input.dispatchEvent(new Event("input", { bubbles: true }));
  return input.getAttribute("aria-invalid") === "false";
})"""


@pytest.fixture
def page(open_page):
    return open_page(trace(RIVER, token="A", worksheet=True))


def filter_accepted(page, key, texts):
    results = page.locator(f"[name={key}]").first.evaluate(VALIDATE_TEXTS, texts)
    return [text for text, is_accepted in zip(texts, results, strict=True) if is_accepted]


def is_valid_number(text):
    try:
        evaluate_expression(text, KEY)
    except InputError:
        return False
    return True


def fill_inputs(page, **texts_by_key):
    for key, texts in texts_by_key.items():
        for index, text in enumerate(texts):
            page.locator(f"[name={key}]").nth(index).fill(text)


def grade_download(page, tmp_path):
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(tmp_path / "answers.jsonl")
    return check(RIVER, tmp_path / "answers.jsonl").score


def test_page_accepts_exactly_the_valid_cases(page):
    numbers, terms = list(VALID_NUMBERS), [raw_text for raw_text, _ in VALID_TERMS]
    assert filter_accepted(page, "weights", numbers + INVALID_NUMBERS) == numbers
    assert filter_accepted(page, "topic_total", terms + INVALID_TERMS) == terms


def test_page_and_parser_agree_on_random_text(page):
    fragments = [*"0125" * 4, "950", *".,/*+-()% e≈×²", "×10^"]
    generator = random.Random(0)
    texts = ["".join(generator.choices(fragments, k=generator.randint(1, 7))) for _ in range(3000)]
    overflow = re.compile(r"[e^]\D*\d{3}")  # these are refused later, as too large
    texts = [text.strip() for text in texts if text.strip() and not overflow.search(text)]
    assert filter_accepted(page, "weights", texts) == list(filter(is_valid_number, texts))
    expected_terms = [text for text in texts if parse_term_candidates(text, KEY)]
    assert filter_accepted(page, "topic_total", texts) == expected_terms


def test_invalid_input_shows_what_to_type_until_it_is_corrected(page):
    weight = page.locator("[name=weights]").first
    weight.fill("1,950")
    assert page.inner_text("p.error") == "“1,950” cannot be read. Type 1.950 or 1950."
    weight.fill("3/")
    assert page.locator("p.error").count() == 0  # the fraction is still being typed
    weight.press("Enter")
    assert "such as 0.075" in page.inner_text("p.error")
    page.reload()
    assert "“3/”" in page.inner_text("p.error")
    weight.fill("3/40")
    assert page.locator("p.error").count() == 0


@pytest.mark.parametrize(
    ("texts_by_key", "expected_count"),
    [
        ({}, 0),
        ({"weights": ["0.075"]}, 0),
        ({"weights": ["0", "0"]}, 0),
        ({"weights": ["0.075", "0.081"], "new_topic": [""]}, 0),
        ({"weights": ["0.075", "0.081"], "doc_topic": ["two"]}, 0),
        ({"weights": ["0.075", "0.081"], "doc_factor": ["rough work"]}, 1),
        ({"weights": [",075", "≈0,081"], "doc_total": ["3,0"], "alpha_sum": ["1,000"]}, 1),
        ({"weights": ["0.075"], "probabilities": ["0.481", "0.519"]}, 1),
        ({"weights": ["0.075", "0.081"], "probabilities": ["0.481"]}, 1),
        ({"probabilities": ["48.1%", "0,519"], "new_topic": ["2.0"]}, 1),
    ],
)
def test_footer_counts_what_can_be_graded(page, tmp_path, texts_by_key, expected_count):
    fill_inputs(page, **{"new_topic": ["2"]} | texts_by_key)
    assert page.inner_text("#progress").startswith(f"{expected_count} of 1 answered.")
    assert grade_download(page, tmp_path) == expected_count


def test_only_counts_get_the_numeric_keypad(page):
    keys = page.eval_on_selector_all("[inputmode]", "inputs => inputs.map((input) => input.name)")
    assert set(keys) == {"doc_topic", "doc_total", "word_topic", "topic_total"}


def test_long_word_wraps_on_a_phone(open_page):
    word = "Donaudampfschifffahrtsgesellschaften"
    problem = Problem([f"{word} bank", f"bank {word}"], 2)
    page = open_page(trace(problem, worksheet=True), viewport={"width": 360, "height": 640})
    fill_inputs(page, new_topic=["1"], weights=[word * 2])
    assert word in page.inner_text("#step-2 .topics")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
