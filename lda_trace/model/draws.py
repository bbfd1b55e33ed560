"""How a step selects a topic from the weights, and the random numbers that a problem uses."""

from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_trace import sampler
from lda_trace.kernel.scalar import FLOAT64_MARGIN
from lda_trace.kernel.workspace import Pcg64State
from lda_trace.model.corpus import TopicArray
from lda_trace.sampler import Counts, Priors

# `default_rng(seed).random()` is the top 53 bits of PCG64's raw 64-bit output, divided by 2^53.
# This module reads the raw output, because NumPy guarantees that it is the same in every version.
_UNIFORM_BITS = 53
_DISCARDED_BITS = 64 - _UNIFORM_BITS
_MIN_BUFFERED_UNIFORMS = 1024  # repositioning a generator costs about as much as drawing this many


class DrawMethod(StrEnum):
    """How the new topic of a step is selected."""

    SAMPLE = "sample"  # drawn with a u from the seeded generator
    ARGMAX = "argmax"  # the most probable topic
    UNIFORMS = "uniforms"  # drawn with a u from the problem's list
    TOPICS = "topics"  # taken from the problem's list


@dataclass(frozen=True)
class DrawSpec:
    """The value of a problem's `draw` key.

    Attributes:
        method: How each new topic is selected.
        uniforms: The u of each step of the chain, if `method` is UNIFORMS.
        topics: The new topic of each step of the chain, if `method` is TOPICS.
    """

    method: DrawMethod
    uniforms: tuple[Fraction, ...] = ()
    topics: tuple[int, ...] = ()

    @property
    def list_length(self) -> int | None:
        """The number of steps that `uniforms` or `topics` covers, or None if both are empty."""
        return len(self.uniforms or self.topics) or None


def select_topic(
    counts: Counts, priors: Priors[Fraction], weights: list[float], u: Fraction | None
) -> int:
    """Return the topic that `u` draws or, if `u` is None, the first most probable topic.

    The result is that of exact arithmetic. If rounding errors in `weights` could change it, the
    weights are recomputed as fractions from `counts` and `priors`.
    """
    if u is None:
        threshold = max(weights) - FLOAT64_MARGIN * sum(weights)
        candidates = {k for k, weight in enumerate(weights) if weight >= threshold}
    else:
        candidates = {
            sampler.draw(weights, float(u) - FLOAT64_MARGIN),
            sampler.draw(weights, float(u) + FLOAT64_MARGIN),
        }
    if len(candidates) == 1:
        return candidates.pop()

    exact_weights = sampler.compute_weights(counts, priors)
    if u is None:
        return exact_weights.index(max(exact_weights))
    return sampler.draw(exact_weights, u)


class UniformStream:
    """Random access to the u of each step of a chain, by the step's index (from 0).

    So a chain can resume, or replay from a checkpoint, and draw the same topics.
    """

    def __init__(self, draw: DrawSpec, seed: int) -> None:
        self._draw = draw
        self._seed = seed
        self._generator: np.random.PCG64 | None = None  # most exercises never need one
        self._initial_generator_state: Any = None
        # u × 2^64 for consecutive steps. A list of uniforms is held whole, and never replaced.
        self._buffer = np.array([int(u * 2**64) for u in draw.uniforms], np.uint64)
        self._buffer_first_step = 0

    def get_exact_uniform(self, step_index: int) -> Fraction | None:
        """Return the u of a step, or None if the draw method uses none."""
        if self._draw.method == DrawMethod.SAMPLE:
            raw_bits = self.get_scaled_uniforms(step_index, 1).item()
            return Fraction(raw_bits >> _DISCARDED_BITS, 2**_UNIFORM_BITS)
        if self._draw.uniforms:
            return self._draw.uniforms[step_index]
        return None

    def get_scaled_uniforms(self, first_step: int, step_count: int) -> NDArray[np.uint64]:
        """Return u × 2^64, accurate to 53 bits, for `step_count` steps from `first_step` on.

        For ARGMAX, which uses no u, they are zeros.
        """
        if self._draw.method == DrawMethod.ARGMAX:
            return np.zeros(step_count, np.uint64)
        offset = first_step - self._buffer_first_step
        if offset < 0 or offset + step_count > len(self._buffer):
            generator = self._seek_generator(first_step)
            self._buffer = generator.random_raw(max(step_count, _MIN_BUFFERED_UNIFORMS))
            self._buffer_first_step = first_step
            offset = 0
        return self._buffer[offset : offset + step_count]

    def get_compiled_source(
        self, first_step: int, step_count: int
    ) -> NDArray[np.uint64] | Pcg64State:
        """Return the uniforms for the compiled kernel: a generator if possible, or else an array.

        The kernel advances a generator faster than it reads an array.
        """
        if self._draw.method == DrawMethod.SAMPLE:
            return Pcg64State.from_generator(self._seek_generator(first_step))
        return self.get_scaled_uniforms(first_step, step_count)

    def _seek_generator(self, step_index: int) -> np.random.PCG64:
        """Return the generator, positioned so that its next output belongs to `step_index`."""
        if self._generator is None:
            self._generator = np.random.PCG64(self._seed)
            self._initial_generator_state = self._generator.state
        self._generator.state = self._initial_generator_state
        self._generator.advance(step_index)
        return self._generator


def draw_initial_topics(seed: int, token_count: int, topic_count: int) -> TopicArray:
    """Return a random topic for each token: floor(K × u), with u from `default_rng([seed, 1])`.

    It computes in integers, so there is no rounding error.
    """
    numerators = np.random.PCG64([seed, 1]).random_raw(token_count) >> np.uint64(_DISCARDED_BITS)
    return ((numerators * np.uint64(topic_count)) >> np.uint64(_UNIFORM_BITS)).astype(np.uint16)
