"""Convert the labels that users write for tokens, documents and topics to indexes from 0.

A token's label is a letter (`E`) or DOC:POSITION (`3:17`), and two labels make a range (`C-F`).
A document or a topic is labeled by its name, or by a number that counts from `count_from`.
`model.labels.Labels` converts in the other direction.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np

from lda_trace import limits
from lda_trace.errors import InputError, KeyPath, emit_notice, suggest_name
from lda_trace.kernel.scalar import NO_TOPIC
from lda_trace.model.corpus import TokenArray, TopicArray
from lda_trace.model.labels import Labels
from lda_trace.readers.values import (
    format_decimal_comma_hint,
    is_list,
    is_number,
    normalize_single_line,
    parse_integer,
    parse_list,
    split_number_list,
)
from lda_trace.text_utils import join_items, pluralize_count, quote_value

UNASSIGNED_LABEL = "?"  # in `assignments`, a token that has no topic yet
COUNT_FROM_KEY_TEMPLATE = "`count_from: {}`"
_MISTAKEN_UNASSIGNED_LABELS = "_", "__", "___", "-", "*", "??", "x", "X"
_MAX_LISTED_TOPIC_NAMES = 8  # in an error message


# Tokens


def find_token(labels: Labels, label: str) -> int:
    """Return the index of the token with a `label` such as `E` or `2:1`, or raise InputError."""
    label = label.strip()
    if len(label) == 1 and label.isascii() and label.upper() in labels.token_letters:
        return labels.token_letters.index(label.upper())

    match = re.fullmatch(r"(\d{1,12}):(\d{1,12})", label)
    if match:
        doc = _find_document_by_number(labels, match[1])
        position, positions = int(match[2]), labels.get_position_numbers(doc)
        if position not in positions:
            raise InputError(
                f"There is no token {label}: Doc {match[1]} has "
                f"{pluralize_count(len(positions), 'token')}. "
                f"Give a position from {positions[0]} to {positions[-1]}."
            )
        return labels.corpus.get_token_range(doc)[positions.index(position)]

    if labels.token_letters:
        allowed_forms = "a letter or DOC:POSITION"
    else:
        allowed_forms = "DOC:POSITION (letters are for up to 26 tokens)"
    raise InputError(
        f"There is no token {quote_value(label)}. Give {allowed_forms}, "
        f"from {labels.format_token(0)} to {labels.format_token(len(labels.corpus) - 1)}."
    )


def find_token_range(labels: Labels, label: str) -> range:
    """Return the token indexes for a `label` such as `E`, `C-F`, `3:1-3:4` or `3:1-4`."""
    first_label, dash, last_label = label.partition("-")
    if not dash:
        last_label = first_label
    elif ":" in first_label and last_label.isdigit():
        document_number = first_label.partition(":")[0]
        last_label = f"{document_number}:{last_label}"
    first_token = find_token(labels, first_label)
    last_token = find_token(labels, last_label)
    if first_token > last_token:
        raise InputError(
            f"The token range {quote_value(label)} runs backwards. "
            f"Write {last_label}-{first_label}."
        )
    return range(first_token, last_token + 1)


def parse_visit(value: object, key: KeyPath, labels: Labels, initial_z: TopicArray) -> TokenArray:
    """Return the indexes of the tokens that a sweep visits, in order.

    `value` has token labels, ranges or `all`, in a list or in one string. None is the default.
    """
    if value is None:
        return get_default_visit(initial_z)
    entries = parse_list(value, key, "[A, C-F]") if is_list(value) else [value]
    text = " ".join(map(str, entries)).replace(",", " ").replace("\N{EN DASH}", "-")
    range_labels = re.sub(r" *([-:]) *", r"\1", text).split()
    if not range_labels or any(isinstance(entry, Mapping) for entry in entries):
        raise InputError(
            f"{key[0]} needs tokens, such as H, [A, C-F], [3:17] or all, not {quote_value(value)}.",
            key,
        )
    token_ranges = []
    for label in range_labels:
        if label.lower() == "all":
            token_ranges.append(range(len(initial_z)))
            continue
        try:
            token_ranges.append(find_token_range(labels, label))
        except InputError as error:
            raise InputError(error.message, key) from None
    limits.check_token_count(sum(map(len, token_ranges)), key)
    return np.concatenate(
        [np.arange(tokens.start, tokens.stop, dtype=np.uint32) for tokens in token_ranges]
    )


def get_default_visit(initial_z: TopicArray) -> TokenArray:
    """Return the indexes of the tokens that have no topic yet or, if there are none, of all."""
    unassigned_tokens = np.flatnonzero(initial_z == NO_TOPIC).astype(np.uint32)
    if len(unassigned_tokens):
        return unassigned_tokens
    return np.arange(len(initial_z), dtype=np.uint32)


# Documents


def find_documents(labels: Labels, value: object) -> list[int]:
    """Return the indexes of the documents that a value of `--doc` selects.

    A document's number takes precedence over names. Several documents may have the same name.
    """
    names = labels.corpus.document_names
    text = normalize_single_line(str(value))
    named_docs = [doc for doc, name in enumerate(names) if name and name == text]
    if re.fullmatch(r"\d{1,12}", text) and int(text) in labels.document_numbers:
        numbered_doc = labels.document_numbers.index(int(text))
        if named_docs and numbered_doc not in named_docs:
            emit_notice(
                f"--doc {text} selects {labels.format_document(numbered_doc)} by its number. "
                f"The document named {quote_value(text)} is "
                f"{labels.format_document(named_docs[0])}."
            )
    elif named_docs:
        if len(named_docs) == 1:
            _check_document_has_tokens(labels, named_docs[0])
        return named_docs
    elif names and not is_number(text):
        raise InputError(
            f"No document is named {quote_value(text)}. {_suggest_document_name(text, names)}"
        )
    return [_find_document_by_number(labels, value)]


def _suggest_document_name(unknown_name: str, names: Sequence[str]) -> str:
    """Return a sentence that proposes one of `names`, preferably one containing `unknown_name`."""
    containing_names = (name for name in names if unknown_name.casefold() in name.casefold())
    suggestion = next(containing_names, None) or suggest_name(unknown_name, names)
    if suggestion:
        return f"Did you mean {quote_value(suggestion)}?"
    example = next(filter(None, names), "")
    return f"Give a name such as {quote_value(example)}."


def _find_document_by_number(labels: Labels, value: object) -> int:
    """Return the index of the document numbered `value`, which must not be empty."""
    number = parse_integer(value, ("--doc",))
    numbers = labels.document_numbers
    if number not in numbers:
        raise InputError(
            f"There is no Doc {number}. Give a document from {numbers[0]} to {numbers[-1]}."
        )
    doc = numbers.index(number)
    _check_document_has_tokens(labels, doc)
    return doc


def _check_document_has_tokens(labels: Labels, doc: int) -> None:
    if not labels.get_position_numbers(doc):
        raise InputError(f"{labels.format_document(doc)} has no tokens. Choose another document.")


# Topics


def find_named_topic(value: object, labels: Labels) -> int | None:
    """Return the index of the topic named `value`, in any letter case, or None."""
    folded_name = " ".join(unicodedata.normalize("NFC", str(value)).casefold().split())
    for k, name in enumerate(labels.topic_names):
        if name.casefold() == folded_name:
            return k
    return None


def parse_topic(
    value: object, key: KeyPath, labels: Labels, count_from_template: str = COUNT_FROM_KEY_TEMPLATE
) -> int:
    """Return the index of the topic with a label such as `2`, `Topic 2` or `sport`.

    Args:
        count_from_template: How an error message spells the setting that changes the numbering
            of topics, with `{}` for 0 or 1.
    """
    k = find_named_topic(value, labels)
    if k is not None:
        return k
    heading_match = re.fullmatch(r"(?i)\s*topic\s*(\d+)\s*", str(value))
    if heading_match:
        value = heading_match[1]
    text = str(value)
    if key[0] == "assignments" and text in _MISTAKEN_UNASSIGNED_LABELS:
        raise InputError(
            f"There is no topic {quote_value(text)}. For a token with no topic yet, write ?.", key
        )
    if text[:1].isalpha():
        raise InputError(
            f"There is no topic {quote_value(text)}. {_suggest_topic_labels(text, labels)}", key
        )

    number = parse_integer(value, key)
    numbers = labels.topic_numbers
    if number in numbers:
        return numbers.index(number)
    if number in (0, len(numbers)):  # valid in the other numbering
        other_count_from = 1 - numbers.start
        setting = count_from_template.format(other_count_from)
        fix = f"If you number topics from {other_count_from}, add {setting}."
    else:
        fix = "Correct it, or increase the number of topics."
    raise InputError(
        f"{key[0]} has topic {number}, but the topics are {numbers[0]} to {numbers[-1]}. {fix}", key
    )


def _suggest_topic_labels(unknown_name: str, labels: Labels) -> str:
    """Return a sentence that says what to write in place of `unknown_name`."""
    names = labels.topic_names
    allowed_numbers = f"a number from {labels.topic_numbers[0]} to {labels.topic_numbers[-1]}"
    if not names:
        return f"Give {allowed_numbers}, or name the topics, as in `topics: [sport, politics]`."
    if len(names) <= _MAX_LISTED_TOPIC_NAMES:
        return f"Give {join_items(names, 'or')}, or {allowed_numbers}."
    suggestion = suggest_name(unknown_name, names)
    if suggestion:
        return f"Did you mean {quote_value(suggestion)}?"
    return f"Give a topic's name, or {allowed_numbers}."


def parse_topic_list(entries: Sequence[object], key: KeyPath, labels: Labels) -> list[int]:
    """Return the topic index for each label in `entries`."""
    try:
        return [labels.topic_by_label[str(entry)] for entry in entries]
    except KeyError:  # the slower parser also accepts "2.0", and reports invalid labels
        return [parse_topic(entry, (*key, index), labels) for index, entry in enumerate(entries)]


# Rows, with one entry for each token, topic or document


def split_topic_row(row: object, key: KeyPath, labels: Labels) -> list[object]:
    """Return the unvalidated topic labels in `row`, which is a list or a string.

    Spaces separate labels, unless the row has a topic name that contains a space or a comma:
    "sport, world news" has two labels if "world news" is a topic.
    """
    content = row
    if isinstance(row, list | tuple) and len(row) == 1:
        content = row[0]
    if labels.topic_names and isinstance(content, str):
        if _is_compound_topic_name(content, labels):
            return [content]
        parts = [part.strip() for part in content.split(",")]
        if any(_is_compound_topic_name(part, labels) for part in parts):
            return list(parts)
    return split_number_list(row, key)


def _is_compound_topic_name(text: str, labels: Labels) -> bool:
    """Return whether `text` is the name of a topic and contains a space or a comma."""
    return (" " in text or "," in text) and find_named_topic(text, labels) is not None


def split_per_topic(
    value: object, key: KeyPath, labels: Labels, row_name: str = "", default: int | None = None
) -> list[object]:
    """Return one unvalidated number for each topic, from `[4, 1]` or `{sport: 4, politics: 1}`.

    Args:
        row_name: What error messages call the row, if not `key[0]`.
        default: The number for a topic that a mapping omits. If None, every topic is required.
    """
    name = row_name or key[0]
    topic_count = len(labels.topic_numbers)
    if isinstance(value, Mapping):
        topics = parse_topic_list(list(value), key, labels)
        entry_by_topic = dict(zip(topics, value.values(), strict=True))
        if len(entry_by_topic) < len(value):
            raise InputError(f"{name} gives a topic twice. Give each topic once.", key)
        if default is not None:
            entry_by_topic = dict.fromkeys(range(topic_count), default) | entry_by_topic
        value = [entry_by_topic[k] for k in sorted(entry_by_topic)]
    entries = split_number_list(value, key)
    if len(entries) != topic_count:
        hint = format_decimal_comma_hint(entries) if len(entries) > topic_count else ""
        raise InputError(
            f"{name} has {pluralize_count(len(entries), 'number')} for "
            f"{pluralize_count(topic_count, 'topic')}. Give one for each topic.{hint}",
            key,
        )
    return entries


def split_document_rows(
    value: object, key: KeyPath, labels: Labels, example_row: str
) -> list[object]:
    """Return one unvalidated row for each document.

    If the corpus has only one document, `value` may be its row, with no list around it.
    """
    document_count = labels.corpus.document_count
    is_row_by_topic = isinstance(value, Mapping) and not any(map(is_list, value.values()))
    if document_count == 1 and (isinstance(value, str) or is_row_by_topic):
        return [value]
    rows = parse_list(value, key, f"a line `- {example_row}` for each document")
    if document_count == 1 and len(rows) > 1 and all(_is_single_entry(row, labels) for row in rows):
        return [rows]
    if len(rows) != document_count:
        raise InputError(
            f"{key[0]} has {pluralize_count(len(rows), 'row')} for "
            f"{pluralize_count(document_count, 'document')}. "
            "Give one row for each document, and [] for an empty document.",
            key,
        )
    return rows


def _is_single_entry(value: object, labels: Labels) -> bool:
    """Return whether `value` is one number or topic label, as opposed to a row of them."""
    is_one_word = not is_list(value) and len(str(value).split()) == 1
    return is_one_word or find_named_topic(value, labels) is not None
