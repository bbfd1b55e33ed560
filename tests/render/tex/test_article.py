"""The LaTeX article format, compiled to PDF."""

import pytest

from lda_trace import Problem, trace
from tests.support import FIXTURES, SLIDES, make_hostile_problem, require_programs

pytestmark = require_programs("pdflatex", "pdftotext")


@pytest.mark.parametrize("paper", ["a4paper", "letterpaper"])
@pytest.mark.parametrize("fixture", ["slides.yaml", "counts.yaml", "exam.yaml"])
def test_page_break_splits_no_step(compile_tex, fixture, paper):
    for worksheet in True, False:
        steps = trace(FIXTURES / fixture, worksheet=worksheet, sweeps=3, show=1, draw="sample")
        pages = compile_tex(steps.render("latex").replace("[a4paper]", f"[{paper}]"))
        start_counts, end_counts = (
            [page.count(text) for page in pages] for text in ("Sampling", "weights sum")
        )
        assert start_counts == end_counts and sum(start_counts) == len(steps)
        assert ("Name:" in pages[0]) == worksheet


@pytest.mark.parametrize("worksheet", [True, False])
def test_sections_compile_without_packages(compile_tex, worksheet):
    article = trace(SLIDES, worksheet=worksheet, draw="sample", token="A-B").render("latex")
    body = article[article.index("% ----") :]
    pages = compile_tex("\\documentclass[11pt]{article}\\begin{document}\n" + body)
    assert "".join(pages).count("Sampling Token") == 2


def test_large_and_hostile_problems_keep_their_text(compile_tex):
    documents = [[f"word{start + offset}" for offset in range(5)] for start in range(0, 80, 5)]
    problem = Problem(documents, 8)
    for view in "lists", "tables":
        for worksheet in True, False:
            steps = trace(problem, token="1:1-2", view=view, worksheet=worksheet)
            text = "".join(compile_tex(steps.render("latex")))
            assert text.count("New assignment") == 2 and "word79" in text
    hostile_source = trace(make_hostile_problem(), token="A").render("latex")
    assert r"\input{x}" in "".join(compile_tex(hostile_source))
