"""Topic names and notation symbols are escaped in every format, and the TeX compiles."""

import html
import re
import subprocess

import pytest

from lda_trace import Problem, check, trace
from lda_trace.model.notation import NOTATION_PRESETS, Notation
from tests.render.test_markdown import PARSER, extract_formulas, strip_tags
from tests.support import FIXTURES, HOSTILE_WORDS, require_programs

HOSTILE_NAMES = [*HOSTILE_WORDS, "___", "x^y", "é'", "a'_b^c"]
SYMBOL_KEYS = [name for name in Notation._fields if isinstance(Notation._field_defaults[name], str)]
MALFORMED_SYMBOLS = ["}", "x^", "_", "^a", "a_{", "n_{a_{b_{c}}}", "$$", "a b"]
TOPIC_COUNT = 7
BATCH_INDEXES = range(5)


def make_problem_with_hostile_labels(batch_index, view="lists"):
    """Return a problem with hostile topic names and symbols, which differ for each batch."""
    texts = [*HOSTILE_NAMES, *MALFORMED_SYMBOLS]
    offset = TOPIC_COUNT * batch_index
    texts = texts[offset:] + texts[:offset]
    notation = dict(zip(SYMBOL_KEYS, texts, strict=False))
    return Problem(["a b", "a c"], texts[:TOPIC_COUNT], notation=notation, view=view, visit="A")


@pytest.mark.parametrize("batch_index", BATCH_INDEXES)
def test_markdown_escapes_names_and_symbols(batch_index):
    problem = make_problem_with_hostile_labels(batch_index)
    for markdown in (
        trace(problem).render("markdown"),
        check(problem, [([1] * 6 + [9], 1)], seed=0).render("markdown"),
    ):
        markup = PARSER.render(markdown)
        assert all(name in strip_tags(markup) for name in problem.topic_names)
        assert set(re.findall(r"<(\w+)", markup)) <= {
            *("h1", "h2", "p", "em", "strong", "code", "pre", "span", "div"),
            *("table", "thead", "tbody", "tr", "th", "td"),
        }
        for formula in extract_formulas(markdown):
            assert not re.search(r"[^A-Za-z0-9]_|\\[^A-Za-z]|[|<>$#%&~`]|input", formula)


@pytest.mark.parametrize("batch_index", BATCH_INDEXES)
def test_html_and_terminal_show_names_literally(batch_index):
    steps = trace(make_problem_with_hostile_labels(batch_index))
    fragment = steps._repr_mimebundle_()["text/html"]
    for name in steps.plan.problem.topic_names:
        assert name in steps.render() and html.escape(name) in fragment
    assert not re.search(r"<b>[^<]*</b>x|</script|</noscript|<!--", fragment)
    tags = re.findall(r"<(/?)b\b", fragment)
    assert tags.count("") == tags.count("/")


def test_terminal_escapes_control_characters():
    problem = Problem(["a b"], ["x\x1b[31m", "y\u202e"], notation={"beta": "\x1b_\x07"})
    assert not re.search("[\x1b\x07\u202e]", trace(problem).render())


@require_programs("pdflatex", "pdftotext")
@pytest.mark.parametrize("batch_index", BATCH_INDEXES)
def test_beamer_compiles_with_hostile_names_and_symbols(compile_tex, batch_index):
    problem = make_problem_with_hostile_labels(batch_index, "tables")
    text = "".join(compile_tex(trace(problem, worksheet=True).render("beamer")))
    assert compile_tex(trace(make_problem_with_hostile_labels(batch_index)).render("beamer"))
    if batch_index == 1:
        assert r"\input{x}" in text


@require_programs("pdflatex", "pdftotext", "pandoc")
@pytest.mark.parametrize("preset", NOTATION_PRESETS)
def test_notation_preset_compiles_from_beamer_and_markdown(compile_tex, tmp_path, preset):
    steps = trace(FIXTURES / "exam.yaml", notation=preset)
    assert "politics" in compile_tex(steps.render("beamer"))[-1]
    assert "`" not in steps.render("markdown").split("## Sampling")[0]
    steps.export(tmp_path / "t.md")
    subprocess.run(["pandoc", "t.md", "-o", "t.pdf"], cwd=tmp_path, check=True)
