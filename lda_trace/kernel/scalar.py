"""The step of `sampler.py`, rewritten for speed as one loop over many tokens.

The same function runs on lists in plain Python and on arrays under numba. It omits the factor
1 / (n_d + Σα), which all topics share, and computes in floats. Where floats might select another
topic than exact arithmetic would, it stops and leaves that step to `sampler.py`.
"""

from bisect import bisect_left
from typing import Any

from lda_trace.kernel.workspace import Workspace

# A list, dict or memoryview in plain Python, and a NumPy array under numba.
type Indexable = Any

# The model imports these two constants from here, because numba compiles them into the kernel, and
# its cache is invalidated only by changes in this package.
NO_TOPIC = 2**16 - 1  # the z of a token that has no topic yet, and so is in no count
FLOAT64_MARGIN = 1e-11  # a difference below this fraction of the total weight may be rounding error

NEEDS_MORE_PRECISION = -1  # returned in place of a topic if rounding errors could change the result
_PREFETCH_DISTANCE = 4  # tokens


def resample_tokens(
    z: Indexable,
    doc_ids: Indexable,
    word_ids: Indexable,
    doc_topic: Indexable,
    word_topic: Indexable,
    n_k: Indexable,
    alpha: Indexable,
    beta: float,
    v_beta: float,
    use_argmax: bool,
    cumulative_weights: Indexable,
    workspace: Workspace | None,
    first_token: int,
    step_count: int,
    uniforms: Indexable,
) -> int:
    """Resample consecutive tokens, and update `z` and the counts in place.

    Args:
        z: The topic of each token, shape (N,).
        doc_ids: The document of each token, shape (N,).
        word_ids: The word of each token, shape (N,).
        doc_topic: n_dk, shape (D, K).
        word_topic: n_kw, shape (V, K).
        n_k: The number of tokens in each topic, shape (K,).
        alpha: α_k, shape (K,).
        beta: β.
        v_beta: Vβ.
        use_argmax: Whether to take the most probable topic in place of a random draw.
        cumulative_weights: Scratch memory, shape (K,).
        workspace: The memory of `draw_vectorized`, or None in plain Python.
        first_token: The index in `z` of the first token. After the last token comes token 0.
        step_count: The number of steps to take.
        uniforms: The source of each step's u, for `read_uniform`.

    Returns:
        The number of steps taken. If it is less than `step_count`, the next needs exact arithmetic.
    """
    topics = range(len(n_k))
    token = first_token - 1
    for step_index in range(step_count):
        # Testing for 0 proves to numba that the index is not negative, so it omits that check.
        token = token + 1 if 0 < token + 1 < len(z) else 0
        u = read_uniform(uniforms, step_index)
        n_dk = doc_topic[doc_ids[token]]
        n_kw = word_topic[word_ids[token]]
        old_topic = z[token]

        new_topic = NEEDS_MORE_PRECISION
        if workspace is not None and not use_argmax:
            upcoming_token = token + _PREFETCH_DISTANCE
            upcoming_n_kw = word_topic[word_ids[upcoming_token if upcoming_token < len(z) else 0]]
            new_topic = draw_vectorized(n_dk, n_kw, n_k, old_topic, u, upcoming_n_kw, workspace)
            if new_topic == old_topic:  # most tokens keep their topic, and then no count changes
                continue

        # 1. Remove the token from the counts.
        if old_topic != NO_TOPIC:
            n_dk[old_topic] -= 1
            n_kw[old_topic] -= 1
            n_k[old_topic] -= 1

        # 2. Compute the weights, and 3. choose the new topic, unless `draw_vectorized` has done so.
        if new_topic == NEEDS_MORE_PRECISION:
            total = 0.0
            for k in topics:
                total += (n_dk[k] + alpha[k]) * (n_kw[k] + beta) / (n_k[k] + v_beta)
                cumulative_weights[k] = total
            if use_argmax:
                new_topic = find_most_probable_topic(cumulative_weights)
            else:
                new_topic = draw_topic(cumulative_weights, u)

            if new_topic == NEEDS_MORE_PRECISION:  # undo 1, and leave the step to `sampler.py`
                if old_topic != NO_TOPIC:
                    n_dk[old_topic] += 1
                    n_kw[old_topic] += 1
                    n_k[old_topic] += 1
                return step_index

        # 4. Add the token to the counts of its new topic.
        z[token] = new_topic
        n_dk[new_topic] += 1
        n_kw[new_topic] += 1
        n_k[new_topic] += 1
    return step_count


def read_uniform(uniforms: Indexable, step_index: int) -> float:
    """Return the u of a step, from a sequence of the integers u × 2^64.

    Under numba `uniforms` may be a `Pcg64State`. `compiled.py` then substitutes its generator.
    """
    u: float = uniforms[step_index] * 2.0**-64
    return u


def draw_topic(cumulative_weights: Indexable, u: float) -> int:
    """Return the first topic whose cumulative weight exceeds u × the total.

    Return NEEDS_MORE_PRECISION if a cumulative weight is within the margin of u × the total.
    """
    target = u * cumulative_weights[-1]
    margin = FLOAT64_MARGIN * cumulative_weights[-1]
    k = bisect_left(cumulative_weights, target - margin)
    return k if target + margin < cumulative_weights[k] else NEEDS_MORE_PRECISION


def find_most_probable_topic(cumulative_weights: Indexable) -> int:
    """Return the topic with the largest weight.

    Return NEEDS_MORE_PRECISION if the second largest weight is within the margin of it.
    """
    best_topic = 0
    largest_weight = second_largest_weight = previous_sum = 0.0
    for k, current_sum in enumerate(cumulative_weights):
        weight = current_sum - previous_sum
        previous_sum = current_sum
        second_largest_weight = max(second_largest_weight, min(weight, largest_weight))
        if weight > largest_weight:
            best_topic = k
            largest_weight = weight
    if largest_weight - second_largest_weight > FLOAT64_MARGIN * cumulative_weights[-1]:
        return best_topic
    return NEEDS_MORE_PRECISION


def draw_vectorized(
    n_dk: Indexable,
    n_kw: Indexable,
    n_k: Indexable,
    old_topic: int,
    u: float,
    upcoming_n_kw: Indexable,
    workspace: Workspace,
) -> int:
    """Return the new topic, or NEEDS_MORE_PRECISION, and change no count.

    This is a stub, for which `compiled.py` substitutes a function of `vectorized.py`.

    Args:
        n_dk: The counts of the token's document, shape (K,). Like the next two, they include it.
        n_kw: The counts of its word, shape (K,).
        n_k: The counts of all tokens, shape (K,).
        old_topic: Its current topic, or NO_TOPIC.
        u: The uniform random number of the step.
        upcoming_n_kw: The n_kw of a token a few steps ahead, to prefetch into the CPU cache.
        workspace: The priors in float32, and scratch memory.
    """
    return NEEDS_MORE_PRECISION
