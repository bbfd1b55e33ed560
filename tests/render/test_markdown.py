"""The Markdown format, as GitHub's dialect and pandoc parse it."""

import html
import re
import subprocess

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from lda_trace import Problem, check, posterior, trace
from tests.slides import CALCULATION_ROWS
from tests.support import (
    FIXTURES,
    HOSTILE_TITLE,
    HOSTILE_WORDS,
    SLIDES,
    make_hostile_problem,
    make_large_problem,
    require_programs,
)

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(dollarmath_plugin)


def parse_tokens(markdown):
    blocks = PARSER.parse(markdown)
    return blocks + [child for block in blocks for child in block.children or []]


def extract_formulas(markdown):
    return [token.content for token in parse_tokens(markdown) if token.type.startswith("math")]


def convert_with_pandoc(markdown, dialect):
    command = ["pandoc", "-f", dialect, "-t", "html", "--mathml", "--wrap=none"]
    process = subprocess.run(command, input=markdown, capture_output=True, encoding="utf-8")
    assert process.stderr == ""
    return process.stdout


def strip_tags(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


def test_slides_formulas_are_typeset_as_math(run_cli, working_directory):
    assert run_cli("run slides.yaml --export trace.md").stdout == ""
    markdown = (working_directory / "trace.md").read_text("utf-8")
    equation, *topic_formulas = (tex for tex in extract_formulas(markdown) if "propto" in tex)
    assert r"\mid z^{-i}, w) \propto \left(\frac{n_{dk}^{-i} + \alpha_k}" in equation
    pattern = r"\\frac\{(\d) \+ 1.000\}\{(\d) \+ [35].000\}|(0\.\d+)"
    actual_lines = [
        " ".join(number for groups in re.findall(pattern, tex) for number in groups if number)
        for tex in topic_formulas
    ]
    assert actual_lines == [
        line for token_lines in CALCULATION_ROWS.values() for line in token_lines
    ]
    assert (
        "| Doc 1 | **[`dog`]** | `cat` | `cat` | `pig` |\n|  | $z_A = 1$ | $z_B = 2$ |" in markdown
    )


@pytest.mark.parametrize("sweeps", [1, 2, 7])
def test_prose_has_no_raw_subscript(sweeps):
    tokens = parse_tokens(trace(SLIDES, sweeps=sweeps).render("markdown"))
    prose = [token.content for token in tokens if token.type == "text"]
    assert "_" not in "".join(prose)


@pytest.mark.parametrize(
    "steps",
    [
        trace(SLIDES, fractions=True),
        trace(SLIDES, worksheet=True),
        trace(make_large_problem(), token="3:17"),
    ],
    ids=["fractions", "worksheet", "wide"],
)
def test_math_uses_only_syntax_that_github_accepts(steps):
    formulas = extract_formulas(steps.render("markdown"))
    assert len(formulas) > 6
    for formula in formulas:
        assert not re.search(r"[^A-Za-z0-9]_|\\[^A-Za-z]|\||phantom", formula) and formula.isascii()


@pytest.mark.parametrize("sweeps", range(1, 9))
@pytest.mark.parametrize("problem", [SLIDES, FIXTURES / "counts.yaml", FIXTURES / "uniforms.yaml"])
def test_math_stays_within_github_limits(problem, sweeps):
    formulas = extract_formulas(trace(problem, sweeps=sweeps, draw="sample").render("markdown"))
    assert len(formulas) < 240 and sum(1 + formula.count("{") for formula in formulas) < 2000


def test_final_state_adds_no_typeset_assignments():
    markdown = trace(Problem(["a b c d " * 20], 8), token="1:1-2").render("markdown")
    assert len(extract_formulas(markdown)) < 240


def test_emphasis_and_author_are_parsed_as_intended():
    steps = trace(make_large_problem(), token="3:17", author="J.R. Lecturer & Co, Ph.D.")
    text = PARSER.render(steps.render("markdown"))
    assert "**" not in text and "<p>By J.R. Lecturer &amp; Co, Ph.D.</p>" in text


def test_long_trace_drops_typeset_assignments_before_formulas():
    six_sweeps, seven_sweeps = (
        trace(SLIDES, sweeps=sweeps).render("markdown") for sweeps in (6, 7)
    )
    assert "| A:&nbsp;1 |" in six_sweeps and six_sweeps.count("propto") == 1 + 6 * 33
    assert "| (1+1.000) / (3+3.000) = 0.333 |" in seven_sweeps and seven_sweeps.count("propto") == 1


def test_user_text_is_escaped():
    markdown = trace(make_hostile_problem(), token="A").render("markdown")
    token_types = {token.type for token in parse_tokens(markdown)}
    assert not token_types & {"html_inline", "html_block", "link_open", "image", "s_open"}
    assert "x" not in extract_formulas(markdown)
    text = strip_tags(PARSER.render(markdown))
    assert all(f"\n{word}\n" in text for word in HOSTILE_WORDS[1:]) and HOSTILE_TITLE in text


@require_programs("pandoc")
@pytest.mark.parametrize("dialect", ["markdown", "gfm+tex_math_dollars"])
def test_pandoc_parses_math_and_user_text(dialect):
    for worksheet in False, True:
        markdown = trace(SLIDES, worksheet=worksheet).render("markdown")
        assert (
            convert_with_pandoc(markdown, dialect).count("<math")
            == len(extract_formulas(markdown))
            > 150
        )
    text = strip_tags(
        convert_with_pandoc(trace(make_hostile_problem(), token="A").render("markdown"), dialect)
    )
    assert [word for word in HOSTILE_WORDS[1:] if f"\n{word}\n" not in text] == []


@require_programs("pandoc", "pdflatex", "xelatex", "pdftotext")
@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_pandoc_pdf_keeps_every_character(tmp_path, engine):
    incorrect_records = [{"weights": [1, 2, 3], "new_topic": 1}]
    results = [
        trace(SLIDES, draw="sample", sweeps=7),
        trace(FIXTURES / "counts.yaml"),
        trace(SLIDES, token="A-B", worksheet=True),
        trace(make_large_problem(), token="3:17", fractions=True, alpha="0.123456789123"),
        trace(Problem(["łódź œuvre £5 don’t " * 6], 8), token="A", digits=8),
        posterior(SLIDES, sweeps=50),
        check(SLIDES, incorrect_records),
    ]
    markdown = "\n".join(result.render("markdown") for result in results)
    command = ["pandoc", f"--pdf-engine={engine}", "-o", tmp_path / "t.pdf"]
    process = subprocess.run(command, input=markdown, capture_output=True, encoding="utf-8")
    assert (process.returncode, process.stderr) == (0, "")  # pandoc warns of each missing character
    text = subprocess.check_output(["pdftotext", tmp_path / "t.pdf", "-"], encoding="utf-8")
    decimals = set(re.findall(r"\d+\.\d+", markdown))
    assert [word for word in (*decimals, "łódź", "œuvre", "£5") if word not in text] == []
