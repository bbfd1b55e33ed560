"""Parse YAML to lists, mappings and strings, and record the line number of each entry.

Every scalar stays a string, so `no` and `010` can be words. Syntax that YAML would silently
convert to something else, such as an anchor, a tag or a repeated key, is an error.
"""

import json
import re
import sys
from collections.abc import Collection, Iterator
from typing import Any

import yaml

from lda_trace import limits
from lda_trace.errors import InputError, KeyPath
from lda_trace.readers.filesystem import find_line_number
from lda_trace.text_utils import quote_value

type YamlNode = str | YamlSequence | YamlMapping
type _Event = Any  # a yaml.Event, whose type stubs omit or loosen the attributes that are used here

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_HASHTAG_COMMENT = re.compile(r",?[ \t]+(#[^\s#]\S*)")  # no space follows the #
# YAML reads a lone ? as the start of a key, so the parser is given a noncharacter instead. A "? "
# at the start of a line (group 1) is kept, because that is how a very long key is saved.
_QUESTION_MARK = re.compile(r"(?m)(^ *\? )|\?")
_QUESTION_MARK_PLACEHOLDER = "\ufdd0"
_JSON_START = re.compile(r'\s*\[?\s*\{\s*"')
# An escaped surrogate pair (group 1), or an escaped backslash, which must be skipped.
_SURROGATE_PAIR_ESCAPE = re.compile(r"(?i)(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\\\")
_LIST_ENTRY_START = re.compile(r"\n[ \t]*- ")
# What a word processor or a typo makes of the "- " that starts a list entry.
_INVALID_BULLET = re.compile(r"(?m)^[ \t]*([‐-―−•◦▪·]|\*(?= )|-(?=[^- \t\n]))")
_BULLET_FIX = 'Start each list entry with "- ", a hyphen and a space, below the previous one.'


class QuotedString(str):
    """A scalar that is in quotes or in block style, so that its punctuation is intentional."""


class YamlSequence(list[Any]):
    """A list with the line number, from 1, of each entry in `line_numbers`."""

    def __init__(self) -> None:
        self.line_numbers: list[int] = []


class YamlMapping(dict[str, Any]):
    """A dict with `line_numbers`, from 1, for the keys that were added by `add_entry`."""

    def __init__(self, **entries: object) -> None:
        super().__init__(entries)
        self.line_numbers: dict[str, int] = {}

    def add_entry(self, key: str, value: object, line: int) -> None:
        """Add `key` with its line number, or raise InputError if it is present already."""
        if key in self:
            raise InputError(
                f"The key {quote_value(key)} is given twice, here and on line "
                f"{self.line_numbers[key]}. Remove one of them.",
                line=line,
            )
        self[key] = value
        self.line_numbers[key] = line

    def find_line(self, key: KeyPath) -> int | None:
        """Return the line of a value such as `("documents", 2)`, or of its nearest container."""
        node: Any = self
        line = None
        for part in key:
            try:
                line, node = node.line_numbers[part], node[part]
            except AttributeError, LookupError, TypeError:  # the tree does not go this deep
                break
        return line


def parse_yaml(text: str, text_keys: Collection[str] = ()) -> YamlNode | None:
    """Return the only document in `text`, or None if it is empty.

    Args:
        text_keys: The top-level keys whose values are free text. Under them, a comment that looks
            like a word, such as `#news`, is an error.

    Raises:
        InputError: `text` is not valid YAML, or uses unsupported or ambiguous syntax.
    """
    try:
        return _TreeBuilder(text, text_keys).build_document()
    except yaml.reader.ReaderError as error:
        code = f"{error.character:04X}"
        text_before_error = text.partition(chr(error.character))[0]
        raise InputError(
            f"YAML does not allow the control character U+{code}. Save the file as plain UTF-8 "
            f'text, or write the character in double quotes as "\\u{code}".',
            line=find_line_number(text, len(text_before_error)),
        ) from None
    except yaml.MarkedYAMLError as error:
        raise _make_syntax_error(text, error) from None


class _TreeBuilder:
    """Builds nodes from the events of PyYAML's parser, by recursive descent.

    In its methods, `depth` is 1 for the root, and `is_text` says whether the node is under one of
    the `text_keys`.
    """

    def __init__(self, text: str, text_keys: Collection[str]) -> None:
        text = text.lstrip("\ufeff")  # the parser skips a byte-order mark, which shifts its indexes
        if _JSON_START.match(text):
            text = _decode_surrogate_pairs(text)
        self._text = text
        self._text_keys = text_keys if "#" in text else ()
        self._has_placeholders = "?" in text and _QUESTION_MARK_PLACEHOLDER not in text
        if self._has_placeholders:
            text = _QUESTION_MARK.sub(lambda match: match[1] or _QUESTION_MARK_PLACEHOLDER, text)
        self._events = yaml.parse(text, _LOADER)

    def build_document(self) -> YamlNode | None:
        """Return the root of the only non-empty document, or None."""
        root = None
        for event in self._events:
            if not isinstance(event, yaml.NodeEvent):
                continue
            is_empty = isinstance(event, yaml.ScalarEvent) and not event.value
            if root and not is_empty:
                raise InputError(
                    "A second YAML document starts here. Remove the `---` before it.",
                    line=_get_line_number(event),
                )
            root = self._build_node(event, depth=1, is_text=False) or root
        return root

    def _build_node(self, event: _Event, depth: int, *, is_text: bool) -> YamlNode:
        """Return the node that starts with `event`, and consume the rest of its events."""
        if event.anchor or event.tag:
            raise _make_unsupported_syntax_error(event)
        if isinstance(event, yaml.ScalarEvent):
            return self._build_scalar(event, is_text=is_text)
        if depth > limits.MAX_NESTING_DEPTH:
            raise limits.make_nesting_error(_get_line_number(event))
        if isinstance(event, yaml.SequenceStartEvent):
            return self._build_sequence(depth, is_text=is_text)
        return self._build_mapping(depth, is_text=is_text)

    def _iter_child_events(self) -> Iterator[_Event]:
        """Yield the first event of each child, until the current collection ends."""
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                return
            yield event

    def _build_sequence(self, depth: int, *, is_text: bool) -> YamlSequence:
        sequence = YamlSequence()
        for event in self._iter_child_events():
            sequence.append(self._build_node(event, depth + 1, is_text=is_text))
            sequence.line_numbers.append(_get_line_number(event))
            if isinstance(event, yaml.ScalarEvent) and not event.style:
                self._check_continuation_lines(event)
        return sequence

    def _build_mapping(self, depth: int, *, is_text: bool) -> YamlMapping:
        """Consume the events of one mapping, and return it. `is_text` marks its values as text."""
        mapping = YamlMapping()
        for event in self._iter_child_events():
            key = self._build_node(event, depth + 1, is_text=False)
            line = _get_line_number(event)
            if not isinstance(key, str):
                raise InputError(
                    "A key must be a word, not a list or a mapping. Put it in quotes.", line=line
                )
            is_text_value = is_text or (depth == 1 and key.lower() in self._text_keys)
            value = self._build_node(next(self._events), depth + 1, is_text=is_text_value)
            mapping.add_entry(key, value, line)
        return mapping

    def _build_scalar(self, event: _Event, *, is_text: bool) -> str:
        """Return the string of `event`. Raise InputError if YAML may have misread it."""
        value = event.value
        if self._has_placeholders:
            value = value.replace(_QUESTION_MARK_PLACEHOLDER, "?")
        if event.style:
            return QuotedString(value)
        start, end = event.start_mark, event.end_mark
        if is_text:
            comment = _HASHTAG_COMMENT.match(self._text, end.index)
            if comment:
                raise InputError(
                    f"{quote_value(comment[1])} starts a comment, which drops the rest of the "
                    "line. If it is a word, put the words in quotes. If it is a comment, put a "
                    "space after the #.",
                    line=end.line + 1,
                )
        if end.line > start.line and _LIST_ENTRY_START.search(self._text, start.index, end.index):
            raise InputError(
                "The next line is indented further, so YAML joins it to this one. Give all "
                "entries of a list the same indentation.",
                line=_get_line_number(event),
            )
        return sys.intern(value)  # a large file repeats the same few words and topic numbers

    def _check_continuation_lines(self, event: _Event) -> None:
        """Raise InputError if an unquoted list entry continues on a line with an invalid bullet."""
        start, end = event.start_mark, event.end_mark
        if start.line == end.line:
            return
        bullet = _INVALID_BULLET.search(self._text, start.index + 1, end.index)
        if bullet:
            raise InputError(
                f"{quote_value(bullet[1])} does not start a list entry here, so YAML joins this "
                f"line to the previous one. {_BULLET_FIX}",
                line=find_line_number(self._text, bullet.end()),
            )


def _decode_surrogate_pairs(text: str) -> str:
    r"""Return `text` with JSON escapes such as `\ud83d\ude00` decoded, which YAML cannot read."""

    def decode_match(match: re.Match[str]) -> str:
        return str(json.loads(f'"{match[1]}"')) if match[1] else match[0]

    return _SURROGATE_PAIR_ESCAPE.sub(decode_match, text)


def _get_line_number(event: _Event) -> int:
    return int(event.start_mark.line) + 1


def _make_unsupported_syntax_error(event: _Event) -> InputError:
    """Return the error for an `event` that is an alias, or has an anchor or a tag."""
    if isinstance(event, yaml.AliasEvent):
        prefix = "*"
    elif event.anchor:
        prefix = "&"
    else:
        prefix = "!"
    return InputError(
        f"YAML reads a value that starts with {prefix} as an anchor, alias or tag, which are not "
        f'supported. Write values in full, and put such a word in quotes: "{prefix}word".',
        line=_get_line_number(event),
    )


def _make_syntax_error(text: str, error: yaml.MarkedYAMLError) -> InputError:
    """Convert PyYAML's `error` to an InputError with a line number and the most likely fix."""
    # For a bracket, a quote or a key that is never closed, report the line where it opens.
    context = error.context or ""
    is_unclosed = any(construct in context for construct in ("flow", "quoted", "simple key"))
    mark = error.context_mark if is_unclosed else error.problem_mark
    line = mark.line + 1 if mark else 1
    if "nesting" in (error.problem or ""):  # libyaml reads ahead, so it may reach its limit first
        return limits.make_nesting_error(line)

    lines = text.split("\n", line)
    line_text = lines[line - 1] if line <= len(lines) else ""
    no_break_space = re.search(r"(?m)(?:^ *|[:-])\xa0", text)
    if "\t" in line_text:
        fix = "Use spaces, not tabs."
    elif no_break_space:
        line = find_line_number(text, no_break_space.end())
        fix = "Replace the no-break spaces with ordinary spaces."
    elif _INVALID_BULLET.match(line_text):
        fix = _BULLET_FIX
    elif line_text.startswith("```"):
        fix = "Remove the ``` lines, which belong to Markdown."
    elif re.match(r"\w+(:\S| *=)", line_text):
        fix = "Write a key as `key: value`, with a colon and a space."
    else:
        fix = (
            "Check the indentation, close each bracket and quote, and put words that contain "
            "punctuation in quotes."
        )
    return InputError(f"This is not valid YAML ({error.problem}). {fix}", line=line)
