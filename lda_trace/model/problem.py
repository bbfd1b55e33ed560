"""A problem: a corpus, the priors, the initial assignments, and how the chain visits and draws."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from lda_trace.kernel.scalar import NO_TOPIC
from lda_trace.kernel.workspace import allocate_aligned
from lda_trace.model.corpus import Corpus, CountArray, TokenArray, TopicArray, count_by_topic
from lda_trace.model.draws import DrawSpec, draw_initial_topics
from lda_trace.model.labels import Labels
from lda_trace.model.notation import Notation
from lda_trace.sampler import Priors
from lda_trace.text_utils import pluralize_count
lazy from lda_trace.readers.problem_config import apply_overrides, parse_problem

# This is the only import from a higher layer. The public `Problem(...)` and `replace` take the keys
# of a problem file, so they need its parser, and the parser imports this module to build a Problem.
# The import is lazy, which breaks that cycle.


class BackgroundCounts(NamedTuple):
    """The counts of tokens that a problem's tables include, but its documents do not list.

    Those tokens are never resampled. Each table may cover only some of them.

    Attributes:
        doc_topic: Their n_dk, shape (D, K), or None if every document is listed in full.
        word_topic: Their n_kw, shape (V, K).
        topic_total: Their n_k, shape (K,).
        has_other_words: Whether there are words for which `word_topic_counts` has no row.
        unknown_word_ids: Those of the other words that are in the vocabulary.
    """

    doc_topic: CountArray | None
    word_topic: CountArray
    topic_total: CountArray
    has_other_words: bool
    unknown_word_ids: tuple[int, ...] = ()

    @property
    def is_partial(self) -> bool:
        """Whether the problem lists only a part of a document, or of the vocabulary."""
        return self.has_other_words or self.doc_topic is not None


@dataclass(frozen=True)
class SourceInfo:
    """Where a problem was read from, and how.

    Attributes:
        paths: The input files.
        notes: Sentences for the page's header about what the reader left out.
        is_text: Whether the input was text that had to be tokenized.
        is_mallet: Whether it was a MALLET state, whose word IDs a saved state must then keep.
        has_dropped_words: Whether words were filtered out of the documents.
        has_topic_names: Whether the file named its topics, before any override.
        has_new_document: Whether `--new` added the last document.
        footer_metadata: What the footer of a saved state records about its chain.
    """

    paths: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()
    is_text: bool = False
    is_mallet: bool = False
    has_dropped_words: bool = False
    has_topic_names: bool = False
    has_new_document: bool = False
    footer_metadata: Mapping[str, str] = field(default_factory=dict)


class View(StrEnum):
    """How a page displays the state."""

    LISTS = "lists"  # the words of each topic
    TABLES = "tables"  # tables of counts


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Problem:
    """An immutable LDA problem, built from the keys of a problem file.

    For example, `Problem(["a b", "a c"], topics=2, alpha="1/3", assignments=[[1, 1], [2, 2]])`.
    In the arguments, topics are numbered from `count_from`. A prior may be a number or a string.
    docs/problem-file.md describes each key in full.

    Args:
        documents: The documents. Each is a string, which is split at whitespace, or a list of
            words.
        topics: The number of topics, K, or a list of their names.
        alpha: The prior of one topic in a document, or a list of K. Default 0.1.
        beta: The prior of one word in a topic. Default 0.01.
        assignments: The initial topics, one row for each document; "?" is no topic yet. By
            default they are random, or all "?" if there is a count table.
        random_start: If true, ignore `assignments` and draw them from `seed`.
        visit: The tokens that a sweep resamples, in order, such as "A C-E". By default they are
            the tokens with "?", or all tokens if there are none.
        vocabulary: The words, in order, including any unused ones. By default they are in order of
            first appearance.
        names: A name for each document.
        count_from: The first number of topics, documents and positions: 0, or 1 (the default).
        draw: "sample" (the default), "argmax", {"uniforms": [...]} or {"topics": [...]}.
        seed: The seed of the random numbers. Default 0.
        steps_done: The number of steps already taken, for resuming a chain. Default 0.
        word_topic_counts: n_kw of a larger corpus, as {word: [a count for each topic]}.
        topic_totals: n_k, if `word_topic_counts` covers only some words.
        vocabulary_size: V, if the problem does not name every word.
        doc_topic_counts: n_dk, if a document is listed only in part.
        title: The heading of the trace.
        author: A line of text that accompanies the title.
        view: "lists" or "tables": how pages display the state.
        notation: The name of a preset, or a mapping of symbols. Default "slides".

    Raises:
        InputError: A key is unknown, a value is invalid, or two values contradict each other.

    Attributes:
        corpus: The documents and the vocabulary. Here, and in all fields, indexes count from 0.
        vocabulary_size: V, which may include words that the problem does not name.
        topics: K.
        topic_names: The name of each topic, or empty.
        alpha: α_k for each topic.
        beta: β.
        initial_z: The topic of each token before the next step, or NO_TOPIC; shape (N,).
        has_random_start: Whether `initial_z` was drawn from `seed`.
        background_counts: The counts of tokens that only the tables include, or None.
        visit: The tokens that a sweep resamples, in order.
        draw: How each new topic is selected.
        seed: The seed of the random numbers.
        steps_done: The number of steps of the chain that led to `initial_z`.
        count_from: The first number in labels, 0 or 1.
        title: The heading of the trace.
        author: The line that accompanies the title.
        view: The requested view, or None to choose one that suits the problem.
        notation: The symbols of the sampling equation.
        source: Where the problem was read from.
    """

    corpus: Corpus
    vocabulary_size: int
    topics: int
    topic_names: tuple[str, ...]
    alpha: tuple[Fraction, ...]
    beta: Fraction
    initial_z: TopicArray
    has_random_start: bool
    background_counts: BackgroundCounts | None
    visit: TokenArray
    draw: DrawSpec
    seed: int
    steps_done: int
    count_from: int
    title: str
    author: str
    view: View | None
    notation: Notation
    source: SourceInfo

    # The public interface

    def __init__(self, documents: object, topics: object, **keys: object) -> None:
        raw_config = {"documents": documents, "topics": topics, **keys}
        parsed_problem = parse_problem(raw_config, {}, SourceInfo())
        self._set_fields(parsed_problem._get_fields())

    def replace(self, **changes: object) -> Problem:
        """Return a copy with other values for some keys, such as `problem.replace(beta=0.5)`.

        Args:
            **changes: Any arguments of `Problem`. A new `count_from` renumbers the assignments and
                keeps the state. New `documents` bring their own vocabulary.

        Raises:
            InputError: A key is unknown, or the changed problem is invalid.
        """
        return apply_overrides(self, changes) if changes else self

    @property
    def documents(self) -> list[list[str]]:
        """The words of each document."""
        return list(self.corpus.iter_documents())

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """The words that the problem names."""
        return self.corpus.vocabulary

    @property
    def assignments(self) -> list[list[int | None]]:
        """The initial topics of each document, numbered from `count_from`, with None for "?"."""
        return list(self.labels.iter_assignment_rows(self.initial_z))

    def __repr__(self) -> str:
        token_count = pluralize_count(len(self.corpus), "token")
        return f"<Problem {self.title!r}: {token_count}, K = {self.topics}>"

    # Derived values

    @cached_property
    def labels(self) -> Labels:
        topic_numbers = range(self.count_from, self.count_from + self.topics)
        return Labels(self.corpus, topic_numbers, self.topic_names)

    @cached_property
    def priors(self) -> Priors[Fraction]:
        """The priors as exact fractions."""
        alpha_sum = sum(self.alpha, Fraction(0))
        return Priors(self.alpha, alpha_sum, self.beta, self.vocabulary_size * self.beta)

    @cached_property
    def float_priors(self) -> Priors[float]:
        alpha, alpha_sum, beta, v_beta = self.priors
        return Priors(tuple(map(float, alpha)), float(alpha_sum), float(beta), float(v_beta))

    @cached_property
    def has_symmetric_alpha(self) -> bool:
        """Whether all topics have the same α."""
        return len(set(self.alpha)) == 1

    @cached_property
    def known_word_ids(self) -> list[int]:
        """The IDs of the words whose counts the problem determines."""
        unknown_ids = set(self.background_counts.unknown_word_ids if self.background_counts else ())
        return [word_id for word_id in range(len(self.vocabulary)) if word_id not in unknown_ids]

    @cached_property
    def is_fully_assigned(self) -> bool:
        """Whether every token has an initial topic."""
        return bool(self.initial_z.max() != NO_TOPIC)

    @property
    def uses_table_view(self) -> bool:
        """Whether pages display the state as tables of counts, and not as lists of words."""
        if self.background_counts and self.background_counts.doc_topic is not None:
            return True  # lists of words cannot display the n_dk of a partly listed document
        if self.view:
            return self.view == View.TABLES
        return self.background_counts is not None

    def compute_counts(self, z: TopicArray) -> tuple[CountArray, CountArray, CountArray]:
        """Return n_dk (D, K), n_kw (V, K) and n_k (K,) for the topics `z`.

        They include the background counts. A word whose counts are unknown has a row of zeros.
        """
        corpus = self.corpus
        doc_topic = count_by_topic(corpus.doc_ids, z, (corpus.document_count, self.topics))
        word_topic = count_by_topic(corpus.word_ids, z, (len(self.vocabulary), self.topics))
        topic_total = word_topic.sum(axis=0, out=allocate_aligned(self.topics))
        background_counts = self.background_counts
        if background_counts:
            if background_counts.doc_topic is not None:
                doc_topic += background_counts.doc_topic
            word_topic += background_counts.word_topic
            word_topic[list(background_counts.unknown_word_ids)] = 0
            topic_total += background_counts.topic_total
        return doc_topic, word_topic, topic_total

    # Sweeps

    @property
    def sweep_length(self) -> int:
        """The number of steps in one sweep."""
        return len(self.visit)

    @cached_property
    def has_default_visit(self) -> bool:
        """Whether a sweep visits every token once, in reading order."""
        visit = self.visit
        return len(visit) == len(self.corpus) and bool((visit[1:] > visit[:-1]).all())

    @property
    def is_every_token_visited(self) -> bool:
        """Whether a sweep visits every token, in any order."""
        return len(np.unique(self.visit)) == len(self.corpus)

    @cached_property
    def has_repeated_visits(self) -> bool:
        """Whether a sweep visits some token more than once."""
        return not self.has_default_visit and len(np.unique(self.visit)) < len(self.visit)

    def get_sweep_number(self, step_index: int) -> int:
        """Return the number (from 1) of the sweep that contains the step `step_index` (from 0)."""
        return step_index // len(self.visit) + 1

    def get_token_at_step(self, step_index: int) -> int:
        """Return the token that the step `step_index` resamples."""
        return self.visit.item(step_index % len(self.visit))

    def get_visited_tokens(self, steps: range) -> TokenArray:
        """Return the token of each of `steps`, up to at most `sweep_length` of them."""
        start = steps.start % len(self.visit)
        count = min(len(steps), len(self.visit))
        tokens = self.visit[start : start + count]
        if len(tokens) < count:  # the steps continue into the next sweep
            tokens = np.append(tokens, self.visit[: count - len(tokens)])
        return tokens

    # Derived problems

    def copy_with_seed(self, seed: int, random_start: bool) -> Problem:
        """Return a copy with another seed.

        If `random_start` is true, the chain restarts from topics drawn from that seed. The tokens
        that an exercise marks with "?" stay unassigned, unless all tokens are so marked.
        """
        if not random_start:
            return self.freeze_initial_z().copy_with(seed=seed)
        z = draw_initial_topics(seed, len(self.corpus), self.topics)
        is_unassigned = self.initial_z == NO_TOPIC
        if not is_unassigned.all():
            z[is_unassigned] = NO_TOPIC
        return self.resume_from(z, steps_done=0, seed=seed, has_random_start=True)

    def append_new_document(self, word_ids: list[int]) -> Problem:
        """Return a copy with an extra unassigned document, and a new chain that visits only it."""
        corpus = self.corpus.append_document(word_ids, "new")
        background_counts = self.background_counts
        if background_counts and background_counts.doc_topic is not None:
            with_zero_row = np.pad(background_counts.doc_topic, ((0, 1), (0, 0)))
            background_counts = background_counts._replace(doc_topic=with_zero_row)
        return self.resume_from(
            np.append(self.initial_z, np.full(len(word_ids), NO_TOPIC, np.uint16)),
            steps_done=0,
            corpus=corpus,
            background_counts=background_counts,
            visit=np.arange(len(self.corpus), len(corpus), dtype=np.uint32),
            source=dataclasses.replace(self.source, has_new_document=True),
        )

    def resume_from(self, z: TopicArray, steps_done: int, **changes: object) -> Problem:
        """Return a copy whose chain has the topics `z` after `steps_done` steps.

        `changes` are other field values, as for `copy_with`.
        """
        resumed = self.copy_with(initial_z=z.copy(), has_random_start=False, steps_done=steps_done)
        return resumed.copy_with(**changes)

    def freeze_initial_z(self) -> Problem:
        """Return a copy that treats `initial_z` as given, even if it was drawn at random.

        `check` then accepts no other initial assignments.
        """
        return self.copy_with(has_random_start=False)

    # Construction without parsing

    @classmethod
    def from_fields(cls, **field_values: object) -> Self:
        """Return a problem with `field_values`, which must be parsed and validated already."""
        problem = cls.__new__(cls)
        problem._set_fields(field_values)
        return problem

    def copy_with(self, **changes: object) -> Problem:
        """Return a copy with other field values. Unlike `replace`, it validates nothing."""
        return Problem.from_fields(**(self._get_fields() | changes))

    def _get_fields(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _set_fields(self, field_values: Mapping[str, object]) -> None:
        """Assign every field, and make the arrays read-only."""
        for name, value in field_values.items():
            object.__setattr__(self, name, value)  # as the __init__ of a frozen dataclass does
        arrays = [self.initial_z, self.visit, self.corpus.word_ids, self.corpus.document_offsets]
        for value in *arrays, *(self.background_counts or ()):
            if isinstance(value, np.ndarray):
                value.setflags(write=False)
