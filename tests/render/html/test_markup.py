"""The HTML markup: without styles, without the script, and in print."""

import re
import subprocess

from lda_trace import Problem, check, trace
from tests.support import (
    FIXTURES,
    HOSTILE_TITLE,
    HOSTILE_WORDS,
    SLIDES,
    make_hostile_problem,
    require_programs,
)

requires_chromium = require_programs("chromium")


def get_visible_text(page):
    return page.inner_text("main")


def get_unstyled_text(browser, markup):
    page = browser.new_page()
    page.set_content(re.sub(r"(?s)<(style|script)>.*?</\1>", "", markup))
    return " ".join(page.inner_text("body").split())


def test_thousand_steps_stay_under_seven_megabytes():
    assert len(trace(SLIDES, draw="sample", sweeps=91).render("html").encode()) < 7_000_000


@requires_chromium
def test_calculation_is_readable_without_styles(browser):
    steps = trace(FIXTURES / "river.yaml", token="A")
    line = "∝ (1 + 0.500) / (3 + 1.000) × (1 + 0.100) / (5 + 0.500) = 0.375 × 0.200 = 0.075 0.481"
    notebook_text = get_unstyled_text(browser, steps[0]._repr_mimebundle_()["text/html"])
    assert line in notebook_text and "river zA=1 bank zB=2" in notebook_text
    page_text = get_unstyled_text(browser, steps.render("html"))
    assert line in page_text and "river zA=? bank zB=2" in page_text
    assert "to 1.000. New assignment" in page_text


@requires_chromium
def test_missing_denominator_is_shown_as_one(browser):
    records = [
        {
            "weights": [
                (n_dk + 0.5) * (n_kw + 1)
                for n_dk, n_kw in zip(step.doc_topic, step.word_topic, strict=True)
            ],
            "new_topic": step.new_topic,
        }
        for step in trace(SLIDES, alpha=0.5)
    ]
    result = check(SLIDES, records, alpha=0.5)
    assert "no-word-denominator" in result.mistakes
    assert "(0 + 1.000) / (1) =" in get_unstyled_text(
        browser, result._repr_mimebundle_()["text/html"]
    )


@requires_chromium
def test_every_step_is_visible_without_javascript(open_page):
    page = open_page(trace(SLIDES, sweeps=20), java_script_enabled=False)
    assert page.locator("p.result:visible").count() == 220


@require_programs("chromium", "pdftotext")
def test_print_keeps_every_digit(open_page):
    pdf = open_page(trace(SLIDES, token="A", digits=12)).pdf()
    text = subprocess.check_output(["pdftotext", "-", "-"], input=pdf).decode()
    assert "0.514285714286" in text and "0.083333333333" in text


@requires_chromium
def test_right_to_left_title_keeps_its_direction(open_page):
    page = open_page(trace(Problem(["a b"], 2, title="מודל (LDA) נושאים")))
    assert page.locator("h1 bdi").evaluate("title => getComputedStyle(title).direction") == "rtl"


@require_programs("chromium", "pdftotext")
def test_print_includes_every_step(open_page):
    pdf = open_page(trace(SLIDES, sweeps=19), "#step-1.1").pdf()
    text = subprocess.check_output(["pdftotext", "-", "-"], input=pdf).decode()
    assert text.count("New assignment") == 209 and "Back" not in text


@requires_chromium
def test_user_text_is_escaped(open_page):
    # This step is late enough to be deferred in <noscript>.
    page = open_page(trace(make_hostile_problem(), sweeps=10), "#step-210")
    assert page.title() == HOSTILE_TITLE and page.locator("script").count() == 1
    assert [word for word in HOSTILE_WORDS if word not in get_visible_text(page)] == []
