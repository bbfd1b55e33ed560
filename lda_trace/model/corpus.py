"""The documents of a problem, stored as one flat array of word IDs."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_trace import limits
from lda_trace.kernel.scalar import NO_TOPIC
from lda_trace.kernel.workspace import allocate_aligned

type TokenArray = NDArray[np.uint32]  # indexes of tokens
type TopicArray = NDArray[np.uint16]  # z: a topic or NO_TOPIC for each token
type CountArray = NDArray[np.int32]  # counts of tokens, with a column for each topic


@dataclass(frozen=True, eq=False)
class Corpus:
    """A sequence of documents. Its tokens are indexed from 0, in reading order.

    The documents "a b" and "a c" have the vocabulary (a, b, c), the word IDs [0, 1, 0, 2] and the
    document offsets [0, 2, 4].

    Attributes:
        vocabulary: The words. A word's ID is its index here.
        word_ids: The word of each token, shape (N,).
        document_offsets: The first token of each document, followed by N; shape (D + 1,).
        document_names: The name of each document. It is empty if no document has a name.
    """

    vocabulary: tuple[str, ...]
    word_ids: NDArray[np.uint32]
    document_offsets: NDArray[np.int64]
    document_names: tuple[str, ...] = ()

    @classmethod
    def from_documents(cls, documents: Iterable[Iterable[str]]) -> Corpus:
        """Return the corpus of `documents`, with the vocabulary in order of first appearance."""
        id_by_word: dict[str, int] = defaultdict(count().__next__)  # a new word gets the next ID
        word_ids = array("I")
        offsets = array("q", [0])
        for document in documents:
            word_ids.extend(map(id_by_word.__getitem__, document))
            offsets.append(len(word_ids))
            limits.check_token_count(len(word_ids), ("documents",))
        return cls(tuple(id_by_word), np.asarray(word_ids), np.asarray(offsets))

    def __len__(self) -> int:
        """Return the number of tokens."""
        return len(self.word_ids)

    @property
    def document_count(self) -> int:
        return len(self.document_offsets) - 1

    @cached_property
    def document_lengths(self) -> NDArray[np.int64]:
        """The number of tokens in each document, shape (D,)."""
        return np.diff(self.document_offsets)

    @cached_property
    def doc_ids(self) -> NDArray[np.uint32]:
        """The document of each token, shape (N,)."""
        return np.repeat(np.arange(self.document_count, dtype=np.uint32), self.document_lengths)

    @cached_property
    def word_frequencies(self) -> NDArray[np.intp]:
        """The number of tokens of each word, shape (V,)."""
        return np.bincount(self.word_ids, minlength=len(self.vocabulary))

    def get_word(self, token: int) -> str:
        return self.vocabulary[self.word_ids.item(token)]

    def locate_token(self, token: int) -> tuple[int, int]:
        """Return the document of `token` and its position in that document, both from 0."""
        doc = self.doc_ids.item(token)
        return doc, token - self.document_offsets.item(doc)

    def get_token_range(self, doc: int) -> range:
        """Return the tokens of the document `doc`."""
        return range(self.document_offsets.item(doc), self.document_offsets.item(doc + 1))

    def split_by_document(self, values: NDArray[Any]) -> Iterator[list[Any]]:
        """Yield, for each document, its part of `values`, which has one entry for each token."""
        for start, stop in pairwise(self.document_offsets.data):
            yield values[start:stop].tolist()

    def iter_documents(self) -> Iterator[list[str]]:
        """Yield the words of each document."""
        for word_ids in self.split_by_document(self.word_ids):
            yield [self.vocabulary[word_id] for word_id in word_ids]

    def replace_vocabulary(self, vocabulary: Sequence[str]) -> Corpus:
        """Return a copy with another vocabulary, without the tokens whose words are not in it."""
        id_by_word = {word: word_id for word_id, word in enumerate(vocabulary)}
        new_id_by_old_id = np.array([id_by_word.get(w, -1) for w in self.vocabulary], np.int32)
        new_ids = new_id_by_old_id[self.word_ids]
        kept_tokens = np.flatnonzero(new_ids >= 0)
        offsets = np.searchsorted(kept_tokens, self.document_offsets)
        word_ids = new_ids[kept_tokens].astype(np.uint32)
        return Corpus(tuple(vocabulary), word_ids, offsets, self.document_names)

    def append_document(self, word_ids: Sequence[int], name: str) -> Corpus:
        """Return a copy with one more document. `name` is used only if the others have names."""
        all_word_ids = np.append(self.word_ids, np.array(word_ids, np.uint32))
        offsets = np.append(self.document_offsets, len(all_word_ids))
        names = (*self.document_names, name) if self.document_names else ()
        return Corpus(self.vocabulary, all_word_ids, offsets, names)


def make_topic_array(z: Iterable[int | None]) -> TopicArray:
    """Return `z` as an array, with NO_TOPIC for None."""
    return np.array([NO_TOPIC if k is None else k for k in z], np.uint16)


def count_by_topic(
    row_indexes: NDArray[np.uint32], z: TopicArray, shape: tuple[int, ...]
) -> CountArray:
    """Return the table whose entry [r, k] is the number of tokens with row r and topic k.

    Args:
        row_indexes: The document ID or the word ID of each token, shape (N,).
        z: The topic of each token, shape (N,). A token with NO_TOPIC is not counted.
        shape: The shape of the table: (D, K) or (V, K).
    """
    counts = allocate_aligned(*shape)
    if z.max(initial=0) == NO_TOPIC:
        has_topic = z != NO_TOPIC
        row_indexes = row_indexes[has_topic]
        z = z[has_topic]
    flat_indexes = row_indexes * np.uint32(shape[1]) + z
    np.add.at(counts.reshape(-1), flat_indexes, np.int32(1))
    return counts
