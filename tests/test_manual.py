"""The manual is current and complete, and its links and benchmarks work."""

import json
import re
import sys
from importlib.util import find_spec

import pytest

from lda_trace import load
from lda_trace.checking.mistakes import catalog
from lda_trace.checking.mistakes.catalog import COUNT_MISTAKES
from lda_trace.checking.mistakes.formula import list_formula_mistakes
from lda_trace.checking.mistakes.variant import Mistake
from lda_trace.cli import main
from lda_trace.readers.problem_fields import PROBLEM_KEYS
from tests.manual import PAGE_PATHS, regenerate_page, run_command
from tests.pictures import SOURCE_HASHES_PATH, STEP_SVG_PATH, compute_source_hashes, render_step_svg
from tests.support import FIXTURES, ROOT, require_programs

STALE_MESSAGE = "The manual is out of date. Run `python -m tests.manual`."
SKIP_MARK_BY_PAGE = {
    "teaching.md": require_programs("pdflatex", "pandoc"),
    "real-corpora.md": pytest.mark.skipif(
        not find_spec("tomotopy"), reason="needs the bench extra"
    ),
}


def read_page(file_name):
    return (ROOT / "docs" / file_name).read_text("utf-8")


def list_mistake_names():
    """Return the name of every mistake that `check` can report."""
    mistakes = [value for value in vars(catalog).values() if isinstance(value, Mistake)]
    formula_mistakes = list_formula_mistakes(load(FIXTURES / "diagnostic.yaml"))
    for equivalent_mistakes in (*COUNT_MISTAKES, *formula_mistakes):
        mistakes.extend(equivalent_mistakes)
    return {mistake.name for mistake in mistakes}


def list_anchors(page_path):
    """Return the link anchor of each heading of a Markdown file."""
    headings = re.findall(r"^#+ (.*)", page_path.read_text("utf-8"), re.MULTILINE)
    return [heading.lower().replace("`", "").replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(
    "page_path",
    [
        pytest.param(path, id=path.name, marks=SKIP_MARK_BY_PAGE.get(path.name, ()))
        for path in PAGE_PATHS
    ],
)
def test_page_commands_succeed_and_output_is_current(page_path, tmp_path):
    assert regenerate_page(page_path, tmp_path) == page_path.read_text("utf-8"), STALE_MESSAGE


def test_images_are_current():
    assert STEP_SVG_PATH.read_text("utf-8") == render_step_svg(), STALE_MESSAGE
    assert json.loads(SOURCE_HASHES_PATH.read_text()) == compute_source_hashes(), STALE_MESSAGE


def test_every_option_is_documented():
    options = set()
    for command in main.commands.values():
        for parameter in command.params:
            options.update(name for name in parameter.opts if name.startswith("-"))
    documented_options = set(re.findall(r"`(-[\w-]+)", read_page("commands.md")))
    assert options <= documented_options


def test_every_problem_key_is_documented():
    page_text = read_page("problem-file.md")
    assert [key for key in PROBLEM_KEYS if f"| `{key}` |" not in page_text] == []


def test_every_mistake_is_documented():
    # A suffix that only selects the affected count is documented once, for all mistakes. In a
    # name that ends with "topic-total" or "by-word", the last word is not such a suffix.
    count_suffix_pattern = "(?<!topic)-(doc|word|total)$(?<!by-word)"
    base_names = {re.sub(count_suffix_pattern, "", name) for name in list_mistake_names()}
    page_text = read_page("checking.md")
    assert [name for name in base_names if f"`{name}`" not in page_text] == []


@pytest.mark.parametrize("page_path", PAGE_PATHS, ids=lambda path: path.name)
def test_link_targets_exist(page_path):
    links = re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page_path.read_text("utf-8"))
    for relative_path, anchor in links:
        target_path = page_path.parent / relative_path if relative_path else page_path
        assert target_path.exists(), relative_path
        if anchor:
            assert anchor in list_anchors(target_path)


def test_key_latency_benchmark_prints_table():
    table = run_command([sys.executable, "-m", "tests.benchmarks", "keys"], ROOT)
    assert re.search(r"\| 100,001 \| [\d.]+ ms", table)
