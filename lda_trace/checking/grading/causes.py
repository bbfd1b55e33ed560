"""Explain each lost point.

`CauseFinder` recomputes a wrong answer under each common mistake, and reports those that reproduce
the student's numbers. If several do, it prefers the one that explains the most answers: if
question 1 matches both k-for-v and bare-beta, and question 2 only k-for-v, both get k-for-v.

If no mistake matches, `find_wrong_result` looks for the first wrong arithmetic operation.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from enum import Enum, auto
from fractions import Fraction
from math import isfinite
from typing import NamedTuple

from lda_trace import sampler
from lda_trace.checking.answers.arithmetic import evaluate_expression
from lda_trace.checking.answers.precision import FLOAT_NOISE, parse_float
from lda_trace.checking.answers.records import AnswerRecord
from lda_trace.checking.comparison import TermMismatch, matches_counts
from lda_trace.checking.grading.scoring import (
    GradeReason,
    QuestionScore,
    iter_written_mismatches,
    reassign_tokens,
)
from lda_trace.checking.grading.submission import QuestionAnswer, get_raw_entries
from lda_trace.checking.mistakes.catalog import list_common_mistakes
from lda_trace.checking.mistakes.variant import COUNT_NAMES, FaultLocation, Mistake, SamplerVariant
from lda_trace.errors import InputError
from lda_trace.model.problem import Problem
from lda_trace.model.step import StepDetails, adjust_counts
from lda_trace.sampler import Counts, Priors

# The error allowed in a value that was calculated from rounded values.
_RELATIVE_TOLERANCE = 0.01

# These mistakes are not in the catalog, because they describe one answer and not a sampler.
_MISCOUNT = Mistake("miscount", (), "A count or a sum of priors is wrong.", fix="")
_ARITHMETIC = Mistake(
    name="arithmetic",
    fault_locations=(FaultLocation.ARITHMETIC,),
    symptom="The numbers do not follow from the counts.",
    fix="",
)
_WRONG_OLD_TOPIC = Mistake(
    name="wrong-old-topic",
    fault_locations=(FaultLocation.Z,),
    symptom="The token is taken out of a topic that it is not in.",
    fix="Subtract 1 only at the topic that the token has now. If it has none yet, subtract "
    "nothing.",
)
_UNANSWERED = Mistake("unanswered", (), "A question has no answer, or no new topic.", fix="")
# The reasons that determine the mistake without a search.
_MISTAKES_BY_REASON = {
    GradeReason.UNANSWERED: _UNANSWERED,
    GradeReason.MISSING_TOPIC: _UNANSWERED,
    GradeReason.UNREADABLE: Mistake(
        "unreadable", (), "An answer is incomplete, or is not a number.", fix=""
    ),
    GradeReason.TOO_FEW_DIGITS: Mistake(
        name="too-few-digits",
        fault_locations=(FaultLocation.ARITHMETIC,),
        symptom="The numbers have too few digits to show the calculation.",
        fix="Write fractions, or at least three decimal places.",
    ),
    GradeReason.WRONG_DRAW: Mistake(
        "wrong-draw", (FaultLocation.DRAW,), "The weights are right, but not the new topic.", fix=""
    ),
}


class Cause(NamedTuple):
    """Why one question lost its point.

    Attributes:
        mistakes: Alternatives that each explain the answer, the most probable first. The list is
            empty if the answer is correct.
        term_mismatch: The wrong term, if it is part of the explanation.
    """

    mistakes: list[Mistake]
    term_mismatch: TermMismatch | None = None

    @property
    def is_calculation_error(self) -> bool:
        """Whether it is a wrong count or wrong arithmetic, as opposed to a wrong method."""
        return self.mistakes in ([_MISCOUNT], [_ARITHMETIC])

    @property
    def fault_locations(self) -> set[FaultLocation]:
        """The location of the wrong term for a miscount, and otherwise those of `mistakes`."""
        if self.mistakes != [_MISCOUNT] or not self.term_mismatch:
            return {location for mistake in self.mistakes for location in mistake.fault_locations}
        term = self.term_mismatch.term
        if term in COUNT_NAMES:
            return {FaultLocation(term)}
        if term == "n_d":
            return {FaultLocation.N_DK}
        return {FaultLocation.FORMULA}


class _MistakeCandidate(NamedTuple):
    """A mistake, with the counts and priors that it would put into the formula at one step."""

    mistake: Mistake
    counts: Counts
    priors: Priors[float]


class CauseFinder:
    """Tests wrong answers for the common mistakes. One instance serves every seed of a problem."""

    def __init__(self, problem: Problem) -> None:
        self._correct_variant = SamplerVariant(problem.float_priors)
        # Of two mistakes that give the same variant, only the first is kept.
        self._mistakes_by_variant: dict[SamplerVariant, Mistake] = {}
        for mistake in list_common_mistakes(problem):
            self._mistakes_by_variant.setdefault(mistake.apply_to(self._correct_variant), mistake)

    def find_causes(self, problem: Problem, scores: list[QuestionScore]) -> list[Cause]:
        """Return a cause for each of one student's `scores`. `problem` has that student's seed."""
        match_counts: Counter[str] = Counter()  # mistake name → number of answers that it matches
        matches_by_question = []
        for index, score in enumerate(scores):
            record = score.answer.record
            matches = []
            if record and not score.is_correct and score.reason not in _MISTAKES_BY_REASON:
                stale_step = _undo_earlier_steps(problem, score.step, scores[:index])
                candidates = self._iter_candidates(score.step, stale_step)
                plausible_candidates = _filter_candidates(problem, score, record, candidates)
                matches = _find_matching_mistakes(record, plausible_candidates, match_counts)
                match_counts.update({mistake.name for mistake in matches})
            matches_by_question.append(matches)
        return [
            _select_cause(score, matches, match_counts)
            for score, matches in zip(scores, matches_by_question, strict=True)
        ]

    def _iter_candidates(
        self, step: StepDetails, stale_step: StepDetails
    ) -> Iterator[_MistakeCandidate]:
        """Yield a candidate for each common mistake, and for removal from each wrong topic.

        `stale_step` is `step` as it would be if no earlier answer had been stored.
        """
        for variant, mistake in self._mistakes_by_variant.items():
            variant_step = step if variant.stores_new_topic else stale_step
            counts = variant.select_counts(variant_step.counts, variant_step.counts_with_token)
            yield _MistakeCandidate(mistake, counts, variant.priors)
        for topic in range(len(step.weights)):
            if topic == step.old_topic:
                continue
            counts = adjust_counts(step.counts_with_token, topic, -1)
            if min(map(min, counts)) >= 0:
                yield _MistakeCandidate(_WRONG_OLD_TOPIC, counts, self._correct_variant.priors)


def _undo_earlier_steps(
    problem: Problem, step: StepDetails, earlier_scores: list[QuestionScore]
) -> StepDetails:
    """Return `step` with each token of `earlier_scores` back in the topic that it had first."""
    initial_topics = {score.step.token: score.step.old_topic for score in reversed(earlier_scores)}
    return reassign_tokens(problem, step, initial_topics)


def _filter_candidates(
    problem: Problem,
    score: QuestionScore,
    record: AnswerRecord,
    candidates: Iterable[_MistakeCandidate],
) -> Iterator[_MistakeCandidate]:
    """Yield the `candidates` that agree with a wrong written term, or all if there is none.

    One-hot or uniform probabilities without weights are treated as a guess, and yield nothing.
    """
    if score.has_wrong_written_term:
        for candidate in candidates:
            _, counts, priors = candidate
            if not any(iter_written_mismatches(problem, counts, priors, score.answer)):
                yield candidate
    elif "weights" in record.numbers_by_key or not record.numbers.is_one_hot_or_uniform:
        yield from candidates


def _find_matching_mistakes(
    record: AnswerRecord, candidates: Iterable[_MistakeCandidate], match_counts: Counter[str]
) -> list[Mistake]:
    """Return the mistakes of the `candidates` that reproduce the numbers of `record`.

    They are tried in descending order of `match_counts`. If one that matched at least two earlier
    answers matches again, the less frequent ones are not tried.
    """
    matches: list[Mistake] = []
    by_frequency = sorted(candidates, key=lambda candidate: -match_counts[candidate.mistake.name])
    for mistake, counts, priors in by_frequency:
        if matches and match_counts[matches[0].name] > max(match_counts[mistake.name], 1):
            break
        if matches_counts(record, counts, priors):
            matches.append(mistake)
    return matches


def _select_cause(
    score: QuestionScore, matches: list[Mistake], match_counts: Counter[str]
) -> Cause:
    """Return the most probable cause of `score`, given the mistakes that match its numbers."""
    if score.is_correct:
        return Cause([])
    if score.reason in _MISTAKES_BY_REASON:
        return Cause([_MISTAKES_BY_REASON[score.reason]])
    mismatch = score.term_mismatch
    if not matches:
        return Cause([_MISCOUNT], mismatch) if mismatch else Cause([_ARITHMETIC])

    max_count = max(match_counts[mistake.name] for mistake in matches)
    most_frequent = {
        mistake.name: mistake for mistake in matches if match_counts[mistake.name] == max_count
    }
    mistakes = list(most_frequent.values())
    if score.has_wrong_written_term:
        return Cause(mistakes, mismatch)  # the written terms confirm these mistakes
    # One wrong count is more probable than a wrong formula that is used only once.
    if mismatch and max_count == 1 and FaultLocation.FORMULA in mistakes[0].fault_locations:
        return Cause([_MISCOUNT], mismatch)
    return Cause(mistakes)


# Arithmetic errors


class Operation(Enum):
    """An arithmetic operation in the calculation of one step."""

    DOCUMENT_FACTOR = auto()
    WORD_FACTOR = auto()
    PRODUCT = auto()  # of the two factors
    SUM = auto()  # of the weights
    DIVISION = auto()  # of a weight by that sum


class WrongResult(NamedTuple):
    """An operation whose submitted result is wrong."""

    operation: Operation
    topic: int | None  # from 0, or None for the sum
    operands: tuple[Fraction, ...]
    expected: Fraction
    submitted: str  # as the student typed it


def find_wrong_result(problem: Problem, score: QuestionScore) -> WrongResult | None:
    """Return the first operation with a wrong result, or None if the answer does not show one."""
    answer = score.answer
    if answer.record is None:
        return None
    numbers_by_key = answer.record.numbers_by_key
    if score.reason is GradeReason.WRONG_PROBABILITIES and "weights" in numbers_by_key:
        weights = [Fraction(str(value)) for value in numbers_by_key["weights"].values]
        return _find_normalization_error(problem, answer, weights)

    # A student may omit the document's denominator. Assume the form with fewer errors, and on a
    # tie the form that the problem's notation shows.
    counts = score.step.counts
    factors = list(sampler.compute_factors(counts, problem.priors))
    denominator = sum(counts.n_dk) + problem.priors.alpha_sum
    undivided_factors = [(document * denominator, word) for document, word in factors]
    forms = [factors, undivided_factors]
    if not problem.notation.document_denominator:
        forms.reverse()
    errors = min((_list_weight_errors(problem, answer, form) for form in forms), key=len)
    if not errors:
        return None
    if errors[0].operation is Operation.PRODUCT and len(errors) == problem.topics:
        return None  # the weights may be on another scale, where only some of them are wrong
    return errors[0]


def _list_weight_errors(
    problem: Problem, answer: QuestionAnswer, factors: list[tuple[Fraction, Fraction]]
) -> list[WrongResult]:
    """Return the wrong factors of `answer`, followed by its wrong weights.

    `factors` holds the expected document factor and word factor of each topic.
    """
    document_factors, word_factors = zip(*factors, strict=True)
    columns = [
        (Operation.DOCUMENT_FACTOR, "doc_factor", document_factors),
        (Operation.WORD_FACTOR, "word_factor", word_factors),
        (Operation.PRODUCT, "weights", tuple(document * word for document, word in factors)),
    ]
    errors = []
    for operation, key, expected_values in columns:
        entries = get_raw_entries(problem, answer.fields, key)
        for topic, (entry, expected) in enumerate(zip(entries, expected_values, strict=False)):
            if _is_wrong_number(entry, expected):
                errors.append(WrongResult(operation, topic, factors[topic], expected, entry))
    return errors


def _find_normalization_error(
    problem: Problem, answer: QuestionAnswer, weights: list[Fraction]
) -> WrongResult | None:
    """Return the wrong sum of the student's own `weights`, or else the first wrong division."""
    total = sum(weights, Fraction(0))
    if total <= 0:
        return None
    submitted_sum = str(answer.fields.get("sum", ""))
    if _is_wrong_number(submitted_sum, total):
        return WrongResult(Operation.SUM, None, tuple(weights), total, submitted_sum)
    entries = get_raw_entries(problem, answer.fields, "probabilities")
    for topic, (entry, weight) in enumerate(zip(entries, weights, strict=False)):
        expected = weight / total
        accepted_values = expected, 100 * expected  # a percentage may lack its sign
        if all(_is_wrong_number(entry, value, relative_tolerance=0) for value in accepted_values):
            return WrongResult(Operation.DIVISION, topic, (weight, total), expected, entry)
    return None


def _is_wrong_number(
    raw_text: str, expected: Fraction, relative_tolerance: float = _RELATIVE_TOLERANCE
) -> bool:
    """Return whether `raw_text` is a number that differs from `expected`.

    A decimal may differ by one unit in its last digit, or by `relative_tolerance`. Text that is not
    a number gives False.
    """
    try:
        text = evaluate_expression(raw_text, ("answer",))
        value = parse_float(text)
        tolerance = float(expected) * FLOAT_NOISE
        if "." in text:
            last_digit_unit = 10.0 ** int(Decimal(text).as_tuple().exponent)
            tolerance = max(last_digit_unit, float(expected) * relative_tolerance)
    except InputError, OverflowError:
        return False
    return not isfinite(value) or abs(value - expected) > tolerance
