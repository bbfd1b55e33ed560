"""A run as JSON Lines: a start record, a record for each traced step, and an end record."""

import json
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import batched
from typing import Any

from lda_trace.model.problem import Problem
from lda_trace.model.state import ChainState
from lda_trace.readers.count_tables import COUNT_TABLE_KEYS
from lda_trace.readers.problem_config import serialize_problem
from lda_trace.readers.problem_fields import serialize_visit

SCHEMA_VERSION = 1  # the "format" field of the start record
_ROWS_PER_CHUNK = 16

# The output is ASCII, so that no word can send a control sequence to a terminal or break a line.
_encode_json = json.JSONEncoder(default=float, check_circular=False).encode
# Formatting a float is slow, and θ and φ repeat a few values many times.
_encode_float = lru_cache(maxsize=2**16)(float.__repr__)


def build_start_record(problem: Problem) -> dict[str, Any]:
    """Return the record that describes `problem`. Encode it with `encode_record_chunks`."""
    config = serialize_problem(problem)
    record: dict[str, Any] = {
        "type": "start",
        "format": SCHEMA_VERSION,
        "topics": problem.topics,
        "alpha": problem.alpha,
        "beta": config["beta"],
        "count_from": config["count_from"],
        "seed": config["seed"],
        "draw": config["draw"],
        "steps_done": config["steps_done"],
        "vocabulary": problem.vocabulary,
        "documents": problem.corpus.iter_documents(),
        "assignments": problem.labels.iter_assignment_rows(problem.initial_z),
    }
    if problem.corpus.document_names:
        record["names"] = problem.corpus.document_names
    if problem.topic_names:
        record["topic_names"] = problem.topic_names
    if not (problem.has_default_visit and problem.is_fully_assigned):
        record["visit"] = serialize_visit(problem)
    for key in (*COUNT_TABLE_KEYS, "vocabulary_size"):
        if key in config:
            record[key] = config[key]
    return record


def build_end_record(state: ChainState) -> dict[str, Any]:
    """Return the record of the final `state`. Encode it with `encode_record_chunks`."""
    return {
        "type": "end",
        "assignments": state.problem.labels.iter_assignment_rows(state.z),
        "log_joint": state.compute_log_joint(),
        "theta": state.iter_theta_rows(),
        "phi": state.iter_phi_rows(),
    }


def encode_record(record: Mapping[str, object]) -> str:
    """Return `record` as one line of JSON, with its newline."""
    return _encode_json(record) + "\n"


def encode_record_chunks(record: Mapping[str, object]) -> Iterator[str]:
    """Yield `record` as one line of JSON, in chunks.

    A value that is an iterator over rows becomes an array. It is encoded a few rows at a time, so
    that a large table is never in memory as a whole.
    """
    separator = "{"
    for key, value in record.items():
        yield f'{separator}"{key}": '
        if isinstance(value, Iterator):
            yield from _encode_rows(value)
        else:
            yield _encode_json(value)
        separator = ", "
    yield "}\n"


def _encode_rows(rows: Iterator[list[Any]]) -> Iterator[str]:
    """Yield a JSON array of `rows` in chunks. There must be at least one row."""
    separator = "["
    for batch in batched(rows, _ROWS_PER_CHUNK, strict=False):
        yield separator + ", ".join(map(_encode_row, batch))
        separator = ", "
    yield "]"


def _encode_row(row: list[Any]) -> str:
    """Return `row` as a JSON array, through the cache if it holds only floats."""
    if row and isinstance(row[0], float) and None not in row:
        return f"[{', '.join(map(_encode_float, row))}]"
    return _encode_json(row)
