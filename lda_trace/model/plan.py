"""Which steps of the chain a run takes, and which of them it traces."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil

import numpy as np
from numpy.typing import NDArray

from lda_trace.model.corpus import TokenArray
from lda_trace.model.excerpt import can_display_all_tokens
from lda_trace.model.problem import Problem

# log p(w, z) can cost as much as a sweep of a large corpus, so a long run records only some sweeps.
_MAX_PLOTTED_SWEEPS_LARGE_CORPUS = 25
_MAX_PLOTTED_SWEEPS_SMALL_CORPUS = 200


@dataclass(frozen=True, eq=False)
class TracePlan:
    """The sequence of the indexes of the traced steps. It computes them, and does not store them.

    A step is traced if it is in `shown_steps` and its offset in its sweep is in `traced_offsets`.
    With 4 steps in a sweep, `shown_steps` = range(4, 12) and `traced_offsets` = [0, 2], the
    sequence is 4, 6, 8, 10. So `len(plan)` and `bool(plan)` are about the traced steps, while
    `len(plan.steps)` counts all steps.

    Attributes:
        problem: The problem that is run.
        steps: All steps that the run takes, traced or not.
        shown_steps: The steps of the sweeps that `--show` selects.
        traced_offsets: The offsets, from 0 and ascending, of the traced steps within a sweep.
    """

    problem: Problem
    steps: range
    shown_steps: range
    traced_offsets: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self._traced_ranks)

    def __getitem__(self, index: int) -> int:
        sweep_index, offset_index = divmod(self._traced_ranks[index], len(self.traced_offsets))
        return sweep_index * self.problem.sweep_length + self.traced_offsets.item(offset_index)

    def __iter__(self) -> Iterator[int]:
        return map(self.__getitem__, range(len(self)))

    @property
    def traced_tokens(self) -> TokenArray:
        """The tokens that are traced in a shown sweep, in the order of their steps."""
        return self.problem.visit[self.traced_offsets]

    @property
    def sweeps(self) -> range:
        """The numbers, from 1, of the sweeps in which the run takes a step."""
        if not self.steps:
            return range(0)
        first_sweep = self.problem.get_sweep_number(self.steps[0])
        last_sweep = self.problem.get_sweep_number(self.steps[-1])
        return range(first_sweep, last_sweep + 1)

    @property
    def untraced_step_count(self) -> int:
        return len(self.steps) - len(self)

    @property
    def kernel_step_count(self) -> int:
        """The number of untraced steps, or 0 if `visit` repeats a token (the kernel cannot)."""
        return 0 if self.problem.has_repeated_visits else self.untraced_step_count

    @property
    def plotted_steps(self) -> set[int]:
        """The steps at which log p(w, z) is recorded: both ends, and evenly spaced sweeps."""
        if self.problem.source.has_new_document:
            return set()
        if can_display_all_tokens(self.problem.corpus):
            max_plotted_sweeps = _MAX_PLOTTED_SWEEPS_SMALL_CORPUS
        else:
            max_plotted_sweeps = _MAX_PLOTTED_SWEEPS_LARGE_CORPUS
        sweep_stride = max(ceil(len(self.sweeps) / max_plotted_sweeps), 1)
        return {*self.steps[:: sweep_stride * self.problem.sweep_length], self.steps.stop}

    def resize_to(self, stop: int) -> TracePlan:
        """Return a copy whose run ends when `stop` steps are done.

        If that extends the run, every sweep from the first shown one on is shown.
        """
        shown_stop = stop if stop > self.steps.stop else min(self.shown_steps.stop, stop)
        return replace(
            self,
            steps=range(self.steps.start, stop),
            shown_steps=range(self.shown_steps.start, shown_stop),
        )

    def count_traced_steps_before(self, step_index: int) -> int:
        """Return the number of traced steps with an index below `step_index`."""
        count = self._compute_rank(step_index) - self._traced_ranks.start
        return min(max(count, 0), len(self))

    def get_gap_before(self, step_index: int) -> range:
        """Return the untraced steps between the previous traced step and `step_index`."""
        traced_count = self.count_traced_steps_before(step_index)
        if traced_count == 0:
            return range(self.steps.start, step_index)
        previous_traced_step = self[traced_count - 1]
        return range(previous_traced_step + 1, step_index)

    def _compute_rank(self, step_index: int) -> int:
        """Return how many steps before `step_index` would be traced if every sweep were shown."""
        sweep_index, offset = divmod(step_index, self.problem.sweep_length)
        count_in_sweep = int(self.traced_offsets.searchsorted(offset))
        return sweep_index * len(self.traced_offsets) + count_in_sweep

    @cached_property
    def _traced_ranks(self) -> range:
        """The ranks of the traced steps. Unlike their indexes, the ranks are consecutive."""
        return range(
            self._compute_rank(self.shown_steps.start), self._compute_rank(self.shown_steps.stop)
        )
