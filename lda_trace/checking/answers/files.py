"""Read an answer file, detect its format, and split it into entries.

The formats are a YAML list, a JSON array, JSON Lines, and a sampler's printed output. Decimals stay
as text in all of them, because their digits show how precise they are.
"""

import json
import re
import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from lda_trace import limits
from lda_trace.checking.answers.printed import find_printed_steps, validate_printed_weights
from lda_trace.errors import InputError
from lda_trace.readers.filesystem import decode_stream, iter_lines, read_text
from lda_trace.readers.yaml_tree import QuotedString, YamlSequence, parse_yaml
from lda_trace.text_utils import pluralize_count, quote_value


class LogFormat(StrEnum):
    """The format that a log was read from. Each value is the phrase that a report displays."""

    RECORDS = "records"  # Python objects that were passed to `check`
    YAML_LIST = "a list"
    JSON_LINES = "JSON Lines"
    JSON_ARRAY = "a JSON array"
    PRINTED = "printed lines"  # a sampler's free-form output


class RawLog(NamedTuple):
    """The entries of one answer file, before their keys and numbers are validated.

    Attributes:
        entries: Pairs of a line number (from 1) and an entry, which should be a mapping.
        file_format: The format that the entries were read from.
        ignored_line_count: The number of nonblank lines that hold other output.
        possibly_damaged_lines: The numbers of the ignored lines that resemble a damaged step.
    """

    entries: Sequence[tuple[int, Any]]
    file_format: LogFormat = LogFormat.RECORDS
    ignored_line_count: int = 0
    possibly_damaged_lines: Sequence[int] = ()

    @property
    def is_printed(self) -> bool:
        """Whether the log is the unstructured output of print statements."""
        return self.file_format == LogFormat.PRINTED

    @property
    def is_json(self) -> bool:
        return self.file_format in (LogFormat.JSON_LINES, LogFormat.JSON_ARRAY)


# After any comments, the text starts with a list item that has a key, such as `- {weights:`.
_YAML_LIST_START = re.compile(
    r"""(?im)\A(?:\s*(?:#.*|---)\n)*\s*- +\{?\s*["'“‘„]?[a-z_]+(?:[ -]topic)?["'”’“]? *:"""
)
_JSON_ARRAY_START = re.compile(r"\s*\[\s*\{")
_JSON_RECORD_LINE = re.compile(r'(?im)^\s*\{.*"(?:weights|probabilities|new_topic|type)"\s*:')
_RECORD_KEY = re.compile(r'(?i)weights|probabilities|new_topic|"type"')
_DECIMAL_COMMA = re.compile(r"\b0,\d{3}")
_CURLY_QUOTES = "“”„‘’‚«»"
_YAML_RECORD_EXAMPLE = "`- {weights: [0.042, 0.037, 0.083], new_topic: 3}`"


def read_answer_file(
    path: Path | None, topic_count: int, max_bytes: int = limits.MAX_YAML_BYTES
) -> list[RawLog]:
    """Return each plausible parse of the file at `path`, the most probable first.

    Only printed output can have more than one, when several columns could hold the weights or the
    topic. If `path` is None, standard input is read.

    Raises:
        InputError: The file is too large, is malformed, or has no step.
    """
    text = read_text(path, max_bytes) if path else decode_stream(sys.stdin.buffer, max_bytes)
    _validate_log_length(text)

    has_yaml_suffix = path is not None and path.suffix.lower() in (".yaml", ".yml")
    if has_yaml_suffix or _YAML_LIST_START.match(text):
        return [_parse_yaml_list(text, LogFormat.YAML_LIST)]
    if _JSON_ARRAY_START.match(text):
        # JSON without tabs is valid YAML, and the YAML parser provides line numbers.
        return [_parse_yaml_list(text.expandtabs(), LogFormat.JSON_ARRAY)]
    if _JSON_RECORD_LINE.search(text):
        return [_parse_json_lines(text)]
    return _parse_printed_output(text, topic_count)


def _validate_log_length(text: str) -> None:
    """Raise InputError if `text` has more than `limits.MAX_LOG_LINES` lines or records.

    It only counts substrings, so a long log is rejected before any of it is parsed.
    """
    line_count = max(text.count("\n"), text.count("\r"))
    record_count = text.count("new_topic")  # a JSON array can be a single line
    for count, unit in (line_count, "lines"), (record_count, "records"):
        if count > limits.MAX_LOG_LINES:
            raise InputError(
                f"The log has {count:,} {unit}; the maximum is {limits.MAX_LOG_LINES:,}. Log fewer "
                f"sweeps, or check the first {limits.MAX_LOG_LINES:,} {unit}."
            )


def _parse_yaml_list(text: str, file_format: LogFormat) -> RawLog:
    """Return a log with an entry for each item of the YAML list `text`."""
    items = parse_yaml(text)
    if not isinstance(items, YamlSequence):
        raise InputError(
            f"Answers are a list with one record a step. Write each as {_YAML_RECORD_EXAMPLE}.",
            line=1,
        )
    entries = list(zip(items.line_numbers, map(_strip_curly_quotes, items), strict=True))
    return RawLog(entries, file_format)


def _strip_curly_quotes(node: object) -> object:
    """Return `node` without the curly quotes around its scalars, which YAML keeps as text."""
    if isinstance(node, dict):
        return {_strip_curly_quotes(key): _strip_curly_quotes(value) for key, value in node.items()}
    if isinstance(node, list):
        return [_strip_curly_quotes(item) for item in node]
    if isinstance(node, str) and not isinstance(node, QuotedString):
        return node.strip(_CURLY_QUOTES)
    return node


def _build_json_object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Return `pairs` as a dict, or raise ValueError if a key is repeated."""
    json_object = dict(pairs)
    if len(json_object) < len(pairs):
        raise ValueError("a key is given twice")
    return json_object


_JSON_DECODER = json.JSONDecoder(
    parse_float=str, parse_constant=str, object_pairs_hook=_build_json_object
)


def _parse_json_lines(text: str) -> RawLog:
    """Return a log with an entry for each JSON record in `text`, ignoring other output.

    Raises:
        InputError: A line resembles a record, but is not valid JSON.
    """
    entries = []
    ignored_line_count = 0
    for line_number, raw_line in enumerate(iter_lines(text), 1):
        line = raw_line.strip()
        if not line:
            continue
        has_record_key = bool(_RECORD_KEY.search(line))
        has_unmatched_brace = line.startswith("{") != line.endswith("}")
        may_be_record = has_unmatched_brace or (has_record_key and "{" in line)
        if not may_be_record:
            ignored_line_count += 1
            continue
        record_start = max(line.find("{"), 0)  # a progress message may precede the record
        try:
            entries.append((line_number, _JSON_DECODER.decode(line[record_start:])))
        except RecursionError:
            raise limits.make_nesting_error(line_number) from None
        except ValueError as error:
            if not has_record_key and not line.startswith('{"'):
                ignored_line_count += 1
                continue
            cause = getattr(error, "msg", error)
            raise InputError(
                f"{quote_value(line)} is a damaged JSON record ({cause}). Repair it, or log again.",
                line=line_number,
            ) from None
    return RawLog(entries, LogFormat.JSON_LINES, ignored_line_count)


def _parse_printed_output(text: str, topic_count: int) -> list[RawLog]:
    """Return each plausible parse of a sampler's output.

    Raises:
        InputError: `text` has no step. The message gives the most specific cause that is found.
    """
    candidates = find_printed_steps(iter_lines(text), topic_count)
    if candidates:
        return [
            RawLog(
                steps.entries,
                LogFormat.PRINTED,
                steps.ignored_line_count,
                steps.possibly_damaged_lines,
            )
            for steps in candidates
        ]
    if text.lstrip().startswith('{"'):
        return [_parse_json_lines(text)]  # it is meant as JSON, so the errors for JSON apply
    if _DECIMAL_COMMA.search(text):
        raise InputError("These numbers have decimal commas. Print them with a point.")
    validate_printed_weights(iter_lines(text), topic_count)
    raise InputError(
        f"There is no step to check: no line has {pluralize_count(topic_count, 'weight')} and a "
        f"topic. Write each step as {_YAML_RECORD_EXAMPLE}. In a sampler, add "
        "`print(list(p), new_topic)` after each draw, and use the problem's number of topics."
    )
