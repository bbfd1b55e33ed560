"""Which assignment a file is graded against, and which files are rejected."""

import json
import re

import pytest

from lda_trace import InputError, check, load, trace
from tests.checking.grading.helpers import (
    COUNTS_PATH,
    EXAM_PATH,
    RIVER_PATH,
    make_correct_answers,
    write_download,
)
from tests.support import FIXTURES, SLIDES, make_large_problem, render_unwrapped


@pytest.mark.parametrize(
    "options", [{"token": "A-D"}, {"visit": "K A C B"}, {"token": "B-C", "sweeps": 2}]
)
def test_downloads_determine_the_questions(tmp_path, options):
    write_download(tmp_path / "a.jsonl", **options)
    write_download(tmp_path / "b.jsonl", **options)
    write_download(tmp_path / "other-problem.jsonl", EXAM_PATH)
    grades = check(RIVER_PATH, tmp_path)
    assert [(row["score"], row["out_of"]) for row in grades.rows] == [(4, 4), (4, 4), (0, 4)]
    assert "the 4 questions that the downloads name" in render_unwrapped(grades)


def test_downloads_with_different_questions_need_options(tmp_path):
    write_download(tmp_path / "a.jsonl", token="A-D")
    write_download(tmp_path / "b.jsonl", token="A")
    with pytest.raises(InputError, match=r'"b.jsonl" \(1 question\).*--token'):
        check(RIVER_PATH, tmp_path)
    complete, shortened = check(RIVER_PATH, tmp_path, token="A-D").rows
    assert (complete["score"], complete["review"], shortened["score"]) == (4, [], 1)
    assert "other questions" in shortened["review"][0]


def test_report_says_when_no_questions_were_given(tmp_path):
    (tmp_path / "a.yaml").write_text("- {token: A, weights: [0.075, 0.081], new_topic: 2}")
    for path in tmp_path, tmp_path / "a.yaml":
        assert re.search(
            "No questions were given.*--token", render_unwrapped(check(RIVER_PATH, path))
        )
        assert "No questions" not in render_unwrapped(check(RIVER_PATH, path, token="A"))
    assert check(RIVER_PATH, tmp_path).rows[0]["reason"].startswith("No questions were given")


@pytest.mark.parametrize(
    ("file_options", "assigned_options", "expected_option"),
    [
        ({"random_start": True, "seed": 7}, {}, "--random-start"),
        ({}, {"random_start": True}, "--random-start"),
        ({"draw": "argmax"}, {}, "--draw argmax"),
    ],
)
def test_file_for_another_assignment_is_rejected(
    tmp_path, file_options, assigned_options, expected_option
):
    write_download(tmp_path / "a.jsonl", token="A-D", **file_options)
    [row] = check(RIVER_PATH, tmp_path, **assigned_options).rows
    assert row["score"] == 0 and expected_option in row["error"]
    assert check(RIVER_PATH, tmp_path, **file_options).ok


def test_single_download_reports_its_implied_options(tmp_path):
    path = write_download(tmp_path / "a.jsonl", token="A-D", random_start=True, seed=7)
    result = check(RIVER_PATH, path)
    assert result.score == 4 and "--random-start" in result.review[0]
    assert check(RIVER_PATH, path, random_start=True).review == []
    with pytest.raises(InputError, match="Add --random-start"):
        check(RIVER_PATH, path, token="A-D")


def test_other_seed_without_random_start_is_flagged(tmp_path):
    write_download(tmp_path / "a.jsonl", token="A-D", seed=7)
    assert "seed 7, not of seed 1" in check(RIVER_PATH, tmp_path).rows[0]["review"][0]


@pytest.mark.parametrize("random_start", [False, True])
@pytest.mark.parametrize("problem", [RIVER_PATH, EXAM_PATH, COUNTS_PATH])
def test_download_agrees_with_its_unedited_problem(tmp_path, problem, random_start):
    options = {"random_start": True, "seed": 5} if random_start else {}
    path = write_download(tmp_path / "a.jsonl", problem, **options)
    assert check(problem, path).ok
    assert check(problem, tmp_path, random_start=random_start).ok


@pytest.mark.parametrize(
    ("problem", "key", "value"),
    [
        (RIVER_PATH, "assignments", ["2 2 2 1", "2 1 2 1", "2 1 2", "1 2 2"]),
        (EXAM_PATH, "topic_totals", [5000, 4000]),
        (EXAM_PATH, "doc_topic_counts", [[30, 40]]),
        (EXAM_PATH, "vocabulary_size", 777),
        (EXAM_PATH, "draw", {"uniforms": [0.123]}),
    ],
)
def test_download_for_an_edited_problem_is_rejected(tmp_path, problem, key, value):
    write_download(tmp_path / "a.jsonl", problem)
    [row] = check(problem, tmp_path, **{key: value}).rows
    assert f"disagrees with the problem about {key}" in row["error"]


def test_start_record_cannot_change_the_assignment(tmp_path):
    start = {"type": "start", "seed": 3}
    steps = [start, *map(vars, trace(SLIDES, random_start=True, seed=3))]
    assert check(SLIDES, steps, random_start=True, sweeps=1).ok
    with pytest.raises(InputError, match="seed 3, not for --seed 4"):
        check(SLIDES, steps, random_start=True, seed=4, sweeps=1)
    with pytest.raises(InputError, match="name no other"):
        check(SLIDES, steps[1:], random_start=True, sweeps=1)
    with pytest.raises(InputError, match="Add --random-start"):
        check(SLIDES, steps, sweeps=1)
    with pytest.raises(InputError, match="assignments"):
        check(SLIDES, [{"type": "start", "assignments": "?"}, *make_correct_answers()], sweeps=1)
    shortened_records = [{"type": "start", "questions": [1]}, make_correct_answers()[0]]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, shortened_records)))
    [row] = check(SLIDES, tmp_path, sweeps=1).rows
    assert (row["score"], row["ok"]) == (1, False) and "other questions" in row["review"][0]


def test_check_rejects_input_that_cannot_be_graded(get_cli_error, working_directory):
    (working_directory / "none").mkdir()
    assert "contains no answer files" in get_cli_error("check slides.yaml none")
    assert "not a directory" in get_cli_error("check slides.yaml river.yaml --format csv")
    assert "maximum" in get_cli_error("check slides.yaml none --sweeps 1000000000")
    with pytest.raises(InputError, match="none of the 1 question"):
        check(SLIDES, make_correct_answers(), token="A")
    with pytest.raises(InputError, match="80 tokens"):
        check(make_large_problem(), [], sweeps=1)


def test_random_start_equals_problem_without_assignments():
    unassigned = load(SLIDES).replace(assignments=None, seed=5, topics=2)
    assert load(SLIDES, random_start=True, seed=5, topics=2).assignments == unassigned.assignments
    exams = [
        load(FIXTURES / "exam.yaml", random_start=True).replace(seed=seed) for seed in range(6)
    ]
    assert len({str(exam.assignments) for exam in exams}) > 1
    for step in (trace(exam)[0] for exam in exams):
        assert (step.token, sum(step.topic_total), sum(step.doc_topic)) == ("D", 2200, 6)
