"""Convert a config, which is an unvalidated mapping of problem keys, to a `Problem` and back.

A problem is parsed from two layers: the file's config, and the overrides that come from
command-line options or Python keywords. Each layer refers to topics in its own way. If a file says
`assignments: [[1, 2]]` and the user adds `--count-from 0`, the tokens keep their topics, which are
then displayed as 0 and 1.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lda_trace import limits
from lda_trace.errors import InputError, KeyPath
from lda_trace.model.corpus import TokenArray, TopicArray
from lda_trace.model.labels import Labels
from lda_trace.model.problem import Problem, SourceInfo
from lda_trace.readers.count_tables import (
    COUNT_TABLE_KEYS,
    WORD_TOPIC_KEY,
    check_word_counts_known,
    has_count_tables,
    index_rows_by_word,
    parse_background_counts,
    transpose_if_topic_rows,
)
from lda_trace.readers.field_parsers import (
    attach_document_names,
    parse_alpha,
    parse_assignments,
    parse_corpus,
    parse_draw,
    parse_topics,
    parse_vocabulary_size,
)
from lda_trace.readers.labels import UNASSIGNED_LABEL, parse_visit
from lda_trace.readers.problem_fields import (
    OPTION_KEYS,
    PROBLEM_DEFAULTS,
    PROBLEM_FIELDS,
    validate_key_names,
)
from lda_trace.readers.values import parse_boolean, parse_integer


def parse_problem(
    file_config: Mapping[str, object], overrides: Mapping[str, object], source: SourceInfo
) -> Problem:
    """Return the problem that `file_config` describes, with `overrides` replacing its keys.

    An overridden value of `file_config` need not be valid, except for the `visit` of a saved state:
    if `overrides` changes that and omits `steps_done`, a new chain begins at step 0.

    Raises:
        InputError: A key is unknown or missing, or a value is invalid.
    """
    config = _LayeredConfig(file_config, overrides)
    validate_key_names(config.values)
    labels = _parse_labels(config)
    vocabulary_size = parse_vocabulary_size(*config.get_entry("vocabulary_size"), labels.corpus)
    draw = parse_draw(config.values["draw"], config.select_labels(labels, "draw"))
    steps_done = _parse_steps_done(config, max_steps=draw.list_length or limits.MAX_STEPS)
    initial_z, needs_random_start = _parse_initial_z(
        config, config.select_labels(labels, "assignments")
    )

    visit = parse_visit(
        *config.get_entry("visit"), config.select_labels(labels, "visit"), initial_z
    )
    if steps_done and _is_new_chain(config, labels, visit, initial_z):
        steps_done = 0

    table_labels = config.select_labels(labels, *COUNT_TABLE_KEYS)
    background_counts = parse_background_counts(
        config.values, initial_z, table_labels, vocabulary_size
    )
    check_word_counts_known(background_counts, visit, table_labels)

    problem = Problem.from_fields(
        corpus=labels.corpus,
        vocabulary_size=vocabulary_size,
        topics=len(labels.topic_numbers),
        topic_names=labels.topic_names,
        count_from=labels.topic_numbers.start,
        alpha=parse_alpha(*config.get_entry("alpha"), config.select_labels(labels, "alpha")),
        initial_z=initial_z,
        has_random_start=False,
        background_counts=background_counts,
        visit=visit,
        draw=draw,
        steps_done=steps_done,
        source=source,
        **_parse_simple_keys(config),
    )
    if needs_random_start:
        return problem.copy_with_seed(problem.seed, random_start=True)
    return problem


def serialize_problem(problem: Problem) -> dict[str, Any]:
    """Return a config that `parse_problem` converts back to `problem`.

    `documents` is a `Corpus` and `assignments` is a flat array, because lists would be slow to
    build for a large corpus.
    """
    config = {}
    for spec in PROBLEM_FIELDS:
        value = spec.serialize_value(problem)
        if value is not None:
            config[spec.name] = value
    return config


def apply_overrides(problem: Problem, overrides: Mapping[str, object]) -> Problem:
    """Return a validated copy of `problem` in which `overrides` replace its keys."""
    config = serialize_problem(problem)
    if "documents" in overrides and not problem.has_random_start:
        # Use one row for each document, so that each is checked against its new document's length.
        config["assignments"] = list(problem.labels.iter_assignment_rows(problem.initial_z))
    return parse_problem(config, overrides, problem.source)


class _LayeredConfig:
    """A file's config together with the overrides of its keys.

    Attributes:
        file_config: The keys of the file.
        overrides: The keys from options or keywords.
        values: The effective value of each key: its override, the file's value, or its default.
    """

    def __init__(self, file_config: Mapping[str, object], overrides: Mapping[str, object]) -> None:
        self.file_config = file_config
        self.overrides = overrides
        self.values = {**PROBLEM_DEFAULTS, **file_config, **overrides}

    def get_entry(self, name: str) -> tuple[object, KeyPath]:
        """Return the value of the key `name`, and the key path that errors report for it."""
        if name in self.overrides and name in OPTION_KEYS:
            return self.values[name], (f"--{name.replace('_', '-')}",)
        return self.values[name], (name,)

    def parse_file_count_from(self) -> int:
        """Return the file's `count_from`, ignoring any override."""
        value = self.file_config.get("count_from", PROBLEM_DEFAULTS["count_from"])
        return parse_integer(value, ("count_from",), 0, 1)

    def select_labels(self, labels: Labels, *names: str) -> Labels:
        """Return the final `labels` if any key in `names` is overridden, or else the file's."""
        if any(name in self.overrides for name in names):
            return labels
        return self.build_file_labels(labels)

    def build_file_labels(self, labels: Labels) -> Labels:
        """Return the final `labels` with the file's own topic numbers and names."""
        count_from = self.parse_file_count_from()
        topic_numbers = range(count_from, count_from + len(labels.topic_numbers))
        topic_names = labels.topic_names
        if "topics" in self.overrides:
            topic_names = self._parse_file_topic_names(topic_numbers)
        return Labels(labels.corpus, topic_numbers, topic_names)

    def _parse_file_topic_names(self, topic_numbers: range) -> tuple[str, ...]:
        """Return the file's topic names, truncated or padded with numbers to fit, or ()."""
        try:
            _, names = parse_topics(
                self.file_config.get("topics"), ("topics",), topic_numbers.start
            )
        except InputError:  # the key is overridden, so it may be missing or invalid
            return ()
        if not names:
            return ()
        padding = map(str, topic_numbers[len(names) :])
        return (*names[: len(topic_numbers)], *padding)


def _parse_labels(config: _LayeredConfig) -> Labels:
    """Return the corpus and the final topic numbers and names, to which the other keys refer.

    This also transposes `word_topic_counts` in `config.values` if it has a row for each topic,
    because the vocabulary includes the words of that table.
    """
    count_from = parse_integer(*config.get_entry("count_from"), 0, 1)
    first_number = count_from if "topics" in config.overrides else config.parse_file_count_from()
    topic_count, topic_names = parse_topics(*config.get_entry("topics"), first_number)

    topic_labels = {name.casefold() for name in topic_names}
    topic_labels.update(str(first_number + k) for k in range(topic_count))
    word_table = transpose_if_topic_rows(config.values[WORD_TOPIC_KEY], topic_labels)
    config.values[WORD_TOPIC_KEY] = word_table

    if "documents" in config.overrides:  # the file's vocabulary describes the old documents
        vocabulary = config.overrides.get("vocabulary")
    else:
        vocabulary = config.values["vocabulary"]
    corpus = parse_corpus(config.values["documents"], vocabulary, index_rows_by_word(word_table))
    corpus = attach_document_names(corpus, config.values["names"])
    limits.check_table_size(corpus.document_count + len(corpus.vocabulary), topic_count)
    return Labels(corpus, range(count_from, count_from + topic_count), topic_names)


def _parse_steps_done(config: _LayeredConfig, max_steps: int) -> int:
    """Return `steps_done`, from 0 to `max_steps`. Above 0, it requires `assignments`."""
    steps_done = parse_integer(*config.get_entry("steps_done"), 0, max_steps)
    if steps_done and config.values["assignments"] is None:
        raise InputError(
            f"steps_done is {steps_done:,}, so the problem needs assignments for the state after "
            "those steps. Add assignments, or remove steps_done.",
            ("steps_done",),
        )
    return steps_done


def _parse_initial_z(config: _LayeredConfig, labels: Labels) -> tuple[TopicArray, bool]:
    """Return the parsed `assignments`, and whether random initial topics are to replace them.

    They are parsed even for a random start, because it leaves each "?" unassigned, and because
    count tables include the assigned tokens.
    """
    assignments = config.values["assignments"]
    has_tables = has_count_tables(config.values)
    if "assignments" in config.overrides and "random_start" not in config.overrides:
        random_start = False  # overriding the assignments cancels the file's random_start
    else:
        random_start = parse_boolean(*config.get_entry("random_start"))

    if assignments is None:
        # With count tables, the documents are new ones and stay unassigned.
        return parse_assignments(UNASSIGNED_LABEL, labels), random_start or not has_tables
    try:
        return parse_assignments(assignments, labels), random_start
    except InputError:
        if has_tables or not random_start:
            raise
        return parse_assignments(UNASSIGNED_LABEL, labels), True


def _is_new_chain(
    config: _LayeredConfig, labels: Labels, visit: TokenArray, initial_z: TopicArray
) -> bool:
    """Return whether an override changes `visit`, so that the file's `steps_done` is obsolete."""
    if "visit" not in config.overrides or "steps_done" in config.overrides:
        return False
    file_visit = parse_visit(
        config.file_config.get("visit"), ("visit",), config.build_file_labels(labels), initial_z
    )
    return not np.array_equal(visit, file_visit)


def _parse_simple_keys(config: _LayeredConfig) -> dict[str, object]:
    """Return the `Problem` fields of the keys that have a parser in `PROBLEM_FIELDS`."""
    return {
        spec.name: spec.parse_value(*config.get_entry(spec.name))
        for spec in PROBLEM_FIELDS
        if spec.parse is not None
    }
