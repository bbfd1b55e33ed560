"""Decide whether an existing file may be replaced without asking the user.

It may be replaced only if that loses nothing: its checksum footer must show that it is unedited,
and that it is an earlier version of the same output. Otherwise there is a conflict, which is
described by a clause that completes "This file ...".
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from lda_trace.errors import InputError
from lda_trace.model.problem import Problem
from lda_trace.readers.input_files import read_input, split_reading_options
from lda_trace.readers.problem_config import parse_problem
from lda_trace.readers.problem_fields import PROBLEM_FIELDS
from lda_trace.text_utils import join_items
from lda_trace.writers.atomic_write import is_same_file, is_stream, resolve_links
from lda_trace.writers.chain_id import ChainId
from lda_trace.writers.checksum_footer import compute_hash, read_footer_fields
from lda_trace.writers.mallet_state import get_stored_names

_NO_VALID_CHECKSUM = (
    "may hold your own work: it has been edited, or has no checksum from --export or --save"
)


class ExportKind(StrEnum):
    """What an export contains. One kind never replaces another without confirmation."""

    TRACE = "trace"
    WORKSHEET = "worksheet"
    EXPLANATION = "explanation"


def compute_input_id(problem: Problem, export_path: Path) -> str:
    """Return a hash that identifies the input file of an export.

    It covers the input's path relative to the export's directory, so it survives editing the
    input, and moving both files together. If the input is a pipe or a `Problem` made in Python,
    it covers the documents instead.
    """
    input_paths = problem.source.paths
    if not input_paths or not (input_paths[0].is_file() or input_paths[0].is_dir()):
        corpus = problem.corpus
        vocabulary = ascii(corpus.vocabulary).encode()
        return compute_hash([vocabulary, corpus.word_ids.data, corpus.document_offsets.data])
    input_path = resolve_links(input_paths[0])
    with suppress(ValueError):  # on Windows, there is no relative path to another drive
        input_path = input_path.relative_to(resolve_links(export_path).parent, walk_up=True)
    return compute_hash([os.fsencode(input_path.as_posix())])


def find_export_conflict(path: Path, new_fields: Mapping[str, str]) -> str | None:
    """Return why an export with the footer fields `new_fields` must not replace `path`, or None."""
    if not _has_stored_content(path):
        return None
    old_fields = read_footer_fields(path, verify_checksum=True)
    if old_fields is None:
        return _NO_VALID_CHECKSUM
    if "state" in old_fields:
        return "is a saved state"
    if not old_fields.keys() >= new_fields.keys():
        return "is an export from an earlier version, which did not record its kind or its input"
    if old_fields["input"] != new_fields["input"]:
        return "was exported from another input file"
    if old_fields["kind"] != new_fields["kind"]:
        return f"is the {old_fields['kind']} for this input, not the {new_fields['kind']}"
    if old_fields["format"] != new_fields["format"]:
        return f"has the format {old_fields['format']}, not {new_fields['format']}"
    if "choices" in old_fields:
        return "has topics that were chosen in step mode"
    return None


def find_save_conflict(
    path: Path, chain_id: ChainId, steps_done: int, chosen_topics: Mapping[int, int]
) -> str | None:
    """Return why a chain's state after `steps_done` steps must not replace `path`, or None.

    A state may replace the state that its run started from, or a state of the same chain that has
    no more steps. `chosen_topics` is as in `ChainId.compute_id`.
    """
    if not _has_stored_content(path):
        return None
    old_fields = read_footer_fields(path, verify_checksum=True)
    if old_fields is None:
        return _NO_VALID_CHECKSUM
    if "state" not in old_fields:
        return "is an export"
    if old_fields["state"] != chain_id.initial_state_hash:
        old_steps_done = int(old_fields["steps"])
        if old_fields["chain"] != chain_id.compute_id(old_steps_done, chosen_topics):
            return (
                "was saved from another chain, with other initial assignments, other settings "
                "or chosen topics"
            )
        if old_steps_done > steps_done:
            return f"holds this chain after {old_steps_done:,} steps, not {steps_done:,}"
    try:
        lost_metadata = _find_lost_metadata(chain_id.problem, path)
    except InputError:
        return "is a saved state that cannot be read for comparison"
    if lost_metadata:
        return f"has metadata that this save would drop or change: {join_items(lost_metadata)}"
    return None


def _has_stored_content(path: Path) -> bool:
    """Return whether `path` is a regular file that is not empty."""
    return not is_stream(path) and path.exists() and path.stat().st_size > 0


def _find_lost_metadata(problem: Problem, path: Path) -> list[str]:
    """Return the names of the metadata in the saved state `path` that `problem` does not match."""
    source = problem.source
    if source.paths and is_same_file(path, source.paths[0]):
        # Only explicit overrides differ from the input. `--topics K` also drops the topic names.
        if source.has_topic_names and not problem.topic_names:
            return ["topic names"]
        return []
    reading_options, _ = split_reading_options(path, {})
    saved_config, saved_source = read_input(path, reading_options, {})
    saved_metadata = _get_metadata(parse_problem(saved_config, {}, saved_source))
    new_metadata = _get_metadata(problem)
    if saved_source.is_mallet:
        new_metadata["document names"] = get_stored_names(problem.corpus)
        del saved_metadata["title"]  # it is the file's name, and is not stored
    return [name for name, value in saved_metadata.items() if value and value != new_metadata[name]]


def _get_metadata(problem: Problem) -> dict[str, object]:
    """Return the values that a save stores but the chain does not depend on. Defaults are falsy."""
    metadata: dict[str, object] = {}
    for spec in PROBLEM_FIELDS:
        if spec.is_metadata:
            value = spec.serialize_value(problem)
            metadata[spec.name] = None if value == spec.default else value
    metadata["topic names"] = problem.topic_names
    metadata["document names"] = problem.corpus.document_names
    return metadata
