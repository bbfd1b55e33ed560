"""The state of a chain as arrays, and the estimates that follow from it: θ, φ and log p(w, z)."""

from collections.abc import Iterator
from fractions import Fraction
from math import fsum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_trace import sampler
from lda_trace.kernel.runner import StateArrays
from lda_trace.kernel.scalar import NO_TOPIC
from lda_trace.model.corpus import TopicArray
from lda_trace.model.problem import Problem
from lda_trace.sampler import Priors


class ChainState:
    """The topic of every token and the counts, which include the problem's background counts.

    The arrays are only ever updated in place, because the kernel holds references to them.

    Attributes:
        problem: The problem whose tokens these are.
        z: The topic of each token, or NO_TOPIC; shape (N,).
        doc_topic: n_dk, shape (D, K).
        word_topic: n_kw, shape (V, K).
        topic_total: n_k, shape (K,).
        arrays: The same arrays and those of the corpus, for the kernel.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.z = problem.initial_z.copy()
        self.doc_topic, self.word_topic, self.topic_total = problem.compute_counts(self.z)
        self.arrays = StateArrays(
            z=self.z,
            doc_ids=problem.corpus.doc_ids,
            word_ids=problem.corpus.word_ids,
            doc_topic=self.doc_topic,
            word_topic=self.word_topic,
            topic_total=self.topic_total,
        )

    @property
    def is_fully_assigned(self) -> bool:
        """Whether every token has a topic."""
        return bool(self.z.max() != NO_TOPIC)

    def get_token_topics(self, tokens: range) -> dict[int, int | None]:
        """Return the topic of each of `tokens`, or None if it has none, keyed by token."""
        z = self.z[tokens.start : tokens.stop].tolist()
        return {token: None if k == NO_TOPIC else k for token, k in enumerate(z, tokens.start)}

    def make_sampler_view(self, token: int) -> sampler.SamplerState:
        """Return a state on which `sampler.step` can resample `token`, and so update these arrays.

        It holds memoryviews, which act like lists of Python integers, and only the token's rows.
        """
        z, doc_ids, word_ids, doc_topic, word_topic, topic_total = self.arrays
        d = doc_ids.item(token)
        w = word_ids.item(token)
        token_views = (z.data, doc_ids.data, word_ids.data)
        count_views = ({d: doc_topic[d].data}, {w: word_topic[w].data}, topic_total.data)
        return sampler.SamplerState._make(token_views + count_views)

    # Updates

    def recount_tokens(self) -> None:
        """Recompute all counts from `z`."""
        doc_topic, word_topic, topic_total = self.problem.compute_counts(self.z)
        self.doc_topic[:] = doc_topic
        self.word_topic[:] = word_topic
        self.topic_total[:] = topic_total

    def set_topics(self, z: TopicArray) -> None:
        """Set the topics to `z`, and update the counts for the tokens that differ."""
        moved_tokens = np.flatnonzero(z != self.z)
        self._add_to_counts(moved_tokens, -1)
        self.z[:] = z
        self._add_to_counts(moved_tokens, +1)

    def assign_placeholder_topic(self, token: int) -> None:
        """Give topic 0 to a token that has none, so that `sampler.step` can remove it as usual."""
        self.z[token] = 0
        self._add_to_counts(np.array([token]), +1)

    def _add_to_counts(self, tokens: NDArray[np.intp], change: int) -> None:
        """Add `change` to the three counts of each of `tokens` that has a topic."""
        corpus = self.problem.corpus
        tokens = tokens[self.z[tokens] != NO_TOPIC]
        topics = self.z[tokens]
        amount = np.int32(change)
        np.add.at(self.doc_topic, (corpus.doc_ids[tokens], topics), amount)
        np.add.at(self.word_topic, (corpus.word_ids[tokens], topics), amount)
        np.add.at(self.topic_total, topics, amount)

    # Estimates. θ and φ are the two factors of a weight, with the counts of all tokens.

    def compute_theta[Number: (Fraction, float)](
        self, priors: Priors[Number], doc: int
    ) -> list[Number]:
        """Return θ of the document `doc`: (n_dk + α_k) / (n_d + Σα) for each topic."""
        n_dk = self.doc_topic[doc].tolist()
        denominator = sum(n_dk) + priors.alpha_sum
        return [(n + alpha) / denominator for n, alpha in zip(n_dk, priors.alpha, strict=True)]

    def compute_phi[Number: (Fraction, float)](
        self, priors: Priors[Number], k: int, word_ids: list[int] | slice = slice(None)
    ) -> list[Number]:
        """Return φ of topic `k`: (n_kw + β) / (n_k + Vβ) for each of `word_ids`, by default all."""
        n_kw = self.word_topic[word_ids, k].tolist()
        denominator = self.topic_total.item(k) + priors.v_beta
        # Most words share a few small counts, so divide only once for each distinct count.
        phi_by_count = {n: (n + priors.beta) / denominator for n in set(n_kw)}
        return [phi_by_count[n] for n in n_kw]

    def iter_theta_rows(self) -> Iterator[list[float]]:
        """Yield θ of each document."""
        for doc in range(len(self.doc_topic)):
            yield self.compute_theta(self.problem.float_priors, doc)

    def iter_phi_rows(self) -> Iterator[list[Any]]:
        """Yield φ of each topic: a float for each word, or None if its counts are unknown."""
        background_counts = self.problem.background_counts
        unknown_word_ids = background_counts.unknown_word_ids if background_counts else ()
        for k in range(self.problem.topics):
            row: list[Any] = self.compute_phi(self.problem.float_priors, k)
            for word_id in unknown_word_ids:
                row[word_id] = None
            yield row

    def compute_log_joint(self) -> float | None:
        """Return log p(w, z), with θ and φ integrated out.

        Return None if a token has no topic, or if background counts stand for unlisted tokens.
        """
        if self.problem.background_counts or not self.is_fully_assigned:
            return None
        alpha, alpha_sum, beta, v_beta = self.problem.float_priors
        if self.problem.has_symmetric_alpha:
            doc_topic_term = _sum_log_rising_factorials(alpha[0], self.doc_topic)
        else:
            topic_terms = map(_sum_log_rising_factorials, alpha, self.doc_topic.T, strict=True)
            doc_topic_term = fsum(topic_terms)
        return (
            doc_topic_term
            - _sum_log_rising_factorials(alpha_sum, self.problem.corpus.document_lengths)
            + _sum_log_rising_factorials(beta, self.word_topic)
            - _sum_log_rising_factorials(v_beta, self.topic_total)
        )


def _sum_log_rising_factorials(prior: float, counts: NDArray[np.integer]) -> float:
    """Return the sum of log Γ(prior + n) − log Γ(prior) over all n in `counts`.

    Each term equals log(prior) + … + log(prior + n − 1), which stays accurate for a huge prior. So
    log(prior + j) occurs once for each count above j: the counts [1, 3] give
    2 × log(prior) + log(prior + 1) + log(prior + 2).
    """
    positive_counts = counts[counts > 0]
    # multiplicities[j] is the number of counts above j.
    multiplicities = len(positive_counts) - np.bincount(positive_counts)[:-1].cumsum()
    return float((multiplicities * np.log(prior + np.arange(len(multiplicities)))).sum())


def find_top_counts(counts: NDArray[np.int32], max_words: int) -> dict[int, int]:
    """Return the `max_words` largest positive counts, keyed by word ID, the largest first.

    `counts` is one topic's n_kw, shape (V,). Words with equal counts keep the vocabulary's order.
    """
    word_ids = np.flatnonzero(counts > 0)
    if len(word_ids) > max_words:  # sorting them all would take most of the time of a traced step
        threshold = np.partition(counts[word_ids], -max_words)[-max_words]
        word_ids = word_ids[counts[word_ids] >= threshold]
    top_word_ids = word_ids[np.argsort(-counts[word_ids], kind="stable")[:max_words]]
    return dict(zip(top_word_ids.tolist(), counts[top_word_ids].tolist(), strict=True))
