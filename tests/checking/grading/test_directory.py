"""Grading a class's directory, and the row that each file gets."""

import csv
import json
import os
import re
from io import StringIO

import pytest

from lda_trace import check, trace
from tests.checking.grading.helpers import RIVER_PATH, VARIANTS_PATH, parse_csv, write_download
from tests.checking.grading.simulated_students import (
    SINGLE_QUESTION_ERRORS,
    SYSTEMATIC_ERRORS,
    write_class,
)
from tests.support import FIXTURES, SLIDES, render_unwrapped


@pytest.fixture(scope="module")
def graded_class(tmp_path_factory):
    """The grades of 200 simulated students, and a pair of planted error and row for each."""
    directory = tmp_path_factory.mktemp("class") / "answers"
    errors = write_class(VARIANTS_PATH, directory)
    grades = check(VARIANTS_PATH, directory, same_draws=True)
    return grades, [(errors[row["file"]], row) for row in grades.rows]


def test_only_correct_submissions_get_a_full_score(graded_class):
    _, rows = graded_class
    assert len(rows) == 200 and [row for error, row in rows if row["ok"] == bool(error)] == []
    assert all(row["seed"] == int(row["file"][8:12]) and row["out_of"] == 14 for _, row in rows)


def test_single_error_costs_one_point(graded_class):
    single_error_rows = [row for error, row in graded_class[1] if error in SINGLE_QUESTION_ERRORS]
    assert len(single_error_rows) > 25 and {row["score"] for row in single_error_rows} == {13}


def test_systematic_errors_are_named_and_counted(graded_class):
    grades, rows = graded_class
    systematic_rows = [(error, row) for error, row in rows if error in SYSTEMATIC_ERRORS]
    assert (
        len(systematic_rows) > 30
        and [row for error, row in systematic_rows if error not in row["mistakes"]] == []
    )
    file_count = sum("k-for-v" in row["mistakes"] for _, row in rows)
    assert re.search(
        rf"k-for-v +{file_count}  β is multiplied", grades.render().split("commonest")[1]
    )


@pytest.mark.parametrize(
    ("seeds", "options", "expected_flags"),
    [
        ([7, 8, 7], {}, [True, False, True]),
        ([7, 7], {"seed": 7}, [False, False]),
        ([1, 1], {}, [False, False]),  # the problem's own seed
    ],
)
def test_shared_seed_is_flagged_with_random_start(tmp_path, seeds, options, expected_flags):
    for index, seed in enumerate(seeds):
        write_download(tmp_path / f"{index}.jsonl", token="A", random_start=True, seed=seed)
    grades = check(RIVER_PATH, tmp_path, random_start=True, **options)
    assert [bool(row["review"]) for row in grades.rows] == expected_flags
    assert ("shares seed 7" in render_unwrapped(grades)) == any(expected_flags)


def test_unreadable_files_get_a_row_and_file_names_are_escaped(run_cli, working_directory):
    answers = working_directory / "answers"
    (answers / "week 1").mkdir(parents=True)
    correct = trace(SLIDES).render("json")
    names = "=HYPERLINK(1).jsonl", "@a;+b.jsonl", "week 1/a.jsonl", "007", "esc\x1b[31m.jsonl"
    for name in *names, ".DS_Store":
        (answers / name).write_text(correct)
    (answers / "scan.pdf").write_bytes(b"%PDF\xff\xfe")
    (answers / "empty.yaml").touch()
    (answers / "huge.yaml").write_text("- {}\n" * 500_000)
    (answers / "other.jsonl").write_text(trace(FIXTURES / "river.yaml").render("json"))
    os.mkfifo(answers / "pipe")
    text = run_cli("check slides.yaml answers --format csv", status=1).stdout
    assert text.startswith("\ufefffile,ok,score,out_of,first_wrong_step,mistakes")
    rows = {row["file"]: row for row in csv.DictReader(StringIO(text[1:]))}
    assert {name for name, row in rows.items() if (row["ok"], row["score"]) == ("true", "11")} == {
        *("'=HYPERLINK(1).jsonl", "'@a;'+b.jsonl", "week 1/a.jsonl", "'007", r"esc\x1b[31m.jsonl")
    }
    expected_errors = {
        "scan.pdf": "not a text file",
        "empty.yaml": "list",
        "huge.yaml": "maximum",
        "other.jsonl": "disagrees",
    }
    assert len(rows) == 10 and all(
        expected_errors[name] in rows[name]["mistakes"] for name in expected_errors
    )
    assert "\x1b" not in run_cli("check slides.yaml answers", status=1).stdout
    json_lines = run_cli("check slides.yaml answers --format json", status=1).stdout.splitlines()
    assert sum(json.loads(line)["ok"] for line in json_lines) == 5


@pytest.mark.parametrize("huge_number", ["1" + "0" * 400 + "/1", "1" + "0" * 5000, "1e999999999"])
def test_huge_number_in_one_file_does_not_stop_the_class(tmp_path, huge_number):
    correct = {"weights": "[1/24, 1/27, 1/12]", "new_topic": "3"}
    scalar_keys = [
        "u",
        "new_topic",
        "step",
        "question",
        "sweep",
        "token",
        "doc",
        "position",
        "old_topic",
    ]
    list_keys = [
        "weights",
        "probabilities",
        "doc_topic",
        "doc_total",
        "alpha_sum",
        "word_topic",
        "topic_total",
    ]
    changes = [{key: huge_number} for key in scalar_keys] + [
        {key: f"[{huge_number}, 1, 1]"} for key in list_keys
    ]
    for index, change in enumerate([{}, *changes]):
        record = ", ".join(f"{key}: {value}" for key, value in (correct | change).items())
        (tmp_path / f"{index:02}.yaml").write_text(f"- {{{record}}}")
    grades = check(SLIDES, tmp_path, token="A")
    assert len(grades.rows) == 17 and grades.rows[0]["ok"] and not grades.rows[1]["ok"]
    assert "16.yaml" in grades.render()


def test_rows_show_student_names_in_full(tmp_path):
    names = [f"Maria del Carmen Fernandez {middle} de la Torre" for middle in ("Ruiz", "Diaz")]
    for index, name in enumerate([*names, "Li", "Li"]):
        write_download(tmp_path / f"{index}.jsonl", name=name, token="A")
    grades = check(RIVER_PATH, tmp_path)
    assert [row["name"] for row in parse_csv(grades.render("csv"))] == [*names, "Li", "Li"]
    for expected in "Ruiz", "Diaz", "2.jsonl", "3.jsonl":
        assert expected in grades.render()


@pytest.mark.parametrize("output_format", ["terminal", "markdown", "json", "csv"])
def test_decimal_comma_is_reported_in_every_format(tmp_path, output_format):
    (tmp_path / "a.yaml").write_text("- {weights: [0,075, 0,081], new_topic: 2}")
    assert "decimal comma" in render_unwrapped(
        check(RIVER_PATH, tmp_path, token="A"), output_format
    )
    if output_format != "csv":
        result = check(RIVER_PATH, tmp_path / "a.yaml", token="A")
        assert "decimal comma" in render_unwrapped(result, output_format)


def test_csv_has_a_byte_order_mark_and_escapes_names(run_cli, working_directory):
    (working_directory / "answers").mkdir()
    for index, name in enumerate(["Zoë", "=1+1"]):
        write_download(working_directory / "answers" / f"{index}.jsonl", name=name, token="A")
    output = run_cli("check river.yaml answers --format csv").stdout_bytes
    assert output.startswith(b"\xef\xbb\xbffile,ok,score,out_of,first_wrong_step,mistakes,")
    rows = parse_csv(output.decode())
    assert [(row["name"], row["seed"]) for row in rows] == [("Zoë", "1"), ("'=1+1", "1")]
