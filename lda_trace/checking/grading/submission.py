"""Match the records of a student's file to the assigned questions.

Each record answers the next unanswered question that agrees with its labels: `token`, `doc` and
`position`, `question`, `step` and `sweep`. A record with a label may also go back to an earlier
question. If the questions are tokens A, B and C, then the records `{token: B}`, `{}` and
`{token: A}` answer questions 2, 3 and 1.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from lda_trace.checking.answers.manual_work import require_digits
from lda_trace.checking.answers.records import (
    NUMBER_KEYS,
    AnswerRecord,
    RawRecord,
    infer_index_bases,
    parse_record,
    resolve_record_token,
    split_entries,
)
from lda_trace.errors import InputError, attach_error_line
from lda_trace.model.problem import Problem
from lda_trace.readers.labels import parse_topic
from lda_trace.readers.values import is_list, parse_integer
from lda_trace.report.equation import TERM_SYMBOLS
from lda_trace.text_utils import pluralize_count

_NUMBERING_KEYS = "question", "step", "sweep"
# A record that has no other key is a blank answer.
_LABEL_KEYS = {"type", "token", "doc", "position", "word", *_NUMBERING_KEYS}
_ANY_TOKEN = -1  # the token index of a record that names no token


class QuestionAnswer(NamedTuple):
    """A student's answer to one question. The defaults describe an unanswered question.

    Attributes:
        fields: The keys and values of the record, as they were typed.
        new_topic: The submitted topic, from 0. It is set even if the numbers cannot be parsed.
        record: The parsed answer, or None if it is blank or cannot be parsed.
        parse_error: Why it cannot be parsed, or an empty string.
    """

    fields: Mapping[str, Any] = {}
    new_topic: int | None = None
    record: AnswerRecord | None = None
    parse_error: str = ""

    @property
    def has_all_terms(self) -> bool:
        """Whether every count and sum of priors is written down, for every topic."""
        for key in TERM_SYMBOLS:
            entries = self.fields.get(key, "")
            if not is_list(entries) or any(entry in ("", None) for entry in entries):
                return False
        return True


def match_answers(
    problem: Problem, steps: Sequence[int], raw_records: list[RawRecord]
) -> list[QuestionAnswer]:
    """Return one answer for each of `steps`, which is blank if no record matches the step.

    `doc` and `position` may count from 0 or from 1, whichever matches the questions.

    Raises:
        InputError: A record has an invalid label, or matches no unanswered question.
    """
    errors = []
    for index_base in infer_index_bases([fields for _, fields in raw_records]):
        try:
            return _match_with_index_base(problem, steps, raw_records, index_base)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _match_with_index_base(
    problem: Problem, steps: Sequence[int], raw_records: list[RawRecord], index_base: int
) -> list[QuestionAnswer]:
    """Return the result of `match_answers` if `doc` and `position` count from `index_base`."""
    # A student may number the questions 1, 2, 3 under the key `step`.
    submitted_steps = {str(fields["step"]) for _, fields in raw_records if "step" in fields}
    step_means_question = not submitted_steps <= {str(step + 1) for step in steps}

    answers: dict[int, QuestionAnswer] = {}  # by question index
    next_index = 0
    for line, fields in raw_records:
        with attach_error_line(line):
            token = resolve_record_token(problem, fields, index_base, _ANY_TOKEN)
            numbering = {
                key: parse_integer(fields[key], (key,)) for key in _NUMBERING_KEYS if key in fields
            }
        if step_means_question and "step" in numbering and "type" not in fields:
            numbering["question"] = numbering.pop("step")

        search_order = list(range(next_index, len(steps)))
        if numbering or token != _ANY_TOKEN:
            search_order += range(next_index)
        for index in search_order:
            if index not in answers and _matches_question(problem, steps, index, token, numbering):
                answers[index] = _parse_answer(problem, fields, line)
                next_index = index + 1
                break
        else:
            raise InputError(_describe_unmatched_record(problem, steps, token), line=line)
    return [answers.get(index, QuestionAnswer()) for index in range(len(steps))]


def _matches_question(
    problem: Problem,
    steps: Sequence[int],
    question_index: int,
    token: int,
    numbering: Mapping[str, int],
) -> bool:
    """Return whether a record's `token` and `numbering` agree with `steps[question_index]`."""
    step = steps[question_index]
    if token not in (_ANY_TOKEN, problem.get_token_at_step(step)):
        return False
    expected_numbering = {
        "question": question_index + 1,
        "step": step + 1,
        "sweep": problem.get_sweep_number(step),
    }
    return numbering.items() <= expected_numbering.items()


def _describe_unmatched_record(problem: Problem, steps: Sequence[int], token: int) -> str:
    """Return the error message for a record of `token` that matches no unanswered question."""
    questions = pluralize_count(len(steps), "question")
    fix = (
        "Correct it, or say which steps were set with --token, --doc, --word, --visit or --sweeps."
    )
    if token == _ANY_TOKEN:
        return f"This answers none of the {questions}, or one twice. {fix}"
    subject = f"This record is for token {problem.labels.format_token(token)}"
    if token in map(problem.get_token_at_step, steps):
        return f"{subject}, which has no open question. {fix}"
    return f"{subject}, which is in none of the {questions}. {fix}"


def _parse_answer(problem: Problem, fields: dict[str, Any], line: int) -> QuestionAnswer:
    """Return the answer in `fields`. An error is stored in it, so that it costs only one point."""
    if fields.keys() <= _LABEL_KEYS:
        return QuestionAnswer(fields)
    new_topic = None
    with suppress(InputError, KeyError):
        new_topic = parse_topic(fields["new_topic"], ("new_topic",), problem.labels)
    try:
        graded_fields = _drop_incomplete_list(problem, fields)
        record = parse_record(
            problem, graded_fields, line, is_program_output=False, needs_topic=False
        )
        return QuestionAnswer(fields, new_topic, require_digits(record))
    except InputError as error:
        return QuestionAnswer(fields, new_topic, parse_error=error.message)


def _drop_incomplete_list(problem: Problem, fields: dict[str, Any]) -> dict[str, Any]:
    """Return `fields` without the weights or the probabilities, if only that list has a blank."""
    if not fields.keys() >= set(NUMBER_KEYS):
        return fields
    incomplete_keys = []
    for key in NUMBER_KEYS:
        entries = get_raw_entries(problem, fields, key)
        if "" in entries or 0 < len(entries) < problem.topics:
            incomplete_keys.append(key)
    if len(incomplete_keys) != 1:
        return fields
    return {key: value for key, value in fields.items() if key not in incomplete_keys}


def get_raw_entries(problem: Problem, fields: Mapping[str, Any], key: str) -> list[str]:
    """Return the entries of `fields[key]` as they were typed, with "" for a blank.

    The list is empty if the key is missing, or if the entries cannot be assigned to topics.
    """
    try:
        entries = split_entries(problem, fields.get(key, []), key)
    except InputError:
        return []
    return ["" if entry is None else str(entry).strip() for entry in entries]
