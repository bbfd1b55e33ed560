"""The Beamer format, compiled to PDF."""

import math
import re
import subprocess
from itertools import pairwise

import numpy as np
import pytest

from lda_trace import Notice, Problem, trace
from tests.support import (
    FIXTURES,
    HOSTILE_WORDS,
    SLIDES,
    make_hostile_problem,
    make_large_problem,
    require_programs,
)

pytestmark = require_programs("pdflatex", "pdftotext")

LONG_WORD_DOCUMENTS = [
    "Donaudampfschifffahrtsgesellschaftskapitän Łódź " * 2 + "río café word " * 4
] * 2


def test_each_step_has_a_slide_and_each_frame_an_overlay(compile_tex):
    pages = compile_tex(trace(SLIDES, author="A. Lecturer & Co").render("beamer"))
    assert "A. Lecturer & Co" in pages[0] and len(pages) == 2 + 11 * 7 + 2
    overlays = [page for page in pages if "Sampling Token A" in page]
    texts = "Assignments", "=?", "Take A", "0.042", "0.037", "0.083", "0.162", "0.257", "(0, 0): 3"
    first_overlays = [[text in page for page in overlays].index(True) for text in texts]
    assert first_overlays == [0, 1, 1, 2, 3, 4, 5, 5, 6]
    assert {page.split()[-1] for page in overlays} == {"3"} and pages[-1].split()[-1] == "15"


@pytest.mark.parametrize("view", ["lists", "tables"])
def test_text_keeps_its_position_between_overlays(compile_tex, tmp_path, view):
    compile_tex(trace(SLIDES, token="B", draw="sample", view=view).render("beamer"))
    command = ["pdftotext", "-bbox", "-f", "4", "-l", "8", "document.pdf", "-"]
    pages = subprocess.check_output(command, cwd=tmp_path, encoding="utf-8").split("<page")[1:]
    words_by_page = list(map(extract_word_positions, pages))
    assert len(words_by_page) == 5 and len(words_by_page[0]) > 50
    for earlier_words, later_words in pairwise(words_by_page):
        for word, position in earlier_words:
            assert any(
                later_word == word and math.dist(position, later_position) < 0.1
                for later_word, later_position in later_words
            )


def extract_word_positions(page):
    """Return each word with its (x, y), from a page of the output of `pdftotext -bbox`."""
    matches = re.findall(r'xMin="([\d.]+)".*?yMax="([\d.]+)">(.+)<', page)
    return [(word, (float(x), float(y))) for x, y, word in matches]


@require_programs("pdftoppm")
def test_counted_tokens_are_highlighted(compile_tex, tmp_path):
    """Each topic's overlay has a highlight on both numerators, and on each token they count."""
    steps = trace(SLIDES, token="I")
    compile_tex(steps.render("beamer"))
    highlight_counts = []
    for page in range(3, 10):
        command = ["pdftoppm", "-r", "200", "-f", str(page), "-l", str(page), "document.pdf"]
        _, size, _, pixels = subprocess.check_output(command, cwd=tmp_path).split(b"\n", 3)
        width, height = map(int, size.split())
        colors = np.frombuffer(pixels, np.uint8).reshape(height, width, 3)
        is_highlighted = (colors == (255, 230, 128)).all(axis=2)
        # Extend each highlight downward, so that an underline does not split it in two.
        mask = np.any([np.roll(is_highlighted, shift, axis=0) for shift in range(5)], axis=0)
        highlight_counts.append(count_rectangles(mask))
    expected_counts = [
        2 + n_dk + n_kw for n_dk, n_kw in zip(steps[0].doc_topic, steps[0].word_topic, strict=True)
    ]
    assert highlight_counts == [0, 0, *expected_counts, 0, 0]


def count_rectangles(mask):
    """Return the number of rectangles in `mask` that empty rows or empty columns separate."""

    def find_runs(flags):
        return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)

    return sum(
        len(find_runs(mask[top:bottom].any(axis=0))) for top, bottom in find_runs(mask.any(axis=1))
    )


def test_handout_has_one_page_per_step(compile_tex):
    source = trace(SLIDES, token="A").render("beamer").replace("169]", "169,handout]")
    [page] = (page for page in compile_tex(source) if "Sampling" in page)
    assert "=?" in page and "0.257" in page and "(0, 0): 3" in page


def test_five_word_documents_do_not_wrap(compile_tex):
    documents = ["river bank water stream boat", "money bank loan credit interest"] * 2
    page = compile_tex(trace(Problem(documents, 3), token="A").render("beamer"))[2]
    assert re.search("Doc 1.*boat.*\n+.*Doc 2.*interest", page)


@pytest.mark.parametrize("topics", range(2, 7))
def test_slides_fit_for_each_topic_count(compile_tex, topics):
    steps = trace(Problem(LONG_WORD_DOCUMENTS, topics), token="1:1", sweeps=3, show="last")
    assert len(compile_tex(steps.render("beamer"))) == 2 + (topics + 4) + 2


@pytest.mark.parametrize(
    "steps",
    [
        trace(make_large_problem(), token="3:17", fractions=True),
        trace(make_large_problem(60), token="3:17", view="tables", sweeps=3, show="last"),
        trace(Problem([[f"w{n}" for n in range(80)]], 8), token="1:1"),
        trace(FIXTURES / "counts.yaml", worksheet=True),
        trace(Problem(["x" * 300 + " y"], 2, title="z" * 300), digits=20),
    ],
    ids=["wide", "wide tables", "largest unabridged", "worksheet", "long"],
)
def test_slides_fit_for_extreme_problems(compile_tex, steps):
    assert "Sampling Token" in "".join(compile_tex(steps.render("beamer")))


def test_user_text_is_escaped(compile_tex):
    text = "".join(compile_tex(trace(make_hostile_problem(), token="A").render("beamer")))
    assert [word for word in HOSTILE_WORDS if word not in text] == []
    assert r"\input{y}" in text and r"\x1b[31m" in text


def test_slide_compiles_in_another_document(compile_tex):
    source = trace(make_hostile_problem(), token="A").render("beamer")
    frame = re.search(r"\\begin\{frame\}\[t\]\{Sampling.*?\\end\{frame\}", source, re.DOTALL)[0]
    deck = rf"\documentclass{{beamer}}\usetheme{{Warsaw}}\begin{{document}}{frame}\end{{document}}"
    assert "New assignment" in compile_tex(deck)[-1]


@require_programs("xelatex", "lualatex")
@pytest.mark.parametrize("engine", ["xelatex", "lualatex", "pdflatex"])
def test_non_latin_scripts_use_a_font_or_code_points(compile_tex, engine):
    with pytest.warns(Notice, match="lualatex or xelatex"):
        source = trace(Problem(["λόγος Привет 北京 हिन्दी كتاب"], 2), token="A").render("beamer")
    text = "".join(compile_tex(source, engine))
    if engine == "pdflatex":
        assert "U+5317" in text
    else:
        assert "Привет" in text and (
            "北京" in text or "U+5317" in text
        )  # if no CJK font is installed


@require_programs("xelatex", "lualatex")
@pytest.mark.parametrize("engine", ["xelatex", "lualatex", "pdflatex"])
def test_latin_text_survives_every_engine(compile_tex, engine):
    words = ["łódź", "œuvre", "£5", "don’t", "straße", "a--b", "¿qué?"]
    text = "".join(compile_tex(trace(Problem([words], 2), token="A").render("beamer"), engine))
    assert [word for word in words if word not in text] == []
