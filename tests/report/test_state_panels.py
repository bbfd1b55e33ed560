"""The count tables of `--view tables`."""

import re
from collections import Counter

import pytest
from hypothesis import given, settings

from lda_trace import Problem, load, trace
from tests.support import FIXTURES, SLIDES, make_large_problem, problem_configs

COUNTS = FIXTURES / "counts.yaml"


def parse_count_tables(result):
    """Return (document table, word table) for each step of a trace, from its Markdown.

    A table maps the label of each row to the row's cells.
    """
    tables = []
    for body in re.findall(r"× topics \|.*\n.*\n((?:\|.*\n)+)", result.render("markdown")):
        rows = [line.strip("| ").split(" | ") for line in body.splitlines()]
        tables.append({label.strip("*[`]"): cells for label, *cells in rows})
    return list(zip(tables[::2], tables[1::2], strict=True))


def count_tokens(documents, z):
    """Return the number of tokens for each (row label, topic number)."""
    counts = Counter()
    for document_number, (words, topics) in enumerate(zip(documents, z, strict=True), 1):
        for word, k in zip(words, topics, strict=True):
            counts.update([(f"Doc {document_number}", k), (word, k), ("total", k)])
    return counts


@settings(max_examples=40)
@given(problem_configs())
def test_count_tables_equal_recount_of_state(config):
    result = trace(Problem(**config), view="tables")
    z = [list(row) for row in config["assignments"]]
    for step, (document_table, word_table) in zip(result, parse_count_tables(result), strict=False):
        counts = count_tokens(config["documents"], z)
        decremented_rows = f"Doc {step.doc + 1}", step.word, "total"
        for label, cells in (*document_table.items(), *word_table.items()):
            for k, cell in enumerate(cells, 1):
                expected = str(counts[label, k])
                if k == step.old_topic and label in decremented_rows:
                    expected += f"→{counts[label, k] - 1}"
                assert cell == expected
        assert len(document_table) == len(z) + 1
        z[step.doc][step.position] = step.new_topic


@pytest.mark.parametrize("output_format", ["terminal", "markdown", "beamer", "html"])
@pytest.mark.parametrize("worksheet", [False, True])
def test_view_selects_count_tables_in_every_format(output_format, worksheet):
    def count_steps_with_tables(path, **options):
        output = trace(path, token="A-B", worksheet=worksheet, **options).render(output_format)
        return output.split("Final state")[0].count("Docs ")

    assert count_steps_with_tables(COUNTS) == 2
    assert count_steps_with_tables(SLIDES, view="tables") == 2
    assert count_steps_with_tables(COUNTS, view="lists") == 0
    assert count_steps_with_tables(SLIDES) == 0


def test_count_tables_include_background_counts():
    document_table, word_table = parse_count_tables(trace(COUNTS))[0]
    assert document_table == {"Doc 1": ["1→0", "1", "2"]}
    assert word_table["goal"] == ["30→29", "4", "2"]
    assert word_table["total"] == ["55→54", "52", "42"]
    assert "counts rise there: 0→1, 29→30 and 54→55" in trace(COUNTS).render()


def test_count_tables_of_large_corpus_show_only_rows_of_step():
    result = trace(make_large_problem(3), token="3:17", view="tables")
    [(document_table, word_table)] = parse_count_tables(result)
    counts_after_removal = [
        [int(cell.split("→")[-1]) for cell in cells]
        for cells in (document_table | word_table).values()
    ]
    step = result[0]
    other_words = [n_k - n_kw for n_k, n_kw in zip(step.topic_total, step.word_topic, strict=True)]
    assert counts_after_removal == [
        list(step.doc_topic),
        list(step.word_topic),
        other_words,
        list(step.topic_total),
    ]


def test_undisplayed_topics_share_one_column():
    result = trace(make_large_problem(), token="3:17", view="tables")
    [(document_table, word_table)] = parse_count_tables(result)
    row_sums = [
        sum(int(cell.split("→")[0]) for cell in cells)
        for cells in (*document_table.values(), word_table["total"])
    ]
    assert row_sums == [30, 600]
    assert len(word_table["total"]) == 7


def test_worksheet_hides_only_rows_that_depend_on_earlier_answers():
    first_tables, second_tables = parse_count_tables(trace(COUNTS, token="A-B", worksheet=True))
    assert first_tables[1]["goal"] == ["30", "4", "2"]
    assert second_tables[1]["market"] == ["1", "25", "6"]
    blank_rows = [
        label for table in second_tables for label, cells in table.items() if "_" in cells[0]
    ]
    assert blank_rows == ["Doc 1", "goal", "total"]


def test_save_preserves_view_and_author(run_cli, working_directory):
    (working_directory / "p.yaml").write_text(SLIDES.read_text() + "View: Tables\nauthor: 007\n")
    assert "Docs × topics" in run_cli("run p.yaml --save s.yaml").stdout
    saved_problem = load("s.yaml")
    assert (saved_problem.view, saved_problem.author) == ("tables", "007")
    assert "Docs × topics" not in run_cli("run s.yaml --view lists").stdout


def test_invalid_view_error_names_line_and_choices(working_directory, get_cli_error):
    (working_directory / "p.yaml").write_text(SLIDES.read_text() + "view: matrix\n")
    message = get_cli_error("run p.yaml")
    assert "line 17" in message
    assert "lists or tables" in message
