"""The Markov chain of a problem: it takes a traced step, many untraced steps, or seeks to any step.

A step's index counts from 0 over all sweeps, so it equals the number of steps done before it.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

import numpy as np

from lda_trace import sampler
from lda_trace.kernel.runner import KernelRunner
from lda_trace.model.draws import DrawMethod, UniformStream, select_topic
from lda_trace.model.excerpt import get_displayed_tokens
from lda_trace.model.problem import Problem
from lda_trace.model.state import ChainState
from lda_trace.model.step import StepDetails, UntracedStepSummary

_CHECKPOINT_STRIDE_BASE = 8
_MAX_LISTED_MOVED_TOKENS = 8


class Chain:
    """Runs the sampler on a problem. Traced and untraced steps draw the same topics.

    Attributes:
        problem: The problem that is sampled.
        state: The current topics and counts.
        steps_done: The number of steps taken, including those before the problem was saved.
        chosen_topics: For each step at which the user chose the topic, that topic.
        plotted_steps: The values of `steps_done` at which log p(w, z) is recorded.
        log_joint_history: log p(w, z) for each of `plotted_steps` that has been reached.
        on_progress: Called with `steps_done` after each change of the state.
        uniforms: The u of each step.
        kernel: Takes the untraced steps.
    """

    def __init__(
        self,
        problem: Problem,
        chosen_topics: dict[int, int] | None = None,
        plotted_steps: Collection[int] = (),
    ) -> None:
        self.problem = problem
        self.state = ChainState(problem)
        self.steps_done = problem.steps_done
        self.chosen_topics = chosen_topics or {}
        self.plotted_steps = plotted_steps
        self.log_joint_history: dict[int, float] = {}
        self.on_progress: Callable[[int], None] = lambda steps_done: None
        self.uniforms = UniformStream(problem.draw, problem.seed)
        self.kernel = KernelRunner(
            self.state.arrays,
            None if problem.has_default_visit else problem.visit,
            problem.float_priors,
            self.uniforms,
            use_argmax=problem.draw.method == DrawMethod.ARGMAX,
        )
        self._checkpoints = {problem.steps_done: problem.initial_z}  # z, keyed by steps done
        self._furthest_seek_target = problem.steps_done

    # Traced steps

    def take_step(self) -> StepDetails:
        """Take the next step with `sampler.py`, and return what a page needs to explain it."""
        problem = self.problem
        step_index = self.steps_done
        token = problem.get_token_at_step(step_index)
        chosen_topic = self._get_chosen_topic()
        # u is None unless the topic is sampled: for argmax, and for a chosen topic.
        u = self.uniforms.get_exact_uniform(step_index) if chosen_topic is None else None
        sampler_state = self.state.make_sampler_view(token)
        z_before = self.state.get_token_topics(get_displayed_tokens(problem.corpus, token))

        def select_new_topic(weights: list[float]) -> int:
            if chosen_topic is not None:
                return chosen_topic
            # `sampler.step` calls this after removing the token, so the counts exclude it.
            counts = sampler.get_token_counts(sampler_state, token)
            return select_topic(counts, problem.priors, weights, u)

        with self._update_atomically(slice(token, token + 1)):
            if z_before[token] is None:
                self.state.assign_placeholder_topic(token)
            counts, weights = sampler.step(
                sampler_state, problem.float_priors, token, select_new_topic
            )
            self.steps_done += 1
        return StepDetails(
            step_index=step_index,
            token=token,
            old_topic=z_before[token],
            counts=counts,
            weights=weights,
            u=u,
            is_chosen=chosen_topic is not None,
            new_topic=sampler_state.z[token],
            z=z_before,
        )

    def take_step_after_gap(self, gap: range, move_to: Callable[[int], None]) -> StepDetails:
        """Take the untraced steps `gap`, then one traced step, and return it with their summary.

        `move_to` is this chain's `advance_to`, or its `seek_to` if it may be past the gap's start.
        """
        if not gap:
            move_to(gap.stop)
            return self.take_step()

        visited_tokens = self.problem.get_visited_tokens(gap)
        if gap.start == self.problem.steps_done:  # the initial state needs no replay
            z_before = self.problem.initial_z[visited_tokens]
        else:
            move_to(gap.start)
            z_before = self.state.z[visited_tokens]
        move_to(gap.stop)

        moved_tokens = visited_tokens[self.state.z[visited_tokens] != z_before]
        if not self.problem.has_default_visit:
            moved_tokens = np.unique(moved_tokens)  # the visit may repeat a token
        listed_tokens = []
        if len(moved_tokens) <= _MAX_LISTED_MOVED_TOKENS:
            listed_tokens = sorted(moved_tokens.tolist())
        summary = UntracedStepSummary(len(gap), len(moved_tokens), listed_tokens)
        return self.take_step()._replace(untraced_steps=summary)

    def _get_chosen_topic(self) -> int | None:
        """Return the topic that the user or a `topics` list gives for the next step, if any."""
        if self.steps_done in self.chosen_topics:
            return self.chosen_topics[self.steps_done]
        if self.problem.draw.topics:
            return self.problem.draw.topics[self.steps_done]
        return None

    # Untraced steps

    def advance_to(self, stop: int) -> None:
        """Take untraced steps until `steps_done` reaches `stop`."""
        self._record_log_joint()
        while self.steps_done < stop:
            if self._get_chosen_topic() is not None or self.problem.has_repeated_visits:
                self.take_step()  # the kernel supports neither
            else:
                self._run_kernel_batch(stop)
            self._record_log_joint()

    def _run_kernel_batch(self, stop: int) -> None:
        """Run the kernel for one batch, which ends by `stop` and by any chosen or plotted step.

        If the kernel stops at a step that needs exact arithmetic, take that step with `sampler.py`.
        """
        first_step = self.steps_done
        self.kernel.compile_if_faster(stop - first_step)
        breakpoints = [
            step for step in (*self.chosen_topics, *self.plotted_steps) if step > first_step
        ]
        batch_stop = min(stop, first_step + self.kernel.batch_size, *breakpoints)
        steps = range(first_step, batch_stop)

        affected_tokens = slice(None)
        if len(steps) < self.problem.sweep_length or not self.problem.has_default_visit:
            visited_tokens = self.problem.get_visited_tokens(steps)
            affected_tokens = slice(visited_tokens.min(), visited_tokens.max() + 1)
        with self._update_atomically(affected_tokens):
            self.steps_done += self.kernel.run_steps(first_step, len(steps))

        if self.steps_done < batch_stop:
            self.take_step()

    def _record_log_joint(self) -> None:
        """Add the current log p(w, z) to the history, if this step is plotted and it is defined."""
        if self.steps_done not in self.plotted_steps or self.steps_done in self.log_joint_history:
            return
        log_joint = self.state.compute_log_joint()
        if log_joint is not None:
            self.log_joint_history[self.steps_done] = log_joint

    @contextmanager
    def _update_atomically(self, affected_tokens: slice) -> Iterator[None]:
        """Undo the enclosed update if Ctrl-C interrupts it, and otherwise call `on_progress`.

        The update may change the topics of `affected_tokens` only.
        """
        saved_z = self.state.z[affected_tokens].copy()
        saved_steps_done = self.steps_done
        try:
            yield
        except KeyboardInterrupt:
            self.state.z[affected_tokens] = saved_z
            self.steps_done = saved_steps_done
            self.state.recount_tokens()
            raise
        self.on_progress(self.steps_done)

    # Seeking

    def seek_to(self, target: int) -> None:
        """Move forward or back until `steps_done` is `target`, by replaying from a checkpoint.

        Checkpoints are kept before `target` and before the furthest target so far, at growing
        intervals. So a move costs about as many steps as its distance, and returning to the
        furthest target costs almost none.
        """
        nearest_checkpoint = max(step for step in self._checkpoints if step <= target)
        if not nearest_checkpoint <= self.steps_done <= target:
            with self._update_atomically(slice(None)):
                self.state.set_topics(self._checkpoints[nearest_checkpoint])
                self.steps_done = nearest_checkpoint

        self._furthest_seek_target = max(self._furthest_seek_target, target)
        checkpoint_steps = {
            self.problem.steps_done,
            *_select_checkpoint_steps(target),
            *_select_checkpoint_steps(self._furthest_seek_target),
        }
        for step in self._checkpoints.keys() - checkpoint_steps:
            del self._checkpoints[step]
        for step in sorted(checkpoint_steps):
            if self.steps_done < step <= target:
                self.advance_to(step)
                self._checkpoints[step] = self.state.z.copy()
        self.advance_to(target)

    def choose_topic(self, step_index: int, topic: int) -> None:
        """Seek to just before a step, and make `topic` its result.

        The choices, history and checkpoints of later steps no longer apply, and are discarded.
        """
        self.seek_to(step_index)
        self._furthest_seek_target = step_index
        for values_by_step in self.chosen_topics, self.log_joint_history, self._checkpoints:
            later_steps = [step for step in values_by_step if step > step_index]
            for step in later_steps:
                del values_by_step[step]
        self.chosen_topics[step_index] = topic


def _select_checkpoint_steps(target: int) -> set[int]:
    """Return the last two multiples of 8, of 64, of 512 and so on, up to `target`.

    For 100 they are 96 and 88, and 64 and 0.
    """
    steps: set[int] = set()
    stride = _CHECKPOINT_STRIDE_BASE
    while stride <= target:
        last_multiple = target - target % stride
        steps.update((last_multiple, last_multiple - stride))
        stride *= _CHECKPOINT_STRIDE_BASE
    return steps
