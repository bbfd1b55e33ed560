"""Draws that work on sixteen topics at once, in float32. They run only under numba.

The drawn topic equals the number of cumulative weights below the target, u × the total weight, and
one vector comparison counts sixteen of them. Because float32 is imprecise, they are counted twice:
below target − margin and below target + margin. If the counts agree, rounding cannot have mattered.

For example, with four lanes and a margin of 0.01:

    weights              1  2  1  4
    cumulative weights   1  3  4  8

    u = 0.45:  the target is 3.6; 2 are below 3.59, and 2 below 3.61   topic 2
    u = 0.5:   the target is 4;   2 are below 3.99, but 3 below 4.01   NEEDS_MORE_PRECISION

The two public functions implement `scalar.draw_vectorized`, which documents their arguments. The
last vector of a row extends past topic K − 1, so `topic_mask` sets the weights there to 0.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from lda_trace.kernel.intrinsics import (
    LANE_COUNT,
    accumulate_lanes,
    broadcast_last_lane,
    broadcast_scalar,
    count_lanes_below,
    load_decremented_vector,
    load_vector,
    prefetch_element,
    store_vector,
    sum_lanes,
    truncate_lanes,
)
from lda_trace.kernel.scalar import NEEDS_MORE_PRECISION, NO_TOPIC
from lda_trace.kernel.workspace import FewTopicsWorkspace, ManyTopicsWorkspace

type CountRow = NDArray[np.int32]  # shape (K,)
type Vector = Any  # LANE_COUNT float32 numbers; it exists only in compiled code

_FLOAT32_RELATIVE_ERROR = 2.0**-24  # of one operation
_MAX_OPERATIONS_PER_SUM = 24  # for one cumulative weight; each earlier vector adds one more
_MAX_PREFETCHED_COUNTS = 512  # the CPU prefetches the rest of a longer row by itself

_compile_inline = register_jitable(forceinline=True, error_model="numpy", _nrt=False)


def draw_from_few_topics(
    n_dk: CountRow,
    n_kw: CountRow,
    n_k: CountRow,
    old_topic: int,
    u: float,
    upcoming_n_kw: CountRow,
    workspace: FewTopicsWorkspace,
) -> int:
    """Return the new topic, or NEEDS_MORE_PRECISION, by computing every weight from the counts.

    This is the faster method while the topics fill only a few vectors.
    """
    _prefetch_row(upcoming_n_kw)

    # Store the cumulative weights. `k` is the first topic of each vector.
    total = broadcast_scalar(0.0)
    k = 0
    while k < len(n_k):
        document_term = load_decremented_vector(n_dk, k, old_topic) + load_vector(
            workspace.alpha, k
        )
        document_term = document_term * load_vector(workspace.topic_mask, k)
        word_term = load_decremented_vector(n_kw, k, old_topic) + broadcast_scalar(workspace.beta)
        numerator = document_term * word_term
        denominator = load_decremented_vector(n_k, k, old_topic) + broadcast_scalar(
            workspace.v_beta
        )
        sums_in_vector = accumulate_lanes(numerator / denominator)
        store_vector(workspace.partial_sums, k, total + sums_in_vector)
        total = total + broadcast_last_lane(sums_in_vector)
        k += LANE_COUNT

    # Count those below each end of the margin.
    uniform = broadcast_scalar(u)
    margin = broadcast_scalar(_compute_relative_margin(len(n_k)))
    lower_target = total * (uniform - margin)
    upper_target = total * (uniform + margin)
    lower_count = 0
    upper_count = 0
    k = 0
    while k < len(n_k):
        cumulative_weights = load_vector(workspace.partial_sums, k)
        lower_count += count_lanes_below(cumulative_weights, lower_target)
        upper_count += count_lanes_below(cumulative_weights, upper_target)
        k += LANE_COUNT
    return lower_count if lower_count == upper_count else NEEDS_MORE_PRECISION


def draw_from_many_topics(
    n_dk: CountRow,
    n_kw: CountRow,
    n_k: CountRow,
    old_topic: int,
    u: float,
    upcoming_n_kw: CountRow,
    workspace: ManyTopicsWorkspace,
) -> int:
    """Return the new topic, or NEEDS_MORE_PRECISION, with less work for each topic.

    It saves work in three ways:

    - A weight is coefficient × (n_kw + β). The coefficients, (n_dk + α_k) / (n_k + Vβ), are cached
      for the current document, and a step changes at most two of them.
    - The token is not removed from the counts. So the old topic's weight is too large by `excess`,
      which is corrected afterwards.
    - Most tokens keep their topic. Two sums, the total and that of the weights before the old
      topic, tell whether the target is in the old topic's interval. Only if not is there a search.
    """
    _prefetch_row(upcoming_n_kw)
    _update_coefficients(n_dk, n_k, workspace)
    if old_topic == NO_TOPIC:
        _invalidate_coefficients(workspace)
        return NEEDS_MORE_PRECISION

    # Add the vectors of weights lane by lane. For each, store the sum of all vectors before it.
    lane_sums = broadcast_scalar(0.0)
    old_lane = old_topic % LANE_COUNT
    old_vector_start = old_topic - old_lane
    for k in range(0, len(n_k), LANE_COUNT):
        store_vector(workspace.partial_sums, k, lane_sums)
        lane_sums = lane_sums + _compute_weight_vector(n_kw, k, workspace)
    earlier_vectors = load_vector(workspace.partial_sums, old_vector_start)
    old_vector = _compute_weight_vector(n_kw, old_vector_start, workspace)
    weights_before_old = earlier_vectors + truncate_lanes(old_vector, old_lane)

    # Compute the old topic's true weight, and test whether the target is well inside its interval.
    old_coefficient = _compute_coefficient(n_dk, n_k, old_topic, -1, workspace)
    old_weight = old_coefficient * (n_kw[old_topic] - 1 + workspace.beta)
    excess = workspace.coefficients[old_topic] * (n_kw[old_topic] + workspace.beta) - old_weight
    total_with_excess = sum_lanes(lane_sums)
    target = u * (total_with_excess - excess)
    margin = _compute_relative_margin(len(n_k)) * total_with_excess
    offset_from_midpoint = target - sum_lanes(weights_before_old) - old_weight / 2
    if abs(offset_from_midpoint) < old_weight / 2 - margin:
        return old_topic

    # Sums that pass the old topic include the excess, so a target there must include it too.
    # Multiplying by the condition avoids a branch that the CPU cannot predict.
    target += excess * (offset_from_midpoint > 0)

    # Find the vector that contains the target, and then the lane.
    vector_start = _find_target_vector(target, workspace.partial_sums, len(n_k))
    target_in_vector = target - sum_lanes(load_vector(workspace.partial_sums, vector_start))
    sums_in_vector = accumulate_lanes(_compute_weight_vector(n_kw, vector_start, workspace))
    lower_count = count_lanes_below(sums_in_vector, broadcast_scalar(target_in_vector - margin))
    upper_count = count_lanes_below(sums_in_vector, broadcast_scalar(target_in_vector + margin))
    new_topic: int = vector_start + lower_count
    if (
        lower_count != upper_count  # the target is near a boundary inside the vector,
        or target_in_vector <= margin  # or near the start of the vector,
        or new_topic == old_topic  # or near an end of the old topic's interval,
        or upper_count == LANE_COUNT  # or past the end of the vector
    ):
        _invalidate_coefficients(workspace)
        return NEEDS_MORE_PRECISION

    workspace.coefficients[old_topic] = old_coefficient
    workspace.coefficients[new_topic] = _compute_coefficient(n_dk, n_k, new_topic, 1, workspace)
    return new_topic


@_compile_inline
def _compute_weight_vector(n_kw: CountRow, k: int, workspace: ManyTopicsWorkspace) -> Vector:
    """Return the weights of the LANE_COUNT topics from `k` on, with the token still counted."""
    coefficients = load_vector(workspace.coefficients, k)
    return coefficients * (load_vector(n_kw, k) + broadcast_scalar(workspace.beta))


@_compile_inline
def _compute_coefficient(
    n_dk: CountRow, n_k: CountRow, k: int, change: int, workspace: ManyTopicsWorkspace
) -> float:
    """Return the coefficient that topic `k` will have once `change` is added to its counts."""
    numerator: float = n_dk[k] + change + workspace.alpha[k]
    denominator: float = n_k[k] + change + workspace.v_beta
    return numerator / denominator


@_compile_inline
def _update_coefficients(n_dk: CountRow, n_k: CountRow, workspace: ManyTopicsWorkspace) -> None:
    """Recompute the cached coefficients if they are stale, or belong to another document."""
    if workspace.cached_row_address[0] != n_dk.ctypes.data:
        workspace.cached_row_address[0] = n_dk.ctypes.data
        for k in range(0, len(n_k), LANE_COUNT):
            numerator = load_vector(n_dk, k) + load_vector(workspace.alpha, k)
            numerator = numerator * load_vector(workspace.topic_mask, k)
            denominator = load_vector(n_k, k) + broadcast_scalar(workspace.v_beta)
            store_vector(workspace.coefficients, k, numerator / denominator)


@_compile_inline
def _invalidate_coefficients(workspace: ManyTopicsWorkspace) -> None:
    """Mark the coefficients stale, because a draw that is made elsewhere may change the counts."""
    workspace.cached_row_address[0] = 0


@_compile_inline
def _find_target_vector(target: float, partial_sums: NDArray[np.float32], topic_count: int) -> int:
    """Return the first topic of the vector whose interval contains `target`, by binary search.

    The lanes of each vector of `partial_sums` add up to the weight of all earlier vectors.
    """
    vector_index = 0
    candidate_count = (topic_count + LANE_COUNT - 1) // LANE_COUNT
    while candidate_count > 1:
        half = candidate_count // 2
        weight_before = sum_lanes(load_vector(partial_sums, (vector_index + half) * LANE_COUNT))
        vector_index += half * (weight_before <= target)  # an `if` would be mispredicted
        candidate_count -= half
    return vector_index * LANE_COUNT


@_compile_inline
def _compute_relative_margin(topic_count: int) -> np.float32:
    """Return the margin as a fraction of the total weight.

    A cumulative weight may be in error by half of it, and the target by the other half.
    """
    operation_count = _MAX_OPERATIONS_PER_SUM + topic_count // LANE_COUNT
    return np.float32(2 * _FLOAT32_RELATIVE_ERROR * operation_count)


@_compile_inline
def _prefetch_row(row: CountRow) -> None:
    """Start loading `row` into the CPU cache."""
    k = 0
    while k < min(len(row), _MAX_PREFETCHED_COUNTS):
        prefetch_element(row, k)
        k += LANE_COUNT
    prefetch_element(row, len(row) - 1)
