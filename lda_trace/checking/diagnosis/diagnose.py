"""The entry point of the diagnosis: check the weights, then the token order, then the draws.

A log is reported as wrong only if every correct explanation of it is ruled out. Where that cannot
be established, an `UndeterminedError` is raised instead.
"""

from contextlib import suppress
from typing import NamedTuple

from lda_trace.checking import CheckOptions
from lda_trace.checking.answers.sampler_log import SamplerLog
from lda_trace.checking.diagnosis.assumptions import (
    WeightEncoding,
    WeightForm,
    list_weight_encodings,
)
from lda_trace.checking.diagnosis.causes import CauseFinder, Explanation
from lda_trace.checking.diagnosis.count_inference import NARROW_MARGINS, SearchLimitError
from lda_trace.checking.diagnosis.draws import check_draws
from lda_trace.checking.diagnosis.manual_steps import explain_each_step, should_explain_each_step
from lda_trace.checking.diagnosis.mismatch import find_first_mismatch
from lda_trace.checking.diagnosis.result import (
    AmbiguousMistakeError,
    ChangedPriorsError,
    Diagnosis,
    IncompleteSearchError,
    LowPrecisionError,
    UndeterminedError,
    UnknownStartError,
)
from lda_trace.checking.diagnosis.search import LogSearch, find_skipped_cells
from lda_trace.checking.mistakes.catalog import (
    ARGMAX,
    IGNORES_WEIGHTS,
    SKIPS_TOKENS,
    WRONG_LOOP,
    Z_BY_WORD,
)
from lda_trace.checking.mistakes.variant import FaultLocation, Mistake, SamplerVariant
from lda_trace.errors import InputError

_MIN_RECORDS_FOR_FORM = 2  # one record can match in a wrong weight form by chance
_ROUND_SWEEP_MULTIPLE = 5  # people usually run a multiple of this many sweeps


class _Attempt(NamedTuple):
    """The diagnosis of a log's weights under one encoding, with the search that produced it."""

    search: LogSearch
    cause_finder: CauseFinder
    diagnosis: Diagnosis


def diagnose_log(parse_candidates: list[SamplerLog], options: CheckOptions) -> Diagnosis:
    """Return the diagnosis of a log.

    Args:
        parse_candidates: The possible parses of one log's columns. The first with correct weights
            is used, or else the one that is explained furthest.
        options: The options of `check`.

    Raises:
        UndeterminedError: The log neither confirms a correct sampler nor rules one out.
        InputError: The topics are numbered from the wrong base, or a step's line is damaged.
    """
    attempt = _select_parse_candidate(parse_candidates, same_draws=options.same_draws)
    diagnosis = attempt.diagnosis
    if diagnosis.sampler_log.problem.has_default_visit:
        _detect_skipped_tokens(diagnosis)
        _detect_wrong_sweep_length(diagnosis)
    check_draws(diagnosis, options)
    if diagnosis.ok:
        diagnosis.not_ruled_out = _list_mistakes_not_ruled_out(attempt)
    elif should_explain_each_step(diagnosis.sampler_log, attempt.search):
        explain_each_step(diagnosis, attempt.search)
    _check_damaged_lines(diagnosis)
    return diagnosis


# The weights


def _select_parse_candidate(parse_candidates: list[SamplerLog], *, same_draws: bool) -> _Attempt:
    """Return the attempt for the first parse with correct weights, or else the best explained."""
    failed_attempts = []
    undetermined_errors = []
    for sampler_log in parse_candidates:
        try:
            attempt = _diagnose_weights(sampler_log, same_draws=same_draws)
        except UndeterminedError as error:
            undetermined_errors.append(error)
            continue
        if not attempt.diagnosis.mismatch:
            return attempt
        failed_attempts.append(attempt)
    if undetermined_errors:
        raise undetermined_errors[0]
    return max(
        failed_attempts, key=lambda attempt: attempt.diagnosis.best_match.matched_record_count
    )


def _diagnose_weights(sampler_log: SamplerLog, *, same_draws: bool) -> _Attempt:
    """Return the attempt for an encoding with correct weights, or else the best explained."""
    attempts = []
    for encoding in list_weight_encodings(sampler_log):
        search = LogSearch(sampler_log, encoding.decode_records(sampler_log), same_draws=same_draws)
        match = search.match_log(search.correct_variant, search.allowed_assumptions[0])
        if not search.is_full_match(match):
            match = search.match_correct_sampler()
        diagnosis = Diagnosis(sampler_log, encoding, search.records, match)
        attempts.append(_Attempt(search, CauseFinder(search), diagnosis))
        if search.is_full_match(match):
            return _resolve_competing_mistakes(attempts)

    mismatch_index = max(map(_count_correct_records, attempts))
    _check_precision(sampler_log, mismatch_index)
    may_be_program = sampler_log.may_have_own_start and not same_draws
    if may_be_program and sampler_log.raw_log.is_json and sampler_log.must_match_initial_z:
        _check_other_starts(sampler_log)

    attempt = _explain_wrong_weights(attempts)
    if may_be_program and not attempt.diagnosis.combinations:  # an exercise has fixed priors
        _check_constant_priors(attempt)
    return attempt


def _resolve_competing_mistakes(attempts: list[_Attempt]) -> _Attempt:
    """Return the last attempt, which a correct sampler matches, unless a common mistake competes.

    A mistake competes if it matches the log under a more probable encoding or stricter
    assumptions. It is recorded, and its attempt returned, if the correct sampler contradicts the
    log's start record. Otherwise AmbiguousMistakeError is raised.
    """
    correct_assumptions = attempts[-1].diagnosis.correct_match.assumptions
    for attempt in attempts:
        search, cause_finder, diagnosis = attempt
        strictest_assumptions = search.allowed_assumptions[0]
        if strictest_assumptions is correct_assumptions:
            break
        explanation = cause_finder.find_common_mistake(strictest_assumptions)
        if not explanation:
            continue
        has_other_initial_z = correct_assumptions.initial_z is not strictest_assumptions.initial_z
        if not (diagnosis.sampler_log.states_assignments and has_other_initial_z):
            names = [combination[0].name for combination in explanation.combinations]
            raise AmbiguousMistakeError(names)
        diagnosis.correct_match = search.match_log(search.correct_variant, strictest_assumptions)
        _record_mismatches(attempt, explanation)
        return attempt
    return attempts[-1]


def _explain_wrong_weights(attempts: list[_Attempt]) -> _Attempt:
    """Return the first attempt that known mistakes explain, or else the one that blames least.

    Raises:
        IncompleteSearchError: No mistake is proved, and a correct sampler is not ruled out.
    """
    is_search_incomplete = any(
        attempt.search.is_incomplete for attempt in _filter_valid_topics(attempts)
    )
    attempts = _filter_valid_topics(_filter_most_probable_form(attempts))
    for attempt in attempts:
        if is_search_incomplete:
            explanation = _find_conclusive_explanation(attempt)
        else:
            explanation = _find_explanation(attempt)
        _record_mismatches(attempt, explanation)
        if explanation and explanation.combinations and _is_fully_explained(explanation):
            return attempt
    if is_search_incomplete:
        raise IncompleteSearchError
    return min(attempts, key=_rank_attempt)


def _is_fully_explained(explanation: Explanation) -> bool:
    """Return whether the known mistakes of `explanation` account for every fault location."""
    named_locations = {
        location
        for combination in explanation.combinations
        for mistake in combination
        for location in mistake.fault_locations
    }
    return explanation.fault_locations <= named_locations


def _rank_attempt(attempt: _Attempt) -> tuple[int, bool, int]:
    """Return a sort key: more correct records first, then fewer fault locations.

    Between those two, an exercise prefers the problem's own numbering of the topics.
    """
    diagnosis = attempt.diagnosis
    sampler_log = diagnosis.sampler_log
    is_renumbered = diagnosis.encoding.first_topic != sampler_log.problem.count_from
    is_renumbered_exercise = is_renumbered and sampler_log.must_match_initial_z
    return -_count_correct_records(attempt), is_renumbered_exercise, len(diagnosis.fault_locations)


def _filter_valid_topics(attempts: list[_Attempt]) -> list[_Attempt]:
    """Return the attempts whose new topics are all in range, or all attempts if there is none."""
    valid = [attempt for attempt in attempts if attempt.diagnosis.find_invalid_topic() is None]
    return valid or attempts


def _filter_most_probable_form(attempts: list[_Attempt]) -> list[_Attempt]:
    """Return the attempts that have the most probable weight form."""
    form = _select_weight_form(attempts)
    return [attempt for attempt in attempts if attempt.diagnosis.encoding.form == form]


def _select_weight_form(attempts: list[_Attempt]) -> WeightForm:
    """Return the form in which a correct sampler matches most records, if it matches several.

    Otherwise return the first form that integer counts may give.
    """
    best = max(attempts, key=_count_correct_records)
    if _count_correct_records(best) >= _MIN_RECORDS_FOR_FORM:
        return best.diagnosis.encoding.form
    for search, _, diagnosis in attempts:
        if search.is_incomplete or search.inferrer.matches_first_records(search.correct_variant):
            return diagnosis.encoding.form
    return attempts[0].diagnosis.encoding.form


def _count_correct_records(attempt: _Attempt) -> int:
    """Return how many records, from the first, a correct sampler matches in `attempt`."""
    return attempt.diagnosis.correct_match.matched_record_count


def _find_conclusive_explanation(attempt: _Attempt) -> Explanation | None:
    """Return known mistakes that reproduce two sweeps or more in a known order.

    Nothing less proves a mistake while a correct sampler is not ruled out.
    """
    if not attempt.search.second_sweep_assumptions:
        return None
    explanation = attempt.cause_finder.find_known_mistakes(attempt.diagnosis.correct_match)
    if explanation and explanation.match.assumptions.token_order:
        return explanation
    return None


def _find_explanation(attempt: _Attempt) -> Explanation | None:
    """Return the known mistakes that explain the log, or else the location of an unknown one.

    Short work by hand can fit a rare mistake by chance, so only a common one is returned for it.
    """
    search, cause_finder, diagnosis = attempt
    correct_match = diagnosis.correct_match
    sampler_log = diagnosis.sampler_log
    is_manual_work = should_explain_each_step(sampler_log, search)
    if is_manual_work:
        explanation = cause_finder.find_common_mistake(correct_match.assumptions)
    else:
        explanation = cause_finder.find_known_mistakes(correct_match)
    if explanation:
        return explanation
    if sampler_log.must_match_initial_z and not sampler_log.raw_log.is_printed:
        _check_topic_numbering(sampler_log)
    return None if is_manual_work else cause_finder.locate_unknown_mistake(correct_match)


def _record_mismatches(attempt: _Attempt, explanation: Explanation | None) -> None:
    """Store `explanation` and the first wrong records in the attempt's diagnosis."""
    search, _, diagnosis = attempt
    correct_match = diagnosis.correct_match
    correct_variant = search.correct_variant
    diagnosis.explanation = explanation
    diagnosis.mismatch = find_first_mismatch(search, correct_variant, explanation, correct_match)
    if not diagnosis.mismatch:
        diagnosis.mismatch = find_first_mismatch(search, correct_variant, None, correct_match)
    if explanation and explanation.fault_locations != {FaultLocation.FORMULA}:
        formula = explanation.match.variant.formula_only
        if formula != correct_variant:
            diagnosis.count_mismatch = find_first_mismatch(
                search, formula, explanation, correct_match
            )


# Reasons why a log that does not match may still come from a correct sampler


def _check_precision(sampler_log: SamplerLog, mismatch_index: int) -> None:
    """Raise LowPrecisionError if a program's rounding can explain the first mismatch."""
    if not sampler_log.is_program_output or sampler_log.has_precise_number:
        return
    for record in sampler_log.records[: mismatch_index + 1]:
        if record.numbers.has_one_digit or not any(record.numbers.values):
            raise LowPrecisionError(record.line_number)


def _check_other_starts(sampler_log: SamplerLog) -> None:
    """Raise UnknownStartError unless the log is also wrong when read as a program's output."""
    program_log = sampler_log._replace(is_program_output=True)
    for encoding in list_weight_encodings(program_log):
        search = LogSearch(program_log, encoding.decode_records(program_log), same_draws=False)
        if search.is_full_match(search.match_correct_sampler()) or search.is_incomplete:
            raise UnknownStartError


def _check_constant_priors(attempt: _Attempt) -> None:
    """Raise ChangedPriorsError if no counts explain the weights from the start of a later sweep."""
    search, _, diagnosis = attempt
    mismatch_index = diagnosis.correct_match.matched_record_count
    sweep_count, step_in_sweep = divmod(mismatch_index, search.problem.sweep_length)
    if not diagnosis.sampler_log.is_program_output or not sweep_count or step_in_sweep:
        return
    record = diagnosis.records[mismatch_index]
    is_explained = diagnosis.best_match.matched_record_count > mismatch_index + 1
    if is_explained or not all(weight > 0 for weight in record.numbers.values):
        return
    inferrer = search.inferrer
    if inferrer.has_enough_digits:
        with suppress(SearchLimitError):
            if len(inferrer.get_candidates(mismatch_index, search.correct_variant, NARROW_MARGINS)):
                return
    raise ChangedPriorsError(sweep_count, record.line_number)


def _check_topic_numbering(sampler_log: SamplerLog) -> None:
    """Raise InputError if the log is correct with its topics numbered from the other base.

    A short log can use the other base without any topic being out of range.
    """
    problem = sampler_log.problem
    other_base = 1 - problem.count_from
    records = WeightEncoding(WeightForm.WEIGHTS, other_base).decode_records(sampler_log)
    valid_topics = {None, *range(problem.topics)}
    if any(record.new_topic not in valid_topics for record in records):
        return
    search = LogSearch(sampler_log, records, same_draws=True)
    if search.is_full_match(search.match_correct_sampler()):
        raise InputError(
            f"These answers number topics from {other_base}, but the problem counts from "
            f"{problem.count_from}. Renumber new_topic, or add --count-from {other_base}.",
            line=sampler_log.records[0].line_number,
        )


def _check_damaged_lines(diagnosis: Diagnosis) -> None:
    """Raise InputError if a line that may be a damaged step precedes the first mismatch.

    A missing step would make the correct steps after it look wrong.
    """
    if not diagnosis.mismatch:
        return
    earlier_lines = range(diagnosis.records[0].line_number, diagnosis.mismatch.record.line_number)
    for line_number in diagnosis.sampler_log.raw_log.possibly_damaged_lines:
        if line_number in earlier_lines:
            raise InputError(
                "This looks like a step that is damaged, and the steps after it do not follow "
                "from those before. Log again, or remove the line if it is other output.",
                line=line_number,
            )


# The loop over the tokens


def _detect_skipped_tokens(diagnosis: Diagnosis) -> None:
    """Record `skips-tokens` if a long, fully matched log visits some tokens too seldom."""
    match = diagnosis.best_match
    is_full_match = match.matched_record_count == len(diagnosis.records)
    if not is_full_match or not diagnosis.sampler_log.is_long:
        return
    if FaultLocation.LOOP in diagnosis.fault_locations or not match.variant.checks_z:
        return
    visits = match.visits
    assumptions = match.assumptions
    if assumptions.token_order and len(set(visits)) >= assumptions.token_count:
        return
    diagnosis.skipped_cells = find_skipped_cells(visits, assumptions.cells)
    if diagnosis.skipped_cells:
        diagnosis.loop_and_draw_mistakes.append(SKIPS_TOKENS)


def _detect_wrong_sweep_length(diagnosis: Diagnosis) -> None:
    """Record `wrong-loop` if the log is a round number of sweeps of another length.

    This is weak evidence, so it is used only for a fault in the loop that nothing else explains.
    """
    if diagnosis.combinations or diagnosis.loop_and_draw_mistakes:
        return
    assumptions = diagnosis.correct_match.assumptions
    step_count = len(diagnosis.records)
    if (
        FaultLocation.LOOP not in diagnosis.fault_locations
        or step_count % assumptions.token_count == 0
    ):
        return
    document_count, word_count = assumptions.matrix_shape
    descriptions_by_length = {
        document_count * word_count: "each document and each word of the vocabulary",
        len(assumptions.cells): "each different word of each document",
    }
    for sweep_length, description in descriptions_by_length.items():
        if step_count % (_ROUND_SWEEP_MULTIPLE * sweep_length) == 0:
            symptom = (
                f"{step_count:,} steps are not whole sweeps. "
                f"They may be {step_count // sweep_length:,} for {description}."
            )
            diagnosis.loop_and_draw_mistakes.append(WRONG_LOOP._replace(symptom=symptom))
            return


# The limits of a pass


def _list_mistakes_not_ruled_out(attempt: _Attempt) -> list[Mistake]:
    """Return the common mistakes that would have given the same log as the correct sampler."""
    search, cause_finder, diagnosis = attempt
    correct_match = diagnosis.correct_match
    assumptions = correct_match.get_assumptions_with_order()

    def matches_log(variant: SamplerVariant) -> bool:
        if variant == search.correct_variant:
            return True
        match = search.match_log(variant, assumptions)
        return match.matched_record_count == correct_match.matched_record_count

    candidates = list(cause_finder.common_mistakes)
    if assumptions.has_repeated_word and not correct_match.assumptions.token_order:
        candidates.append((Z_BY_WORD,))
    mistakes = [
        combination[0]
        for combination in candidates
        if matches_log(cause_finder.build_variant(combination))
    ]
    draw_test = diagnosis.draw_test
    if not draw_test or draw_test.is_always_argmax:
        mistakes.append(ARGMAX)
    if not draw_test or not draw_test.proves_weights_followed:
        mistakes.append(IGNORES_WEIGHTS)
    # One mistake can have several implementations, and is listed once.
    return list({mistake.name: mistake for mistake in mistakes}.values())
