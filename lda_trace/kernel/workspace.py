"""The memory that the compiled kernel works in. Importing this module does not import numba."""

from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_trace.sampler import Priors

_VECTOR_BYTES = 64
_ELEMENT_BYTES = 4


def allocate_aligned(*shape: int, dtype: type[np.int32 | np.float32] = np.int32) -> NDArray[Any]:
    """Return an array of zeros that is safe to read in vectors.

    It starts at a multiple of the vector size, and is followed by at least one vector of padding,
    because the last vector of a row may extend past its end.
    """
    size = prod(shape)
    buffer = np.zeros(size + 2 * _VECTOR_BYTES // _ELEMENT_BYTES, dtype)
    bytes_to_boundary = -buffer.ctypes.data % _VECTOR_BYTES
    start = bytes_to_boundary // _ELEMENT_BYTES
    return buffer[start : start + size].reshape(shape)


class Pcg64State(NamedTuple):
    """A PCG64 generator that compiled code can advance.

    Each field is a 128-bit number, as an array of its low half and its high half.
    """

    state: NDArray[np.uint64]
    increment: NDArray[np.uint64]

    @classmethod
    def from_generator(cls, generator: np.random.PCG64) -> Pcg64State:
        """Return a copy of the current state of `generator`."""
        numbers = generator.state["state"]
        return cls(_split_uint128(numbers["state"]), _split_uint128(numbers["inc"]))


def _split_uint128(number: int) -> NDArray[np.uint64]:
    high_half, low_half = divmod(number, 2**64)
    return np.array([low_half, high_half], np.uint64)


class FewTopicsWorkspace(NamedTuple):
    """The memory of `vectorized.draw_from_few_topics`. Each array has shape (K,)."""

    alpha: NDArray[np.float32]
    topic_mask: NDArray[np.float32]  # 1 for each topic, and 0 in the padding after the last
    partial_sums: NDArray[np.float32]  # scratch memory for sums of weights
    beta: np.float32
    v_beta: np.float32


class ManyTopicsWorkspace(NamedTuple):
    """The memory of `vectorized.draw_from_many_topics`: the same fields, and a cache."""

    alpha: NDArray[np.float32]
    topic_mask: NDArray[np.float32]
    partial_sums: NDArray[np.float32]
    beta: np.float32
    v_beta: np.float32
    coefficients: NDArray[np.float32]  # (n_dk + α_k) / (n_k + Vβ) for one document, shape (K,)
    cached_row_address: NDArray[np.uintp]  # of that document's n_dk, or 0 if stale; shape (1,)

    def invalidate_coefficients(self) -> None:
        self.cached_row_address[0] = 0


type Workspace = FewTopicsWorkspace | ManyTopicsWorkspace


def create_workspace(priors: Priors[float], max_few_topics: int) -> Workspace:
    """Return a new workspace. Its type selects the function of `vectorized.py` that is compiled."""
    topic_count = len(priors.alpha)
    alpha = allocate_aligned(topic_count, dtype=np.float32)
    alpha[:] = priors.alpha
    topic_mask = allocate_aligned(topic_count, dtype=np.float32)
    topic_mask[:] = 1
    partial_sums = allocate_aligned(topic_count, dtype=np.float32)
    workspace = FewTopicsWorkspace(
        alpha, topic_mask, partial_sums, np.float32(priors.beta), np.float32(priors.v_beta)
    )
    if topic_count <= max_few_topics:
        return workspace
    coefficients = allocate_aligned(topic_count, dtype=np.float32)
    return ManyTopicsWorkspace(*workspace, coefficients, cached_row_address=np.zeros(1, np.uintp))
