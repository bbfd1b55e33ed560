"""The record of one traced step, which holds all that its page displays."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from lda_trace import sampler
from lda_trace.model.draws import select_topic
from lda_trace.model.excerpt import (
    EXCERPT_TOP_WORD_COUNT,
    EXCERPT_TOPIC_COUNT,
    MAX_DISPLAYED_TOPICS,
    can_display_all_tokens,
    get_displayed_tokens,
)
from lda_trace.model.state import ChainState, find_top_counts
from lda_trace.sampler import Counts


class UntracedStepSummary(NamedTuple):
    """The effect of the untraced steps between two traced steps."""

    step_count: int
    moved_token_count: int  # the number of tokens that have another topic after them
    moved_tokens: Sequence[int]  # those tokens, or empty if they are too many to list


class StepDetails(NamedTuple):
    """One step of the chain, with the part of the preceding state that its page displays.

    Attributes:
        step_index: The number of steps of the chain before this one.
        token: The token that was resampled.
        old_topic: Its topic before the step, or None if it had none.
        counts: The counts without the token.
        weights: The weight of each topic.
        u: The uniform random number of the draw, or None if the step used none.
        is_chosen: Whether the user or a `topics` list gave `new_topic`.
        new_topic: The token's topic after the step.
        z: The topic of each displayed token before the step, keyed by token.
        top_words: The count `top_words[k][word_id]` of each displayed topic's most frequent words
            before the step. It is empty unless `attach_top_words` has filled it.
        untraced_steps: The untraced steps just before this one, if there were any.
    """

    step_index: int
    token: int
    old_topic: int | None
    counts: Counts
    weights: list[float]
    u: Fraction | None
    is_chosen: bool
    new_topic: int
    z: dict[int, int | None]
    top_words: Mapping[int, dict[int, int]] = {}
    untraced_steps: UntracedStepSummary | None = None

    @property
    def probabilities(self) -> list[float]:
        """The weights, normalized to sum to 1."""
        total = sum(self.weights)
        return [weight / total for weight in self.weights]

    @property
    def counts_with_token(self) -> Counts:
        """The counts before the step, with the token still in its old topic."""
        return adjust_counts(self.counts, self.old_topic, +1)

    def select_displayed_topics(self, max_topics: int = MAX_DISPLAYED_TOPICS) -> Sequence[int]:
        """Return the topics that the page displays, in ascending order.

        If there are more than `max_topics`, they are the old, the new and the most probable ones.
        """
        topics = range(len(self.weights))
        if len(topics) <= max_topics:
            return topics
        by_priority = [self.new_topic, *sorted(topics, key=lambda k: -self.weights[k])]
        if self.old_topic is not None:
            by_priority.insert(0, self.old_topic)
        distinct_topics = list(dict.fromkeys(by_priority))
        return sorted(distinct_topics[: min(max_topics, EXCERPT_TOPIC_COUNT)])

    def attach_top_words(self, state: ChainState, has_moved: bool = True) -> StepDetails:
        """Return a copy with `top_words`, if the corpus is too large for `z` to hold every token.

        Finding them is slow, so it is done only for a page.

        Args:
            state: The state just after this step, or just before it if `has_moved` is False.
            has_moved: Whether `state` counts the token in its new topic.
        """
        corpus = state.problem.corpus
        if can_display_all_tokens(corpus):
            return self
        word_id = corpus.word_ids[self.token]
        top_words = {}
        for k in self.select_displayed_topics():
            word_counts = state.word_topic[:, k].copy()
            if has_moved and k == self.old_topic:
                word_counts[word_id] += 1
            if has_moved and k == self.new_topic:
                word_counts[word_id] -= 1
            top_words[k] = find_top_counts(word_counts, EXCERPT_TOP_WORD_COUNT)
        return self._replace(top_words=top_words)


def adjust_counts(counts: Counts, topic: int | None, change: int) -> Counts:
    """Return a copy of `counts` with `change` added to those of `topic`, unless it is None."""
    rows = ([n + change if k == topic else n for k, n in enumerate(row)] for row in counts)
    return Counts(*rows)


def preview_step(state: ChainState, token: int) -> StepDetails:
    """Return the step that would give `token` its most probable topic. `state` is not changed."""
    problem = state.problem
    z = state.get_token_topics(get_displayed_tokens(problem.corpus, token))
    counts_with_token = sampler.get_token_counts(state.make_sampler_view(token), token)
    counts = adjust_counts(counts_with_token, z[token], -1)
    weights = sampler.compute_weights(counts, problem.float_priors)
    return StepDetails(
        step_index=0,
        token=token,
        old_topic=z[token],
        counts=counts,
        weights=weights,
        u=None,
        is_chosen=False,
        new_topic=select_topic(counts, problem.priors, weights, u=None),
        z=z,
    )
