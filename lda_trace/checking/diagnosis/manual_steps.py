"""Explain wrong work by hand one step at a time, as the grader does.

A program repeats its mistake at every step, so the log search looks for one sampler that gives the
whole log. A person can make a different mistake at each step, so each record gets its own cause.
"""

from lda_trace.checking import CheckOptions
from lda_trace.checking.answers.manual_work import require_digits
from lda_trace.checking.answers.records import split_start_record
from lda_trace.checking.answers.sampler_log import SamplerLog
from lda_trace.checking.diagnosis.causes import MIN_RECORDS_FOR_EVIDENCE
from lda_trace.checking.diagnosis.mismatch import Mismatch, find_first_mismatch
from lda_trace.checking.diagnosis.result import Diagnosis
from lda_trace.checking.diagnosis.search import LogSearch
from lda_trace.checking.grading.causes import Cause, CauseFinder
from lda_trace.checking.grading.scoring import GradeReason, QuestionScore, score_questions
from lda_trace.checking.grading.submission import QuestionAnswer
from lda_trace.kernel.scalar import NO_TOPIC
from lda_trace.model.state import ChainState
from lda_trace.model.step import preview_step

_MAX_MANUAL_RECORDS = 200  # the time to score them grows with the square of their number


def should_explain_each_step(sampler_log: SamplerLog, search: LogSearch) -> bool:
    """Return whether the log is short work by hand, or as little evidence as that.

    One or two rounded records fit a rare mistake by chance, even if a program printed them.
    """
    record_count = len(sampler_log.records)
    if sampler_log.is_manual_work:
        return record_count <= _MAX_MANUAL_RECORDS
    return (
        sampler_log.must_match_initial_z
        and not search.inferrer.has_enough_digits
        and record_count < MIN_RECORDS_FOR_EVIDENCE
    )


def explain_each_step(diagnosis: Diagnosis, search: LogSearch) -> None:
    """Store the cause of each wrong record in `diagnosis`, which must have found a fault."""
    problem = diagnosis.sampler_log.problem
    scores = _score_records(diagnosis)
    causes = CauseFinder(problem).find_causes(problem, scores)
    mismatch = find_first_mismatch(search, search.correct_variant, None, diagnosis.correct_match)
    if mismatch:
        score, cause = scores[mismatch.record_index], causes[mismatch.record_index]
        if score.is_correct:  # only the grader excuses a coarse list beside a correct one
            return
        if diagnosis.explanation and cause.mistakes[0].name in diagnosis.mistake_names:
            # That mistake gives every record, so the later ones need no cause of their own.
            causes = causes[: mismatch.record_index + 1]
        else:
            diagnosis.explanation = diagnosis.count_mismatch = None
            diagnosis.mismatch = _apply_cause(mismatch, score, cause)
    diagnosis.step_causes = {index: cause for index, cause in enumerate(causes) if cause.mistakes}


def _score_records(diagnosis: Diagnosis) -> list[QuestionScore]:
    """Return a score for each record. Only the draw that `diagnosis` rejects counts as wrong."""
    sampler_log = diagnosis.sampler_log
    problem = sampler_log.problem
    # Each step is computed from the initial state. Scoring applies the earlier new topics to it.
    state = ChainState(problem)
    topics = {token: problem.initial_z.item(token) for token in sampler_log.tokens}
    z = {token: None if topic == NO_TOPIC else topic for token, topic in topics.items()}
    steps = [preview_step(state, token)._replace(z=z) for token in sampler_log.tokens]

    _, raw_records = split_start_record(sampler_log.raw_log)
    answers = []
    for index, ((_, fields), record) in enumerate(zip(raw_records, diagnosis.records, strict=True)):
        is_accepted = index < diagnosis.correct_match.matched_record_count
        scored_record = record if is_accepted else require_digits(record)
        answers.append(QuestionAnswer(fields, record.new_topic, scored_record))
    scores = score_questions(problem, steps, answers, CheckOptions(same_draws=False))
    if diagnosis.wrong_draw:
        index = diagnosis.wrong_draw.record_index
        scores[index] = scores[index]._replace(reason=GradeReason.WRONG_DRAW)
    return scores


def _apply_cause(mismatch: Mismatch, score: QuestionScore, cause: Cause) -> Mismatch:
    """Return `mismatch` with actual counts only if they agree with `cause`."""
    is_count_inferred = cause.term_mismatch and score.is_mismatch_inferred
    has_same_locations = mismatch.fault_locations == cause.fault_locations
    if not score.error or (has_same_locations and not is_count_inferred):
        return mismatch
    return mismatch.apply_step_error(score.error)._replace(
        actual_counts=score.error.possible_counts if is_count_inferred else None,
        removed_from_topic=None,
        is_unique_solution=False,
    )
