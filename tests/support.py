"""Paths, example problems and helper functions that many tests share."""

import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import strategies as st

from lda_trace import Problem

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "fixtures"  # the example problems that are bundled with the package
SLIDES = FIXTURES / "slides.yaml"
DATA = ROOT / "tests" / "data"
PROGRAM = [sys.executable, "-m", "lda_trace"]  # the command that runs the CLI as a subprocess

BASE_CONFIG = {
    "documents": ["a b", "a c"],
    "assignments": [[1, 1], [2, 2]],
    "topics": 2,
    "alpha": 1,
    "beta": 1,
}
# Text that is markup in at least one of rich, Markdown, HTML and TeX, and so must be escaped.
HOSTILE_WORDS = [
    *("[red]", "[/x]", ":dog:", "a_b", "50%", "a|b", "$x$", "<b>", "</script>", r"\input{x}"),
    *("`", "a``b", "*a*", "&amp;", "#1", "~^", "--", '"q"', "new york", "\\", "{", "<!--"),
    "</noscript>",
]
HOSTILE_TITLE = r"<script>alert(1)</script> $x$ \input{y} 5% *b* [a](b) :dog: #"


def make_base_problem(**overrides):
    """Return the 4-token problem of `BASE_CONFIG`, with `overrides` applied to its keys."""
    return Problem(**(BASE_CONFIG | overrides))


def make_hostile_problem():
    """Return a problem whose words and title contain markup and a terminal escape sequence."""
    documents = [HOSTILE_WORDS[:12], [*HOSTILE_WORDS[12:], "\x1b[31m"]]
    return Problem(documents, 2, title=HOSTILE_TITLE)


def make_large_problem(topics=20):
    """Return a problem of 20 documents of 30 tokens, which a page shows only as an excerpt."""
    documents = [
        [f"w{(doc * 7 + position**2) % 60}" for position in range(30)] for doc in range(20)
    ]
    return Problem(documents, topics)


@st.composite
def problem_configs(draw, max_topics=5):
    """Generate the keyword arguments of a small `Problem`, for Hypothesis.

    It has at least one token. Documents may be empty, and priors may be extreme.
    """
    topic_count = draw(st.integers(1, max_topics))
    word_lists = st.lists(st.sampled_from("abcde"), max_size=5)
    documents = draw(st.lists(word_lists, min_size=1, max_size=4).filter(any))
    priors = st.sampled_from(["1", "0.1", "1/3", "2.5", "0.01", "1e-12", "1e12"])
    topic_numbers = st.integers(1, topic_count)
    return {
        "documents": documents,
        "topics": topic_count,
        "alpha": draw(priors | st.lists(priors, min_size=topic_count, max_size=topic_count)),
        "beta": draw(priors),
        "assignments": [[draw(topic_numbers) for _ in words] for words in documents],
        "seed": draw(st.integers(0, 99)),
    }


def render_unwrapped(result, output_format="terminal"):
    """Return the page of `result` on one line, so that a search does not depend on wrapping."""
    return " ".join(result.render(output_format).split())


def render_on_screen(result, screen):
    """Return the chunks of text that `run` would print for the trace `result` on `screen`."""
    return list(result.render_chunks("terminal", screen))


def require_programs(*programs):
    """Return a pytest mark that skips a test unless all of `programs` are on the PATH."""
    missing_programs = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing_programs), reason=f"needs {', '.join(missing_programs)}")


@contextmanager
def launch_chromium():
    """Provide a Playwright browser: the system's Chromium, or else Playwright's own."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser
        browser.close()


def compute_contrast_ratio(first_rgb, second_rgb):
    """Return the WCAG 2 contrast ratio, from 1 to 21, of two colors with channels from 0 to 255."""
    darker, lighter = sorted(map(_compute_relative_luminance, (first_rgb, second_rgb)))
    return (lighter + 0.05) / (darker + 0.05)


def _compute_relative_luminance(rgb):
    red, green, blue = map(_convert_srgb_to_linear, rgb)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def _convert_srgb_to_linear(channel):
    if channel <= 10:
        return channel / 255 / 12.92
    return ((channel / 255 + 0.055) / 1.055) ** 2.4
