"""The posterior p(z | w) of a tiny problem: computed exactly, and estimated by the sampler.

A state is one assignment z of topics to all N tokens, so there are K^N states. A grouping is the
set of states that differ only in how the topics are numbered: [0, 0, 1], [1, 1, 0] and [2, 2, 0]
all put the first two tokens together and the third apart. Its canonical state numbers the topics
in order of first use, here [0, 0, 1].

Arrays over all states are built one token at a time. Each token makes K copies of the states so
far, one for each of its topics, so the topic of token 0 varies fastest.
"""

from collections.abc import Callable
from itertools import combinations
from math import log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_trace import sampler
from lda_trace.kernel.scalar import NO_TOPIC
from lda_trace.model.chain import Chain
from lda_trace.model.corpus import TopicArray
from lda_trace.model.problem import Problem

type FloatArray = NDArray[np.float64]

_TOP_GROUPING_COUNT = 10
_MAX_ERROR_MEASUREMENTS = 20
_MAX_BATCH_SWEEPS = 1000


class ExactPosterior(NamedTuple):
    """A summary of the posterior, computed from every state.

    Attributes:
        state_count: K^N.
        log_evidence: log p(w), or None if the problem has background counts.
        together: The probability that tokens i and j have the same topic, shape (N, N).
        grouping_count: The number of groupings.
        top_groupings: The canonical states of the most probable groupings, shape (up to 10, N).
        grouping_probabilities: The probability of each of `top_groupings`, in descending order.
    """

    state_count: int
    log_evidence: float | None
    together: FloatArray
    grouping_count: int
    top_groupings: NDArray[np.int64]
    grouping_probabilities: list[float]


class SampledPosterior(NamedTuple):
    """The sampler's estimate of an `ExactPosterior`, from its state at the end of each sweep.

    Attributes:
        sweep_count: The number of sweeps, and so of sampled states.
        together: The fraction of them in which tokens i and j have the same topic, shape (N, N).
        grouping_probabilities: The fraction in each of the exact posterior's `top_groupings`.
        error_by_sweep_count: The mean absolute error of `together` over all pairs of tokens,
            keyed by the number of sweeps after which it was measured.
    """

    sweep_count: int
    together: FloatArray
    grouping_probabilities: list[float]
    error_by_sweep_count: dict[int, float]


# The exact posterior


def compute_exact_posterior(problem: Problem) -> ExactPosterior:
    """Return the posterior of `problem`, by enumerating all K^N states."""
    token_count = len(problem.corpus)
    base = min(problem.topics, token_count)  # a canonical state uses no more topics than this
    state_probabilities, log_evidence = _compute_state_probabilities(problem)
    code_by_state = _encode_groupings(token_count, problem.topics, base)
    codes = np.flatnonzero(np.bincount(code_by_state))  # the distinct codes, without sorting
    grouping_probabilities = np.bincount(code_by_state, weights=state_probabilities)[codes]
    z = _decode_groupings(codes, token_count, base)

    together = np.ones((token_count, token_count))
    for i, j in combinations(range(token_count), 2):
        probability = grouping_probabilities @ (z[i] == z[j])
        together[i, j] = together[j, i] = min(probability, 1)

    # Rounding to float32 puts groupings that tie exactly in the same order on every machine.
    order = np.argsort(-grouping_probabilities.astype(np.float32), kind="stable")
    top_indexes = order[:_TOP_GROUPING_COUNT]
    return ExactPosterior(
        state_count=len(state_probabilities),
        log_evidence=log_evidence if problem.background_counts is None else None,
        together=together,
        grouping_count=len(codes),
        top_groupings=z[:, top_indexes].T.astype(np.int64),
        grouping_probabilities=grouping_probabilities[top_indexes].tolist(),
    )


def _compute_state_probabilities(problem: Problem) -> tuple[FloatArray, float]:
    """Return p(z | w) for every state, shape (K^N,), and log p(w).

    By the chain rule, p(w, z) has one factor for each token. That factor is exactly the token's
    Gibbs weight, if only the tokens before it are counted.
    """
    corpus = problem.corpus
    topics = range(problem.topics)
    unassigned_z = np.full(len(corpus), NO_TOPIC, np.uint16)
    _, background_n_kw, background_n_k = problem.compute_counts(unassigned_z)

    z = np.empty((0, 1), np.int16)  # z[token, state], for the tokens before the current one
    probabilities = np.ones(1)  # of each of those states
    log_evidence = 0.0
    for token, (doc, word) in enumerate(zip(corpus.doc_ids, corpus.word_ids, strict=True)):
        if token > 0:
            z = _append_token(z, problem.topics)
        is_same_doc = corpus.doc_ids[:token] == doc
        is_same_word = corpus.word_ids[:token] == word
        counts = sampler.Counts(
            n_dk=[_count_in_topic(z[is_same_doc], k) for k in topics],
            n_kw=[_count_in_topic(z[is_same_word], k) + background_n_kw[word, k] for k in topics],
            n_k=[_count_in_topic(z, k) + background_n_k[k] for k in topics],
        )
        weights = sampler.compute_weights(counts, problem.float_priors)  # weights[k][state]
        probabilities = np.ravel(weights * probabilities)
        # Normalize after every token, because tiny priors would otherwise cause underflow.
        total = probabilities.sum()
        probabilities /= total
        log_evidence += log(total)
    return probabilities, log_evidence


def _count_in_topic(z: NDArray[np.int16], k: int) -> Any:
    """Return, for each state (column) of `z`, the number of its tokens that have topic `k`.

    The result is an array, which `sampler.py` uses in place of one count.
    """
    return (z == k).sum(axis=0, dtype=np.int32)


def _append_token(z: NDArray[np.int16], topic_count: int) -> NDArray[np.int16]:
    """Return the states of one more token: shape (n, S) becomes (n + 1, K × S)."""
    state_count = z.shape[1]
    new_row = np.repeat(np.arange(topic_count, dtype=np.int16), state_count)
    return np.vstack([np.tile(z, topic_count), new_row])


def _encode_groupings(token_count: int, topic_count: int, base: int) -> NDArray[np.int32]:
    """Return a code for the grouping of every state, shape (K^N,).

    The digits of a code are the canonical state. In base 3, the state [2, 0, 2] has the canonical
    state [0, 1, 0], and so the code 3.
    """
    codes = np.zeros(1, np.int32)
    used_topic_counts = np.zeros(1, np.int8)  # for each state
    # canonical_topics[k, state] is the canonical number of topic k, or -1 while k is unused.
    canonical_topics = np.full((topic_count, 1), -1, np.int8)
    for token in range(token_count):
        is_unused = canonical_topics < 0
        # digits[k, state] is this token's digit if it has topic k.
        digits = np.where(is_unused, used_topic_counts, canonical_topics)
        codes = (codes * base + digits).ravel()
        if token < token_count - 1:  # after the last token, these would only waste memory
            used_topic_counts = (used_topic_counts + is_unused).ravel()
            # The axes are: the topic to renumber, this token's topic, and the previous state.
            is_token_topic = np.eye(topic_count, dtype=bool)[:, :, None]
            canonical_topics = np.where(is_token_topic, digits, canonical_topics[:, None])
            canonical_topics = canonical_topics.reshape(topic_count, -1)
    return codes


def _decode_groupings(codes: NDArray[np.intp], token_count: int, base: int) -> NDArray[np.int8]:
    """Return the canonical state of each code as a column: shape (N, len(codes))."""
    exponents = reversed(range(token_count))
    return np.array([(codes // base**exponent % base).astype(np.int8) for exponent in exponents])


# The sampler's estimate


def estimate_posterior(
    problem: Problem,
    exact: ExactPosterior,
    sweep_count: int,
    on_progress: Callable[[int, int], None],
) -> SampledPosterior:
    """Run the chain for `sweep_count` sweeps, and return its estimate of `exact`.

    `on_progress` is called with the number of sweeps done and `sweep_count`.
    """
    chain = Chain(problem)
    chain.kernel.compile_if_faster(sweep_count * problem.sweep_length)
    token_count = len(problem.corpus)
    pair_count = max(token_count * (token_count - 1), 1)
    grouping_matrices = _compare_token_pairs(exact.top_groupings)

    together_counts = np.zeros((token_count, token_count))
    grouping_counts = np.zeros(len(grouping_matrices))
    error_by_sweep_count = {}
    sweeps_done = 0
    for next_measurement in _select_measurement_sweeps(sweep_count):
        while sweeps_done < next_measurement:
            batch_size = min(next_measurement - sweeps_done, _MAX_BATCH_SWEEPS)
            states = np.array([_run_sweep(chain) for _ in range(batch_size)])
            matrices = _compare_token_pairs(states)
            together_counts += matrices.sum(axis=0)
            for index, grouping_matrix in enumerate(grouping_matrices):
                grouping_counts[index] += (matrices == grouping_matrix).all(axis=(1, 2)).sum()
            sweeps_done += batch_size
            on_progress(sweeps_done, sweep_count)
        errors = np.abs(together_counts / sweeps_done - exact.together)
        error_by_sweep_count[sweeps_done] = float(errors.sum() / pair_count)

    return SampledPosterior(
        sweep_count=sweep_count,
        together=together_counts / sweep_count,
        grouping_probabilities=(grouping_counts / sweep_count).tolist(),
        error_by_sweep_count=error_by_sweep_count,
    )


def _select_measurement_sweeps(sweep_count: int) -> list[int]:
    """Return geometrically spaced numbers of sweeps, from 1 to `sweep_count`."""
    earlier_sweeps = np.geomspace(1, sweep_count, _MAX_ERROR_MEASUREMENTS)[:-1].astype(int)
    return sorted({*earlier_sweeps.tolist(), sweep_count})


def _run_sweep(chain: Chain) -> TopicArray:
    """Advance `chain` by one sweep, and return a copy of its topics."""
    chain.advance_to(chain.steps_done + chain.problem.sweep_length)
    return chain.state.z.copy()


def _compare_token_pairs(states: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Return whether tokens i and j share a topic in each state: shape (S, N) gives (S, N, N).

    Two states have the same matrix exactly if they are in the same grouping.
    """
    return np.asarray(states[:, :, None] == states[:, None, :])
