"""Find common mistakes that earn points, because rounding hides their effect.

With large counts, a wrong formula can give almost the correct numbers. `find_undetectable_mistakes`
lists such mistakes for a worksheet. `review_scores` and `review_diagnosis` flag accepted answers
whose digits match a mistake better than the correct formula.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lda_trace import sampler
from lda_trace.checking.answers.manual_work import require_digits
from lda_trace.checking.answers.precision import parse_submitted_numbers
from lda_trace.checking.answers.records import AnswerRecord
from lda_trace.checking.comparison import RoundingTolerance, find_mismatched_key, matches_counts
from lda_trace.checking.diagnosis.result import Diagnosis
from lda_trace.checking.grading.scoring import QuestionScore, TopicsByToken, reassign_tokens
from lda_trace.checking.mistakes.catalog import ARGMAX, list_common_mistakes
from lda_trace.checking.mistakes.variant import FaultLocation, Mistake, SamplerVariant
from lda_trace.model.problem import Problem
from lda_trace.model.step import StepDetails, adjust_counts
from lda_trace.sampler import Counts
from lda_trace.text_utils import join_items

_FINAL_ROUNDING_ONLY = RoundingTolerance()


class _AcceptedAnswer(NamedTuple):
    """A record that was accepted as correct, with the counts that it was checked against."""

    step_number: int  # from 1
    record: AnswerRecord
    counts: Counts  # without the token
    counts_with_token: Counts  # with the token in its old topic


def review_scores(problem: Problem, scores: list[QuestionScore]) -> list[str]:
    """Return the review notes for the correct answers in `scores`.

    An answer that states all its terms is skipped, because they prove which formula it used.
    """
    accepted_answers = []
    for score in scores:
        record = score.answer.record
        if record and score.is_correct and not score.answer.has_all_terms:
            step = score.step
            accepted_answers.append(
                _AcceptedAnswer(step.step_index + 1, record, step.counts, step.counts_with_token)
            )
    return _build_review_notes(problem, accepted_answers)


def review_diagnosis(diagnosis: Diagnosis) -> list[str]:
    """Return the review notes for work by hand that passed as a log, without being graded."""
    if not diagnosis.ok or not diagnosis.sampler_log.is_manual_work:
        return []
    problem = diagnosis.sampler_log.problem
    first_index = diagnosis.correct_match.assumptions.first_record_index
    accepted_answers = []
    for index, step in enumerate(diagnosis.correct_match.path, first_index):
        counts_with_token = step.actual_counts
        if step.old_topic in range(problem.topics):
            counts_with_token = adjust_counts(step.actual_counts, step.old_topic, 1)
        accepted_answers.append(
            _AcceptedAnswer(
                step_number=diagnosis.get_step_number(index),
                record=diagnosis.records[index],
                counts=step.actual_counts,
                counts_with_token=counts_with_token,
            )
        )
    return _build_review_notes(problem, accepted_answers)


def _build_review_notes(problem: Problem, answers: Iterable[_AcceptedAnswer]) -> list[str]:
    """Return one note for each mistake that is the best match of any of `answers`."""
    step_numbers_by_mistake: dict[str, list[int]] = defaultdict(list)
    for answer in answers:
        mistake = _find_closer_mistake(problem, answer)
        if mistake:
            step_numbers_by_mistake[mistake.name].append(answer.step_number)
    notes = []
    for name, step_numbers in step_numbers_by_mistake.items():
        label = "Step" if len(step_numbers) == 1 else "Steps"
        notes.append(
            f"{label} {join_items(map(str, step_numbers))}: the digits match {name} exactly, and "
            "the correct formula only with intermediate rounding."
        )
    return notes


def _find_closer_mistake(problem: Problem, answer: _AcceptedAnswer) -> Mistake | None:
    """Return the first common mistake that matches `answer` without intermediate rounding.

    Return None if there is none, or if the correct formula matches in that way.
    """
    record = answer.record
    if not find_mismatched_key(record, answer.counts, problem.float_priors, _FINAL_ROUNDING_ONLY):
        return None
    for mistake in list_common_mistakes(problem):
        variant = mistake.apply_to(SamplerVariant(problem.float_priors))
        counts = variant.select_counts(answer.counts, answer.counts_with_token)
        if not find_mismatched_key(record, counts, variant.priors, _FINAL_ROUNDING_ONLY):
            return mistake
    return None


def find_undetectable_mistakes(problem: Problem, answer_key: list[StepDetails]) -> list[Mistake]:
    """Return the mistakes whose weights or probabilities, to three decimals, pass every question.

    `argmax` is included if every u draws the most probable topic.
    """
    mistakes_by_name: dict[str, Mistake] = {}
    for mistake in list_common_mistakes(problem):
        if _is_undetectable(problem, answer_key, mistake):
            mistakes_by_name.setdefault(mistake.name, mistake)
    is_always_argmax = all(step.weights[step.new_topic] == max(step.weights) for step in answer_key)
    if is_always_argmax and any(step.u is not None for step in answer_key):
        mistakes_by_name[ARGMAX.name] = ARGMAX
    return list(mistakes_by_name.values())


def _is_undetectable(problem: Problem, answer_key: list[StepDetails], mistake: Mistake) -> bool:
    """Return whether `mistake` can be made on these questions, and passes all of them.

    A mistake in the counts cannot be made if it changes no count, as when no token has a topic to
    be removed from.
    """
    variant = mistake.apply_to(SamplerVariant(problem.float_priors))
    is_applicable = False
    for step, counts in _iter_variant_counts(problem, answer_key, variant):
        weights = sampler.compute_weights(counts, variant.priors)
        if not _is_accepted_when_rounded(problem, step, weights):
            return False
        has_wrong_counts = list(map(list, counts)) != list(map(list, step.counts))
        if has_wrong_counts or FaultLocation.FORMULA in mistake.fault_locations:
            is_applicable = True
    return is_applicable


def _iter_variant_counts(
    problem: Problem, answer_key: list[StepDetails], variant: SamplerVariant
) -> Iterator[tuple[StepDetails, Counts]]:
    """Yield each step of `answer_key`, with the counts that `variant` would use in it."""
    initial_topics: TopicsByToken = {}
    for step in answer_key:
        variant_step = step
        if not variant.stores_new_topic:
            variant_step = reassign_tokens(problem, step, initial_topics)
        yield step, variant.select_counts(variant_step.counts, variant_step.counts_with_token)
        initial_topics.setdefault(step.token, step.old_topic)


def _is_accepted_when_rounded(problem: Problem, step: StepDetails, weights: list[float]) -> bool:
    """Return whether `weights` or their probabilities, to three decimals, pass at `step`."""
    total = sum(weights)
    values_by_key = {"probabilities": [weight / total for weight in weights], "weights": weights}
    for key, values in values_by_key.items():
        numbers = parse_submitted_numbers(*(f"{value:.3f}" for value in values))
        record = require_digits(AnswerRecord(0, {key: numbers}, new_topic=None))
        if matches_counts(record, step.counts, problem.float_priors):
            return True
    return False
