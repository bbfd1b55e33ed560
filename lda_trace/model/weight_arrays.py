"""The weights of `sampler.py`, computed with NumPy for many tokens at once."""

from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_trace import sampler
from lda_trace.model.state import ChainState

_MAX_CHUNK_CELLS = 2**15  # tokens × topics; arrays of this size stay in the CPU cache
_COMPARED_DECIMAL_PLACES = 12  # so that equal probabilities tie, despite rounding errors


def compute_weight_array(
    n_dk: NDArray[Any],
    n_kw: NDArray[Any],
    n_k: NDArray[Any],
    alpha: float | NDArray[np.float64],
    beta: float,
    v_beta: float,
) -> NDArray[np.float64]:
    """Return (n_dk + α) × (n_kw + β) / (n_k + Vβ) elementwise, for arrays that broadcast together.

    These are the weights without the denominator n_d + Σα, which all topics share.
    """
    # To keep the equation in one function, each array is passed to `sampler.py` as the count of a
    # single topic. It divides by sum(n_dk) + Σα, which [n_dk, -n_dk] and Σα = 1 make equal to 1.
    count_fields: Any = ([n_dk, -n_dk], [n_kw], [n_k])
    prior_fields: Any = ([alpha], 1.0, beta, v_beta)
    counts = sampler.Counts(*count_fields)
    [weights] = sampler.compute_weights(counts, sampler.Priors(*prior_fields))
    return np.asarray(weights)


def find_uncertain_tokens(
    state: ChainState, tokens: NDArray[np.intp], count: int
) -> NDArray[np.intp]:
    """Return the `count` most uncertain of `tokens`, the most uncertain first.

    A token is the more uncertain, the lower the probability of its most probable topic. Tokens that
    tie keep their order.
    """
    chunk_count = ceil(len(tokens) * state.problem.topics / _MAX_CHUNK_CELLS)
    chunks = np.array_split(tokens, chunk_count)
    probabilities = np.concatenate([_compute_max_probabilities(state, chunk) for chunk in chunks])
    probabilities = probabilities.round(_COMPARED_DECIMAL_PLACES)

    # Sort only the tokens that can be in the result.
    last_rank = min(count, len(tokens)) - 1
    threshold = np.partition(probabilities, last_rank)[last_rank]
    candidates = np.flatnonzero(probabilities <= threshold)
    order = np.argsort(probabilities[candidates], kind="stable")
    return tokens[candidates[order[:count]]]


def _compute_max_probabilities(state: ChainState, tokens: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return the probability of each token's most probable topic, given all other tokens."""
    problem = state.problem
    corpus = problem.corpus
    alpha, _, beta, v_beta = problem.float_priors
    # All four have shape (len(tokens), K). Subtracting `one_hot_z` removes each token itself.
    one_hot_z = state.z[tokens, None] == np.arange(problem.topics, dtype=np.uint16)
    n_dk = state.doc_topic.take(corpus.doc_ids[tokens], axis=0) - one_hot_z
    n_kw = state.word_topic.take(corpus.word_ids[tokens], axis=0) - one_hot_z
    n_k = state.topic_total - one_hot_z
    weights = compute_weight_array(n_dk, n_kw, n_k, np.array(alpha), beta, v_beta)
    totals = weights @ np.ones(problem.topics)  # faster than `sum` on short rows
    return np.asarray(weights.max(axis=1) / totals)
