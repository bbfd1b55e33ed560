"""Read a problem file, in YAML or JSON, as a config."""

import re
from pathlib import Path
from typing import TypeGuard

from lda_trace import limits
from lda_trace.errors import InputError, KeyPath
from lda_trace.readers.filesystem import CHUNK_BYTES, MIN_BYTES_TO_EXCEED_TOKEN_LIMIT, read_text
from lda_trace.readers.input_formats import InputFormat, reject_other_format
from lda_trace.readers.problem_fields import TEXT_KEYS
from lda_trace.readers.yaml_tree import QuotedString, YamlMapping, parse_yaml
from lda_trace.text_utils import quote_value
lazy from lda_trace.readers.tokenizer import YAML_SEPARATORS, check_estimated_token_count

_LINE_WITH_KEY = re.compile(r"(?m)^[^\w#\n]*[A-Za-z_]+\W? *:")
_COMMA_BETWEEN_WORDS = re.compile(r"(?<!\d)[,，、]|[,，、](?!\d)")  # but not the one in 1,000
_CURLY_QUOTED = re.compile(r"(?s)[“”„«].*[“”»]|[‘‚].*[‘’]")


def read_problem_file(path: Path) -> YamlMapping:
    """Return the config in the file `path`, with lower-case keys. The default title is its name."""
    text = read_text(path, limits.MAX_YAML_BYTES)
    if len(text) > MIN_BYTES_TO_EXCEED_TOKEN_LIMIT:
        _check_token_limit_before_parsing(text)
    if not _LINE_WITH_KEY.search(text):
        reject_other_format(text, InputFormat.YAML)
    root = parse_yaml(text, TEXT_KEYS)
    if not isinstance(root, YamlMapping):
        raise InputError(
            "A problem file has keys such as `topics:` and `documents:`, and this file has none. "
            "`lda-trace example slides` prints an example. For text, use the suffix .txt or "
            "--read-as text.",
            line=1,
        )

    config = YamlMapping()
    for name, value in root.items():
        config.add_entry(name.lower(), value, root.line_numbers[name])
    config["title"] = config.get("title") or path.name

    documents = config.get("documents")
    if isinstance(documents, list):
        for doc, words in enumerate(documents):
            _reject_ambiguous_words(words, ("documents", doc), config)
    _reject_ambiguous_words(config.get("vocabulary"), ("vocabulary",), config)
    return config


def _check_token_limit_before_parsing(text: str) -> None:
    """Raise InputError if `documents` has too many tokens. Parsing them would take minutes."""
    documents_key = re.search(r"(?im)^documents *:", text)
    if not documents_key:
        return
    next_key = re.compile(r"\n\w").search(text, documents_key.end())
    stop = next_key.start() if next_key else len(text)
    section = text[documents_key.end() : stop]
    chunks = (section[start : start + CHUNK_BYTES] for start in range(0, len(section), CHUNK_BYTES))
    check_estimated_token_count(chunks, YAML_SEPARATORS)


def _reject_ambiguous_words(words: object, key: KeyPath, config: YamlMapping) -> None:
    """Raise InputError if YAML probably splits the `words` at `key` in an unintended way."""
    _reject_curly_quotes(words, key, config)
    if isinstance(words, list):
        for index, word in enumerate(words):
            _reject_curly_quotes(word, (*key, index), config)
        if len(words) == 1 and _is_unquoted(words[0]) and re.search(r"[\s，、]", words[0]):
            raise InputError(
                f"{quote_value(words[0])} is in brackets but has no ASCII commas, so it is a "
                "single word. Separate words with commas ([dog, cat, pig]), or put one word in "
                'quotes (["new york"]).',
                line=config.find_line(key),
            )
    elif _is_unquoted(words) and _COMMA_BETWEEN_WORDS.search(words):
        raise InputError(
            f"The commas in {quote_value(words)} would become part of the words. Separate words "
            "with spaces (dog cat pig) or list them ([dog, cat, pig]). "
            "To keep a comma, use quotes.",
            line=config.find_line(key),
        )


def _reject_curly_quotes(value: object, key: KeyPath, config: YamlMapping) -> None:
    """Raise InputError if `value` is enclosed in the curly quotes of a word processor."""
    if _is_unquoted(value) and _CURLY_QUOTED.fullmatch(value):
        raise InputError(
            f"YAML does not read the curly quotes in {value[:60]} as quotes, so they would "
            'become part of the words. Replace them with straight quotes (").',
            line=config.find_line(key),
        )


def _is_unquoted(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and not isinstance(value, QuotedString)
