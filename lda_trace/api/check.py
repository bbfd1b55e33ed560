"""`check`: find the first wrong number in a sampler's log, or grade answers to a worksheet.

If it is known which steps were assigned, the answers are graded, and the result has a score.
Otherwise they are diagnosed as the log of consecutive steps.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from lda_trace.api.load import PathName, resolve_problem
from lda_trace.api.results import Result, Step, make_report_builder
from lda_trace.checking import CheckOptions
from lda_trace.checking.answers.files import LogFormat, RawLog, read_answer_file
from lda_trace.checking.answers.manual_work import require_digits_if_by_hand
from lda_trace.checking.answers.sampler_log import parse_sampler_log
from lda_trace.checking.diagnosis.diagnose import diagnose_log
from lda_trace.checking.grading.directory import get_student_name, grade_class, read_directory
from lda_trace.checking.grading.grader import (
    GradedSubmission,
    Grader,
    QuestionSource,
    create_class_grader,
    create_submission_grader,
)
from lda_trace.checking.grading.scoring import GradeReason
from lda_trace.checking.grading.undetectable import review_diagnosis
from lda_trace.checking.reports.diagnosis import build_diagnosis_sections
from lda_trace.checking.reports.grades import (
    NO_QUESTIONS_GIVEN,
    build_class_sections,
    build_feedback_sections,
    build_review_sections,
)
from lda_trace.errors import attach_error_path, emit_notice
from lda_trace.model.excerpt import can_display_all_tokens
from lda_trace.model.problem import Problem
from lda_trace.readers.run_options import build_trace_plan
from lda_trace.readers.values import parse_list
from lda_trace.render.csv_table import render_csv
from lda_trace.render.json_lines import encode_record
from lda_trace.report.numbers import NumberFormatter
from lda_trace.report.page import Paragraph, Section
lazy from lda_trace.render.terminal.screen import Screen

type AnswerRecord = Mapping[str, Any] | Step | tuple[Any, Any]

_STANDARD_INPUT = Path("-")
_CSV_COLUMNS = (
    "file",
    "ok",
    "score",
    "out_of",
    "first_wrong_step",
    "mistakes",
    "review",
    "seed",
    "name",
    "reason",
)
_NO_SCORE_SECTION = Section(
    "No score",
    [
        Paragraph(
            "No questions were given, so the records were checked as consecutive steps from the "
            "initial assignments. To mark a worksheet, give the options that it was made with, "
            "such as --token A-D, or --sweeps 1."
        )
    ],
)


@dataclass(frozen=True)
class CheckResult(Result):
    """The result for one log or submission. It is truthy if the work is correct.

    The attributes are the keys of its JSON.

    Attributes:
        ok: Whether the work is correct.
        steps: The number of steps that were checked.
        first_wrong_step: The number of the first wrong step, from 1, or None.
        where: The parts of the sampler that are at fault.
        mistakes: The names of the mistakes that explain the wrong numbers.
        not_ruled_out: The names of the mistakes that this log could not have revealed.
        score: The number of correct answers, or None if the assigned steps are not known.
        out_of: The number of assigned steps, or None likewise.
        review: Reasons to review accepted work by hand.
        reason: Why the first unreadable answer cannot be read, or None.
    """

    ok: bool
    steps: int
    first_wrong_step: int | None
    where: list[str]
    mistakes: list[str]
    not_ruled_out: list[str]
    score: int | None = None
    out_of: int | None = None
    review: list[str] = field(default_factory=list)
    reason: str | None = None

    def __bool__(self) -> bool:
        return self.ok

    def _encode_json_lines(self) -> list[str]:
        record = asdict(self)
        if not self.out_of:
            del record["score"], record["out_of"]
        if not self.review:
            del record["review"]
        if not self.reason:
            del record["reason"]
        return [encode_record(record)]


@dataclass(frozen=True)
class ClassGrades(Result):
    """The result for a directory of submissions. `render` also accepts the format "csv".

    Attributes:
        ok: Whether every file has full marks. It is also the truth value of the result.
        rows: A dict for each file, with the keys `file`, `seed`, `ok`, `score`, `out_of`,
            `first_wrong_step`, `mistakes`, `error`, `review`, `name` and `reason`.
    """

    ok: bool
    rows: list[dict[str, Any]]

    def __bool__(self) -> bool:
        return self.ok

    def render_chunks(self, format: str, screen: Screen | None = None) -> Iterable[str]:
        if format == "csv":
            return [render_csv([_flatten_row(row) for row in self.rows], _CSV_COLUMNS)]
        return super().render_chunks(format, screen)

    def _encode_json_lines(self) -> Iterable[str]:
        return map(encode_record, self.rows)


def check(
    problem: Problem | PathName,
    answers: PathName | Iterable[AnswerRecord],
    *,
    same_draws: bool = False,
    sweeps: int | None = None,
    show: str | int | None = None,
    token: str | Iterable[str] | None = None,
    doc: int | str | Iterable[int | str] | None = None,
    word: str | Iterable[str] | None = None,
    digits: int | None = None,
    fractions: bool = False,
    **overrides: Any,
) -> CheckResult | ClassGrades:
    """Check a sampler's log or a student's answers, and name the mistake if there is one.

    `sweeps`, `show`, `token`, `doc` and `word` say which steps were assigned. Give the values that
    the worksheet was made with, and the result has a score.

    Args:
        problem: A `Problem`, or a path for `load`.
        answers: The path of a file, of a directory with a file for each student, or "-" for
            standard input. Or the records themselves, each a dict with keys of a JSON step record,
            a `Step`, or a pair `(weights, new_topic)`.
        same_draws: Whether work that is not graded must also match the problem's own draws.
        sweeps: The number of sweeps in the assigned run.
        show: The assigned sweeps, as for `trace`.
        token: The assigned tokens, as for `trace`.
        doc: The assigned documents, as for `trace`.
        word: The assigned words, as for `trace`.
        digits: The number of decimal places, as for the worksheet. The default is 3.
        fractions: Whether rendered text shows exact fractions.
        **overrides: Keys that replace those of the problem. With a path, any keyword of `load`.

    Returns:
        `ClassGrades` for a directory, and otherwise a `CheckResult`. Either is truthy if the work
        is correct. Wrong work raises no exception.

    Raises:
        InputError: The problem or an argument is invalid, or `answers` cannot be read. In a
            directory, an unreadable file is reported in its row instead.

    Warns:
        Notice: A line of the log was ignored, but may be a damaged step.
    """
    problem = resolve_problem(problem, overrides)
    formatter = NumberFormatter.from_options(digits, fractions)
    overridden_keys = [key for key, value in overrides.items() if value is not None]
    has_explicit_seed = "seed" in overridden_keys
    options = CheckOptions(same_draws, has_explicit_seed, formatter.decimal_places)
    path = Path(answers) if isinstance(answers, str | PathLike) else None
    is_directory = path is not None and path != _STANDARD_INPUT and path.is_dir()

    grader = None
    has_step_options = any(option is not None for option in (sweeps, show, token, doc, word))
    if has_step_options or (is_directory and "visit" in overridden_keys):
        plan = build_trace_plan(problem, sweeps, show, token, doc, word)
        grader = Grader(problem, plan, options)
    if path and is_directory:
        return _grade_directory(path, problem, grader, options)

    with attach_error_path(Path("standard input") if path == _STANDARD_INPUT else path):
        # A file may parse in several ways. The first is the most likely.
        if path:
            raw_logs = read_answer_file(None if path == _STANDARD_INPUT else path, problem.topics)
        else:
            raw_logs = [RawLog(list(_iter_numbered_records(problem, answers)))]
        if grader is None:
            grader = create_submission_grader(raw_logs[0], problem, options, overridden_keys)
        if grader is not None:
            return _grade_submission(grader, raw_logs[0], formatter)
        return _diagnose_logs(problem, raw_logs, options, formatter)


def _iter_numbered_records(problem: Problem, answers: object) -> Iterator[tuple[int, object]]:
    """Yield each of the Python `answers` as a log's record, with a line number from 1."""
    records = parse_list(answers, ("answers",), '[{"weights": [1, 2], "new_topic": 2}]')
    token_count = len(problem.corpus)
    old_topics = [record.old_topic for record in records[:token_count] if isinstance(record, Step)]
    # The old topics of a complete first sweep of `Step` objects are the initial assignments.
    if problem.has_random_start and problem.has_default_visit and len(old_topics) == token_count:
        yield 1, {"type": "start", "assignments": np.array(old_topics)}
    for line_number, record in enumerate(records, 1):
        if isinstance(record, Step):
            yield line_number, vars(record)
        elif isinstance(record, tuple) and len(record) == 2:
            weights, new_topic = record
            yield line_number, {"weights": weights, "new_topic": new_topic}
        else:
            yield line_number, record


def _diagnose_logs(
    problem: Problem, raw_logs: list[RawLog], options: CheckOptions, formatter: NumberFormatter
) -> CheckResult:
    """Check a log as consecutive steps. `raw_logs` are the alternative parses of one file."""
    if options.has_explicit_seed:
        # The seed determines the random initial assignments, so no others are accepted.
        problem = problem.freeze_initial_z()
    sampler_logs = [
        require_digits_if_by_hand(parse_sampler_log(problem, raw_log, options))
        for raw_log in raw_logs
    ]
    diagnosis = diagnose_log(sampler_logs, options)
    damaged_lines = diagnosis.sampler_log.raw_log.possibly_damaged_lines
    if damaged_lines:
        emit_notice(f"Line {damaged_lines[0]:,} was ignored, though it may be a damaged step.")

    first_wrong_step = None
    if diagnosis.first_wrong_index is not None:
        first_wrong_step = diagnosis.get_step_number(diagnosis.first_wrong_index)
    review_notes = review_diagnosis(diagnosis)
    result = CheckResult(
        ok=diagnosis.ok,
        steps=len(diagnosis.records),
        first_wrong_step=first_wrong_step,
        where=diagnosis.fault_locations,
        mistakes=diagnosis.mistake_names,
        not_ruled_out=[mistake.name for mistake in diagnosis.not_ruled_out],
        review=review_notes,
    )
    sections = [
        *build_diagnosis_sections(diagnosis, formatter),
        *build_review_sections(review_notes),
    ]
    if raw_logs[0].file_format == LogFormat.YAML_LIST and can_display_all_tokens(problem.corpus):
        sections.append(_NO_SCORE_SECTION)  # it looks like answers to a worksheet
    return result.attach_report(make_report_builder(problem, sections))


def _grade_submission(grader: Grader, raw_log: RawLog, formatter: NumberFormatter) -> CheckResult:
    """Grade one student's answers to the assigned steps."""
    submission = grader.grade_submission(raw_log)
    scores = submission.question_scores
    result = CheckResult(
        ok=submission.has_full_marks,
        steps=sum(1 for score in scores if score.reason is not GradeReason.UNANSWERED),
        first_wrong_step=submission.first_wrong_step,
        where=submission.fault_locations,
        mistakes=list(submission.mistakes),
        not_ruled_out=[],
        score=submission.score,
        out_of=len(scores),
        review=submission.review_notes,
        reason=submission.unreadable_reason or None,
    )
    sections = build_feedback_sections(submission, formatter)
    return result.attach_report(make_report_builder(submission.problem, sections))


def _grade_directory(
    directory: Path, problem: Problem, grader: Grader | None, options: CheckOptions
) -> ClassGrades:
    """Grade each file in `directory`. With no `grader`, the files determine the assigned steps."""
    class_logs = read_directory(directory, problem)
    question_source = QuestionSource.OPTIONS
    if grader is None:
        grader, question_source = create_class_grader(class_logs, problem, options)
    submissions = grade_class(grader, class_logs)
    student_names = {file_name: get_student_name(log) for file_name, log in class_logs.items()}
    rows = []
    for file_name, submission in submissions.items():
        row = _build_grade_row(file_name, submission, len(grader.steps))
        row["name"] = student_names[file_name] or None
        row["reason"] = _get_ungraded_reason(submission, question_source) or None
        rows.append(row)
    result = ClassGrades(ok=all(row["ok"] for row in rows), rows=rows)
    sections = build_class_sections(grader, submissions, student_names, question_source)
    return result.attach_report(make_report_builder(grader.problem, sections))


def _build_grade_row(
    file_name: str, submission: GradedSubmission | str, question_count: int
) -> dict[str, Any]:
    """Return a row of `ClassGrades`. For an unreadable file, `submission` is the error."""
    if isinstance(submission, str):
        return {
            "file": file_name,
            "seed": None,
            "ok": False,
            "score": 0,
            "out_of": question_count,
            "first_wrong_step": None,
            "mistakes": [],
            "error": submission,
            "review": [],
        }
    return {
        "file": file_name,
        "seed": submission.problem.seed,
        "ok": submission.has_full_marks,
        "score": submission.score,
        "out_of": question_count,
        "first_wrong_step": submission.first_wrong_step,
        "mistakes": list(submission.mistakes),
        "error": None,
        "review": submission.review_notes,
    }


def _get_ungraded_reason(
    submission: GradedSubmission | str, question_source: QuestionSource
) -> str:
    """Return why a file or one of its answers was not graded, or an empty string."""
    if isinstance(submission, str):
        return submission
    if submission.unreadable_reason:
        return submission.unreadable_reason
    has_unanswered = any(
        score.reason is GradeReason.UNANSWERED for score in submission.question_scores
    )
    if has_unanswered and question_source is QuestionSource.DEFAULT:
        return NO_QUESTIONS_GIVEN
    return ""


def _flatten_row(row: dict[str, Any]) -> dict[str, Any]:
    """Return a row of `ClassGrades` for CSV, with each list joined into one cell."""
    mistakes = f"Not read: {row['error']}" if row["error"] else " ".join(row["mistakes"])
    return row | {"mistakes": mistakes, "review": " ".join(row["review"])}
