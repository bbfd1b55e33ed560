"""Compiles `scalar.resample_tokens` to machine code. Importing this module imports numba.

The compilation relies on parts of numba that are not documented: the `_nrt` option here, and
`cgutils` in `intrinsics.py`. If a release of numba breaks them, `runner.py` catches the error and
runs the kernel in plain Python.
"""

from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from zlib import crc32

import numba
import numpy as np
from llvmlite.binding import get_host_cpu_features
from numba.extending import overload, register_jitable

from lda_trace.errors import emit_notice
from lda_trace.kernel import scalar
from lda_trace.kernel.intrinsics import NumbaType, advance_pcg64
from lda_trace.kernel.vectorized import draw_from_few_topics, draw_from_many_topics
from lda_trace.kernel.workspace import FewTopicsWorkspace, Pcg64State

_CPU_FEATURES = numba.config.CPU_FEATURES or get_host_cpu_features().flatten()
# Up to this many topics, `draw_from_few_topics` is faster than `draw_from_many_topics`.
MAX_FEW_TOPICS = 64 if "+avx512f" in _CPU_FEATURES else 32

_JIT_OPTIONS = {
    "error_model": "numpy",  # no divisor is ever zero, so none is checked
    "_nrt": False,  # the kernel allocates nothing, so no array needs a reference count
}
_INLINE_JIT_OPTIONS = _JIT_OPTIONS | {"forceinline": True}


def compile_kernel(*example_arguments: object) -> Callable[..., int]:
    """Return `scalar.resample_tokens`, compiled for the types of `example_arguments`.

    It compiles now, and not at the first call, so that a failure cannot interrupt a step.
    """
    return _compile_for_signature(tuple(map(numba.typeof, example_arguments)))


@cache
def _compile_for_signature(signature: tuple[NumbaType, ...]) -> Callable[..., int]:
    """Return the kernel for `signature`, using numba's disk cache.

    If that fails, compile without the cache, and then try to clear it and emit a notice.
    """
    kernel: Callable[..., int]
    try:
        kernel = numba.njit(signature, cache=True, **_JIT_OPTIONS)(scalar.resample_tokens)
    except Exception:  # no cache directory is writable, or the cache is corrupt
        kernel = numba.njit(signature, **_JIT_OPTIONS)(scalar.resample_tokens)
        with suppress(RuntimeError, OSError):
            numba.njit(cache=True)(scalar.resample_tokens).recompile()  # this empties the cache
            emit_notice("numba could not use its cache, so it compiled the sampler again.")
    return kernel


def _compute_source_checksum() -> int:
    """Return a checksum of all source files of this package."""
    paths = sorted(Path(__file__).parent.glob("*.py"))
    return crc32(b"".join(path.read_bytes() for path in paths))


# numba invalidates its cache only if the function's own file or name changes. With the checksum in
# the name, a change in any file that is compiled with the function invalidates it too.
scalar.resample_tokens.__qualname__ = f"resample_tokens_{_compute_source_checksum():08x}"


# The functions that `resample_tokens` calls. An `@overload` function runs at compile time: it takes
# the types of the arguments, and returns the implementation for those types.

register_jitable(**_JIT_OPTIONS)(scalar.draw_topic)
register_jitable(**_JIT_OPTIONS)(scalar.find_most_probable_topic)


@overload(bisect_left, jit_options=_JIT_OPTIONS, strict=False)
def _select_bisect_left(*argument_types: NumbaType) -> Callable[..., object]:
    return lambda sorted_values, value: np.searchsorted(sorted_values, value)


@overload(scalar.draw_vectorized, jit_options=_INLINE_JIT_OPTIONS, strict=False)
def _select_vectorized_draw(*argument_types: NumbaType) -> Callable[..., int]:
    workspace_type = argument_types[-1]
    if workspace_type.instance_class is FewTopicsWorkspace:
        return draw_from_few_topics
    return draw_from_many_topics


@overload(scalar.read_uniform, jit_options=_INLINE_JIT_OPTIONS, strict=False)
def _select_uniform_reader(uniforms: NumbaType, step_index: NumbaType) -> Callable[..., float]:
    if isinstance(uniforms, numba.types.Array):
        return scalar.read_uniform
    return _generate_uniform


def _generate_uniform(generator: Pcg64State, step_index: int) -> float:
    """Advance `generator`, and return the u that NumPy's `Generator.random` would.

    Inside the kernel, the CPU overlaps this work with that of the draw.
    """
    advance_pcg64(generator.state, generator.increment)
    low_half = generator.state[0]
    high_half = generator.state[1]
    # PCG64's output is the XOR of the halves, rotated right by the top 6 bits of the state.
    folded = low_half ^ high_half
    rotation = high_half >> np.uint64(58)
    bits = (folded >> rotation) | (folded << (-rotation & np.uint64(63)))
    return np.int64(bits >> np.uint64(11)) * 2.0**-53  # the top 53 bits fill a float64
