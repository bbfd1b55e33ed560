"""Runs the kernel on a chain's arrays: in plain Python, or compiled if that saves time.

Loading numba takes longer than most runs do, so it is loaded only when enough steps are expected.
"""

from collections.abc import Callable
from functools import cache, cached_property
from importlib.util import find_spec
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from lda_trace.errors import emit_notice
from lda_trace.kernel.scalar import resample_tokens
from lda_trace.kernel.workspace import ManyTopicsWorkspace, Pcg64State, Workspace, create_workspace
from lda_trace.sampler import Priors
lazy from lda_trace.kernel import compiled

_NUMBA_LOAD_SECONDS = 0.6
_MIN_SECONDS_TO_SUGGEST_NUMBA = 5
_PYTHON_MICROSECONDS_PER_STEP = 0.6
_PYTHON_MICROSECONDS_PER_TOPIC = 0.11  # in each step

# A batch is long enough to amortize the cost of a call, and takes well under a second.
_PYTHON_BATCH_SECONDS = 0.4
_COMPILED_BATCH_STEPS = 2**16


class StateArrays(NamedTuple):
    """The fields of a `sampler.SamplerState`, as arrays.

    The counts must come from `allocate_aligned`, because vector loads read past the end of a row.
    """

    z: NDArray[np.uint16]  # shape (N,)
    doc_ids: NDArray[np.uint32]  # shape (N,)
    word_ids: NDArray[np.uint32]  # shape (N,)
    doc_topic: NDArray[np.int32]  # shape (D, K)
    word_topic: NDArray[np.int32]  # shape (V, K)
    topic_total: NDArray[np.int32]  # shape (K,)


class UniformSource(Protocol):
    """Provides the u of each step. `model.draws.UniformStream` implements it."""

    def get_scaled_uniforms(self, first_step: int, step_count: int) -> NDArray[np.uint64]:
        """Return u × 2^64 for `step_count` steps from `first_step` on."""

    def get_compiled_source(
        self, first_step: int, step_count: int
    ) -> NDArray[np.uint64] | Pcg64State:
        """Return the same array, or a generator that produces it."""


class KernelRunner:
    """Takes untraced steps, and updates the arrays of a state in place.

    Args:
        arrays: The state.
        visit: The tokens of one sweep, in order, without repeats; or None for all tokens.
        priors: The priors of the problem.
        uniforms: The source of each step's u.
        use_argmax: Whether to take the most probable topic in place of a random draw.
    """

    def __init__(
        self,
        arrays: StateArrays,
        visit: NDArray[np.uint32] | None,
        priors: Priors[float],
        uniforms: UniformSource,
        *,
        use_argmax: bool,
    ) -> None:
        self._arrays = arrays
        self._priors = priors
        self._uniforms = uniforms
        self._use_argmax = use_argmax
        self._topic_count = len(priors.alpha)

        # The kernel resamples consecutive tokens, so it gets only the visited ones, in their order.
        self._visit = slice(None) if visit is None else visit
        self._doc_ids = arrays.doc_ids[self._visit]
        self._word_ids = arrays.word_ids[self._visit]
        # numba would compile a second kernel if these were sometimes writable.
        self._doc_ids.setflags(write=False)
        self._word_ids.setflags(write=False)

        self._compiled_kernel: Callable[..., int] | None = None
        self._has_tried_compiling = False
        self._python_step_count = 0
        # The generator of the last batch, keyed by its next step. A new one is slow to create.
        self._generator_by_step: dict[int, Pcg64State] = {}

    @property
    def is_compiled(self) -> bool:
        return self._compiled_kernel is not None

    @property
    def batch_size(self) -> int:
        """The largest number of steps to request in one call of `run_steps`."""
        if self.is_compiled:
            return _COMPILED_BATCH_STEPS
        return int(_PYTHON_BATCH_SECONDS / _estimate_python_seconds(1, self._topic_count))

    def compile_if_faster(self, step_count: int) -> None:
        """Compile the kernel if plain Python would be slower for `step_count` more steps.

        The steps already taken in plain Python count too, so many short runs also lead to
        compiling. If numba fails, emit a notice and continue in plain Python.
        """
        seconds = _estimate_python_seconds(self._python_step_count + step_count, self._topic_count)
        if self._has_tried_compiling or seconds <= _NUMBA_LOAD_SECONDS or not find_spec("numba"):
            return
        self._has_tried_compiling = True
        try:
            uniforms = self._uniforms.get_compiled_source(0, 0)
            self._compiled_kernel = compiled.compile_kernel(
                self._arrays.z, *self._constant_arguments, 0, 0, uniforms
            )
        except Exception as error:  # a broken installation can raise anything
            first_line = str(error).strip().partition("\n")[0]
            _report_numba_failure(first_line or type(error).__name__)

    def run_steps(self, first_step: int, step_count: int) -> int:
        """Take up to `step_count` steps, from step `first_step` of the chain (counted from 0).

        Return the number of steps taken. If it is less, the next step needs exact arithmetic.
        """
        z = self._arrays.z[self._visit]
        if self._compiled_kernel:
            completed_count = self._run_compiled(self._compiled_kernel, z, first_step, step_count)
        else:
            completed_count = self._run_in_python(z, first_step, step_count)
        self._arrays.z[self._visit] = z
        return completed_count

    def _run_compiled(
        self, kernel: Callable[..., int], z: NDArray[np.uint16], first_step: int, step_count: int
    ) -> int:
        """Do `run_steps` with the compiled `kernel`. `z` has the topics of the visited tokens."""
        uniforms: NDArray[np.uint64] | Pcg64State
        if first_step in self._generator_by_step:
            uniforms = self._generator_by_step.pop(first_step)
        else:
            uniforms = self._uniforms.get_compiled_source(first_step, step_count)
        if isinstance(self._workspace, ManyTopicsWorkspace):
            self._workspace.invalidate_coefficients()  # the counts may have changed between calls

        first_token = first_step % len(z)
        completed_count = kernel(z, *self._constant_arguments, first_token, step_count, uniforms)
        if completed_count == step_count and isinstance(uniforms, Pcg64State):
            self._generator_by_step = {first_step + step_count: uniforms}
        return completed_count

    @cached_property
    def _workspace(self) -> Workspace:
        return create_workspace(self._priors, max_few_topics=compiled.MAX_FEW_TOPICS)

    @cached_property
    def _constant_arguments(self) -> tuple[object, ...]:
        """The arguments of the compiled `resample_tokens`, from `doc_ids` to `workspace`."""
        return (
            self._doc_ids,
            self._word_ids,
            self._arrays.doc_topic,
            self._arrays.word_topic,
            self._arrays.topic_total,
            np.array(self._priors.alpha),
            self._priors.beta,
            self._priors.v_beta,
            self._use_argmax,
            np.zeros(self._topic_count),
            self._workspace,
        )

    def _run_in_python(self, z: NDArray[np.uint16], first_step: int, step_count: int) -> int:
        """Do `run_steps` in plain Python. `z` has the topics of the visited tokens.

        Python indexes lists far faster than arrays, so the rows of counts that these steps use are
        copied to lists, and copied back afterwards.
        """
        arrays = self._arrays
        first_token = first_step % len(z)
        stop_token = first_token + step_count
        tokens: slice | NDArray[np.intp] = slice(first_token, stop_token)
        if stop_token > len(z):  # the steps continue into the next sweep
            tokens = np.arange(first_token, stop_token) % len(z)
        doc_topic = _copy_rows_to_lists(arrays.doc_topic, self._doc_ids[tokens])
        word_topic = _copy_rows_to_lists(arrays.word_topic, self._word_ids[tokens])
        n_k = arrays.topic_total.tolist()

        completed_count = resample_tokens(
            z=z.data,
            doc_ids=self._doc_ids.data,
            word_ids=self._word_ids.data,
            doc_topic=doc_topic,
            word_topic=word_topic,
            n_k=n_k,
            alpha=list(self._priors.alpha),
            beta=self._priors.beta,
            v_beta=self._priors.v_beta,
            use_argmax=self._use_argmax,
            cumulative_weights=[0.0] * self._topic_count,
            workspace=None,
            first_token=first_token,
            step_count=step_count,
            uniforms=self._uniforms.get_scaled_uniforms(first_step, step_count).data,
        )

        arrays.doc_topic[list(doc_topic)] = list(doc_topic.values())
        arrays.word_topic[list(word_topic)] = list(word_topic.values())
        arrays.topic_total[:] = n_k
        self._python_step_count += completed_count
        return completed_count


def suggest_numba(step_count: int, topic_count: int) -> None:
    """Emit a notice if numba is not installed and `step_count` steps would be slow without it."""
    seconds = _estimate_python_seconds(step_count, topic_count)
    if seconds > _MIN_SECONDS_TO_SUGGEST_NUMBA and not find_spec("numba"):
        emit_notice(
            "With numba this run would be many times faster, and draw the same topics. To get it, "
            'install lda-trace again as ".[fast]" in place of "." (pipx needs --force).'
        )


def _estimate_python_seconds(step_count: int, topic_count: int) -> float:
    """Return about how long `step_count` steps take in plain Python."""
    microseconds = _PYTHON_MICROSECONDS_PER_STEP + _PYTHON_MICROSECONDS_PER_TOPIC * topic_count
    return step_count * microseconds * 1e-6


@cache
def _report_numba_failure(cause: str) -> None:
    """Emit a notice that numba failed. `@cache` limits it to once, however many chains run."""
    emit_notice(f"numba does not work, so the run continues more slowly. Its error is: {cause}")


def _copy_rows_to_lists(
    table: NDArray[np.int32], row_indexes: NDArray[np.uint32]
) -> dict[int, list[int]]:
    """Return the given rows of `table` as lists, keyed by index. The indexes may repeat."""
    distinct_indexes = list(set(row_indexes.data))
    return dict(zip(distinct_indexes, table[distinct_indexes].tolist(), strict=True))
