"""The report of a diagnosis: the verdict, each mistake, and how the log was read.

A pass also lists what the log could not show. A known mistake comes with its evidence and its
fix, and an unknown one with advice on where to look.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from math import isclose
from typing import NamedTuple

from lda_trace.checking.answers.sampler_log import SamplerLog
from lda_trace.checking.diagnosis.assumptions import RunAssumptions
from lda_trace.checking.diagnosis.causes import COUNT_LOCATIONS
from lda_trace.checking.diagnosis.result import Diagnosis, DrawTestResult
from lda_trace.checking.diagnosis.search import MatchResult
from lda_trace.checking.mistakes.catalog import ARGMAX, NO_SUCH_TOPIC, SKIPS_TOKENS
from lda_trace.checking.mistakes.variant import FaultLocation, Mistake, MistakeCombination
from lda_trace.checking.reports.mismatch import MismatchSectionBuilder
from lda_trace.model.draws import DrawMethod
from lda_trace.model.excerpt import MAX_DISPLAYED_TOPICS
from lda_trace.model.problem import Problem
from lda_trace.model.step import StepDetails
from lda_trace.report.animation import StepAnimation
from lda_trace.report.calculation import TopicWeights
from lda_trace.report.equation import build_sampling_equation, get_symbol_table, order_factors
from lda_trace.report.inline import Code, Inline, format_template
from lda_trace.report.names import format_topic_heading, format_topic_phrase, format_word
from lda_trace.report.numbers import NumberFormatter
from lda_trace.report.page import (
    Block,
    Formula,
    Paragraph,
    ParagraphStyle,
    Section,
    Table,
    TableKind,
)
from lda_trace.report.step import StepSectionBuilder
from lda_trace.sampler import Priors
from lda_trace.text_utils import join_items, pluralize_count

_MAX_LISTED_SKIPPED_CELLS = 20
_MAX_LISTED_DAMAGED_LINES = 5

_FALSE_POSITIVE_NOTE = Paragraph("A right sampler does this less than once in a million runs.")
_COUNTS_ADVICE = "Look at where you build, change and index {counts}."
_ADVICE_BY_LOCATION = {
    FaultLocation.FORMULA: "Compare your formula with the right one term by term, brackets "
    "included, and check that your sampler has the problem's {α} and {β}.",
    **dict.fromkeys(COUNT_LOCATIONS, _COUNTS_ADVICE),
    FaultLocation.Z: "The counts follow your steps, but from wrong old topics. Look at where "
    "{z} is built, written and read.",
    FaultLocation.LOOP: "Your counts are those of other tokens than the problem's. Look at "
    "how the documents become tokens, and at what the loop runs over.",
    FaultLocation.ARITHMETIC: "Work that step out again.",
}


def build_diagnosis_sections(diagnosis: Diagnosis, formatter: NumberFormatter) -> Iterator[Section]:
    """Yield the sections that report `diagnosis`."""
    diagnosis = _apply_log_numbering(diagnosis)
    sampler_log = diagnosis.sampler_log
    problem = sampler_log.problem
    step_count = problem.steps_done + len(diagnosis.records)
    builder = MismatchSectionBuilder(diagnosis, StepSectionBuilder(problem, step_count, formatter))
    if diagnosis.ok:
        yield _build_pass_section(diagnosis)
    if diagnosis.wrong_draw:
        yield builder.build_draw_section(diagnosis.wrong_draw)
    elif diagnosis.mismatch:
        yield builder.build_weights_section(diagnosis.mismatch)
    if diagnosis.count_mismatch:
        yield builder.build_counts_section(diagnosis.count_mismatch)
    yield from _iter_mistake_sections(diagnosis, formatter)
    if sampler_log.raw_log.ignored_line_count or not sampler_log.is_manual_work:
        description = " ".join(_iter_log_description(diagnosis))
        yield Section("How the log was read", [Paragraph(description)])


def _apply_log_numbering(diagnosis: Diagnosis) -> Diagnosis:
    """Return `diagnosis` with its problem's topics numbered as in the user's program."""
    sampler_log = diagnosis.sampler_log
    problem = sampler_log.problem.copy_with(count_from=diagnosis.encoding.first_topic)
    return replace(diagnosis, sampler_log=sampler_log._replace(problem=problem))


# A log that passes


class _DrawSummary(NamedTuple):
    """What a pass says about the draws, and whether they count as checked."""

    text: Inline
    is_checked: bool


def _build_pass_section(diagnosis: Diagnosis) -> Section:
    """Return the verdict for a log with no fault, with everything that it could not show."""
    problem = diagnosis.sampler_log.problem
    record_count = len(diagnosis.records)
    unchecked_count = diagnosis.correct_match.assumptions.first_record_index
    checked_steps = pluralize_count(record_count - unchecked_count, "step")
    draws = _summarize_draws(diagnosis)
    title = "The weights and draws are right" if draws.is_checked else "The weights are right"
    blocks: list[Block] = [
        Paragraph(f"{checked_steps} checked: all weights are right.", ParagraphStyle.RESULT),
        Paragraph(draws.text),
    ]
    if diagnosis.sampler_log.is_manual_work:
        if record_count < problem.sweep_length:
            text = f"That is {record_count} of the {problem.sweep_length:,} steps of a sweep."
            blocks.append(Paragraph(text, ParagraphStyle.RESULT))
        return Section(title, blocks)

    coverage_gap = _describe_coverage_gap(diagnosis)
    not_ruled_out = diagnosis.not_ruled_out
    if draws.is_checked:
        not_ruled_out = [
            mistake
            for mistake in not_ruled_out
            if FaultLocation.DRAW not in mistake.fault_locations
        ]
    if draws.is_checked and not coverage_gap and not not_ruled_out:
        return Section("Right", blocks)

    if coverage_gap:
        blocks.append(Paragraph(format_template(coverage_gap)))
    if not_ruled_out:
        symbols = get_symbol_table(problem)
        rows = [
            (Code(mistake.name), symbols.format_template(mistake.symptom))
            for mistake in not_ruled_out
        ]
        blocks += [
            Paragraph("With this problem, these digits or so few steps, these would not show:"),
            Table(["not ruled out", ""], rows, TableKind.PROSE),
        ]
    hint = (
        "To test all of a sampler, log 20 sweeps of the problem from "
        "`lda-trace example diagnostic`."
    )
    blocks.append(Paragraph(format_template(hint), ParagraphStyle.HINT))
    return Section(title, blocks)


def _summarize_draws(diagnosis: Diagnosis) -> _DrawSummary:
    """Return the strongest statement that a passing log supports about its draws."""
    problem = diagnosis.sampler_log.problem
    records = [record for record in diagnosis.records if record.new_topic is not None]
    if not records:
        return _DrawSummary("No new topic is given, so no draw was checked.", is_checked=False)
    u_count = sum(record.u is not None for record in records)
    has_every_u = u_count == len(records)
    matches_problem_draws = diagnosis.are_draws_compared and not diagnosis.draw_mismatch

    draw_test = diagnosis.draw_test
    if draw_test and draw_test.is_suspicious and not matches_problem_draws and not has_every_u:
        text = "The draws are doubtful, but too few to be sure of. Log ten times as many sweeps."
        if draw_test.is_always_argmax and problem.draw.method != DrawMethod.SAMPLE:
            text = (
                "Every draw takes the heaviest topic. That is no mistake here, because this "
                "problem does not draw at random. For a Gibbs sampler, add `--draw sample`."
            )
        return _DrawSummary(format_template(text), is_checked=False)
    if draw_test and draw_test.has_enough_draws and draw_test.proves_weights_followed:
        text = "The draws follow the weights. A slight bias would take more sweeps to show."
        return _DrawSummary(text, is_checked=True)

    if diagnosis.draw_mismatch:
        step_number = diagnosis.get_step_number(diagnosis.draw_mismatch.record_index)
        topic = format_topic_phrase(problem.labels, diagnosis.draw_mismatch.expected_topic or 0)
        text = (
            f"Your draws are your own: at step {step_number:,}, the problem's draw gives {{topic}} "
            "and you took another. To count that as wrong, add `--same-draws`."
        )
        return _DrawSummary(format_template(text, topic=topic), is_checked=has_every_u)
    if matches_problem_draws:
        text = "Every new topic is the one that the problem's draw gives."
        return _DrawSummary(text, is_checked=True)
    if u_count:
        text = (
            f"The draw follows from u in the {pluralize_count(u_count, 'step')} where u is given."
        )
        return _DrawSummary(text, is_checked=has_every_u)

    if diagnosis.sampler_log.is_manual_work:
        text = "The new topics were not checked. For those of a worksheet, add `--same-draws`."
    else:
        text = "The draws were not checked: there are too few for statistics, and none gives its u."
    return _DrawSummary(format_template(text), is_checked=False)


def _describe_coverage_gap(diagnosis: Diagnosis) -> str | None:
    """Return what a passing log is too short or too imprecise to show, if anything."""
    if diagnosis.correct_match.assumptions.first_record_index:
        return "The first sweep was not checked, because its numbers do not name their counts."
    if len(diagnosis.records) <= diagnosis.sampler_log.problem.sweep_length:
        return "No token has a second step, so it cannot show whether new topics are stored."
    if not diagnosis.sampler_log.is_long:
        return "Under two sweeps cannot show whether every token gets its turn."
    return None


# The mistakes


def _iter_mistake_sections(diagnosis: Diagnosis, formatter: NumberFormatter) -> Iterator[Section]:
    """Yield sections for the mistakes in the weights, and then for those in the loop and draws."""
    sampler_log = diagnosis.sampler_log
    combinations = diagnosis.combinations
    explained_locations = {FaultLocation.DRAW}  # a wrong draw always has a section of its own
    for number, combination in enumerate(combinations, 1):
        if len(combinations) > 1:
            title = f"Possible mistake {number} of {len(combinations)}"
        else:
            title = "The mistakes" if len(combination) > 1 else "The mistake"
        evidence = list(_iter_formula_evidence(diagnosis, combination, formatter))
        yield _build_mistake_section(sampler_log.problem, title, combination, evidence)
        for mistake in combination:
            explained_locations.update(mistake.fault_locations)

    yield from _iter_step_cause_sections(diagnosis)

    unexplained_locations = [
        FaultLocation(name) for name in diagnosis.fault_locations if name not in explained_locations
    ]
    if (
        diagnosis.explanation
        and unexplained_locations
        and not diagnosis.skipped_cells
        and not diagnosis.step_causes
    ):
        yield _build_advice_section(diagnosis, unexplained_locations)

    for mistake in diagnosis.loop_and_draw_mistakes:
        title = "The loop" if FaultLocation.LOOP in mistake.fault_locations else "The draws"
        evidence = _build_loop_or_draw_evidence(diagnosis, mistake)
        yield _build_mistake_section(sampler_log.problem, title, (mistake,), evidence)


def _iter_step_cause_sections(diagnosis: Diagnosis) -> Iterator[Section]:
    """Yield a section for each mistake in work by hand that no earlier section explains."""
    shown_names = {
        mistake.name for combination in diagnosis.combinations for mistake in combination
    }
    for record_index, cause in diagnosis.step_causes.items():
        mistake = cause.mistakes[0]
        # The section of the first wrong step shows the error, so only a fix would add to it.
        is_first = record_index == diagnosis.first_wrong_index
        if mistake.name not in shown_names and (mistake.fix or not is_first):
            shown_names.add(mistake.name)
            title = f"The most likely cause at step {diagnosis.get_step_number(record_index):,}"
            yield _build_mistake_section(diagnosis.sampler_log.problem, title, (mistake,), [])


def _build_mistake_section(
    problem: Problem, title: str, combination: MistakeCombination, evidence: list[Block]
) -> Section:
    """Return a section with the symptom of each mistake, then `evidence`, then the fixes."""
    symbols = get_symbol_table(problem)
    blocks: list[Block] = []
    for mistake in combination:
        symptom = symbols.format_template(f"`{mistake.name}`: {mistake.symptom}")
        blocks.append(Paragraph(symptom, ParagraphStyle.RESULT))
    blocks += evidence
    fixes = [mistake.fix for mistake in combination if mistake.fix]
    if fixes:
        text = symbols.format_template(f"To fix it: {' '.join(fixes)}")
        blocks.append(Paragraph(text, ParagraphStyle.RESULT))
    return Section(title, blocks)


def _build_advice_section(diagnosis: Diagnosis, locations: list[FaultLocation]) -> Section:
    """Return advice on where to look for an unknown mistake in `locations`."""
    problem = diagnosis.sampler_log.problem
    mismatch = diagnosis.count_mismatch or diagnosis.mismatch
    sentences = ["No known mistake explains this."]
    if locations == [FaultLocation.FORMULA]:
        sentences.append("No whole counts give your weights with the right formula.")
    elif mismatch and not mismatch.is_unique_solution and locations != [FaultLocation.ARITHMETIC]:
        sentences.append("What follows is the best fit, and the cause may be another.")
    # The three counts share one sentence, which lists those that are at fault.
    sentences += dict.fromkeys(_ADVICE_BY_LOCATION[location] for location in locations)
    template = " ".join(sentences)
    count_symbols = [f"{{{location}}}" for location in locations if location in COUNT_LOCATIONS]
    if count_symbols:
        template = template.replace("{counts}", join_items(count_symbols))

    blocks: list[Block] = [Paragraph(get_symbol_table(problem).format_template(template))]
    if FaultLocation.FORMULA in locations:
        blocks.append(build_sampling_equation(problem))
    return Section("Where to look", blocks)


def _iter_formula_evidence(
    diagnosis: Diagnosis, combination: MistakeCombination, formatter: NumberFormatter
) -> Iterator[Block]:
    """Yield the wrong formula of `combination`, and its calculation at the first wrong step."""
    substitutions: dict[str, str] = {}
    for mistake in combination:
        substitutions.update(mistake.symbol_replacements)
    if not substitutions or not diagnosis.explanation or not diagnosis.mismatch:
        return
    problem = diagnosis.sampler_log.problem
    yield build_sampling_equation(problem, **substitutions)
    if combination != diagnosis.combinations[0]:  # only the first has a match to take counts from
        return

    match = diagnosis.explanation.match
    record_index = max(diagnosis.mismatch.record_index, match.assumptions.first_record_index)
    step = _build_faulty_step(diagnosis, match, record_index)
    if not step:
        return
    step_number = diagnosis.get_step_number(record_index)
    template = f"At step {step_number:,}, that formula gives weights in proportion to yours."
    if "[{z}={k}]" in "".join(substitutions.values()):
        template += " [{z}={k}] is 1 for the old topic and 0 for the others."
    yield Paragraph(get_symbol_table(problem).format_template(template))

    alpha, *scalar_priors = match.variant.priors
    priors = Priors(
        list(map(_convert_to_fraction, alpha)), *map(_convert_to_fraction, scalar_priors)
    )
    topic_weights = TopicWeights(problem, step, formatter, priors)
    calculation = topic_weights.build_calculation(StepAnimation(step.select_displayed_topics()))
    if substitutions.get("n_k") == "":
        rows = [
            row._replace(formula=row.formula and _remove_word_denominator(problem, row.formula))
            for row in calculation.rows
        ]
        shared_formula = _remove_word_denominator(problem, calculation.shared_formula)
        calculation = calculation._replace(rows=rows, shared_formula=shared_formula)
    yield calculation


def _build_faulty_step(
    diagnosis: Diagnosis, match: MatchResult, record_index: int
) -> StepDetails | None:
    """Return the step of `match` at `record_index`, or None if it cannot be displayed."""
    if record_index >= match.matched_record_count:
        return None
    step = match.get_step(record_index)
    has_negative_count = min(map(min, step.actual_counts)) < 0
    if not step.group.tokens or has_negative_count:
        return None
    old_topic = max(step.old_topic, 0)
    return StepDetails(
        step_index=record_index,
        token=step.group.tokens[0],
        old_topic=old_topic,
        counts=step.actual_counts,
        weights=diagnosis.records[record_index].numbers.values,
        u=None,
        is_chosen=True,
        new_topic=old_topic,
        z={},
    )


def _convert_to_fraction(prior: float) -> Fraction:
    """Return `prior` without its floating-point error: 3 × 0.271 gives 0.8130000000000001."""
    simple_fraction = Fraction(prior).limit_denominator(10**6)
    if isclose(simple_fraction, prior, rel_tol=1e-14):
        return simple_fraction
    return Fraction(f"{prior:.14g}")


def _remove_word_denominator(problem: Problem, formula: Formula) -> Formula:
    """Return `formula` with 1 as the denominator of its word factor."""
    subject, *factors = formula
    document_factor, word_factor = order_factors(problem.notation, *factors)
    word_factor = word_factor._replace(total="", prior_total="1")
    return Formula(subject, *order_factors(problem.notation, document_factor, word_factor))


def _build_loop_or_draw_evidence(diagnosis: Diagnosis, mistake: Mistake) -> list[Block]:
    """Return the blocks that prove a mistake which does not show in the weights."""
    draw_test = diagnosis.draw_test
    if mistake is NO_SUCH_TOPIC and diagnosis.invalid_topic_index is not None:
        return [Paragraph(_describe_invalid_topic(diagnosis, diagnosis.invalid_topic_index))]
    if mistake is SKIPS_TOKENS:
        return [_build_skipped_cells_table(diagnosis), _FALSE_POSITIVE_NOTE]
    if draw_test and mistake is ARGMAX:
        draw_count = sum(draw_test.actual_counts)
        return [Paragraph(f"That holds for all {draw_count:,} draws."), _FALSE_POSITIVE_NOTE]
    if draw_test and FaultLocation.DRAW in mistake.fault_locations:
        table = _build_draw_counts_table(diagnosis.sampler_log.problem, draw_test)
        return [table, _FALSE_POSITIVE_NOTE]
    return []


def _describe_invalid_topic(diagnosis: Diagnosis, record_index: int) -> str:
    record = diagnosis.records[record_index]
    first_topic = diagnosis.encoding.first_topic
    last_topic = first_topic + diagnosis.sampler_log.problem.topics - 1
    logged_topic = first_topic + (record.new_topic or 0)
    return (
        f"Step {diagnosis.get_step_number(record_index):,} (line {record.line_number:,}) draws "
        f"{logged_topic}, and your topics seem to run from {first_topic} to {last_topic}."
    )


def _build_skipped_cells_table(diagnosis: Diagnosis) -> Table:
    """Return a table of the tokens and the visits per sweep of each skipped cell."""
    problem = diagnosis.sampler_log.problem
    rows = [
        (
            problem.labels.format_document(cell.document_index),
            format_word(problem.vocabulary[cell.word_index]),
            str(len(cell.tokens)),
            str(visits_per_sweep),
        )
        for cell, visits_per_sweep in diagnosis.skipped_cells[:_MAX_LISTED_SKIPPED_CELLS]
    ]
    return Table(["", "word", "tokens", "steps a sweep"], rows)


def _build_draw_counts_table(problem: Problem, draw_test: DrawTestResult) -> Table:
    """Return a table of actual and expected draws, for the topics where they differ most."""
    actual = draw_test.actual_counts
    expected = draw_test.expected_counts
    topics_by_error = sorted(range(len(expected)), key=lambda k: -abs(expected[k] - actual[k]))
    rows = [
        (format_topic_heading(problem.labels, k), f"{actual[k]:,}", f"{expected[k]:,.0f}")
        for k in sorted(topics_by_error[:MAX_DISPLAYED_TOPICS])
    ]
    return Table(["", "drawn", "due"], rows)


# How the log was read


def _iter_log_description(diagnosis: Diagnosis) -> Iterator[str]:
    """Yield sentences on the log's format, its ignored lines, and what was assumed about it."""
    sampler_log = diagnosis.sampler_log
    raw_log = sampler_log.raw_log
    form, first_topic = diagnosis.encoding
    steps = pluralize_count(len(diagnosis.records), "step")
    file_format = raw_log.file_format
    yield f"It has {steps}, read from {file_format} as {form} with topics from {first_topic}."
    yield f"Lines passed over: {raw_log.ignored_line_count:,}."
    if raw_log.possibly_damaged_lines:
        line_numbers = raw_log.possibly_damaged_lines[:_MAX_LISTED_DAMAGED_LINES]
        yield f"Of those, line {join_items(map(str, line_numbers))} may be a damaged step."

    if sampler_log.must_match_initial_z and diagnosis.mismatch:
        if sampler_log.may_have_own_start:
            yield (
                "A few rounded or typed records must follow the problem's assignments and token "
                "order. To use your own, log six digits or more from a program."
            )
        else:
            yield "It is held to the problem's start, and to the tokens that it visits."
        return
    match = diagnosis.best_match
    is_full_match = match.matched_record_count == len(diagnosis.records)
    if is_full_match and (diagnosis.combinations or not diagnosis.mismatch):
        initial_state = _describe_initial_state(match.assumptions)
        token_order = _describe_token_order(sampler_log, match.assumptions)
        yield f"The sampler runs from {initial_state}, in {token_order}."


def _describe_initial_state(assumptions: RunAssumptions) -> str:
    if assumptions.starts_empty:
        return "empty counts"
    if assumptions.has_unknown_initial_z or assumptions.first_record_index:
        return "a start of its own"
    return "the given start"


def _describe_token_order(sampler_log: SamplerLog, assumptions: RunAssumptions) -> str:
    problem = assumptions.problem
    if not assumptions.token_order:
        return "an order of its own"
    if not problem.has_default_visit:
        return "the order of the problem's visit"
    visits = enumerate(sampler_log.tokens, problem.steps_done)
    if all(token == step_index % len(problem.corpus) for step_index, token in visits):
        return "document order"
    return "the order that its records name"
