"""The log search: find steps of a simulated sampler that reproduce each record of a log.

A record gives the weights and the new topic, but not the token or its old topic. So the search is
depth first: at each record it tries the simulator's candidate steps, keeps those that give the
logged weights, and backtracks when none does.

For example, take the document "a b" with z = [0, 1], two topics, α = β = 1 and an unknown order.
With the token removed, "a" has the weights [1/2, 2/3] and "b" has [2/3, 1/2].

    record 1: weights [2/3, 1/2], new topic 0    "a" fails and "b" matches, so z = [0, 0]
    record 2: weights [1/2, 2/3], new topic 1    both tokens now have [2/3, 1/2], so both fail

Record 1 has no other candidate to backtrack to, so a correct sampler matches only one record.

`LogMatcher` does this for one sampler variant under one set of assumptions. `LogSearch` runs it
for many of them, caches the results and limits the cost.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from math import isclose, lgamma, log
from typing import NamedTuple

from lda_trace.checking.answers.records import AnswerRecord
from lda_trace.checking.answers.sampler_log import SamplerLog
from lda_trace.checking.comparison import RoundingTolerance, find_mismatched_key
from lda_trace.checking.diagnosis.assumptions import (
    RunAssumptions,
    TokenGroup,
    build_second_sweep_assumptions,
    list_run_assumptions,
)
from lda_trace.checking.diagnosis.count_inference import (
    NO_MARGIN,
    WIDE_MARGINS,
    CountInferrer,
    SearchLimitError,
)
from lda_trace.checking.diagnosis.simulator import AppliedStep, SamplerSimulator
from lda_trace.checking.mistakes.variant import RepeatedWordPolicy, SamplerVariant
from lda_trace.sampler import Counts

# Cost is measured in candidate steps tried, plus the equivalent work of count inference.
_MAX_CORRECT_VARIANT_COST = 300_000
_MAX_FAULTY_VARIANT_COST = 8_000
_EXTRA_COST_PER_MATCHED_RECORD = 200

# A correct sampler imitates a shared z at each topic change with a probability of about 3/4.
_MIN_TOPIC_CHANGES_FOR_SHARED_Z = 80
# The probability of accusing a correct sampler that selects its tokens at random.
_LOG_FALSE_POSITIVE_RATE = log(1e-7)

type _CellKey = tuple[int, int]  # a document index and a word index


class MatchResult(NamedTuple):
    """The longest prefix of a log that `variant` reproduces under `assumptions`."""

    variant: SamplerVariant
    assumptions: RunAssumptions
    path: list[AppliedStep]  # one step for each record from `assumptions.first_record_index`

    @property
    def matched_record_count(self) -> int:
        """The length of the prefix, which is also the index of the first unmatched record."""
        return self.assumptions.first_record_index + len(self.path)

    @property
    def visits(self) -> list[TokenGroup]:
        """The token group of each step."""
        return [step.group for step in self.path]

    def get_step(self, record_index: int) -> AppliedStep:
        """Return the step that reproduces the record at `record_index`."""
        return self.path[record_index - self.assumptions.first_record_index]

    def get_assumptions_with_order(self) -> RunAssumptions:
        """Return the assumptions, with the token order that was found if it is reliable."""
        variant = self.variant
        is_reliable = variant.n_dk.is_checked and variant.n_kw.is_checked and variant.checks_totals
        if self.assumptions.token_order or not is_reliable or not self.path:
            return self.assumptions
        order = self.visits
        if _is_fixed_order(order, self.assumptions.token_count):
            order = _resolve_tokens_in_rotation(order)
        return replace(self.assumptions, token_order=order)


class LogMatcher:
    """The depth-first search for one sampler variant under one set of assumptions.

    Attributes:
        cost: The work done so far, in candidate steps tried.
    """

    def __init__(
        self,
        inferrer: CountInferrer,
        variant: SamplerVariant,
        assumptions: RunAssumptions,
        *,
        is_correct_variant: bool,
    ) -> None:
        self.cost = 0
        self._inferrer = inferrer
        self._variant = variant
        self._simulator = SamplerSimulator(inferrer.records, variant, assumptions)
        self._formula = variant.formula_only
        # Only a mistake in updating the counts can take them out of their normal range.
        self._margins = NO_MARGIN if variant == self._formula else WIDE_MARGINS
        # Only work that follows the problem from its first step can be manual. Truncated digits
        # are accepted as correct, but are too imprecise to identify a mistake.
        follows_problem = assumptions.is_fully_specified and not assumptions.first_record_index
        may_be_manual = follows_problem and (is_correct_variant or not inferrer.has_enough_digits)
        self._tolerance = RoundingTolerance(
            allows_intermediate_rounding=may_be_manual,
            allows_truncation=may_be_manual and is_correct_variant,
        )

    def find_longest_path(self, stop_index: int, max_cost: int) -> list[AppliedStep]:
        """Return steps that reproduce the records before `stop_index`, or as many as possible.

        Raises:
            SearchLimitError: The cost exceeds `max_cost`, plus an allowance per matched record.
        """
        simulator = self._simulator
        longest_path: list[AppliedStep] = []
        visited_states = set()
        stack = [self._iter_matching_steps()]  # the untried steps at each record of the path
        while stack and simulator.record_index < stop_index:
            matched_count = max(len(longest_path), len(simulator.path))
            if self.cost > max_cost + _EXTRA_COST_PER_MATCHED_RECORD * matched_count:
                raise SearchLimitError

            step = next(stack[-1], None)
            if step is None:  # backtrack
                if len(simulator.path) > len(longest_path):
                    longest_path = simulator.path.copy()
                stack.pop()
                if stack:
                    simulator.undo_step()
                continue

            simulator.apply_step(step)
            if simulator.is_deterministic:  # there is nothing to backtrack to
                stack = [self._iter_matching_steps()]
                continue
            state_key = simulator.record_index, simulator.state.fingerprint
            if state_key in visited_states:
                simulator.undo_step()
            else:
                visited_states.add(state_key)
                stack.append(self._iter_matching_steps())
        return simulator.path if stack else longest_path

    def _iter_matching_steps(self) -> Iterator[AppliedStep]:
        """Yield the candidate steps that give the next record, inferring any unknown counts."""
        variant = self._variant
        inferrer = self._inferrer
        record_index = self._simulator.record_index
        record = inferrer.records[record_index]
        candidates = self._simulator.iter_candidate_steps(allow_any_old_topic=not variant.checks_z)
        for group, old_topic, expected_rows in candidates:
            self.cost += 1
            if all(type(row) is tuple for row in expected_rows):
                counts = Counts._make(expected_rows)
                if record_index == variant.ignored_record_index or not find_mismatched_key(
                    record, counts, variant.priors, self._tolerance
                ):
                    yield AppliedStep(group, old_topic, counts)
                continue
            cost_before = inferrer.cost
            matching_counts = inferrer.find_matching_counts(
                record_index, self._formula, self._margins, expected_rows
            )
            self.cost += inferrer.cost - cost_before
            for counts in matching_counts:
                yield AppliedStep(group, old_topic, counts)


class LogSearch:
    """Matches one log against many sampler variants and assumptions.

    Attributes:
        records: The log's records, with plain weights and with topics from 0.
        correct_variant: The sampler with no mistake.
        allowed_assumptions: The assumptions that the log may satisfy, the strictest first.
        second_sweep_assumptions: Assumptions that skip the first sweep, and so need no count
            inference. None if the log is too short for them, or `same_draws` is set.
        is_incomplete: Whether a search for a correct sampler reached a limit, so that a correct
            sampler is not ruled out.
        cost: The total cost of all matches so far.
    """

    def __init__(
        self, sampler_log: SamplerLog, records: list[AnswerRecord], *, same_draws: bool
    ) -> None:
        self.problem = sampler_log.problem
        self.records = records
        self.correct_variant = SamplerVariant(self.problem.float_priors)
        self.inferrer = CountInferrer(self.problem, records)
        self.allowed_assumptions = list_run_assumptions(sampler_log, same_draws=same_draws)
        self.second_sweep_assumptions = None
        if sampler_log.is_long and not same_draws:
            self.second_sweep_assumptions = build_second_sweep_assumptions(sampler_log, records)
        self.is_incomplete = False
        self.cost = 0
        self._may_choose_order = (
            sampler_log.may_have_own_start
            and not sampler_log.must_match_initial_z
            and not same_draws
        )
        self._matches: dict[object, MatchResult] = {}

    def match_log(
        self, variant: SamplerVariant, assumptions: RunAssumptions, stop_index: int | None = None
    ) -> MatchResult:
        """Return how far `variant` reproduces the records before `stop_index` (default: all).

        If the search reaches its cost limit, the result has an empty path.
        """
        if stop_index is None:
            stop_index = len(self.records)
        key = variant, assumptions, stop_index
        if key in self._matches:
            return self._matches[key]

        is_correct = variant == self.correct_variant and assumptions.omitted_document is None
        max_cost = _MAX_CORRECT_VARIANT_COST if is_correct else _MAX_FAULTY_VARIANT_COST
        matcher = LogMatcher(self.inferrer, variant, assumptions, is_correct_variant=is_correct)
        try:
            path = matcher.find_longest_path(stop_index, max_cost)
        except SearchLimitError:
            path = []
            if is_correct:
                self.is_incomplete = True
        self.cost += matcher.cost
        self._matches[key] = MatchResult(variant, assumptions, path)
        return self._matches[key]

    def is_full_match(self, match: MatchResult) -> bool:
        """Return whether `match` reaches the end of the log."""
        return match.matched_record_count == len(self.records)

    def match_correct_sampler(self) -> MatchResult:
        """Return the correct sampler's first full match, or else its longest partial match."""
        partial_matches = []
        for assumptions in self.allowed_assumptions:
            match = self._exclude_shared_z(self.match_log(self.correct_variant, assumptions))
            if self.is_full_match(match):
                return match
            partial_matches.append(match)

        # If the corpus is too large to search other orders, only the formula can be ruled out.
        has_untried_orders = self._may_choose_order and all(
            assumptions.token_order for assumptions in self.allowed_assumptions
        )
        if (
            has_untried_orders
            and self.inferrer.matches_first_records(self.correct_variant) is not False
        ):
            self.is_incomplete = True
        if self.is_incomplete and self.second_sweep_assumptions:
            match = self.match_log(self.correct_variant, self.second_sweep_assumptions)
            if self.is_full_match(match):
                return match
        return max(partial_matches, key=lambda match: match.matched_record_count)

    def _exclude_shared_z(self, match: MatchResult) -> MatchResult:
        """Return `match`, or a stricter match if a shared z could have produced it.

        A faulty sampler that gives all tokens of a cell one entry of z looks like a correct
        sampler that always selects the same token of that cell. If the faulty sampler fits, and
        the log repeats one order or has many topic changes, that is too improbable. The correct
        sampler must then visit the tokens of each cell in rotation.
        """
        assumptions = match.assumptions
        token_count = assumptions.token_count
        step_count = len(self.records)
        if assumptions.token_order or not self.is_full_match(match) or step_count < token_count:
            return match

        visits = match.visits
        # The order of the last sweep, repeated backwards to the start of the log.
        periodic_order = [
            visits[-1 - (step_count - 1 - index) % token_count] for index in range(step_count)
        ]
        topic_change_count = sum(
            len(step.group.tokens) > 1 and step.old_topic != record.new_topic
            for step, record in zip(match.path, self.records, strict=True)
        )
        orders: list[Sequence[TokenGroup]] = []
        if _is_repetition_significant(periodic_order, token_count):
            orders += [self.allowed_assumptions[0].token_order or [], periodic_order]
        if topic_change_count >= _MIN_TOPIC_CHANGES_FOR_SHARED_Z:
            orders.append(visits)

        shared_z_variant = self.correct_variant._replace(repeated_words=RepeatedWordPolicy.SHARED)
        for order in orders:
            shared_match = self.match_log(shared_z_variant, replace(assumptions, token_order=order))
            if self.is_full_match(shared_match):
                in_rotation = replace(assumptions, token_order=_resolve_tokens_in_rotation(order))
                return self.match_log(self.correct_variant, in_rotation)
        return match


# The token order of a match


def _is_fixed_order(visits: Sequence[TokenGroup], token_count: int) -> bool:
    """Return whether every sweep visits each token once, and all sweeps have the same order."""
    first_sweep = Counter(visits[:token_count])
    if any(visit_count > len(group.tokens) for group, visit_count in first_sweep.items()):
        return False
    one_sweep_apart = zip(visits, visits[token_count:], strict=False)
    return all(earlier == later for earlier, later in one_sweep_apart)


def _is_repetition_significant(visits: Sequence[TokenGroup], token_count: int) -> bool:
    """Return whether a random order is too unlikely to repeat one sweep throughout `visits`."""
    log_probability = 0.0
    for start in range(token_count, len(visits) - token_count + 1, token_count):
        sweep = Counter(visits[start : start + token_count])
        # Of all the permutations of a sweep, those within each group give the same visits.
        log_probability += sum(lgamma(count + 1) for count in sweep.values())
        log_probability -= lgamma(token_count + 1)
    return log_probability < _LOG_FALSE_POSITIVE_RATE


def _resolve_tokens_in_rotation(visits: Sequence[TokenGroup]) -> list[TokenGroup]:
    """Return one token for each visit, cycling through the tokens of each group."""
    rotations = {group: cycle(group.tokens) for group in visits}
    return [group._replace(tokens=(next(rotations[group]),)) for group in visits]


class SkippedCell(NamedTuple):
    """A cell that has more tokens than visits in each sweep."""

    cell: TokenGroup
    visits_per_sweep: int


def find_skipped_cells(
    visits: Sequence[TokenGroup], cells: Sequence[TokenGroup]
) -> list[SkippedCell]:
    """Return the cells that `visits` reaches too seldom for that to be chance."""
    token_count = sum(len(cell.tokens) for cell in cells)
    cells_by_key = {(cell.document_index, cell.word_index): cell for cell in cells}
    # The probability of each cell, for a sampler that selects its tokens at random.
    probabilities = {key: len(cell.tokens) / token_count for key, cell in cells_by_key.items()}
    visited_keys = [(group.document_index, group.word_index) for group in visits]

    sweep = _find_repeated_sweep(visited_keys, probabilities, max_length=2 * token_count)
    if sweep:
        if all(isclose(sweep[key] / sweep.total(), probabilities[key]) for key in probabilities):
            return []
        return [
            SkippedCell(cell, sweep[key])
            for key, cell in cells_by_key.items()
            if sweep[key] < len(cell.tokens)
        ]

    # If the log has no regular sweeps, only a cell that is never visited is evidence.
    unvisited_keys = probabilities.keys() - set(visited_keys)
    log_probability = len(visits) * log(1 - sum(probabilities[key] for key in unvisited_keys))
    log_probability += len(unvisited_keys) * log(len(cells))  # or any other cells, as many
    if log_probability >= _LOG_FALSE_POSITIVE_RATE:
        return []
    return [SkippedCell(cell, 0) for key, cell in cells_by_key.items() if key in unvisited_keys]


def _find_repeated_sweep(
    visited_keys: list[_CellKey], probabilities: dict[_CellKey, float], max_length: int
) -> Counter[_CellKey] | None:
    """Return the visits per cell of the shortest sweep that the log repeats throughout.

    The order within each sweep is free. A repetition that may be chance does not count.
    """
    for length in range(1, min(len(visited_keys) // 2, max_length) + 1):
        sweep = Counter(visited_keys[:length])
        later_starts = range(length, len(visited_keys) - length + 1, length)
        if any(Counter(visited_keys[start : start + length]) != sweep for start in later_starts):
            continue
        # The multinomial probability of one such sweep.
        log_probability = lgamma(length + 1) + sum(
            count * log(probabilities[key]) - lgamma(count + 1) for key, count in sweep.items()
        )
        if log_probability * len(later_starts) + log(max_length) < _LOG_FALSE_POSITIVE_RATE:
            return sweep
    return None
