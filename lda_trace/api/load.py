"""`load`: read a `Problem` from a file."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from lda_trace.errors import InputError, attach_error_path
from lda_trace.model.problem import Problem
from lda_trace.readers.input_files import read_input, split_reading_options
from lda_trace.readers.problem_config import parse_problem
from lda_trace.readers.values import is_list
from lda_trace.writers.chain_id import has_changed_visit, restore_steps_done
from lda_trace.writers.checksum_footer import read_footer_fields

type PathName = str | PathLike[str]


def load(path: PathName, **keywords: Any) -> Problem:
    """Read a problem from a problem file, a saved state or a corpus.

    Args:
        path: A YAML problem file, a MALLET state, or a corpus: text, a directory of texts, CSV,
            TSV, LDA-C or UCI.
        **keywords: Options for reading a corpus, as on the command line: `read_as`,
            `text_column`, `name_column`, `vocabulary`, `stopwords`, `drop_top` and `min_count`.
            `vocabulary` and `stopwords` are each a path or a list of words. Any other keyword
            overrides a key of the problem (see `Problem`), and a corpus needs `topics`. A keyword
            whose value is None is ignored.

    Returns:
        The problem. That of a saved state continues the saved chain.

    Raises:
        InputError: The file cannot be read, or a key or a keyword is invalid.
    """
    if not isinstance(path, str | PathLike):
        raise InputError(
            f"Expected a path or a Problem, not a value of type {type(path).__name__}. "
            "For documents, use Problem(documents, topics)."
        )
    path = Path(path)
    with attach_error_path(path):
        reading_options, overrides = split_reading_options(path, _drop_none_values(keywords))
        file_config, source = read_input(path, reading_options, overrides)
        footer_fields = read_footer_fields(path) if path.is_file() else None
        source = replace(
            source,
            footer_metadata=footer_fields or {},
            has_topic_names=is_list(file_config.get("topics")),
        )

    # A MALLET state has no field for the seed or the step count, so --save puts them in the footer.
    is_resumable_mallet_state = source.is_mallet and "seed" in source.footer_metadata
    if is_resumable_mallet_state:
        file_config["seed"] = source.footer_metadata["seed"]
    try:
        problem = parse_problem(file_config, overrides, source)
        if is_resumable_mallet_state and "steps_done" not in overrides:
            problem = restore_steps_done(problem)
    except InputError as error:
        if not _is_argument_error(error, overrides):
            error.file = path
            error.line = file_config.find_line(error.key)
        raise

    if has_changed_visit(problem):
        # The saved step count refers to other tokens, so a new chain starts from this state.
        return problem.resume_from(problem.initial_z, 0)
    return problem


def resolve_problem(problem: Problem | PathName, overrides: Mapping[str, object]) -> Problem:
    """Return `problem`, loaded if it is a path, with the `overrides` that are not None applied."""
    if isinstance(problem, Problem):
        return problem.replace(**_drop_none_values(overrides))
    return load(problem, **overrides)


def _is_argument_error(error: InputError, overrides: Mapping[str, object]) -> bool:
    """Return whether `error` is about an argument of `load` or a CLI option, not the file."""
    key = str(error.key[0]) if error.key else ""
    return key in overrides or key.startswith("--")


def _drop_none_values(keywords: Mapping[str, object]) -> dict[str, Any]:
    return {name: value for name, value in keywords.items() if value is not None}
