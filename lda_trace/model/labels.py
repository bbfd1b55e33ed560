"""The labels that users see for topics, documents and tokens, on pages and in files."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_trace.kernel.scalar import NO_TOPIC
from lda_trace.model.corpus import Corpus, TokenArray


@dataclass(frozen=True, eq=False)
class Labels:
    """Converts indexes, which count from 0, to numbers and names as the user writes them.

    Attributes:
        corpus: The documents whose tokens are labeled.
        topic_numbers: The number of each topic in files and JSON. It starts at the problem's
            `count_from`, as do the numbers of documents and positions.
        topic_names: The name of each topic. It is empty if the topics have no names.
    """

    corpus: Corpus
    topic_numbers: range
    topic_names: tuple[str, ...] = ()

    @property
    def _first_number(self) -> int:
        return self.topic_numbers.start

    # Topics

    def format_topic(self, k: int) -> str:
        """Return the name of topic `k`, or its number if the topics have no names."""
        return self.topic_names[k] if self.topic_names else str(self.topic_numbers[k])

    @cached_property
    def topic_by_label(self) -> dict[str, int]:
        """The index of each topic, keyed both by its number and by its name."""
        topic_by_number = {str(number): k for k, number in enumerate(self.topic_numbers)}
        topic_by_name = {name: k for k, name in enumerate(self.topic_names)}
        return topic_by_number | topic_by_name

    def to_topic_numbers(self, z: NDArray[Any]) -> NDArray[Any]:
        """Return the number of each topic in `z`, with None for NO_TOPIC."""
        numbers: NDArray[Any] = z + self._first_number
        is_unassigned = z == NO_TOPIC
        if is_unassigned.any():
            numbers = numbers.astype(object)
            numbers[is_unassigned] = None
        return np.asarray(numbers)

    def iter_assignment_rows(self, z: NDArray[Any]) -> Iterator[list[Any]]:
        """Yield the topic numbers of each document's tokens, as the `assignments` key has them."""
        return self.corpus.split_by_document(self.to_topic_numbers(z))

    # Documents

    @property
    def document_numbers(self) -> range:
        return range(self._first_number, self._first_number + self.corpus.document_count)

    def format_document(self, doc: int) -> str:
        """Return a label such as `Doc 1`."""
        return f"Doc {doc + self._first_number}"

    # Tokens

    def get_position_numbers(self, doc: int) -> range:
        """Return the number of each position in the document `doc`."""
        token_count = len(self.corpus.get_token_range(doc))
        return range(self._first_number, self._first_number + token_count)

    @cached_property
    def token_letters(self) -> str:
        """The letter of each token. It is empty if the corpus has more than 26 tokens."""
        if len(self.corpus) > len(ascii_uppercase):
            return ""
        return ascii_uppercase[: len(self.corpus)]

    def format_token(self, token: int) -> str:
        """Return the letter of `token`, or `DOC:POSITION` if the tokens have no letters."""
        if self.token_letters:
            return self.token_letters[token]
        doc, position = self.corpus.locate_token(token)
        return f"{doc + self._first_number}:{position + self._first_number}"

    def format_token_ranges(self, tokens: TokenArray) -> list[str]:
        """Return a label for each run of consecutive tokens: [0, 2, 3, 4] gives `A` and `C-E`."""
        run_ends = np.flatnonzero(tokens[1:] != tokens[:-1] + 1)  # of every run but the last
        first_tokens = tokens[np.append(0, run_ends + 1)].tolist()
        last_tokens = tokens[np.append(run_ends, -1)].tolist()
        labels = []
        for first_token, last_token in zip(first_tokens, last_tokens, strict=True):
            label = self.format_token(first_token)
            if last_token != first_token:
                label += f"-{self.format_token(last_token)}"
            labels.append(label)
        return labels
