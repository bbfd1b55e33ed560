"""Parse the entries of a log into records: the numbers, the new topic and the token of each step.

A record is a mapping such as `{token: A, weights: [0.042, 0.037, 0.083], new_topic: 3}`. Its keys
are documented in docs/checking.md.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from math import isfinite
from typing import Any, NamedTuple

from lda_trace.checking.answers.arithmetic import (
    evaluate_expression,
    is_expression,
    is_percentage,
    parse_term_candidates,
)
from lda_trace.checking.answers.files import RawLog
from lda_trace.checking.answers.precision import (
    SubmittedNumbers,
    count_decimal_places,
    parse_float,
    parse_submitted_numbers,
)
from lda_trace.errors import InputError, attach_error_line, suggest_name
from lda_trace.model.problem import Problem
from lda_trace.readers.count_tables import COUNT_TABLE_KEYS
from lda_trace.readers.labels import find_token, parse_topic, split_per_topic
from lda_trace.readers.values import is_number, parse_integer, split_number_list
from lda_trace.report.equation import TERM_SYMBOLS
from lda_trace.text_utils import pluralize_count, quote_value

NUMBER_KEYS = "weights", "probabilities"
# The fix for answers that number their topics differently. It names the option, because the key
# `count_from` would also change the meaning of the topics in the problem file.
COUNT_FROM_HINT = "--count-from {}"

# These keys are never reported as a misspelling of another.
_KNOWN_KEYS = (
    *NUMBER_KEYS,
    "new_topic",
    "u",
    "token",
    "old_topic",
    "doc_topic",
    "word_topic",
    "topic_total",
)
# The values of these keys stay lists, even if they have only one item.
_LIST_KEYS = (
    *NUMBER_KEYS,
    "documents",
    "vocabulary",
    "assignments",
    "visit",
    "questions",
    *COUNT_TABLE_KEYS,
)
_NON_FINITE_NAMES = "nan", "na", "inf", "infinity"
# A faulty sampler may log a small negative topic, such as -1. That is diagnosed, not rejected.
_MIN_LOGGED_TOPIC = -9
_JSON_RECORD_EXAMPLE = '{"weights": [0.042, 0.037, 0.083], "new_topic": 3}'

type RawRecord = tuple[int, dict[str, Any]]  # a line number (from 1), and unvalidated fields


class AnswerRecord(NamedTuple):
    """The submitted answer for one step.

    Attributes:
        line_number: The record's line in its file, from 1.
        numbers_by_key: Its "weights", its "probabilities", or both, in that order.
        new_topic: The topic that was drawn, from 0. A faulty sampler's may be out of range. It is
            None if it was omitted, as it may be in the last record.
        u: The uniform behind the draw, as the text of a decimal or a fraction, if it was given.
        is_chosen: The topic was chosen instead of drawn, so it is no evidence about the draws.
    """

    line_number: int
    numbers_by_key: dict[str, SubmittedNumbers]
    new_topic: int | None
    u: str | None = None
    is_chosen: bool = False

    @property
    def numbers(self) -> SubmittedNumbers:
        """The weights if the record has them, and otherwise the probabilities."""
        return next(iter(self.numbers_by_key.values()))

    def get_wrapped_topic(self, topic_count: int) -> int:
        """Return the topic whose counts the logged sampler incremented, or 0 if none was logged.

        An invalid topic wraps around, because index -1 is the last topic in Python.
        """
        return (self.new_topic or 0) % topic_count


def split_start_record(log: RawLog) -> tuple[RawRecord, list[RawRecord]]:
    """Return the start record of `log` and its step records, with normalized keys.

    Several start records are merged, and a missing one is `(0, {})`. End records are dropped.

    Raises:
        InputError: An entry is not a record, or `log` has no step or more than one run.
    """
    start_line_number = 0
    start_fields: dict[str, Any] = {}
    step_records: list[RawRecord] = []
    for line_number, entry in log.entries:
        with attach_error_line(line_number):
            fields = entry if log.is_printed else _normalize_fields(entry)
        if fields.get("type") == "start":
            if step_records:
                raise InputError(
                    "A second run starts here. Keep one run in a file.", line=line_number
                )
            start_line_number = line_number
            start_fields |= fields
        elif fields.get("type") != "end":
            step_records.append((line_number, fields))
    if not step_records:
        raise InputError(
            f"There is no step to check. Give one record a step, such as {_JSON_RECORD_EXAMPLE}."
        )
    return (start_line_number, start_fields), step_records


def _normalize_fields(entry: object) -> dict[str, object]:
    """Return the nonblank fields of `entry`, with keys in snake case."""
    if not isinstance(entry, Mapping):
        raise InputError(f"This is not a record. Remove it, or write it as {_JSON_RECORD_EXAMPLE}.")
    fields = dict(_normalize_field(str(key), value) for key, value in entry.items())
    if len(fields) < len(entry):
        raise InputError("A key is given twice in this record. Keep one.")
    return {
        key: _unpack_scalar(key, value) for key, value in fields.items() if not _is_blank(value)
    }


def _normalize_field(key: str, value: object) -> tuple[str, object]:
    """Return `key` in snake case, and its value.

    YAML parses `new_topic:3` and `new_topic = 3` in braces as a key with no value, so the value is
    split from such a key.
    """
    if _is_blank(value):
        key, _, value = key.replace("=", ":").partition(":")
        value = value.strip()
    return "_".join(key.lower().replace("-", " ").split()), value


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and value in ("", "~", "null"))


def _unpack_scalar(key: str, value: object) -> object:
    """Return 3 for `[3]`, which is how R's jsonlite writes a scalar, unless `key` takes a list."""
    if key not in _LIST_KEYS and isinstance(value, list) and len(value) == 1:
        return value[0]
    return value


def infer_index_bases(step_fields: Sequence[Mapping[str, object]]) -> tuple[int, ...]:
    """Return the numbers that `doc` and `position` may count from, the more probable first."""
    is_export = "type" in step_fields[0]  # lda-trace's own JSON counts from 0
    index_texts = {
        str(fields[key])
        for fields in step_fields
        if _has_token_position(fields)
        for key in ("doc", "position")
    }
    if is_export or not index_texts or "0" in index_texts:
        return (0,)
    return (1, 0)


def _has_token_position(fields: Mapping[str, object]) -> bool:
    return "doc" in fields and "position" in fields


def resolve_record_token(
    problem: Problem, fields: Mapping[str, object], index_base: int, default_token: int
) -> int:
    """Return the index (from 0) of the token that `token`, or `doc` and `position`, identify.

    Args:
        index_base: The number that `doc` and `position` count from.
        default_token: The result if `fields` identify no token. It may be -1.

    Raises:
        InputError: The problem has no such token.
    """
    if "token" in fields:
        # Comparing with one label is faster than parsing the label.
        if default_token >= 0 and fields["token"] == problem.labels.format_token(default_token):
            return default_token
        return find_token(problem.labels, str(fields["token"]))
    if not _has_token_position(fields):
        return default_token
    doc = parse_integer(fields["doc"], ("doc",))
    position = parse_integer(fields["position"], ("position",))
    with suppress(IndexError):
        document_index = range(problem.corpus.document_count)[doc - index_base]
        return problem.corpus.get_token_range(document_index)[position - index_base]
    raise InputError(f"The problem has no token at doc {doc}, position {position}. Correct it.")


def parse_record(
    problem: Problem,
    fields: Mapping[str, object],
    line_number: int,
    *,
    is_program_output: bool,
    needs_topic: bool,
) -> AnswerRecord:
    """Return the numbers, the new topic and the u of a step record.

    Args:
        is_program_output: A program wrote the record. A NaN or an invalid topic is then kept as
            a symptom to diagnose. In work by hand, it is a typo and is rejected.
        needs_topic: `new_topic` is required.

    Raises:
        InputError: A field is missing or invalid.
    """
    parse_numbers = _parse_logged_numbers if is_program_output else _parse_manual_numbers
    numbers_by_key = {
        key: parse_numbers(problem, fields[key], key) for key in NUMBER_KEYS if key in fields
    }
    if not numbers_by_key:
        _check_misspelled_key("weights", fields)
        raise InputError(
            "This record has no weights. Give a weight or a probability for each topic."
        )
    if "new_topic" not in fields:
        _check_misspelled_key("new_topic", fields)
        if needs_topic:
            raise InputError("This record has no new_topic. Give the topic that was drawn.")
    if not is_program_output:
        _validate_terms(problem, fields)

    new_topic = None
    if "new_topic" in fields:
        allows_invalid = is_program_output or problem.has_random_start
        new_topic = _parse_new_topic(problem, fields["new_topic"], allows_invalid=allows_invalid)
    u = _parse_uniform(fields["u"]) if "u" in fields else None
    is_chosen = str(fields.get("chosen")).lower() == "true"
    return AnswerRecord(line_number, numbers_by_key, new_topic, u, is_chosen)


def _check_misspelled_key(missing_key: str, fields: Mapping[str, object]) -> None:
    """Raise InputError if an unknown key of `fields` resembles `missing_key`."""
    misspelled_key = suggest_name(missing_key, fields.keys() - _KNOWN_KEYS)
    if misspelled_key:
        raise InputError(
            f"This record has no {missing_key}. Is {quote_value(misspelled_key)} meant?"
        )


def _validate_terms(problem: Problem, fields: Mapping[str, object]) -> None:
    """Raise InputError if a count or a sum of priors in `fields` is neither blank nor a number."""
    for key in TERM_SYMBOLS:
        for entry in split_entries(problem, fields.get(key, []), key):
            has_text = isinstance(entry, str) and not _is_blank(entry)
            if has_text and not parse_term_candidates(entry, (key,)):
                raise InputError(f"{key} needs a number, not {quote_value(entry)}. Correct it.")


def _parse_new_topic(problem: Problem, value: object, *, allows_invalid: bool) -> int:
    """Return the topic (from 0) that `value` names. `allows_invalid` admits one out of range."""
    if allows_invalid and is_number(str(value)):
        return parse_integer(value, ("new_topic",), _MIN_LOGGED_TOPIC) - problem.count_from
    return parse_topic(value, ("new_topic",), problem.labels, COUNT_FROM_HINT)


def _parse_uniform(value: object) -> str:
    """Return `value` as the text of a decimal or a fraction from 0 to 1."""
    u = evaluate_expression(value, ("u",))
    if not 0 <= parse_float(u) <= 1:
        raise InputError(f"u is {u}. Give it from 0 to 1, before it is scaled by the total.")
    return u


def _parse_logged_numbers(problem: Problem, value: object, key: str) -> SubmittedNumbers:
    """Return a program's weights or probabilities, which may be NaN, infinite or all zero."""
    entries = split_per_topic(_convert_numbered_mapping(value, key), (key,), problem.labels)
    texts = [_evaluate_logged_entry(entry, key) for entry in entries]
    return _parse_number_texts(texts, entries, key)


def _evaluate_logged_entry(entry: object, key: str) -> str:
    """Return `entry` as the text of a decimal, a fraction, NaN or infinity."""
    try:
        return evaluate_expression(entry, (key,))
    except InputError:
        if str(entry).lstrip("+-").lower() in _NON_FINITE_NAMES:
            return str(entry)
        raise


def _parse_manual_numbers(problem: Problem, value: object, key: str) -> SubmittedNumbers:
    """Return weights or probabilities that a person typed. They must be finite and not all zero."""
    entries = split_entries(problem, _convert_numbered_mapping(value, key), key)
    entries = split_per_topic(entries, (key,), problem.labels)  # validates the length
    texts = [evaluate_expression(entry, (key,)) for entry in entries]
    numbers = _parse_number_texts(_convert_implied_percentages(texts, entries), entries, key)
    if not isfinite(sum(numbers.values)):
        raise _make_overflow_error(key)
    if not any(numbers.values):
        raise InputError(f"Every number in {key} is zero. Give more digits.")
    return numbers


def _convert_numbered_mapping(value: object, key: str) -> object:
    """Return a mapping such as `{2: 0.7, 1: 0.2}` as a list in key order, and other values as is.

    The keys may therefore count from 0 or from 1.
    """
    if isinstance(value, Mapping) and all(str(topic).isdigit() for topic in value):
        topics = sorted(value, key=lambda topic: parse_integer(topic, (key,)))
        return [value[topic] for topic in topics]
    return value


def split_entries(problem: Problem, value: object, key: str) -> list[object]:
    """Return the entries of a list, a mapping by topic, or a string such as `39,9 %; 60,1 %`.

    Raises:
        InputError: There are more entries than topics, perhaps from a comma within a number.
    """
    topic_count = problem.topics
    if isinstance(value, Mapping):
        return split_per_topic(value, (key,), problem.labels)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, str):
        parts = re.split(r";|,\s", value)
        if len(parts) == topic_count:
            return [part.strip() for part in parts]
    entries = split_number_list(value, (key,))
    if len(entries) > topic_count and any(str(entry).isdigit() for entry in entries):
        raise InputError(
            f"{key} has {len(entries):,} numbers for {pluralize_count(topic_count, 'topic')}. "
            "Give one for each topic. A decimal comma splits a number in two: write 0.5, not 0,5, "
            "and 1950, not 1,950."
        )
    return entries


def _convert_implied_percentages(texts: list[str], entries: list[object]) -> list[str]:
    """Return `texts`, with each decimal above 1 divided by 100 if any entry is a percentage.

    In `[48.1, 51.9%]`, the one percent sign applies to both numbers.
    """
    if not any(map(is_percentage, entries)):
        return texts
    converted_texts = []
    for text, entry in zip(texts, entries, strict=True):
        if not is_percentage(entry) and "/" not in text and float(text) > 1:
            text = str(Decimal(text).scaleb(-2))
        converted_texts.append(text)
    return converted_texts


def _parse_number_texts(texts: list[str], entries: list[object], key: str) -> SubmittedNumbers:
    """Return the values and intervals of `texts`, which are the results of evaluating `entries`."""
    try:
        return parse_submitted_numbers(*_round_expression_results(texts, entries))
    except OverflowError:
        raise _make_overflow_error(key) from None


def _make_overflow_error(key: str) -> InputError:
    return InputError(f"{key} holds a number that is too large. Scale them down.")


def _round_expression_results(texts: list[str], entries: list[object]) -> list[str]:
    """Return `texts`, with the results of expressions rounded like the plain decimals among them.

    `0.5/4.5` evaluates to nine digits. In `[0.5/4.5, 0.042]`, that must not imply that 0.042 is
    correct to nine digits too.
    """
    result_texts = {
        text
        for text, entry in zip(texts, entries, strict=True)
        if "." in text and text != str(entry) and is_expression(entry)
    }
    if not result_texts:
        return texts
    plain_decimals = [text for text in texts if "." in text and text not in result_texts]
    decimal_places = max(map(count_decimal_places, plain_decimals), default=0)
    if decimal_places <= 0:
        return texts
    return [f"{float(text):.{decimal_places}f}" if text in result_texts else text for text in texts]
