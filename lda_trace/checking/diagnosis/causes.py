"""Explain a wrong log by the simplest sampler variant that reproduces it.

The known mistakes are tried first. If none fits, the fault is located instead: parts of the
sampler are left unchecked, as few as possible, until the log matches again. For example, if the
log matches once n_k may be anything, the fault is in n_k.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, islice
from math import inf, isfinite
from typing import NamedTuple

from lda_trace.checking.diagnosis.assumptions import RunAssumptions, exclude_document
from lda_trace.checking.diagnosis.search import LogSearch, MatchResult
from lda_trace.checking.mistakes.catalog import (
    COUNT_MISTAKES,
    OMITS_FIRST_DOCUMENT,
    OMITS_LAST_DOCUMENT,
    Z_BY_WORD,
    is_common_mistake,
    list_common_mistakes,
)
from lda_trace.checking.mistakes.formula import list_formula_mistakes
from lda_trace.checking.mistakes.variant import (
    UNCHECKED_COUNT,
    FaultLocation,
    MistakeCombination,
    RepeatedWordPolicy,
    SamplerVariant,
    apply_mistakes,
)

# The three counts as fault locations, in the order of `Counts`.
COUNT_LOCATIONS = FaultLocation.N_DK, FaultLocation.N_KW, FaultLocation.N_K

# In the cost units of `LogSearch`, for all variants together.
_MAX_NAMING_COST = 40_000
_MAX_LOCATING_COST = 70_000
# How many wrong formulas are combined with count mistakes. With round priors, nearly every formula
# fits the first few records.
_MAX_COMBINED_FORMULAS = 12
# Fewer records than this can fit a rare mistake, or a wrong formula, by chance.
MIN_RECORDS_FOR_EVIDENCE = 3


class Explanation(NamedTuple):
    """Why a log differs from a correct sampler.

    Attributes:
        combinations: Alternatives, each of which explains the log. Empty for an unknown mistake.
        fault_locations: The parts of the sampler that are at fault.
        match: The match that supports the explanation, for the first of `combinations`.
    """

    combinations: list[MistakeCombination]
    fault_locations: set[FaultLocation]
    match: MatchResult


class CauseFinder:
    """Searches one log for the mistakes that explain it."""

    def __init__(self, search: LogSearch) -> None:
        self.search = search
        self._inferrer = search.inferrer
        self._correct_variant = search.correct_variant

    @cached_property
    def common_mistakes(self) -> list[MistakeCombination]:
        """The mistakes that people also make on paper, each as a combination of one."""
        return [(mistake,) for mistake in list_common_mistakes(self.search.problem)]

    @cached_property
    def _formula_mistakes(self) -> list[MistakeCombination]:
        return list_formula_mistakes(self.search.problem)

    @cached_property
    def _useful_assumptions(self) -> list[RunAssumptions]:
        """The allowed assumptions, except those that can reveal no additional mistake."""
        search = self.search
        can_infer_initial_z = self._inferrer.has_enough_digits and any(
            assumptions.has_unknown_initial_z for assumptions in search.allowed_assumptions
        )

        def is_useful(assumptions: RunAssumptions) -> bool:
            if assumptions.starts_empty:
                return search.match_log(self._correct_variant, assumptions).matched_record_count > 0
            if assumptions.token_order or assumptions.initial_z is None:
                return True
            return not can_infer_initial_z  # an unknown initial z includes the problem's

        return list(filter(is_useful, search.allowed_assumptions))

    def build_variant(self, combination: MistakeCombination) -> SamplerVariant:
        """Return the sampler that makes the mistakes in `combination`, and no others."""
        return apply_mistakes(self._correct_variant, combination)

    def _get_stop_index(self, mismatch_index: int) -> int:
        """Return how many records an explanation must reproduce.

        Negative counts can lead to weights that are not finite, and the log is ignored from there.
        The record at `mismatch_index` is always included.
        """
        for record_index, record in enumerate(self.search.records):
            if not isfinite(sum(record.numbers.values)):
                return max(record_index, mismatch_index + 1)
        return max(len(self.search.records), mismatch_index + 1)

    # Known mistakes

    def find_common_mistake(self, assumptions: RunAssumptions) -> Explanation | None:
        """Return the common mistakes that reproduce the whole log under `assumptions`, if any."""
        candidates = [*self.common_mistakes, (Z_BY_WORD,)]
        if assumptions.has_unknown_initial_z:
            candidates = list(filter(self._can_infer_counts, candidates))
        return self._match_combinations(candidates, assumptions, len(self.search.records))

    def find_known_mistakes(self, correct_match: MatchResult) -> Explanation | None:
        """Return the fewest known mistakes that reproduce the log, under the strictest assumptions.

        `correct_match` is the partial match of the correct sampler.
        """
        stop_index = self._get_stop_index(correct_match.matched_record_count)
        max_total_cost = self.search.cost + _MAX_NAMING_COST
        for tier in self._iter_mistake_tiers():
            for assumptions in self._useful_assumptions:
                candidates: Iterable[MistakeCombination] = tier
                if assumptions.has_unknown_initial_z:
                    candidates = filter(self._can_infer_counts, tier)
                max_cost = inf if assumptions.is_fully_specified else max_total_cost
                explanation = self._match_combinations(
                    candidates, assumptions, stop_index, max_cost
                )
                if explanation:
                    return explanation
            explanation = self._match_from_second_sweep(tier, stop_index)
            if explanation:
                return explanation
        return self._find_omitted_document()

    def _iter_mistake_tiers(self) -> Iterator[list[MistakeCombination]]:
        """Yield the common mistakes, then the rare ones, then wrong formulas with wrong counts."""
        yield self.common_mistakes
        yield [
            combination
            for combination in (*COUNT_MISTAKES, *self._formula_mistakes)
            if not is_common_mistake(combination)
        ]
        plausible_formulas = filter(self._has_plausible_wrong_formula, self._formula_mistakes)
        yield [
            (*count_mistakes, *formula_mistakes)
            for formula_mistakes in islice(plausible_formulas, _MAX_COMBINED_FORMULAS)
            for count_mistakes in COUNT_MISTAKES
        ]

    def _can_infer_counts(self, combination: MistakeCombination) -> bool:
        """Return whether count inference is worth trying with the formula of `combination`."""
        if not self._inferrer.has_enough_digits:
            return False
        has_correct_formula = self.build_variant(combination).formula_only == self._correct_variant
        return has_correct_formula or self._has_plausible_wrong_formula(combination)

    def _has_plausible_wrong_formula(self, combination: MistakeCombination) -> bool:
        """Return whether `combination` has a wrong formula that gives the first records.

        If the records cannot tell, only a common mistake is plausible.
        """
        formula = self.build_variant(combination).formula_only
        if formula == self._correct_variant:
            return False
        is_match = self._inferrer.matches_first_records(formula)
        return is_common_mistake(combination) if is_match is None else is_match

    def _match_from_second_sweep(
        self, candidates: list[MistakeCombination], stop_index: int
    ) -> Explanation | None:
        """Return mistakes that show after the first sweep, for a log whose counts are ambiguous."""
        search = self.search
        second_sweep = search.second_sweep_assumptions
        if not second_sweep or (self._inferrer.has_enough_digits and not search.is_incomplete):
            return None
        if search.is_full_match(search.match_log(self._correct_variant, second_sweep)):
            return None
        explanation = self._match_combinations(candidates, second_sweep, stop_index)
        if not explanation:
            return None
        # Prefer a match of the same mistakes that also covers the first sweep.
        for assumptions in search.allowed_assumptions:
            if assumptions.has_unknown_initial_z:
                full_explanation = self._match_combinations(
                    explanation.combinations, assumptions, stop_index
                )
                if full_explanation:
                    return full_explanation
        return explanation

    def _match_combinations(
        self,
        candidates: Iterable[MistakeCombination],
        assumptions: RunAssumptions,
        stop_index: int,
        max_total_cost: float = inf,
    ) -> Explanation | None:
        """Return the smallest of `candidates` that reproduce the records before `stop_index`.

        Candidates are skipped once the search's total cost reaches `max_total_cost`.
        """
        # Keyed by the names, because one mistake can have several implementations.
        matches: dict[tuple[str, ...], tuple[MistakeCombination, MatchResult]] = {}
        for combination in candidates:
            variant = self.build_variant(combination)
            if variant == self._correct_variant or not _is_compatible(variant, assumptions):
                continue
            if self.search.cost >= max_total_cost:
                continue
            match = self.search.match_log(variant, assumptions, stop_index)
            if match.matched_record_count == stop_index:
                names = tuple(mistake.name for mistake in combination)
                matches.setdefault(names, (combination, match))
        if not matches:
            return None

        min_size = min(map(len, matches))
        smallest = [entry for names, entry in matches.items() if len(names) == min_size]
        alternatives = [combination for combination, _ in smallest]
        _, first_match = smallest[0]
        fault_locations = {
            location
            for combination in alternatives
            for mistake in combination
            for location in mistake.fault_locations
        }
        return Explanation(alternatives, fault_locations, first_match)

    def _find_omitted_document(self) -> Explanation | None:
        """Return a match of the whole log to the corpus without its last or its first document."""
        search = self.search
        step_count = len(search.records)
        last_index = search.problem.corpus.document_count - 1
        if not last_index or not search.problem.has_default_visit:
            return None
        for document_index, mistake in (last_index, OMITS_LAST_DOCUMENT), (0, OMITS_FIRST_DOCUMENT):
            for assumptions in self._useful_assumptions:
                if not assumptions.has_unknown_initial_z:
                    continue
                reduced_assumptions = exclude_document(assumptions, document_index, step_count)
                # A log of less than two sweeps can match by chance.
                if 0 < 2 * reduced_assumptions.token_count <= step_count:
                    match = search.match_log(self._correct_variant, reduced_assumptions)
                    if search.is_full_match(match):
                        return Explanation([(mistake,)], {FaultLocation.LOOP}, match)
        return None

    # Unknown mistakes

    def locate_unknown_mistake(self, correct_match: MatchResult) -> Explanation:
        """Return the parts of the sampler that contain a mistake which is not in the catalog.

        `correct_match` is the partial match of the correct sampler.
        """
        inferrer = self._inferrer
        mismatch_index = correct_match.matched_record_count
        is_formula_wrong = (
            mismatch_index < MIN_RECORDS_FOR_EVIDENCE
            and inferrer.matches_first_records(self._correct_variant, inferrer.widest_margins)
            is False
        )
        if is_formula_wrong:
            return self._explain_wrong_formula(correct_match)

        explanation = self._find_smallest_relaxation(self._correct_variant, mismatch_index)
        if explanation:
            return explanation
        fault_locations = {*COUNT_LOCATIONS}
        if not inferrer.has_enough_digits:  # a wrong formula then looks like wrong counts
            fault_locations.add(FaultLocation.FORMULA)
        return Explanation([], fault_locations, correct_match)

    def _explain_wrong_formula(self, correct_match: MatchResult) -> Explanation:
        """Explain a log that the correct formula cannot give from any integer counts.

        If a known wrong formula can, the log has a second fault, because that formula alone has
        already failed to reproduce it.
        """
        unknown_formula = Explanation([], {FaultLocation.FORMULA}, correct_match)
        combination = next(filter(self._has_plausible_wrong_formula, self._formula_mistakes), None)
        if not combination:
            return unknown_formula
        formula = self.build_variant(combination)
        mismatch_index = max(
            self.search.match_log(formula, assumptions).matched_record_count
            for assumptions in self.search.allowed_assumptions
        )
        second_fault = self._find_smallest_relaxation(formula, mismatch_index)
        if second_fault:
            fault_locations = {FaultLocation.FORMULA, *second_fault.fault_locations}
            return Explanation([combination], fault_locations, second_fault.match)
        if not self._inferrer.matches_first_sweep(formula):  # it fitted only the first records
            return unknown_formula
        match = correct_match._replace(variant=formula)
        return Explanation([combination], {FaultLocation.FORMULA, *COUNT_LOCATIONS}, match)

    def _find_smallest_relaxation(
        self, formula: SamplerVariant, mismatch_index: int
    ) -> Explanation | None:
        """Return the fewest unchecked parts with which the log matches a sweep past a mismatch."""
        search = self.search
        stop_index = min(
            mismatch_index + search.problem.sweep_length + 1, self._get_stop_index(mismatch_index)
        )
        max_total_cost = search.cost + _MAX_LOCATING_COST
        for fault_locations, variant in _iter_relaxations(formula, mismatch_index):
            if search.cost > max_total_cost:
                break
            for assumptions in self._useful_assumptions:
                if not _is_compatible(variant, assumptions):
                    continue
                match = search.match_log(variant, assumptions, stop_index)
                if match.matched_record_count != stop_index:
                    continue
                # Too few tokens are a fault of the loop. Too many have been counted twice.
                counted_tokens = sum(match.path[0].actual_counts.n_k)
                if not variant.checks_totals and counted_tokens >= assumptions.token_count:
                    return Explanation([], set(COUNT_LOCATIONS), match)
                return Explanation([], set(fault_locations), match)
        return None


def _is_compatible(variant: SamplerVariant, assumptions: RunAssumptions) -> bool:
    """Return whether a search for `variant` under `assumptions` is meaningful."""
    if variant.repeated_words == RepeatedWordPolicy.SHARED and not assumptions.has_repeated_word:
        return False
    # A token order applies only to a sampler that has the problem's tokens.
    has_same_tokens = variant.checks_totals and variant.repeated_words in (
        RepeatedWordPolicy.APART,
        RepeatedWordPolicy.SHARED,
    )
    return has_same_tokens or not assumptions.token_order


def _iter_relaxations(
    formula: SamplerVariant, mismatch_index: int
) -> Iterator[tuple[Sequence[FaultLocation], SamplerVariant]]:
    """Yield fault locations, each with `formula` unchecked there, the narrowest first."""

    def build_unchecked_variant(counts: Sequence[FaultLocation]) -> SamplerVariant:
        """Return `formula` with z and the counts in `counts` unchecked."""
        n_dk, n_kw, n_k = (
            UNCHECKED_COUNT if location in counts else policy
            for location, policy in zip(COUNT_LOCATIONS, formula.count_policies, strict=True)
        )
        return formula._replace(checks_z=False, n_dk=n_dk, n_kw=n_kw, n_k=n_k)

    single_counts = list(combinations(COUNT_LOCATIONS, 1))
    yield [FaultLocation.ARITHMETIC], formula._replace(ignored_record_index=mismatch_index)
    yield [FaultLocation.Z], build_unchecked_variant([])
    for counts in single_counts:
        yield counts, build_unchecked_variant(counts)
    yield [FaultLocation.LOOP], build_unchecked_variant([])._replace(checks_totals=False)
    for counts in [(), *single_counts]:
        for policy in RepeatedWordPolicy.TOGETHER, RepeatedWordPolicy.IGNORED:
            variant = build_unchecked_variant(counts)._replace(repeated_words=policy)
            yield [FaultLocation.LOOP, *counts], variant
    for counts in combinations(COUNT_LOCATIONS, 2):
        yield counts, build_unchecked_variant(counts)
