"""Grade a class: a directory with one file of answers for each student.

An error in one file must not stop the others, so its message is stored as that file's result.
"""

from collections import defaultdict
from pathlib import Path

from lda_trace import limits
from lda_trace.checking.answers.files import RawLog, read_answer_file
from lda_trace.checking.answers.records import split_start_record
from lda_trace.checking.grading.grader import GradedSubmission, Grader, format_missing_seed_error
from lda_trace.errors import InputError, attach_error_path
from lda_trace.model.problem import Problem
from lda_trace.readers.filesystem import list_directory
from lda_trace.readers.values import normalize_single_line
from lda_trace.text_utils import pluralize_count

_MAX_NAME_CHARACTERS = 100  # the longest name sets the width of every row
_BINARY_SUFFIXES = ".pdf", ".docx", ".xlsx", ".zip", ".jpg", ".jpeg", ".png", ".heic"

type ClassLogs = dict[str, RawLog | str]  # file name → its records, or an error message
type ClassResults = dict[str, GradedSubmission | str]  # file name → its grades, or an error message


def read_directory(directory: Path, problem: Problem) -> ClassLogs:
    """Read every file in `directory` and in its subdirectories, which course websites create.

    Raises:
        InputError: The directory contains no files.
    """
    paths = list_directory(directory, problem.source.paths).files
    if not paths:
        message = "This directory contains no answer files. Add one file for each student."
        raise InputError(message, file=directory)
    return {path.relative_to(directory).as_posix(): _read_log(path, problem) for path in paths}


def _read_log(path: Path, problem: Problem) -> RawLog | str:
    """Return the records in `path`, or the error message from reading it."""
    try:
        with attach_error_path(None):
            if not path.is_file():
                raise InputError("This is not a file that can be opened.")
            if path.suffix.lower() in _BINARY_SUFFIXES:
                raise InputError("This is not a text file of answers. Type them as a YAML list.")
            return read_answer_file(path, problem.topics, limits.MAX_SUBMISSION_BYTES)[0]
    except InputError as error:
        return str(error)


def get_student_name(log: RawLog | str) -> str:
    """Return the `name` in the start record of `log`, or an empty string."""
    if isinstance(log, str):
        return ""
    try:
        (_, start_record), _ = split_start_record(log)
    except InputError:
        return ""
    return normalize_single_line(str(start_record.get("name", "")))[:_MAX_NAME_CHARACTERS]


def grade_class(grader: Grader, logs: ClassLogs) -> ClassResults:
    """Return the grades of each file in `logs`, or the error message that replaces them."""
    results = {file_name: _grade_log(grader, log) for file_name, log in logs.items()}
    if grader.problem.has_random_start and not grader.options.has_explicit_seed:
        _reject_files_without_seed(results)
        _flag_shared_seeds(results, grader.problem.seed)
    return results


def _grade_log(grader: Grader, log: RawLog | str) -> GradedSubmission | str:
    """Return the grades of `log`, or the error message from reading or grading it."""
    if isinstance(log, str):
        return log
    try:
        return grader.grade_submission(log)
    except InputError as error:
        return str(error)


def select_graded_files(results: ClassResults) -> dict[str, GradedSubmission]:
    """Return the entries of `results` that are not error messages."""
    return {
        file_name: result
        for file_name, result in results.items()
        if isinstance(result, GradedSubmission)
    }


def _reject_files_without_seed(results: ClassResults) -> None:
    """Replace the grades of each file that declares no seed and lost points with an error message.

    This applies only if the class has several seeds, since such a file was then probably graded
    against the wrong worksheet.
    """
    submissions = select_graded_files(results)
    seeds = {submission.problem.seed for submission in submissions.values()}
    if len(seeds) <= 1:
        return
    for file_name, submission in submissions.items():
        if not submission.declares_seed and not submission.has_full_marks:
            results[file_name] = format_missing_seed_error(submission.problem.seed)


def _flag_shared_seeds(results: ClassResults, default_seed: int) -> None:
    """Add a review note to each file in `results` that has the same seed as another.

    If every file has `default_seed`, the class had one worksheet and nothing is flagged.
    """
    submissions_by_seed: dict[int, dict[str, GradedSubmission]] = defaultdict(dict)
    for file_name, submission in select_graded_files(results).items():
        submissions_by_seed[submission.problem.seed][file_name] = submission
    if submissions_by_seed.keys() == {default_seed}:
        return
    for seed, submissions in submissions_by_seed.items():
        if len(submissions) > 1:
            other_files = pluralize_count(len(submissions) - 1, "other file")
            note = f"It shares seed {seed} with {other_files}."
            for file_name, submission in submissions.items():
                results[file_name] = submission.add_assignment_note(note)
