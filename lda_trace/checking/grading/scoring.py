"""Score each answer, following the student's earlier answers through.

Every step changes the counts of the next, so a comparison with the answer key would penalize one
error many times. Follow-through grading instead scores each answer against the state that the
student's own earlier answers produce.

For example, a document has tokens A and B, and the key assigns A to topic 1, so B has
n_dk = [1, 0]. A student who draws topic 2 for A loses that point. Their answer for B is then
checked against n_dk = [0, 1], and earns its point if it is correct for those counts.

The student's state can be ambiguous: they may omit a new topic, or copy a wrong count into later
questions. So a list of candidate states is kept. An answer is accepted if it is correct in any of
them, and the candidates that it contradicts are then discarded.
"""

from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from fractions import Fraction
from itertools import compress, islice
from typing import NamedTuple

from lda_trace import sampler
from lda_trace.checking import CheckOptions
from lda_trace.checking.answers.arithmetic import parse_term_candidates
from lda_trace.checking.answers.records import AnswerRecord, split_entries
from lda_trace.checking.comparison import (
    MANUAL_TOLERANCE,
    StepError,
    TermMismatch,
    compare_step,
    find_mismatched_key,
    get_expected_topic,
    iter_wrong_counts,
    matches_counts,
)
from lda_trace.checking.grading.submission import QuestionAnswer
from lda_trace.checking.mistakes.variant import COUNT_NAMES
from lda_trace.model.chain import Chain
from lda_trace.model.problem import Problem
from lda_trace.model.step import StepDetails
from lda_trace.report.equation import TERM_SYMBOLS
from lda_trace.sampler import Counts, Priors

_MAX_CANDIDATE_STATES = 32
_MAX_CARRIED_COUNT_DIGITS = 8
_PRIOR_SUM_RELATIVE_TOLERANCE = 0.01  # for Σα and Vβ
_COUNT_KEYS = {key for key, term in TERM_SYMBOLS.items() if term in COUNT_NAMES}

type TopicsByToken = dict[int, int | None]  # token index → topic from 0, or None if unassigned


class GradeReason(StrEnum):
    """Why a question earned or lost its point."""

    CORRECT = "correct"
    UNANSWERED = "unanswered"
    UNREADABLE = "unreadable"
    TOO_FEW_DIGITS = "too few digits"
    # Feedback shows the next three values as nouns. The first two are also keys of a record.
    WRONG_WEIGHTS = "weights"
    WRONG_PROBABILITIES = "probabilities"
    WRONG_TERM = "counts"  # the numbers are correct, but a written count or sum of priors is not
    MISSING_TOPIC = "missing topic"
    WRONG_DRAW = "wrong draw"


class QuestionScore(NamedTuple):
    """The result of scoring one answer.

    Attributes:
        step: The step in the student's state. If the draw was checked, its `new_topic` is the
            expected one for that state.
        answer: The student's answer.
        reason: Why the point was earned or lost.
        error: What is wrong with the numbers, or None if they are correct or missing.
        term_mismatch: The first wrong term, if one is known.
        is_mismatch_inferred: The term was inferred from the weights, and not written down, so it
            is only a possible cause.
    """

    step: StepDetails
    answer: QuestionAnswer
    reason: GradeReason
    error: StepError | None = None
    term_mismatch: TermMismatch | None = None
    is_mismatch_inferred: bool = False

    @property
    def is_correct(self) -> bool:
        return self.reason is GradeReason.CORRECT

    @property
    def has_correct_numbers(self) -> bool:
        """Whether the answer is correct, except possibly for its new topic."""
        return self.is_correct or self.reason in (GradeReason.WRONG_DRAW, GradeReason.MISSING_TOPIC)

    @property
    def has_wrong_written_term(self) -> bool:
        return self.term_mismatch is not None and not self.is_mismatch_inferred


class _CandidateState(NamedTuple):
    """A state that the student may be working from, as its differences from the answer key."""

    topics: TopicsByToken
    # Wrong counts that stay in their tables, each with the token at whose step it appeared.
    wrong_counts: tuple[tuple[int, TermMismatch], ...] = ()

    def assign_topic(self, token: int, topic: int | None) -> _CandidateState:
        """Return a copy in which `token` has `topic` (from 0), or is unassigned if that is None."""
        return self._replace(topics=self.topics | {token: topic})


# Scoring a sequence of questions


def iter_answer_key(problem: Problem, steps: Sequence[int]) -> Iterator[StepDetails]:
    """Yield the correct step for each of the ascending indexes in `steps`.

    The steps in between are run too, because a worksheet states their resulting topics.
    """
    chain = Chain(problem)
    for step_index in steps:
        chain.advance_to(step_index)
        yield chain.take_step()


def score_questions(
    problem: Problem,
    answer_key: Iterable[StepDetails],
    answers: list[QuestionAnswer],
    options: CheckOptions,
) -> list[QuestionScore]:
    """Return a score for each of `answers`, given the student's earlier answers.

    The new topics are scored only with `options.same_draws`.
    """
    scores: list[QuestionScore] = []
    states = [_CandidateState({})]  # the most probable first
    for key_step, answer in zip(answer_key, answers, strict=True):
        scores_by_state = [
            _score_answer(problem, _apply_state(problem, key_step, state), answer, options)
            for state in states
        ]
        is_consistent = [score.has_correct_numbers for score in scores_by_state]
        if any(is_consistent):
            states = _narrow_states(states, is_consistent)
            consistent_scores = compress(scores_by_state, is_consistent)
            scores.append(max(consistent_scores, key=lambda score: score.is_correct))
        else:
            scores.append(scores_by_state[0])
            error_state = _infer_state_after_error(problem, key_step, states[0], scores)
            if error_state:
                states.append(error_state)

        new_topics = _list_possible_topics(problem, key_step, scores[-1])
        next_states = (
            state.assign_topic(key_step.token, topic) for state in states for topic in new_topics
        )
        states = list(islice(next_states, _MAX_CANDIDATE_STATES))
    return scores


def _narrow_states(
    states: list[_CandidateState], is_consistent: list[bool]
) -> list[_CandidateState]:
    """Return the `states` that explain an answer, as `is_consistent` marks them.

    A carried wrong count may explain one answer by chance. So if only such states explain it, the
    states with correct counts are kept too, and stay the most probable.
    """
    consistent_states = list(compress(states, is_consistent))
    if all(state.wrong_counts for state in consistent_states):
        return [state for state in states if not state.wrong_counts] + consistent_states
    return consistent_states


def _list_possible_topics(
    problem: Problem, key_step: StepDetails, score: QuestionScore
) -> list[int | None]:
    """Return the topics that the student may have given the token, the most probable first."""
    if score.answer.new_topic is not None:
        return [score.answer.new_topic]
    return list(dict.fromkeys([key_step.new_topic, score.step.old_topic, *range(problem.topics)]))


def _infer_state_after_error(
    problem: Problem, key_step: StepDetails, state: _CandidateState, scores: list[QuestionScore]
) -> _CandidateState | None:
    """Return `state` with the error of `scores[-1]` kept in it, or None if it is not known.

    A student who keeps count tables carries two kinds of error into later questions: a wrong count,
    and a previous token that they did not move to its new topic. A count that is only inferred is
    not carried after two wrong answers in a row, which more probably come from a wrong formula.
    """
    *earlier_scores, score = scores
    mismatch = score.term_mismatch
    if score.is_mismatch_inferred and earlier_scores and earlier_scores[-1].error:
        mismatch = None
    if (
        mismatch
        and mismatch.term in COUNT_NAMES
        and mismatch.submitted.isdecimal()
        and len(mismatch.submitted) <= _MAX_CARRIED_COUNT_DIGITS
    ):
        return state._replace(wrong_counts=(*state.wrong_counts, (key_step.token, mismatch)))

    if not score.answer.record or not earlier_scores:
        return None
    previous = earlier_scores[-1]
    if previous.answer.new_topic == previous.step.old_topic:
        return None
    unmoved_state = state.assign_topic(previous.step.token, previous.step.old_topic)
    counts = _apply_state(problem, key_step, unmoved_state).counts
    if matches_counts(score.answer.record, counts, problem.float_priors):
        return unmoved_state
    return None


def _apply_state(problem: Problem, key_step: StepDetails, state: _CandidateState) -> StepDetails:
    """Return `key_step` with the counts and weights that it has in `state`."""
    step = reassign_tokens(problem, key_step, state.topics)
    if not state.wrong_counts:
        return step
    counts = Counts(*map(list, step.counts))
    for token, mismatch in state.wrong_counts:
        row_index = COUNT_NAMES.index(mismatch.term)
        if _get_shared_row_mask(problem, token, step.token)[row_index]:
            row = counts[row_index]
            error = int(mismatch.submitted) - int(mismatch.expected)
            row[mismatch.topic] = max(row[mismatch.topic] + error, 0)
    weights = sampler.compute_weights(counts, problem.float_priors)
    return step._replace(counts=counts, weights=weights)


def reassign_tokens(problem: Problem, step: StepDetails, topics: TopicsByToken) -> StepDetails:
    """Return `step` as it would be if these tokens had had these `topics` before it.

    Its z, old topic, counts and weights are updated. Its new topic is not drawn again.
    """
    changed_topics = {token: topic for token, topic in topics.items() if topic != step.z[token]}
    if not changed_topics:
        return step
    counts = Counts(*map(list, step.counts))
    for token in changed_topics.keys() - {step.token}:
        old_topic = step.z[token]
        new_topic = changed_topics[token]
        for row in compress(counts, _get_shared_row_mask(problem, token, step.token)):
            if old_topic is not None:
                row[old_topic] -= 1
            if new_topic is not None:
                row[new_topic] += 1
    z = step.z | changed_topics
    weights = sampler.compute_weights(counts, problem.float_priors)
    return step._replace(old_topic=z[step.token], counts=counts, weights=weights, z=z)


def _get_shared_row_mask(problem: Problem, token: int, other_token: int) -> tuple[bool, bool, bool]:
    """Return, for each of n_dk, n_kw and n_k, whether both tokens are counted in the same row."""
    corpus = problem.corpus
    is_same_document = corpus.doc_ids[token] == corpus.doc_ids[other_token]
    is_same_word = corpus.word_ids[token] == corpus.word_ids[other_token]
    return is_same_document, is_same_word, True


# Scoring one answer


def _score_answer(
    problem: Problem, step: StepDetails, answer: QuestionAnswer, options: CheckOptions
) -> QuestionScore:
    """Return the score of `answer` at `step`, checking its numbers, its terms and then its draw."""
    record = answer.record
    if not record:
        reason = GradeReason.UNREADABLE if answer.parse_error else GradeReason.UNANSWERED
        return QuestionScore(step, answer, reason)

    mismatch = next(iter_written_mismatches(problem, step.counts, problem.priors, answer), None)
    error = compare_step(record, step.counts, problem.float_priors, MANUAL_TOLERANCE)
    if error:
        reduced_record = _drop_coarse_list(problem, step, record, error)
        if not reduced_record:
            return _score_wrong_numbers(step, answer, error, mismatch)
        record = reduced_record
        answer = answer._replace(record=record)

    if mismatch:
        return QuestionScore(step, answer, GradeReason.WRONG_TERM, term_mismatch=mismatch)
    if not options.same_draws:
        return QuestionScore(step, answer, GradeReason.CORRECT)
    if record.new_topic is None:
        return QuestionScore(step, answer, GradeReason.MISSING_TOPIC)
    expected_topic = get_expected_topic(
        problem, step.step_index, step.u, step.counts, record, options
    )
    reason = GradeReason.CORRECT if record.new_topic == expected_topic else GradeReason.WRONG_DRAW
    return QuestionScore(step._replace(new_topic=expected_topic), answer, reason)


def _score_wrong_numbers(
    step: StepDetails, answer: QuestionAnswer, error: StepError, written: TermMismatch | None
) -> QuestionScore:
    """Return the score for `error`. `written` is the first wrong term that `answer` states.

    A wrong count is inferred only if the answer states no counts.
    """
    reason = GradeReason(error.key)
    if written:
        return QuestionScore(step, answer, reason, error, written)
    if error.has_too_few_digits:
        return QuestionScore(step, answer, GradeReason.TOO_FEW_DIGITS, error)
    if not error.possible_counts or answer.fields.keys() & _COUNT_KEYS:
        return QuestionScore(step, answer, reason, error)
    [inferred] = iter_wrong_counts(error.possible_counts, step.counts)
    return QuestionScore(step, answer, reason, error, inferred, is_mismatch_inferred=True)


def _drop_coarse_list(
    problem: Problem, step: StepDetails, record: AnswerRecord, error: StepError
) -> AnswerRecord | None:
    """Return `record` without its wrong list, if that has too few digits and the other is correct.

    One correct list earns the point, so a coarse one beside it is ignored. Otherwise return None.
    """
    other_lists = {
        key: numbers for key, numbers in record.numbers_by_key.items() if key != error.key
    }
    if not other_lists or not error.has_too_few_digits:
        return None
    reduced_record = record._replace(numbers_by_key=other_lists)
    if find_mismatched_key(reduced_record, step.counts, problem.float_priors, MANUAL_TOLERANCE):
        return None
    return reduced_record


def iter_written_mismatches(
    problem: Problem,
    counts: Counts,
    priors: Priors[Fraction] | Priors[float],
    answer: QuestionAnswer,
) -> Iterator[TermMismatch]:
    """Yield each term written in `answer` that differs from `counts` or `priors`, except blanks."""
    n_dk, n_kw, n_k = counts
    expected_rows: dict[str, Sequence[int | Fraction]] = {
        "n_dk": n_dk,
        "n_d": [sum(n_dk)] * problem.topics,
        "Σα": [Fraction(priors.alpha_sum)] * problem.topics,
        "n_kw": n_kw,
        "n_k": n_k,
        "Vβ": [Fraction(priors.v_beta)] * problem.topics,
    }
    for key, term in TERM_SYMBOLS.items():
        entries = split_entries(problem, answer.fields.get(key, []), key)
        for topic, (entry, expected) in enumerate(zip(entries, expected_rows[term], strict=False)):
            if entry not in ("", None) and not _matches_term(entry, expected, key):
                yield TermMismatch(term, topic, str(entry), Fraction(expected))


def _matches_term(entry: object, expected: int | Fraction, key: str) -> bool:
    """Return whether `entry` evaluates to `expected`. Only a sum of priors may be rounded."""
    if entry in (expected, str(expected)):
        return True
    tolerance = 0 if isinstance(expected, int) else _PRIOR_SUM_RELATIVE_TOLERANCE * expected
    return any(abs(value - expected) <= tolerance for value in parse_term_candidates(entry, (key,)))
