"""Split text into normalized words, estimate their number, and look up words in a vocabulary.

Import this module lazily, unless the importer is lazy itself: `regex` is slow to import, and a run
on a problem file does not need it.
"""

import re
import sys
import unicodedata
from collections.abc import Collection, Container, Iterable
from functools import cached_property
from itertools import chain

import numpy as np
import regex
from numpy.typing import NDArray

from lda_trace import limits

# Letters and digits of any script with their marks. An apostrophe or an underscore inside a word
# stays, and so does a point or comma inside a number.
_ALPHANUMERIC_RUN = r"[\p{L}\p{N}][^\W_]*"
_WORD = regex.compile(rf"{_ALPHANUMERIC_RUN}(?:(?:'|_+|(?<=\d)[.,](?=\d)){_ALPHANUMERIC_RUN})*")
_ANSI_COLOR_CODE = re.compile(r"\x1b\[[0-9;]*m")
# Ligatures, full-width forms and the like. NFKC of the whole text would also turn "1½" into
# "11⁄2", "nº" into "no" and "Java™" into "JavaTM".
_COMPATIBILITY_LETTERS = regex.compile(
    r"(?V1)[[\p{L}\p{Nd}]&&\p{NFKC_QC=N}&&\P{dt=super}&&\P{dt=sub}]+"
)
_CHUNK_CHARACTERS = 1_000_000
# A chunk extends to the end of its last word.
_CHUNK = regex.compile(rf"(?s).{{1,{_CHUNK_CHARACTERS}}}(?:[\w']++|(?<=\d)[.,])*+")
# An elided word has lost its final vowel before a vowel or an h: l'usine, qu'il, dell'arte. This
# excludes don't, it's and o'clock.
_ELISION = re.compile(r"(\w*(?:qu|[b-df-hj-np-tv-xzç]))'([aeiouyhà-æè-ïò-öù-üœ].*)")

# For `check_estimated_token_count`: patterns for the characters that always end a token.
TEXT_SEPARATORS = r"[^\w\p{N}'’.,\N{SOFT HYPHEN}]"
YAML_SEPARATORS = r"[\s,]"
# Its character classes. In text, a point or a comma ends a token unless it is inside a number.
_IGNORED, _SEPARATOR, _POINT_OR_COMMA, _LETTER, _DIGIT = range(5)


def normalize_text(text: str) -> str:
    """Return `text` in lower case and NFC, with plain letters and straight apostrophes."""
    if "\x1b" in text:
        text = _ANSI_COLOR_CODE.sub("", text)
    if text.isascii():
        return text.lower()
    text = text.replace("\N{SOFT HYPHEN}", "")
    if not unicodedata.is_normalized("NFKC", text):
        text = _COMPATIBILITY_LETTERS.sub(
            lambda match: unicodedata.normalize("NFKC", match[0]), text
        )
    # str.lower turns the Turkish İ into i and a combining dot.
    text = text.lower().replace("i\N{COMBINING DOT ABOVE}", "i").replace("’", "'")
    return unicodedata.normalize("NFC", text)


def tokenize_text(text: str) -> Iterable[str]:
    """Return the normalized words of `text`, lazily if a list of them could take gigabytes."""
    text = normalize_text(text)
    if len(text) <= _CHUNK_CHARACTERS:
        return _WORD.findall(text)
    return chain.from_iterable(_WORD.findall(chunk[0]) for chunk in _CHUNK.finditer(text))


def strip_elisions(word: str, stop_words: Container[str]) -> str:
    """Return `word` without its leading elided `stop_words`: "l'usine" gives "usine"."""
    while word not in stop_words:
        match = _ELISION.fullmatch(word)
        if not match or match[1] not in stop_words:
            break
        word = match[2]
    return word


def check_estimated_token_count(chunks: Iterable[str], separators: str) -> None:
    """Raise InputError as soon as `chunks` certainly have more than `limits.MAX_TOKENS` tokens.

    This rejects oversized input in about a second, where tokenizing it takes half a minute. It
    counts the starts of tokens: a letter or a digit after a separator, or a letter after a point or
    a comma. So "a,b 1,000" has three. The count is a lower bound, except that it includes ANSI
    color codes. `Corpus.from_documents` enforces the limit exactly.

    Args:
        chunks: Consecutive pieces of the text, which may be split inside a word.
        separators: `TEXT_SEPARATORS` or `YAML_SEPARATORS`.
    """
    class_table = _build_class_table(separators)
    token_count = 0
    classes = np.array([_SEPARATOR], np.uint8)
    for chunk in chunks:
        code_points = np.frombuffer(chunk.encode("utf-32-le"), "<u4")
        # Keep the previous chunk's last class, in case a token spans both chunks.
        classes = np.append(classes[-1:], class_table.take(code_points))
        classes = classes[classes != _IGNORED]
        previous, current = classes[:-1], classes[1:]
        is_letter_or_digit = current >= _LETTER
        token_count += int(np.count_nonzero((previous == _SEPARATOR) & is_letter_or_digit))
        token_count += int(np.count_nonzero((previous == _POINT_OR_COMMA) & (current == _LETTER)))
        limits.check_token_count(token_count, ("documents",))


def _build_class_table(separators: str) -> NDArray[np.uint8]:
    """Return the character class of every Unicode character, indexed by code point."""
    code_points = np.arange(sys.maxunicode + 1, dtype="<u4")
    characters = code_points.tobytes().decode("utf-32-le", "surrogatepass")
    patterns = {_LETTER: r"\p{L}", _DIGIT: r"\p{N}", _SEPARATOR: separators}
    if separators == TEXT_SEPARATORS:
        patterns[_POINT_OR_COMMA] = "[.,]"
    class_table = np.full(len(characters), _IGNORED, np.uint8)
    for character_class, pattern in patterns.items():
        for match in regex.finditer(f"{pattern}+", characters):
            class_table[match.start() : match.end()] = character_class
    return class_table


class VocabularyMatcher:
    """Finds the vocabulary's spelling of a word that the user entered.

    A saved state records neither its stop list nor its normalization, so the vocabulary is the
    only evidence of both.
    """

    def __init__(self, vocabulary: Collection[str]) -> None:
        self._vocabulary = vocabulary

    def find_word(self, raw_word: str) -> str | None:
        """Return the word of the vocabulary that `raw_word` stands for, or None.

        An exact match is preferred, then a normalized match, then one without elided stop words.
        """
        word = normalize_text(raw_word)
        for spelling in unicodedata.normalize("NFC", raw_word), word:
            if spelling in self._vocabulary:
                return spelling
        while word not in self._spellings:
            match = _ELISION.fullmatch(word)
            if not match or match[1] in self._retained_elisions:
                return None
            word = match[2]
        return self._spellings[word]

    @cached_property
    def _spellings(self) -> dict[str, str]:
        """Each lower-case word of the vocabulary, by its normalized form."""
        spellings: dict[str, str] = {}
        for word in self._vocabulary:
            normalized = normalize_text(word)
            if word == normalized or (word.islower() and normalized not in spellings):
                spellings[normalized] = word
        return spellings

    @cached_property
    def _retained_elisions(self) -> set[str]:
        """The elided words that still start a word, and so were not in the stop list."""
        return {match[1] for match in map(_ELISION.fullmatch, self._spellings) if match}
