"""Grade one student's file against the assigned steps.

If no option states the steps, `create_submission_grader` and `create_class_grader` take them from a
download: a file of answers that the web worksheet saved, whose start record lists the questions.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from enum import Enum, auto
from math import ceil
from typing import Any, NamedTuple

from lda_trace import limits
from lda_trace.checking import CheckOptions
from lda_trace.checking.answers.files import RawLog
from lda_trace.checking.answers.records import split_start_record
from lda_trace.checking.answers.sampler_log import (
    apply_submitted_assignments,
    declares_random_start,
    is_program_length,
    make_disagreement_error,
    resolve_variant,
)
from lda_trace.checking.grading.causes import Cause, CauseFinder
from lda_trace.checking.grading.scoring import (
    GradeReason,
    QuestionScore,
    iter_answer_key,
    score_questions,
)
from lda_trace.checking.grading.submission import QuestionAnswer, match_answers
from lda_trace.checking.grading.undetectable import find_undetectable_mistakes, review_scores
from lda_trace.checking.mistakes.variant import FaultLocation, Mistake, SamplerVariant
from lda_trace.errors import InputError, attach_error_line
from lda_trace.model.draws import DrawMethod
from lda_trace.model.excerpt import (
    MAX_DISPLAYED_DOCUMENTS,
    MAX_DISPLAYED_TOKENS,
    can_display_all_tokens,
)
from lda_trace.model.plan import TracePlan
from lda_trace.model.problem import Problem
from lda_trace.readers.problem_config import apply_overrides
from lda_trace.readers.run_options import build_trace_plan
from lda_trace.readers.values import parse_integer, parse_list, split_number_list
from lda_trace.text_utils import pluralize_count, quote_value


class GradedSubmission(NamedTuple):
    """The result of grading one file.

    Attributes:
        problem: The problem with the student's seed and initial assignments.
        question_scores: A score for each assigned step.
        causes: A cause for each score.
        declares_seed: The file's start record has a `seed`.
        assignment_notes: Reasons why the file may be for another assignment.
        rounding_notes: Accepted answers whose digits match a common mistake better.
    """

    problem: Problem
    question_scores: list[QuestionScore]
    causes: list[Cause]
    declares_seed: bool
    assignment_notes: tuple[str, ...]
    rounding_notes: list[str]

    @property
    def score(self) -> int:
        """The number of correct answers."""
        return _count_correct(self.question_scores)

    @property
    def has_full_marks(self) -> bool:
        return self.score == len(self.question_scores)

    @property
    def first_wrong_step(self) -> int | None:
        """The step number, from 1, of the first question that lost its point."""
        for score in self.question_scores:
            if not score.is_correct:
                return score.step.step_index + 1
        return None

    @property
    def mistakes(self) -> dict[str, Mistake]:
        """The most probable mistake of each lost point, by name."""
        most_probable = [cause.mistakes[0] for cause in self.causes if cause.mistakes]
        return {mistake.name: mistake for mistake in most_probable}

    @property
    def fault_locations(self) -> list[str]:
        """The fault locations of all causes, as plain strings in the order of `FaultLocation`."""
        locations = {location for cause in self.causes for location in cause.fault_locations}
        return [location.value for location in FaultLocation if location in locations]

    @property
    def review_notes(self) -> list[str]:
        """The reasons for a teacher to review this file. They do not change the score."""
        return [*self.assignment_notes, *self.rounding_notes]

    @property
    def unreadable_reason(self) -> str:
        """Why the first unreadable answer cannot be parsed, or an empty string."""
        for question_number, score in enumerate(self.question_scores, 1):
            if score.reason is GradeReason.UNREADABLE:
                return f"Question {question_number:,}: {score.answer.parse_error}"
        return ""

    @property
    def has_mostly_calculation_errors(self) -> bool:
        """Whether most answers are wrong without matching a common mistake.

        That suggests other initial assignments, since a repeated wrong method would be recognized.
        """
        error_count = sum(cause.is_calculation_error for cause in self.causes)
        return error_count > max(1, 2 * self.score, len(self.question_scores) / 2)

    def add_assignment_note(self, note: str) -> GradedSubmission:
        """Return a copy that also has `note` among its review notes."""
        return self._replace(assignment_notes=(*self.assignment_notes, note))


class Grader:
    """Grades files against one assignment: a problem, and the steps that are its questions."""

    def __init__(
        self,
        problem: Problem,
        steps: TracePlan | list[int],
        options: CheckOptions,
        assignment_notes: tuple[str, ...] = (),
    ) -> None:
        """Prepare to grade `steps`. Every graded file gets `assignment_notes` as review notes.

        Raises:
            InputError: The problem is too large, or `steps` is empty or too long.
        """
        corpus = problem.corpus
        if not can_display_all_tokens(corpus):
            raise InputError(
                f"The problem has {pluralize_count(len(corpus), 'token')} in "
                f"{pluralize_count(corpus.document_count, 'document')}; the maximum for grading is "
                f"{MAX_DISPLAYED_TOKENS} tokens in {MAX_DISPLAYED_DOCUMENTS} documents. Check one "
                "file, and omit the options that select steps."
            )
        if not steps:
            raise InputError(
                "The options select 0 steps; grading needs at least 1. Raise --sweeps."
            )
        limits.check_limit(limits.MAX_HTML_STEPS, len(steps), "questions", "Assign fewer steps.")
        self.problem = problem
        self.steps = list(steps)
        self.options = options._replace(same_draws=True)  # every worksheet specifies its draws
        self._assignment_notes = assignment_notes
        self._cause_finder = CauseFinder(problem)

    def grade_submission(self, log: RawLog) -> GradedSubmission:
        """Return the score of each question in `log`, and the cause of each lost point.

        Raises:
            InputError: The file is for another assignment, or a record matches no question.
        """
        (line, start_record), raw_records = split_start_record(log)
        with attach_error_line(line):
            problem = self._resolve_student_problem(start_record)
        answers = match_answers(problem, self.steps, raw_records)
        scores = score_questions(
            problem, iter_answer_key(problem, self.steps), answers, self.options
        )
        submission = GradedSubmission(
            problem=problem,
            question_scores=scores,
            causes=self._cause_finder.find_causes(problem, scores),
            declares_seed="seed" in start_record,
            assignment_notes=tuple(self._iter_assignment_notes(start_record, problem.seed)),
            rounding_notes=review_scores(problem, scores),
        )
        self._validate_initial_state(submission, answers)
        return submission

    def find_mistakes_hidden_by_rounding(self) -> list[Mistake]:
        """Return the undetectable mistakes that written terms would still reveal."""
        answer_key = list(iter_answer_key(self.problem, self.steps))
        correct_variant = SamplerVariant(self.problem.float_priors)
        return [
            mistake
            for mistake in find_undetectable_mistakes(self.problem, answer_key)
            if mistake.apply_to(correct_variant) != correct_variant
        ]

    def _resolve_student_problem(self, start_record: dict[str, Any]) -> Problem:
        """Return the problem with the seed of `start_record`, and fixed initial assignments.

        Raises:
            InputError: `start_record` contradicts the assignment.
        """
        self._validate_random_start(start_record)
        problem = resolve_variant(self.problem, start_record, self.options, is_strict=True)
        submitted_z = apply_submitted_assignments(problem, start_record).initial_z
        if (submitted_z != problem.initial_z).any():
            raise make_disagreement_error("assignments")
        draw = start_record.get("draw")
        if draw in (DrawMethod.SAMPLE, DrawMethod.ARGMAX) and draw != problem.draw.method:
            raise InputError(
                f"These answers are for --draw {draw}, and the assignment has draw: "
                f"{problem.draw.method}. If that worksheet was assigned, add the option."
            )
        return problem.freeze_initial_z()

    def _validate_random_start(self, start_record: dict[str, Any]) -> None:
        """Raise InputError if `random_start` in `start_record` differs from the assignment's."""
        is_random = declares_random_start(start_record)
        if is_random and not self.problem.has_random_start:
            raise InputError(
                "These answers are for a random start, and the assignment has none. Add "
                "--random-start if the worksheets were made with it."
            )
        if "random_start" in start_record and not is_random and self.problem.has_random_start:
            raise InputError(
                "These answers are for a fixed start, and the assignment has a random one. Leave "
                "out --random-start if the worksheets were made without it."
            )

    def _iter_assignment_notes(
        self, start_record: Mapping[str, object], seed: int
    ) -> Iterator[str]:
        """Yield the grader's notes, and one each if the file has other questions or uniforms."""
        yield from self._assignment_notes
        assigned_numbers = [str(step + 1) for step in self.steps]
        raw_numbers = start_record.get("questions", assigned_numbers)
        if list(map(str, split_number_list(raw_numbers, ("questions",)))) != assigned_numbers:
            yield "Its worksheet had other questions than those that were marked."
        problem = self.problem
        if (
            seed != problem.seed
            and problem.draw.method == DrawMethod.SAMPLE
            and not problem.has_random_start
        ):
            yield f"It was marked with the u of its own seed {seed}, not of seed {problem.seed}."

    def _validate_initial_state(
        self, submission: GradedSubmission, answers: list[QuestionAnswer]
    ) -> None:
        """Raise InputError if the scores suggest that the student had other initial assignments.

        Correct work on another worksheet must not be given a low score for this one.
        """
        problem = submission.problem
        half_score = len(self.steps) / 2
        if self.problem.has_random_start:
            is_seed_known = submission.declares_seed or self.options.has_explicit_seed
            if not is_seed_known and submission.has_mostly_calculation_errors:
                raise InputError(format_missing_seed_error(problem.seed))
        elif submission.declares_seed and submission.score < half_score:
            random_problem = problem.copy_with_seed(problem.seed, random_start=True)
            answer_key = iter_answer_key(random_problem, self.steps)
            random_scores = score_questions(random_problem, answer_key, answers, self.options)
            if _count_correct(random_scores) > max(2 * submission.score, half_score, 1):
                raise InputError("These answers are for a random start. Add --random-start.")


def _count_correct(scores: list[QuestionScore]) -> int:
    return sum(score.is_correct for score in scores)


def format_missing_seed_error(assumed_seed: int) -> str:
    """Return the message for a file that declares no seed, and does not match `assumed_seed`."""
    return (
        f"These answers do not fit the start of seed {assumed_seed}, and name no other. "
        "Begin them with the sheet's own, as in `- {type: start, seed: 4}`."
    )


type _Questions = tuple[tuple[int, int], ...]  # the step index and token index of each question


class QuestionSource(Enum):
    """What determined the questions on which a directory is graded."""

    OPTIONS = auto()
    DOWNLOADS = auto()  # the start records of files that the web worksheet saved
    DEFAULT = auto()  # nothing, so one sweep is graded


def create_submission_grader(
    log: RawLog, problem: Problem, options: CheckOptions, overridden_keys: Collection[str]
) -> Grader | None:
    """Return a grader for the questions of one file, or None if they are not known.

    They are known if the start record lists them, as in a download from the web worksheet, or if
    `visit` is among `overridden_keys`, the problem keys that the user set with options.
    """
    max_record_count = limits.MAX_HTML_STEPS + 1  # including the start record
    if (
        log.is_printed
        or len(log.entries) > max_record_count
        or not can_display_all_tokens(problem.corpus)
    ):
        return None
    (line, start_record), raw_records = split_start_record(log)
    if "questions" in start_record:
        with attach_error_line(line):
            return _create_download_grader(start_record, problem, options, overridden_keys)

    if "visit" not in overridden_keys or is_program_length(problem, len(raw_records)):
        return None
    is_seed_known = options.has_explicit_seed or "seed" in start_record
    if problem.has_random_start and not is_seed_known:
        return None
    sweeps = None if problem.draw.list_length else ceil(len(raw_records) / problem.sweep_length)
    return Grader(problem, build_trace_plan(problem, sweeps), options)


def _create_download_grader(
    start_record: dict[str, Any],
    problem: Problem,
    options: CheckOptions,
    overridden_keys: Collection[str],
) -> Grader:
    """Return a grader for the worksheet that `start_record` describes.

    The `overridden_keys` keep their values from `problem`. A draw method or a random start that
    only the file states is used, and is reported in a review note.
    """
    file_overrides: dict[str, object] = {
        key: start_record[key]
        for key in ("visit", "draw")
        if key in start_record and key not in overridden_keys
    }
    worksheet_problem = apply_overrides(problem, file_overrides)
    implied_options = []
    if worksheet_problem.draw.method != problem.draw.method:
        implied_options.append(f"--draw {worksheet_problem.draw.method}")
    if declares_random_start(start_record) and not problem.has_random_start:
        worksheet_problem = worksheet_problem.copy_with_seed(problem.seed, random_start=True)
        implied_options.append("--random-start")
    notes = []
    if implied_options:
        notes.append(
            f"It was marked with {' '.join(implied_options)}, which only the file itself states."
        )
    steps = _parse_question_steps(start_record["questions"], worksheet_problem)
    return Grader(worksheet_problem, steps, options, tuple(notes))


def create_class_grader(
    logs: Mapping[str, RawLog | str], problem: Problem, options: CheckOptions
) -> tuple[Grader, QuestionSource]:
    """Return a grader for the questions that the downloads in `logs` list, or else for one sweep.

    `logs` maps each file name to its records, or to the error message from reading it.

    Raises:
        InputError: Two downloads list different questions.
    """
    # The name and the problem of the first file that lists each set of questions.
    first_downloads: dict[_Questions, tuple[str, Problem]] = {}
    for file_name, log in logs.items():
        if isinstance(log, str):
            continue
        with suppress(InputError):  # grading the file reports the error in its row
            worksheet_problem, questions = _parse_download_questions(log, problem, options)
            if questions:
                first_downloads.setdefault(questions, (file_name, worksheet_problem))

    if not first_downloads:
        return Grader(problem, build_trace_plan(problem, None), options), QuestionSource.DEFAULT
    if len(first_downloads) > 1:
        descriptions = [
            f"{quote_value(file_name)} ({pluralize_count(len(questions), 'question')})"
            for questions, (file_name, _) in first_downloads.items()
        ]
        raise InputError(
            f"{descriptions[0]} and {descriptions[1]} are from worksheets with different "
            "questions. Give the options of the assigned one, such as --token A-D, or --sweeps 1 "
            "for a whole sweep."
        )
    [questions] = first_downloads
    _, worksheet_problem = first_downloads[questions]
    steps = [step for step, _ in questions]
    return Grader(worksheet_problem, steps, options), QuestionSource.DOWNLOADS


def _parse_download_questions(
    log: RawLog, problem: Problem, options: CheckOptions
) -> tuple[Problem, _Questions]:
    """Return `problem` with the visit order of `log`, and the questions that `log` lists, if any.

    Raises:
        InputError: The start record is invalid, or is for another problem.
    """
    (_, start_record), _ = split_start_record(log)
    if "questions" not in start_record:
        return problem, ()
    if "visit" in start_record:
        problem = apply_overrides(problem, {"visit": start_record["visit"]})
    resolve_variant(problem, start_record, options, is_strict=True)  # called only to validate
    steps = _parse_question_steps(start_record["questions"], problem)
    return problem, tuple((step, problem.get_token_at_step(step)) for step in steps)


def _parse_question_steps(raw_value: object, problem: Problem) -> list[int]:
    """Return the step indexes, from 0, for a start record's `questions`, which count from 1."""
    key_path = ("questions",)
    min_number = problem.steps_done + 1
    max_number = problem.draw.list_length or problem.steps_done + limits.MAX_WORKSHEET_STEP_NUMBER
    steps = [
        parse_integer(raw_number, key_path, min_number, max_number) - 1
        for raw_number in parse_list(raw_value, key_path, "[1, 2]")
    ]
    if steps != sorted(set(steps)):
        raise InputError("questions lists steps out of order. Download the answers again.")
    return steps
