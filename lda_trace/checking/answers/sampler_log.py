"""Match a whole log to the problem: its initial assignments, and the token of each record.

A log may open with a *start record*, such as `{type: start, seed: 4}`. That record can select a
variant of the worksheet, or state the initial assignments. Whatever else it says about the problem
must agree with the problem.

`parse_sampler_log` also decides whether a program wrote the log. A program may use its own initial
assignments and token order, whereas work by hand must use the problem's.
"""

import re
from collections.abc import Mapping
from fractions import Fraction
from math import isclose
from typing import Any, NamedTuple

import numpy as np

from lda_trace import limits
from lda_trace.checking import CheckOptions
from lda_trace.checking.answers.files import LogFormat, RawLog
from lda_trace.checking.answers.precision import FIVE_DIGIT_ERROR, FLOAT_NOISE
from lda_trace.checking.answers.records import (
    COUNT_FROM_HINT,
    NUMBER_KEYS,
    AnswerRecord,
    RawRecord,
    infer_index_bases,
    parse_record,
    resolve_record_token,
    split_start_record,
)
from lda_trace.errors import InputError, attach_error_line
from lda_trace.model.problem import Problem
from lda_trace.readers.count_tables import COUNT_TABLE_KEYS, WORD_TOPIC_KEY
from lda_trace.readers.field_parsers import (
    parse_alpha,
    parse_assignments,
    parse_corpus,
    parse_prior,
)
from lda_trace.readers.labels import parse_visit
from lda_trace.readers.problem_config import serialize_problem
from lda_trace.readers.values import (
    is_list,
    parse_boolean,
    parse_integer,
    parse_number,
    split_number_list,
)
from lda_trace.report.worksheet import format_listed_draws


def resolve_variant(
    problem: Problem, start_fields: Mapping[str, object], options: CheckOptions, is_strict: bool
) -> Problem:
    """Return the variant of `problem` that a start record selects, after validating the record.

    Args:
        is_strict: The record's `seed` must be an integer, and equal to any `--seed`. Otherwise an
            unusable seed is ignored, since it may be that of the user's own random generator.

    Raises:
        InputError: The start record disagrees with the problem.
    """
    variant = _select_variant(problem, start_fields, options, is_strict=is_strict)
    for key, value in start_fields.items():
        # A random start changes the count tables, so they are compared with the variant's.
        reference = variant if key in COUNT_TABLE_KEYS else problem
        if not _matches_problem(reference, key, value):
            raise make_disagreement_error(key)
    return variant


def _select_variant(
    problem: Problem, start_fields: Mapping[str, object], options: CheckOptions, *, is_strict: bool
) -> Problem:
    """Return `problem` with the `seed` and `random_start` of the start record."""
    if "seed" not in start_fields:
        return problem
    if not is_strict and not str(start_fields["seed"]).isdecimal():
        return problem
    seed = parse_integer(start_fields["seed"], ("seed",), 0, limits.MAX_SEED)
    if options.has_explicit_seed and seed != problem.seed:
        if is_strict:
            raise InputError(f"These answers are for seed {seed}, not for --seed {problem.seed}.")
        return problem
    random_start = problem.has_random_start or declares_random_start(start_fields)
    return problem.copy_with_seed(seed, random_start).freeze_initial_z()


def declares_random_start(start_fields: Mapping[str, object]) -> bool:
    """Return whether the start record has `random_start: true`."""
    return parse_boolean(start_fields.get("random_start", False), ("random_start",))


def apply_submitted_assignments(problem: Problem, start_fields: Mapping[str, object]) -> Problem:
    """Return `problem` with the start record's `assignments`, if any, as its initial ones."""
    if "assignments" not in start_fields:
        return problem
    z = parse_assignments(start_fields["assignments"], problem.labels, COUNT_FROM_HINT)
    return problem.resume_from(z, problem.steps_done)


def make_disagreement_error(key: str) -> InputError:
    """Return the error for a start record whose value for `key` differs from the problem's."""
    problem_key = key.replace("listed_draws", "draw")  # its name in the problem file
    return InputError(
        f"The start record disagrees with the problem about {problem_key}. Check these answers "
        "against the problem and the options that they were made from."
    )


def _matches_problem(problem: Problem, key: str, value: object) -> bool:
    """Return whether `key: value`, in a log's `type: start` record, agrees with `problem`.

    The assignments, the seed and the draw method are not compared, because the user's sampler may
    have its own random numbers. Unknown keys are accepted too.
    """
    match key:
        case "topics" | "count_from" | "steps_done" | "vocabulary_size":
            return bool(parse_integer(value, (key,)) == getattr(problem, key))
        case "alpha":
            alpha = parse_alpha(value, (key,), problem.labels)
            return all(map(_is_same_prior, alpha, problem.alpha, strict=True))
        case "beta":
            return _is_same_prior(parse_prior(value, (key,)), problem.beta)
        case "listed_draws":
            listed_draws = [str(draw) for draw in split_number_list(value, (key,))]
            return listed_draws == format_listed_draws(problem)
        case "vocabulary":
            return set(parse_corpus([value], None, {}).vocabulary) == set(problem.vocabulary)
        case "documents":
            corpus = parse_corpus(value, None, {})
            return list(corpus.iter_documents()) == list(problem.corpus.iter_documents())
        case "visit":
            visit = parse_visit(value, (key,), problem.labels, problem.initial_z)
            return np.array_equal(visit, problem.visit)
        case _ if key in COUNT_TABLE_KEYS:
            expected_table = serialize_problem(problem).get(key)
            if not expected_table:
                # Of the tables that the problem lacks, only this one implies a different problem.
                return key != WORD_TOPIC_KEY
            return _parse_table_numbers(value) == _parse_table_numbers(expected_table)
    return True


def _parse_table_numbers(table: Any) -> object:
    """Return nested mappings and lists with each number parsed, so that "2" equals 2."""
    if isinstance(table, Mapping):
        return {str(name): _parse_table_numbers(row) for name, row in table.items()}
    if is_list(table):
        return list(map(_parse_table_numbers, table))
    return parse_number(table, ("counts",))


def _is_same_prior(submitted: Fraction, expected: Fraction) -> bool:
    """Return whether two priors are equal, apart from floating-point error."""
    return isclose(submitted, expected, rel_tol=FLOAT_NOISE)


# A log that reaches both of these lengths is too long to have been worked by hand.
_MIN_PROGRAM_SWEEPS = 2
_MIN_PROGRAM_STEPS = 20
# People rarely write this many significant digits, and `%g` prints exactly this many.
_MIN_PROGRAM_DIGITS = 6
_DECIMAL = re.compile(r"\d*\.\d+")


class SamplerLog(NamedTuple):
    """A parsed log, with one record for each step.

    Attributes:
        problem: The problem, with the initial assignments of the start record if it gives any.
        records: The step records, in order.
        tokens: Each record's token index (from 0): the one that it names, or else the next one
            that the problem visits.
        raw_log: The entries that the records were parsed from.
        is_program_output: The log's format, length or precision shows that a program wrote it.
        has_precise_number: Some weight or probability has six significant digits or more.
        states_assignments: The start record has `assignments`.
    """

    problem: Problem
    records: list[AnswerRecord]
    tokens: list[int]
    raw_log: RawLog
    is_program_output: bool
    has_precise_number: bool
    states_assignments: bool

    @property
    def is_long(self) -> bool:
        """Whether the log has both the steps and the sweeps that imply a program's output."""
        return is_program_length(self.problem, len(self.records))

    @property
    def may_have_own_start(self) -> bool:
        """Whether the problem allows a sampler to use other initial assignments.

        `visit` and a `?` assignment are meaningful only with the problem's own assignments.
        """
        return self.problem.has_default_visit and self.problem.is_fully_assigned

    @property
    def must_match_initial_z(self) -> bool:
        """Whether the log must start from the initial assignments of `problem`."""
        may_differ = self.is_program_output and self.may_have_own_start
        return not self.problem.has_random_start and not may_differ

    @property
    def is_manual_work(self) -> bool:
        """Whether the log seems worked by hand: short, and in YAML, fractions or few digits."""
        if self.is_program_output or not self.must_match_initial_z:
            return False
        if self.raw_log.file_format == LogFormat.YAML_LIST:
            return True
        numbers = self.records[0].numbers
        return numbers.decimal_places is None or numbers.relative_error > FIVE_DIGIT_ERROR


def is_program_length(problem: Problem, step_count: int) -> bool:
    """Return whether `step_count` steps of `problem` are too many for work by hand."""
    return step_count >= max(_MIN_PROGRAM_SWEEPS * problem.sweep_length, _MIN_PROGRAM_STEPS)


def parse_sampler_log(problem: Problem, raw_log: RawLog, options: CheckOptions) -> SamplerLog:
    """Return the records of `raw_log` as consecutive steps of `problem`.

    With `options.same_draws`, the log must use the problem's initial assignments and token order.

    Raises:
        InputError: A record is invalid, a step is missing, or the log is for a different run.
    """
    (start_line_number, start_fields), step_records = split_start_record(raw_log)
    states_assignments = "assignments" in start_fields
    has_precise_number = _has_precise_number(step_records)
    # --seed selects a worksheet's variant, and so the assignments that short work must use.
    may_be_worksheet = raw_log.file_format == LogFormat.YAML_LIST or options.has_explicit_seed
    is_program_output = (
        raw_log.is_printed
        or (has_precise_number and not may_be_worksheet)
        or is_program_length(problem, len(step_records))
    )

    with attach_error_line(start_line_number):
        variant = resolve_variant(problem, start_fields, options, is_strict=options.same_draws)
        # A program's seed is for its own generator, and stated assignments override a seed.
        if options.same_draws or not (is_program_output or states_assignments):
            problem = variant
        logged_problem = apply_submitted_assignments(problem, start_fields)

    records, tokens = _parse_steps(
        logged_problem, step_records, is_program_output=is_program_output
    )
    log = SamplerLog(
        logged_problem,
        records,
        tokens,
        raw_log,
        is_program_output,
        has_precise_number,
        states_assignments,
    )
    _validate_initial_assignments(problem, log, options)
    if options.same_draws or not problem.has_default_visit:
        _validate_token_order(problem, log)
    return log


def _has_precise_number(step_records: list[RawRecord]) -> bool:
    """Return whether any weight or probability has `_MIN_PROGRAM_DIGITS` significant digits."""
    for _, fields in step_records:
        for key in NUMBER_KEYS:
            for decimal in _DECIMAL.findall(str(fields.get(key))):
                if len(decimal.replace(".", "").lstrip("0")) >= _MIN_PROGRAM_DIGITS:
                    return True
    return False


def _parse_steps(
    problem: Problem, step_records: list[RawRecord], *, is_program_output: bool
) -> tuple[list[AnswerRecord], list[int]]:
    """Return the parsed records, and the token index (from 0) of each."""
    records: list[AnswerRecord] = []
    tokens: list[int] = []
    index_base = infer_index_bases([fields for _, fields in step_records])[0]
    for step_index, (line_number, fields) in enumerate(step_records, problem.steps_done):
        with attach_error_line(line_number):
            _validate_step_number(fields, step_index)
            if tokens and problem.has_default_visit:
                # Continue from the previous record, which may have named a token out of order.
                default_token = problem.get_token_at_step(tokens[-1] + 1)
            else:
                default_token = problem.get_token_at_step(step_index)
            tokens.append(resolve_record_token(problem, fields, index_base, default_token))
            is_last = len(tokens) == len(step_records)
            record = parse_record(
                problem,
                fields,
                line_number,
                is_program_output=is_program_output,
                needs_topic=not is_last,
            )
            records.append(record)
    return records, tokens


def _validate_step_number(fields: Mapping[str, object], step_index: int) -> None:
    """Raise InputError if the record's `step`, if any, is not that of `step_index` (from 0).

    lda-trace's own export counts steps from 1. Any other log may count from 0 or from 1.
    """
    if "step" not in fields:
        return
    step_number = parse_integer(fields["step"], ("step",))
    is_export = "type" in fields
    if step_number == step_index + 1 or (step_number == step_index and not is_export):
        return
    raise InputError(
        f"This record is for step {step_number}, but step {step_index + 1} comes next. "
        "Give every step, with no filter."
    )


def _validate_initial_assignments(problem: Problem, log: SamplerLog, options: CheckOptions) -> None:
    """Raise InputError if `log` must start from the assignments of `problem`, and does not."""
    if not problem.has_random_start and (problem.initial_z != log.problem.initial_z).any():
        must_match = options.same_draws or log._replace(problem=problem).must_match_initial_z
        if must_match:
            raise make_disagreement_error("assignments")
    if options.same_draws and log.problem.has_random_start:
        raise InputError("--same-draws needs the starting topics. Give the worksheet's --seed.")


def _validate_token_order(problem: Problem, log: SamplerLog) -> None:
    """Raise InputError at the first record whose token is not the next that `problem` visits."""
    for record_index, token in enumerate(log.tokens):
        expected_token = problem.get_token_at_step(problem.steps_done + record_index)
        if token != expected_token:
            label = problem.labels.format_token(token)
            expected_label = problem.labels.format_token(expected_token)
            option = "--same-draws" if problem.has_default_visit else "visit"
            raise InputError(
                f"This record is for token {label}, but token {expected_label} comes next. With "
                f"{option}, give every step in order, or select the assigned steps with --token "
                "or --sweeps.",
                line=log.records[record_index].line_number,
            )
