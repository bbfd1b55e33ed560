"""Mistakes that rounding hides: warnings about a worksheet, and review notes."""

import csv
import json
from io import StringIO

from lda_trace import check
from tests.checking.grading.helpers import EXAM, LARGE_TABLES, write_answer
from tests.support import render_unwrapped


def test_worksheet_reports_undetectable_mistakes_on_stderr_only(run_cli):
    result = run_cli("run slides.yaml --worksheet")
    assert "cannot detect bare-v or priors-swapped" in result.stderr
    assert "detect" not in result.stdout
    assert run_cli("run slides.yaml").stderr == run_cli("run exam.yaml --worksheet").stderr == ""


def test_worksheet_reports_draws_that_cannot_detect_argmax(run_cli):
    assert "argmax" in run_cli("run river.yaml --token A-D --worksheet").stderr
    assert "argmax" not in run_cli("run river.yaml --worksheet --seed 2").stderr


def test_class_report_lists_undetectable_mistakes(tmp_path):
    (tmp_path / "a.yaml").write_text("- {probabilities: [0.399, 0.601], new_topic: politics}")
    assert "hide" not in check(EXAM, tmp_path).render()
    assert "hide k-for-v" in check(EXAM.replace(topic_totals=[1950, 1900]), tmp_path).render()


def test_mistake_hidden_by_rounding_is_flagged_in_every_format(tmp_path):
    path = write_answer(tmp_path, "probabilities: [0.397, 0.603], new_topic: politics")
    note = "Step 1: the digits match k-for-v exactly"
    grades = check(LARGE_TABLES, path.parent)
    [csv_row] = csv.DictReader(StringIO(grades.render("csv").lstrip("\ufeff")))
    assert csv_row["score"] == "1" and note in csv_row["review"]
    for result in grades, check(LARGE_TABLES, path, sweeps=1), check(LARGE_TABLES, path):
        assert note in json.loads(result.render("json"))["review"][0]
        assert note in render_unwrapped(result) and note in result.render("markdown")


def test_answer_is_not_flagged_if_exact_or_with_all_terms():
    terms = {"doc_topic": [14, 5], "doc_total": [19, 19], "alpha_sum": [1, 1]}
    terms |= {"word_topic": [9, 27], "topic_total": [1950, 1450], "beta_sum": [50, 50]}
    for fields in {"probabilities": [0.399, 0.601]}, {"probabilities": [0.397, 0.603], **terms}:
        result = check(LARGE_TABLES, [fields | {"new_topic": 2}], sweeps=1)
        assert result.ok and result.review == []
