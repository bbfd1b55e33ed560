"""A sampler, correct or faulty, that is stepped along a log and can undo its steps.

The simulator never draws: each step takes its new topic from the log. If the initial assignments
or the token order are unknown, several steps are possible at a record, which differ in the token
and in its old topic. An unknown row of counts is taken from the first step that uses it.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from lda_trace.checking.answers.records import AnswerRecord
from lda_trace.checking.diagnosis.assumptions import (
    N_DK,
    N_KW,
    UNASSIGNED,
    RowKey,
    RunAssumptions,
    TokenGroup,
)
from lda_trace.checking.diagnosis.count_inference import CountRow, ExpectedRow
from lda_trace.checking.mistakes.variant import RepeatedWordPolicy, SamplerVariant
from lda_trace.sampler import Counts

_UNKNOWN_TOPIC = -1  # the topic of a token that no step has revealed yet

# Tags of the keys in `SamplerSimulator.state`.
_TOPICS = "topics"
_UNATTRIBUTED = "unattributed"
_SNAPSHOT = "snapshot"

type _StateChanges = dict[Hashable, tuple[int, ...]]


class CandidateStep(NamedTuple):
    """A step that may come next, with what is known about the counts that it would use."""

    group: TokenGroup
    old_topic: int  # from 0, or UNASSIGNED
    expected_rows: tuple[ExpectedRow, ...]  # n_dk, n_kw, n_k


class AppliedStep(NamedTuple):
    """A step that reproduces a record, with the counts that it used."""

    group: TokenGroup
    old_topic: int  # from 0, or UNASSIGNED
    actual_counts: Counts


class UndoableDict[Key: Hashable, Value: Hashable](dict[Key, Value]):
    """A dict whose batches of changes can be undone, the latest first.

    Attributes:
        fingerprint: A hash of the contents, which `apply_changes` and `undo_changes` maintain.
    """

    def __init__(self) -> None:
        self.fingerprint = 0
        self._undo_stack: list[dict[Key, Value | None]] = []

    def apply_changes(self, changes: Mapping[Key, Value]) -> None:
        """Update the dict with `changes`, and remember the previous values."""
        previous_values = {key: self._replace_value(key, value) for key, value in changes.items()}
        self._undo_stack.append(previous_values)

    def undo_changes(self) -> None:
        """Revert the latest call of `apply_changes`."""
        for key, value in self._undo_stack.pop().items():
            self._replace_value(key, value)

    def _replace_value(self, key: Key, value: Value | None) -> Value | None:
        """Set `key` to `value` and return its previous value. None stands for a missing key."""
        previous_value = self.pop(key, None)
        if value is not None:
            self[key] = value
        # The values are hashed as text, because hash(-1) == hash(-2), and a row may hold either.
        self.fingerprint ^= hash((key, repr(previous_value))) ^ hash((key, repr(value)))
        return previous_value


class SamplerSimulator:
    """Simulates the sampler that `variant` describes, under `assumptions`.

    Attributes:
        path: The steps applied so far.
        is_deterministic: Whether only one step is possible at each record. Steps then cannot be
            undone, which saves time.
        state: Everything that the applied steps have changed, under these keys:

            row key                   the current row of counts
            (_TOPICS, group key)      the sorted topics of a group's tokens
            (_UNATTRIBUTED, row key)  the initial row, minus the tokens whose initial topic has
                                      been revealed
            (_SNAPSHOT, row key)      the index of the last sweep that used the row, followed by
                                      the row at the start of that sweep
    """

    def __init__(
        self, records: Sequence[AnswerRecord], variant: SamplerVariant, assumptions: RunAssumptions
    ) -> None:
        self.records = records
        self.variant = variant
        self.assumptions = assumptions
        self.topic_count = len(variant.priors.alpha)
        self.path: list[AppliedStep] = []
        self.state = UndoableDict[Hashable, tuple[int, ...]]()
        self._count_policies = variant.count_policies
        self._has_topic_per_token = variant.repeated_words == RepeatedWordPolicy.APART
        self._moves_whole_cells = variant.repeated_words == RepeatedWordPolicy.TOGETHER
        self._ignores_repeats = variant.repeated_words == RepeatedWordPolicy.IGNORED
        self._visit_counts: Counter[TokenGroup] = Counter()
        self.is_deterministic = (
            assumptions.is_fully_specified and variant.checks_z and self._has_topic_per_token
        )

    @property
    def record_index(self) -> int:
        """The index of the next record, from 0."""
        return self.assumptions.first_record_index + len(self.path)

    @property
    def _sweep_index(self) -> int:
        return self.record_index // self.assumptions.problem.sweep_length

    def iter_candidate_steps(self, *, allow_any_old_topic: bool) -> Iterator[CandidateStep]:
        """Yield the steps that are possible at the next record, the most probable first.

        With `allow_any_old_topic`, a token may be removed from a topic that it is not in.
        """
        for group in self._iter_candidate_groups():
            visible_rows = [(key, self._get_visible_row(key)) for key in group.row_keys]
            if allow_any_old_topic:
                old_topics = self._list_all_old_topics(group)
            else:
                old_topics = self._list_consistent_old_topics(group)
            for old_topic in old_topics:
                removed_count = self._count_removed_tokens(group, old_topic)
                expected_rows = [
                    self._compute_expected_row(key, row, old_topic, removed_count)
                    for key, row in visible_rows
                ]
                yield CandidateStep(group, old_topic, tuple(expected_rows))

    def apply_step(self, step: AppliedStep) -> None:
        """Move the step's token to the next record's new topic, as the variant would."""
        new_topic = self.records[self.record_index].get_wrapped_topic(self.topic_count)
        changes = self._compute_count_changes(step, new_topic)
        if self.variant.checks_z:
            changes[self._get_topics_key(step.group)] = self._compute_new_topics(step, new_topic)
        self.path.append(step)
        if self.is_deterministic:
            self.state.update(changes)
        else:
            self.state.apply_changes(changes)
            self._visit_counts[step.group] += 1

    def undo_step(self) -> None:
        """Revert the latest step. The simulator must not be deterministic."""
        step = self.path.pop()
        self._visit_counts[step.group] -= 1
        self.state.undo_changes()

    # The token and its old topic

    def _iter_candidate_groups(self) -> Iterator[TokenGroup]:
        """Yield the groups that the next record may belong to.

        In an unknown order, the group of one sweep ago comes first, then the least visited.
        """
        assumptions = self.assumptions
        if assumptions.token_order:
            yield assumptions.token_order[self.record_index]
            return
        if len(self.path) >= assumptions.token_count:
            yield self.path[-assumptions.token_count].group
        if not self.variant.checks_totals:
            yield from self._list_cells_of_unknown_corpus()
            return
        visit_counts = self._visit_counts
        yield from sorted(
            assumptions.cells, key=lambda cell: (visit_counts[cell] + 1) / len(cell.tokens)
        )
        if self._moves_whole_cells:  # a loop over a count matrix also visits its zeros
            yield from assumptions.empty_cells

    def _list_cells_of_unknown_corpus(self) -> list[TokenGroup]:
        """Return the possible cells if the program's corpus may differ from the problem's.

        Documents and words are then numbered by first appearance, so the next one has either
        appeared already or takes the next free index. Cells with fewer new rows come first.
        """

        def get_possible_indexes(table_index: int, row_count: int) -> range:
            seen_count = sum((table_index, index) in self.state for index in range(row_count))
            return range(min(seen_count + 1, row_count))

        def count_new_rows(cell: TokenGroup) -> int:
            return sum(key not in self.state for key in cell.row_keys)

        document_count, word_count = self.assumptions.matrix_shape
        coordinates = product(
            get_possible_indexes(N_DK, document_count), get_possible_indexes(N_KW, word_count)
        )
        return sorted((TokenGroup(*cell, (0,)) for cell in coordinates), key=count_new_rows)

    def _get_topics_key(self, group: TokenGroup) -> Hashable:
        """Return the key in `state` of the group's entries of z."""
        if self._has_topic_per_token:
            return _TOPICS, group.tokens
        return _TOPICS, (group.document_index, group.word_index)

    def _get_topics(self, group: TokenGroup) -> tuple[int, ...]:
        """Return the group's entries of z, sorted. An entry may be _UNKNOWN_TOPIC or UNASSIGNED."""
        topics = self.state.get(self._get_topics_key(group))
        if topics is not None:
            return topics
        if not self._has_topic_per_token:
            return (_UNKNOWN_TOPIC,)
        return self.assumptions.get_initial_topics(group) or (_UNKNOWN_TOPIC,) * len(group.tokens)

    def _list_consistent_old_topics(self, group: TokenGroup) -> list[int]:
        """Return the topics that a token of `group` can be in, given the steps so far."""
        topics = self._get_topics(group)
        if _UNKNOWN_TOPIC not in topics:
            return sorted(set(topics))
        # An unrevealed token can only be in a topic where each of its rows has a count left over.
        keys = [(_UNATTRIBUTED, row_key) for row_key in group.row_keys]
        unattributed_rows = [self.state[key] for key in keys if key in self.state]
        return [
            k
            for k in range(self.topic_count)
            if k in topics or all(row[k] > 0 for row in unattributed_rows)
        ]

    def _list_all_old_topics(self, group: TokenGroup) -> list[int]:
        """Return every topic, preceded by UNASSIGNED if the problem gives the token none."""
        topics = list(range(self.topic_count))
        if self.assumptions.is_fully_specified and UNASSIGNED in self._get_topics(group):
            return [UNASSIGNED, *topics]
        return topics

    def _compute_new_topics(self, step: AppliedStep, new_topic: int) -> tuple[int, ...]:
        """Return the sorted entries of z for the step's group, after the step."""
        topics = list(self._get_topics(step.group))
        topics.remove(step.old_topic if step.old_topic in topics else _UNKNOWN_TOPIC)
        topics.append(new_topic if self.variant.stores_new_topic else step.old_topic)
        return tuple(sorted(topics))

    # The counts

    def _get_current_row(self, key: RowKey) -> CountRow | None:
        """Return a row of counts after the steps so far, or None if it is still unknown."""
        return self.state.get(key) or self.assumptions.get_initial_row(key)

    def _get_visible_row(self, key: RowKey) -> CountRow | None:
        """Return the row that the weights use, which may date from the start of the sweep."""
        if self.variant.recounts_each_sweep:
            snapshot = self.state.get((_SNAPSHOT, key))
            if snapshot and snapshot[0] == self._sweep_index:
                return snapshot[1:]
        return self._get_current_row(key)

    def _count_moved_tokens(self, group: TokenGroup) -> int:
        """Return how many tokens one draw moves."""
        return len(group.tokens) if self._moves_whole_cells else 1

    def _count_removed_tokens(self, group: TokenGroup, old_topic: int) -> int:
        """Return how many tokens a step removes from `old_topic`."""
        if old_topic == UNASSIGNED or (old_topic == 0 and self.variant.skips_first_topic):
            return 0
        return self._count_moved_tokens(group)

    def _compute_expected_row(
        self, key: RowKey, visible_row: CountRow | None, old_topic: int, removed_count: int
    ) -> ExpectedRow:
        """Return what is known about the row at `key` when the step computes its weights."""
        policy = self._count_policies[key[0]]
        if not policy.is_used:
            return (0,) * self.topic_count
        if not policy.is_checked:
            return None
        excluded_count = removed_count if policy.excludes_current_token else 0
        if visible_row:
            return _add_to_row(visible_row, old_topic, -excluded_count)
        if not self.variant.checks_totals:
            return None
        if self._ignores_repeats:
            return self.assumptions.cell_counts_by_row[key] - excluded_count
        return self.assumptions.token_counts_by_row[key] - excluded_count

    def _compute_count_changes(self, step: AppliedStep, new_topic: int) -> _StateChanges:
        """Return the entries of `state` that hold the step's three rows, after the step."""
        variant = self.variant
        group, old_topic, actual_counts = step
        removed_count = self._count_removed_tokens(group, old_topic)
        reveals_initial_topic = (
            self.assumptions.has_unknown_initial_z
            and self._has_topic_per_token
            and variant.checks_z
            and old_topic not in self._get_topics(group)
        )
        changes: _StateChanges = {}
        rows = zip(group.row_keys, self._count_policies, actual_counts, strict=True)
        for key, policy, actual_row in rows:
            if not (policy.is_used and policy.is_checked):
                continue
            row = self._get_current_row(key)
            if not row:  # this step is the first to use the row, and so reveals it
                excluded_count = removed_count if policy.excludes_current_token else 0
                row = _add_to_row(tuple(actual_row), old_topic, excluded_count)
            if variant.recounts_each_sweep:
                changes[_SNAPSHOT, key] = (self._sweep_index, *(self._get_visible_row(key) or row))
            if reveals_initial_topic:
                unattributed_row = self.state.get((_UNATTRIBUTED, key), row)
                changes[_UNATTRIBUTED, key] = _add_to_row(unattributed_row, old_topic, -1)
            if policy.decrements:
                row = _add_to_row(row, old_topic, -removed_count)
            if policy.increments:
                row = _add_to_row(row, new_topic, self._count_moved_tokens(group))
            changes[key] = row
        return changes


def _add_to_row(row: CountRow, k: int, amount: int) -> CountRow:
    """Return `row` with `amount` added to topic `k`."""
    if not amount:
        return row
    new_row = list(row)
    new_row[k] += amount
    return tuple(new_row)
