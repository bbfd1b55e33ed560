"""The table of a problem's keys, with each key's default, parser and serializer.

To add a simple key, say a line of text named `course`, add one row to `PROBLEM_FIELDS`:

    FieldSpec(
        "course",
        default="",
        parse=parse_text_line,
        is_optional=True,
        is_text=True,
        is_metadata=True,
    ),

and one field of the same name to `model.problem.Problem`:

    course: str

Problem files, `Problem(...)`, `load(...)`, `replace(...)` and `--save` then support the key with
no further code, though a MALLET state does not store it. Describe it in the docstring of `Problem`
(Args and Attributes), and in docs/problem-file.md.

A key is simple if its value can be parsed alone. The other keys depend on one another (`alpha`
needs the number of topics, for example), so their rows have no `parse`, and
`problem_config.parse_problem` calls their parsers in dependency order.
"""

from collections.abc import Callable, Collection
from dataclasses import KW_ONLY, dataclass

import numpy as np

from lda_trace.errors import InputError, KeyPath, suggest_name
from lda_trace.model.problem import Problem
from lda_trace.readers.count_tables import (
    DOC_TOPIC_KEY,
    TOPIC_TOTALS_KEY,
    WORD_TOPIC_KEY,
    serialize_doc_topic_counts,
    serialize_topic_totals,
    serialize_word_topic_counts,
)
from lda_trace.readers.field_parsers import (
    parse_prior,
    parse_seed,
    parse_view,
)
from lda_trace.readers.labels import get_default_visit
from lda_trace.readers.notation import parse_notation, serialize_notation
from lda_trace.readers.values import parse_text_line
from lda_trace.text_utils import quote_value


@dataclass(frozen=True)
class FieldSpec:
    """The specification of one key of a problem.

    Attributes:
        name: The key in a problem file, and the keyword in Python.
        default: The unparsed value that is used if the key is absent.
        required_example: For a required key, a value to show when the key is missing.
        parse: For a simple key, converts `(value, key_path)` to the `Problem` field `name`.
        serialize: Returns the value to save for a problem, or None to omit the key. By default,
            the `Problem` field `name` is saved as it is.
        is_optional: Whether a simple key accepts None for its default, and is then not saved.
        is_option: Whether a command-line option sets it too. Errors in an override then name
            the option, such as `--count-from`.
        is_text: Whether its YAML value is free text, in which `#word` may be meant as a word and
            so is rejected instead of being dropped as a comment.
        is_metadata: Whether the chain does not depend on it. `--save` does not replace a file
            whose metadata it would drop or change.
        synonyms: Other tools' names for it, in lower case. They are only used for suggestions.
    """

    name: str
    _: KW_ONLY
    default: object = None
    required_example: str | None = None
    parse: Callable[[object, KeyPath], object] | None = None
    serialize: Callable[[Problem], object] | None = None
    is_optional: bool = False
    is_option: bool = False
    is_text: bool = False
    is_metadata: bool = False
    synonyms: tuple[str, ...] = ()

    def parse_value(self, value: object, key: KeyPath) -> object:
        """Return the `Problem` field for the unvalidated `value` of this simple key."""
        assert self.parse is not None, f"{self.name} is not a simple key"
        if value is None and self.is_optional:
            if self.default is None:
                return None
            value = self.default
        return self.parse(value, key)

    def serialize_value(self, problem: Problem) -> object:
        """Return the value of this key for `problem`, or None if the key is to be omitted."""
        if self.serialize is not None:
            return self.serialize(problem)
        value = getattr(problem, self.name)
        if self.is_optional and value == self.default:
            return None
        return value


# Serializers. The YAML writer puts a tuple on one line, and a list on one line for each entry.


def _serialize_view(problem: Problem) -> str | None:
    return problem.view.value if problem.view else None


def _serialize_alpha(problem: Problem) -> object:
    return problem.alpha[0] if problem.has_symmetric_alpha else problem.alpha


def _serialize_draw(problem: Problem) -> object:
    draw = problem.draw
    if draw.uniforms:
        return {draw.method.value: draw.uniforms}
    if draw.topics:
        return {draw.method.value: tuple(problem.labels.topic_numbers[k] for k in draw.topics)}
    return draw.method.value


def serialize_visit(problem: Problem) -> tuple[str, ...]:
    """Return the labels of the tokens that a sweep visits, such as ("A", "C-F") or ("all",)."""
    if problem.has_default_visit:
        return ("all",)
    return tuple(problem.labels.format_token_ranges(problem.visit))


def _serialize_visit_unless_default(problem: Problem) -> tuple[str, ...] | None:
    if np.array_equal(problem.visit, get_default_visit(problem.initial_z)):
        return None
    return serialize_visit(problem)


def _serialize_vocabulary_size(problem: Problem) -> int | None:
    has_unnamed_words = problem.vocabulary_size > len(problem.vocabulary)
    return problem.vocabulary_size if has_unnamed_words else None


def _serialize_assignments(problem: Problem) -> object:
    """Return the topic numbers, of shape (tokens,), or None if the seed alone determines them.

    A random start still needs them if it has unassigned tokens, or if count tables include them.
    """
    if problem.has_random_start and problem.is_fully_assigned and not problem.background_counts:
        return None
    return problem.labels.to_topic_numbers(problem.initial_z)


def _omit_key(problem: Problem) -> None:
    """Serialize nothing, for a key whose value is part of the `Corpus` under `documents`."""


# A saved problem has its keys in this order.
PROBLEM_FIELDS = (
    FieldSpec(
        "title",
        default="Collapsed Gibbs sampling for LDA",
        parse=parse_text_line,
        is_text=True,
        is_metadata=True,
    ),
    FieldSpec(
        "author",
        default="",
        parse=parse_text_line,
        is_optional=True,
        is_text=True,
        is_metadata=True,
    ),
    FieldSpec(
        "view",
        parse=parse_view,
        serialize=_serialize_view,
        is_optional=True,
        is_option=True,
        is_metadata=True,
    ),
    FieldSpec(
        "notation",
        default="slides",
        parse=parse_notation,
        serialize=lambda problem: serialize_notation(problem.notation),
        is_optional=True,
        is_option=True,
        is_metadata=True,
    ),
    FieldSpec(
        "topics",
        required_example="3",
        serialize=lambda problem: problem.topic_names or problem.topics,
        is_option=True,
        synonyms=("k", "num_topics", "n_topics", "n_components", "topic_names"),
    ),
    FieldSpec(
        "alpha",
        default="0.1",
        serialize=_serialize_alpha,
        is_option=True,
        synonyms=("α", "doc_topic_prior"),
    ),
    FieldSpec(
        "beta",
        default="0.01",
        parse=parse_prior,
        is_option=True,
        synonyms=("β", "η", "eta", "lambda", "topic_word_prior"),
    ),
    FieldSpec("count_from", default=1, is_option=True),
    FieldSpec("seed", default=0, parse=parse_seed, is_option=True, synonyms=("random_state",)),
    FieldSpec("steps_done", default=0),
    FieldSpec("draw", default="sample", serialize=_serialize_draw, is_option=True),
    FieldSpec(
        "visit",
        serialize=_serialize_visit_unless_default,
        is_option=True,
        synonyms=("token", "tokens", "resample", "sample"),
    ),
    FieldSpec(
        "vocabulary_size", serialize=_serialize_vocabulary_size, synonyms=("v", "w", "vocab_size")
    ),
    FieldSpec("vocabulary", serialize=_omit_key, is_text=True, synonyms=("vocab", "words")),
    FieldSpec("names", serialize=_omit_key, is_text=True),
    FieldSpec(
        "documents",
        required_example="[dog cat, cat pig]",
        serialize=lambda problem: problem.corpus,
        is_text=True,
        synonyms=("docs", "corpus", "texts"),
    ),
    FieldSpec("assignments", serialize=_serialize_assignments, synonyms=("z",)),
    FieldSpec(
        "random_start", default=False, serialize=lambda problem: problem.has_random_start or None
    ),
    FieldSpec(WORD_TOPIC_KEY, serialize=serialize_word_topic_counts, synonyms=("n_kw",)),
    FieldSpec(TOPIC_TOTALS_KEY, serialize=serialize_topic_totals, synonyms=("n_k", "totals")),
    FieldSpec(DOC_TOPIC_KEY, serialize=serialize_doc_topic_counts, synonyms=("n_dk",)),
)

PROBLEM_KEYS = tuple(spec.name for spec in PROBLEM_FIELDS)
PROBLEM_DEFAULTS = {spec.name: spec.default for spec in PROBLEM_FIELDS if not spec.required_example}
OPTION_KEYS = frozenset(spec.name for spec in PROBLEM_FIELDS if spec.is_option)
TEXT_KEYS = frozenset(spec.name for spec in PROBLEM_FIELDS if spec.is_text)


def validate_key_names(names: Collection[str]) -> None:
    """Raise InputError if `names` has an unknown key or lacks a required one."""
    for name in names:
        if name not in PROBLEM_KEYS:
            raise InputError(
                f"{quote_value(name)} is not a key of a problem. {_suggest_key(name)}", (name,)
            )
    for spec in PROBLEM_FIELDS:
        if spec.required_example and spec.name not in names:
            raise InputError(
                f"The key {spec.name} is missing. "
                f"Add it, as in `{spec.name}: {spec.required_example}`."
            )


def _suggest_key(unknown_key: str) -> str:
    """Return a sentence that says what to write in place of `unknown_key`."""
    if unknown_key in ("sweeps", "iterations"):
        return "The number of sweeps is an option of the run: use --sweeps."
    if unknown_key in ("read_as", "text_column", "name_column"):
        return f"Give {unknown_key} along with the file's path."
    if unknown_key in ("stopwords", "drop_top", "min_count"):
        return (
            f"Words are dropped as text is read, so give {unknown_key} along with the text's path."
        )
    for spec in PROBLEM_FIELDS:
        if unknown_key.lower() in spec.synonyms:
            return f"Did you mean {spec.name}?"
    suggestion = suggest_name(unknown_key, PROBLEM_KEYS)
    if suggestion:
        return f"Did you mean {suggestion}?"
    return f"The keys are {', '.join(PROBLEM_KEYS)}."
